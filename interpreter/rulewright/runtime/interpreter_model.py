"""The forward model on the interpreter, where kernels run as plain Python and a step is a simulator's code."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from copy import copy
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from rulewright.diagnostics import PlayError
from rulewright.native.layout import INDEX, Layout
from rulewright.runtime.model import FAILED, ForwardModel, GameState
from rulewright.runtime.simulator import CHANCE, State
from rulewright.runtime.work import NANOSECOND

if TYPE_CHECKING:
    from rulewright.runtime.interpreted import InterpreterSimulator

P = ParamSpec("P")
T = TypeVar("T")

_SLOWDOWN = 100
"""How many times as long as compiled code a kernel takes in Python."""
_STATE_BYTES = 4_000

_layout_of = lru_cache(maxsize=4)(Layout)


class InterpreterState(GameState):
    """A holder of the simulator's states, which never change."""

    state: State

    def __init__(self, simulator: InterpreterSimulator) -> None:
        self.simulator = simulator
        self._reach(simulator.start)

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
        (step,) = Random(seed).choices(self.moves(), self.weights() if self.asked == CHANCE else None)
        self.play(step)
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


class InterpreterModel(ForwardModel):
    """A game on the interpreter. It is its own `KernelRuntime`."""

    def __init__(self, simulator: InterpreterSimulator) -> None:
        self.simulator, self.model, graph = simulator, cast(ForwardModel, self), simulator.graph
        self.players, self.keys, self.state_bytes = graph.players, len(graph.guide or graph.rank), _STATE_BYTES

    def start(self) -> GameState:
        return InterpreterState(self.simulator)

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
