"""What expressions and rules mean: each becomes a closure, once, over the state and a routine's variables."""

from rulewright.evaluate.evaluator import Evaluator
from rulewright.evaluate.runtime import Closure, Fault, Frame, Meter, State

__all__ = ["Closure", "Evaluator", "Fault", "Frame", "Meter", "State"]
