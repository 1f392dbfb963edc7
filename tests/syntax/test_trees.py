"""Sound text gives the right tree, with exact spans."""

import pytest

from rulewright.diagnostics import RulesError
from rulewright.syntax import grammar, parse_expression, parse_statements, tree
from rulewright.syntax.keywords import RESERVED
from syntax.helpers import CORNERS, SOUND_FILES, parsed, parts, source, walk


def expression(text):
    return parse_expression(source(text))


def bracketed(node):
    match node:
        case tree.Binary(operator, left, right):
            return f"({bracketed(left)} {operator} {bracketed(right)})"
        case tree.Unary(operator, operand):
            return f"({operator} {bracketed(operand)})"
        case tree.Conditional(condition, then, otherwise):
            return f"({bracketed(then)} if {bracketed(condition)} else {bracketed(otherwise)})"
    return node.span.text


@pytest.fixture(scope="module")
def corners():
    return parsed(CORNERS.read_text(encoding="utf-8"))


def declared(file, name):
    return next(node for node in file.declarations if getattr(getattr(node, "name", None), "name", None) == name)


@pytest.mark.parametrize(
    ("text", "grouping"),
    [
        ("a or b and not c == d", "(a or (b and (not (c == d))))"),
        ("a if b else c if d else e", "(a if b else (c if d else e))"),
        ("a not in 1..n + 1", "(a not in (1 .. (n + 1)))"),
        ("a - b - c * d // e % f & g", "((a - b) - ((((c * d) // e) % f) & g))"),
        ("-3..-a.b[1]", "((- 3) .. (- a.b[1]))"),
        ("not a + b is not none", "(not (is not none (a + b)))"),
        ("(a + b) * c", "((a + b) * c)"),
    ],
)
def test_operators_bind_as_documented(text, grouping):
    assert bracketed(expression(text)) == grouping


def test_a_comprehension_has_its_clauses_and_keys():
    bag = expression("{x: n for x in C if a or b for y in D by k then l}")
    assert (bag.bracket, bag.element.name, bag.copies.name) == ("{", "x", "n")
    assert [clause.span.text for clause in bag.clauses] == ["for x in C if a or b", "for y in D"]
    assert [key.name for key in bag.keys] == ["k", "l"]
    assert expression("f(x for x in C)").arguments[0].bracket == ""


def test_a_text_resolves_escapes_and_holds_expressions():
    first, inserted, last = expression(r'"\{\"{count({a, b})}\\ }"').parts
    assert (first, inserted.span.text, last) == ('{"', "count({a, b})", "\\ }")


@pytest.mark.parametrize("path", SOUND_FILES, ids=lambda path: path.name)
def test_an_expressions_span_holds_just_that_expression(path):
    file = parsed(path.read_text(encoding="utf-8"))
    expressions = {node.span.text: node for node in walk(file) if isinstance(node, tree.Expression)}
    for text, node in expressions.items():
        assert text == text.strip()
        if isinstance(node, tree.Name):
            assert text == node.name
        elif getattr(node, "bracket", None) != "" and not (isinstance(node, tree.Call) and "(" not in text):
            assert expression(text) == node


def test_a_node_lies_within_its_parent(corners):
    for node in walk(corners):
        for child in walk(tuple(parts(node))):
            if child is not getattr(node, "owner", None):
                assert node.span.start <= child.span.start <= child.span.end <= node.span.end


def test_a_block_ends_with_its_last_token():
    [phase] = parsed("replace phase a:\n    if b:\n        c = (d)  # why\n\n# later\n").declarations
    assert phase.span.text == "replace phase a:\n    if b:\n        c = (d)"
    assert phase.body[0].arms[0].body[0].span.text == "c = (d)"


def test_every_unreserved_keyword_is_a_name_anywhere():
    template = """
        kind W: W, W
        kind K:
            W, W
        option W: W = W
        state W[W]: list of W max W = W seen by W
        each W has
            W: W
        set W.W = W
        rank W by W
        phase W(W: W):
            W = W
            W(W)
            W.W[W] -= [W for W in W if W by W]
            say "{W}" to W
            ask W:
                action W(W in W): pay W from W else W
        action W beside W.W
        after W.W: return W
        scenario "":
            with W = W
            start W
            given:
                W += W
    """
    expected = repr(parsed(template).declarations)
    for word in filter(str.isalpha, grammar.terminals().keys() - RESERVED):
        assert repr(parsed(template.replace("W", word)).declarations) == expected.replace("'W'", repr(word))


