"""What each kind and field is on the table: from the `show` lines, and else from how the rules use it.

Nothing here depends on a position, so nothing changes its look during a game, and nothing can tell a secret.
"""

from collections import Counter
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import combinations
from math import dist

from attrs import evolve, frozen

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import parts_of, reachable, summary
from rulewright.graph.display import NOWHERE, REGIONS, shape_of, track_keys
from rulewright.graph.expressions import Expression, Field, Table
from rulewright.graph.polyominoes import ways
from rulewright.graph.texts import placings, texts_given, texts_of
from rulewright.graph.topology import Point
from rulewright.graph.types import (
    BOOL,
    POLYOMINO,
    Borders,
    CollectionType,
    Grid,
    IntType,
    Kind,
    MemberType,
    Shape,
    is_pile,
    item_of,
    kind_named,
    kind_of,
    required,
)
from rulewright.graph.values import flatten
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import EvalError
from rulewright.render.look import guesses
from rulewright.render.look.maps import Position, lay_out
from rulewright.render.look.styles import Styles, items_of, prose
from rulewright.render.model import Face, Fact, Token
from rulewright.session.game import Game

_MAX_PLACES = 150
"""On a map that is laid out, or whose links are looked for among the rules."""
_MAX_CELLS = 1000
_MAX_EMPTY_PLACES = 10
_MARKS = ("discs", "crosses", "rings", "cubes")
"""What tells apart the fields of a player's own board."""


@frozen
class Map:
    """A kind whose members are places. They are joined by plain links, or by the members of `routes`."""

    positions: tuple[Point, ...]
    routes: Kind | None


def _reached(expression: Expression) -> list[Expression]:
    """All that is in an expression, and in the rules that it calls."""
    own = list(descendants(expression))
    return [*own, *parts_of(reachable(part.rule for part in own if isinstance(part, ex.Apply)))]


