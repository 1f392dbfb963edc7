"""Kinds and types, and how the graph holds a value of each type.

A bool or a number is itself, none is None, a text is a `str`, and a member is its `.index`, counted from 1. A set is
a sorted tuple, a list is a tuple, and a bag is a dict of positive counts with its keys in order. A pile is a
`values.Pile`. None is ever mutated.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import Any

from attrs import field, frozen

from rulewright.diagnostics import Problem, Span
from rulewright.graph.topology import HEXAGONAL, SQUARE, Outline, Topology

Value = Any

LOWEST = -(2**31)
HIGHEST = 2**31 - 1
MAX_MEMBERS = 65_536

RARE = {"rare": True}
"""Marks an attribute that few games use. JSON has it only where it is not the default."""


@frozen
class Grid:
    """Where a board's cells lie: a column and a row for each member, counted from 1 at the bottom left."""

    hex: bool
    columns: int
    rows: int
    cells: tuple[tuple[int, int], ...]

    @cached_property
    def topology(self) -> Topology:
        return Topology(HEXAGONAL if self.hex else SQUARE, self.cells)

    def outlines(self) -> list[Outline]:
        return [self.topology.outline(cell) for cell in self.topology.cells]


@frozen
class Borders:
    """Where borders lie: the two cells of `board` beside each. Those of the `rim` follow: a cell and a direction."""

    board: Kind
    sides: tuple[tuple[int, int], ...]
    rim: tuple[tuple[int, str], ...] = field(default=(), metadata=RARE)

    def outlines(self) -> list[Outline]:
        topology = self.board.topology
        return [topology.side(*cells) for cells in self.sides] + [topology.side_toward(*each) for each in self.rim]


@frozen
class Corners:
    """Where corners lie: the first cell of `board` that has each, and its compass point there, such as `ne`."""

    board: Kind
    points: tuple[tuple[int, str], ...]

    def outlines(self) -> list[Outline]:
        return [(self.board.topology.corners(cell)[compass],) for cell, compass in self.points]


@frozen
class Cards:
    """What pieces are made of: for each, a member of `kind`. The pieces' `column` of that name has the same."""

    kind: Kind
    column: str
    members: tuple[int, ...]

    def pieces_by_card(self) -> tuple[tuple[int, ...], ...]:
        """The pieces of each member of `kind`, in order."""
        pieces: list[list[int]] = [[] for _ in self.kind.members]
        for piece, card in enumerate(self.members, 1):
            pieces[card - 1].append(piece)
        return tuple(map(tuple, pieces))


@frozen(eq=False)
class Kind:
    """A named, ordered set of members: an enumeration, a table's rows, a board's cells or the seats.

    `rows` has the name of each member's row, if any row makes numbered copies. `spellings` has each member's row as a
    spreadsheet writes it, with its capitals and punctuation, or else an empty text. A kind of pieces has `cards`,
    and their rows are those of their cards.
    """

    name: str
    members: tuple[str, ...] = field(repr=False)
    layout: Grid | Borders | Corners | None = field(default=None, repr=False)
    doc: str = field(default="", repr=False)
    span: Span | None = field(default=None, repr=False)
    rows: tuple[str, ...] = field(default=(), repr=False, metadata=RARE)
    spellings: tuple[str, ...] = field(default=(), repr=False, metadata=RARE)
    cards: Cards | None = field(default=None, repr=False, metadata=RARE)

    @property
    def row_names(self) -> tuple[str, ...]:
        """Each member's row. One that is no copy is its own."""
        return self.rows or self.members

    def members_by_row(self) -> dict[str, list[int]]:
        """The indexes of each row's members."""
        found: dict[str, list[int]] = {}
        for index, row in enumerate(self.row_names, 1):
            found.setdefault(row, []).append(index)
        return found

    def shared_names(self, traits: Sequence[object]) -> tuple[str, ...]:
        """Each member's name, or its row's where all of the row's copies have the same one of the `traits`."""
        last = dict(zip(self.row_names, traits, strict=True))
        unlike = {row for row, trait in zip(self.row_names, traits, strict=True) if trait != last[row]}
        return tuple(name if row in unlike else row for row, name in zip(self.row_names, self.members, strict=True))

    @cached_property
    def counted_as(self) -> tuple[str, ...]:
        """The name under which reports count each member. That of a piece is its card's."""
        return tuple(self.cards.kind.members[card - 1] for card in self.cards.members) if self.cards else self.members

    def piece_name(self, piece: int, existing: Iterable[int]) -> str:
        """What people call a piece: by its card's name, with its number only if another of that card exists."""
        assert self.cards
        cards = self.cards.members
        is_alone = all(other == piece or cards[other - 1] != cards[piece - 1] for other in existing)
        return (self.counted_as if is_alone else self.members)[piece - 1]

    @cached_property
    def indexes(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.members, 1)}

    @property
    def topology(self) -> Topology:
        """The geometry of a kind that is a board."""
        assert isinstance(self.layout, Grid)
        return self.layout.topology


