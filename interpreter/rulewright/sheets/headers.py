"""A CSV file's records, the row that is its header, and the columns that seem to hold names and copies."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from rulewright.diagnostics import RulesError, Source, Span, did_you_mean, series
from rulewright.sheets import vocabulary
from rulewright.sheets.cell_text import is_placeholder, name_from_text, read_amount, read_bool
from rulewright.sheets.workbooks import is_workbook
from rulewright.syntax import tree
from rulewright.syntax.expressions import refuse
from rulewright.syntax.reader import Reader
from rulewright.syntax.tokens import is_name

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_ROWS_ABOVE_QUOTED = 1_000
_LONGEST_GUESSED_NAME = 40
_MOST_COPIES = 100


class Field(NamedTuple):
    text: str
    start: int
    end: int


Record = list[Field]


def records(reader: Reader, delimiter: str) -> Iterator[Record]:
    """Splits a CSV file into fields with their offsets, which the standard library's reader does not give."""
    text, mark = reader.source.text, re.escape(delimiter)
    pattern = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *+(?=[{mark}\n]|\Z)|([^{mark}\n]*+))([{mark}\n]|\Z)')
    fields: Record = []
    for match in pattern.finditer(text):
        quoted, bare, ending = match.groups()
        group = 2 if quoted is None else 1
        start = match.start(group)
        reader.budget.spend(1, Span(reader.source, start, match.end(group)))
        if quoted is None and bare.startswith('"') and bare.count('"') % 2:
            hint = 'close it with `"`; inside quotes, a quote is written twice'
            refuse("unclosed", "this cell's quote is never closed", Span(reader.source, start, start + 1), hint)
        content = bare.strip() if quoted is None else quoted.replace('""', '"').strip()
        fields.append(Field(content, start, start + len(match[group].rstrip())))
        if ending != delimiter:
            yield fields
            fields = []
        if not ending:
            return


def column_name(heading: str) -> str:
    """The name that a heading gives its column, which may be no valid one."""
    return name_from_text(heading.partition(":")[0])


def columns_under(quoted: str, headings: Sequence[str]) -> list[int]:
    """The columns that have a quoted heading: exactly, or else in any case, or else before a colon."""
    for form in (str, str.casefold, lambda text: text.partition(":")[0].strip().casefold()):
        wanted = " ".join(quoted.split())
        wanted = wanted if form is str else wanted.casefold()
        if found := [at for at, heading in enumerate(headings) if form(" ".join(heading.split())) == wanted]:
            return found
    return []


def find_header(source: Source, kind: str, lines: Sequence[tree.Heading]) -> tuple[str, int]:
    """The delimiter, and the header's row from 1. The row is 0 if there is none, and the columns go by letters."""
    readings: dict[str, list[list[str]]] = {}
    for delimiter in "," if is_workbook(source.name) else _DELIMITERS:
        rows = readings[delimiter] = []
        with suppress(RulesError):
            for fields in islice(
                records(Reader(source), delimiter), _ROWS_ABOVE_QUOTED if lines else _ROWS_ABOVE_HEADER
            ):
                rows.append([field.text for field in fields])
    found = _with_headings(readings, kind, lines) if lines else _with_name(readings) or _likeliest(readings, kind)
    if found is None:
        first = len(source.text) - len(source.text.lstrip())
        span = Span(source, first, first + len(source.text[first:].partition("\n")[0]))
        message = f"{source.name} has no row of headings" if span.text else f"{source.name} is empty"
        refuse("bad-table", message, span, "the first row names the columns, such as `name,cost,points`")
    return found


def _with_headings(readings: dict[str, list[list[str]]], kind: str, lines: Sequence[tree.Heading]) -> tuple[str, int]:
    top = {delimiter: rows[:_ROWS_ABOVE_HEADER] for delimiter, rows in readings.items()}
    guess = _with_name(top) or _likeliest(top, kind)
    are_letters = all(re.fullmatch("[A-Z]{1,2}", line.text) for line in lines)
    if guess and are_letters and not guess[1]:
        return guess
    rows = [(delimiter, number, row) for delimiter, rows in readings.items() for number, row in enumerate(rows, 1)]
    row: list[str] = []
    missing = list(lines)
    for delimiter, number, each in sorted(rows, key=lambda each: (each[1], -len(each[2]))):
        lacking = [line for line in lines if not columns_under(line.text, each)]
        if not lacking:
            return delimiter, number
        if len(lacking) < len(missing):
            row, missing = each, lacking
    if len(missing) == len(lines) and guess:
        row = readings[guess[0]][max(guess[1], 1) - 1]
        if are_letters and not name_columns(row, kind):
            return guess[0], 0
    known = [" ".join(text.split()) for text in row if text]
    hint = did_you_mean(missing[0].text, known) or "it has " + series((f'"{text}"' for text in known), most=12)
    quoted = series((f'"{line.text}"' for line in missing), "or", most=5)
    refuse("bad-table", f"the spreadsheet has no column {quoted}", missing[0].span, hint)


def _with_name(readings: dict[str, list[list[str]]]) -> tuple[str, int] | None:
    """The delimiter and the row that give a `name` cell the most company."""
    found: list[tuple[int, int, str]] = []
    for delimiter, rows in readings.items():
        for number, row in enumerate(rows, 1):
            names = [column_name(text) for text in row if text]
            if "name" in names and len(names) > 1 and all(map(is_name, names)):
                found.append((2, -number, delimiter))
                break
            if "name" in names:
                found.append((1 if len(names) > 1 else 0, -number, delimiter))
    if not found:
        return None
    _, row_above, delimiter = max(found, key=lambda candidate: candidate[:2])
    return delimiter, -row_above


