"""A value network: a small neural network that estimates a state's value to each seat.

Each seat has a hidden layer of its own, on the same weights, where x are the features of `runtime/features.py`:

    hidden(seat) = W_own (x_seat + x_nobody + x_partners / 2) + W_rival x_rivals / (players - 1)
    values = softmax over the seats of u · leaky_relu(hidden(seat))

Where all play together, each output goes through a sigmoid instead. A state is valued from the sums of one nearby, by
adding only what has changed. The network is of the kind in Tesauro, "Temporal Difference Learning and TD-Gammon"
(1995); `selfplay` trains it.
"""

from __future__ import annotations

from array import array
from typing import NamedTuple, cast

from rulewright.bots.agent import Belief
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng, exp
from rulewright.bots.search.evaluator import Evaluator
from rulewright.bots.sides import Sides
from rulewright.runtime.features import Features, FeatureTable
from rulewright.runtime.model import CHANCE, FAILED, OVER, ForwardModel, GameState, Result, kernel, unchecked
from rulewright.runtime.simulator import Kernels
from rulewright.runtime.work import Nanoseconds

HIDDEN = 32
ROW = 2 * HIDDEN
"""A feature's weights: those for its owner's hidden layer, and then those for a rival's."""
SCORE_WEIGHT = 0.75
"""How much of a result's value lies in the scores, which tell a learner more than who won."""

_LEAK = 0.1
_PARTNER = 0.5
"""How much a partner's features count as one's own."""
_INPUT_RATE = 30.0
"""How much faster than the output's the weights of the features learn, all together."""
_EXPLORATION = 0.1


@kernel
class Weights:
    """All that has been learned of a game."""

    inputs: list[float]
    """A `ROW` for each row of features."""
    outputs: list[float]
    scales: list[float]
    """For each row of features, a factor that makes its amounts about 1."""
    usual_score: float
    score_spread: float

    def __init__(
        self, inputs: list[float], outputs: list[float], scales: list[float], usual_score: float, score_spread: float
    ) -> None:
        self.inputs, self.outputs, self.scales = inputs, outputs, scales
        self.usual_score, self.score_spread = usual_score, score_spread


@kernel
class ValueNetwork(Evaluator):
    """Values states by some weights. It is fastest for those near the last one that it was told to `focus` on."""

    weights: Weights
    features: Features
    snapshot: list[int]
    """Of the state in focus."""
    _model: ForwardModel
    _sides: Sides
    _nearby: list[int]
    _focused: list[float]
    _sums: list[float]
    """A `ROW` for each owner of features."""
    _hidden: list[float]

    def __init__(self, model: ForwardModel, sides: Sides, features: Features, weights: Weights) -> None:
        self._model, self._sides, self.features, self.weights = model, sides, features, weights
        self.exploration = _EXPLORATION
        self.snapshot, self._nearby = [0] * features.words, [0] * features.words
        self._focused, self._sums = [0.0] * (ROW * (model.players + 1)), [0.0] * (ROW * (model.players + 1))
        self._hidden = [0.0] * (HIDDEN * model.players)

    def prepare(self, belief: Belief, line: Line, random: Rng) -> None:
        self.focus(belief.sample().state)

    def focus(self, state: GameState) -> None:
        state.snapshot(self.snapshot)
        self._read_snapshot()

    def follow(self, state: GameState) -> None:
        """Moves the focus to a state nearby. The weights must not have changed since it was set."""
        state.snapshot(self._nearby)
        self.features.read_change(self.snapshot, self._nearby)
        self._add_features(self._focused)
        self.snapshot, self._nearby = self._nearby, self.snapshot

    def evaluate(self, line: Line, values: list[float], random: Rng) -> None:
        state = line.state
        if state.asked == CHANCE:
            line.play_on(random.bits(), 0)
        if state.asked == FAILED:
            _clear(values)
            return
        self._sides.read(line)
        if state.asked == OVER:
            self.value_results(state.results(), values)
        else:
            state.snapshot(self._nearby)
            self.features.read_change(self.snapshot, self._nearby)
            _copy(self._sums, self._focused)
            self._add_features(self._sums)
            self._forward(self._sums, values)

    def evaluate_focus(self, values: list[float]) -> None:
        self._forward(self._focused, values)

    def value_results(self, results: list[Result], values: list[float]) -> None:
        """Fills in the values of a game's results: part for a share of the win, and part for the score."""
        sides, weights = self._sides, self.weights
        for seat, result in enumerate(results):
            score = result.score - (result.place - 1) / len(results)  # The place tells of later keys.
            values[seat] = (score - weights.usual_score) / weights.score_spread
        self._squash(values)
        score_weight = (SCORE_WEIGHT if sides.can_lose else 1.0) if sides.ranked else 0.0
        for seat in range(len(results)):
            share = sides.share(seat, results) if sides.together else sides.portion(seat, results)
            values[seat] = share + score_weight * (values[seat] - share)

    def learn(self, target: list[float], rate: float, values: list[float]) -> None:
        """Takes a step of gradient descent on the cross-entropy, so that `snapshot` is valued nearer to a target."""
        self._read_snapshot()
        self.evaluate_focus(values)
        features, weights, players, slopes = self.features, self.weights, self._model.players, self._sums
        for seat in range(players):
            _backward(self._hidden, seat * HIDDEN, weights.outputs, target[seat] - values[seat], rate)
        _clear(slopes)
        for seat in range(players):
            for owner in range(players + 1):
                _add_scaled(
                    slopes, self._half(seat, owner), self._hidden, seat * HIDDEN, HIDDEN, self._part(seat, owner)
                )
        # Normalised, so that one rate suits games with few features and with many.
        energy = 0.0
        for row, _, amount in features.found:
            scaled = amount * weights.scales[row]
            energy += scaled * scaled
        step = rate * _INPUT_RATE * players / energy
        for row, owner, amount in features.found:
            scaled = amount * weights.scales[row]
            _add_scaled(weights.inputs, row * ROW, slopes, owner * ROW, self._width(owner), step * scaled)
        self._model.spend(Nanoseconds.NETWORK_FEATURE * len(features.found) + Nanoseconds.NETWORK_SEAT * players)

    def _read_snapshot(self) -> None:
        self.features.read(self.snapshot)
        _clear(self._focused)
        self._add_features(self._focused)

    def _add_features(self, sums: list[float]) -> None:
        features, weights = self.features, self.weights
        for row, owner, amount in features.found:
            if scaled := amount * weights.scales[row]:
                _add_scaled(sums, owner * ROW, weights.inputs, row * ROW, self._width(owner), scaled)
        self._model.spend(features.words + Nanoseconds.NETWORK_FEATURE * len(features.found))

    def _forward(self, sums: list[float], values: list[float]) -> None:
        players = self._model.players
        _clear(self._hidden)
        for seat in range(players):
            for owner in range(players + 1):
                _add_scaled(self._hidden, seat * HIDDEN, sums, self._half(seat, owner), HIDDEN, self._part(seat, owner))
            values[seat] = _output(self._hidden, seat * HIDDEN, self.weights.outputs)
        self._squash(values)
        self._model.spend(Nanoseconds.NETWORK_SEAT * players)

    def _width(self, owner: int) -> int:
        """How much of a row is in use. Nobody has no rivals."""
        return HIDDEN if owner == self._model.players else ROW

    def _is_rival(self, seat: int, owner: int) -> bool:
        return owner < self._model.players and self._sides.side[owner] != self._sides.side[seat]

    def _half(self, seat: int, owner: int) -> int:
        """Where the sums lie that an owner's features add to a seat's hidden layer."""
        return owner * ROW + HIDDEN * self._is_rival(seat, owner)

    def _part(self, seat: int, owner: int) -> float:
        """The factor with which they are added."""
        if self._is_rival(seat, owner):
            return 1 / (self._model.players - 1)
        return 1.0 if owner == seat or owner == self._model.players else _PARTNER

    def _squash(self, values: list[float]) -> None:
        """Makes outputs shares of one win; or where all play together, each a chance of its own."""
        if self._sides.together:
            for seat, output in enumerate(values):
                values[seat] = 1 / (1 + exp(-output))
            return
        most, total = values[0], 0.0
        for output in values:
            most = max(most, output)
        for seat, output in enumerate(values):
            values[seat] = exp(output - most)
            total += values[seat]
        for seat in range(len(values)):
            values[seat] /= total


