"""What would be in a game's box: its cards, tiles and tokens in their numbers of copies, and its empty boards."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Literal

from attrs import evolve, frozen

from rulewright.diagnostics import counted
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import nodes_in_play, summary
from rulewright.graph.polyominoes import cells_of, ways
from rulewright.graph.texts import texts_given
from rulewright.graph.types import (
    POLYOMINO,
    CollectionType,
    Grid,
    IntType,
    Kind,
    Shape,
    Type,
    is_pile,
    item_of,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.walk import descendants, expressions_of
from rulewright.publish.print.census import Census, Counting
from rulewright.render.drawing.faces import describe, faces
from rulewright.render.look import guesses
from rulewright.render.look.components import Components
from rulewright.render.model import Board, Face, Spot, Tracks
from rulewright.render.text.english import capital, is_plural
from rulewright.render.view.boards import boards, derived, placing_field
from rulewright.render.view.player_view import PlayerView
from rulewright.render.view.tracks import tracks

Form = Literal["card", "tile", "token", "mat"]

SPARES_PER_PLAYER = 3
"""How many copies stand for a supply that the rules never let run out."""


@frozen
class Item:
    """One face and its `copies`, which may be a guess, as 0 is where the `box` lacks what the rules use.

    A mat has rooms, each of so many `places`.
    """

    face: Face
    copies: int
    is_guess: bool = False
    places: tuple[tuple[str, int], ...] = ()


@frozen
class Stock:
    """All the things of one kind. Tiles are cut to the cells of their `board`."""

    name: str
    form: Form
    items: tuple[Item, ...]
    board: Kind | None = None
    label: str | None = None

    @property
    def size(self) -> int:
        return sum(item.copies for item in self.items)


def stocks(components: Components) -> list[Stock]:
    kinds = (kind for kind in components.graph.kinds if not kind.cards)  # A piece is its card, in play.
    forms = {kind: _form(components, kind) or _boxed_form(components, kind) for kind in kinds}
    counting = Counting(components.game)
    found = [
        _stock(components, kind, form, _copies(components, kind, counting)) for kind, form in forms.items() if form
    ]
    return [
        *found,
        *_numbered_cards(_copies(components, None, counting)),
        *_plain_shapes(components),
        *_aids(components),
    ]


def _before_play(components: Components) -> PlayerView:
    return PlayerView(components.game, components.game.machine.blank(), None)


def empty_boards(components: Components) -> Iterator[Board]:
    """Each board with only what is printed on it, and one for each player where they have their own."""

    def cleared(spots: tuple[Spot, ...]) -> tuple[Spot, ...]:
        return tuple(evolve(spot, things=(), facts=tuple(filter(components.is_fixed, spot.facts))) for spot in spots)

    for board in boards(_before_play(components)):
        kind, cells = components.kinds[board.kind], cleared(board.cells)
        # On the table, tiles hide a map's words. Here the words say where the tiles go.
        if table := components.styles.ground(kind):
            grounds = (None if value is None else components.styles.token(value, table.type) for value in table.values)
            cells = tuple(evolve(cell, ground=ground) for cell, ground in zip(cells, grounds, strict=True))
        borders, corners, routes = map(cleared, (board.borders, board.corners, board.routes))
        yield evolve(board, cells=cells, borders=borders, corners=corners, routes=routes, printed=True)


def empty_tracks(components: Components) -> Iterator[Tracks]:
    """Each set of tracks, with only the markers that never move, and the shared ones that lie on it at the start."""
    for found in tracks(_before_play(components)):
        fixed = {name for name in found.sources if (rule := components.display[name].rule) and not summary(rule).reads}
        fields = (each for each in map(components.fields.get, found.sources) if each and not each.axes)
        fixed |= {each.name for each in fields if isinstance(each.type, CollectionType) and not kind_named(each.type)}
        empty = (evolve(each, markers=tuple(m for m in each.markers if m.source in fixed)) for each in found.tracks)
        yield evolve(found, tracks=tuple(empty), hidden=())


def _aids(components: Components) -> list[Stock]:
    """A card for each text and each table that lies on the table only to be read."""
    found = [face for _, face in components.notes]
    for kind in filter(components.is_reference, components.graph.kinds):
        lines = (describe(face) for face in dict.fromkeys(faces(components, kind)))
        found.append(Face("", (kind.name,), components.label(kind.name), None, text=tuple(map(capital, lines))))
    return [Stock("Reference", "card", tuple(Item(face, 1) for face in found))] if found else []


def _plain_shapes(components: Components) -> list[Stock]:
    """The shapes that the rules write out for a move to place, and that are no member's."""
    graph, roots = components.graph, list[ex.Expression]()
    for node in nodes_in_play(graph) if components.shapes_laid else ():
        if isinstance(node, flow.Ask):
            roots += (line.source for action in node.actions for line in action.head if isinstance(line, flow.Choose))
        roots += (each for each in expressions_of(node) if required(item_of(each.type)) == POLYOMINO)
    parts = (part for root in roots for part in descendants(root) if required(item_of(part.type)) == POLYOMINO)
    written = {shape for part in parts if isinstance(part, ex.Constant) for shape in texts_given(part, ())}
    columns = (table for kind in graph.kinds for table in components.shape_columns(kind))
    printed = {ways(shape)[0] for table in columns for shape in table.values if shape}
    items = []
    for drawn in sorted({ways(shape)[0] for shape in written} - printed):
        size, cells = len(cells_of(drawn)), max(len(board.members) for board in components.shapes_laid)
        copies = SPARES_PER_PLAYER * graph.players if printed else cells // size
        items.append(Item(Face("", (drawn,), counted(size, "square"), None, shapes=(drawn,)), copies))
    return [Stock("Plain", "card", tuple(items))] if items else []


