"""The placements of a shape within some cells, as the rows of a table of masks that pass a test."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from rulewright.graph.types import Shape
from rulewright.native.formats import Scalar
from rulewright.native.ir.memory import Accumulator, Address, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word, ones
from rulewright.native.values.collection import Collection, Datum, all_hold, as_collection, as_number
from rulewright.native.values.dense import Bits
from rulewright.native.values.stored import StoredList

BLOCK = 32
"""The masks that are tested at once."""
LANE_BITS = 32
_BYTE = Scalar.compact(0, 1)


class Placements(Collection):
    """The list of those sets of `masks` that lie `within` a set, on a board of so many `cells`.

    If the sets are bits, `planes` has them again for testing in vectors: one for each lane of a mask.
    """

    def __init__(self, masks: StoredList, planes: Sequence[Address], within: Collection, cells: int) -> None:
        super().__init__(masks.code, Shape.LIST, masks.item, masks.max_items)
        self.masks = masks
        self.planes = planes
        self.within = within
        self.cells = cells

    def _blocks(self) -> Iterator[tuple[Num, Word]]:
        """The place of each block of masks, and a bit for each of them that fits."""
        code, length = self.code, self.masks.length
        if not self.planes or not isinstance(self.within, Bits):
            yield from self._one_by_one()
            return
        lanes = (~self.within.word >> LANE_BITS * at for at in range(len(self.planes)))
        taken = [Vector.splat(lane.number(), BLOCK) for lane in lanes]
        for block in code.count(0, (length + (BLOCK - 1)) // BLOCK):
            first = block * BLOCK
            masks = (Vector.load(plane.at(first, LANE_BITS // 8), BLOCK) for plane in self.planes)
            clashes = reduce(or_, (mask & lane for mask, lane in zip(masks, taken, strict=True)))
            own = Word.of(code, ones(BLOCK)) >> (first + BLOCK - length).max(0).known(0, BLOCK)
            yield first, clashes.compare("eq", Vector.of(code, [0] * BLOCK)).word() & own

    def _one_by_one(self) -> Iterator[tuple[Num, Word]]:
        """Blocks of one mask, for a board that is too large for bits. A byte for each cell says whether it is free."""
        code, free = self.code, self.code.scratch(self.cells)
        free.clear(self.cells)
        for cell in self.within.items():
            free.at(as_number(cell)).set_number(1, _BYTE)
        for place in code.count(0, self.masks.length):
            cells = as_collection(self.masks.nth(place)).items()
            yield (
                place,
                Word.bits_of(all_hold(code, (free.at(as_number(cell)).number(_BYTE) for cell in cells))).known(1),
            )

    def entries(self) -> Iterator[tuple[Datum, Num]]:
        for first, fitting in self._blocks():
            for place, copies in Bits(fitting, Scalar(0, BLOCK - 1)).entries():
                yield self.masks.nth(first + as_number(place)), copies

    def count(self) -> Num:
        total = Accumulator(self.code)
        for _, fitting in self._blocks():
            total.add(fitting.count())
        return total.get().known(0, self.max_items)

    def present(self) -> Num:
        return ~all_hold(self.code, (~fitting.any() for _, fitting in self._blocks()))

    def nth(self, index: Num) -> Datum:
        code = self.code
        place, seen, done = MutableNum(code.num(0), 0, self.max_items), Accumulator(code), code.label()
        for first, fitting in self._blocks():
            rest = index - seen.add(fitting.count())
            with code.when(rest < fitting.count()):
                place.set(first + fitting.nth(rest))
                code.jump(done)
        code.place(done)
        return self.masks.nth(place.get())
