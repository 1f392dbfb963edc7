"""Sampled moves: drawing a legal move uniformly by rejection sampling, without listing them all.

Each action has a space of candidates: the values of its first parameter, times the most that the later ones can have.
A point is drawn from all the spaces together, and its head is tested. Every legal move is exactly one point, so all
are equally likely, however many points miss. Take 5 pieces, and cells with at most 8 neighbours:

    action move(piece in mine, to in piece.neighbours)    5 * 8 points
    action pass                                           1 point

Of the 41, point 19 = 2 * 8 + 3 is the third piece and its fourth neighbour. It misses if that piece stands in a
corner, which has only three. After too many misses, `steps` lists the moves after all.
"""

from __future__ import annotations

from math import prod

from rulewright.native.ir.builder import Label
from rulewright.native.ir.memory import MutableNum, MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.heads import ActionHead, Candidates, MoveListing, run_lines
from rulewright.native.values.algebra import in_registers
from rulewright.native.values.collection import Collection, Datum, as_number
from rulewright.native.values.dense import Bits
from rulewright.native.values.placements import Placements

MISSES_PER_VALUE = 4
"""The misses to put up with for each value of a first parameter, before it is cheaper to list the moves.

A try that has to work out a costly range for a later parameter counts as many, since listing does that once for each.
"""

_MAX_SOURCE_COST = 100


class CandidateSpace:
    """An action's `size` points: `depth` for each of the `firsts` values of its first parameter.

    A space that `shrinks` drops each point that misses, so it cannot go on missing.
    """

    def __init__(self, scope: Scope, head: ActionHead, listing: MoveListing) -> None:
        self.scope = scope
        self.head = head
        self.listing = listing
        self.depth = prod(listing.spans[1:])
        self.shrinks = not head.stages
        self._bits: tuple[MutableWord, Bits, Candidates] | None = None
        code, scope, refused = scope.code, scope.inner(), scope.code.label()
        self.firsts = MutableNum(code.num(0), 0, max(listing.spans[:1], default=1))
        head.guard_sums(scope)
        if not listing.is_lazy:
            run_lines(scope, head.opening, refused)
        if head.stages:
            self._count_first(Candidates.of(scope, head.stages[0]))
        else:
            self.firsts.set(1)
        code.place(refused)

    def _count_first(self, candidates: Candidates) -> None:
        items = in_registers(candidates.items)
        count = items.count()
        self.scope.code.need(count <= self.listing.spans[0])
        self.firsts.set(count)
        if isinstance(items, Bits):
            self._bits = MutableWord(items.word, items.word.maybe), items, candidates
            self.shrinks = len(self.head.stages) == 1

    @property
    def size(self) -> Num:
        return self.firsts.get() * self.depth

    def test(self, point: Num, misses_left: MutableNum, missed: Label) -> Scope:
        """Goes on, with the head's variables in the scope that it gives, if the point is a legal move."""
        code, scope, spans = self.scope.code, self.scope.inner(), self.listing.spans
        refused, legal = code.label(), code.label()
        run_lines(scope, self.head.opening, refused if self.listing.is_lazy else None)
        for number, stage in enumerate(self.head.stages):
            depth = max(prod(spans[number + 1 :]), 1)
            index, point = point // depth, point % depth
            if number == 0:
                candidates, items = self._first(scope)
                item = items.nth(index)
                self._drop(item)
            else:
                cost, candidates = code.cost, Candidates.of(scope, stage)
                if code.cost - cost > _MAX_SOURCE_COST or isinstance(candidates.items, Placements):
                    misses_left.set(misses_left.get() - MISSES_PER_VALUE)
                count = candidates.items.count()
                code.need(count <= spans[number])
                code.jump_if(index >= count, refused)
                item = candidates.items.nth(index)
            candidates.test(scope, item, refused)
        code.jump(legal)
        code.place(refused)
        if self.shrinks:
            self.firsts.set(self.firsts.get() - 1)
        else:
            misses_left.set(misses_left.get() - 1)
        code.jump(missed)
        code.place(legal)
        return scope

    def _first(self, scope: Scope) -> tuple[Candidates, Collection]:
        """The first parameter's values. A set of bits was kept, and any other collection is worked out again."""
        if self._bits is None:
            candidates = Candidates.of(scope, self.head.stages[0])
            return candidates, candidates.items
        untried, bits, candidates = self._bits
        is_fixed = bits.word.constant is not None and (candidates.all_pass or not self.shrinks)
        return candidates, bits if is_fixed else Bits(untried.get(), bits.universe)

    def _drop(self, item: Datum) -> None:
        if self._bits and self.shrinks:
            untried, bits, _ = self._bits
            untried.set(untried.get() ^ Bits.single(as_number(item), bits.universe).word)
