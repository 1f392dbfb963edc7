"""Unary, binary and conditional operators."""

from rulewright.analysis.arithmetic import bounds, calculate, integer
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import (
    common_type,
    convert,
    describe,
    is_nested,
    mismatch,
    misused_picks,
    number,
    operation,
    optional,
    piece_hint,
    reshape,
    shared,
    singleton,
    truth,
    unwrap,
)
from rulewright.analysis.errors import Ambiguous, CompileError, error, try_each
from rulewright.analysis.literals import refuse_added_none
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Failure, Op
from rulewright.graph.types import (
    BOOL,
    INT,
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    TextType,
    Type,
    item_of,
    required,
)
from rulewright.syntax import tree
from rulewright.syntax.walk import is_set_or_bag, is_untyped

_ON_NUMBERS = {"+": Op.ADD, "-": Op.SUBTRACT, "*": Op.MULTIPLY, "//": Op.DIVIDE, "%": Op.REMAINDER}
_ON_COLLECTIONS = {"+": Op.JOIN, "-": Op.REMOVE, "&": Op.INTERSECT}


def boolean(op: Op, *operands: Expression, span: Span) -> Expression:
    return operation(op, *operands, type=BOOL, span=span)


def checked(condition: Expression, value: Expression, failure: Failure) -> Expression:
    return operation(Op.IF, condition, value, failure, type=failure.type, span=failure.span)


def unary(context: Context, node: tree.Unary) -> Expression:
    if node.operator == "-":
        return calculate(Op.SUBTRACT, integer(0, node.span), context.number(node.operand), node.span)
    if node.operator == "not":
        return boolean(Op.NOT, context.condition(node.operand), span=node.span)
    operand = context.settled(node.operand)
    if isinstance(operand.type, CollectionType):
        raise mismatch(operand, "a single value", "a collection is never none; `not` tells whether it is empty")
    if isinstance(operand.type, OptionalType):
        present = boolean(Op.PRESENT, operand, span=node.span)
    else:
        none = Constant(None, type=optional(operand.type), span=node.span)
        present = boolean(Op.NOT, boolean(Op.EQUAL, operand, none, span=node.span), span=node.span)
    return boolean(Op.NOT, present, span=node.span) if node.operator == "is none" else present


def conditional(context: Context, node: tree.Conditional, hint: Type | None) -> Expression:
    condition = context.condition(node.condition)
    arms = context.unify([node.then, node.otherwise], hint)
    type = common_type(arms)
    return operation(Op.IF, condition, *(convert(arm, type) for arm in arms), type=type, span=node.span)


def binary(context: Context, node: tree.Binary, hint: Type | None) -> Expression:
    sides = (node.left, node.right)
    match node.operator:
        case "and":
            return boolean(Op.AND, *try_each(context.condition, sides), span=node.span)
        case "or":
            return _or(context, node, hint)
        case "..":
            low, high = try_each(context.number, sides)
            return number_range(low, high, node.span)
        case "//" | "%":
            return _calculate(node, *try_each(context.settled, sides))
        case "*":
            return _times(context, node, hint)
        case "+" | "-" | "&":
            left, right = context.unify(sides, hint)
            if node.operator == "+":
                refuse_added_none(context, left.type, node.right, node.span)
            if isinstance(left.type, CollectionType):
                return combine(_ON_COLLECTIONS[node.operator], left, right, node.span)
            if node.operator == "&":
                raise mismatch(left, "a collection", "write `and` to join conditions")
            if isinstance(right.type, CollectionType) and shared(left.type, right.type.item):
                raise mismatch(left, "a collection", f"write `{{{left.span.brief}}}` or `[{left.span.brief}]`")
            return _calculate(node, left, right)
    return _compare(node, *_compared(context, node))


def _calculate(node: tree.Binary, *sides: Expression) -> Expression:
    left, right = try_each(number, sides)
    return calculate(_ON_NUMBERS[node.operator], left, right, node.span)


def number_range(low: Expression, high: Expression, span: Span) -> Expression:
    item = IntType(bounds(low).low, max(bounds(low).low, bounds(high).high))
    return operation(Op.RANGE, low, high, type=CollectionType(Shape.SET, item), span=span)


def _or(context: Context, node: tree.Binary, hint: Type | None) -> Expression:
    left, right = context.unify([node.left, node.right], hint)
    if isinstance(left.type, OptionalType) and (type := shared(left.type.item, right.type)):
        return operation(Op.OR_ELSE, left, right, type=type, span=node.span)
    return boolean(Op.OR, *try_each(truth, (left, right)), span=node.span)


def _times(context: Context, node: tree.Binary, hint: Type | None) -> Expression:
    if is_set_or_bag(node.left) and not isinstance(hint, CollectionType):
        hint = CollectionType(Shape.BAG, INT)
    left = context.check(node.left, hint)
    right = context.settled(node.right)
    if isinstance(left.type, CollectionType) and left.type.shape is not Shape.LIST:
        bag = CollectionType(Shape.BAG, left.type.item)
        return operation(Op.SCALE, reshape(left, Shape.BAG), number(right), type=bag, span=node.span)
    return _calculate(node, left, right)


