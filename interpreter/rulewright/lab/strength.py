"""Which cards and actions are too strong: planning randomised trials (see `bots/trials.py`), and judging them.

A pilot of plain games tells how often each topic is offered. A first stage puts all the topics on trial alike, and
later ones spend most on those that may yet stand out. Any further bots then try only the suspects.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean, median
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from rulewright.bots.sides import can_lose
from rulewright.bots.trials import TrialDesign
from rulewright.diagnostics import counted
from rulewright.graph.flow import Ask, Require
from rulewright.interpreter import EvalError, refusals
from rulewright.lab.budget import clamped
from rulewright.lab.experiment import Experiment, Lineup
from rulewright.lab.holdings import uses_of_holdings
from rulewright.lab.intervals import RISK, Estimate, difference
from rulewright.lab.plan import Plan, TrialOutcome, Version
from rulewright.lab.statistics import Effect, Results
from rulewright.lab.tally import Tally
from rulewright.runtime.simulator import Topic

MARGIN = 0.05
"""How far from its like a topic's strength must be, to be called too strong or a dud."""

_TRIALS_A_SEAT = 6
_MINOR_WEIGHT = 0.2
"""For a whole action, or the use of a card that one holds. Banning either upsets play far more than a purchase."""
_STAGES, _MIN_DOUBT, _MAX_DOUBT = 3, 0.15, 3
_PILOT_SHARE, _CONFIRMING_SHARE = 0.05, 0.3
_GAMES_RANGE, _PILOT_RANGE = (40, 60_000), (10, 2_000)
_MAX_SUSPECTS, _MAX_PEERS, _MIN_CONFIRMING = 8, 3, 300
_MIN_OFFERS = 30
_GAMES_FOR_REFUSALS, _MAX_REFUSALS = 6, 20_000


class Replication(NamedTuple):
    """A topic's strength with some bot, and its `lead` over its like with that same bot."""

    strength: Estimate
    lead: Estimate


@frozen
class Finding:
    """A topic that surely stands apart from the `usual` strength of its like, whose most usual are its `peers`.

    `others` has what each further bot makes of it.
    """

    effect: Effect
    strength: Estimate
    usual: float
    peers: Sequence[Effect]
    others: Sequence[Replication | None] = ()

    @property
    def verdict(self) -> Literal["too strong", "dud"]:
        return "too strong" if self.strength.value > self.usual else "dud"

    @property
    def sure(self) -> bool:
        """Whether every bot puts it on the same side of its like."""
        above = self.verdict == "too strong"
        return all(each and (each.lead.low > 0 if above else each.lead.high < 0) for each in self.others)

    @property
    def disputed(self) -> bool:
        """Whether some bot that does not confirm it had games enough to rule out what the first found."""
        lead = self.strength.value - self.usual
        return not self.sure and any(each and each.lead.excludes(lead) for each in self.others)

    def replicated_in(self, results: Results) -> Replication | None:
        """What another bot's trials show. The usual strength differs from bot to bot, so it is measured again."""
        own, *peers = (_firm(results, each.name) for each in (self.effect, *self.peers))
        known = [each for each in peers if each]
        if own is None or (peers and not known):
            return None
        usual = fmean([each.value for each in known] or [0])
        reach = math.hypot(*((each.high - each.low) / 2 / len(known) for each in known))
        return Replication(own, difference(Estimate(usual, usual - reach, usual + reach), own))


@frozen
class Balance:
    """What a game's trials show. `panel` has each bot's results: the first's with the pilot, the others' without."""

    panel: Sequence[Results]
    trials: Results
    findings: Sequence[Finding]
    unaffordable: Collection[Topic]
    uses: Collection[Topic]
    """The topics that only use what a player holds, and are not judged."""

    @property
    def never_offered(self) -> list[Topic]:
        """The topics that no game offered. A member that another action offers counts only if it was too dear."""
        met = _offered(self.panel[0], self.trials.tally)
        members = {(topic.kind, topic.member) for topic in met if topic.member}
        actions = {topic[:2] for topic in met}
        return [
            topic
            for topic in self.panel[0].topics
            if topic not in met
            and (not topic.member or topic[:2] in actions)
            and (topic in self.unaffordable or (topic.kind, topic.member) not in members)
        ]

    @property
    def never_chosen(self) -> list[Topic]:
        """The topics that the first bot never took in the pilot, though they were often on offer."""
        sums = ((topic, self.panel[0].tally["taken", at]) for at, topic in enumerate(self.panel[0].topics))
        return [topic for topic, taken in sums if taken.y >= _MIN_OFFERS and not taken.x and topic not in self.uses]


