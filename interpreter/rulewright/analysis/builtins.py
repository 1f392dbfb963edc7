"""The built-in functions. Each checks its arguments and says what it means in the graph's own operations."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from attrs import evolve

from rulewright.analysis import conversions, literals
from rulewright.analysis.arithmetic import absolute, calculate, integer
from rulewright.analysis.conversions import mismatch, operation, optional, ordinal, reshape, unwrap
from rulewright.analysis.errors import CompileError, each, mistake
from rulewright.diagnostics import counted
from rulewright.graph.expressions import Clause, Comprehension, Constant, Expression, Fold, Local, Lookup, Op, Region
from rulewright.graph.types import (
    BOOL,
    COUNT,
    HIGHEST,
    INT,
    CollectionType,
    Grid,
    IntType,
    Kind,
    MemberType,
    Shape,
    Type,
    item_of,
    required,
)
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.context import Context

Builtin = Callable[["Context", tree.Call, Type | None], Expression]

BUILTINS: dict[str, Builtin] = {}

_MAX_ROTATIONS = 100  # `starting` is a table for a kind up to this size.


def builtin(*usages: str) -> Callable[[Builtin], Builtin]:
    """Registers a function under each way to call it, such as `abs(n)`. `...` is any number of further arguments."""

    def register(function: Builtin) -> Builtin:
        def checked(context: Context, call: tree.Call, hint: Type | None) -> Expression:
            ways = [usage for usage in usages if usage.startswith(f"{call.function.name}(")]
            given = len(call.arguments)
            if not any(given == way.count(",") + 1 or (given and "..." in way) for way in ways):
                message = f"`{call.function.name}` cannot take {counted(given, 'value')}"
                raise mistake("wrong-arguments", message, call.span, f"write `{'` or `'.join(ways)}`")
            return evolve(function(context, call, hint), span=call.span)

        BUILTINS.update({usage.partition("(")[0]: checked for usage in usages})
        return function

    return register


def _folded(
    context: Context, call: tree.Call, fold: Fold, element: Callable[[Expression], Expression], hint: Type | None = None
) -> Comprehension:
    """A fold over a collection or a bare comprehension. Its type is its element's, for the caller to change."""
    (argument,) = call.arguments
    if isinstance(argument, tree.Comprehension) and not argument.bracket:

        def checked(inner: Context) -> Expression:
            return element(inner.check(argument.element, hint) if hint else inner.settled(argument.element))

        _, clauses, item, keys = literals.ranging(context, argument, checked)
        return Comprehension(fold, clauses, item, None, keys, type=item.type, span=call.span)
    source, type = context.collection(argument, hint)
    variable = context.variables.new("", type.item)
    try:
        item = element(Local(variable, type=type.item, span=argument.span))
    except CompileError:
        name, advice = call.function.name, f"write `{call.function.name}(... for x in {argument.span.brief})`"
        raise mistake(
            "wrong-type", f"`{name}` cannot take {conversions.describe(type)}", argument.span, advice
        ) from None
    return Comprehension(fold, (Clause(variable, source, None),), item, type=item.type, span=call.span)


@builtin("count(collection)")
def _count(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,) = call.arguments
    if isinstance(argument, tree.Comprehension) and not argument.bracket:
        folded = _folded(context, call, Fold.COUNT, lambda item: item)
        most = literals.most_passes(folded.clauses)
        return evolve(folded, type=IntType(0, HIGHEST if most is None else most))
    collection, type = literals.loop_source(context, argument)
    most = conversions.most_items(type)
    return operation(Op.COUNT, collection, type=IntType(0, HIGHEST if most is None else most), span=call.span)


