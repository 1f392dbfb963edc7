"""The reference executor: expressions as closures, and a machine that runs the graph from step to step."""

from rulewright.interpreter.closures import Closure, EvalError, Frame, Meter, State, Tracer
from rulewright.interpreter.machine import Machine
from rulewright.interpreter.position import Event, Position, Standings

__all__ = [
    "Closure",
    "EvalError",
    "Event",
    "Frame",
    "Machine",
    "Meter",
    "Position",
    "Standings",
    "State",
    "Tracer",
]
