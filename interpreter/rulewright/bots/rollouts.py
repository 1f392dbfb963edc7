"""What a state is worth to each seat, from 0 to 1, as the leaf of a search."""

from abc import ABC, abstractmethod
from math import sqrt

from rulewright.bots.agent import Belief
from rulewright.bots.numbers import Rng
from rulewright.bots.profile import Sides
from rulewright.runtime.model import FAILED, ForwardModel, GameState, Guide, kernel
from rulewright.runtime.simulator import OVER

_PROBES = 16
_MARGIN_AT_THE_END = 0.25
_MARGIN_MIDWAY = 0.8
"""How much of a rollout's worth lies in the margin, and not in who wins or leads."""
_SCALE = 2.0
_EXPLORATION_AT_THE_END = 0.7
_EXPLORATION_MIDWAY = 0.25
"""The more that the worth of a move varies from one try to the next, the more tries it takes to give up on it."""


@kernel
class LeafEvaluator(ABC):
    """Values states for a search, which explores by the constant that it gives."""

    exploration: float

    @property
    def steady(self) -> bool:
        """Whether a state's worth is a judgement, the same each time, and not a sample that has to be averaged."""
        return False

    @abstractmethod
    def prepare(self, belief: Belief, random: Rng) -> None:
        """Gets ready for the states of one search."""

    @abstractmethod
    def evaluate(self, state: GameState, worth: list[float], random: Rng) -> None:
        """Fills in each seat's worth, which is 0 where the rules fail. It may play on in a state that is not over."""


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
class RolloutEvaluator(LeafEvaluator):
    """Values a state by one random game from it, cut short after `horizon` decisions and then judged by `guide`.

    Margins count as well as wins, so that a bot goes on trying when it is far ahead or behind.
    """

    _model: ForwardModel
    _sides: Sides
    _guide: Guide
    _horizon: int
    _keys: list[int]
    _result: list[int]
    _final: list[MarginScale]
    _midway: list[MarginScale]

    def __init__(self, model: ForwardModel, sides: Sides, guide: Guide, horizon: int, truncates: bool) -> None:
        self._model, self._sides, self._guide, self._horizon = model, sides, guide, horizon
        self.exploration = _EXPLORATION_MIDWAY if truncates else _EXPLORATION_AT_THE_END
        self._keys, self._result = [0] * (model.players * guide.keys), [0] * (3 * model.players)
        self._final = [MarginScale() for _ in range(model.players)]
        self._midway = [MarginScale() for _ in range(model.players)]

    def prepare(self, belief: Belief, random: Rng) -> None:
        players = self._model.players
        for seat in range(players):
            self._final[seat].reset()
            self._midway[seat].reset()
        for _ in range(_PROBES if self._guide.keys else 0):
            state = belief.sample(random)
            state.play_on(random.bits(), self._horizon)
            if state.asked == OVER:
                state.result(self._result)
                for seat in range(players):
                    self._final[seat].add(self._sides.lead(seat, self._result, 2 * players, 1))
            elif state.asked != FAILED and state.guide(self._keys, self._guide.number):
                for seat in range(players):
                    self._midway[seat].add(self._sides.lead(seat, self._keys, 0, self._guide.keys))

    def evaluate(self, state: GameState, worth: list[float], random: Rng) -> None:
        state.play_on(random.bits(), self._horizon)
        if state.asked == OVER:
            self._finished(state, worth)
        elif state.asked != FAILED and state.guide(self._keys, self._guide.number):
            self._unfinished(worth)
        else:
            for seat in range(len(worth)):
                worth[seat] = 0

    def _finished(self, state: GameState, worth: list[float]) -> None:
        sides, players = self._sides, self._model.players
        state.result(self._result)
        winning = sides.winning(self._result, players)
        for seat in range(players):
            draw = 1 / sides.count if sides.count > 1 else 0.0
            worth[seat] = self._result[players + seat] / winning if winning else draw
            if sides.ranked:
                margin = self._final[seat].margin(sides.lead(seat, self._result, 2 * players, 1))
                worth[seat] += _MARGIN_AT_THE_END * (margin - worth[seat])

    def _unfinished(self, worth: list[float]) -> None:
        sides = self._sides
        for seat in range(len(worth)):
            worth[seat] = 1 / max(sides.count, 2)
            if self._guide.keys:
                lead = sides.lead(seat, self._keys, 0, self._guide.keys)
                if sides.count > 1:  # Partners alone always lead, which says only that they have not lost yet.
                    worth[seat] = 1.0 if lead > 0 else 0.0 if lead < 0 else 0.5
                worth[seat] += _MARGIN_MIDWAY * (self._midway[seat].margin(lead) - worth[seat])
