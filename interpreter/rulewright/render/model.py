"""What a front end draws, as plain data. Every text in it comes from a rules file, so it must be shown as text."""

from typing import Literal

import attr
from attrs import frozen

from rulewright.graph.topology import Outline, Point
from rulewright.graph.values import Json

ALL = "all"
Viewer = str | None


@frozen
class Token:
    """One value: `name` is its word in a move, `label` stands in a list, and `symbol` is for a small space.

    `colour` is a CSS name or `#rrggbb`. `kind` is that of a member, and `sort` tells what any other is.
    `turn` is in degrees clockwise, if the member lies where it may be turned.
    """

    name: str
    label: str
    symbol: str
    kind: str | None = None
    colour: str | None = None
    copies: int = 1
    sort: Literal["member", "number", "true", "false", "text", "shape", "none"] = "member"
    turn: int | None = None


@frozen
class DisplayValue:
    """A value as text, and item by item. A hidden one has no tokens, but a `count` if it is a collection.

    `places` is how many items a list has room for, if they are few. A pile has its `layers`, from the top.
    """

    text: str
    tokens: tuple[Token, ...] = ()
    hidden: bool = False
    count: int | None = None
    places: int = 0
    layers: tuple["DisplayValue", ...] = ()

    @property
    def sort(self) -> str | None:
        """That of a single value which is in sight."""
        return self.tokens[0].sort if self.tokens and self.count is None else None

    @property
    def holds(self) -> bool:
        return self.sort == "true"

    @property
    def is_empty(self) -> bool:
        """Whether it is none, or a collection of nothing."""
        return self.count == 0 or not (self.tokens or self.hidden)

    @property
    def is_blank(self) -> bool:
        """Whether it is in sight, and is empty, 0, false or no text."""
        if self.sort in ("number", "text"):
            return self.text == ("0" if self.sort == "number" else "")
        return not self.hidden and (not self.tokens or self.sort == "false")


@frozen
class Fact:
    """A value with a name: an entry of a field, a cell of a table, or what a shown rule gives.

    `source` is the full name of the field or rule, and `keys` are the words for the entry's keys, its owner's first.
    It is `personal` if it is one player's value of a member, such as a price after discounts.
    """

    name: str
    doc: str
    value: DisplayValue
    label: str = ""
    source: str = ""
    keys: tuple[str, ...] = ()
    personal: bool = False

    @property
    def is_blank(self) -> bool:
        """Whether a face leaves it out. A price of 0 is worth telling."""
        return self.value.is_blank and not (self.personal and self.value.sort == "number")


@frozen
class Face:
    """What is printed on a card or tile, and on each of its copies, the `members`.

    A card of a pack has only a `rank` and a `suit`. `picture` is a file that `find_picture` finds.
    A tile may have `sides`, clockwise from the north, and a `symbol` that turns with it.
    """

    kind: str
    members: tuple[str, ...]
    title: str
    colour: str | None
    cost: int | None = None
    facts: tuple[Fact, ...] = ()
    text: tuple[str, ...] = ()
    shapes: tuple[str, ...] = ()
    rank: str = ""
    suit: str = ""
    picture: str | None = None
    sides: tuple[Token, ...] = ()
    symbol: str = ""


@frozen
class Occupant:
    """Something on a board, there because of `field`; `text` is all that needs to be written on it.

    `content` is a value of the spot's own field, a `piece` is a member that names its spot, and a `marker` is any
    other field that names the spot; its token is that of the field's holder. A hidden value has the token `?`.
    `amount` is the value, if it is a number. `facts` are a piece's other fields, and the rules that are shown on it.
    It is drawn in the colour of its `owner`. A tile's `sides` are as they lie, clockwise from the north.
    """

    role: Literal["content", "piece", "marker"]
    field: str
    token: Token
    text: str
    amount: int | None = None
    facts: tuple[Fact, ...] = ()
    owner: Token | None = None
    sides: tuple[Token, ...] = ()


@frozen
class Spot:
    """A cell, border, corner, place or route. Its `outline` is a polygon, the two ends of a line, or one point.

    `owner` is the player whose it is by a rule. `places` is how many things it has room for, or a route's length.
    `facts` are the values of the rules that are shown on it.
    """

    name: str
    kind: str
    centre: Point
    outline: Outline
    ground: Token | None = None
    things: tuple[Occupant, ...] = ()
    owner: Token | None = None
    places: int = 0
    facts: tuple[Fact, ...] = ()


@frozen
class Edge:
    """One side of a cell on the rim of a board, in the colour of `token`."""

    ends: Outline
    token: Token


@frozen
class Board:
    """A board and all that is on it. `owner` is the player whose own copy it is; the `legend` explains its symbols.

    `shape`, `row_step` and `y_scale` are those of its `Tiling`. `fields` are the full names of those drawn on it.
    A "map" has places for cells, about 100 apart. `links` are plain lines from one cell to another, and
    `routes` are members that lead from one to another. A large board may be only the `part` that is in use.
    On a `printed` one nothing can be pointed at, so it says all in words.
    """

    kind: str
    owner: str | None
    shape: str
    row_step: Point
    y_scale: float
    cells: tuple[Spot, ...]
    borders: tuple[Spot, ...]
    corners: tuple[Spot, ...]
    fields: tuple[str, ...]
    legend: tuple[Token, ...]
    routes: tuple[Spot, ...] = ()
    links: tuple[tuple[Point, Point], ...] = ()
    edges: tuple[Edge, ...] = ()
    part: bool = False
    printed: bool = False

    @property
    def spots(self) -> tuple[Spot, ...]:
        return self.cells + self.borders + self.corners + self.routes


