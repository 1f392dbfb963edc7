"""Running a game, on either executor: histories, observations, the forward model, simulators and the count of work.

This is the only package that imports `native`.
"""

from rulewright.runtime.history import History

__all__ = ["History"]
