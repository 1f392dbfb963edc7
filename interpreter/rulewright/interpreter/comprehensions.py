"""Closures for whatever ranges over a collection."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, assert_never

from rulewright.graph.expressions import Clause, Comprehension, Expression, Fold, Op, Operation, Region
from rulewright.graph.types import HIGHEST, LOWEST, CollectionType, Shape, Value
from rulewright.graph.values import each_copy, size
from rulewright.graph.walk import weight
from rulewright.interpreter import collections as c
from rulewright.interpreter.closures import Closure, Frame, OperationError, State, fault
from rulewright.interpreter.operations import MAKERS

if TYPE_CHECKING:
    from rulewright.interpreter.evaluator import Evaluator

Source = Callable[[State, Frame], Iterable[Value]]

_STOP_EARLY = (Fold.ANY, Fold.ALL, Fold.FIRST)
_PAID_IN_ADVANCE = 4096  # A fold that may stop early pays for a longer source item by item.
_KEEPING = 12  # The work of keeping an element, which also bounds the memory that they take.


def unlisted(evaluator: Evaluator, source: Expression) -> Closure:
    """A collection's closure, but a range stays a `range`, however long."""
    if isinstance(source, Operation) and source.op is Op.RANGE:
        low, high = map(evaluator.expression, source.operands)
        return lambda s, v: range(low(s, v), high(s, v) + 1)
    return evaluator.expression(source)


def _source(evaluator: Evaluator, source: Expression, cost: int, may_stop: bool) -> Source:
    collection, meter = unlisted(evaluator, source), evaluator.meter
    is_bag = isinstance(source.type, CollectionType) and source.type.shape is Shape.BAG

    def item_by_item(items: Iterable[Value]) -> Iterator[Value]:
        for item in items:
            meter.spend(cost, source.span)
            yield item

    def items(s: State, v: Frame) -> Iterable[Value]:
        found = collection(s, v)
        length = size(found) if is_bag else len(found)
        if is_bag:
            found = each_copy(found)
        if may_stop and length > _PAID_IN_ADVANCE:
            return item_by_item(found)
        meter.work -= length * cost
        if meter.work < 0:
            raise meter.exhausted(source.span)
        return found  # type: ignore[no-any-return]

    return items


def comprehension(evaluator: Evaluator, node: Comprehension) -> Closure:
    may_stop = node.fold in _STOP_EARLY and not node.keys
    element = evaluator.expression(node.element)
    if node.copies is not None:
        element = _paired(element, evaluator.expression(node.copies))
    if node.keys:
        keys = [evaluator.expression(key) for key in node.keys]
        element = _paired(element, lambda s, v: [key(s, v) for key in keys])
    cost = weight(node.element, node.copies, *node.keys) + (0 if may_stop else _KEEPING)
    *outer, inner = node.clauses
    source = _source(evaluator, inner.source, cost + weight(inner.condition), may_stop)
    condition = evaluator.expression(inner.condition) if inner.condition else None
    if may_stop and not outer and node.fold is not Fold.FIRST:
        return _search(source, inner.variable.slot, condition, element, deciding=node.fold is Fold.ANY)

    elements = (_lazily if may_stop else _eagerly)(source, inner.variable.slot, condition, element)
    for clause, within in reversed(list(zip(outer, node.clauses[1:], strict=True))):
        elements = _nested(evaluator, clause, weight(clause.condition, within.source) + 4, may_stop, elements)
    fold = _fold(node)

    def run(s: State, v: Frame) -> Value:
        try:
            return fold(elements(s, v))
        except OperationError as error:
            raise fault(error.code, error.message, node, v) from None

    return run


def _paired(first: Closure, second: Closure) -> Closure:
    return lambda s, v: (first(s, v), second(s, v))


def _eagerly(source: Source, slot: int, condition: Closure | None, element: Closure) -> Source:
    def elements(s: State, v: Frame) -> Iterable[Value]:
        found = []
        for v[slot] in source(s, v):
            if condition is None or condition(s, v):
                found.append(element(s, v))
        return found

    return elements


