"""The tables of factions or decks, each against each."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from rulewright.diagnostics import series
from rulewright.graph.values import Json
from rulewright.lab.intervals import Estimate
from rulewright.lab.matchups import Matchups, matchups_in
from rulewright.lab.reports.formatting import NO_FIGURE, estimate_cell, estimate_json, lead_mark, marked, with_bounds
from rulewright.lab.reports.report import ReportSection
from rulewright.lab.statistics import Results
from rulewright.render.text.document import Section, TableCell, TextTable

_MAX_NAMED = 3


def matchup_findings(results: Results, surely: str) -> Iterator[str]:
    for table in (each for each in matchups_in(results) if not each.together):
        leads = [(share, *pair) for pair in permutations(table.members, 2) if (share := _lead(table, *pair))]
        told = (f"`{own}` beats `{rival}` in {with_bounds(share, True)}" for share, own, rival in sorted(leads)[::-1])
        if leads:
            yield f"Some matchups of `{table.name}` are {surely}uneven: {series(told, most=_MAX_NAMED)}."
        else:
            yield f"No matchup of `{table.name}` is surely uneven."


def matchup_sections(results: Results, is_sure: bool, where: str = "") -> Iterator[ReportSection]:
    for table in matchups_in(results):
        rows = [
            [TableCell(own), *(_cell(table, own, each, is_sure) for each in table.members)] for own in table.members
        ]
        if table.together:
            note = "How often the players win, when one has the row and another the column."
        else:
            note = "How often a player with the row finishes ahead of a rival with the column; a tie counts as half. "
            note += lead_mark(is_sure)
        note += " Each player got one at random." * table.assigned
        yield Section(f"Matchups of {table.name}{where}", [TextTable(["", *table.members], rows)], note)


def matchups_json(results: Results, is_sure: bool) -> Json:
    return {
        table.name: [
            {"member": own, "against": rival, **estimate_json(share), "sure": is_sure and table.beats(own, rival)}
            for own, rival in permutations(table.members, 2)
            if (share := table.share(own, rival))
        ]
        for table in matchups_in(results)
    }


def _lead(table: Matchups, own: str, rival: str) -> Estimate | None:
    return table.share(own, rival) if table.beats(own, rival) else None


def _cell(table: Matchups, own: str, rival: str, is_sure: bool) -> TableCell:
    if own == rival:
        return TableCell(NO_FIGURE)
    return marked(estimate_cell(table.share(own, rival), True), table.beats(own, rival), is_sure)
