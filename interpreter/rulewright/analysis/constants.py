"""Constant expressions, worked out by the interpreter's own evaluator."""

from collections.abc import Callable

from rulewright.analysis.builder import Variables
from rulewright.analysis.errors import CompileError, error
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Apply, Constant, Expression, Local, Read, Variable
from rulewright.graph.flow import MAX_PASSES
from rulewright.graph.types import Value
from rulewright.graph.walk import descendants, free_variables
from rulewright.interpreter import EvalError, Meter
from rulewright.interpreter.evaluator import Evaluator

MAX_CONSTANT_WORK = 20_000_000


def reads_state(part: Expression) -> bool:
    """Whether this very node reads state, or calls a rule that does."""
    return isinstance(part, Read) or (isinstance(part, Apply) and bool(summary(part.rule).reads))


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
            except EvalError as fault:
                raise CompileError(fault.problem) from None

        return value
