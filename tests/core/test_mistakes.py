"""Each example has one mistake, which starts at the `»`."""

import pytest

from support import game_of, problems_of

KNOWN = """kind Good: fish, salt
kind Water: salt, fresh
state n: count
state goods: bag of Good
state market[1..2]: Good?
each Player has coins: count
"""
ASK = "phase main:\n    ask p1:\n        "

MISTAKES = [
    ("rule r = p1.»coin", "unknown-name", "did you mean `coins`?"),
    ("rule r(me: Player) = »coins", "unknown-name", "did you mean `me.coins`?"),
    ("rule r = »fsh", "unknown-name", "did you mean `fish`?"),
    ("rule r = Good.»fresh", "unknown-name", "Good has no member"),
    ("rule r = »len(goods)", "unknown-name", "write `count`"),
    ("state s: »Goods", "unknown-name", "did you mean `Good`?"),
    ("rule r = »salt.index", "ambiguous", "write `Good.salt`"),
    ("effect e: let x = »none", "ambiguous", "state the type"),
    ("effect e: let x = »[]", "ambiguous", "state the type"),
    ("rule r = 1 if »n else 2", "wrong-type", "a condition is needed"),
    ("rule r(b: bool?) = not »b", "wrong-type", "`== true`"),
    ("rule r = n + »fish", "wrong-type", "a number is needed here, but `fish` is a Good"),
    ("rule r = fish == »fresh", "wrong-type", "a Good is needed"),
    ("rule r = fish if n > 0 else »1", "wrong-type", "a Good is needed"),
    ("rule r = goods + »1", "wrong-type", "a Good or a collection"),
    ("rule r = »goods < goods", "wrong-type", "`<=` tests containment"),
    ("rule r = count(»market)", "wrong-type", "needs an index"),
    ("rule r = [»goods]", "wrong-type", "single values"),
    ("state s: set of Good = »[fish]", "wrong-type", "write `set(...)`"),
    ("state s: set of Good = »{fish: 1}", "wrong-type", "write `set(...)`"),
    ("effect e:\n    for p in »players: end", "wrong-type", "write `Player`"),
    ("effect e: shuffle(»goods)", "wrong-type", "`draw` takes any of its items"),
    ("rule r = all(»Player)", "wrong-type", "cannot take a set of Player"),
    ("kind K: nothing, gold\n" + ASK + "action a(k in »picks(K, 0..1))", "ambiguous", "an empty pick"),
    ("effect e: win »3", "wrong-type", "a player"),
    ("measure »m = goods", "wrong-type", "a measure is"),
    ("rule f(a: int) = a\nrule r = »f(1, 2)", "wrong-arguments", "takes (a: int)"),
    ("rule r = »abs(1, 2)", "wrong-arguments", "write `abs(number)`"),
    ("rule r = »leader(p for p in Player)", "wrong-arguments", "compare by"),
    ("rule a = b\nrule b = »a", "circular", "`a` needs `b`, which needs `a`"),
    ("rule a -> int = b\nrule »b = a", "circular", "states no type"),
    ("rule a -> int = b + »c\nrule b -> int = a\nrule outside = b", "unknown-name", "`c`"),
    ("phase main:\n    ask »me in Player: action pass", "wrong-type", "one player"),
    ("rule a(n: int) -> int = count([0 for x in 1..n])\nrule b -> Player = »a(1)", "wrong-type", "Player"),
    ("rule a -> int:\n    let x: 1..»a = 1\n    return x", "circular", "needs this very line"),
    ("board B: grid count(»B) by 2", "circular", "needs itself"),
    ("state s: count = »n", "not-constant", "changes during the game"),
    (ASK + "action a(k: 1..»n)", "not-constant", "write `in`"),
    (ASK + "action a(k: »count)", "bad-type", "give it a range"),
    (ASK + "action a\n        action »a", "duplicate", "two actions"),
    (ASK + "action a:\n            n = 1\n            »require n > 0", "misplaced", "head of an action"),
    (ASK + "action a:\n            let x = random(Good)\n            »pay 1 from n", "misplaced", "head"),
    ("state »s: Good", "no-default", "`Good?`"),
    ("state s: »list of count", "bad-type", "needs a size"),
    ("state s: »set of int", "bad-type", "a range"),
    ("state s: »3..1", "bad-type", "no values"),
    ("state s: 1..3 = »4", "outside-type", "4 is outside"),
    ("rule »n = 1", "duplicate", "declared twice"),
    ("kind K: a, »a", "duplicate", "two members"),
    ("kind »thing: a", "bad-name", "capital letter"),
    ("state »players: count", "duplicate", "built in"),
    ("kind K:\n    | name | x |\n    | a | 1 |\n    | b | »fish |", "wrong-type", "in the same column"),
    ("kind K:\n    | name | x: Good |\n    | »a | |", "no-default", "the `x` of `a`"),
    ("kind K:\n    | »title |\n    | a |", "bad-table", "`name`"),
    ("effect e(k: int): »k = 1", "not-a-place", "parameter"),
    ("effect e: »fish.index = 1", "not-a-place", "cannot change"),
    ("effect e: let g = draw(»Good)", "not-a-place", "cannot change"),
    ("effect e: n = 1 + »random(1..6)", "misplaced", "whole right side"),
    ("effect e: »break", "misplaced", "no loop"),
    ("effect e: return »1", "misplaced", "states no type"),
    ("effect e -> int: »return", "no-return", "needs one"),
    ("effect e -> int: return »fish", "wrong-type", "a number is needed"),
    ("effect e -> int: return 1\nbefore e: »return", "no-return", "needs one"),
    ("effect e -> »Nothing: return 1\neffect f: n = e()", "unknown-name", "no kind or type"),
    ("effect e: n = 1\neffect f: n = »e()", "wrong-type", "`effect e(...) -> bool`"),
    ("effect e -> int: return 1\neffect f: n = 1 + »e()", "misplaced", "write `let x = e()` first"),
    ("effect e -> int: return 1\neffect f: n -= »e()", "misplaced", "whole right side"),
    ("effect e -> int: return »e()", "misplaced", "whole right side"),
    ("effect e -> bool: return true\neffect f:\n    if »e(): n = 1", "misplaced", "whole right side"),
    ("effect e -> int: return 1\neffect f: n = »e", "wrong-type", "write `e(...)`"),
    ("effect e -> bool: return true\neffect f: n = »e()", "wrong-type", "`e()` is true or false"),
    ("effect e -> int: return 1\nrule r = »e()", "misplaced", "an effect, so its call"),
    ("effect e -> int: return 1\nrule r:\n    let x = »e()\n    return x", "misplaced", "cannot call the effect"),
    ("phase f -> int: return 1\neffect e: n = »f()", "misplaced", "make `e` a phase"),
    ("effect Good.e -> int: return 1\neffect f: n = 2 * »fish.e()", "misplaced", "whole right side"),
    ("effect Good.e -> int: return 1\nGood fish: »e = 2", "wrong-type", "`e: return ...`"),
    ("effect draw(p: Player) -> Good:\n    let g = draw(»goods)\n    return g", "wrong-type", "hides the built-in"),
    ("phase f -> int:\n    ask each p in Player:\n        action a: »return 1", "misplaced", "`ask each`"),
    ("phase main -> »int: return 1", "no-main", "gives no value"),
    ("rule r = sum(»[g] for g in Good)", "wrong-type", "a number or a bag"),
    ("effect e: n = »sum(goods for p in Player)", "wrong-type", "is a bag of Good"),
    ("effect e: »main.wait()", "wrong-type", "an action cannot be called"),
    ("effect e: »wait()", "wrong-type", "move its body to an effect"),
    ("effect e: »p1.wait()", "wrong-type", "an action cannot be called"),
    ("effect e: let x = »main.wait()", "wrong-type", "an action cannot be called"),
    ("rule r = »main.wait", "wrong-type", "an action cannot be called"),
    ("effect e: »main.wiat()", "wrong-type", "an action cannot be called"),
    ("effect e: n = 1\n" + ASK + "action a: e()\n    »main.a()", "wrong-type", "its work is `e()`"),
    ("rule r = set(Player) if n > 0 else »{none}", "wrong-type", "such as `[none]`"),
    ("rule r = »{p1, none}", "wrong-type", "never holds none"),
    ("rule r = »{none: 1, fish: 2}", "wrong-type", "never holds none"),
    ("rule r = Player + »{none for p in Player}", "wrong-type", "never holds none"),
    ("rule r = »Player + none", "wrong-type", "never holds none"),
    ("rule r = »Player + [none]", "wrong-type", "never holds none"),
    ("rule r = »set([p1, none])", "wrong-type", "never holds none"),
    ("effect e: »goods += none", "wrong-type", "never holds none"),
    ("effect e:\n    »ask p1:\n        action a", "misplaced", "make `e` a phase"),
    ("effect e: »main()", "misplaced", "cannot call the phase"),
    ("rule r:\n    »n = 1\n    return 1", "misplaced", "cannot change the state"),
    ("rule r:\n    let g = »random(Good)\n    return g", "misplaced", "cannot use chance"),
    ("rule »r: let x = 1", "no-return", "returns nothing"),
    ("phase »main(k: int): end", "no-main", "no parameters"),
    ("replace rule »good = 1", "unknown-name", "cannot be replaced"),
    ("set »n = 1", "bad-change", "not an option"),
    ("rule r = 1\nafter »r: n = 1", "bad-change", "no hooks"),
    ("after main.»wiat: n = 1", "unknown-name", "did you mean `wait`?"),
    ("kind »K: every (a: 1..1000, b: 1..1000)", "too-large", "too many members"),
    ("board B: »grid 200 by 200", "too-large", "too many cells"),
    ("each Player has »w[1..60000]: list of int max 60000", "too-large", "too many values"),
    ("state s: int = sum(a for a in »1..2000000000)", "too-much-work", "in constants"),
]


