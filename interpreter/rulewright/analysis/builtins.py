"""The built-in functions. Each checks its arguments and says what it means in the graph's own operations."""

from collections.abc import Callable

from attrs import evolve, frozen

from rulewright.analysis import conversions, literals
from rulewright.analysis.arithmetic import absolute, calculate, integer
from rulewright.analysis.boards import geometry
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import mismatch, misused_picks, operation, optional, ordinal, reshape, unwrap
from rulewright.analysis.errors import CompileError, error, try_each, unambiguous
from rulewright.analysis.polyominoes import looks_like_shape
from rulewright.diagnostics import counted
from rulewright.graph.expressions import Clause, Comprehension, Constant, Expression, Fold, Lookup, Op, Region
from rulewright.graph.polyominoes import MAX_WAYS
from rulewright.graph.types import (
    BOOL,
    COUNT,
    HIGHEST,
    INT,
    POLYOMINO,
    CollectionType,
    Grid,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Shape,
    Type,
    item_of,
    kind_of,
    required,
)
from rulewright.syntax import tree
from rulewright.syntax.walk import is_untyped

Compile = Callable[[Context, tree.Call, Type | None], Expression]

_MAX_ROTATIONS = 100  # `starting` is a table for a kind up to this size.


@frozen
class Overload:
    """One way to call a built-in function.

    In `usage`, `...` is any number of further arguments. Editors show `doc`, and a rulebook fills `phrase` with the
    arguments; with none it says "the name of a and b". A function of chance has no `compile`: its statement lowers it.
    """

    usage: str
    doc: str
    phrase: str = ""
    compile: Compile | None = None

    def takes(self, arguments: int) -> bool:
        return arguments == self.usage.count(",") + 1 or (arguments > 0 and "..." in self.usage)


BUILTINS: dict[str, tuple[Overload, ...]] = {
    "random": (
        Overload(
            "random(collection)",
            "One item, by chance. It must be the whole right side of a let, = or +=.",
            "a random one of {}",
        ),
    ),
    "draw": (
        Overload("draw(place)", "One item, by chance, which is taken out of the place.", "one drawn at random from {}"),
    ),
}


def builtin(usage: str, doc: str, phrase: str = "") -> Callable[[Compile], Compile]:
    """Declares an `Overload` that the decorated function compiles."""

    def register(function: Compile) -> Compile:
        name = usage.partition("(")[0]
        BUILTINS[name] = (Overload(usage, doc, phrase, function), *BUILTINS.get(name, ()))
        return function

    return register


def is_chance(node: tree.Expression) -> bool:
    """Whether it calls a function of chance, going by the name alone."""
    return isinstance(node, tree.Call) and any(not each.compile for each in BUILTINS.get(node.function.name, ()))


