"""An error while playing is the same on both executors, and nothing that native code lacks room for is lost."""

from contextlib import suppress

import numpy as np
import pytest

from native.lockstep import Pair
from native.stepping import Stepper
from rulewright.graph.verify import verify
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.model import CHANCE, FAILED, OVER, GaveUp
from rulewright.runtime.simulator import Status
from support import game_of

STATE = """
game "Faulty" for 2 players
kind Good: clay, wood
board Cell: grid 3 by 3
state zero: count
state large: int = 2147483647
state digit: 0..9
state holder: Player?
state queue: list of Good max 2 = [clay, clay]
state goods: bag of Good = {clay: 1}
state hidden: count seen by Player[2 // zero]
state broken: bool
each Player has coins: count
always not broken else "it broke"
rank p by 1 // (1 - p.coins)
rule unfinished(n: int):
    if n > 0: return n
"""

MISTAKES = {
    "outside-type": ["digit = zero + 10", "zero -= 1", "goods[wood] = zero - 1", "goods = goods * (zero - 1)"],
    "none-used": ["holder.coins = 1", "zero = Cell[zero, 1].index"],
    "outside-list": ["goods += queue[zero]", "queue[zero + 3] = wood"],
    "division-by-zero": ["zero = 1 // zero", 'say "{1 % zero}"', "hidden = random(1..2)", "p1.coins = 1"],
    "overflow": [
        "large += 1",
        "large = abs(-large - 1)",
        "large = (-large - 1) // (zero - 1)",
        "large = sum(large for c in Cell)",
        "goods += {wood: large}",
    ],
    "too-many-items": ["queue += wood", "zero = count([n for n in 0..1] + set(0..large))"],
    "not-there": ["goods -= wood", "queue -= wood"],
    "chance-from-nothing": ["zero = random(1..zero)"],
    "too-many-moves": ["zero = random(1..large)"],
    "broken-always": ["broken = true"],
    "no-return": ["zero = unfinished(zero)"],
    "endless-loop": ["while zero == 0: digit = 1"],
}


@pytest.fixture(scope="module")
def faulty():
    statements = [statement for group in MISTAKES.values() for statement in group]
    actions = "".join(f"        action a{number}:\n            {line}\n" for number, line in enumerate(statements))
    return Pair(game_of(f"{STATE}phase main:\n    ask p1:\n{actions}").graph), statements


@pytest.mark.parametrize(("code", "statement"), [(code, each) for code, group in MISTAKES.items() for each in group])
def test_both_fail_at_the_same_step_and_the_interpreter_words_it(faulty, code, statement):
    pair, statements = faulty
    steps = [f"a{statements.index(statement)}"]
    if (state := pair.theirs.after(steps)).asked == CHANCE:
        steps += state.history.moves()[:1]
    assert pair.after(steps) is None
    error = pair.native.interpreter.error_after(pair.theirs.codes(steps))
    assert (error.problem.code, error.moves) == (code, steps)


@pytest.mark.parametrize(
    "action",
    [
        "action put(n: 0..200): require 9 // (n - zero - 100) < 99",
        "action put(a: Cell, b: Cell): require a != c3 or b != b2 or holder.coins > 0",
        "action put(n: 1..200): require n + (large - 199) > 0",
        "action put(c: Cell): require c.east.index > zero and c == Cell[zero + 1]",
        "action put(a: 1..500, b: 1..500)",
    ],
)
def test_sampling_does_not_hide_an_error_in_one_candidate(action):
    text = f"{STATE}phase main:\n    let die = random(1..2)\n    ask p1:\n        {action}\n"
    game = NativeSimulator(game_of(text).graph)
    state = Stepper(game).after()
    with suppress(GaveUp):  # It has no room for so many moves.
        state.play_on(1, 10)
        assert state.asked == FAILED
    assert game.record(seed=3).error.problem.code in ("division-by-zero", "none-used", "overflow", "too-many-moves")


def test_bulk_games_count_errors_and_keep_their_steps():
    text = """
        state total: 0..12
        measure share = 12 // (total - 7)
        phase main:
            repeat 3:
                ask p1:
                    action add(n: 1..6): total += n
    """
    pair = Pair(game_of(text).graph)
    games = pair.native.games(np.arange(60))
    records = [pair.replay(seed) for seed in range(60)]
    assert list(games.status) == [record.status for record in records]
    assert {record.error and record.error.problem.code for record in records} == {
        None,
        "outside-type",
        "division-by-zero",
    }


def test_an_error_before_the_first_step():
    game = NativeSimulator(game_of("state zero: count\nphase main: zero = 1 // zero").graph)
    assert Stepper(game).after().asked == FAILED
    assert "divides by zero" in str(game.record(1).error)
    assert list(game.games([1, 2]).status) == [Status.ERROR] * 2


def test_the_interpreter_carries_on_a_game_that_needs_more_room():
    text = """
        state length: count = 10
        each Player has points: count
        rank p by p.points
        phase main:
            for me in Player:
                ask me:
                    action grow(n in [1, 7000]): me.points = [x % 11 for x in 1..length * n][9 * n]
    """
    game = NativeSimulator(game_of(text).graph)
    with pytest.raises(GaveUp):
        Stepper(game).after(["grow 7000"])
    games = game.games(np.arange(6))
    assert (games.status == Status.FINISHED).all()
    assert set(games.scores.flat) == {9, 63_000 % 11}
    assert [[each.score for each in game.record(seed).results] for seed in range(6)] == games.scores.tolist()


LARGE_PICKS = """
state few: set of 1..2000 = 1..300
state size: int = 300
state total: int
phase main:
    ask p1:
        action known(lot in picks(few, 300)):
            ask p2: action wait
            total = sum(lot)
        action unknown:
            for lot in picks({n * size for n in few}, size): total += 1
        action listed:
            for lot in [each for each in picks(few, 300)]: total += 1
        action none_at_all:
            for lot in picks({n * size for n in few}, size + 1): total += 1
"""


def test_a_large_pick_gets_the_room_that_it_needs_or_is_an_error():
    graph = game_of(LARGE_PICKS).graph
    assert verify(graph) == []
    pair, move = Pair(graph), "known " + "+".join(map(str, range(1, 301)))
    pair.compare(*pair.after())
    ours, theirs = pair.after([move, "wait"])
    assert pair.ours.fields(ours)["total"] == pair.theirs.fields(theirs)["total"] == 45_150
    assert pair.theirs.after(["none_at_all"]).asked == OVER
    with suppress(GaveUp):
        assert pair.ours.after(["none_at_all"]).asked == OVER
    for move in ("unknown", "listed"):
        assert (pair.after([move]), pair.theirs.after([move]).error.problem.code) == (None, "too-many-items")