class Components:
    """The roles of one game's kinds and fields."""

    def __init__(self, game: Game) -> None:
        self.game, self.graph, self.display = game, game.graph, game.display
        self.styles = Styles(game.graph, game.display)
        self.kinds = {kind.name: kind for kind in self.graph.kinds}
        self.fields = {field.full_name: field for field in self.graph.fields}
        self.columns = cache(self._columns)
        self.links = cache(self._links)
        self.ends = cache(self._ends)
        self.is_card = cache(self._is_card)
        self.is_own_board = cache(self._is_own_board)
        self.constant_rules = cache(self._constant_rules)
        self.figure = cache(self._figure)
        self.holders = cache(self._holders)
        self.shown_rules = cache(self._shown_rules)
        self.is_drawn = cache(self._is_drawn)
        self.is_spot = cache(self._is_spot)
        self._figures = cache(self._own_figures)
        self._chessmen = cache(lambda kind: guesses.chessmen(kind.members))

    def label(self, full_name: str) -> str:
        return self.display[full_name].label or full_name.rpartition(".")[2].replace("_", " ")

    def is_shown(self, full_name: str) -> bool:
        return self.display[full_name].region != NOWHERE

    def _is_drawn(self, field: Field) -> bool:
        """Whether a field has a place of its own on the table."""
        return self.is_shown(field.full_name) and field not in self.turns and field not in self.tracked

    @cached_property
    def tracks(self) -> list[list[Field | flow.Routine]]:
        """The fields and rules that are shown as tracks, together if their keys and their heights are the same."""
        found: dict[object, list[Field | flow.Routine]] = {}
        for name, look in self.display.looks.items():
            source = look.rule or self.fields.get(name)
            if source and look.figure == "tracks" and self.is_shown(name):
                found.setdefault((track_keys(source, self.graph.seats), look.limit and look.limit.values), []).append(
                    source
                )
        return list(found.values())

    @cached_property
    def tracked(self) -> set[Field | flow.Routine]:
        """Those of which the tracks say all. A single number is easier to read where it is written too."""
        sources = (source for each in self.tracks for source in each)
        return {
            each
            for each in sources
            if track_keys(each, self.graph.seats) or isinstance(shape_of(each)[1], CollectionType)
        }

    def is_single(self, field: str) -> bool:
        return not isinstance(self.fields[field].type, CollectionType)

    def _shown_rules(self, kind: Kind | None) -> list[flow.Routine]:
        """The rules whose values are shown on a kind's members, or for None on the table."""
        takes = [MemberType(kind)] if kind else []
        rules = (look.rule for look in self.display.looks.values() if look.rule and look.region != NOWHERE)
        player = MemberType(self.graph.seats)
        forms = [takes, [player, *takes], [*takes, player]] if kind else [takes]
        return [rule for rule in rules if [each.type for each in rule.parameters] in forms and rule not in self.tracked]

    def is_fixed(self, fact: Fact) -> bool:
        """Whether a shown rule's value is the same for everyone all through the game, and so can be printed."""
        rule = self.display[fact.source].rule
        return rule is not None and not fact.personal and not summary(rule).reads

    def is_reference(self, kind: Kind) -> bool:
        """Whether a kind is only a table to look things up in, which a `show` line has given a place."""
        is_used = self.holders(kind) or any(MemberType(kind) in field.axes for field in self.graph.fields)
        return self.display[kind.name].region in REGIONS and not is_used and not self.is_spot(kind)

    @cached_property
    def notes(self) -> list[tuple[str | None, Face]]:
        """The reminders, each with its region. One's text is that of its phase, and then that of each action."""
        found = []
        for name, look in self.display.looks.items():
            if look.note:
                title, routine = look.note
                actions = (each for node in routine.nodes if isinstance(node, flow.Ask) for each in node.actions)
                told = (f"{each.name.replace('_', ' ').capitalize()}: {each.doc}" for each in actions if each.doc)
                found.append(
                    (look.region, Face("", (name,), title, None, text=tuple(map(prose, (routine.doc, *told)))))
                )
        return found

    def is_turned(self, kind: Kind) -> bool:
        return any(self.display[field.full_name].turn for field in self.holders(kind))

    def sides(self, kind: Kind) -> Table | None:
        """What is on each side of a tile. A piece has its card's."""
        table = self.display[kind.name].sides
        if not table and kind.cards and (table := self.sides(kind.cards.kind)):
            return evolve(table, values=tuple(table.values[card - 1] for card in kind.cards.members))
        return table

    def turn_of(self, field: Field) -> int:
        """The degrees of one turn of what a field holds."""
        kinds = [kind for type in (field.type, *field.axes) if (kind := kind_of(type))]
        on_hexes = any(isinstance(kind.layout, Grid) and kind.layout.hex for kind in kinds)
        return 60 if on_hexes or any(len(row) == 6 for t in map(self.sides, kinds) if t for row in t.values) else 90

    @cached_property
    def turns(self) -> set[Field]:
        """The fields that need no place of their own, as all can see how their tiles are turned."""
        return {look.turn for look in self.display.looks.values() if look.turn} - self.graph.hidden_fields

    def _holders(self, kind: Kind) -> list[Field]:
        return [field for field in self.graph.fields if kind_named(field.type) is kind]

    def column(self, kind: Kind, *names: str) -> Table | None:
        return next((table for table in self.styles.columns(kind) if table.short_name.lower() in names), None)

    def numbers(self, kind: Kind, *names: str) -> Table | None:
        return column if (column := self.column(kind, *names)) and isinstance(column.type, IntType) else None

    def _columns(self, kind: Kind) -> list[Table]:
        """The columns that a face shows: not those that a map or a tile draws, nor one that only counts a supply."""
        mapped = (self.links(kind), *self._coordinates(kind)) if kind in self.maps else ()
        drawn = {table.name for table in (*mapped, self.sides(kind)) if table}
        bags = [field.initial for field in self.holders(kind) if isinstance(field.initial, dict) and field.initial]
        stocks = [tuple(bag.get(at, 0) for at in range(1, len(kind.members) + 1)) for bag in bags]
        return [
            table
            for table in self.styles.columns(kind)
            if self.is_shown(table.name) and table.name not in drawn
            if not (isinstance(table.type, IntType) and table.values in stocks and max(table.values) > 1)
        ]

    def _figure(self, field: Field) -> str | None:
        """What a field's values are drawn as, where that is declared or can be told."""
        kind, noun = kind_named(field.type), guesses.FIGURES.get(field.name.rpartition("_")[2].lower())
        declared = self.display[field.full_name].figure or (kind and self.display[kind.name].figure)
        if declared and declared not in ("boards", "pits", "tracks"):
            return declared
        if not noun and field in self._covers:
            return "squares"
        if self.is_own_board(field) and not noun:
            own = [each for each in self.graph.fields if self.is_own_board(each)]
            return _MARKS[own.index(field) % len(_MARKS)]
        if (kind and (self.is_card(kind) or self._is_loose_tile(field, kind))) or (
            is_pile(field.type) and noun in (None, "cards")
        ):
            return "cards"
        if isinstance(item_of(field.type), IntType):
            several = isinstance(field.type, CollectionType)
            return noun if noun == "seeds" or several or guesses.is_die(field) else None
        return noun if noun != "cards" else None

    def _is_loose_tile(self, field: Field, kind: Kind) -> bool:
        is_laid = self.is_spot(kind) or any(key and self.is_spot(key) for key in map(kind_of, field.axes))
        return not is_laid and bool(self.sides(kind) or self.is_turned(kind))

    def shape_columns(self, kind: Kind) -> list[Table]:
        return [table for table in self.styles.columns(kind) if required(table.type) == POLYOMINO]

    @cached_property
    def shapes_laid(self) -> dict[Kind, set[str]]:
        """Each board that shapes are placed on, and every way that one may lie there."""
        found: dict[Kind, set[str]] = {}
        for cells, shape in (each.operands for each in placings(self.graph)):
            if board := kind_named(cells.type):
                found.setdefault(board, set()).update(*map(ways, texts_given(shape, self._texts)))
        return found

    @cached_property
    def _texts(self) -> list[str]:
        return texts_of(self.graph)

    @cached_property
    def _covers(self) -> set[Field]:
        """For each board of shapes, the first field that starts empty and can say which cells they cover."""
        found: dict[Kind | None, Field] = {}
        for field in reversed(self.graph.fields if self.shapes_laid else ()):
            kind, is_set = kind_named(field.type), isinstance(field.type, CollectionType)
            is_mark = field.type == BOOL or kind is self.graph.seats or (kind and self.shape_columns(kind))
            board = kind if is_set else kind_of(field.axes[-1]) if field.axes and is_mark else None
            if board in self.shapes_laid and not any(flatten(field.initial, len(field.axes))):
                found[board] = field
        return set(found.values())

    def piece_figure(self, token: Token) -> str | None:
        """The figure that alone tells a member from the rest of its kind, as declared or from its name."""
        kind = self.kinds.get(token.kind or "")
        return self._figures(kind).get(token.name) if kind and not self.chessman(token) else None

    def _own_figures(self, kind: Kind) -> dict[str, str]:
        found = {name: self.display[f"{kind.name}.{name}"].figure or guesses.FIGURES.get(name) for name in kind.members}
        uses = Counter(found.values())
        return {name: figure for name, figure in found.items() if figure and uses[figure] == 1}

    def chessman(self, token: Token) -> str | None:
        """The character that draws a member as a chessman: its symbol, or one guessed from its name."""
        if len(token.symbol) == 1 and "♔" <= token.symbol <= "♟":
            return token.symbol
        kind = self.kinds.get(token.kind or "")
        if not kind or self.display[f"{kind.name}.{token.name}"].figure or self.is_card(kind):
            return None
        return (
            None if self.styles.hint(kind, 0, "symbol", "image") else self._chessmen(kind)[kind.indexes[token.name] - 1]
        )

    def places(self, field: Field, member: int | None = None) -> int:
        """How many places a list has, for the member that has it; 0 if they are too many to draw."""
        limit, type = self.display[field.full_name].limit, field.type
        if limit and member and self.display[field.full_name].figure != "tracks":
            return int(max(0, min(limit.values[member - 1], 2 * _MAX_EMPTY_PLACES)))
        room = type.capacity or 0 if isinstance(type, CollectionType) and type.shape is Shape.LIST else 0
        return room if field.sized and room <= _MAX_EMPTY_PLACES else 0

    def _is_card(self, kind: Kind) -> bool:
        """Whether members are cards: they have something to show, or are called so, or are held in secret."""
        if figure := self.display[kind.name].figure:
            return figure == "cards"
        if kind.cards or kind is self.graph.seats or self.is_spot(kind):
            return kind.cards is not None
        holders = self.holders(kind)
        hidden = [field for field in holders if field in self.graph.hidden_fields]
        if guesses.is_card(kind) or any(guesses.FIGURES.get(field.name) == "cards" for field in hidden):
            return True
        is_laid = any((key := kind_of(axis)) and self.is_spot(key) for field in holders for axis in field.axes)
        if any(is_pile(field.type) for field in holders) and not is_laid:
            return True
        loose = any(isinstance(field.type, CollectionType) or (field.owner is None and field.axes) for field in holders)
        return bool(self.columns(kind) or kind in self.graph.member_docs) and (loose or bool(hidden))

    def _is_own_board(self, field: Field) -> bool:
        """Whether each player has a board for a field. Sets of cells share one if a move must mind the others'."""
        player, kind = MemberType(self.graph.seats), kind_named(field.type)
        if field.axes[:1] != (player,):
            return False
        if len(field.axes) > 1:
            return bool((keyed := kind_of(field.axes[1])) and keyed.layout)
        if figure := self.display[field.full_name].figure:
            return figure == "boards"
        if not (kind and isinstance(kind.layout, Grid) and isinstance(field.type, CollectionType)):
            return False
        others = [each for each in self.graph.fields if kind_named(each.type) is kind or MemberType(kind) in each.axes]
        if any(each.owner is not self.graph.seats for each in others):
            return False
        if any(not each.axes[1:] and self.is_single(each.full_name) for each in others):
            return False
        asks = (node for each in self.graph.routines for node in each.nodes if isinstance(node, flow.Ask))
        for part in (part for ask in asks for root in expressions_of(ask) for part in _reached(root)):
            if isinstance(part, ex.Read) and part.field is field and not isinstance(part.keys[0], ex.Local):
                return False
            over_players = isinstance(part, ex.Comprehension) and any(c.variable.type == player for c in part.clauses)
            if over_players and field in summary(part).reads:
                return False
        return True

    def _constant_rules(self, kind: Kind) -> list[Table]:
        """The values of the rules that take one member and read no state."""
        machine, found = self.game.machine, []
        if len(kind.members) <= _MAX_CELLS:
            for rule in self.graph.rules_about(kind).values():
                if rule.result and kind_named(rule.result) and not summary(rule).reads:
                    with suppress(EvalError):
                        state, members = machine.blank().state, kind.indexes.values()
                        values = tuple(machine.evaluator.call(rule, state, member) for member in members)
                        found.append(Table(rule.name, (MemberType(kind),), rule.result, values))
        return found

    def _links(self, kind: Kind) -> Table | None:
        """Each member's neighbours: as declared, from a column, or from a rule by which neighbours are mutual."""
        if declared := self.display[kind.name].links:
            return declared
        if isinstance(grid := kind.layout, Grid):
            # Where cells lie side by side, lines would only hide them.
            if 2 * len(grid.cells) > grid.columns * grid.rows:
                return None
        elif kind.layout or kind.cards or kind is self.graph.seats or not 3 <= len(kind.members) <= _MAX_PLACES:
            return None
        if (column := self.column(kind, *guesses.NEIGHBOUR_COLUMNS)) and kind_named(column.type) is kind:
            return column
        for table in (*self.styles.columns(kind), *self.constant_rules(kind)):
            if table.type == CollectionType(Shape.SET, MemberType(kind)) and all(table.values):
                pairs = set(self.pairs(table))
                if all(a != b and (b, a) in pairs for a, b in pairs) and len(pairs) >= 2 * len(kind.members) - 2:
                    return table
        return None

    @staticmethod
    def pairs(links: Table | None) -> list[tuple[int, int]]:
        return [(a, b) for a, row in enumerate(links.values, 1) for b in items_of(row, links.type)] if links else []

    def _ends(self, kind: Kind) -> tuple[Kind, list[tuple[int, ...]]] | None:
        """The kind whose members this one's join, and the two for each. What is held in secret joins nothing."""
        tables = list(self.display[kind.name].ends)
        if not tables and not kind.layout and not kind.cards and not self.styles.parts(kind):
            columns = [table for table in self.styles.columns(kind) if kind_named(table.type) not in (None, kind)]
            twins = [[a, b] for a, b in combinations(columns, 2) if a.type == b.type and kind_of(a.type)]
            sets = [[table] for table in columns if isinstance(table.type, CollectionType)]
            owned = any(field.owner is kind for field in self.graph.fields) or self.holders(kind)
            secret = any(field in self.graph.hidden_fields for field in self.holders(kind))
            tables = next(iter(twins + sets), []) if owned and not secret else []
        if not tables or not (places := kind_named(tables[0].type)):
            return None
        ends = [tuple(end for t in tables for end in items_of(t.values[at], t.type)) for at in range(len(kind.members))]
        if any(len(pair) != 2 or pair[0] == pair[1] for pair in ends):
            return None
        if not self.display[kind.name].ends:
            # Recipes also name two goods, but goods are handled, and places are not.
            handled = any(getattr(field.type, "shape", None) is Shape.BAG for field in self.holders(places))
            if handled or len(places.members) < 4 or len({end for pair in ends for end in pair}) < len(places.members):
                return None
        return places, ends

    def _is_spot(self, kind: Kind) -> bool:
        """Whether members are parts of a board: its cells, borders or corners, or a map's places or routes."""
        return bool(kind.layout) or kind in self.maps or any(each.routes is kind for each in self.maps.values())

    def runs_across(self, kind: Kind) -> bool:
        """Whether borders are ways from cell to cell, and not walls: so they are if players own a network of them."""
        if not isinstance(kind.layout, Borders) or self.display[kind.name].ends:
            return isinstance(kind.layout, Borders)
        return kind in self._networks

    @cached_property
    def _networks(self) -> set[Kind | None]:
        """The kinds that have a field whose player is compared with another, in a search from cell to cell."""
        found: set[Kind | None] = set()
        for region in parts_of([*self.graph.routines, *self.graph.rank]):
            cells = kind_of(region.variable.type) if isinstance(region, ex.Region) else None
            if isinstance(region, ex.Region) and cells and isinstance(cells.layout, Grid):
                tests = filter(self._compares_players, _reached(region.neighbours))
                found.update(field.owner for test in tests for field in summary(test).reads)
        return found

    def _compares_players(self, test: Expression) -> bool:
        if not isinstance(test, ex.Operation) or test.op is not ex.Op.EQUAL:
            return False
        with_none = any(isinstance(each, ex.Constant) and each.value is None for each in test.operands)
        return kind_of(test.operands[0].type) is self.graph.seats and not with_none

    def lengths(self, routes: Kind) -> tuple[int, ...]:
        """How many spaces each route has; 0 if it has none to count."""
        column = self.numbers(routes, *guesses.LENGTH_COLUMNS)
        return column.values if column else (0,) * len(routes.members)

    def _coordinates(self, kind: Kind) -> tuple[Table, ...]:
        found = tuple(filter(None, (self.numbers(kind, name) for name in guesses.COORDINATE_COLUMNS)))
        return self.display[kind.name].coordinates or (found if len(found) == 2 else ())

    @cached_property
    def maps(self) -> dict[Kind, Map]:
        joined = {ends[0]: kind for kind in reversed(self.graph.kinds) if (ends := self.ends(kind))}
        found = {}
        for kind in self.graph.kinds:
            routes, links, given = joined.get(kind), self.pairs(self.links(kind)), self._coordinates(kind)
            placed = self.display[kind.name].coordinates or (given and not self.styles.parts(kind))
            if kind.layout or kind.cards or not (routes or links or placed) or not self.is_shown(kind.name):
                continue
            if given:
                positions = list(zip(given[0].values, given[1].values, strict=True))
            elif len(kind.members) <= _MAX_PLACES:
                lengths = {(a, b): 1.0 for a, b in links if a != b}
                if routes and (ends := self.ends(routes)):
                    lengths |= {(a, b): 2 + max(0, n) for (a, b), n in zip(ends[1], self.lengths(routes), strict=True)}
                positions = lay_out(len(kind.members), lengths)
            else:
                continue
            found[kind] = Map(_spread(positions), routes)
        return found


def _spread(positions: list[Position]) -> tuple[Point, ...]:
    """Scales a map so that the nearest places are 100 apart, unless it would grow too large to read."""
    gaps = [gap for a, b in combinations(positions[:_MAX_CELLS], 2) if (gap := dist(a, b))] or [1]
    scale = 100 / max(min(gaps), max(gaps) / (3 * len(positions) ** 0.5))
    return tuple((round(x * scale), round(y * scale)) for x, y in positions)


components_of = lru_cache(maxsize=8)(Components)