@pytest.mark.parametrize("word", sorted(RESERVED))
def test_a_reserved_word_may_name_an_action_or_follow_a_dot(word):
    added, hook = parsed(f"action {word} beside p.{word}: x = y.{word}\nbefore p.{word}: end").declarations
    assert added.action.name.name == added.beside.name == added.action.body[0].value.name.name == word
    assert hook.action.name == word


def test_a_header_keeps_its_doc_and_plain_title(corners):
    header = corners.header
    assert (header.role, header.title, header.base, header.players) == ("variant", 'A "quoted" {title}', "base", (1, 1))
    assert header.doc.startswith("Every form")
    assert parsed('tests of "a"').header.base == "a"
    assert parsed("").header is None


def test_members_go_on_over_indented_lines(corners):
    assert [name.name for name in declared(corners, "Every").content.names] == [
        "every",
        "set",
        "list",
        "bag",
        "kind",
        "board",
    ]
    assert declared(corners, "Lines").content.span.text == "one, two\n    three"
    assert declared(corners, "Größe").content.names[-1].name == "मोती"


def test_a_table_has_typed_columns_and_trimmed_cells(corners):
    table = declared(corners, "Card").content
    assert [column.name.name for column in table.columns] == ["name", "text", "end", "cost"]
    assert table.columns[3].type.shape == "bag"
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["pipe", '"a | b # c {max}"', "-1", "{wood: 1 + 1}"],
        ["大", "", "", "{}"],
    ]
    assert table.rows[1][1].value is None


def test_boards(corners):
    isle = declared(corners, "Isle").content
    assert isle.hex
    assert [[cell and cell.span.text for cell in row] for row in isle.rows] == [[None, "1"], ["-1", None]]
    assert declared(corners, "Corner").content.parts == "corners"
    assert bracketed(declared(corners, "Cell").content.columns) == "(max + 1)"


def test_each_field_is_a_declaration_with_its_own_doc(corners):
    hand = declared(corners, "hand")
    assert (hand.owner.name, hand.seen_by.name, hand.doc) == ("Player", "self", "What the player\nhas in hand.")
    assert declared(corners, "kind").doc == ""
    assert declared(corners, "start").replaces
    listed = declared(corners, "list").type
    assert (listed.item.item.name, listed.capacity.name) == ("list", "max")


def test_a_doc_belongs_to_the_line_right_below_it():
    file = parsed("## Lost\n\n#### Banner\n## Kept\n# aside\nrule a = 1  ## no doc\nrule b = 2")
    assert [rule.doc for rule in file.declarations] == ["Kept", ""]


def test_a_ranged_parameter_may_give_a_reason(corners):
    [action] = [node for node in walk(corners) if isinstance(node, tree.Action) and node.name.name == "walk"]
    first, second = action.parameters
    assert (first.source.span.text, first.reason.span.text, second.reason) == ("a if b else c", '"why {m}"', None)


def test_a_scenario_splits_its_moves(corners):
    *_, scenario = (each for each in corners.declarations if isinstance(each, tree.Scenario))
    assert [setting.span.text for setting in scenario.settings] == ["players = 3", "pipe.end = -1"]
    start, _, first, second, refuse, _ = scenario.steps
    assert (start.call.function.name, start.call.arguments) == ("main", ())
    assert (first.move, second.span.text, refuse.because) == ("a", '"b"', None)


@pytest.mark.parametrize("text", ["{a: 1, b: none,}", "[a, 007, true]", "{}", "{a}", "nobody", "[self]", "{a: self}"])
def test_the_fast_path_for_plain_cells_agrees_with_the_parser(text):
    plain, through_parser = expression(text), expression(f"{text} ")
    assert plain == through_parser
    assert [node.span.text for node in walk(plain)] == [node.span.text for node in walk(through_parser)]


def test_statements_parse_by_themselves():
    assert [type(node) for node in parse_statements(source("  state = 1\n  if a: f()"))] == [tree.Assign, tree.If]
    assert parse_statements(source("")) == ()
    with pytest.raises(RulesError, match="write `==`"):
        parse_statements(source("if a = 1: end"))


@pytest.mark.parametrize("text", ["", "a b", "a +", "(a", "[a: 1]", "{a, b: 1}", "{,}", "x = 1", "| a |"])
def test_a_bad_expression_raises(text):
    with pytest.raises(RulesError) as raised:
        expression(text)
    assert len(raised.value.problems) == 1
