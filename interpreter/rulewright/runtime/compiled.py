"""A game on native code: kernels that call its exports, and the simulator that makes them.

Native code words no error. Wherever it stops short, the interpreter replays the steps and has the last word.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, ParamSpec, TypeVar, cast

from rulewright.diagnostics import Error
from rulewright.graph.game import Graph
from rulewright.interpreter import Machine
from rulewright.native import Unavailable, jit
from rulewright.native.codes import Codebook
from rulewright.native.control import EFFORT_PER_CALL, FULL_FUEL, Control, Stop
from rulewright.native.executable import Executable, MappedMemory, generate
from rulewright.native.kernels import allocate, call_export, copy_bytes, kernel, load, poll, store, unchecked
from rulewright.native.kernels.heap import HEAP_BYTES, Heap
from rulewright.native.layout import INDEX, Layout
from rulewright.runtime.history import History, Point
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.model import (
    CHANCE,
    FAILED,
    NO_STEP,
    STEP_LIMIT,
    Brought,
    Floats,
    ForwardModel,
    GameState,
    GaveUp,
    Noticed,
    Result,
    Told,
)
from rulewright.runtime.native_points import NativeGame, Source
from rulewright.runtime.simulator import (
    Code,
    Engine,
    GameRecord,
    Games,
    Kernels,
    Review,
    Status,
    halfway_places,
    halfway_step,
)
from rulewright.runtime.work import (
    BYTES_IN_A_NANOSECOND,
    COPIED_IN_A_NANOSECOND,
    INSTRUCTIONS_IN_A_NANOSECOND,
    NANOSECOND,
    PASSES_IN_A_NANOSECOND,
    Nanoseconds,
    OutOfWork,
    WorkCounter,
)

if TYPE_CHECKING:
    from array import array

    import numpy as np
    from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")

_NANOSECONDS_BETWEEN_POLLS = 5_000_000
_MAX_FIELD_BYTES = 4096  # A larger state is mostly empty room in lists.
_CACHED_BYTES = 1 << 14  # To copy so many is part of any call's work.
_NO_LIMIT = 2**62
_SMALL_HEAP_BYTES = 1 << 27
_HASH_FACTOR, _HASH_MASK = 0x2545F4914F6CDD1D, 2**63 - 1


class Exports(NamedTuple):
    """The addresses of a game's exports, by their names. Those from `watch` on are 0 unless it needs them."""

    advance: int
    offers: int
    result: int
    topics: int
    brings: int
    look: int
    derive: int
    watch: int = 0
    view: int = 0
    sketch: int = 0
    options: int = 0
    text: int = 0
    find: int = 0
    names: int = 0
    encode: int = 0


class Parts(NamedTuple):
    """The addresses of parts of the workspace, by their names in `Layout`."""

    chosen: int
    log: int
    offers: int
    weights: int
    row: int
    topics: int
    brought: int
    heard: int
    unseen: int
    announced: int
    said: int
    extras: int
    sketch: int


class Judgement(NamedTuple):
    """An export that leaves some numbers in the workspace's row, and the list that they are given in."""

    export: int
    numbers: list[int]


@kernel
class StepTable:
    """Numbers the records of steps, in the order in which they are met. A record of one word is its own number."""

    words: int
    records: list[int]
    _slots: list[int]  # An open hash table of each record's number, plus one.

    def __init__(self, words: int) -> None:
        self.words = words
        self.records = []
        self._slots = [0] * 64

    def number(self, address: int) -> int:
        """The number of the record at an address."""
        if self.words == 1:
            return load(address)
        slot = self._find(address)
        if not self._slots[slot]:
            for word in range(self.words):
                self.records.append(load(address + 8 * word))
            self._slots[slot] = count = len(self.records) // self.words
            if 2 * count > len(self._slots):
                self._grow(count, address)
            return count - 1
        return self._slots[slot] - 1

    def write(self, number: int, address: int) -> None:
        """Puts the record of a number at an address."""
        for word in range(self.words):
            store(address + 8 * word, number if self.words == 1 else self.records[number * self.words + word])

    def holds(self, number: int, address: int) -> bool:
        """Whether the record at an address is that of a number."""
        if self.words == 1:
            return load(address) == number
        return all(self.records[number * self.words + word] == load(address + 8 * word) for word in range(self.words))

    def _find(self, address: int) -> int:
        digest, mask = 0, len(self._slots) - 1
        for word in range(self.words):
            if part := load(address + 8 * word):  # Most of a long record is empty.
                digest = (digest ^ digest >> 29 ^ part ^ word << 40) * _HASH_FACTOR & _HASH_MASK
        slot = digest >> 36 & mask
        while (found := self._slots[slot]) and not self.holds(found - 1, address):
            slot = slot + 1 & mask
        return slot

    def _grow(self, count: int, spare: int) -> None:
        """Doubles the table. The last record is written last, so `spare` ends as it began."""
        size = 2 * len(self._slots)
        self._slots.clear()
        for _ in range(size):
            self._slots.append(0)
        for number in range(count):
            self.write(number, spare)
            self._slots[self._find(spare)] = number + 1


