"""A sheet as a table of the syntax tree: the columns that are read, and their cells. What is in doubt is refused."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator

from attrs import evolve

from rulewright.diagnostics import Label, Problem, RulesError, Source, Span, series
from rulewright.sheets import headers
from rulewright.sheets.cell_text import is_error, member_name, read_amount
from rulewright.sheets.headers import column_name
from rulewright.sheets.lines import line_for, quoted_heading, row_line
from rulewright.sheets.rows import Doubt, Rows
from rulewright.sheets.sheet import Row, Sheet
from rulewright.syntax import tree
from rulewright.syntax.expressions import ExpressionBuilder, refuse
from rulewright.syntax.keywords import RESERVED
from rulewright.syntax.limits import MAX_NAME_LENGTH, LimitExceeded
from rulewright.syntax.reader import Reader
from rulewright.syntax.tokens import DASHES, TEXT, is_name

_WHOLE_NUMBER = re.compile(rf"'?(?:\+|([-{DASHES}]))?(\d++)(?:[.,](?:0{{1,2}}|0{{4,}}))?")
_WITH_EXPONENT = re.compile(r"[-+]?[\d.,]++[eE][-+]\d++")
# To an accountant, `(5)` is minus five.
_IN_BRACKETS = re.compile(r"\(\d+\)")
_RANGE_OR_DATE = re.compile(rf"\(?[-+]?(\d{{1,18}}+)(?:( *+)[-{DASHES}] *+(\d{{1,18}}+))++\)?")
_TWO_WORDS = re.compile(r"(\w++)\s++(\w++)")
_TEXT = re.compile(TEXT)


def read_table(
    source: Source, file: tree.Spreadsheet, kind: str, read: Container[str], counted: Container[str]
) -> tree.Table:
    """The table of a kind's members in one sheet. Raises `RulesError` or `LimitExceeded`.

    `read` has the names of the fields that the rules read, and `counted` those of the rows whose copies they set.
    """
    return _Builder(Sheet(source, kind, file.headings), file).table(read, counted)


class _Builder:
    def __init__(self, sheet: Sheet, file: tree.Spreadsheet) -> None:
        self.sheet, self.file = sheet, file
        self.columns = sorted(self._columns(), key=lambda pair: pair[0])

    def table(self, read: Container[str], counted: Container[str]) -> tree.Table:
        sheet = self.sheet
        if not sheet.lines and sheet.has_doubtful_header:
            hint = f"if it is, add the line {line_for('name', sheet.first_row.label)}; if not, {line_for('name', 'A')}"
            raise RulesError([self._doubt("this row may be the header, or a member", sheet.first_row, 0, hint)])
        copies = self._find_copies(read)
        rows = Rows(sheet, self.file.rows, copies, counted)
        if rows.doubts:
            raise RulesError(self._doubt_rows(doubt, its_rows) for doubt, its_rows in rows.doubts.items())
        named = (line.column for at, line in sheet.stated if (at, line.column.name.name) == (sheet.named, "name"))
        stated = (evolve(column, heading=sheet.headings[sheet.named or 0]) for column in named)
        name = next(stated, self._column("name", sheet.named))
        cells = (
            (self._name_cell(row, order), *(self._cell(row, *each) for each in self.columns))
            for order, row in enumerate(rows.members, 1)
        )
        places = {sheet.named, *(at for at, _ in self.columns)}
        members = tuple(sorted({row.number for row in rows.members} | sheet.picked(self.file.rows, "join")))
        origin = tree.Extent(
            self.file.sheet,
            members,
            tuple(sorted({row.number for row in sheet.rows}.difference(members))),
            tuple(heading for at, heading in enumerate(sheet.headings) if heading and at not in places),
            sheet.header.number * sheet.has_header,
            tuple(row.number for row in rows.members),
        )
        span = Span(sheet.reader.source, sheet.header.written[0].start, sheet.header.written[-1].end)
        return tree.Table((name, *(column for _, column in self.columns)), tuple(cells), origin, span=span)

    # Columns

    def _columns(self) -> Iterator[tuple[int, tree.Column]]:
        """The columns that are read besides the names, each with its place in a row."""
        sheet = self.sheet
        for at, line in sheet.stated:
            own = None if ":" in line.text or line.column.type else self._own_column(at)
            if (at, line.column.name.name) != (sheet.named, "name"):
                yield at, evolve(line.column, type=own.type if own else line.column.type, heading=sheet.headings[at])
        taken = {"name", *(line.column.name.name for line in sheet.lines)}
        others = {at: column_name(heading) for at, heading in enumerate(sheet.free_headings)}
        uses = Counter(others.values())
        for at, name in others.items():
            # With no lines, nothing says which of two columns is meant.
            if is_name(name) and name not in taken and (sheet.lines or uses[name] == 1):
                taken.add(name)
                if column := self._own_column(at):
                    yield at, column

    def _column(self, name: str, at: int | None) -> tree.Column:
        span = self.sheet.span(self.sheet.header, at or 0)
        return tree.Column(tree.Name(name, span=span), None, None if at is None else self.sheet.headings[at], span=span)

    def _own_column(self, at: int) -> tree.Column | None:
        """A column as its heading describes it."""
        heading = self.sheet.headings[at]
        plain, stated = self._column(column_name(heading), at), heading.partition(":")[2]
        if not stated.strip():
            return plain
        cell = Reader(Source(plain.span.file, f"{plain.name.name}:{stated}"), self.sheet.reader.budget)
        try:
            parsed = cell.read_fragment("column", 0, len(cell.source.text))
            return evolve(plain, type=ExpressionBuilder(cell, plain.span).build(parsed).type)
        except RulesError:
            if self.sheet.lines:
                return None
            hint = f"write it like `cost: bag of Good`, or add the line {line_for(plain.name.name, heading)}"
            refuse("bad-table", "what follows this colon is not a type", plain.span, hint)

    def _find_copies(self, read: Container[str]) -> int | None:
        """The place of the copies. A column that plainly has them becomes `copies`, unless the rules read it."""
        headings = self.sheet.headings
        called = [at for at, column in self.columns if column.name.name == "copies"]
        if called:
            return called[0]
        places, is_plain = headers.copies_columns(self.sheet.free_headings, self.sheet.columns())
        if not places:
            return None
        lines = [line_for("copies", headings[at]) for at in places]
        message = f"{series((quoted_heading(headings[at]) for at in places), 'or', 5)} may be the number of copies"
        other = line_for(column_name(headings[places[0]]) or "number", headings[places[0]])
        hint = f"if so, add the line {series(lines, 'or', 5)}; if not, {other}"
        doubt = self._doubt(message, self.sheet.header, places[0], hint)
        for index, (at, column) in enumerate(self.columns):
            if at in places and column.name.name in read:
                self.columns[index] = at, evolve(column, doubt=doubt)
                return None
        if not is_plain:
            raise RulesError([doubt])
        self.columns = [pair for pair in self.columns if pair[0] != places[0]]
        self.columns.append((places[0], self._column("copies", places[0])))
        return places[0]

    # Cells

    def _name_cell(self, row: Row, order: int) -> tree.Cell:
        text, span = row.name or "", self.sheet.span(row, self.sheet.named or 0, "`name`")
        name = member_name(text, self.sheet.kind) or f"{self.sheet.kind.lower()}_{order}"
        if not is_name(name) or is_error(text):
            hint = "mend its formula" if is_error(text) else f"a name has at most {MAX_NAME_LENGTH} characters"
            refuse("bad-table", f"`{span.brief}` cannot be the name of a member", span, hint)
        return tree.Cell(text or name, tree.Name(name, span=span), span=span)

    def _cell(self, row: Row, at: int, column: tree.Column) -> tree.Cell:
        text, span = row.texts[at], self.sheet.span(row, at, f"`{column.name.name}`")
        return tree.Cell(text, self._value(text, span), span=span)

    def _value(self, text: str, span: Span) -> tree.Expression | None:
        if text.lower() in ("true", "false"):
            text = text.lower()
        elif number := _WHOLE_NUMBER.fullmatch(text):
            text = ("-" if number[1] else "") + "".join(str(unicodedata.digit(digit)) for digit in number[2])
        elif has_exponent(text) and (amount := read_amount(text)):
            text = str(amount.value)
        elif _IN_BRACKETS.fullmatch(text) or is_range_or_date(text):
            return None
        # A cell has no comments: `card #3` is not `card`.
        if not text or ("#" in text and not _TEXT.fullmatch(text)):
            return None
        if (prose := _TWO_WORDS.match(text)) and RESERVED.isdisjoint(prose.groups()):
            return None
        cell = Reader(Source(span.file, text), self.sheet.reader.budget)
        try:
            return ExpressionBuilder(cell, span).read_expression(0, len(text), explain=False)
        except RulesError:
            return None
        except LimitExceeded as stop:
            raise LimitExceeded(evolve(stop.problem, span=span)) from None

    # Doubts

    def _doubt(self, message: str, row: Row, at: int, hint: str) -> Problem:
        here = Label(self.file.span.first_line, "the spreadsheet is read here; lines go under this, after a colon")
        return Problem("bad-table", message, self.sheet.span(row, at), hint, (here,))

    def _doubt_rows(self, doubt: Doubt, rows: list[Row]) -> Problem:
        skip, keep, join = (f"`{row_line(self.sheet, verb, rows)}`" for verb in ("skip", "keep", "join"))
        hint = f"to leave {'them' if rows[1:] else 'it'} out, add the line {skip}; if not, {keep}"
        if doubt is Doubt.SECOND_TABLE:
            hint = f"if it is, add the line `{row_line(self.sheet, 'skip', rows, onward=True)}`; if not, {keep}"
        elif doubt is Doubt.BROKEN:
            hint = f"if it is, add the line {join}; if not, {skip} or {keep}"
        elif doubt is Doubt.OVERFLOW:
            hint = f"quote that cell; or, if it is the last, add the line {join}; or, to ignore the rest, {keep}"
        elif doubt is Doubt.UNCOUNTED:
            hint = f"write a number; or, if there are none, add the line {skip}"
        others = f"; likewise {'rows' if rows[2:] else 'row'} {series((str(row.number) for row in rows[1:]), most=8)}"
        filled = [at for at, field in enumerate(rows[0].written) if field.text]
        message = f"row {rows[0].number} {doubt.value}{others if rows[1:] else ''}"
        return self._doubt(message, rows[0], filled[-1 if doubt is Doubt.OVERFLOW else 0], hint)


def has_exponent(text: str) -> bool:
    """Whether it is a number as a spreadsheet writes a long one. With no sign, `2E1` may as well be a code."""
    return bool(_WITH_EXPONENT.fullmatch(text))


def is_range_or_date(text: str) -> bool:
    """Whether numbers are joined by dashes, but for a plain subtraction such as `10 - 2`."""
    found = _RANGE_OR_DATE.fullmatch(text)
    return found is not None and not (found[2] and int(found[1]) > int(found[3]))
