"""Control dependence: which nodes of a routine decide whether another runs.

A node depends on a fork if it lies between the fork and the first node that every path from the fork passes, its
post-dominator. A way that leads straight to the end of the game is left out, or else all that follows
`if done: win me` would depend on `done`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from rulewright.graph import flow
from rulewright.graph.call_graph import reachable_nodes, summary
from rulewright.graph.walk import successors


def control_dependence(routine: flow.Routine) -> dict[int, list[int]]:
    """For each node with several ways out, the nodes that run on only some of them, nested ones too."""
    order = reachable_nodes(routine)
    ways = {at: _ways_on(routine, at) for at in order}
    after = _post_dominators(routine, order, ways)

    def between(fork: int) -> list[int]:
        joins = after[fork] & ~(1 << fork)
        return sorted(_spread(ways[fork], lambda at: ways[at], lambda at: not joins >> at & 1))

    return {at: between(at) for at in order if len(ways[at]) > 1}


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
    sources = defaultdict(list)
    for at in order:
        for to in ways[at]:
            sources[to].append(at)
    exits = {at for at in order if not ways[at]}
    leaving = _spread(exits, sources.__getitem__)
    for at in order:
        if at not in leaving and isinstance(routine.nodes[at], flow.Pass | flow.Advance):
            exits.add(at)
            leaving |= _spread([at], sources.__getitem__)
    after = {at: 1 << at if at in exits else -1 for at in order}
    shrinking = True
    while shrinking:
        shrinking = False
        for at in (at for at in reversed(order) if at not in exits):
            common = -1
            for to in ways[at]:
                common &= after[to]
            shrinking |= after[at] != common | 1 << at
            after[at] = common | 1 << at
    return after


def _spread(
    starts: Iterable[int], following: Callable[[int], list[int]], admits: Callable[[int], bool] = lambda at: True
) -> set[int]:
    found: set[int] = set()
    pending = list(starts)
    while pending:
        if (at := pending.pop()) not in found and admits(at):
            found.add(at)
            pending += following(at)
    return found
