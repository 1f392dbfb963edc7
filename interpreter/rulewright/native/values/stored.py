"""Collections that lie in memory, and how to read a value of any format from there."""

from __future__ import annotations

from collections.abc import Iterator

from rulewright.graph.types import HIGHEST, Shape
from rulewright.native.formats import (
    COPY_BITS,
    NUMBER,
    BitsFormat,
    CountsFormat,
    Format,
    ListFormat,
    Scalar,
    SortedFormat,
)
from rulewright.native.ir.memory import Address, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.values.collection import Collection, Datum, all_hold, as_number
from rulewright.native.values.dense import Bits, CountVector, ListVector


class Stored(Collection):
    """A collection in memory: `length` entries from `start`. If it is `padded`, all its capacity can be read."""

    def __init__(self, shape: Shape, item: Format, start: Address, length: Num, padded: bool = True) -> None:
        super().__init__(start.code, shape, item, HIGHEST if shape is Shape.BAG else length.high)
        self.start = start
        self.padded = padded
        self._length = length

    @property
    def length(self) -> Num:
        return self._length.known(0, self.max_items)

    def present(self) -> Num:
        return self.length > 0


class StoredList(Stored):
    """A list, as an array of its items."""

    def __init__(self, item: Format, start: Address, length: Num, padded: bool = True) -> None:
        super().__init__(Shape.LIST, item, start, length, padded)

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for index in self.code.count(0, self.length):
            yield self.nth(index), self.code.num(1)

    def count(self) -> Num:
        return self.length

    def nth(self, index: Num) -> Datum:
        return load(self.start.at(index, self.item.size), self.item)

    def equals(self, other: Collection) -> Num:
        if isinstance(other, ListVector) and other.values.lanes * self.item.size >= NUMBER.size:
            return all_hold(self.code, self._word_by_word(other.values))
        return super().equals(other)

    def _word_by_word(self, values: Vector) -> Iterator[Num]:
        """The conditions for holding a vector's items. The last word may overlap the one before."""
        packed, per_word = values.resized(8 * self.item.size), NUMBER.size // self.item.size
        yield self.length.eq(values.lanes)
        for next_item in range(0, values.lanes, per_word):
            first = min(next_item, values.lanes - per_word)
            word = packed.shuffled(range(first, first + per_word)).word()
            yield ~(word ^ self.start.at(first, self.item.size).word()).any()
        yield ~packed.resized(values.bits).compare("ne", values).word().any()

    def part(self, start: Num, stop: Num) -> StoredList:
        """The slice from one index up to another, counted from 0 and clipped."""
        start = start.max(0)
        length = (stop.min(self.length) - start).max(0)
        padded = self.padded and start.constant is not None
        return StoredList(self.item, self.start.at(start, self.item.size), length, padded)


class SortedArray(Stored):
    """A set or bag, as a sorted array of words that each hold an item and its copies."""

    def entry(self, index: Num) -> tuple[Num, Num]:
        word = self.start.at(index, NUMBER.size).number()
        copies = word.low_bits(COPY_BITS).known(1, self.max_items) if self.shape is Shape.BAG else self.code.num(1)
        return (word >> COPY_BITS).known(self.universe.low, self.universe.high), copies

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for index in self.code.count(0, self.length):
            yield self.entry(index)

    def count(self) -> Num:
        return super().count() if self.shape is Shape.BAG else self.length

    def copies(self, item: Datum) -> Num:
        code, wanted, longest = self.code, as_number(item), self.length.high
        low, high = MutableNum(code.num(0), 0, longest), MutableNum(self.length, 0, longest)
        found = MutableNum(code.num(0), 0, self.max_items if self.shape is Shape.BAG else 1)
        with code.loop(longest.bit_length()) as done:
            code.jump_if(low.get() >= high.get(), done)
            middle = (low.get() + high.get()) >> 1
            there, copies = self.entry(middle)
            found.set(there.eq(wanted).select(copies, found.get()))
            low.set((there < wanted).select(middle + 1, low.get()))
            high.set((there < wanted).select(high.get(), middle))
        return found.get()

    def nth(self, index: Num) -> Datum:
        return super().nth(index) if self.shape is Shape.BAG else self.entry(index)[0]


def load(address: Address, format: Format) -> Datum:
    """Reads a value. A `Stored` collection is only a view, good until that memory changes."""
    match format:
        case Scalar():
            return address.number(format)
        case BitsFormat(item):
            return Bits(address.word(8 * format.size), item)
        case CountsFormat(item):
            return CountVector(Vector.load(address, format.lanes), item)
        case SortedFormat(shape, item):
            return SortedArray(shape, item, address.at(format.length.size), address.number(format.length))
        case ListFormat(item):
            return StoredList(item, address.at(format.length.size), address.number(format.length))
