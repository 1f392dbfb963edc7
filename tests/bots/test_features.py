"""The features that a seat reads from a state: what they hold, and that they hold nothing else."""

from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulewright
from bots.eyes import Eyes
from rulewright.graph.traits import hides_steps
from rulewright.runtime.observation import observe
from support import game_of

TESTS = Path(__file__).parent.parent
FIREWORKS = TESTS / "benchmarks" / "games" / "fireworks.rules"
ENGINES = ["native", "interpreter"]

EVERY_TYPE = """
game "Every type" for 3 players
kind Gem: ruby, jade, opal
state chest: bag of Gem
state sizes: set of -5..5000
state queue: list of Player?
state best: Gem?
state huge: int?
state heap: pile of Gem
each Gem has keeper: Player?
each Player has rival: Player?
each Player has liked: set of Gem
each Player has rolls: list of 1..6
each Player has points: int
rank p by p.points - count(p.liked)
phase main:
    repeat 4:
        for player in Player:
            ask player:
                action take(gem: Gem):
                    chest += gem
                    heap.top += gem
                    best = gem
                    gem.keeper = player
                    player.liked += gem
                action envy(other: Player):
                    player.rival = other
                    queue += other
                action roll(n: 1..6, m in {-70000, 70000}):
                    player.rolls += n
                    player.points -= n
                    sizes += n * 700
                    huge = n * m
"""


def load(name):
    return game_of(EVERY_TYPE) if name == "every type" else rulewright.load(FIREWORKS if name == "fireworks" else name)


@pytest.mark.parametrize("name", ["every type", "fireworks", "hearts", "ember", "outbreak", "quilt", "breakthrough"])
def test_the_executors_agree(name):
    game = load(name)
    native, interpreted, compared = Eyes(game), Eyes(game, "interpreter"), 0
    for at, code in enumerate(native.simulator.record(1).steps[:110]):
        if native.state.asked >= 0 and (at % 5 == 0 or not compared) and compared < 6:
            assert native.read() == interpreted.read()
            compared += 1
        native.play(code)
        interpreted.play(code)
    assert compared >= 2


@pytest.mark.parametrize("name", ["every type", "connect_four", "nine_mens_morris"])
def test_a_trial_gives_the_change_in_the_state(name):
    """A change is as the mover sees it, so it is compared with the state at their next turn, less the others' moves."""
    game = game_of(EVERY_TYPE.replace("ask player", "ask p1")) if name == "every type" else solo(name)
    eyes, random, changes = Eyes(game), Random(1), 0
    for _ in range(8):
        before, moves = eyes.read(1000)
        text = random.choice(list(moves))
        eyes.play(next(code for code in eyes.moves(eyes.state) if eyes.text(code) == text))
        after = eyes.read()[0]
        for row in {*before, *after} - {row for row in {*before, *after} if row.startswith("main: ")}:
            if not row.endswith("] 0"):  # No feature says that the cells of a shape are all empty.
                assert before.get(row, 0) + moves[text].get(row, 0) == pytest.approx(after.get(row, 0)), row
        changes += len(moves[text])
    assert changes > 40


def solo(name):
    """A board on which p1 puts everyone's men."""
    lines = {
        "connect_four": "board Cell: grid 5 by 5",
        "nine_mens_morris": "kind Cell: a, b, c, d, e, f, g, h, i\nrule near(x: Cell) = {x.next, x.previous}",
    }
    test = "count(y for y in near(at) if y.man) < 3" if name == "nine_mens_morris" else "true"
    return game_of(
        f'game "Solo" for 2 players\n{lines[name]}\neach Cell has man: Player?\nphase main:\n    repeat:\n'
        f"        ask p1:\n            action put(at: Cell, p: Player):\n                require {test}\n"
        "                at.man = p\n"
    )


