"""The call graph, and a summary of what any code may do with all that it calls.

Nothing here recurses in Python, so routines may call one another to any depth, and in a circle.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import or_
from typing import assert_never
from weakref import WeakKeyDictionary

from attrs import frozen

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.search import postorder, predecessors, reached
from rulewright.graph.walk import descendants, expressions_of, successors


@frozen
class Summary:
    """What code may do. `a | b` is what either may do."""

    reads: frozenset[ex.Field] = frozenset()
    writes: frozenset[ex.Field] = frozenset()
    takes_steps: bool = False
    """It has a decision or a chance step."""
    loops: bool = False
    """It has a loop statement, or recurses. A comprehension is no loop statement."""
    may_never_end: bool = False
    """It has a `while` or an endless `repeat`, or recurses."""

    def __or__(self, other: "Summary") -> "Summary":
        return Summary(
            self.reads | other.reads,
            self.writes | other.writes,
            self.takes_steps or other.takes_steps,
            self.loops or other.loops,
            self.may_never_end or other.may_never_end,
        )


_NOTHING = Summary()
_UNBOUNDED = Summary(loops=True, may_never_end=True)
_summaries: WeakKeyDictionary[flow.Routine, Summary] = WeakKeyDictionary()
_circles: WeakKeyDictionary[flow.Routine, object] = WeakKeyDictionary()
"""For each recursive routine, a token that all in its circle share."""


def summary(code: flow.Routine | flow.Node | ex.Expression) -> Summary:
    """What a routine, a node or an expression may do, with all that it calls. A routine's is worked out once."""
    if isinstance(code, flow.Routine):
        if code not in _summaries:
            _summarize(code)
        return _summaries[code]
    return _joined(_own_effects(code))


def forget(routines: Iterable[flow.Routine]) -> None:
    """Drops the summaries of routines that have been rewritten. Their callers must be among them."""
    for routine in routines:
        _summaries.pop(routine, None)


def _joined(effects: Iterable[Summary | flow.Routine]) -> Summary:
    return reduce(or_, (summary(each) if isinstance(each, flow.Routine) else each for each in effects), _NOTHING)


def _summarize(root: flow.Routine) -> None:
    """Summarizes a routine and its callees. All in a circle, a strongly connected component, have one summary."""
    order = postorder([root], calls := cache(_new_callees))
    callers, components = predecessors({routine: calls(routine) for routine in order}), []
    placed: set[flow.Routine] = set()
    for first in reversed(order):  # Kosaraju's algorithm, which finds the callers first.
        if first not in placed:
            components.append(list(reached([first], lambda routine: callers[routine] - placed)))
            placed.update(components[-1])
    for component in reversed(components):
        effects = {effect for routine in component for node in routine.nodes for effect in _own_effects(node)}
        if not effects.isdisjoint(component):
            effects.add(_UNBOUNDED)
            _circles.update(dict.fromkeys(component, object()))
        _summaries.update(dict.fromkeys(component, _joined(effects.difference(component))))


def _new_callees(routine: flow.Routine) -> list[flow.Routine]:
    return [each for each in callees(routine) if each not in _summaries]


def is_recursive(routine: flow.Routine) -> bool:
    """Whether a routine may call itself, directly or through others."""
    return summary(routine).may_never_end and routine in _circles


def circle(routine: flow.Routine) -> list[flow.Routine]:
    """The routines that one may call and that may call it, itself among them; none unless it is recursive."""
    if not is_recursive(routine):
        return []
    return postorder([routine], lambda at: [each for each in callees(at) if _circles.get(each) is _circles[routine]])


def is_defined(routine: flow.Routine) -> bool:
    """Whether a routine and all that it calls have their nodes. Until then, nothing else may be asked about it."""
    return routine in _summaries or all(each.nodes for each in reached([routine], _new_callees))


def _own_effects(code: flow.Node | ex.Expression) -> Iterator[Summary | flow.Routine]:
    """What a node or an expression does itself, and the routines that it calls."""
    if isinstance(code, ex.Typed):
        roots: tuple[ex.Expression, ...] = (code,)
    else:
        roots = expressions_of(code)
        match code:
            case flow.Assign(place):
                yield Summary(writes=frozenset([place.field])) if isinstance(place, ex.Read) else _NOTHING
            case flow.Call(routine):
                yield routine
            case flow.Pass():
                yield _UNBOUNDED
            case flow.Advance():
                yield Summary(loops=True)
            case flow.Ask() | flow.Chance():
                yield Summary(takes_steps=True)
            case flow.Branch() | flow.Iterate() | flow.Return() | flow.Reveal() | flow.Say() | flow.End():
                pass
            case _:
                assert_never(code)
    for part in (part for root in roots for part in descendants(root)):
        if isinstance(part, ex.Read):
            yield Summary(reads=frozenset([part.field]))
        elif isinstance(part, ex.Apply):
            yield part.rule


def callees(routine: flow.Routine) -> list[flow.Routine]:
    """The routines that one calls directly, each once."""
    called = [node.routine for node in routine.nodes if isinstance(node, flow.Call)]
    return list(dict.fromkeys(called + [part.rule for part in parts_of([routine]) if isinstance(part, ex.Apply)]))


def reachable(roots: Iterable[flow.Routine]) -> list[flow.Routine]:
    """The roots and all that they call, each after those that it calls, unless they call it too."""
    return postorder(roots, callees)


def reachable_nodes(routine: flow.Routine) -> list[int]:
    """The positions of the nodes that control can reach, in reverse postorder: each before those that it leads to."""
    return postorder([0], lambda at: reversed(successors(routine.nodes[at])))[::-1]


def invariant_rules(graph: Graph) -> list[flow.Routine]:
    """The rules that an `always` calls directly."""
    return [part.rule for part in invariant_parts(graph) if isinstance(part, ex.Apply)]


def in_use(graph: Graph) -> list[flow.Routine]:
    """Every routine that playing or judging a game can run, in the order of `reachable`."""
    viewers = [secret.viewers for secret in graph.secrets]
    judges = (*graph.rank, *graph.terms, *graph.guide_keys, *graph.measures)
    return reachable([*invariant_rules(graph), *viewers, *judges, graph.main])


def all_routines(graph: Graph) -> list[flow.Routine]:
    """Every routine that is declared or in use, the declared ones first."""
    return list(dict.fromkeys([*graph.routines, *in_use(graph)]))


def nodes_in_play(graph: Graph) -> list[flow.Node]:
    """The nodes of the first phase, and of all that it calls."""
    return [node for routine in reachable([graph.main]) for node in routine.nodes]


def parts_of(routines: Iterable[flow.Routine]) -> Iterator[ex.Expression]:
    """Every expression in some routines, at any depth."""
    for routine in routines:
        for node in routine.nodes:
            for root in expressions_of(node):
                yield from descendants(root)


def invariant_parts(graph: Graph) -> list[ex.Expression]:
    """Every expression in the conditions of `always`, at any depth."""
    return [part for invariant in graph.invariants for part in descendants(invariant.check.condition)]
