"""What one viewer may know of a position: its fields, the values of expressions, and why a move is refused."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from rulewright.diagnostics import Error, PlayError, Problem, printable, wrong_call
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.traits import has_secrets
from rulewright.graph.types import CollectionType, Value
from rulewright.graph.values import axis_keys, show, size
from rulewright.graph.walk import callees, descendants, expressions_of, free_variables
from rulewright.interpreter import (
    Closure,
    EvalError,
    Evaluator,
    Frame,
    Machine,
    Position,
    Standings,
    State,
    refusals,
    views,
)
from rulewright.interpreter.queries import answer
from rulewright.render.model import ALL, Shown, Viewer
from rulewright.render.styles import styles_of
from rulewright.session.game import Game

_NO_REASON = "it is not one of your legal moves"


class Hidden(Error):
    """An expression depends on something that the viewer cannot see."""


class FieldEntry(NamedTuple):
    """One value of a field."""

    keys: tuple[Value, ...]
    value: Value
    visible: bool


class PlayerView:
    def __init__(self, game: Game, position: Position, viewer: Viewer) -> None:
        seats = game.graph.seats
        if viewer not in (None, ALL, *seats.members):
            raise wrong_call(f"there is no player {viewer!r}", f"the players are {', '.join(seats.members)}")
        self.game = game
        self.position = position
        self.viewer = viewer
        self.seat = seats.indexes.get(viewer or "")
        self.sees_all = viewer == ALL or not has_secrets(game.graph)
        self.styles = styles_of(game.graph)

    def sees(self, field: ex.Field, key: Value = None) -> bool:
        """Given the field's first key. Where its `seen by` fails, nobody does."""
        try:
            return self.sees_all or views.sees(self.game.machine, self.position, self.seat, field, key)
        except EvalError:
            return False

    def entries(self, field: ex.Field) -> Iterator[FieldEntry]:
        values = self.game.machine.evaluator.layout.get(self.position.state, field)
        if not field.axes:
            yield FieldEntry((), values, self.sees(field))
            return
        for key, part in zip(axis_keys(field.axes[0]), values, strict=True):
            visible, inner = self.sees(field, key), [axis_keys(axis) for axis in field.axes[1:]]
            for others in product(*inner):
                value = part
                for other, keys in zip(others, inner, strict=True):
                    value = value[other - keys.start]
                yield FieldEntry((key, *others), value, visible)

    def shown(self, field: ex.Field, entry: FieldEntry) -> Shown:
        return self.styles.shown(entry.value, field.type, entry.visible)

    def standings(self) -> Standings | None:
        """None if they depend on what is hidden, or cannot be worked out yet."""
        if self.position.result is None and not self.game.graph.rank:
            return None
        try:
            return self._machine.standings(self.position)
        except EvalError:
            return None

    def rule(self, rule: flow.Routine, *arguments: Value) -> Shown | None:
        """None if it depends on what is hidden, or fails."""
        assert rule.result is not None
        try:
            return self.styles.shown(self._machine.evaluator.call(rule, self.position.state, *arguments), rule.result)
        except EvalError:
            return None

    def value(self, expression: str) -> str:
        """As a rules file would write it. Raises `Hidden`, `RulesError` or `PlayError`."""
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
            refusal = refusals.why_not(self._machine, position, move)
        except EvalError:
            return _NO_REASON
        assert refusal is not None
        if refusal.line and not self.sees_all and _rests_on_secret_locals(self.game.graph, position, refusal.line):
            return _NO_REASON
        return printable(refusal.reason)

    @cached_property
    def _machine(self) -> Machine:
        if self.sees_all:
            return self.game.machine
        machine = Machine(self.game.graph)
        machine.evaluator = RestrictedEvaluator(self)
        return machine


class _Unseen(EvalError):
    pass


