"""Boards, with their geometry and all that the viewer sees on them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from itertools import chain

from attrs import evolve

from rulewright.graph.expressions import Field, Op, Operation, Read
from rulewright.graph.game import Graph
from rulewright.graph.topology import COLUMN_WIDTH, DIRECTIONS, SQUARE, centre
from rulewright.graph.types import (
    BoolType,
    Borders,
    CollectionType,
    Corners,
    Grid,
    IntType,
    Kind,
    MemberType,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.values import show
from rulewright.render.look import guesses
from rulewright.render.look.components import Components
from rulewright.render.look.styles import NOBODY, UNKNOWN, items_of, prose, with_copies
from rulewright.render.model import Board, Edge, Fact, Occupant, Spot, Token
from rulewright.render.view.player_view import FieldEntry, PlayerView

_MAX_REPEATED = 3
_SIGNS = "*!^~"
_OWN_SIGNS = "■xo#%&"


def spot_axis(field: Field, mapped: Collection[Kind] = ()) -> int | None:
    """Which of a field's keys is a cell, border or corner, or a member of one of the `mapped` kinds."""
    kinds = enumerate(map(kind_of, field.axes))
    return next((at for at, kind in kinds if kind and (kind.layout or kind in mapped)), None)


def names_spots(field: Field, mapped: Collection[Kind] = ()) -> bool:
    kind = kind_named(field.type)
    return spot_axis(field, mapped) is None and kind is not None and (kind.layout is not None or kind in mapped)


def placing_field(graph: Graph, kind: Kind, mapped: Collection[Kind] = ()) -> Field | None:
    """The one field that says where a kind's members stand, if they are pieces."""
    placing = [field for field in graph.fields if field.axes == (MemberType(kind),) and names_spots(field, mapped)]
    return placing[0] if len(placing) == 1 else None


def carried_fields(graph: Graph, kind: Kind, mapped: Collection[Kind] = ()) -> list[Field]:
    """The other fields of a piece, if they are few and small enough to be written on it."""
    placing = placing_field(graph, kind, mapped)
    others = [field for field in graph.fields if field.owner is kind and field is not placing]
    small = all(len(field.axes) == 1 and not isinstance(field.type, CollectionType) for field in others)
    return others if placing and kind is not graph.seats and small and len(others) <= 2 else []


def derived(view: PlayerView, kind: Kind | None, *member: int) -> tuple[Fact, ...]:
    """The values of the rules that are shown on a member, or on the table; hidden if the viewer cannot tell.

    A rule of a player as well gives the viewer's value. Whoever has no seat gets that of the player to move.
    """
    found, seats, seat = [], view.game.graph.seats, view.seat or view.position.seat
    for rule in view.components.shown_rules(kind):
        label, arguments = view.components.label(rule.name), member
        if personal := len(rule.parameters) == 2:
            if not seat:
                continue
            arguments = (seat, *member) if kind_of(rule.parameters[0].type) is seats else (*member, seat)
            label += "" if view.seat else f" for {seats.members[seat - 1]}"
        value = view.shown_rule(rule, *arguments)
        found.append(Fact(rule.name, prose(rule.doc), value, label, rule.name, personal=personal))
    return tuple(found)


def marks(view: PlayerView, field: Field, before: FieldEntry, after: FieldEntry) -> tuple[str, ...]:
    """Where a change of an entry shows: its zone, the spots among its keys, and those that it has come to name."""
    components, words = view.components, list(map(show, after.keys, field.axes))
    spots = [(kind_of(axis), key) for key, axis in zip(after.keys, field.axes, strict=True)]
    if not any(kind and components.is_spot(kind) for kind, _ in spots) and after.visible:
        had = items_of(before.value, field.type) if before.visible else ()
        spots = [(kind_named(field.type), item) for item in items_of(after.value, field.type) if item not in had]
    owner = f" {words[0]}" if components.is_own_board(field) else ""
    named = (f"{kind.name}:{kind.members[at - 1]}{owner}" for kind, at in spots if kind and components.is_spot(kind))
    zones = (" ".join([field.full_name, *keys]) for keys in (words, words[: bool(field.owner)]))
    return (*dict.fromkeys(zones), *named)


