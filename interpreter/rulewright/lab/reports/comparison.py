"""The report on several versions, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import nlargest

from attrs import evolve

from rulewright.diagnostics import counted, series
from rulewright.lab.comparison import NOTHING, ZERO_IF_MISSING
from rulewright.lab.intervals import Estimate
from rulewright.lab.matchups import matchups_in
from rulewright.lab.reports.changes import (
    ByVersion,
    any_of,
    by_statistic,
    comparison_findings,
    significance,
    worth_a_row,
)
from rulewright.lab.reports.formatting import NO_FIGURE, change_of, figure, marked
from rulewright.lab.reports.matchups import matchup_sections
from rulewright.lab.reports.report import BarChart, HistogramChart, Report, ReportSection
from rulewright.lab.reports.simulation import HISTOGRAM_TITLES, even_share
from rulewright.lab.reports.study import Study, players_of
from rulewright.lab.statistics import Group, Statistic
from rulewright.render.text.document import Section, TableCell, TextTable

_SECTIONS: dict[Group, tuple[str, str]] = {
    "wins": ("Who wins", ""),
    "sides": ("Factions, sides and teams", "How often such a player is among the winners."),
    "course": ("How a game goes", ""),
    "measures": ("Measures", ""),
    "points": ("Where the points come from", "A player's points in a game, by the phase and action that gave them."),
    "actions": ("Actions", "Times taken in a game."),
    "members": ("Cards, tiles and places", "How often a move that names one was taken, when one was on offer."),
}
_BRIEF_ROWS = 8
_MAX_BARS = 10
_MAX_MATCHUPS = 4


def comparison_report(study: Study) -> Report:
    labels = study.labels
    games = series((f"{count:,}" for count in dict.fromkeys(each.tally.games for each in study.versions)), "or", 3)
    players = series(map(str, sorted({len(each.seats) for each in study.versions})), "or")
    comparisons = counted(len(study.differences), "comparison")
    method = (
        f"A {'* marks a sure' if study.is_sure else '? marks a significant'} change from {labels[0]}. The intervals of "
        f"changes are widened for the {comparisons} made, so that the chance of even one false mark is under 5%. "
        "Changes in shares are in percentage points."
    )
    if len(study.panel) > 1:
        method += f" The tables are of {study.bots[0]}. A ? marks a change on which the bots do not agree."
    if any(each.witness and not each.change.excludes(0) for each in study.differences):
        method += " Where a marked interval holds 0, it is another bot that shows the change beyond doubt."
    titles = [version.plan.version.game.title for version in study.versions]
    title, heading = titles[0], f"{labels[0]} against {series(labels[1:], most=3)}"
    subtitle = (
        f"{games} game{'s' * (games != '1')} of each, for {players} player{'s' * (players != '1')}, "
        f"played by {series(players_of(versions[0].plan) for versions in study.panel)}"
    )
    sections = [section for group in _SECTIONS for section in _section(study, group)]
    for label, *played in zip(labels[:_MAX_MATCHUPS], *study.panel, strict=False):
        sections += matchup_sections(matchups_in(*played), study.is_sure, f" in {label}")
    report = study.report(subtitle, comparison_findings(study), sections, method)
    return evolve(
        report, title=heading if labels[0].startswith(title) or len(set(titles)) > 1 else f"{title}, {heading}"
    )


def _section(study: Study, group: Group) -> Iterator[ReportSection]:
    rows = by_statistic(each for each in study.differences if each.statistic.group == group)
    shown = list(filter(worth_a_row, rows.values()))
    if not shown:
        return
    (title, note), brief = _SECTIONS[group], None
    if group in ("actions", "members") or len(shown) > 3 * _BRIEF_ROWS:
        significances = [max(significance(each.change) if each.sure else 0 for each in row.values()) for row in shown]
        brief = nlargest(_BRIEF_ROWS, filter(significances.__getitem__, range(len(shown))), significances.__getitem__)
        note = f"{note} {'The clearest changes come first' if brief else 'None surely changed'}.".strip()
    others = range(1, len(study.versions))
    headers = ["", study.labels[0], *(text for at in others for text in (study.labels[at], "Change"))]
    table = TextTable(headers, [_row(row, others, study.is_sure) for row in shown], brief)
    yield Section(title, [table, *_plots(study, group, shown, brief)], note)


def _row(row: ByVersion, others: range, is_sure: bool) -> list[TableCell]:
    some = any_of(row)
    is_share = some.statistic.is_share
    cells = [TableCell(some.statistic.label, some.statistic.doc), TableCell(figure(some.before.value, is_share))]
    for at in others:
        if each := row.get(at):
            change, bounds = change_of(each.change, is_share)
            cells += [
                TableCell(figure(each.after.value, is_share)),
                marked(TableCell(change, bounds), bool(each.witness), each.sure and is_sure),
            ]
        else:
            cells += [TableCell(NO_FIGURE), TableCell("")]
    return cells


def _plots(
    study: Study, group: Group, rows: Sequence[ByVersion], brief: Sequence[int] | None
) -> Iterator[BarChart | HistogramChart]:
    versions, labels = study.versions, study.labels

    def bars(statistics: Sequence[Statistic]) -> list[tuple[str, list[Estimate | None]]]:
        missing = [NOTHING if group in ZERO_IF_MISSING and each.tally.reviewed else None for each in versions]
        return [
            (each.label, [version[each.name] or missing[at] for at, version in enumerate(versions)])
            for each in statistics
        ]

    compared = [any_of(row).statistic for row in rows]
    if group == "wins" and all(version.tally.finished for version in versions):
        seats = [each for each in compared if each.name.startswith("seat.")]
        evens = [even_share(version) for version in versions]
        even = evens[0] if max(evens) - min(evens) < 0.005 and len(seats) > 1 else None
        yield BarChart("Wins by seat", labels, bars(seats), True, even)
    elif group == "course":
        for name, title in HISTOGRAM_TITLES.items():
            if any(histograms := [version.tally.histograms.get(name) for version in versions]):
                yield HistogramChart(title, labels, histograms)
    elif group == "points":
        largest = sorted(compared, key=lambda each: -max(abs(e.value) for v in versions if (e := v[each.name])))
        yield BarChart("A player's points in a game", labels, bars(largest[:_MAX_BARS]), False)
    elif group in ("actions", "members") and brief:
        yield BarChart("The clearest changes", labels, bars([compared[at] for at in brief]), group == "members")
