"""Narrowing: cutting down the items that a loop must try, by applying its conditions as masks.

A condition is split into its conjuncts. Each that has a mask is intersected with the source before the loop begins,
and the loop tests only the rest:

    for c in Cell if c.height % 7 == 1 and c.lit    =>    for c in (Cell & lit) if c.height % 7 == 1

Here `c.lit` has overtaken an earlier test, which unlit cells now never meet. So that is done only if the earlier test
can neither fail nor run for ever, as the interpreter would then have stopped.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from attrs import frozen

from rulewright.graph import call_graph
from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import BOOL
from rulewright.native.ir.builder import FunctionBuilder, Label
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.optimisations.shifts import NotVectorizable
from rulewright.native.lower.optimisations.vectorize import Vectorizer, mask
from rulewright.native.values.algebra import in_registers
from rulewright.native.values.collection import Collection, Datum
from rulewright.native.values.dense import Bits

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

T = TypeVar("T")


def conjuncts(condition: Expression | None) -> list[Expression]:
    match condition:
        case ex.Operation(Op.AND, operands):
            return [part for operand in operands for part in conjuncts(operand)]
        case ex.Operation(Op.NOT, (ex.Operation(Op.OR, operands),)):
            return [part for operand in operands for part in conjuncts(negated(operand))]
    return [] if condition is None else [condition]


def negated(condition: Expression) -> Expression:
    if isinstance(condition, ex.Operation) and condition.op is Op.NOT:
        return condition.operands[0]
    return ex.Operation(Op.NOT, (condition,), type=BOOL, span=condition.span)


def both(left: Expression | None, right: Expression) -> Expression:
    return ex.Operation(Op.AND, (left, right), type=BOOL, span=right.span) if left else right


def try_vectorized(code: FunctionBuilder, write: Callable[[], T]) -> T | None:
    """What `write` gives, or None, with its code rolled back, if it has no vector form or could fail.

    A vector form evaluates parts that the interpreter might skip, so it must not bring an error of its own.
    """

    def safely() -> T | None:
        risks = code.risks
        try:
            result = write()
        except NotVectorizable:
            return None
        return result if code.risks == risks else None

    return code.attempt(safely) if code.live else None


@frozen
class Narrowed:
    """The items to try for a variable. They pass the `applied` tests, and the `remaining` are still to be made."""

    variable: ex.Variable
    items: Collection
    applied: Sequence[Expression]
    remaining: Sequence[Expression]

    def test(self, scope: Scope, item: Datum, refused: Label) -> None:
        scope.variables[self.variable.slot] = item
        for test in self.applied:
            scope.assume(test)
        for test in self.remaining:
            scope.require(test, refused)


def narrow(scope: Scope, variable: ex.Variable, source: Collection, tests: Sequence[Expression]) -> Narrowed:
    """Applies to a source the tests that have masks."""
    applied: list[Expression] = []
    remaining: list[Expression] = []
    for test in tests:
        passing = _mask_for(scope, Narrowed(variable, source, applied, remaining), test)
        if passing is None:
            remaining.append(test)
        else:
            source, applied = passing, [*applied, test]
    return Narrowed(variable, source, applied, remaining)


def _mask_for(scope: Scope, so_far: Narrowed, test: Expression) -> Bits | None:
    code, unvectorizable = scope.code, scope.program.unvectorizable
    if id(test) in unvectorizable or not isinstance(bits := in_registers(so_far.items), Bits):
        return None
    lanes = Vectorizer.over(scope, so_far.variable, bits.universe)

    def write(condition: Expression) -> Bits:
        passing = mask(lanes, condition, bits.word.maybe)
        if so_far.remaining and _can_fail(scope, so_far, bits):
            raise NotVectorizable
        return bits & passing

    passing = try_vectorized(code, lambda: write(test))
    if passing is None and so_far.applied:
        # The test before may be what rules out none.
        passing = try_vectorized(code, lambda: write(both(so_far.applied[-1], test)))
    if passing is None and code.live:
        unvectorizable[id(test)] = test
    return passing


def _can_fail(scope: Scope, so_far: Narrowed, bits: Bits) -> bool:
    code, can_fail = scope.code, []

    def probe() -> None:
        risks = code.risks
        any_item = Num(code, code.emit("freeze i64 poison"), (bits.universe.low, bits.universe.high))
        so_far.test(scope.inner(), any_item, code.label())
        can_fail.append(code.risks > risks)

    code.attempt(probe)
    return can_fail[0] or any(call_graph.summary(each).may_never_end for each in so_far.remaining)
