"""Values that are known in advance for each lane of a mask, and moving bits along them by shifts.

On a regular board, a table such as `east` moves most cells by the same distance in their numbering. So the lanes are
grouped by that distance, and a set is mapped with one mask and one shift for each group. On a 3 by 3 grid:

    east         0->1  1->2  3->4  4->5  6->7  7->8
    image        (cells & 0b011_011_011) << 1
    preimage     (cells >> 1) & 0b011_011_011
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, product
from math import prod

from attrs import frozen

from rulewright.native.formats import Plain, Scalar
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word
from rulewright.native.values.dense import Bits, width_of

_MAX_VALUES = 1 << 15
_MAX_SHIFTS = 16
_FEW_SHIFTS = 2


class NotVectorizable(Exception):
    """Raised where there is no vector form, so that the lanes must be taken one by one."""


@frozen(eq=False)
class LaneTable:
    """A plain value for each lane, or None where it is not wanted. `selector` picks the row while playing."""

    rows: list[list[Plain | None]]
    selector: Num

    @staticmethod
    def uniform(value: Num, lanes: int) -> LaneTable:
        if (value.high - value.low + 1) * lanes > _MAX_VALUES:
            raise NotVectorizable
        return LaneTable([[each] * lanes for each in range(value.low, value.high + 1)], value - value.low)

    def only(self, lanes: int) -> LaneTable:
        rows = [[value if lanes >> lane & 1 else None for lane, value in enumerate(row)] for row in self.rows]
        return LaneTable(rows, self.selector)

    def bounds(self) -> Scalar:
        values = [value for row in self.rows for value in row if value is not None]
        return Scalar.compact(min(values, default=0), max(values, default=0))

    def select(self, words: Sequence[int], width: int) -> Word:
        """The current one of some words, of which there is one for each row."""
        code = self.selector.code
        if len(set(words)) == 1:
            return Word.of(code, words[0], width)
        table = code.table(b"".join(word.to_bytes(width // 8, "little") for word in words))
        maybe = 0
        for word in words:
            maybe |= word
        return table.at(self.selector, width // 8).word(width, maybe)

    def where(self, universe: Scalar) -> Bits:
        """The lanes whose value is true."""
        words = [sum(1 << lane for lane, value in enumerate(row) if value) for row in self.rows]
        return Bits(self.select(words, width_of(universe)), universe).at_most(max(map(int.bit_count, words)))

    def places(self, targets: Scalar) -> list[list[tuple[int, int]]]:
        """For each row, each lane with the place among the targets of its value, or of each item of its value."""

        def among_targets(value: int | Iterable[int] | None) -> list[int]:
            items = [value] if isinstance(value, int) else value or []
            return [item - targets.low for item in items if targets.low <= item <= targets.high]

        return [[(lane, at) for lane, value in enumerate(row) for at in among_targets(value)] for row in self.rows]

    def shifts(self, targets: Scalar) -> dict[int, list[int]]:
        """For each distance from a lane to a place that it leads to, those lanes in each row."""
        lanes: dict[int, list[int]] = {}
        for row, pairs in enumerate(self.places(targets)):
            for lane, place in pairs:
                if place - lane not in lanes and len(lanes) == _MAX_SHIFTS:
                    raise NotVectorizable
                lanes.setdefault(place - lane, [0] * len(self.rows))[row] |= 1 << lane
        return lanes


def combine(function: Callable[..., Plain], tables: Sequence[LaneTable]) -> LaneTable:
    heights = {table.selector.name: len(table.rows) for table in tables if len(table.rows) > 1}
    if prod(heights.values()) * len(tables[0].rows[0]) > _MAX_VALUES:
        raise NotVectorizable
    if any(len(table.rows) not in (1, heights.get(table.selector.name)) for table in tables):
        raise NotVectorizable
    selector, rows = tables[0].selector.code.num(0), []
    for name, height in heights.items():
        selector = selector * height + next(table.selector for table in tables if table.selector.name == name)
    for choice in product(*map(range, heights.values())):
        chosen = dict(zip(heights, choice, strict=True))
        operands = [table.rows[chosen[table.selector.name] if len(table.rows) > 1 else 0] for table in tables]
        rows.append([None if None in values else function(*values) for values in zip(*operands, strict=True)])
    return LaneTable(rows, selector)


def image(sources: Bits, table: LaneTable, targets: Scalar) -> Bits:
    """The values of the lanes in a set, or the items of those values."""
    width = max(sources.word.width, width_of(targets))
    word = Word.of(sources.code, 0, width)
    for distance, lanes in table.shifts(targets).items():
        word |= (sources.word.resized(width) & table.select(lanes, width)) << distance
    return Bits(word.resized(width_of(targets)), targets)


def preimage(targets: Bits, table: LaneTable, universe: Scalar) -> Bits:
    """The lanes whose value is in a set, or has an item that is."""
    code, width = targets.code, max(targets.word.width, width_of(universe))
    places = table.places(targets.universe)
    distances = {place - lane for pairs in places for lane, place in pairs}
    in_order = all(a[0] < b[0] and a[1] < b[1] for pairs in places for a, b in pairwise(pairs))
    if len(distances) > _FEW_SHIFTS and in_order and width == 64 and code.module.has_bmi2:
        lanes, wanted = ([sum(1 << pair[side] for pair in pairs) for pairs in places] for side in (0, 1))
        word = targets.word.extract(table.select(wanted, 64)).deposit(table.select(lanes, 64))
    else:
        word = Word.of(code, 0, width)
        for distance, lanes in table.shifts(targets.universe).items():
            word |= (targets.word.resized(width) >> distance) & table.select(lanes, width)
    found = Bits(word.resized(width_of(universe)), universe)
    return found.at_most(targets.max_items) if in_order else found
