"""The forward model on native code: kernels that call a compiled game's exports, as `native/machine.py` does."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar, cast

from rulewright.native.control import EFFORT_PER_CALL, FULL_FUEL, Control, Stop
from rulewright.native.kernels import allocate, call_export, copy_bytes, kernel, load, poll, store, unchecked
from rulewright.native.kernels.heap import Heap
from rulewright.native.layout import INDEX
from rulewright.native.machine import Machine, MappedMemory
from rulewright.runtime.model import FAILED, NO_STEP, ForwardModel, GameState, GaveUp, Trace
from rulewright.runtime.simulator import CHANCE, STEP_LIMIT, State
from rulewright.runtime.work import NANOSECOND, PASSES_IN_A_NANOSECOND, OutOfWork, WorkCounter

P = ParamSpec("P")
T = TypeVar("T")

# In nominal nanoseconds
_CALL_WORK = 30
_STEP_WORK = 25
_OFFER_WORK = 10
_QUERY_WORK = 5
_BYTES_A_NANOSECOND = 8
_WORK_BETWEEN_POLLS = 5_000_000
_MAX_FIELD_BYTES = 4096  # A larger state is mostly empty room in lists.
_WORKSPACE_PARTS = ("chosen", "log", "offers", "weights", "row", "heard", "unseen", "announced", "sketch")
_OBSERVATION_EXPORTS = ("watch", "view", "sketch", "options", "text", "find", "names")
_NO_LIMIT = 2**62
_HASH_FACTOR = 0x2545F4914F6CDD1D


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
            digest = (digest ^ digest >> 29 ^ load(address + 8 * word)) * _HASH_FACTOR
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
    """A compiled game. Its runtime sets the fields that are addresses."""

    steps: StepTable
    work: int
    limit: int
    next_poll: int
    initial: int
    asked_offset: int
    point_offset: int
    # Exports
    advance: int
    list_offers: int
    judge_guides: list[int]
    list_topics: int
    judge_result: int
    export_watch: int
    export_view: int
    export_sketch: int
    export_options: int
    export_text: int
    export_find: int
    export_names: int
    # The workspace, and parts of it
    workspace: int
    chosen: int
    log: int
    offers: int
    weights: int
    row: int
    topic_list: int
    heard: int
    unseen: int
    announced: int
    sketch: int
    listed: int
    """The address of the state whose steps are in `offers`, if it has not changed since."""
    field_bytes: int

    def start(self) -> GameState:
        state = NativeState(self, self.initial)
        state.proceed(0, 0, False)
        return state

    def topics(self, move: int) -> list[int]:
        self.steps.write(move, self.chosen)
        call_export(self.list_topics, self.initial, self.workspace)
        return [load(self.topic_list + 8 + 8 * at) for at in range(load(self.topic_list))]

    def spend(self, nanoseconds: int) -> None:
        self.work += nanoseconds
        if self.work >= self.next_poll:
            self.next_poll = min(self.work + _WORK_BETWEEN_POLLS, self.limit)
            poll()
            if self.work > self.limit:
                raise OutOfWork

    def loop_work(self) -> int:
        """The work of the loops in the last call of an export."""
        return (FULL_FUEL - self.get(Control.FUEL)) // PASSES_IN_A_NANOSECOND

    def text(self, step: int) -> int:
        self.steps.write(step, self.chosen)
        self.exchange(0, 0)
        return self.answer(self.export_text, self.initial, 0)

    def names(self, step: int) -> list[int]:
        self.steps.write(step, self.chosen)
        return [load(self.sketch + 8 * at) for at in range(self.answer(self.export_names, self.initial, 0))]

    def exchange(self, one: int, other: int) -> None:
        self.set(Control.ONE_NAME, one)
        self.set(Control.OTHER_NAME, other)

    def answer(self, export: int, state: int, work: int) -> int:
        """Calls an export of `lower/observation.py`. Gives `FAILED` if the rules fail."""
        self.spend(_QUERY_WORK + work)
        if not call_export(export, state, self.workspace):
            return self.get(Control.ANSWER)
        if self.get(Control.STOP) == Stop.GAVE_UP:
            raise GaveUp
        return FAILED

    def offer(self, index: int) -> int:
        """The step at an index among those that have been listed."""
        return self.steps.number(self.offers + 8 * self.steps.words * index)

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

    def moves(self) -> list[int]:
        return [self.model.offer(at) for at in range(self._list())]

    def weights(self) -> list[int]:
        return [load(self.model.weights + 8 * at) for at in range(self._list())]

    def play(self, step: int) -> None:
        self.model.steps.write(step, self.model.chosen)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, True)

    def play_random(self, seed: int) -> int:
        model = self.model
        self._seed(seed)
        model.set(Control.RECORDING, 1)
        model.set(Control.LOGGED, 0)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, False)
        model.set(Control.RECORDING, 0)
        return model.steps.number(model.log)

    def play_on(self, seed: int, decisions: int) -> None:
        if self.asked == CHANCE or (self.asked >= 0 and decisions):
            self._seed(seed)
            self.proceed(decisions, STEP_LIMIT, False)

    def site(self) -> int:
        return load(self.data + self.model.point_offset, INDEX.size) - 1

    def guide(self, keys: list[int], named: int = 0) -> bool:
        return self._judge(self.model.judge_guides[named], keys)

    def result(self, row: list[int]) -> None:
        self._judge(self.model.judge_result, row)

    @unchecked
    def snapshot(self, words: list[int]) -> None:
        model, data, first_score = self.model, self.data, len(words) - self.model.players
        for at in range(first_score):
            words[at] = load(data + 8 * at)
        ranked = self._call_judge(model.judge_result)
        for seat in range(model.players):
            words[first_score + seat] = load(model.row + 8 * (2 * model.players + seat)) if ranked else 0

    def same_as(self, other: GameState) -> bool:
        data = cast(NativeState, other).data
        return all(load(self.data + at) == load(data + at) for at in range(0, self.model.state_bytes, 8))

    def find(self, text: int, one: int, other: int) -> int:
        model, offered = self.model, self._list()
        model.exchange(one, other)
        model.set(Control.WANTED, text)
        index = model.answer(model.export_find, self.data, offered)
        return NO_STEP if index < 0 else model.offer(index)

    def draw(self, seed: int) -> int:
        if self.asked != CHANCE:
            return self.model.offer(seed % self._list())
        point, index = seed % self._total_weight(), 0
        while (point := point - load(self.model.weights + 8 * index)) >= 0:
            index += 1
        return self.model.offer(index)

    def odds(self, step: int) -> float:
        if self.asked != CHANCE:
            return 1 / self._list()
        model, total, index = self.model, self._total_weight(), 0
        while not model.steps.holds(step, model.offers + 8 * model.steps.words * index):
            index += 1
        return load(model.weights + 8 * index) / total

    def play_watched(self, step: int, trace: Trace) -> None:
        model = self.model
        model.steps.write(step, model.chosen)
        model.answer(model.export_watch, self.data, 0)
        model.set(Control.WATCHING, 1)
        self.proceed(self.asked != CHANCE, self.asked == CHANCE, True)
        model.set(Control.WATCHING, 0)
        for seat in range(model.players):
            trace.seen[seat], trace.heard[seat] = not load(model.unseen + 8 * seat), load(model.heard + 8 * seat)
            trace.announced[seat] = load(model.announced + 8 * seat) != 0

    def view(self, seat: int) -> int:
        self.model.set(Control.OBSERVER, seat)
        return self.model.answer(self.model.export_view, self.data, self.model.field_bytes // _BYTES_A_NANOSECOND)

    def sketch(self, seat: int, buckets: list[int]) -> None:
        model = self.model
        model.set(Control.OBSERVER, seat)
        model.answer(model.export_sketch, self.data, model.field_bytes // _BYTES_A_NANOSECOND + len(buckets))
        for at in range(len(buckets)):
            buckets[at] = load(model.sketch + 8 * at)

    def options(self) -> int:
        offered = self._list()
        self.model.exchange(0, 0)
        return self.model.answer(self.model.export_options, self.data, 2 * offered)

    def proceed(self, decisions: int, chances: int, given: bool) -> None:
        """Plays at most so many steps of each sort, the first of which may be the chosen one."""
        model = self.model
        model.listed = 0
        model.set(Control.GIVEN, given)
        model.set(Control.DECISIONS, decisions)
        model.set(Control.CHANCES, chances)
        model.set(Control.FUEL, FULL_FUEL)
        stop = int(Stop.YIELDED)
        while stop == Stop.YIELDED:
            model.set(Control.EFFORT, EFFORT_PER_CALL)
            call_export(model.advance, self.data, model.workspace)
            stop, left = model.get(Control.STOP), model.get(Control.DECISIONS)
            effort = EFFORT_PER_CALL - model.get(Control.EFFORT)
            model.spend(_CALL_WORK + effort // PASSES_IN_A_NANOSECOND + _STEP_WORK * (decisions - left))
            decisions = left
        if stop == Stop.GAVE_UP:
            raise GaveUp
        self.asked = FAILED if stop == Stop.FAILED else load(self.data + model.asked_offset, INDEX.size)

    def _fill(self, source: int) -> None:
        copy_bytes(self.data, source, self.model.state_bytes)
        if self.model.listed == self.data:
            self.model.listed = 0

    def _total_weight(self) -> int:
        return sum(load(self.model.weights + 8 * at) for at in range(self._list()))

    def _seed(self, seed: int) -> None:
        self.model.set(Control.GENERATOR, seed)
        self.model.set(Control.SEEDED, 0)

    def _list(self) -> int:
        """Lists what is on offer in the workspace, and gives the number. Only the interpreter can say why not."""
        model = self.model
        if model.listed == self.data:
            return model.get(Control.OFFERED)
        if call_export(model.list_offers, self.data, model.workspace):
            raise GaveUp
        offered, model.listed = model.get(Control.OFFERED), self.data
        model.spend(_CALL_WORK + _OFFER_WORK * offered + model.loop_work())
        return offered

    def _judge(self, export: int, numbers: list[int]) -> bool:
        judged = self._call_judge(export)
        for at in range(len(numbers)):
            numbers[at] = load(self.model.row + 8 * at)
        return judged

    def _call_judge(self, export: int) -> bool:
        """Leaves a judgement in the workspace's row. Says whether it had values."""
        model = self.model
        stopped = call_export(export, self.data, model.workspace)
        if stopped and model.get(Control.STOP) == Stop.GAVE_UP:
            raise GaveUp
        model.spend(_CALL_WORK + model.loop_work())
        return not stopped


