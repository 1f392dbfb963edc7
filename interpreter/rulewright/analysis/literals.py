"""Literals and comprehensions."""

from collections.abc import Callable, Iterable, Sequence
from math import prod

from rulewright.analysis.context import Context
from rulewright.analysis.conversions import (
    common_type,
    countable,
    is_nested,
    most_items,
    operation,
    optional,
    ordinal,
    shape_of,
)
from rulewright.analysis.errors import Ambiguous, error, too_large, try_each, unambiguous
from rulewright.diagnostics import Problem, Span
from rulewright.graph.expressions import Clause, Comprehension, Constant, Expression, Fold, Op
from rulewright.graph.types import BOOL, MAX_MEMBERS, CollectionType, MemberType, Shape, Type, item_of, required
from rulewright.syntax import tree

MAX_CLAUSES = 10


def empty(type: CollectionType, span: Span) -> Constant:
    sized = CollectionType(type.shape, type.item, 0 if type.shape is Shape.LIST else None)
    return Constant({} if type.shape is Shape.BAG else (), type=sized, span=span)


def keyword(context: Context, node: tree.Keyword, hint: Type | None) -> Expression:
    if node.word in ("true", "false"):
        return Constant(node.word == "true", type=BOOL, span=node.span)
    if node.word == "nobody":
        players = CollectionType(Shape.SET, MemberType(context.program.seats))
        return empty(hint if isinstance(hint, CollectionType) else players, node.span)
    if hint is None or is_nested(hint):
        raise _untyped(node, "Player?")
    return Constant(None, type=optional(item_of(hint)), span=node.span)


def _untyped(node: tree.Node, example: str) -> Ambiguous:
    hint = f"state the type, as in `: {example}`"
    return Ambiguous(Problem("ambiguous", f"nothing here tells the type of `{node.span.brief}`", node.span, hint))


def _shape(bracket: str, hint: Type | None) -> Shape:
    expected = shape_of(hint)
    if bracket == "{":
        return Shape.BAG if expected is Shape.BAG else Shape.SET
    return Shape.LIST if bracket == "[" else expected or Shape.LIST


def refuse_none(context: Context, items: Iterable[tree.Expression], whole: Span) -> None:
    """Refuses `none` as an item of a set or bag, which would leave it out. Rules in a save keep that meaning."""
    if not context.program.is_saved and any(isinstance(each, tree.Keyword) and each.word == "none" for each in items):
        message = f"a set or bag never holds none, so `{whole.brief}` leaves it out"
        hint = "to offer none as a choice, use a list, such as `[none]`; otherwise take it out"
        raise error("wrong-type", message, whole, hint)


def refuse_added_none(context: Context, collection: Type, added: tree.Expression, whole: Span) -> None:
    """The same, for what is added to a collection or made into one: `none`, or a list that is written with it."""
    if shape_of(collection) in (Shape.SET, Shape.BAG):
        refuse_none(context, added.items if isinstance(added, tree.Items) else [added], whole)


def items(context: Context, node: tree.Items, hint: Type | None) -> Expression:
    shape = _shape(node.bracket, hint)
    if not node.items:
        if hint is None:
            raise _untyped(node, f"{shape} of Player")
        if isinstance(hint, CollectionType):
            return empty(hint, node.span)
        return empty(CollectionType(shape, hint if shape is Shape.LIST else countable(hint, node.span)), node.span)
    refuse_none(context, node.items if shape is not Shape.LIST else (), node.span)
    values = context.unify(node.items, hint and item_of(hint))
    item = common_type(values)
    if isinstance(item, CollectionType):
        advice = "declare a kind with a column that holds them"
        raise error("wrong-type", "a collection holds single values, not other collections", values[0].span, advice)
    if shape is Shape.LIST:
        return operation(Op.ITEMS, *values, type=CollectionType(shape, item, len(values)), span=node.span)
    return operation(Op.ITEMS, *values, type=CollectionType(shape, countable(item, node.span)), span=node.span)


def counts(context: Context, node: tree.Counts, hint: Type | None) -> Expression:
    refuse_none(context, (key for key, _ in node.pairs), node.span)
    keys = context.unify([key for key, _ in node.pairs], hint and item_of(hint))
    copies = try_each(context.number, (count for _, count in node.pairs))
    type = CollectionType(Shape.BAG, countable(common_type(keys), node.span))
    return operation(
        Op.COUNTS, *(part for pair in zip(keys, copies, strict=True) for part in pair), type=type, span=node.span
    )


def loop_source(context: Context, node: tree.Expression) -> tuple[Expression, CollectionType]:
    with unambiguous():
        return context.collection(node)


def ranging(
    context: Context, node: tree.Comprehension, element: Callable[[Context], Expression]
) -> tuple[Context, tuple[Clause, ...], Expression, tuple[Expression, ...]]:
    """A comprehension's inner context, clauses, element and sorting keys."""
    if len(node.clauses) > MAX_CLAUSES:
        raise too_large("this has too many `for` clauses", MAX_CLAUSES, node.span)
    clauses = []
    for clause in node.clauses:
        source, type = loop_source(context, clause.source)
        context, variable = context.declare(clause.variable, type.item)
        clauses.append(Clause(variable, source, context.condition(clause.condition) if clause.condition else None))
    inner = context
    return inner, tuple(clauses), element(inner), tuple(try_each(lambda key: ordinal(inner.settled(key)), node.keys))


def most_passes(clauses: Sequence[Clause]) -> int | None:
    sizes = [most_items(clause.source.type) for clause in clauses if isinstance(clause.source.type, CollectionType)]
    most = prod(size for size in sizes if size is not None)
    return None if None in sizes or most > MAX_MEMBERS else most


def comprehension(context: Context, node: tree.Comprehension, hint: Type | None) -> Expression:
    refuse_none(context, [node.element] if _shape(node.bracket, hint) is not Shape.LIST else (), node.span)
    inner, clauses, element, keys = ranging(
        context, node, lambda inner: inner.check(node.element, hint and item_of(hint))
    )
    copies = inner.number(node.copies) if node.copies else None
    shape = Shape.BAG if copies else _shape(node.bracket, hint)
    if isinstance(element.type, CollectionType):
        if copies or element.type.shape is Shape.LIST or not any(is_nested(clause.source.type) for clause in clauses):
            advice = "add another `for` to range over it"
            raise error("wrong-type", "a collection holds single values, not other collections", element.span, advice)
        shape = Shape.LIST
    if shape is Shape.LIST:
        type = CollectionType(shape, element.type, most_passes(clauses))
    else:
        type = CollectionType(shape, countable(required(element.type), element.span))
    return Comprehension(Fold.COLLECT, clauses, element, copies, keys, type=type, span=node.span)
