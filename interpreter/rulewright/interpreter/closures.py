"""The types that compiled expressions share: state and frame, errors, the meter of work, and the tracer."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from rulewright.diagnostics import Problem, Span
from rulewright.graph.expressions import Expression, Local, Read
from rulewright.graph.flow import MAX_PASSES, Assign, Routine
from rulewright.graph.types import Value
from rulewright.graph.values import show_briefly
from rulewright.graph.walk import free_variables

State = Any
"""An instance of the attrs class made for a game's fields."""

Frame = list[Value]
"""A routine's variables, by slot."""

Closure = Callable[[State, Frame], Value]

MAX_WORK = 50_000_000


@frozen
class Tracer:
    """Callbacks that watch the interpreter. One that is None costs nothing."""

    on_node: Callable[[Routine, int, State, Frame], None] | None = None
    """Before each node runs, those of rules too."""
    on_write: Callable[[Assign, State], None] | None = None
    """After each assignment to a field."""
    on_read: Callable[[Read, Value], None] | None = None
    """Before a field is read, with its first key. Taking only the size of a collection is no read."""
    on_recursion: Callable[[Routine, bool], None] | None = None
    """Before and after each call of a recursive rule, with whether it begins. It runs within a node of its caller."""


class EvalError(Exception):
    """A failure of the rules while playing."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class OperationError(Exception):
    """The failure of one operation. Its closure, which knows the place in the file, makes an `EvalError` of it."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


def fault(code: str, message: str, expression: Expression, frame: Frame) -> EvalError:
    """An error at an expression, with the values of the locals that it names."""
    named = sorted((variable for variable in free_variables(expression) if variable.name), key=lambda v: v.slot)
    values = ", ".join(f"{each.name} = {show_briefly(frame[each.slot], each.type)}" for each in named)
    notes = (f"where {values}",) if values and not isinstance(expression, Local) else ()
    return EvalError(Problem(code, message, expression.span, notes=notes))


class Meter:
    """The work that may still be done before the next step of the game. A unit of work is about one operation."""

    __slots__ = ("allowance", "passes", "scope", "work")

    def __init__(self, allowance: int = MAX_WORK, scope: str = "in one step") -> None:
        self.allowance = allowance
        self.scope = scope
        self.reset()

    def reset(self) -> None:
        self.work = self.allowance
        self.passes = MAX_PASSES

    def spend(self, work: int, span: Span) -> None:
        self.work -= work
        if self.work < 0:
            raise self.exhausted(span)

    def exhausted(self, span: Span) -> EvalError:
        message = f"this takes too much work: more than {self.allowance:,} operations {self.scope}"
        return EvalError(Problem("too-much-work", message, span))

    def count_pass(self, span: Span) -> None:
        self.passes -= 1
        if self.passes <= 0:
            message = "a million passes of loops went by with no decision or chance step"
            raise EvalError(Problem("endless-loop", message, span, hint="does this loop ever end?"))
