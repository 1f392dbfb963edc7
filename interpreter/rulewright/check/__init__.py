"""A file's verdict: its problems, scenarios, playouts and coverage."""

from rulewright.check.checker import static_problems
from rulewright.check.writing import write_scenario

__all__ = ["static_problems", "write_scenario"]
