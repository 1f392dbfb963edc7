"""Training the bot `learned`, once for each game: the schedule, and where the result is kept."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import cast
from weakref import WeakKeyDictionary

from rulewright import resources, storage
from rulewright.bots.learning.network import TrainedModel
from rulewright.bots.learning.selfplay import SelfPlay
from rulewright.bots.lines import reporting
from rulewright.bots.sides import Sides, side_settings
from rulewright.diagnostics import PlayError
from rulewright.graph.digest import play_digest
from rulewright.graph.game import Graph
from rulewright.runtime.features import FeatureTable, digest_of
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import Simulator, simulator
from rulewright.runtime.work import SECOND, OutOfWork

SECONDS = 25.0
"""The most that training takes, on a nominal core."""

_GAMES_PER_ROW_AND_CHOICE = 100
"""A small game is learned in fewer games than the time allows: so many for each row of features and choice made."""
_FIRST_RATE, _LAST_RATE = 0.01, 0.001
_MEASURED_GAMES = 100
_STAGES = 10
# Shares of the whole
_MEASURING, _AT_RANDOM, _CHALLENGE = 0.01, 0.03, 0.015

_QUIET_SECONDS = 1.0
"""A run that is on course to take less says nothing."""
_CACHE = storage.Cache("learned", ".weights", 64)

models: WeakKeyDictionary[Graph, TrainedModel | PlayError] = WeakKeyDictionary()
"""The models that this process has trained, read or been sent; or the errors that stopped their training."""


def model_of(graph: Graph, notify: Callable[[str], None] | None = None) -> TrainedModel:
    """A game's model, which is trained if none is kept. That is on native code if it can be, whatever is to play.

    Raises `PlayError` if the rules fail in training.
    """
    if graph not in models:
        try:
            models[graph] = _kept_or_trained(simulator(graph), notify)
        except PlayError as error:
            models[graph] = PlayError(error.problem, error.moves)  # No `LookaheadError`, as the bot cannot play on.
    if isinstance(found := models[graph], PlayError):
        raise PlayError(found.problem, found.moves)
    return found


def is_ready(graph: Graph) -> bool:
    """Whether `learned` can play a game with no training, as its weights from native code are kept."""
    return not isinstance(models.get(graph), PlayError) and _CACHE.read(_key(graph, "native")) is not None


def _key(graph: Graph, engine: str) -> str:
    return digest_of(None, play_digest(graph), engine, SECONDS, resources.source_digest("bots/**/*.py", "runtime/*.py"))


def _kept_or_trained(own: Simulator, notify: Callable[[str], None] | None) -> TrainedModel:
    key = _key(own.graph, own.engine)
    if (kept := _CACHE.read(key)) is None:
        try:
            kept = pickle.dumps(train(own, SECONDS, notify=notify))
        except GaveUp:  # It cannot even start a game.
            kept = pickle.dumps(train(own.interpreter, SECONDS, notify=notify))
        _CACHE.write(key, kept)
    return cast(TrainedModel, pickle.loads(kept))


def train(
    simulator: Simulator, seconds: float, seed: int = 0, notify: Callable[[str], None] | None = None
) -> TrainedModel:
    """The best model that self-play finds in so many nominal seconds. `notify` is told of a long run's progress."""
    limit = simulator.work.limit
    simulator.work.allow(1.1 * seconds * SECOND)  # For a game that is too long to end in time.
    try:
        training = _Training(simulator, seconds, seed)
        with suppress(OutOfWork):
            training.run(notify or (lambda sentence: None))
        return training.result()
    finally:
        simulator.work.limit = limit


class _Training:
    """One run: random games to start from, and then stages of self-play, after each of which the learner is tried."""

    def __init__(self, simulator: Simulator, seconds: float, seed: int) -> None:
        self._simulator, self._seconds, self._start = simulator, seconds, simulator.work.spent
        self._kernels = kernels = simulator.kernels()
        self._table = FeatureTable.of(simulator.codebook)
        sides = kernels.new(Sides, *side_settings(simulator.graph))
        self._play = kernels.new(SelfPlay, kernels.model, sides, self._table.reader(kernels), seed)
        self._line, self._has_given_up = self._play.line, False
        self._games, self._max_games, self._seeds = 0, _MEASURED_GAMES / _MEASURING, count()

    def run(self, notify: Callable[[str], None]) -> None:
        play = self._play
        for _ in self._games_until(_MEASURING):
            with self._one_game():
                play.practise(True, 0.0)
        play.measure_features()
        self._max_games = max(self._max_games, _GAMES_PER_ROW_AND_CHOICE * self._table.rows * play.usual_length)
        for _ in self._games_until(_AT_RANDOM):
            with self._one_game():
                play.practise(True, _FIRST_RATE)
        play.promote()
        for stage in range(_STAGES):
            if stage % 2 == 0 and self._seconds_spent() > _QUIET_SECONDS * self._done():
                once = " That is done once for these rules, and kept." * (stage == 0)
                notify(f"The bot `learned` is practising {self._simulator.graph.title}: {stage / _STAGES:.0%}.{once}")
            end = (stage + 1) / _STAGES
            for done in self._games_until(end - _CHALLENGE):
                with self._one_game():
                    play.practise(False, _FIRST_RATE + done * (_LAST_RATE - _FIRST_RATE))
            if self._learner_wins(end):
                play.promote()

    def result(self) -> TrainedModel:
        patience = 3 * self._play.usual_length / self._simulator.graph.players + 30
        return TrainedModel.of(self._table, self._play.champion.weights, int(patience))

    def _learner_wins(self, end: float) -> bool:
        leads = []
        for _ in self._games_until(end):
            with self._one_game():
                leads.append(self._play.challenge(next(self._seeds)))
        return math.fsum(leads) > 0

    @contextmanager
    def _one_game(self) -> Iterator[None]:
        """Reports an error in the rules, and leaves out a game that is too much for native code."""

        def occasion() -> str:
            return "`learned` met this while it practised"

        try:
            with reporting(self._simulator, self._kernels, self._line, occasion, not self._has_given_up):
                yield
        except GaveUp:
            self._has_given_up = True  # To look into every such game would leave no time to learn.

    def _games_until(self, end: float) -> Iterator[float]:
        """The share of training that is done, before each game until it reaches `end`; at least once."""
        done = self._done()
        while True:
            yield min(done, 1)
            self._games += 1
            if (done := self._done()) >= end:
                return

    def _done(self) -> float:
        return max(self._seconds_spent() / self._seconds, self._games / self._max_games)

    def _seconds_spent(self) -> float:
        self._kernels.count_work()
        return (self._simulator.work.spent - self._start) / SECOND
