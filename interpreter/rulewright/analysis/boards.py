"""Makes the kinds of a board, its borders and its corners, and tabulates their topology as constant columns."""

from collections.abc import Callable, Iterable

from rulewright.analysis import type_names
from rulewright.analysis.context import Context
from rulewright.analysis.errors import duplicate, error, too_large
from rulewright.analysis.program import LazyColumn, Program, computed, tabulate
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Table
from rulewright.graph.topology import DIRECTIONS, Point
from rulewright.graph.types import (
    Borders,
    CollectionType,
    Corners,
    Grid,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Shape,
    Type,
)
from rulewright.sheets.sheet import column_letters
from rulewright.syntax import tree

MAX_SIDE = 256
MAX_CELLS = 10_000


def check_size(columns: int, rows: int, span: Span) -> None:
    if min(columns, rows) < 1:
        raise error("bad-type", f"a board of {columns} by {rows} has no cells", span)
    if max(columns, rows) > MAX_SIDE:
        raise too_large(f"a board of {columns} by {rows} has too long a side", MAX_SIDE, span)
    if columns * rows > MAX_CELLS:
        raise too_large(f"a board of {columns} by {rows} has too many cells", MAX_CELLS, span)


def _set_of(kind: Kind) -> Type:
    return CollectionType(Shape.SET, MemberType(kind))


def _in_order(members: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(set(members)))


def make_board(program: Program, declared: tree.Kind, grid: Grid) -> tuple[Kind, dict[str, LazyColumn]]:
    names = tuple(f"{column_letters(column - 1).lower()}{row}" for column, row in grid.cells)
    kind, topology = Kind(declared.name.name, names, grid, declared.doc, declared.name.span), grid.topology

    def toward(direction: str) -> LazyColumn:
        return computed(kind, direction, OptionalType(MemberType(kind)), lambda cell: topology.step(cell, direction))

    columns = {
        "column": computed(kind, "column", IntType(1, grid.columns), lambda cell: grid.cells[cell - 1][0]),
        "row": computed(kind, "row", IntType(1, grid.rows), lambda cell: grid.cells[cell - 1][1]),
        "neighbours": computed(kind, "neighbours", _set_of(kind), topology.neighbours),
        "touching": computed(kind, "touching", _set_of(kind), topology.touching),
        **{direction: toward(direction) for direction in DIRECTIONS},
    }
    return kind, columns | _parts_columns(program, kind, kind, ("borders", "corners"))


def make_parts(program: Program, declared: tree.Kind, content: tree.PartsOf) -> tuple[Kind, dict[str, LazyColumn]]:
    type = type_names.resolve(Context(program), content.board)
    if not isinstance(type, MemberType) or not isinstance(type.kind.layout, Grid):
        raise error("bad-type", f"`{type}` is not a grid or a map, so it has no {content.parts}", content.board.span)
    board, topology = type.kind, type.kind.topology
    cell_names = ("", *board.members)
    layout: Borders | Corners
    if content.parts == "sides":
        _check_one_sort(program, content)
    if content.parts != "corners":
        sides = tuple((a, b) for a in topology.cells for b in topology.neighbours(a) if a < b)
        rim = topology.rim() if content.parts == "sides" else ()
        layout, cells = Borders(board, sides, rim), [*sides, *((cell,) for cell, _ in rim)]
        names = [f"{cell_names[a]}_{cell_names[b]}" for a, b in sides] + [f"{cell_names[a]}_{way}" for a, way in rim]
    else:
        first: dict[Point, tuple[int, str]] = {}
        for cell in topology.cells:
            for name, point in topology.corners(cell).items():
                first.setdefault(point, (cell, name))
        layout, names = Corners(board, tuple(first.values())), [f"{cell_names[c]}_{name}" for c, name in first.values()]
    kind = Kind(declared.name.name, tuple(names), layout, declared.doc, declared.name.span)
    if isinstance(layout, Borders):
        own = {"sides": computed(kind, "sides", _set_of(board), lambda border: cells[border - 1])}
        neighbours = LazyColumn(f"{kind.name}.neighbours", lambda: _meeting(kind, "neighbours", kind))
    else:
        own = {"cells": LazyColumn(f"{kind.name}.cells", lambda: _meeting(kind, "cells", board))}
        neighbours = LazyColumn(f"{kind.name}.neighbours", lambda: _next_corners(kind))
    others = ("borders",) if content.parts == "corners" else ("corners",)
    return kind, {**own, "neighbours": neighbours, **_parts_columns(program, kind, board, others)}


