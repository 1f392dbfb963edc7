"""Piles, which are changed where they lie. The top is at the end, so a random draw from there moves nothing else."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from rulewright.graph.types import Shape
from rulewright.native.formats import ListFormat, PileFormat, Scalar
from rulewright.native.ir.memory import Accumulator, Address, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.values.collection import Collection, Datum, as_number
from rulewright.native.values.stored import Stored


class Layer(Stored):
    """A bag, as an array that has each copy. It is in order but for the exchanges that `raise_item` has made."""

    def __init__(self, item: Scalar, start: Address, length: Num) -> None:
        super().__init__(Shape.BAG, item, start, length, padded=False)
        self.max_items = length.high

    def _at(self, index: Num) -> Address:
        return self.start.at(index, self.item.size)

    def count(self) -> Num:
        return self.length

    def nth(self, index: Num) -> Num:
        return self._at(index).number(self.universe)

    def raise_item(self, index: Num) -> Num:
        """Gives an item, and exchanges it with the last, where `StoredPile.take` looks first."""
        item, last = self.nth(index), self.length - 1
        self._at(index).set_number(self.nth(last), self.universe)
        self._at(last).set_number(item, self.universe)
        return item

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        row, copies = self._sorted(), MutableNum(self.code.num(0), 0, self.max_items)
        for index in self.code.count(0, row.length):
            item, is_last = row.nth(index), (index + 1).eq(row.length)
            copies.set(copies.get() + 1)
            with self.code.when(is_last | row.nth(is_last.select(index, index + 1)).ne(item)):
                run = copies.get().known(1, self.max_items)
                copies.set(0)
                yield item, run

    def _sorted(self) -> Layer:
        """A copy in order, by an insertion sort, as few items are out of place."""
        code = self.code
        row = Layer(self.universe, code.scratch(max(self.max_items, 1) * self.item.size), self.length)
        for index in code.count(0, self.length):
            item, place = self.nth(index), MutableNum(index, 0, self.max_items)
            with code.loop(self.max_items) as done:
                code.jump_if(place.get().eq(0), done)
                code.jump_if((before := row.nth(place.get() - 1)) <= item, done)
                row._at(place.get()).set_number(before, self.universe)
                place.set(place.get() - 1)
            row._at(place.get()).set_number(item, self.universe)
        return row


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

    def layer(self, start: Num, length: Num) -> Layer:
        return Layer(self.item, self._at(start), length.known(0, self._format.capacity))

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
        return self._items.layer(length - size if top else self._code.num(0), size)

    def _walk(self, top: bool) -> Iterator[tuple[Num, Num, Layer]]:
        """A loop over the layers from one end: the index of each, that of its first item, and the layer."""
        passed, length, count = Accumulator(self._code), self._items.length, self._sizes.length
        for number in self._code.count(0, count):
            index = count - number - 1 if top else number
            size = self._sizes.get(index)
            start = length - passed.add(size) - size if top else passed.add(size)
            yield index, start, self._items.layer(start, size)

    def layers(self, top: bool) -> Iterator[Layer]:
        """A loop over the layers from one end."""
        return (layer for _, _, layer in self._walk(top))

    def clear(self) -> None:
        self._items.resize(0)
        self._sizes.resize(0)

    def add(self, layer: Collection, top: bool) -> None:
        """Adds a collection as one layer, unless it is empty."""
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
        code, taken, sought = self._code, self._code.label(), self._code.label()
        if top:  # A random draw has put the item last.
            length, layers = self._items.length, self._sizes.length
            code.jump_if(length.eq(0), sought, rarely=True)
            code.jump_if(self._items.get(length - 1).ne(item), sought, rarely=True)
            size = self._sizes.get(layers - 1) - 1
            self._sizes.set(layers - 1, size)
            self._sizes.resize(layers - size.eq(0))
            self._items.resize(length - 1)
            code.jump(taken)
        code.place(sought)
        for index, start, layer in self._walk(top):
            size = layer.length
            for passed in code.count(0, size):
                with code.when(layer.nth(size - passed - 1).eq(item)):
                    self._items.move_rest(start + size - passed, -1)
                    self._sizes.set(index, size - 1)
                    with code.when(size.eq(1)):
                        self._sizes.move_rest(index + 1, -1)
                    code.jump(taken)
        code.fail()
        code.place(taken)
