from fractions import Fraction

import pytest

import rulewright
from rulewright import syntax
from rulewright.runtime import History
from support import game_of, played

STATE = """
kind Good: fish, salt, rope
state n: count
state die: 1..6
state goods: bag of Good = {fish: 2}
state owned: set of Good = {fish}
state trail: list of 1..9 max 3
state who: Player?
"""


def running(*lines):
    return game_of(STATE + "phase main:\n" + "".join(f"    {line}\n" for line in lines))


@pytest.mark.parametrize(
    ("lines", "expression", "value"),
    [
        (["goods[rope] += 2", "goods[fish] = 0"], "goods", {"rope": 2}),
        (["trail = [1, 2]", "trail[2] += 5"], "trail", [1, 7]),
        (["trail = 1..3", "trail -= 2"], "trail", [1, 3]),
        (["goods = Good", "owned = []"], "count(goods) + count(owned)", 3),
        (["let none_yet: Good? = none", "owned += none_yet", "owned -= none_yet"], "owned", ["fish"]),
        (["let x = die", "x += 100", "n = x"], "n", 101),
        (["let seen = {1}", "seen += 5000", "n = sum(seen)"], "n", 5001),
        (["let long = trail", "repeat 256: long += 77", "n = count(long)"], "n", 256),
        (["for i in 1..100000: n += 1"], "n", 100000),
        (["repeat -1: n += 1"], "n", 0),
        (["for k in [a * b for a in 1..30 for b in 1..30]: n += 1"], "n", 900),
        (["while n < 9:", "    n += 2", "    if n == 4: continue", "    if n == 6: break"], "n", 6),
        (["for g in goods:", "    goods += g", "    n += 1"], "n", 2),
        (["for pick in picks(goods + Good, 2): n += 1"], "n", 4),
        (["if n == 1: n = 5", "elif n == 0: n = 6", "else: n = 7"], "n", 6),
        (["let n = 3", "if true:", "    let n = n + 1", "die = n"], "die", 3),
        (["end", "n = 1"], "n", 0),
    ],
)
def test_statements(lines, expression, value):
    match = running(*lines).start()
    assert match.over
    assert match.value(expression) == value


@pytest.mark.parametrize(
    ("lines", "code", "words"),
    [
        (["n -= 1"], "outside-type", "-1 is outside"),
        (["die = n + 7"], "outside-type", "7 is outside the type `1..6`"),
        (["trail += 10"], "outside-type", "10 is outside"),
        (["trail = [1, 2, 3]", "trail += 4"], "too-many-items", "at most 3"),
        (["let long = [0]", "repeat 256: long += 1"], "too-many-items", "at most 256"),
        (["goods -= {fish: 3}"], "not-there", "cannot take {fish: 3} from {fish: 2}"),
        (["owned -= goods"], "not-there", "cannot take"),
        (["goods[salt] -= 1"], "outside-type", "-1"),
        (["trail[1] = 1"], "outside-list", "no item 1"),
        (["ask who:", "    action wait"], "none-used", "`who` is none"),
        (["let x = random(trail)"], "chance-from-nothing", "`trail` is empty"),
        (["repeat: die = 1"], "endless-loop", "a million passes"),
        (["ask p1:", "    action wait: require n > 0"], "no-legal-move", "p1 has no legal move"),
        (["ask p1:", "    action give: pay n - 1 from n"], "outside-type", "-1"),
        (["ask p1:", "    action pick(a: 1..500, b: 1..500)"], "too-many-moves", "200,000"),
        (["for i in 1..3: n = 6 // (2 - i)"], "division-by-zero", "where i = 2"),
    ],
)
def test_errors_while_playing_name_the_place_and_the_values(lines, code, words):
    with pytest.raises(rulewright.PlayError) as raised:
        running(*lines).start()
    assert raised.value.problem.code == code
    assert raised.value.problem.line >= STATE.count("\n") + 1
    assert words in str(raised.value)


def test_chance_that_never_comes_to_a_decision_is_an_error():
    with pytest.raises(rulewright.PlayError, match="chance steps went by"):
        running("repeat: die = random(1..6)").start()


def test_a_rule_that_reaches_its_end_is_an_error():
    game = game_of("state n: count\nrule f(x: int):\n    if x > 0: return x\nphase main: n = f(n)")
    with pytest.raises(rulewright.PlayError, match="without a `return`"):
        game.start()


def test_an_always_is_checked_at_decisions_and_at_the_end_only():
    game = game_of("""
        state n: count
        always n < 2 else "n is {n}"
        phase main:
            n = 5
            n = random(0..1)
            ask p1:
                action fine
                action spoil: n = 7
    """)
    match = played(game, "1")
    with pytest.raises(rulewright.PlayError, match="n is 7") as raised:
        match.play("spoil")
    assert raised.value.moves == ["1", "spoil"]
    assert (match.value("n"), match.moves()) == (1, ["fine", "spoil"])


