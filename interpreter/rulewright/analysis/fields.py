"""Options, and the fields of the state."""

from attrs import evolve

from rulewright.analysis import piece_kinds, piles, routines, type_names
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, reshape
from rulewright.analysis.errors import duplicate, error, too_large
from rulewright.analysis.program import MIN_CAPACITY, Program, state_size
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.game import Option, Secret
from rulewright.graph.types import (
    MAX_MEMBERS,
    POLYOMINO,
    TEXT,
    CollectionType,
    MemberType,
    Shape,
    Type,
    Value,
    is_pile,
    item_of,
    required,
    unlayered,
    values_of,
)
from rulewright.graph.values import axis_keys, size
from rulewright.syntax import tree

MAX_FIELDS = 1_000
MAX_STATE = 2_000_000
SETTING = "setting"
"""The name of the source of a value that a caller gave."""


def make_option(program: Program, declared: tree.Option) -> Option:
    context = Context(program)
    type = type_names.resolve(context, declared.type)
    if declared.default.span.file == SETTING and isinstance(type, CollectionType):
        # A caller's array may stand for a set or a bag.
        given = reshape(context.collection(declared.default, type)[0], type.shape)
        value = context.evaluate(convert(given, type))
    else:
        value = context.constant(declared.default, type)
    program.refer(declared.name.span, declared.name.span, type)
    return Option(declared.name.name, type, value, declared.doc, declared.name.span)


def make_field(program: Program, declared: tree.State) -> Field:
    context, name = Context(program), declared.name
    axes: list[Axis] = []
    owner = None
    if declared.owner:
        owner_type = type_names.resolve(context, declared.owner)
        if not isinstance(owner_type, MemberType):
            raise error("bad-type", f"`{owner_type}` is not a kind, so it has no fields", declared.owner.span)
        owner = owner_type.kind
        if (column := program.columns(owner).get(name.name)) and column.span:
            raise duplicate(f"{owner.name} already has a column `{name.name}`", name.span, column.span)
        axes.append(owner_type)
    if declared.index:
        axes.append(type_names.axis(context, declared.index))
    stated = type_names.of_field(context, declared.type)
    type, sized = _storable(stated, declared.type), isinstance(stated, CollectionType) and stated.capacity is not None
    if isinstance(type, CollectionType) and type.layered and not sized:
        type = _with_room(context, declared, axes, type)
    if state_size(tuple(axes), type) > MAX_STATE:
        raise too_large(f"`{name.name}` holds too many values", MAX_STATE, name.span)
    program.refer(name.span, name.span, type)
    piece_kinds.check_field(declared, type)
    initial = _initial(context, declared, axes, type)
    field = Field(name.name, owner, tuple(axes), type, initial, declared.doc, name.span, sized)
    piece_kinds.check_initial(declared, field)
    return field


def _storable(type: Type, node: tree.Type) -> Type:
    if required(item_of(type)) == TEXT:
        raise error("bad-type", "a field cannot hold text", node.span, "use a kind, with a column of text")
    if required(item_of(type)) == POLYOMINO:
        hint = "hold a member of a kind that has a column of shapes, or the set of cells that one covers"
        raise error("bad-type", "a field cannot hold a shape, which is a constant", node.span, hint)
    if not isinstance(type, CollectionType) or (type.capacity is not None and not type.layered):
        return type
    values = values_of(type.item)
    if values is not None:
        return evolve(type, capacity=len(values)) if type.shape is Shape.LIST else type
    if type.shape is Shape.LIST:
        raise error("bad-type", f"a list of {type.item} needs a size", node.span, "add `max 10`, say")
    shape = "pile" if type.layered else type.shape
    message = f"a field's {shape} holds members of a kind, or of a range of at most {MAX_MEMBERS:,} numbers"
    raise error("bad-type", message, node.span, f"write `{shape} of 0..99`, say")


def _with_room(context: Context, declared: tree.State, axes: list[Axis], pile: CollectionType) -> CollectionType:
    """A pile's type with the `max` that it does not state."""
    roomy = evolve(pile, capacity=MAX_MEMBERS)
    starts = _initial(context, declared, axes[:1], roomy)
    sizes = map(size, starts if axes else [starts])
    return evolve(pile, capacity=max(MIN_CAPACITY, len(values_of(pile.item) or ()), *sizes))


def _initial(context: Context, declared: tree.State, axes: list[Axis], type: Type) -> Value:
    if declared.initial is None:
        default = type_names.default_value(type, f"`{declared.name.name}`", declared.name.span)
        return _repeated(default, axes)
    me = context.variables.new("self", axes[0]) if axes else None
    context = context.bind("self", me, declared.name.span) if me else context
    if is_pile(type):
        contents, span = context.settled(declared.initial, unlayered(type)), declared.initial.span
        value = piles.stacked(piles.empty(type, span), contents, "top", span)
    else:
        value = context.value(declared.initial, type)
    value_for = context.program.constants.function(context.variables, value, me)
    return tuple(_repeated(value_for(key), axes[1:]) for key in axis_keys(axes[0])) if axes else value_for(None)


def _repeated(value: Value, axes: list[Axis]) -> Value:
    for axis in reversed(axes):
        value = (value,) * len(axis_keys(axis))
    return value


def make_secret(program: Program, declared: tree.State) -> Secret | None:
    if not declared.seen_by:
        return None
    context, field = Context(program), program.field(declared)
    if field.axes:
        context = context.bind("self", context.variables.new("self", field.axes[0]), field.span)
    name = f"{field.full_name} seen by"
    viewers = piece_kinds.guarded_viewers(context, field, context.players(declared.seen_by))
    return Secret(field, routines.formula(context, name, len(field.axes[:1]), viewers))
