"""How many games to play, and with which bots, when the user does not say.

Work is estimated from a few trial games by counting, and priced in seconds of a nominal core. No clock is read, so the
choice is the same on every machine.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from statistics import fmean
from typing import NamedTuple

from rulewright.bots import contests
from rulewright.bots.builtin import default_iterations, iteration_seconds
from rulewright.bots.registry import BotName
from rulewright.diagnostics import PlayError
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import CHANCE, STEP_LIMIT, Games, Simulator, State, Status

RANDOM, GREEDY = BotName("random"), BotName("greedy")

_GAMES = (20, 50, 100, 200, 300, 500, 750, 1_000, 1_500, 2_000, 3_000, 5_000, 10_000)
_ENOUGH_GAMES = 1_000
"""A stronger bot is no use if it leaves too few games to tell anything."""
_MIN_GREEDY_GAMES = 200
"""Random play is so unlike real play that a few games by `greedy` are worth more."""
_ITERATIONS = (1_000, 500, 200, 100, 50)
_ITERATIONS_A_MOVE = 3
"""With fewer for each legal move, searching is no better than `greedy`."""

_TRIAL_DECISIONS = 2_000
_MAX_TRIAL_MOVES = 100_000
_MAX_DRAWS = 100_000
_INTERPRETED_DECISION = 150e-6
_TRIAL_GAMES = 16
_INTERPRETED_TRIAL_STEPS = 200
_SAMPLE_SECONDS = 2.0
_SAMPLE_RANGE = (20, 2_000)


class _Shape(NamedTuple):
    """An average game: its steps, its decisions with a choice, and the moves that those offer.

    `draws` are the random numbers that bots take to imagine what they have not seen.
    """

    steps: float
    choices: float
    moves: float
    draws: float


class _Meter(Random):
    """Counts the numbers drawn, and gives up when they are many."""

    draws = 0
    most = 0

    def _count(self) -> None:
        self.draws += 1
        if self.draws > self.most:
            raise TimeoutError

    def random(self) -> float:
        self._count()
        return super().random()

    def getrandbits(self, k: int, /) -> int:
        self._count()
        return super().getrandbits(k)


class Cost:
    """What one game costs, if it is given up after `limit` decisions."""

    def __init__(self, simulator: Simulator, limit: int | None = None) -> None:
        self._simulator, self._limit = simulator, limit or contests.DECISION_LIMIT
        self._trial_limit = min(self._limit, _TRIAL_DECISIONS)
        self._native, self._hidden = simulator.engine == "native", hides_steps(simulator.graph)
        self._most_draws = _MAX_DRAWS // (1 if self._native else 30)
        trials = list(self._random_trials(limit or STEP_LIMIT))
        decisions = max(1, sum(int(each.decisions[0]) for each in trials))
        effort = sum(each.effort for each in trials) / decisions
        self._slow_share = trials[-1].slow / len(trials)
        self._random_length = decisions / len(trials)
        self._random_decision = (30 + effort) * 1e-9 if self._native else _INTERPRETED_DECISION * max(1, effort / 2)
        self._call = 4e-6 + 2 * self._random_decision

    def _random_trials(self, limit: int) -> Iterator[Games]:
        """A game each, up to the first slow one. The interpreter plays only as many as come to one long game."""
        steps = 0
        for seed in range(_TRIAL_GAMES):
            trial = self._simulator.games([seed], *((limit, STEP_LIMIT) if self._native else (self._trial_limit,)))
            yield trial
            steps += trial.effort
            if trial.slow or (not self._native and steps > _INTERPRETED_TRIAL_STEPS):
                break

    @property
    def has_slow_games(self) -> bool:
        return self._slow_share > 0

    @property
    def sample(self) -> int:
        """How many random games can be replayed in a moment."""
        affordable = _SAMPLE_SECONDS / (self._random_length * self._call + self._slow_share * Games.SLOW_SECONDS)
        return max(_SAMPLE_RANGE[0], min(_SAMPLE_RANGE[1], int(float(f"{affordable:.1g}"))))

    @cached_property
    def _shape(self) -> _Shape:
        """Games that bots try to win may be much shorter than random ones, so `greedy` plays where it is cheap."""
        shape = self._trial(RANDOM, 4 if self._native and self._hidden else 1)
        cheap = self._native and not self._hidden and shape.moves < _MAX_TRIAL_MOVES
        return self._trial(GREEDY, 4) if cheap else shape

    def _trial(self, bot: BotName, games: int) -> _Shape:
        simulator, steps, choices, moves, draws = self._simulator, 0.0, 0.0, 0.0, 0.0
        for seed in range(games):
            record = contests.play(simulator, [bot] * simulator.graph.players, seed, self._trial_limit)
            stalled = record.status == Status.UNFINISHED and bot != RANDOM
            weight = (self._limit / self._trial_limit if stalled else 1) / games
            states = []
            with suppress(PlayError):
                state = simulator.start()
                for step in record.steps:
                    if state.asked != CHANCE and (offered := len(simulator.moves(state))) > 1:
                        choices, moves = choices + weight, moves + weight * offered
                        states += [state] * self._hidden
                    state, steps = simulator.after(state, (step,)), steps + weight
            # A game that is dear to think about needs no second trial.
            draws += self._draws(states) / games if draws < self._most_draws / games else draws / seed
        return _Shape(steps, choices, moves, draws)

    def _draws(self, states: Sequence[State]) -> float:
        simulator, meter, considered = self._simulator, _Meter(0), 0
        meter.most = self._most_draws
        players = [GREEDY.player(simulator, seat) for seat in range(simulator.graph.players)]
        with suppress(PlayError, TimeoutError):
            for state in states:
                considered += 1
                players[state.asked].consider(state, meter)
        # The first decisions of a game cost the most.
        return meter.draws * math.sqrt(len(states) / max(considered, 1))

    @property
    def breadth(self) -> float:
        """The moves on offer, where there is a choice."""
        return self._shape.moves / max(self._shape.choices, 1)

    def seconds(self, lineup: Sequence[BotName]) -> float:
        if contests.all_random(lineup):
            return self._random_length * self._random_decision + self._slow_share * Games.SLOW_SECONDS
        if self.has_slow_games:
            return math.inf  # Bots that look ahead meet the slow step again and again.
        return 4 * self._shape.steps * self._call + fmean(map(self._thinking, lineup))

    def _thinking(self, bot: BotName) -> float:
        """If the bot had every seat."""
        steps, choices, moves, draws = self._shape
        imagining = draws * (4e-6 + steps * self._random_decision / 2)
        if bot == GREEDY:
            return imagining + moves * 2 * self._call * (4 if self._hidden else 1)
        if bot.name == "mcts":
            iterations = bot.iterations or default_iterations(self._simulator)
            return imagining * (1.5 + iterations / 200) + choices * iterations * iteration_seconds(self._simulator)
        return 0 if bot == RANDOM else steps * 500e-6


def affordable_games(costs: Sequence[Cost], lineups: Sequence[Sequence[BotName]], seconds: float) -> int:
    """For each version. Where bots differ, each gets every seat equally often."""
    each = sum(cost.seconds(lineup) for cost, lineup in zip(costs, lineups, strict=True))
    games = max((count for count in _GAMES if count * each <= seconds), default=_GAMES[0])
    return games + -games % len(lineups[0]) if len(set(lineups[0])) > 1 else games


def strongest_bot(costs: Sequence[Cost], games: int | None, seconds: float) -> BotName:
    """The strongest that can play so many games of each version, or else enough to be useful."""
    if any(cost.has_slow_games for cost in costs):
        return RANDOM
    fewest = _ITERATIONS_A_MOVE * max(cost.breadth for cost in costs)
    ladder = [(BotName("mcts", iterations), _ENOUGH_GAMES) for iterations in _ITERATIONS if iterations >= fewest]
    for bot, enough in (*ladder, (GREEDY, _MIN_GREEDY_GAMES)):
        if (games or enough) * sum(cost.seconds([bot]) for cost in costs) <= seconds:
            return bot
    return RANDOM