def measure_balance(experiment: Experiment, seconds: float) -> Balance:
    """Plays the stages, which take so many seconds of a nominal core unless the games are given."""
    (version,), (cost,), (lineup, *others) = experiment.versions, experiment.costs, experiment.panel
    share = 1 - _CONFIRMING_SHARE * bool(others)
    games = experiment.games or clamped(share * seconds / cost.seconds(lineup), _GAMES_RANGE)
    pilot = play_pilot(experiment, lineup, clamped(_PILOT_SHARE * games, _PILOT_RANGE))
    if pilot.tally.errors and not pilot.tally.finished:
        return Balance([evolve(pilot, trials=Tally())], Results(evolve(pilot.plan, games=0), Tally()), [], set(), set())
    reach, uses = reach_in(pilot), uses_of_holdings(pilot)
    weights = {topic: 1 if topic.member and topic not in uses else _MINOR_WEIGHT for topic in reach}
    results, left = evolve(pilot, trials=Tally()), games
    for stage in range(min(_STAGES, games), 0, -1):
        needs = _doubts(results) if left < games else {}
        rates = {topic: weight * needs.get(topic, 1) / reach[topic] for topic, weight in weights.items()}
        plan = trial_plan(experiment, version, lineup, pilot, rates, left // stage, f"trials {stage}")
        moves = "the moves that may stand out" if needs else "every move"
        (played,) = experiment.play([plan], f"Trying {moves} in {counted(plan.games, 'game')}.")
        results, left = evolve(pilot, trials=(results.trials or Tally()) + played.tally), left - plan.games
    findings, panel = _findings(results, uses), [results]
    # The most striking of each verdict take turns, so that many strong cards cannot crowd out a dud.
    places = [sum(earlier.verdict == each.verdict for earlier in findings[:at]) for at, each in enumerate(findings)]
    suspects = [findings[at] for at in sorted(range(len(findings)), key=places.__getitem__)[:_MAX_SUSPECTS]]
    if findings:
        for other in others:
            fair = games * cost.seconds(lineup) / cost.seconds(other) * _CONFIRMING_SHARE / share / len(others)
            most = max(games // 2, _GAMES_RANGE[0])
            panel.append(
                _confirm(experiment, other, pilot, suspects, clamped(fair, (min(most, _MIN_CONFIRMING), most)))
            )
    findings = [evolve(each, others=[each.replicated_in(other) for other in panel[1:]]) for each in findings]
    trials = Results(evolve(plan, games=games), results.trials or Tally())
    return Balance(panel, trials, findings, set(_unaffordable(pilot, trials.tally)), uses)


def _confirm(
    experiment: Experiment, lineup: Lineup, pilot: Results, findings: Sequence[Finding], games: int
) -> Results:
    """Another bot's trials of the suspects, and of the peers that they are judged against."""
    weights = {peer.topic: 1 / len(each.peers) for each in findings for peer in each.peers}
    weights |= {each.effect.topic: 1 for each in findings}
    plan = trial_plan(experiment, pilot.plan.version, lineup, pilot, weights, games, "confirming")
    task = f"Asking {lineup[0]} about {counted(len(findings), 'suspect')}, in {counted(games, 'game')}."
    (played,) = experiment.play([plan], task)
    return evolve(played, trials=played.tally)


def play_pilot(experiment: Experiment, lineup: Lineup, games: int) -> Results:
    plan = experiment.plan(experiment.versions[0], lineup, games)
    return experiment.play([plan], f"Playing {counted(games, 'plain game')} with {lineup[0]}.")[0]


def reach_in(pilot: Results) -> dict[Topic, float]:
    """The share of seats' games in which each topic was on offer. One that never was counts as rare."""
    seat_games = max(1, pilot.tally.reviewed * len(pilot.seats))
    return {topic: max(pilot.tally["reached", at].x, 0.5) / seat_games for at, topic in enumerate(pilot.topics)}


def trial_plan(
    experiment: Experiment,
    version: Version,
    lineup: Lineup,
    pilot: Results,
    weights: Mapping[Topic, float],
    games: int,
    stage: str,
) -> Plan:
    """A plan that puts topics on trial in proportion to their weights, a few times for each seat of a game."""
    from scipy.optimize import brentq

    reach, most = reach_in(pilot), 1 / min(filter(None, weights.values()), default=1)

    def surplus(scale: float) -> float:
        return sum(min(1, scale * weight) * reach.get(topic, 0) for topic, weight in weights.items()) - _TRIALS_A_SEAT

    # Rounded, so that the trials do not depend on the version of SciPy.
    scale = float(f"{brentq(surplus, 0, most, xtol=1e-300):.9g}") if surplus(most) > 0 else most
    rates = [min(1.0, scale * weights.get(topic, 0)) for topic in version.simulator.codebook.topics]
    longest = pilot.tally.histograms.get("decisions")
    design = TrialDesign(rates, 2 * longest.highest + 10 if longest else pilot.plan.limit // 2)
    return experiment.plan(version, lineup, games, stage, sample=0, design=design, outcome=_outcome(pilot))


def _outcome(pilot: Results) -> TrialOutcome:
    seats = pilot.seats
    if not can_lose(pilot.graph):
        return TrialOutcome((0.5,) * len(seats), True, score.value if (score := pilot["score"]) else 0)
    family = "winning_side" if pilot.has_sides else "seat"
    usual = tuple(share.value if (share := pilot[f"{family}.{seat}"]) else 0 for seat in seats)
    return TrialOutcome(usual, pilot.has_sides, None)


def _group(topic: Topic) -> tuple[str | None, ...]:
    """What a topic is judged against: the members of its action, or the actions of its phase."""
    return topic[:3] if topic.member else topic[:1]


def strengths(results: Results) -> list[Effect]:
    """The strength of each topic that has had a trial."""
    return [each for each in results.statistics.values() if isinstance(each, Effect) and each.reach and each.sums.y]


def _by_group(results: Results) -> list[list[tuple[Effect, Estimate]]]:
    groups: dict[tuple[str | None, ...], list[tuple[Effect, Estimate]]] = {}
    for each in strengths(results):
        if (estimate := each.estimate()) and math.isfinite(estimate.low):
            groups.setdefault(_group(each.topic), []).append((each, estimate))
    return list(groups.values())


def _doubts(results: Results) -> dict[Topic, float]:
    """How much each topic needs more trials, about 1 on average: more the further it may yet be from its like."""
    doubts = {}
    for group in _by_group(results):
        usual = median(estimate.value for _, estimate in group)
        for effect, each in group:
            half = (each.high - each.low) / 2
            doubts[effect.topic] = half * min(abs(each.value - usual) + half, _MAX_DOUBT * half)
    mean = fmean(doubts.values() or [1]) or 1
    return {topic: max(doubt / mean, _MIN_DOUBT) for topic, doubt in doubts.items()}


def _findings(results: Results, uses: Collection[Topic]) -> list[Finding]:
    """The topics that surely stand apart, the furthest first. Actions are judged only in a game with no members."""
    groups = [group for group in _by_group(results) if group[0][0].topic not in uses]
    groups = [group for group in groups if group[0][0].topic.member] or groups
    risk, found = RISK / max(1, sum(map(len, groups))), []
    for group in groups:
        # With so few, the median would be a suspect's own figure, or halfway to it.
        usual = median(each.value for _, each in group) if len(group) > 2 else 0
        bounds = [results.sure_bounds(effect, risk) or estimate for effect, estimate in group]
        # A median is itself uncertain, by about this much.
        doubt = math.sqrt(math.pi / 2 / len(group)) * median(each.high - each.low for each in bounds) / 2
        centre = Estimate(usual, usual - doubt, usual + doubt) if len(group) > 2 else Estimate(0, 0, 0)
        for (effect, estimate), own_bounds in zip(group, bounds, strict=True):
            if difference(centre, own_bounds).excludes(0) and abs(estimate.value - usual) >= MARGIN:
                rest = sorted((abs(own.value - usual), at) for at, (each, own) in enumerate(group) if each != effect)
                peers = [group[at][0] for _, at in rest[: min(_MAX_PEERS, len(group) - 2)]] if len(group) > 2 else []
                found.append(Finding(effect, estimate, usual, peers))
    return sorted(found, key=lambda each: -abs(each.strength.value - each.usual))


def _firm(results: Results, name: str) -> Estimate | None:
    return results.sure_bounds(results.statistics[name]) if name in results.statistics else None


def _offered(pilot: Results, trials: Tally) -> set[Topic]:
    return {
        topic for at, topic in enumerate(pilot.topics) if pilot.tally["taken", at].y or trials["first_offers", at].x
    }


def _unaffordable(pilot: Results, trials: Tally) -> Iterator[Topic]:
    """The members that were never on offer, and that were refused in some game for want of the means to `pay`."""
    met, tries = _offered(pilot, trials), _MAX_REFUSALS
    unmet = [topic for topic in pilot.topics if topic.member and topic not in met]
    if not unmet or pilot.tally.errors:
        return
    for number in range(1, 1 + min(_GAMES_FOR_REFUSALS, pilot.tally.games)):
        for point in pilot.plan.match(number).history.since():
            if not point.position.seat:
                continue
            top = point.position.stack[-1]
            assert isinstance(top.node, Ask)
            actions = {(top.routine.name, action.name) for action in top.node.actions if len(action.parameters) == 1}
            for topic in [each for each in unmet if each[:2] in actions]:
                if (tries := tries - 1) < 0:
                    return
                with suppress(EvalError):
                    refusal = refusals.why_not(point.machine, point.position, f"{topic.action} {topic.member}")
                    if refusal and isinstance(refusal.line, Require) and refusal.line.payment:
                        unmet.remove(topic)
                        yield topic
