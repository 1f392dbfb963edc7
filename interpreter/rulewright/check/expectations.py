"""Why an `expect` does not hold, with the values involved."""

from collections import Counter
from contextlib import suppress

from attrs import evolve, frozen

from rulewright.analysis import Query, Scope
from rulewright.diagnostics import RulesError, Span
from rulewright.graph.types import BOOL, CollectionType, Type, Value
from rulewright.graph.values import each_copy, show_briefly
from rulewright.interpreter import EvalError, Position
from rulewright.interpreter.queries import answer
from rulewright.runtime.work import MeteredMachine
from rulewright.syntax import tree

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_HARD_TO_COMPARE = 6  # Items in a collection.
_MAX_FACTS = 6


@frozen
class _TypedValue:
    value: Value
    type: Type


@frozen
class Expectations:
    """Evaluates and explains conditions in one position."""

    scope: Scope
    machine: MeteredMachine
    position: Position

    def answer(self, query: Query) -> Value:
        self.machine.charge()
        return answer(self.machine, self.position, query.rule, query.needs)

    def explain(self, condition: tree.Expression) -> tuple[Span, str]:
        """The part of a condition that fails, and what was found instead."""
        while isinstance(condition, tree.Binary) and condition.operator == "and":
            condition = condition.right if self._holds(condition.left) else condition.left
        facts: list[str] = []
        # A part that cannot be evaluated alone goes unexplained.
        with suppress(RulesError, EvalError):
            facts = list(dict.fromkeys(self._facts(condition)))[:_MAX_FACTS]
        return condition.span, f"expected `{condition.span.brief}`, but {' and '.join(facts) or 'that does not hold'}"

    def _holds(self, condition: tree.Expression) -> bool:
        return bool(self.answer(self.scope.query(condition, in_scenario=True, as_condition=True)))

    def _find(self, node: tree.Expression, hint: Type | None = None) -> _TypedValue:
        query = self.scope.query(node, in_scenario=True, hint=hint)
        assert query.rule.result is not None
        return _TypedValue(self.answer(query), query.rule.result)

    def _facts(self, node: tree.Expression) -> list[str]:
        """What makes a condition true or false, whichever it is."""
        match node:
            case tree.Binary("and" | "or" as operator, left, right):
                holds = self._holds(left)
                if holds == (operator == "or"):
                    return self._facts(left)
                return [*(self._facts(left) if self._holds(right) == holds else ()), *self._facts(right)]
            case tree.Binary(operator, left, right) if operator in _COMPARISONS:
                return self._sides(node)
            case tree.Unary("not", operand):
                return self._facts(operand)
            case tree.Unary("is none" | "is not none", operand):
                return _stated(operand, self._find(operand))
            case tree.Conditional(condition, then, otherwise):
                return [*self._facts(condition), *self._facts(then if self._holds(condition) else otherwise)]
            case tree.Call(tree.Name("all" | "any" as name), [tree.Comprehension() as each]):
                if self._holds(node) == (name == "any"):
                    return [self._deciding_case(each, name == "any")]
        return _stated(node, self._find(node))

    def _sides(self, node: tree.Binary) -> list[str]:
        try:
            left = self._find(node.left)
            right = self._find(node.right, left.type)
        except RulesError:
            # The left side takes its type from the right one.
            right = self._find(node.right)
            left = self._find(node.left, right.type)
        return [*_stated(node.left, left), *_stated(node.right, right), *_differences(left, right)]

    def _deciding_case(self, each: tree.Comprehension, truth: bool) -> str:
        *outer, inner = each.clauses
        span = each.span
        test = each.element if truth else tree.Unary("not", each.element, span=span)
        test = tree.Binary("and", inner.condition, test, span=span) if inner.condition else test
        clauses = (*outer, evolve(inner, condition=test))
        values = []
        for variable in (clause.variable for clause in clauses):
            cases = evolve(each, bracket="", element=variable, clauses=clauses, copies=None)
            found = self._find(tree.Call(tree.Name("first", span=span), (cases,), span=span))
            values.append(f"{variable.name} = {show_briefly(found.value, found.type)}")
        return f"`{each.element.span.brief}` is {show_briefly(truth, BOOL)} for {', '.join(values)}"


def _stated(node: tree.Expression, found: _TypedValue) -> list[str]:
    """A sentence that gives the value, unless it is written out already."""
    text, shown = node.span.brief, show_briefly(found.value, found.type)
    return [] if text.strip('"') == shown else [f"`{text}` is {shown}"]


def _differences(left: _TypedValue, right: _TypedValue) -> list[str]:
    if not isinstance(left.type, CollectionType) or not isinstance(right.type, CollectionType):
        return []
    if max(len(left.value), len(right.value)) < _HARD_TO_COMPARE or isinstance(left.type.item, CollectionType):
        return []
    ours, theirs = Counter[Value](left.value), Counter[Value](right.value)
    extras = {"left": (ours - theirs, left.type.item), "right": (theirs - ours, right.type.item)}
    return [
        f"only the {side} has {', '.join(show_briefly(each, item) for each in each_copy(dict(extra)))}"
        for side, (extra, item) in extras.items()
        if 0 < extra.total() <= _HARD_TO_COMPARE
    ]
