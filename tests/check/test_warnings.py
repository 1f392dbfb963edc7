import textwrap

import pytest

from rulewright.analysis import Unreadable
from rulewright.check import static_problems
from rulewright.diagnostics import Source
from support import BUNDLED, HEADER, IDLE, LARGER

pytestmark = pytest.mark.usefixtures("short_games")

CARDS = """
game "Cards" for 2 players  # allow: unused, never-legal, never-reached
kind Card: a, b, c, d, e, f
state deck: set of Card = {d, e, f} seen by nobody
state shown: set of Card
each Card has mined: bool = self == a seen by nobody
each Player has
    hand: set of Card = {a, b} if self == p1 else {c} seen by self
    bid: 0..3 seen by self
    points: count
effect keep(p: Player, card: Card): p.hand += card
rule holds(p: Player, card: Card) = card in p.hand
phase main:
    ask p1:
        action wait
"""


@pytest.mark.parametrize(
    "text",
    [
        "option x: bool = true",
        "kind X: one, two",
        "state x: int",
        "each Player has x: int",
        "rule x = 1",
        "rule x(n: int) -> int = 0 if n == 0 else x(n - 1)",
        "effect x: end",
        "effect Player.x\nPlayer p1: x: x()",
        "phase x: end",
        "phase main:\n    let x = 1",
    ],
)
def test_what_is_never_used_is_a_warning_and_with_strict_an_error(desk, text):
    (problem,) = desk.problems(text, playouts=0)
    assert (problem["code"], problem["severity"]) == ("unused", "warning")
    assert [each["severity"] for each in desk.problems(text, "--strict", playouts=0)] == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        'kind X: one, two\nphase main:\n    say "{one}"',
        "kind X:\n    | name | colour |\n    | one  | 1 |\nmeasure m = count(X)",
        "rule x(p: Player) = 1\nrank p by x(p)",
        "kind X: one, two\nrule near(x: X) = {x.next}\nmeasure m = count(region(one, X, near))",
        "kind X: one, two\nrule near(x: X) = {x.next}\nstate s: set of X = region(one, X, near)\nmeasure m = count(s)",
        "kind X: one, two\nkind Y:\n    | name | x |\n    | y | one |\nmeasure m = count(Y)",
        "kind X: one, two\nrule near(x: X) = {x.next}\nshow X linked by near",
        "rule even(n: int) -> bool = n == 0 or odd(n - 1)\nrule odd(n: int) -> bool = n > 0 and even(n - 1)\n"
        "state flag: bool = even(4)\nmeasure m = flag",
        'rule x = 1\nscenario "S":\n    expect x == 1',
        "state deck: set of 1..3 = 1..3\nphase main:\n    let burnt = draw(deck)",
        'option fast: bool = false\nphase main:\n    if fast: say "a"\n    else: say "b"',
        "option n: 1..9 = 2\nphase main:\n    if n == 5: end",
        "rule on = false\nphase main:\n    if on: end\n    ask p1:\n        action a: require on\n        action b",
        "phase main:\n    if players == 3: end\n    ask p1:\n        action a\n        otherwise: end",
        "phase main:\n    let n = random(1..15)\n    if n == 15: end",
        'state n: int\nphase main:\n    if n == 9: end\nscenario "S":\n    given: n = 9\n    expect over',
    ],
)
def test_a_sensible_game_has_no_warning(desk, text):
    assert desk.problems(text, playouts=1) == []


def test_only_the_outermost_of_what_is_never_reached_is_reported(desk):
    text = """
        state n: int
        phase main:
            if n == 0: n = 1
            else:
                if n == 2: n = 3
                ask p1:
                    action inner
            ask p1:
                action wait
                action buy:
                    require n > 1
                    if n > 2: end
    """
    assert [(each["code"], each["line"]) for each in desk.problems(text)] == [("never-reached", 4), ("never-legal", 11)]
    assert desk.problems(text, playouts=0) == desk.problems(text, "--players", "2") == []


