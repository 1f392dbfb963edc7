"""A kind of pieces: its members, the fields that keep track of them, and what a piece takes from its card."""

from rulewright.analysis.context import Context
from rulewright.analysis.conversions import mismatch, operation
from rulewright.analysis.errors import error, too_large
from rulewright.analysis.program import Program, ResolvedKind, computed
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Field, Lookup, Op, Read
from rulewright.graph.game import Pool
from rulewright.graph.types import (
    BOOL,
    COUNT,
    MAX_MEMBERS,
    Cards,
    CollectionType,
    Kind,
    MemberType,
    Shape,
    Type,
    Value,
    kind_named,
    unlayered,
)
from rulewright.graph.walk import free_variables
from rulewright.syntax import tree


def make_kind(program: Program, declared: tree.Kind, content: tree.Pieces) -> ResolvedKind:
    outside, clause, name = Context(program), content.clause, declared.name
    source, type = outside.collection(clause.source)
    if not isinstance(card_type := type.item, MemberType):
        raise mismatch(source, "a collection of members", "declare a kind for the cards, as in `kind Card: imp, ox`")
    if card_type.kind.cards:
        hint = f"make them of {card_type.kind.cards.kind.name}, and give them a field that names a {card_type}"
        raise error("bad-type", f"a piece is made of a card, but a {card_type} is a piece", source.span, hint)
    context, card = outside.declare(clause.variable, card_type)

    def for_cards(value: Expression, cards: list[int]) -> dict[int, Value]:
        function = program.constants.function(context.variables, value, card)
        return {each: function(each) for each in cards}

    cards = sorted(set(outside.evaluate(source)))
    if clause.condition:
        cards = [each for each, holds in for_cards(context.condition(clause.condition), cards).items() if holds]
    limits = for_cards(context.value(content.limit, COUNT), cards)
    if sum(limits.values()) > MAX_MEMBERS:
        raise too_large(f"{name.name} has too many members", MAX_MEMBERS, name.span)
    pieces = [(each, number) for each in cards for number in range(1, limits[each] + 1)]
    names = ("", *card_type.kind.members)
    made_of = Cards(card_type.kind, card.name, tuple(each for each, _ in pieces))
    members = tuple(f"{names[each]}_{number}" for each, number in pieces)
    rows = tuple(card_type.kind.row_names[each - 1] for each in made_of.members)
    kind = Kind(name.name, members, doc=declared.doc, span=name.span, rows=rows, cards=made_of)
    column = computed(kind, card.name, card_type, (0, *made_of.members).__getitem__, clause.variable.span)
    return kind, {card.name: column}, {}


def pool(program: Program, kind: Kind) -> Pool:
    cards, span = kind.cards, kind.span
    assert cards and span

    def make() -> Pool:
        piece, by_card = MemberType(kind), cards.pieces_by_card()

        def pieces(role: str) -> Field:
            return Field(f"{kind.name} {role}", None, (), CollectionType(Shape.SET, piece), (), "", span)

        queue = CollectionType(Shape.LIST, piece, max(map(len, by_card), default=0))
        spare = Field(f"{kind.name} spare", None, (MemberType(cards.kind),), queue, by_card, "", span)
        return Pool(kind, pieces("existing"), spare, pieces("held"), pieces("concealed"), pieces("suspected"))

    return program.memoized(("pool", kind), kind.name, span, make)


def read(field: Field, span: Span, *keys: Expression) -> Read:
    return Read(field, keys, type=unlayered(field.type), span=span)


def as_collection(program: Program, kind: Kind, span: Span) -> Expression:
    """A kind as a collection: all its members, or the pieces that exist."""
    return read(pool(program, kind).existing, span) if kind.cards else program.every_member(kind, span)


def exists(program: Program, piece: Expression, span: Span) -> Expression:
    assert isinstance(piece.type, MemberType)
    return operation(Op.CONTAINS, as_collection(program, piece.type.kind, span), piece, type=BOOL, span=span)


def card_of(program: Program, piece: Expression) -> Expression:
    assert isinstance(piece.type, MemberType) and piece.type.kind.cards
    table = program.table(program.columns(piece.type.kind)[piece.type.kind.cards.column], piece.span)
    return Lookup(table, (piece,), type=table.type, span=piece.span)


def is_cards(program: Program, kind: Kind, name: str) -> bool:
    """Whether a name after a piece's dot is a column or an ability of its card, as the piece declares no such thing."""

    def declares(owner: Kind) -> bool:
        column = program.columns(owner).get(name)
        return bool(column and column.span) or name in program.outline.abilities_of(owner.name)

    if not kind.cards or name == "exists" or (kind.name, name) in program.outline.fields or declares(kind):
        return False
    card = kind.cards.kind
    return declares(card) or (name in program.columns(card) and name not in program.columns(kind))


def having(program: Program, cards: Kind, name: str) -> Kind | None:
    """A kind of pieces that are made of these cards, and have such a field."""
    made = (kind for kind in program.known_kinds() if kind.cards and kind.cards.kind is cards)
    return next((kind for kind in made if name == "exists" or (kind.name, name) in program.outline.fields), None)


def check_field(declared: tree.State, type: Type) -> None:
    """Checks that `destroy` can empty a field."""
    if isinstance(type, MemberType) and type.kind.cards:
        message = f"`{declared.name.name}` must be optional, as it becomes none when its {type} is destroyed"
        raise error("bad-type", message, declared.type.span, f"write `{type}?`")


def check_initial(declared: tree.State, field: Field) -> None:
    def names_a_member(value: Value) -> bool:
        return any(map(names_a_member, value)) if isinstance(value, tuple | dict) else value is not None

    if declared.initial and (kind := kind_named(field.type)) and kind.cards and names_a_member(field.initial):
        message = f"no {kind.name} exists at the start, so none can be in a starting value"
        raise error("not-constant", message, declared.initial.span, f"`make({kind.name}, ...)` it in `main`")


def guarded_viewers(context: Context, field: Field, viewers: Expression) -> Expression:
    """A `seen by` that is not worked out for a piece that does not exist, whose fields mean nothing."""
    kind = kind_named(field.axes[0]) if field.axes else None
    if not (kind and kind.cards and free_variables(viewers)):
        return viewers
    nobody = Constant((), type=viewers.type, span=viewers.span)
    parts = (exists(context.program, context.variables.all[0].at(viewers.span), viewers.span), viewers, nobody)
    return operation(Op.IF, *parts, type=nobody.type, span=viewers.span)
