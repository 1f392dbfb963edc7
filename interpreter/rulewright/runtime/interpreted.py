"""A game on the interpreter: the reference, which words every error, and takes over wherever native code gives up."""

from __future__ import annotations

import ctypes
import hashlib
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property, lru_cache
from random import Random
from typing import TYPE_CHECKING, TypeVar, cast

from attrs import evolve

from rulewright.diagnostics import PlayError
from rulewright.graph import flow, traits
from rulewright.graph import types as ty
from rulewright.graph.game import Graph
from rulewright.graph.values import each_copy, speller
from rulewright.interpreter import EvalError, Position, Tracer, views
from rulewright.interpreter.position import Move
from rulewright.native.layout import INDEX, MAX_BROUGHT, Layout
from rulewright.native.vocabulary import COPIES, Vocabulary
from rulewright.runtime.account import Account
from rulewright.runtime.history import History
from rulewright.runtime.looking import Looker
from rulewright.runtime.model import (
    CHANCE,
    FAILED,
    NO_STEP,
    OVER,
    STEP_LIMIT,
    Brought,
    ForwardModel,
    GameState,
    Noticed,
    Result,
    Told,
)
from rulewright.runtime.observation import events_seen
from rulewright.runtime.simulator import (
    Code,
    Codebook,
    Engine,
    GameRecord,
    Games,
    Kernels,
    Review,
    Status,
    halfway_places,
    halfway_step,
)
from rulewright.runtime.tensors import Encoder
from rulewright.runtime.work import NANOSECOND, PYTHON_SLOWDOWN, MeteredMachine, Nanoseconds, WorkCounter

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")

_LIMITS_ON_WORK = ("endless-loop", "too-much-work", "too-many-moves")
_REMEMBERED_STEPS = 1 << 16
_STATE_BYTES = 4_000
_MAX_DIGITS = 10


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()) >> 1


_layout_of = lru_cache(maxsize=4)(Layout)


