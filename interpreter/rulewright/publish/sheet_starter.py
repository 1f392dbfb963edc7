"""A small card game round a designer's spreadsheet, with a guess at what each column holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import define

from rulewright.diagnostics import Problem, RulesError, Source, series
from rulewright.graph.types import HIGHEST
from rulewright.publish.starters import comment, rendered
from rulewright.render.english import one_line
from rulewright.session.game import Game
from rulewright.session.recipe import Recipe
from rulewright.syntax import cell_text, headers, name_from_text, quoted_text, sheets_of, tree, vocabulary
from rulewright.syntax.limits import LimitExceeded
from rulewright.syntax.reader import Reader
from rulewright.syntax.spreadsheets import Sheet, declarable, quoted_heading

_KIND = "Card"
_MOST_CATEGORIES = 24
_LONGEST_CATEGORY = 30
_HIGHEST_WORTH = 1_000_000


@define
class _Column:
    """A line under `from`, with the reason for it. A column of categories or of costs has `members`."""

    heading: str
    texts: list[str]
    name: str
    type: str = ""
    note: str = ""
    kind: str = ""
    members: Sequence[str] = ()

    @property
    def words(self) -> set[str]:
        return set(self.name.split("_"))

    @property
    def line(self) -> str:
        line = f"{self.name}{f': {self.type}' if self.type else ''} = {quoted_heading(self.heading)}"
        return f"{line}  # {one_line(self.note)}" if self.note else line


def starter_from_sheet(title: str, file: str, source: Source, reference: str) -> str:
    """The text of a new game, which names the spreadsheet as `reference`. Raises `RulesError` if it cannot be read."""
    sheets = sheets_of(source)
    chosen = _likeliest_sheet(sheets)
    sheet = _opened(sheets.get(chosen or "", source))
    columns = _columns(sheet)
    values: dict[str, object] = {
        "title": quoted_text(one_line(title)),
        "file": file,
        "place": quoted_text(reference) + (f" sheet {quoted_text(chosen)}" if chosen else ""),
        "columns": columns,
        "kinds": [(each, comment(", ".join(each.members), "    ", "    ")) for each in columns if each.members],
        "worth": _worth(columns),
        "category": next((each for each in columns if each.members and " of " not in each.type), None),
    }

    def loaded(text: str) -> Game:
        return Game(Recipe(file, (), {file: text, source.name: source.text}, ((file, reference, source.name),)))

    draft = loaded(rendered("sheet", **values, notes=[], allowed="", left_out=[]))
    [table] = (each.content for each in draft.outline.kinds() if isinstance(each.content, tree.Table))
    if not next(kind for kind in draft.graph.kinds if kind.name == _KIND).members:
        raise RulesError(
            [Problem("bad-table", f"{source.name} has no cards", table.span, "put a row under its header")]
        )
    left_out = list(_dividers(table))
    notes = [*_notes(sheet, columns, [name for name in sheets if name != chosen])]
    notes += [f"Note: {each.message}." for each in table.warnings]
    allowed = ", ".join(dict.fromkeys(each.code for each in table.warnings))
    return rendered("sheet", **values, notes=list(map(comment, notes)), allowed=allowed, left_out=left_out)


def _likeliest_sheet(sheets: dict[str, Source]) -> str | None:
    """The first sheet that holds a table, or better, one with names, or that is called after cards."""

    def promise(title: str) -> tuple[bool, bool, bool]:
        with suppress(RulesError):
            sheet = _opened(sheets[title])
            if sheet.rows and sum(map(bool, sheet.headings)) > 1:
                return True, bool(headers.name_columns(sheet.headings, _KIND)), "card" in title.lower()
        return False, False, False

    return max(sheets, key=promise, default=None)


def _opened(source: Source) -> Sheet:
    reader = Reader(source)
    try:
        sheet = Sheet(reader, _KIND, ())
    except LimitExceeded as stop:
        raise RulesError([*reader.problems, stop.problem]) from None
    if reader.problems:
        raise RulesError(reader.problems)
    return sheet


def _columns(sheet: Sheet) -> list[_Column]:
    every = [[row.fields[at].text for row in sheet.rows] for at in range(len(sheet.headings))]
    labelled = headers.labelled_names(sheet.headings, every, _KIND)
    named = labelled[0] if labelled else headers.unlabelled_names(sheet.headings, every)
    rows = sheet.member_rows(named, drops_nameless=True)
    columns: list[_Column] = []
    names, kinds = {"name", "copies", "index", "next", "previous"}, {_KIND, "Player", "Direction"}
    copies = _copies_column(sheet.headings, [[row.fields[at].text for row in rows] for at in range(len(every))], named)
    for at, heading in enumerate(sheet.headings):
        column = _Column(heading, [row.fields[at].text for row in rows], "")
        if at == named:
            column.name, column.note = "name", "" if heading.lower() == "name" else "guessed to hold the names"
        elif at == copies:
            column.name, column.note = "copies", "guessed to be how many of each there are"
            column.note += "; an empty cell is 1" * ("" in column.texts)
        elif heading:
            plain = headers.column_name(re.sub("(?<=[a-z])(?=[A-Z][a-z])|·", " ", heading))
            plain = plain if sheet.has_header else f"column_{plain}"
            column.name = _unused(declarable(plain, "column"), names, "_")
            _guess_type(column, kinds)
        columns += [column] * bool(heading)
    return columns


def _copies_column(headings: list[str], columns: list[list[str]], named: int | None) -> int | None:
    found = [
        at
        for at, (heading, texts) in enumerate(zip(headings, columns, strict=True))
        if at != named and headers.looks_like_copies(heading, texts) and _numbers(texts) is not None
    ]
    # `Amount` and `Number` may as well be printed on the card.
    return min(found, key=lambda at: not re.search("cop|qty|quant", headings[at].lower()), default=None)


def _unused(name: str, taken: set[str], joint: str) -> str:
    fresh = next(
        each for n in range(1, len(taken) + 2) if (each := f"{name}{joint}{n}" if n > 1 else name) not in taken
    )
    taken.add(fresh)
    return fresh


def _numbers(texts: Sequence[str]) -> list[int] | None:
    """A column's numbers, if it has some and nothing else."""
    amounts = cell_text.read_amounts([text for text in texts if not cell_text.is_placeholder(text)])
    numbers = [each.value for each in amounts if each and not each.is_ambiguous and abs(each.value) <= HIGHEST]
    return numbers if numbers and len(numbers) == len(amounts) else None


