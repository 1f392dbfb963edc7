"""Learning from a round of self-play, once through in minibatches.

The critic descends its squared error. The policy climbs, with r the ratio of a move's odds now to its odds when played:

    min(r * advantage, clip(r, 1 - ε, 1 + ε) * advantage) + β * entropy - κ * cross-entropy to even odds

This is Schulman et al., "Proximal Policy Optimization Algorithms" (2017). The entropy keeps play mixed where it must
be, as in a bluff, and the last term brings back a move that has been given up too soon.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from math import sqrt
from typing import NamedTuple

from rulewright.bots.learning.layers import Layer, Optimiser, add_input_slopes
from rulewright.bots.learning.network import NARROW, WIDE, Candidate, Critic, Policy, Weights
from rulewright.bots.learning.selfplay import (
    ADVANTAGE,
    CHOSEN,
    MOST_MOVES,
    MOVE_COUNT,
    MOVES,
    ODDS,
    STATE,
    TARGETS,
    VIEW,
    Experience,
)
from rulewright.bots.numbers import Rng
from rulewright.runtime.model import Floats, ForwardModel, kernel, scratch
from rulewright.runtime.work import Nanoseconds

_MINIBATCH = 128
_CLIP, _MOST_RATIO = 0.3, 3.0
_FIRST_SUMS, _FIRST_MOVES, _FIRST_VALUES = 0.4, 0.1, 0.02
"""The deviations of the first layer's sums at the start, and of the last layers' weights."""
_LEAST_ADVANTAGE = 0.02
"""Advantages are divided by their RMS, but by no less than this."""


class Lesson(NamedTuple):
    """The rate of learning, β and κ."""

    rate: float
    entropy: float
    evenness: float


@kernel
class Learner(ABC):
    """Trains a network's three layers."""

    _model: ForwardModel
    _layers: list[Optimiser]
    _random: Rng
    _hidden: Floats
    """The slopes of the hidden units."""
    _spread: float

    def __init__(self, model: ForwardModel, layers: list[Layer], seed: int) -> None:
        self._model, self._layers, self._random = model, [Optimiser(model, layer) for layer in layers], Rng(seed)
        self._hidden, self._spread = Floats(WIDE + NARROW), 0.0

    def learn(self, experiences: list[Experience], lesson: Lesson) -> None:
        players = self._model.players
        with scratch():
            order, squares = [(0, 0)] * 0, 0.0
            for actor, experience in enumerate(experiences):
                for number in range(int(experience.examples[0])):
                    order.append((actor, number))
                    other, advantage = self._random.below(len(order)), experience.example(number, players)[ADVANTAGE]
                    order[-1], order[other] = order[other], order[-1]
                    squares += advantage * advantage
            self._spread = max(_LEAST_ADVANTAGE, sqrt(squares / max(1, len(order))))
            for at, (actor, number) in enumerate(order):
                self._hidden.fill(0.0)
                self._add(experiences[actor], experiences[actor].example(number, players), lesson)
                if (at + 1) % _MINIBATCH == 0 or at + 1 == len(order):
                    for layer in self._layers:
                        layer.step(lesson.rate)

    def prepare(self, experiences: list[Experience], is_new: bool) -> int:
        """Measures the inputs, and gives a new network its first weights. Says how many rows of a state are in use."""
        self.learn(experiences, Lesson(0.0, 0.0, 0.0))
        if is_new:
            self._layers[0].randomise(_FIRST_SUMS / sqrt(self._layers[0].usual_inputs), False, self._random)
            self._layers[1].randomise(1 / sqrt(WIDE), True, self._random)
            self._randomise_last(self._layers[2])
        return self._layers[0].rows_in_use

    @abstractmethod
    def _randomise_last(self, layer: Optimiser) -> None: ...

    @abstractmethod
    def _add(self, experience: Experience, example: Floats, lesson: Lesson) -> None:
        """Gives each layer the slopes of one example."""

    def _add_to_first(self, features: Floats, active: Floats, slopes: Floats) -> None:
        """Takes the slopes of the second layer's outputs back through both layers."""
        self._layers[1].add(active, slopes)
        add_input_slopes(self._layers[1].weights, active, slopes, self._hidden)
        self._layers[0].add(features, self._hidden[:WIDE])
        self._model.spend(2 * Nanoseconds.NETWORK + Nanoseconds.NETWORK_INPUT * len(features))


