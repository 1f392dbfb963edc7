"""Brings the rules in a save of version 1 up to date, so that its spreadsheets mean what they meant.

It adds the lines under `from`, and respells the cells, that say outright what was then guessed in another way. Rules
whose meaning has not changed are left as they are.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import evolve

from rulewright import syntax
from rulewright.analysis import Analysis, analyse
from rulewright.diagnostics import Error, Source, Span
from rulewright.graph.types import TEXT
from rulewright.graph.values import Json
from rulewright.session.recipe import Recipe, parse_setting
from rulewright.sheets import headers
from rulewright.sheets.cell_text import is_error, is_placeholder, member_name, name_from_text, read_amount
from rulewright.sheets.lines import column_line, quoted_heading
from rulewright.sheets.rows import Rows
from rulewright.sheets.sheet import Row, Sheet, select_sheet
from rulewright.sheets.tables import has_exponent, is_range_or_date
from rulewright.sheets.workbooks import is_spreadsheet, rewritten, sheets_of
from rulewright.syntax import tokens, tree
from rulewright.syntax.limits import LimitExceeded

# Some text, and what stands in its place.
_Edits = list[tuple[Span, str]]
# A kind and a column.
_Key = tuple[str, str]

_TOTALS = "total totals grand_total total_cards subtotal sum summe gesamt totale totaal итого 合計"
# Names once kept the marks that say how to draw an emoji. Accents that no name drops stand in for them.
_MARKS, _ACCENTS = "\ufe0e\ufe0f", "\u1dc0\u1dc1"


def migrated(recipe: Recipe, is_earliest: bool) -> Recipe:
    """In the earliest saves, `1-3` is a subtraction and no row is a total. Damaged rules are left for loading."""
    if not any(map(is_spreadsheet, recipe.texts)):
        return recipe
    with suppress(Error, LimitExceeded, LookupError):
        rows, copies = _settled(recipe, is_earliest)
        recipe = _edited(recipe, rows if _keeps_copies(_edited(recipe, rows)) else rows + copies)
        return _Columns(recipe).migrated(is_earliest)
    return recipe


def migrated_fields(fields: dict[str, Json]) -> dict[str, Json]:
    """A state called `control` stood under another key."""
    return {"control" if name == "state control" else name: value for name, value in fields.items()}


# Sheets, rows and copies


def _settled(recipe: Recipe, is_earliest: bool) -> tuple[_Edits, _Edits]:
    """The edits that settle the sheets, their headers, rows and names; and those that make no column the copies."""
    rows: _Edits = []
    copies: _Edits = []
    for name in sorted({name for name, _, target in recipe.links if is_spreadsheet(target)}):
        for kind, file in _files(Source(name, recipe.texts[name])):
            target = {(each, says): to for each, says, to in recipe.links}[name, file.path]
            book = Source(target, recipe.texts[target])
            titles = [title for title, each in sheets_of(book).items() if each.text]
            if file.sheet is None and titles[1:] and (path := re.match(tokens.TEXT, file.span.text)):
                file = evolve(file, sheet=titles[0])
                rows.append((_at(file.span, file.span.start + path.end()), f" sheet {quoted_heading(titles[0])}"))
            sheet = Sheet(select_sheet(book, file, kind)[1], kind, file.headings)
            guessed = "" if sheet.named is None else sheet.free_headings[sheet.named]
            if guessed and any(re.match(rf"\W*[{_MARKS}]", row.label) for row in sheet.rows):
                # Such texts were no names, so their column was not taken for the names. A line for it has that effect.
                rows += _added(file, *_lines(headers.column_name(guessed), guessed))
                other = tree.Column(tree.Name("other", span=file.span), None, span=file.span)
                sheet = Sheet(sheet.reader.source, kind, (*file.headings, tree.Heading(other, guessed, span=file.span)))
            rows += _same_rows(sheet, file, is_earliest)
            copies += _no_copies(sheet, file)
    return rows, copies


def _same_rows(sheet: Sheet, file: tree.Spreadsheet, is_earliest: bool) -> _Edits:
    edits: _Edits = []
    if not sheet.lines and sheet.has_doubtful_header:
        at = sheet.named if sheet.named is not None else sheet.headings.index(sheet.header.filled[0])
        edits += _added(file, *_lines(headers.column_name(sheet.headings[at]), sheet.headings[at], at == sheet.named))
    rows = sheet.rows[:-1] if not is_earliest and _ends_in_total(sheet.rows) else sheet.rows
    members = [row for row in rows if row.name != ""]
    today = Rows(sheet, (), _place_of_copies(sheet))
    if today.doubts or today.members != members:
        skipped = sorted({row.number for row in sheet.rows} - {row.number for row in members})
        edits += _added(file, "keep rows from 1", *(f"skip rows {number}" for number in skipped))
    for row in members:
        if row.name and (is_error(row.name) or _old_name(row.name, sheet.kind) != member_name(row.name, sheet.kind)):
            edits.append((sheet.span(row, sheet.named or 0), _old_name(row.name, sheet.kind)))
    return edits


def _ends_in_total(rows: Sequence[Row]) -> bool:
    if len(rows) < 3 or (rows[-1].name != "" and name_from_text(rows[-1].label) not in _TOTALS.split()):
        return False
    figures = rows[-1].figures.items()
    return any(value and value == sum(row.figures.get(at, 0) for row in rows[:-1]) for at, value in figures)


def _old_name(text: str, kind: str) -> str:
    name = member_name(text.translate(str.maketrans(_MARKS, _ACCENTS)), kind)
    return name.translate(str.maketrans(_ACCENTS, _MARKS))


def _place_of_copies(sheet: Sheet) -> int | None:
    places = [at for at, line in sheet.stated if line.column.name.name == "copies"]
    places += [at for at, heading in enumerate(sheet.free_headings) if headers.column_name(heading) == "copies"]
    return places[0] if places else None


def _no_copies(sheet: Sheet, file: tree.Spreadsheet) -> _Edits:
    if (at := _place_of_copies(sheet)) is not None:
        is_twice = [*map(headers.column_name, sheet.headings)].count("copies") > 1 and not sheet.lines
        return _added(file, *_lines("copies", sheet.headings[at])) if is_twice else []
    edits: _Edits = []
    free, taken = sheet.free_headings, {line.column.name.name for line in sheet.lines}
    while places := headers.copies_columns(free, sheet.columns())[0]:
        name = headers.column_name(free[places[0]])
        edits += _added(file, *_lines(name + "_" * (name in taken), free[places[0]]))
        taken.add(name)
        free[places[0]] = ""
    return edits


def _keeps_copies(recipe: Recipe) -> bool:
    rules = recipe.rules()
    columns = (column for layer in rules.layers for _, table in layer.sheets for column in table.columns)
    found = [each.heading or "" for each in columns if each.name.name == "copies" and each.span.cell]
    return set(map(headers.column_name, found)) <= {"copies"} and not _analysed(recipe).problems


# Cells and types


class _Columns:
    """A column was text unless the rules did not compile with that, and then had a type with which they did."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.edits: dict[_Key, _Edits] = {}
        self.cells: dict[_Key, list[tree.Cell]] = {}
        self.places: dict[_Key, tuple[tree.Spreadsheet, tree.Column, bool]] = {}
        for declaration, table in (each for layer in recipe.rules().layers for each in layer.sheets):
            file = next(each for _, each in _files(declaration.span.source) if each.span.start > declaration.span.start)
            for at, column in list(enumerate(table.columns))[1:]:
                key = declaration.name.name, column.name.name
                self.cells.setdefault(key, []).extend(row[at] for row in table.rows if row[at].text)
                if key not in self.places or column.type:
                    self.places[key] = file, column, column.heading == table.columns[0].heading

    def migrated(self, is_earliest: bool) -> Recipe:
        if is_earliest:
            self.subtract()
        today, texts = self.analysed({}), _texts(self.analysed({}, is_plain=True))
        texts |= {key for key, cells in self.cells.items() if any(has_exponent(cell.text) for cell in cells)}
        texts -= {key for key, (_, column, _) in self.places.items() if column.type}
        retyped, kinds = texts - _texts(today), [kind.name for kind in today.scope.kinds() if kind.span]
        waiting = list(self.cells)
        while key := next((key for key in waiting if key in retyped or self.faults(today, key)[0]), None):
            waiting.remove(key)
            trials = [self.typed(key, "text")] * (key in retyped) + list(self.trials(key, key in texts, kinds))
            tried = []
            for edits in trials:
                tried.append((edits, self.analysed({key: edits})))
                if not tried[-1][1].problems:
                    break
            self.edits[key], today = min(tried, key=lambda each: self.faults(each[1], key))
        return _edited(self.recipe, [edit for edits in self.edits.values() for edit in edits])

    def subtract(self) -> None:
        """Makes ranges and dates subtractions again, unless other cells make their column text."""
        for key, cells in self.cells.items():
            edits = [(cell.span, f"{cell.text}+0") for cell in cells if is_range_or_date(cell.text)]
            if edits and key not in _texts(self.analysed({key: edits}, is_plain=True)):
                self.edits[key] = edits

    def trials(self, key: _Key, was_text: bool, kinds: list[str]) -> Iterator[_Edits]:
        cells = self.cells[key]
        yield []
        numbers = [(cell.span, "0") for cell in cells if was_text and is_placeholder(cell.text)]
        amounts = ((cell.span, read_amount(cell.text)) for cell in cells)
        yield numbers + [(span, str(amount.value)) for span, amount in amounts if amount and amount.unit == "x"]
        if marked := [cell for cell in cells if set(cell.text) & set(_MARKS)]:
            yield from ([(cell.span, _old_name(cell.text, kind)) for cell in marked] for kind in kinds)
        if was_text:
            types = (form.format(kind) for form in ("bag of {}", "set of {}", "{}?") for kind in kinds)
            yield from (self.typed(key, type) for type in ("bool", *types))

    def typed(self, key: _Key, type: str) -> _Edits:
        file, column, has_names = self.places[key]
        if not column.span.cell:
            return [(_at(column.span, column.span.end), f": {type}")]
        return _added(file, *_lines(column.name.name, column.heading or "", has_names, type))

    def analysed(self, trial: dict[_Key, _Edits], is_plain: bool = False) -> Analysis:
        edits = [edit for edits in (self.edits | trial).values() for edit in edits]
        return _analysed(_edited(self.recipe, edits), is_plain)

    def faults(self, analysis: Analysis, key: _Key) -> tuple[bool, int]:
        """Whether there is an error in a column's own cells, and how many there are in all."""
        own = {(cell.span.file, cell.span.cell) for cell in self.cells[key]}
        return any((each.file, each.span.cell) in own for each in analysis.problems), len(analysis.problems)