class RestrictedEvaluator(Evaluator):
    """Fails at the first hidden value that it reads, so whatever it does give depends only on what the viewer sees."""

    def __init__(self, sight: PlayerView) -> None:
        super().__init__(sight.game.graph.fields)
        self.sight = sight
        self._secret = {secret.field for secret in sight.game.graph.secrets}

    def expression(self, node: ex.Expression) -> Closure:
        if whole := _sized(node):
            # The size of every collection is public.
            read = super().expression(whole)
            present = isinstance(node, ex.Operation) and node.op is ex.Op.PRESENT
            return lambda s, v: bool(read(s, v)) if present else size(read(s, v))
        closure = super().expression(node)
        if not isinstance(node, ex.Read) or node.field not in self._secret:
            return closure
        field, key = node.field, self.expression(node.keys[0]) if node.keys else None

        def guarded(s: State, v: Frame) -> Value:
            if not self.sight.sees(field, key(s, v) if key else None):
                whom = self.sight.viewer or "an onlooker"
                raise _Unseen(Problem("hidden", f"it depends on `{field.name}`, which {whom} cannot see", node.span))
            return closure(s, v)

        return guarded


def _sized(node: ex.Expression) -> ex.Read | None:
    """The field's collection, if the expression asks only how large that is."""
    match node:
        case ex.Operation(ex.Op.COUNT | ex.Op.PRESENT, (ex.Read(type=CollectionType()) as whole,)):
            return whole
    return None


def _rests_on_secret_locals(graph: Graph, position: Position, failed: flow.HeadLine) -> bool:
    routine, ask = position.stack[-1].routine, position.stack[-1].node
    assert isinstance(ask, flow.Ask)
    secret = {variable for holder, variable in _secret_locals(graph) if holder is routine}
    if isinstance(ask.player, ex.Local):
        secret.discard(ask.player.variable)
    head = next(action.head for action in ask.actions if any(line is failed for line in action.head))
    last = next(at for at, line in enumerate(head) if line is failed)
    return any(free_variables(part) & secret for line in head[: last + 1] for part in expressions_of(line))


@lru_cache(maxsize=8)
def _secret_locals(graph: Graph) -> set[tuple[flow.Routine, ex.Variable]]:
    """The variables of phases and effects that may hold something worked out from a hidden field."""
    fields = {secret.field for secret in graph.secrets}
    prying: set[flow.Routine] = set()
    found: set[tuple[flow.Routine, ex.Variable]] = set()

    def tells(routine: flow.Routine, root: ex.Expression) -> bool:
        parts = list(descendants(root))
        measured = {id(_sized(part)) for part in parts}
        return any(
            (isinstance(part, ex.Read) and part.field in fields and id(part) not in measured)
            or (isinstance(part, ex.Apply) and part.rule in prying)
            or (isinstance(part, ex.Local) and (routine, part.variable) in found)
            for part in parts
        )

    for routine in graph.routines:
        roots = (root for node in routine.nodes for root in expressions_of(node))
        if routine.role == "rule" and (prying.intersection(callees(routine)) or any(tells(routine, r) for r in roots)):
            prying.add(routine)
    flows = [(each, *link) for each in graph.routines if each.role != "rule" for link in _flows(each)]
    while more := {target for routine, target, source in flows if target not in found and tells(routine, source)}:
        found |= more
    return found


def _flows(routine: flow.Routine) -> Iterator[tuple[tuple[flow.Routine, ex.Variable], ex.Expression]]:
    """Each variable that outlives a head, with each expression that its value may come from or depend on."""
    for node in routine.nodes:
        match node:
            case flow.Assign(ex.Local(variable), value) | flow.Iterate(variable, value):
                yield (routine, variable), value
            case flow.Advance(cursor, variable):
                yield (routine, variable), ex.Local(cursor, type=cursor.type, span=node.span)
            case flow.Call(called, arguments):
                yield from zip(((called, each) for each in called.parameters), arguments, strict=True)
