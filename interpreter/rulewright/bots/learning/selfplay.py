"""Temporal-difference learning by self-play.

The network plays itself by one-ply search, with a few random moves. Each state's target is then its λ-return, worked
out backwards from the result:

    target(s[t]) = (1 - λ) * value(s[t + 1]) + λ * target(s[t + 1])

Recent states are kept, and replayed in a random order. See Sutton, "Learning to Predict by the Methods of Temporal
Differences" (1988), and for replay, Lin, "Self-Improving Reactive Agents Based on Reinforcement Learning, Planning and
Teaching" (1992).

Training sees the true state of its own games, as a player may who plays every hand. A bot in a real game values only
the worlds that it samples.
"""

from __future__ import annotations

from math import sqrt

from rulewright.bots.learning.agents import NetworkAgent
from rulewright.bots.learning.network import HIDDEN, ROW, ValueNetwork, Weights
from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng
from rulewright.bots.sides import Sides
from rulewright.runtime.features import Features
from rulewright.runtime.model import FAILED, OVER, Floats, ForwardModel, Result, kernel, scratch
from rulewright.runtime.work import Nanoseconds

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


@kernel
class Example:
    """A state that was met, the sides in it, and the value that it should have to each seat."""

    snapshot: list[int]
    sides: list[int]
    target: list[float]

    def __init__(self, words: int, players: int) -> None:
        self.snapshot, self.sides, self.target = [0] * words, [0] * players, [0.0] * players


