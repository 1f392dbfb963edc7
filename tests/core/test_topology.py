"""Each tiling's directions must agree with its outlines, as the language reads the first and drawings the second."""

from itertools import permutations, product
from math import dist

import pytest

from rulewright.graph.topology import COLUMN_WIDTH, DIRECTIONS, HEXAGONAL, SQUARE, Topology, centre

pytestmark = pytest.mark.parametrize("tiling", [SQUARE, HEXAGONAL], ids=lambda tiling: tiling.name)

WITH_A_HOLE = [(column, row) for row, column in product(range(1, 5), repeat=2) if (column, row) != (3, 2)]


def test_neighbours_share_a_side_and_touching_cells_a_corner(tiling):
    board = Topology(tiling, WITH_A_HOLE)
    for cell, other in permutations(board.cells, 2):
        shared = len(board.side(cell, other))
        assert (other in board.neighbours(cell)) == (shared == 2)
        assert (other in board.touching(cell)) == (shared > 0)


def test_neighbours_are_drawn_equally_far_apart(tiling):
    board = Topology(tiling, WITH_A_HOLE)
    drawn = {cell: (x, y * tiling.y_scale) for cell in board.cells for x, y in [centre(board.outline(cell))]}
    for cell in board.cells:
        for other in board.neighbours(cell):
            assert dist(drawn[cell], drawn[other]) == pytest.approx(COLUMN_WIDTH)


def test_members_rise_along_a_line_and_fall_the_opposite_way(tiling):
    board = Topology(tiling, WITH_A_HOLE)
    for onward, back in tiling.lines:
        assert DIRECTIONS[onward] == tuple(-part for part in DIRECTIONS[back])
        assert all(beyond > cell for cell in board.cells for beyond in board.ray(cell, onward))


def test_a_hole_breaks_a_line(tiling):
    board = Topology(tiling, WITH_A_HOLE)
    row = [board.cell_at[column, 2] for column in (1, 2, 4)]
    assert [board.longest_line(cell, row) for cell in row] == [2, 2, 1]
    assert board.ray(row[0], "east") == (row[1],)
