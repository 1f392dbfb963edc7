"""How many games to play, and with which bots, when the user does not say.

Work is estimated from a few trial games by counting, and priced in seconds of a nominal core. No clock is read, so the
choice is the same on every machine.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from rulewright.bots import contests
from rulewright.bots.builtin import default_iterations, iteration_seconds
from rulewright.bots.catalogue import BotName
from rulewright.bots.simulator import CHANCE, Simulator
from rulewright.bots.traits import hides_steps
from rulewright.diagnostics import PlayError

RANDOM, GREEDY = BotName("random"), BotName("greedy")

_GAMES = (20, 50, 100, 200, 300, 500, 750, 1_000, 1_500, 2_000, 3_000, 5_000, 10_000)
_ENOUGH_GAMES = 1_000
"""A stronger bot is no use if it leaves too few games to tell anything."""
_FEWEST_GREEDY_GAMES = 200
"""Random play is so unlike real play that a few games by `greedy` are worth more."""
_ITERATIONS = (1_000, 500, 200, 100, 50)

_TRIAL_DECISIONS = 1_000
_SAMPLE_SECONDS = 2.0
_SAMPLE_RANGE = (20, 2_000)


class Cost:
    """What one game costs."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._native = simulator.engine == "native"
        trial = simulator.games(range(16 if self._native else 2), 5 * _TRIAL_DECISIONS if self._native else 500)
        decisions = max(1, int(trial.decisions.sum()))
        self._random_length = decisions / len(trial.decisions)
        self._random_decision = (50 + trial.effort / decisions) * 1e-9 if self._native else 150e-6
        self._call = 4e-6 + 3 * self._random_decision

    @property
    def sample(self) -> int:
        """How many random games can be replayed in a moment."""
        affordable = _SAMPLE_SECONDS / (self._random_length * self._call)
        return max(_SAMPLE_RANGE[0], min(_SAMPLE_RANGE[1], int(float(f"{affordable:.1g}"))))

    @cached_property
    def _shape(self) -> tuple[float, float, float]:
        """In a game between greedy bots: its steps, the decisions with a choice, and the moves that those offer."""
        simulator, seeds = self._simulator, range(4 if self._native else 1)
        steps = choices = moves = 0
        for seed in seeds:
            limit = _TRIAL_DECISIONS if self._native else _TRIAL_DECISIONS // 10
            record = contests.play(simulator, [GREEDY] * simulator.graph.players, seed, limit)
            try:
                state = simulator.start()
                for step in record.steps:
                    offered = 0 if state.asked == CHANCE else len(simulator.moves(state))
                    steps, choices, moves = steps + 1, choices + (offered > 1), moves + offered * (offered > 1)
                    state = simulator.after(state, (step,))
            except PlayError:
                continue
        return steps / len(seeds), choices / len(seeds), moves / len(seeds)

    def seconds(self, lineup: Sequence[BotName]) -> float:
        if contests.all_random(lineup):
            return self._random_length * self._random_decision
        return 4 * self._shape[0] * self._call + sum(map(self._thinking, lineup)) / len(lineup)

    def _thinking(self, bot: BotName) -> float:
        """If the bot had every seat."""
        steps, choices, moves = self._shape
        hidden = hides_steps(self._simulator.graph)
        if bot == GREEDY:
            return moves * (10e-6 + 2 * self._call) * (4 if hidden else 1) + hidden * choices * steps * 100e-6
        if bot.name == "mcts":
            iterations = bot.iterations or default_iterations(self._simulator)
            return choices * iterations * iteration_seconds(self._simulator) + hidden * choices * steps * 100e-6
        return 0 if bot == RANDOM else steps * 500e-6


def affordable_games(costs: Sequence[Cost], lineups: Sequence[Sequence[BotName]], seconds: float) -> int:
    """For each version. Where bots differ, each gets every seat equally often."""
    each = sum(cost.seconds(lineup) for cost, lineup in zip(costs, lineups, strict=True))
    games = max((count for count in _GAMES if count * each <= seconds), default=_GAMES[0])
    return games + -games % len(lineups[0]) if len(set(lineups[0])) > 1 else games


def strongest_bot(costs: Sequence[Cost], games: int | None, seconds: float) -> BotName:
    """The strongest that can play so many games of each version, or else enough to be useful."""
    ladder = [(BotName("mcts", iterations), _ENOUGH_GAMES) for iterations in _ITERATIONS]
    for bot, enough in (*ladder, (GREEDY, _FEWEST_GREEDY_GAMES)):
        if (games or enough) * sum(cost.seconds([bot]) for cost in costs) <= seconds:
            return bot
    return RANDOM
