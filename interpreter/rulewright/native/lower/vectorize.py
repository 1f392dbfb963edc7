"""Working out, while generating, what an expression gives for every item of a small set: one item in each lane."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import CollectionType, MemberType, required
from rulewright.native.formats import Scalar, none_of, scalar_of
from rulewright.native.lower.columns import Column, Irregular, combine

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope


@frozen(eq=False)
class Lanes:
    """`columns` has the variables that differ from lane to lane.

    Wherever a method takes `wanted`, that has a bit for each lane whose value matters.
    """

    scope: Scope
    universe: Scalar
    columns: dict[int, Column]

    @staticmethod
    def over(scope: Scope, variable: ex.Variable, universe: Scalar) -> Lanes:
        items = Column([list(range(universe.low, universe.high + 1))], scope.code.num(0))
        return Lanes(scope, universe, {variable.slot: items})

    def varies(self, node: Expression | None) -> bool:
        return node is not None and not self.scope.program.free_slots(node).isdisjoint(self.columns)

    def inside(self, call: ex.Apply, wanted: int) -> Lanes:
        """The same lanes, as a rule's formula sees them."""
        inside = Lanes(type(self.scope)(self.scope.program, self.scope.code), self.universe, {})
        for parameter, argument in zip(call.rule.parameters, call.arguments, strict=True):
            if self.varies(argument):
                inside.columns[parameter.slot] = self.column(argument, wanted)
            else:
                inside.scope.variables[parameter.slot] = self.scope.value(argument)
        return inside

    def column(self, node: Expression, wanted: int) -> Column:
        """Raises `Irregular` if the lanes read different state, or if one of them would fail."""
        if not self.varies(node):
            if isinstance(node.type, CollectionType):
                raise Irregular
            return Column.uniform(self.scope.number(node), self.universe.span).only(wanted)
        match node:
            case ex.Local(variable):
                return self.columns[variable.slot].only(wanted)
            case ex.Lookup(table, keys):
                values, axes = self.scope.program.table(table).values, [scalar_of(axis) for axis in table.axes]
                return combine(lambda *at: values[_index(axes, at)], [self.column(key, wanted) for key in keys])
            case ex.Apply(rule) if rule.formula and self.scope.program.inlines(rule):
                return self.inside(node, wanted).column(rule.formula, wanted)
            case ex.Operation(Op.UNWRAP | Op.FIT, (inner,)) if not isinstance(inner.type, CollectionType):
                bounds = scalar_of(required(node.type))
                return combine(lambda value: bounds.low + _index([bounds], [value]), [self.column(inner, wanted)])
            case ex.Operation(Op.INDEX, (inner,)):
                return combine(lambda value: value + isinstance(inner.type, MemberType), [self.column(inner, wanted)])
            case ex.Operation(Op.PRESENT, (inner,)) if isinstance(inner.type, CollectionType):
                return combine(bool, [self.column(inner, wanted)])
            case ex.Operation(Op.PRESENT, (inner,)):
                return combine(none_of(inner.type).__ne__, [self.column(inner, wanted)])
            case ex.Operation(Op.CONTAINS, (items, item)) if not isinstance(item.type, CollectionType):
                return combine(operator.contains, [self.column(items, wanted), self.column(item, wanted)])
        raise Irregular


def _index(axes: Sequence[Scalar], keys: Sequence[int]) -> int:
    index = 0
    for axis, key in zip(axes, keys, strict=True):
        if not axis.low <= key <= axis.high:
            raise Irregular
        index = index * axis.span + key - axis.low
    return index
