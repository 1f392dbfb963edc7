"""Temporal-difference learning by self-play: TD(λ) targets, replayed in a random order.

Training sees the true state of its own games, as a player may who plays every hand. A bot in a real game values only
the worlds that it samples.
"""

from __future__ import annotations

from math import sqrt

from rulewright.bots.agent import Ranking
from rulewright.bots.network import HIDDEN, ROW, LookaheadAgent, ValueNetwork, Weights
from rulewright.bots.numbers import Rng
from rulewright.bots.profile import Sides
from rulewright.runtime.features import Features
from rulewright.runtime.model import FAILED, ForwardModel, GameState, kernel, scratch
from rulewright.runtime.simulator import OVER

_MAX_DECISIONS = 2_000
_MEMORY = 50_000
_MEMORY_WORDS = 8_000_000
"""The most examples that are kept to be replayed, and the most words that they may take."""
_MIN_LAMBDA = 0.7
_LOOKAHEADS = 10
"""A target looks about a game's length over this far ahead, which sets λ."""
_EXPLORE_RATE = 0.05
_INITIAL_WEIGHT = 0.005
_RECENT_GAMES = 200
_GAME_NANOSECONDS = 20_000


@kernel
class Example:
    """A state that was met, and what it should be worth to each seat."""

    snapshot: list[int]
    target: list[float]

    def __init__(self, words: int, players: int) -> None:
        self.snapshot, self.target = [0] * words, [0.0] * players


