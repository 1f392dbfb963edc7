"""The geometry of boards: which cells are adjacent, which lie in a line, and the outline of each.

A cell has a position, its column and row, and is drawn on a lattice with y upwards, where every corner is a whole
point. So two cells share a corner, or a side, exactly when their outlines have points in common. The hexagon at
column 1, row 1 has its centre at (1, 3), and shares the side from (2, 2) to (2, 4) with the one to its east.
"""

from collections.abc import Collection, Mapping, Sequence
from math import sqrt

from attrs import frozen

Point = tuple[int, int]
Outline = tuple[Point, ...]
"""A cell's corners in order round it, the two ends of a side, or a corner alone."""

DIRECTIONS = {
    "north": (0, 1),
    "northeast": (1, 1),
    "east": (1, 0),
    "southeast": (1, -1),
    "south": (0, -1),
    "southwest": (-1, -1),
    "west": (-1, 0),
    "northwest": (-1, 1),
}
"""One step, in columns and rows."""

COLUMN_WIDTH = 2
"""How far apart the cells of a row are, on the lattice."""


@frozen(eq=False)
class Tiling:
    """A way to cover the plane with cells of one shape."""

    name: str
    row_step: Point
    """From a cell's centre to that of the next in its column, on the lattice."""
    y_scale: float
    """How tall a unit of the lattice is drawn, if it is 1 wide."""
    corners: Mapping[str, Point]
    """Offsets from the centre, anticlockwise, by compass point."""
    sides: tuple[str, ...]
    """The directions in which a cell shares a side with another."""
    lines: tuple[tuple[str, str], ...]
    """The two directions of each straight line through a cell. Members rise in order along the first."""


SQUARE = Tiling(
    name="square",
    row_step=(0, 2),
    y_scale=1,
    corners={"sw": (-1, -1), "se": (1, -1), "ne": (1, 1), "nw": (-1, 1)},
    sides=("north", "east", "south", "west"),
    lines=(("east", "west"), ("north", "south"), ("northeast", "southwest"), ("northwest", "southeast")),
)
HEXAGONAL = Tiling(
    name="hex",
    row_step=(-1, 3),
    y_scale=1 / sqrt(3),
    corners={"s": (0, -2), "se": (1, -1), "ne": (1, 1), "n": (0, 2), "nw": (-1, 1), "sw": (-1, -1)},
    sides=("north", "northeast", "east", "south", "southwest", "west"),
    lines=(("east", "west"), ("north", "south"), ("northeast", "southwest")),
)


class Topology:
    """The cells of one board in a tiling. A cell is its member's index, counted from 1."""

    def __init__(self, tiling: Tiling, positions: Sequence[tuple[int, int]]) -> None:
        self.tiling = tiling
        self.positions = positions
        self.cells = range(1, len(positions) + 1)
        self.cell_at = dict(zip(positions, self.cells, strict=True))
        self._steps = {direction: DIRECTIONS[direction] for line in tiling.lines for direction in line}

    def step(self, cell: int, direction: str) -> int | None:
        """The next cell; None at the rim, at a hole, or if the tiling has no such direction."""
        if direction not in self._steps:
            return None
        (column, row), (across, up) = self.positions[cell - 1], self._steps[direction]
        return self.cell_at.get((column + across, row + up))

    def ray(self, cell: int, direction: str) -> tuple[int, ...]:
        """The cells beyond one, nearest first, as far as the rim or a hole."""
        cells = [cell]
        while following := self.step(cells[-1], direction):
            cells.append(following)
        return tuple(cells[1:])

    def neighbours(self, cell: int) -> tuple[int, ...]:
        """The cells that share a side with one, in order."""
        return self._around(cell, self.tiling.sides)

    def touching(self, cell: int) -> tuple[int, ...]:
        """The cells that share a side or a corner with one, in order."""
        return self._around(cell, self._steps)

    def _around(self, cell: int, directions: Collection[str]) -> tuple[int, ...]:
        return tuple(sorted(filter(None, (self.step(cell, direction) for direction in directions))))

    def longest_line(self, cell: int, cells: Collection[int]) -> int:
        """The length of the longest unbroken line of `cells` that passes through one."""
        within = set(cells)
        if cell not in within:
            return 0
        return 1 + max(
            self._run(cell, onward, within) + self._run(cell, back, within) for onward, back in self.tiling.lines
        )

    def _run(self, cell: int, direction: str, within: set[int]) -> int:
        (column, row), (across, up) = self.positions[cell - 1], self._steps[direction]
        length = 0
        while self.cell_at.get((column := column + across, row := row + up)) in within:
            length += 1
        return length

    def corners(self, cell: int) -> dict[str, Point]:
        """Where a cell's corners lie, by compass point."""
        return self._corners_at(*self.positions[cell - 1])

    def _corners_at(self, column: int, row: int) -> dict[str, Point]:
        lean, rise = self.tiling.row_step
        x, y = COLUMN_WIDTH * column + lean * row, rise * row
        return {name: (x + across, y + up) for name, (across, up) in self.tiling.corners.items()}

    def outline(self, cell: int) -> Outline:
        return tuple(self.corners(cell).values())

    def side(self, cell: int, neighbour: int) -> Outline:
        """The two ends of the side that two cells share."""
        theirs = self.outline(neighbour)
        return tuple(point for point in self.outline(cell) if point in theirs)

    def side_toward(self, cell: int, direction: str) -> Outline:
        """The two ends of a cell's side in a direction, whether or not a cell lies beyond it."""
        (column, row), (across, up) = self.positions[cell - 1], self._steps[direction]
        beyond = self._corners_at(column + across, row + up).values()
        return tuple(point for point in self.outline(cell) if point in beyond)

    def rim(self) -> tuple[tuple[int, str], ...]:
        """Each cell and direction in which a side has no neighbour, at the edge or at a hole."""
        return tuple((cell, way) for cell in self.cells for way in self.tiling.sides if not self.step(cell, way))


def centre(outline: Outline) -> Point:
    """The middle of an outline, rounded down to the lattice."""
    xs, ys = zip(*outline, strict=True)
    return sum(xs) // len(xs), sum(ys) // len(ys)