def _lies_on(components: Components, kind: Kind) -> Kind | None:
    """The board, or its borders or corners, on one of which each of a kind's members is laid."""
    keys = (kind_of(axis) for field in components.holders(kind) for axis in field.axes)
    return None if components.shape_columns(kind) else next((key for key in keys if key and key.layout), None)


def _form(components: Components, kind: Kind) -> Form | None:
    """What a kind's members are made as. None is for places, and for names that only the rules use."""
    graph, holders = components.graph, components.holders(kind)
    if kind is graph.seats or components.is_spot(kind):
        return "card" if any(is_pile(field.type) for field in holders) else None
    spots = _lies_on(components, kind)
    called_cards = components.display[kind.name].figure == "cards" or guesses.is_card(kind)
    if spots and _are_players_pieces(components, kind, spots):
        return "mat" if components.columns(kind) else None
    if spots and not called_cards:
        has_face = components.columns(kind) or components.sides(kind) or components.is_turned(kind)
        return "tile" if isinstance(spots.layout, Grid) and has_face else "token"
    if (
        components.is_card(kind)
        or components.shape_columns(kind)
        or any(components.figure(field) == "cards" for field in holders)
    ):
        return "card"
    own = [field for field in graph.fields if field.owner is kind]
    if placing_field(graph, kind, components.maps) or any(isinstance(each.type, CollectionType) for each in holders):
        return "token"
    if any(field.owner is graph.seats and field in graph.hidden_fields for field in holders):
        return "card"
    is_role = any(field.owner is graph.seats for field in holders)
    says_something = components.columns(kind) or kind in graph.member_docs
    if (is_role and says_something) or any(isinstance(each.type, CollectionType) for each in own):
        return "mat"
    return None


def _boxed_form(components: Components, kind: Kind) -> Form | None:
    """What a `box` line names is printed, although no field holds it as a thing."""
    if not _is_boxed(components, kind):
        return None
    return "card" if components.columns(kind) else "token"


def _is_boxed(components: Components, kind: Kind) -> bool:
    return any(kind_named(line.type) is kind for line in components.graph.box)


def _are_players_pieces(components: Components, kind: Kind, spots: Kind) -> bool:
    """Whether members are what players build between cells. Those come in each one's colour, so paper will not do."""
    is_owned = any(field.owner is spots for field in components.holders(components.graph.seats))
    is_collected = any(isinstance(field.type, CollectionType) for field in components.holders(kind))
    return is_owned and not is_collected and not isinstance(spots.layout, Grid)