def _likeliest(readings: dict[str, list[list[str]]], kind: str) -> tuple[str, int] | None:
    """The first row that is nearly as full as those below and is not like them, under the most regular delimiter."""

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = [len(row) for row in readings[delimiter] if len(row) > 1]
        return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))

    delimiter = max(readings, key=regularity)
    rows = [(number, row) for number, row in enumerate(readings[delimiter], 1) if any(row)]
    fills = sorted(sum(map(bool, row)) for _, row in rows)
    for at, (number, row) in enumerate(rows):
        filled, usual = sum(map(bool, row)), fills[len(fills) // 2]
        has_name = bool(name_columns(row, kind))
        if filled >= min(2, fills[-1]) and (has_name or filled >= 0.75 * usual):
            below = rows[at + 1][1] if at + 1 < len(rows) else []
            is_alike = any(_is_alike(mine, theirs) for mine, theirs in zip(row, below, strict=False))
            is_list = fills[-1] == 1 and bool(below)
            return delimiter, 0 if (is_alike or is_list) and not has_name and not _has_known_word(row) else number
    return None


def _is_alike(above: str, below: str) -> bool:
    """Whether a cell is more like data than like the heading of the cell below it."""
    return bool(above) and (above == below or (above.lstrip("$+-").isdecimal() and bool(read_amount(below))))


def _has_known_word(row: Sequence[str]) -> bool:
    """Whether a row has a cell that is a usual heading."""
    return any(column_name(text) in vocabulary.HEADINGS for text in row)


def may_be_data(first: Sequence[str], columns: Sequence[Sequence[str]], kind: str) -> bool:
    """Whether nothing tells if the first row is a header: it has no usual heading, and no column has numbers."""
    words = {word for text in first for word in column_name(text).split("_")}
    has_numbers = any(read_amount(text) for texts in columns for text in texts[:_ROWS_ABOVE_HEADER])
    is_known = name_columns(first, kind) or words & (vocabulary.HEADINGS | vocabulary.NOT_NAMES)
    return not has_numbers and not is_known


def name_columns(headings: Sequence[str], kind: str) -> list[int]:
    """The columns whose headings say most plainly that they hold the members' names."""
    own = {kind.lower(), name_from_text(re.sub("(?<=[a-z])(?=[A-Z])", " ", kind)), "card"}

    def plainness(heading: str) -> int:
        name = column_name(heading)
        words = set(name.split("_"))
        if name == "name":
            return 5
        if name in vocabulary.NAMES or any(name in (f"{each}_name", f"{each}name") for each in own):
            return 4
        if name in vocabulary.TITLES | own or any(name == f"{each}_title" for each in own):
            return 3
        is_about_names = words & vocabulary.NAMES or "title" in words or re.search("[a-z]Name$", heading)
        return 2 if is_about_names and not words & vocabulary.NOT_NAMES and name != "filename" else 0

    scores = [plainness(heading) for heading in headings]
    best = max(scores, default=0)
    return [at for at, score in enumerate(scores) if score == best > 0]


def labelled_names(headings: Sequence[str], columns: Sequence[Sequence[str]], kind: str) -> list[int]:
    """The filled columns that are headed as names. Words go before numbers: `Card` may be an id, `Nombre` a count."""
    filled = [heading if any(texts) else "" for heading, texts in zip(headings, columns, strict=True)]
    worded = [
        heading if column_name(heading) == "name" or not all(read_amount(text) for text in texts if text) else ""
        for heading, texts in zip(filled, columns, strict=True)
    ]
    return name_columns(worded, kind) or name_columns(filled, kind)


def unlabelled_names(headings: Sequence[str], columns: Sequence[Sequence[str]]) -> int | None:
    """The first column of words, if it looks like names: short, all different, and none of them in another column."""
    for at, (heading, texts) in enumerate(zip(headings, columns, strict=True)):
        if heading and not all(read_amount(text) or read_bool(text) is not None for text in texts):
            names = {name_from_text(text) for text in texts if len(text) <= _LONGEST_GUESSED_NAME} - {""}
            others = (text for other in columns if other is not texts for text in other)
            is_own = vocabulary.NOT_NAMES.isdisjoint(column_name(heading).split("_")) and set(texts).isdisjoint(others)
            return at if is_own and len(names) == len(texts) and all(map(is_name, names)) else None
    return None


def copies_columns(headings: Sequence[str], columns: Sequence[Sequence[str]]) -> tuple[list[int], bool]:
    """The columns that may say how many there are of each row, and whether there is one that plainly does."""
    plain: list[int] = []
    possible: list[int] = []
    for at, (heading, texts) in enumerate(zip(headings, columns, strict=True)):
        name = "number" if heading == "#" else column_name(heading[:_LONGEST_GUESSED_NAME])
        is_plain, is_possible = vocabulary.COPIES.fullmatch(name), vocabulary.MAYBE_COPIES.fullmatch(name)
        if not is_plain and (not is_possible or set(texts) <= {"", "1"}):
            continue
        amounts = [read_amount(text) for text in texts if not is_placeholder(text)]
        numbers = [each.value for each in amounts if each]
        rises = sum(below == above + 1 for above, below in pairwise(numbers))
        is_serial = 2 * rises >= len(numbers) > 0 or len(set(numbers)) == len(numbers) > 5 or numbers == sorted(numbers)
        if is_plain:
            (possible if rises + 1 == len(numbers) > 5 else plain).append(at)
        elif 2 * len(numbers) > len(amounts) and all(0 <= number <= _MOST_COPIES for number in numbers):
            possible += [] if is_serial and name.rpartition("_")[2] in vocabulary.SERIALS else [at]
    return plain or possible, len(plain) == 1