@pytest.mark.parametrize(("name", "moves"), [("connect_four", ("b2", "c3", "d4")), ("nine_mens_morris", "ace")])
def test_a_shape_has_the_same_rows_wherever_it_lies(name, moves):
    eyes = Eyes(solo(name))
    shapes = [
        {row for row in eyes.restart(f"put {at} p1").read()[0] if row.startswith("Cell.man ") and " [*" not in row}
        for at in moves
    ]
    shared = shapes[1] & shapes[2]
    assert len(shared) >= 2 and not shared & set(eyes.restart(f"put {moves[1]} p2").read()[0])


def test_seats_share_their_rows():
    eyes = Eyes(game_of(EVERY_TYPE))
    first, second = (eyes.restart(*moves).read(1000)[1] for moves in ([], ["roll 1 70000"]))
    assert first["envy p2"] == second["envy p3"] != first["envy p3"]


@pytest.mark.parametrize("engine", ENGINES)
def test_an_open_bid_in_a_local_is_seen_from_a_phase_that_is_called(engine):
    rules = """
        game "Auction" for 2 players
        state prize: count seen by nobody
        phase main:
            prize = random(1..3)
            let high = 0
            ask p1:
                action bid(n: 1..5): high = n
            answer()
            if high > prize: win p1
        phase answer:
            ask p2:
                action call
                action fold
    """
    eyes = Eyes(game_of(rules), engine)
    assert [eyes.restart("2", f"bid {n}").read()[0]["main: high [] 0 amount"] for n in (1, 5)] == [1, 5]


def test_the_shape_that_is_being_laid_is_seen():
    eyes = Eyes(rulewright.load("quilt"))
    eyes.restart(*map(eyes.text, eyes.simulator.record(1).steps[:33]))
    while not eyes.text(eyes.moves(eyes.state)[0]).startswith("sew"):
        eyes.play(eyes.moves(eyes.state)[0])
    assert sum(row.startswith("sewing: piece") for row in eyes.read()[0]) == 1


def test_a_hint_is_remembered_until_its_card_is_played():
    eyes = Eyes(rulewright.load(FIREWORKS))
    cards = [f"{colour}_{rank}" for rank in (1, 2, 3) for colour in ("red", "green", "blue", "white")]
    between = ["discard p2_4", "red_4", "discard p3_4", "green_4", "discard p1_4", "blue_4"]

    def later(hint, *more):
        return eyes.restart(*cards, hint, *between, *more).read(1000)

    red, green = later("colour p2 red"), later("colour p2 green")
    assert red[1]["play p2_1"] != green[1]["play p2_1"] and red[1]["play p2_3"] == green[1]["play p2_3"]
    again = ["play p2_1", "white_4", "discard p3_4", "red_5", "discard p1_4", "blue_5"]
    assert later("colour p2 red", *again)[1]["play p2_1"] == later("colour p2 green", *again)[1]["play p2_1"]


# Nothing that a seat has not observed


def assert_no_leak(game, engine, games, steps=14):
    """Plays at random. Wherever a seat has observed the same, it must have the same features. Counts such pairs."""
    eyes, random, histories, pairs = Eyes(game, engine), Random(0), defaultdict(dict), 0
    for _ in range(games):
        history, seen = eyes.simulator.interpreter.origin(), [""] * game.players
        eyes.restart()
        while not history.position.over and history.depth < steps:
            if seat := history.position.seat:
                alike, real = histories[seat, seen[seat - 1]], tuple(history.steps)
                if real not in alike:
                    state, moves = eyes.read()
                    alike[real] = [list(each.items()) for each in (state, *moves.values())]  # Their order counts too.
                    assert alike[real] == next(iter(alike.values())), (real, next(iter(alike)))
                    pairs += len(alike) > 1
            moves = history.moves()
            text = random.choice(moves[:2] if seat else moves)  # So that histories meet.
            code = eyes.simulator.interpreter.code(history, text)
            try:
                history = history.play(text, branching=True)
            except rulewright.PlayError:
                break
            eyes.play(code)
            seen = [each + repr(observe(history, at)) for at, each in enumerate(seen, 1)]
    return pairs


