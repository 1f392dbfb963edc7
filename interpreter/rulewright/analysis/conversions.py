"""How types relate, and the nodes that make a value of one type into another."""

from collections.abc import Sequence
from itertools import permutations

from attrs import evolve

from rulewright.analysis.errors import CompileError, error
from rulewright.analysis.polyominoes import as_shape
from rulewright.diagnostics import Label, Problem, Span
from rulewright.graph.expressions import Expression, Op, Operation
from rulewright.graph.types import (
    BOOL,
    INT,
    POLYOMINO,
    TEXT,
    BoolType,
    CollectionType,
    Grid,
    IntType,
    MemberType,
    OptionalType,
    PolyominoType,
    Shape,
    TextType,
    Type,
    item_of,
    kind_named,
    required,
    values_of,
)


def operation(op: Op, *operands: Expression, type: Type, span: Span) -> Operation:
    return Operation(op, operands, type=type, span=span)


def optional(type: Type) -> Type:
    return type if isinstance(type, OptionalType) else OptionalType(type)


def is_nested(type: Type) -> bool:
    return isinstance(type, CollectionType) and isinstance(type.item, CollectionType)


def widest(type: Type) -> Type:
    """The type with no bounds on its numbers or its size."""
    match type:
        case IntType():
            return INT
        case OptionalType(item):
            return OptionalType(widest(item))
        case CollectionType(shape, item):
            return CollectionType(shape, widest(item))
    return type


def most_items(type: CollectionType) -> int | None:
    if type.capacity is None and type.shape is Shape.SET and (values := values_of(type.item)) is not None:
        return len(values)
    return type.capacity


def shared(a: Type, b: Type) -> Type | None:
    """The narrowest type that both convert to."""
    if isinstance(a, CollectionType) and isinstance(b, CollectionType):
        item = shared(a.item, b.item)
        shapes = {a.shape, b.shape} - {Shape.SET} or {Shape.SET}
        if item is None or len(shapes) > 1:
            return None
        shape = shapes.pop()
        if shape is not Shape.LIST:
            return CollectionType(shape, required(item))
        sizes = most_items(a), most_items(b)
        return CollectionType(shape, item, None if sizes[0] is None or sizes[1] is None else max(sizes[0], sizes[1]))
    if isinstance(a, CollectionType) or isinstance(b, CollectionType):
        return None
    if isinstance(a, OptionalType) or isinstance(b, OptionalType):
        item = shared(required(a), required(b))
        return item and optional(item)
    if isinstance(a, IntType) and isinstance(b, IntType):
        return IntType(min(a.low, b.low), max(a.high, b.high))
    return a if a == b else None


def common_type(values: Sequence[Expression], where: str = "") -> Type:
    """The narrowest type that all the values convert to. `where` ends the hint of an error."""
    values = shapes_for_texts(values)
    type = values[0].type
    for value in values[1:]:
        wider = shared(type, value.type)
        if wider is None and text_origin(type) and not text_origin(value.type):
            raise mismatch(values[0], describe(value.type))
        if wider is None:
            raise mismatch(value, describe(type), f"as `{values[0].span.brief}` is{where}")
        type = wider
    return type


def shapes_for_texts(values: Sequence[Expression], hint: Type | None = None) -> list[Expression]:
    """The values, with each text as the shape that it draws if one of them, or the hint, is a shape."""
    if POLYOMINO not in (required(item_of(type)) for type in (hint or TEXT, *(each.type for each in values))):
        return list(values)
    return [convert(each, POLYOMINO) if each.type == TEXT else each for each in values]


def within(found: Type, wanted: Type) -> bool:
    """Whether every value of one type is, as it stands, a value of another."""
    match found, wanted:
        case CollectionType(), CollectionType():
            size = most_items(found)
            roomy = wanted.capacity is None or (size is not None and size <= wanted.capacity)
            return found.shape is wanted.shape and roomy and within(found.item, wanted.item)
        case _, OptionalType(item):
            return within(required(found), item)
        case IntType(), IntType():
            return wanted.low <= found.low and found.high <= wanted.high
    return found == wanted


def unwrap(value: Expression) -> Expression:
    if isinstance(value.type, OptionalType):
        return operation(Op.UNWRAP, value, type=value.type.item, span=value.span)
    return value


def reshape(collection: Expression, shape: Shape) -> Expression:
    type = collection.type
    assert isinstance(type, CollectionType)
    if type.shape is shape:
        return collection
    result = CollectionType(shape, type.item, most_items(type))
    if shape is not Shape.LIST:
        result = CollectionType(shape, countable(type.item, collection.span))
    return operation(Op.CONVERT, collection, type=result, span=collection.span)


def countable(item: Type, span: Span) -> Type:
    """The item type of a set or bag of such items."""
    if not isinstance(required(item), IntType | MemberType):
        raise error("wrong-type", f"a set or bag holds members or numbers, not {describe(item)}", span)
    return required(item)


