"""What a report says, apart from how it is drawn. All its text is plain, but for a `name` in backquotes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attrs import frozen

from rulewright.lab.intervals import Estimate
from rulewright.lab.sums import Histogram


class Cell(NamedTuple):
    """`aside` is quieter than the text: a figure's interval, or what a name means, which a terminal leaves out."""

    text: str
    aside: str = ""
    marked: bool = False


@frozen
class Table:
    """The first column names the rows. A brief report shows only the rows in `brief`, if that is given."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    brief: Sequence[int] | None = None

    @property
    def brief_rows(self) -> Sequence[Sequence[Cell]]:
        return self.rows if self.brief is None else [self.rows[at] for at in self.brief]


@frozen
class Bars:
    """A bar with whiskers for each row and series. `even` draws a line to judge them by."""

    title: str
    series: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Estimate | None]]]
    is_share: bool
    even: float | None = None


@frozen
class Spread:
    """How often each value came up, in each series."""

    title: str
    series: Sequence[str]
    histograms: Sequence[Histogram | None]


@frozen
class Section:
    title: str
    note: str
    tables: Sequence[Table]
    plots: Sequence[Bars | Spread] = ()


@frozen
class Page:
    """`warnings` say what is missing from the games, and `findings` what they show. `failures` are error messages."""

    title: str
    subtitle: str
    warnings: Sequence[str]
    findings: Sequence[str]
    sections: Sequence[Section]
    failures: Sequence[str]
    method: Sequence[str]
    command: str
