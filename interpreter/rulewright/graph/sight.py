"""What a player who is asked may be shown of the flow: the place, the locals, and what a move would do.

A *trial* plays a move up to the next step, on a state whose hidden fields hold fillers. Locals are left as they are,
so it also stops at a *fence*: a node that would read a local which may hold a secret from before the move.

    let top = deck[1]
    ask me:
        action bet:
            me.coins -= 1              a trial shows this,
            if top == 9: win me        and stops here

Where a secret may have decided that the player is asked at all, or in which of several look-alike places, they are
shown no local and get no trial.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive, reachable, summary
from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.expressions import Constant, Variable
from rulewright.graph.game import Graph
from rulewright.graph.places import Decision, places_of
from rulewright.graph.search import reached
from rulewright.graph.taint import RoutineVariable, bare, taint_of
from rulewright.graph.traits import hides_state, hides_steps
from rulewright.graph.types import MemberType
from rulewright.graph.walk import arms, expressions_of, free_variables

Node = tuple[flow.Routine, int]


class Sight(NamedTuple):
    """One decision: whether its player knows the place, the locals that they know, and where trials must stop."""

    knows_place: bool
    known: list[RoutineVariable]
    has_trials: bool
    fences: frozenset[Node]


@lru_cache(maxsize=8)
def sights_of(graph: Graph) -> dict[Decision, Sight]:
    return _Sights(graph).found


def is_in_doubt(graph: Graph, decision: Decision, is_asked: bool) -> bool:
    """Whether a secret may have led to a decision: one that its player does not know, or one that anyone does not."""
    places = places_of(graph) if hides_state(graph) else None
    return bool(places and (places.doubts(decision) if is_asked else places.deciding(*decision)))


def knows_local(graph: Graph, decision: Decision, variable: Variable, seat: int | None, is_asked: bool) -> bool:
    """Whether a seat, or an onlooker, who knows the place of a decision is sure to know a local's value there."""
    local, taint = variable.at(decision.ask.span), taint_of(graph)
    if not hides_state(graph) or local == bare(decision.ask.player):
        return True
    if is_in_doubt(graph, decision, is_asked):
        return False
    if is_asked:
        origins = taint.unknown(*decision, local)
    else:
        origins = taint.secrets(decision.routine, local, known=taint.told(*decision, to_all=True))
    viewer = Constant(seat, type=MemberType(graph.seats), span=local.span)
    return all(seat and taint.sees(viewer, origin) for origin in origins)


@lru_cache(maxsize=8)
def has_private_knowledge(graph: Graph) -> bool:
    """Whether a player can know what another does not. A deck that nobody sees is a secret, but is nobody's own."""
    for formula in (secret.viewers.formula for secret in graph.secrets):
        if not formula or any(
            not isinstance(arm, Constant) or 0 < len(arm.value) < graph.players for arm in arms(formula)
        ):
            return True
    for routine, node in ((each, node) for each in reachable([graph.main]) for node in each.nodes):
        if isinstance(node, flow.Say) and node.audience is not None:
            return True
        if isinstance(node, flow.Ask):
            # Only the player who is asked sees the legal moves.
            is_told = hides_steps(graph) and taint_of(graph).secrets(routine, *expressions_of(node))
            if is_told or any(action.secret for action in node.actions):
                return True
    return hides_steps(graph) and places_of(graph).are_secret


