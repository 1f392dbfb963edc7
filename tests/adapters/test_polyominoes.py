"""The fixed numbering of placements."""

import pytest

from rulewright.adapters.numbering import Numbering
from support import game_of

GAME = """
board Cell: grid 3 by 2
kind Tile:
    | name | outline: shape |
    | bar  | "XXX"          |
    | ell  | "XX/X."        |
state free: set of Cell = Cell
state held: Tile = bar
rule spots(t: Tile) = [c for c in placements(t.outline, free) if held == t or a1 in c]
phase main:
    let kept = placements(held.outline, free)
    ask p1:
        action {}
"""
BARS, ELLS = ["a1+b1+c1", "a2+b2+c2"], ["a1+a2+b2", "b1+b2+c2"]
PAIRED = [*(f"bar {each}" for each in BARS), *(f"ell {each}" for each in ELLS)]


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("a(t: Tile, c in placements(t.outline, free))", PAIRED),
        ("a(t: Tile, c in spots(t))", PAIRED),
        ("a(c in kept)", [BARS[0], *ELLS, BARS[1]]),
        ("a(c in spots(bar) if held == bar else spots(bar))", BARS),
        ('a(c in placements(turned("XX"), {a1, b1, a2}))', ["a1+b1", "a1+a2"]),
    ],
)
def test_the_placements_that_have_numbers(action, words):
    game = game_of(GAME.replace("{}", action))
    texts = Numbering(game.graph, 100, 8).texts
    assert texts == tuple(f"a {each}" for each in words) and set(game.start().moves()) <= set(texts)