def boards(view: PlayerView) -> Iterator[Board]:
    graph, components = view.game.graph, view.components
    for kind in filter(lambda kind: components.is_shown(kind.name), graph.kinds):
        if isinstance(kind.layout, Grid) or kind in components.maps:
            parts = [each for each in graph.kinds if getattr(each.layout, "board", None) is kind]
            parts += [each for each in graph.kinds if not each.layout and (components.ends(each) or [0])[0] is kind]
            family = [kind, *parts]
            fields = [each for each in graph.fields if _spots_of(each, family) in family]
            fields = list(filter(components.is_drawn, fields))
            # Cards that name places lie beside the board.
            fields = [each for each in fields if not names_spots(each, family) or components.figure(each) != "cards"]
            own = [field for field in fields if components.is_own_board(field)]
            if len(own) < len(fields) or not own:
                yield _BoardBuilder(view, family, [field for field in fields if field not in own], None).board()
            if own:
                for seat in view.game.machine.seats:
                    yield _BoardBuilder(view, family, own, seat).board()


def _spots_of(field: Field, family: Collection[Kind]) -> Kind | None:
    axis = spot_axis(field, family)
    return kind_named(field.type if axis is None else field.axes[axis])


@lru_cache(maxsize=32)
def _bare_spots(kind: Kind) -> tuple[Spot, ...]:
    assert kind.layout is not None
    outlines = zip(kind.members, kind.layout.outlines(), strict=True)
    return tuple(Spot(name, kind.name, centre(outline), outline) for name, outline in outlines)


@lru_cache(maxsize=32)
def _printed_spots(components: Components, kind: Kind) -> tuple[Spot, ...]:
    """A kind's spots as they are printed on the board, with nothing on them."""
    styles, seats = components.styles, components.graph.seats
    if kind in components.maps:
        places = zip(kind.members, components.maps[kind].positions, strict=True)
        return tuple(Spot(name, kind.name, at, (at,)) for name, at in places)
    if not kind.layout and (joined := components.ends(kind)):
        cells = _printed_spots(components, joined[0])
        lines = [(cells[a - 1].centre, cells[b - 1].centre) for a, b in joined[1]]
        routes = zip(kind.members, lines, components.lengths(kind), strict=True)
        return tuple(Spot(name, kind.name, centre(ends), ends, places=length) for name, ends, length in routes)
    spots = _bare_spots(kind)
    if isinstance(kind.layout, Borders) and components.runs_across(kind):
        cells = _bare_spots(kind.layout.board)
        sides_of = (*kind.layout.sides, *((cell,) for cell, _ in kind.layout.rim))
        ways = (tuple(cells[side - 1].centre for side in sides) for sides in sides_of)
        spots = tuple(evolve(spot, outline=(*way, spot.centre)[:2]) for spot, way in zip(spots, ways, strict=True))
    for rule in reversed(components.constant_rules(kind)):
        tokens = [styles.token(value, rule.type) for value in rule.values] if kind_of(rule.type) else []
        if kind_of(rule.type) is seats:
            spots = tuple(evolve(spot, owner=t if t.kind else None) for spot, t in zip(spots, tokens, strict=True))
        elif tokens and all(token.colour for token in tokens):
            spots = tuple(evolve(spot, ground=token) for spot, token in zip(spots, tokens, strict=True))
    return spots


def _edges(components: Components, kind: Kind) -> Iterator[Edge]:
    """The sides of the outermost cells toward each marked direction that face no other cell."""
    for direction, owner, member in components.display[kind.name].edges:
        topology, (across, up) = kind.topology, DIRECTIONS[direction]
        depth = [column * across + row * up for column, row in topology.positions]
        for cell in (cell for cell in topology.cells if depth[cell - 1] == max(depth)):
            outline, inner = topology.outline(cell), [set(topology.side(cell, n)) for n in topology.neighbours(cell)]
            x, y = centre(outline)
            for a, b in zip(outline, (*outline[1:], outline[0]), strict=True):
                # The step to the cell that would lie beyond this side, in rows and columns.
                rows = (a[1] + b[1] - 2 * y) // topology.tiling.row_step[1]
                columns = (a[0] + b[0] - 2 * x - rows * topology.tiling.row_step[0]) // COLUMN_WIDTH
                if {a, b} not in inner and columns * across + rows * up > 0:
                    yield Edge((a, b), components.styles.tokens(owner)[member - 1])


def spot_named(kind: Kind, word: str) -> str | None:
    """A border named with its cells the other way round, or a corner named after any cell that has it."""
    first, _, second = word.partition("_")
    if isinstance(kind.layout, Corners) and (cell := kind.layout.board.indexes.get(first)):
        point = kind.layout.board.topology.corners(cell).get(second)
        return next((corner.name for corner in _bare_spots(kind) if corner.centre == point), None)
    return turned if isinstance(kind.layout, Borders) and (turned := f"{second}_{first}") in kind.indexes else None