class InterpreterState(GameState):
    """A holder of a `History`, which never changes. `error` is the last way in which the rules have failed here."""

    history: History

    def __init__(self, simulator: InterpreterSimulator) -> None:
        self.simulator, self.graph = simulator, simulator.graph
        self.error: PlayError | None = None
        self._reach(simulator.origin)

    def _attempt(self, function: Callable[[], T]) -> T | None:
        try:
            return function()
        except PlayError as error:
            self.error = error
            return None

    def _reach(self, following: Callable[[], History]) -> None:
        self._moves: list[Code] = []  # Copies share it, so the first that is asked lists the moves for all.
        if history := self._attempt(following):
            self.history, position = history, history.position
            self.asked = OVER if position.over else CHANCE if position.seat is None else position.seat - 1
        else:
            self.asked = FAILED

    def clone(self) -> GameState:
        return copy(self)

    def copy_from(self, other: GameState) -> None:
        vars(self).update(vars(other))

    def moves(self) -> list[int]:
        if not self._moves:
            self._moves += [self.simulator.code(self.history, text) for text in self.history.moves()]
        return self._moves.copy()

    def weights(self) -> list[int]:
        return self.history.weights()

    def play(self, step: int) -> None:
        self._reach(lambda: self.simulator.edited(self.history.play(self.simulator.codebook.text(step), True)))

    def play_random(self, seed: int) -> int:
        self.play(step := self.draw(seed))
        return step

    def play_on(self, seed: int, decisions: int, log: list[int] | None = None, chances: int = STEP_LIMIT) -> None:
        if self.asked != FAILED:
            self._reach(lambda: self._played_on(Random(seed), decisions, chances, log))

    def _played_on(self, random: Random, decisions: int, chances: int, log: list[int] | None) -> History:
        history = self.history
        while not history.position.over and (chances if history.position.at_chance else decisions) > 0:
            texts = history.moves()
            if history.position.at_chance:
                text, chances = random.choices(texts, history.weights())[0], chances - 1
            else:
                text, decisions = texts[int(random.random() * len(texts))], decisions - 1
            if log is not None:
                log.append(self.simulator.code(history, text))
            history = history.play(text, branching=history is self.history)
        return history

    def site(self) -> int:
        routine, at, _ = self.history.position.stack[-1]
        return self.simulator.codebook.at[routine, at][0].number

    def brings(self, step: int) -> Brought:
        (site, values), position = self.simulator.codebook.step(step), self.history.position
        frame, seat, numbers = list(position.stack[-1][2]), self.asked, [site.number]
        for parameter, value in zip(site.parameters, values, strict=True):
            frame[parameter.variable.slot] = value
        self.simulator.model.spend(Nanoseconds.CALL)
        for arrival, first in self.simulator.codebook.arrivals[site.number]:
            with suppress(EvalError):
                if arrival.receiver:
                    seat = (self.simulator.closure(arrival.receiver)(position.state, frame) or 0) - 1
                for each in arrival.values:
                    found = self.simulator.closure(each)(position.state, frame)
                    items = found if isinstance(each.type, ty.CollectionType) else [found]
                    numbers += (first + member - 1 for member in items if member)
        return Brought(seat, numbers[:MAX_BROUGHT])

    def results(self) -> list[Result]:
        if not (standings := self._attempt(self.history.standings)):
            return []
        won = (seat in standings.winners for seat in self.history.machine.seats)
        return list(map(Result, standings.places, won, standings.scores))

    def guide(self, number: int) -> list[int] | None:
        return self._values([(key, seat) for seat in self.history.machine.seats for key in self.graph.guides[number]])

    def teams(self) -> list[int] | None:
        assert self.graph.team
        return self._values([(self.graph.team, seat) for seat in self.history.machine.seats])

    def measures(self) -> list[int] | None:
        seats = self.history.machine.seats
        each = [(rule, seats if rule.parameters else seats[:1]) for rule in self.graph.measures]
        return self._values([(rule, seat) for rule, players in each for seat in players])

    def _values(self, calls: Sequence[tuple[flow.Routine, int]]) -> list[int] | None:
        """The value of each rule for a player, if it takes one."""

        def value(rule: flow.Routine, player: int) -> int:
            evaluator, fields = self.history.machine.evaluator, self.history.position.state
            with self.history.playing():
                found = evaluator.call(rule, fields, *[player] * len(rule.parameters))
            return Games.NONE if found is None else int(found)

        return self._attempt(lambda: [value(*call) for call in calls])

    def encode(self, seat: int, row: int) -> bool:
        def encoded() -> bytes:
            with self.history.playing():
                position = self.history.position
                return Encoder(self.history.machine).encode(position, seat + 1, position.seat).tobytes()

        if data := self._attempt(encoded):
            ctypes.memmove(row, data, len(data))
        return data is not None

    def look(self, seat: int, snapshot: list[int]) -> bool:
        def masked() -> tuple[Position, bytearray]:
            with self.history.playing():
                return self.simulator.looker.look(self.history.position, seat)

        if not (found := self._attempt(masked)):
            return False
        self._stand_at(found[0], snapshot)
        snapshot[self.simulator.model.field_words :] = array("q", found[1])
        return True

    def try_move(self, step: int, snapshot: list[int]) -> None:
        if position := self.simulator.looker.try_move(self.history.position, self.simulator.codebook.text(step)):
            self._stand_at(position, snapshot)
        else:
            self.asked = FAILED

    def derive(self, seat: int, wanted: int, snapshot: list[int], estimate: int) -> None:
        self.simulator.model.spend(estimate)
        first = self.simulator.model.field_words
        extras = bytearray(array("q", snapshot[first:]))
        self.simulator.looker.derive(self.history.position, seat, wanted, extras)
        snapshot[first:] = array("q", extras)

    def _stand_at(self, position: Position, snapshot: list[int]) -> None:
        """Takes up a position that no history leads to, and fills in its place and fields."""
        self._reach(lambda: History(self.history.machine, position))
        layout, read = _layout_of(self.simulator.codebook), self.history.machine.evaluator.layout.get
        fields = {field.full_name: read(position.state, field) for field in self.graph.stored_fields}
        data = bytearray(layout.packed_fields(fields, 8 * layout.field_words))
        for offset, number in ((layout.asked, self.asked), (layout.point, 0 if position.over else self.site() + 1)):
            data[offset : offset + INDEX.size] = INDEX.pack(number)
        snapshot[: layout.field_words] = array("q", data)

    def same_as(self, other: GameState) -> bool:
        own, others = self.history.position, cast(InterpreterState, other).history.position
        return (own.state, own.stack) == (others.state, others.stack)

    def find(self, text: int, one: int, other: int) -> int:
        exchanged = self.simulator.model.exchanged_text
        return next((step for step in self.moves() if exchanged(step, one, other) == text), NO_STEP)

    def draw(self, seed: int) -> int:
        return Random(seed).choices(self.moves(), self.weights() if self.asked == CHANCE else None)[0]

    def odds(self, step: int) -> float:
        if self.asked != CHANCE:
            return 1 / len(self.moves())
        return self.weights()[self.moves().index(step)] / sum(self.weights())

    def play_watched(self, step: int) -> None:
        self.play(step)

    def noticed(self, seat: int) -> Noticed:
        own, *said = events_seen(self.history.position.events, seat + 1)
        return Noticed(own.text is not None, _digest(said), any(event.seat == seat + 1 for event in said))

    def told(self, seat: int) -> list[Told]:
        history, looker, found = self.history, self.simulator.looker, list[Told]()
        if history.before and history.step is not None:  # Else it was a trial, or an edit.
            looker.hear(history.before.position, history.step)
        for audience, tag, value, type in looker.said if history.edit is None else ():
            if seat + 1 in audience:
                names = self.simulator.model.names_in(value, type) if type else [0]
                found += dict.fromkeys(Told(tag if type else -1 - tag, name) for name in names)
        return found

    def view(self, seat: int) -> int:
        view = self._attempt(lambda: self.history.view(seat + 1))
        return FAILED if view is None else _digest(view, self.asked)

    def sketch(self, seat: int, buckets: list[int]) -> None:
        history, model = self.history, self.simulator.model
        vocabulary = model.vocabulary
        buckets[:] = [0] * len(buckets)
        for number, field in enumerate(self.graph.observed_fields):
            for keys, value in views.observed(history.machine, history.position, field):
                if views.sees(history.machine, history.position, seat + 1, field, *keys[:1]):
                    for name in model.names_in(value, field.type):
                        buckets[vocabulary.bucket(name)] += 1 + COPIES * hash((number, keys))
        for number, event in enumerate(events_seen(history.position.events, seat + 1)[1:], 1):
            buckets[vocabulary.bucket(-number)] += 1 + COPIES * _digest(event.text)
            for word in re.findall(r"\w+", event.text or "", re.ASCII):
                if word in vocabulary.words or (word.isdigit() and len(word) < _MAX_DIGITS):
                    name = vocabulary.name(int(word) if word.isdigit() else word)
                    buckets[vocabulary.bucket(name)] += 1 - COPIES * number

    def options(self) -> int:
        return _digest(self.history.moves())