def convert(value: Expression, wanted: Type, span: Span | None = None) -> Expression:
    """The value as a `wanted`. What only playing can tell is checked then, at `span`."""
    if required(wanted) == POLYOMINO and required(value.type) == TEXT:
        value = as_shape(unwrap(value))
    common = shared(value.type, wanted)
    if common is None or (isinstance(wanted, CollectionType) and shape_of(common) is not wanted.shape):
        raise mismatch(value, describe(wanted), _conversion_hint(value.type, wanted))
    if isinstance(wanted, CollectionType):
        value = reshape(value, wanted.shape)
    elif not isinstance(wanted, OptionalType):
        value = unwrap(value)
    return value if within(value.type, wanted) else operation(Op.FIT, value, type=wanted, span=span or value.span)


def shape_of(type: Type | None) -> Shape | None:
    return type.shape if isinstance(type, CollectionType) else None


def piece_hint(one: Type, other: Type) -> str | None:
    """Advice where a piece is taken for its card, or a card for a piece."""
    for piece, card in permutations((kind_named(one), kind_named(other))):
        if piece and piece.cards and piece.cards.kind is card:
            return f"a piece's `.{piece.cards.column}` is its {card.name}, and `make({piece.name}, ...)` makes a piece"
    return None


def _conversion_hint(found: Type, wanted: Type) -> str | None:
    shape = shape_of(wanted)
    if not shared(item_of(found), item_of(wanted)):
        if hint := piece_hint(found, wanted):
            return hint
        return "write `1 if ... else 0`" if found == BOOL and isinstance(wanted, IntType) else None
    if shape is None:
        return "write `none` for no one; `first(...)` gives one item of a collection"
    if shape_of(found) is None:
        return "put it in brackets: " + ("`[...]`" if shape is Shape.LIST else "`{...}`")
    return "write `[x for x in ...]`" if shape is Shape.LIST else f"write `{shape}(...)`"


def number(value: Expression) -> Expression:
    if not isinstance(required(value.type), IntType):
        hint = "`count(...)` tells how many" if isinstance(value.type, CollectionType | PolyominoType) else None
        raise mismatch(value, "a number", hint)
    return unwrap(value)


def ordinal(value: Expression) -> Expression:
    """A number, member or bool as the number that it sorts by."""
    match required(value.type):
        case BoolType():
            return operation(Op.INDEX, unwrap(value), type=IntType(0, 1), span=value.span)
        case MemberType(kind):
            return operation(Op.INDEX, unwrap(value), type=IntType(1, max(1, len(kind.members))), span=value.span)
        case IntType():
            return unwrap(value)
    raise mismatch(value, "a number, a member or a bool")


def truth(value: Expression) -> Expression:
    match value.type:
        case BoolType():
            return value
        case OptionalType(BoolType()):
            hint = "write `== true`, or `is not none`"
        case OptionalType() | CollectionType():
            return operation(Op.PRESENT, value, type=BOOL, span=value.span)
        case IntType():
            hint = "compare it with something, as in `> 0`"
        case _:
            hint = "compare it with something; it is never none"
    raise mismatch(value, "a condition", hint)


def singleton(item: Expression, shape: Shape) -> Expression:
    type = CollectionType(shape, item.type, 1)
    if shape is not Shape.LIST:
        type = CollectionType(shape, countable(item.type, item.span))
    return operation(Op.ITEMS, item, type=type, span=item.span)


def unsized(type: Type) -> Type:
    return evolve(type, capacity=None) if isinstance(type, CollectionType) else type


def describe(type: Type) -> str:
    match type:
        case IntType():
            return "a number"
        case BoolType():
            return "true or false"
        case PolyominoType():
            return "a shape"
        case TextType():
            return "text"
        case OptionalType(item):
            return f"{describe(item)} or none"
        case CollectionType(shape, item):
            plural = {"int": "numbers", "int?": "numbers or none"}.get(str(widest(item)), str(item))
            return f"a {shape} of {_parts(type) if is_nested(type) else plural}"
    return f"{'an' if str(type)[0] in 'AEIOU' else 'a'} {type}"


def text_origin(type: Type) -> Problem | None:
    """Why a spreadsheet's column is text, if this is the type of that column or a collection of it."""
    item = required(item_of(type))
    return item.origin if isinstance(item, TextType) else None


def mismatch(found: Expression, wanted: str, hint: str | None = None) -> CompileError:
    if problem := text_origin(found.type):
        return CompileError(evolve(problem, related=(Label(found.span, f"but {wanted} is needed here"),)))
    message = f"{wanted} is needed here, but `{found.span.brief}` is {describe(found.type)}"
    return error("wrong-type", message, found.span, hint)


def _parts(type: Type) -> str:
    """What a list of collections is called."""
    kind = kind_named(item_of(type))
    return "picks or placements" if kind and isinstance(kind.layout, Grid) else "picks"


def misused_picks(type: Type, span: Span) -> CompileError:
    return error("wrong-type", f"{_parts(type)} can only be ranged over or counted", span)
