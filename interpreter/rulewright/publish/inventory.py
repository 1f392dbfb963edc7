"""What would be in a game's box: its cards, tiles and tokens in their numbers of copies, and its empty boards."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from math import ceil
from typing import Literal

from attrs import evolve, frozen

from rulewright.diagnostics import Error
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.types import CollectionType, Grid, IntType, Kind, Shape, item_of, kind_named, kind_of
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import Position, views
from rulewright.render.boards import boards, placing_field
from rulewright.render.components import Components
from rulewright.render.faces import faces
from rulewright.render.model import Board, Face, Fact, Spot
from rulewright.render.player_view import PlayerView
from rulewright.render.styles import items_of

Form = Literal["card", "tile", "token", "mat"]

SPARES_PER_PLAYER = 3
"""How many copies stand for a supply that the rules never let run out."""

_MAX_STEPS = 400
_MAX_NUMBERS = 200


@frozen
class Item:
    """One face and its `copies`, which are a guess if it is `unlimited`. A mat has rooms, each of so many `places`."""

    face: Face
    copies: int
    unlimited: bool = False
    places: tuple[tuple[str, int], ...] = ()


@frozen
class Stock:
    """All the things of one kind. Tiles are cut to the cells of their `board`."""

    name: str
    form: Form
    items: tuple[Item, ...]
    board: Kind | None = None

    @property
    def size(self) -> int:
        return sum(item.copies for item in self.items)


def stocks(components: Components) -> list[Stock]:
    forms = {kind: form for kind in components.graph.kinds if (form := _form(components, kind))}
    census = _Census(components, list(forms))
    found = [_stock(components, kind, form, census) for kind, form in forms.items()]
    return [*found, *_numbered_cards(components, census)]


def empty_boards(components: Components) -> Iterator[Board]:
    """Each board with only what is printed on it, and one for each player where they have their own."""
    game = components.game
    for board in boards(PlayerView(game, game.machine.blank(), None)):
        kind, cells = components.kinds[board.kind], _cleared(board.cells)
        # On the table, tiles hide a map's words. Here the words say where the tiles go.
        for table in components.styles.columns(kind)[:1] if kind.layout else ():
            grounds = (None if value is None else components.styles.token(value, table.type) for value in table.values)
            cells = tuple(evolve(cell, ground=ground) for cell, ground in zip(cells, grounds, strict=True))
        borders, corners, routes = map(_cleared, (board.borders, board.corners, board.routes))
        yield evolve(board, cells=cells, borders=borders, corners=corners, routes=routes)


def _cleared(spots: tuple[Spot, ...]) -> tuple[Spot, ...]:
    return tuple(evolve(spot, things=(), facts=()) for spot in spots)


def _lies_on(components: Components, kind: Kind) -> Kind | None:
    """The board, or its borders or corners, on which a kind's members are laid."""
    keys = (kind_of(axis) for field in components.holders(kind) for axis in field.axes)
    return next((key for key in keys if key and key.layout), None)


def _form(components: Components, kind: Kind) -> Form | None:
    """What a kind's members are made as. None is for places, and for names that only the rules use."""
    graph, holders = components.graph, components.holders(kind)
    if kind.layout or kind is graph.seats or kind in components.maps or components.is_route(kind):
        return None
    spots = _lies_on(components, kind)
    called_cards = components.display[kind.name].figure == "cards" or kind.name.lower().endswith("card")
    if spots and _are_players_pieces(components, kind, spots):
        return "mat" if components.columns(kind) else None
    if spots and not called_cards:
        return "tile" if isinstance(spots.layout, Grid) and components.columns(kind) else "token"
    if components.is_card(kind) or any(components.figure(field) == "cards" for field in holders):
        return "card"
    own = [field for field in graph.fields if field.owner is kind]
    if placing_field(graph, kind, components.maps) or any(isinstance(each.type, CollectionType) for each in holders):
        return "token"
    if any(field.owner is graph.seats and field in graph.hidden_fields for field in holders):
        return "card"
    is_role = any(field.owner is graph.seats for field in holders)
    has_face = components.columns(kind) or kind in graph.member_docs
    return "mat" if (is_role and has_face) or any(isinstance(each.type, CollectionType) for each in own) else None


def _are_players_pieces(components: Components, kind: Kind, spots: Kind) -> bool:
    """Whether members are what players build between cells. Those come in each one's colour, so paper will not do."""
    is_owned = any(field.owner is spots for field in components.holders(components.graph.seats))
    is_collected = any(isinstance(field.type, CollectionType) for field in components.holders(kind))
    return is_owned and not is_collected and not isinstance(spots.layout, Grid)


def _stock(components: Components, kind: Kind, form: Form, census: "_Census") -> Stock:
    items: dict[Face, Item] = {}
    rooms = [each for each in components.graph.fields if each.owner is kind and each.axes[1:] == ()]
    shown = {rule.name for rule in components.shown_rules(kind)}
    fixed = [rule for rule in components.constant_rules(kind) if rule.name in shown] if shown else []
    for member, face in enumerate(faces(components, kind), 1):
        # The table adds a shown rule's value as the game goes on, so one that never changes is printed.
        values = ((rule.name, components.styles.shown(rule.values[member - 1], rule.type)) for rule in fixed)
        face = evolve(face, facts=(*face.facts, *(Fact(name, "", v, components.label(name)) for name, v in values)))
        copies, unlimited = (census.counted[kind][member] or 1, False) if form == "mat" else census.copies(kind, member)
        places = ((components.label(room.full_name), components.places(room, member)) for room in rooms)
        item = items.get(face) or Item(face, 0, places=tuple(each for each in places if each[1] and form == "mat"))
        items[face] = evolve(item, copies=item.copies + copies, unlimited=item.unlimited or unlimited)
    return Stock(kind.name, form, tuple(items.values()), _lies_on(components, kind) if form == "tile" else None)


