"""Tables from CSV files, as spreadsheets in any country save them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax import tree
from rulewright.syntax.expressions import ExpressionBuilder, refuse
from rulewright.syntax.keywords import CONSTANTS, RESERVED
from rulewright.syntax.limits import LimitExceeded
from rulewright.syntax.reader import Reader
from rulewright.syntax.tokens import DASHES, TEXT, is_name

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_TOTALS = ("total", "totals", "grand_total", "sum")
_APOSTROPHES = "'\u2019"
_WHOLE_NUMBER = re.compile(rf"'?(?:\+|([-{DASHES}]))?(\d++)(?:[.,](?:0{{1,2}}|0{{4,}}))?")
# To an accountant, `(5)` is minus five.
_IN_BRACKETS = re.compile(r"\(\d+\)")
_TWO_WORDS = re.compile(r"(\w++)\s++(\w++)")
_TEXT = re.compile(TEXT)


class _Field(NamedTuple):
    text: str
    start: int
    end: int


def name_from_text(text: str) -> str:
    """A name for free text: `King's Road` is `kings_road`. It may be empty or start with a digit."""
    letters = (letter if f"_{letter}".isidentifier() else " " for letter in text.lower() if letter not in _APOSTROPHES)
    return "_".join("".join(letters).split())


def parse_csv(source: Source) -> tuple[tree.Table | None, list[Problem]]:
    """The table, or None and the reasons. It starts at the first row that has a `name` cell."""
    reader = Reader(source)
    try:
        table = _read(reader)
    except RulesError as error:
        return None, [*reader.problems, *error.problems]
    except LimitExceeded as stop:
        return None, [*reader.problems, stop.problem]
    return (None if reader.problems else table), reader.problems


def _read(reader: Reader) -> tree.Table:
    source = reader.source
    delimiter, header_row = _find_header(source)
    records = islice(enumerate(_records(reader, delimiter), 1), header_row - 1, None)
    _, headings = next(records)
    columns: dict[int, tree.Column] = {}
    for at, heading in enumerate(headings):
        if heading.text:
            span = _span(source, heading, header_row, column_letters(at))
            columns[at] = _column(reader, heading.text, span)
    rows = []
    for number, fields in records:
        texts = [field.text for field in fields]
        if not any(texts) or texts == [heading.text for heading in headings]:
            continue
        reader.budget.spend(max(0, len(columns) - len(fields)), Span(source, fields[0].start, fields[0].end))
        missing = _Field("", fields[-1].end, fields[-1].end)
        try:
            _check_width(source, fields, number, columns, delimiter)
            row = [_cell(reader, fields[at] if at < len(fields) else missing, number, columns[at]) for at in columns]
            rows.append(tuple(row))
        except RulesError as error:
            reader.report(error.problems[0])
    _check_for_totals(rows, list(columns.values()))
    span = Span(source, headings[0].start, headings[-1].end)
    return tree.Table(tuple(columns.values()), tuple(rows), span=span)


def _records(reader: Reader, delimiter: str) -> Iterator[list[_Field]]:
    """Splits a CSV file into fields with their offsets, which the standard library's reader does not give."""
    text, mark = reader.source.text, re.escape(delimiter)
    pattern = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *+(?=[{mark}\n]|\Z)|([^{mark}\n]*+))([{mark}\n]|\Z)')
    fields: list[_Field] = []
    for match in pattern.finditer(text):
        quoted, bare, ending = match.groups()
        group = 2 if quoted is None else 1
        start = match.start(group)
        reader.budget.spend(1, Span(reader.source, start, match.end(group)))
        if quoted is None and bare.startswith('"') and bare.count('"') % 2:
            hint = 'close it with `"`; inside quotes, a quote is written twice'
            refuse("unclosed", "this cell's quote is never closed", Span(reader.source, start, start + 1), hint)
        content = bare.strip() if quoted is None else quoted.replace('""', '"').strip()
        fields.append(_Field(content, start, start + len(match[group].rstrip())))
        if ending != delimiter:
            yield fields
            fields = []
        if not ending:
            return


def _find_header(source: Source) -> tuple[str, int]:
    """The delimiter and the row, from 1, that give a `name` cell the most company."""
    found: list[tuple[int, int, str]] = []
    for delimiter in _DELIMITERS:
        with suppress(RulesError):
            for number, fields in enumerate(islice(_records(Reader(source), delimiter), _ROWS_ABOVE_HEADER), 1):
                names = [name_from_text(field.text.partition(":")[0]) for field in fields if field.text]
                if "name" in names and len(names) > 1 and all(_is_heading(field.text) for field in fields):
                    found.append((2, -number, delimiter))
                    break
                if "name" in names:
                    found.append((1 if len(names) > 1 else 0, -number, delimiter))
    if not found:
        first = len(source.text) - len(source.text.lstrip())
        span = Span(source, first, first + len(source.text[first:].partition("\n")[0]))
        message = f"{source.name} has no header with a `name` column" if span.text else f"{source.name} is empty"
        refuse("bad-table", message, span, "the first row names the columns, such as `name,cost,points`")
    _, row, delimiter = max(found, key=lambda candidate: candidate[:2])
    return delimiter, -row


