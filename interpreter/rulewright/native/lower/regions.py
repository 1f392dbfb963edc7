"""Code for `region` and `distance`: by shifts if the board is regular, or else a search member by member."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rulewright.graph.expressions import Expression, Region
from rulewright.graph.types import Shape
from rulewright.native.formats import MAX_BITS, Scalar, scalar_of
from rulewright.native.ir.memory import Address, MutableNum, MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word
from rulewright.native.lower.optimisations.narrowing import try_vectorized
from rulewright.native.lower.optimisations.shifts import image
from rulewright.native.lower.optimisations.vectorize import Vectorizer
from rulewright.native.values.building import as_bits, collector
from rulewright.native.values.collection import Collection, as_number
from rulewright.native.values.dense import Bits

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

_SEEN = Scalar(0, 1, 1)


def region(scope: Scope, node: Region) -> Collection:
    scope, universe = scope.inner(), scalar_of(node.variable.type)
    start, within = scope.number(node.start), scope.collection(node.within)
    if universe.span > MAX_BITS:
        return _search(scope, node, start, within)
    within = as_bits(within, universe)
    origin = Bits.single(start, universe).word & within.word
    reached = try_vectorized(scope.code, lambda: _flood(scope, node, origin, within))
    return Bits(reached or _spread(scope, node, origin, within), universe).at_most(within.max_items)


def _flood(scope: Scope, node: Region, origin: Word, within: Bits) -> Word:
    """Grows the whole region at once by shifts, which needs neighbours that lie at a few fixed distances."""
    code, universe, reached = scope.code, within.universe, MutableWord(origin)
    neighbours = Vectorizer.over(scope, node.variable, universe).table(node.neighbours, within.word.maybe)
    with code.loop(within.max_items) as done:
        so_far = Bits(reached.get(), universe)
        grown = (so_far | image(so_far, neighbours, universe)) & within
        code.jump_if(grown.equals(so_far), done)
        reached.set(grown.word)
    return reached.get()


def _spread(scope: Scope, node: Region, origin: Word, within: Bits) -> Word:
    reached, frontier = MutableWord(origin), MutableWord(origin, within.word.maybe)
    with scope.code.loop(within.max_items) as done:
        pending = frontier.get()
        scope.code.jump_if(~pending.any(), done)
        scope.variables[node.variable.slot] = pending.lowest() + within.universe.low
        new = as_bits(scope.collection(node.neighbours), within.universe).word & within.word & ~reached.get()
        reached.set(reached.get() | new)
        frontier.set(pending.without_lowest() | new)
    return reached.get()


def _visit(
    scope: Scope, within: Collection, universe: Scalar, seen: Address, pending: Address, count: MutableNum, member: Num
) -> None:
    """Marks a member as seen and appends it to those pending, unless it is outside or was seen before."""
    with scope.code.when(within.contains(member)), scope.code.when(~seen.at(member).number(_SEEN)):
        seen.at(member).set_number(1, _SEEN)
        pending.at(count.get(), universe.size).set_number(member, universe)
        count.set(count.get() + 1)


def _search(scope: Scope, node: Region, start: Num, within: Collection) -> Collection:
    code, universe = scope.code, scalar_of(node.variable.type)
    seen, stack = code.scratch(universe.span), code.scratch(universe.span * universe.size)
    height = MutableNum(code.num(0), 0, universe.span)
    visit = partial(_visit, scope, within, universe, seen, stack, height)
    seen.clear(universe.span)
    visit(start)
    with code.loop(universe.span) as done:
        code.jump_if(height.get().eq(0), done)
        height.set(height.get() - 1)
        scope.variables[node.variable.slot] = stack.at(height.get(), universe.size).number(universe)
        for member in scope.collection(node.neighbours).items():
            visit(as_number(member))
    reached = collector(code, Shape.SET, universe, in_order=True)
    for member in within.items():
        reached.add(member, seen.at(as_number(member)).number(_SEEN))
    return reached.finish()


def distance(scope: Scope, node: Region, goal: Expression) -> Num:
    scope, universe = scope.inner(), scalar_of(node.variable.type)
    start, target, within = scope.number(node.start), scope.number(goal), scope.collection(node.within)
    if universe.span > MAX_BITS:
        return _distance_by_queue(scope, node, start, target, within)
    code, bits = scope.code, as_bits(within, universe)

    def by_shifts() -> Num:
        table = Vectorizer.over(scope, node.variable, universe).table(node.neighbours, bits.word.maybe)
        return _rings(node, start, target, bits, lambda ring: image(ring, table, universe).word)

    def one_by_one(ring: Bits) -> Word:
        following = MutableWord(ring.word, bits.word.maybe)
        for member in ring.items():
            scope.variables[node.variable.slot] = member
            following.set(following.get() | as_bits(scope.collection(node.neighbours), universe).word & bits.word)
        return following.get()

    steps = try_vectorized(code, by_shifts)
    return _rings(node, start, target, bits, one_by_one) if steps is None else steps


def _rings(node: Region, start: Num, target: Num, within: Bits, around: Callable[[Bits], Word]) -> Num:
    """Counts the rings round the start, each made of what the last one reaches, until one has the target."""
    code, universe, result = start.code, within.universe, scalar_of(node.type)
    origin = Bits.single(start, universe).word & within.word
    ring, reached = MutableWord(origin, within.word.maybe), MutableWord(origin, within.word.maybe)
    steps, found = MutableNum(code.num(0), 0, result.high), MutableNum(code.num(result.low), result.low, result.high)
    with code.when(within.contains(target)), code.loop(within.max_items + 1) as done:
        members = Bits(ring.get(), universe)
        code.jump_if(~members.word.any(), done)
        with code.when(members.contains(target)):
            found.set(steps.get())
            code.jump(done)
        new = around(members) & within.word & ~reached.get()
        reached.set(reached.get() | new)
        ring.set(new)
        steps.set(steps.get() + 1)
    return found.get()


def _distance_by_queue(scope: Scope, node: Region, start: Num, target: Num, within: Collection) -> Num:
    code, universe, result = scope.code, scalar_of(node.variable.type), scalar_of(node.type)
    seen, queue = code.scratch(universe.span), code.scratch(universe.span * universe.size)
    head, tail, ring_end = (MutableNum(code.num(0), 0, universe.span) for _ in range(3))
    steps = MutableNum(code.num(-1), -1, result.high)
    found = MutableNum(code.num(result.low), result.low, result.high)
    visit = partial(_visit, scope, within, universe, seen, queue, tail)
    seen.clear(universe.span)
    visit(start)
    with code.when(within.contains(target)), code.loop(universe.span + 1) as done:
        code.jump_if(head.get().eq(tail.get()), done)
        with code.when(head.get().eq(ring_end.get())):
            ring_end.set(tail.get())
            steps.set(steps.get() + 1)
            with code.when(seen.at(target).number(_SEEN)):
                found.set(steps.get())
                code.jump(done)
        scope.variables[node.variable.slot] = queue.at(head.get(), universe.size).number(universe)
        head.set(head.get() + 1)
        for member in scope.collection(node.neighbours).items():
            visit(as_number(member))
    return found.get()
