"""A closure for each `Op`. Throughout, `s` is the state and `v` the frame of variables."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, assert_never

from rulewright.graph import polyominoes
from rulewright.graph.expressions import Constant, Local, Op, Operation
from rulewright.graph.types import (
    HIGHEST,
    LOWEST,
    CollectionType,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Shape,
    Type,
    Value,
    kind_named,
    required,
    values_of,
)
from rulewright.graph.values import clipped, show_briefly, size
from rulewright.interpreter import collections as c
from rulewright.interpreter import piles
from rulewright.interpreter.closures import Closure, Frame, OperationError, State, fault

if TYPE_CHECKING:
    from rulewright.interpreter.evaluator import Evaluator

Function = Callable[..., Value]

_LARGE = 32  # Work on a collection with more items than this is metered.
# New objects cost memory as well as time.
_WORK_FOR_AN_ITEM = {Op.PICKS: 25, Op.PLACEMENTS: 4, Op.RANGE: 8, Op.CONTAINS: 1 / 8}

MAKERS: dict[Shape, Function] = {Shape.SET: c.make_set, Shape.BAG: c.make_bag, Shape.LIST: c.make_list}

_JOINERS: dict[Shape, Function] = {Shape.SET: c.join_sets, Shape.BAG: c.join_bags, Shape.LIST: c.join_lists}
_REMOVERS: dict[Shape, Function] = {Shape.SET: c.remove_items, Shape.BAG: c.remove_bags, Shape.LIST: c.remove_items}


def operation(evaluator: Evaluator, node: Operation) -> Closure:
    operands = [evaluator.expression(operand) for operand in node.operands]
    if quick := _quick_collection(evaluator, node, operands):
        return quick
    first = node.operands[0].type if node.operands else node.type
    is_bag = isinstance(first, CollectionType) and first.shape is Shape.BAG
    function: Function
    match node.op:
        # Single values
        case Op.ADD:
            return _arithmetic(node, operator.add, "+", *operands)
        case Op.SUBTRACT:
            return _arithmetic(node, operator.sub, "-", *operands)
        case Op.MULTIPLY:
            return _arithmetic(node, operator.mul, "*", *operands)
        case Op.DIVIDE:
            return _arithmetic(node, operator.floordiv, "//", *operands)
        case Op.REMAINDER:
            return _arithmetic(node, operator.mod, "%", *operands)
        case Op.ABS:
            return _absolute(node, *operands)
        case Op.MIN | Op.MAX:
            return _of_two_values(node, min if node.op is Op.MIN else max, *operands)
        case Op.LESS | Op.AT_MOST:
            return _of_two_values(node, operator.lt if node.op is Op.LESS else operator.le, *operands)
        case Op.EQUAL if not isinstance(first, CollectionType):
            return _of_two_values(node, operator.eq, *operands)
        case Op.NOT:
            (a,) = operands
            return lambda s, v: not a(s, v)
        case Op.AND:
            a, b = operands
            return lambda s, v: a(s, v) and b(s, v)
        case Op.OR:
            a, b = operands
            return lambda s, v: a(s, v) or b(s, v)
        case Op.IF:
            condition, a, b = operands
            return lambda s, v: a(s, v) if condition(s, v) else b(s, v)
        case Op.OR_ELSE:
            a, b = operands
            return lambda s, v: b(s, v) if (value := a(s, v)) is None else value
        case Op.PRESENT:
            (a,) = operands
            if isinstance(first, CollectionType):
                return lambda s, v: bool(a(s, v))
            return lambda s, v: a(s, v) is not None
        case Op.UNWRAP:
            return _unwrap(node, *operands)
        case Op.INDEX:
            (a,) = operands
            return a if isinstance(first, MemberType) else lambda s, v: int(a(s, v))
        case Op.MEMBER:
            (a,), members = operands, len(values_of(required(node.type)) or ())
            return lambda s, v: index if 1 <= (index := a(s, v)) <= members else None
        case Op.FIT if isinstance(bounds := required(node.type), IntType):
            return _fit_number(node, operands[0], bounds)
        case Op.COPIES:
            a, b = operands
            return lambda s, v: a(s, v).get(b(s, v), 0)
        case Op.TURNED | Op.FLIPPED | Op.AREA:
            (a,), of_shape = operands, polyominoes.FUNCTIONS[node.op]
            return lambda s, v: of_shape(a(s, v))
        case Op.SHAPE:
            function = _drawn_shape
        # Collections, whose work is metered
        case Op.EQUAL:
            function = operator.eq
        case Op.FIT:
            function = _fit_collection(_collection(first), _collection(node.type))
        case Op.ITEMS:
            function = partial(_of_items, MAKERS[_shape(node.type)])
        case Op.COUNTS:
            function = _of_counts
        case Op.RANGE:
            function = c.make_range
        case Op.CONVERT if is_bag:
            function = c.bag_to_list if _shape(node.type) is Shape.LIST else tuple
        case Op.CONVERT:
            function = MAKERS[_shape(node.type)]
        case Op.PICKS:
            function = c.picks
        case Op.JOIN:
            function = _JOINERS[_shape(first)]
        case Op.REMOVE:
            function = _REMOVERS[_shape(first)]
        case Op.TAKE:
            function = _take(node, _collection(first))
        case Op.INTERSECT:
            function = c.intersect_bags if is_bag else c.intersect_items
        case Op.SCALE:
            function = c.scale
        case Op.WITH_COPIES:
            function = c.with_copies
        case Op.WITH_ITEM:
            function = c.with_item
        case Op.SLICE:
            function = c.part_of
        case Op.REVERSED:
            function = operator.itemgetter(slice(None, None, -1))
        case Op.COUNT:
            function = size
        case Op.CONTAINS:
            function = operator.contains
        case Op.INCLUDES:
            function = c.includes_bags if is_bag else c.includes_items
        case Op.ITEM:
            function = c.item_at
        case Op.LONGEST_LINE:
            assert isinstance(first, MemberType)
            function = first.kind.topology.longest_line
        case Op.LAYER:
            function = piles.layer
        case Op.STACK:
            function = partial(piles.stack, _collection(first), _collection(node.operands[1].type))
        case Op.UNSTACK:
            function = partial(piles.unstack, _collection(first))
        case Op.PLACEMENTS:
            board = kind_named(first)
            assert board
            function = partial(_placements, board)
        case _:
            assert_never(node.op)
    return _metered(evaluator, node, function, operands)


def _arithmetic(node: Operation, function: Function, sign: str, left: Closure, right: Closure) -> Closure:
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


def _collection(type: Type) -> CollectionType:
    assert isinstance(type, CollectionType)
    return type


def _shape(type: Type) -> Shape:
    return _collection(type).shape


def _of_items(make: Function, *items: Value) -> Value:
    return make(items)


def _of_counts(*flat: Value) -> Value:
    return c.bag_of_counts(zip(flat[::2], flat[1::2], strict=True))


def _drawn_shape(text: str) -> str:
    try:
        return polyominoes.read(text)
    except polyominoes.NotAShape as why:
        raise OperationError("bad-shape", f'"{clipped(text, 40)}" is not a shape: {why}') from None


def _placements(board: Kind, cells: Value, shape: str) -> Value:
    if polyominoes.too_many_placements(board.topology, shape):
        raise OperationError("too-many-items", "there are too many placements to list")
    return tuple(filter(frozenset(cells).issuperset, polyominoes.placements(board.topology, shape)))


def _take(node: Operation, type: CollectionType) -> Function:
    remove = _REMOVERS[type.shape]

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
