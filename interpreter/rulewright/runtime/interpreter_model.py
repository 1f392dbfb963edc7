"""The forward model on the interpreter, where kernels run as plain Python and a step is a simulator's code."""

from __future__ import annotations

import hashlib
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from rulewright.diagnostics import PlayError
from rulewright.graph import traits
from rulewright.graph import types as ty
from rulewright.graph.values import each_copy, speller
from rulewright.interpreter import views
from rulewright.native.layout import INDEX, Layout
from rulewright.native.vocabulary import COPIES, Vocabulary
from rulewright.runtime.model import FAILED, NO_STEP, ForwardModel, GameState, Trace
from rulewright.runtime.observation import events_seen
from rulewright.runtime.simulator import CHANCE, State
from rulewright.runtime.work import NANOSECOND

if TYPE_CHECKING:
    from rulewright.runtime.interpreted import InterpreterSimulator

P = ParamSpec("P")
T = TypeVar("T")

_SLOWDOWN = 100
"""How many times as long as compiled code a kernel takes in Python."""
_STATE_BYTES = 4_000
_MAX_DIGITS = 10
_REMEMBERED_STEPS = 1 << 15


def _digest(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()) >> 1


_layout_of = lru_cache(maxsize=4)(Layout)


class InterpreterState(GameState):
    """A holder of the simulator's states, which never change."""

    state: State

    def __init__(self, model: InterpreterModel) -> None:
        self.model, self.simulator = model, model.simulator
        self._reach(self.simulator.start)

    def _reach(self, following: Callable[[], State]) -> None:
        try:
            self.state = following()
            self.asked = self.state.asked
        except PlayError:
            self.asked = FAILED

    def clone(self) -> GameState:
        return copy(self)

    def copy_from(self, other: GameState) -> None:
        vars(self).update(vars(other))

    def moves(self) -> list[int]:
        return list(self.simulator.moves(self.state))

    def weights(self) -> list[int]:
        return list(self.simulator.weights(self.state))

    def play(self, step: int) -> None:
        self._reach(lambda: self.simulator.after(self.state, [step]))

    def play_random(self, seed: int) -> int:
        self.play(step := self.draw(seed))
        return step

    def play_on(self, seed: int, decisions: int) -> None:
        if self.asked != FAILED:
            self._reach(lambda: self.simulator.play_on(self.state, Random(seed), decisions))

    def site(self) -> int:
        routine, at, _ = self.simulator.history(self.state).position.stack[-1]
        return self.simulator.codebook.at[routine, at][0].number

    def guide(self, keys: list[int], named: int = 0) -> bool:
        try:
            keys[:] = [key for own in self.simulator.guide(self.state, named) for key in own]
        except PlayError:
            return False
        return True

    def result(self, row: list[int]) -> None:
        row[:] = [int(value) for column in self.simulator.result(self.state) for value in column]

    def snapshot(self, words: list[int]) -> None:
        simulator, layout = self.simulator, _layout_of(self.simulator.codebook)
        first_score, place = len(words) - simulator.graph.players, simulator.history(self.state).position.stack[-1]
        data = bytearray(layout.packed_fields(simulator.fields(self.state), 8 * first_score))
        point = simulator.codebook.at[place.routine, place.at][0].number + 1
        for offset, number in ((layout.asked, self.asked), (layout.point, point)):
            data[offset : offset + INDEX.size] = INDEX.pack(number)
        try:
            scores = simulator.result(self.state).scores
        except PlayError:
            scores = (0,) * simulator.graph.players
        words[:] = [*struct.unpack(f"<{first_score}q", data), *scores]

    def same_as(self, other: GameState) -> bool:
        own, others = (self.simulator.history(each.state).position for each in (self, cast(InterpreterState, other)))
        return (own.state, own.stack) == (others.state, others.stack)

    def find(self, text: int, one: int, other: int) -> int:
        return next((step for step in self.moves() if self.model.exchanged_text(step, one, other) == text), NO_STEP)

    def draw(self, seed: int) -> int:
        return Random(seed).choices(self.moves(), self.weights() if self.asked == CHANCE else None)[0]

    def odds(self, step: int) -> float:
        if self.asked != CHANCE:
            return 1 / len(self.moves())
        return self.weights()[self.moves().index(step)] / sum(self.weights())

    def play_watched(self, step: int, trace: Trace) -> None:
        self.play(step)
        if self.asked != FAILED:
            for seat in range(self.model.players):
                own, *said = events_seen(self.simulator.history(self.state).position.events, seat + 1)
                trace.seen[seat], trace.heard[seat] = own.text is not None, _digest(said)
                trace.announced[seat] = any(event.seat == seat + 1 for event in said)

    def view(self, seat: int) -> int:
        try:
            return _digest(self.simulator.history(self.state).view(seat + 1), self.asked)
        except PlayError:
            return FAILED

    def sketch(self, seat: int, buckets: list[int]) -> None:
        history, vocabulary = self.simulator.history(self.state), self.model.vocabulary
        buckets[:] = [0] * len(buckets)
        for number, field in enumerate(self.simulator.graph.fields):
            for keys, value in views.entries(history.machine, history.position, field):
                if views.sees(history.machine, history.position, seat + 1, field, *keys[:1]):
                    for name in self.model.names_in(value, field.type):
                        buckets[vocabulary.bucket(name)] += 1 + COPIES * hash((number, keys))
        for number, event in enumerate(events_seen(history.position.events, seat + 1)[1:], 1):
            buckets[vocabulary.bucket(-number)] += 1 + COPIES * _digest(event.text)
            for word in re.findall(r"\w+", event.text or "", re.ASCII):
                if word in vocabulary.words or (word.isdigit() and len(word) < _MAX_DIGITS):
                    name = vocabulary.name(int(word) if word.isdigit() else word)
                    buckets[vocabulary.bucket(name)] += 1 - COPIES * number

    def options(self) -> int:
        return _digest(self.simulator.history(self.state).moves())


class InterpreterModel(ForwardModel):
    """A game on the interpreter. It is its own `KernelRuntime`."""

    def __init__(self, simulator: InterpreterSimulator) -> None:
        self.simulator, self.model, graph = simulator, cast(ForwardModel, self), simulator.graph
        self.players, self.keys, self.state_bytes = graph.players, len(graph.guide or graph.rank), _STATE_BYTES
        self.vocabulary = Vocabulary(simulator.codebook)
        self.hides_steps, self.buckets = traits.hides_steps(graph), self.vocabulary.buckets
        self.named, self.compiled = self.vocabulary.named, False
        self._written = lru_cache(_REMEMBERED_STEPS)(self._write)
        self._hashed = lru_cache(_REMEMBERED_STEPS)(self._hash)

    def start(self) -> GameState:
        return InterpreterState(self)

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

    def spend(self, nanoseconds: int) -> None:
        self.simulator.work.spend(_SLOWDOWN * nanoseconds * NANOSECOND)

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        return cls(*arguments, **named)

    def step(self, code: int) -> int:
        return code

    def codes(self, steps: Sequence[int]) -> list[int]:
        return list(steps)

    def state(self, state: GameState, codes: Sequence[int]) -> State:
        return cast(InterpreterState, state).state

    def count_work(self) -> None:
        """Does nothing, as the work is counted while it is done."""

    def clear(self) -> None:
        """Does nothing, as Python frees the objects."""
