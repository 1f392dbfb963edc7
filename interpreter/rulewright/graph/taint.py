"""Taint analysis: where secrets flow.

Each node of a phase or effect is read as flows, from an expression into a variable or a sink. Followed forward from
the hidden fields, the flows tell which secrets a variable may depend on. Followed from a variable, they tell which
sinks its value may end in. With `deck` and `hand` hidden:

    let top = deck[1]       deck[1] -> top        `top` depends on `deck`
    keep(p1, top)           top -> card           and so does the parameter `card` of `keep`,
    me.hand += card         card -> a hidden sink which is where the value of `top` ends

The order of the nodes is ignored, and all calls of a routine share its parameters, so every answer is a "may". A call
of a rule depends on its arguments and on all that the rule can read. The size of a collection is no secret. Three
things are not followed: a condition into what is assigned under it, a value through a field that all can see, and the
source of a chance outcome or of a variable of an action's head.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, assert_never

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import reachable
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType
from rulewright.graph.walk import children, expressions_of, free_variables

_COPYING = (ex.Op.FIT, ex.Op.UNWRAP, ex.Op.ITEMS, ex.Op.CONVERT, ex.Op.JOIN, ex.Op.OR_ELSE)

RoutineVariable = tuple[flow.Routine, ex.Variable]


class Sink(NamedTuple):
    """A node that puts a value in a field or says it, where all see it or not, or else acts on it in plain sight."""

    kind: Literal["hidden", "public", "acted on"]
    node: flow.Node


class Flow(NamedTuple):
    """An expression of a routine, and where its value goes."""

    routine: flow.Routine
    source: ex.Expression
    target: RoutineVariable | Sink


class Taint:
    """The flows of one graph, and what follows from them. Each part is worked out when it is first asked for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.hidden = graph.hidden_fields
        self._read_by_rule: dict[flow.Routine, list[ex.Field]] = {}

    def secrets_read(self, *roots: ex.Expression) -> dict[ex.Field, ex.Expression]:
        """The hidden fields that expressions read, each with the first read or call of a rule that leads to it."""
        found: dict[ex.Field, ex.Expression] = {}
        for part in self._inputs(*roots):
            for field in [part.field] if isinstance(part, ex.Read) else self._read_by(part.rule):
                found.setdefault(field, part)
        return found

    def secrets_in(self, routine: flow.Routine, variable: ex.Variable) -> set[ex.Field]:
        """The hidden fields that a variable of a phase or effect may depend on."""
        return self._secrets.get((routine, variable), set())

    def sinks(self, routine: flow.Routine, variable: ex.Variable) -> list[Sink]:
        """Where the value of a variable may end, itself or as a copy in other variables."""
        holders = [(routine, variable)]
        found: list[Sink] = []
        for holder in holders:  # It grows on the way.
            for target in self._targets.get(holder, ()):
                if isinstance(target, Sink):
                    found.append(target)
                elif target not in holders:
                    holders.append(target)
        return found

    def taints_refusal(self, routine: flow.Routine, ask: flow.Ask, failed: flow.HeadLine) -> bool:
        """Whether a head, up to the line that failed, names a variable that may hold a secret. Who is asked is none."""
        head = next(action.head for action in ask.actions if any(line is failed for line in action.head))
        last = next(at for at, line in enumerate(head) if line is failed)
        named = {each for line in head[: last + 1] for root in expressions_of(line) for each in free_variables(root)}
        if isinstance(ask.player, ex.Local):
            named.discard(ask.player.variable)
        return any(self.secrets_in(routine, variable) for variable in named)

    def _inputs(self, *roots: ex.Expression) -> Iterator[ex.Read | ex.Apply]:
        """The reads of secrets and the calls of rules in some expressions, from left to right."""
        pending = list(reversed(roots))
        while pending:
            part = pending.pop()
            if isinstance(part, ex.Apply) or (isinstance(part, ex.Read) and part.field in self.hidden):
                yield part
            pending += reversed(children(size_of_field(part) or part))

    def _read_by(self, rule: flow.Routine) -> list[ex.Field]:
        if rule not in self._read_by_rule:
            roots = (root for each in reachable([rule]) for node in each.nodes for root in expressions_of(node))
            fields = (part.field for part in self._inputs(*roots) if isinstance(part, ex.Read))
            self._read_by_rule[rule] = list(dict.fromkeys(fields))
        return self._read_by_rule[rule]

    @cached_property
    def _flows(self) -> list[Flow]:
        routines = [routine for routine in self.graph.routines if routine.role != "rule"]
        return [Flow(each, *pair) for each in routines for node in each.nodes for pair in self._flows_of(each, node)]

    def _flows_of(
        self, routine: flow.Routine, node: flow.Node
    ) -> Iterator[tuple[ex.Expression, RoutineVariable | Sink]]:
        acted_on = Sink("acted on", node)
        match node:
            case flow.Assign(place, value):
                if isinstance(place, ex.Local):
                    yield value, (routine, place.variable)
                elif place.field in self.hidden:
                    yield value, Sink("hidden", node)
                else:
                    yield from ((value, Sink("public", node)), (value, acted_on), (place, acted_on))
            case flow.Branch(condition):
                yield condition, acted_on
            case flow.Iterate(cursor, source):
                yield from ((source, (routine, cursor)), (source, acted_on))
            case flow.Advance(cursor, variable):
                yield ex.Local(cursor, type=cursor.type, span=node.span), (routine, variable)
            case flow.Call(callee, arguments):
                for parameter, argument in zip(callee.parameters, arguments, strict=True):
                    yield argument, (callee, parameter)
                    if not _copied(argument):
                        yield argument, acted_on
            case flow.Say(message, audience):
                told = Sink("hidden" if audience else "public", node)
                yield from ((part, told) for part in message if not isinstance(part, str))
            case flow.Pass() | flow.Return() | flow.Chance() | flow.Reveal() | flow.End() | flow.Ask():
                pass
            case _:
                assert_never(node)

    @cached_property
    def _secrets(self) -> dict[RoutineVariable, set[ex.Field]]:
        secrets: dict[RoutineVariable, set[ex.Field]] = defaultdict(set)
        dependents: dict[RoutineVariable, list[RoutineVariable]] = defaultdict(list)
        for routine, source, target in self._flows:
            if not isinstance(target, Sink):
                secrets[target].update(self.secrets_read(source))
                for variable in free_variables(source):
                    dependents[routine, variable].append(target)
        pending = list(secrets)
        while pending:
            holder = pending.pop()
            for target in dependents[holder]:
                if not secrets[holder] <= secrets[target]:
                    secrets[target] |= secrets[holder]
                    pending.append(target)
        return secrets

    @cached_property
    def _targets(self) -> dict[RoutineVariable, list[RoutineVariable | Sink]]:
        targets: dict[RoutineVariable, list[RoutineVariable | Sink]] = defaultdict(list)
        for routine, source, target in self._flows:
            # A value is stored only if it is copied, but to name it is enough to say it or to act on it.
            named = isinstance(target, Sink) and (target.kind == "acted on" or isinstance(target.node, flow.Say))
            for variable in free_variables(source) if named else _copied(source):
                targets[routine, variable].append(target)
        return targets


@lru_cache(maxsize=8)
def taint_of(graph: Graph) -> Taint:
    return Taint(graph)


def size_of_field(expression: ex.Expression) -> ex.Read | None:
    """The read of a field's collection, if the expression asks only how large that is, which all may know."""
    match expression:
        case ex.Operation(ex.Op.COUNT | ex.Op.PRESENT, (ex.Read(type=CollectionType()) as whole,)):
            return whole
    return None


def _copied(expression: ex.Expression) -> list[ex.Variable]:
    """The variables whose values are themselves the result, or items of it."""
    match expression:
        case ex.Local(variable):
            return [variable]
        case ex.Operation(op, operands):
            return [variable for each in operands for variable in _copied(each)] if op in _COPYING else []
        case ex.Constant() | ex.Read() | ex.Lookup() | ex.Apply() | ex.Comprehension() | ex.Region() | ex.Failure():
            return []
        case _:
            assert_never(expression)
