"""Code for routines that call one another in a circle.

Such a routine has two functions. Its *body* is written as any other is, but keeps in *frames* what others keep at fixed
places: large scratch memory on a stack in the workspace, and what outlasts a pause on a stack in the state. Calls go
to its *entry*, which counts the call, pushes the frames and calls the body. A pause returns through every entry, and
resuming calls them all again, so the counts and the tops of the stacks are zero whenever Python has a state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from attrs import evolve, frozen

from rulewright.graph import call_graph, flow
from rulewright.graph.walk import weight
from rulewright.native.formats import NUMBER, round_up
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.module import BumpAllocator, Function, Module
from rulewright.native.ir.numbers import Num

_MAX_STACK = 1 << 27
"""The bytes of one stack of frames. Native code gives up beyond that."""
_MAX_MACHINE_STACK = 1 << 18
"""The bytes of the processor's own stack that the calls of one circle may take, which any thread has to spare."""
_WEIGHT_OF_FUEL = 32
_ALIGNMENT = 32


@frozen
class Body:
    """A recursive routine's own function, and the bytes of its two frames.

    After the routine's usual pointers, it takes one to the offset of its frame in the state, and one to its scratch.
    """

    function: Function
    state_bytes: int
    scratch_bytes: int


@frozen
class _Stack:
    """Where a stack of frames starts, its size, and the place in the workspace of the bytes that are in use."""

    start: int
    size: int
    used: int


class Circle:
    """The routines of one circle. Their `entries` may be called at once, and are written when every body has been."""

    def __init__(self, module: Module, state: BumpAllocator, routines: Sequence[flow.Routine]) -> None:
        self._module = module
        self._state = state
        self._bodies: dict[flow.Routine, Body] = {}
        self.entries = {routine: Function(module.fresh("entry"), True, True, 0) for routine in routines}

    def add(self, routine: flow.Routine, body: Body) -> None:
        self._bodies[routine] = body
        if len(self._bodies) < len(self.entries):
            return
        in_state = self._stack(self._state, lambda body: body.state_bytes)
        in_workspace = self._stack(self._module.workspace, lambda body: body.scratch_bytes)
        machine_stack = self._register()
        for each in self._bodies:
            self._write_entry(each, in_state, in_workspace, machine_stack)

    def _register(self) -> int:
        return self._module.workspace.reserve(NUMBER.size)

    def _stack(self, memory: BumpAllocator, frame_size: Callable[[Body], int]) -> _Stack:
        """Reserves room for the most calls that can be in progress."""

        @cache
        def chain(routine: flow.Routine) -> int:
            """The bytes of a call, with the deepest run of calls that are not counted under it."""
            uncounted = (each for each in call_graph.callees(routine) if each in self._bodies and not each.counted)
            return frame_size(self._bodies[routine]) + max(map(chain, uncounted), default=0)

        first = max((chain(each) for each in self._bodies if not each.counted), default=0)
        rest = sum(flow.MAX_CALLS[each.role] * chain(each) for each in self._bodies if each.counted)
        size = min(first + rest, _MAX_STACK)
        return _Stack(memory.reserve(round_up(size, _ALIGNMENT)), size, self._register())

    def _write_entry(self, routine: flow.Routine, in_state: _Stack, in_workspace: _Stack, machine_stack: int) -> None:
        code, body = FunctionBuilder(self._module, 1 + len(routine.parameters)), self._bodies[routine]
        changes: list[tuple[Address, Num, Num]] = []  # Each register, as it is and as it will be during the call.

        def grow(register: int, amount: int) -> Num:
            before = code.work.at(register).number().known(0, _MAX_STACK)
            changes.append((code.work.at(register), before, before + amount))
            return before

        def push(stack: _Stack, size: int) -> Num:
            used = grow(stack.used, size) if size else code.num(0)
            code.need(used + size <= stack.size)
            return used + stack.start

        def restore() -> None:
            for register, before, _ in changes:
                register.set_number(before)

        if routine.counted:
            code.check(grow(self._register(), 1) < flow.MAX_CALLS[routine.role])
        # Calls may multiply with no loop, so each takes fuel.
        code.burn(1 + weight(routine.formula) // _WEIGHT_OF_FUEL)
        offset = code.scratch(NUMBER.size)
        offset.set_number(push(in_state, body.state_bytes))
        scratch = code.work.at(push(in_workspace, body.scratch_bytes))
        changes.append(_guard_machine_stack(code, code.work.at(machine_stack)))

        for register, _, during in changes:
            register.set_number(during)
        stopped = code.label()
        code.call(evolve(body.function, cost=0), *code.pointers, offset, scratch, stopped=stopped)
        restore()
        code.leave()
        code.place(stopped)
        restore()
        code.jump(code.stopped)
        code.finish(name=self.entries[routine].name)


def _guard_machine_stack(code: FunctionBuilder, register: Address) -> tuple[Address, Num, Num]:
    """Gives up if the processor's stack has grown too far since the outermost call, whose place a register keeps."""
    here, outermost = code.stack_pointer(), register.number().known(0, NUMBER.high // 2)
    start = outermost.eq(0).select(here, outermost)
    code.need(start - here < _MAX_MACHINE_STACK)
    return register, outermost, start
