"""One table of mistakes: the text with the caret's place in «», the code, and words that the advice must hold."""

import re
from textwrap import indent

import pytest

from rulewright.syntax import limits, parse, tree
from syntax.helpers import problems_in, source, walk

IN_A_PHASE = [
    ("if x«»\n    y = 1", "missing-colon", "colon at its end"),
    ("if x«» y = 1", "missing-colon", "after `x`"),
    ("if x «then» end", "missing-colon", "write `:`"),
    ("if x: end\nelse«»\n    end", "missing-colon", "add `:`"),
    ("ask me:\n    action go(n: 1..2)«»\n        end", "missing-colon", "before its block"),
    ("if x «=» 1: end\nelif y: end\nelse: end", "wrong-symbol", "write `==`"),
    ("x «==» 1", "wrong-symbol", "write `=`"),
    ("x = a «/» 2", "wrong-symbol", "`//`"),
    ("x = a «&&» b", "wrong-symbol", "`and`"),
    ("x = a «||» b", "wrong-symbol", "`or`"),
    ("x = «!»a", "wrong-symbol", "`not`"),
    ("x = a «AND» b", "wrong-symbol", "`and`"),
    ("x = a «≤» b", "wrong-symbol", "`<=`"),
    ("x = f(a«\uff0c» b)", "wrong-symbol", "write `,`"),
    ("x«++»", "wrong-symbol", "+= 1"),
    ("x «*=» 2", "wrong-symbol", "x = x * y"),
    ("x = 1«;» y = 2", "wrong-symbol", "line of its own"),
    ("x = a «?» b : c", "wrong-symbol", "a if condition else b"),
    ("x = a[1«:»2]", "wrong-symbol", "1..3"),
    ("say «'»hi'", "wrong-symbol", "double quotes"),
    ("«//» note", "wrong-symbol", "`#`"),
    ("x = «\x1b»[31m", "wrong-symbol", "U+001B"),
    ("x = 1«…»6", "wrong-symbol", ".."),
    ("«<<<<<<< HEAD»", "wrong-symbol", "merge conflict"),
    ("x = 1\n«=======»", "wrong-symbol", "merge conflict"),
    ("x = 1\n«>>>>>>> main»", "wrong-symbol", "merge conflict"),
    ("«```rules»", "wrong-symbol", "Markdown"),
    ("x = «1.5»", "bad-number", "whole"),
    ("x = «2y»", "bad-number", "`*`"),
    ("x = «2147483649»", "bad-number", "2147483647"),
    (f"x = «{'9' * 5000}»", "bad-number", "too large"),
    (f"x = «{'a' * 201}»", "too-large", "200 letters"),
    ("x = «(»a + b\ny = (1)", "unclosed", "`)`"),
    ("x = «{»\n    a, b\nlet y = 1", "unclosed", "`}`"),
    ("if f«(»a:\n    x = 1", "unclosed", "never closed"),
    ("x = a + b«)»", "unclosed", "closes nothing"),
    ("x = f([a, b«)»", "unclosed", "`]` must come first"),
    ('say «"hi (there»', "unclosed", "same line"),
    ('say "a «{»b"', "unclosed", "plain brace"),
    ("let «end» = 3", "reserved-word", "`end_`"),
    ("«win» += 1", "reserved-word", "reserved"),
    ("x = «pay» + 1", "reserved-word", "reserved"),
    ("for «by» in C: end", "reserved-word", "reserved"),
    ("x = 1\n    «y» = 2", "bad-indent", "opens no block"),
    ("x = a\n    «and» b", "bad-indent", "inside brackets"),
    ("if a:\n    x = 1\n  «y» = 2\n  z = 3", "bad-indent", "not level"),
    ("if a«:»\nx = 1", "bad-indent", "nothing is indented"),
    ("ask me:\n    action pass«:»", "bad-indent", "drop the colon"),
    ("«else»: end", "misplaced", "follows no `if`"),
    ("«rule» x = 1", "misplaced", "left margin"),
    ("«action» go: end", "misplaced", "ask me:"),
    ("«expect» x", "misplaced", "scenario"),
    ("ask me:\n    action go\n    «x» = 1", "misplaced", "under an action"),
    ("ask me:\n    action go\n    otherwise\n    «otherwise»", "misplaced", "already has"),
    ("«ask me:\n    otherwise»", "syntax", "no action"),
    ("x = a < b «<» c", "syntax", "chained"),
    ("x = a is «None»", "syntax", "write `none`"),
    ("x = a is «b»", "syntax", "`==`"),
    ("x = a == «not» b", "syntax", "brackets"),
    ("x = a if b«»", "syntax", "needs an `else`"),
    ("x = a +«»\n    b", "syntax", "inside brackets"),
    ("x = (a «for» a in b)", "syntax", "[x for x in items]"),
    ("x = {a «b»}", "syntax", "comma"),
    ("x = [1,«,»2]", "syntax", "a value or `]`"),
    ("«setup»", "syntax", "`setup()`"),
    ("me.coins «+» 1", "syntax", "not used"),
    ("«x»: int = 3", "syntax", "`let x`"),
    ("«retrun» x", "syntax", "did you mean `return`"),
    ("«var» x = 3", "syntax", "`let`"),
    ("«pass»", "syntax", "needs no body"),
    ("if a: end\n«else if» b: end", "syntax", "`elif`"),
    ("for p in P: «if» p: end", "syntax", "next line"),
    ("pay 3 «form» me.coins", "syntax", "did you mean `from`"),
    ("pay 3«»", "syntax", "pay 2 from me.coins"),
    ('say «f»"a"', "syntax", "remove the `f`"),
    ('say "a «{}»"', "syntax", "plain brace"),
    ('say "a {b +«»}"', "syntax", "missing after `+`"),
]