@kernel
class NativeModel(ForwardModel):
    """A compiled game. `NativeKernels` sets its fields."""

    steps: StepTable
    work: int = 0
    limit: int = 0
    next_poll: int = 0
    initial: int
    asked_offset: int
    point_offset: int
    workspace: int
    parts: Parts
    exports: Exports
    guides: list[Judgement]
    teams: Judgement
    measures: Judgement
    results: list[Result]
    log: list[int]
    listed: int = 0
    """The address of the state whose steps are in `offers`, if it has not changed since."""
    total_weight: int = 0
    """Of those steps, if they are chance outcomes; or 0 until it is needed."""
    last_offer: int = 0
    """The index of the last of them that was asked for."""
    finished: int = 0
    """The address of the state whose game has just ended, while its results are still in the workspace's row."""
    field_bytes: int

    def start(self) -> GameState:
        state = NativeState(self, self.initial)
        state.proceed(0, 0, False)
        return state

    def topics(self, move: int) -> list[int]:
        self.steps.write(move, self.parts.chosen)
        call_export(self.exports.topics, self.initial, self.workspace)
        return [load(self.parts.topics + 8 + 8 * at) for at in range(load(self.parts.topics))]

    def record(self, step: int, words: list[int]) -> None:
        self.steps.write(step, self.parts.chosen)
        _read_words(words, 0, self.steps.words, self.parts.chosen)

    def spend(self, nanoseconds: int) -> None:
        self.work += nanoseconds
        if self.work >= self.next_poll:
            self.next_poll = min(self.work + _NANOSECONDS_BETWEEN_POLLS, self.limit)
            poll()
            if self.work > self.limit:
                raise OutOfWork

    def loop_work(self) -> int:
        """The work of the loops in the last call of an export."""
        return self.native_work(FULL_FUEL - self.get(Control.FUEL))

    def native_work(self, passes: int) -> int:
        """The work of so many passes of loops, or of the instructions since the last time, if that is more."""
        instructions = self.get(Control.INSTRUCTIONS)
        self.set(Control.INSTRUCTIONS, 0)
        return max(passes // PASSES_IN_A_NANOSECOND, instructions // INSTRUCTIONS_IN_A_NANOSECOND)

    def text(self, step: int) -> int:
        self.steps.write(step, self.parts.chosen)
        self.exchange(0, 0)
        return self.answer(self.exports.text, self.initial, 0)

    def names(self, step: int) -> list[int]:
        self.steps.write(step, self.parts.chosen)
        return [load(self.parts.sketch + 8 * at) for at in range(self.answer(self.exports.names, self.initial, 0))]

    def exchange(self, one: int, other: int) -> None:
        self.set(Control.ONE_NAME, one)
        self.set(Control.OTHER_NAME, other)

    def answer(self, export: int, state: int, work: int) -> int:
        """Calls an export of `lower/exports/observation.py`. Gives `FAILED` if the rules fail."""
        self.spend(Nanoseconds.QUERY + work)
        if not call_export(export, state, self.workspace):
            return self.get(Control.ANSWER)
        if self.get(Control.STOP) == Stop.GAVE_UP:
            raise GaveUp
        return FAILED

    @unchecked
    def offer(self, index: int) -> int:
        """The step at an index among those that have been listed."""
        self.last_offer = index
        return self.steps.number(self.parts.offers + 8 * self.steps.words * index)

    def get(self, register: int) -> int:
        return load(self.workspace + 8 * register)

    def set(self, register: int, value: int) -> None:
        store(self.workspace + 8 * register, value)


@kernel
class NativeState(GameState):
    """A state of a compiled game, which lies at the address `data`."""

    model: NativeModel
    data: int

    def __init__(self, model: NativeModel, source: int) -> None:
        self.model, self.data = model, allocate(model.state_bytes)
        self._fill(source)

    def clone(self) -> GameState:
        twin = NativeState(self.model, self.data)
        twin.asked = self.asked
        return twin

    def copy_from(self, other: GameState) -> None:
        self._fill(cast(NativeState, other).data)
        self.asked = other.asked

    @unchecked
    def moves(self) -> list[int]:
        steps, offers = self.model.steps, self.model.parts.offers
        if steps.words == 1:  # The same, as one copy.
            moves = [0] * self._list()
            _read_words(moves, 0, len(moves), offers)
            return moves
        return [steps.number(offers + 8 * steps.words * at) for at in range(self._list())]

    def weights(self) -> list[int]:
        return [load(self.model.parts.weights + 8 * at) for at in range(self._list())]

    def play(self, step: int) -> None:
        self.model.steps.write(step, self.model.parts.chosen)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, True)

    def play_random(self, seed: int) -> int:
        log = self.model.log
        log.clear()
        self._seed(seed)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, False, log)
        return log[0]

    def play_on(self, seed: int, decisions: int, log: list[int] | None = None) -> None:
        if self.asked == CHANCE or (self.asked >= 0 and decisions):
            self._seed(seed)
            self.proceed(decisions, STEP_LIMIT, False, log)

    def site(self) -> int:
        return load(self.data + self.model.point_offset, INDEX.size) - 1

    def brings(self, step: int) -> Brought:
        model, brought = self.model, self.model.parts.brought
        model.steps.write(step, model.parts.chosen)
        store(brought, self.asked)
        call_export(model.exports.brings, self.data, model.workspace)
        model.spend(Nanoseconds.CALL + model.loop_work())
        return Brought(load(brought), [load(brought + 16 + 8 * at) for at in range(load(brought + 8))])

    @unchecked
    def results(self) -> list[Result]:
        model, players = self.model, self.model.players
        if model.finished == self.data:
            model.spend(Nanoseconds.CALL)
        elif not self._call_judge(model.exports.result):
            return [Result(0, False, 0)] * 0
        for seat in range(players):
            at, stride = model.parts.row + 8 * seat, 8 * players
            model.results[seat] = Result(load(at), load(at + stride) != 0, load(at + 2 * stride))
        return model.results

    def guide(self, number: int) -> list[int] | None:
        return self._judge(self.model.guides[number])

    def teams(self) -> list[int] | None:
        return self._judge(self.model.teams)

    def measures(self) -> list[int] | None:
        return self._judge(self.model.measures)

    @unchecked
    def look(self, seat: int, snapshot: list[int]) -> bool:
        model = self.model
        model.listed = model.finished = 0
        model.set(Control.OBSERVER, seat)
        model.set(Control.ANSWER, 0)
        if model.answer(model.exports.look, self.data, model.field_bytes // BYTES_IN_A_NANOSECOND) == FAILED:
            return False
        _read_words(snapshot, 0, model.field_words, self.data)
        _read_words(snapshot, model.field_words, len(snapshot), model.parts.extras)
        return True

    def try_move(self, step: int, snapshot: list[int]) -> None:
        model = self.model
        model.listed = model.finished = 0
        model.steps.write(step, model.parts.chosen)
        if model.hides_steps:
            model.answer(model.exports.watch, self.data, 0)
        model.set(Control.WATCHING, model.hides_steps)
        model.set(Control.TRYING, self.site() + 1)
        model.set(Control.GIVEN, 1)
        model.set(Control.DECISIONS, 1)
        model.set(Control.FUEL, FULL_FUEL)
        model.set(Control.EFFORT, 1)  # So that it yields at the next step, before any work on that.
        call_export(model.exports.advance, self.data, model.workspace)
        model.set(Control.TRYING, 0)
        model.set(Control.WATCHING, 0)
        stop, work = model.get(Control.STOP), model.field_bytes // (2 * BYTES_IN_A_NANOSECOND) + model.loop_work()
        self.asked = FAILED if stop >= Stop.FAILED and stop != Stop.YIELDED else self._asked()
        _read_words(snapshot, 0, model.field_words, self.data)
        model.spend(Nanoseconds.CALL + Nanoseconds.DECISION + work)

    @unchecked
    def derive(self, seat: int, wanted: int, snapshot: list[int], estimate: int) -> None:
        model, first = self.model, self.model.field_words
        extras = model.parts.extras
        for at in range(len(snapshot) - first):
            store(extras + 8 * at, snapshot[first + at])
        model.set(Control.OBSERVER, seat)
        model.set(Control.WANTED, wanted)
        call_export(model.exports.derive, self.data, model.workspace)
        _read_words(snapshot, first, len(snapshot), extras)
        passes = (FULL_FUEL - model.get(Control.FUEL)) // 10  # The estimate allows for all but long loops.
        model.spend(Nanoseconds.CALL + max(estimate + passes // PASSES_IN_A_NANOSECOND, model.native_work(0)))

    def encode(self, seat: int, row: int) -> bool:
        model = self.model
        model.listed = 0
        model.set(Control.OBSERVER, seat)
        model.set(Control.OUTPUT, row)
        model.set(Control.ANSWER, 0)
        return model.answer(model.exports.encode, self.data, 0) != FAILED

    def same_as(self, other: GameState) -> bool:
        data = cast(NativeState, other).data
        return all(load(self.data + 8 * at) == load(data + 8 * at) for at in range(self.model.state_bytes >> 3))

    def find(self, text: int, one: int, other: int) -> int:
        model, offered = self.model, self._list()
        model.exchange(one, other)
        model.set(Control.WANTED, text)
        index = model.answer(model.exports.find, self.data, offered)
        return NO_STEP if index < 0 else model.offer(index)

    @unchecked
    def draw(self, seed: int) -> int:
        if self.asked != CHANCE:
            return self.model.offer(seed % self._list())
        point, index = seed % self._total_weight(), 0
        while (point := point - load(self.model.parts.weights + 8 * index)) >= 0:
            index += 1
        return self.model.offer(index)

    @unchecked
    def odds(self, step: int) -> float:
        if self.asked != CHANCE:
            return 1 / self._list()
        model, total, index = self.model, self._total_weight(), self.model.last_offer
        if model.offer(index) != step:
            index = 0
            while model.offer(index) != step:
                index += 1
        return load(model.parts.weights + 8 * index) / total

    def play_watched(self, step: int) -> None:
        model = self.model
        model.steps.write(step, model.parts.chosen)
        model.answer(model.exports.watch, self.data, 0)
        model.set(Control.WATCHING, 1)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, True)
        model.set(Control.WATCHING, 0)

    def noticed(self, seat: int) -> Noticed:
        parts, at = self.model.parts, 8 * seat
        return Noticed(not load(parts.unseen + at), load(parts.heard + at), load(parts.announced + at) != 0)

    def told(self, seat: int) -> list[Told]:
        found, said = [Told(0, 0)] * self.model.get(Control.SAID), self.model.parts.said
        found.clear()
        for at in range(said, said + 32 * self.model.get(Control.SAID), 32):
            if load(at) == seat:
                found.append(Told(load(at + 24), load(at + 8) if load(at + 24) >= 0 else 0))
        return found

    def view(self, seat: int) -> int:
        self.model.set(Control.OBSERVER, seat)
        return self.model.answer(self.model.exports.view, self.data, self.model.field_bytes // BYTES_IN_A_NANOSECOND)

    def sketch(self, seat: int, buckets: list[int]) -> None:
        model = self.model
        model.set(Control.OBSERVER, seat)
        model.answer(model.exports.sketch, self.data, model.field_bytes // BYTES_IN_A_NANOSECOND + len(buckets))
        for at in range(len(buckets)):
            buckets[at] = load(model.parts.sketch + 8 * at)

    def options(self) -> int:
        offered = self._list()
        self.model.exchange(0, 0)
        return self.model.answer(self.model.exports.options, self.data, 2 * offered)

    def proceed(self, decisions: int, chances: int, given: bool, log: list[int] | None = None) -> None:
        """Plays at most so many steps of each sort, the first of which may be the chosen one."""
        model = self.model
        model.listed = model.finished = 0
        model.set(Control.GIVEN, given)
        model.set(Control.DECISIONS, decisions)
        model.set(Control.CHANCES, chances)
        model.set(Control.FUEL, FULL_FUEL)
        stop = int(Stop.YIELDED)
        while stop == Stop.YIELDED:
            model.set(Control.EFFORT, EFFORT_PER_CALL)
            if log is None:
                call_export(model.exports.advance, self.data, model.workspace)
            else:
                self._advance_with(log)
            stop, left = model.get(Control.STOP), model.get(Control.DECISIONS)
            effort = EFFORT_PER_CALL - model.get(Control.EFFORT)
            model.spend(Nanoseconds.CALL + model.native_work(effort) + Nanoseconds.DECISION * (decisions - left))
            decisions = left
        if stop == Stop.GAVE_UP:
            raise GaveUp
        if stop == Stop.OVER:
            model.finished = self.data
        self.asked = FAILED if stop == Stop.FAILED else self._asked()

    def _asked(self) -> int:
        return load(self.data + self.model.asked_offset, INDEX.size)

    def _advance_with(self, log: list[int]) -> None:
        model = self.model
        model.set(Control.RECORDING, 1)
        model.set(Control.LOGGED, 0)
        call_export(model.exports.advance, self.data, model.workspace)
        model.set(Control.RECORDING, 0)
        for at in range(model.get(Control.LOGGED)):
            log.append(model.steps.number(model.parts.log + 8 * model.steps.words * at))

    def _fill(self, source: int) -> None:
        copy_bytes(self.data, source, self.model.state_bytes)
        self.model.work += max(0, self.model.state_bytes - _CACHED_BYTES) // COPIED_IN_A_NANOSECOND
        if self.model.listed == self.data:
            self.model.listed = 0
        if self.model.finished == self.data:
            self.model.finished = 0

    @unchecked
    def _total_weight(self) -> int:
        model, offered = self.model, self._list()
        if not model.total_weight:
            model.total_weight = sum(load(model.parts.weights + 8 * at) for at in range(offered))
        return model.total_weight

    def _seed(self, seed: int) -> None:
        self.model.set(Control.GENERATOR, seed)
        self.model.set(Control.SEEDED, 0)

    def _list(self) -> int:
        """Lists what is on offer in the workspace, and gives the number. Only the interpreter can say why not."""
        model = self.model
        if model.listed == self.data:
            return model.get(Control.OFFERED)
        if call_export(model.exports.offers, self.data, model.workspace):
            raise GaveUp
        offered, model.listed = model.get(Control.OFFERED), self.data
        model.total_weight = model.last_offer = 0
        model.spend(Nanoseconds.CALL + Nanoseconds.OFFER * offered + model.loop_work())
        return offered

    @unchecked
    def _judge(self, judgement: Judgement) -> list[int] | None:
        export, numbers = judgement
        if not self._call_judge(export):
            return None
        for at in range(len(numbers)):
            numbers[at] = load(self.model.parts.row + 8 * at)
        return numbers

    def _call_judge(self, export: int) -> bool:
        """Leaves a judgement in the workspace's row. Says whether it had values."""
        model = self.model
        model.finished = 0
        stopped = call_export(export, self.data, model.workspace)
        if stopped and model.get(Control.STOP) == Stop.GAVE_UP:
            raise GaveUp
        model.spend(Nanoseconds.CALL + model.loop_work())
        return not stopped


@unchecked
def _read_words(words: list[int], start: int, stop: int, address: int) -> None:
    assert stop <= len(words)
    for at in range(stop - start):
        words[start + at] = load(address + 8 * at)


class _GameHeap(Heap):
    """A heap with the code and the workspace that its model points to, so that those last as long as any proxy."""

    def __init__(self, executable: Executable, states: int | None) -> None:
        size = HEAP_BYTES if states is None else _SMALL_HEAP_BYTES + states * executable.compiled.state_size
        super().__init__(size=min(size, HEAP_BYTES))
        self.executable, self.workspace = executable, MappedMemory(executable.compiled.work_size)


class NativeKernels(Kernels):
    """Compiled kernels, with a heap and a workspace of their own."""

    model: NativeModel

    def __init__(self, executable: Executable, work: WorkCounter, states: int | None) -> None:
        self._heap, self._work, self._codebook = _GameHeap(executable, states), work, executable.layout.codebook
        fields = _model_fields(executable, self._heap.workspace.address)
        fields["steps"] = self.new(StepTable, self._codebook.size // 8)
        fields["initial"] = self._heap.copy_in(executable.initial)
        self.model = self._heap.filled(NativeModel, fields)
        self._spare = self._heap.copy_in(bytes(self._codebook.size))
        self._heap.keep()
        self.clear()

    def clear(self) -> None:
        self._heap.clear()
        self._heap.workspace.bytes[: 8 * len(Control)] = bytes(8 * len(Control))
        self.model.limit = int(min((self._work.limit - self._work.spent) / NANOSECOND, _NO_LIMIT))
        self._counted = 0

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        return self._heap.new(cls, *arguments, **named)

    def lend(self, *values: Floats | array[int]) -> None:
        self._heap.lend(*values)

    def step(self, code: Code) -> int:
        self._heap.write(self._spare, self._codebook.records([code]))
        return self.model.steps.number(self._spare)

    def codes(self, steps: Sequence[int]) -> list[Code]:
        words = steps if self._codebook.size == 8 else self.model.steps.records
        codes = self._codebook.codes(struct.pack(f"{len(words)}q", *words))
        return codes if self._codebook.size == 8 else [codes[step] for step in steps]

    def bytes_in_use(self) -> int:
        return self._heap.bytes_in_use()

    def points_of(self, state: GameState, steps: Callable[[], Sequence[int]]) -> Callable[[], Point]:
        game, address, size = self._game, cast(NativeState, state).data, self._heap.executable.compiled.state_size

        def history() -> History:
            return History.start(game.machine).replay(map(self._codebook.text, self.codes(steps())))

        return lambda: Source(game, self._heap.read(address, size), history).after(None)

    @cached_property
    def _game(self) -> NativeGame:
        return NativeGame(self._heap.executable, Machine(self._codebook.graph))

    def count_work(self) -> None:
        before, self._counted = self._counted, self.model.work
        self._work.spent += (self._counted - before) * NANOSECOND


def _model_fields(executable: Executable, workspace: int) -> dict[str, object]:
    """The fields of a `NativeModel` that are plain data."""
    layout, address, graph = executable.layout, executable.library.address, executable.layout.codebook.graph

    def judgement(name: str, count: int) -> Judgement:
        return Judgement(address(name), [0] * count)

    return {
        "players": graph.players,
        "state_bytes": executable.compiled.state_size,
        "field_bytes": min(executable.compiled.state_size, _MAX_FIELD_BYTES),
        "field_words": layout.field_words,
        "compiled": True,
        "simultaneous": [site.simultaneous for site in layout.codebook.sites],
        "hides_steps": layout.hides_steps,
        "buckets": layout.vocabulary.buckets,
        "named": layout.vocabulary.named,
        "asked_offset": layout.asked,
        "point_offset": layout.point,
        "workspace": workspace,
        "parts": Parts(*(workspace + getattr(layout, name) for name in Parts._fields)),
        "exports": Exports(*map(address, Exports._fields)),
        "guides": [judgement(f"guide_{at}", graph.players * len(keys)) for at, keys in enumerate(graph.guides)],
        "teams": judgement("team", graph.players if graph.team else 0),
        "measures": judgement("measures", layout.measure_columns),
        "results": [Result(0, False, 0)] * graph.players,
        "log": [NO_STEP],
    }


class NativeSimulator:
    """A `Simulator` on native code."""

    engine: Engine = "native"

    def __init__(
        self, graph: Graph, notify: Callable[[str], None] | None = None, games_only: bool = False, encodes: bool = False
    ) -> None:
        self.graph, self.codebook, self.work = graph, Codebook(graph), WorkCounter()
        self._executable = Executable(self.codebook, notify, games_only, encodes)

    @cached_property
    def interpreter(self) -> InterpreterSimulator:
        return InterpreterSimulator(self.graph, self.codebook, self.work)

    def kernels(self, states: int | None = None) -> Kernels:
        return NativeKernels(self._executable, self.work, states)

    def _charge(self, nanoseconds: float = 0) -> None:
        """Counts some work, and that of the game's loops since the last time."""
        code = self._executable
        nanoseconds += max(code.effort / PASSES_IN_A_NANOSECOND, code.instructions / INSTRUCTIONS_IN_A_NANOSECOND)
        code.effort = code.instructions = 0
        self.work.spend(nanoseconds * NANOSECOND)

    def _games(
        self, seeds: NDArray[np.uint64], limit: int, chances: int, recording: bool
    ) -> tuple[NDArray[np.int64], bytes]:
        """The columns and the log. A game's status may also be `Stop.GAVE_UP`."""
        columns = Games.blank_columns(self.graph, len(seeds))
        if not self._executable.starts:
            columns[0] = Stop.GAVE_UP
            return columns, b""
        addresses, limits = (seeds.ctypes.data, columns.ctypes.data), (limit, max(limit, chances))
        return columns, self._executable.games(*addresses, len(seeds), limits, recording)

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        import numpy as np

        array = np.ascontiguousarray(seeds, np.uint64)
        self._charge()
        before = self.work.spent
        columns = self._games(array, limit, chances, recording=False)[0]
        given_up = np.flatnonzero(columns[0] == Stop.GAVE_UP)
        for index in given_up:
            columns[:, [index]] = Games.of(self.codebook, [self.record(array[index], limit, chances)]).columns
        self._charge(int(columns[1].sum()) * Nanoseconds.DECISION + len(given_up) * Nanoseconds.SLOW_GAME)
        return Games(columns, self.graph.players, self.work.spent - before, len(given_up))

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> GameRecord:
        import numpy as np

        columns, log = self._games(np.array([seed], np.uint64), limit, chances, recording=True)
        (stop, _, *numbers), steps, seats = columns[:, 0].tolist(), self.codebook.codes(log), self.graph.players
        if stop == Stop.PAUSED:
            return GameRecord(Status.UNFINISHED, steps)
        if stop == Stop.OVER:
            places, won, scores = (numbers[at : at + seats] for at in range(0, 3 * seats, seats))
            results = list(map(Result, places, map(bool, won), scores))
            return GameRecord(Status.FINISHED, steps, None, results, numbers[3 * seats :])
        return self.interpreter.finish(steps, int(seed), limit, chances)

    def review(self, steps: Sequence[Code]) -> Review:
        import numpy as np

        executable, layout, seats = self._executable, self._executable.layout, self.graph.players
        half = halfway_step(self.codebook, steps)
        if not (executable.begin_review() and executable.review(self.codebook.records(steps[:half]))):
            return self.interpreter.review(steps)
        judgement = ("result", seats) if self.graph.rank else ("guide_0", seats * len(self.graph.guide))
        asked, keys = executable.asked, executable.judge(*judgement)
        if keys is None or not executable.review(self.codebook.records(steps[half:])):
            return self.interpreter.review(steps)
        topics, sources = len(self.codebook.topics), len(self.codebook.sources)
        offered, taken, gains = (
            np.frombuffer(executable.bytes_at(offset, 8 * seats * width), np.int64).reshape(seats, width).copy()
            for offset, width in ((layout.offered, topics), (layout.taken, topics), (layout.gains, sources))
        )
        return Review(offered, taken, gains, halfway_places(self.graph, asked, keys))


def generated_code(graph: Graph) -> str:
    """A game in LLVM's language, as it is handed to LLVM's optimiser on this processor."""
    try:
        return generate(Layout(Codebook(graph)), jit.host()).text
    except Unavailable as error:
        raise Error(f"there is no generated code: {error}") from error
