"""A small neural network that tells what a state is worth to each seat, and the bots that play by it.

Each seat has a hidden layer of its own, on the same weights: a sum over its own features, its rivals' and nobody's.
The seats' outputs meet in a softmax. A state is valued from the sums of one nearby, by adding only what has changed.
"""

from __future__ import annotations

from array import array
from typing import NamedTuple, cast

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.numbers import Rng, exp, mix
from rulewright.bots.profile import Sides
from rulewright.bots.rollouts import LeafEvaluator
from rulewright.runtime.features import Features, FeatureTable
from rulewright.runtime.model import FAILED, ForwardModel, GameState, kernel, unchecked
from rulewright.runtime.simulator import CHANCE, OVER, KernelRuntime

HIDDEN = 32
ROW = 2 * HIDDEN
"""A feature's weights: those for its owner's hidden layer, and then those for a rival's."""

_LEAK = 0.1
_PARTNER = 0.5
"""How much a partner's features count as one's own."""
_MARGIN = 0.75
"""How much of a result's worth lies in the scores, which tell a learner more than who won."""
_INPUT_RATE = 30.0
"""How much faster than the output's the weights of the features learn, all together."""
_EXPLORATION = 0.1
_SAMPLES_PER_MOVE = 4
_IMPATIENCE = 0.3

# In nominal nanoseconds
_SEAT_WORK = 60
_FEATURE_WORK = 22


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
class ValueNetwork(LeafEvaluator):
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
    _result: list[int]

    def __init__(self, model: ForwardModel, sides: Sides, features: Features, weights: Weights) -> None:
        self._model, self._sides, self.features, self.weights = model, sides, features, weights
        self.exploration, self._result = _EXPLORATION, [0] * (3 * model.players)
        self.snapshot, self._nearby = [0] * features.words, [0] * features.words
        self._focused, self._sums = [0.0] * (ROW * (model.players + 1)), [0.0] * (ROW * (model.players + 1))
        self._hidden = [0.0] * (HIDDEN * model.players)

    @property
    def steady(self) -> bool:
        return True

    def prepare(self, belief: Belief, random: Rng) -> None:
        self.focus(belief.sample(random))

    def focus(self, state: GameState) -> None:
        state.snapshot(self.snapshot)
        self._read_snapshot()

    def follow(self, state: GameState) -> None:
        """Moves the focus to a state nearby. The weights must not have changed since it was set."""
        state.snapshot(self._nearby)
        self.features.read_change(self.snapshot, self._nearby)
        self._add_features(self._focused)
        self.snapshot, self._nearby = self._nearby, self.snapshot

    def evaluate(self, state: GameState, worth: list[float], random: Rng) -> None:
        if state.asked == CHANCE:
            state.play_on(random.bits(), 0)
        if state.asked == OVER:
            state.result(self._result)
            self.result_worth(self._result, worth)
        elif state.asked == FAILED:
            for seat in range(len(worth)):
                worth[seat] = 0
        else:
            state.snapshot(self._nearby)
            self.features.read_change(self.snapshot, self._nearby)
            _copy(self._sums, self._focused)
            self._add_features(self._sums)
            self._forward(self._sums, worth)

    def evaluate_focus(self, worth: list[float]) -> None:
        self._forward(self._focused, worth)

    def result_worth(self, result: list[int], worth: list[float]) -> None:
        """What a `GameState.result` is worth: part for a share of the win, and part for the score."""
        sides, weights, players = self._sides, self.weights, self._model.players
        for seat in range(players):
            score = result[2 * players + seat] - (result[seat] - 1) / players  # The place tells of later keys.
            worth[seat] = (score - weights.usual_score) / weights.score_spread
        self._squash(worth)
        winners = sum(result[players + seat] for seat in range(players))
        margin = (_MARGIN if sides.can_lose else 1.0) if sides.ranked else 0.0
        for seat in range(players):
            share = float(result[players + seat])
            if sides.count > 1:
                share = share / winners if winners else 1 / players
            worth[seat] = share + margin * (worth[seat] - share)

    def learn(self, target: list[float], rate: float, worth: list[float]) -> None:
        """Takes a step of gradient descent on the cross-entropy, so that `snapshot` is valued nearer to a target."""
        self._read_snapshot()
        self.evaluate_focus(worth)
        features, weights, players, slopes = self.features, self.weights, self._model.players, self._sums
        for seat in range(players):
            _backward(self._hidden, seat * HIDDEN, weights.outputs, target[seat] - worth[seat], rate)
        _clear(slopes)
        for seat in range(players):
            for owner in range(players + 1):
                _add_scaled(
                    slopes, self._half(seat, owner), self._hidden, seat * HIDDEN, HIDDEN, self._part(seat, owner)
                )
        # Normalised, so that one rate suits games with few features and with many.
        energy = 0.0
        for at, row in enumerate(features.rows):
            features.amounts[at] *= weights.scales[row]
            energy += features.amounts[at] * features.amounts[at]
        step = rate * _INPUT_RATE * players / energy
        for at, row in enumerate(features.rows):
            owner, amount = features.owners[at], features.amounts[at]
            _add_scaled(weights.inputs, row * ROW, slopes, owner * ROW, self._width(owner), step * amount)
        self._model.spend(_FEATURE_WORK * len(features.rows) + _SEAT_WORK * players)

    def _read_snapshot(self) -> None:
        self.features.read(self.snapshot)
        _clear(self._focused)
        self._add_features(self._focused)

    def _add_features(self, sums: list[float]) -> None:
        features, weights = self.features, self.weights
        for at, row in enumerate(features.rows):
            owner, amount = features.owners[at], features.amounts[at] * weights.scales[row]
            if amount:
                _add_scaled(sums, owner * ROW, weights.inputs, row * ROW, self._width(owner), amount)
        self._model.spend(features.words + _FEATURE_WORK * len(features.rows))

    def _forward(self, sums: list[float], worth: list[float]) -> None:
        players = self._model.players
        _clear(self._hidden)
        for seat in range(players):
            for owner in range(players + 1):
                _add_scaled(self._hidden, seat * HIDDEN, sums, self._half(seat, owner), HIDDEN, self._part(seat, owner))
            worth[seat] = _output(self._hidden, seat * HIDDEN, self.weights.outputs)
        self._squash(worth)
        self._model.spend(_SEAT_WORK * players)

    def _width(self, owner: int) -> int:
        """How much of a row is in use. Nobody has no rivals."""
        return HIDDEN if owner == self._model.players else ROW

    def _is_rival(self, seat: int, owner: int) -> bool:
        return owner < self._model.players and self._sides.team[owner] != self._sides.team[seat]

    def _half(self, seat: int, owner: int) -> int:
        """Where the sums lie that an owner's features add to a seat's hidden layer."""
        return owner * ROW + HIDDEN * self._is_rival(seat, owner)

    def _part(self, seat: int, owner: int) -> float:
        """The factor with which they are added."""
        if self._is_rival(seat, owner):
            return 1 / (self._model.players - 1)
        return 1.0 if owner == seat or owner == self._model.players else _PARTNER

    def _squash(self, worth: list[float]) -> None:
        """Makes outputs shares of one win; or where all play together, each a chance of its own."""
        most, total = worth[0], 0.0
        for output in worth:
            most = max(most, output)
        for seat, output in enumerate(worth):
            worth[seat] = exp(output - most) if self._sides.count > 1 else 1 / (1 + exp(-output))
            total += worth[seat]
        for seat in range(len(worth) if self._sides.count > 1 else 0):
            worth[seat] /= total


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
        numbers[at] = 0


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


