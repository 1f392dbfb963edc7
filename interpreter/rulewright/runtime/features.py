"""A state as the sparse input of a learner, worked out from the fields' types alone.

A *feature* is an amount of something, which one seat or nobody owns. All seats' features share their rows, so what is
learned about one player's camels holds for every player's.

    a number or a bool     its value
    a member               one of a row for each member
    a player               one, owned by that player; in another player's field, by how many seats away it is
    a set or a bag         the same for each item, times its copies
    a list                 as a bag, and besides its length, its first item and its last

A field has such rows for each of its keys but a player, who owns them, and again for the sum over those keys. Each
seat's score, its number, how far it sits from the one who is asked, and the place in the flow are features too.
The last counts again as the asked seat's own, since to be in the middle of a turn is worth something to that seat.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import chain, product
from math import prod, sqrt
from typing import NamedTuple, assert_never, cast

from rulewright.graph.expressions import Field
from rulewright.graph.types import Type, item_of, kind_of
from rulewright.native.cache import key_of as digest_of
from rulewright.native.formats import (
    COPIES,
    COPY_BITS,
    NO_NUMBER,
    NUMBER,
    BitsFormat,
    CountsFormat,
    Format,
    ListFormat,
    Scalar,
    SortedFormat,
)
from rulewright.native.layout import INDEX, Layout, spans_of
from rulewright.runtime.model import kernel
from rulewright.runtime.simulator import Codebook, Kernels

__all__ = ["digest_of"]

_MAX_MEMBERS = 512
"""The members of a larger kind share rows."""
_MAX_FIELD_ROWS = 4_096
"""A field that would need more is only summed over its keys."""
_MAX_CELLS = 20_000
"""The fields that would pass this are left out, the largest first."""
_LINEAR_UP_TO = 64
"""A larger number counts by a root, so that no one feature can swamp the rest."""
_NONE = -1


class Storage(IntEnum):
    """How a cell holds its items."""

    SINGLE = auto()
    BITS = auto()  # a byte of a set, with a bit for each item from `low` on
    COUNT = auto()  # the copies of the item `low`
    SORTED = auto()
    LIST = auto()


class Coding(IntEnum):
    """How an item becomes a feature."""

    NUMBER = auto()
    MEMBER = auto()
    SEAT = auto()
    PLACE = auto()  # in the flow, owned by the seat that is asked: the two halves of one word


class Cell(NamedTuple):
    """A part of a snapshot: a value of `size` bytes, or a length of that size and then items of `item_size`.

    Its features lie from `row` on, and again from `summed_row`; either may be -1. An item takes `width` rows.
    """

    offset: int
    size: int
    end: int
    storage: int
    coding: int
    width: int
    owner: int
    row: int
    summed_row: int = _NONE
    low: int = 0
    item_size: int = 0


class Feature(NamedTuple):
    """An amount, which may be 0, for one row and owner. The owner `players` is nobody."""

    row: int
    owner: int
    amount: float


class FeatureTable(NamedTuple):
    """Where a game's features lie in a `GameState.snapshot` of so many `words`."""

    cells: list[Cell]
    packed_cells: array[int]  # the same, as native code copies them in fastest
    words: int
    rows: int

    @staticmethod
    def of(codebook: Codebook) -> FeatureTable:
        plan = _Plan(codebook)
        return FeatureTable(plan.cells, array("q", chain(*plan.cells)), plan.words, plan.rows)

    def reader(self, kernels: Kernels) -> Features:
        cells = cast(list[Cell], self.packed_cells) if kernels.model.compiled else self.cells
        return kernels.new(Features, cells, self.words, self.rows, kernels.model.players)


