"""Dataflow within one routine: its loops, which variables are live, and which are sure to have values.

A variable is live at a node if some path from there reads it before giving it a value. Liveness is found by the usual
backward iteration: a node's live set is what it reads, and what is live beyond each edge but not given on that edge.
A step matters because play may pause there, and what is live across it must then be kept in the state:

    node                          live
    0: bid = 3                    {}
    1: tax = bid * 2              {bid}
    2: ask p1: action pay(n)      {tax}        `n` is given on the edge into the body
    3: pot = n + tax              {n, tax}

Only `tax` is live across a step, so `bid` and `n` can stay in registers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar, assert_never

from rulewright.graph import call_graph, flow
from rulewright.graph.expressions import Local, Variable
from rulewright.graph.search import predecessors, reached
from rulewright.graph.walk import expressions_of, free_variables, successors

T = TypeVar("T")
Slots = frozenset[int]


def defined_by(node: flow.Node) -> list[Variable]:
    """The variables that a node gives values, on any of its edges."""
    match node:
        case flow.Assign(Local(variable)) | flow.Advance(_, variable) | flow.Chance(variable) | flow.Iterate(variable):
            return [variable]
        case flow.Call():
            return [node.result] if node.result else []
        case flow.Ask():
            return [variable for action in node.actions for variable in action.variables]
        case flow.Assign() | flow.Branch() | flow.Pass() | flow.Return() | flow.Reveal() | flow.Say() | flow.End():
            return []
        case _:
            assert_never(node)


def edges(node: flow.Node) -> list[tuple[int, list[Variable]]]:
    """Where a node leads, and the variables that it gives values on the way."""
    match node:
        case flow.Advance(_, variable, body, done):
            return [(body, [variable]), (done, [])]
        case flow.Ask(_, actions, otherwise):
            edges = [(action.body, action.variables) for action in actions]
            return edges if otherwise is None else [*edges, (otherwise, [])]
    return [(following, defined_by(node)) for following in successors(node)]


def _used_by(node: flow.Node) -> Slots:
    """The variables whose earlier values a node reads."""
    roots = (node.value,) if isinstance(node, flow.Assign) and isinstance(node.place, Local) else expressions_of(node)
    used = {variable for root in roots for variable in free_variables(root)}
    if isinstance(node, flow.Ask):
        used.difference_update(defined_by(node))
    elif isinstance(node, flow.Advance):
        used.add(node.cursor)
    return frozenset(variable.slot for variable in used)


def after_assignments(nodes: Sequence[flow.Node], at: int) -> int:
    """The first node from `at` on that is no assignment. After a `Chance`, that is its `Reveal`."""
    for _ in nodes:  # Bounded, as a broken graph may have a circle of assignments.
        if not isinstance(node := nodes[at], flow.Assign):
            break
        at = node.next
    return at


def on_every_path(
    routine: flow.Routine,
    first: frozenset[T],
    beyond: Callable[[flow.Node, frozenset[T]], Iterable[tuple[int, frozenset[T]]]],
) -> dict[int, frozenset[T]]:
    """For each node that can be reached, the facts that hold on every path to it: a forward "must" analysis.

    `first` holds at the entry. From what holds before a node, `beyond` gives each successor and what holds there.
    """
    holding, pending = {0: first}, [0]
    while pending:
        at = pending.pop()
        for to, arriving in beyond(routine.nodes[at], holding[at]):
            if to not in holding or not holding[to] <= arriving:
                holding[to] = holding.get(to, arriving) & arriving
                pending.append(to)
    return holding


def definitely_assigned(routine: flow.Routine) -> dict[int, frozenset[Variable]]:
    """For each node that can be reached, the variables that have values on every path to it."""
    given = frozenset(routine.parameters)
    return on_every_path(routine, given, lambda node, before: ((to, before.union(new)) for to, new in edges(node)))


class ControlFlow:
    """The order of a routine's nodes, its loops, and its live variables by their slots."""

    def __init__(self, routine: flow.Routine) -> None:
        self.nodes = routine.nodes
        self.order = call_graph.reachable_nodes(routine)
        self.loops = self._find_loops()
        self.live = self._find_live()
        self.definitions = Counter(each.slot for at in self.order for each in defined_by(self.nodes[at]))
        self.definitions.update(parameter.slot for parameter in routine.parameters)
        pauses = [at for at in self.order if call_graph.summary(self.nodes[at]).takes_steps]
        self.live_across_steps = frozenset[int]().union(*map(self.live_at_pause, pauses))

    def live_at_pause(self, at: int) -> Slots:
        """The variables that play needs in order to go on from a pause in this node."""
        node = self.nodes[at]
        if isinstance(node, flow.Call):
            return self.live[node.next] - {each.slot for each in defined_by(node)}
        return self.live[at]

    def _find_loops(self) -> dict[int, set[int]]:
        """The nodes of each natural loop, by its header."""
        rank, loops = {at: rank for rank, at in enumerate(self.order)}, {}
        sources = predecessors({at: successors(self.nodes[at]) for at in self.order})
        for top in self.order:
            if latches := [at for at in sources[top] if rank[at] >= rank[top]]:
                loops[top] = {top, *reached(latches, sources.__getitem__, avoiding=[top])}
        return loops

    def _find_live(self) -> dict[int, Slots]:
        used = {at: _used_by(self.nodes[at]) for at in self.order}
        live, changed = dict(used), True
        while changed:
            changed = False
            for at in reversed(self.order):
                beyond = (live[to] - {each.slot for each in given} for to, given in edges(self.nodes[at]))
                needed = used[at].union(*beyond)
                changed |= needed != live[at]
                live[at] = needed
        return live
