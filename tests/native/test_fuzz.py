"""Differential fuzzing: random programs verify, print, and play the same on both executors.

LLVM's optimiser takes most of a program's time. So the small programs go through the whole pipeline, and the large
ones, which combine more constructs, skip that stage.
"""

from contextlib import suppress

import pytest

import rulewright
from native.lockstep import Pair, follow_points
from native.piece_programs import game_with_pieces
from native.programs import random_game
from rulewright.graph.printer import graph_to_text
from rulewright.graph.verify import verify
from rulewright.native.ir import builder
from support import game_of

PROGRAMS_PER_BATCH = 20
UNSCREENED_PER_BATCH = 4
SEEDS_PER_BATCH = 100


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    """So many programs would push the other tests' games out of the shared cache."""
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path))


def takes_a_step(game):
    """Whether one of the first moves on offer can be played."""
    with suppress(rulewright.PlayError):
        match = game.start(0)
        for move in match.moves()[:5]:
            with suppress(rulewright.PlayError):
                match.play(move)
                return True
    return False


def check(text, playable_only):
    """Checks a program, unless it is not worth compiling. Gives whether it did."""
    try:
        game = game_of(text)
    except rulewright.RulesError:
        return False  # Analysis saw that something must fail, such as a division by a constant 0.
    assert verify(game.graph) == []
    if playable_only and not takes_a_step(game):
        return False
    assert "phase main():" in graph_to_text(game.graph)
    pair = Pair(game.graph)
    for seed in range(2):
        steps = pair.play(seed, most_steps=30, retries=10)
        if game.graph.pools and (states := pair.after(steps)):
            assert not pair.theirs.fields(states[1])["wrong"], "a name came to mean another piece, or outlasted it"
        pair.replay(seed, limit=30)
    follow_points(game.graph, seed=5, most_steps=15)
    return True


def run_batch(batch, small, write=random_game, programs=PROGRAMS_PER_BATCH):
    """About half of all programs fail or end before their first step. Only the first few of a batch may be such."""
    checked = 0
    for seed in range(batch * SEEDS_PER_BATCH, (batch + 1) * SEEDS_PER_BATCH):
        text = write(seed, small)
        try:
            checked += check(text, playable_only=checked >= UNSCREENED_PER_BATCH)
        except Exception as error:
            error.add_note(f"The program is {write.__name__}({seed}, small={small}):\n\n{text}")
            raise
        if checked == programs:
            return
    pytest.fail(f"only {checked} of {SEEDS_PER_BATCH} programs can be played")


def batches(numbers, quick):
    return [pytest.param(each, marks=[pytest.mark.slow] * (at >= quick)) for at, each in enumerate(numbers)]


@pytest.mark.parametrize("batch", batches(range(6), quick=1))
def test_small_programs(batch):
    run_batch(batch, small=True)


@pytest.mark.parametrize("batch", batches(range(100, 104), quick=1))
def test_large_programs_without_optimisation(batch, monkeypatch):
    monkeypatch.setattr(builder, "_MAX_INLINED", 0)
    monkeypatch.setattr(builder, "_MAX_OPTIMISED", 0)
    run_batch(batch, small=False)


def test_programs_with_pieces(monkeypatch):
    monkeypatch.setattr(builder, "_MAX_INLINED", 0)
    monkeypatch.setattr(builder, "_MAX_OPTIMISED", 0)
    run_batch(200, small=True, write=game_with_pieces, programs=10)
