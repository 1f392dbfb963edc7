"""Making collections item by item, changing how one is held, and writing values to memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy

from rulewright.graph.types import HIGHEST, Shape
from rulewright.native.formats import (
    COPY_BITS,
    DEFAULT_CAPACITY,
    NUMBER,
    BitsFormat,
    CountsFormat,
    Format,
    ListFormat,
    Scalar,
    SortedFormat,
    collection_format,
)
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Accumulator, Address, MutableNum, MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.values.collection import Collection, Datum, as_collection, as_number
from rulewright.native.values.dense import Bits, CountVector, Interval, ListVector
from rulewright.native.values.sorting import sort_rows
from rulewright.native.values.stored import SortedArray, Stored, StoredList, load

_MAX_FIXED_COPY = 64


class Collector(ABC):
    """A collection in the making. A set or bag leaves out what is outside its universe, as none usually is."""

    def __init__(self, code: FunctionBuilder) -> None:
        self.code = code
        self.size = Accumulator(code)

    def add(self, item: Datum, copies: Num | int = 1) -> None:
        self._add(item, self.code.num(copies))

    @abstractmethod
    def _add(self, item: Datum, copies: Num) -> None: ...

    @abstractmethod
    def finish(self) -> Collection: ...

    def add_all(self, collection: Collection) -> None:
        for item, copies in collection.entries():
            self.add(item, copies)


class _BitsCollector(Collector):
    def __init__(self, code: FunctionBuilder, universe: Scalar) -> None:
        super().__init__(code)
        self._universe = universe
        self._word = MutableWord(Bits.of(code, (), universe).word)
        self._maybe = 0

    def _add(self, item: Datum, copies: Num) -> None:
        bit = Bits.single(as_number(item), self._universe).word.unless(copies <= 0)
        self._word.set(self._word.get() | bit)
        self._maybe |= bit.maybe
        self.size.add(1)

    def finish(self) -> Bits:
        return Bits(self._word.get().known(self._maybe), self._universe).at_most(self.size.high)


class _CountsCollector(Collector):
    def __init__(self, code: FunctionBuilder, format: CountsFormat) -> None:
        super().__init__(code)
        self._format = format
        self._counts = code.scratch(format.size)
        self._counts.store(Vector.of(code, [0] * format.lanes).ref)

    def _add(self, item: Datum, copies: Num) -> None:
        universe, number = self._format.item, as_number(item)
        more = CountVector.single(number, copies, universe).counts
        self._counts.store((Vector.load(self._counts, self._format.lanes) + more).ref)
        self.size.add(number.within(universe.low, universe.high).select(copies, 0))

    def add_all(self, collection: Collection) -> None:
        if not isinstance(collection, CountVector):
            super().add_all(collection)
            return
        more = collection.among(self._format.item)
        self._counts.store((Vector.load(self._counts, self._format.lanes) + more.counts).ref)
        self.size.add(more.count())

    def finish(self) -> CountVector:
        self.code.check(self.size.get() <= HIGHEST)
        return CountVector(Vector.load(self._counts, self._format.lanes), self._format.item, self.size.high)


class Buffer:
    """Scratch memory that grows at its end, as far as the loops around it allow, up to `DEFAULT_CAPACITY`.

    No two calls of `extend` may share a loop that began after the buffer did, as the first could then pass its bound.
    """

    def __init__(self, code: FunctionBuilder, stride: int) -> None:
        self._code = code
        self._stride = stride
        self._length = Accumulator(code)
        self.start, self._allocate = code.unsized_scratch()

    def extend(self) -> Address:
        """Adds an entry, and gives its address."""
        index = self._length.add(1)
        if self._length.high > DEFAULT_CAPACITY:
            self._code.need(index < DEFAULT_CAPACITY)
        return self.start.at(index, self._stride)

    def close(self) -> Num:
        """Fixes the size of the memory, and gives the length."""
        longest = min(self._length.high, DEFAULT_CAPACITY)
        self._allocate(max(longest, 1) * self._stride)
        return self._length.get().known(0, longest)


class _ListCollector(Collector):
    def __init__(self, code: FunctionBuilder, item: Format) -> None:
        super().__init__(code)
        self._item = item
        self._buffer = Buffer(code, item.size)

    def _add(self, item: Datum, copies: Num) -> None:
        if copies.constant == 1:
            store(self._buffer.extend(), self._item, item)
        else:
            for _ in self.code.count(0, copies):
                store(self._buffer.extend(), self._item, item)

    def finish(self) -> StoredList:
        return StoredList(self._item, self._buffer.start, self._buffer.close())


class _SortedCollector(Collector):
    def __init__(self, code: FunctionBuilder, shape: Shape, universe: Scalar, in_order: bool) -> None:
        super().__init__(code)
        self._shape = shape
        self._universe = universe
        self._in_order = in_order
        self._buffer = Buffer(code, NUMBER.size)

    def _add(self, item: Datum, copies: Num) -> None:
        number = as_number(item)
        with self.code.when(number.within(self._universe.low, self._universe.high) & (copies > 0)):
            kept = copies if self._shape is Shape.BAG else 1
            self._buffer.extend().set_number(number * (1 << COPY_BITS) + kept)
            self.size.add(kept)

    def finish(self) -> SortedArray:
        start, length = self._buffer.start, self._buffer.close()
        if self._shape is Shape.BAG:
            self.code.check(self.size.get() <= HIGHEST)
        if length.high > 1 and not self._in_order:
            sort_rows(start, length, 1)
            length = self._merge_repeats(start, length)
        return SortedArray(self._shape, self._universe, start, length).at_most(self.size.high)

    def _merge_repeats(self, start: Address, length: Num) -> Num:
        last = MutableNum(self.code.num(0), 0, length.high - 1)
        for index in self.code.count(1, length):
            entry, previous = start.at(index, NUMBER.size).number(), start.at(last.get(), NUMBER.size).number()
            repeated = (entry >> COPY_BITS).eq(previous >> COPY_BITS)
            merged = previous + entry.low_bits(COPY_BITS) if self._shape is Shape.BAG else previous
            last.set(last.get() + ~repeated)
            start.at(last.get(), NUMBER.size).set_number(repeated.select(merged, entry))
        return (last.get() + 1).min(length)


def collector(code: FunctionBuilder, shape: Shape, item: Format, in_order: bool = False) -> Collector:
    """Starts a collection. `in_order` promises that the items of a set or bag will come in order, each once."""
    match collection_format(shape, item, DEFAULT_CAPACITY):
        case BitsFormat(universe):
            return _BitsCollector(code, universe)
        case CountsFormat() as format:
            return _CountsCollector(code, format)
        case SortedFormat(_, universe):
            return _SortedCollector(code, shape, universe, in_order)
    return _ListCollector(code, item)


def convert(collection: Collection, shape: Shape, item: Format) -> Collection:
    """The same items, held as `collection_format` says. A set or bag leaves out those outside `item`."""
    match collection_format(shape, item, DEFAULT_CAPACITY), collection:
        case BitsFormat(universe), Bits() as bits:
            return bits.among(universe)
        case CountsFormat(universe), CountVector() as vector:
            return vector.among(universe)
        case BitsFormat(universe), CountVector():
            return collection.support().among(universe)
        case BitsFormat(universe), Interval():
            return collection.as_bits(universe)
        case ListFormat(), StoredList() if _alike(collection.item, item):
            return collection
        case ListFormat(Scalar() as scalar), ListVector() as row:
            start = row.code.scratch(row.values.lanes * scalar.size)
            start.store(row.values.resized(8 * scalar.size).ref)
            return StoredList(scalar, start, row.count())
    made = collector(collection.code, shape, item, in_order=collection.shape is not Shape.LIST)
    made.add_all(collection)
    return made.finish().at_most(collection.max_items)


def _alike(one: Format, other: Format) -> bool:
    return one == other or (isinstance(one, Scalar) and isinstance(other, Scalar) and one.size == other.size)


def as_bits(collection: Collection, universe: Scalar) -> Bits:
    bits = convert(collection, Shape.SET, universe)
    assert isinstance(bits, Bits)
    return bits


def as_counts(collection: Collection, universe: Scalar) -> CountVector:
    vector = convert(collection, Shape.BAG, universe)
    assert isinstance(vector, CountVector)
    return vector


def as_list(collection: Collection) -> StoredList:
    row = convert(collection, Shape.LIST, collection.item)
    assert isinstance(row, StoredList)
    return row


def store(address: Address, format: Format, value: Datum) -> None:
    """Writes a value, which must be within the format's bounds. Native code gives up if there is no room for it."""
    match format:
        case Scalar():
            address.set_number(as_number(value), format)
        case BitsFormat(universe):
            address.set_word(as_bits(as_collection(value), universe).word)
        case CountsFormat(universe):
            address.store(as_counts(as_collection(value), universe).counts.ref)
        case SortedFormat(shape, universe):
            source = value if isinstance(value, SortedArray) else convert(as_collection(value), shape, universe)
            _copy(address, format, source, NUMBER.size)
        case ListFormat(item):
            _copy(address, format, convert(as_collection(value), Shape.LIST, item), item.size)


