"""Layers of a neural network, on sparse inputs, and how they learn.

A layer is a matrix with a row for each input, and last its bias. An input is pairs of a row and an amount, and so is
the output of a layer of rectifiers, of which about half are zero. Each row that a minibatch has used takes a step of
RMSProp:

    slope  = Σ (amount - the mean amount) * the output's slope
    row   -= rate * slope / √(the running mean of slope²) / max(1, the RMS of the row's amounts)

The bias makes up for the mean, so an input that is nearly always there does not drown those that vary. On RMSProp, see
Ruder, "An overview of gradient descent optimization algorithms" (2016); on centring, Schraudolph, "Centering Neural
Network Gradient Factors" (1998).
"""

from math import sqrt
from typing import NamedTuple

from rulewright.bots.numbers import Rng
from rulewright.runtime.model import Floats, ForwardModel, kernel, unchecked
from rulewright.runtime.work import Nanoseconds

_MEMORY = 100
"""The steps over which a running mean is taken."""
_EPSILON = 1e-5
_STEPS, _MOMENT, _SIZE, STATISTICS = range(4)


class Layer(NamedTuple):
    """A layer's weights, and for each row the `STATISTICS` of its learning."""

    weights: Floats
    statistics: Floats


def apply(weights: Floats, inputs: Floats, outputs: Floats) -> None:
    outputs.copy_from(weights[len(weights) - len(outputs) :])
    outputs.add_rows(weights, inputs)


@unchecked
def rectify(sums: Floats, pairs: Floats, first_row: int) -> int:
    """Writes the sums that are positive as pairs, and gives their length."""
    length = 0
    for unit in range(len(sums)):
        pairs[length], pairs[length + 1] = float(first_row + unit), sums[unit]
        length += 2 * (sums[unit] > 0)
    return length


@unchecked
def add_input_slopes(weights: Floats, inputs: Floats, slopes: Floats, found: Floats) -> None:
    """Adds the slopes of some inputs that are rectifiers, given those of the outputs."""
    width = len(slopes)
    for at in range(0, len(inputs), 2):
        row = int(inputs[at])
        found[row] += weights[row * width : (row + 1) * width].dot(slopes)


@kernel
class Optimiser:
    """Gathers the slopes of a layer over a minibatch, and then takes a step."""

    weights: Floats
    usual_inputs: float
    """How many an example had in the last minibatch, and at least 1."""
    _statistics: Floats
    _model: ForwardModel
    _width: int
    _slopes: Floats
    _total: Floats
    _examples: int
    _used: list[int]
    _uses: Floats
    """For each row, how often it was used, and the sums of its amounts and of their squares."""

    def __init__(self, model: ForwardModel, layer: Layer) -> None:
        self._model, self.weights, self._statistics = model, layer.weights, layer.statistics
        rows = len(layer.statistics) // STATISTICS
        self._width, self._examples, self._used, self.usual_inputs = len(layer.weights) // rows, 0, [], 1.0
        self._slopes, self._total, self._uses = Floats(len(layer.weights)), Floats(self._width), Floats(3 * rows)

    @unchecked
    def add(self, inputs: Floats, slopes: Floats) -> None:
        """Takes in one example: its inputs, and the slopes of the loss at the outputs."""
        slopes.add_to_rows(self._slopes, inputs)
        self._total.add_scaled(slopes, 1.0)
        self._examples += 1
        uses = self._uses
        for at in range(0, len(inputs), 2):
            row, amount = int(inputs[at]), inputs[at + 1]
            if not uses[3 * row]:
                self._used.append(row)
            uses[3 * row] += 1.0
            uses[3 * row + 1] += amount
            uses[3 * row + 2] += amount * amount

    @unchecked
    def step(self, rate: float) -> None:
        width, uses, last = self._width, self._uses, len(self._uses) // 3 - 1
        bias, inputs = self.weights[last * width :], 0.0
        for row in self._used:
            slopes, mean = self._slopes[row * width : (row + 1) * width], uses[3 * row + 1] / self._examples
            slopes.add_scaled(self._total, -mean)
            step = rate * self._step_size(row, slopes, uses[3 * row + 2] / uses[3 * row])
            self.weights[row * width : (row + 1) * width].add_scaled(slopes, -step)
            bias.add_scaled(slopes, step * mean)
            slopes.fill(0.0)
            inputs += uses[3 * row]
            uses[3 * row] = uses[3 * row + 1] = uses[3 * row + 2] = 0.0
        bias.add_scaled(self._total, -rate * self._step_size(last, self._total, 1.0))
        self._model.spend(Nanoseconds.LEARNED_ROW * len(self._used))
        self._total.fill(0.0)
        self._used.clear()
        self.usual_inputs, self._examples = max(1.0, inputs / self._examples), 0

    @property
    def rows_in_use(self) -> int:
        return sum(self._statistics[at] > 0 for at in range(_SIZE, len(self._statistics), STATISTICS))

    def randomise(self, deviation: float, is_dense: bool, random: Rng) -> None:
        """Gives the rows their first weights. Unless it is dense, only those that have been used, by their amounts."""
        for row in range(len(self._statistics) // STATISTICS):
            size = 1.0 if is_dense else self._statistics[STATISTICS * row + _SIZE]
            for at in range(row * self._width, (row + 1) * self._width if size else 0):
                self.weights[at] = deviation * sqrt(3 / size) * (2 * random.uniform() - 1)
            self._statistics[STATISTICS * row + _STEPS] = 0.0

    @unchecked
    def _step_size(self, row: int, slopes: Floats, square: float) -> float:
        own = self._statistics[STATISTICS * row : STATISTICS * (row + 1)]
        own[_STEPS] = steps = min(own[_STEPS] + 1, float(_MEMORY))
        own[_MOMENT] += (slopes.dot(slopes) / self._width - own[_MOMENT]) / steps
        own[_SIZE] += (square - own[_SIZE]) / steps
        return 1 / (sqrt(own[_MOMENT] * max(1.0, own[_SIZE])) + _EPSILON)
