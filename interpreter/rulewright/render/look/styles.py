"""How each value looks: its label, symbol and colour, from the `symbol` and `colour` columns where a kind has them."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache

from attrs import evolve

from rulewright.diagnostics import printable
from rulewright.graph.display import Display
from rulewright.graph.expressions import Table
from rulewright.graph.game import Graph
from rulewright.graph.polyominoes import ways
from rulewright.graph.types import (
    POLYOMINO,
    TEXT,
    CollectionType,
    Kind,
    MemberType,
    Shape,
    Type,
    Value,
    required,
    unlayered,
)
from rulewright.graph.values import show, size
from rulewright.render.look import guesses
from rulewright.render.model import DisplayValue, Token

NOTHING = "\N{EN DASH}"
TIMES = "\N{MULTIPLICATION SIGN}"
BENEATH = " / "
"""What parts the layers of a pile."""
UNKNOWN = Token("?", "?", "?")
HIDDEN = DisplayValue("?", hidden=True)
NOBODY = Token("none", "none", "▪", sort="none")

_SEAT_SYMBOLS = "●○▲□◆☆"
_SEAT_COLOURS = ("dodgerblue", "tomato", "mediumseagreen", "goldenrod", "orchid", "darkturquoise", "peru", "slateblue")
_HINTS = ("symbol", *guesses.COLOUR_COLUMNS, "image")
_COLOUR = re.compile(r"[a-z]{3,20}|#[0-9a-f]{3}|#[0-9a-f]{6}")


def items_of(value: Value, type: Type) -> tuple[Value, ...]:
    """The distinct items of a collection, or the one value, without none."""
    items = value if isinstance(type, CollectionType) else (value,)
    return tuple(dict.fromkeys(item for item in items if item is not None))


def prose(text: str) -> str:
    """Docs with each paragraph on one line."""
    return printable("\n\n".join(" ".join(part.split()) for part in re.split(r"\n\s*\n", text.strip())))


def with_copies(text: str, copies: int) -> str:
    return text if copies == 1 else f"{text}{TIMES}{copies}"


class Styles:
    """The tokens of one graph's values."""

    def __init__(self, graph: Graph, display: Display) -> None:
        self.graph = graph
        self.display = display
        self._columns = cache(self._written_columns)
        self._existing: Mapping[Kind, Sequence[int]] = {}
        self._tokens: dict[Kind, list[Token]] = {}
        self.parts = cache(self._parts)
        self.stems = cache(self._stems)

    def columns(self, kind: Kind) -> list[Table]:
        """The columns that the author wrote, without the hints for drawing."""
        return [table for table in self._columns(kind).values() if not _is_hint(table)]

    def _written_columns(self, kind: Kind) -> dict[str, Table]:
        """A kind's columns by name. Those of pieces are their cards'."""
        if not (cards := kind.cards):
            return self.graph.columns_of(kind)
        return {
            name: evolve(table, axes=(MemberType(kind),), values=tuple(table.values[at - 1] for at in cards.members))
            for name, table in self.graph.columns_of(cards.kind).items()
        }

    def among(self, existing: Mapping[Kind, Sequence[int]]) -> "Styles":
        """These styles in a position where some pieces exist. A piece's label has its number only if it needs it."""
        styles = copy(self)
        styles._existing = existing
        return styles

    def ground(self, kind: Kind) -> Table | None:
        """The words of a board's map."""
        return next(iter(self.columns(kind)), None) if kind.layout else None

    def _parts(self, kind: Kind) -> list[Table]:
        """The columns that make up the members' names, as those of an `every` do."""
        columns = self.columns(kind)
        for at, name in enumerate(kind.members):
            joined = "_".join(show(table.values[at], table.type) for table in columns)
            if name not in (joined, f"{kind.name.lower()}_{joined}"):
                return []
        return columns

    def token(self, value: Value, type: Type) -> Token:
        if value is None:
            return NOBODY
        if isinstance(member := required(type), MemberType):
            token, existing = self.tokens(member.kind)[int(value) - 1], self._existing.get(member.kind)
            if existing is None:
                return token
            label, number = member.kind.piece_name(value, existing), token.name.rpartition("_")[2]
            if label != token.name:
                return evolve(token, label=label)
            return evolve(token, symbol=label if label.startswith(token.symbol) else token.symbol + number)
        word = printable(show(value, type))
        if isinstance(value, bool):
            return Token(word, "yes" if value else "no", word, sort="true" if value else "false")
        if required(type) == POLYOMINO:
            return Token(word, ways(word)[0], word, sort="shape")
        return Token(word, word, word, sort="number" if isinstance(value, int) else "text")

    def tokens(self, kind: Kind) -> list[Token]:
        if kind not in self._tokens:
            # Plain ones stand in meanwhile, in case kinds are made of one another.
            self._tokens[kind] = [Token(name, name, name, kind.name) for name in kind.members]
            self._tokens[kind] = self._seats() if kind is self.graph.seats else self._members(kind)
        return self._tokens[kind]

    def shown(self, value: Value, type: Type, visible: bool = True) -> DisplayValue:
        if not isinstance(type, CollectionType):
            if not visible or value is None:
                return DisplayValue(NOTHING) if visible else HIDDEN
            token = self.token(value, type)
            return DisplayValue(token.label, (token,))
        count = size(value)
        if not visible:
            return DisplayValue(f"{count} hidden" if count else NOTHING, hidden=True, count=count)
        if type.layered:
            layers = tuple(self.shown(layer, unlayered(type)) for layer in value.layers)
            text = BENEATH.join(layer.text for layer in layers)
            tokens = tuple(token for layer in layers for token in layer.tokens)
            return DisplayValue(text or NOTHING, tokens, count=count, layers=layers)
        counted = value.items() if type.shape is Shape.BAG else ((item, 1) for item in value)
        tokens = tuple(evolve(self.token(item, type.item), copies=copies) for item, copies in counted)
        text = " ".join(with_copies(token.label, token.copies) for token in tokens)
        return DisplayValue(text or NOTHING, tokens, count=count)

    def hint(self, kind: Kind, at: int, *names: str) -> str | None:
        hints = (each for name, each in self._columns(kind).items() if name in names and _is_hint(each))
        return next((printable(" ".join((table.values[at] or "").split())) for table in hints), None) or None

    def _stems(self, kind: Kind) -> tuple[str, ...]:
        """The members' names without the numbers of copies. Copies that have fields of their own are not alike."""
        if kind.cards:
            return tuple(self.stems(kind.cards.kind)[card - 1] for card in kind.cards.members)
        if self.parts(kind) or kind.layout or any(field.owner is kind for field in self.graph.fields):
            return kind.members
        columns = self.columns(kind)
        return kind.shared_names([[table.values[at] for table in columns] for at in range(len(kind.members))])

    def _members(self, kind: Kind) -> list[Token]:
        if kind.cards:
            cards = (self.tokens(kind.cards.kind)[card - 1] for card in kind.cards.members)
            declared = (
                self.display[f"{kind.name}.{name}"].colour or self.display[kind.name].colour for name in kind.members
            )
            return [
                Token(name, name, card.symbol, kind.name, colour or card.colour)
                for name, card, colour in zip(kind.members, cards, declared, strict=True)
            ]
        parts, short_names = self.parts(kind), self.stems(kind)
        named = guesses.colours(short_names)
        tokens = []
        for at, name in enumerate(kind.members):
            label, symbol = name, self.hint(kind, at, "symbol")
            colour = (self.hint(kind, at, *guesses.COLOUR_COLUMNS) or "").lower().replace(" ", "")
            pieces = [self.token(table.values[at], table.type) for table in parts]
            if not symbol and any(piece.symbol != piece.name for piece in pieces):
                symbol = "".join(piece.symbol for piece in pieces)
                label = name if symbol.isascii() else symbol
            inherited = next((piece.colour for piece in pieces if piece.colour), None)
            own = self.display[f"{kind.name}.{name}"].colour or (colour if _COLOUR.fullmatch(colour) else inherited)
            own = own or (None if kind.layout else self.display[kind.name].colour) or named[at]
            tokens.append(Token(name, label, symbol or short_names[at], kind.name, own))
        return tokens

    def _seats(self) -> list[Token]:
        """The players' tokens. If each starts with a member of its own colour, such as a faction, they take those."""
        seats = self.graph.seats
        colours: list[str | None] = [_SEAT_COLOURS[at % len(_SEAT_COLOURS)] for at in range(len(seats.members))]
        hidden = self.graph.hidden_fields
        for field in self.graph.fields:
            if field.axes == (MemberType(seats),) and isinstance(field.type, MemberType) and field not in hidden:
                theirs = [self.token(value, field.type).colour for value in field.initial]
                if None not in theirs and len(set(theirs)) == len(theirs) > 1:
                    colours = theirs
                    break
        declared = (self.display[f"{seats.name}.{name}"].colour for name in seats.members)
        colours = [own or colour for own, colour in zip(declared, colours, strict=True)]
        symbols = _SEAT_SYMBOLS if len(colours) <= len(_SEAT_SYMBOLS) else seats.members
        return [Token(name, name, symbols[at], seats.name, colours[at]) for at, name in enumerate(seats.members)]


def _is_hint(table: Table) -> bool:
    return table.short_name in _HINTS and required(table.type) == TEXT
