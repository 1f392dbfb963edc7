"""Rollouts: a state is valued by one random game from it.

    value = (1 - w) * outcome + w * margin

The outcome is the side's share of the win; in a game that is cut short, whether it leads by `guide`. The margin is its
lead, squashed to between 0 and 1, so that a bot goes on trying when it is far ahead or behind. On cutting rollouts
short, see Lorentz, "Using evaluation functions in Monte-Carlo Tree Search" (2016).
"""

from math import sqrt

from rulewright.bots.agent import Belief
from rulewright.bots.lines import Guide, Line
from rulewright.bots.numbers import Rng
from rulewright.bots.search.evaluator import Evaluator
from rulewright.bots.sides import Sides
from rulewright.runtime.model import OVER, ForwardModel, Result, kernel

_PROBES = 16
_MARGIN_AT_THE_END = 0.25
_MARGIN_MIDWAY = 0.8
"""The weight w of the margin."""
_SCALE = 2.0
_EXPLORATION_AT_THE_END = 0.7
_EXPLORATION_MIDWAY = 0.25
"""The more that the value of a move varies from one try to the next, the more tries it takes to give up on it."""


@kernel
class MarginScale:
    """The mean and the spread of one seat's lead, against which a margin of any size is measured."""

    _count: int
    _mean: float
    _squares: float
    _spread: float

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._count, self._mean, self._squares, self._spread = 0, 0.0, 0.0, 1.0

    def add(self, lead: float) -> None:
        self._count += 1
        deviation = lead - self._mean
        self._mean += deviation / self._count
        self._squares += deviation * (lead - self._mean)
        spread = _SCALE * sqrt(self._squares / self._count)
        self._spread = spread if spread else max(1.0, abs(lead) / 10)

    def margin(self, lead: float) -> float:
        """A lead as a number from 0 to 1, in which the usual one is a half."""
        return 0.5 + 0.5 * (lead - self._mean) / (abs(lead - self._mean) + self._spread)


@kernel
class RolloutEvaluator(Evaluator):
    """Values a state by one random game from it, cut short after `horizon` decisions and then judged by `guide`."""

    _sides: Sides
    _guide: Guide
    _horizon: int
    _scores: list[int]
    _final: list[MarginScale]
    _midway: list[MarginScale]

    def __init__(self, model: ForwardModel, sides: Sides, guide: Guide, horizon: int, truncates: bool) -> None:
        self._sides, self._guide, self._horizon, self._scores = sides, guide, horizon, [0] * model.players
        self.exploration = _EXPLORATION_MIDWAY if truncates else _EXPLORATION_AT_THE_END
        self._final = [MarginScale() for _ in range(model.players)]
        self._midway = [MarginScale() for _ in range(model.players)]

    def prepare(self, belief: Belief, line: Line, random: Rng) -> None:
        """Finds the usual leads, by a few rollouts."""
        sides = self._sides
        for seat in range(len(self._scores)):
            self._final[seat].reset()
            self._midway[seat].reset()
        if not self._guide.keys:
            return
        for _ in range(_PROBES):
            line.begin(belief.sample())
            line.play_on(random.bits(), self._horizon)
            if line.state.asked == OVER:
                sides.read(line)
                self._add_leads(self._final, self._score_leads(line.state.results()))
            elif keys := line.keys(self._guide):
                sides.read(line)
                self._add_leads(self._midway, sides.leads(keys, 0, self._guide.keys))

    def evaluate(self, line: Line, values: list[float], random: Rng) -> None:
        line.play_on(random.bits(), self._horizon)
        if line.state.asked == OVER:
            self._sides.read(line)
            self._finished(line.state.results(), values)
        elif (keys := line.keys(self._guide)) is not None:
            self._sides.read(line)
            self._unfinished(keys, values)
        else:
            for seat in range(len(values)):
                values[seat] = 0.0

    def _add_leads(self, scales: list[MarginScale], leads: list[float]) -> None:
        for seat, side in enumerate(self._sides.side):
            scales[seat].add(leads[side])

    def _score_leads(self, results: list[Result]) -> list[float]:
        for seat, result in enumerate(results):
            self._scores[seat] = result.score
        return self._sides.leads(self._scores, 0, 1)

    def _finished(self, results: list[Result], values: list[float]) -> None:
        shares = self._sides.shares(results)
        for seat, side in enumerate(self._sides.side):
            values[seat] = shares[side]
        if self._sides.ranked:
            self._blend_margins(values, self._final, self._score_leads(results), _MARGIN_AT_THE_END)

    def _unfinished(self, keys: list[int], values: list[float]) -> None:
        sides = self._sides
        for seat in range(len(values)):
            values[seat] = 1 / max(sides.count, 2)
        if keys:
            leads = sides.leads(keys, 0, self._guide.keys)
            if sides.count > 1:  # Partners alone always lead, which says only that they have not lost yet.
                for seat, side in enumerate(sides.side):
                    values[seat] = 1.0 if leads[side] > 0 else 0.0 if leads[side] < 0 else 0.5
            self._blend_margins(values, self._midway, leads, _MARGIN_MIDWAY)

    def _blend_margins(self, values: list[float], scales: list[MarginScale], leads: list[float], weight: float) -> None:
        for seat, side in enumerate(self._sides.side):
            values[seat] += weight * (scales[seat].margin(leads[side]) - values[seat])
