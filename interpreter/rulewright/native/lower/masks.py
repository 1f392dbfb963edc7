"""Testing a condition on every member of a small set at once, with a bit for each: a lane."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Fold, Op
from rulewright.graph.types import BoolType, CollectionType, MemberType, required
from rulewright.native.formats import MOST_BITS, Plain, Scalar, none_of, scalar_of
from rulewright.native.ir.memory import WordCell
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word, ones
from rulewright.native.lower.columns import Column, Irregular, combine, preimage
from rulewright.native.values.algebra import in_registers
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection
from rulewright.native.values.dense import Bits, width_of

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

_COMPARISONS: dict[Op, tuple[Callable[[Plain, Plain], bool], str, str]] = {
    Op.EQUAL: (operator.eq, "eq", "eq"),
    Op.LESS: (operator.lt, "slt", "sgt"),
    Op.AT_MOST: (operator.le, "sle", "sge"),
}
"""Each in Python, and as LLVM's predicate with the operands in order and swapped."""


def conjuncts(condition: Expression | None) -> list[Expression]:
    if isinstance(condition, ex.Operation) and condition.op is Op.AND:
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [] if condition is None else [condition]


def narrow(
    scope: Scope, variable: ex.Variable, source: Collection, tests: Sequence[Expression]
) -> tuple[Collection, Sequence[Expression]]:
    """Applies as many of the first tests as can be applied to a whole set at once, and gives those that remain."""
    while tests and isinstance(bits := in_registers(source), Bits):
        passing = _attempt(Masks.over(scope, variable, bits.universe), tests[0], bits.word.maybe)
        if passing is None:
            break
        source, tests = _both(bits, passing), tests[1:]
    return source, tests


def _attempt(masks: Masks, test: Expression, lanes: int) -> Bits | None:
    """A mask evaluates parts that the interpreter might skip, so none of them may be able to fail."""
    code, irregular = masks.scope.code, masks.scope.program.irregular

    def write() -> Bits | None:
        risks = code.risks
        try:
            passing = masks.holds(test, lanes)
        except Irregular:
            passing = None
        if passing is None or code.risks > risks:
            irregular[id(test)] = test
            return None
        return passing

    return None if id(test) in irregular or not code.live else code.attempt(write)


def _both(left: Bits, right: Bits) -> Bits:
    return Bits(left.word & right.word, left.universe).at_most(min(left.most, right.most))


def _either(left: Bits, right: Bits) -> Bits:
    return Bits(left.word | right.word, left.universe).at_most(left.most + right.most)


def _others(bits: Bits) -> Bits:
    return Bits(bits.word ^ ones(bits.universe.span), bits.universe)


