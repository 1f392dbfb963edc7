"""What a game between bots costs, and so how many to play when the user does not say.

The cost of a game is the counted work of a few trial games, so the choice is the same on every machine.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from statistics import fmean
from typing import NamedTuple

from rulewright.bots import arena
from rulewright.bots.registry import BOTS, BotSpec, default_iterations
from rulewright.diagnostics import PlayError
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import STEP_LIMIT, Games, Simulator, Status
from rulewright.runtime.work import SECOND, Nanoseconds, OutOfWork

RANDOM, GREEDY = BotSpec("random"), BotSpec("greedy")

_GAMES = (20, 50, 100, 200, 300, 500, 750, 1_000, 1_500, 2_000, 3_000, 5_000, 10_000)
ENOUGH_GAMES = 500
"""Of each version. A stronger bot is no use if it leaves too few games to tell anything."""

_RANDOM_TRIALS, _BOT_TRIALS = 16, 4
_TRIAL_DECISIONS = 2_000
_TRIAL_SECONDS = 0.25
_TRIAL_ITERATIONS = (10, 50)
_SAMPLE_SECONDS = 2.0
_SAMPLE_RANGE = (20, 2_000)


class _Trial(NamedTuple):
    """An average game with one bot in every seat."""

    seconds: float
    decisions: float


class Cost:
    """The nominal seconds that one game takes, if it is given up after `limit` decisions.

    A bot that learns is trained before its cost is found, and `notify` is told of that.
    """

    def __init__(
        self, simulator: Simulator, limit: int | None = None, notify: Callable[[str], None] | None = None
    ) -> None:
        self._notify = notify
        self.simulator, self.limit = simulator, limit or arena.MAX_DECISIONS
        self._trial = cache(self._play_trials)
        limits = (limit or STEP_LIMIT, STEP_LIMIT) if simulator.engine == "native" else (_TRIAL_DECISIONS,)
        games: list[Games] = []
        while len(games) < _RANDOM_TRIALS and sum(each.work for each in games) < _TRIAL_SECONDS * SECOND:
            games.append(simulator.games([len(games)], *limits))
        self.has_slow_games = games[-1].slow > 0
        self._random_seconds = fmean(each.work for each in games) / SECOND
        self._random_decisions = max(1, fmean(each.decisions[0] for each in games))

    @property
    def decisions_per_seat(self) -> float:
        """In a random game."""
        return self._random_decisions / self.simulator.graph.players

    @property
    def sample(self) -> int:
        """How many random games can be replayed in a moment."""
        reviewing = self._random_decisions * Nanoseconds.REVIEWED_DECISION / 1e9
        return clamped(_SAMPLE_SECONDS / (reviewing + 2 * self._random_seconds), _SAMPLE_RANGE, digits=1)

    def seconds(self, lineup: Sequence[BotSpec]) -> float:
        if arena.all_random(lineup):
            return self._random_seconds
        if self.has_slow_games:
            return math.inf  # Bots that look ahead meet the slow step again and again.
        return fmean(map(self._in_every_seat, lineup))

    def _in_every_seat(self, bot: BotSpec) -> float:
        if bot.name not in BOTS:
            return self._trial(GREEDY).decisions * Nanoseconds.USER_DECISION / 1e9
        bot.prepare(self.simulator.graph, self._notify)
        if not BOTS[bot.name].takes_budget or (bot.learns and not bot.iterations):
            return self._trial(bot).seconds
        # Sampling worlds and measuring margins hardly grow with the budget.
        low, high = (self._trial(BotSpec(bot.name, each)).seconds for each in _TRIAL_ITERATIONS)
        few, many = _TRIAL_ITERATIONS
        slope = max(high - low, high / 4) / (many - few)
        return max(low / few, high + slope * ((bot.iterations or default_iterations(self.simulator)) - many))

    def _play_trials(self, bot: BotSpec) -> _Trial:
        """Plays a few games, or as much of one as a moment allows, and scales that up to a whole game."""
        simulator, work = self.simulator, self.simulator.work
        before, decided, lengths = work.spent, 0, list[int]()
        work.allow(_TRIAL_SECONDS * SECOND)
        with suppress(OutOfWork, GaveUp, PlayError):
            for seed in range(_BOT_TRIALS):
                contest = arena.Contest(simulator, [bot] * simulator.graph.players, seed)
                try:
                    status = contest.play(_TRIAL_DECISIONS).status
                finally:
                    decided += contest.referee.decisions
                if status != Status.ERROR:  # Others may well last longer.
                    lengths.append(self.limit if status == Status.UNFINISHED else contest.referee.decisions)
        work.limit = math.inf
        # Games that bots try to win may be much shorter than random ones.
        usual = self._random_decisions if bot.iterations is None else self._trial(GREEDY).decisions
        decisions = min(self.limit, fmean(lengths or [max(usual, decided)]))
        seconds = (work.spent - before) / SECOND * decisions / max(1, decided)
        return _Trial(seconds + (Nanoseconds.GAME + decisions * Nanoseconds.REVIEWED_DECISION) / 1e9, decisions)


def mean_seconds(costs: Sequence[Cost], bot: BotSpec) -> float:
    """Of a game in which a bot has every seat, over some versions."""
    return fmean(cost.seconds([bot]) for cost in costs)


def clamped(number: float, bounds: tuple[int, int], digits: int = 2) -> int:
    """A number of games within bounds, in round figures."""
    return max(bounds[0], min(bounds[1], int(float(f"{min(number, bounds[1]):.{digits}g}"))))


def affordable_games(costs: Sequence[Cost], lineups: Sequence[Sequence[BotSpec]], seconds: float) -> int:
    """How many games of each version fit in the time. Where bots differ, each gets every seat equally often."""
    each = sum(cost.seconds(lineup) for cost, lineup in zip(costs, lineups, strict=True))
    games = max((count for count in _GAMES if count * each <= seconds), default=_GAMES[0])
    return games + -games % len(lineups[0]) if len(set(lineups[0])) > 1 else games
