"""Where a routine's variables live.

One that is given a value just once is that value, with no memory. Others have memory on the stack, which LLVM turns
into registers. One that is live across a step also has a spill slot in the state, where it goes when play pauses; a
collection too large for registers stays there all the time. A recursive routine has its spill slots in a frame.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from attrs import evolve

from rulewright.graph import flow
from rulewright.graph.control_flow import ControlFlow, defined_by
from rulewright.graph.expressions import Constant, Expression, Local, Op, Operation, Variable
from rulewright.graph.types import IntType
from rulewright.native.formats import Format, ListFormat, Scalar, SortedFormat, format_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.module import BumpAllocator
from rulewright.native.lower.expressions import Scope
from rulewright.native.values.building import Slot, widened
from rulewright.native.values.collection import Datum
from rulewright.native.values.picks import Picks
from rulewright.native.values.placements import Placements
from rulewright.native.values.stored import Stored

_MAX_OFFSET = 1 << 40


class Locals:
    """The storage of one routine's variables. Spill slots lie at offsets from `home`, which `kept` hands out."""

    def __init__(self, scope: Scope, routine: flow.Routine, cfg: ControlFlow) -> None:
        self.scope = scope
        self.code = scope.code
        self.routine = routine
        self.cfg = cfg
        self._frame = self.code.pointers[-1].number().known(0, _MAX_OFFSET) if self.code.frame else None
        self.home = self.code.state if self._frame is None else self.code.state.at(self._frame)
        self.kept = scope.program.state if self._frame is None else BumpAllocator()
        self._name = self.code.module.fresh("local")
        self._spill_slots: dict[int, list[tuple[Slot, int]]] = defaultdict(list)

    def region(self, slot: int) -> str:
        return f"{self._name}.{slot}"

    def is_invariant(self, value: Datum) -> bool:
        """Whether a value stays as it is while the routine runs on, as a view of a field or variable may not."""
        if not isinstance(value, Stored):
            return not isinstance(value, Picks | Placements)
        region = value.start.region or "tables"
        return region == "tables" or (self.routine.role == "rule" and region.startswith("field"))

    def define(self, variable: Variable, value: Datum) -> None:
        """Gives a variable a value, at the only place in the code that the graph's node leads to."""
        slot, cfg = variable.slot, self.cfg
        if cfg.definitions[slot] == 1 and slot not in cfg.live_across_steps and self.is_invariant(value):
            self.scope.variables[slot] = value
        else:
            self.slot(variable).store(value)

    def slot(self, variable: Variable) -> Slot:
        held = self.scope.variables.get(variable.slot)
        if not isinstance(held, Slot):
            loose = self.cfg.definitions[variable.slot] != 1
            format = self._counter(variable) if loose else None
            held = self.scope.variables[variable.slot] = self.reserve(
                variable, format or format_of(variable.type), loose
            )
        return held

    def reserve(self, variable: Variable, format: Format, loose: bool) -> Slot:
        """Memory for a variable, or for one part of a cursor."""
        code, format, region = self.code, widened(format), self.region(variable.slot)
        offset = self.kept.reserve(format.size) if variable.slot in self.cfg.live_across_steps else None
        if offset is not None and isinstance(format, ListFormat | SortedFormat):
            address = self.home.at(offset)
        else:
            address = code.scratch(format.size)
        slot = Slot(evolve(address, region=region, tracked=True), format, loose)
        if offset is not None:
            self._spill_slots[variable.slot].append((slot, offset))
        return slot

    def _in_registers(self, slots: Iterable[int]) -> list[tuple[Slot, int]]:
        homes = (pair for slot in sorted(slots) for pair in self._spill_slots[slot])
        return [(slot, offset) for slot, offset in homes if slot.address.base != self.home.base]

    def spill(self, slots: Iterable[int]) -> None:
        for slot, offset in self._in_registers(slots):
            self.home.at(offset).copy_from(slot.address, slot.format.size)

    def reload(self, slots: Iterable[int]) -> None:
        for slot, offset in self._in_registers(slots):
            slot.address.copy_from(self.home.at(offset), slot.format.size)

    def mark_top_frame(self) -> None:
        """Notes, at a step, where the functions that `spilled_scope` is for will find this call's variables."""
        if self._frame is not None:
            self.code.state.at(self.scope.program.top_frame).set_number(self._frame)

    def spilled_scope(self, code: FunctionBuilder, slots: Iterable[int]) -> Scope:
        """A scope for another function, which reads the variables from their spill slots."""
        scope, home = Scope(self.scope.program, code), code.state
        if self._frame is not None:
            home = home.at(home.at(scope.program.top_frame).number().known(0, _MAX_OFFSET))
        for number in slots:
            if isinstance(slot := self.scope.variables.get(number), Slot):
                ((_, offset),) = self._spill_slots[number]
                scope.variables[number] = slot.at(Address(code, home.base, offset, self.region(number), True))
        return scope

    def _counter(self, variable: Variable) -> Scalar | None:
        """The bounds of a rule's number that only moves by constants, and so cannot get far on one step's fuel."""
        if self.routine.role != "rule" or not isinstance(variable.type, IntType) or variable in self.routine.parameters:
            return None
        starts, strides = [], []
        for node in self.routine.nodes:
            if variable not in defined_by(node):
                continue
            match unfitted(node.value) if isinstance(node, flow.Assign) else None:
                case Constant(start):
                    starts.append(start)
                case Operation(Op.ADD | Op.SUBTRACT as op, (Local(same), Constant(stride))) if same == variable:
                    strides.append(stride if op is Op.ADD else -stride)
                case _:
                    return None
        low = min(starts, default=0) + flow.MAX_PASSES * sum(min(stride, 0) for stride in strides)
        high = max(starts, default=0) + flow.MAX_PASSES * sum(max(stride, 0) for stride in strides)
        return Scalar(max(low, variable.type.low), min(high, variable.type.high))


def unfitted(value: Expression) -> Expression:
    return value.operands[0] if isinstance(value, Operation) and value.op is Op.FIT else value