@pytest.mark.parametrize(("text", "code", "words"), MISTAKES)
def test_one_mistake_gives_one_problem_at_its_place(text, code, words):
    before = (KNOWN + text).partition("»")[0]
    (problem,) = problems_of(KNOWN + text.replace("»", ""))
    assert (problem.code, problem.line, problem.column) == (
        code,
        before.count("\n") + 2,
        len(before.split("\n")[-1]) + 1,
    )
    assert words in str(problem)


def test_independent_mistakes_are_all_reported_and_their_consequences_are_not():
    problems = problems_of("""
        state n: Nonsense
        rule r = alpha + beta
        phase main:
            let x = gamma
            n = x + r
            for i in delta: epsilon(i)
            if n = 1: end
    """)
    assert [problem.line for problem in problems] == [2, 3, 3, 5, 7, 7, 8]


def test_a_bad_cell_is_named_where_its_column_is_used():
    (problem,) = problems_of('kind K from "k.csv"\nrule r(k: K) = k.cost + 1', k_csv="name,cost\na,1\nb,two coins\n")
    assert (problem.code, problem.file, problem.line) == ("bad-cell", "k.csv", 3)
    assert "row 3, column `cost`" in problem.message


def test_declarations_come_in_any_order():
    game = game_of("""
        board Edge: borders of Square
        board Square: grid width by big.size
        rule width = small.size + count(Pair)
        kind Pair: every (a: Size, b: bool)
        kind Size:
            | name  | size | copies       |
            | small | 1    | one.index    |
            | big   | 2    |              |
        kind Number: one, two
    """)
    assert game.start().value("[count(Square), count(Edge)]") == [10, 13]


