"""Code for `region`: a flood fill by shifts if the board is regular, or else a search member by member."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.graph.expressions import Region
from rulewright.graph.types import Shape
from rulewright.native.formats import MAX_BITS, Scalar, scalar_of
from rulewright.native.ir.memory import MutableNum, MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word
from rulewright.native.lower.narrowing import try_vectorized
from rulewright.native.lower.shifts import image
from rulewright.native.lower.vectorize import Vectorizer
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


def _search(scope: Scope, node: Region, start: Num, within: Collection) -> Collection:
    code, universe = scope.code, scalar_of(node.variable.type)
    seen, stack = code.scratch(universe.span), code.scratch(universe.span * universe.size)
    height = MutableNum(code.num(0), 0, universe.span)

    def visit(member: Num) -> None:
        with code.when(within.contains(member)), code.when(~seen.at(member).number(_SEEN)):
            seen.at(member).set_number(1, _SEEN)
            stack.at(height.get(), universe.size).set_number(member, universe)
            height.set(height.get() + 1)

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
