"""Which features a game has, and where they lie in a snapshot. It is worked out from the types alone.

    a number            its distance from its first value, and one of some ranges
    a member or a bool  one of a row for each; a text or a shape too
    a set or a bag      the same for each item, times its copies; and its size
    a list              as a bag, and besides its first few items and its last

A field has such rows for each of its keys, and again for the sum over the keys that are no player's. So have the locals
and facts of `native/extras.py`, and each parameter of a move. A hidden value gives only its size.

Each row has a name, in which players are counted from the observer: `+0` is the observer, and `+1` the next. A member
of a kind that has a column of players is named by its owner and its place among that owner's, and a piece by its card.
So what is learned in one seat holds in every seat, and can be carried to another version of the game.
"""

from __future__ import annotations

import zlib
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from functools import cache
from itertools import chain, cycle, product
from math import prod
from typing import NamedTuple, assert_never

from rulewright.diagnostics import Span
from rulewright.graph import types as ty
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Field
from rulewright.graph.facts import Fact
from rulewright.graph.places import Decision
from rulewright.graph.sight import sights_of
from rulewright.graph.texts import texts_of
from rulewright.graph.types import Kind, Type, Value, item_of, kind_of
from rulewright.graph.values import axis_keys, flatten
from rulewright.native.extras import extras_of
from rulewright.native.formats import (
    COPIES,
    NO_NUMBER,
    NUMBER,
    BitsFormat,
    CountsFormat,
    Format,
    ListFormat,
    Scalar,
    SortedFormat,
    scalar_of,
)
from rulewright.native.layout import INDEX, Layout, spans_of
from rulewright.runtime.looking import Looker
from rulewright.runtime.memory import MEMORY_ROWS
from rulewright.runtime.patterns import Patterns, Square
from rulewright.runtime.simulator import Codebook
from rulewright.runtime.work import Nanoseconds, WorkCounter

NONE = -1
RANGES = (-9, -3, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 21, 28, 37, 49, 65, 86)
"""Where the ranges of a number begin. The first also takes all that is lower."""
LIST_PLACES = 4
OUTCOMES = ("trial fails", "trial loses", "trial wins")
_MANY_ENTRIES = 48
_MAX_MEMBERS, _MAX_TEXTS = 1_024, 256
"""The members of a larger kind share rows, and so do more texts or shapes."""
_MAX_FIELD_ROWS = 6_000
"""A field that would need more is only summed over its keys."""
_MAX_CELLS = 20_000
"""The fields that would pass this are left out, the largest first."""


class Storage(IntEnum):
    """How a cell holds its items."""

    SINGLE = auto()
    BITS = auto()  # a byte of a set, with a bit for each item from `first` on
    COUNT = auto()  # the copies of the item `first`
    SORTED = auto()
    LIST = auto()


class Cell(NamedTuple):
    """A part of a snapshot: a value of `size` bytes, or a length of that size and then items of `item_size`.

    Its *sources* begin at `source`, with that of its size. A member has one of the next `width`, counted from `low`. A
    number, whose `width` is 0, counts from `low`. The byte at `flag`, if any, tells whether the cell is hidden.
    """

    offset: int
    size: int
    end: int
    storage: int
    first: int = 0
    item_size: int = 0
    source: int = 0
    width: int = 0
    low: int = 0
    flag: int = NONE
    places: int = 0


class Site(NamedTuple):
    """The cells of a move's record, the source of its action, and whether it may be tried."""

    start: int
    stop: int
    source: int
    has_trials: int
    code: int


class Reading(NamedTuple):
    """A `FeatureTable` as kernels take it, with records in the place of arrays of their words."""

    row_count: int
    cells: list[Cell]
    quiet: list[int]
    """A snapshot that has no features."""
    first_cells: list[int]
    """For each word, the first cell that ends after its start."""
    rows: list[int]
    """For each observer and source, its row and that of its sum; either may be `NONE`."""
    about: list[int]
    """For each row that tells of a key of a hidden field, the key's code and a hash of what it tells; else 0 and 0."""
    readers: list[int]
    """For each word of the fields, a bit for each fact that reads it."""
    fact_costs: list[int]
    terms: list[tuple[int, int]]
    """For each term of the keys that judge an unfinished game, its key and the word of its first seat's value."""
    move_cells: list[Cell]
    sites: list[Site]
    site_size: int
    record_words: int
    first_outcome: int


