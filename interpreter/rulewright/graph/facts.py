"""Facts: what the rules themselves work out from a state. They are the terms in which a game's author thinks of it.

The keys of `rank`, `guide` and `team` are always facts, a sum term by term. So, cheapest first while they fit in a
budget, are the other rules and the conditions of `if`, where those depend on at most a player and one small value.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import prod, sqrt
from typing import NamedTuple

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive, parts_of, reachable, summary
from rulewright.graph.game import Graph
from rulewright.graph.texts import holds_text
from rulewright.graph.types import INT, CollectionType, IntType, MemberType, Shape, Type, item_of, required, values_of
from rulewright.graph.walk import children, expressions_of, free_variables

MAX_FACTS = 60
_MAX_TERMS = 8
_MAX_ENTRIES, _MAX_CONDITION_ENTRIES = 256, 32
_MAX_ITEMS = 128
_BUDGET = 1_000
"""In nanoseconds, for all that are no keys."""
_OPERATIONS_IN_A_NANOSECOND = 50
"""As `_cost` counts them, which takes no account of what ends early. Games were measured at from 10 to 300."""
_PASSES = 8
"""Of a loop whose length is not known."""


class Fact(NamedTuple):
    """An expression, for each value of its `variables`, in a frame of so many `slots`. A term names its `key`."""

    name: str
    variables: tuple[ex.Variable, ...]
    expression: ex.Expression
    slots: int
    key: str = ""

    @property
    def entries(self) -> int:
        return prod(len(values_of(each.type) or ()) for each in self.variables)

    @property
    def nanoseconds(self) -> int:
        """What all its entries take in native code, roughly."""
        return int(self.entries * (1 + _cost(self.expression) / _OPERATIONS_IN_A_NANOSECOND))


@lru_cache(maxsize=8)
def facts_of(graph: Graph) -> list[Fact]:
    keys = {"rank": graph.rank, "guide": graph.guide, "team": [graph.team] if graph.team else []}
    found = [
        fact for name, rules in keys.items() for at, rule in enumerate(rules) for fact in _key(f"{name} {at}", rule)
    ]
    found = [fact for fact in found if summary(fact.expression).reads]
    left = _BUDGET
    for fact in sorted(filter(lambda fact: _is_small(fact, graph), _others(graph)), key=lambda fact: fact.nanoseconds):
        if fact.nanoseconds <= left and all(fact.expression != each.expression for each in found):
            found.append(fact)
            left -= fact.nanoseconds
    return found[:MAX_FACTS]


def _whole(name: str, rule: flow.Routine) -> Fact:
    assert rule.result
    call = ex.Apply(rule, tuple(each.at(rule.span) for each in rule.parameters), type=rule.result, span=rule.span)
    return Fact(name, rule.parameters, rule.formula or call, len(rule.variables))


def _key(name: str, rule: flow.Routine) -> list[Fact]:
    whole = _whole(name, rule)
    if len(terms := _terms(whole.expression)) > _MAX_TERMS:
        terms = [whole.expression]
    return [whole._replace(name=f"{name}.{at}", expression=term, key=name) for at, term in enumerate(terms)]


def _terms(total: ex.Expression) -> list[ex.Expression]:
    match total:
        case ex.Operation(ex.Op.ADD, (left, right)):
            return _terms(left) + _terms(right)
        case ex.Operation(ex.Op.SUBTRACT, (left, right)):
            zero = ex.Constant(0, type=IntType(0, 0), span=total.span)
            return [*_terms(left), ex.Operation(ex.Op.SUBTRACT, (zero, right), type=INT, span=total.span)]
    return [total]


def _others(graph: Graph) -> Iterator[Fact]:
    keys, used = (
        {*graph.rank, *graph.guide_keys, *graph.terms},
        set(reachable([graph.main, *graph.rank, *graph.guide_keys])),
    )
    for rule in graph.routines:
        # Only the texts of the rules in use have numbers.
        is_numbered = rule in used or not any(holds_text(each.type) for each in parts_of(reachable([rule])))
        if rule.role == "rule" and rule.counted and rule not in keys and is_numbered:
            yield _whole(rule.name, rule)
    for routine in reachable([graph.main]):
        conditions = [node.condition for node in routine.nodes if isinstance(node, flow.Branch)]
        for at, condition in enumerate(conditions if routine.role != "rule" else []):
            variables = tuple(sorted(free_variables(condition), key=lambda each: each.slot))
            fact = Fact(f"{routine.name} if {at}", variables, condition, len(routine.variables))
            if fact.entries <= _MAX_CONDITION_ENTRIES:
                yield fact


def _is_small(fact: Fact, graph: Graph) -> bool:
    types, result, effects = [each.type for each in fact.variables], fact.expression.type, summary(fact.expression)
    if not effects.reads or effects.may_never_end or isinstance(fact.expression, ex.Read):
        return False
    if not all(isinstance(each, MemberType | IntType) for each in types) or not 0 < fact.entries <= _MAX_ENTRIES:
        return False
    others = len(types) - (MemberType(graph.seats) in types)
    if isinstance(result, CollectionType):
        return not others and result.shape is not Shape.LIST and 0 < _count(result.item) <= _MAX_ITEMS // 2
    return others <= 1 and (isinstance(required(result), IntType) or 0 < _count(result) <= _MAX_ITEMS)


def _count(type: Type) -> int:
    return len(values_of(type) or ())


def _cost(expression: ex.Expression) -> float:
    """Native code tests many items at once, so a loop counts as the square root of the items that it could have."""

    def passes(sources: Sequence[ex.Expression]) -> float:
        return prod(sqrt(min(_count(item_of(each.type)) or _PASSES, _MAX_ENTRIES)) for each in sources)

    parts = sum(map(_cost, children(expression)))
    match expression:
        case ex.Comprehension(_, clauses):
            return parts * passes([each.source for each in clauses])
        case ex.Region(_, within):
            return parts * passes([within])
        case ex.Apply(rule):
            return parts + _rule_cost(rule)
    return 1 + parts


@lru_cache(maxsize=1024)
def _rule_cost(rule: flow.Routine) -> float:
    if is_recursive(rule):
        return _BUDGET * _OPERATIONS_IN_A_NANOSECOND
    once = sum(_cost(root) for node in rule.nodes for root in expressions_of(node))
    return once * (_PASSES if any(isinstance(node, flow.Advance | flow.Pass) for node in rule.nodes) else 1)
