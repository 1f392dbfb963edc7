"""Tabulated loops: working out in advance all that a loop does, where it only walks along tables and adds to a field.

    repeat hand:
        at = following(at)
        if at != store_of(me.next): at.seeds += 1

What such a loop does depends on a few small variables and on its count alone. So it is run while compiling, for each
value of those, and a table keeps where the variables end and a vector of what the field gains. That leaves no branch
to mispredict. The count may also be a variable or a value of the field, as in `while hand > 0`, that the body lowers.

The loop is still written as usual, for a count beyond the table, a pass that fails, a field that is nearly full, and a
review, which accounts for each assignment.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from rulewright.graph import flow
from rulewright.graph.control_flow import defined_by
from rulewright.graph.expressions import Apply, Comprehension, Constant, Expression, Local, Op, Operation, Read, Region
from rulewright.graph.types import CollectionType, IntType
from rulewright.graph.walk import descendants, free_variables, successors
from rulewright.native.control import Control
from rulewright.native.formats import scalar_of
from rulewright.native.ir.builder import Label
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.tables import ConstantTable
from rulewright.native.lower.variables import Locals, unfitted
from rulewright.native.values.collection import as_number

_COUNTS = 32
_MAX_PASSES = 2 * _COUNTS
_MAX_GAIN = 127
_MAX_TABLE_BYTES = 1 << 15

Values = tuple[int, ...]


class _Outcome(NamedTuple):
    """What some passes do: the variables after them, each key's gain, the fall in the count, and the fuel burnt."""

    values: Values
    gains: Values
    counted: int = 0
    fuel: int = 0


class _Unsuitable(Exception):
    """Raised for a loop, or for one pass of it, that cannot be tabulated."""


def _increment(node: flow.Assign) -> int:
    """The constant that an assignment adds to its place."""
    match unfitted(node.value):
        case Operation(Op.ADD | Op.SUBTRACT as op, (same, Constant(int(amount)))) if same == node.place:
            return amount if op is Op.ADD else -amount
    raise _Unsuitable


