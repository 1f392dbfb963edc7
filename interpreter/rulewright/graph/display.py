"""What a game's `show` lines say. It stands beside the graph, so that no executor, cache or save can depend on it."""

from collections.abc import Mapping

from attrs import Factory, frozen

from rulewright.diagnostics import Span
from rulewright.graph.expressions import Axis, Field, Table
from rulewright.graph.flow import Routine
from rulewright.graph.types import CollectionType, IntType, Kind, MemberType, Shape, required, values_of

REGIONS = ("north", "west", "middle", "east", "south")
EDGES = ("north", "east", "south", "west")
NOWHERE = "nowhere"
FIGURES = (
    *("cards", "chips", "dice", "seeds"),
    *("discs", "cubes", "pawns", "houses", "towers", "crosses", "rings"),
    *("boards", "pits", "tracks"),
)
MAX_TRACKS = 60


@frozen(eq=False)
class Look:
    """How one thing is shown. Each table has a value for every member of the kind that is meant."""

    label: str | None = None
    colour: str | None = None
    figure: str | None = None
    region: str | None = None
    template: tuple[str, Span] | None = None
    """The file that draws its face, and where that is said."""
    rule: Routine | None = None
    links: Table | None = None
    ends: tuple[Table, ...] = ()
    coordinates: tuple[Table, ...] = ()
    limit: Table | None = None
    """The places of each member's list, or the height of each key's track. With no axis, it is one number."""
    turn: Field | None = None
    sides: Table | None = None
    """A member for each side of a tile, clockwise from the north."""
    edges: tuple[tuple[str, Kind, int], ...] = ()
    """A direction, and the member whose edge of the board that is."""


@frozen(eq=False)
class Display:
    """Each look, under the full name of a kind, member, column, field or rule, such as `Player.hand`."""

    looks: Mapping[str, Look] = Factory(dict)

    def __getitem__(self, name: str) -> Look:
        return self.looks.get(name, _PLAIN)


_PLAIN = Look()


def number_axes(field: Field) -> tuple[Axis, ...] | None:
    """What a field has a number for, if it is of numbers. A bag has one for each item."""
    if isinstance(type := required(field.type), IntType):
        return field.axes
    if isinstance(type, CollectionType) and type.shape is Shape.BAG and not type.layered:
        return (*field.axes, type.item) if isinstance(type.item, Axis) else None
    return None


def track_keys(field: Field, seats: Kind) -> tuple[Axis, ...] | None:
    """What a field has one track each for, on which each player may have a marker; None if it cannot be on tracks."""
    if (axes := number_axes(field)) is None:
        return None
    keys = tuple(axis for axis in axes if axis != MemberType(seats))
    are_few = all(0 < len(values_of(axis) or ()) <= MAX_TRACKS for axis in keys)
    return keys if are_few and len(keys) <= 1 and len(axes) - len(keys) <= 1 else None
