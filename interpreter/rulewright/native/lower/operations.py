"""Code for each `Op` that evaluates all of its operands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.graph.expressions import Op, Operation
from rulewright.graph.flow import MAX_ITEMS
from rulewright.graph.types import (
    HIGHEST,
    LOWEST,
    CollectionType,
    Grid,
    IntType,
    MemberType,
    OptionalType,
    Type,
    required,
)
from rulewright.native.formats import INNER_ROOM, Format, Scalar, format_of, none_of, scalar_of
from rulewright.native.ir.code import Code
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import lines
from rulewright.native.lower.lookups import can_be
from rulewright.native.values import algebra
from rulewright.native.values.building import as_row, collector, convert
from rulewright.native.values.collection import Collection, Datum, as_number, equal
from rulewright.native.values.dense import Interval
from rulewright.native.values.picks import Picks

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope


def in_32_bits(number: Num) -> Num:
    number.code.check(number.within(LOWEST, HIGHEST))
    return number.known(LOWEST, HIGHEST)


def item_format(type: Type) -> Format:
    assert isinstance(type, CollectionType)
    return format_of(type.item, INNER_ROOM)


def allows(type: Type, value: Num) -> Num:
    bounds = scalar_of(required(type))
    inside = value.within(bounds.low, bounds.high)
    return value.eq(none_of(type)) | inside if isinstance(type, OptionalType) else inside


def operation(scope: Scope, node: Operation) -> Datum:
    if node.op is Op.CONTAINS:
        return scope.source(node.operands[0]).contains(scope.value(node.operands[1]))
    operands = [scope.value(operand) for operand in node.operands]
    if node.op in (Op.ITEMS, Op.COUNTS):
        return _literal(scope.code, node, operands)
    if isinstance(first := operands[0], Collection):
        return _of_collection(node, first, operands[1:])
    match node.op, operands, node.operands[0].type:
        case Op.LONGEST_LINE, [_, Collection() as cells], MemberType(kind) if isinstance(kind.layout, Grid):
            return lines.longest_line(kind.layout, first, cells)
        case _, [_, Num() as second], _:
            return _of_two(node.op, first, second)
    return _of_one(scope, node, first)


def _of_one(scope: Scope, node: Operation, a: Num) -> Num:
    code, given = scope.code, node.operands[0].type
    match node.op:
        case Op.NOT:
            return ~a
        case Op.ABS:
            return in_32_bits(a.max(-a).known(0, 2**32))
        case Op.PRESENT:
            return a.ne(none_of(given))
        case Op.UNWRAP:
            if can_be(a, none_of(given)):
                code.check(a.ne(none_of(given)))
            return scope.present(a, given)
        case Op.FIT:
            code.check(allows(node.type, a))
            bounds = scalar_of(node.type)
            return a.known(bounds.low, bounds.high)
        case Op.INDEX:
            return a + 1 if isinstance(given, MemberType) else a
        case Op.MEMBER:
            last = scalar_of(node.type).high
            return a.within(1, last + 1).select((a - 1).known(0, last), -1)
    raise NotImplementedError(node.op)


def _of_two(op: Op, a: Num, b: Num) -> Datum:
    match op:
        case Op.ADD:
            return in_32_bits(a + b)
        case Op.SUBTRACT:
            return in_32_bits(a - b)
        case Op.MULTIPLY:
            return in_32_bits(a * b)
        case Op.DIVIDE | Op.REMAINDER:
            a.code.check(b.ne(0))
            return in_32_bits(a // b if op is Op.DIVIDE else a % b)
        case Op.MIN:
            return a.min(b)
        case Op.MAX:
            return a.max(b)
        case Op.EQUAL:
            return a.eq(b)
        case Op.LESS:
            return a < b
        case Op.AT_MOST:
            return a <= b
        case Op.RANGE:
            a.code.need(b - a < MAX_ITEMS)
            return Interval(a, b).at_most(MAX_ITEMS)
    raise NotImplementedError(op)


def _literal(code: Code, node: Operation, operands: list[Datum]) -> Collection:
    assert isinstance(node.type, CollectionType)
    items, counts = (
        (operands[::2], operands[1::2]) if node.op is Op.COUNTS else (operands, [code.num(1)] * len(operands))
    )
    item = item_format(node.type)
    if isinstance(node.type.item, IntType) and isinstance(item, Scalar) and items:
        low, high = min(as_number(each).low for each in items), max(as_number(each).high for each in items)
        item = Scalar.compact(max(low, item.low), max(min(high, item.high), low, item.low))
    made = collector(code, node.type.shape, item)
    for each, copies in zip(items, map(as_number, counts), strict=True):
        code.check(copies >= 0)
        made.add(each, copies.known(0, HIGHEST))
    return made.finish()


def _of_collection(node: Operation, c: Collection, others: list[Datum]) -> Datum:
    code = c.code
    match node.op, others, node.type:
        case Op.PRESENT, _, _:
            return c.present()
        case Op.EQUAL, [d], _:
            return equal(c, d)
        case Op.COUNT, _, _:
            return in_32_bits(c.count())
        case Op.COPIES, [item], _:
            return c.copies(item)
        case Op.INCLUDES, [Collection() as d], _:
            return c.includes(d)
        case Op.ITEM, [Num() as index], _:
            row = as_row(c)
            code.check(index.within(1, row.length))
            return row.nth(index - 1)
        case Op.FIT, _, CollectionType(_, item_type, capacity):
            return algebra.fit(c, lambda each: allows(item_type, each), capacity)
        case Op.CONVERT, _, CollectionType(shape):
            return convert(c, shape, _converted_item(c, node.type))
        case Op.PICKS, [Num() as fewest, Num() as most], _:
            return Picks(c, fewest, most)
        case Op.JOIN, [Collection() as d], _:
            return algebra.join(c, d, item_format(node.type))
        case Op.REMOVE, [Collection() as d], _:
            return algebra.remove(c, d)
        case Op.TAKE, [Collection() as d], _:
            code.check(c.includes(d))
            return algebra.remove(c, d)
        case Op.INTERSECT, [Collection() as d], _:
            return algebra.intersect(c, d)
        case Op.SCALE, [Num() as times], _:
            return algebra.scale(c, times)
        case Op.WITH_COPIES, [Num() as item, Num() as copies], _:
            return algebra.with_copies(c, item, copies)
        case Op.WITH_ITEM, [Num() as index, item], _:
            row = as_row(c)
            code.check(index.within(1, row.length))
            return algebra.with_item(row, index - 1, item, item_format(node.type))
        case Op.SLICE, [Num() as first, Num() as last], _:
            return as_row(c).part(first - 1, last)
        case Op.REVERSED, _, _:
            return algebra.reverse(c)
    raise NotImplementedError(node.op)


def _converted_item(collection: Collection, type: Type) -> Format:
    """Numbers keep the bounds that they are known to have, which may let them stay in registers."""
    assert isinstance(type, CollectionType)
    wanted, found = item_format(type), collection.item
    if isinstance(type.item, IntType) and isinstance(wanted, Scalar) and isinstance(found, Scalar):
        low = max(found.low, wanted.low)
        return Scalar.compact(low, max(low, min(found.high, wanted.high)))
    return wanted
