"""Tables from CSV files and the sheets of workbooks, as designers in any country keep them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice
from typing import NamedTuple

from attrs import evolve

from rulewright.diagnostics import Problem, RulesError, Source, Span, counted, did_you_mean, series
from rulewright.syntax import headers, tree, vocabulary
from rulewright.syntax.cell_text import is_placeholder, member_name, name_from_text, read_amount
from rulewright.syntax.decoding import is_workbook, looks_garbled
from rulewright.syntax.expressions import ExpressionBuilder, refuse
from rulewright.syntax.formatter import quoted_text
from rulewright.syntax.headers import Field, Record, column_name
from rulewright.syntax.keywords import RESERVED
from rulewright.syntax.limits import MAX_NAME_LENGTH, LimitExceeded
from rulewright.syntax.reader import Reader
from rulewright.syntax.tokens import DASHES, TEXT, is_name
from rulewright.syntax.workbooks import sheets_of

_WHOLE_NUMBER = re.compile(rf"'?(?:\+|([-{DASHES}]))?(\d++)(?:[.,](?:0{{1,2}}|0{{4,}}))?")
# To an accountant, `(5)` is minus five.
_IN_BRACKETS = re.compile(r"\(\d+\)")
_RANGE_OR_DATE = re.compile(rf"\(?[-+]?(\d{{1,18}}+)(?:( *+)[-{DASHES}] *+(\d{{1,18}}+))++\)?")
# A row that is blank, or only a line drawn across the table.
_RULE = re.compile("|[-=*~`]{3,}")
_TWO_WORDS = re.compile(r"(\w++)\s++(\w++)")
_TEXT = re.compile(TEXT)


class Row(NamedTuple):
    """A record that is not blank, with its number from 1 and a field for every column."""

    number: int
    fields: Record

    @property
    def filled(self) -> int:
        return sum(bool(field.text) for field in self.fields)


def select_sheet(source: Source, file: tree.Spreadsheet) -> Source:
    """The part of a file that is read: the sheet of a workbook, or all of any other."""
    sheets = sheets_of(source)
    if file.sheet is None:
        return next(iter(sheets.values()), source)
    if not sheets:
        refuse("bad-table", f"{source.name} is no workbook, so it has no sheets", file.span, "leave out `sheet`")
    titles = list(sheets)
    if found := [title for title in titles if title.casefold() == " ".join(file.sheet.split()).casefold()]:
        return sheets[found[0]]
    hint = did_you_mean(file.sheet, titles) or f"it has {series(map(quoted_text, titles), most=12)}"
    refuse("bad-table", f"{source.name} has no sheet {quoted_text(file.sheet)}", file.span, hint)


def parse_csv(
    source: Source, kind: str = "Row", lines: tuple[tree.Heading, ...] = (), legacy: bool = False
) -> tuple[tree.Table | None, list[Problem]]:
    """The table of a kind's members, read as `lines` say; or None and the reasons.

    With `legacy`, a range or a date is a subtraction and fewer rows are totals, as when old saves were played.
    """
    reader = Reader(source)
    try:
        table = Sheet(reader, kind, lines, legacy).table()
    except RulesError as error:
        return None, [*reader.problems, *error.problems]
    except LimitExceeded as stop:
        return None, [*reader.problems, stop.problem]
    return (None if reader.problems else table), reader.problems


def line_for(name: str, heading: str, type: object = None) -> str:
    """The line that gives the column under a heading a name and a type, as a hint shows it."""
    return f"`{declarable(name, 'column')}{f': {type}' if type else ''} = {quoted_heading(heading)}`"


def declarable(name: str, prefix: str) -> str:
    """A name that a rules file can declare: `end` becomes `end_`, and `2nd` takes the prefix."""
    if name in RESERVED:
        return f"{name}_"
    return name if is_name(name) else f"{prefix}_{name[:50]}".removesuffix("_")


def quoted_heading(heading: str) -> str:
    return quoted_text(" ".join(heading.split()))


class Sheet:
    """One spreadsheet's header and rows, on their way to a table."""

    def __init__(self, reader: Reader, kind: str, lines: tuple[tree.Heading, ...], legacy: bool = False) -> None:
        self._reader, self._kind, self._lines, self._legacy = reader, kind, lines, legacy
        self._warnings: list[Problem] = []
        delimiter, number = headers.find_header(reader.source, kind, lines)
        records: Iterator[tuple[int, Record]] = enumerate(headers.records(reader, delimiter), 1)
        self.has_header = bool(number)
        if number:
            self._header = Row(*next(islice(records, number - 1, None)))
        else:
            every = list(records)
            width = max(at + 1 for _, fields in every for at, field in enumerate(fields) if field.text)
            self._header, records = Row(1, [Field(column_letters(at), 0, 0) for at in range(width)]), iter(every)
        self.headings = [field.text for field in self._header.fields]
        self.rows = list(self._filled_rows(records, delimiter))

    def _filled_rows(self, records: Iterator[tuple[int, Record]], delimiter: str) -> Iterator[Row]:
        source, width = self._reader.source, len(self.headings)
        for number, fields in records:
            row, texts = Row(number, fields), [field.text for field in fields]
            if _RULE.fullmatch("".join(texts)) or (texts == self.headings and self.has_header):
                continue
            stray = [at for at, text in enumerate(texts) if text and (at >= width or not self.headings[at])]
            # In a row that is longer than the header, an unquoted delimiter has shifted the cells.
            if stray and len(fields) > width and not is_workbook(source.name):
                hint = f"name the column; or, if a cell before this one holds a {delimiter!r}, put that cell in quotes"
                self._reader.report(
                    Problem("bad-table", "this cell's column has no name", self._span(row, stray[0]), hint)
                )
                continue
            self._reader.budget.spend(max(0, width - len(fields)), Span(source, fields[0].start, fields[0].end))
            missing = Field("", fields[-1].end, fields[-1].end)
            row = Row(
                number, [fields[at] if at < len(fields) and self.headings[at] else missing for at in range(width)]
            )
            if row.filled:
                yield row

    def table(self) -> tree.Table:
        columns = self._columns()
        named = self._name_column(columns)
        rows = self.member_rows(named, any(line.column.name.name == "name" for line in self._lines))
        if named is None:
            name = tree.Name("name", span=self._span(self._header, 0))
            columns.insert(0, (None, tree.Column(name, None, span=name.span)))
        cells = [
            tuple(
                self._name_cell(row, at, order) if column.name.name == "name" else self._cell(row, at or 0, column)
                for at, column in columns
            )
            for order, row in enumerate(rows, 1)
        ]
        name_at = [column.name.name for _, column in columns].index("name")
        self._doubt_names([row[name_at] for row in cells])
        self._doubt_copies(columns, rows)
        self._doubt_header()
        read = {at for at, _ in columns}
        return tree.Table(
            tuple(column for _, column in columns),
            tuple(cells),
            tuple(heading for at, heading in enumerate(self.headings) if heading and at not in read),
            tuple(self._warnings),
            span=Span(self._reader.source, self._header.fields[0].start, self._header.fields[-1].end),
        )

    # Columns

    def _columns(self) -> list[tuple[int | None, tree.Column]]:
        """The columns that are read, in the sheet's order, each with its place in a row."""
        columns = list(self._stated_columns())
        stated, taken = {at for at, _ in columns}, {column.name.name for _, column in columns}
        others = {at: column_name(text) for at, text in enumerate(self.headings) if at not in stated}
        uses = Counter(others.values())
        for at, name in others.items():
            # With no lines, nothing says which of two columns is meant.
            if is_name(name) and name not in taken and (self._lines or uses[name] == 1 or name in ("name", "copies")):
                taken.add(name)
                if uses[name] > 1 and name in ("name", "copies"):
                    self._doubt_column(name, [each for each in others if others[each] == name])
                if column := self._own_column(at):
                    columns.append((at, column))
        return [*sorted(columns, key=lambda pair: pair[0])]

    def _stated_columns(self) -> Iterator[tuple[int, tree.Column]]:
        quotes = Counter(line.text for line in self._lines)
        seen: Counter[str] = Counter()
        for line in self._lines:
            places = headers.columns_under(line.text, self.headings)
            if not places:
                refuse("bad-table", f"there is no column {line.text}", line.span, f"the last is {self.headings[-1]}")
            at, column = places[min(seen[line.text], len(places) - 1)], line.column
            seen[line.text] += 1
            if quotes[line.text] < len(places):
                message = f"{len(places)} columns have this heading, and the first is read"
                self._warning(
                    "doubtful-column", message, line.span, "each further line that quotes it reads the next one"
                )
            if ":" not in line.text and not column.type and (own := self._own_column(at)):
                column = evolve(column, type=own.type)
            yield at, evolve(column, heading=self.headings[at])

    def _own_column(self, at: int) -> tree.Column | None:
        """A column as its heading describes it."""
        heading, span = self.headings[at], self._span(self._header, at)
        name, stated = tree.Name(column_name(heading), span=span), heading.partition(":")[2]
        if not stated.strip():
            return tree.Column(name, None, heading, span=span)
        cell = Reader(Source(span.file, f"{name.name}:{stated}"), self._reader.budget)
        try:
            column: tree.Column = ExpressionBuilder(cell, span).build(
                cell.read_fragment("column", 0, len(cell.source.text))
            )
        except RulesError:
            if self._lines:
                return None
            hint = f"write it like `cost: bag of Good`, or add the line {line_for(name.name, heading)}"
            refuse("bad-table", "what follows this colon is not a type", span, hint)
        return evolve(column, heading=heading)

    def _name_column(self, columns: list[tuple[int | None, tree.Column]]) -> int | None:
        """The place of the names, if there are any. A column that is found to hold them is put among `columns`."""
        if named := [at for at, column in columns if column.name.name == "name"]:
            return named[0]
        stated = {at for at, column in columns if not column.span.cell}
        texts = [[row.fields[at].text for row in self.rows] for at in range(len(self.headings))]
        free = ["" if at in stated else text for at, text in enumerate(self.headings)]
        if places := headers.labelled_names(free, texts, self._kind):
            at = places[0]
            columns[:] = [pair for pair in columns if pair[0] != at]
            if len(places) > 1:
                self._doubt_column("name", places)
        elif (guess := headers.unlabelled_names(self.headings, texts)) is None or guess in stated:
            return None
        else:
            at = guess
        span = self._span(self._header, at)
        columns.insert(0, (at, tree.Column(tree.Name("name", span=span), None, self.headings[at], span=span)))
        return at

    # Rows

    def member_rows(self, named: int | None, drops_nameless: bool) -> list[Row]:
        """The rows but for a total, and for notes, which have no name and few cells."""
        rows = self.rows
        if self._is_total(rows, named):
            self._doubt_rows(rows[-1:], "adds up the others, so it is left out", "rename it if it is a member")
            rows = rows[:-1]
        fills = sorted(row.filled for row in rows if named is None or row.fields[named].text)
        usual = fills[len(fills) // 2] if fills else 0
        if named is not None and (nameless := [row for row in rows if not row.fields[named].text]):
            if full := [row for row in nameless if 2 * row.filled > usual and not (drops_nameless and fills)]:
                hint = f"name it; or, to leave such rows out, add the line {line_for('name', self.headings[named])}"
                message = "this row has no name" + (f", nor have {len(full) - 1:,} more" if full[1:] else "")
                refuse("bad-table", message, self._span(full[0], named, "`name`"), hint)
            self._doubt_rows(nameless, "has no name, so it is left out", "name it if it is a member")
            rows = [row for row in rows if row.fields[named].text]
        if odd := [
            row for row in rows if (row.filled == 1 and usual > 2) or self._label(row, named) in vocabulary.TOTALS
        ]:
            hint = "it is read as a member; to leave it out, add a line such as `set its_name.copies = 0`"
            self._doubt_rows(odd, "looks more like a heading or a total than a member", hint)
        return rows

    def _label(self, row: Row, named: int | None) -> str:
        text = row.fields[named].text if named is not None else ""
        return name_from_text(text or next(field.text for field in row.fields if field.text))

    def _is_total(self, rows: list[Row], named: int | None) -> bool:
        """Whether the last row is labelled as a total, or not at all, and sums a column."""
        if len(rows) < 3 or self._legacy:
            return False
        if self._label(rows[-1], named) not in vocabulary.TOTALS and (
            rows[-1].fields[named or 0].text or named is None
        ):
            return False
        for fields in zip(*(row.fields for row in rows), strict=True):
            *numbers, last = (amount.value if (amount := read_amount(field.text)) else 0 for field in fields)
            if last and last == sum(numbers):
                return True
        return False

    # Cells

    def _name_cell(self, row: Row, at: int | None, order: int) -> tree.Cell:
        text, span = "" if at is None else row.fields[at].text, self._span(row, at or 0, "`name`")
        name = member_name(text, self._kind) or f"{self._kind.lower()}_{order}"
        if not is_name(name):
            hint = f"a name has at most {MAX_NAME_LENGTH} characters"
            self._reader.report(Problem("bad-table", f"`{span.brief}` cannot be the name of a member", span, hint))
        return tree.Cell(text or name, tree.Name(name, span=span), span=span)

    def _cell(self, row: Row, at: int, column: tree.Column) -> tree.Cell:
        text, span = row.fields[at].text, self._span(row, at, f"`{column.name.name}`")
        return tree.Cell(text, self._value(text, span), span=span)

    def _value(self, text: str, span: Span) -> tree.Expression | None:
        if text.lower() in ("true", "false"):
            text = text.lower()
        elif number := _WHOLE_NUMBER.fullmatch(text):
            text = ("-" if number[1] else "") + "".join(str(unicodedata.digit(digit)) for digit in number[2])
        elif _IN_BRACKETS.fullmatch(text) or (_is_range_or_date(text) and not self._legacy):
            return None
        # A cell has no comments: `card #3` is not `card`.
        if not text or ("#" in text and not _TEXT.fullmatch(text)):
            return None
        if (prose := _TWO_WORDS.match(text)) and RESERVED.isdisjoint(prose.groups()):
            return None
        cell = Reader(Source(span.file, text), self._reader.budget)
        try:
            return ExpressionBuilder(cell, span).read_expression(0, len(text), explain=False)
        except RulesError:
            return None
        except LimitExceeded as stop:
            raise LimitExceeded(evolve(stop.problem, span=span)) from None

    def _span(self, row: Row, at: int, column: str | None = None) -> Span:
        place = f"row {row.number}, column {column or column_letters(at)}"
        return Span(self._reader.source, row.fields[at].start, row.fields[at].end, place)

    # Doubts

    def _warning(self, code: str, message: str, span: Span, hint: str) -> None:
        self._warnings.append(Problem(code, message, span, hint, severity="warning"))

    def _doubt_header(self) -> None:
        span, first = self._span(self._header, 0), self.headings[0]
        if not self._lines and not self.has_header:
            message = "no row looks like a header, so every row is read, and the columns are called `a`, `b` and so on"
            hint = f"name them by letter, as in {line_for('name', first)}; or quote a heading, if there are some"
            self._warning("doubtful-column", message, span, hint)
        elif not self._lines and headers.may_be_data(self.headings, [row.fields for row in self.rows], self._kind):
            hint = f"if it is, say so with a line such as {line_for('name', first)}; if not, put one above it"
            self._warning("doubtful-row", f"row {self._header.number} is taken to be the header", span, hint)

    def _doubt_column(self, name: str, places: list[int]) -> None:
        first, second = (self.headings[at] for at in places[:2])
        candidates = series((quoted_heading(self.headings[at]) for at in places), "or", 5)
        message = f"{candidates} could be `{name}`; the first is read"
        hint = f"say which with the line {line_for(name, first)} or {line_for(name, second)}"
        self._warning("doubtful-column", message, self._span(self._header, places[0]), hint)

    def _doubt_rows(self, rows: list[Row], complaint: str, hint: str) -> None:
        others = f"; likewise {'rows' if rows[2:] else 'row'} {series((str(row.number) for row in rows[1:]), most=8)}"
        at = next(at for at, field in enumerate(rows[0].fields) if field.text)
        message = f"row {rows[0].number} {complaint}{others if rows[1:] else ''}"
        self._warning("doubtful-row", message, self._span(rows[0], at), hint)

    def _doubt_names(self, cells: list[tree.Cell]) -> None:
        if garbled := next((cell for cell in cells if looks_garbled(cell.text)), None):
            message = f"`{garbled.span.brief}` looks garbled, as if the file were in another encoding"
            self._warning(
                "doubtful-encoding", message, garbled.span, "save the spreadsheet as CSV in UTF-8, or as .xlsx"
            )
        rows: dict[str, list[tree.Cell]] = {}
        for cell in cells:
            assert isinstance(cell.value, tree.Name)
            rows.setdefault(cell.value.name, []).append(cell)
        if repeated := [name for name in rows if rows[name][1:]]:
            name, more = repeated[0], len(repeated) - 1
            message = (
                f"{len(rows[name])} rows are called `{name}`, so their members are numbered: `{name}_1`, `{name}_2`"
            )
            hint = 'if another column tells them apart, add a line such as `name = "Code"`'
            self._warning(
                "repeated-name",
                message + f"; likewise {counted(more, 'more name')}" * bool(more),
                rows[name][1].span,
                hint,
            )

    def _doubt_copies(self, columns: list[tuple[int | None, tree.Column]], rows: list[Row]) -> None:
        for at in (at or 0 for at, column in columns if column.name.name == "copies"):
            texts = [row.fields[at].text for row in rows]
            worded = (any(map(str.isalpha, text)) and is_placeholder(text) for text in texts)
            if unsure := list(compress(rows, worded)):
                self._doubt_rows(unsure, "gives no number of copies, so it makes no member", "write a number, or `-`")
            return
        settled = {at for at, column in columns if not column.span.cell or column.name.name == "name"}
        for at, heading in enumerate(self.headings):
            texts = [row.fields[at].text for row in rows]
            if at not in settled and set(texts) - {"", "1"} and headers.looks_like_copies(heading, texts):
                message = f"{quoted_heading(heading)} looks like a number of copies, but each row is read as one member"
                hint = f"to make it so, add the line {line_for('copies', heading)}"
                self._warning("unread-copies", message, self._span(self._header, at), hint)
                return


def _is_range_or_date(text: str) -> bool:
    """Whether numbers are joined by dashes, but for a plain subtraction such as `10 - 2`."""
    found = _RANGE_OR_DATE.fullmatch(text)
    return found is not None and not (found[2] and int(found[1]) > int(found[3]))


def column_letters(index: int) -> str:
    """A spreadsheet's name for the column at an index from 0."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
