"""Collections that fit in registers: a set as bits, a range as its ends, and a bag or short list as a vector."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from rulewright.graph.types import HIGHEST, Shape
from rulewright.native.formats import BitsFormat, CountsFormat, Scalar
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word, ones
from rulewright.native.values.collection import Collection, Datum, as_number, cover, covers

MAX_LIST_LANES = 32
_MAX_UNROLLED = 16


def width_of(universe: Scalar) -> int:
    return 8 * BitsFormat(universe).size


class Bits(Collection):
    """A set as a bitset, with a bit for each item of its universe."""

    def __init__(self, word: Word, universe: Scalar) -> None:
        self.word = word.known(ones(universe.span))
        super().__init__(word.code, Shape.SET, universe, self.word.maybe.bit_count())

    @staticmethod
    def of(code: FunctionBuilder, items: Iterable[int], universe: Scalar) -> Bits:
        return Bits(Word.of(code, sum(1 << item - universe.low for item in items), width_of(universe)), universe)

    @staticmethod
    def single(item: Num, universe: Scalar) -> Bits:
        """The set of one item, or the empty set if that is outside the universe."""
        place = (item - universe.low).known(0, universe.span - 1)
        outside = ~item.within(universe.low, universe.high)
        if outside.constant:
            return Bits.of(item.code, (), universe)
        return Bits(Word.single(place, width_of(universe)).unless(outside), universe).at_most(1)

    # These three take sets of one universe.

    def __and__(self, other: Bits) -> Bits:
        return Bits(self.word & other.word, self.universe).at_most(min(self.max_items, other.max_items))

    def __or__(self, other: Bits) -> Bits:
        return Bits(self.word | other.word, self.universe).at_most(self.max_items + other.max_items)

    def __invert__(self) -> Bits:
        return Bits(self.word ^ ones(self.universe.span), self.universe)

    def among(self, universe: Scalar) -> Bits:
        """The same set in another universe, without the items outside it."""
        width = width_of(universe)
        moved = self.word.resized(max(width, self.word.width)) << self.universe.low - universe.low
        return Bits(moved.resized(width) & ones(universe.span), universe).at_most(self.max_items)

    def as_interval(self) -> Interval | None:
        """The set as a range, if it is constant and has no gaps."""
        bits = self.word.constant
        if not bits or (bits + (bits & -bits)) & bits:
            return None
        first = self.universe.low + (bits & -bits).bit_length() - 1
        return Interval(self.code.num(first), self.code.num(first + bits.bit_count() - 1))

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        if interval := self.as_interval():
            yield from interval.entries()
            return
        rest = MutableWord(self.word, self.word.maybe)
        with self.code.loop(self.max_items) as done:
            word = rest.get()
            self.code.jump_if(~word.any(), done)
            rest.set(word.without_lowest())
            yield word.lowest() + self.universe.low, self.code.num(1)

    def count(self) -> Num:
        return self.word.count().known(0, self.max_items)

    def present(self) -> Num:
        return self.word.any()

    def copies(self, item: Datum) -> Num:
        return self.contains(item)

    def contains(self, item: Datum) -> Num:
        place = as_number(item) - self.universe.low
        inside = as_number(item).within(self.universe.low, self.universe.high)
        return inside if inside.constant == 0 else inside & self.word.test(place.known(0, self.universe.span - 1))

    def includes(self, part: Collection) -> Num:
        if isinstance(part, Bits) and covers(self.universe, part.universe):
            return ~(part.among(self.universe).word & ~self.word).any()
        return super().includes(part)

    def equals(self, other: Collection) -> Num:
        if isinstance(other, Bits) and (both := cover(self.universe, other.universe)).span <= 2 * self.word.width:
            return ~(self.among(both).word ^ other.among(both).word).any()
        return super().equals(other)

    def nth(self, index: Num) -> Num:
        if interval := self.as_interval():
            return interval.nth(index)
        return self.word.nth(index) + self.universe.low


class Interval(Collection):
    """A set of consecutive numbers, as its two ends."""

    def __init__(self, first: Num, last: Num) -> None:
        self.first = first
        self.last = last
        universe = Scalar.compact(first.low, max(first.low, last.high))
        super().__init__(first.code, Shape.SET, universe, max(last.high - first.low + 1, 0))

    def as_bits(self, universe: Scalar) -> Bits:
        def up_to(item: Num) -> Word:
            top = (item - universe.low).min(universe.span - 1)
            return (everything >> -top.max(0) + (everything.width - 1)).unless(top < 0).known(ones(top.high + 1))

        everything = Word.of(self.code, -1, width_of(universe))
        return Bits(up_to(self.last) & ~up_to(self.first - 1), universe).at_most(self.max_items)

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for item in self.code.count(self.first, self.last + 1):
            yield item, self.code.num(1)

    def count(self) -> Num:
        return (self.last - self.first + 1).max(0)

    def copies(self, item: Datum) -> Num:
        return as_number(item).within(self.first, self.last)

    def nth(self, index: Num) -> Num:
        return (self.first + index).known(self.universe.low, self.universe.high)


class ListVector(Collection):
    """A short list of a fixed length, as a vector of its items. None of them is none."""

    def __init__(self, values: Vector, universe: Scalar) -> None:
        super().__init__(values.code, Shape.LIST, universe, values.lanes)
        self.values = values

    def __add__(self, other: ListVector) -> ListVector:
        left, right, universe = self.values, other.values, cover(self.universe, other.universe)
        left, right = (each.resized(8 * universe.size) for each in (left, right))
        first = left.shuffled([*range(left.lanes), *[None] * right.lanes])
        return ListVector(first + right.shuffled([*[None] * left.lanes, *range(right.lanes)]), universe)

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for index in self.code.count(0, self.count()):
            yield self.nth(index), self.code.num(1)

    def count(self) -> Num:
        return self.code.num(self.values.lanes)

    def nth(self, index: Num) -> Num:
        return self.values.lane(index, (self.universe.low, self.universe.high))

    def extremes(self) -> tuple[Num, Num]:
        bounds = self.universe.low, self.universe.high
        return self.values.reduce("smin", bounds), self.values.reduce("smax", bounds)

    def equals(self, other: Collection) -> Num:
        return super().equals(other) if isinstance(other, ListVector) else other.equals(self)


class CountVector(Collection):
    """A bag as a vector of counts. Lanes beyond the universe are zero."""

    def __init__(self, counts: Vector, universe: Scalar, max_items: int = HIGHEST) -> None:
        super().__init__(counts.code, Shape.BAG, universe, min(max_items, HIGHEST))
        self.counts = counts

    @staticmethod
    def single(item: Num, copies: Num, universe: Scalar) -> CountVector:
        """The bag of some copies of one item, or the empty bag if that is outside the universe."""
        code, lanes = item.code, CountsFormat(universe).lanes
        lane = item.within(universe.low, universe.high).select(item - universe.low, -1)
        chosen = Vector.of(code, range(lanes)).compare("eq", Vector.splat(lane, lanes))
        return CountVector(
            chosen.select(Vector.splat(copies, lanes), Vector.of(code, [0] * lanes)), universe, copies.high
        )

    def among(self, universe: Scalar) -> CountVector:
        """The same bag in another universe, without the items outside it."""
        if (universe.low, universe.high) == (self.universe.low, self.universe.high):
            return self
        items = range(universe.low, universe.low + CountsFormat(universe).lanes)
        low, high = self.universe.low, min(self.universe.high, universe.high)
        return CountVector(
            self.counts.shuffled([i - low if low <= i <= high else None for i in items]), universe, self.max_items
        )

    def support(self) -> Bits:
        """The set of the items that it has."""
        zero = Vector.of(self.code, [0] * self.counts.lanes)
        return Bits(self.counts.compare("ne", zero).word(), self.universe).at_most(self.max_items)

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for item in self.support().items():
            yield item, self.copies(item).known(1, self.max_items)

    def count(self) -> Num:
        return self.counts.reduce("add").known(0, self.max_items)

    def present(self) -> Num:
        return self.support().present()

    def copies(self, item: Datum) -> Num:
        inside = as_number(item).within(self.universe.low, self.universe.high)
        lane = inside.select(as_number(item) - self.universe.low, 0)
        return inside.select(self.counts.lane(lane).known(0, self.max_items), 0)

    def includes(self, part: Collection) -> Num:
        if isinstance(part, CountVector) and covers(self.universe, part.universe):
            return ~self.counts.compare("slt", part.among(self.universe).counts).word().any()
        return super().includes(part)

    def nth(self, index: Num) -> Datum:
        if self.universe.span > _MAX_UNROLLED:
            return super().nth(index)
        item, seen = self.code.num(self.universe.low), self.code.num(0)
        for lane in range(self.universe.span - 1):
            seen += self.counts.lane(self.code.num(lane))
            item += seen <= index
        return item