def _check_one_sort(program: Program, content: tree.PartsOf) -> None:
    for other in (kind.content for kind in program.outline.kinds()):
        if isinstance(other, tree.PartsOf) and (other.parts, other.board) == ("borders", content.board):
            message = f"{content.board.name} has both `borders of` and `sides of`"
            hint = "its sides include its borders, so keep one"
            raise duplicate(message, content.span.first_line, other.span.first_line, hint)


def _parts_columns(program: Program, kind: Kind, board: Kind, names: Iterable[str]) -> dict[str, LazyColumn]:
    """The columns `.borders` and `.corners`, for those that the board is declared to have."""

    def column(name: str, declared: tree.Kind) -> LazyColumn:
        def make() -> Table:
            source, start = declared.span.source, declared.span.start
            program.refer(Span(source, start, start), declared.name.span, None)
            return _meeting(kind, name, program.kind(declared))

        return LazyColumn(f"{kind.name}.{name}", make)

    return {
        name: column(name, declared)
        for declared in reversed(program.outline.kinds())
        if isinstance(content := declared.content, tree.PartsOf)
        if content.board.name == board.name and (name := content.parts.replace("sides", "borders")) in names
    }


def _meeting(kind: Kind, name: str, other: Kind) -> Table:
    """For each member, the others that share a corner with it; a cell's borders must share two."""
    assert kind.layout and other.layout
    mine, theirs = (list(map(set, layout.outlines())) for layout in (kind.layout, other.layout))
    at: dict[Point, list[int]] = {}
    for member, points in enumerate(theirs, 1):
        for point in points:
            at.setdefault(point, []).append(member)

    def met(member: int) -> tuple[int, ...]:
        near = _in_order(each for point in mine[member - 1] for each in at.get(point, ()))
        if other is kind:
            return tuple(each for each in near if each != member)
        return tuple(each for each in near if not isinstance(kind.layout, Grid) or theirs[each - 1] <= mine[member - 1])

    return tabulate(kind, name, _set_of(other), met)


def _next_corners(kind: Kind) -> Table:
    """For each corner, those that are one side away."""
    assert isinstance(kind.layout, Corners)
    topology = kind.layout.board.topology
    corner_at = {point: corner for corner, (point,) in enumerate(kind.layout.outlines(), 1)}
    linked: dict[int, list[int]] = {corner: [] for corner in corner_at.values()}
    for cell in topology.cells:
        ring = [corner_at[point] for point in topology.outline(cell)]
        for at, corner in enumerate(ring):
            linked[corner] += ring[at - 1], ring[(at + 1) % len(ring)]
    return tabulate(kind, "neighbours", _set_of(kind), lambda corner: _in_order(linked[corner]))


def geometry(program: Program, kind: Kind, name: str, span: Span) -> Table:
    """The one table behind every `starting`, `step`, `ray`, or `Board[column, row]`, which is called `at`."""
    return program.cached_table((kind, name), name, span, lambda: _geometry(kind, name, program.directions))


def _geometry(kind: Kind, name: str, compass: Kind) -> Table:
    member, size = MemberType(kind), len(kind.members)
    if name == "starting":
        type = CollectionType(Shape.LIST, member, size)
        return tabulate(kind, name, type, lambda first: (*range(first, size + 1), *range(1, first)))
    grid = kind.layout
    assert isinstance(grid, Grid)
    topology, full_name = grid.topology, f"{kind.name}.{name}"
    if name == "at":
        cells = tuple(
            tuple(topology.cell_at.get((x, y)) for y in range(grid.rows + 2)) for x in range(grid.columns + 2)
        )
        return Table(full_name, (IntType(0, grid.columns + 1), IntType(0, grid.rows + 1)), OptionalType(member), cells)
    toward: Callable[[int, str], object] = topology.step if name == "step" else topology.ray
    result = (
        OptionalType(member) if name == "step" else CollectionType(Shape.LIST, member, max(grid.columns, grid.rows) - 1)
    )
    values = tuple(tuple(toward(cell, direction) for direction in DIRECTIONS) for cell in topology.cells)
    return Table(full_name, (member, MemberType(compass)), result, values)
