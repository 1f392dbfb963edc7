"""The two executors agree, step for step, on every game."""

import numpy as np
import pytest

import rulewright
from native.lockstep import Pair, follow_points
from rulewright.native import jit
from rulewright.native.ir import builder
from rulewright.runtime.compiled import NativeSimulator
from rulewright.runtime.model import OVER
from support import BUNDLED, EXAMPLES, LARGER, VARIANTS

GAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name in LARGER and name in VARIANTS)) for name in BUNDLED]
GAMES += sorted(EXAMPLES.glob("*.rules"))


def test_nothing_of_an_earlier_game_comes_into_a_list_of_sets(tmp_path):
    (tmp_path / "parts.rules").write_text("""game "Parts" for 1 player
state total: count
phase main:
    ask p1:
        action choose(size: 1..2): total = size
    for some in [part for part in picks({total + n * 1000 for n in 1..3}, total)]:
        ask p1:
            action take: total += count(some)
""")
    stepper = Pair(rulewright.load(tmp_path / "parts.rules").graph).ours
    small, large = stepper.moves(stepper.after(()))
    first, _, again = (stepper.after([step]) for step in (small, large, small))
    assert first.same_as(again)


@pytest.mark.parametrize("name", GAMES, ids=lambda name: getattr(name, "stem", name))
def test_a_game_goes_the_same_on_both(name):
    pair = Pair(rulewright.load(name).graph)
    assert pair.play(seed=1, most_steps=700)
    assert follow_points(pair.graph, seed=3, most_steps=100, every=11)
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
    pair, found = Pair(rulewright.load(name).graph), ([], [])
    for simulator, hashes in zip((pair.native, pair.reference), found, strict=True):
        kernels = simulator.kernels()
        for seed in range(40):
            state, seat = kernels.model.start(), seed % 2
            for step in map(kernels.step, pair.native.record(seed).steps[:8]):
                text, names, odds = kernels.model.text(step), kernels.model.names(step), state.odds(step)
                assert state.find(text, 0, 0) == step
                state.play_watched(step)
                noticed = list(map(state.noticed, range(simulator.graph.players)))
                seen = [each.seen for each in noticed]
                options = state.options() if state.asked != OVER else None
                hashes.append(((names, odds, seen), (text, noticed[seat].heard, state.view(seat), options)))
    (native_facts, native), (facts, reference) = (zip(*each, strict=True) for each in found)
    assert native_facts == facts
    for ours, theirs in zip(zip(*native, strict=True), zip(*reference, strict=True), strict=True):
        assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))
