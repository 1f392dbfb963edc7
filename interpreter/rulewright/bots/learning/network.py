"""The two networks of `learned`: a policy, which weighs a seat's moves, and a critic, which values a state.

With x the features of what the seat can tell, and y those of a move and of what its trial changes:

    (c, w, d) = U relu(W x)        e = E y        logit = w · relu(c + e) + d · e

So a state is read once, and each move costs only its few features. The odds of a move are the softmax of its logit plus
an offset, which keeps an action that has many moves from crowding out one that has few.

The critic reads the whole state through two layers, and gives a value for each seat, counted from the one that is
asked. That it may see what the policy cannot is from Pinto et al., "Asymmetric Actor Critic for Image-Based Robot
Learning" (2018).
"""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.learning.layers import apply, rectify
from rulewright.bots.numbers import Rng, exp, log
from rulewright.runtime.features import Observer, Tape
from rulewright.runtime.model import Floats, ForwardModel, kernel
from rulewright.runtime.work import Nanoseconds

WIDE, NARROW = 64, 32
_CROWDING = 0.5
"""An action with n moves starts n to the power of 1 less this times as likely as an action with one."""


class Weights(NamedTuple):
    """A network's three layers. The last of the policy's is that of the moves, and of the critic's, its outputs."""

    first: Floats
    second: Floats
    last: Floats


class Candidate(NamedTuple):
    """A move that is weighed, by its index among the legal ones. Its features lie from `start` to `stop` on a tape."""

    move: int
    logit: float
    offset: float
    start: int
    stop: int
    wins: bool


@kernel
class Policy:
    """Weighs moves. `active` and `context` are the two layers' outputs for the last state that it read."""

    candidates: list[Candidate]
    odds: list[float]
    active: Floats
    context: Floats
    _model: ForwardModel
    _weights: Weights
    _sums: Floats
    _pairs: Floats

    def __init__(self, model: ForwardModel, weights: Weights) -> None:
        self._model, self._weights, self.candidates, self.odds = model, weights, [], []
        self._sums, self._pairs, self.context = Floats(WIDE), Floats(2 * WIDE), Floats(3 * NARROW)
        self.active = self._pairs

    def read(self, features: Floats) -> None:
        apply(self._weights.first, features, self._sums[:WIDE])
        self.active = self._pairs[: rectify(self._sums[:WIDE], self._pairs, 0)]
        apply(self._weights.second, self.active, self.context[: 3 * NARROW])
        self._model.spend(Nanoseconds.NETWORK + Nanoseconds.NETWORK_INPUT * len(features) // 2)

    def logit(self, features: Floats, units: Floats) -> float:
        """A move's logit. It leaves relu(c + e) and then e in `units`."""
        mixed, own = units[:NARROW], units[NARROW : 2 * NARROW]
        apply(self._weights.last, features, own)
        mixed.copy_from(own)
        mixed.add_scaled(self.context[:NARROW], 1.0)
        mixed.keep_where_positive(mixed)
        self._model.spend(Nanoseconds.NETWORK_MOVE + Nanoseconds.NETWORK_INPUT * len(features) // 4)
        return units[: 2 * NARROW].dot(self.context[NARROW : 3 * NARROW])

    def weigh(self, observer: Observer, allowed: list[int], most: int, tape: Tape, keeps: bool, random: Rng) -> None:
        """Makes candidates of some moves of the state that it has read; of a sample, if there are more than `most`.

        Unless it `keeps` their features, each move's are written over the last's.
        """
        sites = [observer.site_of(observer.moves[move]) for move in allowed]
        actions = sum(at == 0 or sites[at] != sites[at - 1] for at in range(len(sites)))
        quota, at, blank = len(sites) if len(sites) <= most else max(1, most // actions), 0, tape.length
        self.candidates.clear()
        while at < len(sites):
            stop = at + 1
            while stop < len(sites) and sites[stop] == sites[at]:
                stop += 1
            wanted = min(quota, stop - at)
            offset = (1 - _CROWDING) * log(float(stop - at)) - log(float(wanted)) if stop - at > 1 else 0.0
            while at < stop:
                if wanted == stop - at or random.below(stop - at) < wanted:
                    start = tape.length = tape.length if keeps else blank
                    wins = observer.write_move(observer.moves[allowed[at]], tape)
                    logit = self.logit(tape.since(start), self._sums)
                    self.candidates.append(Candidate(allowed[at], logit, offset, start, tape.length, wins))
                    wanted -= 1
                at += 1

    def set_odds(self, temperature: float) -> None:
        odds, most, total = self.odds, self.candidates[0].logit, 0.0
        odds.clear()
        for each in self.candidates:
            most = max(most, each.logit)
        for each in self.candidates:
            odds.append(exp((each.logit - most) / temperature + each.offset))
        for share in odds:
            total += share
        for at in range(len(odds)):
            odds[at] /= total


@kernel
class Critic:
    """Values states. `active` has both layers' outputs for the last one, of which the first `split` are the first's."""

    values: Floats
    active: Floats
    split: int
    _model: ForwardModel
    _weights: Weights
    _sums: Floats
    _pairs: Floats

    def __init__(self, model: ForwardModel, weights: Weights) -> None:
        self._model, self._weights, self.split = model, weights, 0
        self._sums, self._pairs = Floats(WIDE), Floats(2 * (WIDE + NARROW))
        self.values, self.active = Floats(len(weights.last) // (WIDE + NARROW + 1)), self._pairs

    def read(self, features: Floats) -> None:
        apply(self._weights.first, features, self._sums[:WIDE])
        self.split = split = rectify(self._sums[:WIDE], self._pairs, 0)
        apply(self._weights.second, self._pairs[:split], self._sums[:NARROW])
        self.active = self._pairs[: split + rectify(self._sums[:NARROW], self._pairs[split:], WIDE)]
        apply(self._weights.last, self.active, self.values)
        self._model.spend(Nanoseconds.NETWORK + Nanoseconds.NETWORK_INPUT * len(features) // 2)

    def add_values(self, features: Floats, asked: int, values: list[float]) -> None:
        """Adds to a number for each seat."""
        self.read(features)
        for seat in range(len(values)):
            values[seat] += self.values[(seat - asked) % len(values)]