AT_THE_MARGIN = [
    ("game «Go» for 2 players", "syntax", "double quotes"),
    ('game "Go" for 2«-»4 players', "syntax", "2..4 players"),
    ('«Game» "Go" for 2 players', "syntax", "did you mean `game`"),
    ('rule a = 1\n«game "Go" for 2 players»', "misplaced", "come first"),
    ('tests of "a"\n«tests of "b"»', "misplaced", "already has a header"),
    ("«def» f(): end", "syntax", "`rule`"),
    ("«goal» = 3", "misplaced", "`rule`, `state` or `option`"),
    ("phase main«:»\nfor p in P: end\nx = 1", "bad-indent", "nothing is indented"),
    ("phase main:\n    if a:\n        b()\n«c» += 1\n        d()\n    e()", "misplaced", "indent it"),
    ("phase main«»\n    end", "missing-colon", "add `:`"),
    ("state «x» = 3", "syntax", "needs a type"),
    ("state my«-»pot: int", "syntax", "`_`"),
    ("state x: int seen by nobody «=» 3", "syntax", "before `seen by`"),
    ("state x[A«,» B]: int", "syntax", "one index"),
    ("state x: set of set «of» A", "syntax", "cannot hold collections"),
    ("state x: set of A max «3»", "syntax", "only a list"),
    ("each Player has\n    «end»: int", "reserved-word", "reserved"),
    ("each Player has\n    coins«» count", "missing-colon", "after `coins`"),
    ("option x: 1..3«»", "syntax", "default"),
    ("rule f(«a», b) = a", "syntax", "`a: Player`"),
    ("rule f(a: int «=» 1) = a", "syntax", "no default"),
    ("phase f:\n    ask each me«:» action pass", "syntax", "me in Player"),
    ("rule f = p1«->»coins", "wrong-symbol", "type"),
    ("replace «always» x", "syntax", "cannot change"),
    ("kind A: a, «end»", "reserved-word", "reserved"),
    ("kind A: a,\n    «pay», b", "reserved-word", "reserved"),
    ("kind A: «1», 2", "syntax", "range"),
    ("kind A: «every ()»", "syntax", "to combine"),
    ("board A: grid 3 «x» 3", "syntax", "grid 8 by 8"),
    ("kind A«:»\n| name |\n| a |", "bad-indent", "indent"),
    ("kind A:\n    | name | cost |\n    «| a |»", "bad-table", "has 1 cell, but the header has 2"),
    ("kind A:\n    | name |\n    «| a | 1 |»", "bad-table", "too many"),
    ("kind A:\n    | name | sale «price» |", "bad-table", "`_`"),
    ("kind A:\n    | name | «»|", "bad-table", "no name"),
    ("kind A:\n    | name |\n    | «while» |", "reserved-word", "reserved"),
    ("kind A:\n    | name |\n    | Town «Hall» |", "syntax", "double quotes"),
    ("kind A:\n    | name | n |\n    | a | «0.5» |", "bad-number", "whole"),
    ('kind A:\n    | name | text | n |\n    | a | «"oops» | 1 |', "unclosed", "never closed"),
    ("board A: map of g: G\n    | a a |\n    «| a |»\n    | a a |", "bad-table", "dot for each hole"),
    ('scenario "a":\n    «x» = 1', "misplaced", "`given:`"),
    ('scenario "a":\n    play «build» a1', "syntax", "double quotes"),
    ('scenario "a":\n    «expcet» x', "syntax", "did you mean `expect`"),
    ('scenario "a":\n    play "a"\n    with «players = 3»', "misplaced", "top"),
    ("phase a:\n    if b:\n        c = 1\n\t«d» = 1", "bad-indent", "tabs and spaces"),
]

MISTAKES = [("phase main:\n" + indent(text, "    "), *rest) for text, *rest in IN_A_PHASE] + AT_THE_MARGIN


def unmarked(text):
    return text.replace("«", "").replace("»", "")


