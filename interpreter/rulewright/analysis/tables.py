"""Kinds whose members are written out: as a list, a table or a spreadsheet, with a variant's changes."""

from collections.abc import Container, Iterator
from itertools import count, islice

from attrs import evolve

from rulewright.analysis.columns import ColumnReader, Row, copies_of
from rulewright.analysis.errors import duplicate, error, too_large, try_each
from rulewright.analysis.outline import CellChange
from rulewright.analysis.program import LazyColumn, Program, ResolvedKind
from rulewright.diagnostics import Problem, Source, did_you_mean, series
from rulewright.graph.types import (
    MAX_MEMBERS,
    Kind,
)
from rulewright.sheets.cell_text import member_name
from rulewright.sheets.headers import column_name
from rulewright.sheets.lines import line_for
from rulewright.syntax import tree


def make_listed(program: Program, declared: tree.Kind) -> ResolvedKind:
    headers: dict[str, tree.Column] = {}
    listings = try_each(lambda listing: _rows(listing, headers), program.outline.listings(declared))
    changes = program.outline.cells_of(declared)
    members = _members(program, declared, [row for rows in listings for row in rows], changes)
    rows = tuple(row.name.name for row in members.values())
    spellings = tuple(_spelling(row.name, declared) for row in members.values())
    kind = Kind(
        declared.name.name,
        tuple(members),
        doc=declared.doc,
        span=declared.name.span,
        rows=rows if rows != tuple(members) else (),
        spellings=spellings if any(spellings) else (),
    )
    columns, member_rows = {}, list(members.values())
    for name, header in headers.items():
        if name not in ("name", "copies") and not _gives_way(program, declared, header):
            reader = ColumnReader(program, kind, header, member_rows)
            columns[name] = LazyColumn(f"{kind.name}.{name}", reader.table, header.name.span, reader.one_cell)
    return kind, columns, {member: row.name.span for member, row in members.items()}


def _spelling(name: tree.Name, declared: tree.Kind) -> str:
    text = " ".join(name.span.text.split()).strip('"')
    return text if text != name.name == member_name(text, declared.name.name) else ""


def _gives_way(program: Program, declared: tree.Kind, column: tree.Column) -> bool:
    """Whether a field has the name of a column that a spreadsheet's lines do not mention."""
    if not column.span.cell or (declared.name.name, column.name.name) not in program.outline.fields:
        return False
    return any(not each.span.cell for table in _sheets(program, declared.name.name) for each in table.columns)


def _rows(listing: tree.Members | tree.Table, headers: dict[str, tree.Column]) -> list[Row]:
    if isinstance(listing, tree.Members):
        return [Row(name, {}) for name in listing.names]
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

    def row(cells: tuple[tree.Cell, ...]) -> Row:
        by_column = dict(zip(own, cells, strict=True))
        name = by_column.pop("name")
        if not isinstance(name.value, tree.Name):
            message = f"`{name.text}` cannot be a member's name" if name.text else "this row has no name"
            raise error("bad-cell", message, name.span, "a name is one word that starts with a letter")
        return Row(name.value, {column: cell for column, cell in by_column.items() if cell.text})

    return try_each(row, listing.rows)


def _members(program: Program, declared: tree.Kind, rows: list[Row], changes: list[CellChange]) -> dict[str, Row]:
    members: dict[str, Row] = {}
    named: dict[str, list[tuple[int, CellChange]]] = {}
    for order, change in enumerate(changes):
        named.setdefault(change.member.name, []).append((order, change))

    def changed(row: Row, *names: str) -> Row:
        mine = [change for _, change in sorted(each for name in set(names) for each in named.get(name, ()))]
        cells = {each.column.name: tree.Cell(each.value.span.text, each.value, span=each.value.span) for each in mine}
        return Row(row.name, row.cells | cells) if cells else row

    counts = copies_of(program, [changed(row, row.name.name) for row in rows])
    numbers = _numbering(rows, counts)
    for row, copies in zip(rows, counts, strict=True):
        if len(members) + copies > MAX_MEMBERS:
            raise too_large(f"{declared.name.name} has too many members", MAX_MEMBERS, row.name.span)
        base = row.name.name
        for name in islice(numbers.get(row) or ([base] if copies == 1 else _numbered(base, ())), copies):
            if name in members:
                message = f"{declared.name.name} has two members called `{name}`"
                program.report.fail(duplicate(message, row.name.span, members[name].name.span))
            members.setdefault(name, changed(row, base, name))
    return members


