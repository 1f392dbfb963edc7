"""Tables and maps: lines that start with `|`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from rulewright.diagnostics import Label, Problem, RulesError, Span, counted
from rulewright.syntax import tree
from rulewright.syntax.cells import holds_statements
from rulewright.syntax.expressions import ExpressionBuilder, refuse
from rulewright.syntax.keywords import CONSTANTS, RESERVED
from rulewright.syntax.limits import MAX_PROBLEMS
from rulewright.syntax.tokens import QUOTES, TEXT

_CELL = re.compile(rf"\|[ \t]*+((?:{TEXT}|[{QUOTES}][^|]*+|[^|])*+)")
_MAP_WORD = re.compile(rf"(?:{TEXT}|[^|\s])++")
_SEPARATOR = re.compile(r"(?:\|[ \t]*+:?-++:?[ \t]*+)++\|?")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def is_separator(row: Span) -> bool:
    """Whether this is Markdown's `|---|---|`."""
    return bool(_SEPARATOR.fullmatch(row.text))


def split_cells(row: Span) -> list[Span]:
    """The trimmed cells of a row, whose last `|` is optional."""
    return [
        Span(row.source, cell.start(1), cell.start(1) + len(cell[1].rstrip()))
        for cell in _CELL.finditer(row.source.text, row.start, row.end)
        if cell.start(1) < row.end
    ]


def split_words(row: Span) -> list[Span]:
    return [Span(row.source, *word.span()) for word in _MAP_WORD.finditer(row.source.text, row.start, row.end)]


def read_table(builder: ExpressionBuilder, rows: list[Span]) -> tree.Table:
    whole = builder.span(rows[0].start, rows[-1].end)
    builder.reader.budget.spend(whole.text.count("|"), rows[0])
    rows = [row for row in rows if not is_separator(row)]
    if not rows or not (headings := split_cells(rows[0])):
        refuse("bad-table", "this table has no header", whole, "start it with a row such as `| name | cost |`")

    def read_column(heading: Span) -> tree.Column:
        if not heading.text:
            refuse("bad-table", "this column has no name", heading, "name it, or remove it")
        column: tree.Column = builder.build(builder.reader.read_fragment("column", heading.start, heading.end))
        return column

    def read_cell(cell: Span) -> tree.Cell:
        text = cell.text
        if not (text.isalnum() and text not in RESERVED) and holds_statements(cell):
            return tree.Cell(text, None, span=cell)
        if text in RESERVED and text not in (*CONSTANTS, "self"):
            hint = f'choose another name, or write `"{text}"` for text'
            refuse("reserved-word", f"`{text}` is a reserved word, so it cannot be a name", cell, hint)
        return tree.Cell(text, builder.read_expression(cell.start, cell.end) if text else None, span=cell)

    def read_row(row: Span) -> tuple[tree.Cell, ...]:
        cells = split_cells(row)
        if len(cells) != len(headings):
            message = f"this row has {counted(len(cells), 'cell')}, but the header has {len(headings)}"
            hint = "an empty cell still needs its `|`" if len(cells) < len(headings) else "is there a `|` too many?"
            raise RulesError([Problem("bad-table", message, row, hint, (Label(rows[0], "the header"),))])
        return _each(read_cell, cells)

    columns = _each(read_column, headings)
    return tree.Table(columns, _each(read_row, rows[1:]), span=whole)


def read_map(builder: ExpressionBuilder, rows: list[Span]) -> tuple[tuple[tree.Expression | None, ...], ...]:
    drawn = [row for row in rows if not is_separator(row)]
    widths = Counter(sum(1 for _ in _MAP_WORD.finditer(row.text)) for row in drawn)
    if not any(widths):
        refuse("bad-table", "this map has no cells", rows[0], "draw rows such as `| sea land . |`")
    [(width, _)] = widths.most_common(1)
    builder.reader.budget.spend(max(widths) * len(drawn), rows[0])

    def read_word(word: Span) -> tree.Expression | None:
        return None if word.text == "." else builder.read_expression(word.start, word.end)

    def read_row(row: Span) -> tuple[tree.Expression | None, ...]:
        words = split_words(row)
        if len(words) != width:
            message = f"this row of the map has {counted(len(words), 'cell')}, but others have {width}"
            refuse("bad-table", message, row, "put a dot for each hole")
        return _each(read_word, words)

    return _each(read_row, drawn)


def _each(read: Callable[[_Item], _Result], items: Iterable[_Item]) -> tuple[_Result, ...]:
    """Reads every item, and raises all their problems together."""
    results, problems = [], []
    for item in items:
        try:
            results.append(read(item))
        except RulesError as error:
            problems += error.problems
            if len(problems) > MAX_PROBLEMS:
                break
    if problems:
        raise RulesError(problems)
    return tuple(results)
