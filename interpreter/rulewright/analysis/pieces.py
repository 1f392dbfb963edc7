"""Lowers `make` and `destroy` to plain assignments, on a kind's `Pool` and on the fields that have to do with it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from attrs import evolve

from rulewright.analysis import names, piece_kinds, places
from rulewright.analysis.arithmetic import integer
from rulewright.analysis.builder import Builder
from rulewright.analysis.builtins import BUILTINS
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, mismatch, operation, optional, unwrap
from rulewright.analysis.errors import error
from rulewright.analysis.operators import boolean, checked, number_range
from rulewright.analysis.piece_kinds import read
from rulewright.diagnostics import counted
from rulewright.graph import flow
from rulewright.graph.expressions import (
    Axis,
    Clause,
    Comprehension,
    Constant,
    Expression,
    Failure,
    Field,
    Fold,
    Local,
    Lookup,
    Op,
    Place,
    Read,
    Table,
)
from rulewright.graph.game import Pool
from rulewright.graph.types import (
    COUNT,
    CollectionType,
    IntType,
    Kind,
    MemberType,
    OptionalType,
    Shape,
    is_pile,
    item_of,
    kind_named,
    kind_of,
)
from rulewright.graph.values import axis_keys, flatten
from rulewright.syntax import tree
from rulewright.syntax.hints import PIECES


class PieceLowering:
    """Emits the nodes of one `make` or `destroy`, which all have its span. They are part of an `action`, if any."""

    def __init__(self, context: Context, builder: Builder, action: str | None, call: tree.Call) -> None:
        self.context, self.program, self.builder, self.action = context, context.program, builder, action
        self.name, self.arguments, self.span = call.function.name, call.arguments, call.span
        (overload,) = BUILTINS[name := call.function.name]
        if not overload.takes(given := len(call.arguments)):
            message = f"`{name}` cannot take {counted(given, 'value')}"
            raise error("wrong-arguments", message, call.span, f"write `{overload.usage}`")

    def lower(self) -> Local | None:
        """Gives the new piece, if it makes one."""
        if self.name == "make":
            return self._make()
        self._destroy()
        return None

    def _make(self) -> Local:
        named, span = self.arguments[0], self.span
        kind = names.named_kind(self.context, named)
        if kind is None or kind.cards is None:
            self.context.settled(named)
            known = [each.name for each in self.program.known_kinds() if each.cards]
            hint = f"such as `{known[0]}`" if known else f"declare one, as in `{PIECES}`"
            raise error(
                "wrong-type", f"`make` takes a kind of pieces, which `{named.span.brief}` is not", named.span, hint
            )
        self.context.check(named)  # Editors and the rulebook look up its type.
        pool = piece_kinds.pool(self.program, kind)
        card = self._local(self.context.value(self.arguments[1], MemberType(kind.cards.kind)))
        piece = self._next_piece(pool, card)
        self._update(read(pool.spare, span, card), "-=", piece)
        # A field that was given the piece after it was destroyed must not come to mean the new one.
        self._forget(kind, piece)
        for field in self._fields():
            for at in (at for at, axis in enumerate(field.axes) if axis == piece.type):
                with self._entries(field, {at: piece}) as entry:
                    self._update(entry, "=", _starting_value(entry))
        self._update(read(pool.existing, span), "+=", piece)
        self.program.index.types[span] = piece.type
        return piece

    def _destroy(self) -> None:
        given, span = self.context.settled(self.arguments[0]), self.span
        kind = kind_of(given.type)
        if kind is None or kind.cards is None:
            hint = f"to take a card out of a place, use `-=`; pieces are declared as in `{PIECES}`"
            if (several := kind_named(given.type)) and several.cards:
                hint = f"write `for x in {given.span.brief}: destroy(x)`"
            raise mismatch(given, "a piece", hint)
        pool, piece = piece_kinds.pool(self.program, kind), self._local(unwrap(given))
        with self.builder.only_if(piece_kinds.exists(self.program, piece, span), span):
            self._update(read(pool.existing, span), "-=", piece)
            self._update(read(pool.spare, span, piece_kinds.card_of(self.program, piece)), "+=", piece)
            self._forget(kind, piece)

    def _next_piece(self, pool: Pool, card: Local) -> Local:
        """The first spare piece that is not held. A concealed one is never passed over, as that would give it away."""
        kind, span, type = pool.kind, self.span, MemberType(pool.kind)
        assert kind.cards

        def first_outside(*fields: Field) -> Expression:
            each = self.context.variables.new("", type).at(span)
            tests = [boolean(Op.CONTAINS, read(field, span), each, span=span) for field in fields]
            taken = boolean(Op.OR, *tests, span=span) if tests[1:] else tests[0]
            clause = Clause(each.variable, read(pool.spare, span, card), boolean(Op.NOT, taken, span=span))
            return Comprehension(Fold.FIRST, (clause,), each, type=optional(type), span=span)

        def failure(message: str) -> Failure:
            return Failure("no-piece", message, card.variable, type=type, span=span)

        cards = Constant(tuple(dict.fromkeys(kind.cards.members)), type=CollectionType(Shape.SET, card.type), span=span)
        used_up = failure(f"no {kind.name} of {{}} is left: each exists, or is still in use by a call in progress")
        missing = failure(f"there is no {kind.name} of {{}}, as the kind leaves that card out")
        found = checked(boolean(Op.CONTAINS, cards, card, span=span), used_up, missing)
        for preferred in (first_outside(pool.held), first_outside(pool.held, pool.suspected)):
            found = operation(Op.OR_ELSE, preferred, found, type=type, span=span)
        piece = self._local(found)
        with self.builder.only_if(boolean(Op.CONTAINS, read(pool.concealed, span), piece, span=span), span):
            self._assign(piece, failure(f"no {kind.name} of {{}} can be made without telling which one a secret names"))
        return piece

    def _forget(self, kind: Kind, piece: Local) -> None:
        """Takes a piece out of every field."""
        span = self.span
        for field in self._fields():
            if kind_named(field.type) is kind:
                with self._entries(field, {}) as entry:
                    test = Op.CONTAINS if isinstance(field.type, CollectionType) else Op.EQUAL
                    with self.builder.only_if(boolean(test, entry, piece, span=span), span):
                        self._update(entry, *self._removal(entry, piece))

    def _removal(self, entry: Read, piece: Local) -> tuple[str, Expression]:
        """The operator and the operand that take a piece out of an entry which has it."""
        type, span = entry.type, self.span
        if not isinstance(type, CollectionType):
            return "=", Constant(None, type=type, span=span)
        if type.shape is Shape.SET:
            return "-=", piece
        if type.shape is Shape.BAG:
            copies = operation(Op.COPIES, entry, piece, type=COUNT, span=span)
            return "-=", operation(Op.COUNTS, piece, copies, type=CollectionType(Shape.BAG, piece.type), span=span)
        each = self.context.variables.new("", type.item).at(span)
        other = boolean(Op.NOT, boolean(Op.EQUAL, each, piece, span=span), span=span)
        if isinstance(type.item, OptionalType):
            # Its places matter, or it would have no need of none.
            kept = operation(Op.IF, other, each, Constant(None, type=type.item, span=span), type=type.item, span=span)
            return "=", Comprehension(Fold.COLLECT, (Clause(each.variable, entry, None),), kept, type=type, span=span)
        return "=", Comprehension(Fold.COLLECT, (Clause(each.variable, entry, other),), each, type=type, span=span)

    def _fields(self) -> tuple[Field, ...]:
        return self.program.report.recover_each(self.program.field, self.program.outline.states())

    @contextmanager
    def _entries(self, field: Field, fixed: dict[int, Expression]) -> Iterator[Read]:
        """Emits loops over a field's entries, along each axis for which no key is `fixed`."""
        with ExitStack() as loops:
            keys = [fixed.get(at) or loops.enter_context(self._loop(axis)) for at, axis in enumerate(field.axes)]
            yield read(field, self.span, *keys)

    @contextmanager
    def _loop(self, axis: Axis) -> Iterator[Expression]:
        builder, span = self.builder, self.span
        if isinstance(axis, IntType):
            source = number_range(integer(axis.low, span), integer(axis.high, span), span)
        else:
            source = self.program.every_member(axis.kind, span)
        cursor, key = self.context.variables.new("", source.type), self.context.variables.new("", item_of(source.type))
        top, done = builder.label(), builder.label()
        builder.emit(lambda following: flow.Iterate(cursor, source, following, span=span))
        builder.place(top)
        builder.emit(lambda body: flow.Advance(cursor, key, body, done, span=span))
        yield convert(key.at(span), axis)
        builder.jump(top)
        builder.place(done)

    def _local(self, value: Expression) -> Local:
        local = self.context.variables.new("", value.type).at(self.span)
        self._assign(local, value)
        return local

    def _update(self, place: Read, operator: str, operand: Expression) -> None:
        self._assign(*places.Target(place, None, self.span).assigned(operator, operand, self.span))

    def _assign(self, place: Place, value: Expression) -> None:
        self.builder.emit(lambda following: flow.Assign(place, value, following, self.action, span=self.span))


def _starting_value(entry: Read) -> Expression:
    field, type = entry.field, entry.type
    values = flatten(field.initial, len(field.axes))
    if isinstance(type, CollectionType) and is_pile(field.type):
        # Only a field is a pile, so this is the bag or the list that it started as.
        is_listed = any(pile.layers[1:] for pile in values)
        type = evolve(type, shape=Shape.LIST) if is_listed else type
        values = [
            tuple(item for layer in pile.layers for item in layer) if is_listed else dict(pile) for pile in values
        ]
    if values and all(value == values[0] for value in values):
        return Constant(values[0], type=type, span=entry.span)
    for width in (len(axis_keys(axis)) for axis in field.axes[1:]):
        values = [tuple(values[at : at + width]) for at in range(0, len(values), width)]
    table = Table(f"{field.full_name} at first", field.axes, type, tuple(values))
    return Lookup(table, entry.keys, type=type, span=entry.span)