def _stock(components: Components, kind: Kind, form: Form, counts: dict[int, tuple[int, bool]]) -> Stock:
    items: dict[Face, Item] = {}
    rooms = [each for each in components.graph.fields if each.owner is kind and each.axes[1:] == ()]
    view = _before_play(components)
    for member, face in enumerate(faces(components, kind), 1):
        face = evolve(face, facts=(*face.facts, *filter(components.is_fixed, derived(view, kind, member))))
        copies, is_guess = counts.get(member, (0, False))
        if form == "mat" and not _is_boxed(components, kind) and (is_guess or not copies):
            copies, is_guess = 1, False
        places = ((components.label(room.full_name), components.places(room, member)) for room in rooms)
        item = items.get(face) or Item(face, 0, places=tuple(each for each in places if each[1] and form == "mat"))
        items[face] = evolve(item, copies=item.copies + copies, is_guess=item.is_guess or is_guess)
    board, label = _lies_on(components, kind) if form == "tile" else None, components.display[kind.name].label
    # A label may be any heading, so it names one of the things only if it is a noun in the singular.
    is_noun = label and label.isalpha() and not is_plural(label)
    return Stock(kind.name, form, tuple(items.values()), board, label if is_noun else None)


def _number_fields(components: Components) -> list[ex.Field]:
    """The collections of numbers that are cards, such as a `hand: set of 1..13`, and those of the same numbers."""
    fields = [each for each in components.graph.fields if isinstance(each.type, CollectionType)]
    types = {item_of(each.type) for each in fields if components.figure(each) == "cards"}
    return [each for each in fields if isinstance(item_of(each.type), IntType) and item_of(each.type) in types]


def _numbered_cards(counts: dict[int, tuple[int, bool]]) -> list[Stock]:
    items = tuple(Item(Face("", (str(n),), str(n), None, rank=str(n)), *counts[n]) for n in sorted(counts))
    return [Stock("Number", "card", items)] if items else []


def _copies(components: Components, kind: Kind | None, counting: Counting) -> dict[int, tuple[int, bool]]:
    """How many to make of each member, or of each number that is a card, and whether that is a guess."""
    graph = components.graph

    def is_item(type: Type) -> bool:
        return kind_of(type) is kind if kind else isinstance(type, IntType)

    fields = components.holders(kind) if kind else _number_fields(components)
    census = counting.census(fields, is_item) if kind or fields else Census()
    # A numbered copy is one thing, and so is a member with fields of its own, unless a bag can hold several.
    in_bags = any(getattr(field.type, "shape", None) is Shape.BAG for field in fields)
    has_fields = any(field.owner is kind for field in graph.fields)
    are_single = kind is not None and (bool(kind.rows) or (has_fields and not in_bags))
    counts = {item: (copies, False) for item, copies in census.sure.items()}
    if kind:
        placed = census.placed if census.sure or census.unsettled else kind.indexes.values()
        for member in set(placed).difference(counts):
            counts[member] = (1, not are_single) if are_single or census.sure else _without_supply(components, kind)
    for item, copies in census.unsettled.items():
        sure, spares = census.sure[item], max(copies, SPARES_PER_PLAYER * graph.players)
        # A number may stand for other things than its card.
        counts[item] = (sure or 1, False) if are_single or (sure and not kind) else (sure + spares, True)
    if lines := [Counter[int](line.value) for line in graph.box if is_item(item_of(line.type))]:
        forgotten = {item: (0, True) for item, (copies, _) in counts.items() if copies}
        return forgotten | {item: (copies, False) for item, copies in sum(lines, Counter[int]()).items()}
    return counts


def _without_supply(components: Components, kind: Kind) -> tuple[int, bool]:
    """Members are single things, unless a few of them must cover a board, or each player may hold the same one."""
    spots, holders = _lies_on(components, kind), components.holders(kind)
    if spots and 2 * len(kind.members) <= len(spots.members):
        return ceil(len(spots.members) / len(kind.members)), True
    holders = [each for each in holders if isinstance(each.type, CollectionType)] or holders
    if holders and all(each.owner is components.graph.seats for each in holders):
        return (1, True) if components.is_card(kind) else (components.graph.players, False)
    return 1, False
