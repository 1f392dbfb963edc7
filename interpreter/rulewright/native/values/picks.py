"""The distinct parts of a set or bag, made one at a time."""

from __future__ import annotations

from collections.abc import Iterator

from rulewright.graph.types import HIGHEST, Shape
from rulewright.native.formats import NESTED_CAPACITY, NUMBER, Scalar, collection_format
from rulewright.native.ir.memory import Accumulator, Address, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.values.building import Buffer, Slot, collector
from rulewright.native.values.collection import Collection, Datum, as_number

_COLUMNS = 3 * NUMBER.size
_COUNT = Scalar(0, HIGHEST)


class _Entry:
    """One item of the whole: how many copies it has, and how many the current pick takes."""

    def __init__(self, address: Address) -> None:
        self.item, self.copies, self.taken = (address.at(column, NUMBER.size) for column in range(3))


class Picks(Collection):
    """The list of the picks from a set or bag. Each is made from the one before, and none is stored."""

    def __init__(self, whole: Collection, fewest: Num, largest: Num) -> None:
        super().__init__(whole.code, Shape.LIST, collection_format(whole.shape, whole.item, NESTED_CAPACITY), HIGHEST)
        self.whole = whole
        self.fewest = fewest
        self.largest = largest

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        code, table, total = self.code, Buffer(self.code, _COLUMNS), Accumulator(self.code)
        for item, copies in self.whole.entries():
            entry = _Entry(table.extend())
            entry.item.set_number(as_number(item))
            entry.copies.set_number(copies)
            total.add(copies)
        length = table.close()
        for size in code.count(self.fewest.max(0), self.largest.min(total.get()) + 1):
            start, wanted = MutableNum(code.num(0), 0, length.high), MutableNum(size, 0, HIGHEST)
            with code.loop(HIGHEST) as done:
                self._take_earliest(table.start, start.get(), length, wanted)
                yield self._current(table.start, length).at_most(size.high), code.num(1)
                code.jump_if(~self._give_one_up(table.start, length, start, wanted), done)

    def _take_earliest(self, table: Address, start: Num, length: Num, wanted: MutableNum) -> None:
        for index in self.code.count(start, length):
            entry = _Entry(table.at(index, _COLUMNS))
            taken = entry.copies.number(_COUNT).min(wanted.get())
            entry.taken.set_number(taken)
            wanted.set(wanted.get() - taken)

    def _current(self, table: Address, length: Num) -> Collection:
        universe = self.whole.universe
        pick = collector(self.code, self.whole.shape, universe, in_order=True)
        for index in self.code.count(0, length):
            entry = _Entry(table.at(index, _COLUMNS))
            pick.add(entry.item.number(Scalar(universe.low, universe.high)), entry.taken.number(_COUNT))
        return pick.finish()

    def _give_one_up(self, table: Address, length: Num, start: MutableNum, wanted: MutableNum) -> Num:
        """Frees a copy of the last item that can pass one on to later items. False if there is none."""
        code, found = self.code, MutableNum(self.code.num(0), 0, 1)
        spare, taken_later, done = Accumulator(code), Accumulator(code), code.label()
        for back in code.count(0, length):
            index = length - back - 1
            entry = _Entry(table.at(index, _COLUMNS))
            taken = entry.taken.number(_COUNT)
            later = taken_later.add(taken)
            with code.when((spare.add(entry.copies.number(_COUNT) - taken) > 0) & (taken > 0)):
                entry.taken.set_number(taken - 1)
                start.set(index + 1)
                wanted.set(later + 1)
                found.set(1)
                code.jump(done)
        code.place(done)
        return found.get()

    def nth(self, index: Num) -> Datum:
        found, seen, done = Slot.scratch(self.code, self.item), Accumulator(self.code), self.code.label()
        for pick in self.items():
            with self.code.when(seen.add(1).eq(index)):
                found.store(pick)
                self.code.jump(done)
        self.code.place(done)
        return found.load()