def as_collection(operand: Expression, beside: CollectionType, shape: Shape) -> Expression:
    """The right side of a collection operation, which may be one item, in a given shape."""
    if is_nested(beside) or is_nested(operand.type):
        raise misused_picks(beside if is_nested(beside) else operand.type, operand.span)
    if not shared(item_of(operand.type), beside.item):
        wanted = f"{describe(required(beside.item))} or a collection of them"
        raise mismatch(operand, wanted, piece_hint(operand.type, beside))
    return reshape(operand, shape) if isinstance(operand.type, CollectionType) else singleton(operand, shape)


def combine(op: Op, left: Expression, right: Expression, span: Span) -> Expression:
    type = left.type
    assert isinstance(type, CollectionType)
    may_repeat = isinstance(right.type, CollectionType) and right.type.shape is not Shape.SET
    if op is Op.TAKE and type.shape is Shape.SET and may_repeat:
        # Two copies of an item cannot be taken from a set, so they must not become one first.
        return reshape(combine(op, reshape(left, Shape.BAG), right, span), Shape.SET)
    right = as_collection(right, type, type.shape)
    if op is Op.JOIN:
        assert isinstance(right.type, CollectionType)
        sizes = (type.capacity, right.type.capacity)
        capacity = None if sizes[0] is None or sizes[1] is None else sizes[0] + sizes[1]
        type = CollectionType(type.shape, shared(type.item, right.type.item) or type.item, capacity)
    return operation(op, left, right, type=type, span=span)


def includes(whole: Expression, part: Expression, span: Span) -> Expression:
    """Whether a collection has all of another, or one item."""
    assert isinstance(whole.type, CollectionType)
    shapes = {side.type.shape for side in (whole, part) if isinstance(side.type, CollectionType)}
    shape = shapes.pop() if len(shapes) == 1 else Shape.BAG if Shape.BAG in shapes else Shape.LIST
    part = as_collection(part, whole.type, shape)
    return boolean(Op.INCLUDES, reshape(whole, shape), part, span=span)


def _compared(context: Context, node: tree.Binary) -> list[Expression]:
    sides = (node.left, node.right)
    try:
        left, right = context.unify(sides)
        return [left, context.as_copies(node.right, right) if node.operator.endswith("in") else right]
    except Ambiguous as failure:
        if all(map(is_untyped, sides)):
            return context.unify(sides, INT)
        raise CompileError(*failure.problems) from None


def _compare(node: tree.Binary, left: Expression, right: Expression) -> Expression:
    span = node.span
    match node.operator:
        case "==":
            return _equal(left, right, span)
        case "!=":
            return boolean(Op.NOT, _equal(left, right, span), span=span)
        case "in":
            return _contains(right, left, span)
        case "not in":
            return boolean(Op.NOT, _contains(right, left, span), span=span)
    if node.operator.startswith(">"):
        left, right = right, left
    if isinstance(left.type, CollectionType) and isinstance(right.type, CollectionType):
        if not node.operator.endswith("="):
            hint = f"`{node.operator}=` tests containment, and `count(...)` gives a size"
            raise error("wrong-type", f"`{node.operator}` does not compare collections", span, hint)
        return includes(right, left, span)
    if not isinstance(required(left.type), MemberType) or not shared(left.type, right.type):
        left, right = _same_order(left, right)
    return boolean(Op.AT_MOST if node.operator.endswith("=") else Op.LESS, unwrap(left), unwrap(right), span=span)


def _same_order(left: Expression, right: Expression) -> list[Expression]:
    for one, other in ((left, right), (right, left)):
        if isinstance(one.type, TextType) and isinstance(other.type, CollectionType):
            raise mismatch(one, describe(other.type))
    if isinstance(required(left.type), MemberType) and not isinstance(right.type, TextType):
        raise mismatch(right, describe(required(left.type)), "`.index` gives a member's number")
    return try_each(number, (left, right))


def _equal(left: Expression, right: Expression, span: Span) -> Expression:
    type = shared(left.type, right.type)
    if type is None or is_nested(type):
        if isinstance(left.type, TextType):
            left, right = right, left
        is_among = isinstance(right.type, CollectionType) and left.type == right.type.item
        hint = "`in` tells whether it is one of them" if is_among else f"to compare with `{left.span.brief}`"
        raise mismatch(right, describe(left.type), piece_hint(left.type, right.type) or hint)
    if isinstance(type, CollectionType):
        left, right = reshape(left, type.shape), reshape(right, type.shape)
    return boolean(Op.EQUAL, left, right, span=span)


def _contains(collection: Expression, item: Expression, span: Span) -> Expression:
    if not isinstance(collection.type, CollectionType):
        raise mismatch(collection, "a collection", "write `==` to compare with one value")
    if is_nested(collection.type):
        raise misused_picks(collection.type, collection.span)
    if isinstance(item.type, CollectionType) or not shared(item.type, collection.type.item):
        hint = "`<=` tests whether one collection is within another" if isinstance(item.type, CollectionType) else None
        raise mismatch(item, describe(required(collection.type.item)), piece_hint(item.type, collection.type) or hint)
    return boolean(Op.CONTAINS, collection, item, span=span)
