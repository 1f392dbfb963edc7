"""Code for lines and regions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.graph.expressions import Region
from rulewright.graph.types import Grid, Shape
from rulewright.native.formats import MOST_BITS, NUMBER, Scalar, scalar_of
from rulewright.native.ir.memory import Cell, WordCell
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word
from rulewright.native.lower.columns import Irregular
from rulewright.native.lower.masks import Masks
from rulewright.native.values.building import as_bits, collector
from rulewright.native.values.collection import Collection, as_number
from rulewright.native.values.dense import Bits

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

_SEEN = Scalar(0, 1, 1)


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
    if universe.span <= MOST_BITS:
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
    gaps = ahead & ~cells
    before_gap = ~gaps & (gaps + -1)
    from_gap = Word.of(cell.code, -1) << -((behind & ~cells) | 1).leading_zeros().known(0, 63) + 63
    return ((ahead & before_gap) | (behind & from_gap & cells)).count()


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


def region(scope: Scope, node: Region) -> Collection:
    scope, universe = scope.inner(), scalar_of(node.variable.type)
    start, within = scope.number(node.start), scope.collection(node.within)
    if universe.span > MOST_BITS:
        return _search(scope, node, start, within)
    within = as_bits(within, universe)
    origin = Bits.single(start, universe).word & within.word
    reached = scope.code.attempt(lambda: _flood(scope, node, origin, within))
    return Bits(reached or _spread(scope, node, origin, within), universe).at_most(within.most)


def _flood(scope: Scope, node: Region, origin: Word, within: Bits) -> Word | None:
    """Where neighbours lie at a few fixed distances, the whole region grows at once by shifts."""
    code, risks = scope.code, scope.code.risks
    try:
        column = Masks.over(scope, node.variable, within.universe).column(node.neighbours, within.word.maybe)
        shifts = {
            distance: column.select(lanes, origin.width) for distance, lanes in column.shifts(within.universe).items()
        }
    except Irregular:
        return None
    reached = WordCell(origin)
    with code.loop(within.most) as done:
        grown = so_far = reached.get()
        for distance, lanes in shifts.items():
            grown |= (so_far & lanes) << distance
        grown &= within.word
        code.jump_if(~(grown ^ so_far).any(), done)
        reached.set(grown)
    return reached.get() if code.risks == risks else None


def _spread(scope: Scope, node: Region, origin: Word, within: Bits) -> Word:
    reached, frontier = WordCell(origin), WordCell(origin, within.word.maybe)
    with scope.code.loop(within.most) as done:
        pending = frontier.get()
        scope.code.jump_if(~pending.any(), done)
        scope.variables[node.variable.slot] = pending.lowest() + within.universe.low
        new = as_bits(scope.collection(node.neighbours), within.universe).word & within.word & ~reached.get()
        reached.set(reached.get() | new)
        frontier.set(pending.without_lowest() | new)
    return reached.get()


def _search(scope: Scope, node: Region, start: Num, within: Collection) -> Collection:
    code, universe = scope.code, scalar_of(node.variable.type)
    seen, stack = code.scratch(universe.span), code.scratch(universe.span * universe.size)
    height = Cell(code.num(0), 0, universe.span)

    def visit(member: Num) -> None:
        with code.when(within.contains(member)), code.when(~seen.at(member).number(_SEEN)):
            seen.at(member).set_number(1, _SEEN)
            stack.at(height.get(), universe.size).set_number(member, universe)
            height.set(height.get() + 1)

    seen.clear(universe.span)
    visit(start)
    with code.loop(universe.span) as done:
        code.jump_if(height.get().eq(0), done)
        height.set(height.get() - 1)
        scope.variables[node.variable.slot] = stack.at(height.get(), universe.size).number(universe)
        for member in scope.collection(node.neighbours).items():
            visit(as_number(member))
    reached = collector(code, Shape.SET, universe, in_order=True)
    for member in within.items():
        reached.add(member, seen.at(as_number(member)).number(_SEEN))
    return reached.finish()