def test_chance_weighs_copies_and_lists_outcomes_in_member_order():
    match = played(running("trail = [3, 1, 3]", "die = draw(trail)", "who = random([p2, none])"))
    assert list(match.chances().items()) == [("1", Fraction(1, 3)), ("3", Fraction(2, 3))]
    match.play("3")
    assert (match.value("trail"), match.moves()) == ([1, 3], ["none", "p2"])


def asking(*lines, extra=""):
    body = "".join(f"        {line}\n" for line in lines)
    return played(game_of(f"{STATE}{extra}\nphase main:\n    ask p1:\n{body}"))


def test_moves_go_by_action_and_then_by_parameter():
    match = asking("action b(x: bool, y: Player?)", "action a(g in [rope, fish, rope], k in 1..g.index - 1)")
    assert match.moves() == [
        *(f"b {x} {y}" for x in ("false", "true") for y in ("none", "p1", "p2")),
        "a rope 1",
        "a rope 2",
    ]


def test_payments_add_up_even_when_only_play_shows_that_the_place_is_the_same():
    match = asking(
        "action give(a: Player, b: Player):",
        "    pay 2 from a.coins",
        "    pay 2 from b.coins",
        "action eat(g: Good):",
        "    pay 1 from goods[fish]",
        "    pay {g: 2} from goods",
        extra="each Player has coins: count = 2 + self.index",
    )
    assert match.moves() == ["give p1 p2", "give p2 p1", "give p2 p2"]
    match.play("give p2 p2")
    assert match.value("p2.coins") == 0


def test_a_payment_leaves_a_number_within_its_type_and_not_below_zero():
    match = asking(
        "action a(k: 0..3): pay k from level",
        "action b(k: 0..3): pay k from debt",
        extra="state level: 2..9 = 4\nstate debt: int = 1",
    )
    assert match.moves() == ["a 0", "a 1", "a 2", "b 0", "b 1"]


def test_amounts_are_those_that_the_head_saw():
    match = asking("action a:", "    pay 1 from x", "    pay x from y", extra="state x: count = 3\nstate y: count = 5")
    match.play("a")
    assert match.value("[x, y]") == [2, 2]


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("tak fish", "did you mean `take`?"),
        ("take", "it is written `take G`"),
        ("take fsh", "there is no Good `fsh`; did you mean `fish`?"),
        ("take rope", "rope is not a choice for `g`; it can be fish"),
        ("walk rope", "you do not own rope"),
        ("sell rope+fish", "it is written `sell fish+rope`"),
        ("buy 2", "it costs 2 from n, which has 0"),
        ("buy x", "`x` is not a number"),
        ("buy 9", "9 is not a choice for `k`"),
        ("wait", "it requires `n > 0`"),
        ("", "there is no action"),
    ],
)
def test_refusals(move, reason):
    match = asking(
        "action take(g in goods)",
        'action walk(g in owned else "you do not own {g}")',
        "action sell(lot in picks(Good, 2))",
        "action buy(k: 0..2): pay k from n",
        "action wait: require n > 0",
    )
    assert reason in match.why_not(move)
    with pytest.raises(rulewright.IllegalMove, match="cannot play"):
        match.play(move)


def test_who_learns_what():
    game = game_of("""
        kind Card: low, high
        state deck: bag of Card = {low: 3, high: 3} seen by nobody
        state open: bool
        each Player has hand: bag of Card seen by Player if open else self
        phase main:
            p2.hand += draw(deck)
            let shown = draw(deck)
            say "psst, {shown}" to p1
            ask p1:
                secret action peek: open = true
            p1.hand += draw(deck)
    """)
    match = played(game, "low", "high")
    assert match.view("p1") == {
        "deck": {"hidden": True, "count": 4},
        "open": False,
        "Player": {"p1": {"hand": {}}, "p2": {"hand": {"hidden": True, "count": 1}}},
    }
    match.play("peek")
    match.play("low")
    assert match.view("p1")["Player"]["p2"] == {"hand": {"low": 1}}
    events = [(event.text, event.audience) for moment in match.entries for event in moment.events]
    assert events == [("low", (2,)), ("high", None), ("psst, high", (1,)), ("peek", (1,)), ("low", (1, 2))]


@pytest.mark.parametrize(
    ("ending", "winners", "places"),
    [
        ("end", ["p3"], [3, 2, 1]),
        ("win {p1, p2}", ["p1", "p2"], [1, 1, 3]),
        ("win Player", ["p1", "p2", "p3"], [1, 1, 1]),
        ("win nobody", [], [3, 2, 1]),
        ("win p1 if players == 3 else nobody", ["p1"], [1, 3, 2]),
    ],
)
def test_the_result(ending, winners, places):
    match = game_of(f"rank p by p\nphase main: {ending}", players=3).start()
    assert (match.winners, list(match.places.values()), list(match.scores.values())) == (winners, places, [1, 2, 3])


def test_an_edit_before_the_start_may_end_the_game():
    game, source = running("n = 5"), syntax.normalise("win p2", "given")
    statements = game.scope.statements(syntax.parse_statements(source), source.whole)
    edited = History(game.machine, game.machine.blank()).edited(statements, source.text)
    assert game.machine.start(edited.position).result.winners == (2,)
