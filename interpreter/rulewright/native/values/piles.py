"""Piles, which are changed where they lie. The top is at the end, so a draw moves only a part of one layer."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from rulewright.graph.types import Shape
from rulewright.native.formats import ListFormat, PileFormat, Scalar
from rulewright.native.ir.memory import Accumulator, Address, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.values.collection import Collection, Datum, as_number
from rulewright.native.values.stored import Stored, StoredList


class Layer(Stored):
    """A bag, as an array in order that has each copy."""

    def __init__(self, row: StoredList) -> None:
        super().__init__(Shape.BAG, row.item, row.start, row.length, padded=False)
        self.max_items, self._row = row.max_items, row

    def below(self, item: Num) -> Num:
        """How many items are less than one, by a binary search."""
        code, longest = self.code, self.max_items
        first, left = MutableNum(code.num(0), 0, longest), MutableNum(self.length, 0, longest)
        with code.loop(longest.bit_length() + 1) as done:
            start, size = first.get(), left.get()
            code.jump_if(size.eq(0), done)
            first.set((self.nth(start + (size >> 1)) < item).select(start + size - (size >> 1), start))
            left.set(size >> 1)
        return first.get()

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        copies = MutableNum(self.code.num(0), 0, self.max_items)
        for index in self.code.count(0, self.length):
            item, is_last = self.nth(index), (index + 1).eq(self.length)
            copies.set(copies.get() + 1)
            with self.code.when(is_last | self.nth(is_last.select(index, index + 1)).ne(item)):
                run = copies.get().known(1, self.max_items)
                copies.set(0)
                yield item, run

    def count(self) -> Num:
        return self.length

    def copies(self, item: Datum) -> Num:
        return (self.below(as_number(item) + 1) - self.below(as_number(item))).known(0, self.max_items)

    def nth(self, index: Num) -> Num:
        return as_number(self._row.nth(index))


class _Row:
    """A list of numbers in memory, which opens and closes gaps."""

    def __init__(self, address: Address, format: ListFormat) -> None:
        assert isinstance(format.item, Scalar)
        self._address, self._format, self.item = address, format, format.item

    @property
    def length(self) -> Num:
        return self._address.number(self._format.length)

    def _at(self, index: Num) -> Address:
        return self._address.at(self._format.length.size).at(index, self.item.size)

    def get(self, index: Num) -> Num:
        return self._at(index).number(self.item)

    def set(self, index: Num, value: Num) -> None:
        self._at(index).set_number(value, self.item)

    def part(self, start: Num, length: Num) -> StoredList:
        return StoredList(self.item, self._at(start), length.known(0, self._format.capacity), padded=False)

    def resize(self, length: Num | int) -> None:
        self._address.set_number(length, self._format.length)

    def move_rest(self, start: Num, by: Num | int) -> None:
        """Moves the items from an index on, up or down, and the end with them."""
        length = self.length
        rest = (length - start).known(0, self._format.capacity)
        with start.code.when(rest > 0):
            self._at(start + by).copy_from(self._at(start), rest * self.item.size)
        self.resize(length + by)


class StoredPile:
    """A pile in memory. Its loads are not tracked, as its loops store."""

    def __init__(self, address: Address, format: PileFormat) -> None:
        self._code, self._address, self._format = address.code, evolve(address, tracked=False), format
        self._items = _Row(self._address, format.items)
        self._sizes = _Row(self._address.at(format.items.size), format.sizes)

    def copied(self) -> StoredPile:
        scratch = self._code.scratch(self._format.size)
        scratch.copy_from(self._address, self._format.size)
        return StoredPile(scratch, self._format)

    def layer(self, top: bool) -> Layer:
        """The layer at one end, which is empty if the pile is."""
        length, count = self._items.length, self._sizes.length
        size = (count > 0).select(self._sizes.get((count - 1).max(0) if top else self._code.num(0)), 0)
        return Layer(self._items.part(length - size if top else self._code.num(0), size))

    def _walk(self, top: bool) -> Iterator[tuple[Num, Num, Layer]]:
        """A loop over the layers from one end: the index of each, that of its first item, and the layer."""
        passed, length, count = Accumulator(self._code), self._items.length, self._sizes.length
        for number in self._code.count(0, count):
            index = count - number - 1 if top else number
            size = self._sizes.get(index)
            start = length - passed.add(size) - size if top else passed.add(size)
            yield index, start, Layer(self._items.part(start, size))

    def layers(self, top: bool) -> Iterator[Layer]:
        """A loop over the layers from one end."""
        return (layer for _, _, layer in self._walk(top))

    def clear(self) -> None:
        self._items.resize(0)
        self._sizes.resize(0)

    def add(self, layer: Collection, top: bool) -> None:
        """Adds a collection whose items are in order as one layer, unless it is empty."""
        code, items, size, added = self._code, self._items, layer.count(), Accumulator(self._code)
        code.check(items.length + size <= self._format.capacity)
        with code.when(size > 0):
            start, index = (items.length, self._sizes.length) if top else (code.num(0), code.num(0))
            items.move_rest(start, size)
            self._sizes.move_rest(index, 1)
            self._sizes.set(index, size)
            for item in map(as_number, layer.items()):
                code.check(item.within(items.item.low, items.item.high))
                items.set(start + added.add(1), item)

    def take(self, item: Num, top: bool) -> None:
        """Takes an item from the nearest layer to one end that has it."""
        code, taken = self._code, self._code.label()
        for index, start, layer in self._walk(top):
            place = layer.below(item).min(layer.length - 1)
            with code.when(layer.nth(place).eq(item)):
                self._items.move_rest(start + place + 1, -1)
                self._sizes.set(index, layer.length - 1)
                with code.when(layer.length.eq(1)):
                    self._sizes.move_rest(index + 1, -1)
                code.jump(taken)
        code.fail()
        code.place(taken)