@unchecked
def _add_scaled(target: list[float], start: int, source: list[float], first: int, count: int, factor: float) -> None:
    for at in range(count):
        target[start + at] += factor * source[first + at]


@unchecked
def _copy(target: list[float], source: list[float]) -> None:
    for at, value in enumerate(source):
        target[at] = value


@unchecked
def _clear(numbers: list[float]) -> None:
    for at in range(len(numbers)):
        numbers[at] = 0.0


@unchecked
def _output(hidden: list[float], first: int, outputs: list[float]) -> float:
    """The output of one seat's hidden layer of leaky rectifiers."""
    total = 0.0
    for at, weight in enumerate(outputs):
        total += weight * max(hidden[first + at], _LEAK * hidden[first + at])
    return total


@unchecked
def _backward(hidden: list[float], first: int, outputs: list[float], error: float, rate: float) -> None:
    """Corrects the weights of the output, and leaves in each hidden unit its part of the error."""
    for at, weight in enumerate(outputs):
        slope = error if hidden[first + at] > 0 else _LEAK * error
        outputs[at] += rate * slope * hidden[first + at]
        hidden[first + at] = slope * weight


class TrainedModel(NamedTuple):
    """`Weights` as plain data, with the features that they are for. A seat's `patience` is a few games' values."""

    table: FeatureTable
    inputs: array[float]
    outputs: array[float]
    scales: array[float]
    usual_score: float
    score_spread: float
    patience: int

    @staticmethod
    def of(table: FeatureTable, weights: Weights, patience: int) -> TrainedModel:
        inputs, outputs, scales = (array("d", each) for each in (weights.inputs, weights.outputs, weights.scales))
        usual, spread = weights.usual_score, weights.score_spread
        return TrainedModel(table, inputs, outputs, scales, usual, spread, patience)

    def network(self, kernels: Kernels, sides: Sides) -> ValueNetwork:
        inputs, outputs, scales = (cast(list[float], each) for each in (self.inputs, self.outputs, self.scales))
        weights = kernels.new(Weights, inputs, outputs, scales, self.usual_score, self.score_spread)
        return kernels.new(ValueNetwork, kernels.model, sides, self.table.reader(kernels), weights)