class FeatureTable:
    """A game's features. Those of a state are the first `state_rows`, and the rest only tell of moves.

    The first rows of all are one for each seat that may be the observer.
    """

    def __init__(self, codebook: Codebook) -> None:
        layout, graph = Layout(codebook), codebook.graph
        self._graph, self._seats, self._owners = graph, range(graph.players), cache(self._find_owners)
        self._cards = cache(lambda kind: kind.counted_as)
        self._numbers = {f"seat {seat}": seat for seat in self._seats}
        self._rows = [array("q") for _ in self._seats]
        self._keys = {kind_of(each.axes[0]) for each in extras_of(graph).secret if each.axes} | {graph.seats}
        self._about: dict[int, tuple[int, int]] = {}
        self._squares: dict[int, Square] = {}
        extras, cells = extras_of(graph), sorted(self._state_cells(layout))
        self.first_memory = self._reserve(f"memory {at}" for at in range(MEMORY_ROWS * layout.hides_steps))
        patterns = Patterns.of(graph, self._squares, self._reserve)
        self.state_rows = len(self._numbers)
        self.patterns = patterns.with_places(self._reserve).reading
        (sites, move_cells), first_outcome = self._sites(codebook), self._reserve(OUTCOMES)
        self.names, words = list(self._numbers), layout.field_words + len(extras.blank) // NUMBER.size
        keys = [f"{'guide' if graph.guide else 'rank'} {at}" for at in range(len(graph.guides[0]))]
        self.reading = Reading(
            row_count=len(self.names),
            cells=cells,
            quiet=_quiet_snapshot(cells, words),
            first_cells=_first_cells(cells, words),
            rows=[*chain(*self._rows)],
            about=[part for row in range(max(self._about, default=NONE) + 1) for part in self._about.get(row, (0, 0))],
            readers=_readers(layout),
            fact_costs=[min(fact.nanoseconds, Nanoseconds.LONG_FACT) for fact, _ in extras.facts],
            terms=[
                (keys.index(fact.key), layout.field_words + extra.offset // NUMBER.size)
                for fact, extra in extras.facts
                if fact.key in keys
            ],
            move_cells=move_cells,
            sites=sites,
            site_size=codebook.site_format.size,
            record_words=codebook.size // NUMBER.size,
            first_outcome=first_outcome,
        )
        self.actions = [_code(topic.action) for topic in codebook.topics]
        self.codes = self._word_codes(layout)

    def _reserve(self, names: Iterable[str]) -> int:
        """The first of some new rows."""
        first = len(self._numbers)
        for name in names:
            self._numbers[name] = len(self._numbers)
        return first

    def _add_source(self, own: Sequence[str] = (), summed: Sequence[str] = ()) -> int:
        """A new source, given for each observer the name of its row and that of its sum."""
        for seat, rows in enumerate(self._rows):
            rows.extend(
                self._numbers.setdefault(each[seat], len(self._numbers)) if each else NONE for each in (own, summed)
            )
        return len(self._rows[0]) // 2 - 1

    # Names

    def _find_owners(self, kind: Kind | None) -> list[tuple[int, int]]:
        """Each member's seat, and its place among that seat's; none unless each seat has as many."""
        if kind is self._graph.seats:
            return [(seat, 0) for seat in self._seats]
        for column in self._graph.columns_of(kind).values() if kind else ():
            if column.type == ty.MemberType(self._graph.seats) and len(column.axes) == 1:
                counts, found = Counter[int](), []
                for owner in column.values:
                    found.append((owner - 1, counts[owner]))
                    counts[owner] += 1
                if len(counts) == len(self._seats) and len(set(counts.values())) == 1:
                    return found
        return []

    def _word(self, type: Type, value: int, seat: int, summed: bool = False) -> str:
        """A plain value's name. In a sum over keys, only its owner is left."""
        kind = kind_of(type)
        if value >= 0 and (owners := self._owners(kind)):
            owner, place = owners[value]
            return f"+{(owner - seat) % len(self._seats)}" + f".{place}" * (
                not summed and kind is not self._graph.seats
            )
        return "*" if summed else self._cards(kind)[value] if kind and value >= 0 else str(value)

    def _word_codes(self, layout: Layout) -> list[int]:
        """For each observer and word, a hash of its name, which is odd if the word can be the key of a hidden field."""
        graph, found = self._graph, []
        # Rewording a text must leave the weights as they are.
        texts = {text: f"text {number}" for number, text in enumerate(texts_of(graph))}
        members = {word: (kind, at) for kind in (*graph.kinds, graph.seats) for at, word in enumerate(kind.members)}
        for seat, word in product(self._seats, layout.vocabulary.words if layout.hides_steps else ()):
            kind, at = members.get(word, (None, 0))
            found.append(self._member_code(kind, at, seat) if kind else 4 * _code(texts.get(word, word)))
        return found

    def _member_code(self, kind: Kind, member: int, seat: int) -> int:
        name = kind.name + self._word(ty.MemberType(kind), member, seat)
        return 4 * _code(name) + 2 * (kind is self._graph.seats) + (kind in self._keys)

    # Cells

    def _state_cells(self, layout: Layout) -> list[Cell]:
        graph, extras, tail = self._graph, extras_of(self._graph), NUMBER.size * layout.field_words
        cells = self._field(_plain_field("asked", ty.MemberType(graph.seats), graph.main.span), layout.asked, INDEX)
        first = self._add_source()
        for site in layout.codebook.sites:
            sight, places = sights_of(graph).get(Decision(site.routine, site.node)), layout.codebook.at
            number = [node for routine, node in places if routine is site.routine].index(site.node)
            name = "somewhere" if sight and not sight.knows_place else f"at {site.routine.name} {number}"
            self._add_source([name] * len(self._seats))
        point = (layout.point, INDEX.size, layout.point + INDEX.size, Storage.SINGLE)
        cells.append(Cell(*point, NONE, source=first, width=max(1, len(layout.codebook.sites)), low=1))
        at_first = Looker(layout.codebook, WorkCounter()).first_facts()
        for fact, extra in extras.facts:
            usual = [extra.format.unpack(at_first, extra.offset + at * extra.format.size) for at in range(fact.entries)]
            cells += self._field(extra.field, tail + extra.offset, extra.format, usual, fact=fact)
        for extra in extras.locals.values():
            cells += self._field(extra.field, tail + extra.offset, extra.format)
        counts = {
            each: prod(spans_of(each.axes)) * len(_parts(layout.fields[each].format)) for each in graph.observed_fields
        }
        for field in sorted(counts, key=counts.__getitem__):
            if len(cells) + counts[field] <= _MAX_CELLS:
                place, flags = layout.fields[field], tail + extras.hidden[field] if field in extras.hidden else NONE
                cells += self._field(field, place.offset, place.format, flatten(field.initial, len(field.axes)), flags)
        return cells

    def _sites(self, codebook: Codebook) -> tuple[list[Site], list[Cell]]:
        sites, cells = [], list[Cell]()
        for site in codebook.sites:
            start, name = len(cells), f"move {site.action.name}" if site.action else ""
            for at, each in enumerate(site.parameters if site.action else ()):
                field = _plain_field(f"{name} {at}", each.variable.type, site.routine.span)
                cells += self._field(field, each.offset, each.format)
            sight = sights_of(self._graph).get(Decision(site.routine, site.node))
            source = self._add_source([name] * len(self._seats))
            sites.append(Site(start, len(cells), source, int(bool(sight and sight.has_trials)), _code(name)))
        return sites, cells

    def _field(
        self,
        field: Field,
        offset: int,
        format: Format,
        usual: Sequence[Value] = (None,),
        flags: int = NONE,
        fact: Fact | None = None,
    ) -> list[Cell]:
        """The cells of a field, or of what is laid out as one. A number or bool that is `usual` gives no feature."""
        entries, (low, width) = [*product(*map(_plain_keys, field.axes))], _members(field.type)
        places, none = _places(field.type), NONE if width else NO_NUMBER
        is_keyed = len(entries) == 1 or len(entries) * (width or len(RANGES)) * (1 + places) <= _MAX_FIELD_ROWS
        is_stored = field in self._graph.fields
        sources, cells = dict[tuple[str, ...], int](), []
        for index, keys in enumerate(entries):
            group = tuple(self._word(axis, key, 0, not is_keyed) for axis, key in zip(field.axes, keys, strict=True))
            if group not in sources:
                sources[group] = self._entry(field, keys, is_keyed, fact)
                for value in range(width if is_keyed and is_stored else 0):
                    self._note_square(field, keys, low + value, sources[group] + 1 + value)
            first = usual[index] if isinstance(ty.required(field.type), ty.IntType) or field.type == ty.BOOL else None
            first = 0 if first == NO_NUMBER else first
            flag = NONE if flags == NONE else flags + index // prod(spans_of(field.axes[1:]))
            start, coding = offset + index * format.size, (sources[group], width, low if width else first or 0)
            for part in _parts(format):
                quiet = part.first if part.storage != Storage.SINGLE else none if first is None else int(first)
                where = (start + part.offset, part.size, start + part.end, part.storage, quiet, part.item_size)
                cells.append(Cell(*where, *coding, flag, places))
        return cells

    def _entry(self, field: Field, keys: Sequence[int], is_keyed: bool, fact: Fact | None) -> int:
        """Adds the sources of one value of a field, and gives the first."""
        item, pairs, (low, width) = item_of(field.type), [*zip(field.axes, keys, strict=True)], _members(field.type)
        own, sums = (
            [" ".join(self._word(axis, key, seat, summed) for axis, key in pairs) for seat in self._seats]
            for summed in (not is_keyed, True)
        )
        is_one_of_many, kind = own != sums, kind_of(field.axes[0]) if is_keyed and len(keys) == 1 else None
        total = fact.key if fact else field.full_name * is_one_of_many  # A key's terms add up to it.

        def add(ends: Sequence[str], total: str = "") -> int:
            names = [f"{field.full_name} [{each}] {end}" for each, end in zip(own, cycle(ends))]
            summed = [f"{total} [{each}] {end}" for each, end in zip(sums, cycle(ends)) if total]
            source = self._add_source(names, summed)
            if kind and kind in self._keys and kind is not self._graph.seats:
                for seat, end in zip(self._seats, cycle(ends)):
                    gist = _code(f"{field.full_name} {end}")
                    self._about[self._rows[seat][2 * source]] = self._member_code(kind, keys[0], seat), gist
            return source

        first = add(["size"], total) if item is not field.type else self._add_source()
        for place in range(1 + _places(field.type)):
            for value in range(low, low + width):
                add([f"{place} {self._word(item, value, seat)}" for seat in self._seats], total * (not place))
            if not width:
                add([f"{place} amount"], total * (not place))
                for start in RANGES:
                    if fact and is_one_of_many:
                        self._add_source()
                    else:
                        add([f"{place} from {start}"])
        return first

    def _note_square(self, field: Field, keys: Sequence[int], value: int, source: int) -> None:
        """Tells `Patterns` of a source that says what stands on a cell of a board, or where somebody's piece is."""
        item, last = item_of(field.type), kind_of(field.axes[-1]) if len(field.axes) == 1 else None
        for seat, rows in enumerate(self._rows):
            row = rows[2 * source]
            if last and item is field.type and (owners := self._owners(kind_of(item))):
                self._squares[row] = Square(field.full_name, last, keys[0], 1 + (owners[value][0] != seat))
            elif last and (owners := self._owners(last)) and (board := kind_of(item)):
                rival = owners[keys[0]][0] != seat
                if last is not self._graph.seats:
                    self._squares[row] = Square(field.full_name, board, value, 1 + rival)
                elif item is not field.type:  # Each may have a board of their own.
                    self._squares[row] = Square(field.full_name + " of rivals" * rival, board, value, 1)
            elif last and item == ty.BOOL:  # Only a value other than the first is a feature.
                self._squares[row] = Square(field.full_name, last, keys[0], 1)
            elif last and item is field.type and scalar_of(item).span <= 3:
                self._squares[row] = Square(field.full_name, last, keys[0], value - scalar_of(item).low)
            elif not field.axes and item is not field.type and (board := kind_of(item)):
                self._squares[row] = Square(field.full_name, board, value, 1)


def _code(name: str) -> int:
    return zlib.crc32(name.encode())


def _plain_field(name: str, type: Type, span: Span) -> Field:
    return Field(name, None, (), type, None, "", span)


def _plain_keys(axis: ty.MemberType | ty.IntType) -> range:
    return range(scalar_of(axis).low, scalar_of(axis).low + len(axis_keys(axis)))


def _places(type: Type) -> int:
    """How many of a list's places have rows of their own. One more than `LIST_PLACES` stands for the last."""
    if not isinstance(type, ty.CollectionType) or type.shape is not ty.Shape.LIST or (type.capacity or 3) < 3:
        return 0
    return min(type.capacity or LIST_PLACES + 1, LIST_PLACES + 1)


def _members(type: Type) -> tuple[int, int]:
    """The lowest item that has a row, and how many have one; none where they count as numbers."""
    item = item_of(type)
    match ty.required(item):
        case ty.MemberType(kind):
            return 0, max(1, min(len(kind.members), _MAX_MEMBERS))
        case ty.TextType():
            return 0, _MAX_TEXTS
        case ty.BoolType():
            return 0, 2
        case ty.IntType(low, high) if item is not type and high - low < _MAX_MEMBERS // 8:
            return low, high - low + 1
    return 0, 0


def _parts(format: Format) -> list[Cell]:
    """The cells within one value."""
    match format:
        case Scalar():
            return [Cell(0, format.size, format.size, Storage.SINGLE)]
        case BitsFormat(item):
            return [Cell(at, 1, at + 1, Storage.BITS, item.low + 8 * at) for at in range(-(-item.span // 8))]
        case CountsFormat(item):
            size = COPIES.size
            return [Cell(size * at, size, size * (at + 1), Storage.COUNT, item.low + at) for at in range(item.span)]
        case SortedFormat():
            return [Cell(0, NUMBER.size, format.size, Storage.SORTED, item_size=NUMBER.size)]
        case ListFormat(item):
            item_size = item.size if isinstance(item, Scalar) else 0  # Of a list of sets, only the length counts.
            return [Cell(0, format.length.size, format.size, Storage.LIST, item_size=item_size)]
        case _:
            assert_never(format)


def _quiet_snapshot(cells: Sequence[Cell], words: int) -> list[int]:
    data = bytearray(NUMBER.size * words)
    for cell in cells:
        if cell.storage == Storage.SINGLE:
            data[cell.offset : cell.end] = cell.first.to_bytes(cell.size, "little", signed=True)
    return array("q", data).tolist()


def _first_cells(cells: Sequence[Cell], words: int) -> list[int]:
    ends = [cell.end for cell in cells]
    return [bisect_right(ends, NUMBER.size * word) for word in range(words)]


def _readers(layout: Layout) -> list[int]:
    """A fact for each of many cards that have no state is not worked out again after a trial: that seldom pays."""
    graph, found = layout.codebook.graph, [0] * layout.field_words
    stateful = {field.axes[0] for field in graph.fields if field.axes} | {ty.MemberType(graph.seats)}
    for bit, (fact, _) in enumerate(extras_of(graph).facts):
        types = [each.type for each in fact.variables]
        if fact.entries > _MANY_ENTRIES and not stateful.issuperset(types) and not any(map(graph.pool_of, types)):
            continue
        for field in (*summary(fact.expression).reads, *(pool.existing for pool in map(graph.pool_of, types) if pool)):
            place = layout.fields[field]
            end = place.offset + place.format.size * prod(spans_of(field.axes))
            for word in range(place.offset // NUMBER.size, -(-end // NUMBER.size)):
                found[word] |= 1 << bit
    return found