def compile_call(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    name, given = call.function.name, len(call.arguments)
    for overload in BUILTINS[name]:
        if overload.compile and overload.takes(given):
            return evolve(overload.compile(context, call, hint), span=call.span)
    advice = f"write `{'` or `'.join(each.usage for each in BUILTINS[name])}`"
    raise error("wrong-arguments", f"`{name}` cannot take {counted(given, 'value')}", call.span, advice)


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
        item = element(variable.at(argument.span))
    except CompileError:
        name, advice = call.function.name, f"write `{call.function.name}(... for x in {argument.span.brief})`"
        raise error("wrong-type", f"`{name}` cannot take {conversions.describe(type)}", argument.span, advice) from None
    return Comprehension(fold, (Clause(variable, source, None),), item, type=item.type, span=call.span)


@builtin("shuffle(pile)", "Makes a pile one layer, whose order is not decided. It stands on a line of its own.")
def _shuffle(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    advice = "it changes a pile, on a line of its own; a set or bag needs no shuffling before a `draw`"
    raise error("wrong-type", "`shuffle` has no value", call.span, advice)


@builtin(
    "make(Kind, card)",
    "A new piece of that card, with its fields at their starting values. It is the whole right side of a let, = or +=.",
)
@builtin("destroy(piece)", "Takes a piece out of play, and out of every field.")
def _make_or_destroy(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    """Their statements lower them, so within an expression each is a mistake."""
    if call.function.name == "destroy":
        raise error("wrong-type", "`destroy` has no value", call.span, "call it on a line of its own")
    message = "`make` must be the whole right side of a `let`, `=` or `+=`"
    raise error("misplaced", message, call.span, f"write `let x = {call.span.brief}` first")


@builtin("count(collection)", "How many items there are, or how many cells a shape has.")
def _count(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,) = call.arguments
    if isinstance(argument, tree.Comprehension) and not argument.bracket:
        folded = _folded(context, call, Fold.COUNT, lambda item: item)
        most = literals.most_passes(folded.clauses)
        return evolve(folded, type=IntType(0, HIGHEST if most is None else most))
    with unambiguous():
        found = context.settled(argument) if is_untyped(argument) else context.check(argument)
    if looks_like_shape(found):
        return operation(Op.AREA, conversions.convert(found, POLYOMINO), type=IntType(1), span=call.span)
    collection, type = context.as_collection(argument, found)
    most = conversions.most_items(type)
    return operation(Op.COUNT, collection, type=IntType(0, HIGHEST if most is None else most), span=call.span)


def _addend(value: Expression) -> Expression:
    if not isinstance(value.type, CollectionType):
        return conversions.number(value)
    if value.type.shape is Shape.LIST:
        raise mismatch(value, "a number or a bag", "write `bag(...)`; to join lists, add another `for`")
    return reshape(value, Shape.BAG)


@builtin(
    "sum(numbers or bags)", "The total of some numbers, or one bag with all that some bags hold.", "the total of {}"
)
def _sum(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,) = call.arguments
    expected: Type = INT
    if isinstance(argument, tree.Comprehension) and not argument.bracket:
        # Braces are then a bag, which keeps their repeats.
        expected = CollectionType(Shape.BAG, hint.item if isinstance(hint, CollectionType) else INT)
    total = _folded(context, call, Fold.SUM, _addend, expected)
    if isinstance(total.type, CollectionType):
        return evolve(total, type=conversions.unsized(total.type))
    return evolve(total, type=COUNT if conversions.within(total.type, COUNT) else INT)


@builtin("any(conditions)", "Whether some item is true.")
@builtin("all(conditions)", "Whether every item is true.")
def _any_or_all(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,) = call.arguments
    if is_untyped(argument):
        return Constant(call.function.name == "all", type=BOOL, span=call.span)
    return _folded(context, call, Fold(call.function.name), conversions.truth)


@builtin("abs(number)", "The number without its sign.", "{} without its sign")
def _abs(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    return absolute(context.number(call.arguments[0]), call.span)


def _ordered(value: Expression) -> Expression:
    if not isinstance(required(value.type), IntType | MemberType):
        raise mismatch(value, "a number or a member")
    return unwrap(value)


@builtin("min(collection)", "The lowest item, or none.", "the lowest of {}")
@builtin("min(a, b, ...)", "The lowest of several values.")
@builtin("max(collection)", "The highest item, or none.", "the highest of {}")
@builtin("max(a, b, ...)", "The highest of several values.")
def _extreme(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    hint = hint and item_of(hint)
    if len(call.arguments) == 1:
        found = _folded(context, call, Fold(call.function.name), _ordered, hint)
        return evolve(found, type=optional(found.type))
    op, values = Op(call.function.name), try_each(_ordered, context.unify(call.arguments, hint))
    type = conversions.common_type(values)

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


@builtin("first(collection)", "The first item, or none.", "the first of {}")
@builtin("last(collection)", "The last item, or none.", "the last of {}")
def _first_or_last(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    found = _folded(context, call, Fold(call.function.name), lambda item: item, hint and item_of(hint))
    return found if isinstance(found.type, CollectionType) else evolve(found, type=optional(found.type))


def _single_values(context: Context, node: tree.Expression, hint: Type | None) -> Expression:
    collection, type = context.collection(node, hint)
    if conversions.is_nested(type):
        raise misused_picks(type, node.span)
    return collection


@builtin("reversed(collection)", "The items as a list, backwards.", "{} in reverse order")
def _reversed(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    items = reshape(_single_values(context, call.arguments[0], hint and item_of(hint)), Shape.LIST)
    return operation(Op.REVERSED, items, type=items.type, span=call.span)


@builtin("set(collection)", "The same items as a set.", "{} (each once)")
@builtin("bag(collection)", "The same items as a bag.", "{}")
def _set_or_bag(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,), shape = call.arguments, Shape(call.function.name)
    if isinstance(argument, tree.Comprehension) and not argument.bracket:
        return context.check(argument, CollectionType(shape, item_of(hint) if hint else INT))
    literals.refuse_added_none(context, CollectionType(shape, INT), argument, call.span)
    return reshape(_single_values(context, argument, hint and item_of(hint)), shape)


@builtin("leaders(x for x in collection by key)", "The set of those that tie for highest.")
@builtin("leader(x for x in collection by key)", "The sole highest; none in a tie.")
def _leaders(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    (argument,), name = call.arguments, call.function.name
    if not isinstance(argument, tree.Comprehension) or not argument.keys or argument.copies:
        message = f"`{name}` needs to know what to compare by"
        raise error("wrong-arguments", message, call.span, f"write `{name}(p for p in Player by p.points)`, say")
    bare = evolve(call, arguments=(evolve(argument, bracket=""),))
    found = _folded(context, bare, Fold(name), lambda item: item, hint and item_of(hint))
    item = conversions.countable(found.type, argument.element.span)
    return evolve(found, type=CollectionType(Shape.SET, item) if name == "leaders" else optional(item))


def _member(value: Expression) -> tuple[Expression, Kind]:
    type = required(value.type)
    if not isinstance(type, MemberType):
        raise mismatch(value, "a member of a kind")
    return unwrap(value), type.kind


@builtin("starting(member)", "The list of the member's kind, from that member once round.")
def _starting(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    member, kind = _member(context.check(call.arguments[0], hint and item_of(hint)))
    span, size = call.span, len(kind.members)
    type = CollectionType(Shape.LIST, member.type, size)
    if size <= _MAX_ROTATIONS:
        return Lookup(geometry(context.program, kind, "starting", span), (member,), type=type, span=span)
    twice = Constant(
        context.program.every_member(kind, span).value * 2, type=evolve(type, capacity=2 * size), span=span
    )
    last = calculate(Op.ADD, ordinal(member), integer(size - 1, span), span)
    return conversions.convert(operation(Op.SLICE, twice, ordinal(member), last, type=twice.type, span=span), type)


@builtin(
    "picks(collection, size)",
    "Every distinct part of a set or bag that has this size, or range of sizes.",
    "the ways to pick {1} from {0}",
)
def _picks(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    source, size = call.arguments
    collection, type = literals.loop_source(context, source)
    if type.shape is Shape.LIST:
        raise mismatch(collection, "a set or a bag", "write `bag(...)`")
    ends = (size.left, size.right) if isinstance(size, tree.Binary) and size.operator == ".." else (size, size)
    parts = CollectionType(Shape.LIST, conversions.unsized(type))
    return operation(Op.PICKS, collection, *try_each(context.number, ends), type=parts, span=call.span)


@builtin("turned(shape)", "The shape, which may lie in any of its four turns.", "{} (turned any way)")
@builtin("flipped(shape)", "The shape, which may lie in any turn of either face.", "{} (turned or flipped any way)")
def _turned_or_flipped(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    return operation(
        Op(call.function.name), context.value(call.arguments[0], POLYOMINO), type=POLYOMINO, span=call.span
    )


@builtin(
    "placements(shape, cells)",
    "Every distinct set of these cells of a square grid that the shape can cover.",
    "the ways to lay {} within {}",
)
def _placements(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, second = call.arguments
    shape = context.value(first, POLYOMINO)
    with unambiguous():
        cells, type = context.collection(second, hint and item_of(item_of(hint)))
    board = kind_of(type.item)
    if not board or not isinstance(board.layout, Grid):
        raise mismatch(cells, "a set of a board's cells")
    if board.layout.hex:
        message = f"a shape is made of squares, but the cells of {board.name} are hexagons"
        raise error("wrong-type", message, second.span, "make the board a `grid` or a `map`, with no `hex`")
    placement = CollectionType(Shape.SET, MemberType(board))
    every = CollectionType(Shape.LIST, placement, MAX_WAYS * len(board.members))
    return operation(Op.PLACEMENTS, reshape(cells, Shape.SET), shape, type=every, span=call.span)


def _cell(value: Expression) -> tuple[Expression, Kind, Grid]:
    type = required(value.type)
    if not isinstance(type, MemberType) or not isinstance(type.kind.layout, Grid):
        raise mismatch(value, "a cell of a board")
    return unwrap(value), type.kind, type.kind.layout


@builtin("step(cell, direction)", "The next cell in that direction, or none.", "the next from {} toward {}")
@builtin(
    "ray(cell, direction)", "The list of cells after this one, up to an edge or a hole.", "the line from {} toward {}"
)
def _step_or_ray(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    cell, kind, _ = _cell(context.check(call.arguments[0], hint and item_of(hint)))
    direction = context.value(call.arguments[1], MemberType(context.program.directions))
    table = geometry(context.program, kind, call.function.name, call.span)
    return Lookup(table, (cell, direction), type=table.type, span=call.span)


@builtin(
    "longest_line(cell, cells)",
    "The length of the longest straight line through a cell within a set.",
    "the length of the longest straight line through {} within {}",
)
def _longest_line(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, cells = context.unify(call.arguments)
    cell, _, grid = _cell(first)
    within = conversions.convert(cells, CollectionType(Shape.SET, cell.type))
    return operation(Op.LONGEST_LINE, cell, within, type=IntType(0, max(grid.columns, grid.rows)), span=call.span)


@builtin(
    "region(start, within)",
    "All of a set that a member reaches by neighbours.",
    "all that is connected to {} within {}",
)
@builtin(
    "region(start, within, rule)",
    "A rule may give the neighbours.",
    "all that is connected to {} within {}, by way of {}",
)
def _region(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, members = context.unify(call.arguments[:2], hint and item_of(hint))
    return _walk(context, call, first, members, call.arguments[2:])


@builtin(
    "distance(start, goal, within)",
    "The fewest steps between two members of a set, by neighbours within it; none if there is no way.",
    "the fewest steps from {} to {} within {}",
)
@builtin(
    "distance(start, goal, within, rule)",
    "A rule may give the neighbours.",
    "the fewest steps from {} to {} within {}, by way of {}",
)
def _distance(context: Context, call: tree.Call, hint: Type | None) -> Expression:
    first, last, members = context.unify(call.arguments[:3])
    region = _walk(context, call, first, members, call.arguments[3:])
    steps = OptionalType(IntType(0, max(len(_member(first)[1].members) - 1, 0)))
    return evolve(region, goal=conversions.convert(last, region.variable.type), type=steps)


def _walk(
    context: Context, call: tree.Call, first: Expression, members: Expression, links: tuple[tree.Expression, ...]
) -> Region:
    """The region of a member, by its neighbours or by the rule in `links`."""
    start, _ = _member(first)
    type = CollectionType(Shape.SET, start.type)
    span = links[0].span if links else call.span
    variable = context.variables.new("", start.type)
    here = tree.Name("(member)", span=span)
    match links:
        case []:
            neighbours: tree.Expression = tree.Attribute(here, tree.Name("neighbours", span=span), span=span)
        case [tree.Name() as rule]:
            neighbours = tree.Call(rule, (here,), span=span)
        case [tree.Call(rule, arguments)]:
            neighbours = tree.Call(rule, (*arguments, here), span=span)
        case [tree.AbilityCall(target, rule, arguments)]:
            neighbours = tree.AbilityCall(target, rule, (*arguments, here), span=span)
        case _:
            raise error("wrong-arguments", "this must name a rule that gives a member's neighbours", span)
    adjacent = context.bind(here.name, variable, span).settled(neighbours, type)
    if isinstance(adjacent.type, CollectionType) and not conversions.is_nested(adjacent.type):
        adjacent = reshape(adjacent, Shape.SET)
    within, adjacent = conversions.convert(members, type), conversions.convert(adjacent, type)
    return Region(start, within, variable, adjacent, type=type, span=call.span)
