"""A small card game round a designer's spreadsheet, with its guesses about the rows and columns written as lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import define

from rulewright.diagnostics import Problem, RulesError, Source, series
from rulewright.graph.polyominoes import area, is_drawing, read
from rulewright.graph.types import HIGHEST
from rulewright.publish.starters.card import starter_template
from rulewright.publish.starters.rules import comment, rendered
from rulewright.render.text.english import one_line
from rulewright.session.game import Game
from rulewright.session.recipe import Recipe
from rulewright.sheets import cell_text, headers, vocabulary
from rulewright.sheets.cell_text import name_from_text
from rulewright.sheets.lines import column_line, declarable, row_line
from rulewright.sheets.rows import Doubt, Rows
from rulewright.sheets.sheet import Row, Sheet
from rulewright.sheets.summary import summary
from rulewright.sheets.workbooks import sheets_of
from rulewright.syntax import quoted_text, tree
from rulewright.syntax.limits import LimitExceeded

_KIND = "Card"
_LONGEST_NAME = 40
_FEWEST_SUMMED = 4
_MOST_GUESSED_COPIES = 30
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
        line = column_line(self.name, self.heading, self.type)
        return f"{line}  # {one_line(self.note)}" if self.note else line


def starter_from_sheet(
    title: str, file: str, source: Source, reference: str, template: str | None = None
) -> tuple[str, str, str]:
    """The text of a new game, a line that says what it reads, and the text of any `template` that it names.

    It names the spreadsheet as `reference`. Raises `RulesError` if the spreadsheet cannot be read.
    """
    sheets = sheets_of(source)
    chosen = _likeliest_sheet(sheets_of(source, hidden=False) or sheets)
    try:
        sheet = _with_names(sheets.get(chosen or "", source))
    except LimitExceeded as stop:
        raise RulesError([stop.problem]) from None
    members, row_lines = _members(sheet)
    columns = _columns(sheet, members)
    text = rendered(
        "sheet",
        title=quoted_text(one_line(title)),
        file=file,
        place=quoted_text(reference) + (f" sheet {quoted_text(chosen)}" if chosen else ""),
        lines=[*(each.line for each in columns), *row_lines],
        kinds=[(each, comment(", ".join(each.members), "    ", "    ")) for each in columns if each.members],
        worth=_worth(columns),
        category=next((each for each in columns if each.members and " of " not in each.type), None),
        notes=list(map(comment, _notes(sheet, columns, [name for name in sheets if name != chosen]))),
        card_template=template and quoted_text(template),
        has_repeats=_has_repeats(members),
    )
    game = Game(Recipe(file, (), {file: text, source.name: source.text}, ((file, reference, source.name),)))
    [(_, table)] = game.rules.layers[0].sheets
    if not (cards := game.scope.members_from(_KIND, table)):
        problem = Problem("bad-table", f"{source.name} has no cards", table.span, "put a row under its header")
        raise RulesError([problem])
    return text, summary(table, _KIND, cards), starter_template(game, _KIND) if template else ""


def _likeliest_sheet(sheets: dict[str, Source]) -> str | None:
    """The first sheet that holds a table, or better, one that is called after cards, or has copies or names."""

    def promise(title: str) -> tuple[bool, ...]:
        with suppress(RulesError, LimitExceeded):
            sheet = Sheet(sheets[title], _KIND, ())
            if sheet.rows and len(sheet.header.filled) > 1:
                is_titled = not vocabulary.CARDS.isdisjoint(name_from_text(title).split("_"))
                has_names = bool(headers.name_columns(sheet.headings, _KIND))
                return is_titled, has_names, headers.copies_columns(sheet.headings, sheet.columns())[1]
        return ()

    return max(sheets, key=promise, default=None)


def _with_names(source: Source) -> Sheet:
    """The sheet as it is read once every column has a line. Rows that are no cards may have hidden the names."""
    sheet = Sheet(source, _KIND, ())
    named, span = sheet.named, source.whole
    if named is None:
        rows = [row.texts for row in _members(sheet)[0]]
        named = headers.unlabelled_names(sheet.headings, list(zip(*rows, strict=True)) or sheet.columns())
    names = (tree.Name("name" if at == named else "other", span=span) for at in range(len(sheet.headings)))
    columns = zip((tree.Column(name, None, span=span) for name in names), sheet.headings, strict=True)
    return Sheet(source, _KIND, tuple(tree.Heading(column, text, span=span) for column, text in columns if text))


def _members(sheet: Sheet) -> tuple[list[Row], list[str]]:
    """The rows that are guessed to be cards, and the lines that settle those in doubt."""
    span, by_number = sheet.reader.source.whole, {row.number: row for row in sheet.rows}
    lines: list[tree.RowLine] = []
    written: list[str] = []
    # Settling some rows changes what their neighbours look like, so the guesses are made in rounds.
    for _ in range(3 * len(Doubt)):
        rows = Rows(sheet, lines, _copies_column(sheet, sheet.rows))
        if not rows.doubts:
            break
        doubt = max(rows.doubts, key=lambda each: each is Doubt.BROKEN)
        guesses: dict[tuple[tree.RowVerb, bool], list[Row]] = {}
        for row in rows.doubts[doubt]:
            differ = (
                a and a.casefold() != b.casefold() for a, b in zip(row.texts[1:], sheet.headings[1:], strict=True)
            )
            is_other_table = doubt is Doubt.SECOND_TABLE and any(differ)
            if verb := _verb(rows, row, doubt):
                guesses.setdefault((verb, is_other_table), []).append(by_number[row.number])
        for (verb, onward), picked in guesses.items():
            ranges = tuple(tree.RowRange(row.number, None, onward, span=span) for row in picked)
            lines.append(tree.RowLine(verb, ranges, span=span))
            reason = f"{'each' if picked[1:] else 'it'} {doubt.value}"
            reason = (
                f"guessed to be {'cards' if picked[1:] else 'a card'}, although {reason}" if verb == "keep" else reason
            )
            written.append(f"{row_line(sheet, verb, picked, onward)}  # {reason}")
    return rows.members, written


def _verb(rows: Rows, row: Row, doubt: Doubt) -> tree.RowVerb | None:
    """What to do with a row in doubt; nothing if its cells are out of place, as only its author can mend that."""
    match doubt:
        case Doubt.BROKEN:
            return "join"
        case Doubt.OVERFLOW:
            numeric = [set(each.figures) for each in rows.members] or [set(row.figures)]
            if not set.intersection(*numeric) <= set(row.figures) <= set.union(*numeric):
                return None
            return "keep" if len(row.texts) - 1 in row.figures or not rows.sheet.headings[-1] else "join"
        case Doubt.HEADING if row.name and len(row.filled) == 1:
            is_plural = row.name.endswith("s") and not row.name.endswith(("ss", "us"))
            is_first = row.number == rows.sheet.rows[0].number
            is_heading = rows.is_set_off(row) or rows.has_sections or is_plural or is_first
            return "skip" if is_heading or len(row.name) > _LONGEST_NAME else "keep"
        case Doubt.TOTAL if row.name and len(rows.members) < _FEWEST_SUMMED and not rows.is_set_off(row):
            # One of a few small numbers is often the sum of the others.
            return "keep" if vocabulary.TOTAL_LABELS.isdisjoint(name_from_text(row.name).split("_")) else "skip"
        case Doubt.NAMELESS if len(row.filled) > max(1, len(row.figures)) and not rows.is_aside(row):
            return "keep"
    return "skip"


def _columns(sheet: Sheet, rows: list[Row]) -> list[_Column]:
    columns: list[_Column] = []
    names, kinds = {"name", "copies", "index", "next", "previous"}, {_KIND, "Player", "Direction"}
    copies = _copies_column(sheet, rows)
    for at, heading in enumerate(sheet.headings):
        column = _Column(heading, [row.texts[at] for row in rows], "")
        if at == sheet.named:
            column.name, column.note = "name", "" if heading.lower() == "name" else "guessed to hold the names"
        elif at == copies:
            column.name, column.note = "copies", "guessed to be how many of each there are"
            column.note += "; an empty cell is 1" * ("" in column.texts)
        elif heading:
            plain = headers.column_name(re.sub("(?<=[a-z])(?=[A-Z][a-z])|·", " ", heading))
            plain = plain or name_from_text(unicodedata.name(heading[0], ""))
            plain = plain if sheet.has_header else f"column_{plain}"
            column.name = _unused(declarable(plain, "column"), names, "_")
            _guess_type(column, kinds)
        columns += [column] * bool(heading)
    return columns


def _copies_column(sheet: Sheet, rows: list[Row]) -> int | None:
    headings = ["" if at == sheet.named else heading for at, heading in enumerate(sheet.headings)]
    columns = [[row.texts[at] for row in rows] for at in range(len(headings))]

    def is_likely(at: int) -> bool:
        """`Amount` and `Cards` may as well be printed on the card, and then are often large, 0 or empty."""
        name, numbers = headers.column_name(headings[at]), _numbers(columns[at]) or [0]
        if vocabulary.COPIES.fullmatch(name) or re.search("copies|qty|quant", name):
            return True
        return min(numbers) > 0 and max(numbers) <= _MOST_GUESSED_COPIES and 2 * len(numbers) > len(rows)

    likely = filter(is_likely, headers.copies_columns(headings, columns)[0])
    return min(likely, key=lambda at: not re.search("cop|qty|quant", headings[at].lower()), default=None)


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
        dash = next((text for text in column.texts if text not in texts and text.lower() not in ("", "free")), None)
        if dash and 0 in (_numbers(texts) or ()):
            column.type, column.note = "int?", f"{dash} is read as none, as other cells are 0"
    elif broken := next(filter(cell_text.is_error, texts), None):
        column.note = f"text, since {broken[:30]} is a formula with no value"
    elif all(map(is_drawing, texts)) and any(area(read(text)) > 1 for text in texts):
        column.type, column.note = "shape" + "?" * (len(texts) < len(column.texts)), "guessed to be polyominoes"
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


def _has_repeats(rows: list[Row]) -> bool:
    names = [cell_text.member_name(row.name or "", _KIND) or f"card_{order}" for order, row in enumerate(rows, 1)]
    return len(set(names)) < len(names)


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
