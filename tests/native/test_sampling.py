"""Random moves are uniform, whichever way native code comes by them."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import rulewright
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.interpreted import InterpreterSimulator
from support import game_of

BOARD = """
    game "Sampled" for 2 players
    kind Good: clay, wood, wool
    board Cell: grid 9 by 9
    state goods: bag of Good = {clay: 3, wood: 1, wool: 2}
    state coins: count = 5
    state queue: list of Good max 5 = [wool, clay, wool]
    each Cell has owner: Player? = p1 if self.index % 9 == 1 or self == e5 else p2 if self.index % 7 == 0 else none
    rule crowded(c: Cell):
        for other in c.touching:
            if other.owner == p2: return true
        return false
    phase main:
        ask p1:
"""

HEADS = {
    "a mask": ["action put(c: Cell): require c.owner"],
    "a box that shrinks": ["action put(c: Cell): require crowded(c)"],
    "ranges of unequal size": ["action go(a: Cell, b in a.touching): require a.owner == p1 and not b.owner"],
    "few moves in a large box": [
        "action go(a: Cell, b: Cell): require crowded(a) and a.owner and crowded(b) and b.owner"
    ],
    "three parameters": ["action go(a in 1..coins % 4 + 2, b in 1..a, c in queue): require a + b != 4"],
    "every way at once": [
        "action put(c: Cell): require c.owner == p2",
        "action go(a in {a1, e5}, b in a.neighbours)",
        "action sell(lot in picks(goods, 1..2))",
        "action bid(n in 1..coins): require 12 // (n + coins) > 0",
        "action wait: require any(crowded(c) for c in Cell)",
        "action never: require all(crowded(c) for c in Cell)",
        "action pass",
    ],
}


def first_steps(game, count):
    return Counter(game.record(seed, limit=1).steps[0] for seed in range(count))


@pytest.mark.parametrize("actions", HEADS.values(), ids=HEADS)
def test_every_legal_move_is_equally_likely(actions):
    graph = game_of(BOARD + "".join(f"            {action}\n" for action in actions)).graph
    legal = InterpreterSimulator(graph).model.start().moves()
    drawn = first_steps(NativeSimulator(graph), 200 * len(legal))
    assert set(drawn) == set(legal)
    assert chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize("source", ["goods", "queue", "coins..9", "{c for c in Cell if c.owner}", "{coins: 3, 700: 1}"])
def test_each_copy_is_equally_likely(source):
    text = BOARD.replace("ask p1:", f"let drawn = random({source})")
    game = NativeSimulator(game_of(text).graph)
    start = game.interpreter.model.start()
    weights = dict(zip(start.moves(), start.weights(), strict=True))
    drawn = first_steps(game, 4000)
    expected = np.array([weights[outcome] for outcome in drawn]) * 4000 / sum(weights.values())
    assert set(drawn) == set(weights)
    assert chisquare(list(drawn.values()), expected).pvalue > 0.001


@pytest.mark.parametrize("executor", [NativeSimulator, InterpreterSimulator])
def test_random_tic_tac_toe_has_its_known_odds(executor):
    """Of all random games, the first player wins 737 in 1,260, the second 363, and 160 are drawn."""
    game, count = executor(rulewright.load("tic_tac_toe").graph), 200_000 if executor is NativeSimulator else 1_000
    expected = np.array([737, 363, 160]) * count / 1260
    won = game.games(np.arange(count)).won.sum(axis=0)
    assert chisquare([*won, count - won.sum()], expected).pvalue > 0.001
    model, endings = game.kernels().model, Counter()
    for seed in range(1_000):
        (state := model.start()).play_on(seed, 9)
        endings[tuple(result.won for result in state.results())] += 1
    found = [endings[True, False], endings[False, True], endings[False, False]]
    assert chisquare(found, expected * 1_000 / count).pvalue > 0.001