@frozen(eq=False)
class Masks:
    """`columns` has the variables that differ from lane to lane. `lanes`, below, are those that may be asked about."""

    scope: Scope
    universe: Scalar
    columns: dict[int, Column]

    @staticmethod
    def over(scope: Scope, variable: ex.Variable, universe: Scalar) -> Masks:
        items = Column([list(range(universe.low, universe.high + 1))], scope.code.num(0))
        return Masks(scope, universe, {variable.slot: items})

    def varies(self, node: Expression) -> bool:
        return not self.scope.program.free_slots(node).isdisjoint(self.columns)

    def holds(self, node: Expression, lanes: int) -> Bits:
        """The lanes in which a condition holds. Raises `Irregular` if they must be tested one by one."""
        if not self.varies(node):
            word = Word.filled(self.scope.number(node), width_of(self.universe))
            return Bits(word & ones(self.universe.span), self.universe)
        match node:
            case ex.Operation(Op.NOT, (inner,)):
                return _others(self.holds(inner, lanes))
            case ex.Operation(Op.AND, (left, right)):
                first = self.holds(left, lanes)
                return _both(first, self.holds(right, lanes & first.word.maybe))
            case ex.Operation(Op.OR, (left, right)):
                first = self.holds(left, lanes)
                return _either(first, self.holds(right, lanes & ~first.word.sure))
            case ex.Operation(Op.IF, (condition, then, otherwise)):
                first = self.holds(condition, lanes)
                yes, no = self.holds(then, lanes & first.word.maybe), self.holds(otherwise, lanes & ~first.word.sure)
                return _either(_both(first, yes), _both(_others(first), no))
            case ex.Apply(rule) if rule.formula and self.scope.program.inlines(rule):
                return self._inside(node, lanes).holds(rule.formula, lanes)
            case ex.Comprehension(Fold.ANY | Fold.ALL as fold, (clause,), element, _, ()):
                found = self._exists(clause, element, fold is Fold.ANY, lanes)
                return found if fold is Fold.ANY else _others(found)
            case ex.Read() if isinstance(node.type, BoolType):
                return self._compare_field(node, "eq", self.scope.code.num(1), lanes)
            case ex.Operation(Op.PRESENT, (ex.Read() as read,)):
                return _others(self._compare_field(read, "eq", self.scope.code.num(none_of(read.type)), lanes))
            case ex.Operation(op, (left, right)) if op in _COMPARISONS and not isinstance(left.type, CollectionType):
                return self._compare(op, left, right, lanes)
            case ex.Operation(Op.CONTAINS, (items, item)) if not self.varies(items):
                return self._reaching(item, self.scope.source(items), lanes)
            case ex.Operation(Op.PRESENT, (ex.Operation(Op.INTERSECT, (left, right)),)):
                near, far = (left, right) if self.varies(left) else (right, left)
                if not self.varies(far):
                    return self._reaching(near, self.scope.collection(far), lanes)
        return self.column(node, lanes).where(self.universe)

    def _inside(self, call: ex.Apply, lanes: int) -> Masks:
        scope = type(self.scope)(self.scope.program, self.scope.code)
        inside = Masks(scope, self.universe, {})
        for parameter, argument in zip(call.rule.parameters, call.arguments, strict=True):
            if self.varies(argument):
                inside.columns[parameter.slot] = self.column(argument, lanes)
            else:
                scope.variables[parameter.slot] = self.scope.value(argument)
        return inside

    def _compare(self, op: Op, left: Expression, right: Expression, lanes: int) -> Bits:
        function, forwards, backwards = _COMPARISONS[op]
        for one, other, predicate in ((left, right, forwards), (right, left, backwards)):
            if isinstance(one, ex.Read) and not self.varies(other):
                return self._compare_field(one, predicate, self.scope.number(other), lanes)
            if op is Op.EQUAL and isinstance(one, ex.Local) and not self.varies(other):
                column = self.column(one, lanes)
                if (items := column.bounds()).span <= MOST_BITS:
                    return preimage(Bits.single(self.scope.number(other), items), column, self.universe)
        return combine(function, [self.column(left, lanes), self.column(right, lanes)]).where(self.universe)

    def _compare_field(self, read: ex.Read, predicate: str, operand: Num, lanes: int) -> Bits:
        *row, last = read.keys
        if any(map(self.varies, row)):
            raise Irregular
        keys = self.scope.field(read.field).keys_where(self.scope.numbers(row), predicate, operand)
        if keys is None:
            raise Irregular
        return preimage(keys, self.column(last, lanes), self.universe)

    def _reaching(self, node: Expression, targets: Collection, lanes: int) -> Bits:
        """The lanes in which a value is among the targets, or a collection has one of them."""
        if not isinstance(targets.item, Scalar) or targets.universe.span > MOST_BITS:
            raise Irregular
        return preimage(as_bits(targets, targets.universe), self.column(node, lanes), self.universe)

    def _exists(self, clause: ex.Clause, element: Expression, wanted: bool, lanes: int) -> Bits:
        def passing(masks: Masks, lanes: int) -> Bits:
            first = masks.holds(clause.condition, lanes) if clause.condition else None
            found = masks.holds(element, lanes & first.word.maybe if first else lanes)
            found = found if wanted else _others(found)
            return _both(first, found) if first else found

        if not self.varies(clause.source):
            scope, found = self.scope.inner(), WordCell(Bits.of(self.scope.code, (), self.universe).word)
            for item in scope.source(clause.source).items():
                scope.variables[clause.variable.slot] = item
                found.set(found.get() | passing(Masks(scope, self.universe, self.columns), lanes).word)
            return Bits(found.get(), self.universe)
        if self.varies(element) or (clause.condition and self.varies(clause.condition)):
            raise Irregular
        if isinstance(clause.variable.type, CollectionType):
            raise Irregular
        sources, universe = self.column(clause.source, lanes), scalar_of(clause.variable.type)
        if universe.span > MOST_BITS:
            raise Irregular
        targets = passing(Masks.over(self.scope, clause.variable, universe), ones(universe.span))
        return preimage(targets, sources, self.universe)

    def column(self, node: Expression, lanes: int) -> Column:
        """The values of an expression that reads no state in any way that differs from lane to lane."""
        span = self.universe.span
        if not self.varies(node):
            if isinstance(node.type, CollectionType):
                raise Irregular
            return Column.uniform(self.scope.number(node), span).only(lanes)
        match node:
            case ex.Local(variable):
                return self.columns[variable.slot].only(lanes)
            case ex.Lookup(table, keys):
                values, axes = self.scope.program.table(table).values, [scalar_of(axis) for axis in table.axes]
                return combine(lambda *at: values[_index(axes, at)], [self.column(key, lanes) for key in keys])
            case ex.Apply(rule) if rule.formula and self.scope.program.inlines(rule):
                return self._inside(node, lanes).column(rule.formula, lanes)
            case ex.Operation(Op.UNWRAP | Op.FIT, (inner,)) if not isinstance(inner.type, CollectionType):
                bounds = scalar_of(required(node.type))
                return combine(lambda value: bounds.low + _index([bounds], [value]), [self.column(inner, lanes)])
            case ex.Operation(Op.INDEX, (inner,)):
                return combine(lambda value: value + isinstance(inner.type, MemberType), [self.column(inner, lanes)])
            case ex.Operation(Op.PRESENT, (inner,)):
                missing = none_of(inner.type)
                is_collection = isinstance(inner.type, CollectionType)
                return combine(bool if is_collection else lambda value: value != missing, [self.column(inner, lanes)])
            case ex.Operation(Op.CONTAINS, (items, item)) if not isinstance(item.type, CollectionType):
                return combine(operator.contains, [self.column(items, lanes), self.column(item, lanes)])
        raise Irregular


def _index(axes: Sequence[Scalar], keys: Sequence[int]) -> int:
    index = 0
    for axis, key in zip(axes, keys, strict=True):
        if not axis.low <= key <= axis.high:
            raise Irregular
        index = index * axis.span + key - axis.low
    return index
