"""Types as a file writes them."""

from attrs import evolve

from rulewright.analysis.context import Context
from rulewright.analysis.conversions import countable, is_nested, most_items, optional
from rulewright.analysis.errors import error, too_large, try_each
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Axis
from rulewright.graph.types import (
    BOOL,
    COUNT,
    INT,
    MAX_MEMBERS,
    POLYOMINO,
    TEXT,
    CollectionType,
    IntType,
    MemberType,
    PolyominoType,
    Shape,
    Type,
    Value,
    values_of,
)
from rulewright.graph.values import Pile
from rulewright.syntax import tree

_PLAIN: dict[str, Type] = {"bool": BOOL, "int": INT, "count": COUNT, "text": TEXT, "shape": POLYOMINO}
_MAX_COUNTED = 1024  # A set or bag of numbers with no stated range is held item by item, if it spans more than this.


def resolve(context: Context, node: tree.Type, may_be_empty: bool = False) -> Type:
    match node:
        case tree.Name():
            return _named(context, node)
        case tree.Binary("..", first, last):
            low, high = try_each(lambda end: context.constant(end), (first, last))
            if high < low and not may_be_empty:
                raise error("bad-type", f"the range {low}..{high} has no values", node.span)
            return IntType(low, high)
        case tree.OptionalOf(item):
            return optional(_single(context, item, "only a single value can be none; a collection is just empty"))
        case tree.CollectionOf("list", item, capacity):
            type = _single(context, item, "a list holds single values, not other collections")
            return CollectionType(Shape.LIST, type, _capacity(context, "list", capacity) if capacity else None)
        case tree.CollectionOf("pile", item):
            hint = f"anywhere else a pile is a bag: write `bag of {item.span.brief}`"
            raise error("bad-type", "only a state or a field can be a pile", node.span, hint)
        case tree.CollectionOf(shape, item):
            return CollectionType(Shape(shape), _counted(context, shape, item))
    hint = (
        f"write `1..{node.span.brief}`"
        if isinstance(node, tree.Number)
        else "write a kind, `count`, `bool` or `1..6`, say"
    )
    raise error("bad-type", f"`{node.span.brief}` is not a type", node.span, hint)


def of_field(context: Context, node: tree.Type) -> Type:
    """The type that a state or a field states, which may be a pile."""
    if not isinstance(node, tree.CollectionOf) or node.shape != "pile":
        return resolve(context, node)
    item = _counted(context, node.shape, node.item)
    capacity = _capacity(context, node.shape, node.capacity) if node.capacity else None
    return CollectionType(Shape.BAG, item, capacity, layered=True)


def _counted(context: Context, shape: str, item: tree.Type) -> Type:
    type = resolve(context, item)
    if countable(type, item.span) != type:
        raise error("bad-type", f"a {shape} never holds none", item.span, "leave out the `?`")
    return type


def _named(context: Context, name: tree.Name) -> Type:
    if kind := context.program.kind_named(name):
        return MemberType(kind)
    if name.name in _PLAIN:
        return _PLAIN[name.name]
    outline = context.program.outline
    if (name.name in outline.names or name.name == "players") and not outline.may_be_broken(name.name):
        raise error("bad-type", f"`{name.name}` is not a type", name.span, f"did you mean `1..{name.name}`?")
    known = [*(kind.name.name for kind in outline.kinds()), "Player", "Direction", *_PLAIN]
    raise outline.unknown(name, f"there is no kind or type `{name.name}`", known)


def _single(context: Context, node: tree.Type, complaint: str) -> Type:
    type = resolve(context, node)
    if isinstance(type, CollectionType):
        raise error("bad-type", complaint, node.span)
    return type


def _capacity(context: Context, shape: str, node: tree.Expression) -> int:
    capacity: int = context.constant(node)
    if capacity < 0:
        raise error("bad-type", f"a {shape} cannot hold {capacity} items", node.span)
    if capacity > MAX_MEMBERS:
        raise too_large(f"a {shape} of {capacity:,} items is too long", MAX_MEMBERS, node.span)
    return capacity


def axis(context: Context, node: tree.Type) -> Axis:
    type = resolve(context, node, may_be_empty=True)
    if not isinstance(type, MemberType | IntType) or type in (INT, COUNT):
        raise error("bad-type", f"a kind or a range is needed here, not `{type}`", node.span)
    if values_of(type) is None:
        raise too_large(f"the range {type} has too many values", MAX_MEMBERS, node.span)
    return type


def default_value(type: Type, what: str, span: Span) -> Value:
    match type:
        case MemberType() | PolyominoType():
            hint = f"give it one, or make its type `{type}?`"
            raise error("no-default", f"{what} needs a value, as a {type} has no default", span, hint)
        case IntType(low, high):
            return 0 if low <= 0 <= high else low
        case CollectionType(layered=True):
            return Pile.of(())
        case CollectionType(shape):
            return {} if shape is Shape.BAG else ()
    return {BOOL: False, TEXT: ""}.get(type)


def held(type: Type, capacity: int, stated: bool = False) -> Type:
    """The type with the fixed size that it needs to outlast a step."""
    if not isinstance(type, CollectionType) or (stated and type.capacity is not None):
        return type
    if type.shape is Shape.LIST:
        most = most_items(type)
        # Placements have room for all that there can be.
        room = capacity if most is None else most if is_nested(type) else min(most, capacity)
        return CollectionType(Shape.LIST, held(type.item, capacity), room)
    values = values_of(type.item)
    if isinstance(type.item, MemberType) or (values is not None and (stated or len(values) <= _MAX_COUNTED)):
        return type
    return evolve(type, item=type.item if stated else INT, capacity=capacity)