SECRETS = ["coin", "p2.card", "bag_of[1]", "first(x for x in tin) or 0", "drawn(heap)", "picked", "twice(coin)"]
USES = [
    "score += kept",
    "if kept == 1: score += 1",
    "if kept == 1: win p1",
    "for i in 1..kept: score += 1",
    "while kept > 1 and score < 3: score += 1",
    "give(kept)",
    "let other = kept\n{0}score += other",
    "let other = 0\n{0}if kept == 1: other = 1\n{0}score += other",
    'say "{{kept}}"',
    "p1.card = kept",
    "score += coin + count(x for x in tin if x == 1)",
]
ASK = "ask p1:\n{0}    action go:\n{0}        score += 1\n{0}        {1}\n{0}    action stay"
PLACES = [
    "{ask}",
    "wait()\n    {use}",
    "inner(kept)",
    "if kept == 1: wait()\n    else: wait_too()",
    "if kept == 1:\n        wait()\n        score += 5\n    else: wait()",
    "for i in 1..2 if i == kept:\n        ask p1:\n            action go: score += i\n            action stay",
    "for i in [1, kept]:\n        score += i\n        wait()",
    "ask p1:\n        action go:\n            let gain = kept + 1\n            score += gain\n        action stay",
    "ask each me in [p2, p1]:\n        action go(n: 1..2): score += n\n    {use}",
]
SECRET_GAME = """game "Secrets" for 2 players
state coin: count seen by nobody
state bag_of: list of 1..2 max 2 seen by nobody
state tin: set of 1..2 seen by nobody
state heap: pile of 1..2 seen by nobody
state score: count
each Player has card: count seen by self
rank p by score + coin + p.card
rule twice(n: count) = 2 * n - 1 + count(bag_of) - 1
rule drawn(b: bag of 1..2) = b[1] + 1
effect give(n: int): score += n
phase wait:
    ask p1:
        action go: score += 1
        action stay
phase wait_too:
    ask p1:
        action go: score += 2
        action stay
phase inner(kept: int):
    {ask}
phase main:
    coin = random(1..2)
    p2.card = random(1..2)
    bag_of += coin
    tin += coin
    heap.top += [coin]
    let picked = 0
    ask p2:
        secret action pick(n: 1..2): picked = n
    let kept = {secret}
    {place}
    wait()
"""


def secret_game(secret, use, place):
    ask = ASK.format("    ", use.format(" " * 12))
    return game_of(SECRET_GAME.format(secret=secret, ask=ask, place=place.format(ask=ask, use=use.format("    "))))


@settings(max_examples=30)
@given(st.sampled_from(SECRETS), st.sampled_from(USES), st.sampled_from(PLACES))
def test_no_local_and_no_trial_gives_a_secret_away(secret, use, place):
    assert assert_no_leak(secret_game(secret, use, place), "interpreter", 10)


@pytest.mark.parametrize("at", range(len(USES)))
def test_nor_in_native_code(at):
    assert assert_no_leak(secret_game(SECRETS[at % len(SECRETS)], USES[at], PLACES[at % len(PLACES)]), "native", 20)


def test_a_trial_shows_what_comes_before_a_secret():
    eyes = Eyes(secret_game("coin", USES[0], PLACES[0]))
    assert eyes.restart("2", "1", "pick 1").read()[1]["go"]["score [] 0 amount"] == 1


def test_nor_in_the_games_that_try_the_check_for_leaks():
    games = [rulewright.load(path) for path in sorted((TESTS / "check" / "secrets").glob("*.rules"))]
    pairs = Counter(bool(assert_no_leak(game, "interpreter", 8, 7)) for game in games if hides_steps(game.graph))
    assert pairs[True] >= 12
