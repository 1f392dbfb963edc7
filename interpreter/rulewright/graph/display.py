"""What a game's `show` lines say. It stands beside the graph, so that no executor, cache or save can depend on it."""

from collections.abc import Mapping

from attrs import Factory, frozen

from rulewright.graph.expressions import Table
from rulewright.graph.flow import Routine
from rulewright.graph.types import Kind

REGIONS = ("north", "west", "middle", "east", "south")
EDGES = ("north", "east", "south", "west")
NOWHERE = "nowhere"
FIGURES = (
    *("cards", "chips", "dice", "seeds"),
    *("discs", "cubes", "pawns", "houses", "towers", "crosses", "rings"),
    *("boards", "pits"),
)


@frozen(eq=False)
class Look:
    """How one thing is shown. Each table has a value for every member of the kind that is meant."""

    label: str | None = None
    colour: str | None = None
    figure: str | None = None
    region: str | None = None
    rule: Routine | None = None
    links: Table | None = None
    ends: tuple[Table, ...] = ()
    coordinates: tuple[Table, ...] = ()
    limit: Table | None = None
    edges: tuple[tuple[str, Kind, int], ...] = ()
    """A direction, and the member whose edge of the board that is."""


@frozen(eq=False)
class Display:
    """Each look, under the full name of a kind, member, column, field or rule, such as `Player.hand`."""

    looks: Mapping[str, Look] = Factory(dict)

    def __getitem__(self, name: str) -> Look:
        return self.looks.get(name, _PLAIN)


_PLAIN = Look()
