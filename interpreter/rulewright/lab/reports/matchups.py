"""The tables of factions or decks, each against each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import permutations

from rulewright.diagnostics import series
from rulewright.graph.values import Json
from rulewright.lab.matchups import Matchups
from rulewright.lab.reports.formatting import NO_FIGURE, estimate_cell, estimate_json, lead_mark, marked, with_bounds
from rulewright.lab.reports.report import ReportSection
from rulewright.render.text.document import Section, TableCell, TextTable

_MAX_NAMED = 3


def matchup_findings(tables: Iterable[Matchups], is_sure: bool) -> Iterator[str]:
    for table in (each for each in tables if not each.together):
        agreed = [pair for pair in table.leads if is_sure and table.agreed(*pair)]
        shares = sorted(
            ((share, *pair) for pair in agreed or table.leads if (share := table.share(*pair))), reverse=True
        )
        told = (f"`{own}` beats `{rival}` in {with_bounds(share, True)}" for share, own, rival in shares)
        if shares:
            verb = "are surely" if agreed else "seem"
            yield f"Some matchups of `{table.name}` {verb} uneven: {series(told, most=_MAX_NAMED)}."
        else:
            yield f"No matchup of `{table.name}` is surely uneven."


def matchup_sections(tables: Iterable[Matchups], is_sure: bool, where: str = "") -> Iterator[ReportSection]:
    for table in tables:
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


def matchups_json(tables: Iterable[Matchups], is_sure: bool) -> Json:
    return {
        table.name: [
            {"member": own, "against": rival, **estimate_json(share), "sure": is_sure and table.agreed(own, rival)}
            for own, rival in permutations(table.members, 2)
            if (share := table.share(own, rival))
        ]
        for table in tables
    }


def _cell(table: Matchups, own: str, rival: str, is_sure: bool) -> TableCell:
    if own == rival:
        return TableCell(NO_FIGURE)
    return marked(
        estimate_cell(table.share(own, rival), True), table.beats(own, rival), is_sure and table.agreed(own, rival)
    )
