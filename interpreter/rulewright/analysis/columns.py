"""A table's columns: the type of each, and the values of its cells, which a spreadsheet may write loosely."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from attrs import define, evolve

from rulewright.analysis import type_names
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import common_type, describe, optional, unsized
from rulewright.analysis.errors import Ambiguous, CompileError, error, try_each
from rulewright.analysis.polyominoes import HOW_TO_DRAW
from rulewright.analysis.program import Program, tabulate
from rulewright.diagnostics import Problem, Span, did_you_mean
from rulewright.graph import polyominoes
from rulewright.graph.expressions import Constant, Expression, Table
from rulewright.graph.types import (
    BOOL,
    COUNT,
    INT,
    POLYOMINO,
    TEXT,
    BoolType,
    CollectionType,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    PolyominoType,
    Shape,
    TextType,
    Type,
    Value,
    item_of,
    required,
)
from rulewright.sheets import cell_text
from rulewright.sheets.lines import line_for
from rulewright.syntax import tree
from rulewright.syntax.tokens import QUOTES
from rulewright.syntax.walk import is_untyped

_MAX_LISTED = 1_000
_SAMPLE = 20


@define(eq=False)
class Row:
    """A row of a table, without its empty cells."""

    name: tree.Name
    cells: dict[str, tree.Cell]


def copies_of(program: Program, rows: list[Row]) -> list[int]:
    """How many members each row makes."""
    cells = [row.cells.get("copies") for row in rows]
    reader = _CellReader(program, "copies", None, [cell for cell in cells if cell])
    values = reader.values(COUNT)
    return [values[id(cell)] if cell else 1 for cell in cells]


class ColumnReader:
    """Types and evaluates one column."""

    def __init__(self, program: Program, kind: Kind, header: tree.Column, rows: list[Row]) -> None:
        self.program = program
        self.kind = kind
        self.header = header
        self.name = header.name.name
        self.rows = rows
        self.cells = [row.cells.get(self.name) for row in rows]
        # The copies of a row share its cells.
        written = list({id(cell): cell for cell in self.cells if cell}.values())
        self.reader = _CellReader(program, self.name, header.heading, written)

    def table(self) -> Table:
        cells = self.cells
        has_gaps = any(cell is None for cell in cells)
        type = self.stated_type() or self.inferred_type(has_gaps)
        values = self.reader.values(type)
        if has_gaps:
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
        return self.program.memoized((self, member), name, cell.span, partial(self.reader.read, cell, type))

    def stated_type(self) -> Type | None:
        return type_names.resolve(Context(self.program), self.header.type) if self.header.type else None

    def inferred_type(self, has_gaps: bool) -> Type:
        if self.name in self.program.mentions.shapes and any(map(_is_drawn, self.reader.cells)):
            has_none = any(cell_text.is_placeholder(cell.text) for cell in self.reader.cells)
            return optional(POLYOMINO) if has_gaps or has_none else POLYOMINO
        ambiguities: list[tuple[tree.Cell, Ambiguous]] = []
        found: list[Expression] = []
        failures: list[CompileError] = []
        for cell in self.reader.cells:
            try:
                found.append(self.reader.read(cell, None))
            except Ambiguous as ambiguity:
                ambiguities.append((cell, ambiguity))
            except CompileError as failure:
                if cell.span.cell and failure.problems:
                    return self.written_type(cell.span, has_gaps)
                failures.append(failure)
        if failures:
            raise CompileError(*(problem for failure in failures for problem in failure.problems))
        if not found and ambiguities:
            if ambiguities[0][0].span.cell:
                return self.written_type(ambiguities[0][0].span, has_gaps)
            hint = f"state the column's type: `{self.name}: ...`"
            raise CompileError(*(evolve(each, hint=hint) for each in ambiguities[0][1].problems))
        try:
            type = common_type(found, ", in the same column") if found else IntType(0, 0)
        except CompileError as failure:
            if not failure.problems[0].span.cell:
                raise
            return self.written_type(failure.problems[0].span, has_gaps)
        has_none = any(is_untyped(cell.value) for cell, _ in ambiguities if cell.value)
        if has_none and not isinstance(type, CollectionType):
            type = optional(type)
        return _with_gaps(type) if has_gaps else unsized(type)

    def written_type(self, odd: Span, has_gaps: bool) -> Type:
        """The type of a spreadsheet's column in which the cell `odd` is no expression like the others.

        If the rules compute with the column, that is the type that all its cells have as people write it; else text.
        """
        message = f"`{odd.brief}` in {odd.cell} is no value that the game knows, so the whole column is text"
        hint = f"write it like `3`, `yes` or `2 wood, 1 clay`, or state a type in a line like {self.reader.line('int')}"
        likeliest = self._likeliest_types() if self.name in self.program.mentions.computed else []
        fitting = [type for type in likeliest if not any(self.reader.failures(type))]
        if not fitting:
            wrong = _as_one(self.reader.failures(likeliest[0])) if likeliest else []
            return TextType(wrong[0] if wrong else Problem("bad-cell", message, odd, hint))
        kind, *others = dict.fromkeys(required(item_of(type)) for type in fitting)
        if isinstance(kind, MemberType) and others:
            message = f"the column `{self.name}` could hold members of {kind} or of {others[0]}"
            return TextType(Problem("ambiguous", message, odd, f"say which, as in {self.reader.line(fitting[0])}"))
        type, values = fitting[0], self.reader.values(fitting[0]).values()
        if isinstance(type, IntType):
            type = IntType(min(values), max(values))
        elif isinstance(type, OptionalType) and None not in values:
            type = type.item
        return _with_gaps(type) if has_gaps else type

    def _likeliest_types(self) -> list[Type]:
        """The types as which the most of the first cells can be read. The column's own kind is the last resort."""
        cells = list(
            {each.text: each for each in self.reader.cells if not cell_text.is_placeholder(each.text)}.values()
        )
        others = [MemberType(kind) for kind in self.program.known_kinds() if kind.span and kind is not self.kind]

        def scored(members: list[MemberType]) -> dict[Type, int]:
            types: list[Type] = [CollectionType(Shape.BAG, each) for each in members]
            if self.name not in self.program.mentions.bags or not types:
                types = [INT, BOOL, *map(optional, members), *types]
            return {type: sum(bool(self.reader.loosely(cell, type)) for cell in cells[:_SAMPLE]) for type in types}

        scores = max(scored(others), scored([MemberType(self.kind)]), key=lambda each: max(each.values()))
        best = max(scores.values())
        if scores.get(BOOL) == best and self.name in self.program.mentions.conditions:
            return [BOOL]
        if scores.get(INT) == best:
            return [INT] if best or not cells else []
        return [type for type in scores if scores[type] == best]


