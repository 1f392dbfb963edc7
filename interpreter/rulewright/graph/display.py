"""What a game's `show` lines say. It stands beside the graph, so that no executor, cache or save can depend on it."""

from collections.abc import Mapping

from attrs import Factory, frozen

from rulewright.diagnostics import Span
from rulewright.graph.expressions import Axis, Field, Message, Table
from rulewright.graph.flow import Routine
from rulewright.graph.types import CollectionType, IntType, Kind, MemberType, Shape, Type, item_of, required, values_of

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
    note: tuple[str, Routine] | None = None
    """A heading, and the phase or effect whose `##` lines are a reminder: on a card, and on the table in any region."""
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


@frozen
class Sentence:
    """A question or a move's words. It has the variables of its routine, and others up to `slots`."""

    message: Message
    slots: int
    span: Span


@frozen(eq=False)
class Display:
    """Each look, under the full name of a kind, member, column, field or routine, such as `Player.hand`.

    Each sentence is under its routine and the span of its ask or action.
    """

    looks: Mapping[str, Look] = Factory(dict)
    sentences: Mapping[tuple[Routine, Span], Sentence] = Factory(dict)

    def __getitem__(self, name: str) -> Look:
        return self.looks.get(name, _PLAIN)


_PLAIN = Look()


def source_name(source: Field | Routine) -> str:
    """The name under which a field or rule has its look."""
    return source.full_name if isinstance(source, Field) else source.name


def shape_of(source: Field | Routine) -> tuple[tuple[Axis, ...], Type]:
    """The keys of a field or of a shown rule, and the type of its values."""
    if isinstance(source, Field):
        return source.axes, source.type
    assert source.result is not None
    return tuple(each.type for each in source.parameters if isinstance(each.type, Axis)), source.result


def track_keys(source: Field | Routine, seats: Kind) -> tuple[Axis, ...] | None:
    """What there is one track each for, on which each player may have markers; None if it cannot be on tracks.

    A collection of numbers has a marker on each. A bag of members has a track for each, and counts its copies.
    """
    axes, type = shape_of(source)
    if isinstance(type, CollectionType) and type.shape is Shape.BAG and isinstance(type.item, MemberType):
        axes += (type.item,)
    elif not isinstance(required(item_of(type)), IntType):
        return None
    keys = tuple(axis for axis in axes if axis != MemberType(seats))
    are_few = all(0 < len(values_of(axis) or ()) <= MAX_TRACKS for axis in keys)
    return keys if are_few and len(keys) <= 1 and len(axes) - len(keys) <= 1 else None