def _copy(address: Address, format: SortedFormat | ListFormat, source: Collection, stride: int) -> None:
    assert isinstance(source, Stored)
    address.code.need(source.length <= format.capacity)
    length = source.length.known(0, format.capacity)
    code, target, most = address.code, address.at(format.length.size), length.high * stride
    # States are compared by their bytes, so what lies beyond a length in scratch memory must not come along.
    if isinstance(format.item, SortedFormat | ListFormat):
        for index in code.count(0, length):
            store(target.at(index, stride), format.item, source.nth(index))
    elif isinstance(format, ListFormat) and source.padded and length.constant is None and most <= _MAX_FIXED_COPY:
        is_used = Vector.of(code, range(most), 8).compare("ult", Vector.splat(length * stride, most, 8))
        target.store(Vector.load(source.start, most, 8).only(is_used).ref)  # A copy of fixed size is quicker.
    else:
        target.copy_from(source.start, length * stride)
    address.set_number(length, format.length)


class Slot:
    """Memory for one value. Unless it is `loose`, every store is written before any load, which inherits its bounds."""

    def __init__(self, address: Address, format: Format, loose: bool = False) -> None:
        self.address = address
        self.format = format
        self.loose = loose
        self.bounds: tuple[int, int] | None = None

    @staticmethod
    def scratch(code: FunctionBuilder, format: Format) -> Slot:
        format = widened(format)
        return Slot(code.scratch(format.size), format)

    def at(self, address: Address) -> Slot:
        """Other memory that will hold the same values."""
        twin = copy(self)
        twin.address = address
        return twin

    def store(self, value: Datum) -> None:
        if self.address.code.live:
            low, high = value.bounds if isinstance(value, Num) else (0, value.max_items)
            earlier = self.bounds or (low, high)
            self.bounds = min(low, earlier[0]), max(high, earlier[1])
        store(self.address, self.format, value)

    def load(self) -> Datum:
        value = load(self.address, self.format)
        if self.loose or self.bounds is None:
            return value
        return value.known(*self.bounds) if isinstance(value, Num) else value.at_most(self.bounds[1])


def widened(format: Format) -> Format:
    """The format for a value that will live in a register, where narrow numbers only cost conversions."""
    return Scalar(format.low, format.high) if isinstance(format, Scalar) else format
