"""Code for straight lines on a board."""

from __future__ import annotations

from rulewright.graph.types import Grid
from rulewright.native.formats import MAX_BITS, NUMBER, Scalar
from rulewright.native.ir.memory import Cell
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word
from rulewright.native.lower.columns import Column, preimage
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection
from rulewright.native.values.dense import Bits


def _steps(grid: Grid, across: int, up: int) -> list[int]:
    """The next cell after each, or -1."""
    cell_at = {point: cell for cell, point in enumerate(grid.cells)}
    return [cell_at.get((column + across, row + up), -1) for column, row in grid.cells]


def _rays(steps: list[int]) -> list[int]:
    """The cells beyond each, as bits."""

    def ray(cell: int) -> int:
        return 0 if steps[cell] < 0 else 1 << steps[cell] | ray(steps[cell])

    return [ray(cell) for cell in range(len(steps))]


def longest_line(grid: Grid, cell: Num, cells: Collection) -> Num:
    code, universe = cell.code, Scalar.compact(0, len(grid.cells) - 1)
    if universe.span <= MAX_BITS:
        cells = as_bits(cells, universe)
    longest = code.num(0)
    for across, up in grid.lines:
        onward, back = _steps(grid, across, up), _steps(grid, -across, -up)
        if isinstance(cells, Bits) and universe.span <= 64:
            length = _run_by_masks(cell, cells.word, _rays(onward), _rays(back))
        else:
            length = _run_by_steps(cell, cells, onward) + _run_by_steps(cell, cells, back)
        longest = longest.max(length)
    return cells.contains(cell).select(longest.known(0, max(grid.columns, grid.rows) - 1) + 1, 0)


def _run_by_masks(cell: Num, cells: Word, onward: list[int], back: list[int]) -> Num:
    """Cells rise in order along a line, so a run ends at the lowest gap ahead and at the highest gap behind."""
    table = cell.code.table(b"".join(NUMBER.pack(ray - (ray >> 63 << 64)) for ray in (*onward, *back)))
    ahead, behind = (table.at(cell + start, NUMBER.size).word() for start in (0, len(onward)))
    return ((ahead & (ahead & ~cells).below_lowest()) | (behind & (behind & ~cells).above_highest())).count()


def _run_by_steps(cell: Num, cells: Collection, steps: list[int]) -> Num:
    code, format = cell.code, Scalar.compact(-1, len(steps) - 1)
    table = code.table(b"".join(map(format.pack, steps)))
    at, length = Cell(cell, 0, format.high), Cell(code.num(0), 0, len(steps))
    with code.loop(int(len(steps) ** 0.5) + 1) as done:
        following = table.at(at.get(), format.size).number(format)
        code.jump_if(~cells.contains(following), done)
        at.set(following)
        length.set(length.get() + 1)
    return length.get()


def cells_on_lines(grid: Grid, cells: Bits, length: int) -> Bits:
    """The cells of a set that lie on a line of at least some length within it."""
    found = Bits.of(cells.code, (), cells.universe)
    for across, up in grid.lines:
        onward, back = (Column([[*_steps(grid, way * across, way * up)]], cells.code.num(0)) for way in (1, -1))
        line = cells
        for _ in range(length - 1):
            line = cells & preimage(line, onward, cells.universe)
        for _ in range(length - 1):
            line |= preimage(line, back, cells.universe)
        found |= line
    return found
