"""Work is counted, never timed, so that a file gets the same verdict on every machine."""

from rulewright.graph.flow import Routine
from rulewright.graph.game import Graph
from rulewright.interpreter import Machine, Position
from rulewright.interpreter.evaluator import Watcher

# What a step costs besides its rules, and each move or outcome that it lists.
_STEP_WORK = 400
_MOVE_WORK = 25
_OUTCOME_WORK = 8


class Exhausted(Exception):
    """The work that was allowed is done."""


class Budget:
    """A unit of work is about one operation. The limit is looked at between steps, each of which has its own."""

    def __init__(self, limit: int) -> None:
        self.spent = 0
        self.limit = limit

    def allow(self, more: int) -> None:
        self.limit = self.spent + more

    def check(self) -> None:
        if self.spent > self.limit:
            raise Exhausted


class MeteredMachine(Machine):
    """Raises `Exhausted` rather than begin a step that the budget does not cover."""

    def __init__(self, graph: Graph, watcher: Watcher, budget: Budget) -> None:
        super().__init__(graph, watcher)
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