class InterpreterModel(ForwardModel):
    """The forward model on the interpreter, where a step is its code."""

    def __init__(self, simulator: InterpreterSimulator) -> None:
        self.simulator, self.vocabulary = simulator, Vocabulary(simulator.codebook)
        self.players, self.state_bytes, self.compiled = simulator.graph.players, _STATE_BYTES, False
        self.simultaneous = [site.simultaneous for site in simulator.codebook.sites]
        self.hides_steps = traits.hides_steps(simulator.graph)
        self.buckets, self.named = self.vocabulary.buckets, self.vocabulary.named
        self.field_words = _layout_of(simulator.codebook).field_words
        self._written = lru_cache(_REMEMBERED_STEPS)(self._write)
        self._hashed = lru_cache(_REMEMBERED_STEPS)(self._hash)

    def start(self) -> GameState:
        return InterpreterState(self.simulator)

    def text(self, step: int) -> int:
        return self._hashed(step, 0, 0)

    def exchanged_text(self, step: int, one: int, other: int) -> int:
        return self._hashed(step, one, other) if {one, other} & {*self.names(step)} else self.text(step)

    def names(self, step: int) -> list[int]:
        return [name for _, names in self._written(step)[1] for name in names]

    def names_in(self, value: ty.Value, type: ty.Type) -> Iterator[int]:
        if value is not None and isinstance(collection := ty.required(type), ty.CollectionType):
            for item in each_copy(value):
                yield from self.names_in(item, collection.item)
        else:
            is_number = value is not None and isinstance(ty.required(type), ty.IntType)
            yield self.vocabulary.name(value if is_number else speller(type)(value))

    def _write(self, step: int) -> tuple[str, list[tuple[bool, list[int]]]]:
        """A step's action, and for each parameter whether its order counts, and its names."""
        site, values = self.simulator.codebook.step(step)
        types = [each.variable.type for each in site.parameters]
        ordered = [isinstance(type, ty.CollectionType) and type.shape is ty.Shape.LIST for type in types]
        names = map(list, map(self.names_in, values, types))
        return site.action.name if site.action else "", list(zip(ordered, names, strict=True))

    def _hash(self, step: int, one: int, other: int) -> int:
        (action, parameters), exchange = self._written(step), {one: other, other: one}
        renamed = [(ordered, [exchange.get(name, name) for name in names]) for ordered, names in parameters]
        return _digest(action, [names if ordered else sorted(names) for ordered, names in renamed])

    def topics(self, move: int) -> list[int]:
        return sorted(self.simulator.codebook.topics_of(move))

    def record(self, step: int, words: list[int]) -> None:
        words[:] = array("q", self.simulator.codebook.records([step]))

    def spend(self, nanoseconds: int) -> None:
        self.simulator.work.spend(PYTHON_SLOWDOWN * nanoseconds * NANOSECOND)


