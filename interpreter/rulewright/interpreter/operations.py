"""A closure for each `Op`. Throughout, `s` is the state and `v` the frame of variables."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

from rulewright.graph.expressions import Constant, Local, Op, Operation
from rulewright.graph.types import (
    HIGHEST,
    LOWEST,
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    Type,
    Value,
    required,
    values_of,
)
from rulewright.graph.values import show_briefly, size
from rulewright.interpreter import collections as c
from rulewright.interpreter.closures import Closure, Frame, OperationError, State, fault

if TYPE_CHECKING:
    from rulewright.interpreter.evaluator import Evaluator

Function = Callable[..., Value]

_LARGE = 32  # Work on a collection with more items than this is metered.
_WORK_FOR_AN_ITEM = {Op.PICKS: 25, Op.RANGE: 8, Op.CONTAINS: 1 / 8}  # New objects cost memory as well as time.

MAKERS: dict[Shape, Function] = {Shape.SET: c.make_set, Shape.BAG: c.make_bag, Shape.LIST: c.make_list}

_ARITHMETIC: dict[Op, tuple[Function, str]] = {
    Op.ADD: (operator.add, "+"),
    Op.SUBTRACT: (operator.sub, "-"),
    Op.MULTIPLY: (operator.mul, "*"),
    Op.DIVIDE: (operator.floordiv, "//"),
    Op.REMAINDER: (operator.mod, "%"),
}
_ALWAYS_POSSIBLE: dict[Op, Function] = {
    Op.MIN: min,
    Op.MAX: max,
    Op.EQUAL: operator.eq,
    Op.LESS: operator.lt,
    Op.AT_MOST: operator.le,
}
_BY_SHAPE: dict[Op, dict[Shape, Function]] = {
    Op.JOIN: {Shape.SET: c.join_sets, Shape.BAG: c.join_bags, Shape.LIST: c.join_lists},
    Op.REMOVE: {Shape.SET: c.remove_items, Shape.BAG: c.remove_bags, Shape.LIST: c.remove_items},
    Op.INTERSECT: {Shape.SET: c.intersect_items, Shape.BAG: c.intersect_bags, Shape.LIST: c.intersect_items},
    Op.INCLUDES: {Shape.SET: c.includes_items, Shape.BAG: c.includes_bags, Shape.LIST: c.includes_items},
}
_ANY_SHAPE: dict[Op, Function] = {
    Op.COUNTS: lambda *flat: c.bag_of_counts(zip(flat[::2], flat[1::2], strict=True)),
    Op.RANGE: c.make_range,
    Op.PICKS: c.picks,
    Op.SCALE: c.scale,
    Op.WITH_COPIES: c.with_copies,
    Op.WITH_ITEM: c.with_item,
    Op.SLICE: c.part_of,
    Op.REVERSED: lambda items: items[::-1],
    Op.ITEM: c.item_at,
    Op.CONTAINS: operator.contains,
    Op.EQUAL: operator.eq,
}


def operation(evaluator: Evaluator, node: Operation) -> Closure:
    operands = [evaluator.expression(operand) for operand in node.operands]
    if node.op in _ARITHMETIC:
        return _arithmetic(node, *operands)
    return (
        _logic(node, operands)
        or _single_value(node, operands)
        or _quick_collection(evaluator, node, operands)
        or _metered(evaluator, node, _collection_function(node), operands)
    )


def _arithmetic(node: Operation, left: Closure, right: Closure) -> Closure:
    function, sign = _ARITHMETIC[node.op]
    bounds, divisor = node.type, node.operands[1].type
    assert isinstance(bounds, IntType) and isinstance(divisor, IntType)
    may_divide_by_zero = node.op in (Op.DIVIDE, Op.REMAINDER) and divisor.low <= 0 <= divisor.high
    if bounds.low > LOWEST and bounds.high < HIGHEST and not may_divide_by_zero:
        return _of_two_values(node, function, left, right)

    def calculate(s: State, v: Frame) -> Value:
        a, b = left(s, v), right(s, v)
        try:
            result = function(a, b)
        except ZeroDivisionError:
            raise fault("division-by-zero", f"{a} {sign} 0 divides by zero", node, v) from None
        if LOWEST <= result <= HIGHEST:
            return result
        raise fault("overflow", f"{a} {sign} {b} is {result}, which does not fit in 32 bits", node, v)

    return calculate


def _of_two_values(node: Operation, function: Function, a: Closure, b: Closure) -> Closure:
    match node.operands:
        case [Local(variable), Constant(right)]:
            slot = variable.slot
            return lambda s, v: function(v[slot], right)
        case [Local(variable), _]:
            slot = variable.slot
            return lambda s, v: function(v[slot], b(s, v))
        case [_, Constant(right)]:
            return lambda s, v: function(a(s, v), right)
        case [Constant(left), _]:
            return lambda s, v: function(left, b(s, v))
    return lambda s, v: function(a(s, v), b(s, v))


def _logic(node: Operation, operands: list[Closure]) -> Closure | None:
    match node.op, operands:
        case Op.NOT, [a]:
            return lambda s, v: not a(s, v)
        case Op.AND, [a, b]:
            return lambda s, v: a(s, v) and b(s, v)
        case Op.OR, [a, b]:
            return lambda s, v: a(s, v) or b(s, v)
        case Op.IF, [condition, a, b]:
            return lambda s, v: a(s, v) if condition(s, v) else b(s, v)
        case Op.OR_ELSE, [a, b]:
            return lambda s, v: b(s, v) if (value := a(s, v)) is None else value
        case Op.PRESENT, [a] if isinstance(node.operands[0].type, CollectionType):
            return lambda s, v: bool(a(s, v))
        case Op.PRESENT, [a]:
            return lambda s, v: a(s, v) is not None
    return None


def _single_value(node: Operation, operands: list[Closure]) -> Closure | None:
    match node.op, operands:
        case op, [a, b] if op in _ALWAYS_POSSIBLE and not isinstance(node.operands[0].type, CollectionType):
            return _of_two_values(node, _ALWAYS_POSSIBLE[op], a, b)
        case Op.INDEX, [a]:
            return a if isinstance(node.operands[0].type, MemberType) else lambda s, v: int(a(s, v))
        case Op.MEMBER, [a]:
            member = required(node.type)
            assert isinstance(member, MemberType)
            members = len(member.kind.members)
            return lambda s, v: index if 1 <= (index := a(s, v)) <= members else None
        case Op.UNWRAP, [a]:
            return _unwrap(node, a)
        case Op.ABS, [a]:
            return _absolute(node, a)
        case Op.FIT, [a] if isinstance(bounds := required(node.type), IntType):
            return _fit_number(node, a, bounds)
    return None


def _unwrap(node: Operation, operand: Closure) -> Closure:
    def unwrap(s: State, v: Frame) -> Value:
        if (value := operand(s, v)) is None:
            raise fault("none-used", f"`{node.span.brief}` is none here, but a value is needed", node, v)
        return value

    return unwrap


def _absolute(node: Operation, operand: Closure) -> Closure:
    def absolute(s: State, v: Frame) -> Value:
        if (value := abs(operand(s, v))) > HIGHEST:
            raise fault("overflow", f"{value} does not fit in 32 bits", node, v)
        return value

    return absolute


def _fit_number(node: Operation, operand: Closure, bounds: IntType) -> Closure:
    low, high, optional = bounds.low, bounds.high, isinstance(node.type, OptionalType)

    def fit(s: State, v: Frame) -> Value:
        value = operand(s, v)
        if optional if value is None else low <= value <= high:
            return value
        raise fault("outside-type", _outside(value, node.type), node, v)

    return fit


def _outside(value: Value, type: Type) -> str:
    if value is None:
        return f"none is outside the type `{type}`"
    return f"{value} is outside the type `{type}`" + (", which starts at 0" if str(type) == "count" else "")


def _quick_collection(evaluator: Evaluator, node: Operation, operands: list[Closure]) -> Closure | None:
    """A closure for an operation that cannot fail, and takes the same time however large the collection."""
    match node.op, operands, node.operands:
        case Op.COUNT, [a], [collection] if _shape(collection.type) is not Shape.BAG:
            return lambda s, v: len(a(s, v))
        case Op.COPIES, [a, _], [_, Constant(item)]:
            return lambda s, v: a(s, v).get(item, 0)
        case Op.COPIES, [a, b], _:
            return lambda s, v: a(s, v).get(b(s, v), 0)
        case Op.CONTAINS, [_, item], [Operation(Op.RANGE, ends), _]:
            low, high = map(evaluator.expression, ends)
            return lambda s, v: _between(low(s, v), high(s, v), item(s, v))
        case Op.CONTAINS, [_, item], [Constant(items), _]:
            hashed = frozenset(items)
            return lambda s, v: item(s, v) in hashed
        case Op.ITEMS, [item], _ if _shape(node.type) is Shape.SET:
            return lambda s, v: () if (value := item(s, v)) is None else (value,)
        case Op.ITEMS, [item], _ if _shape(node.type) is Shape.BAG:
            return lambda s, v: {} if (value := item(s, v)) is None else {value: 1}
        case Op.ITEMS, [item], _:
            return lambda s, v: (item(s, v),)
        case Op.CONTAINS, [a, b], [collection, _] if _is_short(collection.type):
            return lambda s, v: operator.contains(a(s, v), b(s, v))
    return None


def _is_short(type: Type) -> bool:
    """Whether looking for an item takes no time to speak of."""
    assert isinstance(type, CollectionType)
    most = len(values_of(type.item) or ()) if type.shape is Shape.SET else type.capacity
    return type.shape is Shape.BAG or (most is not None and 0 < most <= 8 * _LARGE)


def _between(low: int, high: int, item: int | None) -> bool:
    return item is not None and low <= item <= high


def _shape(type: Type) -> Shape:
    assert isinstance(type, CollectionType)
    return type.shape


def _collection_function(node: Operation) -> Function:
    if node.op in _ANY_SHAPE:
        return _ANY_SHAPE[node.op]
    if node.op is Op.ITEMS:
        make = MAKERS[_shape(node.type)]
        return lambda *items: make(items)
    first = node.operands[0].type
    match node.op, first, node.type:
        case Op.LONGEST_LINE, MemberType(kind), _:
            return kind.topology.longest_line
        case Op.COUNT, _, _:
            return size
        case Op.CONVERT, CollectionType(Shape.BAG), CollectionType(shape):
            return c.bag_to_list if shape is Shape.LIST else tuple
        case Op.CONVERT, _, CollectionType(shape):
            return MAKERS[shape]
        case Op.TAKE, CollectionType(), _:
            return _take(node, first)
        case Op.FIT, CollectionType(), CollectionType() as wanted:
            return _fit_collection(first, wanted)
    return _BY_SHAPE[node.op][_shape(first)]


def _take(node: Operation, type: CollectionType) -> Function:
    remove = _BY_SHAPE[Op.REMOVE][type.shape]

    def take(whole: Value, part: Value) -> Value:
        rest = remove(whole, part)
        if size(rest) != size(whole) - size(part):
            wanted, held = show_briefly(part, node.operands[1].type), show_briefly(whole, type)
            raise OperationError("not-there", f"cannot take {wanted} from {held}")
        return rest

    return take


def _fit_collection(found: CollectionType, wanted: CollectionType) -> Function:
    bounds = required(wanted.item)
    optional = isinstance(wanted.item, OptionalType)

    def fit(collection: Value) -> Value:
        if wanted.capacity is not None and size(collection) > wanted.capacity:
            message = f"{size(collection)} items do not fit in a {wanted.shape} that takes at most {wanted.capacity}"
            raise OperationError("too-many-items", f"{message}: {show_briefly(collection, found)}")
        if found.item != wanted.item:
            for item in collection:
                if (
                    not optional
                    if item is None
                    else isinstance(bounds, IntType) and not bounds.low <= item <= bounds.high
                ):
                    raise OperationError("outside-type", _outside(item, wanted.item))
        return collection

    return fit


def _metered(evaluator: Evaluator, node: Operation, function: Function, operands: list[Closure]) -> Closure:
    meter = evaluator.meter
    measured = [at for at, operand in enumerate(node.operands) if isinstance(operand.type, CollectionType)]
    rate = _WORK_FOR_AN_ITEM.get(node.op, 1)
    makes_collection = isinstance(node.type, CollectionType)

    def general(s: State, v: Frame) -> Value:
        values = []
        for operand in operands:
            values.append(operand(s, v))
        try:
            result = function(*values)
        except OperationError as error:
            raise fault(error.code, error.message, node, v) from None
        items = len(result) if makes_collection else 0
        for at in measured:
            items += len(values[at])
        if items > _LARGE:
            meter.spend(int(items * rate), node.span)
        return result

    if measured == [0, 1] and len(operands) == 2:
        left, right = operands

        def of_two(s: State, v: Frame) -> Value:
            a, b = left(s, v), right(s, v)
            if (items := len(a) + len(b)) > _LARGE:
                meter.spend(items, node.span)
            try:
                return function(a, b)
            except OperationError as error:
                raise fault(error.code, error.message, node, v) from None

        return of_two
    if node.op is Op.COUNT:
        (bag,) = operands

        def count_bag(s: State, v: Frame) -> Value:
            if len(items := bag(s, v)) > _LARGE:
                meter.spend(len(items) // 8, node.span)
            return sum(items.values())

        return count_bag
    return general