def _analysed(recipe: Recipe, is_plain: bool = False) -> Analysis:
    """With `is_plain`, no column takes a type from cells that are no expressions."""
    rules = recipe.rules()
    if is_plain:
        rules = evolve(rules, mentions=evolve(rules.mentions, computed=set()))
    return analyse(rules, recipe.players or 2, [parse_setting(*each) for each in recipe.settings], simplify=False)


def _texts(analysis: Analysis) -> set[_Key]:
    tables = ((kind.name, analysis.scope.tables(kind)) for kind in analysis.scope.kinds())
    return {(kind, name) for kind, columns in tables for name in columns if columns[name].type == TEXT}


# Editing


def _files(source: Source) -> Iterator[tuple[str, tree.Spreadsheet]]:
    for declaration in syntax.parse(source)[0].declarations:
        if isinstance(declaration, tree.Kind | tree.Extend) and isinstance(declaration.content, tree.Spreadsheet):
            yield declaration.name.name, declaration.content


def _lines(name: str, heading: str, has_names: bool = False, type: str | None = None) -> list[str]:
    """The line for a column, after one that says that it has the names too, which it would otherwise undo."""
    heading = heading.partition(":")[0] or heading
    return [column_line("name", heading)] * has_names + [column_line(name, heading, type)] * (name != "name")


def _added(file: tree.Spreadsheet, *lines: str) -> _Edits:
    source, end = file.span.source, _at(file.span, file.span.end)
    starts = [line.span for line in (*file.headings, *file.rows)]
    first = min(starts, key=lambda span: span.start, default=end)
    line = source.line(first.line)
    indent = "\n" + line[: len(line) - len(line.lstrip())]
    if first.line != file.span.line:
        return [(end, indent + line) for line in lines]
    indent += "\t" if "\n\t" in source.text else "    "
    return [(_at(first, first.start), indent if starts else ":"), *((end, indent + line) for line in lines)]


def _at(span: Span, offset: int) -> Span:
    return Span(span.source, offset, offset)


def _edited(recipe: Recipe, edits: _Edits) -> Recipe:
    def edited(source: Source) -> str:
        pieces, done = [], 0
        for span, text in sorted(dict.fromkeys(edits), key=lambda edit: edit[0].start):
            if span.source == source and span.start >= done:
                pieces += [source.text[done : span.start], text]
                done = span.end
        return "".join(pieces) + source.text[done:]

    return evolve(recipe, texts={name: rewritten(Source(name, text), edited) for name, text in recipe.texts.items()})