def _lazily(source: Source, slot: int, condition: Closure | None, element: Closure) -> Source:
    def elements(s: State, v: Frame) -> Iterable[Value]:
        for v[slot] in source(s, v):
            if condition is None or condition(s, v):
                yield element(s, v)

    return elements


def _search(source: Source, slot: int, condition: Closure | None, element: Closure, deciding: bool) -> Closure:
    def search(s: State, v: Frame) -> bool:
        for v[slot] in source(s, v):
            if (condition is None or condition(s, v)) and element(s, v) == deciding:
                return deciding
        return not deciding

    return search


def _nested(evaluator: Evaluator, clause: Clause, cost: int, may_stop: bool, inner: Source) -> Source:
    condition = evaluator.expression(clause.condition) if clause.condition else None
    groups = _lazily(_source(evaluator, clause.source, cost, may_stop), clause.variable.slot, condition, inner)
    return lambda s, v: (element for group in groups(s, v) for element in group)


def _fold(node: Comprehension) -> Callable[[Iterable[Value]], Value]:
    fold = _fold_of(node)
    if not node.keys or node.fold in (Fold.LEADERS, Fold.LEADER):
        return fold
    return lambda scored: fold(map(itemgetter(0), sorted(scored, key=itemgetter(1), reverse=True)))


def _fold_of(node: Comprehension) -> Callable[[Iterable[Value]], Value]:
    missing = MAKERS[node.type.shape](()) if isinstance(node.type, CollectionType) else None
    match node.fold:
        case Fold.COLLECT:
            assert isinstance(node.type, CollectionType)
            return c.bag_of_counts if node.copies is not None else MAKERS[node.type.shape]
        case Fold.COUNT:
            return lambda elements: len(list(elements))
        case Fold.SUM:
            return (
                _total
                if missing is None
                else lambda bags: c.bag_of_counts(pair for bag in bags for pair in bag.items())
            )
        case Fold.ANY:
            return any
        case Fold.ALL:
            return all
        case Fold.MIN:
            return lambda elements: min(elements, default=None)
        case Fold.MAX:
            return lambda elements: max(elements, default=None)
        case Fold.FIRST:
            return lambda elements: next(iter(elements), missing)
        case Fold.LAST:
            return lambda elements: next(reversed(list(elements)), missing)
        case Fold.LEADERS:
            return _leaders
        case Fold.LEADER:
            return lambda scored: leaders[0] if len(leaders := _leaders(scored)) == 1 else None
        case _:
            assert_never(node.fold)


def _total(numbers: Iterable[int]) -> int:
    if LOWEST <= (total := sum(numbers)) <= HIGHEST:
        return total
    raise OperationError("overflow", f"the sum is {total}, which does not fit in 32 bits")


def _leaders(scored: Iterable[tuple[Value, list[int]]]) -> tuple[Value, ...]:
    scored = list(scored)
    best = max((keys for _, keys in scored), default=None)
    return c.make_set(element for element, keys in scored if keys == best)


def region(evaluator: Evaluator, node: Region) -> Closure:
    """A breadth-first search, a layer at a time: for all that it reaches, or for the steps to a goal."""
    start, within, neighbours = map(evaluator.expression, (node.start, node.within, node.neighbours))
    goal = evaluator.expression(node.goal) if node.goal else None
    slot, cost, meter = node.variable.slot, weight(node.neighbours), evaluator.meter

    def search(s: State, v: Frame) -> Value:
        origin, target, unreached = start(s, v), goal and goal(s, v), set(within(s, v))
        meter.spend(len(unreached), node.span)
        if origin not in unreached or (goal and target not in unreached):
            return None if goal else ()
        unreached.remove(origin)
        reached, layer, steps = [], [origin], 0
        while layer and target not in layer:
            reached += layer
            nearer, layer, steps = sorted(layer) if goal else layer, [], steps + 1
            for v[slot] in nearer:
                adjacent = neighbours(s, v)
                meter.work -= cost + len(adjacent)
                if meter.work < 0:
                    raise meter.exhausted(node.span)
                for member in adjacent:
                    if member in unreached:
                        unreached.remove(member)
                        layer.append(member)
        if goal:
            return steps if layer else None
        return tuple(sorted(reached))

    return search
