"""The call graph, and a summary of what any code may do with all that it calls.

Nothing here recurses in Python, so routines may call one another to any depth, and in a circle.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import or_
from typing import TypeVar, assert_never
from weakref import WeakKeyDictionary

from attrs import frozen

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.walk import descendants, expressions_of, successors

T = TypeVar("T")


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
    return reduce(
        or_, (summary(each) if isinstance(each, flow.Routine) else each for each in _own_effects(code)), _NOTHING
    )


def _summarize(root: flow.Routine) -> None:
    """Spreads summaries from callees to callers until none grows. Without recursion, the first round does it."""
    order = _postorder([root], lambda routine: [each for each in callees(routine) if each not in _summaries])
    found: dict[flow.Routine, Summary] = {}
    calls: list[tuple[flow.Routine, flow.Routine]] = []
    for routine in order:
        own = _NOTHING
        for effect in dict.fromkeys(effect for node in routine.nodes for effect in _own_effects(node)):
            if isinstance(effect, Summary):
                own |= effect
            elif effect in _summaries:
                own |= _summaries[effect]
            else:
                calls.append((routine, effect))
                if effect not in found:  # In postorder, only a call that closes a circle points ahead.
                    own |= _UNBOUNDED
        found[routine] = own
    growing = True
    while growing:
        growing = False
        for caller, callee in calls:
            if (wider := found[caller] | found[callee]) != found[caller]:
                found[caller], growing = wider, True
    _find_circles(order, calls)
    _summaries.update(found)


def _find_circles(postorder: list[flow.Routine], calls: list[tuple[flow.Routine, flow.Routine]]) -> None:
    """Finds the strongly connected components of some calls, by Kosaraju's algorithm."""
    callers = defaultdict(list)
    for caller, callee in calls:
        callers[callee].append(caller)
    placed: set[flow.Routine] = set()
    for root in reversed(postorder):
        if root not in placed:
            component = _postorder([root], lambda routine: [each for each in callers[routine] if each not in placed])
            placed.update(component)
            if len(component) > 1 or root in callers[root]:
                _circles.update(dict.fromkeys(component, object()))


def is_recursive(routine: flow.Routine) -> bool:
    """Whether a routine may call itself, directly or through others."""
    return summary(routine).may_never_end and routine in _circles


def circle(routine: flow.Routine) -> list[flow.Routine]:
    """The routines that one may call and that may call it, itself among them; none unless it is recursive."""
    if not is_recursive(routine):
        return []
    return _postorder([routine], lambda at: [each for each in callees(at) if _circles.get(each) is _circles[routine]])


def is_defined(routine: flow.Routine) -> bool:
    """Whether a routine and all that it calls have their nodes. Until then, nothing else may be asked about it."""
    if routine in _summaries:
        return True
    unknown = _postorder([routine], lambda at: [each for each in callees(at) if each not in _summaries])
    return all(each.nodes for each in unknown)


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
        match part:
            case ex.Read(field):
                yield Summary(reads=frozenset([field]))
            case ex.Apply(rule):
                yield rule
            case (
                ex.Constant()
                | ex.Local()
                | ex.Lookup()
                | ex.Operation()
                | ex.Comprehension()
                | ex.Region()
                | ex.Failure()
            ):
                pass
            case _:
                assert_never(part)


def callees(routine: flow.Routine) -> list[flow.Routine]:
    """The routines that one calls directly, each once."""
    called = [node.routine for node in routine.nodes if isinstance(node, flow.Call)]
    return list(dict.fromkeys(called + [part.rule for part in parts_of([routine]) if isinstance(part, ex.Apply)]))


def reachable(roots: Iterable[flow.Routine]) -> list[flow.Routine]:
    """The roots and all that they call, each after those that it calls, unless they call it too."""
    return _postorder(roots, callees)


def reachable_nodes(routine: flow.Routine) -> list[int]:
    """The positions of the nodes that control can reach, in reverse postorder: each before those that it leads to."""
    return _postorder([0], lambda at: reversed(successors(routine.nodes[at])))[::-1]


def _postorder(roots: Iterable[T], following: Callable[[T], Iterable[T]]) -> list[T]:
    order: list[T] = []
    seen: set[T] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        item, expanded = pending.pop()
        if expanded:
            order.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((each, False) for each in reversed(list(following(item))))]
    return order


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
