"""How values lie in memory, and how Python packs and unpacks them.

A single value is a signed number: a member, a bool or a text counts from 0, and none comes before all else. A *plain*
value is a graph's value with every single value made such a number, and a pile as its layers' items from the top.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress, count, islice
from typing import Any

from attrs import frozen

from rulewright.graph import types as ty
from rulewright.graph.types import HIGHEST, LOWEST, Shape, Type, Value
from rulewright.graph.values import Pile, each_copy

Plain = Any

NO_NUMBER = LOWEST - 1
MAX_BITS = 1024
MAX_LANES = 64
COPY_BITS = 31

DEFAULT_CAPACITY = 65_536
"""The entries of a collection whose type sets no limit. Native code gives up beyond that."""

NESTED_CAPACITY = 256
"""The same, for a collection inside a list or a move."""


def round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


@frozen(cache_hash=True)
class Scalar:
    """A single value: a signed integer of `size` bytes, within bounds."""

    low: int
    high: int
    size: int = 8

    @staticmethod
    def compact(low: int, high: int) -> Scalar:
        bits = max(high, -low - 1, 0).bit_length() + 1
        return Scalar(low, high, next(size for size in (1, 2, 4, 8) if bits <= 8 * size))

    @property
    def span(self) -> int:
        """How many values there are."""
        return self.high - self.low + 1

    def pack(self, value: int) -> bytes:
        return value.to_bytes(self.size, "little", signed=True)

    def unpack(self, data: bytes, at: int = 0) -> int:
        return int.from_bytes(data[at : at + self.size], "little", signed=True)

    def unpack_many(self, data: bytes, at: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{count}{'bhiq'[self.size.bit_length() - 1]}", data, at)


NUMBER = Scalar(-(2**63), 2**63 - 1)
FLAG = Scalar(0, 1)
COPIES = Scalar(0, HIGHEST, 4)


@frozen(cache_hash=True)
class BitsFormat:
    """A set of few possible items: a bit for each, from the lowest."""

    item: Scalar

    @property
    def size(self) -> int:
        return round_up(max(self.item.span, 1), 64) // 8

    def pack(self, value: Plain) -> bytes:
        return sum(1 << item - self.item.low for item in value).to_bytes(self.size, "little")

    def unpack(self, data: bytes, at: int = 0) -> Plain:
        digits = f"{int.from_bytes(data[at : at + self.size], 'little'):b}"
        return tuple(compress(count(self.item.low), map("1".__eq__, reversed(digits))))


@frozen(cache_hash=True)
class CountsFormat:
    """A bag of few possible items: a vector of counts."""

    item: Scalar

    @property
    def lanes(self) -> int:
        return 1 << max(self.item.span - 1, 1).bit_length()

    @property
    def size(self) -> int:
        return self.lanes * COPIES.size

    def pack(self, value: Plain) -> bytes:
        return b"".join(COPIES.pack(value.get(self.item.low + lane, 0)) for lane in range(self.lanes))

    def unpack(self, data: bytes, at: int = 0) -> Plain:
        counts = COPIES.unpack_many(data, at, self.lanes)
        return {item: copies for item, copies in enumerate(counts, self.item.low) if copies}


@frozen(cache_hash=True)
class SortedFormat:
    """Any other set or bag: its length, then in order a word for each item, which has its copies in the low bits."""

    shape: Shape
    item: Scalar
    capacity: int

    @property
    def length(self) -> Scalar:
        return Scalar(0, self.capacity)

    @property
    def size(self) -> int:
        return NUMBER.size * (1 + self.capacity)

    def pack(self, value: Plain) -> bytes:
        entries = [item << COPY_BITS | (value[item] if self.shape is Shape.BAG else 1) for item in value]
        return b"".join(map(NUMBER.pack, (len(entries), *entries))).ljust(self.size, b"\0")

    def unpack(self, data: bytes, at: int = 0) -> Plain:
        places = range(1, 1 + min(NUMBER.unpack(data, at), self.capacity))
        bag = dict(divmod(NUMBER.unpack(data, at + NUMBER.size * place), 1 << COPY_BITS) for place in places)
        return bag if self.shape is Shape.BAG else tuple(bag)


@frozen(cache_hash=True)
class ListFormat:
    """A list: its length, then its items."""

    item: Format
    capacity: int

    @cached_property
    def length(self) -> Scalar:
        return Scalar(0, self.capacity, max(Scalar.compact(0, self.capacity).size, min(self.item.size, 8)))

    @property
    def size(self) -> int:
        return round_up(self.length.size + self.capacity * self.item.size, self.length.size)

    def pack(self, value: Plain) -> bytes:
        return (self.length.pack(len(value)) + b"".join(map(self.item.pack, value))).ljust(self.size, b"\0")

    def unpack(self, data: bytes, at: int = 0) -> Plain:
        length, first = min(self.length.unpack(data, at), self.capacity), at + self.length.size
        if isinstance(self.item, Scalar):
            return self.item.unpack_many(data, first, length)
        return tuple(self.item.unpack(data, first + place * self.item.size) for place in range(length))


@frozen(cache_hash=True)
class PileFormat(ListFormat):
    """A pile: the list of its items from the bottom, in any order within a layer, then that of its layers' sizes."""

    @property
    def items(self) -> ListFormat:
        return ListFormat(self.item, self.capacity)

    @property
    def sizes(self) -> ListFormat:
        return ListFormat(Scalar.compact(0, self.capacity), self.capacity)

    @property
    def size(self) -> int:
        return self.items.size + self.sizes.size

    def pack(self, value: Plain) -> bytes:
        layers = value[::-1]
        return self.items.pack([*chain(*layers)]) + self.sizes.pack([*map(len, layers)])

    def unpack(self, data: bytes, at: int = 0) -> Plain:
        items = iter(self.items.unpack(data, at))
        return tuple(tuple(islice(items, size)) for size in self.sizes.unpack(data, at + self.items.size))[::-1]


