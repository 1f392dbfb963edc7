"""Running a game, on either executor: histories, observations, simulators and the count of their work.

This is the only package that imports `native`.
"""

from rulewright.runtime.history import History

__all__ = ["History"]