def _number_fields(components: Components) -> list[ex.Field]:
    """The collections of numbers that are cards, such as a `hand: set of 1..13`, and those of the same numbers."""
    fields = [each for each in components.graph.fields if isinstance(each.type, CollectionType)]
    types = {item_of(each.type) for each in fields if components.figure(each) == "cards"}
    return [each for each in fields if isinstance(item_of(each.type), IntType) and item_of(each.type) in types]


def _numbered_cards(components: Components, census: "_Census") -> list[Stock]:
    counts = sorted(census.counted[None].items())[:_MAX_NUMBERS]
    items = tuple(Item(Face("", (str(n),), str(n), None, rank=str(n)), copies) for n, copies in counts)
    return [Stock("Number", "card", items)] if items else []


class _Census:
    """Counts copies by watching a game with fixed, random moves, since a deck may be made anywhere in the rules.

    A member has as many as all collections hold together before the first move, or as a deck has when it is first
    drawn from. Numbers that are cards are counted under None.
    """

    def __init__(self, components: Components, kinds: list[Kind]) -> None:
        self.components = components
        self.holders: dict[Kind | None, list[ex.Field]] = {
            kind: [each for each in components.holders(kind) if isinstance(each.type, CollectionType)] for kind in kinds
        }
        self.holders[None] = _number_fields(components)
        self.counted: dict[Kind | None, Counter[int]] = defaultdict(Counter)
        self.most: dict[Kind | None, Counter[int]] = defaultdict(Counter)
        self.supplied: set[Kind | None] = set()
        self.named = self._named()
        self._count(components.game.machine.blank(), is_setup=True)
        # A game that fails can still be printed.
        with suppress(Error):
            is_setup = True
            for position in islice(self._positions(), _MAX_STEPS) if kinds or self.holders[None] else ():
                self._count(position, is_setup)
                self._count_deck(position)
                is_setup &= position.seat is None
                if not is_setup and all(len(self.counted[k]) == len(k.members) and k in self.supplied for k in kinds):
                    break

    def copies(self, kind: Kind, member: int) -> tuple[int, bool]:
        """How many to make, and whether the rules would allow more."""
        counted, most = self.counted[kind][member], self.most[kind][member]
        spares = SPARES_PER_PLAYER * self.components.graph.players
        if counted:
            grows = most > counted and kind not in self.supplied
            return (counted + spares, True) if grows else (counted, False)
        if not any(getattr(each.type, "shape", None) is Shape.BAG for each in self.holders[kind]):
            return (1, False) if kind in self.supplied else self._without_supply(kind, most, spares)
        # What a supply has none of is out of the game, unless a rule brings it in.
        is_used = most or kind not in self.supplied or (kind, member) in self.named
        return (spares, True) if is_used else (0, False)

    def _without_supply(self, kind: Kind, most: int, spares: int) -> tuple[int, bool]:
        """Members are single things, unless a few of them must cover a board, or several hold the same one."""
        components, spots = self.components, _lies_on(self.components, kind)
        if components.game.scope.rows(kind) or any(field.owner is kind for field in components.graph.fields):
            return 1, False
        if spots and 2 * len(kind.members) <= len(spots.members):
            return ceil(len(spots.members) / len(kind.members)), True
        holders = self.holders[kind] or components.holders(kind)
        has_lists = any(getattr(each.type, "shape", None) is Shape.LIST for each in holders)
        if holders and not has_lists and all(each.owner is components.graph.seats for each in holders):
            return (1 if components.is_card(kind) and most <= 1 else components.graph.players), False
        return (spares, True) if most > 1 else (1, False)

    def _positions(self) -> Iterator[Position]:
        match, choose = self.components.game.start(chance="manual"), random.Random(0).choice
        while not match.over:
            yield match.position
            match.play(choose(match.moves()))

    def _count(self, position: Position, is_setup: bool) -> None:
        machine = self.components.game.machine
        for kind, fields in self.holders.items():
            total: Counter[int] = Counter()
            for field in fields:
                for _, value in views.entries(machine, position, field):
                    total.update(value)
                    if is_setup and value and not field.owner:
                        self.supplied.add(kind)
            del total[None]
            (self.counted if is_setup else self.most)[kind] |= total

    def _count_deck(self, position: Position) -> None:
        node = position.stack[-1].node
        if (
            not isinstance(node, flow.Chance)
            or not (kind := kind_named(node.variable.type))
            or kind not in self.holders
        ):
            return
        if isinstance(node.source, ex.Local) or (isinstance(node.source, ex.Read) and not node.source.field.owner):
            self.supplied.add(kind)
            for value, copies in self.components.game.machine.outcomes(position).values():
                self.counted[kind][value] = self.counted[kind][value] or copies

    def _named(self) -> set[tuple[Kind | None, int]]:
        """The members that the rules mention by name."""
        nodes = (node for routine in self.components.graph.routines for node in routine.nodes)
        parts = (part for node in nodes for root in expressions_of(node) for part in descendants(root))
        constants = (part for part in parts if isinstance(part, ex.Constant))
        values = ((kind, items_of(each.value, each.type)) for each in constants if (kind := kind_named(each.type)))
        return {(kind, items[0]) for kind, items in values if len(items) == 1}
