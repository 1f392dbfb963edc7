"""The one count of work, from which every budget and estimate is made.

Work is counted and never timed, so that a verdict, a default or a move is the same on every machine. A unit is about
one operation of the interpreter.
"""

from math import inf

from rulewright.graph.flow import Routine
from rulewright.graph.game import Graph
from rulewright.interpreter import Machine, Position, Tracer

NANOSECOND = 1 / 64
SECOND = 1e9 * NANOSECOND
"""The work that a nominal core does in that time."""
PASSES_IN_A_NANOSECOND = 2
"""Of a game's loops, in native code. Games were measured at from 1 to 7."""

# What a step costs besides its rules, and each move or outcome that it lists.
_STEP_WORK = 400
_MOVE_WORK = 25
_OUTCOME_WORK = 8


class OutOfWork(Exception):
    """The end of the work that a counter allows."""


class WorkCounter:
    """The work done so far, and a limit on it. The limit is looked at between steps, each of which has its own."""

    def __init__(self, limit: float = inf) -> None:
        self.spent: float = 0
        self.limit = limit

    def allow(self, more: float) -> None:
        self.limit = self.spent + more

    def spend(self, work: float) -> None:
        """Counts some work. Raises `OutOfWork` once the limit is passed."""
        self.spent += work
        if self.spent > self.limit:
            raise OutOfWork

    def check(self) -> None:
        self.spend(0)


class MeteredMachine(Machine):
    """An interpreter that counts its work, and raises `OutOfWork` rather than begin a step past the limit."""

    def __init__(self, graph: Graph, tracer: Tracer | None, budget: WorkCounter) -> None:
        super().__init__(graph, tracer)
        self.budget = budget

    def start(self, position: Position | None = None, routine: Routine | None = None) -> Position:
        self.charge()
        return self._listed(super().start(position, routine))

    def play(self, position: Position, text: str) -> Position:
        self.charge()
        return self._listed(super().play(position, text))

    def charge(self) -> None:
        """Pays for what has run since the last time. Call it before anything else that resets the meter."""
        meter = self.evaluator.meter
        self.budget.spent += meter.allowance - meter.work
        meter.reset()
        self.budget.check()

    def _listed(self, position: Position) -> Position:
        meter = self.evaluator.meter
        self.budget.spent += meter.allowance - meter.work
        listing = (_MOVE_WORK if position.seat else _OUTCOME_WORK) * len(position.steps or ())
        self.budget.spent += _STEP_WORK + len(self.graph.fields) + listing
        meter.reset()
        return position
