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
from rulewright.runtime.model import FAILED, ForwardModel, GameState, GaveUp
from rulewright.runtime.simulator import CHANCE, STEP_LIMIT, State
from rulewright.runtime.work import NANOSECOND, PASSES_IN_A_NANOSECOND, OutOfWork, WorkCounter

P = ParamSpec("P")
T = TypeVar("T")

# In nominal nanoseconds
_CALL_WORK = 30
_STEP_WORK = 25
_OFFER_WORK = 10
_WORK_BETWEEN_POLLS = 5_000_000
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

    def _find(self, address: int) -> int:
        digest, mask = 0, len(self._slots) - 1
        for word in range(self.words):
            digest = (digest ^ digest >> 29 ^ load(address + 8 * word)) * _HASH_FACTOR
        slot = digest >> 36 & mask
        while (found := self._slots[slot]) and not all(
            self.records[(found - 1) * self.words + word] == load(address + 8 * word) for word in range(self.words)
        ):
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
    # The workspace, and parts of it
    workspace: int
    chosen: int
    log: int
    offers: int
    weights: int
    row: int
    topic_list: int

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
        copy_bytes(self.data, source, model.state_bytes)

    def clone(self) -> GameState:
        twin = NativeState(self.model, self.data)
        twin.asked = self.asked
        return twin

    def copy_from(self, other: GameState) -> None:
        copy_bytes(self.data, cast(NativeState, other).data, self.model.state_bytes)
        self.asked = other.asked

    def moves(self) -> list[int]:
        model = self.model
        return [model.steps.number(model.offers + 8 * model.steps.words * at) for at in range(self._list())]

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

    def proceed(self, decisions: int, chances: int, given: bool) -> None:
        """Plays at most so many steps of each sort, the first of which may be the chosen one."""
        model = self.model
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

    def _seed(self, seed: int) -> None:
        self.model.set(Control.GENERATOR, seed)
        self.model.set(Control.SEEDED, 0)

    def _list(self) -> int:
        """Lists what is on offer in the workspace, and gives the number. Only the interpreter can say why not."""
        model = self.model
        if call_export(model.list_offers, self.data, model.workspace):
            raise GaveUp
        offered = model.get(Control.OFFERED)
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
        } | {name: start + getattr(layout, name) for name in ("chosen", "log", "offers", "weights", "row")}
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
