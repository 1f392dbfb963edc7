"""The checker: static problems, lints, scenarios, random games and coverage."""

from rulewright.check.checker import static_problems
from rulewright.session.scenarios import write_scenario

__all__ = ["static_problems", "write_scenario"]
