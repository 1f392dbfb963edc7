"""Draws a report in a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rulewright.diagnostics import counted, printable
from rulewright.lab.reports.report import Report, all_rows
from rulewright.render.text.document import TableCell, TextTable

_MAX_WIDTH = 110
_MAX_HEADER_WIDTH = 20
_GAP = 3


def print_report(report: Report, everything: bool, footer: str) -> None:
    """Prints a report. In a file or a pipe a sentence stays on one line, so that it can be searched for."""
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _MAX_WIDTH) if console.is_terminal else _MAX_WIDTH

    def say(text: str = "", style: str = "") -> None:
        console.print(Text(printable(text), style), soft_wrap=not console.is_terminal)

    say(f"{report.title}: {report.subtitle}", "bold")
    say()
    for warning in report.warnings:
        say(warning, "red")
    for finding in report.findings:
        say(finding)
    for section in report.sections:
        say()
        say(section.title, "bold")
        if section.note:
            say(section.note, "dim")
        drawn = False
        for each in (part for part in section.parts if isinstance(part, TextTable)):
            rows = all_rows(each) if everything else each.brief_rows
            if rows:
                for part in _fitted(each.headings, rows, console.width):
                    if drawn:
                        say()
                    console.print(part)
                    drawn = True
            if len(rows) < len(each.rows):
                say(f"--all shows {counted(len(each.rows) - len(rows), 'more row')}.", "dim")
    for failure in (*filter(None, [report.listing]), *report.failures):
        say()
        console.print(Text(printable(failure.rstrip())), soft_wrap=True)
    say()
    for remark in (*report.method, footer):
        say(remark, "dim")
    console.print(Text(printable(f"To repeat it: {report.command}"), "dim"), soft_wrap=True)


def _fitted(headers: Sequence[str], rows: Sequence[Sequence[TableCell]], width: int) -> Iterator[Table]:
    """Draws a table: if it is too wide, in parts that each have the first column."""
    columns = [_column(cells, first=not at) for at, cells in enumerate(zip(*rows, strict=True))]
    widths = [
        _GAP + max(min(cell_len(header), _MAX_HEADER_WIDTH), *(text.cell_len for text in column))
        for header, column in zip(headers, columns, strict=True)
    ]
    parts = [[0]]
    for at in range(1, len(columns)):
        # A change stays beside the figure that it is of.
        following = widths[at + 1] if headers[at + 1 : at + 2] == ["Change"] else 0
        if len(parts[-1]) > 1 and headers[at] != "Change":
            parts += [[0]] * (sum(widths[each] for each in parts[-1]) + widths[at] + following - _GAP > width)
        parts[-1].append(at)
    for part in parts:
        drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="")
        for at in part:
            header = Text(printable(headers[at]))
            drawn.add_column(
                header, justify="right" if at else "left", overflow="fold", width=widths[at] - _GAP if at else None
            )
        for cells in zip(*(columns[at] for at in part), strict=True):
            drawn.add_row(*cells)
        yield drawn


def _column(cells: Sequence[TableCell], first: bool) -> list[Text]:
    if first:
        return [Text(printable(cell.text)) for cell in cells]
    aside, marks = max(len(cell.aside) for cell in cells), any(cell.marked for cell in cells)
    return [
        Text.assemble(
            (cell.text + ("*" if cell.marked else " " * marks), "bold" if cell.marked else ""),
            (f" ({cell.aside})".rjust(aside + 3) if cell.aside else "", "dim"),
        )
        for cell in cells
    ]