@kernel
class SelfPlay:
    """A `learner` that plays itself, and the `champion`: the last copy of it that beat the one before.

    If the rules fail, its `line` raises `RulesFailed`.
    """

    learner: ValueNetwork
    champion: ValueNetwork
    usual_length: float
    line: Line
    _game: World
    _model: ForwardModel
    _sides: Sides
    _random: Rng
    _examples: list[Example]
    """A ring, in which the newest takes the place of the oldest."""
    _room: int
    _recorded: int
    _games: int
    _variance: float
    _values: list[float]

    def __init__(self, model: ForwardModel, sides: Sides, features: Features, seed: int) -> None:
        self._model, self._sides, self._random = model, sides, Rng(seed)
        self.learner = ValueNetwork(model, sides, features, _random_weights(features.row_count, Rng(seed)))
        self.champion = ValueNetwork(model, sides, features, _random_weights(features.row_count, Rng(seed)))
        self._examples, self._room = [], max(2, min(_MEMORY, _MEMORY_WORDS // features.words))
        self._recorded, self._games, self._variance, self.usual_length = 0, 0, 0.0, 0.0
        self._values, self._game = [0.0] * model.players, World(model.start())
        self.line = Line(self._game)

    def practise(self, at_random: bool, rate: float) -> None:
        """Plays a game against itself, and then learns from as many recent states as it met."""
        first, network = self._recorded, self.learner
        while len(self._examples) < min(self._room, first + _MAX_DECISIONS):
            self._examples.append(Example(network.features.words, self._model.players))
        self._model.spend(Nanoseconds.TRAINING_GAME)
        with scratch():
            state, agent = self._game.state, NetworkAgent(self._model, self._sides, network)
            self._start(self._random.bits())
            if state.asked >= 0:
                network.focus(state)
            for _ in range(_MAX_DECISIONS):
                if state.asked < 0:
                    break
                explores = bool(at_random or self._random.uniform() < _EXPLORE_RATE)
                # A bot only ever values the states that follow a choice.
                if self._move(None if explores else agent, self._random) and state.asked >= 0:
                    example = self._examples[self._recorded % self._room]
                    self._recorded += 1
                    self._read_sides()
                    _copy_words(example.sides, self._sides.side)
                    network.follow(state)
                    network.evaluate_focus(example.target)
                    _copy_words(example.snapshot, network.snapshot)
            self._set_targets(first)
        if not rate:
            return
        for _ in range(self._recorded - first):
            example = self._examples[self._random.below(min(self._recorded, self._room))]
            _copy_words(network.snapshot, example.snapshot)
            if not self._sides.fixed:
                self._sides.set(example.sides)
            network.learn(example.target, rate, self._values)

    def measure_features(self) -> None:
        """Scales each row by the root mean square of its amounts in the states met so far."""
        features, scales = self.learner.features, self.learner.weights.scales
        with scratch():
            squares, counts = [1.0] * len(scales), [1] * len(scales)
            for index in range(min(self._recorded, self._room)):
                features.read(self._examples[index].snapshot)
                for row, _, amount in features.found:
                    squares[row] += amount * amount
                    counts[row] += 1
            for row in range(len(scales)):
                scales[row] = sqrt(counts[row] / squares[row])

    def challenge(self, seed: int) -> float:
        """By how much the learner beats the champion, in two games on one seed with the seats exchanged."""
        points = 0.0
        for parity in range(2):
            with scratch():
                state, random = self._game.state, Rng(seed)
                learner = NetworkAgent(self._model, self._sides, self.learner)
                champion = NetworkAgent(self._model, self._sides, self.champion)
                self._start(random.bits())
                for _ in range(_MAX_DECISIONS):
                    if state.asked < 0:
                        break
                    learns = self._seat_parity(state.asked) == parity
                    (self.learner if learns else self.champion).focus(state)
                    # A few random moves keep the games from being all the same.
                    explores = random.uniform() < _EXPLORE_RATE / 2
                    self._move(None if explores else learner if learns else champion, random)
                self.learner.value_results(self._results(), self._values)
                # Where one side plays, the first game is the learner's and the second the champion's.
                for seat, value in enumerate(self._values):
                    points += value if self._seat_parity(seat) == parity else -value
        return points

    def promote(self) -> None:
        """Makes a copy of the learner the champion."""
        old, new = self.champion.weights, self.learner.weights
        old.inputs.copy_from(new.inputs)
        old.outputs.copy_from(new.outputs)
        old.scales.copy_from(new.scales)
        old.usual_score, old.score_spread = new.usual_score, new.score_spread

    def _seat_parity(self, seat: int) -> int:
        """Which of two networks plays a seat. Partners who are known from the start share one."""
        return (self._sides.side[seat] if self._sides.fixed else seat) % 2

    def _start(self, luck: int) -> None:
        self.line.forget()
        self._game.state.copy_from(self._model.start())
        self._game.steps.clear()
        self._settle(luck)

    def _move(self, agent: NetworkAgent | None, random: Rng) -> bool:
        """Plays an agent's move, or else any, and settles chance. Says whether there was a choice."""
        game, luck = self._game, random.bits()
        with scratch():
            moves, own = game.state.moves(), Rng(random.bits())
            chosen = own.below(len(moves))
            if agent and len(moves) > 1:
                chosen = agent.best_move(game, self.line, len(moves), own)
            self.line.forget()
            game.steps.append(moves[chosen])
            game.state.play(moves[chosen])
            self._settle(luck)
            return len(moves) > 1

    def _settle(self, luck: int) -> None:
        self._game.state.play_on(luck, 0, self._game.steps)
        if self._game.state.asked == FAILED:
            self.line.fail()

    def _read_sides(self) -> None:
        if not self._sides.fixed:
            self.line.begin(self._game)
            self._sides.read(self.line)

    def _results(self) -> list[Result]:
        """The game's results. One that is cut short is won by nobody, and all share its first place."""
        self._read_sides()
        results = self._game.state.results()
        if self._game.state.asked == OVER:
            return results
        return [Result(1, False, results[seat].score if results else 0) for seat in range(self._model.players)]

    def _set_targets(self, first: int) -> None:
        """Turns the values of a game's states into λ-returns."""
        results = self._results()
        self._follow_averages(self._recorded - first, results)
        self.learner.value_results(results, self._values)
        decay = max(_MIN_LAMBDA, 1 - _LOOKAHEADS / (1 + self._recorded - first))
        for index in range(self._recorded - 1, max(first, self._recorded - self._room) - 1, -1):
            example = self._examples[index % self._room]
            for seat, value in enumerate(example.target):
                example.target[seat] = self._values[seat]
                self._values[seat] = value + decay * (self._values[seat] - value)

    def _follow_averages(self, length: int, results: list[Result]) -> None:
        """Keeps up with the length and the scores of recent games, against which a margin is measured."""
        weights, players = self.learner.weights, self._model.players
        self._games += 1
        rate = 1 / min(self._games, _RECENT_GAMES)
        self.usual_length += rate * (length - self.usual_length)
        mean = 0.0
        for result in results:
            mean += result.score / players
        weights.usual_score += rate * (mean - weights.usual_score)
        variance = 0.0
        for result in results:
            deviation = result.score - (weights.usual_score if self._sides.together else mean)
            variance += deviation * deviation / players
        self._variance += rate * (variance - self._variance)
        weights.score_spread = max(0.5, sqrt(self._variance))


def _copy_words(target: list[int], source: list[int]) -> None:
    for at, word in enumerate(source):
        target[at] = word


def _random_weights(rows: int, random: Rng) -> Weights:
    inputs, outputs, scales = Floats(rows * ROW), Floats(HIDDEN), Floats(rows)
    for at in range(len(inputs)):
        inputs[at] = _INITIAL_WEIGHT * (2 * random.uniform() - 1)
    for unit in range(HIDDEN):
        outputs[unit] = (1 - unit % 2 * 2) / sqrt(HIDDEN)
    scales.fill(1.0)
    return Weights(inputs, outputs, scales, 0.0, 1.0)
