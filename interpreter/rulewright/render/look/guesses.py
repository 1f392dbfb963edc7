"""Every guess of a look from a name: of a colour, of a figure, and of what a column or a field is for."""

from collections.abc import Sequence

from rulewright.graph.expressions import Field
from rulewright.graph.types import Kind

COLOUR_COLUMNS = ("colour", "color")
COST_COLUMNS = ("cost", "price")
LEVEL_COLUMNS = ("level", "tier", "floor", "age", "era")
LENGTH_COLUMNS = ("length", "distance", "spaces", "cost")
NEIGHBOUR_COLUMNS = ("neighbours", "neighbors")
COORDINATE_COLUMNS = ("x", "y")

SUITS = "♣♦♥♠"
COURTS = {"1": "A", "11": "J", "12": "Q", "13": "K", "14": "A", "jack": "J", "queen": "Q", "king": "K", "ace": "A"}

_FIGURE_NOUNS = {
    "cards": "card cards hand deck",
    "dice": "die dice",
    "seeds": "seeds",
    "cubes": "cube cubes",
    "pawns": "pawn pawns meeple meeples worker workers follower followers",
    "houses": "house houses depot settlement town hut village building",
    "towers": "tower towers castle city",
}
FIGURES = {noun: figure for figure, nouns in _FIGURE_NOUNS.items() for noun in nouns.split()}

_COLOUR_WORDS = {
    "#d23b32": "red scarlet ruby crimson fire",
    "#ee8a25": "orange copper",
    "#f2cf3a": "yellow",
    "#e5ad2a": "amber gold golden",
    "#3d9b4b": "green",
    "#27a06e": "jade emerald",
    "#2f6fd0": "blue cobalt sapphire",
    "#35b5c9": "cyan turquoise teal aqua",
    "#8a4fbf": "purple violet amethyst indigo",
    "#ee8fbc": "pink magenta",
    "#8a5a33": "brown bronze",
    "#2b2b2e": "black onyx coal ebony",
    "#f7f5ee": "white ivory pearl diamond snow",
    "#9a9ca1": "grey gray silver stone rock",
    "#4a8cc0": "sea water ocean lake river",
    "#3c7a3f": "forest woods jungle wood lumber",
    "#a5cf72": "grass grassland meadow pasture plain plains wool sheep",
    "#e6d193": "sand desert land",
    "#e8c24f": "grain wheat fields",
    "#b95c38": "brick clay hills",
    "#7d8491": "ore iron mountain mountains",
}
_COLOURS = {word: colour for colour, words in _COLOUR_WORDS.items() for word in words.split()}
_LANDSCAPES = {"field": "grass", "farm": "grass", "city": "brick", "town": "brick", "castle": "stone"}
_CHESSMEN = {"king": "♚", "queen": "♛", "rook": "♜", "bishop": "♝", "knight": "♞", "pawn": "♟"}
_WAYS = ("road", "path", "street", "track", "rail", "railway", "river", "stream", "canal", "tunnel", "corridor", "pipe")


def chessmen(names: Sequence[str]) -> list[str | None]:
    """The figure of each of a kind's members, if most are named for chessmen."""
    found = [next(filter(None, map(_CHESSMEN.get, name.lower().split("_"))), None) for name in names]
    return found if len(set(found) - {None}) >= 3 and 2 * found.count(None) < len(names) else [None] * len(names)


def colours(names: Sequence[str]) -> list[str | None]:
    """The colour that each of a kind's members is named for. One `olive` among many plants is not taken for one."""
    found = [_COLOURS.get(name.lower().partition("_")[0]) for name in names]
    plain = [name.lower() for name in names if name.lower() in _COLOURS]
    return found if 2 * len(plain) >= len(names) or None not in found else [None] * len(names)


def side_colour(name: str) -> str | None:
    """The colour of what a tile's side shows, which is a landscape if it has such a name."""
    return _COLOURS.get(_LANDSCAPES.get(name.lower(), name.lower()))


def is_card(kind: Kind) -> bool:
    return kind.name.lower().endswith("card")


def is_die(field: Field) -> bool:
    return field.name == "die"


def is_way(name: str) -> bool:
    return name.lower() in _WAYS


def is_owner(name: str) -> bool:
    return name in ("owner", "player", "side", "controller")


def is_hand(field: Field) -> bool:
    return field.name == "hand"


def is_discard_pile(name: str) -> bool:
    return "discard" in name
