"""Makes `make` pass over the pieces that calls in progress may still use.

A node that may lead to a `make` is wrapped in assignments, which add the pieces in its live variables to the kind's
`Pool` for as long as it runs:

    saved = held
    held = held + {target}
    call window(me)
    held = saved

No expression can read a loop's cursor, so a variable beside it keeps the pieces that are still to come.
"""

from collections.abc import Callable, Iterable
from functools import reduce

from attrs import evolve

from rulewright.analysis.builder import Builder, Variables, relinked
from rulewright.analysis.conversions import is_nested, reshape, singleton
from rulewright.analysis.operators import combine
from rulewright.analysis.piece_kinds import read
from rulewright.diagnostics import Span
from rulewright.graph import call_graph, flow
from rulewright.graph.control_flow import ControlFlow, definitely_assigned, edges
from rulewright.graph.expressions import Clause, Comprehension, Expression, Field, Fold, Op, Operation, Place, Variable
from rulewright.graph.game import Graph, Pool
from rulewright.graph.taint import Taint
from rulewright.graph.traits import hides_state
from rulewright.graph.types import CollectionType, Shape, item_of, kind_named

_Assignments = list[tuple[Place, Expression]]


def hold_pieces(graph: Graph) -> None:
    """Rewrites the effects and phases of a game."""
    if graph.pools:
        taint = Taint(graph) if hides_state(graph) else None
        hold_in([each for each in call_graph.all_routines(graph) if each.role != "rule"], graph.pools, taint)


def hold_in(routines: list[flow.Routine], pools: Iterable[Pool], taint: Taint | None = None) -> None:
    plans = [_Plan(routine, pools, taint) for routine in routines]
    for plan in plans:
        plan.apply()
    call_graph.forget(routines)


