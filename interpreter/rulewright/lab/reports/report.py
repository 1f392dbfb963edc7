"""What a report says, apart from how it is drawn. All its text is plain, but for a `name` in backquotes."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve, frozen

from rulewright.lab.accumulators import Histogram
from rulewright.lab.intervals import Estimate
from rulewright.render.text.document import Section, TableCell, TextTable

MAX_ROWS, _BRIEF_ROWS = 32, 16


@frozen
class BarChart:
    """A bar with whiskers for each row and series. `even` draws a line to judge them by."""

    title: str
    series: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Estimate | None]]]
    is_share: bool
    even: float | None = None


@frozen
class HistogramChart:
    """How often each value came up, in each series."""

    title: str
    series: Sequence[str]
    histograms: Sequence[Histogram | None]


@frozen
class ScatterChart:
    """Named points: a number that is called `across`, and a share with its whiskers."""

    title: str
    across: str
    points: Sequence[tuple[str, float, Estimate]]


def all_rows(table: TextTable) -> list[Sequence[TableCell]]:
    """A table's rows: those of its brief form first, unless it is `ordered`."""
    if table.brief is None or table.ordered:
        return list(table.rows)
    brief = set(table.brief)
    return [*table.brief_rows, *(row for at, row in enumerate(table.rows) if at not in brief)]


Part = TextTable | BarChart | HistogramChart | ScatterChart
ReportSection = Section[Part]


def shortened(part: Part) -> Part:
    """A long table that has no brief form of its own gets its first rows as one."""
    is_long = isinstance(part, TextTable) and part.brief is None and len(part.rows) > MAX_ROWS
    return evolve(part, brief=range(_BRIEF_ROWS)) if is_long and isinstance(part, TextTable) else part


@frozen
class Report:
    """A report. `warnings` say what is missing from the games, `findings` what they show; `failures` are errors."""

    title: str
    subtitle: str
    warnings: Sequence[str]
    findings: Sequence[str]
    sections: Sequence[ReportSection]
    failures: Sequence[str]
    method: Sequence[str]
    command: str
    listing: str | None = None
    """Text to be copied as it is, such as a variant."""