def _weights(layers: list[Layer]) -> Weights:
    return Weights(layers[0].weights, layers[1].weights, layers[2].weights)


@kernel
class CriticLearner(Learner):
    """Trains the critic."""

    _critic: Critic

    def __init__(self, model: ForwardModel, layers: list[Layer], seed: int) -> None:
        super().__init__(model, layers, seed)
        self._critic = Critic(model, _weights(layers))

    def _randomise_last(self, layer: Optimiser) -> None:
        layer.randomise(_FIRST_VALUES, True, self._random)

    def _add(self, experience: Experience, example: Floats, lesson: Lesson) -> None:
        critic, features, players = self._critic, experience.features(example, STATE), self._model.players
        critic.read(features)
        errors = critic.values
        errors[:players].add_scaled(example[TARGETS:], -1.0)
        errors[players:].fill(0.0)
        self._layers[2].add(critic.active, errors)
        add_input_slopes(self._layers[2].weights, critic.active, errors, self._hidden)
        self._add_to_first(features, critic.active[: critic.split], self._hidden[WIDE:])


@kernel
class PolicyLearner(Learner):
    """Trains the policy."""

    _policy: Policy
    _units: Floats
    _context: Floats
    _move: Floats
    """The slopes of (c, w, d), and of one move's e."""

    def __init__(self, model: ForwardModel, layers: list[Layer], seed: int) -> None:
        super().__init__(model, layers, seed)
        self._policy, self._context, self._move = Policy(model, _weights(layers)), Floats(3 * NARROW), Floats(NARROW)
        self._units = Floats(2 * NARROW * (MOST_MOVES + len(model.simultaneous)))  # Each action keeps one move.

    def _randomise_last(self, layer: Optimiser) -> None:
        layer.randomise(_FIRST_MOVES, False, self._random)

    def _add(self, experience: Experience, example: Floats, lesson: Lesson) -> None:
        policy, view, moves = self._policy, experience.features(example, VIEW), experience.tape[int(example[MOVES]) :]
        policy.read(view)
        policy.candidates.clear()
        for at in range(int(example[MOVE_COUNT])):
            logit = policy.logit(experience.features(moves, 3 * at), self._units[2 * NARROW * at :])
            policy.candidates.append(Candidate(at, logit, moves[3 * at + 2], 0, 0, False))
        policy.set_odds(1.0)
        chosen, advantage, mean = int(example[CHOSEN]), example[ADVANTAGE] / self._spread, 0.0
        ratio = policy.odds[chosen] / example[ODDS]
        pull = (
            0.0 if (ratio > 1 + _CLIP if advantage > 0 else ratio < 1 - _CLIP) else min(ratio, _MOST_RATIO) * advantage
        )
        for at, odds in enumerate(policy.odds):
            mean += odds * policy.candidates[at].logit
        self._context.fill(0.0)
        for at, odds in enumerate(policy.odds):
            slope = pull * (odds - (at == chosen)) + lesson.entropy * odds * (policy.candidates[at].logit - mean)
            self._add_move(
                experience.features(moves, 3 * at), at, slope + lesson.evenness * (odds - 1 / len(policy.odds))
            )
        self._add_to_first(view, policy.active, self._context)

    def _add_move(self, features: Floats, at: int, slope: float) -> None:
        units, context, own = (
            self._units[2 * NARROW * at : 2 * NARROW * (at + 1)],
            self._policy.context,
            self._move[:NARROW],
        )
        self._context[NARROW : 3 * NARROW].add_scaled(units, slope)
        own.copy_from(context[NARROW : 2 * NARROW])
        own.keep_where_positive(units[:NARROW])
        own.scale(slope)
        self._context[:NARROW].add_scaled(own, 1.0)
        own.add_scaled(context[2 * NARROW : 3 * NARROW], slope)
        self._layers[2].add(features, own)
        self._model.spend(Nanoseconds.NETWORK_MOVE + Nanoseconds.NETWORK_INPUT * len(features) // 2)
