"""The names under which `lines` imports `shifts`."""

from rulewright.native.lower.shifts import LaneTable as Column
from rulewright.native.lower.shifts import preimage

__all__ = ["Column", "preimage"]
