"""The two executors agree, step for step, on every game."""

import numpy as np
import pytest

import rulewright
from native.lockstep import Pair
from rulewright.native import jit
from rulewright.native.ir import builder
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.simulator import OVER
from support import BUNDLED, EXAMPLES

GAMES = [*BUNDLED, *sorted(EXAMPLES.glob("*.rules"))]


@pytest.mark.parametrize("name", GAMES, ids=lambda name: getattr(name, "stem", name))
def test_a_game_goes_the_same_on_both(name):
    pair = Pair(rulewright.load(name).graph)
    assert pair.play(seed=1, most_steps=700)
    for seed in range(3):
        record = pair.replay(seed, limit=700)
        assert record.error is None
    found, expected = pair.native.review(record.steps), pair.reference.review(record.steps)
    for part in ("offered", "taken", "gains", "halfway"):
        assert np.array_equal(getattr(found, part), getattr(expected, part)), part


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pangea", {"players": 4}),
        ("pig", {"players": 6}),
        ("hex", {"options": {"size": 19}}),
        ("connect_four", {"options": {"columns": 12, "rows": 12}}),
        ("breakthrough", {"options": {"columns": 11, "rows": 7}}),
    ],
)
def test_other_settings_go_the_same_on_both(name, settings):
    pair = Pair(rulewright.load(name, **settings).graph)
    assert pair.play(seed=2, most_steps=150)
    assert pair.replay(seed=2, limit=400).error is None


@pytest.mark.parametrize("name", ["connect_four", "hex", "hearts", "amyitis"])
def test_unoptimised_code_for_a_plainer_processor_plays_the_very_same_games(name, monkeypatch):
    graph, seeds = rulewright.load(name).graph, np.arange(200)
    expected = NativeSimulator(graph).games(seeds).columns
    plain = jit.Host(jit.host().llvm, jit.host().triple, processor="", features="")
    monkeypatch.setattr(jit, "host", lambda: plain)
    monkeypatch.setattr(builder, "_MAX_INLINED", 0)
    monkeypatch.setattr(builder, "_MAX_OPTIMISED", 0)
    assert np.array_equal(NativeSimulator(graph).games(seeds).columns, expected)


@pytest.mark.parametrize("name", ["kuhn_poker", "goofspiel", EXAMPLES / "tour.rules"])
def test_both_tell_the_same_histories_apart(name):
    pair = Pair(rulewright.load(name).graph)
    marks = set()
    for seed in range(60):
        steps = pair.native.record(seed).steps[:8]
        found, expected = (each.observe(each.start(), steps, seed % 2) for each in (pair.native, pair.reference))
        assert (found.odds, found.unseen) == (pytest.approx(expected.odds), expected.unseen)
        assert pair.native.steps(found.state) == steps
        marks.update(zip([seed % 2] * len(steps), found.marks, expected.marks, strict=True))
    assert len({mark[:2] for mark in marks}) == len({mark[::2] for mark in marks}) == len(marks) > 10


def test_observing_stops_quietly_before_an_illegal_step():
    game = NativeSimulator(rulewright.load("kuhn_poker").graph)
    jack = game.code(game.start(), "jack")
    trace = game.observe(game.start(), [jack, jack], 0)
    assert (trace.odds, game.steps(trace.state)) == ([pytest.approx(1 / 3)], [jack])
    assert trace.state.asked != OVER
