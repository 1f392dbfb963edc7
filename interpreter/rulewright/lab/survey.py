"""The games that come before trials, and the plans of trials that are made from them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from attrs import frozen

from rulewright.bots.sides import can_lose
from rulewright.diagnostics import counted
from rulewright.lab.experiment import Experiment, Lineup
from rulewright.lab.plan import Plan, TrialScoring, Version
from rulewright.lab.statistics import Results
from rulewright.lab.tally import Tally
from rulewright.runtime.simulator import STEP_LIMIT, Topic

_TRIALS_A_SEAT = 6
_FOREGONE = 0.02
"""If one side wins fewer of its games than this, or loses fewer, wins tell too little."""


@frozen
class Survey:
    """Some `plain` games, and the `offers` in as many more: how often each subject comes when none is on trial."""

    experiment: Experiment
    plain: Results
    offers: Tally

    @staticmethod
    def play(experiment: Experiment, topics: Iterable[Topic], games: int) -> Survey:
        version, lineup = experiment.versions[0], experiment.panel[0]
        design, subjects = version.catalogue.design(dict.fromkeys(topics, 0), STEP_LIMIT)
        scoring = TrialScoring(subjects, (0,) * version.game.players, False, None)
        plans = [
            experiment.plan(version, lineup, games),
            experiment.plan(version, lineup, games, "survey", sample=0, design=design, scoring=scoring),
        ]
        plain, surveyed = experiment.play(plans, f"Playing {counted(2 * games, 'game')} with {lineup[0]}.")
        return Survey(experiment, plain, surveyed.tally)

    def reach(self, topic: Topic) -> float:
        """The share of seats' games in which a subject came. One that never did counts as rare."""
        return max(self.offers["first_offers", topic].x, 0.5) / max(1, self.offers.games * len(self.plain.seats))

    def plan(self, version: Version, lineup: Lineup, weights: Mapping[Topic, float], games: int, stage: str) -> Plan:
        """A plan that puts subjects on trial in proportion to their weights, a few times for each seat of a game."""
        from scipy.optimize import brentq

        routes = version.catalogue.route_of
        weights = {topic: weight for topic, weight in weights.items() if topic in routes}
        forced = [(weight, self.reach(topic)) for topic, weight in weights.items() if routes[topic].is_forced]
        most = 1 / min((weight for weight, _ in forced), default=1)

        def surplus(scale: float) -> float:
            return sum(min(1, scale * weight) * reach for weight, reach in forced) - _TRIALS_A_SEAT

        # Rounded, so that the trials do not depend on the version of SciPy.
        scale = float(f"{brentq(surplus, 0, most, xtol=1e-300):.9g}") if surplus(most) > 0 else most
        longest = self.plain.tally.histograms.get("decisions")
        patience = 2 * longest.highest + 10 if longest else self.plain.plan.limit // 2
        design, subjects = version.catalogue.design(
            {at: min(1, scale * each) for at, each in weights.items()}, patience
        )
        return self.experiment.plan(
            version, lineup, games, stage, sample=0, design=design, scoring=self._scoring(subjects)
        )

    def _scoring(self, subjects: tuple[Topic, ...]) -> TrialScoring:
        plain, seats = self.plain, self.plain.seats
        lost = plain["draws"]
        is_foregone = plain.won_together and plain.scored and lost and not _FOREGONE < lost.value < 1 - _FOREGONE
        if is_foregone or not can_lose(plain.graph):
            return TrialScoring(subjects, (0.5,) * len(seats), True, score.value if (score := plain["score"]) else 0)
        whole_wins = plain.has_sides or plain.won_together
        family = "winning_side" if whole_wins else "seat"
        usual = tuple(share.value if (share := plain[f"{family}.{seat}"]) else 0 for seat in seats)
        return TrialScoring(subjects, usual, whole_wins, None)