class _BoardBuilder:
    """Puts some fields on a board and on its borders and corners, which with it are its `family`."""

    def __init__(self, view: PlayerView, family: list[Kind], fields: list[Field], owner: int | None) -> None:
        self.view = view
        self.styles = view.styles
        self.graph = view.game.graph
        self.components = view.components
        self.family = family
        self.fields = fields
        self.owner = owner
        self.legend: dict[Token, None] = {}

    def board(self) -> Board:
        kind, *parts = self.family
        tiling = kind.topology.tiling if kind.layout else evolve(SQUARE, name="map")
        cells = self.spots(kind)
        ways = [part for part in parts if not part.layout or self.components.runs_across(part)]
        walls = [part for part in parts if isinstance(part.layout, Borders) and part not in ways]
        borders, routes = (tuple(spot for part in some for spot in self.spots(part)) for some in (walls, ways))
        links = self.components.pairs(self.components.links(kind))
        corners = tuple(spot for part in parts if isinstance(part.layout, Corners) for spot in self.spots(part))
        explained = [each for each in self.graph.kinds if any(token.kind == each.name for token in self.legend)]
        order = {token: at for at, token in enumerate(chain.from_iterable(map(self.styles.tokens, explained)))}
        return Board(
            kind.name,
            self.graph.seats.members[self.owner - 1] if self.owner else None,
            tiling.name,
            tiling.row_step,
            tiling.y_scale,
            cells,
            borders,
            corners,
            tuple(each.full_name for field in self.fields for each in (field, *self._riding_on(field))),
            tuple(sorted(self.legend, key=lambda token: order.get(token, len(order)))),
            routes,
            tuple((cells[a - 1].centre, cells[b - 1].centre) for a, b in links if a != b),
            tuple(_edges(self.components, kind)),
        )

    def _riding_on(self, field: Field) -> list[Field]:
        fields = (
            carried_fields(self.graph, field.owner, self.family) if field.owner and self._names_spots(field) else []
        )
        return list(filter(self.components.is_drawn, fields))

    def _names_spots(self, field: Field) -> bool:
        return names_spots(field, self.family)

    def spots(self, kind: Kind) -> tuple[Spot, ...]:
        fields = [field for field in self.fields if _spots_of(field, self.family) is kind]
        cover = next((field for field in fields if self._is_ground(field, kind)), None)
        fields = [field for field in fields if field is not cover]
        things: dict[int, list[Occupant]] = defaultdict(list)
        for field in fields:
            for at, thing in (self._placed if self._names_spots(field) else self._contents)(field, fields):
                things[at].append(thing)
        grounds = self._grounds(kind, cover)
        return tuple(
            evolve(
                spot,
                ground=grounds[at - 1] or spot.ground,
                things=self._joined(things[at]),
                places=spot.places or sum(self.components.places(each, at) for each in fields if each.owner is kind),
                facts=tuple(fact for fact in derived(self.view, kind, at) if not fact.value.hidden),
            )
            for at, spot in enumerate(_printed_spots(self.components, kind), 1)
        )

    def _joined(self, things: list[Occupant]) -> tuple[Occupant, ...]:
        """A spot's things, with its one owner and its one piece as one."""
        # What only its owner sees is not there if nobody owns it.
        fields = {None, *(each.field for each in things)}
        things = [each for each in things if each.token != UNKNOWN or self._seers.get(each.field) in fields]
        if len(things) < 2:
            return tuple(things)
        components, seats = self.components, self.graph.seats
        held = [(thing, kind_of(components.fields[thing.field].type)) for thing in things if thing.role == "content"]
        owners = [thing for thing, kind in held if kind is seats and thing.token.kind]
        pieces = [thing for thing, kind in held if kind not in (None, seats) and not thing.sides and not thing.owner]
        built = [thing for thing in pieces if components.piece_figure(thing.token)]
        if len(owners) != 1 or len(built or pieces) != 1:
            return tuple(things)
        (owner,), (piece,) = owners, built or pieces
        if not built and components.figure(components.fields[owner.field]):  # It stands on a tile, as a pawn does.
            return tuple(things)
        joined = evolve(piece, text=owner.text + piece.text, owner=owner.token)
        return tuple(joined if thing is piece else thing for thing in things if thing is not owner)

    @cached_property
    def _seers(self) -> dict[str, str]:
        """For each field that is seen by the player whom another field of the spots names, that other."""
        found = {}
        for secret in self.graph.secrets:
            match secret.viewers.formula:
                case Operation(Op.ITEMS, (Read(owner),)) if owner in self.fields and owner.axes == secret.field.axes:
                    found[secret.field.full_name] = owner.full_name
        return found

    def _is_ground(self, field: Field, kind: Kind) -> bool:
        """Whether a field holds coloured tiles, which lie under all else on a cell and hide what the map has there."""
        tiles = kind_named(field.type)
        if field.axes != (MemberType(kind),) or isinstance(field.type, CollectionType) or tiles is None:
            return False
        if self.components.sides(tiles) or self.components.is_turned(tiles):
            return False
        stood_on = any(each is not field and _spots_of(each, self.family) is kind for each in self.fields)
        coloured = tiles is not self.graph.seats and all(token.colour for token in self.styles.tokens(tiles))
        return isinstance(kind.layout, Grid) and stood_on and coloured

    def _grounds(self, kind: Kind, cover: Field | None) -> list[Token | None]:
        grounds: list[Token | None] = [None] * len(kind.members)
        if table := self.styles.ground(kind):
            # Under tiles, a map's words may only say where they start, so they show only if they have a look.
            words = kind_of(table.type)
            if not cover or (words and self.styles.hint(words, 0, "symbol", *guesses.COLOUR_COLUMNS)):
                grounds = [self.styles.token(value, table.type) for value in table.values]
        if cover:
            for (at,), value, visible in self.view.entries(cover):
                if value is not None or not visible:
                    grounds[at - 1] = self.styles.token(value, cover.type) if visible else UNKNOWN
        return [ground and self._explained(ground) for ground in grounds]

    def _contents(self, field: Field, beside: list[Field]) -> Iterator[tuple[int, Occupant]]:
        """The values of a field that each spot has. The field is named only where the value would not speak for it."""
        axis, kind = spot_axis(field, self.family) or 0, kind_named(field.type)
        alike = [each for each in beside if not self._names_spots(each) and kind_named(each.type) is kind]
        clear = len(beside) == 1 or (kind is not None and len(alike) == 1)
        for entry in self.view.entries(field):
            if self.owner and entry.keys[0] != self.owner:
                continue
            keys = [self.styles.token(*each) for each in zip(entry.keys, field.axes, strict=True)]
            others = [self._explained(key) for at, key in enumerate(keys) if at != axis and not self.owner]
            for token, text in self._items(field, entry, plain=clear and not others):
                if isinstance(field.type, BoolType) and entry.visible:
                    text = ("" if others else "■") if clear else field.name
                elif not clear:
                    text = f"{field.name}:{text}"
                holder = others[0] if others and not token.colour else token
                text = "".join(other.symbol for other in others) + text
                amount = entry.value if entry.visible and isinstance(required(field.type), IntType) else None
                thing = Occupant("content", field.full_name, holder, text, amount)
                yield entry.keys[axis], self._dressed(thing, self._state_of(holder, field))

    def _dressed(self, thing: Occupant, facts: tuple[Fact, ...]) -> Occupant:
        """A thing with its facts, the owner that they name, and its sides."""
        kind, token = self.components.kinds.get(thing.token.kind or ""), thing.token
        if not kind or kind is self.graph.seats:
            return thing
        named = (each for fact in facts if guesses.is_owner(fact.name) for each in fact.value.tokens)
        owner = next((each for each in named if each.kind == self.graph.seats.name), None)
        sides: tuple[Token, ...] = ()
        if table := self.components.sides(kind):
            sides = self.styles.shown(table.values[kind.indexes[token.name] - 1], table.type).tokens
            steps = (token.turn or 0) * len(sides) // 360
            sides = (*sides[-steps:], *sides[:-steps])
        return evolve(thing, facts=facts, owner=owner, sides=sides)

    def _state_of(self, token: Token, place: Field) -> tuple[Fact, ...]:
        """The rules that are shown on a member, after the plain fields of a piece that `make` has made."""
        kind = self.components.kinds.get(token.kind or "")
        if not kind or kind is self.graph.seats:
            return ()
        piece = kind.indexes[token.name]
        fields = (each for each in self.graph.fields if kind.cards and each.owner is kind and each is not place)
        entries = (
            (each, entry) for each in filter(self.components.is_drawn, fields) for entry in self.view.entries(each)
        )
        return (*(self._load(*each) for each in entries if each[1].keys == (piece,)), *derived(self.view, kind, piece))

    def _items(self, field: Field, entry: FieldEntry, plain: bool) -> Iterator[tuple[Token, str]]:
        shown = self.view.shown(field, entry)
        if shown.hidden and shown.count != 0:
            yield UNKNOWN, with_copies("?", shown.count or 1)
        if entry.value is False or (entry.value == 0 and not plain):
            return
        for token in shown.tokens:
            symbol = self._explained(token).symbol
            if man := self.components.chessman(token):
                symbol = man
                self.legend[evolve(token, symbol=man, copies=1, turn=None)] = None
            if token.copies <= _MAX_REPEATED and len(symbol) == 1:
                yield from [(evolve(token, copies=1), symbol)] * token.copies
            else:
                yield token, with_copies(symbol, token.copies)

    def _placed(self, field: Field, beside: list[Field]) -> Iterator[tuple[int, Occupant]]:
        """The pieces and markers of a field that names spots, each with the spot that it is on."""
        kind = kind_named(field.axes[0]) if len(field.axes) == 1 else None
        is_piece = kind is not None and placing_field(self.graph, kind, self.family) is field
        if kind is self.graph.seats and (self.owner or any(kind_named(each.type) is kind for each in beside)):
            is_piece = False
        carried = [(each, {entry.keys: entry for entry in self.view.entries(each)}) for each in self._riding_on(field)]
        for entry in self.view.entries(field):
            keys, value, visible = entry
            if visible and (not self.owner or keys[0] == self.owner):
                for at in items_of(value, field.type):
                    holders = [self._explained(self.styles.token(*each)) for each in zip(keys, field.axes, strict=True)]
                    token = holders[0] if holders else Token(field.name, field.name, field.name)
                    text = "".join(holder.symbol for holder in holders)
                    facts: tuple[Fact, ...] = ()
                    if is_piece:
                        loads = [(each, entries[keys]) for each, entries in carried]
                        shown = derived(self.view, kind, keys[0]) if kind is not self.graph.seats else ()
                        said = tuple(fact for fact in shown if not fact.value.hidden)
                        facts = (*(self._load(*each) for each in loads), *said)
                        facts = self._state_of(token, field) if kind and kind.cards else facts
                        text += self._starred(said) + "".join(self._carried(*each) for each in loads)
                    elif self.view.components.figure(field) == "squares" or (self.owner and len(beside) == 1):
                        text = text or "■"
                    elif self.owner and len(holders) == 1 and beside.index(field) < len(_OWN_SIGNS):
                        text, label = _OWN_SIGNS[beside.index(field)], self.components.label(field.full_name)
                        self.legend[Token(label, label, text)] = None
                    else:
                        text = f"{text}:{field.name}" if text else field.name
                    text = with_copies(text, value[at] if isinstance(value, dict) else 1)
                    token = self.view.turned(token, field, entry)
                    thing = Occupant("piece" if is_piece else "marker", field.full_name, token, text)
                    yield at, self._dressed(thing, facts)

    def _starred(self, facts: tuple[Fact, ...]) -> str:
        """A sign for each shown rule that holds of a piece."""
        signs = dict(zip(_SIGNS, (fact for fact in facts if fact.value.sort in ("true", "false")), strict=False))
        held = {sign: fact for sign, fact in signs.items() if fact.value.holds}
        self.legend |= dict.fromkeys(Token(fact.label, fact.label, sign) for sign, fact in held.items())
        return "".join(held)

    def _load(self, field: Field, entry: FieldEntry) -> Fact:
        label = self.components.label(field.full_name)
        return Fact(field.name, prose(field.doc), self.view.shown(field, entry), label, field.full_name)

    def _carried(self, field: Field, entry: FieldEntry) -> str:
        if not entry.visible:
            return "+?"
        if not entry.value:
            return ""
        is_flag = isinstance(required(field.type), BoolType)
        return "+" + (field.name if is_flag else self._explained(self.styles.token(entry.value, field.type)).symbol)

    def _explained(self, token: Token) -> Token:
        """Adds a token to the legend, or its parts, unless its symbol speaks for itself."""
        kind = self.components.kinds.get(token.kind or "")
        if token == NOBODY:
            self.legend[token] = None
        elif kind and not token.name.startswith(token.symbol):
            at = kind.indexes[token.name] - 1
            parts = [self.styles.token(table.values[at], table.type) for table in self.styles.parts(kind)]
            whole = self.styles.tokens(kind)[at]
            self.legend |= dict.fromkeys(each for each in parts or [whole] if each.symbol != each.name)
        return token
