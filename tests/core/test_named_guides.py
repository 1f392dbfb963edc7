import json

import jsonschema
import pytest

from rulewright.graph.export import graph_to_json
from rulewright.resources import SCHEMAS
from support import game_of, problems_of

GUIDED = """
    each Player has coins: count = 3
    guide p by p.coins
    guide rush p by -p.coins then p.index
    guide guide guide by 7
"""


def keys_of(game, name):
    return [key.formula.span.text for key in game.graph.named_guides[name]]


def test_named_guides_stand_beside_the_games_own():
    game = game_of(GUIDED)
    assert len(game.graph.guide) == 1
    assert keys_of(game, "rush") == ["-p.coins", "p.index"]
    written = graph_to_json(game.graph)
    assert list(written["named_guides"]) == ["rush", "guide"]
    jsonschema.validate(written, json.loads((SCHEMAS / "graph.schema.json").read_text()))


def test_a_variant_replaces_one_guide():
    game = game_of(GUIDED, "replace guide rush p by 1")
    assert (keys_of(game, "rush"), keys_of(game, "guide")) == (["1"], ["7"])


@pytest.mark.parametrize(
    ("variant", "message", "hint"),
    [
        ("guide rush p by 1", "`guide rush` is already declared", "`replace`"),
        ("replace guide rash p by 1", "`guide rash` is not declared", "`rush`"),
        ("rank rush p by 1", "has no name", "`guide`"),
    ],
)
def test_mistakes(variant, message, hint):
    [problem] = problems_of(GUIDED, variant)
    assert message in problem.message
    assert hint in problem.hint
