"""The report on what each card and action does to the chance of winning."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from statistics import median

from rulewright.diagnostics import counted, series
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, IntType, kind_of, required
from rulewright.graph.values import Json, size
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.findings import side_findings
from rulewright.lab.reports.formatting import NO_FIGURE, change_of, change_with_bounds, figure
from rulewright.lab.reports.json import estimate_json, run_json, version_json
from rulewright.lab.reports.report import BarChart, Report, ReportSection, ScatterChart
from rulewright.lab.reports.simulation import sides_section
from rulewright.lab.reports.strategies import strategies_json, strategy_findings, strategy_section
from rulewright.lab.reports.study import Study, agreement, caveat, played_by
from rulewright.lab.round_robin import RoundRobin
from rulewright.lab.statistics import Effect, Results, dotted
from rulewright.lab.strength import MARGIN, Balance, Finding, strengths
from rulewright.render.look.guesses import COST_COLUMNS
from rulewright.render.text.document import Section, TableCell, TextTable
from rulewright.runtime.simulator import Topic

_MAX_HEADLINES = 3
_BRIEF_ROWS = 6
"""At each end of the table."""
_MAX_PLOTS = 4
_VERDICTS = {"too strong": "too strong", "dud": "a dud"}


def balance_report(study: Study, balance: Balance, robin: RoundRobin | None) -> Report:
    results = balance.panel[0]
    effects = sorted(strengths(results), key=lambda each: -_estimate(each).value)
    note = (
        "Strength is what a move does to a player's chance of winning a game, in percentage points: the effect of "
        "taking it at its first offer, against never taking it, times its reach, the share of games in which a player "
        "is offered it. A * marks one that is too strong or a dud, and a ? one that only the first bot shows."
    )
    held = "These are not judged: banning one leaves a dead card, so it mostly tells how many copies players hold."
    parts: dict[tuple[str, str], list[Effect]] = {
        ("Cards, tiles and places", ""): [e for e in effects if e.topic.member and e.topic not in balance.uses],
        ("Using what a player holds", held): [each for each in effects if each.topic in balance.uses],
        ("Actions", "The same for each action as a whole."): [each for each in effects if not each.topic.member],
    }
    filled = [(title, own, rows) for (title, own), rows in parts.items() if rows]
    sections = [_table(title, rows, balance, own if at else note) for at, (title, own, rows) in enumerate(filled)]
    sections += [*([strategy_section(robin)] if robin else []), *sides_section(results)]
    games = counted(balance.trials.tally.games, "game")
    method = (
        f"The strengths are from randomised trials in {games}: a coin made a player take a move, or do without it. "
        f"A move is named only if it is {100 * MARGIN:g} points or more from the median of its like, and surely so "
        f"among all that were tried. How often one is taken is from {counted(results.tally.games, 'plain game')}."
    )
    subtitle = played_by(balance.trials.tally.games, results)
    return study.report(subtitle, balance_findings(balance, robin), sections, method)


def balance_json(study: Study, balance: Balance, robin: RoundRobin | None) -> Json:
    findings = [
        {
            "statistic": each.effect.name,
            "verdict": each.verdict,
            "sure": each.sure,
            "disputed": each.disputed,
            "usual": each.usual,
            "by_bot": dict(zip(study.bots, map(estimate_json, _strengths_by_bot(each)), strict=True)),
        }
        for each in balance.findings
    ]
    return {
        **version_json(balance.panel[0]),
        **run_json(study, balance_findings(balance, robin)),
        "trial_games": balance.trials.tally.games,
        "findings": findings,
        "never_affordable": sorted(map(dotted, balance.unaffordable)),
        "never_chosen": list(map(dotted, balance.never_chosen)),
        "strategies": robin and strategies_json(robin),
    }


def balance_findings(balance: Balance, robin: RoundRobin | None) -> Iterator[str]:
    results = balance.panel[0]
    if not (effects := strengths(results)):
        cause = "No player ever had a choice" if results.tally.finished else "No game finished"
        yield f"{cause}, so there is nothing to measure." if results.tally.games else "No game was played."
        return
    bots = [each.plan.bot_names[0] for each in balance.panel]
    if (outcome := balance.trials.plan.outcome) and outcome.par is not None:
        yield f"Nobody can lose this game, so a win here is a score above the average, {figure(outcome.par, False)}."
    for verdict in _VERDICTS:
        found = [each for each in balance.findings if each.verdict == verdict]
        found.sort(key=lambda each: not each.sure)
        yield from (_headline(each, bots) for each in found[:_MAX_HEADLINES])
        if more := [f"`{each.effect.label}`" for each in found[_MAX_HEADLINES:] if each.sure]:
            yield f"Also {'too strong' if verdict != 'dud' else 'duds'}: {series(more, most=5)}."
    judged = [each for each in effects if each.topic.member and each.topic not in balance.uses] or effects
    typical = median(_estimate(each).high - _estimate(each).value for each in judged)
    verdicts = {each.verdict for each in balance.findings}
    if lacking := [name for verdict, name in _VERDICTS.items() if verdict not in verdicts]:
        noise = f" A typical strength is known to within {100 * typical:.1f} points." if math.isfinite(typical) else ""
        yield f"Nothing is surely {' or '.join(lacking)}.{noise}"
    unmet = balance.never_offered
    for topics, fate in (
        ([each for each in unmet if each in balance.unaffordable], "Never affordable"),
        ([each for each in unmet if each not in balance.unaffordable], "Never on offer"),
        (balance.never_chosen, f"Often on offer but never chosen by {bots[0]}"),
    ):
        if topics:
            yield f"{fate}: {series((f'`{results.label_of(each)}`' for each in topics), most=5)}."
    yield from side_findings(results)
    if robin:
        yield from strategy_findings(robin)
    yield caveat([[each] for each in balance.panel])


def _headline(finding: Finding, bots: Sequence[str]) -> str:
    figures = [change_with_bounds(each, True, " points") if each else "nothing" for each in _strengths_by_bot(finding)]
    by_bot = series(f"{text} with {bot}" for text, bot in zip(figures, bots, strict=True))
    usual = f"the median of its like is {100 * finding.usual:+.1f}{f' with {bots[0]}' * (len(bots) > 1)}"
    name, verdict = f"`{finding.effect.label}`", _VERDICTS[finding.verdict]
    if not finding.sure:
        doubt = "The bots do not agree" if finding.disputed else f"Only {bots[0]} had games enough to show"
        return f"{doubt} that {name} is {verdict}, so that is not sure: its strength is {by_bot}; {usual}."
    return f"{name} is surely {verdict}: it changes the chance of winning by {by_bot}; {usual}.{agreement(bots)}"


def _strengths_by_bot(finding: Finding) -> list[Estimate | None]:
    return [finding.strength, *(each.strength if each else None for each in finding.others)]


def _estimate(effect: Effect) -> Estimate:
    estimate = effect.estimate()
    assert estimate
    return estimate


def _table(title: str, effects: Sequence[Effect], balance: Balance, note: str) -> ReportSection:
    results, sure = balance.panel[0], {each.effect.name: each.sure for each in balance.findings}
    rows = []
    for effect in effects:
        name, (strength, bounds) = dotted(effect.topic), change_of(_estimate(effect), True)
        offer = results[f"offer_strength.{name}"]
        shares = (results[f"{family}.{name}"] for family in ("reach", "take_rate"))
        rows.append(
            [
                TableCell(effect.label),
                TableCell(strength + "?" * (sure.get(effect.name) is False), bounds, sure.get(effect.name, False)),
                TableCell(*change_of(offer, True)) if offer else TableCell(NO_FIGURE),
                *(TableCell(figure(each.value, True) if each else NO_FIGURE) for each in shares),
            ]
        )
    ends = [at for at in range(len(rows)) if min(at, len(rows) - 1 - at) < _BRIEF_ROWS]
    table = TextTable(["Move", "Strength", "At an offer", "Reach", "Take rate"], rows, ends, ordered=True)
    bars = BarChart("Strength", [""], [(effects[at].label, [_estimate(effects[at])]) for at in ends], True)
    plots = [] if effects[0].topic in balance.uses else _against_cost(effects, results)
    return Section(title, [table, bars, *plots], note)


def _against_cost(effects: Sequence[Effect], results: Results) -> list[ScatterChart]:
    """A plot for each action whose members have a cost, those that differ most first."""
    points: dict[str, list[tuple[str, float, Estimate]]] = {}
    for effect in effects:
        topic, estimate = effect.topic, _estimate(effect)
        if math.isfinite(estimate.low) and (cost := _cost(results.graph, topic)) is not None:
            points.setdefault(f"{topic.phase}.{topic.action}", []).append((topic.member or "", cost, estimate))
    spread = sorted(points, key=lambda action: points[action][-1][2].value - points[action][0][2].value)
    return [ScatterChart(f"{action}: strength against cost", "cost", points[action]) for action in spread[:_MAX_PLOTS]]


def _cost(graph: Graph, topic: Topic) -> int | None:
    """A member's cost or price: a number, or the size of a bag. A column of that very name comes first."""
    for table in sorted(graph.columns, key=lambda table: table.short_name not in COST_COLUMNS):
        kind, column = kind_of(table.axes[0]), table.short_name
        if (
            kind
            and kind.name == topic.kind
            and topic.member in kind.indexes
            and any(word in column for word in COST_COLUMNS)
        ):
            value = table.values[kind.indexes[topic.member] - 1]
            if value is not None and isinstance(required(table.type), IntType | CollectionType):
                return size(value) if isinstance(table.type, CollectionType) else int(value)
    return None
