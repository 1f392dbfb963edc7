"""Compile-time evaluation, by the interpreter's own evaluator: constants, inlining and constant folding.

Small rules are inlined, and what reads no state becomes a constant or a table.
"""

from collections.abc import Callable
from math import prod

from attrs import evolve

from rulewright.analysis.builder import Variables
from rulewright.analysis.conversions import widest
from rulewright.analysis.errors import CompileError, error
from rulewright.graph import expressions as ex
from rulewright.graph.call_graph import is_defined, is_recursive, summary
from rulewright.graph.expressions import Apply, Axis, Constant, Expression, Local, Op, Operation, Read, Variable
from rulewright.graph.flow import MAX_PASSES
from rulewright.graph.parts import may_be_placements
from rulewright.graph.types import MAX_MEMBERS, IntType, MemberType, Type, Value, is_pile, values_of
from rulewright.graph.values import axis_keys
from rulewright.graph.walk import (
    N,
    bound_variables,
    children,
    descendants,
    free_variables,
    map_children,
    map_expressions,
    weight,
)
from rulewright.interpreter import Closure, EvalError, Frame, Meter
from rulewright.interpreter.evaluator import Evaluator

MAX_CONSTANT_WORK = 20_000_000
_MAX_INLINED = 40  # Nodes in a rule.
_MAX_ENTRIES = {1: 10_000, 2: 1_024}  # In a table of one key, or of two.
_WORK_FOR_ONE = 400_000
_WORK_IN_ALL = 4_000_000


def reads_state(part: Expression) -> bool:
    """Whether this very node reads state, or calls a rule that may."""
    if isinstance(part, Apply):
        return not is_defined(part.rule) or bool(summary(part.rule).reads)
    return isinstance(part, Read)


class Constants:
    """The evaluator of a game's constants, which share one allowance of work."""

    def __init__(self) -> None:
        self.evaluator = Evaluator(meter=Meter(MAX_CONSTANT_WORK, "in constants"))

    def function(self, variables: Variables, expression: Expression, of: Variable | None) -> Callable[[Value], Value]:
        """An expression's value, for each value of the one variable that it may name."""
        if isinstance(expression, Constant):
            return lambda _: expression.value
        free = free_variables(expression) - {of}
        locals_ = (part for part in descendants(expression) if isinstance(part, Local) and part.variable in free)
        if changing := next(filter(reads_state, descendants(expression)), None) or next(locals_, None):
            if isinstance(changing, Apply) and not is_defined(changing.rule):
                message = f"a constant is needed here, but `{changing.span.brief}` needs this very line"
                raise error("circular", message, changing.span)
            message = f"a constant is needed here, but `{changing.span.brief}` changes during the game"
            raise error("not-constant", message, changing.span)
        closure = self.evaluator.expression(expression)
        frame: list[Value] = [None] * len(variables.all)

        def value(key: Value) -> Value:
            if of:
                frame[of.slot] = key
            if self.evaluator.meter.work < 0:
                raise CompileError
            self.evaluator.meter.passes = MAX_PASSES
            try:
                return closure(None, frame)
            except EvalError as failure:
                raise CompileError(failure.problem) from None

        return value