def _with_gaps(type: Type) -> Type:
    """The type of a column that has empty cells too."""
    if isinstance(type, IntType):
        return IntType(min(type.low, 0), max(type.high, 0))
    return optional(type) if isinstance(type, MemberType | PolyominoType) else unsized(type)


def _is_drawn(cell: tree.Cell) -> bool:
    """Whether a cell draws a shape, with or without quotes."""
    return polyominoes.is_drawing(cell.text.strip(QUOTES))


def _as_one(problems: Iterable[Problem]) -> list[Problem]:
    """A spreadsheet's column has one message, however many cells are wrong."""
    found = list(problems)
    others = f"; nor {'is 1 more cell' if len(found) == 2 else f'are {len(found) - 1:,} more cells'} of the column"
    return [evolve(first, message=first.message + others * bool(found[1:])) for first in found[:1]]


class _CellReader:
    """Evaluates a column's filled cells: as expressions, or else, in a spreadsheet, as people write a known type."""

    def __init__(self, program: Program, name: str, heading: str | None, cells: list[tree.Cell]) -> None:
        self.program = program
        self.name = name
        self.heading = heading
        self.cells = cells

    def line(self, type: object) -> str:
        return line_for(self.name, self.heading or self.name, type)

    def values(self, type: Type) -> dict[int, Value]:
        """The value of each cell, by its `id`."""
        try:
            return dict(try_each(lambda cell: (id(cell), self.read(cell, type).value), self.cells))
        except CompileError as failure:
            in_sheet = _as_one(each for each in failure.problems if each.span.cell)
            raise CompileError(*in_sheet, *(each for each in failure.problems if not each.span.cell)) from None

    def failures(self, type: Type) -> Iterator[Problem]:
        """Why cells are not plainly of a type that is not stated."""
        for cell in self.cells:
            try:
                self.read(cell, type, is_stated=False)
            except CompileError as failure:
                yield from failure.problems[:1]

    def read(self, cell: tree.Cell, type: Type | None, is_stated: bool = True) -> Constant:
        if cell.span.cell and type and required(type) == TEXT:
            quoted = cell.value.parts if isinstance(cell.value, tree.Text) else ()
            text = quoted[0] if len(quoted) == 1 and isinstance(quoted[0], str) else cell.text
            return Constant(text, type=type, span=cell.span)
        if cell.span.cell and type and required(type) == POLYOMINO and polyominoes.is_drawing(cell.text):
            return Constant(polyominoes.read(cell.text), type=type, span=cell.span)
        try:
            return self._evaluate(self._member_named(cell) or self._with_icons(cell) or cell.value, cell, type)
        except CompileError as failure:
            if not (type and cell.span.cell and failure.problems):
                raise
            if node := self.loosely(cell, type, is_stated):
                return self._evaluate(node, cell, type)
            # `X.O` is a slip in a shape, and no field.
            is_field = isinstance(cell.value, tree.Attribute) and required(type) != POLYOMINO
            if (is_field or isinstance(cell.value, tree.Items | tree.Counts | tree.Call)) and is_stated:
                raise
            raise self._unreadable(cell, type) from None

    def _evaluate(self, node: tree.Expression | None, cell: tree.Cell, type: Type | None) -> Constant:
        if node is None:
            raise error("bad-cell", f"`{cell.span.brief}` in {cell.span.cell} is not a value", cell.span)
        context = Context(self.program)
        found = context.value(node, type) if type else context.check(node)
        value = context.evaluate(found)
        exact = IntType(value, value) if isinstance(found.type, IntType) else found.type
        return Constant(value, type=type or exact, span=cell.span)

    def _member_named(self, cell: tree.Cell) -> tree.Name | None:
        """The member that a spreadsheet's cell names loosely: `Town Hall` stands for `town_hall`."""
        if not cell.span.cell or not (cell.value is None or isinstance(cell.value, tree.Name)):
            return None
        if cell.text in self.program.outline.names or self.program.kinds_with(cell.text):
            return None
        name = cell_text.name_from_text(cell.text)
        known = self.program.kinds_with(name) or name in self.program.seats.indexes
        return tree.Name(name, span=cell.span) if known else None

    def _with_icons(self, cell: tree.Cell) -> tree.Text | None:
        """A text in which members such as `{wood}` stay as they are written, for a face to draw."""
        if cell.span.cell or not isinstance(cell.value, tree.Text):
            return None
        parts = []
        for part in cell.value.parts:
            match part:
                case str():
                    parts.append(part)
                case tree.Name(name) if name not in self.program.outline.names:
                    if not self.program.kinds_with(name):
                        Context(self.program).check(part)  # A name that nothing has gets its own message.
                    parts.append(f"{{{name}}}")
                case tree.Attribute(tree.Name(kind), tree.Name(name)) if kind in (
                    each.name for each in self.program.kinds_with(name)
                ):
                    parts.append(f"{{{kind}.{name}}}")
                case _:
                    return None
        return evolve(cell.value, parts=("".join(parts),))

    def loosely(self, cell: tree.Cell, type: Type, is_stated: bool = True) -> tree.Expression | None:
        """The expression that a cell of a known type stands for, such as `3` for `$3`."""
        text, span = cell.text, cell.span

        match required(type):
            case MemberType(kind) if name := cell_text.read_member(text, kind.indexes, kind.name):
                return _member(kind, name, span)
            case _ if isinstance(type, OptionalType) and cell_text.is_placeholder(text):
                return tree.Keyword("none", span=span)
            case BoolType() if (truth := cell_text.read_bool(text)) is not None:
                return tree.Keyword("true" if truth else "false", span=span)
            case IntType() if cell_text.is_placeholder(text):
                # Beside a 0, a dash may well mean something else.
                is_zero = is_stated or text.lower() == "free" or not self._has_zero
                return tree.Number(0, span=span) if is_zero else None
            case IntType() if (amount := self._amounts.get(text)) and abs(amount.value) <= INT.high:
                return tree.Number(amount.value, span=span) if is_stated or not amount.is_ambiguous else None
            case CollectionType(shape, MemberType(kind)):
                items = cell_text.read_items(text, kind.indexes, kind.name)
                return None if items is None else _collection(shape, kind, items, span)
        return None

    @cached_property
    def _amounts(self) -> dict[str, cell_text.Amount | None]:
        texts = [cell.text for cell in self.cells if cell.span.cell]
        # These are more likely shown to three decimal places than all whole thousands.
        if all(each.endswith(".000") for each in texts):
            return {}
        return dict(zip(texts, cell_text.read_amounts(texts, self.name == "copies"), strict=True))

    @cached_property
    def _has_zero(self) -> bool:
        return any(each and not each.value for each in self._amounts.values())

    def _unreadable(self, cell: tree.Cell, type: Type) -> CompileError:
        """The error for a cell that is nothing of its column's type, with a form that is read."""
        item = required(item_of(type))
        members = item.kind.members if isinstance(item, MemberType) else ()
        match required(type):
            case _ if cell_text.is_error(cell.text):
                hint = "this formula has no value; mend it in a spreadsheet program, which calculates it, and save"
            case IntType() if cell_text.is_placeholder(cell.text):
                hint = f"others are 0; if this is 0 too, add the line {self.line('int')}; if not, {self.line('int?')}"
            case IntType() if self._amounts.get(cell.text):
                hint = f"if its mark parts thousands, say that it is whole with the line {self.line('int')}"
            case IntType() if cell_text.read_amount(cell.text):
                hint = "its unit is not that of the rest of the column; write it as a whole number, such as `3`"
            case IntType():
                hint = "write one whole number, such as `3`, `$3` or `3 VP`, or `-` for 0"
            case PolyominoType():
                hint = f"{polyominoes.why_not(cell.text.strip(QUOTES))}; {HOW_TO_DRAW}"
            case BoolType():
                hint = "write `yes` or `no`, `TRUE` or `FALSE`, or `x` or nothing"
            case CollectionType() if members:
                hint = f"write members of {item} in full, such as `2 {members[0]}, 1 {members[-1]}`, or `-` for none"
            case _:
                hint = (
                    did_you_mean(cell_text.name_from_text(cell.text), members)
                    or f"to keep it as text, write {self.line('text')}"
                )
        message = f"`{cell.span.brief}` in {cell.span.cell} is not {describe(required(type))}"
        return error("bad-cell", message, cell.span, hint)


def _member(kind: Kind, name: str, span: Span) -> tree.Expression:
    return tree.Attribute(tree.Name(kind.name, span=span), tree.Name(name, span=span), span=span)


def _collection(shape: Shape, kind: Kind, items: list[tuple[str, int]], span: Span) -> tree.Expression | None:
    """Members, each with a number of copies, written out; None if a set would lose some."""
    if shape is Shape.BAG and items:
        totals: Counter[str] = Counter()
        for name, number in items:
            totals[name] += number
        pairs = tuple((_member(kind, name, span), tree.Number(total, span=span)) for name, total in totals.items())
        return tree.Counts(pairs, span=span) if totals.total() <= INT.high else None
    if sum(number for _, number in items) > _MAX_LISTED:
        return None
    names = [name for name, number in items for _ in range(number)]
    if shape is Shape.SET and len(set(names)) < len(names):
        return None
    return tree.Items(
        "[" if shape is Shape.LIST else "{", tuple(_member(kind, name, span) for name in names), span=span
    )