@builtin("sum(numbers)")
def _sum(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    total = _folded(context, call, Fold.SUM, conversions.number, INT)
    return evolve(total, type=COUNT if conversions.within(total.type, COUNT) else INT)


@builtin("any(conditions)", "all(conditions)")
def _any_or_all(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,) = call.arguments
    if literals.is_untyped(argument):
        return Constant(call.function.name == "all", type=BOOL, span=call.span)
    return _folded(context, call, Fold(call.function.name), conversions.truth)


@builtin("abs(number)")
def _abs(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    return absolute(context.number(call.arguments[0]), call.span)


def _ordered(value: Expression) -> Expression:
    if not isinstance(required(value.type), IntType | MemberType):
        raise mismatch(value, "a number or a member")
    return unwrap(value)


@builtin("min(collection)", "min(a, b, ...)", "max(collection)", "max(a, b, ...)")
def _extreme(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    hint = hint and item_of(hint)
    if len(call.arguments) == 1:
        found = _folded(context, call, Fold(call.function.name), _ordered, hint)
        return evolve(found, type=optional(found.type))
    op, values = Op(call.function.name), each(_ordered, context.alike(call.arguments, hint))
    type = literals.common_type(values)

    def among(values: list[Expression]) -> Expression:
        if len(values) == 1:
            return values[0]
        a, b = among(values[: len(values) // 2]), among(values[len(values) // 2 :])
        return (
            calculate(op, a, b, call.span)
            if isinstance(type, IntType)
            else operation(op, a, b, type=type, span=call.span)
        )

    return among(values)


@builtin("first(collection)", "last(collection)")
def _first_or_last(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    found = _folded(context, call, Fold(call.function.name), lambda item: item, hint and item_of(hint))
    return found if isinstance(found.type, CollectionType) else evolve(found, type=optional(found.type))


def _single_values(context: Context, node: tree.Expression, hint: Type | None) -> Expression:
    collection, type = context.collection(node, hint)
    if conversions.is_nested(type):
        raise mistake("wrong-type", "picks can only be ranged over or counted", node.span)
    return collection


@builtin("reversed(collection)")
def _reversed(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    items = reshape(_single_values(context, call.arguments[0], hint and item_of(hint)), Shape.LIST)
    return operation(Op.REVERSED, items, type=items.type, span=call.span)


@builtin("set(collection)", "bag(collection)")
def _set_or_bag(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,), shape = call.arguments, Shape(call.function.name)
    if isinstance(argument, tree.Comprehension) and not argument.bracket:
        return context.check(argument, CollectionType(shape, item_of(hint) if hint else INT))
    return reshape(_single_values(context, argument, hint and item_of(hint)), shape)


@builtin("leaders(x for x in collection by key)", "leader(x for x in collection by key)")
def _leaders(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,), name = call.arguments, call.function.name
    if not isinstance(argument, tree.Comprehension) or not argument.keys or argument.copies:
        message = f"`{name}` needs to know what to compare by"
        raise mistake("wrong-arguments", message, call.span, f"write `{name}(p for p in Player by p.points)`, say")
    bare = evolve(call, arguments=(evolve(argument, bracket=""),))
    found = _folded(context, bare, Fold(name), lambda item: item, hint and item_of(hint))
    item = conversions.countable(found.type, argument.element.span)
    return evolve(found, type=CollectionType(Shape.SET, item) if name == "leaders" else optional(item))


def _member(value: Expression) -> tuple[Expression, Kind]:
    type = required(value.type)
    if not isinstance(type, MemberType):
        raise mismatch(value, "a member of a kind")
    return unwrap(value), type.kind


@builtin("starting(member)")
def _starting(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    member, kind = _member(context.check(call.arguments[0], hint and item_of(hint)))
    span, size = call.span, len(kind.members)
    type = CollectionType(Shape.LIST, member.type, size)
    if size <= _MAX_ROTATIONS:
        return Lookup(context.program.geometry(kind, "starting", span), (member,), type=type, span=span)
    twice = Constant(context.program.every_member(kind) * 2, type=evolve(type, capacity=2 * size), span=span)
    last = calculate(Op.ADD, ordinal(member), integer(size - 1, span), span)
    return conversions.convert(operation(Op.SLICE, twice, ordinal(member), last, type=twice.type, span=span), type)


@builtin("picks(collection, size)")
def _picks(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    source, size = call.arguments
    collection, type = literals.loop_source(context, source)
    if type.shape is Shape.LIST:
        raise mismatch(collection, "a set or a bag", "write `bag(...)`")
    ends = (size.left, size.right) if isinstance(size, tree.Binary) and size.operator == ".." else (size, size)
    parts = CollectionType(Shape.LIST, conversions.unsized(type))
    return operation(Op.PICKS, collection, *each(context.number, ends), type=parts, span=call.span)


def _cell(value: Expression) -> tuple[Expression, Kind, Grid]:
    type = required(value.type)
    if not isinstance(type, MemberType) or not isinstance(type.kind.layout, Grid):
        raise mismatch(value, "a cell of a board")
    return unwrap(value), type.kind, type.kind.layout


@builtin("step(cell, direction)", "ray(cell, direction)")
def _step_or_ray(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    cell, kind, _ = _cell(context.check(call.arguments[0], hint and item_of(hint)))
    direction = context.value(call.arguments[1], MemberType(context.program.directions))
    table = context.program.geometry(kind, call.function.name, call.span)
    return Lookup(table, (cell, direction), type=table.type, span=call.span)


@builtin("longest_line(cell, cells)")
def _longest_line(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, cells = context.alike(call.arguments)
    cell, _, grid = _cell(first)
    within = conversions.convert(cells, CollectionType(Shape.SET, cell.type))
    return operation(Op.LONGEST_LINE, cell, within, type=IntType(0, max(grid.columns, grid.rows)), span=call.span)


@builtin("region(start, within)", "region(start, within, rule)")
def _region(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, members = context.alike(call.arguments[:2], hint and item_of(hint))
    start, _ = _member(first)
    type = CollectionType(Shape.SET, start.type)
    span = call.arguments[-1].span if len(call.arguments) == 3 else call.span
    variable = context.variables.new("", start.type)
    here = tree.Name("(member)", span=span)
    match call.arguments[2:]:
        case []:
            neighbours: tree.Expression = tree.Attribute(here, tree.Name("neighbours", span=span), span=span)
        case [tree.Name() as rule]:
            neighbours = tree.Call(rule, (here,), span=span)
        case [tree.Call(rule, arguments)]:
            neighbours = tree.Call(rule, (*arguments, here), span=span)
        case _:
            raise mistake("wrong-arguments", "this must name a rule that gives a member's neighbours", span)
    adjacent = context.bind(here.name, variable, span).settled(neighbours, type)
    if isinstance(adjacent.type, CollectionType) and not conversions.is_nested(adjacent.type):
        adjacent = reshape(adjacent, Shape.SET)
    within, adjacent = conversions.convert(members, type), conversions.convert(adjacent, type)
    return Region(start, within, variable, adjacent, type=type, span=call.span)
