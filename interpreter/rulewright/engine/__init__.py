"""The interpreter: positions, moves, refusals, and what each player observes."""

from rulewright.engine.machine import Machine
from rulewright.engine.position import Event, Position, Standings

__all__ = ["Event", "Machine", "Position", "Standings"]
