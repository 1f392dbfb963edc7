"""A value network: a small neural network that estimates a state's value to each seat.

Each seat has a hidden layer of its own, on the same weights, where x are the features of `runtime/features.py`:

    hidden(seat) = W_own (x_seat + x_nobody + x_partners / 2) + W_rival x_rivals / (players - 1)
    values = softmax over the seats of u · leaky_relu(hidden(seat))

Where all play together, each output goes through a sigmoid instead. A state is valued from the sums of one nearby, by
adding only what has changed. The network is of the kind in Tesauro, "Temporal Difference Learning and TD-Gammon"
(1995); `selfplay` trains it.
"""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.agent import Belief
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng, exp
from rulewright.bots.search.evaluator import Evaluator
from rulewright.bots.sides import Sides
from rulewright.runtime.features import Features, FeatureTable
from rulewright.runtime.model import CHANCE, FAILED, OVER, Floats, ForwardModel, GameState, Result, kernel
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

    inputs: Floats
    """A `ROW` for each row of features."""
    outputs: Floats
    scales: Floats
    """For each row of features, a factor that makes its amounts about 1."""
    usual_score: float
    score_spread: float

    def __init__(
        self, inputs: Floats, outputs: Floats, scales: Floats, usual_score: float, score_spread: float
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
    _focused: Floats
    _sums: Floats
    """A `ROW` for each owner of features."""
    _hidden: Floats
    _active: Floats
    """Each seat's hidden layer, before and after the rectifier."""
    _errors: Floats

    def __init__(self, model: ForwardModel, sides: Sides, features: Features, weights: Weights) -> None:
        self._model, self._sides, self.features, self.weights = model, sides, features, weights
        self.exploration = _EXPLORATION
        self.snapshot, self._nearby = [0] * features.words, [0] * features.words
        self._focused, self._sums = Floats(ROW * (model.players + 1)), Floats(ROW * (model.players + 1))
        self._hidden, self._active = Floats(HIDDEN * model.players), Floats(HIDDEN * model.players)
        self._errors = Floats(HIDDEN)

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
            for seat in range(len(values)):
                values[seat] = 0.0
            return
        self._sides.read(line)
        if state.asked == OVER:
            self.value_results(state.results(), values)
        else:
            state.snapshot(self._nearby)
            self.features.read_change(self.snapshot, self._nearby)
            self._sums.copy_from(self._focused)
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
        shares = sides.shares(results)
        for seat, side in enumerate(sides.side):
            # Partners split their share where the values of all the seats add up to 1.
            share = shares[side] if sides.together else shares[side] / sides.sizes[side]
            values[seat] = share + score_weight * (values[seat] - share)

    def learn(self, target: list[float], rate: float, values: list[float]) -> None:
        """Takes a step of gradient descent on the cross-entropy, so that `snapshot` is valued nearer to a target."""
        self._read_snapshot()
        self.evaluate_focus(values)
        features, weights, players, slopes = self.features, self.weights, self._model.players, self._sums
        slopes.fill(0.0)
        for seat in range(players):
            self._backward(seat, target[seat] - values[seat], rate)
            for owner in range(players + 1):
                _layer(slopes, self._half(seat, owner)).add_scaled(self._errors, self._part(seat, owner))
        # Normalised, so that one rate suits games with few features and with many.
        energy = 0.0
        for row, _, amount in features.found:
            scaled = amount * weights.scales[row]
            energy += scaled * scaled
        step = rate * _INPUT_RATE * players / energy
        for row, owner, amount in features.found:
            scaled = amount * weights.scales[row]
            self._row(weights.inputs, row, owner).add_scaled(self._row(slopes, owner, owner), step * scaled)
        self._model.spend(Nanoseconds.NETWORK_FEATURE * len(features.found) + Nanoseconds.NETWORK_SEAT * players)

    def _read_snapshot(self) -> None:
        self.features.read(self.snapshot)
        self._focused.fill(0.0)
        self._add_features(self._focused)

    def _add_features(self, sums: Floats) -> None:
        features, weights = self.features, self.weights
        for row, owner, amount in features.found:
            if scaled := amount * weights.scales[row]:
                self._row(sums, owner, owner).add_scaled(self._row(weights.inputs, row, owner), scaled)
        self._model.spend(features.words + Nanoseconds.NETWORK_FEATURE * len(features.found))

    def _forward(self, sums: Floats, values: list[float]) -> None:
        players, hidden, active = self._model.players, self._hidden, self._active
        hidden.fill(0.0)
        for seat in range(players):
            for owner in range(players + 1):
                _layer(hidden, seat).add_scaled(_layer(sums, self._half(seat, owner)), self._part(seat, owner))
        _rectify(active, hidden, hidden, 1.0)
        for seat in range(players):
            values[seat] = _layer(active, seat).dot(self.weights.outputs)
        self._squash(values)
        self._model.spend(Nanoseconds.NETWORK_SEAT * players)

    def _backward(self, seat: int, error: float, rate: float) -> None:
        """Leaves in `_errors` each hidden unit's part of a seat's error, and corrects the weights of the output."""
        outputs = self.weights.outputs
        _rectify(self._errors, outputs, _layer(self._hidden, seat), error)
        outputs.add_scaled(_layer(self._active, seat), rate * error)

    def _row(self, rows: Floats, row: int, owner: int) -> Floats:
        """As much of a row as an owner uses. Nobody has no rivals."""
        return rows[row * ROW : row * ROW + (HIDDEN if owner == self._model.players else ROW)]

    def _is_rival(self, seat: int, owner: int) -> bool:
        return owner < self._model.players and self._sides.side[owner] != self._sides.side[seat]

    def _half(self, seat: int, owner: int) -> int:
        """Which half row of the sums an owner's features add to a seat's hidden layer."""
        return 2 * owner + self._is_rival(seat, owner)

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


def _layer(numbers: Floats, index: int) -> Floats:
    return numbers[index * HIDDEN : (index + 1) * HIDDEN]


def _rectify(target: Floats, source: Floats, gate: Floats, factor: float) -> None:
    """Makes `target` the source, times a factor, times the slope of a leaky rectifier at `gate`."""
    target.copy_from(source)
    target.keep_where_positive(gate)
    target.scale((1 - _LEAK) * factor)
    target.add_scaled(source, _LEAK * factor)


class TrainedModel(NamedTuple):
    """`Weights` as plain data, with the features that they are for. A seat's `patience` is a few games long."""

    table: FeatureTable
    weights: tuple[Floats, Floats, Floats, float, float]
    patience: int

    @staticmethod
    def of(table: FeatureTable, own: Weights, patience: int) -> TrainedModel:
        return TrainedModel(table, (own.inputs, own.outputs, own.scales, own.usual_score, own.score_spread), patience)

    def network(self, kernels: Kernels, sides: Sides) -> ValueNetwork:
        weights = kernels.new(Weights, *self.weights)
        return kernels.new(ValueNetwork, kernels.model, sides, self.table.reader(kernels), weights)
