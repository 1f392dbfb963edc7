"""Which cards are too strong, and which are duds: playing randomised trials (see `bots/trials.py`), and judging them.

A survey tells how each card comes. A first stage puts all on trial alike, and later ones spend most on those that may
yet stand out. Any further bots then try only the suspects.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from statistics import fmean, median, median_low
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from rulewright.diagnostics import counted, series
from rulewright.lab.affordability import too_dear
from rulewright.lab.budget import clamped
from rulewright.lab.decks import decks_in
from rulewright.lab.experiment import Experiment, Lineup
from rulewright.lab.intervals import RISK, Estimate, difference
from rulewright.lab.matchups import Matchups, matchups_in
from rulewright.lab.selection import Group, Request, groups_of, merged
from rulewright.lab.statistics import Results, dotted
from rulewright.lab.subjects import Route
from rulewright.lab.survey import Survey
from rulewright.lab.tally import Tally
from rulewright.runtime.simulator import Topic

MARGIN, _DRAW_MARGIN, _MOST_MARGIN = 0.05, 0.02, 0.15
"""How far from its like a card must be to be named: at least, at least for one draw of many, and at most."""
DUD_MARGINS = 2
"""How far below its like a card is taken to be, at the least, when nobody can have it."""
FEWEST_GAMES = 10
"""In which a subject must have had a trial, to be judged."""

_DEVIATIONS, _FEWEST_FOR_SPREAD = 3, 5
"""The margin in median absolute deviations, which is about two standard ones, and the like that it takes to tell."""
_STAGES, _MIN_DOUBT, _MAX_DOUBT = 3, 0.3, 3
_UNASKED_WEIGHT = 0.2
"""For a subject that is tried only so that another can be judged against it."""
_SURVEY_SHARE, _CONFIRMING_SHARE = 0.03, 0.3
_GAMES_RANGE, _SURVEY_RANGE = (40, 100_000), (10, 2_000)
_MAX_SUSPECTS, _MAX_PEERS = 8, 4
_MIN_OFFERS = 30

Verdict = Literal["too strong", "dud"]


class Yardstick(NamedTuple):
    """What some effects are judged by: their median, with its own interval, and the `margin` round it.

    A card within the `least` margin is fair, whatever the others are like.
    """

    usual: Estimate
    margin: float
    least: float

    @staticmethod
    def of(effects: Collection[Estimate], route: Route) -> Yardstick:
        """Fair cards differ too, so the margin grows with their spread."""
        usual = median(each.value for each in effects)
        # Besides a median's own variance: where one draw's gain is another's loss, their errors are opposed.
        variance = (math.pi / 2 + 2 * (not route.is_forced)) / len(effects)
        doubt = math.sqrt(variance) * median(each.high - each.low for each in effects) / 2
        spread = median_low(abs(each.value - usual) for each in effects) * (len(effects) >= _FEWEST_FOR_SPREAD)
        least = _DRAW_MARGIN if route.is_luck and not route.in_set_up else MARGIN
        margin = min(max(least, _DEVIATIONS * spread), _MOST_MARGIN)
        return Yardstick(Estimate(usual, usual - doubt, usual + doubt), margin, least)


class Replication(NamedTuple):
    """A subject's effect with some bot, and its `lead` over its like with that same bot."""

    effect: Estimate
    lead: Estimate


@frozen
class Finding:
    """A subject whose effect surely stands apart from the `usual` one of its like, whose most usual are its `peers`.

    Or else it `is_dear`: it is hardly ever affordable, and then does no good. `others` has what each further bot makes
    of it.
    """

    topic: Topic
    group: Group
    effect: Estimate
    usual: float
    peers: Sequence[Topic]
    is_dear: bool
    others: Sequence[Replication | None] = ()

    @property
    def lead(self) -> float:
        return self.effect.value - self.usual

    @property
    def verdict(self) -> Verdict:
        return "too strong" if self.lead > 0 and not self.is_dear else "dud"

    @property
    def agreed(self) -> bool:
        """Whether every bot puts it on the same side of its like."""
        if self.is_dear:
            return not any(each and each.effect.low > 0 for each in self.others)
        return all(each and (each.lead.low > 0 if self.lead > 0 else each.lead.high < 0) for each in self.others)

    @property
    def disputed(self) -> bool:
        """Whether some bot that does not confirm it had games enough to rule out what the first found."""
        return not self.agreed and (self.is_dear or any(each and each.lead.excludes(self.lead) for each in self.others))

    def replicated_in(self, results: Results) -> Replication | None:
        """What another bot's trials show. The usual effect differs from bot to bot, so it is measured again."""
        own, known = effects_in(results, [self.topic]), effects_in(results, self.peers).values()
        if not (own and known):
            return None
        usual = fmean(each.value for each in known)
        reach = math.hypot(*((each.high - each.low) / 2 / len(known) for each in known))
        return Replication(own[self.topic], difference(Estimate(usual, usual - reach, usual + reach), own[self.topic]))