class InterpreterSimulator:
    """A `Simulator` on the interpreter.

    Given a history to be `like`, games begin where that does, and make its edits at the same depths.
    """

    engine: Engine = "interpreter"

    def __init__(
        self,
        graph: Graph,
        codebook: Codebook | None = None,
        work: WorkCounter | None = None,
        tracer: Tracer | None = None,
        like: History | None = None,
    ) -> None:
        self.graph = graph
        self.codebook = codebook or Codebook(graph)
        self.work = work or WorkCounter()
        self._machine = MeteredMachine(graph, tracer, self.work)
        self.closure = cache(self._machine.evaluator.expression)
        self._codes: dict[tuple[int, str], Code] = {}
        points = like.since() if like else []
        self._edits = {point.depth - 1: point.redo for point in points if point.redo}
        self._origin: History | PlayError | None = self.edited(points[0].on(self._machine)) if points else None

    @property
    def interpreter(self) -> InterpreterSimulator:
        return self

    @cached_property
    def model(self) -> InterpreterModel:
        return InterpreterModel(self)

    @cached_property
    def looker(self) -> Looker:
        return Looker(self.codebook, self.work)

    def kernels(self, states: int | None = None) -> Kernels:
        return Kernels(self.model)

    # Histories and codes

    def origin(self) -> History:
        """The first point of every game. Raises `PlayError`."""
        if self._origin is None:  # Every game starts alike, and failing to may take a million passes of a loop.
            try:
                self._origin = History.start(self._machine)
            except PlayError as error:
                self._origin = error
        if isinstance(self._origin, PlayError):
            raise PlayError(self._origin.problem)
        return self._origin

    def edited(self, history: History) -> History:
        """The point after the edits that are due, which count as part of the step before them."""
        while redo := self._edits.get(history.depth):
            events, history = history.position.events, redo(history)
            history.position = evolve(history.position, events=(*events, *history.position.events))
        return history

    def code(self, history: History, text: str) -> Code:
        """The code of a step that is on offer at a point, on whichever machine."""
        routine, at, _ = history.position.stack[-1]
        sites = self.codebook.at[routine, at]
        if (key := (sites[0].number, text)) not in self._codes:
            if len(self._codes) > _REMEMBERED_STEPS:
                self._codes.clear()
            step = self._machine.steps(history.position)[text]
            site, values = (sites[step.action], step.values) if isinstance(step, Move) else (sites[0], (step.value,))
            self._codes[key] = self.codebook.code(site, values)
        return self._codes[key]

    def after(self, steps: Sequence[Code]) -> InterpreterState:
        """The state that some steps lead to, or the first in which the rules fail."""
        state = InterpreterState(self)
        for step in steps:
            if state.asked == FAILED:
                break
            before = state.history.position
            state.play(step)
            before.steps = None  # The moves of every past position would take most of the memory.
        return state

    # Errors

    def error_after(self, steps: Sequence[Code], guide: int | None = None) -> PlayError | None:
        """How the rules fail in some steps, or else in judging where they lead: by a `guide`, or in any other way."""
        state = self.after(steps)
        if not state.error and guide is not None:
            state.guide(guide)
        if not state.error and state.asked == OVER:
            state.measures()
        if not state.error and self.graph.team:
            state.teams()
        if not state.error:
            state.view(0)
        return state.error

    def failed_game(self, error: PlayError) -> GameRecord:
        """The record of the game that an error ended."""
        state, codes = InterpreterState(self), list[Code]()
        for text in error.moves:
            if codes:  # The last is never played, as failing can take long.
                state.play(codes[-1])
            codes.append(self.code(state.history, text))
        return GameRecord(Status.ERROR, codes, error)

    # Whole games

    def finish(self, first: Sequence[Code], seed: int, limit: int, chances: int = 0) -> GameRecord:
        """The game that begins with some steps, and goes on at random."""
        state, steps, decisions = self.after(first), list(first), sum(map(self.codebook.is_move, first))
        if state.error:
            return GameRecord(Status.ERROR, steps[: len(state.error.moves)], state.error)
        state.play_on(seed, limit - decisions, steps, max(limit, chances) - (len(first) - decisions))
        if state.asked == OVER and (measures := state.measures()) is not None:
            return GameRecord(Status.FINISHED, steps, None, state.results(), measures)
        return GameRecord(Status.ERROR if state.error else Status.UNFINISHED, steps, state.error)

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        with suppress(PlayError):  # The work of these games must not depend on what came before them.
            self.origin()
        self._machine.charge()
        columns, slow, before = Games.blank_columns(self.graph, len(seeds)), 0, self.work.spent
        for index, seed in enumerate(seeds):
            record = self.record(seed, limit, chances)
            columns[:, [index]] = Games.of(self.codebook, [record]).columns
            slow += bool(record.error and record.error.problem.code in _LIMITS_ON_WORK)
        self.work.spend(slow * Nanoseconds.SLOW_GAME * NANOSECOND)
        return Games(columns, self.graph.players, self.work.spent - before, slow)

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> GameRecord:
        return self.finish((), int(seed), limit, chances)

    def review(self, steps: Sequence[Code]) -> Review:
        import numpy as np

        account = Account(self.graph)
        watched = InterpreterSimulator(self.graph, self.codebook, self.work, account.tracer)
        offered, taken = np.zeros((2, self.graph.players, len(self.codebook.topics)), np.int64)
        state, half = watched.after([]), halfway_step(self.codebook, steps)
        midway = state.clone()
        for number, step in enumerate(steps):
            if number == half:
                midway = state.clone()
            if state.asked >= 0:
                offered[state.asked, list(set().union(*map(self.codebook.topics_of, state.moves())))] += 1
                taken[state.asked, list(self.codebook.topics_of(step))] += 1
            state.play(step)
        if state.asked == OVER:
            account.close(state.history.position.state)
        gains = np.array(account.gains, np.int64).reshape(self.graph.players, len(self.codebook.sources))
        keys = [result.place for result in midway.results()] if self.graph.rank else midway.guide(0)
        return Review(offered, taken, gains, halfway_places(self.graph, midway.asked, keys))
