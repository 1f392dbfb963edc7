"""One set of properties for every bundled game, so that a new game is tested by being added."""

import json
from functools import cache

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import rulewright
from rulewright.analysis import analyse
from rulewright.graph.export import graph_to_json
from rulewright.graph.expressions import Fold, Op
from rulewright.graph.values import axis_keys
from rulewright.interpreter import Machine, Tracer, views
from support import BUNDLED, EXAMPLES, ROOT, play_at_random

GAMES = [*BUNDLED, *map(str, sorted(EXAMPLES.glob("*.rules")))]
every_game = pytest.mark.parametrize("name", GAMES, ids=lambda name: name.rpartition("/")[2])


@cache
def loaded(name, players=None):
    game = rulewright.load(name, players=players)
    return game, Draft202012Validator(game.state_schema()), Draft202012Validator(game.view_schema())


def snapshot(match):
    return match.state(), match.asked, match.moves(), match.winners


@every_game
@settings(max_examples=4)
@given(
    data=st.data(), seed=st.integers(0, 2**32), steps=st.integers(0, 150), chance=st.sampled_from(["auto", "manual"])
)
def test_the_properties_of_a_position(name, data, seed, steps, chance):
    game, state_schema, view_schema = loaded(name, data.draw(st.integers(*loaded(name)[0].graph.player_range)))
    match = play_at_random(game.start(seed=seed, chance=chance), steps, seed)
    before = snapshot(match)

    state_schema.validate(json.loads(json.dumps(match.state())))
    view_schema.validate(match.view(data.draw(st.sampled_from(list(match.places)))))
    assert match.over == (not match.moves())

    for move in match.moves():
        assert match.why_not(move) is None
        match.play(move)
        match.undo()
    assert snapshot(match) == before

    elsewhere = play_at_random(game.start(seed=seed + 1), steps // 2, seed + 1)
    words = sorted({word for move in (*match.moves(), *elsewhere.steps, "0 none") for word in move.split()})
    for move in {*elsewhere.steps, *data.draw(st.lists(st.lists(st.sampled_from(words), max_size=3).map(" ".join)))}:
        if move not in before[2]:
            with pytest.raises(rulewright.IllegalMove):
                match.play(move)
    assert snapshot(match) == before

    twin = play_at_random(match.copy(), 20, seed)
    assert snapshot(match) == before
    assert snapshot(play_at_random(match, 20, seed)) == snapshot(twin)

    for seat in game.machine.seats:
        assert_view_ignores_what_is_hidden(game.machine, match.position, elsewhere.position, seat)


def assert_view_ignores_what_is_hidden(machine, position, other, seat):
    """Swaps in another game's hidden values. Only the sizes of collections, which are public, may show."""
    layout, state = machine.evaluator.layout, machine.evaluator.layout.copy(position.state)
    for secret in machine.graph.secrets:
        field = secret.field
        mine, theirs = layout.get(position.state, field), layout.get(other.state, field)
        if field.axes:
            entries = zip(axis_keys(field.axes[0]), mine, theirs, strict=True)
            swapped = tuple(a if views.sees(machine, position, seat, field, key) else b for key, a, b in entries)
        else:
            swapped = mine if views.sees(machine, position, seat, field) else theirs
        setattr(state, layout.attribute[field], swapped)

    def without_sizes(position):
        text = json.dumps(views.view_json(machine, position, seat))
        return json.loads(text, object_hook=lambda found: "hidden" if found.get("hidden") is True else found)

    assert without_sizes(evolve(position, state=state)) == without_sizes(position)


@every_game
def test_simplifying_changes_nothing_in_play(name):
    game = loaded(name)[0]
    plain = Machine(analyse(game.rules, game.players, simplify=False).graph, Tracer(on_node=lambda *_: None))
    recorded = play_at_random(game.start(chance="manual"), 200)
    position = plain.start()
    for moment, step in zip(recorded.entries, recorded.steps, strict=False):
        assert list(plain.steps(position)) == list(game.machine.steps(moment.position))
        position = plain.play(position, step)
    assert views.fields_json(plain, position) == views.fields_json(game.machine, recorded.position)


def test_the_schemas_are_schemas():
    game = loaded(GAMES[-1])[0]
    for schema in (
        game.state_schema(),
        game.view_schema(),
        json.loads((ROOT / "schemas/graph.schema.json").read_text()),
    ):
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("name", ["branch_line", "oasis", "kuhn_poker", GAMES[-1]])
def test_the_graph_is_valid_under_its_schema(name):
    graph = loaded(name)[0].graph
    written = json.loads(json.dumps(graph_to_json(graph)))
    validator = Draft202012Validator(json.loads((ROOT / "schemas/graph.schema.json").read_text()))
    validator.validate(written)
    main = next(routine for routine in written["routines"] if routine["id"] == written["main"])
    assert len(main["nodes"]) == len(graph.main.nodes)
    del main["nodes"][0]["span"]
    assert not validator.is_valid(written | {"routines": [main]})


def test_the_graph_schema_knows_every_operation():
    text = (ROOT / "schemas/graph.schema.json").read_text()
    assert [name for name in (*Op, *Fold) if f'"{name}"' not in text] == []
