"""Writes the lines that go under `from`, for hints and for new files."""

from collections.abc import Sequence

from rulewright.sheets.sheet import Row, Sheet
from rulewright.syntax import quoted_text
from rulewright.syntax.keywords import RESERVED
from rulewright.syntax.tokens import is_name

_LONGEST_MARK = 60


def column_line(name: str, heading: str, type: object = None) -> str:
    """The line that gives the column under a heading a name and a type."""
    return f"{declarable(name, 'column')}{f': {type}' if type else ''} = {quoted_heading(heading)}"


def line_for(name: str, heading: str, type: object = None) -> str:
    """A column's line, as a hint shows it."""
    return f"`{column_line(name, heading, type)}`"


def row_line(sheet: Sheet, verb: str, rows: Sequence[Row], onward: bool = False) -> str:
    """The line that picks some rows: by texts that no others have, which outlast moving a row, or else by number."""
    numbers = {row.number for row in rows}
    others = {text for row in sheet.rows if row.number not in numbers for text in row.marks}

    def mark(row: Row) -> str:
        texts = [text for text in row.marks if text not in others and len(text) <= _LONGEST_MARK]
        return quoted_text(texts[0]) if texts else str(row.number)

    return f"{verb} rows {'from ' * onward}{', '.join(dict.fromkeys(map(mark, rows)))}"


def declarable(name: str, prefix: str) -> str:
    """A name that a rules file can declare: `end` becomes `end_`, and `2nd` takes the prefix."""
    if name in RESERVED:
        return f"{name}_"
    return name if is_name(name) else f"{prefix}_{name[:50]}".removesuffix("_")


def quoted_heading(heading: str) -> str:
    return quoted_text(" ".join(heading.split()))
