"""The checker: static problems, lints, scenarios, random games and coverage."""

from rulewright.check.checker import static_problems

__all__ = ["static_problems"]