def test_a_game_may_have_a_direction_of_its_own():
    game = game_of("kind Direction: left, right\nboard Square: grid 2 by 2\nstate way: Direction = left")
    assert game.start().value("step(a1, north) if way == left else none") == "a2"


def test_rules_that_double_their_work_are_stopped():
    rules = "".join(f"rule r{n + 1}(k: int) = min(r{n}(k + 1), r{n}(k + 2))\n" for n in range(60))
    (problem,) = problems_of(f"rule r0(k: int) = k\n{rules}state s: int = r60(0)")
    assert problem.code == "too-much-work"


@pytest.mark.parametrize("order", [list, reversed])
def test_a_long_chain_of_rules_is_refused_in_either_order(order):
    rules = ["rule r0 = n", *(f"rule r{n + 1} = -r{n}" for n in range(600))]
    assert {problem.code for problem in problems_of("\n".join(["state n: int", *order(rules)]))} == {"too-large"}


def test_deep_nesting_within_the_limits_plays():
    rules = "".join(f"rule r{n + 1} = sum(r{n} for i in 1..1)\n" for n in range(180))
    assert game_of(f"state n: int = 4\nrule r0 = n\n{rules}").start().value("r180") == 4


def test_columns_times_copies_are_limited():
    columns = range(200)
    header, row = " | ".join(f"c{n}" for n in columns), " | ".join("1" for _ in columns)
    (problem,) = problems_of(f"kind K:\n    | name | copies | {header} |\n    | k | 60000 | {row} |")
    assert "too many values in all" in problem.message


def test_included_files_are_limited_together():
    parts = dict.fromkeys("abc", "#" + "," * 400000)
    (problem,) = problems_of("".join(f'include "{name}"\n' for name in parts), **parts)
    assert (problem.code, problem.line) == ("too-large", 4)