def test_a_variant_is_warned_only_of_its_own_text(desk):
    desk.write_game("rule spare = 1")
    desk.write("v.rules", 'variant "V" of "game"\naction fly beside main.wait: require p1 == p2\n')
    assert desk.found("v.rules") == [("never-legal", "v.rules")]


@pytest.mark.parametrize(
    ("change", "idle"),
    [
        ("", True),
        ("set n = 2", True),
        ("## Reworded.\nreplace rule goal = n + 1", True),
        ("set one.span = 1", True),
        ('scenario "S":\n    expect true', True),
        ("set n = 3", False),
        ("set one.span = 2", False),
        ("replace rule goal = 3", False),
        ("replace rule goal = n + players - 1", False),
        ("always goal > 0", False),
    ],
)
def test_a_variant_that_changes_nothing(desk, change, idle):
    desk.write_game(
        "option n: 1..3 = 2\nkind K:\n    | name | span |\n    | one | 1 |\nrule goal = n + 1\nrank p by goal"
    )
    desk.write("v.rules", f'variant "V" of "game"\n{change}\n')
    assert desk.found("v.rules", "--playouts", "0") == [("no-change", "v.rules")] * idle


@pytest.mark.parametrize(
    "change",
    [
        "set title.cost = 3",
        'show pot as "Kitty"',
        "replace rule bonus = 1 if fast and hard else 0",
        "replace state pot: int = 1 if fast and hard else 0",
        "replace rule bonus = 1 if size == 500 else 0",
    ],
)
def test_a_change_that_is_easily_missed_is_one(desk, change):
    desk.write_game(
        """
        option fast: bool = false
        option hard: bool = false
        option size: 1..999 = 1
        kind Paper:
            | name  | cost |
            | id    | 1    |
            | title | 2    |
        state pot: int = 0
        rule bonus = 0
        rank p by bonus + pot
        """
    )
    desk.write("v.rules", f'variant "V" of "game"\n{change}\n')
    assert desk.found("v.rules", "--playouts", "0") == []


@pytest.mark.parametrize(
    ("action", "leaks"),
    [
        ("action x:; let card = draw(deck); p1.hand += card", True),
        ("action x:; let card = draw(deck); let same = card; keep(p1, same)", True),
        ('action x:; let card = random(deck); say "{card}" to p1', True),
        ("action x:; let n = random(0..3); p1.bid = n", True),
        ("action x:; let card = draw(deck); for same in {card}: p1.hand += same", True),
        ("action x:; let held = p1.hand; repeat 2:;     p1.hand += held;     let c = draw(deck);     held = {c}", True),
        ("action x:; p1.hand += draw(deck)", False),
        ("action x:; let card = draw(deck); shown += card", False),
        ('action x:; let card = draw(deck); say "{card}"; p1.hand += card', False),
        ("action x:; let card = draw(deck); p1.points += card.index; deck += card", False),
        ("action x(n: 0..3): p1.bid = n", True),
        ("action x(card in p1.hand):; p1.hand -= card; p2.hand += card", True),
        ("secret action x(n: 0..3): p1.bid = n", False),
        ("action x(card: Card): p1.hand += card", False),
        ("action x(card in p1.hand):; p1.hand -= card; deck += card; p1.points += card.index", False),
        ("action x(card in p2.hand)", True),
        ("action x(card: Card): require holds(p2, card)", True),
        ("action x(card: Card): require not card.mined", True),
        ("action x(n: 0..3): require n > p2.bid", True),
        ("action x(card in p1.hand): require holds(p1, card) and p1.bid == 0", False),
        ("action x(n in 1..count(p2.hand)): require deck", False),
        ("action x(card: Card):; p1.points += 1; if holds(p2, card): end", False),
    ],
)
def test_leaks(desk, action, leaks):
    assert desk.codes(CARDS + textwrap.indent(action.replace("; ", "\n    "), " " * 8)) == ["leak"] * leaks


