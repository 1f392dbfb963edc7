"""Python's numbers in kernels. Where 64 bits would give another answer than Python's, the code raises `GaveUp`.

No operation on floats is fused or reordered, so every processor gives the same results.
"""

import ast
from collections.abc import Sequence

from rulewright.native.kernels import GaveUp
from rulewright.native.kernels.emitter import Emitter, Value, llvm_type, number
from rulewright.native.kernels.layout import NUMBERS, is_address

_ON_INTS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
_ON_BITS = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_ON_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_COMPARISONS = {
    ast.Eq: ("eq", "oeq"),
    ast.NotEq: ("ne", "une"),
    ast.Lt: ("slt", "olt"),
    ast.LtE: ("sle", "ole"),
    ast.Gt: ("sgt", "ogt"),
    ast.GtE: ("sge", "oge"),
}
MODULAR = (*_ON_INTS, *_ON_BITS, ast.LShift)
"""The operators whose low 64 bits depend only on those of their operands, a shift's count aside."""
_EXACT_UP_TO = 2**53


def widened(code: Emitter, value: Value, type: type) -> Value:
    """A bool as an int, or either as the nearest float."""
    if value.type not in NUMBERS[: NUMBERS.index(type) + 1]:
        raise TypeError(f"is {value.type}, where {type} is needed")
    if value.type is type:
        return value
    how = "zext" if type is int else "uitofp" if value.type is bool else "sitofp"
    return code.emit(f"{how} {value} to {llvm_type(type)}", type)


def _alike(code: Emitter, values: Sequence[Value], narrowest: type, exactly: bool = False) -> list[Value]:
    """Numbers as the widest of their types. Where Python works `exactly`, an int must not be rounded."""
    widest = max((narrowest, *(each.type for each in values if each.type in NUMBERS)), key=NUMBERS.index)
    for each in values:
        if exactly and widest is float and each.type is int:
            code.throw_if(code.op("icmp ugt", code.op("add", each, _EXACT_UP_TO), 2 * _EXACT_UP_TO), GaveUp)
    return [widened(code, each, widest) for each in values]


def binary(code: Emitter, op: ast.operator, left: Value, right: Value, wraps: bool = False) -> Value:
    """An operator's result. If it `wraps`, only the low 64 bits are wanted."""
    kind, of_ints = type(op), float not in (left.type, right.type)
    left, right = _alike(code, [left, right], float if kind is ast.Div else bool if kind in _ON_BITS else int, of_ints)
    if kind in (ast.Div, ast.FloorDiv, ast.Mod):
        code.throw_if(compare(code, ast.Eq(), right, number(0)), ZeroDivisionError)
    if left.type is float:
        if kind in _ON_FLOATS:
            return code.op(_ON_FLOATS[kind], left, right)
    elif kind in _ON_BITS or (kind in _ON_INTS and wraps):
        return code.op((_ON_INTS | _ON_BITS)[kind], left, right)
    elif kind in _ON_INTS:
        result, overflows = code.split(
            code.intrinsic(f"s{_ON_INTS[kind]}.with.overflow.i64", tuple[int, bool], left, right)
        )
        code.throw_if(overflows, GaveUp)
        return result
    elif kind in (ast.LShift, ast.RShift):
        return _shift(code, left, right, kind is ast.LShift, wraps)
    elif kind in (ast.FloorDiv, ast.Mod):
        return _divide(code, left, right)[kind is ast.Mod]
    raise TypeError("is not in the subset")


def _shift(code: Emitter, bits: Value, count: Value, leftward: bool, wraps: bool) -> Value:
    code.throw_if(code.op("icmp slt", count, 0), ValueError)
    if not leftward:
        return code.op("ashr", bits, code.intrinsic("smin.i64", int, count, number(63)))
    code.throw_if(code.op("icmp sgt", count, 63), GaveUp)
    result = code.op("shl", bits, count)
    if not wraps:
        code.throw_if(code.op("icmp ne", code.op("ashr", result, count), bits), GaveUp)
    return result


def _divide(code: Emitter, left: Value, right: Value) -> tuple[Value, Value]:
    """The quotient and the remainder. The processor rounds toward zero, and Python down."""
    if right.ref.isdigit() and int(right.ref).bit_count() == 1:
        return code.op("ashr", left, int(right.ref).bit_length() - 1), code.op("and", left, int(right.ref) - 1)
    code.throw_if(code.op("and", code.op("icmp eq", left, -(2**63)), code.op("icmp eq", right, -1)), GaveUp)
    rest = code.op("srem", left, right)
    rounded = code.op("and", code.op("icmp slt", code.op("xor", rest, right), 0), code.op("icmp ne", rest, 0))
    quotient = code.op("sub", code.op("sdiv", left, right), widened(code, rounded, int))
    return quotient, code.op("add", rest, code.select(rounded, right, number(0)))


def negative(code: Emitter, value: Value) -> Value:
    return code.emit(f"fneg {value}", float) if value.type is float else binary(code, ast.Sub(), number(0), value)


def compare(code: Emitter, op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Is | ast.IsNot) and is_address(left.type) and is_address(right.type):
        return code.op("icmp eq" if isinstance(op, ast.Is) else "icmp ne", left, right)
    if type(op) not in _COMPARISONS:
        raise TypeError("is not in the subset")
    (left, right), (on_ints, on_floats) = _alike(code, [left, right], int, exactly=True), _COMPARISONS[type(op)]
    return code.op(f"fcmp {on_floats}" if left.type is float else f"icmp {on_ints}", left, right)


def extreme(code: Emitter, beats: ast.cmpop, values: Sequence[Value]) -> Value:
    """The first of some numbers that no other beats."""
    if len({each.type is float for each in values}) > 1:
        raise TypeError("may be an int or a float: write float()")
    best, *others = _alike(code, values, bool)
    for other in others:
        best = code.select(compare(code, beats, other, best), other, best)
    return best


def absolute(code: Emitter, value: Value) -> Value:
    if value.type is float:
        return code.intrinsic("fabs.f64", float, value)
    return extreme(code, ast.Gt(), [value, negative(code, value)])


def truncated(code: Emitter, value: Value) -> Value:
    if value.type is not float:
        return widened(code, value, int)
    code.throw_if(code.op("fcmp uge", absolute(code, value), Value(f"{2**63}.0", float)), GaveUp)
    return code.emit(f"fptosi {value} to i64", int)


def square_root(code: Emitter, value: Value) -> Value:
    code.throw_if(compare(code, ast.Lt(), value, number(0)), ValueError)
    return code.intrinsic("sqrt.f64", float, widened(code, value, float))
