"""Lowers an `ask each` to three loops over its players, so that executors need only a plain `Ask`.

The first asks each in secret, and does no more than note the action and its head's variables. The second announces
the moves and takes the payments. The third runs the bodies.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from rulewright.analysis import actions, literals, type_names
from rulewright.analysis.arithmetic import integer
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, mismatch, operation, optional, ordinal, reshape, shared
from rulewright.analysis.errors import CompileError, error
from rulewright.analysis.operators import boolean, checked
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Clause, Comprehension, Constant, Expression, Failure, Fold, Local, Op, Variable
from rulewright.graph.types import (
    BOOL,
    COUNT,
    CollectionType,
    IntType,
    MemberType,
    Shape,
    Type,
    Value,
    item_of,
    kind_named,
)
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.statements import Lowering

_NOT_ASKED = 0
"""Stands for a player's action, which is otherwise its position counted from 1."""


def lower(lowering: Lowering, context: Context, node: tree.Ask, clause: tree.Clause) -> None:
    actions.check_may_ask(lowering, node)
    with lowering.builder.block():
        _AskEach(lowering, context, node, clause).lower()


class _AskEach:
    """One `ask each`. The nodes that no line of it stands for have the span of its clause."""

    def __init__(self, lowering: Lowering, context: Context, node: tree.Ask, clause: tree.Clause) -> None:
        self.lowering, self.builder, self.node, self.span = lowering, lowering.builder, node, clause.span
        self.player = MemberType(lowering.program.seats)
        self.seats = range(1, len(self.player.kind.members) + 1)
        self.order = self._players(context, clause)
        self.context, me = context.declare(clause.variable, self.player)
        self.me = me.at(self.span)
        self.context.check(node.player)  # Editors and the rulebook look up its type.
        lowering.note_site(node.span.first_line, None, self.context)
        self.heads = [actions.head_of(lowering, self.context, action) for action in node.actions]
        numbers = IntType(_NOT_ASKED, len(self.heads))
        self.chosen = self._started(
            CollectionType(Shape.LIST, numbers, len(self.seats)), (_NOT_ASKED,) * len(self.seats)
        )
        self.notes = {each: self._notes_for(each.type) for head, _ in self.heads for each in head.variables}

    def lower(self) -> None:
        with self._each_player() as waiting:
            self._ask(waiting)
        pending = [at for at, (head, _) in enumerate(self.heads) if head.payments or not self.node.actions[at].secret]
        if pending:
            with self._each_player():
                self._switch(self._own(self.chosen), {at + 1: partial(self._reveal, at) for at in pending})
        with self._each_player():
            cases: dict[int, Callable[[], None]] = {at + 1: partial(self._run, at) for at in range(len(self.heads))}
            if otherwise := self.node.otherwise:
                cases[_NOT_ASKED] = lambda: self.lowering.block(self.context, otherwise.body, self._exits())
            self._switch(self._own(self.chosen), cases)

    # The players

    def _players(self, context: Context, clause: tree.Clause) -> Local:
        """A variable with the list of those to ask."""
        type: Type = CollectionType(Shape.LIST, self.player, len(self.seats))
        players: Expression = Constant((), type=type, span=self.span)
        may_repeat = False
        try:
            players, may_repeat = self._listed(context, clause)
        except CompileError as failure:
            self.lowering.fail(failure)
        type = self.lowering.held(players.type) if may_repeat else type
        order = self.lowering.temporary(type).at(self.span)
        self.lowering.assign(order, convert(players, type), self.node.span.first_line)
        if may_repeat:
            counts = (
                operation(Op.COUNT, each, type=COUNT, span=self.span) for each in (order, reshape(order, Shape.SET))
            )
            message = f"`{clause.source.span.brief}` has a player twice, but each chooses only one move"
            twice = Failure("asked-twice", message, type=type, span=clause.source.span)
            self.lowering.assign(order, checked(boolean(Op.EQUAL, *counts, span=self.span), order, twice), self.span)
        return order

    def _listed(self, context: Context, clause: tree.Clause) -> tuple[Expression, bool]:
        """The clause's players, and whether one may come twice."""
        found = context.settled(clause.source, CollectionType(Shape.SET, self.player))
        if not isinstance(found.type, CollectionType) or not shared(found.type.item, self.player):
            hint = "to ask one player, leave out `each`" if shared(found.type, self.player) else "such as `Player`"
            raise mismatch(found, "a collection of players", hint)
        context, variable = context.declare(clause.variable, found.type.item)
        clauses = (Clause(variable, found, context.condition(clause.condition) if clause.condition else None),)
        element = convert(variable.at(clause.variable.span), self.player)
        listed = Comprehension(
            Fold.COLLECT, clauses, element, type=CollectionType(Shape.LIST, self.player), span=self.span
        )
        return listed, found.type.shape is not Shape.SET

    @contextmanager
    def _each_player(self) -> Iterator[Variable]:
        """Emits a loop round what is emitted within it, and gives its cursor."""
        builder, me, span = self.builder, self.me.variable, self.span
        top, done = builder.label(), builder.label()
        with builder.block():
            cursor = self.lowering.temporary(self.order.type)
            builder.scope.append(me)
            builder.emit(lambda following: flow.Iterate(cursor, self.order, following, span=span))
            builder.place(top)
            builder.emit(lambda body: flow.Advance(cursor, me, body, done, span=span))
            yield cursor
            builder.jump(top)
        builder.place(done)

    # The three loops

    def _ask(self, waiting: Variable) -> None:
        builder, span = self.builder, self.node.span.first_line
        offered = tuple(
            flow.Action(
                each.name.name,
                True,
                head.lines,
                builder.label(),
                each.doc,
                announced=not each.secret,
                span=each.name.span,
            )
            for each, (head, _) in zip(self.node.actions, self.heads, strict=True)
        )
        end, scope = builder.label(), tuple(builder.scope)
        builder.emit(
            lambda _: flow.Ask(self.me, offered, end, scope, waiting=waiting, action=self.lowering.action, span=span)
        )
        for number, (action, (head, _)) in enumerate(zip(offered, self.heads, strict=True), 1):
            builder.place(action.body)
            self._set_own(self.chosen, integer(number, self.span))
            for variable in head.variables:
                self._note(variable)
            builder.jump(end)
        builder.place(end)

    def _reveal(self, at: int) -> None:
        with self._resumed(at) as (action, head):
            if not action.secret:
                values = (part for each in head.parameters if each for part in (" ", each.at(self.span)))
                message = (self.me, f" chose: {action.name.name}", *values)
                self.builder.emit(
                    lambda following: flow.Say(message, None, following, announcement=True, span=self.span)
                )
            for place, value, span, possible in head.payments:
                shortfall = "the payments that the players have chosen are together more than this place holds"
                short = Failure("cannot-pay", shortfall, type=BOOL, span=span)
                is_paid = self.lowering.variables.new("", BOOL).at(span)
                self.lowering.assign(is_paid, checked(possible, Constant(True, type=BOOL, span=span), short), span)
                self.lowering.assign(place, value, span)
                if isinstance(place, Local) and place.variable in head.variables:
                    self._note(place.variable)

    def _run(self, at: int) -> None:
        with self._resumed(at) as (action, head):
            for variable in head.variables:
                if (kind := kind_named(variable.type)) and kind.cards:
                    self._drop_note(variable)  # Or `make` would pass over the piece until every body has run.
            actions.body_of(self.lowering, action, head, self.heads[at][1], self._exits())

    @contextmanager
    def _resumed(self, at: int) -> Iterator[tuple[tree.Action, actions.Head]]:
        """Enters an action, with its head's variables as they were when the player chose it."""
        action, (head, _), around = self.node.actions[at], self.heads[at], self.lowering.action
        self.lowering.action = action.name.name
        with self.builder.block():
            for variable in head.variables:
                self._recall(variable)
            self.builder.scope += head.variables
            yield action, head
        self.lowering.action = around

    def _exits(self) -> Mapping[str, Callable[[Span], None]]:
        def refuse(word: str, span: Span) -> None:
            message = f"`{word}` cannot leave an `ask each`, as the other players' moves are still to be made"
            hint = f"set a local here, and `{word}` after the `ask each` if it is set"
            self.lowering.fail(error("misplaced", message, span, hint))

        return {word: partial(refuse, word) for word in ("break", "continue", "return")}

    # Notes of each player's values. Single ones share a list, but a list cannot hold collections.

    def _notes_for(self, type: Type) -> list[Local]:
        if isinstance(type, CollectionType):
            return [self._started(type, type_names.default_value(type, "", self.span)) for _ in self.seats]
        return [self._started(CollectionType(Shape.LIST, optional(type), len(self.seats)), (None,) * len(self.seats))]

    def _note(self, variable: Variable) -> None:
        notes, value = self.notes[variable], variable.at(self.span)
        if isinstance(variable.type, CollectionType):
            self._by_seat([(note, value) for note in notes])
        else:
            self._set_own(notes[0], value)

    def _drop_note(self, variable: Variable) -> None:
        notes, type = self.notes[variable], variable.type
        if isinstance(type, CollectionType):
            self._by_seat([(note, literals.empty(type, self.span)) for note in notes])
        else:
            self._set_own(notes[0], Constant(None, type=optional(type), span=self.span))

    def _recall(self, variable: Variable) -> None:
        notes, place = self.notes[variable], variable.at(self.span)
        if isinstance(variable.type, CollectionType):
            self._by_seat([(place, note) for note in notes])
        else:
            self.lowering.assign(place, convert(self._own(notes[0]), variable.type), self.span)

    def _own(self, by_seat: Local) -> Expression:
        return operation(Op.ITEM, by_seat, ordinal(self.me), type=item_of(by_seat.type), span=self.span)

    def _set_own(self, by_seat: Local, value: Expression) -> None:
        changed = operation(Op.WITH_ITEM, by_seat, ordinal(self.me), value, type=by_seat.type, span=self.span)
        self.lowering.assign(by_seat, changed, self.span)

    def _by_seat(self, assignments: Sequence[tuple[Local, Expression]]) -> None:
        """Emits one assignment for each seat, of which only the player's own is made."""
        *others, last = (partial(self.lowering.assign, place, value, self.span) for place, value in assignments)
        self._switch(ordinal(self.me), dict(enumerate(others, 1)), last)

    # Nodes

    def _started(self, type: CollectionType, value: Value) -> Local:
        """A new variable, with its first value."""
        local = self.lowering.temporary(type).at(self.span)
        self.lowering.assign(local, Constant(value, type=type, span=self.span), self.span)
        return local

    def _switch(
        self, number: Expression, cases: Mapping[int, Callable[[], None]], default: Callable[[], None] = lambda: None
    ) -> None:
        builder, end = self.builder, self.builder.label()
        for key, emit in cases.items():
            with builder.only_if(boolean(Op.EQUAL, number, integer(key, self.span), span=self.span), self.span):
                emit()
                builder.jump(end)
        default()
        builder.place(end)