def _guess_type(column: _Column, kinds: set[str]) -> None:
    texts = [text for text in column.texts if not cell_text.is_placeholder(text)]
    column.type = "text"
    if _numbers(texts) is not None:
        column.type = "int"
        marked = next((text for text in column.texts if text and not text.lstrip("+-").isdecimal()), None)
        column.note = f"{marked} is read as {(_numbers([marked]) or [0])[0]}" if marked else ""
    elif _is_yes_or_no(texts):
        column.type, column.note = "bool", "guessed from " + series(sorted(set(texts)), most=3)
    elif texts and (column.words & vocabulary.CATEGORIES or not column.words & {*vocabulary.FREE_TEXTS, "symbol"}):
        kind = "".join(word.capitalize() for word in column.name.split("_"))
        if not _guess_collection(column, texts, kind, kinds) and not _guess_category(column, texts, kind, kinds):
            odd = [text for text, amount in zip(texts, cell_text.read_amounts(texts), strict=True) if not amount]
            if 2 * len(odd) < len(texts):
                column.note = f"text, since {(odd or texts)[0][:30]} is not plainly one whole number"


def _is_yes_or_no(texts: Sequence[str]) -> bool:
    """Whether cells have one spelling of yes, and at most one of no: `S` and `T` are more likely categories."""
    truths = Counter(cell_text.read_bool(text) for text in {text.lower() for text in texts})
    is_code = any(text.lower() in ("s", "j") for text in texts) and not truths[False]
    return bool(texts) and not truths[None] and max(truths.values()) == 1 and not is_code


def _guess_category(column: _Column, texts: list[str], kind: str, kinds: set[str]) -> bool:
    """Gives a column a kind, if a few short names recur in it."""
    spellings = list({text.lower(): text for text in texts}.values())
    recurs = 3 * len(spellings) <= 2 * len(texts) or not column.words.isdisjoint(vocabulary.CATEGORIES)
    is_short = all(len(text) <= _LONGEST_CATEGORY and len(text.split()) <= 3 for text in spellings)
    is_worded = 2 * sum(not re.search(r"\d", text.split()[0][:2]) for text in spellings) > len(spellings)
    names = {name_from_text(text) for text in spellings} - {""}
    # `A+` and `A-` must not become one member.
    is_apart = len(names) == len({re.sub(r"[\s_]|(?<=\w)-(?=\w)", "", text.lower()) for text in spellings})
    if not (recurs and is_short and is_worded and is_apart and len(names) <= _MOST_CATEGORIES):
        return False
    column.kind = _unused(kind, kinds, "")
    column.members = list(dict.fromkeys(declarable(cell_text.member_name(t, column.kind), "") for t in spellings))
    column.type, column.note = column.kind + "?" * (len(texts) < len(column.texts)), "guessed to be categories"
    return True


