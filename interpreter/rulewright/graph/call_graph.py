"""Questions about a whole graph."""

from collections.abc import Iterable, Iterator

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, TextType, Type, Value, required
from rulewright.graph.walk import callees, descendants, expressions_of


def reachable(roots: Iterable[flow.Routine]) -> list[flow.Routine]:
    """The roots and all that they call, each after those that it calls."""
    ordered: dict[flow.Routine, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        routine, expanded = pending.pop()
        if expanded:
            ordered[routine] = None
        elif routine not in ordered:
            pending += [(routine, True), *((callee, False) for callee in reversed(callees(routine)))]
    return list(ordered)


def parts_of(routines: Iterable[flow.Routine]) -> Iterator[ex.Expression]:
    """Every expression in some routines, at any depth."""
    for routine in routines:
        for node in routine.nodes:
            for root in expressions_of(node):
                yield from descendants(root)


def fields_read(rule: flow.Routine) -> set[ex.Field]:
    return {part.field for part in parts_of(reachable([rule])) if isinstance(part, ex.Read)}


def may_never_end(expression: ex.Expression) -> bool:
    """Whether it calls a rule that has a `while` or an endless `repeat`."""
    called = reachable(part.rule for part in descendants(expression) if isinstance(part, ex.Apply))
    return any(isinstance(node, flow.Pass) for rule in called for node in rule.nodes)


def holds_text(type: Type) -> bool:
    return holds_text(type.item) if isinstance(type, CollectionType) else isinstance(required(type), TextType)


def _checks(graph: Graph) -> list[ex.Expression]:
    return [part for invariant in graph.invariants for part in descendants(invariant.check.condition)]


def in_use(graph: Graph) -> list[flow.Routine]:
    """Every routine that playing or judging a game can run, each after those that it calls."""
    checked = [part.rule for part in _checks(graph) if isinstance(part, ex.Apply)]
    viewers = [secret.viewers for secret in graph.secrets]
    return reachable([*checked, *viewers, *graph.rank, *graph.guide, *graph.measures, graph.main])


def texts_of(graph: Graph) -> list[str]:
    """Every text that an expression can give, in order."""
    pending: list[Value] = [field.initial for field in graph.fields if holds_text(field.type)]
    for part in (*_checks(graph), *parts_of(in_use(graph))):
        if isinstance(part, ex.Constant | ex.Lookup) and holds_text(part.type):
            pending.append(part.value if isinstance(part, ex.Constant) else part.table.values)
    texts = set()
    while pending:
        if isinstance(value := pending.pop(), str):
            texts.add(value)
        elif value is not None:
            pending += value
    return sorted(texts)