def test_a_leak_is_not_blamed_on_a_collection_s_size(desk):
    line = "        action x(card: Card): require count(p2.hand) > 0 and card in p2.hand"
    (problem,) = desk.problems(CARDS + line)
    written = (desk.folder / "game.rules").read_text().splitlines()[problem["line"] - 1]
    assert written[problem["column"] - 1 :] == "p2.hand"


def test_a_game_that_does_not_end_with_some_count(desk):
    (problem,) = desk.problems("phase main:\n    while players == 3:\n        ask p1:\n            action wait")
    assert problem["message"] == "a random game had not ended after 300 decisions (seen with 3 players)"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("rule x = 1  # allow: unused", []),
        ("# allow: leak, unused (for variants)\n## Doc.\nrule x = 1", []),
        ("phase main:  # allow: unused\n    let x = 1\n\n    let y = 1", []),
        ('game "G" for 2 players  # allow: unused\nrule x = 1', []),
        ("rule x = 1  # allow: unused\nrule y = 1", ["unused"]),
        ("rule x = 1  # allow: leak", ["unused"]),
        ('rule x = "# allow: unused"', ["unused"]),
        ("rule x = 1  # allow: unsued", ["unused", "bad-allow"]),
        ("rule x = y  # allow: unknown-name", ["unknown-name", "bad-allow"]),
    ],
)
def test_a_comment_silences_a_warning(desk, text, codes):
    assert desk.codes(text, "--strict", playouts=0) == codes


def test_what_a_variant_uses_or_stops_using_is_not_unused(desk):
    desk.write_game("rule old = 1\nrule new = 2\nrank p by old")
    desk.write("v.rules", 'variant "V" of "game"\nreplace rank p by new\n')
    assert desk.found(".") == desk.found("game.rules", "--with", "v") == []


def test_a_header_s_comment_does_not_cover_variants(desk):
    desk.write_game('game "G" for 2 players  # allow: unused')
    desk.write("v.rules", 'variant "V" of "game"\nrule spare = 1\n')
    assert desk.found(".") == [("unused", "v.rules")]


def test_static_problems_play_nothing_and_read_only_through_the_callback():
    def read(reference, role, beside):
        if reference != "part":
            raise Unreadable("no such file")
        return Source("part.rules", "rule spare = 1\n")

    text = HEADER + 'include "part"\nscenario "S":\n    expect false\n    expect nope\n' + IDLE
    problems = static_problems(Source("game.rules", text), read)
    assert [(each.code, each.file) for each in problems] == [("unknown-name", "game.rules"), ("unused", "part.rules")]


@pytest.mark.slow  # `.ci/run` checks them with more games.
@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_game_passes_strictly(desk, monkeypatch, name):
    monkeypatch.setattr("rulewright.check.playouts.MAX_DECISIONS", 10_000)
    playouts = "0" if name in LARGER else "1"
    report = desk.report(name, "--strict", "--playouts", playouts)
    assert report["problems"] == [] and report["scenarios"]["passed"] > 0


@pytest.mark.parametrize("name", ["amyitis", "pangea"])
def test_the_main_games_scenarios_reach_every_line(desk, name):
    (file,) = desk.report(name, "--playouts", "0", "--coverage")["coverage"]
    assert file["unreached"] == [] and file["lines"] > 50


def test_a_branch_whose_condition_calls_its_own_rule_is_seen_to_go_both_ways(desk):
    text = """
        state n: int = 3
        rule is_even(k: int) -> bool:
            if k == n - 3: return true
            if is_even(k - 1): return false
            else: return true
        measure even = is_even(n)
        rank p by is_even(n)
    """
    assert desk.codes(text) == []
    assert desk.codes(text.replace("if is_even(k - 1)", "if is_even(0)")) == ["never-reached"]


@pytest.mark.parametrize(("secret", "codes"), [("", ["leak"]), ("secret ", [])])
def test_a_move_that_an_ask_each_announces_is_no_secret(desk, secret, codes):
    text = f"""
        each Player has bid: 0..3 seen by self
        phase main:
            ask each me in Player:
                {secret}action bid(n: 0..3): me.bid = n
    """
    assert desk.codes(text) == codes