@frozen
class Balance:
    """What a game's trials show. `panel` has each bot's results: the first's with plain games, the others' without."""

    request: Request
    groups: Sequence[Group]
    panel: Sequence[Results]
    trials: Results
    offers: Tally
    """The survey's, in which nothing was forced or banned."""
    findings: Sequence[Finding] = ()
    unaffordable: Collection[Topic] = ()
    """The subjects that were too dear even to be tried."""

    @property
    def shown(self) -> list[Topic]:
        return [topic for group in self.groups for topic in group.shown]

    @property
    def most_games(self) -> Results:
        return self.trials if self.trials.tally.games else self.panel[0]

    @property
    def matchups(self) -> list[Matchups]:
        return matchups_in(self.trials, *self.panel[1:])

    @property
    def never_chosen(self) -> list[Topic]:
        """The subjects that the first bot never took when it was left to itself, though they were often on offer."""
        found, catalogue = list[Topic](), self.trials.plan.version.catalogue
        for topic in self.shown:
            sums = {each: self.offers["first_takes", each] for each in catalogue.choices_of(topic)}
            if not any(taken.x for taken in sums.values()):
                found += [each for each, taken in sums.items() if taken.y >= _MIN_OFFERS][:1]
        return list(dict.fromkeys(found))


def effects_in(results: Results, topics: Collection[Topic], risk: float = RISK) -> dict[Topic, Estimate]:
    """The effects of those subjects that have had trials enough, widened for the games that did not finish."""
    found = ((topic, results.effect_of(topic)) for topic in topics)
    tried = ((topic, each) for topic, each in found if each and each.sums.games >= FEWEST_GAMES)
    return {topic: bounds for topic, each in tried if (bounds := results.sure_bounds(each, risk))}


def leads_in(results: Results, group: Group, full_reach: Mapping[Topic, float]) -> dict[Topic, Estimate]:
    """How far the effect of each subject that is shown lies above the median of the rest of its like.

    Where one falls short of a `full_reach`, it counts as a dud in the games that it misses.
    """
    own, like = effects_in(results, group.shown), effects_in(results, group.like)
    rest = [each for topic, each in like.items() if topic not in own] or list(like.values())
    leads = {topic: difference(Yardstick.of(rest, group.route).usual, each) for topic, each in own.items()}
    for topic, full in full_reach.items():
        if (lead := leads.get(topic)) and (reach := results[f"reach.{dotted(topic)}"]):
            gap = DUD_MARGINS * MARGIN + max(0, own[topic].value - lead.value)
            share, doubt = min(1, reach.value / full), (reach.high - reach.low) / full
            value = share * (lead.value + gap) - gap
            half = math.hypot(share * (lead.high - lead.low), doubt * (lead.value + gap)) / 2
            leads[topic] = Estimate(value, value - half, value + half)
    return leads


def weights_of(groups: Sequence[Group], survey: Survey) -> dict[Topic, float]:
    """Weights that give each subject that was asked about as many trials as another, if it comes often enough."""
    shown = {topic for group in groups for topic in group.shown}
    topics = (topic for group in groups for topic in group.like)
    return {topic: (1 if topic in shown else _UNASKED_WEIGHT) / survey.reach(topic) for topic in topics}


