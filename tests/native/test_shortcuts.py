"""Shortcuts for short steps change no result: a flattened program, line vectors, merged tests and round robins."""

import numpy as np
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.native import executable
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.simulator import Status
from support import game_of

WALK = """
state at: -400..400
state steps: count
measure distance = abs(at)
phase main:
    repeat:
        for me in Player:
            ask me:
                action on:
                    at += random(-1..1)
                    steps += 1
                    if at == 150: win me
                    if at == -150: steps = 1 // (at + 150)
"""


@pytest.mark.parametrize("name", ["pig", "mancala", "goofspiel", "walk"])
def test_a_flattened_program_plays_the_same_games(name, monkeypatch):
    graph = (game_of(WALK) if name == "walk" else rulewright.load(name)).graph

    def played(effort_to_flatten):
        monkeypatch.setattr(executable, "_EFFORT_TO_FLATTEN", effort_to_flatten)
        simulator = NativeSimulator(graph)
        batches = [simulator.games(np.arange(300), *limits) for limits in ((90_000, 90_000), (5, 0), (90_000, 7))]
        is_flat = "_flat" in vars(simulator._executable)
        return is_flat, batches[0].status, [(each.columns.tolist(), each.work) for each in batches]

    (was_flat, status, expected), *others = map(played, (2**62, 0, 30_000))
    assert not was_flat and others[0][0]
    assert [games for *_, games in others] == [expected] * 2
    assert name != "walk" or set(status) == set(Status)


@pytest.mark.parametrize(
    "board",
    [
        "grid 3 by 3",
        "grid 5 by 4",
        "grid 8 by 8",
        "hex grid 4 by 4",
        "map of use: Use\n    | x x x . x |\n    | x . x x x |\n    | x x x x . |",
    ],
)
def test_a_line_of_some_length_is_found_as_the_longest_would_be(board):
    tests = "".join(
        f"                wrong = wrong or (longest_line(c, held) {sign} {length}) != (longest {sign} {length})\n"
        for sign, length in ((">=", 1), (">", 1), (">=", 3), (">", 3), (">=", 8))
    )
    text = f"""
kind Use: x
board Cell: {board}
state held: set of Cell
state wrong: bool
always not wrong
phase main:
    repeat 2 * count(Cell):
        ask p1:
            action put(c: Cell):
                let die = random(1..5)
                if die > 1: held += c
                let longest = longest_line(c, held)
{tests}"""
    assert set(NativeSimulator(game_of(text).graph).games(np.arange(200)).status) == {Status.FINISHED}


def test_a_merged_test_fails_only_where_its_second_side_is_reached():
    text = """
board Cell: grid 2 by 2
each Cell has lit: bool
state found: count
phase main:
    repeat 3:
        ask p1:
            action light(c: Cell): c.lit = true
            action look(c: Cell):
                if c.lit and c.north.lit: found += 1
"""
    pair = Pair(game_of(text).graph)
    assert {pair.replay(seed).status for seed in range(60)} == {Status.FINISHED, Status.ERROR}
    for seed in range(20):
        pair.play(seed, retries=3)


def test_a_round_robin_with_no_step_in_it_runs_out_of_fuel():
    text = """
game "G" for 3 players
state turns: count
phase main:
    repeat:
        for me in Player:
            if turns >= 7: continue
            ask me:
                action go: turns += 1
"""
    simulator = NativeSimulator(game_of(text).graph)
    assert simulator._games(np.arange(1, dtype=np.uint64), 99, 0, False)[0][:2, 0].tolist() == [
        executable.Stop.GAVE_UP,
        7,
    ]
