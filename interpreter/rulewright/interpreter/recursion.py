"""The limits on routines that call themselves, and the errors for passing them."""

import sys

from attrs import evolve

from rulewright.diagnostics import Problem, Span
from rulewright.graph.flow import MAX_CALLS, Routine
from rulewright.graph.values import show_briefly
from rulewright.interpreter.closures import EvalError, Frame

WORK_OF_A_CALL = 24
"""The work of counting a call, on top of making it."""

_PYTHON_FRAMES = 12_000
"""Enough for several rules in one circle to reach their limits."""


def make_room() -> None:
    """Lets Python's stack hold the calls of recursive rules, each of which takes several of its frames."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _PYTHON_FRAMES))


def too_deep(routine: Routine, arguments: Frame, span: Span) -> EvalError:
    """The error for one call too many."""
    most = MAX_CALLS[routine.role]
    message = f"`{routine.name}` is called while {most} calls of it are in progress, which is the limit"
    values = ", ".join(f"{each.name} = {show_briefly(arguments[each.slot], each.type)}" for each in routine.parameters)
    hint = "does it ever stop calling itself? For something that goes on for long, use a loop"
    return EvalError(
        Problem("too-many-calls", message, span, hint, notes=(f"in this call, {values}",) if values else ())
    )


def out_of_stack(rule: Routine, span: Span) -> EvalError:
    message = f"`{rule.name}` and the rules that it calls are nested too deeply in one another"
    return EvalError(Problem("too-many-calls", message, span, "do they ever stop calling one another?"))


def blamed_on(routine: Routine, error: EvalError) -> EvalError:
    """An error within a recursive routine, which names it as the likely cause if the work ran out."""
    if error.problem.code != "too-much-work" or error.problem.hint:
        return error
    hint = f"`{routine.name}` calls itself; if each call makes several more, their number soon explodes"
    return EvalError(evolve(error.problem, hint=hint))