def _is_heading(text: str) -> bool:
    return not text or is_name(name_from_text(text.partition(":")[0]))


def _check_width(
    source: Source, fields: list[_Field], row: int, columns: dict[int, tree.Column], delimiter: str
) -> None:
    for at, field in enumerate(fields):
        if field.text and at not in columns:
            hint = f"name the column; or, if a cell before this one holds a {delimiter!r}, put that cell in quotes"
            refuse("bad-table", "this cell's column has no name", _span(source, field, row, column_letters(at)), hint)


def _check_for_totals(rows: list[tuple[tree.Cell, ...]], columns: list[tree.Column]) -> None:
    """Refuses a last row that sums a column, which would otherwise become a member unnoticed."""
    name_at = [column.name.name for column in columns].index("name")
    if len(rows) < 3 or name_from_text(rows[-1][name_at].text) not in _TOTALS:
        return
    for cells in zip(*rows, strict=True):
        *numbers, last = map(_amount, cells)
        if last and last == sum(numbers):
            hint = "remove the row, or rename it if it is a member"
            refuse("bad-table", "this row adds up the others", rows[-1][name_at].span, hint)


def _amount(cell: tree.Cell) -> int:
    match cell.value:
        case tree.Number(value):
            return value
        case tree.Unary("-", tree.Number(value)):
            return -value
    return 0


def _column(reader: Reader, text: str, span: Span) -> tree.Column:
    title, colon, stated = text.partition(":")
    name = _name(title, span, "a column")
    if not stated.strip():
        return tree.Column(name, None, span=span)
    cell = Reader(Source(span.file, name.name + colon + stated), reader.budget)
    try:
        column: tree.Column = ExpressionBuilder(cell, span).build(
            cell.read_fragment("column", 0, len(cell.source.text))
        )
    except RulesError:
        refuse("bad-table", "what follows this colon is not a type", span, "write it like `cost: bag of Good`")
    return column


def _name(text: str, span: Span, what: str) -> tree.Name:
    name = name_from_text(text)
    if not is_name(name):
        hint = "a name starts with a letter" + (f", such as `n_{name}`" if name[:1].isdigit() else "")
        refuse("bad-table", f"`{span.brief}` cannot be the name of {what}", span, hint)
    return tree.Name(name, span=span)


def _cell(reader: Reader, field: _Field, row: int, column: tree.Column) -> tree.Cell:
    span = _span(reader.source, field, row, f"`{column.name.name}`")
    if column.name.name != "name":
        return tree.Cell(field.text, _value(reader, field.text, span), span=span)
    if not field.text:
        refuse("bad-table", "this row has no name", span, "name it, or remove the row")
    name = _name(field.text, span, "a member")
    if name.name in CONSTANTS:
        refuse("reserved-word", f"`{name.name}` is a reserved word, so it cannot be a name", span, "choose another")
    return tree.Cell(field.text, name, span=span)


def _value(reader: Reader, text: str, span: Span) -> tree.Expression | None:
    if text.lower() in ("true", "false"):
        text = text.lower()
    elif number := _WHOLE_NUMBER.fullmatch(text):
        text = ("-" if number[1] else "") + "".join(str(unicodedata.digit(digit)) for digit in number[2])
    elif _IN_BRACKETS.fullmatch(text):
        return None
    # A cell has no comments: `card #3` is not `card`.
    if not text or ("#" in text and not _TEXT.fullmatch(text)):
        return None
    if (prose := _TWO_WORDS.match(text)) and RESERVED.isdisjoint(prose.groups()):
        return None
    cell = Reader(Source(span.file, text), reader.budget)
    try:
        return ExpressionBuilder(cell, span).read_expression(0, len(text), explain=False)
    except RulesError:
        return None
    except LimitExceeded as stop:
        raise LimitExceeded(evolve(stop.problem, span=span)) from None


def _span(source: Source, field: _Field, row: int, column: str) -> Span:
    return Span(source, field.start, field.end, f"row {row}, column {column}")


def column_letters(index: int) -> str:
    """A spreadsheet's name for the column at an index from 0."""
    return (column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