class NativeRuntime:
    """A `KernelRuntime` with a heap and a workspace of its own. `wrap` makes a simulator's state of some bytes."""

    def __init__(self, machine: Machine, work: WorkCounter, wrap: Callable[[bytes, Sequence[int]], State]) -> None:
        self._machine, self._work, self._wrap, self._heap = machine, work, wrap, Heap()
        self._workspace = MappedMemory(machine.compiled.work_size)
        self._record = machine.layout.codebook.size
        layout, address, start = machine.layout, machine.library.address, self._workspace.address
        graph = layout.codebook.graph
        self._fields = {
            "players": graph.players,
            "keys": len(layout.keys),
            "state_bytes": machine.compiled.state_size,
            "asked_offset": layout.asked,
            "advance": address("advance"),
            "list_offers": address("offers"),
            "judge_guides": [address("guide"), *(address(f"guide_{at + 1}") for at in range(len(graph.named_guides)))],
            "list_topics": address("topics"),
            "topic_list": start + layout.topics,
            "point_offset": layout.point,
            "judge_result": address("result"),
            "workspace": start,
            "compiled": True,
        } | {name: start + getattr(layout, name) for name in _WORKSPACE_PARTS}
        if layout.hides_steps:
            self._fields |= {f"export_{name}": address(name) for name in _OBSERVATION_EXPORTS}
            self._fields |= {
                "hides_steps": True,
                "buckets": layout.vocabulary.buckets,
                "named": layout.vocabulary.named,
            }
            self._fields["field_bytes"] = min(machine.compiled.state_size, _MAX_FIELD_BYTES)
        self.clear()

    def clear(self) -> None:
        self._heap.clear()
        self._workspace.bytes[: 8 * len(Control)] = bytes(8 * len(Control))
        self.model = model = self.new(NativeModel)
        for name, value in self._fields.items():
            setattr(model, name, value)
        model.steps = self.new(StepTable, self._record // 8)
        model.initial = self._heap.copy_in(self._machine.initial)
        model.limit = int(min((self._work.limit - self._work.spent) / NANOSECOND, _NO_LIMIT))
        self._spare, self._counted = self._heap.copy_in(bytes(self._record)), 0

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        return self._heap.new(cls, *arguments, **named)

    def step(self, code: int) -> int:
        self._heap.write(self._spare, code.to_bytes(self._record, "little"))
        return self.model.steps.number(self._spare)

    def codes(self, steps: Sequence[int]) -> list[int]:
        words = steps if self._record == 8 else self.model.steps.records
        codes = self._machine.layout.codebook.codes(struct.pack(f"{len(words)}q", *words))
        return codes if self._record == 8 else [codes[step] for step in steps]

    def state(self, state: GameState, codes: Sequence[int]) -> State:
        return self._wrap(self._heap.read(cast(NativeState, state).data, self._machine.compiled.state_size), codes)

    def count_work(self) -> None:
        before, self._counted = self._counted, self.model.work
        self._work.spent += (self._counted - before) * NANOSECOND