Format = Scalar | BitsFormat | CountsFormat | SortedFormat | ListFormat


def none_of(type: Type) -> int:
    return NO_NUMBER if isinstance(ty.required(type), ty.IntType) else -1


def scalar_of(type: Type) -> Scalar:
    match type:
        case ty.BoolType():
            return Scalar.compact(0, 1)
        case ty.IntType(low, high):
            return Scalar.compact(low, high)
        case ty.MemberType(kind):
            return Scalar.compact(0, len(kind.members) - 1)
        case ty.TextType():
            return Scalar.compact(0, HIGHEST)
        case ty.OptionalType(item):
            return Scalar.compact(none_of(item), scalar_of(item).high)
    raise TypeError(f"{type} is not a single value")


def collection_format(shape: Shape, item: Format, capacity: int) -> Format:
    if shape is Shape.LIST or not isinstance(item, Scalar):
        return ListFormat(item, capacity)
    if shape is Shape.SET and item.span <= MAX_BITS:
        return BitsFormat(item)
    if shape is Shape.BAG and item.span <= MAX_LANES:
        return CountsFormat(item)
    return SortedFormat(shape, item, min(capacity, item.span))


def format_of(type: Type, room: int = DEFAULT_CAPACITY) -> Format:
    if not isinstance(type, ty.CollectionType):
        return scalar_of(type)
    item = format_of(type.item, NESTED_CAPACITY)
    capacity = room if type.capacity is None else type.capacity
    return PileFormat(item, capacity) if type.layered else collection_format(type.shape, item, capacity)


def to_plain(value: Value, type: Type, texts: Sequence[str]) -> Plain:
    if value is None:
        return none_of(type)
    match ty.required(type):
        case ty.MemberType():
            return value - 1
        case ty.TextType():
            return texts.index(value)
        case ty.CollectionType(_, item, layered=True):
            return tuple(tuple(to_plain(each, item, texts) for each in each_copy(layer)) for layer in value.layers)
        case ty.CollectionType(Shape.BAG, item):
            return {to_plain(key, item, texts): copies for key, copies in value.items()}
        case ty.CollectionType(_, item):
            return tuple(to_plain(part, item, texts) for part in value)
    return int(value)


def from_plain(plain: Plain, type: Type, texts: Sequence[str]) -> Value:
    match type:
        case ty.OptionalType(item):
            return None if plain == none_of(item) else from_plain(plain, item, texts)
        case ty.BoolType():
            return bool(plain)
        case ty.MemberType():
            return plain + 1
        case ty.TextType():
            return texts[plain]
        case ty.CollectionType(_, item, layered=True):
            return Pile.of([from_plain(each, item, texts) for each in layer] for layer in plain)
        case ty.CollectionType(Shape.BAG, item):
            return {from_plain(key, item, texts): copies for key, copies in plain.items()}
        case ty.CollectionType(_, ty.MemberType()):
            return tuple([part + 1 for part in plain])
        case ty.CollectionType(_, item):
            return tuple(from_plain(part, item, texts) for part in plain)
    return plain
