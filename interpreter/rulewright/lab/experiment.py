"""What `simulate`, `compare`, `balance` and `tune` share: versions, a panel of bots, a seed and a way to play."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from attrs import Factory, define, evolve

from rulewright.bots import arena
from rulewright.bots.agent import generator
from rulewright.bots.registry import BotSpec
from rulewright.graph.traits import has_luck
from rulewright.lab import budget
from rulewright.lab.budget import Cost
from rulewright.lab.plan import Plan, Version
from rulewright.lab.running import RunResult
from rulewright.lab.statistics import Results
from rulewright.lab.tally import Tally
from rulewright.lab.tournament import Standings
from rulewright.runtime.simulator import STEP_LIMIT

Lineup = tuple[BotSpec, ...]
"""One bot for all the seats, or one for each."""


_LENGTHS_FOR_OPENINGS = (3, 8)
"""The decisions that a seat must have in a random game, for one of them to be left to chance, and for two."""


@define
class Experiment:
    """Some games to be planned and played, in one stage or several.

    The first lineup of the `panel` is reported, and the others confirm it. `games`, `sample`, `max_decisions` and
    `opening` are the user's, if given. `execute` plays some plans, under a description for the progress display.
    """

    versions: Sequence[Version]
    costs: Sequence[Cost]
    panel: Sequence[Lineup]
    seed: int
    execute: Callable[[Sequence[Plan], str], RunResult]
    games: int | None = None
    sample: int | None = None
    max_decisions: int | None = None
    standings: Standings | None = None
    lone: bool = False
    """Whether a second bot was wanted, and none was both competent and quick enough."""
    opening: int | None = None
    _stages: list[RunResult] = Factory(list)

    def plan(self, version: Version, lineup: Lineup, games: int, stage: str = "", **others: Any) -> Plan:
        """A plan whose games are all replayed, unless `others` say otherwise. Each `stage` has seeds of its own."""
        seated = lineup * (version.game.players // len(lineup))
        at_random = arena.all_random(seated) and not others.get("design")
        limit = self.max_decisions or (STEP_LIMIT if at_random else arena.MAX_DECISIONS)
        seed = generator(stage, self.seed).getrandbits(48) if stage else self.seed
        opening = self.random_choices if (any if self.opening else all)(bot.looks_ahead for bot in seated) else 0
        plan = Plan(version, seated, seed, games, games, limit, standings=self.standings, opening=opening)
        return evolve(plan, **others)

    @property
    def random_choices(self) -> int:
        """How many of its first choices a bot makes at random, in every version alike.

        Without luck, bots that look ahead play much the same game each time, which would tell only of their habits.
        """
        if self.opening is not None:
            return self.opening
        lengths = [cost.decisions_per_seat for cost in self.costs if not has_luck(cost.simulator.graph)]
        return sum(min(lengths, default=0) >= least for least in _LENGTHS_FOR_OPENINGS)

    def side_by_side(self, seconds: float) -> list[list[Plan]]:
        """For each lineup, a plan for each version: the same games of each, as many as fit in so many seconds."""
        lineups = [each * (version.game.players // len(each)) for each in self.panel for version in self.versions]
        games = self.games or budget.affordable_games([*self.costs] * len(self.panel), lineups, seconds)

        def sample(lineup: Lineup, cost: Cost) -> int:
            return (cost.sample if arena.all_random(lineup) else games) if self.sample is None else self.sample

        return [
            [
                self.plan(version, lineup, games, sample=sample(lineup, cost), paired=len(self.versions) > 1)
                for version, cost in zip(self.versions, self.costs, strict=True)
            ]
            for lineup in self.panel
        ]

    def play(self, plans: Sequence[Plan], task: str) -> list[Results]:
        """Plays a stage. Once a stage has been stopped, by Ctrl-C or an error, the later ones have no games."""
        if self.stopped:
            return [Results(plan, Tally()) for plan in plans]
        try:
            self._stages.append(self.execute(plans, task))
        except KeyboardInterrupt as reason:
            self.stop(reason, plans)
        return list(map(Results, plans, self._stages[-1].tallies))

    def stop(self, reason: KeyboardInterrupt, unplayed: Sequence[Plan] = ()) -> None:
        """Ends the run, so that what has been played is still reported."""
        self._stages.append(RunResult(unplayed, [Tally()] * len(unplayed), 0, 0, reason))

    @property
    def nominal_seconds(self) -> float:
        """What all the games so far take on a nominal core."""
        return sum(plan.games * self.costs[0].seconds(plan.bots) for plan in self.run.plans)

    @property
    def stopped(self) -> BaseException | None:
        return self._stages[-1].stopped if self._stages else None

    @property
    def run(self) -> RunResult:
        """All the stages so far, as one."""
        return RunResult(
            [plan for stage in self._stages for plan in stage.plans],
            [tally for stage in self._stages for tally in stage.tallies],
            sum(stage.seconds for stage in self._stages),
            sum(stage.replay_seconds for stage in self._stages),
            self._stages[-1].stopped if self._stages else None,
        )
