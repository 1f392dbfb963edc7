"""The line in which `new` and `check` say what was read from a sheet."""

from collections.abc import Sequence
from itertools import groupby

from rulewright.diagnostics import counted, printable, series
from rulewright.sheets.lines import quoted_heading
from rulewright.syntax import tree


def summary(table: tree.Table, kind: str, members: int) -> str:
    assert table.origin
    sheet = f" sheet {quoted_heading(table.origin.sheet)}" if table.origin.sheet else ""
    line = f"read {table.span.file}{sheet}, {_rows(table.origin.rows)}: {counted(members, 'member')} of {kind}"
    for column in table.columns:
        if column.name.name == "copies":
            line += f", with the copies under {quoted_heading(column.heading or '')}"
    if table.origin.left_out:
        line += f"; left out {_rows(table.origin.left_out)}"
    return printable(" ".join(line.split()))


def _rows(numbers: Sequence[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    written = (f"{run[0]}..{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"row{'s' * (len(numbers) > 1)} {series(written, most=6)}" if numbers else "no rows"
