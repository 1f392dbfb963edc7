"""One sheet as a grid of texts, and which sheet of a workbook that is."""

import re
import sys
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import islice

from attrs import evolve, frozen

from rulewright.diagnostics import Source, Span, did_you_mean, series
from rulewright.sheets import headers
from rulewright.sheets.cell_text import name_from_text, read_amount, singulars
from rulewright.sheets.headers import Field, Record
from rulewright.sheets.workbooks import is_workbook, sheets_of
from rulewright.syntax import quoted_text, tree
from rulewright.syntax.expressions import refuse
from rulewright.syntax.reader import Reader

# A row that is blank, or only a line drawn across the table.
_RULE = re.compile("|[-=*~`]{3,}")


@frozen(eq=False)
class Row:
    """A row with its number from 1, and a text for each heading. Its `name` is None if no column has names."""

    number: int
    written: Record
    texts: list[str]
    is_apart: bool  # A blank row is above it.
    name: str | None = None

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.texts))

    @cached_property
    def figures(self) -> dict[int, int]:
        return {at: amount.value for at, text in enumerate(self.texts) if text and (amount := read_amount(text))}

    @property
    def label(self) -> str:
        return " ".join((self.name or next(field.text for field in self.written if field.text)).split())

    @property
    def marks(self) -> list[str]:
        """The texts by which a line picks the row: its name, even an empty one, or else its first cell."""
        return ["", self.label] if self.name == "" else [self.label]