def _guess_collection(column: _Column, texts: list[str], kind: str, kinds: set[str]) -> bool:
    """Gives a column a kind, if its cells count a few words, as `2 wood, 1 clay` does, or list them."""
    is_counted = any(re.search(r"\d", text) for text in texts)
    if not all(re.search(r"\d", text) or len(text.split()) == 1 or re.search("[,;+]", text) for text in texts):
        return False
    terms = [term for text in texts for term in re.split(r"[\d,;+&:]+|\band\b|\bx\b", text.lower())]
    words = Counter(name_from_text(term) for term in terms if term.strip())
    members = [word for word in words if words.keys().isdisjoint(cell_text.singulars(word)[1:])]
    if not (is_counted and len(members) > 1) and not any(re.search("[,;]", text) for text in texts):
        return False
    is_plain = all(len(word) > 1 and word.count("_") < 2 for word in members)
    if not is_plain or len(members) > _MOST_CATEGORIES or len(members) == words.total():
        return False
    members = [declarable(cell_text.member_name(word, kind), "") for word in members]
    cells = [cell_text.read_items(text, members, kind) for text in texts]
    if None in cells or (is_counted and not any(len(cell or ()) > 1 or (cell and cell[0][1] > 1) for cell in cells)):
        return False
    if is_counted and not any(text[0].isdecimal() or re.search(r"[x:] ?\d", text) for text in texts):
        return False  # `Level 2` is a label.
    is_bag = is_counted or any(len(dict(cell or ())) < len(cell or ()) for cell in cells)
    column.kind, column.members = _unused("Resource" if is_bag else kind, kinds, ""), members
    column.type = f"{'bag' if is_bag else 'set'} of {column.kind}"
    column.note = f"guessed from {max(texts[:10], key=len)[:40]}"
    return True


def _worth(columns: list[_Column]) -> _Column | None:
    """The column of numbers that is likeliest to be points."""
    numeric = [
        each
        for each in columns
        if each.type == "int"
        and 0 < max(map(abs, _numbers(each.texts) or [0])) <= _HIGHEST_WORTH
        and each.words.isdisjoint(vocabulary.SERIALS)
    ]
    tiers = (vocabulary.SCORES, vocabulary.STRENGTHS)
    return min(numeric, key=lambda each: [each.words.isdisjoint(words) for words in tiers], default=None)


def _dividers(table: tree.Table) -> Iterator[str]:
    """The names of the rows that seem to be totals, or headings over the rows below them."""
    at = [column.name.name for column in table.columns].index("name")
    names = [value.name for row in table.rows if isinstance(value := row[at].value, tree.Name)]
    is_numbered = table.columns[at].heading is None
    fills = [sum(bool(cell.text) for cell in row) - is_numbered for row in table.rows]
    usual, uses = sorted(fills)[len(fills) // 2], Counter(names)
    for name, filled, below in zip(names, fills, [*fills[1:], 0], strict=True):
        is_heading = filled == 1 and below > 2 and usual > 2
        if uses[name] == 1 and (is_heading or (name in vocabulary.TOTALS and filled < usual)):
            yield name


def _notes(sheet: Sheet, columns: list[_Column], other_sheets: list[str]) -> Iterator[str]:
    if not sheet.has_header:
        yield "No row looks like a header, so every row is a card, and the columns go by their letters."
    names = {each.name for each in columns}
    if "name" not in names:
        yield "No column seems to hold names, so the rows are numbered: card_1, card_2 and so on."
    if "copies" not in names:
        yield "No column plainly says how many there are of a card, so each row is one. If one does, call it `copies`."
    if other_sheets:
        others = series(map(quoted_text, other_sheets), most=10)
        yield f"`extend Card from` can add the workbook's other sheets: {others}."
