"""Training the bot `learned`, once for each game, and where the result is kept."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import cast
from weakref import WeakKeyDictionary

from rulewright import resources, storage
from rulewright.bots.learning.model import TrainedModel
from rulewright.bots.learning.rounds import ACTORS, Run
from rulewright.diagnostics import PlayError, RulesError
from rulewright.graph.digest import play_digest
from rulewright.graph.game import Graph, bases
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import Simulator, simulator
from rulewright.runtime.work import OutOfWork

SECONDS = 60.0
"""The most work that training takes, in seconds of a nominal core."""
_FOR_A_VERSION = 0.08
"""The share of that for a variant or a setting, which starts from its base's weights."""
_QUIET_SECONDS = 2.0
"""A run that is on course to take less says nothing."""
_REPORTS = 5
_SOURCES = ("bots/**/*.py", "runtime/*.py", "native/**/*.py", "graph/*.py")
_CACHE = storage.Cache("learned", ".weights", 64)

Notify = Callable[[str], None]

threads: int | None = None
"""The most that training may use; by default, one a core."""
models: WeakKeyDictionary[Graph, TrainedModel | PlayError] = WeakKeyDictionary()
"""The models that this process has trained, read or been sent; or the errors that stopped their training."""


def model_of(graph: Graph, notify: Notify | None = None) -> TrainedModel:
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


def seconds_for_a_version() -> float:
    return SECONDS * _FOR_A_VERSION


def carry_over(own: Simulator, source: Graph, seconds: float) -> None:
    """Gives a game the model of a like one, trained on for so long. It depends on the source, and so is not kept."""
    with suppress(PlayError, GaveUp):  # `model_of` then trains it as usual, and tells of the error.
        models[own.graph] = train(own, seconds, base=model_of(source))


def is_ready(graph: Graph) -> bool:
    """Whether `learned` can play a game with no training, as its weights from native code are kept."""
    if isinstance(models.get(graph), PlayError):
        return False
    return _CACHE.read(_key(graph, _base_of(graph), "native")) is not None


def _base_of(graph: Graph) -> Graph | None:
    """The game without its variants and settings, if that is another game and a sound one."""
    with suppress(RulesError):
        if graph in bases and play_digest(base := bases[graph]()) != play_digest(graph):
            return base
    return None


def _key(graph: Graph, base: Graph | None, engine: str) -> str:
    parts = (play_digest(graph), base and play_digest(base), engine, SECONDS, resources.source_digest(*_SOURCES))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _kept_or_trained(own: Simulator, notify: Notify | None) -> TrainedModel:
    key = _key(own.graph, base := _base_of(own.graph), own.engine)
    if (kept := _CACHE.read(key)) is None:
        start = None
        with suppress(PlayError):  # A variant may mend what fails in its base.
            start = model_of(base, notify) if base else None
        seconds = seconds_for_a_version() if start else SECONDS
        try:
            kept = pickle.dumps(train(own, seconds, 0, notify, start))
        except GaveUp:  # It cannot even start a game.
            kept = pickle.dumps(train(own.interpreter, seconds, 0, notify, start))
        _CACHE.write(key, kept)
    return cast(TrainedModel, pickle.loads(kept))


def train(
    simulator: Simulator, seconds: float, seed: int = 0, notify: Notify | None = None, base: TrainedModel | None = None
) -> TrainedModel:
    """What self-play learns in so many nominal seconds of work. `notify` is told of a long run's progress."""
    count = min(threads or resources.cores(), ACTORS + 2) if simulator.engine == "native" else 1
    limit = simulator.work.limit
    try:
        with ThreadPoolExecutor(count) if count > 1 else nullcontext() as pool:
            run = Run(simulator, seconds, seed, base, pool)
            with suppress(OutOfWork):
                _finish(run, simulator.graph.title, notify)
        return run.result()
    finally:
        simulator.work.limit = limit


def _finish(run: Run, title: str, notify: Notify | None) -> None:
    run.begin()
    for report in range(_REPORTS):
        if notify and run.done < 1 and run.seconds_spent > _QUIET_SECONDS * run.done:
            once = " That is done once for these rules, and kept." * (report == 0)
            notify(f"The bot `learned` is practising {title}: {report / _REPORTS:.0%}.{once}")
        while run.done < (report + 1) / _REPORTS:
            run.advance()
