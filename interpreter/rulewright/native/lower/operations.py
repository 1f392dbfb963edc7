"""Code for each `Op` that evaluates all of its operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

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
from rulewright.native.formats import NESTED_CAPACITY, Format, Scalar, format_of, none_of, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.optimisations import lines
from rulewright.native.lower.tables import can_be
from rulewright.native.values import algebra
from rulewright.native.values.building import as_list, collector, convert
from rulewright.native.values.collection import Collection, Datum, as_collection, as_number, equal
from rulewright.native.values.dense import Interval
from rulewright.native.values.picks import Picks


def in_32_bits(number: Num) -> Num:
    number.code.check(number.within(LOWEST, HIGHEST))
    return number.known(LOWEST, HIGHEST)


def item_format(type: Type) -> Format:
    assert isinstance(type, CollectionType)
    return format_of(type.item, NESTED_CAPACITY)


def allows(type: Type, value: Num) -> Num:
    bounds = scalar_of(required(type))
    inside = value.within(bounds.low, bounds.high)
    return value.eq(none_of(type)) | inside if isinstance(type, OptionalType) else inside


def unwrapped(value: Num, type: Type) -> Num:
    """An optional's value, which the caller knows not to be none."""
    bounds = scalar_of(required(type))
    return value.known(bounds.low, bounds.high)


def operation(code: FunctionBuilder, node: Operation, operands: Sequence[Datum]) -> Datum:
    """The result of an operation, given the values of its operands."""

    def number(at: int) -> Num:
        return as_number(operands[at])

    def collection(at: int) -> Collection:
        return as_collection(operands[at])

    match op := node.op:
        case Op.AND | Op.OR | Op.IF | Op.OR_ELSE:
            raise AssertionError(f"`{op}` short-circuits, so `Scope.value` writes it")
        case Op.LAYER | Op.STACK | Op.UNSTACK:
            raise AssertionError(f"`{op}` works on a pile where it lies")
        case Op.SHAPE | Op.TURNED | Op.FLIPPED | Op.AREA | Op.PLACEMENTS:
            raise AssertionError(f"`{op}` needs the game's shapes, so `Scope.value` writes it")
        # Numbers
        case Op.ADD:
            return in_32_bits(number(0) + number(1))
        case Op.SUBTRACT:
            return in_32_bits(number(0) - number(1))
        case Op.MULTIPLY:
            return in_32_bits(number(0) * number(1))
        case Op.DIVIDE | Op.REMAINDER:
            code.check(number(1).ne(0))
            return in_32_bits(number(0) // number(1) if op is Op.DIVIDE else number(0) % number(1))
        case Op.ABS:
            return in_32_bits(number(0).max(-number(0)).known(0, 2**32))
        case Op.MIN:
            return number(0).min(number(1))
        case Op.MAX:
            return number(0).max(number(1))
        # Conditions
        case Op.EQUAL:
            return equal(*operands)
        case Op.LESS:
            return number(0) < number(1)
        case Op.AT_MOST:
            return number(0) <= number(1)
        case Op.NOT:
            return ~number(0)
        # Optionals, members and narrowing
        case Op.PRESENT:
            type = node.operands[0].type
            return collection(0).present() if isinstance(type, CollectionType) else number(0).ne(none_of(type))
        case Op.UNWRAP:
            if can_be(number(0), none_of(node.operands[0].type)):
                code.check(number(0).ne(none_of(node.operands[0].type)))
            return unwrapped(number(0), node.operands[0].type)
        case Op.FIT:
            return _fit(operands[0], node.type)
        case Op.INDEX:
            return number(0) + int(isinstance(node.operands[0].type, MemberType))
        case Op.MEMBER:
            last = scalar_of(node.type).high
            return number(0).within(1, last + 1).select((number(0) - 1).known(0, last), -1)
        # Making collections
        case Op.ITEMS:
            return _literal(code, node.type, operands, [code.num(1)] * len(operands))
        case Op.COUNTS:
            return _literal(code, node.type, operands[::2], operands[1::2])
        case Op.RANGE:
            code.need(number(1) - number(0) < MAX_ITEMS)
            return Interval(number(0), number(1)).at_most(MAX_ITEMS)
        case Op.CONVERT:
            return _convert(collection(0), node.type)
        case Op.PICKS:
            return Picks(collection(0), number(1), number(2))
        # Changing collections
        case Op.JOIN:
            return algebra.join(collection(0), collection(1), item_format(node.type))
        case Op.REMOVE | Op.TAKE:
            if op is Op.TAKE:
                code.check(collection(0).includes(collection(1)))
            return algebra.remove(collection(0), collection(1))
        case Op.INTERSECT:
            return algebra.intersect(collection(0), collection(1))
        case Op.SCALE:
            return algebra.scale(collection(0), number(1))
        case Op.WITH_COPIES:
            return algebra.with_copies(collection(0), number(1), number(2))
        case Op.WITH_ITEM:
            items = _list_with_index(collection(0), number(1))
            return algebra.with_item(items, number(1) - 1, operands[2], item_format(node.type))
        case Op.SLICE:
            return as_list(collection(0)).part(number(1) - 1, number(2))
        case Op.REVERSED:
            return algebra.reverse(collection(0))
        # Reading collections
        case Op.COUNT:
            return in_32_bits(collection(0).count())
        case Op.CONTAINS:
            return collection(0).contains(operands[1])
        case Op.INCLUDES:
            return collection(0).includes(collection(1))
        case Op.COPIES:
            return collection(0).copies(operands[1])
        case Op.ITEM:
            return _list_with_index(collection(0), number(1)).nth(number(1) - 1)
        case Op.LONGEST_LINE:
            return lines.longest_line(grid_of(node.operands[0].type), number(0), collection(1))
        case _:
            assert_never(op)


def grid_of(cell: Type) -> Grid:
    assert isinstance(cell, MemberType) and isinstance(cell.kind.layout, Grid)
    return cell.kind.layout


def _fit(value: Datum, type: Type) -> Datum:
    if isinstance(type, CollectionType):
        return algebra.fit(as_collection(value), lambda each: allows(type.item, each), type.capacity)
    number, bounds = as_number(value), scalar_of(type)
    number.code.check(allows(type, number))
    return number.known(bounds.low, bounds.high)


def _list_with_index(collection: Collection, index: Num) -> Collection:
    items = as_list(collection)
    items.code.check(index.within(1, items.length))
    return items


def _literal(code: FunctionBuilder, type: Type, items: Sequence[Datum], counts: Sequence[Datum]) -> Collection:
    assert isinstance(type, CollectionType)
    item = item_format(type)
    if isinstance(type.item, IntType) and isinstance(item, Scalar) and items:
        low, high = min(as_number(each).low for each in items), max(as_number(each).high for each in items)
        item = Scalar.compact(max(low, item.low), max(min(high, item.high), low, item.low))
    made = collector(code, type.shape, item)
    for each, copies in zip(items, map(as_number, counts), strict=True):
        code.check(copies >= 0)
        made.add(each, copies.known(0, HIGHEST))
    return made.finish()


def _convert(collection: Collection, type: Type) -> Collection:
    """The items in a type's shape. Numbers keep their known bounds, which may let them stay in registers."""
    assert isinstance(type, CollectionType)
    item, found = item_format(type), collection.item
    if isinstance(type.item, IntType) and isinstance(item, Scalar) and isinstance(found, Scalar):
        low = max(found.low, item.low)
        item = Scalar.compact(low, max(low, min(found.high, item.high)))
    return convert(collection, type.shape, item)
