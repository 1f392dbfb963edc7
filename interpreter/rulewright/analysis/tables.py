"""Kinds whose members are written out: as a list, a table or a spreadsheet, with a variant's changes."""

from functools import partial

from attrs import define, evolve

from rulewright.analysis import type_names
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import common_type, optional, unsized
from rulewright.analysis.errors import Ambiguous, CompileError, duplicate, error, too_large, try_each
from rulewright.analysis.outline import CellChange
from rulewright.analysis.program import LazyColumn, Program, ResolvedKind, tabulate
from rulewright.graph.expressions import Constant, Expression, Table
from rulewright.graph.types import (
    COUNT,
    MAX_MEMBERS,
    TEXT,
    CollectionType,
    IntType,
    Kind,
    MemberType,
    Shape,
    TextType,
    Type,
    required,
)
from rulewright.syntax import name_from_text, tree
from rulewright.syntax.walk import is_untyped


@define(eq=False)
class _Row:
    """A row of a table, without its empty cells."""

    name: tree.Name
    cells: dict[str, tree.Cell]


def make_listed(program: Program, declared: tree.Kind) -> ResolvedKind:
    headers: dict[str, tree.Column] = {}
    listings = try_each(lambda listing: _rows(listing, headers), program.outline.listings(declared))
    changes = program.outline.cells.get(declared.name.name, [])
    members = _members(program, declared, [row for rows in listings for row in rows], changes)
    kind = Kind(declared.name.name, tuple(members), None, declared.doc, declared.name.span)
    columns, member_rows = {}, list(members.values())
    for name, header in headers.items():
        if name not in ("name", "copies"):
            reader = _ColumnReader(program, kind, header, member_rows)
            columns[name] = LazyColumn(f"{kind.name}.{name}", reader.table, header.name.span, reader.one_cell)
    return kind, columns, {member: row.name.span for member, row in members.items()}


def _rows(listing: tree.Members | tree.Table, headers: dict[str, tree.Column]) -> list[_Row]:
    if isinstance(listing, tree.Members):
        return [_Row(name, {}) for name in listing.names]
    own: dict[str, tree.Column] = {}
    for column in listing.columns:
        name = column.name
        if name.name in own:
            raise duplicate(f"there are two columns called `{name.name}`", name.span, own[name.name].name.span)
        own[name.name] = column
        if name.name not in headers or column.type:
            headers[name.name] = evolve(headers.get(name.name, column), type=column.type)
    if "name" not in own:
        where = listing.columns[0].span if listing.columns else listing.span
        raise error("bad-table", "a table needs a column called `name`", where, "it names the members")

    def row(cells: tuple[tree.Cell, ...]) -> _Row:
        by_column = dict(zip(own, cells, strict=True))
        name = by_column.pop("name")
        if not isinstance(name.value, tree.Name):
            message = f"`{name.text}` cannot be a member's name" if name.text else "this row has no name"
            raise error("bad-cell", message, name.span, "a name is one word that starts with a letter")
        return _Row(name.value, {column: cell for column, cell in by_column.items() if cell.text})

    return try_each(row, listing.rows)


def _members(program: Program, declared: tree.Kind, rows: list[_Row], changes: list[CellChange]) -> dict[str, _Row]:
    members: dict[str, _Row] = {}
    named: dict[str, list[tuple[int, CellChange]]] = {}
    for order, change in enumerate(changes):
        named.setdefault(change.member.name, []).append((order, change))

    def changed(row: _Row, *names: str) -> _Row:
        mine = [change for _, change in sorted(each for name in set(names) for each in named.get(name, ()))]
        cells = {each.column.name: tree.Cell(each.value.span.text, each.value, span=each.value.span) for each in mine}
        return _Row(row.name, row.cells | cells) if cells else row

    for row, copies in zip(
        rows, try_each(lambda row: _copies(program, changed(row, row.name.name)), rows), strict=True
    ):
        if len(members) + copies > MAX_MEMBERS:
            raise too_large(f"{declared.name.name} has too many members", MAX_MEMBERS, row.name.span)
        base = row.name.name
        for name in [base] if copies == 1 else [f"{base}_{number}" for number in range(1, copies + 1)]:
            if name in members:
                message = f"{declared.name.name} has two members called `{name}`"
                program.report.fail(duplicate(message, row.name.span, members[name].name.span))
            members.setdefault(name, changed(row, base, name))
    bases = {row.name.name for row in rows}
    for change in changes:
        name = change.member.name
        if name not in bases and (name not in members or change.column.name == "copies"):
            hint = f"did you mean `{name.rpartition('_')[0]}`?"
            program.report.fail(error("unknown-name", f"no table has a row `{name}`", change.member.span, hint))
    return members


