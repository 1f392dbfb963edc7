"""Patterns: what stands on a few neighbouring cells of a board, as one feature for each way to fill them.

A cell is empty, the observer's or a rival's, so four cells can be filled in 81 ways. A *shape* has the same rows
wherever it lies, and what a move changes counts again by the observer and the board's row. Shapes come from adjacency:

    on a grid      lines of four, blocks of two by two, and a cell with those at its sides or at its corners
    otherwise      a cell with those that a constant table gives for it, such as its neighbours or its mill

These are n-tuples: Lucas, "Learning to Play Othello with N-Tuple Systems" (2008).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, combinations
from typing import NamedTuple

from rulewright.graph.call_graph import parts_of, reachable
from rulewright.graph.expressions import Lookup
from rulewright.graph.game import Graph
from rulewright.graph.topology import DIRECTIONS, Point
from rulewright.graph.types import CollectionType, Grid, Kind, MemberType
from rulewright.graph.values import flatten

NONE = -1
_LINE = 4
_MAX_CELLS = 5
_MAX_PATTERNS = 3_000
_MAX_PLACED_ROWS = 24_000

Reserve = Callable[[Iterable[str]], int]
"""Makes rows for some names, and gives the first."""


class Square(NamedTuple):
    """What a row of features says: that a `cell` of a board has a `digit` in some `plane`."""

    plane: str
    board: Kind
    cell: int
    digit: int


class Pattern(NamedTuple):
    """A shape at one place. Its `slots` are cells of a plane, and `band` is the board's row."""

    shape: str
    slots: tuple[int, ...]
    radix: int
    band: int

    def names(self, place: str = "") -> Iterator[str]:
        return (f"{self.shape}{place} {index}" for index in range(self.radix ** len(self.slots)))


class PatternReading(NamedTuple):
    """`Patterns` as kernels take them."""

    squares: list[int]
    """For each row up to the last that tells of a cell, 4 times its slot plus its digit; or `NONE`."""
    highest: list[int]
    """Each slot's highest digit."""
    starts: list[int]
    """Where each slot's `uses` begin, and the last one's end."""
    uses: list[int]
    """A pattern and the slot's weight in its index, in turn."""
    rows: list[int]
    """Each pattern's first row."""
    placed_rows: list[int]
    """The same for each observer and pattern, by its band; none where that would take too many."""


class Patterns(NamedTuple):
    """A game's patterns."""

    players: int
    found: list[Pattern]
    reading: PatternReading

    @staticmethod
    def of(graph: Graph, squares: Mapping[int, Square], reserve: Reserve) -> Patterns:
        planes: dict[tuple[str, Kind], int] = defaultdict(int)
        for square in squares.values():
            planes[square.plane, square.board] = max(planes[square.plane, square.board], square.digit)
        found, highest, firsts = list[Pattern](), list[int](), {}
        for (plane, board), top in planes.items():
            if top and (shapes := _shapes(graph, board)) and len(found) + len(shapes) <= _MAX_PATTERNS:
                first = firsts[plane] = len(highest)
                highest += [top] * len(board.members)
                for shape, cells in shapes:
                    band = board.layout.cells[cells[0]][1] if isinstance(board.layout, Grid) else 0
                    found.append(Pattern(f"{plane} {shape}", tuple(first + cell for cell in cells), top + 1, band))
        slots = {
            row: 4 * (firsts[each.plane] + each.cell) + each.digit
            for row, each in squares.items()
            if each.plane in firsts
        }
        uses: list[list[int]] = [[] for _ in highest]
        for number, pattern in enumerate(found):
            for place, slot in enumerate(pattern.slots):
                uses[slot] += (number, pattern.radix**place)
        rows = {shape: reserve(each.names()) for shape, each in {each.shape: each for each in found}.items()}
        by_row = [slots.get(row, NONE) for row in range(max(slots, default=NONE) + 1)]
        starts, flat = [0, *accumulate(map(len, uses))], [number for each in uses for number in each]
        reading = PatternReading(by_row, highest, starts, flat, [rows[each.shape] for each in found], [])
        return Patterns(graph.players, found, reading)

    def with_places(self, reserve: Reserve) -> Patterns:
        """The same, with rows for each observer and band, or else only for each observer."""
        for banded in (True, False):
            keys = [
                (each.shape, f" {seat} {each.band * banded}") for seat in range(self.players) for each in self.found
            ]
            kinds = dict(zip(keys, self.found * self.players, strict=True))
            if sum(each.radix ** len(each.slots) for each in kinds.values()) <= _MAX_PLACED_ROWS:
                rows = {key: reserve(each.names(key[1])) for key, each in kinds.items()}
                return self._replace(reading=self.reading._replace(placed_rows=[rows[key] for key in keys]))
        return self


def _shapes(graph: Graph, board: Kind) -> list[tuple[str, tuple[int, ...]]]:
    """Each shape's name at each place where it lies, with its cells there, counted from 0."""
    found = list(_on_grid(board.layout)) if isinstance(board.layout, Grid) else []
    if len(found) < 2 * len(board.members) and board is not graph.seats:
        found = [*_from_tables(graph, board)] or found
    return list({frozenset(cells): (name, cells) for name, cells in reversed(found)}.values())


def _on_grid(grid: Grid) -> Iterator[tuple[str, tuple[int, ...]]]:
    tiling, cell_at = grid.topology.tiling, grid.topology.cell_at
    ways = [DIRECTIONS[onward] for onward, _ in tiling.lines]
    length = min(_LINE, max(grid.columns, grid.rows))
    whole: list[list[Point]] = [[(x * step, y * step) for step in range(length)] for x, y in ways]
    sides = [DIRECTIONS[onward] for onward, _ in tiling.lines if onward in tiling.sides]
    whole += [[(0, 0), (x, y), (u, v), (x + u, y + v)] for (x, y), (u, v) in combinations(sides, 2)]
    groups = (sides, [way for way in ways if way not in sides])
    stars = [[(0, 0), *group, *((-x, -y) for x, y in group)] for group in groups if len(group) == 2]
    for column, row in grid.cells:
        for offsets in (*whole, *stars):
            inside = [(x, y) for x, y in offsets if (column + x, row + y) in cell_at]
            if len(inside) >= (3 if offsets in stars else max(3, len(offsets))):
                yield str(inside), tuple(cell_at[column + x, row + y] - 1 for x, y in inside)


def _from_tables(graph: Graph, board: Kind) -> Iterator[tuple[str, tuple[int, ...]]]:
    cell = MemberType(board)
    lookups = (each for each in parts_of(reachable([graph.main])) if isinstance(each, Lookup))
    for number, table in enumerate(dict.fromkeys(each.table for each in lookups if each.table.axes[-1] == cell)):
        if isinstance(table.type, CollectionType) and table.type.item == cell:
            for at, others in enumerate(flatten(table.values, len(table.axes))):
                cells = tuple(dict.fromkeys((at % len(board.members), *(other - 1 for other in others))))
                if 1 < len(cells) <= _MAX_CELLS:
                    yield f"table {number} of {len(cells)}", cells
