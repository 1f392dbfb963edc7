"""The paths through a routine: their order, their loops, and which variables matter where."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from rulewright.graph import flow
from rulewright.graph.expressions import Field, Local, Read, Variable
from rulewright.graph.walk import expressions_of, successors
from rulewright.native.lower.program import Program

Slots = frozenset[int]


class Effects:
    """What effects and phases may do, with all that they call."""

    def __init__(self) -> None:
        self.takes_steps = cache(self._takes_steps)
        self.writes = cache(self._writes)

    def pauses(self, node: flow.Node) -> bool:
        return isinstance(node, flow.Ask | flow.Chance) or (
            isinstance(node, flow.Call) and self.takes_steps(node.routine)
        )

    def written_by(self, node: flow.Node) -> frozenset[Field]:
        if isinstance(node, flow.Assign) and isinstance(node.place, Read):
            return frozenset([node.place.field])
        return self.writes(node.routine) if isinstance(node, flow.Call) else frozenset()

    def _takes_steps(self, routine: flow.Routine) -> bool:
        return any(map(self.pauses, routine.nodes))

    def _writes(self, routine: flow.Routine) -> frozenset[Field]:
        return frozenset[Field]().union(*map(self.written_by, routine.nodes))


def head_variables(action: flow.Action) -> list[Variable]:
    return [line.variable for line in action.head if not isinstance(line, flow.Require)]


def defined_by(node: flow.Node) -> list[Variable]:
    match node:
        case flow.Assign(Local(variable)) | flow.Advance(_, variable) | flow.Chance(variable) | flow.Iterate(variable):
            return [variable]
        case flow.Ask():
            return [variable for action in node.actions for variable in head_variables(action)]
    return []


class ControlFlow:
    def __init__(self, program: Program, routine: flow.Routine, effects: Effects) -> None:
        self.program = program
        self.nodes = routine.nodes
        self.order = self._reverse_postorder()
        self.loops = self._find_loops()
        self.live = self._find_live()
        self.definitions = Counter(each.slot for at in self.order for each in defined_by(self.nodes[at]))
        self.definitions.update(parameter.slot for parameter in routine.parameters)
        pauses = [at for at in self.order if effects.pauses(self.nodes[at])]
        self.live_across_steps = frozenset[int]().union(*map(self.live_at_pause, pauses))

    def live_at_pause(self, at: int) -> Slots:
        """The variables that play needs in order to go on from a pause in this node."""
        node = self.nodes[at]
        return self.live[node.next] if isinstance(node, flow.Call) else self.live[at]

    def _reverse_postorder(self) -> list[int]:
        order, seen, pending = [], {0}, [(0, iter(reversed(successors(self.nodes[0]))))]
        while pending:
            onward = pending[-1][1]
            following = next((each for each in onward if each not in seen), None)
            if following is None:
                order.append(pending.pop()[0])
            else:
                seen.add(following)
                pending.append((following, iter(reversed(successors(self.nodes[following])))))
        return order[::-1]

    def _find_loops(self) -> dict[int, set[int]]:
        """The nodes of each loop, by its first."""
        rank, sources = {at: rank for rank, at in enumerate(self.order)}, defaultdict(list)
        for at in self.order:
            for following in successors(self.nodes[at]):
                sources[following].append(at)
        loops = {}
        for top in self.order:
            pending, body = [at for at in sources[top] if rank[at] >= rank[top]], {top}
            if pending:
                loops[top] = body
            while pending:
                if (at := pending.pop()) not in body:
                    body.add(at)
                    pending += sources[at]
        return loops

    def _find_live(self) -> dict[int, Slots]:
        used = {at: self._used_by(self.nodes[at]) for at in self.order}
        live, changed = dict(used), True
        while changed:
            changed = False
            for at in reversed(self.order):
                needed = used[at].union(*(live[to] - set(given) for to, given in self._edges(self.nodes[at])))
                changed |= needed != live[at]
                live[at] = needed
        return live

    def _used_by(self, node: flow.Node) -> Slots:
        roots = expressions_of(node)
        if isinstance(node, flow.Assign) and isinstance(node.place, Local):
            roots = (node.value,)
        slots = frozenset[int]().union(*map(self.program.free_slots, roots))
        if isinstance(node, flow.Ask):
            return slots - {variable.slot for variable in defined_by(node)}
        return slots | {node.cursor.slot} if isinstance(node, flow.Advance) else slots

    def _edges(self, node: flow.Node) -> Iterable[tuple[int, list[int]]]:
        """Where a node leads, and the variables that it gives values on the way."""
        match node:
            case flow.Advance(_, variable, body, done):
                return [(body, [variable.slot]), (done, [])]
            case flow.Ask(_, actions, otherwise):
                edges = [(action.body, [each.slot for each in head_variables(action)]) for action in actions]
                return edges if otherwise is None else [*edges, (otherwise, [])]
        return [(following, [each.slot for each in defined_by(node)]) for following in successors(node)]
