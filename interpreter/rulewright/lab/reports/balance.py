"""The report on what each card does to the chance of winning."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from rulewright.diagnostics import counted, series
from rulewright.graph.arrivals import Way
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, IntType, Kind, required
from rulewright.graph.values import Json, size
from rulewright.lab import intervals
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.findings import side_findings
from rulewright.lab.reports.formatting import (
    NO_FIGURE,
    change_of,
    change_with_bounds,
    estimate_json,
    figure,
    marked,
    possible,
)
from rulewright.lab.reports.json import run_json, version_json
from rulewright.lab.reports.matchups import matchup_findings, matchup_sections, matchups_json
from rulewright.lab.reports.report import MAX_ROWS, BarChart, Report, ReportSection, ScatterChart
from rulewright.lab.reports.simulation import sides_section
from rulewright.lab.reports.strategies import strategies_json, strategy_findings, strategy_section
from rulewright.lab.reports.study import Study, agreement, played_by
from rulewright.lab.round_robin import RoundRobin
from rulewright.lab.selection import Group
from rulewright.lab.statistics import Results, dotted
from rulewright.lab.strength import Balance, Finding, effects_in
from rulewright.lab.subjects import Route
from rulewright.render.look.guesses import COST_COLUMNS
from rulewright.render.text.document import Section, TableCell, TextTable
from rulewright.runtime.simulator import Topic

_MAX_HEADLINES = 3
_BRIEF_ROWS = 8
"""At each end of a long table."""
_MAX_PLOTTED = 200
_VERDICTS = {"too strong": "too strong", "dud": "a dud"}


def balance_report(study: Study, balance: Balance, robin: RoundRobin | None) -> Report:
    results = balance.panel[0]
    sections = [section for group in balance.groups for section in _section(group, balance, study.is_sure)]
    sections += matchup_sections(balance.matchups, study.is_sure)
    sections += [*([strategy_section(robin, study.is_sure)] if robin else []), *sides_section(balance.most_games)]
    marks = "A * marks one that is too strong or a dud, and a ? one that" if study.is_sure else "A ? marks one that"
    method = (
        f"The figures are from randomised trials in {counted(balance.trials.tally.games, 'game')}, and effects are in "
        "percentage points. Reach is the share of games in which it comes to a player, and strength is the two "
        "multiplied. A card is named only if its effect is well apart from those of its like, and beyond doubt among "
        f"all that were tried. {marks} seems so, but is not sure. Use --only to judge other kinds or actions."
    )
    subtitle = played_by(balance.most_games.tally.games, results)
    return study.report(subtitle, balance_findings(study, balance, robin), sections, *[method] * bool(balance.groups))


def _strength(results: Results, topic: Topic) -> Estimate | None:
    found = results[f"strength.{dotted(topic)}"]
    return found and possible(found)


def balance_json(study: Study, balance: Balance, robin: RoundRobin | None) -> Json:
    findings = [
        {
            "statistic": f"strength.{dotted(each.topic)}",
            "verdict": each.verdict,
            "sure": each.agreed and study.is_sure,
            "disputed": each.disputed,
            "effect": estimate_json(possible(each.effect)),
            "usual_effect": each.usual,
            "usual": median(own.value for topic in each.group.like if (own := _strength(balance.panel[0], topic))),
            "by_bot": {
                bot: estimate_json(_strength(results, each.topic))
                for bot, results in zip(study.bots, balance.panel, strict=True)
            },
        }
        for each in balance.findings
    ]
    return {
        **version_json(balance.panel[0], study.is_sure),
        **run_json(study, balance_findings(study, balance, robin)),
        "trial_games": balance.trials.tally.games,
        "findings": findings,
        "not_judged": {dotted(topic): why for topic, why in unjudged(balance).items()},
        "never_affordable": sorted(
            dotted(each) for each in balance.unaffordable if not balance.panel[0].effect_of(each)
        ),
        "never_chosen": list(map(dotted, balance.never_chosen)),
        "matchups": matchups_json(balance.matchups, study.is_sure),
        "strategies": robin and strategies_json(robin, study.is_sure),
    }


def balance_findings(study: Study, balance: Balance, robin: RoundRobin | None) -> Iterator[str]:
    results = balance.panel[0]
    if not results.tally.finished:
        yield "No game finished, so there is nothing to measure." if results.tally.games else "No game was played."
        return
    if (scoring := balance.trials.plan.scoring) and scoring.par is not None:
        yield f"Wins tell nothing here, so a win is a score above the average, {figure(scoring.par, False)}."
    for verdict in _VERDICTS:
        found = sorted((each for each in balance.findings if each.verdict == verdict), key=lambda each: each.disputed)
        yield from (_headline(each, study) for each in found[:_MAX_HEADLINES])
        if more := [_name(each.topic) for each in found[_MAX_HEADLINES:] if not each.disputed]:
            yield f"{series(more, most=5)} {'seems' if len(more) == 1 else 'seem'} so too."
    if dear := list(map(_name, balance.unaffordable)):
        verb = "is a dud, as it is" if len(dear) == 1 else "are duds, as they are"
        yield f"{series(dear, most=5)} {verb} never affordable, or too seldom to be tried."
    yield from _nothing_found(balance)
    yield from _not_judged(balance)
    if topics := balance.never_chosen:
        yield f"Often on offer but never chosen by {study.bots[0]}: {series(map(_name, topics), most=5)}."
    yield from matchup_findings(balance.matchups, study.is_sure)
    yield from side_findings(balance.most_games, study.surely * (len(study.panel) == 1))
    if robin:
        yield from strategy_findings(robin, study.surely)


def unjudged(balance: Balance) -> dict[Topic, str]:
    """The subjects that were asked about and have no effect to show, each with the reason."""
    results, found = balance.panel[0], {}
    for group in balance.groups:
        known = effects_in(results, group.shown)
        for topic in (each for each in group.shown if each not in known):
            if topic in balance.unaffordable:
                found[topic] = "hardly ever affordable" if results.effect_of(topic) else "never affordable"
            elif not results.tally.finished:
                found[topic] = "no game finished"
            elif results.effect_of(topic) or balance.offers["first_offers", topic].x:
                found[topic] = "too seldom drawn in place of another" if group.route.is_luck else "too seldom a choice"
            else:
                found[topic] = "never drawn" if group.route.is_luck else f"never a choice in `{group.route.name}`"
    return found


def how_it_comes(route: Route) -> str:
    """Such as "drawing it"."""
    if not route.kind:
        return "taking it"
    if route.in_set_up:
        return "starting with it"
    if route.is_luck:
        return "drawing it"
    return f"{'using' if route.way is Way.PLAYED else 'choosing'} it in `{route.name}`"


def _name(topic: Topic) -> str:
    return f"`{topic.member or dotted(topic)}`"


def _headline(finding: Finding, study: Study) -> str:
    bots, effects = study.bots, [finding.effect, *(each and each.effect for each in finding.others)]
    figures = [change_with_bounds(possible(each), True, " points") if each else "nothing" for each in effects]
    by_bot = series(f"{text} with {bot}" for text, bot in zip(figures, bots, strict=True) if text != "nothing")
    usual = f"the median of its like is {100 * finding.usual:+z.1f}{f' with {bots[0]}' * (len(bots) > 1)}"
    name, verdict = _name(finding.topic), _VERDICTS[finding.verdict]
    told = f"{how_it_comes(finding.group.route)} changes the chance of winning by {by_bot}; {usual}."
    if finding.is_dear and finding.group.route.is_luck:
        told = f"a player can hardly ever afford to play it, and {told}"
    elif reach := finding.is_dear and study.versions[0][f"reach.{dotted(finding.topic)}"]:
        told = f"a player can afford it in only {figure(reach.value, True)} of games, and even then {told}"
    if finding.disputed:
        return f"The bots do not agree that {name} is {verdict}, so that is not sure: {told}"
    if not finding.agreed:
        return f"{name} seems to be {verdict}, but only {bots[0]} had games enough to show it: {told}"
    return f"{name} {'is surely' if study.is_sure else 'seems to be'} {verdict}: {told}{agreement(bots)}"


def _nothing_found(balance: Balance) -> Iterator[str]:
    """For each verdict that nothing has, the subject that comes nearest to it."""
    leads, named = list[tuple[float, Topic, Estimate]](), {each.topic for each in balance.findings}
    for group in (each for each in balance.groups if each.is_judged):
        if len(effects := effects_in(balance.panel[0], group.like)) > 1:
            usual = median(each.value for each in effects.values())
            leads += ((effects[each].value - usual, each, effects[each]) for each in group.shown if each in effects)
    leads = [each for each in leads if each[1] not in named]
    verdicts = {*(each.verdict for each in balance.findings), *["dud"] * bool(balance.unaffordable)}
    if leads and (lacking := [verdict for verdict in _VERDICTS if verdict not in verdicts]):
        leads.sort(key=lambda each: each[0])
        ends = {"too strong": ("strongest", leads[-1]), "dud": ("weakest", leads[0])}
        nearest = series(
            f"the {word} is {_name(topic)}, at {100 * lead:+z.1f}"
            for word, (lead, topic, _) in map(ends.__getitem__, lacking)
        )
        nearest = nearest if len(leads) > 1 else f"{_name(leads[0][1])} is at {100 * leads[0][0]:+z.1f}"
        typical = 100 * median(effect.high - effect.value for *_, effect in leads)
        yield (
            f"Nothing is surely {' or '.join(map(_VERDICTS.__getitem__, lacking))}. Against the median of its like, "
            f"{nearest}; a typical effect is known to within {typical:.1f} points."
        )


def _not_judged(balance: Balance) -> Iterator[str]:
    catalogue, reasons = balance.panel[0].plan.version.catalogue, dict[str, list[str]]()
    for topic, reason in unjudged(balance).items():
        if topic not in balance.unaffordable:
            reasons.setdefault(reason, []).append(_name(topic))
    for kind in balance.request.all_kinds:
        if all(group.route.kind is not kind for group in balance.groups):
            reasons.setdefault(why_not_judged(kind, balance), []).append(f"any `{kind.name}`")
    for reason, names in reasons.items():
        advice = " More --games may tell." * reason.startswith("too seldom")
        yield f"Not judged ({reason}): {series(names, most=5)}.{advice}"
    for group in balance.groups:
        if group.is_judged and group.route.kind and len(effects_in(balance.panel[0], group.like)) == 1:
            yield f"Only one `{group.route.kind.name}` could be tried, so it has no like to be judged against."
    if balance.request.is_default and not catalogue.kinds:
        others = dict.fromkeys(route.kind.name for route in catalogue.routes if route.kind)
        advice = f" Add {series((f'`--only {name}`' for name in others), 'or', 3)} to judge what moves name." * bool(
            others
        )
        yield f"No kind has figures or abilities that a designer could change, so no card is judged.{advice}"
    elif not balance.groups and not reasons:
        yield "What was asked about was never a choice, so nothing is judged."


def why_not_judged(kind: Kind, balance: Balance) -> str:
    """Of a kind that has no table."""
    routes = [each for each in balance.panel[0].plan.version.catalogue.routes if each.kind is kind]
    if any(each.way < Way.NAMED or not balance.request.is_default for each in routes):
        return "in these games, never a choice and never drawn"
    if routes:
        return f"moves only name it, as a target; see `--only {kind.name}`"
    return "no move names it or its slot, and no draw goes straight to one player"


def _section(group: Group, balance: Balance, is_sure: bool) -> Iterator[ReportSection]:
    results, route = balance.panel[0], group.route
    like = effects_in(results, group.like)
    effects = dict(sorted(((each, like[each]) for each in group.shown if each in like), key=lambda it: -it[1].value))
    effects = {topic: possible(each) for topic, each in effects.items()}
    if not effects:
        return
    found, rows = {each.topic: each for each in balance.findings}, []
    for topic, effect in effects.items():
        cell, finding = TableCell(*change_of(effect, True)), found.get(topic)
        reach, strength, taken = figures_of(balance, topic)
        rows.append(
            [
                TableCell(topic.member or topic.action),
                marked(cell, bool(finding), is_sure and bool(finding and finding.agreed)),
                _rough(reach),
                TableCell(*change_of(strength, True)) if strength else TableCell(NO_FIGURE),
                *[_rough(taken)] * route.is_forced,
            ]
        )
    name, topics = route.kind.name if route.kind else "Action", list(effects)
    ends = [at for at in range(len(rows)) if len(rows) <= MAX_ROWS or min(at, len(rows) - 1 - at) < _BRIEF_ROWS]
    table = TextTable([name, "Effect", "Reach", "Strength", *["Taken"] * route.is_forced], rows, ends, ordered=True)
    bars = BarChart("Effect", [""], [(rows[at][0].text, [effects[topics[at]]]) for at in ends], True)
    if route.is_forced:
        note = "The effect of taking it when it is first a choice, against never taking it. Taken is the share of "
        note += "players who take it when they are free to."
    else:
        note = f"The effect of {how_it_comes(route)}, against another that might have come."
    note += f" The median is {100 * median(each.value for each in like.values()):+z.1f}."
    if route.way is Way.PLAYED:
        note += " A ban leaves a dead card, so one that players hold many copies of seems stronger."
    title = f"{name}, {'at set-up' if route.in_set_up else 'when drawn' if route.is_luck else f'in {route.name}'}"
    yield Section(title, [table, bars, *_against_cost(route, effects, results)], note)


def _rough(share: Estimate | None) -> TableCell:
    return TableCell(
        NO_FIGURE if not share else figure(share.value, True) if share.value < 0.1 else f"{share.value:.0%}"
    )


def figures_of(balance: Balance, topic: Topic) -> Sequence[Estimate | None]:
    """A subject's reach, its strength, and the share of players who take it when they are free to."""
    results, taken = balance.panel[0], intervals.share(balance.offers["first_takes", topic])
    return results[f"reach.{dotted(topic)}"], _strength(results, topic), taken


def _against_cost(route: Route, effects: Mapping[Topic, Estimate], results: Results) -> list[ScatterChart]:
    costs = _costs(results.graph, route.kind) if route.kind else []
    by_name = dict(zip(results.plan.version.catalogue.names(route.kind), costs, strict=False)) if route.kind else {}
    points = [
        (topic.member, cost, effect)
        for topic, effect in effects.items()
        if topic.member and (cost := by_name.get(topic.member)) is not None
    ]
    return [ScatterChart("Effect against cost", "cost", points)] * (0 < len(points) <= _MAX_PLOTTED)


def _costs(graph: Graph, kind: Kind) -> list[int | None]:
    """Each member's cost or price: a number, or the size of a bag. A column of that very name comes first."""
    for name, column in sorted(graph.columns_of(kind).items(), key=lambda each: each[0] not in COST_COLUMNS):
        if any(word in name for word in COST_COLUMNS) and isinstance(required(column.type), IntType | CollectionType):
            return [size(value) if isinstance(column.type, CollectionType) else value for value in column.values]
    return []
