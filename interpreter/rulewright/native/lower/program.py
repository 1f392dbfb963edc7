"""What all the code for one game shares: the module, its tables and its functions, and facts about expressions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import frozen

from rulewright.graph import call_graph, flow
from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import CollectionType, Kind
from rulewright.graph.walk import bound_variables, children
from rulewright.native.formats import NUMBER, Format, ListFormat, SortedFormat, format_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.module import BumpAllocator, Function, Module
from rulewright.native.layout import Layout
from rulewright.native.lower.recursion import Circle
from rulewright.native.lower.tables import ConstantTable
from rulewright.native.values.building import Slot, store, widened
from rulewright.native.values.collection import Collection, Datum

_MAX_INLINED = 100
_QUICK_ON_COLLECTIONS = (Op.PRESENT, Op.CONTAINS, Op.COUNT, Op.COPIES, Op.ITEM)


def passed(code: FunctionBuilder, format: Format, max_items: int) -> Address:
    """Memory through which to pass a value that has at most so many items."""
    size = format.size
    if isinstance(format, ListFormat | SortedFormat):
        size = min(size, 128 + max_items * max(format.item.size, 8))
    return code.scratch(size)


def pass_arguments(code: FunctionBuilder, routine: flow.Routine, arguments: Sequence[Datum]) -> list[Address]:
    addresses = []
    for parameter, argument in zip(routine.parameters, arguments, strict=True):
        format = widened(format_of(parameter.type))
        addresses.append(passed(code, format, argument.max_items if isinstance(argument, Collection) else 0))
        store(addresses[-1], format, argument)
    return addresses


@frozen
class RuleFunction:
    """A rule's function, which takes a pointer to its result, and then one to each argument."""

    routine: flow.Routine
    function: Function
    result: Slot

    def call(self, code: FunctionBuilder, arguments: Sequence[Datum]) -> Datum:
        format, bounds = self.result.format, self.result.bounds
        result = self.result.at(passed(code, format, bounds[1] if bounds else 0))
        code.call(self.function, result.address, *pass_arguments(code, self.routine, arguments))
        return result.load()


@frozen
class _Facts:
    """What `Program` remembers about an expression."""

    node: Expression  # Kept, so that its id stays its own.
    weight: int
    straight: bool
    free_slots: frozenset[int]


class Program:
    """A game while it is being lowered."""

    def __init__(
        self, layout: Layout, has_bmi2: bool, write_rule: Callable[[Program, flow.Routine], RuleFunction]
    ) -> None:
        self.layout = layout
        self.codebook = layout.codebook
        self.graph = layout.codebook.graph
        self.state = BumpAllocator(layout.state.size)
        self.module = Module(BumpAllocator(layout.work.size), has_bmi2)
        self.functions: dict[flow.Routine, Function] = {}
        self.listings: dict[int, list[Function]] = {}
        """For each value of `Layout.point`, the functions that list what is on offer."""
        self.unvectorizable: dict[int, Expression] = {}
        """Conditions for which there is no mask, by id."""
        self.written_whole: set[ex.Field] = set()
        """The fields that tabulated loops add vectors to."""
        self.placements: dict[tuple[Kind, frozenset[str]], tuple[ConstantTable, list[bytes]]] = {}
        """The table of masks for some shapes on a board, and its planes."""
        self._write_rule = write_rule
        self._rules: dict[flow.Routine, RuleFunction] = {}
        self._circles: dict[flow.Routine, Circle] = {}
        self._tables: dict[ex.Table, ConstantTable] = {}
        self._facts: dict[int, _Facts] = {}

    def helper(self, name: str, write: Callable[[Program], Function]) -> Function:
        """A function that is written when first needed."""
        if name not in self.module.helpers:
            self.module.helpers[name] = write(self)
        return self.module.helpers[name]

    def rule(self, rule: flow.Routine) -> RuleFunction:
        if rule not in self._rules:
            if circle := self.circle(rule):  # It is called before it is written, so only its type bounds its result.
                assert rule.result
                format = widened(format_of(rule.result))
                result = Slot(FunctionBuilder(self.module, 1).pointers[0], format, loose=True)
                result.bounds = (0, format.capacity) if isinstance(format, ListFormat | SortedFormat) else None
                self._rules[rule] = RuleFunction(rule, circle.entries[rule], result)
            self._rules.setdefault(rule, self._write_rule(self, rule))
        return self._rules[rule]

    def circle(self, routine: flow.Routine) -> Circle | None:
        """The circle of a recursive routine, whose effects and phases are in `functions` from then on."""
        if routine not in self._circles and (routines := call_graph.circle(routine)):
            circle = Circle(self.module, self.state, routines)
            self._circles.update(dict.fromkeys(routines, circle))
            if routine.role != "rule":
                self.functions.update(circle.entries)
        return self._circles.get(routine)

    @cached_property
    def top_frame(self) -> int:
        """The place in the state of the offset of the pending step's frame, if its routine is recursive."""
        return self.state.reserve(NUMBER.size)

    def table(self, table: ex.Table) -> ConstantTable:
        if table not in self._tables:
            self._tables[table] = ConstantTable.of(table, self.codebook.texts(table.type))
        return self._tables[table]

    def inlined(self, rule: flow.Routine) -> Expression | None:
        """The formula to write in place of each call of a rule, if it has one that is small enough."""
        formula = None if call_graph.is_recursive(rule) else rule.formula
        return formula if formula and self.weight(formula) <= _MAX_INLINED else None

    def weight(self, node: Expression) -> int:
        """How many nodes an expression has, with those of the rules that are written into it."""
        return self._facts_of(node).weight

    def is_straight(self, node: Expression) -> bool:
        """Whether an expression has no loop and no call worth the name."""
        return self._facts_of(node).straight

    def free_slots(self, node: Expression) -> frozenset[int]:
        return self._facts_of(node).free_slots

    def _facts_of(self, node: Expression) -> _Facts:
        if id(node) not in self._facts:
            parts = [self._facts_of(child) for child in children(node)]
            slots = frozenset[int]().union(*(part.free_slots for part in parts))
            slots -= {variable.slot for variable in bound_variables(node)}
            straight = not isinstance(node, ex.Comprehension | ex.Region | ex.Apply)
            match node:
                case ex.Local(variable):
                    slots = frozenset([variable.slot])
                case ex.Apply(rule) if formula := self.inlined(rule):
                    parts.append(self._facts_of(formula))
                    straight = True
                case ex.Operation(op, operands) if any(isinstance(each.type, CollectionType) for each in operands):
                    straight = op in _QUICK_ON_COLLECTIONS
            straight &= all(part.straight for part in parts)
            self._facts[id(node)] = _Facts(node, 1 + sum(part.weight for part in parts), straight, slots)
        return self._facts[id(node)]
