"""Follow-ups: the decisions that finish what a move has begun, as laying a tile finishes buying it.

Those within an action's body always do. So do those later in the same pass of the loop, or the same phase, if they have
one action or lie under an `if`. One beyond the end of the loop does not: if it did, the move that stops would get the
credit for something that comes whenever the player stops.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from rulewright.graph import flow
from rulewright.graph.call_graph import reachable
from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.dependence import control_dependence
from rulewright.graph.game import Graph
from rulewright.graph.places import Decision, decisions_in
from rulewright.graph.search import reached
from rulewright.graph.walk import successors


class FollowUps(NamedTuple):
    """Those of one decision. It `may_stop` if one action leads round a loop and another out of it, as `done` does."""

    decisions: set[Decision]
    may_stop: bool


def follow_ups(graph: Graph) -> dict[Decision, FollowUps]:
    phases = [each for each in reachable([graph.main]) if each.role == "phase"]
    loops, forks = cache(lambda routine: ControlFlow(routine).loops), cache(control_dependence)
    asks_under = cache(lambda routine: [each for callee in reachable([routine]) for each in decisions_in(callee)])

    def loop_round(routine: flow.Routine, at: int) -> tuple[int | None, set[int]]:
        around = [(top, body) for top, body in loops(routine).items() if at in body]
        return min(around, key=lambda loop: len(loop[1]), default=(None, set(range(len(routine.nodes)))))

    def decisions_at(routine: flow.Routine, at: int) -> list[Decision]:
        node = routine.nodes[at]
        if isinstance(node, flow.Call):
            return asks_under(node.routine)
        return [Decision(routine, at)] if isinstance(node, flow.Ask) else []

    def sequels(routine: flow.Routine, start: int) -> Iterator[Decision]:
        top, body = loop_round(routine, start)
        ahead = set(
            reached([start], lambda at: (to for to in successors(routine.nodes[at]) if to in body and to != top))
        )
        tests = (at for at in ahead if isinstance(routine.nodes[at], flow.Branch))
        optional = {each for at in tests for each in forks(routine).get(at, ())}
        for at in ahead - {start}:
            yield from (each for each in decisions_at(routine, at) if at in optional or len(each.ask.actions) == 1)

    found = {}
    for decision in (each for routine in phases for each in decisions_in(routine)):
        routine, (_, body) = decision.routine, loop_round(*decision)
        may_stop = len({action.body in body for action in decision.ask.actions}) > 1
        later = {each for at in _within(decision) for each in decisions_at(routine, at)}.union(sequels(*decision))
        if routine.result and not may_stop:  # Its value carries the choice to its callers.
            later.update(each for call in _calls_of(routine, phases) for each in sequels(*call))
        found[decision] = FollowUps(later - {decision}, may_stop)
    return found


def _within(decision: Decision) -> Iterator[int]:
    """The asks and calls in the bodies of a decision's actions, however deep."""
    nodes = decision.routine.nodes

    def inner(at: int) -> list[int]:
        names = [action.name for action in node.actions] if isinstance(node := nodes[at], flow.Ask) else []
        return [at for at, each in enumerate(nodes) if isinstance(each, flow.Ask | flow.Call) and each.action in names]

    return reached(inner(decision.at), inner)


def _calls_of(callee: flow.Routine, routines: Iterable[flow.Routine]) -> Iterator[tuple[flow.Routine, int]]:
    for routine in routines:
        nodes = enumerate(routine.nodes)
        yield from ((routine, at) for at, node in nodes if isinstance(node, flow.Call) and node.routine is callee)
