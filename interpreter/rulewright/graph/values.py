"""Values written out: as JSON, for people, and as the words of a move."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import Any

from rulewright.graph.expressions import Axis
from rulewright.graph.types import (
    BoolType,
    CollectionType,
    MemberType,
    OptionalType,
    Shape,
    Type,
    Value,
    required,
    unlayered,
)

Json = Any

EMPTY_PICK = "nothing"


class Pile(dict[int, int]):
    """The bag of a pile's items, with its `layers` from the top. Each of those is a bag, and none is empty."""

    def __init__(self, items: dict[int, int], layers: tuple[dict[int, int], ...]) -> None:
        super().__init__(items)
        self.layers = layers

    @staticmethod
    def of(layers: Iterable[Iterable[int]]) -> "Pile":
        """The pile whose layers hold some items or bags, in any order."""
        bags = [Counter(layer) for layer in layers if layer]
        whole = Counter(chain.from_iterable(bag.elements() for bag in bags))
        return Pile(dict(sorted(whole.items())), tuple(dict(sorted(bag.items())) for bag in bags))

    @cached_property
    def bag(self) -> dict[int, int]:
        return dict(self)

    def __eq__(self, other: object) -> bool:
        return self.layers == other.layers if isinstance(other, Pile) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"Pile.of({self.layers})"


def axis_keys(axis: Axis) -> range:
    return range(1, len(axis.kind.members) + 1) if isinstance(axis, MemberType) else range(axis.low, axis.high + 1)


def value_at(values: Value, axes: Iterable[Axis], keys: Iterable[Value]) -> Value:
    """One of the values of a field or table."""
    for axis, key in zip(axes, keys, strict=True):
        values = values[key - axis_keys(axis).start]
    return values


def flatten(values: Value, depth: int) -> list[Value]:
    """The values of a field or table that has so many axes, the last axis varying fastest."""
    flat = [values]
    for _ in range(depth):
        flat = [value for row in flat for value in row]
    return flat


def each_copy(collection: Value) -> Iterable[Value]:
    """A collection's items in order, a bag giving each copy."""
    if isinstance(collection, dict):
        return chain.from_iterable(map(repeat, collection, collection.values()))
    return collection  # type: ignore[no-any-return]


def size(collection: Value) -> int:
    return sum(collection.values()) if isinstance(collection, dict) else len(collection)


def to_json(value: Value, type: Type) -> Json:
    return json_writer(type)(value)


def as_it_is(value: Value) -> Json:
    return value


@lru_cache(maxsize=256)
def json_writer(type: Type) -> Callable[[Value], Json]:
    """How values of a type become JSON data."""
    match required(type):
        case MemberType(kind):
            names: dict[int | None, Json] = dict(enumerate(kind.members, 1))
            return names.get
        case CollectionType(layered=True):
            write = json_writer(unlayered(type))
            return lambda pile: [*map(write, pile.layers)]
        case CollectionType(Shape.BAG, item):
            spell = speller(item)
            return lambda bag: {spell(key): copies for key, copies in bag.items()}
        case CollectionType(_, item):
            write = json_writer(item)
            return list if write is as_it_is else lambda items: [*map(write, items)]
    return as_it_is


def entries_writer(axes: tuple[Axis, ...], entry: Callable[[Value], Json]) -> Callable[[Value], Json]:
    """How a field's or table's nested tuples become objects that are nested in the same way."""
    if not axes:
        return entry
    names, write = [show(key, axes[0]) for key in axis_keys(axes[0])], entries_writer(axes[1:], entry)
    return lambda values: dict(zip(names, values if write is as_it_is else map(write, values), strict=True))


def show(value: Value, type: Type, name: Callable[[int], str] | None = None) -> str:
    """A value as a rules file would write it, but for a text, which has no quotes, and a pile, as a list of bags.

    A `name` words its members otherwise.
    """
    if value is None:
        return "none"
    match required(type):
        case MemberType(kind):
            return name(value) if name else kind.members[value - 1]
        case BoolType():
            return "true" if value else "false"
        case CollectionType(layered=True):
            return f"[{', '.join(show(layer, unlayered(type), name) for layer in value.layers)}]"
        case CollectionType(Shape.BAG, item):
            return "{" + ", ".join(f"{show(key, item, name)}: {copies}" for key, copies in value.items()) + "}"
        case CollectionType(shape, item):
            items = ", ".join(show(each, item, name) for each in value)
            return f"[{items}]" if shape is Shape.LIST else f"{{{items}}}"
    return str(value)


def show_briefly(value: Value, type: Type) -> str:
    return clipped(show(value, type), 200)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def speller(type: Type) -> Callable[[Value], str]:
    """How a move or a chance outcome writes values of a type."""
    match type:
        case MemberType(kind):
            return ("", *kind.members).__getitem__
        case OptionalType(item):
            spell = speller(item)
            return lambda value: "none" if value is None else spell(value)
        case CollectionType(_, item):
            spell = speller(item)
            return lambda pick: "+".join(map(spell, each_copy(pick))) or EMPTY_PICK
        case BoolType():
            return ("false", "true").__getitem__
    return str