@kernel
class LookaheadAgent(Agent):
    """Plays the move after which a network values the state most, and takes any sure win."""

    _model: ForwardModel
    _sides: Sides
    _network: ValueNetwork
    _worth: list[float]
    _result: list[int]

    def __init__(self, model: ForwardModel, sides: Sides, network: ValueNetwork) -> None:
        self._model, self._sides, self._network = model, sides, network
        self._worth, self._result = [0.0] * model.players, [0] * (3 * model.players)

    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        for _ in range(1 if belief.exact else _SAMPLES_PER_MOVE):
            world = belief.sample(random)
            self._network.focus(world)
            self.try_moves(world, ranking, _SAMPLES_PER_MOVE if belief.exact else 1, random)
        return ranking.best()

    def try_moves(self, world: GameState, ranking: Ranking, runs: int, random: Rng) -> None:
        """Adds so many samples to each move's merit. Every move meets the same luck."""
        seat, seed, after, settled = world.asked, random.bits(), world.clone(), world.clone()
        for index, move in enumerate(world.moves()):
            after.copy_from(world)
            after.play(move)
            if after.asked != CHANCE:
                self._add(after, seat, ranking, index, runs, random)
                continue
            for run in range(runs):
                settled.copy_from(after)
                settled.play_on(mix(seed, run), 0)
                self._add(settled, seat, ranking, index, 1, random)

    def _add(self, state: GameState, seat: int, ranking: Ranking, move: int, weight: int, random: Rng) -> None:
        self._network.evaluate(state, self._worth, random)
        ranking.merit[move] += weight * self._worth[seat] + random.uniform() / 2**30  # Ties fall at random.
        if state.asked == OVER and self._sides.can_lose:
            state.result(self._result)
            players = self._model.players
            if self._result[players + seat] and self._sides.winning(self._result, players) == 1:
                ranking.merit[move] += weight * _MARGIN


@kernel
class ImpatientAgent(Agent):
    """Another agent, which mixes in random moves after so many decisions. Else two could undo each other's for ever."""

    _agent: Agent
    _patience: int

    def __init__(self, agent: Agent, patience: int) -> None:
        self._agent, self._patience = agent, patience

    def worlds(self) -> int:
        return self._agent.worlds()

    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        self._patience -= 1
        if self._patience < 0 and random.uniform() < _IMPATIENCE:
            return ranking.any(random)
        return self._agent.choose(belief, ranking, random)


class TrainedModel(NamedTuple):
    """`Weights` as plain data, with the features that they are for. A seat's `patience` is a few games' worth."""

    cells: array[int]
    words: int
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
        return TrainedModel(table.cells, table.words, inputs, outputs, scales, usual, spread, patience)

    def network(self, kernels: KernelRuntime, sides: Sides) -> ValueNetwork:
        model, cells = kernels.model, cast(list[int], self.cells)
        inputs, outputs, scales = (cast(list[float], each) for each in (self.inputs, self.outputs, self.scales))
        features = kernels.new(Features, cells, self.words, len(scales), model.players)
        weights = kernels.new(Weights, inputs, outputs, scales, self.usual_score, self.score_spread)
        return kernels.new(ValueNetwork, model, sides, features, weights)