def fits(program: Program, kind: Kind, change: CellChange) -> bool:
    """Whether a `set` names a row of the kind, or a copy. Only a row has a number of copies."""
    name = change.member.name
    if name in program.rows(kind):
        return True
    return name in (kind.row_names if change.column.name == "copies" else kind.indexes)


def settle(program: Program, change: CellChange) -> None:
    """Leaves a `set` with the one kind that it fits, now that the kinds are resolved."""
    member, column = change.member, change.column.name
    in_force = [each for each in change.kinds if program.outline.names[each.name.name] is each]
    is_dropped = len(in_force) < len(change.kinds)
    change.kinds = [each for each in in_force if fits(program, program.kind(each), change)]
    names = [each.name.name for each in change.kinds]
    if len(names) > 1:
        message = f"`{member.name}` is a row of {' and of '.join(names)}"
        raise error("ambiguous", message, member.span, f"write `{names[0]}.{member.name}.{column}`")
    if not names and not is_dropped:
        hint = did_you_mean(member.name, (row.name for each in in_force for row in program.outline.row_names(each)))
        raise error("unknown-name", f"no table has a row `{member.name}`", member.span, hint)


def _numbered(base: str, taken: Container[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"{base}_{number}") not in taken)


def _numbering(rows: list[Row], counts: list[int]) -> dict[Row, Iterator[str]]:
    """The names for those rows of a spreadsheet whose members' would clash. Rows of one name share a count."""
    alike: dict[tuple[Source, str], list[tuple[Row, int]]] = {}
    for row, copies in zip(rows, counts, strict=True):
        if row.name.span.cell and copies:
            alike.setdefault((row.name.span.source, row.name.name), []).append((row, copies))
    single = {base for (_, base), group in alike.items() if any(copies == 1 for _, copies in group)}
    numbering: dict[Row, Iterator[str]] = {}
    for (_, base), group in alike.items():
        names = _numbered(base, single)
        keeps_bare_name = sorted(copies > 1 for _, copies in group) in ([False], [False, True])
        numbering |= {row: names for row, copies in group if copies > 1 or not keeps_bare_name}
    return numbering


def skipped_column_hint(program: Program, kind: Kind, name: str) -> str | None:
    """The line to add for a field that is a spreadsheet's column, but one that is skipped or gives the copies."""
    for table in _sheets(program, kind.name):
        assert table.origin
        headings = [*table.origin.skipped, *(each.heading for each in table.columns if each.name.name == "copies")]
        if lines := [line_for(name, each) for each in headings if each and column_name(each) == name != "copies"]:
            return f"its column is no field; to make it one, add the line {series(dict.fromkeys(lines), 'or', 4)}"
    return None


def unread_doubts(program: Program) -> Iterator[Problem]:
    """The doubts about columns that were kept as fields, although the rules read only another field of that name."""
    for kind in program.known_kinds():
        for column in (column for table in _sheets(program, kind.name) for column in table.columns):
            if column.doubt and (field := program.columns(kind).get(column.name.name)):
                uses = (each for each in program.index.references.values() if each.definition == field.span)
                if all(each.span == field.span for each in uses):
                    yield column.doubt


def _sheets(program: Program, kind: str) -> list[tree.Table]:
    declared = program.outline.names.get(kind)
    listings = program.outline.listings(declared) if isinstance(declared, tree.Kind) else []
    return [each for each in listings if isinstance(each, tree.Table) and each.origin]