@frozen
class BoolType:
    def __str__(self) -> str:
        return "bool"


@frozen
class IntType:
    low: int = LOWEST
    high: int = HIGHEST

    def __str__(self) -> str:
        if self.high == HIGHEST and self.low in (LOWEST, 0):
            return "int" if self.low else "count"
        return f"{self.low}..{self.high}"


@frozen
class TextType:
    """Constant text, as in a table. It can be shown, and compared for equality."""

    # Why a spreadsheet's column is text: the error to report if it is used as something else.
    origin: Problem | None = field(default=None, eq=False, repr=False)

    def __str__(self) -> str:
        return "text"


@frozen
class PolyominoType(TextType):
    """What the language calls a `shape`. It is held and numbered as a text; `polyominoes.py` gives the form."""

    def __str__(self) -> str:
        return "shape"


@frozen
class MemberType:
    kind: Kind

    def __str__(self) -> str:
        return self.kind.name


@frozen
class OptionalType:
    """A value or none. `item` is a bool, number, text or member."""

    item: Type

    def __str__(self) -> str:
        return f"{self.item}?"


class Shape(StrEnum):
    SET = "set"
    BAG = "bag"
    LIST = "list"


@frozen
class CollectionType:
    """A set or bag of members or numbers, or a list of single values or of picks or placements.

    Whatever outlasts a step has a fixed size: in a field, or in a variable of a phase or effect, a list has a
    `capacity`, and so has a set or bag whose item type has more than `MAX_MEMBERS` values.

    A pile is a bag that is `layered`, and has a capacity. Only a field is one, and where it is read as a bag, the
    expression has the type that `unlayered` gives.
    """

    shape: Shape
    item: Type
    capacity: int | None = None
    layered: bool = field(default=False, metadata=RARE)

    def __str__(self) -> str:
        return f"{'pile' if self.layered else self.shape} of {self.item}"


Type = BoolType | IntType | TextType | MemberType | OptionalType | CollectionType

BOOL = BoolType()
INT = IntType()
COUNT = IntType(0)
TEXT = TextType()
POLYOMINO = PolyominoType()


def values_of(type: Type) -> range | tuple[Value, ...] | None:
    """Every value of a small type, in order, with none first; None for any other type."""
    match type:
        case BoolType():
            return (False, True)
        case IntType(low, high) if high - low < MAX_MEMBERS:
            return range(low, high + 1)
        case MemberType(kind):
            return range(1, len(kind.members) + 1)
        case OptionalType(item) if (values := values_of(item)) is not None:
            return (None, *values)
    return None


def required(type: Type) -> Type:
    """The type without its `?`."""
    return type.item if isinstance(type, OptionalType) else type


def is_pile(type: Type | None) -> bool:
    return isinstance(type, CollectionType) and type.layered


def unlayered(type: Type) -> Type:
    """The bag that a pile is read as; any other type itself."""
    return CollectionType(Shape.BAG, item_of(type)) if is_pile(type) else type


def item_of(type: Type) -> Type:
    """A collection's item type; any other type itself."""
    return type.item if isinstance(type, CollectionType) else type


def kind_of(type: Type | None) -> Kind | None:
    """The kind of a member, optional or not."""
    single = required(type) if type else None
    return single.kind if isinstance(single, MemberType) else None


def kind_named(type: Type) -> Kind | None:
    """The kind of a member, or of a collection's items."""
    return kind_of(item_of(type))