def _copies(program: Program, row: _Row) -> int:
    cell = row.cells.get("copies")
    return int(Context(program).constant(_expression(cell, "a number"), COUNT)) if cell else 1


def _expression(cell: tree.Cell, wanted: str) -> tree.Expression:
    if cell.value is None:
        raise error("bad-cell", f"`{cell.span.brief}` in {cell.span.cell} is not {wanted}", cell.span)
    return cell.value


class _ColumnReader:
    """Types and evaluates the cells of one column."""

    def __init__(self, program: Program, kind: Kind, header: tree.Column, rows: list[_Row]) -> None:
        self.program = program
        self.kind = kind
        self.header = header
        self.name = header.name.name
        self.rows = rows

    def table(self) -> Table:
        cells = [row.cells.get(self.name) for row in self.rows]
        # The copies of a row share its cells.
        written = list({id(cell): cell for cell in cells if cell}.values())
        type = self.stated_type() or self.inferred_type(written, has_gaps=None in cells)
        values = dict(zip(map(id, written), try_each(lambda cell: self.read(cell, type).value, written), strict=True))
        if None in cells:
            gap = self.rows[cells.index(None)].name
            values[id(None)] = type_names.default_value(type, f"the `{self.name}` of `{gap.name}`", gap.span)
        if isinstance(type, CollectionType) and type.shape is Shape.LIST:
            type = evolve(type, capacity=max(map(len, values.values()), default=0))
        self.program.refer(self.header.name.span, self.header.name.span, type)
        return tabulate(self.kind, self.name, type, lambda member: values[id(cells[member - 1])])

    def one_cell(self, member: int) -> Expression:
        row, type = self.rows[member - 1], self.stated_type()
        cell = row.cells.get(self.name)
        if cell is None:
            type = type or IntType(0, 0)
            return Constant(type_names.default_value(type, "this cell", row.name.span), type=type, span=row.name.span)
        name = f"{self.kind.members[member - 1]}.{self.name}"
        return self.program.memoized((self, member), name, cell.span, partial(self.read, cell, type))

    def stated_type(self) -> Type | None:
        return type_names.resolve(Context(self.program), self.header.type) if self.header.type else None

    def inferred_type(self, cells: list[tree.Cell], has_gaps: bool) -> Type:
        ambiguities: list[tuple[tree.Cell, Ambiguous]] = []
        found: list[Expression] = []
        failures: list[CompileError] = []
        for cell in cells:
            try:
                found.append(self.read(cell, None))
            except Ambiguous as ambiguity:
                ambiguities.append((cell, ambiguity))
            except CompileError as failure:
                if cell.span.cell and failure.problems:
                    return TextType(cell.span)
                failures.append(failure)
        if failures:
            raise CompileError(*(problem for failure in failures for problem in failure.problems))
        if not found and ambiguities:
            hint = f"state the column's type: `{self.name}: ...`"
            raise CompileError(*(evolve(each, hint=hint) for each in ambiguities[0][1].problems))
        type = common_type(found, ", in the same column") if found else IntType(0, 0)
        has_none = any(is_untyped(cell.value) for cell, _ in ambiguities if cell.value)
        if has_none and not isinstance(type, CollectionType):
            type = optional(type)
        if has_gaps and isinstance(type, MemberType):
            return optional(type)
        if has_gaps and isinstance(type, IntType):
            return IntType(min(type.low, 0), max(type.high, 0))
        return unsized(type)

    def read(self, cell: tree.Cell, type: Type | None) -> Constant:
        if cell.span.cell and type and required(type) == TEXT:
            quoted = cell.value.parts if isinstance(cell.value, tree.Text) else ()
            text = quoted[0] if len(quoted) == 1 and isinstance(quoted[0], str) else cell.text
            return Constant(text, type=type, span=cell.span)
        context = Context(self.program)
        node = self.spreadsheet_member(cell) or _expression(cell, str(type or "a value"))
        found = context.value(node, type) if type else context.check(node)
        value = context.evaluate(found)
        exact = IntType(value, value) if isinstance(found.type, IntType) else found.type
        return Constant(value, type=type or exact, span=cell.span)

    def spreadsheet_member(self, cell: tree.Cell) -> tree.Name | None:
        """The member that a spreadsheet's cell names loosely: `Town Hall` stands for `town_hall`."""
        if not cell.span.cell or not (cell.value is None or isinstance(cell.value, tree.Name)):
            return None
        if cell.text in self.program.outline.names or self.program.kinds_with(cell.text):
            return None
        name = name_from_text(cell.text)
        known = self.program.kinds_with(name) or name in self.program.seats.indexes
        return tree.Name(name, span=cell.span) if known else None