class TabulatedLoop:
    """A loop of the right form. Its `inputs` are the variables that it depends on."""

    def __init__(self, variables: Locals, head: int) -> None:
        self._variables, self._head, cfg = variables, head, variables.cfg
        self._counter: Local | Read | None = None
        match cfg.nodes[head]:
            case flow.Advance(_, item, first, done) if item.slot not in cfg.live[first] | cfg.live[done]:
                self._first, self.exit = first, done
            case flow.Branch(Operation(Op.LESS, (Constant(0), Local() | Read() as counter)), first, done):
                self._first, self.exit, self._counter = first, done, counter
            case _:
                raise _Unsuitable
        inside = cfg.loops[head]
        body = [cfg.nodes[at] for at in inside - {head}]
        leaves = any(following not in inside for node in body for following in successors(node))
        if leaves or self.exit in inside or len(inside & cfg.loops.keys()) > 1:
            raise _Unsuitable
        fields = {node.place.field for node in body if isinstance(node, flow.Assign) and isinstance(node.place, Read)}
        if len(fields) != 1 or not variables.scope.program.layout.fields[field := fields.pop()].is_vector:
            raise _Unsuitable
        self.field = field
        self._assigned = {variable for node in body for variable in defined_by(node)}
        formulas = [formula for node in body for formula in self._formulas(node)] + self._counter_keys()
        read = {variable for formula in formulas for variable in free_variables(formula)}
        if any(
            isinstance(part, Read | Apply | Comprehension | Region)
            for formula in formulas
            for part in descendants(formula)
        ):
            raise _Unsuitable
        if any(isinstance(variable.type, CollectionType) for variable in read | self._assigned):
            raise _Unsuitable
        if isinstance(self._counter, Local):
            if self._counter.variable not in self._assigned - read:
                raise _Unsuitable
            self._assigned.discard(self._counter.variable)
        self.inputs = sorted(
            (each for each in read | self._assigned if each.slot in cfg.live[head]), key=lambda each: each.slot
        )

    def _formulas(self, node: flow.Node) -> list[Expression]:
        """The expressions of a node that must be known while compiling."""
        match node:
            case flow.Pass():
                return []
            case flow.Branch(condition):
                return [condition]
            case flow.Assign(Read(_, keys)) if _increment(node):
                return list(keys)
            case flow.Assign(Local() as place, value):
                return [] if place == self._counter and _increment(node) else [value]
        raise _Unsuitable

    def _counter_keys(self) -> list[Expression]:
        """The keys of the value that counts, which must be the same one throughout and able to reach 0."""
        counter = self._counter
        if counter and not (isinstance(counter.type, IntType) and counter.type.low <= 0):
            raise _Unsuitable
        if not isinstance(counter, Read):
            return []
        if counter.field != self.field or not self._assigned.isdisjoint(free_variables(counter)):
            raise _Unsuitable
        return list(counter.keys)

    # Running it while compiling

    def _one_pass(self, values: Values, lanes: int) -> _Outcome | None:
        """What the body does from some values of the inputs, or None if it would fail."""
        outer, code = self._variables.scope, self._variables.code
        scope = Scope(outer.program, code, {v.slot: code.num(n) for v, n in zip(self.inputs, values, strict=True)})
        found: list[_Outcome] = []

        def on_trial() -> None:
            with suppress(_Unsuitable):
                found.append(self._run_body(scope, lanes))

        code.attempt(on_trial)
        return found[0] if found else None

    def _run_body(self, scope: Scope, lanes: int) -> _Outcome:
        code, risks, first_key = scope.code, scope.code.risks, scalar_of(self.field.axes[0]).low

        def constant(formula: Expression) -> int:
            value = scope.number(formula).constant
            if value is None or code.risks > risks:
                raise _Unsuitable
            return value

        counting_key = constant(self._counter.keys[0]) if isinstance(self._counter, Read) else None
        at, gains = self._first, [0] * lanes
        counted = fuel = int(self._counter is None)
        while at != self._head:
            node = self._variables.cfg.nodes[at]
            if isinstance(node, flow.Branch):
                at = node.then if constant(node.condition) else node.otherwise
                continue
            if not isinstance(node, flow.Assign):
                fuel += 1
            elif isinstance(node.place, Local) and node.place != self._counter:
                scope.variables[node.place.variable.slot] = code.num(constant(node.value))
            else:
                key = constant(node.place.keys[0]) if isinstance(node.place, Read) else None
                # Each value moves one way only, so if it ends within its bounds, it never left them.
                if (key == counting_key) != ((amount := _increment(node)) < 0):
                    raise _Unsuitable
                counted -= min(amount, 0)
                if key is not None:
                    gains[key - first_key] += amount
            (at,) = successors(node)
        values = tuple(as_number(scope.variable(each)).low for each in self.inputs)
        return _Outcome(values, tuple(gains), counted, fuel)

    # Writing it

    def write(self, exit: Label, count: Num | None = None) -> None:
        """Does the whole loop and jumps to its exit, or else goes on. A `for` or `repeat` is given its count."""
        scope, code, field = self._variables.scope, self._variables.code, self._variables.scope.field(self.field)
        inputs = [as_number(scope.variable(each)) for each in self.inputs]
        axes = {number.name: number for number in inputs}  # Variables that are sure to be equal share one.
        ranges = [range(number.low, number.high + 1) for number in axes.values()]
        if prod(map(len, ranges)) * _COUNTS * field.lanes > _MAX_TABLE_BYTES or not code.live:
            return
        one_pass = cache(lambda values: self._one_pass(values, field.lanes))
        starts = (dict(zip(axes, choice, strict=True)) for choice in product(*ranges))
        table = [
            outcome
            for start in starts
            for outcome in _by_count(tuple(start[number.name] for number in inputs), field.lanes, one_pass)
        ]
        room = scalar_of(self.field.type).high - max(max(outcome.gains) for outcome in table)
        if room < 0:
            return
        if self._counter:
            count = scope.number(self._counter)
        assert count is not None
        as_usual, index = code.label(), code.num(0)
        code.jump_if(code.control(Control.REVIEWING).number(), as_usual, rarely=True)
        code.jump_if(~count.within(0, _COUNTS - 1), as_usual, rarely=True)
        for number, values in zip(axes.values(), ranges, strict=True):
            index = index * len(values) + (number - values.start)
        index = (index * _COUNTS + count).known(0, len(table) - 1)
        fuel = as_number(ConstantTable([outcome.fuel for outcome in table], IntType(-1, 2**20)).get(code, index))
        code.jump_if(fuel < 0, as_usual, rarely=True)
        before = field.vector([])
        too_full = before.compare("sgt", Vector.splat(code.num(room), before.lanes, before.bits))
        code.jump_if(too_full.word().any(), as_usual, rarely=True)
        gains = code.table(bytes(gain % 256 for outcome in table for gain in outcome.gains))
        field.write_vector(before + Vector.load(gains.at(index, before.lanes), before.lanes, 8).resized(before.bits))
        for place, variable in enumerate(self.inputs):
            if variable in self._assigned:
                ends = ConstantTable([outcome.values[place] for outcome in table], variable.type)
                self._variables.define(variable, ends.get(code, index))
        if isinstance(self._counter, Local):
            self._variables.slot(self._counter.variable).store(code.num(0))
        code.burn(fuel)
        code.jump(exit)
        code.place(as_usual)


def _by_count(start: Values, lanes: int, one_pass: Callable[[Values], _Outcome | None]) -> list[_Outcome]:
    """What the loop does for each count, with a fuel of -1 where that is not known."""
    so_far = _Outcome(start, (0,) * lanes)
    found = {0: so_far}
    for _ in range(_MAX_PASSES):
        if so_far.counted >= _COUNTS or (step := one_pass(so_far.values)) is None:
            break
        gains = tuple(map(sum, zip(so_far.gains, step.gains, strict=True)))
        so_far = _Outcome(step.values, gains, so_far.counted + step.counted, so_far.fuel + step.fuel)
        if max(gains) <= _MAX_GAIN:
            found.setdefault(so_far.counted, so_far)
    return [found.get(count, found[0]._replace(fuel=-1)) for count in range(_COUNTS)]


def tabulated_loops(variables: Locals) -> Mapping[int, TabulatedLoop]:
    """A routine's loops of the right form, by their headers."""
    loops = {}
    for head in variables.cfg.loops:
        with suppress(_Unsuitable):
            loops[head] = TabulatedLoop(variables, head)
    return loops
