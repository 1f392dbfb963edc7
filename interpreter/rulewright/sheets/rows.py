"""Which of a sheet's rows are members. Comments and totals are not; a row that may not be is in doubt."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from enum import Enum
from itertools import takewhile
from statistics import median_high

from rulewright.sheets import headers, vocabulary
from rulewright.sheets.cell_text import is_error, is_placeholder, member_name, name_from_text
from rulewright.sheets.sheet import Row, Sheet
from rulewright.syntax import tree

_COMMENT = re.compile(r"//|#(?![0-9])")
_DECORATED = re.compile(r"[-=*~\[<>].*|.*:")
_MOST_WORDS = 2
# What formulas and tick boxes show in a row that is not filled in yet.
_UNSET = frozenset({"0", "FALSE"})


class Doubt(Enum):
    """Why a row may be no member, in the words of its error."""

    HEADING = "looks like a heading or a note"
    TOTAL = "looks like a total"
    HEADER = "looks like more headings"
    SECOND_TABLE = "looks like the header of a second table"
    NAMELESS = "has no name and few cells"
    COMMENT = "may be commented out"
    BROKEN = "looks like the rest of the row above, after a line break in a cell"
    OVERFLOW = "has more cells than the header, as if a cell that holds the delimiter had lost its quotes"
    UNCOUNTED = "gives no number of copies"


class Rows:
    """A sheet's rows, sorted into `members` and `doubts`: as its lines say, and else by what they hold.

    `copies` is the place of the column of copies. The rules give the copies of the rows that are `counted`.
    """

    def __init__(
        self, sheet: Sheet, lines: Sequence[tree.RowLine], copies: int | None = None, counted: Container[str] = ()
    ) -> None:
        self.sheet, self._copies = sheet, copies
        self.members: list[Row] = []
        self.doubts: dict[Doubt, list[Row]] = {}
        skipped, kept, joined = (sheet.picked(lines, verb) for verb in ("skip", "keep", "join"))
        self._rows = rows = [row for row in sheet.joined(joined) if row.number not in skipped]
        self._usual = median_high([len(row.filled) for row in rows if row.name != ""] or [0])
        self._whole = [row for row in rows if len(row.written) >= len(sheet.headings)]
        self._numeric = {at for row in self._whole for at in row.figures}
        full = [row.texts for row in rows if len(row.filled) >= self._usual]
        self._always = [at for at, texts in enumerate(zip(*full, strict=True)) if all(texts)]
        alone = [row for row in rows if len(row.filled) == 1 and not row.figures]
        self.has_sections = len(alone) > 1 and alone[0] is rows[0] and alone[-1] is not rows[-1]
        # A mark that most rows have sets none apart.
        self._has_gaps = 2 * sum(row.is_apart for row in rows) >= len(rows)
        self._has_hashes = 2 * sum(bool(_COMMENT.match(row.written[0].text)) for row in rows) > len(rows)
        self._has_capitals = 2 * sum(row.label.isupper() for row in rows if row.filled[1:]) > len(rows) - len(alone)
        self._totals: Counter[int] = Counter()
        self._subtotals: Counter[int] = Counter()
        self._sort({row.number for row in rows if member_name(row.name or "", sheet.kind) in counted} | kept)

    def _sort(self, kept: Container[int]) -> None:
        follows_total = False
        for at, row in enumerate(self._rows):
            is_left_out = row.number not in kept and self._is_no_member(at)
            doubt = None if row.number in kept or is_left_out else self._doubt(at, follows_total)
            follows_total = doubt is Doubt.TOTAL or (is_left_out and bool(self._sums(row)))
            if doubt:
                self.doubts.setdefault(doubt, []).append(row)
            if doubt is Doubt.SECOND_TABLE:
                return
            if doubt or is_left_out:
                self._subtotals.clear()
            else:
                self.members.append(row)
                self._totals.update(row.figures)
                self._subtotals.update(row.figures)

    def _is_no_member(self, at: int) -> bool:
        row = self._rows[at]
        if self._is_comment(row):
            return not row.figures
        if row.name == "" and not self.sheet.overflows(row):
            is_total = at == len(self._rows) - 1 > 2 and self._sums(row) == len(row.filled)
            if is_total or _UNSET.issuperset(row.filled):
                return True
        is_header = self.sheet.has_header and str(row.texts).casefold() == str(self.sheet.headings).casefold()
        return is_header or (_says_total(row) and bool(self._sums(row)))

    def _doubt(self, at: int, follows_total: bool) -> Doubt | None:
        row = self._rows[at]
        if self._is_comment(row):
            return Doubt.COMMENT
        if self._is_header(at):
            return Doubt.SECOND_TABLE if self.members else Doubt.HEADER
        if self.sheet.overflows(row):
            return Doubt.OVERFLOW
        if self._continues(at):
            return Doubt.BROKEN
        if self._is_total(row, follows_total):
            return Doubt.TOTAL
        if row.name == "":
            is_sparse = 2 * len(row.filled) < self._usual if row.figures else self._is_sparse(row)
            return Doubt.NAMELESS if is_sparse or self.is_aside(row) else None
        if self._is_heading(at):
            return Doubt.HEADING
        copies = "" if self._copies is None else row.texts[self._copies]
        return Doubt.UNCOUNTED if is_placeholder(copies) and any(map(str.isalpha, copies)) else None

    def _is_comment(self, row: Row) -> bool:
        first = row.written[0].text
        return bool(_COMMENT.match(first)) and not is_error(first) and not self._has_hashes

    def _is_header(self, at: int) -> bool:
        """Whether a row has words where those beside it have figures, or usual headings, and something else is odd."""
        row, below = self._rows[at], self._rows[at + 1 : at + 6]
        if len(row.filled) < 2 or row.figures or not below:
            return False
        numeric = set.intersection(*(set(each.figures) for each in self.members[-5:] or below))
        words = sum(len(row.texts[at]) > 1 and not is_placeholder(row.texts[at]) for at in numeric)
        known = sum(headers.column_name(text) in vocabulary.HEADINGS | vocabulary.NAMES for text in row.filled)
        follows_gap = bool(self.members) and row.number > self.members[-1].number + 1 and not self._has_gaps
        return min(words, 2) + min(known, 2) + follows_gap > 1

    def _continues(self, at: int) -> bool:
        """Whether a short row of a text file makes a whole one with the row above, and does not fit by itself."""
        row, width = self._rows[at], len(self.sheet.headings)
        if not at or len(row.written) >= width or self.sheet.is_workbook or 3 * len(self._whole) < len(self._rows):
            return False
        above = self._rows[at - 1]
        if len(row.written) == 1:
            is_in_text = len(above.written) - 1 not in self._numeric and bool(above.written[-1].text)
            return is_in_text and not self.is_set_off(row) and not self.has_sections
        fits = bool(row.figures) and row.figures.keys() <= self._numeric
        return len(above.written) + len(row.written) - 1 == width and not fits

    def _is_total(self, row: Row, follows_total: bool) -> bool:
        if _says_total(row):
            return True
        if not row.figures or len(row.filled) - len(row.figures) > 1:
            return False
        lacks = not all(row.texts[at] for at in self._always)
        if not vocabulary.TOTALS.isdisjoint(name_from_text(row.label).split("_")):
            return lacks or bool(self._sums(row))
        if follows_total and (lacks or self._sums(row) == len(row.figures) > 1):
            return True
        if lacks and row.figures.keys() == {self._copies} and (self._sums(row) or self._heads_its_sum(row)):
            return True
        is_odd = lacks or self._is_apart(row) or (self._sums(row) > 1 and len(self.members) > 2)
        return row is self._rows[-1] and bool(self._sums(row)) and is_odd

    def _heads_its_sum(self, row: Row) -> bool:
        """Whether a row's one figure adds up those of two or more fuller rows below it."""
        ((at, value),) = row.figures.items()
        below = takewhile(lambda each: len(each.filled) > len(row.filled), self._rows[self._rows.index(row) + 1 :])
        figures = [each.figures.get(at, 0) for each in below]
        return len(figures) > 1 and sum(figures) == value

    def _is_heading(self, at: int) -> bool:
        row = self._rows[at]
        if self._usual > 1 and self.is_set_off(row) and set(row.filled[1:]) <= {"FALSE"}:
            return True
        if len(row.filled) == 1 and not row.figures:
            # A name alone may be a member with empty cells. It is, if it heads nothing or lacks only one cell.
            is_last_name = row is self._rows[-1] and 0 < len((row.name or "").split()) <= _MOST_WORDS
            if (self.has_sections and self._usual > 1) or (self._usual > 2 and not is_last_name):
                return True
        if row is self._rows[-1] and not row.figures and len(self.members) > 1:
            # Words where all the rest have a figure, and a gap where they have another, make a footnote.
            counted = [row.texts[at] for at in set.intersection(*(set(each.figures) for each in self.members))]
            if "" in counted and any(len(text) > 3 and not is_placeholder(text) for text in counted):
                return True
        starts_notes = self._is_apart(row) or (at and self._rows[at - 1] not in self.members[-1:])
        return bool(starts_notes) and all(map(self._is_sparse, self._rows[at : at + 50]))

    def is_set_off(self, row: Row) -> bool:
        """Whether a row stands out as a heading does: by a gap, by marks, or by capitals."""
        is_loud = row.label.isupper() and len(row.label) > 3 and not self._has_capitals
        return self._is_apart(row) or is_loud or bool(_DECORATED.fullmatch(row.label))

    def is_aside(self, row: Row) -> bool:
        """Whether a row's cells all lie beyond a column with no heading, as those of another, longer table do."""
        return "" in self.sheet.headings[self.sheet.named : row.texts.index(row.filled[0])]

    def _is_apart(self, row: Row) -> bool:
        return row.is_apart and not self._has_gaps

    def _is_sparse(self, row: Row) -> bool:
        return 2 * len(row.filled) <= self._usual

    def _sums(self, row: Row) -> int:
        """How many of a row's figures add up their column, from the top or from the last row that is no member."""
        sums = (value in (self._totals[at], self._subtotals[at]) for at, value in row.figures.items() if value)
        return sum(sums) if len(self.members) > 1 else 0


def _says_total(row: Row) -> bool:
    words = set(name_from_text(row.label).split("_"))
    return words <= vocabulary.TOTAL_LABELS and (len(words) > 1 or words <= vocabulary.TOTALS)
