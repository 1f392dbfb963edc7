"""Control dependence: which nodes of a routine decide whether another runs.

A node depends on a fork if it lies between the fork and the first node that every path from the fork passes, its
post-dominator. A way that leads straight to the end of the game is left out, or else all that follows
`if done: win me` would depend on `done`.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

from rulewright.graph import flow
from rulewright.graph.call_graph import reachable_nodes, summary
from rulewright.graph.search import predecessors, reached
from rulewright.graph.walk import successors


def control_dependence(routine: flow.Routine) -> dict[int, list[int]]:
    """For each node with several ways out, the nodes that run on only some of them, nested ones too."""
    order = reachable_nodes(routine)
    ways = {at: _ways_on(routine, at) for at in order}
    after = _post_dominators(routine, order, ways)

    def between(fork: int) -> list[int]:
        def onward(at: int) -> list[int]:
            return [to for to in ways[at] if to == fork or not after[fork] >> to & 1]

        return sorted(reached(onward(fork), onward))

    return {at: between(at) for at in order if len(ways[at]) > 1}


def next_asks(
    routine: flow.Routine, start: int, returns: Mapping[flow.Routine, Sequence[tuple[flow.Routine, int]]]
) -> list[flow.Ask]:
    """The decisions that may come first from a node on. `returns` has the nodes to which each routine may return.

    A routine without parameters is not followed into another call of itself, which only starts the same again.
    """
    found, seen, finished = [], set(), set()
    resumed: dict[flow.Routine, list[tuple[flow.Routine, int, bool]]] = defaultdict(list)
    pending = [(routine, start, False)]
    while pending:
        if (place := pending.pop()) in seen:
            continue
        seen.add(place)
        current, at, was_called = place
        match node := current.nodes[at]:
            case flow.Ask():
                found.append(node)
                if node.otherwise is not None:
                    pending.append((current, node.otherwise, was_called))
            case flow.Call(callee) if summary(callee).takes_steps:
                resumed[callee].append((current, node.next, was_called))
                if callee in finished:
                    pending += resumed[callee]
                elif callee is not routine or routine.parameters:
                    pending.append((callee, 0, True))
            case flow.Return() if was_called:
                finished.add(current)
                pending += resumed[current]
            case flow.Return():
                pending += [(caller, to, False) for caller, to in returns.get(current, ())]
            case _:
                pending += [(current, to, was_called) for to in successors(node)]
    return found


def _ways_on(routine: flow.Routine, at: int) -> list[int]:
    following = list(dict.fromkeys(successors(routine.nodes[at])))
    if len(following) < 2 or isinstance(routine.nodes[at], flow.Advance):
        return following
    return [to for to in following if not _ends_at_once(routine, to)] or following


def _ends_at_once(routine: flow.Routine, at: int) -> bool:
    while isinstance(node := routine.nodes[at], flow.Assign | flow.Say | flow.Call) and not summary(node).takes_steps:
        at = node.next
    return isinstance(node, flow.End)


def _post_dominators(routine: flow.Routine, order: list[int], ways: dict[int, list[int]]) -> dict[int, int]:
    """For each node, a bit for each that all paths from it pass. The top of an endless loop counts as an exit."""
    sources, exits = predecessors(ways), {at for at in order if not ways[at]}
    leaving = set(reached(exits, sources.__getitem__))
    for at in order:
        if at not in leaving and isinstance(routine.nodes[at], flow.Pass | flow.Advance):
            exits.add(at)
            leaving.update(reached([at], sources.__getitem__))
    after = {at: 1 << at if at in exits else -1 for at in order}
    shrinking = True
    while shrinking:
        shrinking = False
        for at in (at for at in reversed(order) if at not in exits):
            common = reduce(and_, (after[to] for to in ways[at])) | 1 << at
            shrinking |= after[at] != common
            after[at] = common
    return after
