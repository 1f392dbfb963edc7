"""Code for expressions: as values, and as branches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, assert_never

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import CollectionType, Shape, Type, is_pile
from rulewright.native.formats import PileFormat, format_of, none_of, to_plain
from rulewright.native.ir.builder import FunctionBuilder, Label
from rulewright.native.ir.memory import MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import comprehensions, operations, polyominoes, regions
from rulewright.native.lower.fields import FieldAccess
from rulewright.native.lower.optimisations.lines import has_line
from rulewright.native.lower.tables import constant, look_up, nothing
from rulewright.native.values.building import Slot, convert
from rulewright.native.values.collection import Collection, Datum, as_collection, as_number
from rulewright.native.values.dense import Interval
from rulewright.native.values.piles import StoredPile

if TYPE_CHECKING:
    from rulewright.native.lower.program import Program

_MAX_SPECULATED = 14


class Scope:
    """Evaluates expressions over some variables, each of which is a value or the slot that holds one."""

    def __init__(
        self, program: Program, code: FunctionBuilder, variables: dict[int, Datum | Slot] | None = None
    ) -> None:
        self.program = program
        self.code = code
        self.variables = {} if variables is None else variables

    def inner(self) -> Scope:
        """A scope whose new variables stay its own."""
        return Scope(self.program, self.code, dict(self.variables))

    def field(self, field: ex.Field) -> FieldAccess:
        return FieldAccess(self.code, self.program.layout, field, field in self.program.written_whole)

    def _held(self, node: ex.Read) -> Datum:
        """A field's value as it lies. A pile is the list of its items, which serves where order does not matter."""
        return self.field(node.field).read(self.numbers(node.keys))

    def pile(self, node: ex.Read) -> StoredPile:
        access = self.field(node.field)
        assert isinstance(access.format, PileFormat)
        return StoredPile(access.address(self.numbers(node.keys)), access.format)

    def variable(self, variable: ex.Variable) -> Datum:
        held = self.variables[variable.slot]
        return held.load() if isinstance(held, Slot) else held

    def number(self, node: Expression) -> Num:
        return as_number(self.value(node))

    def numbers(self, nodes: Sequence[Expression]) -> list[Num]:
        return [self.number(node) for node in nodes]

    def collection(self, node: Expression) -> Collection:
        return as_collection(self.value(node))

    def source(self, node: Expression) -> Collection:
        """A collection to range over or search, where a range may be of any length."""
        if isinstance(node, ex.Operation) and node.op is Op.RANGE:
            return Interval(*self.numbers(node.operands))
        return self.collection(node)

    def values(self, nodes: Sequence[Expression]) -> list[Datum]:
        return [self.value(node) for node in nodes]

    def value(self, node: Expression) -> Datum:
        code = self.code
        match node:
            case ex.Constant(value):
                return constant(code, to_plain(value, node.type, self.program.codebook.texts(node.type)), node.type)
            case ex.Local(variable):
                return self.variable(variable)
            case ex.Read(field) if is_pile(field.type):
                items = as_collection(self._held(node))
                return convert(items, Shape.BAG, items.item)
            case ex.Read():
                return self._held(node)
            case ex.Lookup(table, keys):
                return look_up(code, self.program.table(table), table, self.numbers(keys))
            case ex.Apply(rule, arguments):
                return self.apply(rule, self.values(arguments))
            case ex.Operation(Op.AND | Op.OR):
                return self._logic(node)
            case ex.Operation(Op.IF, (condition, then, otherwise)):
                return self._conditional(node.type, condition, then, otherwise)
            case ex.Operation(Op.OR_ELSE, (optional, fallback)):
                return self._or_else(node.type, optional, fallback)
            case ex.Operation(Op.LAYER, (ex.Read() as pile, ex.Constant(top))):
                return self.pile(pile).layer(top)
            case ex.Operation(Op.COUNT | Op.PRESENT | Op.CONTAINS | Op.COPIES, (ex.Read() as items, *others)):
                return operations.operation(code, node, [self._held(items), *self.values(others)])
            case ex.Operation(Op.CONTAINS, (items, item)):
                return operations.operation(code, node, [self.source(items), self.value(item)])
            case ex.Operation(Op.SHAPE | Op.TURNED | Op.FLIPPED | Op.AREA, (shape,)):
                return polyominoes.function_of_shape(self.program, node, self.number(shape))
            case ex.Operation(Op.PLACEMENTS, (cells, shape)):
                return polyominoes.placements(self.program, node, self.collection(cells), self.number(shape))
            case ex.Operation(Op.LESS | Op.AT_MOST as op, (ex.Constant(least), ex.Operation(Op.LONGEST_LINE, line))):
                cell, held = self.number(line[0]), self.collection(line[1])
                return has_line(operations.grid_of(line[0].type), cell, held, least + (op is Op.LESS))
            case ex.Operation(_, operands):
                return operations.operation(code, node, self.values(operands))
            case ex.Comprehension():
                return comprehensions.comprehension(self, node)
            case ex.Region():
                return regions.distance(self, node, node.goal) if node.goal else regions.region(self, node)
            case ex.Failure():
                code.fail()
                return nothing(code, node.type)
            case _:
                assert_never(node)

    def apply(self, rule: flow.Routine, arguments: Sequence[Datum]) -> Datum:
        if formula := self.program.inlined(rule):
            return self._inside(rule, arguments).value(formula)
        return self.program.rule(rule).call(self.code, arguments)

    def _inside(self, rule: flow.Routine, arguments: Sequence[Datum]) -> Scope:
        """The scope of an inlined rule."""
        slots = (parameter.slot for parameter in rule.parameters)
        return Scope(self.program, self.code, dict(zip(slots, arguments, strict=True)))

    # Conditions

    def branch(self, node: Expression, yes: Label, no: Label) -> None:
        code = self.code
        match node:
            case ex.Operation(Op.NOT, (inner,)):
                self.branch(inner, no, yes)
            case ex.Operation(Op.AND | Op.OR as op, (left, right)):
                if (both := self._eager(node)) is not None:
                    code.jump_if(both, yes, undivided=True)
                    code.jump(no)
                    return
                second = code.label()
                self.branch(left, *((second, no) if op is Op.AND else (yes, second)))
                code.place(second)
                self.branch(right, yes, no)
            case ex.Apply(rule, arguments) if formula := self.program.inlined(rule):
                self._inside(rule, self.values(arguments)).branch(formula, yes, no)
            case _:
                code.jump_if(self.number(node), yes)
                code.jump(no)

    def require(self, condition: Expression, refused: Label) -> None:
        """Goes on only if the condition holds."""
        holds = self.code.label()
        self.branch(condition, holds, refused)
        self.code.place(holds)

    def assume(self, condition: Expression) -> None:
        """Learns from a condition that is known to hold, unless it has loops, which teach nothing."""
        if self.program.is_straight(condition):
            impossible, onward, risks = self.code.label(), self.code.label(), self.code.risks
            self.branch(condition, onward, impossible)
            self.code.place(impossible)
            self.code.unreachable()
            self.code.place(onward)
            self.code.risks = risks

    def speculate(self, *nodes: Expression) -> list[Num] | None:
        """Small values that cannot fail, worked out whether or not they are needed: a wrong branch costs more."""

        def write() -> list[Num] | None:
            risks = self.code.risks
            numbers = self.numbers(nodes)
            return numbers if self.code.risks == risks else None

        program = self.program
        small = all(program.weight(node) <= _MAX_SPECULATED and program.is_straight(node) for node in nodes)
        single = not any(isinstance(node.type, CollectionType) for node in nodes)
        return self.code.attempt(write) if small and single else None

    def _eager(self, node: ex.Operation) -> Num | None:
        if (both := self.speculate(*node.operands)) is None:
            return None
        return both[0] & both[1] if node.op is Op.AND else both[0] | both[1]

    def _logic(self, node: ex.Operation) -> Num:
        if (both := self._eager(node)) is not None:
            return both
        code, result = self.code, MutableNum(self.code.num(0), 0, 1)
        refused = code.label()
        self.require(node, refused)
        result.set(1)
        code.place(refused)
        return result.get()

    def _conditional(self, type: Type, condition: Expression, then: Expression, otherwise: Expression) -> Datum:
        if (arms := self.speculate(then, otherwise)) is not None:
            return self.number(condition).select(*arms)
        yes, no = self.code.label(), self.code.label()
        self.branch(condition, yes, no)
        return self._merge(type, (yes, lambda: self.value(then)), (no, lambda: self.value(otherwise)))

    def _or_else(self, type: Type, optional: Expression, fallback: Expression) -> Datum:
        value, code = self.number(optional), self.code
        missing = value.eq(none_of(optional.type))
        if (spare := self.speculate(fallback)) is not None:
            return missing.select(spare[0], operations.unwrapped(value, optional.type))
        yes, no = code.label(), code.label()
        code.jump_if(missing, no)
        code.jump(yes)
        return self._merge(
            type, (yes, lambda: operations.unwrapped(value, optional.type)), (no, lambda: self.value(fallback))
        )

    def _merge(self, type: Type, *arms: tuple[Label, Callable[[], Datum]]) -> Datum:
        code, format = self.code, format_of(type)
        reached = [arm for arm in arms if arm[0].known is not None]
        if len(reached) == 1:
            code.place(reached[0][0])
            return reached[0][1]()
        result, end = Slot.scratch(code, format), code.label()
        for label, evaluate in reached:
            code.place(label)
            result.store(evaluate())
            code.jump(end)
        code.place(end)
        return result.load()