class _Sights:
    def __init__(self, graph: Graph) -> None:
        routines = [each for each in reachable([graph.main]) if each.role != "rule"]
        nodes = [(routine, at, node) for routine in routines for at, node in enumerate(routine.nodes)]
        self._taint = taint_of(graph) if hides_steps(graph) else None
        self._doubtful = places_of(graph).doubtful() if self._taint else set()
        self._flow, self._outer = cache(ControlFlow), cache(self._find_outer)
        self._calls: dict[flow.Routine, list[Node]] = {routine: [] for routine in routines}
        nodes = [each for each in nodes if each[1] in self._flow(each[0]).live]
        for routine, at, node in nodes:
            if isinstance(node, flow.Call):
                self._calls[node.routine].append((routine, at))
        self._concealed = {pool.concealed for pool in graph.pools} & summary(graph.main).writes
        self._always = {fence for routine in routines for fence in self._fences(routine, set())}
        decisions = [Decision(routine, at) for routine, at, node in nodes if isinstance(node, flow.Ask)]
        self.found = {decision: self._sight(decision) for decision in decisions}

    def _sight(self, decision: Decision) -> Sight:
        if decision in self._doubtful:
            return Sight(False, [], False, frozenset())
        routine, at = decision
        known, unknown = self._locals(routine, at)
        fences = {*self._always, *self._fences(routine, unknown)}
        for caller, call in reached(self._calls[routine], lambda node: self._calls[node[0]]):
            fences.update(self._fences(caller, self._locals(caller, call)[1]))
        # To play a move is to work out its head's locals again, and to take for granted that it can be paid for.
        lines = [line for action in decision.ask.actions for line in action.head]
        payments = [line.condition for line in lines if isinstance(line, flow.Require) and line.payment]
        is_unsure = any(free_variables(line.value) & unknown for line in lines if isinstance(line, flow.Bind))
        has_trials = not (
            decision.ask.waiting or is_unsure or (self._taint and self._taint.unknown(routine, at, *payments))
        )
        return Sight(True, [*known, *self._outer(routine)], has_trials, frozenset(fences))

    def _locals(self, routine: flow.Routine, at: int) -> tuple[list[RoutineVariable], set[Variable]]:
        """Of the variables that are live at an ask or a call, the named ones that are known, and those that are not."""
        node, taint, slots = routine.nodes[at], self._taint, self._flow(routine).live_at_pause(at)
        live, unknown = [each for each in routine.variables if each.slot in slots], set()
        if taint and isinstance(node, flow.Ask):
            unknown = {each for each in live if taint.unknown(routine, at, each.at(node.span))}
        elif taint:
            unknown = {each for each in live if taint.secrets(routine, each.at(node.span))}
        cursors = {each.cursor for each in routine.nodes if isinstance(each, flow.Iterate)}
        return [(routine, each) for each in live if each.name and each not in unknown | cursors], unknown

    def _find_outer(self, routine: flow.Routine) -> list[RoutineVariable]:
        """The known locals of a routine's callers that are there whichever call it is in."""
        if is_recursive(routine) or not self._calls[routine]:
            return []
        first, *others = (
            [] if is_recursive(caller) else [*self._locals(caller, at)[0], *self._outer(caller)]
            for caller, at in self._calls[routine]
        )
        return [each for each in first if all(each in other for other in others)]

    def _fences(self, routine: flow.Routine, unknown: set[Variable]) -> Iterator[Node]:
        """The nodes that read some variables or the concealed pieces, and those that native code may join to them."""
        nodes, control_flow = routine.nodes, self._flow(routine)
        found = {at for at in control_flow.order if unknown and not unknown.isdisjoint(_read_in_a_trial(nodes[at]))}
        found |= {at for at in control_flow.order if self._concealed and self._reads_concealed(nodes[at])}
        found |= {at for at, node in enumerate(nodes) if isinstance(node, flow.Branch) and node.then in found}
        for top, loop in control_flow.loops.items():
            if found & loop and not any(summary(nodes[at]).takes_steps for at in loop):
                found.add(top)
                found.update(at for at, node in enumerate(nodes) if isinstance(node, flow.Iterate) and node.next == top)
        return ((routine, at) for at in found)

    def _reads_concealed(self, node: flow.Node) -> bool:
        return any(summary(root).reads & self._concealed for root in expressions_of(node))


def _read_in_a_trial(node: flow.Node) -> set[Variable]:
    if isinstance(node, flow.Advance):
        return {node.cursor}
    roots = [node.player] if isinstance(node, flow.Ask) else expressions_of(node)
    return {variable for root in roots for variable in free_variables(root)}
