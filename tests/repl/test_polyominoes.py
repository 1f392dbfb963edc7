"""Drawing shapes at the terminal, and typing their placements."""

import pytest

import rulewright
from rulewright.render import PlayerView
from rulewright.repl.entry import Reader

TILING = """
game "Tiling" for 1 player
board Cell: grid 20 by 20
kind Tile:
    | name | outline: shape |
    | ell  | "XXX/X.."      |
    | pin  | "X"            |
state covered: set of Cell
phase main:
    repeat 2:
        ask p1:
            action lay(tile: Tile, cells in placements(flipped(tile.outline), Cell - covered), paint: bool):
                require tile != pin or a1 in covered
                covered += cells
            action pass
"""


@pytest.fixture(autouse=True)
def tiling(folder):
    (folder / "tiling.rules").write_text(TILING)


def test_shapes_are_drawn_and_thousands_of_placements_are_not_listed(typed):
    output = typed("play tiling.rules", ":show", "lay ell")
    assert "  ell\n  ██████\n  ██\n" in output and "ell   ▄▄▄\n" in output
    assert "2,736 placements. Type the cells in any order" in output and len(output.splitlines()) < 100


@pytest.mark.parametrize(
    "lines",
    [
        ["lay ell c2 a1 B2 a2 yes"],
        ["lay ell b2 + c2, a2+a1 true"],
        ["lay ell", "a2, c2, a1, b2", "yes"],
        ["lay ell a1 c2", "2", "yes"],
        ["ell a1", "b2", "a1 c2 a2", "yes"],
    ],
)
def test_the_cells_come_in_any_order_or_a_few_at_a_time(typed, lines):
    output = typed("play tiling.rules", *lines)
    assert "a1, a2, b2 and c2" in output and ": yes)." in output and " 2  ■ ■ ■ ·" in output


def test_a_refusal_says_why(typed, piped):
    output = typed("play tiling.rules", "lay pin", "lay ell a1 a2 b1 b2 no", "lay ell a1 t20 no")
    assert "`lay pin`: a1 is not among the covered cells" in output and "make the shape XX/XX, not" in output
    assert "has 4 cells, not 2" in piped("play tiling.rules", "lay ell a1+b1 no").output


def test_completion_goes_cell_by_cell():
    game = rulewright.load("tiling.rules")
    reader = Reader(PlayerView(game, game.start().position, "p1"))
    assert len(reader.completions(["lay", "ell"])) == 400
    assert sorted(reader.completions(["lay", "ell", "a1", "c2"])) == ["a2", "b1", "b2", "c1"]
    assert reader.completions(["lay", "ell", "a1", "c2", "a2", "b2"]) == ["false", "true"]
