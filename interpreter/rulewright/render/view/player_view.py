"""What one viewer may know of a position: its fields, the values of expressions, and why a move is refused."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from attrs import evolve

from rulewright.diagnostics import Error, LookaheadError, PlayError, Problem, printable
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.places import Decision, places_of
from rulewright.graph.taint import taint_of
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import Kind, MemberType, Value
from rulewright.graph.values import show, value_at
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import (
    EvalError,
    Machine,
    Position,
    Standings,
    Tracer,
    refusals,
    views,
)
from rulewright.interpreter.filled_text import FilledText
from rulewright.interpreter.queries import answer
from rulewright.render.look.components import components_of
from rulewright.render.look.styles import HIDDEN, NOTHING
from rulewright.render.model import ALL, DisplayValue, Token, Viewer
from rulewright.render.view.refusals import refusal_in_words
from rulewright.runtime.observation import possible_decisions
from rulewright.session.game import Game

_NO_REASON = "it is not one of your legal moves"
_FAILED = DisplayValue(NOTHING)


class Hidden(Error):
    """An expression depends on something that the viewer cannot see."""


class FieldEntry(NamedTuple):
    """One value of a field."""

    keys: tuple[Value, ...]
    value: Value
    visible: bool


class PlayerView:
    """A position as one viewer may know it."""

    def __init__(self, game: Game, position: Position, viewer: Viewer) -> None:
        self.game = game
        self.position = position
        self.viewer = viewer
        self.seat = None if viewer in (None, ALL) else game.seat_of(viewer)
        self.sees_all = viewer == ALL or not has_secrets(game.graph)
        self.components = components_of(game)
        self.styles = self.components.styles
        if pools := game.graph.pools:
            self.styles = self.styles.among({pool.kind: self.members(pool.kind) for pool in pools})

    def members(self, kind: Kind) -> Sequence[int]:
        """A kind's members; of pieces, those that exist."""
        return views.in_play(self.game.machine, self.position, MemberType(kind))

    @cached_property
    def piece_names(self) -> dict[str, str]:
        """The shorter names of pieces, but for those whose own names another kind's members need."""
        graph = self.game.graph
        types = (MemberType(pool.kind) for pool in graph.pools)
        tokens = [self.styles.token(piece, type) for type in types for piece in self.members(type.kind)]
        needed = {token.name for token in tokens if token.label == token.name}
        others = [kind.indexes for kind in graph.kinds if not kind.cards]
        return {each.name: each.label for each in tokens if not any(each.name in names for names in (needed, *others))}

    def sees(self, field: ex.Field, key: Value = None) -> bool:
        """Whether the viewer sees a field, given its first key. Where its `seen by` fails, nobody does."""
        try:
            is_seen = self.sees_all or views.sees(self.game.machine, self.position, self.seat, field, key)
        except EvalError:
            is_seen = False
        return is_seen or (self.position.over and (field, key) in self._shown_down)

    @cached_property
    def _shown_down(self) -> set[tuple[ex.Field, Value]]:
        """The entries that the last step has said to the viewer as they now stand, as hands are at a showdown."""
        texts = (event.text for event in self.position.events if event.seen_by(self.seat))
        parts = (part for text in texts if isinstance(text, FilledText) for part in text.parts)
        return {
            (read.field, key)
            for _, read, value, key in parts
            if isinstance(read, ex.Read) and len(read.keys) <= 1
            if ((key,) * len(read.keys), value) in views.observed(self.game.machine, self.position, read.field)
        }

    @cached_property
    def look_alikes(self) -> list[Decision]:
        """The decisions among which a secret has chosen the viewer's; none if they may know which it is."""
        if self.sees_all or not self.seat or self.seat != self.position.seat:
            return []
        possible = possible_decisions(self.game.machine, self.position)
        return possible if len(possible) > 1 else []

    def entries(self, field: ex.Field) -> Iterator[FieldEntry]:
        sees = cache(partial(self.sees, field))
        for keys, value in views.observed(self.game.machine, self.position, field):
            yield FieldEntry(keys, value, sees(*keys[:1]))

    @property
    def may_move(self) -> bool:
        """Whether a player is asked, and the viewer may know their moves."""
        return self.position.seat is not None and (self.sees_all or self.seat == self.position.seat)

    def shown(self, field: ex.Field, entry: FieldEntry) -> DisplayValue:
        shown = self.styles.shown(entry.value, field.type, entry.visible)
        if shown.tokens and self.game.display[field.full_name].turn:
            return evolve(shown, tokens=(self.turned(shown.tokens[0], field, entry),))
        return shown

    def turned(self, token: Token, field: ex.Field, entry: FieldEntry) -> Token:
        """A token, turned as an entry of a field is, if the viewer sees that."""
        if not (turn := self.game.display[field.full_name].turn):
            return token
        keys = entry.keys if turn.axes == field.axes else (entry.value,)
        steps = value_at(self.game.machine.evaluator.layout.get(self.position.state, turn), turn.axes, keys)
        if not self.sees(turn, *keys[:1]):
            return token
        return evolve(token, turn=(steps or 0) * self.components.turn_of(field) % 360)

    def standings(self) -> Standings | None:
        """The places and scores; None if they depend on what is hidden, or cannot be worked out yet."""
        if self.position.result is None and not self.game.graph.rank:
            return None
        try:
            return self._machine.standings(self.position)
        except EvalError:
            return None

    def rule(self, rule: flow.Routine, *arguments: Value) -> DisplayValue | None:
        """A rule's value; None if it depends on what is hidden, or fails."""
        value = self.shown_rule(rule, *arguments)
        return None if value is HIDDEN or value is _FAILED else value

    def shown_rule(self, rule: flow.Routine, *arguments: Value) -> DisplayValue:
        """A rule's value, which is hidden if it depends on what is, and empty if it fails."""
        assert rule.result is not None
        try:
            return self.styles.shown(self._machine.evaluator.call(rule, self.position.state, *arguments), rule.result)
        except EvalError as error:
            return HIDDEN if isinstance(error, _Unseen) else _FAILED

    def evaluate(self, expression: ex.Expression, frame: list[Value]) -> Value:
        """The value of a part of the rules. Raises `EvalError` if it reads what is hidden, or fails."""
        if isinstance(expression, ex.Local):
            return frame[expression.variable.slot]
        self._machine.evaluator.meter.reset()
        return self._machine.evaluator.expression(expression)(self.position.state, frame)

    def value(self, expression: str) -> str:
        """An expression's value, as a rules file would write it. Raises `Hidden`, `RulesError` or `PlayError`."""
        query = self.game.query(expression)
        assert query.rule.result is not None
        try:
            return printable(show(answer(self._machine, self.position, query.rule, query.needs), query.rule.result))
        except _Unseen as unseen:
            raise Hidden(unseen.problem.message) from None
        except EvalError as fault:
            raise PlayError(fault.problem) from None

    def why_not(self, move: str) -> str | None:
        """The rule's own reason, unless that would tell something hidden. None if the viewer may play the move."""
        position = self.position
        if not (self.sees_all or position.over or (self.seat and self.seat == position.seat)):
            return "it is not your turn"
        try:
            if move in self.game.machine.steps(position):
                return None
            if self.look_alikes:
                return _NO_REASON
            refusal = refusals.why_not(self._explainer, position, move)
        except EvalError:
            return _NO_REASON
        if refusal is None:
            return None
        if refusal.line and self.seat and not self.sees_all:
            top = position.stack[-1]
            if taint_of(self.game.graph).taints_refusal(top.routine, top.at, self.seat, refusal.line):
                return _NO_REASON
        return refusal_in_words(self, refusal)

    @cached_property
    def _explainer(self) -> Machine:
        """A machine that may also make the reads in the pending heads whose values the asked player has been told."""
        if self.sees_all or not self.position.seat:
            return self._machine
        top = self.position.stack[-1]
        told = taint_of(self.game.graph).told(top.routine, top.at)
        parts = (part for root in expressions_of(top.node) for part in descendants(root))
        return self._guarded({id(part) for part in parts if part in told})

    @cached_property
    def _machine(self) -> Machine:
        return self._guarded(set())

    def _guarded(self, told: set[int]) -> Machine:
        """A machine that fails at the first hidden value that it reads, so any result depends only on what is known."""

        def guard(node: ex.Read, key: Value) -> None:
            if id(node) not in told and not self.sees(node.field, key):
                message = f"it depends on `{node.field.name}`, which {self.viewer or 'an onlooker'} cannot see"
                raise _Unseen(Problem("hidden", message, node.span))

        return self.game.machine if self.sees_all else Machine(self.game.graph, Tracer(on_read=guard))


def failure_in_brief(game: Game, error: PlayError) -> str:
    """An error as those may be told it who do not see all: its place at most, as the rest could hold a secret."""
    if isinstance(error, LookaheadError):  # Even its place could tell what the bot holds.
        return "the rules fail in a line of play that a bot tried out"
    return "the rules fail" if places_of(game.graph).are_secret else f"the rules fail at {error.problem.span}"


class _Unseen(EvalError):
    pass
