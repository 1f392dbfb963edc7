"""A `Simulator` on native code. Wherever that stops short, the interpreter replays the steps and has the last word."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rulewright.diagnostics import Error
from rulewright.graph.game import Graph
from rulewright.graph.types import BoolType, Value, required
from rulewright.native import Unavailable, jit
from rulewright.native.codes import Codebook
from rulewright.native.control import Stop
from rulewright.native.layout import Layout
from rulewright.native.machine import Judgement, Machine, generate
from rulewright.runtime.history import History
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.native_model import NativeRuntime
from rulewright.runtime.simulator import (
    CHANCE,
    STEP_LIMIT,
    Code,
    Engine,
    Games,
    KernelRuntime,
    Playouts,
    Record,
    Result,
    Review,
    State,
    Status,
    halfway_step,
    places_at,
)
from rulewright.runtime.work import NANOSECOND, PASSES_IN_A_NANOSECOND, SECOND, WorkCounter

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Trail = tuple["Trail", bytes] | None
"""The records of the steps so far, the last outermost."""

_AT_REST = (Stop.PAUSED, Stop.OVER)
_CALL_WORK = 4_000 * NANOSECOND
_DECISION_WORK = 25 * NANOSECOND
_HANDOVER_WORK = 2 * SECOND


class _NativeState:
    __slots__ = ("asked", "data", "trail")

    def __init__(self, data: bytes, asked: int, trail: Trail) -> None:
        self.data = data
        self.asked = asked
        self.trail = trail


class NativeSimulator:
    """A `Simulator` on native code. A state that the interpreter has had to make stays with it, as do all after it."""

    engine: Engine = "native"

    def __init__(self, graph: Graph, notify: Callable[[str], None] | None = None, games_only: bool = False) -> None:
        self.graph = graph
        self.codebook = Codebook(graph)
        self._machine = Machine(self.codebook, notify, games_only)
        self._layout = self._machine.layout
        self.work = WorkCounter()
        self._followed: tuple[list[Code], State] | None = None
        stop, data, _ = self._machine.step(self._machine.initial, None)
        self._start = _NativeState(data, self._machine.asked(data), None) if stop in _AT_REST else None

    @cached_property
    def interpreter(self) -> InterpreterSimulator:
        return InterpreterSimulator(self.graph, self.codebook, self.work)

    def kernels(self) -> KernelRuntime:
        return NativeRuntime(self._machine, self.work, self._state)

    def _state(self, data: bytes, steps: Sequence[Code]) -> State:
        return _NativeState(data, self._machine.asked(data), (None, self.codebook.records(steps)))

    def _interpreted(self, state: State) -> State:
        """The interpreter's state for one of ours, played on from the last where it can be."""
        if not isinstance(state, _NativeState):
            return state
        steps = self.steps(state)
        if not self._followed or steps[: len(self._followed[0])] != self._followed[0]:
            self._followed = [], self.interpreter.start()
        known, last = self._followed
        self._followed = steps, self.interpreter.after(last, steps[len(known) :])
        return self._followed[1]

    def _charge(self, decisions: int = 0, calls: int = 1) -> None:
        """Counts the work of native code since the last time."""
        effort, self._machine.effort = self._machine.effort, 0
        self.work.spend(calls * _CALL_WORK + decisions * _DECISION_WORK + effort * NANOSECOND / PASSES_IN_A_NANOSECOND)

    # Steps

    def start(self) -> State:
        return self._start or self.interpreter.start()

    def replay(self, steps: Iterable[str], state: State | None = None) -> State:
        state = state or self.start()
        for text in steps:
            state = self.after(state, (self.code(state, text),))
        return state

    def history(self, state: State) -> History:
        return self.interpreter.history(self._interpreted(state))

    def code(self, state: State, text: str) -> Code:
        if isinstance(state, _NativeState):
            for code in self.moves(state):
                if self.codebook.text(code) == text:
                    return code
        return self.interpreter.code(self._interpreted(state), text)

    def steps(self, state: State) -> list[Code]:
        if not isinstance(state, _NativeState):
            return self.interpreter.steps(state)
        trail, records = state.trail, []
        while trail:
            trail, last = trail
            records.append(last)
        return self.codebook.codes(b"".join(reversed(records)))

    def moves(self, state: State) -> Sequence[Code]:
        self._charge()
        records = self._machine.offers(state.data) if isinstance(state, _NativeState) else None
        return self.interpreter.moves(self._interpreted(state)) if records is None else self.codebook.codes(records)

    def weights(self, state: State) -> Sequence[int]:
        if state.asked != CHANCE:
            return []
        weights = self._machine.weights(state.data) if isinstance(state, _NativeState) else None
        return self.interpreter.weights(self._interpreted(state)) if weights is None else weights

    def after(self, state: State, steps: Sequence[Code], seed: int | None = None) -> State:
        for step in steps[:-1]:
            state = self._step(state, step, None)
        if steps or (seed is not None and state.asked == CHANCE):
            return self._step(state, steps[-1] if steps else None, seed)
        return state

    def _step(self, state: State, step: Code | None, seed: int | None) -> State:
        steps = [] if step is None else [step]
        if isinstance(state, _NativeState):
            stop, data, log = self._machine.step(state.data, step, seed or 0, 0 if seed is None else STEP_LIMIT)
            self._charge()
            if stop in _AT_REST:
                return _NativeState(data, self._machine.asked(data), (state.trail, log))
            steps = self.codebook.codes(log) or steps
        return self.interpreter.after(self._interpreted(state), steps, seed)

    # Judging

    def _judge(self, what: Judgement, state: State, count: int) -> tuple[int, ...] | None:
        self._charge()
        return self._machine.judge(what, state.data, count) if isinstance(state, _NativeState) else None

    def result(self, state: State) -> Result:
        seats = self.graph.players
        if (row := self._judge("result", state, 3 * seats)) is None:
            return self.interpreter.result(self._interpreted(state))
        return Result(row[:seats], tuple(map(bool, row[seats : 2 * seats])), row[2 * seats :])

    def guide(self, state: State) -> Sequence[tuple[int, ...]]:
        seats, width = self.graph.players, len(self._layout.keys)
        if (row := self._judge("guide", state, seats * width)) is None:
            return self.interpreter.guide(self._interpreted(state))
        return [row[seat * width : (seat + 1) * width] for seat in range(seats)]

    def measures(self, state: State) -> Sequence[Value]:
        if (row := self._judge("measures", state, self._layout.measure_columns)) is None:
            return self.interpreter.measures(self._interpreted(state))
        rules = [rule for rule in self.graph.measures for _ in range(self.graph.players if rule.parameters else 1)]
        kinds = [bool if rule.result and isinstance(required(rule.result), BoolType) else int for rule in rules]
        return [None if value == Games.NONE else kind(value) for kind, value in zip(kinds, row, strict=True)]

    def fields(self, state: State) -> Mapping[str, Value]:
        if not isinstance(state, _NativeState):
            return self.interpreter.fields(state)
        return {field.full_name: self._layout.read(state.data, field) for field in self.graph.fields}

    # Many games

    def playouts(self, state: State, count: int, seed: int, decisions: int = STEP_LIMIT) -> Playouts:
        done = (
            self._machine.playouts(state.data, count, seed, decisions, STEP_LIMIT)
            if isinstance(state, _NativeState)
            else None
        )
        self._charge()
        if done is None:
            return self.interpreter.playouts(self._interpreted(state), count, seed, decisions)
        (totals, draws, errors, unfinished), seats = done, self.graph.players
        return Playouts(totals[:seats], totals[seats : 2 * seats], draws, errors, unfinished, totals[2 * seats :])

    def _games(
        self, seeds: NDArray[np.uint64], limit: int, chances: int, recording: bool
    ) -> tuple[NDArray[np.int64], bytes]:
        """The columns and the log. A game's status may also be `Stop.GAVE_UP`."""
        columns = Games.blank_columns(self.graph, len(seeds))
        if self._start is None:
            columns[0] = Stop.GAVE_UP
            return columns, b""
        addresses, limits = (seeds.ctypes.data, columns.ctypes.data), (limit, max(limit, chances))
        return columns, self._machine.games(self._start.data, *addresses, len(seeds), limits, recording)

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        import numpy as np

        array = np.ascontiguousarray(seeds, np.uint64)
        self._charge(calls=0)
        before = self.work.spent
        columns = self._games(array, limit, chances, recording=False)[0]
        given_up = np.flatnonzero(columns[0] == Stop.GAVE_UP)
        for index in given_up:
            steps = self.codebook.codes(self._games(array[index : index + 1], limit, chances, recording=True)[1])
            columns[:, index] = self.interpreter.finish(steps, int(array[index]), limit, chances)[1]
        self._charge(int(columns[1].sum()), calls=0)
        self.work.spend(len(given_up) * _HANDOVER_WORK)
        return Games(columns, self.graph.players, self.work.spent - before, len(given_up))

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> Record:
        import numpy as np

        columns, log = self._games(np.array([seed], np.uint64), limit, chances, recording=True)
        stop, steps = int(columns[0, 0]), self.codebook.codes(log)
        if stop in _AT_REST:
            return Record(Status(stop), steps, None)
        return self.interpreter.finish(steps, int(seed), limit, chances)[0]

    def review(self, steps: Sequence[Code]) -> Review:
        import numpy as np

        machine, layout, seats = self._machine, self._layout, self.graph.players
        half = halfway_step(self.codebook, steps)
        first, second = self.codebook.records(steps[:half]), self.codebook.records(steps[half:])
        midway = machine.review(machine.begin_review(), first) if self._start else None
        if midway is None or machine.review(midway, second) is None:
            return self.interpreter.review(steps)
        topics, sources = len(self.codebook.topics), len(self.codebook.sources)
        offered, taken, gains = (
            np.frombuffer(machine.bytes_at(offset, 8 * seats * width), np.int64).reshape(seats, width).copy()
            for offset, width in ((layout.offered, topics), (layout.taken, topics), (layout.gains, sources))
        )
        return Review(
            offered, taken, gains, places_at(self, _NativeState(midway, machine.asked(midway), (None, first)))
        )


def generated_code(graph: Graph) -> str:
    """A game in LLVM's language, as it is handed to LLVM's optimiser on this processor."""
    try:
        return generate(Layout(Codebook(graph)), jit.host()).text
    except Unavailable as error:
        raise Error(f"there is no generated code: {error}") from error