@kernel
class SelfPlay:
    """A `learner` that plays itself, and the `champion`: the last copy of it that beat the one before."""

    learner: ValueNetwork
    champion: ValueNetwork
    usual_length: float
    _model: ForwardModel
    _sides: Sides
    _random: Rng
    _examples: list[Example]
    """A ring, in which the newest takes the place of the oldest."""
    _room: int
    _recorded: int
    _games: int
    _variance: float
    _worth: list[float]
    _result: list[int]

    def __init__(self, model: ForwardModel, sides: Sides, features: Features, seed: int) -> None:
        self._model, self._sides, self._random = model, sides, Rng(seed)
        self.learner = ValueNetwork(model, sides, features, _random_weights(features.row_count, Rng(seed)))
        self.champion = ValueNetwork(model, sides, features, _random_weights(features.row_count, Rng(seed)))
        self._examples, self._room = [], max(2, min(_MEMORY, _MEMORY_WORDS // features.words))
        self._recorded, self._games, self._variance, self.usual_length = 0, 0, 0.0, 0.0
        self._worth, self._result = [0.0] * model.players, [0] * (3 * model.players)

    def practise(self, at_random: bool, rate: float) -> None:
        """Plays a game against itself, and then learns from as many recent states as it met."""
        first, network = self._recorded, self.learner
        while len(self._examples) < min(self._room, first + _MAX_DECISIONS):
            self._examples.append(Example(network.features.words, self._model.players))
        self._model.spend(_GAME_NANOSECONDS)
        with scratch():
            state, agent = self._model.start(), LookaheadAgent(self._model, self._sides, network)
            state.play_on(self._random.bits(), 0)
            if state.asked >= 0:
                network.focus(state)
            for _ in range(_MAX_DECISIONS):
                if state.asked < 0:
                    break
                explores = bool(at_random or self._random.uniform() < _EXPLORE_RATE)
                # A bot only ever values the states that follow a choice.
                if self._move(state, None if explores else agent, self._random) and state.asked >= 0:
                    example = self._examples[self._recorded % self._room]
                    self._recorded += 1
                    network.follow(state)
                    network.evaluate_focus(example.target)
                    _copy_words(example.snapshot, network.snapshot)
            if state.asked != FAILED:
                self._set_targets(state, first)
        for _ in range(self._recorded - first if rate else 0):
            example = self._examples[self._random.below(min(self._recorded, self._room))]
            _copy_words(network.snapshot, example.snapshot)
            network.learn(example.target, rate, self._worth)

    def measure_features(self) -> None:
        """Scales each row by the root mean square of its amounts in the states met so far."""
        features, scales = self.learner.features, self.learner.weights.scales
        with scratch():
            squares, counts = [1.0] * len(scales), [1] * len(scales)
            for index in range(min(self._recorded, self._room)):
                features.read(self._examples[index].snapshot)
                for at, row in enumerate(features.rows):
                    squares[row] += features.amounts[at] * features.amounts[at]
                    counts[row] += 1
            for row in range(len(scales)):
                scales[row] = sqrt(counts[row] / squares[row])

    def challenge(self, seed: int) -> float:
        """By how much the learner beats the champion, in two games on one seed with the seats exchanged."""
        points = 0.0
        for parity in range(2):
            with scratch():
                state, random = self._model.start(), Rng(seed)
                learner = LookaheadAgent(self._model, self._sides, self.learner)
                champion = LookaheadAgent(self._model, self._sides, self.champion)
                state.play_on(random.bits(), 0)
                for _ in range(_MAX_DECISIONS):
                    if state.asked < 0:
                        break
                    learns = self._sides.team[state.asked] % 2 == parity
                    (self.learner if learns else self.champion).focus(state)
                    # A few random moves keep the games from being all the same.
                    explores = random.uniform() < _EXPLORE_RATE / 2
                    self._move(state, None if explores else learner if learns else champion, random)
                if state.asked != FAILED:
                    self._judge(state)
                    self.learner.result_worth(self._result, self._worth)
                    # Where one side plays, the first game is the learner's and the second the champion's.
                    for seat, team in enumerate(self._sides.team):
                        points += self._worth[seat] if team % 2 == parity else -self._worth[seat]
        return points

    def promote(self) -> None:
        """Makes a copy of the learner the champion."""
        old, new = self.champion.weights, self.learner.weights
        for at, weight in enumerate(new.inputs):
            old.inputs[at] = weight
        for at, weight in enumerate(new.outputs):
            old.outputs[at] = weight
        for at, scale in enumerate(new.scales):
            old.scales[at] = scale
        old.usual_score, old.score_spread = new.usual_score, new.score_spread

    def _move(self, state: GameState, agent: LookaheadAgent | None, random: Rng) -> bool:
        """Plays an agent's move, or else any, and settles chance. Says whether there was a choice."""
        luck = random.bits()
        with scratch():
            moves, own = state.moves(), Rng(random.bits())
            chosen = own.below(len(moves))
            if agent and len(moves) > 1:
                ranking = Ranking(len(moves))
                agent.try_moves(state, ranking, 1, own)
                chosen = ranking.best()
            state.play(moves[chosen])
            state.play_on(luck, 0)
            return len(moves) > 1

    def _judge(self, state: GameState) -> None:
        """Leaves a game's result in `_result`. One that is cut short is won by nobody."""
        players = self._model.players
        if state.asked == OVER:
            state.result(self._result)
        else:
            state.snapshot(self.learner.snapshot)
            for seat in range(players):
                self._result[seat], self._result[players + seat] = 1, 0
                self._result[2 * players + seat] = self.learner.snapshot[len(self.learner.snapshot) - players + seat]

    def _set_targets(self, end: GameState, first: int) -> None:
        """Turns the values of a game's states into λ-returns: each a blend of the values and the result after it."""
        self._judge(end)
        self._follow_averages(self._recorded - first)
        self.learner.result_worth(self._result, self._worth)
        decay = max(_MIN_LAMBDA, 1 - _LOOKAHEADS / (1 + self._recorded - first))
        for index in range(self._recorded - 1, max(first, self._recorded - self._room) - 1, -1):
            example = self._examples[index % self._room]
            for seat, value in enumerate(example.target):
                example.target[seat] = self._worth[seat]
                self._worth[seat] = value + decay * (self._worth[seat] - value)

    def _follow_averages(self, length: int) -> None:
        """Keeps up with the length and the scores of recent games, against which a margin is measured."""
        weights, players = self.learner.weights, self._model.players
        self._games += 1
        rate = 1 / min(self._games, _RECENT_GAMES)
        self.usual_length += rate * (length - self.usual_length)
        mean = 0.0
        for seat in range(players):
            mean += self._result[2 * players + seat] / players
        weights.usual_score += rate * (mean - weights.usual_score)
        variance = 0.0
        for seat in range(players):
            deviation = self._result[2 * players + seat] - (mean if self._sides.count > 1 else weights.usual_score)
            variance += deviation * deviation / players
        self._variance += rate * (variance - self._variance)
        weights.score_spread = max(0.5, sqrt(self._variance))


def _copy_words(target: list[int], source: list[int]) -> None:
    for at, word in enumerate(source):
        target[at] = word


def _random_weights(rows: int, random: Rng) -> Weights:
    inputs = [_INITIAL_WEIGHT * (2 * random.uniform() - 1) for _ in range(rows * ROW)]
    outputs = [(1 - unit % 2 * 2) / sqrt(HIDDEN) for unit in range(HIDDEN)]
    return Weights(inputs, outputs, [1.0] * rows, 0.0, 1.0)