class _Plan:
    """The assignments to add to one routine: at its entry, before some nodes, and on some edges."""

    def __init__(self, routine: flow.Routine, pools: Iterable[Pool], taint: Taint | None) -> None:
        self.routine, self.taint, self.live = routine, taint, ControlFlow(routine).live
        self.variables = Variables(list(routine.variables))
        self.nodes = list(routine.nodes)
        self.entry: _Assignments = []
        self.before: dict[int, _Assignments] = {}
        self.after: dict[tuple[int, int], _Assignments] = {}
        self.to_come: dict[Variable, Variable] = {}
        for pool in pools:
            self._hold(pool)

    def _hold(self, pool: Pool) -> None:
        holders = [each for each in self.routine.variables if kind_named(item_of(each.type)) is pool.kind]
        sites = {
            at: [each for each in holders if self._outlives(each, node)]
            for at, node in enumerate(self.routine.nodes)
            if isinstance(node, flow.Assign | flow.Call) and pool.held in call_graph.summary(node).reads
        }
        secret = {each for held in sites.values() for each in held if self._is_secret(each)}
        suspects = self._suspects(pool, secret) if secret else None
        for at, held in sites.items():
            span = self.nodes[at].span
            self._wrap(at, pool.held, [self._pieces(each, span) for each in held if each not in secret])
            if suspects and (concealed := [self._pieces(each, span) for each in held if each in secret]):
                self._wrap(at, pool.concealed, concealed)
                self._wrap(at, pool.suspected, [suspects.at(span)])

    def _outlives(self, variable: Variable, node: flow.Node) -> bool:
        """Whether the value that a variable has before a node may be used after it."""
        return any(variable.slot in self.live[to] and variable not in given for to, given in edges(node))

    def _is_secret(self, variable: Variable) -> bool:
        return bool(self.taint and self.taint.secrets(self.routine, variable.at(self.routine.span)))

    def _wrap(self, at: int, field: Field, sets: list[Expression]) -> None:
        node = self.nodes[at]
        if sets and isinstance(node, flow.Assign | flow.Call):
            place, saved = read(field, node.span), self.variables.new("", field.type).at(node.span)
            self.before.setdefault(at, []).extend([(saved, place), (place, _joined([place, *sets]))])
            self.after.setdefault((at, node.next), []).append((place, saved))

    def _suspects(self, pool: Pool, secret: set[Variable]) -> Variable:
        """A variable with what all know of the secret ones: which pieces existed when those were given values."""
        suspects = self.variables.new("", pool.existing.type)
        self.entry.append((suspects.at(self.routine.span), read(pool.existing, self.routine.span)))
        cursors = {node.cursor for node in self.routine.nodes if isinstance(node, flow.Iterate)} & secret
        for at, node in enumerate(self.routine.nodes):
            place, existing = suspects.at(node.span), read(pool.existing, node.span)
            if isinstance(node, flow.Advance) and node.cursor in cursors:
                continue
            for to, given in edges(node):
                if not secret.isdisjoint(given):
                    is_needed = any(each.slot in self.live[at] for each in secret)
                    value = _joined([place, existing]) if is_needed else existing
                    self.after.setdefault((at, to), []).append((place, value))
        return suspects

    def _pieces(self, variable: Variable, span: Span) -> Expression:
        """The set of the pieces in a variable."""
        for at, node in enumerate(self.routine.nodes):
            if isinstance(node, flow.Iterate) and node.cursor == variable:
                variable = self.to_come.get(variable) or self._follow(at, node)
                break
        return (reshape if isinstance(variable.type, CollectionType) else singleton)(variable.at(span), Shape.SET)

    def _follow(self, at: int, loop: flow.Iterate) -> Variable:
        """A variable with the items that a loop has yet to reach; over picks, with all that are in them."""
        source, span = loop.source, loop.span
        if isinstance(source, Operation) and source.op is Op.PICKS:
            source = source.operands[0]
        elif is_nested(source.type):
            pick = self.variables.new("", item_of(source.type))
            piece = self.variables.new("", item_of(pick.type))
            clauses = (Clause(pick, source, None), Clause(piece, pick.at(span), None))
            source = Comprehension(
                Fold.COLLECT, clauses, piece.at(span), type=CollectionType(Shape.SET, piece.type), span=span
            )
        rest = self.variables.new("", source.type).at(span)
        self.before.setdefault(at, []).append((rest, source))
        if source is loop.source:
            self.nodes[at] = evolve(loop, source=rest)
            for step, node in enumerate(self.nodes):
                if isinstance(node, flow.Advance) and node.cursor == loop.cursor:
                    fewer = combine(Op.REMOVE, rest, node.variable.at(span), span)
                    self.after.setdefault((step, node.body), []).append((rest, fewer))
        self.to_come[loop.cursor] = rest.variable
        return rest.variable

    def apply(self) -> None:
        if not self.before:
            return
        builder, added = Builder(), self.variables.all[len(self.routine.variables) :]
        labels = [builder.label() for _ in self.nodes]

        def emit(assignments: _Assignments, action: str | None) -> None:
            for assignment in assignments:
                builder.emit(_assigning(*assignment, action))

        emit(self.entry, None)
        for at, node in enumerate(self.nodes):
            action = node.action if isinstance(node, flow.Assign | flow.Call) else None
            onward = {to: builder.label() for to, _ in edges(node)}
            builder.place(labels[at])
            emit(self.before.get(at, []), action)
            builder.emit(_constantly(relinked(node, onward.__getitem__)))
            for to, label in onward.items():
                builder.place(label)
                emit(self.after.get((at, to), []), action)
                builder.jump(labels[to])
        self.routine.rewrite(tuple(self.variables.all), builder.finish())
        for at, assigned in definitely_assigned(self.routine).items():
            if isinstance(pause := self.routine.nodes[at], flow.Call | flow.Chance | flow.Ask):
                self.routine.replace(at, evolve(pause, scope=(*pause.scope, *(v for v in added if v in assigned))))


def _assigning(place: Place, value: Expression, action: str | None) -> Callable[[int], flow.Node]:
    return lambda following: flow.Assign(place, value, following, action, span=place.span)


def _constantly(node: flow.Node) -> Callable[[int], flow.Node]:
    return lambda _: node


def _joined(sets: list[Expression]) -> Expression:
    return reduce(lambda a, b: combine(Op.JOIN, a, b, a.span), sets)
