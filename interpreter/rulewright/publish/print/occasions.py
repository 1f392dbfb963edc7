"""The occasions on which a node can run, as far as the constants of the rules tell.

    phase main:
        for age in 1..3:
            if age > 1: deal(age)        # `deal` runs on two occasions: with 2, and with 3

It knows a variable that is a parameter, goes through a constant collection, or is given one constant value. It knows
nothing of the state, of choices or of chance.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, product
from typing import Final, NamedTuple

from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive, reachable, summary
from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.dependence import control_dependence
from rulewright.graph.expressions import Expression, Local, Variable
from rulewright.graph.game import Graph
from rulewright.graph.search import reached
from rulewright.graph.types import Value, values_of
from rulewright.graph.values import each_copy
from rulewright.graph.walk import free_variables, returned, successors
from rulewright.interpreter import EvalError, Machine

UNKNOWN: Final = object()
_MAX_OCCASIONS = 2_000

Known = dict[Variable, Value]


class Occasion(NamedTuple):
    """The variables that are known. It is `optional` if it may not come about, and `endless` if it may recur."""

    known: Known
    optional: bool = False
    endless: bool = False


class Binding(NamedTuple):
    """What gives a variable a value: an expression, or one of its items."""

    value: Expression
    is_item: bool


class Occasions:
    """Those of one game's effects and phases."""

    def __init__(self, graph: Graph, machine: Machine) -> None:
        self._main, self._evaluator = graph.main, machine.evaluator
        self.routines = [each for each in reachable([graph.main]) if each.role != "rule"]
        self.callers: dict[flow.Routine, list[tuple[flow.Routine, int, flow.Call]]] = defaultdict(list)
        self.givers: dict[tuple[flow.Routine, Variable | None], list[flow.Call]] = defaultdict(list)
        """The calls whose values a variable takes."""
        for routine in self.routines:
            for at, node in enumerate(routine.nodes):
                if isinstance(node, flow.Call):
                    self.callers[node.routine].append((routine, at, node))
                    self.givers[routine, node.result].append(node)
        self.definitions = cache(_definitions)
        self._flow, self._forks = cache(ControlFlow), cache(control_dependence)
        self._closure, self._entries = cache(self._evaluator.expression), cache(self._find_entries)

    def of(self, routine: flow.Routine, at: int) -> list[Occasion]:
        """Too many to list are one, on which nothing is known."""
        loops = sorted((top for top, body in self._flow(routine).loops.items() if at in body))
        passes = (each for entry in self._entries(routine) for each in self._passes(routine, loops, entry))
        found = list(islice(passes, _MAX_OCCASIONS + 1))
        if len(found) > _MAX_OCCASIONS:
            return [Occasion({}, True, True)]
        forks = [routine.nodes[fork] for fork, dependents in self._forks(routine).items() if at in dependents]
        return [
            each._replace(optional=each.optional or any(self._is_open(routine, fork, each.known) for fork in forks))
            for each in found
            if self._reaches(routine, at, each.known)
        ]

    def recur_together(self, routine: flow.Routine, one: int, other: int) -> bool:
        """Whether two nodes are in the same loops, or the other only in further ones over constants."""
        further = [top for top, body in self._flow(routine).loops.items() if other in body and one not in body]
        return not any(each.endless for each in islice(self._passes(routine, sorted(further), Occasion({})), 1))

    def value(self, routine: flow.Routine, expression: Expression, known: Known) -> Value:
        """An expression's value, or `UNKNOWN`."""
        frame: list[Value] = [None] * len(routine.variables)
        for variable in free_variables(expression):
            frame[variable.slot] = known.get(variable, UNKNOWN)
            if variable not in known and (given := self.only_value(routine, variable)):
                frame[variable.slot] = self.value(routine, given, known)
            elif variable not in known and (call := self._only_call(routine, variable)):
                frame[variable.slot] = self.value(
                    call.routine, returned(call.routine)[0], self._passed(routine, call, known)
                )
        if summary(expression).reads or any(each is UNKNOWN for each in frame):
            return UNKNOWN
        self._evaluator.meter.reset()
        try:
            return self._closure(expression)(None, frame)
        except EvalError:
            return UNKNOWN

    def only_value(self, routine: flow.Routine, variable: Variable) -> Expression | None:
        """The expression of a variable that never has another."""
        match self.definitions(routine).get(variable):
            case [Binding(value, False)]:
                return value
        return None

    def _only_call(self, routine: flow.Routine, variable: Variable) -> flow.Call | None:
        """The call whose value a variable takes, if that comes from a single `return`."""
        match self.givers[routine, variable]:
            case [call] if not is_recursive(call.routine) and len(returned(call.routine)) == 1:
                return call
        return None

    def _passed(self, caller: flow.Routine, call: flow.Call, known: Known) -> Known:
        values = (self.value(caller, argument, known) for argument in call.arguments)
        passed = zip(call.routine.parameters, values, strict=True)
        return {name: value for name, value in passed if value is not UNKNOWN}

    def possibilities(self, routine: flow.Routine, roots: Sequence[Expression], known: Known) -> Iterator[Known]:
        """What is known, with each value that the other variables of some expressions can take; none if too many."""
        unknown: dict[Variable, Sequence[Value]] = {}
        pending = [variable for root in roots for variable in free_variables(root)]
        while pending:
            if (variable := pending.pop()) in known or variable in unknown:
                continue
            given = self.only_value(routine, variable)
            if given and not summary(given).reads:
                pending += free_variables(given)
            elif (
                not self._only_call(routine, variable)
                or self.value(routine, variable.at(routine.span), known) is UNKNOWN
            ):
                unknown[variable] = self._range(routine, variable, known)
        combinations = list(islice(product(*unknown.values()), _MAX_OCCASIONS + 1))
        if len(combinations) <= _MAX_OCCASIONS:
            yield from (known | dict(zip(unknown, values, strict=True)) for values in combinations)

    def _range(self, routine: flow.Routine, variable: Variable, known: Known) -> Sequence[Value]:
        match self.definitions(routine).get(variable):
            case [Binding(source, True)] if (items := self.value(routine, source, known)) is not UNKNOWN:
                return list(items)
        return values_of(variable.type) or ()

    def _find_entries(self, routine: flow.Routine) -> list[Occasion]:
        if is_recursive(routine):
            return [Occasion({}, True, True)]
        found = [Occasion({})] if routine is self._main else []
        for caller, at, call in self.callers[routine]:
            found += (each._replace(known=self._passed(caller, call, each.known)) for each in self.of(caller, at))
        return found

    def _passes(self, routine: flow.Routine, loops: list[int], outer: Occasion) -> Iterator[Occasion]:
        """An occasion for each pass of some nested loops."""
        if not loops:
            yield outer
            return
        top, items = routine.nodes[loops[0]], UNKNOWN
        if isinstance(top, flow.Advance):
            items = self.value(routine, self.definitions(routine)[top.variable][0].value, outer.known)
        if isinstance(top, flow.Advance) and items is not UNKNOWN:
            for item in each_copy(items):
                yield from self._passes(routine, loops[1:], outer._replace(known=outer.known | {top.variable: item}))
        else:
            yield from self._passes(routine, loops[1:], outer._replace(endless=True))

    def _is_open(self, routine: flow.Routine, fork: flow.Node, known: Known) -> bool:
        if isinstance(fork, flow.Branch):
            return self.value(routine, fork.condition, known) is UNKNOWN
        return isinstance(fork, flow.Ask)

    def _reaches(self, routine: flow.Routine, goal: int, known: Known) -> bool:
        def onward(at: int) -> Sequence[int]:
            node = routine.nodes[at]
            holds = self.value(routine, node.condition, known) if isinstance(node, flow.Branch) else UNKNOWN
            return successors(node) if holds is UNKNOWN else [successors(node)[not holds]]

        return goal in reached([0], onward)


def _definitions(routine: flow.Routine) -> dict[Variable, list[Binding]]:
    """Those of each variable but the parameters."""
    found: dict[Variable, list[Binding]] = {}
    sources = {node.cursor: node.source for node in routine.nodes if isinstance(node, flow.Iterate)}
    for node in (*routine.nodes, *(line for action in routine.actions for line in action.head)):
        match node:
            case flow.Assign(Local(variable), value) | flow.Bind(variable, value):
                found.setdefault(variable, []).append(Binding(value, False))
            case flow.Chance(variable, source) | flow.Choose(variable, source):
                found.setdefault(variable, []).append(Binding(source, True))
            case flow.Advance(cursor, variable):
                found.setdefault(variable, []).append(Binding(sources[cursor], True))
    return found
