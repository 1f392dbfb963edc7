"""Draws a scene as things on a table: boards, and zones that hold cards, chips, cubes and dice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from attrs import evolve

from rulewright.graph.display import REGIONS
from rulewright.graph.expressions import Field
from rulewright.graph.types import CollectionType, Shape, item_of, required
from rulewright.render.drawing.board import draw_board
from rulewright.render.drawing.faces import draw_chip, draw_face, face_of, spaced
from rulewright.render.drawing.figures import is_card_on, is_plain, stands_for
from rulewright.render.drawing.markup import Content, Element, element
from rulewright.render.drawing.tracks import draw_tracks
from rulewright.render.look import guesses
from rulewright.render.look.components import Components
from rulewright.render.look.styles import TIMES
from rulewright.render.model import Face, Fact, KindRow, KindTable, PlayerStatus, Scene, Token

_MAX_BACKS = 13
_MAX_SPREAD = 6
"""How many different cards lie face up, side by side, before a player; more are piled so that only their names show."""
_MAX_FACES = 30
_PIPS = {"1": "4", "2": "08", "3": "048", "4": "0268", "5": "02468", "6": "023568"}


class TableDrawing:
    """The drawings of one scene: the `middle` of the table, and each player's `mat`."""

    def __init__(self, components: Components, scene: Scene) -> None:
        self.components, self.scene = components, scene
        self.on_boards = {name for board in scene.boards for name in board.fields}
        self.boards = [board for board in scene.boards if not board.owner]
        self.rows = {(table.kind, name): row for table in scene.tables for row in table.rows for name in row.members}
        spots = [spot for board in scene.boards for spot in board.spots]
        tokens = [thing.token for spot in spots for thing in spot.things if thing.role != "marker"]
        tokens += [spot.ground for spot in spots if spot.ground]
        self.facts = [*scene.facts, *(fact for player in scene.players for fact in player.facts)]
        # A piece shows its fields only where it is drawn as a card.
        as_cards = [fact for fact in self.facts if self._figure(fact) == "cards" and self._is_loose(fact)]
        self.laid_out = {(token.kind, token.name) for fact in as_cards for token in fact.value.tokens}
        on_cells = (thing.token for spot in spots for thing in spot.things if is_card_on(components, spot, thing))
        with_keys = {field.owner.name for field in components.graph.fields if field.owner and field.axes[1:]}
        self.laid_out |= {(token.kind, token.name) for token in on_cells if token.kind not in with_keys}
        self.facts += [fact for table in scene.tables for row in table.rows for fact in row.facts]
        tokens += [token for fact in self.facts if self._figure(fact) == "cards" for token in fact.value.tokens]
        self.in_sight = {(token.kind, token.name) for token in tokens} | {(spot.kind, spot.name) for spot in spots}
        # What a decision is about lies with the choices, and a track stands for its key.
        self.in_sight |= {(token.kind, token.name) for fact in scene.subjects for token in fact.value.tokens}
        self.in_sight |= {
            (t.key.kind, t.key.name) for each in scene.tracks for t in each.tracks if t.key and self._is_named(t.key)
        }
        self.has_boards = bool(self.boards or any(len(each.tracks) > 1 for each in scene.tracks))
        self.tables = [each for table in scene.tables if (each := self._unseen(table)).rows]

    def middle(self, rolled: Sequence[str] = ()) -> list[Element]:
        """The shared part of the table by its regions, with any dice that were `rolled`, and the viewer's hand."""
        components, beside = self.components, "east" if self.has_boards else "middle"
        regions: dict[str, list[Content]] = defaultdict(list)
        for board in self.boards:
            regions[components.display[board.kind].region or "middle"].append(draw_board(components, board))
        for tracks in self.scene.tracks:
            declared = next(filter(None, (components.display[source].region for source in tracks.sources)), None)
            usual = "middle" if len(tracks.tracks) > 1 else "north"
            regions[declared or usual].append(draw_tracks(components, tracks))
        shared = [fact for fact in self.scene.facts if self._is_loose(fact) and not self._is_a_mark(fact)]
        shared.sort(key=lambda fact: self._figure(fact) == "cards" and not fact.value.hidden)
        for region in REGIONS:
            if facts := [each for each in shared if (components.display[each.source].region or beside) == region]:
                regions[region].append(self._zones(facts))
        if rolled:
            dice = element("dd", {}, (_die(Token(each, each, each)) for each in rolled))
            roll = element("div.fact", {}, element("dt", {}, "last roll"), dice)
            regions[beside].insert(0, element("dl.facts", {}, roll))
        for table in sorted(self.tables, key=lambda table: not table.changing):
            regions[components.display[table.kind].region or beside].append(self._table(table))
        for place, note in components.notes:
            if place:  # An action's own text is with its choices.
                parts = element("h3", {}, note.title), element("p.note", {}, note.text[0])
                regions[place].append(element("div.kind-table", {}, parts))
        hands = [fact for player in self.scene.players for fact in player.facts if self._is_in_hand(player, fact)]
        hand = [element("section", {"id": "hand", "aria-label": "Your cards"}, self._zones(hands))] if hands else []
        # Beside a grid there is room for the hand, and the board can be the taller for it.
        if hand and self.boards and all(board.shape != "map" for board in self.boards):
            regions["east"].insert(0, hand.pop())
        drawn = [element(f"div.region.{region}", {}, regions[region]) for region in REGIONS if regions[region]]
        return [element("section.regions" + ".boardless" * (not self.has_boards), {"id": "facts"}, drawn), *hand]

    def subjects(self) -> list[Element]:
        """What the decision is about. That which is in a field lies on the table too."""
        drawn = []
        for fact in self.scene.subjects:
            things = list(self._cards(fact.value.tokens, stacked=False))
            drawn.append(
                element("figure" + ".again" * bool(fact.source), {}, things, element("figcaption", {}, fact.label))
            )
        return drawn

    def _is_named(self, token: Token) -> bool:
        """Whether a member's name and a number are all that there is to show of it."""
        face = face_of(self.components, token)
        return face is not None and not (face.text or face.picture or face.facts[1:])

    def mat(self, player: PlayerStatus) -> list[Element]:
        """What lies before a player, with any board of their own."""
        facts = [fact for fact in player.facts if self._is_loose(fact) and not self._is_in_hand(player, fact)]
        facts.sort(
            key=lambda fact: (self._figure(fact) == "cards" and not fact.value.hidden, fact.value.count is not None)
        )
        boards = [draw_board(self.components, each) for each in self.scene.boards if each.owner == player.token.name]
        return [*([self._zones(facts, _MAX_SPREAD)] if facts else []), *boards]

    def _field(self, fact: Fact) -> Field | None:
        return self.components.fields.get(fact.source)

    def _figure(self, fact: Fact) -> str | None:
        field = self._field(fact)
        return self.components.figure(field) if field else self.components.display[fact.source].figure

    def _is_loose(self, fact: Fact) -> bool:
        return fact.source not in self.on_boards or fact.value.hidden

    def _is_in_hand(self, player: PlayerStatus, fact: Fact) -> bool:
        field = self._field(fact)
        private = field is not None and (field in self.components.graph.hidden_fields or guesses.is_hand(field))
        held = bool(fact.value.tokens) and not fact.value.is_blank and self._figure(fact) in ("cards", "dice")
        return player.token.name == self.scene.viewer and private and held

    def _is_a_mark(self, fact: Fact) -> bool:
        """Whether a fact is drawn as a mark on the member that it names."""
        rows = (row for table in self.tables for row in table.rows)
        return self._figure(fact) != "cards" and any(fact.name in row.marks for row in rows)

    def _unseen(self, table: KindTable) -> KindTable:
        """A table without the members that are drawn elsewhere. Cards are drawn only to be taken from no zone."""
        kind = self.components.kinds[table.kind]
        seen = {name for each, name in self.in_sight if each == table.kind}
        if kind.cards:
            elsewhere = seen if not table.changing else {name for each, name in self.laid_out if each == table.kind}
            return evolve(table, rows=tuple(row for row in table.rows if elsewhere.isdisjoint(row.members)))
        if self.components.is_reference(kind):
            return table
        if self.components.is_card(kind) or (seen and not table.changing):
            wanted = set(self._on_offer(table.kind, seen))
            return evolve(table, rows=tuple(row for row in table.rows if wanted.intersection(row.members)))
        return evolve(table, rows=tuple(row for row in table.rows if seen.isdisjoint(row.members)))

    def _on_offer(self, kind: str, seen: set[str]) -> Iterator[str]:
        """The members that can be chosen but do not lie where they would be taken from, as in an endless supply."""
        for offer in self.scene.offers:
            for at, parameter in enumerate(offer.parameters):
                if parameter.kind == kind:
                    fields = {zone.field for zone in parameter.zones}
                    there = {token.name for fact in self.facts if fact.source in fields for token in fact.value.tokens}
                    offered = {item for move in offer.moves for item in move[at].split("+")}
                    yield from offered - (seen if parameter.from_boards else there)

    def _table(self, table: KindTable) -> Element:
        heading = element("h3", {"title": table.doc or None}, self.components.label(table.kind))
        if self.components.is_reference(self.components.kinds[table.kind]):
            names = (self.components.label(f"{table.kind}.{column}") for column in table.columns)
            head = element("tr", {}, element("td"), (element("th", {}, name) for name in names))
            return element(
                "div.kind-table", {}, heading, element("table.reference", {}, head, map(self._line, table.rows))
            )
        return element("div.kind-table", {}, heading, element("div.plaques", {}, map(self._plaque, table.rows[:60])))

    def _line(self, row: KindRow) -> Element:
        cells = (element("td", {}, (draw_chip(self.components, each) for each in value.tokens)) for value in row.values)
        return element("tr", {}, element("th", {}, draw_chip(self.components, row.token)), cells)

    def _plaque(self, row: KindRow) -> Element:
        components, face = self.components, face_of(self.components, row.token)
        assert face is not None
        chosen = stands_for(*(evolve(row.token, name=name) for name in row.members))
        if components.is_card(components.kinds[face.kind]):
            return draw_face(components, face, "card", chosen, row.facts)
        seats = {player.token.name: player.token for player in self.scene.players}
        marks = [
            draw_chip(components, seats[mark]) if mark in seats else element("span.mark", {}, spaced(mark))
            for mark in row.marks
        ]
        facts = [fact for fact in row.facts if self._is_loose(fact) and (self._field(fact) or not fact.value.is_empty)]
        # A column that names the places of a zone is drawn on them.
        on_places = {name for fact in facts for name, _ in self._place_names(fact)[:1]}
        face = evolve(face, facts=tuple(fact for fact in face.facts if fact.name not in on_places))
        zones = self._zones(facts) if facts else None
        return draw_face(
            components, face, "plaque", chosen, (), zones, element("div.marks", {}, marks) if marks else None
        )

    def _zones(self, facts: Iterable[Fact], spread: int = _MAX_FACES) -> Element:
        """Draws facts, with the entries of one field together. Cards beyond those that can be `spread` are piled."""
        drawn = []
        for _, group in groupby(facts, key=lambda fact: fact.source):
            entries = list(group)
            first, field = entries[0], self._field(entries[0])
            indexed = field is not None and len(first.keys) > bool(field.owner)
            zones = []
            for fact in entries:
                cards = len({face_of(self.components, each) for each in fact.value.tokens if each.kind})
                cards *= self._figure(fact) == "cards"
                piled = cards > spread or (cards > 1 and guesses.is_discard_pile(fact.name))
                piled &= not (field and self.components.graph.pool_of(required(item_of(field.type))))
                spread -= 0 if piled else cards
                zones.append(self._zone(fact, piled, fact.keys[-1] if indexed else None))
            rows = indexed and first.value.count is not None
            name = "div.fact" + ".empty" * all(fact.value.is_blank for fact in entries) + ".rows" * rows
            name += ".keyed" * (indexed and not rows and self._figure(first) != "cards")
            title = element("dt", {"title": first.doc or None}, first.label)
            drawn.append(
                element(name, {"data-fact": field.name if field else first.name}, title, element("dd", {}, zones))
            )
        return element("dl.facts", {}, drawn)

    def _zone(self, fact: Fact, piled: bool, key: str | None) -> Element:
        value, figure, field = fact.value, self._figure(fact), self._field(fact)
        places = value.places
        is_list = field is not None and isinstance(field.type, CollectionType) and field.type.shape is Shape.LIST
        things: list[Content]
        if value.hidden and value.count != 0 and field:
            things, places = [_backs(value.count, figure, value.text)], 0
        elif figure == "cards" and len(value.layers) > 1:
            things = [element("span.layer", {}, [*self._cards(each.tokens, stacked=True)]) for each in value.layers]
        elif figure == "cards" and (value.count is not None or not value.is_blank):
            things = list(self._cards(value.tokens, stacked=not is_list))
        elif figure == "dice" and not value.is_blank:
            things = [_die(token) for token in value.tokens for _ in range(min(token.copies, _MAX_FACES))]
        elif figure == "cards":
            things, places = [], 1
        else:
            things = [draw_chip(self.components, token, self._chosen(token, value.count)) for token in value.tokens]
        names = self._place_names(fact)
        if places:
            empty: list[Content] = [None] * (places - len(things))
            things = [
                element("span.place" + ".vacant" * (not thing), {}, thing, [name for _, name in names[at : at + 1]])
                for at, thing in enumerate(things + empty)
            ]
        things = things or [element("span.nothing" if value.is_empty else "span", {}, spaced(value.text))]
        name = f"div.zone.of-{figure or 'chips'}" + ".several" * (value.count is not None)
        name += ".piled" * piled + ".blank" * value.is_blank
        return element(
            name, {"data-zone": " ".join([fact.source, *fact.keys])}, key and element("i.key", {}, spaced(key)), things
        )

    def _chosen(self, token: Token, count: int | None) -> dict[str, str | int | None]:
        if is_plain(self.components, token) or (not token.kind and count is None):
            return {}
        return {"data-stands-for": f"{token.kind or ''}:{token.name}", "data-copies": token.copies}

    def _place_names(self, fact: Fact) -> list[tuple[str, Element]]:
        """What is printed on each place of a member's list: a column that has as many items. Each is with its name."""
        field = self._field(fact)
        if not (field and field.owner and fact.value.places):
            return []
        for table in self.components.columns(field.owner):
            items = table.values[field.owner.indexes[fact.keys[0]] - 1]
            if getattr(table.type, "shape", None) is Shape.LIST and len(items) == fact.value.places:
                tokens = self.components.styles.shown(items, table.type).tokens
                return [(table.short_name, draw_chip(self.components, token)) for token in tokens]
        return []

    def _cards(self, tokens: Sequence[Token], stacked: bool) -> Iterator[Element]:
        """Cards in their order. Unless that matters, copies make one stack."""
        stacks: dict[object, list[Token]] = defaultdict(list)
        for at, token in enumerate(tokens):
            stacks[face_of(self.components, token) or token.name if stacked else at].append(token)
        for stack in stacks.values():
            first, copies = stack[0], sum(token.copies for token in stack)
            face = face_of(self.components, first) or Face("", (), first.label, None, rank=first.label)
            chosen: dict[str, str | int | None] = {"data-copies": copies, "--turn": first.turn}
            chosen["data-stands-for"] = " ".join(f"{token.kind or ''}:{token.name}" for token in stack)
            row = self.rows.get((face.kind, first.name))
            count = element("small.copies", {}, f"{TIMES}{copies}") if copies > 1 else None
            yield draw_face(self.components, face, "card", chosen, row.facts if row else (), count)


def _backs(count: int | None, figure: str | None, text: str) -> Element:
    """Hidden things: one by one in a hand, and as a pile if they are many."""
    many = (count or 1) > _MAX_BACKS
    back = (
        element("span.die", {}, "?") if figure == "dice" else element("span.back" + ".plain" * (figure != "cards"), {})
    )
    number = element("small", {}, str(count)) if count and count > 1 else None
    named = {"role": "img", "aria-label": "hidden" if count is None else text}
    return element("span.backs" + ".pile" * many, named, [back] * (3 if many else count or 1), number)


def _die(token: Token) -> Element:
    pips = (element("i", {"--row": int(at) // 3 + 1, "--column": int(at) % 3 + 1}) for at in _PIPS.get(token.name, ""))
    named = {"role": "img", "aria-label": token.label, "data-stands-for": f"{token.kind or ''}:{token.name}"}
    return element("span.die" + ".pips" * (token.name in _PIPS), named, pips if token.name in _PIPS else token.symbol)
