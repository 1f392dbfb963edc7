"""Arithmetic nodes, typed with the bounds of their results, so that needless checks are never made."""

from rulewright.analysis.conversions import operation
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Op
from rulewright.graph.types import HIGHEST, LOWEST, IntType


def integer(value: int, span: Span) -> Constant:
    return Constant(value, type=IntType(value, value), span=span)


def bounds(number: Expression) -> IntType:
    assert isinstance(number.type, IntType)
    return number.type


def calculate(op: Op, left: Expression, right: Expression, span: Span) -> Expression:
    a, b = bounds(left), bounds(right)
    corners = [(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    match op:
        case Op.ADD:
            extremes = [x + y for x, y in corners]
        case Op.SUBTRACT:
            extremes = [x - y for x, y in corners]
        case Op.MULTIPLY:
            extremes = [x * y for x, y in corners]
        case Op.MIN:
            extremes = [min(corner) for corner in corners]
        case Op.MAX:
            extremes = [max(corner) for corner in corners]
        case Op.DIVIDE if b.low > 0:
            extremes = [x // y for x, y in corners]
        case Op.DIVIDE:
            extremes = [a.low, a.high, -a.low, -a.high]
        case _:
            extremes = [min(0, b.low + 1), max(0, b.high - 1)]
    return operation(op, left, right, type=_spanning(extremes), span=span)


def clamped(number: Expression, to: IntType, span: Span) -> Expression:
    return calculate(Op.MIN, calculate(Op.MAX, number, integer(to.low, span), span), integer(to.high, span), span)


def absolute(number: Expression, span: Span) -> Expression:
    a = bounds(number)
    return operation(Op.ABS, number, type=_spanning([0, abs(a.low), abs(a.high)]), span=span)


def _spanning(extremes: list[int]) -> IntType:
    return IntType(min(max(min(extremes), LOWEST), HIGHEST), max(min(max(extremes), HIGHEST), LOWEST))
