"""Code for straight lines on a board."""

from __future__ import annotations

from itertools import cycle, islice, product

from rulewright.graph.types import Grid
from rulewright.native.formats import MAX_BITS, NUMBER, Scalar
from rulewright.native.ir.memory import MutableNum
from rulewright.native.ir.numbers import ANY, Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word
from rulewright.native.layout import lanes_for
from rulewright.native.lower.optimisations.shifts import LaneTable, preimage
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection
from rulewright.native.values.dense import Bits

_MAX_VECTOR_BITS = 1024


def _steps(grid: Grid, direction: str) -> list[int]:
    """The next cell after each, counted from 0, or -1."""
    return [(grid.topology.step(cell, direction) or 0) - 1 for cell in grid.topology.cells]


def _rays(grid: Grid, direction: str) -> list[int]:
    """The cells beyond each, as bits."""
    return [sum(1 << beyond - 1 for beyond in grid.topology.ray(cell, direction)) for cell in grid.topology.cells]


def longest_line(grid: Grid, cell: Num, cells: Collection) -> Num:
    code, universe = cell.code, Scalar.compact(0, len(grid.cells) - 1)
    if universe.span <= MAX_BITS:
        cells = as_bits(cells, universe)
    longest = code.num(0)
    for onward, back in grid.topology.tiling.lines:
        if isinstance(cells, Bits) and universe.span <= 64:
            length = _run_by_masks(cell, cells.word, _rays(grid, onward), _rays(grid, back))
        else:
            length = _run_by_steps(cell, cells, _steps(grid, onward)) + _run_by_steps(cell, cells, _steps(grid, back))
        longest = longest.max(length)
    return cells.contains(cell).select(longest.known(0, max(grid.columns, grid.rows) - 1) + 1, 0)


def has_line(grid: Grid, cell: Num, cells: Collection, length: int) -> Num:
    """Whether a line of at least some length runs through a cell. On a small board, one vector has all that could."""
    code, count = cell.code, len(grid.cells)
    masks = _lines_through(grid, length) if count <= 64 and length > 1 else [[]]
    bits, lanes = 16 if count <= 16 else 32 if count <= 32 else 64, lanes_for(max(map(len, masks)))
    if not all(masks) or bits * lanes > _MAX_VECTOR_BITS:
        return longest_line(grid, cell, cells) >= length
    data = b"".join(mask.to_bytes(bits // 8, "little") for each in masks for mask in islice(cycle(each), lanes))
    lines = Vector.load(code.table(data).at(cell, lanes * bits // 8), lanes, bits)
    held = Vector.splat(as_bits(cells, Scalar.compact(0, count - 1)).word.number(*ANY), lanes, bits)
    return (lines & held).compare("eq", lines).word().any()


def _lines_through(grid: Grid, length: int) -> list[list[int]]:
    """For each cell, the lines of just that length that it lies on, as bits."""
    topology, found = grid.topology, [list[int]() for _ in grid.cells]
    for first, (direction, _) in product(topology.cells, topology.tiling.lines):
        line = [first, *topology.ray(first, direction)][:length]
        for cell in line if len(line) == length else ():
            found[cell - 1].append(sum(1 << each - 1 for each in line))
    return found


def _run_by_masks(cell: Num, cells: Word, onward: list[int], back: list[int]) -> Num:
    """Counts the run on both sides. Cells rise along a line, so it ends at the lowest gap ahead and highest behind."""
    table = cell.code.table(b"".join(NUMBER.pack(ray - (ray >> 63 << 64)) for ray in (*onward, *back)))
    ahead, behind = (table.at(cell + start, NUMBER.size).word() for start in (0, len(onward)))
    return ((ahead & (ahead & ~cells).below_lowest()) | (behind & (behind & ~cells).above_highest())).count()


def _run_by_steps(cell: Num, cells: Collection, steps: list[int]) -> Num:
    code, format = cell.code, Scalar.compact(-1, len(steps) - 1)
    table = code.table(b"".join(map(format.pack, steps)))
    at, length = MutableNum(cell, 0, format.high), MutableNum(code.num(0), 0, len(steps))
    with code.loop(int(len(steps) ** 0.5) + 1) as done:
        following = table.at(at.get(), format.size).number(format)
        code.jump_if(~cells.contains(following), done)
        at.set(following)
        length.set(length.get() + 1)
    return length.get()


def cells_on_lines(grid: Grid, cells: Bits, length: int) -> Bits:
    """The cells of a set that lie on a line of at least some length within it."""
    found = Bits.of(cells.code, (), cells.universe)
    for directions in grid.topology.tiling.lines:
        onward, back = (LaneTable([[*_steps(grid, direction)]], cells.code.num(0)) for direction in directions)
        line = cells
        for _ in range(length - 1):
            line = cells & preimage(line, onward, cells.universe)
        for _ in range(length - 1):
            line |= preimage(line, back, cells.universe)
        found |= line
    return found
