"""The report on a round robin of strategies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from rulewright.bots.registry import BotSpec
from rulewright.diagnostics import counted, series
from rulewright.graph.values import Json
from rulewright.lab.reports.formatting import NO_FIGURE, estimate_cell, estimate_json, figure, lead_mark, marked
from rulewright.lab.reports.json import run_json
from rulewright.lab.reports.report import Report, ReportSection
from rulewright.lab.reports.study import Study
from rulewright.lab.round_robin import RoundRobin
from rulewright.render.text.document import Section, TableCell, TextTable


def strategy_findings(robin: RoundRobin, surely: str) -> Iterator[str]:
    if champion := robin.champion:
        shares = ((each, robin.share(champion, each)) for each in robin.bots if each != champion)
        results = series(f"{figure(share.value, True)} against {rival}" for rival, share in shares if share)
        yield f"`{champion}` {surely}beats every other strategy: it wins {results}."
        return
    beaten = [bot for bot in robin.bots if any(robin.beats(each, bot) for each in robin.bots if each != bot)]
    if len(beaten) == len(robin.bots):
        yield f"No strategy beats all the others: each {surely}loses to some other."
    else:
        unbeaten = series(f"`{bot}`" for bot in robin.bots if bot not in beaten)
        yield f"No strategy surely beats all the others. None surely beats {unbeaten}."


def strategy_section(robin: RoundRobin, is_sure: bool) -> ReportSection:
    def cell(bot: BotSpec, rival: BotSpec) -> TableCell:
        if rival == bot:
            return TableCell(NO_FIGURE)
        return marked(estimate_cell(robin.share(bot, rival), True), robin.beats(bot, rival), is_sure)

    rows = [[TableCell(str(bot)), *(cell(bot, rival) for rival in robin.bots)] for bot in robin.bots]
    note = f"Each row's share of the games against each column that somebody won. {lead_mark(is_sure)}"
    return Section("Head to head", [TextTable(["", *map(str, robin.bots)], rows)], note)


def strategies_json(robin: RoundRobin, is_sure: bool) -> Json:
    return {
        "champion": robin.champion and str(robin.champion),
        "head_to_head": [
            {
                "bot": str(bot),
                "against": str(rival),
                **estimate_json(robin.share(bot, rival)),
                "sure": is_sure and robin.beats(bot, rival),
            }
            for bot, rival in permutations(robin.bots, 2)
        ],
    }


def strategies_report(study: Study, robin: RoundRobin) -> Report:
    first = study.versions[0]
    games = sum(each.tally.games for each in next(iter(robin.played.values())))
    return study.report(
        f"{counted(games, 'game')} of each pair of {len(robin.bots)} bots, for {counted(len(first.seats), 'player')}",
        strategy_findings(robin, study.surely),
        [strategy_section(robin, study.is_sure)],
    )


def round_robin_json(study: Study, robin: RoundRobin) -> Json:
    return strategies_json(robin, study.is_sure) | run_json(study, strategy_findings(robin, study.surely))