def measure_balance(
    experiment: Experiment, seconds: float, request: Request, wanted: Sequence[Collection[Topic]] = ()
) -> Balance:
    """Plays the stages, which take so many seconds of a nominal core unless the games are given.

    Some subject of each lot that is `wanted` is tried, whatever the request.
    """
    (version,), (cost,), (lineup, *others) = experiment.versions, experiment.costs, experiment.panel
    share, catalogue = 1 - _CONFIRMING_SHARE * bool(others), version.catalogue
    games = experiment.games or clamped((share - 2 * _SURVEY_SHARE) * seconds / cost.seconds(lineup), _GAMES_RANGE)
    candidates = request.candidates(catalogue, (topic for lot in wanted for topic in lot))
    survey = Survey.play(
        experiment, candidates, clamped(max(_SURVEY_SHARE * games, min(games / 8, 200)), _SURVEY_RANGE)
    )
    plain, groups = survey.plain, request.groups(catalogue, survey.offers)
    for lot in wanted:
        if not any(topic in lot for group in groups for topic in group.shown):
            groups = merged([*groups, *groups_of(lot, catalogue)])
    results, trials = evolve(plain, trials=survey.offers), Results(evolve(plain.plan, games=0), Tally())
    if not (groups and plain.tally.finished):
        return Balance(request, groups, [results], trials, survey.offers)
    weights, left = weights_of(groups, survey), games
    for stage in range(min(_STAGES, games) if any(each.route.is_forced for each in groups) else 1, 0, -1):
        needs = _doubts(results, groups) if left < games else {}
        rates = {topic: weight * needs.get(topic, 1) for topic, weight in weights.items()}
        plan = survey.plan(version, lineup, rates, left // stage, f"trials {stage}")
        what = "those that may stand out" if needs else _named(groups)
        (played,) = experiment.play([plan], f"Trying {what} in {counted(plan.games, 'game')}.")
        trials, left = Results(evolve(plan, games=games), trials.tally + played.tally), left - plan.games
        results = evolve(plain, trials=trials.tally)
    dear = list[Topic]()
    for is_luck, met in ((False, survey.offers + trials.tally), (True, survey.offers)):  # Only a survey watches plays.
        dear += too_dear(
            plain, met, [topic for each in groups if each.route.is_luck == is_luck for topic in each.shown]
        )
    findings, panel = _findings(trials, groups, dear), [results]
    is_uneven = any(table.leads for table in matchups_in(trials))
    for other in others if findings or is_uneven else ():
        fair = games * cost.seconds(lineup) / cost.seconds(other) * _CONFIRMING_SHARE / share / len(others)
        most = max(games // 2, _GAMES_RANGE[0])
        panel.append(_confirm(survey, other, findings, most if experiment.games else clamped(fair, (20, most))))
    findings = [evolve(each, others=[each.replicated_in(other) for other in panel[1:]]) for each in findings]
    known = effects_in(results, dear)
    return Balance(
        request, groups, panel, trials, survey.offers, findings, [topic for topic in dear if topic not in known]
    )


def _named(groups: Sequence[Group]) -> str:
    return series(
        dict.fromkeys(f"each {each.route.kind.name if each.route.kind else 'action'}" for each in groups), most=4
    )


def _confirm(survey: Survey, lineup: Lineup, findings: Sequence[Finding], games: int) -> Results:
    """Another bot's trials of the suspects, and of the peers that they are judged against."""
    # The most striking of each verdict take turns, so that many strong cards cannot crowd out a dud.
    places = [sum(earlier.verdict == each.verdict for earlier in findings[:at]) for at, each in enumerate(findings)]
    suspects = [findings[at] for at in sorted(range(len(findings)), key=places.__getitem__)[:_MAX_SUSPECTS]]
    weights = {peer: 1 / math.sqrt(len(each.peers)) for each in suspects for peer in each.peers}
    weights |= {each.topic: 1 for each in findings if each in suspects or not each.group.route.is_forced}
    weights = {topic: weight / survey.reach(topic) for topic, weight in weights.items()}
    plan = survey.plan(survey.plain.plan.version, lineup, weights, games, "confirming")
    what = counted(len(suspects), "suspect") if suspects else "the matchups"
    task = f"Asking {lineup[0]} about {what}, in {counted(games, 'game')}."
    (played,) = survey.experiment.play([plan], task)
    return evolve(played, trials=played.tally)


def _doubts(results: Results, groups: Sequence[Group]) -> dict[Topic, float]:
    """How much each subject needs more trials, about 1 on average: more the further it may yet be from its like."""
    doubts = {}
    for effects in filter(None, (effects_in(results, group.like) for group in groups if group.route.is_forced)):
        usual = median(each.value for each in effects.values())
        for topic, each in effects.items():
            half = (each.high - each.low) / 2
            doubts[topic] = half * min(abs(each.value - usual) + half, _MAX_DOUBT * half)
    mean = fmean(doubts.values() or [1]) or 1
    return {topic: max(doubt / mean, _MIN_DOUBT) for topic, doubt in doubts.items()}


def _findings(trials: Results, groups: Sequence[Group], dear: Collection[Topic]) -> list[Finding]:
    """The subjects that surely stand apart, the furthest first, and those that are too `dear` and do no good."""
    groups, found = [group for group in groups if group.is_judged], []
    results, decks = evolve(trials, trials=trials.tally), cache(partial(decks_in, trials))
    # Twice the share, as a fair card is near at most one end of the margin.
    risk = 2 * RISK / max(2, sum(len(effects_in(results, group.shown)) for group in groups))
    for group in groups:
        effects, strict = effects_in(results, group.like), effects_in(results, group.like, risk)
        if len(effects) < 2:
            continue
        usual, margin, least = Yardstick.of(strict.values(), group.route)
        nearest = sorted(effects, key=lambda topic: abs(effects[topic].value - usual.value))
        for topic in (each for each in group.shown if each in effects):
            lead = difference(usual, strict[topic])
            stands_apart = max(lead.low, -lead.high) > least and abs(lead.value) >= margin
            if stands_apart and group.route.is_luck and not group.route.in_set_up:
                deck = {each for own in decks(group.route) if topic in own for each in own if each in strict}
                if 1 < len(deck) < len(strict):
                    own = difference(Yardstick.of([strict[each] for each in deck], group.route).usual, strict[topic])
                    stands_apart = (own.low if lead.value > 0 else -own.high) > least
            if stands_apart or (topic in dear and effects[topic].low <= 0 and effects[topic].value < MARGIN):
                peers = [each for each in nearest[: _MAX_PEERS + 1] if each != topic]
                peers = peers[: max(1, min(_MAX_PEERS, len(effects) - 2))]
                found.append(Finding(topic, group, effects[topic], usual.value, peers, not stands_apart))
    return sorted(found, key=lambda each: -abs(each.lead))