class _Plan:
    """Gives each of a game's features its cell and its rows."""

    def __init__(self, codebook: Codebook) -> None:
        self._layout = layout = Layout(codebook)
        self._graph, self.rows = codebook.graph, 0
        players, scores = self._graph.players, -(-layout.state.size // NUMBER.size)
        self.words = scores + players
        cells = list(self._flow(len(codebook.sites) + 1, scores))
        for field in sorted(self._graph.fields, key=self._cell_count):
            if len(cells) + self._cell_count(field) <= _MAX_CELLS:
                cells += self._field(field)
        self.cells = sorted(cells)

    def _reserve(self, rows: int) -> int:
        self.rows += rows
        return self.rows - rows

    def _flow(self, points: int, scores: int) -> Iterator[Cell]:
        """The cells that are in no field."""
        layout, nobody = self._layout, self._graph.players

        def single(offset: int, size: int, coding: Coding, width: int, owner: int, row: int) -> Cell:
            return Cell(offset, size, offset + size, Storage.SINGLE, coding, width, owner, row)

        yield single(layout.point, INDEX.size, Coding.MEMBER, points, nobody, self._reserve(points))
        assert layout.point == layout.asked + INDEX.size
        yield single(layout.asked, 2 * INDEX.size, Coding.PLACE, points, nobody, self._reserve(points))
        turn, score = self._reserve(nobody), self._reserve(1)
        for seat in range(nobody):
            yield single(layout.asked, INDEX.size, Coding.SEAT, nobody, seat, turn)
            yield single(NUMBER.size * (scores + seat), NUMBER.size, Coding.NUMBER, 1, seat, score)
            # A member of a kind that has only one is always there.
            yield single(layout.point, INDEX.size, Coding.MEMBER, 1, seat, self._reserve(1))

    def _cell_count(self, field: Field) -> int:
        return prod(spans_of(field.axes)) * len(_parts(self._layout.fields[field].format))

    def _field(self, field: Field) -> Iterator[Cell]:
        place, spans, players = self._layout.fields[field], spans_of(field.axes), self._graph.players
        owning = next((at for at, axis in enumerate(field.axes) if kind_of(axis) is self._graph.seats), None)
        coding, width = self._coding(field.type, owned=owning is not None)
        block = 3 * width + 1 if isinstance(place.format, ListFormat) else width
        blocks = prod(span for at, span in enumerate(spans) if at != owning)
        first = self._reserve(blocks * block) if blocks * block <= _MAX_FIELD_ROWS or blocks == 1 else None
        summed = self._reserve(block) if blocks > 1 else _NONE
        parts = _parts(place.format)
        for index, keys in enumerate(product(*map(range, spans))):
            owner, start = players if owning is None else keys[owning], place.offset + index * place.format.size
            row = _NONE if first is None else first + block * self._block_of(field, keys, owning)
            for part in parts:
                where = (start + part.offset, part.size, start + part.end)
                yield Cell(*where, part.storage, coding, width, owner, row, summed, part.low, part.item_size)

    def _coding(self, type: Type, owned: bool) -> tuple[Coding, int]:
        """How a field's items become features, and the rows that takes."""
        kind = kind_of(item_of(type))
        if kind is None:
            return Coding.NUMBER, 1
        if kind is self._graph.seats:
            return Coding.SEAT, self._graph.players if owned else 1
        return Coding.MEMBER, max(1, min(len(kind.members), _MAX_MEMBERS))

    def _block_of(self, field: Field, keys: Sequence[int], owning: int | None) -> int:
        """The number of some keys among all, without the owner. A second player counts from the first."""
        block = 0
        for at, (axis, span, key) in enumerate(zip(field.axes, spans_of(field.axes), keys, strict=True)):
            if at != owning:
                relative = owning is not None and kind_of(axis) is self._graph.seats
                block = block * span + ((key - keys[owning or 0]) % span if relative else key)
        return block


class _Part(NamedTuple):
    """A cell within one value."""

    storage: Storage
    offset: int
    size: int
    end: int
    low: int = 0
    item_size: int = 0


def _parts(format: Format) -> list[_Part]:
    match format:
        case Scalar():
            return [_Part(Storage.SINGLE, 0, format.size, format.size)]
        case BitsFormat(item):
            return [_Part(Storage.BITS, at, 1, at + 1, item.low + 8 * at) for at in range(-(-item.span // 8))]
        case CountsFormat(item):
            size = COPIES.size
            return [_Part(Storage.COUNT, size * at, size, size * (at + 1), item.low + at) for at in range(item.span)]
        case SortedFormat():
            return [_Part(Storage.SORTED, 0, NUMBER.size, format.size, item_size=NUMBER.size)]
        case ListFormat(item):
            item_size = item.size if isinstance(item, Scalar) else 0  # Of a list of sets, only the length counts.
            return [_Part(Storage.LIST, 0, format.length.size, format.size, item_size=item_size)]
        case _:
            assert_never(format)


@kernel
class Features:
    """Reads the features of a snapshot, or how they differ from another's, into `found`."""

    words: int
    row_count: int
    found: list[Feature]
    _players: int
    _cells: list[Cell]
    _first_cell: list[int]
    """For each word, the first cell that ends after its start."""
    _places: list[int]
    """For each row and owner, its place in `found`; or -1."""

    def __init__(self, cells: list[Cell], words: int, rows: int, players: int) -> None:
        self.words, self.row_count, self._players = words, rows, players
        self.found, self._places = [], [-1] * (rows * (players + 1))
        self._cells = cells
        self._first_cell, cell = [0] * words, 0
        for word in range(words):
            while cell < len(self._cells) and self._cells[cell].end <= 8 * word:
                cell += 1
            self._first_cell[word] = cell

    def read(self, snapshot: list[int]) -> None:
        self._clear()
        for cell in self._cells:
            self._add_cell(cell, snapshot, 1.0)

    def read_change(self, before: list[int], after: list[int]) -> None:
        """Finds what must be added to one snapshot's features to give another's. Few words differ, as a rule."""
        self._clear()
        at = 0
        for word in range(self.words):
            if before[word] != after[word]:
                at = max(at, self._first_cell[word])
                while at < len(self._cells) and (cell := self._cells[at]).offset < 8 * word + 8:
                    if cell.item_size or _number(before, cell.offset, cell.size) != _number(
                        after, cell.offset, cell.size
                    ):
                        self._add_cell(cell, before, -1.0)
                        self._add_cell(cell, after, 1.0)
                    at += 1

    def _clear(self) -> None:
        for feature in self.found:
            self._places[feature.row * (self._players + 1) + feature.owner] = -1
        self.found.clear()

    def _add_cell(self, cell: Cell, snapshot: list[int], sign: float) -> None:
        value = _number(snapshot, cell.offset, cell.size)
        if cell.storage == Storage.SINGLE:
            self._add_item(cell, value, 0, sign)
        elif value == 0:
            return
        elif cell.storage == Storage.COUNT:
            self._add_item(cell, cell.low, 0, sign * _tempered(value))
        elif cell.storage == Storage.BITS:
            for bit in range(8):
                if value >> bit & 1:
                    self._add_item(cell, cell.low + bit, 0, sign)
        elif cell.storage == Storage.SORTED:
            for at in range(value):
                entry = _entry(cell, snapshot, at)
                self._add_item(cell, entry >> COPY_BITS, 0, sign * _tempered(entry & (1 << COPY_BITS) - 1))
        else:
            self._add_to_rows(cell, 3 * cell.width, cell.owner, sign * _tempered(value))
            if cell.item_size:
                for at in range(value):
                    self._add_item(cell, _entry(cell, snapshot, at), 0, sign)
                self._add_item(cell, _entry(cell, snapshot, 0), cell.width, sign)
                self._add_item(cell, _entry(cell, snapshot, value - 1), 2 * cell.width, sign)

    def _add_item(self, cell: Cell, item: int, column: int, amount: float) -> None:
        if cell.coding == Coding.NUMBER:
            if item and item != NO_NUMBER:
                self._add_to_rows(cell, column, cell.owner, amount * _tempered(item))
        elif item < 0:
            return
        elif cell.coding == Coding.PLACE:
            self._add_to_rows(cell, item >> 32, min(item & 2**32 - 1, self._players), amount)
        elif cell.coding == Coding.MEMBER:
            self._add_to_rows(cell, column + (item if item < cell.width else item % cell.width), cell.owner, amount)
        elif cell.owner == self._players:
            self._add_to_rows(cell, column, item, amount)
        else:
            self._add_to_rows(cell, column + (item - cell.owner) % self._players, cell.owner, amount)

    def _add_to_rows(self, cell: Cell, column: int, owner: int, amount: float) -> None:
        if cell.row >= 0:
            self._add(cell.row + column, owner, amount)
        if cell.summed_row >= 0:
            self._add(cell.summed_row + column, owner, amount)

    def _add(self, row: int, owner: int, amount: float) -> None:
        index = row * (self._players + 1) + owner
        if (place := self._places[index]) >= 0:
            self.found[place] = Feature(row, owner, self.found[place].amount + amount)
        else:
            self._places[index] = len(self.found)
            self.found.append(Feature(row, owner, amount))


def _number(snapshot: list[int], offset: int, size: int) -> int:
    """The signed number of so many bytes at an offset. None lies across two words."""
    if size == 8:
        return snapshot[offset >> 3]
    half = 1 << 8 * size - 1
    return ((snapshot[offset >> 3] >> 8 * (offset & 7) & 2 * half - 1) ^ half) - half


def _entry(cell: Cell, snapshot: list[int], at: int) -> int:
    return _number(snapshot, cell.offset + cell.size + at * cell.item_size, cell.item_size)


def _tempered(number: int) -> float:
    if abs(number) <= _LINEAR_UP_TO:
        return float(number)
    size = _LINEAR_UP_TO * (4 * sqrt(sqrt(abs(number) / _LINEAR_UP_TO)) - 3)
    return size if number > 0 else -size
