"""The report on a round robin of strategies."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from rulewright.diagnostics import counted, series
from rulewright.graph.values import Json
from rulewright.lab.reports.formatting import NO_FIGURE, bounds, figure
from rulewright.lab.reports.json import estimate_json, run_json
from rulewright.lab.reports.page import Page, ReportSection
from rulewright.lab.reports.study import Study
from rulewright.lab.round_robin import RoundRobin
from rulewright.render.document import Section, TableCell, TextTable


def strategy_findings(robin: RoundRobin) -> Iterator[str]:
    if champion := robin.champion:
        shares = ((each, robin.share(champion, each)) for each in robin.bots if each != champion)
        results = series(f"{figure(share.value, True)} against {rival}" for rival, share in shares if share)
        yield f"`{champion}` surely beats every other strategy: it wins {results}."
        return
    beaten = [bot for bot in robin.bots if any(robin.beats(each, bot) for each in robin.bots if each != bot)]
    if len(beaten) == len(robin.bots):
        yield "No strategy beats all the others: each surely loses to some other."
    else:
        unbeaten = series(f"`{bot}`" for bot in robin.bots if bot not in beaten)
        yield f"No strategy surely beats all the others. None surely beats {unbeaten}."


def strategy_section(robin: RoundRobin) -> ReportSection:
    rows = []
    for bot in robin.bots:
        rows.append([TableCell(str(bot))])
        for rival in robin.bots:
            share = None if rival == bot else robin.share(bot, rival)
            cell = share and TableCell(figure(share.value, True), bounds(share, True), robin.beats(bot, rival))
            rows[-1].append(cell or TableCell(NO_FIGURE))
    note = "Each row's share of the games against each column that somebody won. A * marks a sure lead."
    return Section("Head to head", [TextTable(["", *map(str, robin.bots)], rows)], note)


def strategies_json(robin: RoundRobin) -> Json:
    return {
        "champion": robin.champion and str(robin.champion),
        "head_to_head": [
            {
                "bot": str(bot),
                "against": str(rival),
                **estimate_json(robin.share(bot, rival)),
                "sure": robin.beats(bot, rival),
            }
            for bot, rival in permutations(robin.bots, 2)
        ],
    }


def strategies_page(study: Study, robin: RoundRobin) -> Page:
    first = study.versions[0]
    games = sum(each.tally.games for each in next(iter(robin.played.values())))
    return Page(
        first.plan.version.label,
        f"{counted(games, 'game')} of each pair of {len(robin.bots)} bots, for {counted(len(first.seats), 'player')}",
        list(study.warnings()),
        [*strategy_findings(robin), "This is how these bots play each strategy; people may play it better."],
        [strategy_section(robin)],
        list(study.failures()),
        list(study.method()),
        study.command,
    )


def round_robin_json(study: Study, robin: RoundRobin) -> Json:
    return strategies_json(robin) | run_json(study, list(strategy_findings(robin)))