class Sheet:
    """A sheet's header, the rows under it that are not blank, and the place of the column that is `named`."""

    def __init__(self, source: Source, kind: str, lines: tuple[tree.Heading, ...]) -> None:
        self.reader, self.kind, self.lines = Reader(source), kind, lines
        self.is_workbook = is_workbook(source.name)
        delimiter, number = headers.find_header(source, kind, lines)
        records = list(enumerate(headers.records(self.reader, delimiter), 1))
        self.has_header = bool(number)
        if number:
            written = records[number - 1][1]
        else:
            width = max(at + 1 for _, fields in records for at, field in enumerate(fields) if field.text)
            written = [Field(column_letters(at), 0, 0) for at in range(width)]
        self.headings = [field.text for field in written]
        self.header = Row(number or 1, written, self.headings, False)
        self.rows: list[Row] = []
        is_apart = False
        for each in records[number:]:
            row = self._row(*each, is_apart)
            is_apart = bool(_RULE.fullmatch("".join(row.texts))) and not self.overflows(row)
            if not is_apart and not (number and [field.text for field in row.written] == self.headings):
                self.rows.append(row)
        self.stated = list(self._stated())
        self.named, self._has_named_heading = self._name_column()
        if self.named is not None:
            self.rows = [evolve(row, name=row.texts[self.named]) for row in self.rows]

    @property
    def free_headings(self) -> list[str]:
        """The headings, but for those that a line quotes and that of the names, which are empty."""
        taken = {at for at, _ in self.stated} | {self.named if self._has_named_heading else None}
        return ["" if at in taken else text for at, text in enumerate(self.headings)]

    @property
    def has_doubtful_header(self) -> bool:
        return headers.may_be_data(self.first_row.texts, self.columns(), self.kind)

    @property
    def first_row(self) -> Row:
        return self.header if self.has_header else self.rows[0]

    def columns(self) -> list[list[str]]:
        return [[row.texts[at] for row in self.rows] for at in range(len(self.headings))]

    def _row(self, number: int, written: Record, is_apart: bool) -> Row:
        missing = max(0, len(self.headings) - len(written))
        self.reader.budget.spend(missing, Span(self.reader.source, written[0].start, written[0].end))
        texts = [field.text if heading else "" for field, heading in zip(written, self.headings, strict=False)]
        return Row(number, written, texts + [""] * missing, is_apart)

    def overflows(self, row: Row) -> bool:
        """Whether a row is longer than the header, as when an unquoted delimiter has shifted its cells."""
        if len(row.written) <= len(self.headings) or self.is_workbook:
            return False
        return sum(bool(field.text) for field in row.written) > len(row.filled)

    def span(self, row: Row, at: int, column: str | None = None) -> Span:
        start, end = row.written[at][1:] if at < len(row.written) else (row.written[-1].end,) * 2
        return Span(self.reader.source, start, end, f"row {row.number}, column {column or column_letters(at)}")

    def _stated(self) -> Iterator[tuple[int, tree.Heading]]:
        """Each line, with the place of its column. If several have one heading, each line takes the next."""
        for order, line in enumerate(self.lines):
            places = headers.columns_under(line.text, self.headings)
            if not places:
                refuse("bad-table", f"there is no column {line.text}", line.span, f"the last is {self.headings[-1]}")
            earlier = sum(each.text == line.text for each in self.lines[:order])
            yield places[min(earlier, len(places) - 1)], line

    def _name_column(self) -> tuple[int | None, bool]:
        """The place of the names, and whether their heading says that they are. If not, they are a field too."""
        stated = {at for at, _ in self.stated}
        free = ["" if at in stated else text for at, text in enumerate(self.headings)]
        named = sorted(at for at, line in self.stated if line.column.name.name == "name")
        named += [at for at, heading in enumerate(free) if headers.column_name(heading) == "name"]
        if named := named or headers.labelled_names(free, self.columns(), self.kind):
            return named[0], True
        first = headers.unlabelled_names(self.headings, self.columns())
        return None if first in stated else first, False

    def picked(self, lines: Iterable[tree.RowLine], verb: str) -> set[int]:
        """The numbers of the rows that the lines with a verb pick."""
        picked: set[int] = set()
        for each in (each for line in lines if line.verb == verb for each in line.ranges):
            found = self._marked(each.first, each.span)
            if found and (each.onward or each.last is not None):
                last = max(self._marked(sys.maxsize if each.last is None else each.last, each.span), default=0)
                found = [row.number for row in self.rows if found[0] <= row.number <= last]
            picked.update(found)
        return picked

    def _marked(self, mark: int | str, span: Span) -> list[int]:
        if isinstance(mark, int):
            return [mark]
        found = self._by_mark.get(" ".join(mark.split()), [])
        if mark and not found:
            hint = did_you_mean(mark, self._by_mark) or "take it out of this line"
            refuse("bad-table", f"no row has the name {quoted_text(mark)}", span, hint)
        return found

    @cached_property
    def _by_mark(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for row in self.rows:
            for mark in row.marks:
                numbers.setdefault(mark, []).append(row.number)
        return numbers

    def joined(self, numbers: Container[int]) -> list[Row]:
        """The rows, with some mended: the extra cells of a long one are its last, and any other continues the above."""
        rows: list[Row] = []
        for row in self.rows:
            if row.number in numbers and self.overflows(row):
                width = len(self.headings) - 1
                row = self._with_cell(row, row.written[:width], row.written[width], row.written[-1], [])
            elif row.number in numbers and rows:
                above = rows.pop()
                row = self._with_cell(above, above.written[:-1], above.written[-1], row.written[0], row.written[1:])
            rows.append(row)
        return rows

    def _with_cell(self, row: Row, before: Record, first: Field, last: Field, after: Record) -> Row:
        cell = Field(self.reader.source.text[first.start : last.end].strip(), first.start, last.end)
        row = self._row(row.number, [*before, cell, *after], row.is_apart)
        return evolve(row, name=None if self.named is None else row.texts[self.named])


def select_sheet(source: Source, file: tree.Spreadsheet, kind: str) -> tuple[str | None, Source]:
    """The title and the text of the sheet that is read. A file that is no workbook is one sheet, with no title."""
    sheets = sheets_of(source)
    if not sheets:
        if file.sheet is not None:
            refuse("bad-table", f"{source.name} is no workbook, so it has no sheets", file.span, "leave out `sheet`")
        return None, source
    if file.sheet is not None:
        if found := [title for title in sheets if title.casefold() == " ".join(file.sheet.split()).casefold()]:
            return found[0], sheets[found[0]]
        hint = did_you_mean(file.sheet, sheets) or f"it has {series(map(quoted_text, sheets), most=12)}"
        refuse("bad-table", f"{source.name} has no sheet {quoted_text(file.sheet)}", file.span, hint)
    first = next((title for title in sheets if sheets[title].text.strip()), next(iter(sheets)))
    tables = [title for title, each in sheets_of(source, hidden=False).items() if _has_table(each, file.headings)]
    named = [title for title in tables if name_from_text(kind) in singulars(name_from_text(title))]
    if len(named) != 1 and set(tables) - {first}:
        choices = (f"`from {quoted_text(file.path)} sheet {quoted_text(each)}`" for each in sheets if each in tables)
        message = f"{source.name} has the sheets {series(map(quoted_text, sheets), most=12)}, and none is named here"
        refuse("bad-table", message, file.span.first_line, f"write {series(choices, 'or', 5)}")
    title = named[0] if len(named) == 1 else first
    return title, sheets[title]


def _has_table(source: Source, lines: tuple[tree.Heading, ...]) -> bool:
    rows = [[field.text for field in fields] for fields in islice(headers.records(Reader(source), ","), 200)]
    if lines:
        return any(all(headers.columns_under(line.text, row) for line in lines) for row in rows)
    return sum(sum(map(bool, row)) > 1 for row in rows) > 1


def column_letters(index: int) -> str:
    """A spreadsheet's name for the column at an index from 0."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