class Simplifier:
    """Inlines and folds. An expression that fails to fold is left, to fail only if play reaches it."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.evaluator = Evaluator(meter=Meter(_WORK_FOR_ONE))
        self.work = 0
        self._inputs: dict[int, tuple[Expression, frozenset[Variable] | None]] = {}

    def node(self, node: N, variables: Variables) -> N:
        if not self.enabled:
            return node
        simplified = map_expressions(node, lambda root: self.folded(self.inlined(root, variables), variables))
        self._inputs.clear()
        return simplified

    def inlined(self, expression: Expression, variables: Variables) -> Expression:
        expression = map_children(expression, lambda child: self.inlined(child, variables))
        if not isinstance(expression, Apply) or not is_defined(expression.rule) or is_recursive(expression.rule):
            return expression
        if (body := expression.rule.formula) is None:
            return expression
        passed = dict(zip(expression.rule.parameters, expression.arguments, strict=True))
        if not all(_is_like(argument.type, parameter.type) for parameter, argument in passed.items()):
            return expression
        keys = body.keys if isinstance(body, ex.Lookup | Read) else ()
        each_used_once = [key.variable if isinstance(key, Local) else None for key in keys] == list(passed)
        if (each_used_once or all(map(_is_cheap, passed.values()))) and _worth_inlining(body):
            inlined = substituted(body, passed, variables)
            # Whatever surrounds the call speaks of it as it was written, but an error within it keeps its own place.
            return (
                evolve(inlined, span=expression.span)
                if isinstance(inlined, Constant | Local | ex.Lookup | Read)
                else inlined
            )
        return expression

    def inputs(self, expression: Expression) -> frozenset[Variable] | None:
        """The variables that an expression depends on, or None if it reads state."""
        if id(expression) not in self._inputs:
            parts = [self.inputs(child) for child in children(expression)]
            found: frozenset[Variable] | None = None
            if isinstance(expression, Local):
                found = frozenset([expression.variable])
            elif None not in parts and not reads_state(expression):
                found = frozenset().union(*filter(None, parts)).difference(bound_variables(expression))
            self._inputs[id(expression)] = (expression, found)
        return self._inputs[id(expression)][1]

    def folded(self, expression: Expression, variables: Variables) -> Expression:
        if isinstance(expression, Constant | Local):
            return expression
        # Executors go through a range, picks or placements without listing them, and change a pile where it lies.
        unlisted = isinstance(expression, Operation) and expression.op in (Op.RANGE, Op.PICKS)
        unlisted = unlisted or may_be_placements(expression.type)
        inputs = None if unlisted or is_pile(expression.type) else self.inputs(expression)
        if inputs is not None and (
            known := self.tabulated(expression, sorted(inputs, key=lambda v: v.slot), variables)
        ):
            return known
        return _pruned(map_children(expression, lambda child: self.folded(child, variables)))

    def tabulated(self, expression: Expression, inputs: list[Variable], variables: Variables) -> Expression | None:
        axes = tuple(
            each.type for each in inputs if isinstance(each.type, IntType | MemberType) and values_of(each.type)
        )
        entries, size = prod(len(axis_keys(axis)) for axis in axes), weight(expression)
        if len(axes) < len(inputs) or self.work >= _WORK_IN_ALL:
            return None
        if inputs and (entries > _MAX_ENTRIES.get(len(inputs), 0) or not _worth_a_table(expression, size)):
            return None
        meter = self.evaluator.meter
        meter.reset()
        try:
            meter.spend(entries * size, expression.span)
            closure = self.evaluator.expression(expression)
            values = _all_values(closure, [None] * len(variables.all), inputs, axes)
        except EvalError:
            return None
        finally:
            self.work += _WORK_FOR_ONE - max(meter.work, 0)
        type, span = expression.type, expression.span
        if not inputs:
            return (
                None
                if isinstance(values, tuple | dict) and len(values) > MAX_MEMBERS
                else Constant(values, type=type, span=span)
            )
        keys = tuple(variable.at(span) for variable in inputs)
        return ex.Lookup(ex.Table(span.brief, axes, type, values), keys, type=type, span=span)


def _all_values(closure: Closure, frame: Frame, inputs: list[Variable], axes: tuple[Axis, ...]) -> Value:
    if not inputs:
        return closure(None, frame)
    values = []
    for frame[inputs[0].slot] in axis_keys(axes[0]):
        values.append(_all_values(closure, frame, inputs[1:], axes[1:]))
    return tuple(values)


def _worth_inlining(body: Expression) -> bool:
    """Whether a body is small and does not sort: sorting dwarfs a call, and a rule's callers share its cache."""
    sorts = any(isinstance(part, ex.Comprehension) and part.keys for part in descendants(body))
    return not sorts and weight(body) <= _MAX_INLINED


def _worth_a_table(expression: Expression, size: int) -> bool:
    """Whether it is more than one plain operation."""
    return not isinstance(expression, Operation | ex.Lookup) or size > 1 + len(children(expression))


def _pruned(expression: Expression) -> Expression:
    """Drops the branch that a constant condition rules out."""
    match expression:
        case Operation(Op.AND | Op.OR as op, [Constant(known) as left, right]):
            return right if known is (op is Op.AND) else left
        case Operation(Op.IF, [Constant(known), then, otherwise]):
            taken = then if known else otherwise
            return taken if _is_like(taken.type, expression.type) else expression
    return expression


def _is_like(found: Type, declared: Type) -> bool:
    """Whether operations chosen for one type suit a narrower one."""
    return widest(found) == widest(declared)


def _is_cheap(argument: Expression) -> bool:
    """Whether it cannot fail, and may as well be evaluated at each use."""
    if isinstance(argument, Read | ex.Lookup):
        return all(isinstance(key, Constant | Local) for key in argument.keys)
    return isinstance(argument, Constant | Local)


def substituted(body: Expression, passed: dict[Variable, Expression], variables: Variables) -> Expression:
    renamed: dict[Variable, Variable] = {}

    def substitute(part: Expression) -> Expression:
        if isinstance(part, Local):
            return evolve(part, variable=renamed[part.variable]) if part.variable in renamed else passed[part.variable]
        renamed.update({old: variables.new(old.name, old.type) for old in bound_variables(part)})
        part = map_children(part, substitute)
        if isinstance(part, ex.Comprehension):
            return evolve(part, clauses=tuple(evolve(each, variable=renamed[each.variable]) for each in part.clauses))
        return evolve(part, variable=renamed[part.variable]) if isinstance(part, ex.Region) else part

    return substitute(body)
