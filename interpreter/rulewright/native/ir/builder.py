"""The body of one function: instructions, branches and loops, and what is known at each point."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import TypeVar

from rulewright.native.control import Control, Stop
from rulewright.native.ir.memory import Address, MutableNum
from rulewright.native.ir.module import UNLIKELY, BumpAllocator, Function, Module
from rulewright.native.ir.numbers import Bounds, Num, hull

T = TypeVar("T")

FREE_COST = 16_384
"""Work that may take more instructions than this uses fuel, so that no step runs for long."""

CONTROL = "%control = getelementptr i8, ptr %work, i64 0"
"""Begins each function. The registers have a pointer of their own, so that a copy can keep them elsewhere."""

_COST_OF_FUEL = 64
_COST_OF_FREE_FUEL = 1024
_LONG_STRETCH, _LONG_PASS, _MANY_TRIPS = 128, 32, 128
"""Instructions are counted as they run only in lots: so many in a row, in a pass or a call, or any in a long loop."""
_MAX_INLINED = 350
_MAX_OPTIMISED = 15_000
_MAX_ON_STACK = 512
_MAX_REMEMBERED = 1_000


class Label:
    """A place to jump to. It gathers what is known on every way in."""

    def __init__(self, code: FunctionBuilder) -> None:
        self.name = code.module.fresh("L")
        self.known: dict[Hashable, object] | None = None
        self.ranges: dict[str, Bounds] = {}
        self.uncounted, self.is_placed = 0, False

    def arrive(self, known: dict[Hashable, object], ranges: dict[str, Bounds], uncounted: int = 0) -> None:
        self.uncounted = max(self.uncounted, uncounted)
        if self.known is None:
            self.known, self.ranges = dict(known), dict(ranges)
            return
        self.known = {key: value for key, value in self.known.items() if known.get(key) is value}
        self.ranges = {name: hull((*bounds, *ranges[name])) for name, bounds in self.ranges.items() if name in ranges}


class FunctionBuilder:
    """Emits one function. Nothing is emitted while it is not `live`, that is, where code cannot be reached.

    `known` holds the instructions and loads that may be reused here, and `ranges` the bounds learnt from branches.
    `cost` estimates the instructions run so far, and `risks` counts the checks that could not be ruled out.
    `uncounted` has those on the way here that are not yet in `Control.INSTRUCTIONS`.

    A `reentrant` function takes one more pointer, to a `frame` for the scratch memory that is too large for the stack.
    """

    def __init__(self, module: Module, pointers: int = 0, reentrant: bool = False) -> None:
        self.module = module
        self.frame = BumpAllocator() if reentrant else None
        self.live = True
        self.known: dict[Hashable, object] = {}
        self.ranges: dict[str, Bounds] = {}
        self.trips: list[int] = []
        self.cost = 0
        self.uncounted = 0
        self.risks = 0
        self.state = Address(self, "%state")
        self.work = Address(self, "%work")
        self.pointers = [Address(self, f"%pointer{index}") for index in range(pointers)]
        self.stopped = Label(self)
        self._stops = {reason: Label(self) for reason in (Stop.FAILED, Stop.GAVE_UP)}
        self._entry: list[str] = []
        self._lines: list[str] = []

    def finish(self, export: str | None = None, attributes: str = "", name: str | None = None) -> Function:
        """Adds the function to the module. It takes the `name` by which it has already been called, if any."""
        self.leave()
        for reason, label in self._stops.items():
            self.place(label)
            self.stop(reason)
        self.place(self.stopped)
        stops = self.live
        self._terminate("ret i1 true")
        # LLVM's time grows much faster than the length of a function.
        if len(self._lines) > _MAX_INLINED:
            attributes += " noinline optnone" if len(self._lines) > _MAX_OPTIMISED else " noinline"
        name = export or name or self.module.fresh("function")
        pointers = [pointer.ref for pointer in self.pointers] + (["ptr %frame"] if self.frame else [])
        parameters = ", ".join(["ptr noalias %state", "ptr noalias %work", *pointers])
        head = f"define {'' if export else 'internal '}i1 @{name}({parameters}) nounwind {attributes} {{"
        self.module.definitions.append("\n".join([head, CONTROL, *self._entry, *self._lines, "}"]))
        return Function(name, stops, self.risks > 0, self.cost)

    # Instructions

    def num(self, value: Num | int) -> Num:
        return value if isinstance(value, Num) else Num(self, f"{value:d}", (+value, +value))

    def run(self, instruction: str, cost: int = 1) -> None:
        if self.live:
            self._lines.append(instruction)
            self.cost += cost
            self.uncounted += cost

    def emit(self, instruction: str, cost: int = 1) -> str:
        if not self.live:
            return "poison"
        name = self.module.fresh("%v")
        self.run(f"{name} = {instruction}", cost)
        return name

    def pure(self, instruction: str, cost: int = 1) -> str:
        """Emits an instruction whose result depends on its operands alone, unless an earlier one will serve."""
        if instruction not in self.known:
            self.known[instruction] = self.emit(instruction, cost)
        return str(self.known[instruction])

    def _declare(self, name: str, result: str, operands: Sequence[str]) -> str:
        types = (operand[: operand.index(">") + 1] if operand[0] == "<" else operand.split()[0] for operand in operands)
        self.module.declarations[name] = f"declare {result} @llvm.{name}({', '.join(types)})"
        return f"call {result} @llvm.{name}({', '.join(operands)})"

    def intrinsic(self, name: str, result: str, *operands: str) -> str:
        return self.pure(self._declare(name, result, operands))

    def procedure(self, name: str, *operands: str) -> None:
        self.run(self._declare(name, "void", operands))

    # Memory

    def control(self, register: Control) -> Address:
        return Address(self, "%control", register.offset, register.name)

    def table(self, data: bytes) -> Address:
        return Address(self, self.module.constant(data), 0, "tables", tracked=True)

    def unsized_scratch(self) -> tuple[Address, Callable[[int], None]]:
        """Memory of this function's own, and a way to give its size later. It is static unless it has a frame."""
        name = self.module.fresh("%s")

        def allocate(size: int) -> None:
            if size <= min(_MAX_ON_STACK, self.module.stack_left):
                self.module.stack_left -= size
                self._entry.append(f"{name} = alloca [{size} x i8], align 8")
            else:
                base, memory = ("%frame", self.frame) if self.frame else ("%work", self.module.workspace)
                self._entry.append(f"{name} = getelementptr i8, ptr {base}, i64 {memory.reserve(size)}")

        return Address(self, name), allocate

    def scratch(self, size: int) -> Address:
        address, allocate = self.unsized_scratch()
        allocate(size)
        return address

    def stack_pointer(self) -> Num:
        pointer = self.emit(self._declare("stacksave.p0", "ptr", []))
        return Num(self, self.emit(f"ptrtoint ptr {pointer} to i64"), (0, 2**62 - 1))

    def version(self, region: str) -> object:
        return self.known.setdefault(("version", region), object())

    def forget(self, *regions: str | None) -> None:
        for region in regions:
            self.known.pop(("version", region), None)

    # Branches

    def label(self) -> Label:
        return Label(self)

    def _terminate(self, instruction: str) -> None:
        self.run(instruction)
        self.live = False

    def jump(self, label: Label) -> None:
        if self.live:
            self._count(_LONG_PASS if label.is_placed else _LONG_STRETCH)
            label.arrive(self.known, self.ranges, self.uncounted)
            self._terminate(f"br label %{label.name}")

    def place(self, label: Label) -> None:
        """Goes on at a label. Any later jump to it closes a loop, and must not undo what is known here."""
        self.jump(label)
        self.known, self.ranges = dict(label.known or {}), dict(label.ranges)
        self.uncounted, label.is_placed = label.uncounted, True
        if label.known is not None:
            self.live = True
            self._lines.append(f"{label.name}:")

    def entrance(self) -> Label:
        """Places a label for a jump that is written later, and that brings no knowledge."""
        label = Label(self)
        label.arrive({}, {})
        self.place(label)
        return label

    def jump_if(self, condition: Num, label: Label, rarely: bool = False, undivided: bool = False) -> None:
        """Jumps if a condition holds. LLVM makes several branches of an `and` or `or`, unless it is `undivided`."""
        condition = condition.truth
        if condition.constant is not None or not self.live:
            if condition.constant:
                self.jump(label)
            return
        self._count(_LONG_STRETCH)
        if len(self.known) + len(self.ranges) > _MAX_REMEMBERED:
            self.known, self.ranges = {}, {}
        flag, onward, ranges = condition.flag, self.module.fresh("L"), dict(self.ranges)
        condition.learn(True)
        label.arrive(self.known, self.ranges, self.uncounted)
        self.ranges = ranges
        condition.learn(False)
        hint = f", {UNLIKELY}" if rarely else ", !unpredictable !{}" if undivided else ""
        self.run(f"br i1 {flag}, label %{label.name}, label %{onward}{hint}\n{onward}:")

    def switch(self, number: Num, labels: dict[int, Label]) -> None:
        """Jumps to the label for a number, or goes on if there is none."""
        onward = Label(self)
        if self.live:
            for label in (*labels.values(), onward):
                label.arrive(self.known, self.ranges, self.uncounted)
            cases = " ".join(f"i64 {key}, label %{label.name}" for key, label in labels.items())
            self._terminate(f"switch i64 {number.ref}, label %{onward.name} [{cases}]")
        self.place(onward)

    def cases(self, number: Num, keys: Sequence[int]) -> Iterator[int]:
        """A Python loop that writes a switch: its body is the code for each key."""
        labels, end = {key: Label(self) for key in keys}, Label(self)
        self.switch(number, labels)
        for key, label in labels.items():
            self.jump(end)
            self.place(label)
            yield key
        self.place(end)

    @contextmanager
    def when(self, condition: Num, rarely: bool = False) -> Iterator[None]:
        then, end = Label(self), Label(self)
        self.jump_if(condition, then, rarely)
        self.jump(end)
        self.place(then)
        yield
        self.place(end)

    def unreachable(self) -> None:
        self._terminate("unreachable")

    # Loops

    @contextmanager
    def loop(self, trips: int) -> Iterator[Label]:
        """Repeats until a jump to the label that it gives, which comes within so many trips."""
        top, done, before = Label(self), Label(self), self.cost
        self._count(_LONG_PASS)
        self.place(top)
        self.uncounted = 0
        self.trips.append(max(trips, 1))
        yield done
        body, times = self.cost - before, self.trips.pop()
        if body * times > FREE_COST:
            self.burn(1 + body // _COST_OF_FUEL)
            self.module.is_heavy |= body >= _COST_OF_FUEL
        else:
            self.cost = before + body * times
        self._count(1 if times > _MANY_TRIPS else _LONG_PASS)
        self.jump(top)
        self.place(done)

    def count(self, start: Num | int, stop: Num | int, trips: int | None = None) -> Iterator[Num]:
        """A Python loop that writes a counting loop: its body runs once, to write the code for each number."""
        start, stop = self.num(start), self.num(stop)
        counter = MutableNum(start, start.low, max(start.high, stop.high))
        with self.loop(stop.high - start.low if trips is None else trips) as done:
            index = counter.get()
            self.jump_if(index >= stop, done)
            yield index
            counter.set(index + 1)

    def repeats(self, depth: int) -> int:
        """How often this point can be reached for each time that one so many loops deep is."""
        return prod(self.trips[depth:]) if self.live else 0

    # Stopping and calling

    def leave(self) -> None:
        self._count(_LONG_PASS)
        self._terminate("ret i1 false")

    def stop(self, reason: Stop) -> None:
        self.control(Control.STOP).set_number(int(reason))
        self.jump(self.stopped)

    def check(self, condition: Num) -> None:
        """Stops with an error in the rules unless the condition holds."""
        self.risks += self.live and condition.truth.constant != 1
        self.jump_if(~condition, self._stops[Stop.FAILED], rarely=True)

    def fail(self) -> None:
        self.check(self.num(0))

    def need(self, condition: Num) -> None:
        """Gives up unless the condition holds."""
        self.jump_if(~condition, self._stops[Stop.GAVE_UP], rarely=True)

    def _count(self, least: int) -> None:
        """Counts the instructions on the way here, if there are so many. Unlike fuel, that sets no limit."""
        if self.live and self.uncounted >= least:
            self._lines.append(self.module.counting(self.uncounted))
            self.uncounted = 0

    def burn(self, fuel: Num | int) -> None:
        self.need(self.control(Control.FUEL).add(-fuel) >= 0)

    @contextmanager
    def metered(self) -> Iterator[None]:
        """Charges a little fuel for the work within that is otherwise free, as it may be repeated a million times."""
        start, cost = len(self._lines), self.cost
        yield
        if fuel := (self.cost - cost) // _COST_OF_FREE_FUEL:
            lines, known, live = self._lines, self.known, self.live
            self._lines, self.known, self.live = [], {}, True
            self.control(Control.FUEL).add(-min(fuel, 2**32))
            lines[start:start] = self._lines
            self._lines, self.known, self.live = lines, known, live

    def call(self, function: Function, *pointers: Address, stopped: Label | None = None) -> None:
        """Calls a function. If play stops there, this one stops too, or else goes to `stopped`."""
        if function.cost > FREE_COST:
            self.burn(min(function.cost // _COST_OF_FUEL, 2**32))
        operands = ", ".join(pointer.ref for pointer in (self.state, self.work, *pointers))
        name = self.emit(f"call i1 @{function.name}({operands})")
        self.cost += function.cost * (self.live and function.cost <= FREE_COST)
        self.risks += self.live and function.can_fail
        if function.stops:
            self.jump_if(Num(self, name, (0, 1), True), stopped or self.stopped, rarely=True)

    def attempt(self, write: Callable[[], T | None]) -> T | None:
        """Keeps what `write` writes unless it gives None. It may jump only to labels of its own, or stop."""
        lines, known, ranges = len(self._lines), dict(self.known), dict(self.ranges)
        counters = self.live, self.cost, self.uncounted, self.risks, list(self.trips)
        result = write()
        if result is None:
            del self._lines[lines:]
            self.known, self.ranges = known, ranges
            self.live, self.cost, self.uncounted, self.risks, self.trips = counters
        return result