@pytest.mark.parametrize(("text", "code", "advice"), MISTAKES, ids=lambda value: ascii(value)[-40:])
def test_a_mistake_is_reported_once_in_its_place(text, code, advice):
    [problem] = problems_in(unmarked(text) + "\nrule sound = 1\n")
    assert (problem.code, problem.span.start, problem.span.end) == (code, text.index("«"), text.index("»") - 1)
    assert problem.hint
    assert advice in f"{problem.message} {problem.hint}"
    assert not re.search(r"\b(NAME|NUMBER|TEXT|ROW|BROKEN|END)\b|_NEWLINE|DENT|ANON", str(problem))


def test_one_run_reports_independent_mistakes():
    mistakes = [mistake for mistake in MISTAKES if "header" not in mistake[2]][::3]
    mistakes = [mistake for mistake in mistakes if not re.search("\t|game|tests|«goal", mistake[0])]
    problems = problems_in("".join(unmarked(text) + "\nrule sound = 1\n" for text, _, _ in mistakes))
    assert [problem.code for problem in problems] == [code for _, code, _ in mistakes]


def test_mistakes_under_a_broken_line_are_found_too():
    text = "phase main\n    if a = 1:\n        b = 1 / 2\n    elif c && d:\n        e = 1.5\n    f = (\n"
    assert [problem.line for problem in problems_in(text)] == [1, 2, 3, 4, 5, 6]
    table = "kind A:\n    | name | n |\n    | a | 1.5 |\n    | b |\n    | c d | 1 / 2 |"
    assert [problem.line for problem in problems_in(table)] == [3, 4, 5, 5]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("replace rule price(p) = 1", ("price",)),
        ("stat pot: int", ("pot",)),
        ("kind Suit: clubs hearts", ("Suit", "clubs", "hearts")),
        ("kind Card:\n    | name |\n    | ace | |", ("Card", "name", "ace")),
        ("each Player have\n    coins: int", ("have", "coins")),
        ("each Player has\n    coins int\n    fame: int", ("coins",)),
        ("phase main:\n    let x = 1 / 2", ("x",)),
        ("phase main:\n    x = 1 / 2", ()),
    ],
)
def test_what_is_broken_keeps_the_names_that_it_declares(text, names):
    file, _ = parse(source(text))
    assert [node.names for node in walk(file) if isinstance(node, tree.Broken)] == [names]


def test_the_rest_of_the_tree_survives():
    text = 'game "a"\nphase main:\n    a = 1\n    b = = 2\n    ask me:\n        action go(x): end\n        action stay'
    file, _ = parse(source(text))
    header, phase = file.declarations
    assert file.header is None
    assert isinstance(header, tree.Broken)
    assert [type(node) for node in phase.body] == [tree.Assign, tree.Broken, tree.Ask]
    assert [action.name.name for action in phase.body[2].actions] == ["go", "stay"]


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "1" + " + 1" * n,
        lambda n: "not " * n + "a",
        lambda n: "a" + ".b" * n,
        lambda n: "[" * n + "1" + "]" * n,
        lambda n: "f(" * n + "1" + ")" * n,
        lambda n: "1 if a else " * n + "1",
        lambda n: "[a" + " for a in b" * n + "]",
        lambda n: '"{' + "-" * n + '1}"',
    ],
)
def test_expressions_nest_up_to_a_limit(nest):
    assert not problems_in(f"rule a = {nest(limits.MAX_EXPRESSION_DEPTH - 6)}")
    for depth in (limits.MAX_EXPRESSION_DEPTH + 1, 1500):
        assert [problem.code for problem in problems_in(f"rule a = {nest(depth)}")] == ["too-deep"]


def test_blocks_nest_up_to_a_limit():
    def nested(depth):
        lines = ["phase a:", *["repeat:"] * (depth - 1), "x = " + "-" * (limits.MAX_EXPRESSION_DEPTH - 3) + "1"]
        return "\n".join(" " * at + line for at, line in enumerate(lines))

    assert not problems_in(nested(limits.MAX_BLOCK_DEPTH))
    for depth in (limits.MAX_BLOCK_DEPTH + 1, 1200):
        assert [problem.code for problem in problems_in(nested(depth))] == ["too-deep"]


def test_an_elif_chain_is_flat():
    file, problems = parse(source("phase a:\n if b: end\n" + " elif b: end\n" * 500))
    assert not problems
    assert len(file.declarations[0].body[0].arms) == 501


def test_reading_stops_after_too_many_mistakes():
    problems = problems_in("rule a = 1 / 2\n" * 500)
    assert [problem.code for problem in problems] == ["wrong-symbol"] * limits.MAX_PROBLEMS + ["too-large"]


@pytest.mark.parametrize("text", ["rule a = [" + "1, " * 99 + "]", "kind A:\n | name |\n | {" + "a, " * 199 + "} |"])
def test_reading_stops_after_too_many_tokens(text, monkeypatch):
    assert not problems_in(text)
    monkeypatch.setattr(limits, "MAX_TOKENS", 100)
    assert [problem.code for problem in problems_in(text)] == ["too-large"]