@frozen
class Marker:
    """A number on a track, from the field or rule `source`. `entry` names its value as a zone's name does."""

    source: str
    label: str
    holder: Token | None
    at: int
    entry: str


@frozen
class Track:
    key: Token | None
    low: int
    high: int
    markers: tuple[Marker, ...]


@frozen
class Tracks:
    """A track for each key, or a single one. `name` is the first of its `sources`, and `hidden` what has no marker."""

    name: str
    sources: tuple[str, ...]
    tracks: tuple[Track, ...]
    hidden: tuple[str, ...]


@frozen
class PlayerStatus:
    """A player's holdings and standing. `score` and `place` are None if they are hidden, or there is no `rank`."""

    token: Token
    facts: tuple[Fact, ...]
    score: int | None
    place: int | None
    won: bool


@frozen
class KindRow:
    """A row of a kind's table, for all its `members`, which are copies. `marks` are whatever names it now.

    `facts` are those of its values that can change.
    """

    token: Token
    members: tuple[str, ...]
    values: tuple[DisplayValue, ...]
    marks: tuple[str, ...]
    facts: tuple[Fact, ...] = ()


@frozen
class KindTable:
    """The rows of a kind's table that matter now. Its last `changing` columns are fields, and the rest are constant.

    It is `fixed` if it is only for reference: nothing in it changes, and its members are no cards that come and go.
    """

    kind: str
    doc: str
    columns: tuple[str, ...]
    changing: int
    rows: tuple[KindRow, ...]
    fixed: bool = False
    small: bool = False
    """Whether the kind has so few members that players soon know their texts."""


@frozen
class Phase:
    name: str
    doc: str


@frozen
class ZonePattern:
    """Entries of a field. Each key is a word, the position of the parameter that gives it, or None for any."""

    field: str
    keys: tuple[str | int | None, ...]


@frozen
class OfferParameter:
    """An action's parameter. The word of a `pick` is several items joined by `+`, or `nothing`.

    It is taken from its `zones`. If it is a number, it may instead stand for a whole zone, one of its `slots`.
    With no zones it is lit `anywhere` if there is only one of each member. What lies on a board is lit
    only if it is taken `from_boards`, and of the players' own boards only that of `board`.
    """

    name: str
    kind: str | None
    pick: bool
    zones: tuple[ZonePattern, ...] = ()
    slots: tuple[ZonePattern, ...] = ()
    anywhere: bool = False
    from_boards: bool = True
    board: str | None = None
    placed: bool = False
    """Whether its picks are placements of a shape."""
    turns: int = 0
    """The degrees of one step, if it says how a tile is turned."""


@frozen
class Offer:
    """An action, with a word for each parameter of each legal move. A move is the action and its words, with spaces."""

    action: str
    doc: str
    secret: bool
    parameters: tuple[OfferParameter, ...]
    moves: tuple[tuple[str, ...], ...]


@frozen
class Scene:
    """A position as one viewer sees it. `phases` run outermost first; `offers` are empty unless the viewer may move.

    In a game with secrets the phases could give one away, so only the player who is asked learns the innermost.
    """

    title: str
    doc: str
    viewer: Viewer
    asked: str | None
    phases: tuple[Phase, ...]
    boards: tuple[Board, ...]
    players: tuple[PlayerStatus, ...]
    facts: tuple[Fact, ...]
    tables: tuple[KindTable, ...]
    offers: tuple[Offer, ...]
    score_is_a_fact: bool
    tracks: tuple[Tracks, ...] = ()
    subjects: tuple[Fact, ...] = ()
    """What the decision is about, such as a tile that was just drawn."""
    score_name: str = "score"
    question: str = ""
    """What the player who is asked is asked, if a `show` line says."""


@frozen
class Change:
    """A change to a field, of the member `subject` if it has one. `marks` name the zones and spots that show it."""

    subject: str | None
    marks: tuple[str, ...]


@frozen
class Consequence:
    """What a `phase`, or an effect that gave points, changed after a step, in few words."""

    phase: str
    summary: str


@frozen
class LogEntry:
    """A move, an edit, or a run of chance steps, from that `entry` of the match's history; 0 is the start.

    `steps` are as they are typed, with None for each that the viewer does not learn, and `text` tells them. `summary`
    tells what they themselves changed, and `later` the rest. With secrets, only the sources of points are named.
    """

    entry: int
    kind: Literal["start", "move", "chance", "edit"]
    player: str | None
    steps: tuple[str | None, ...]
    changes: tuple[Change, ...]
    text: str
    summary: str
    said: tuple[str, ...]
    later: tuple[Consequence, ...] = ()
    is_bare: bool = False
    """Whether it is a `done` that does nothing itself."""


@frozen
class Standing:
    """A player's result: their value of each key of `rank`, and the first key's parts, each with its name."""

    player: Token
    place: int
    won: bool
    values: tuple[str, ...]
    sources: tuple[tuple[str, int], ...]


@frozen
class Verdict:
    """How a game ended. `doc` and `keys` are those of `rank`, which did not decide if the winners were `named`."""

    doc: str
    keys: tuple[str, ...]
    named: bool
    standings: tuple[Standing, ...]


def as_json(part: Scene | LogEntry | Verdict) -> Json:
    return attr.asdict(part)  # Unlike `attrs.asdict`, it turns tuples into lists.
