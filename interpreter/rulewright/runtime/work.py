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
INSTRUCTIONS_IN_A_NANOSECOND = 14
"""Of native code, as they are before LLVM optimises them. They tell the work where each pass of a loop is long."""
BYTES_IN_A_NANOSECOND = 8
"""Of a state, as a view of it is hashed."""
COPIED_IN_A_NANOSECOND = 16
"""Bytes of a large state, or of a network's weights."""
PYTHON_SLOWDOWN = 100
"""How many times as long as compiled code a kernel takes in Python."""


class Nanoseconds:
    """What each piece of work takes on a nominal core."""

    # Native code, besides the passes of its loops
    CALL = 30  # of an export, by a kernel
    QUERY = 5  # of an export that only hashes or looks up
    DECISION = 25
    OFFER = 10  # listing one step
    SLOW_GAME = 2_000_000_000  # one that native code gives up, or that runs into a limit on work

    # Bots
    GREEDY_MOVE = 40
    TRIAL_MOVE = 30
    TREE_NODE = 25  # on an iteration's path
    INFORMATION_SET = 50  # the same
    ITERATION = 300  # a usual one, besides its rollout
    HIDDEN_ITERATION = 2_500  # which also plays its way down from the root
    FEATURE = 8  # reading one
    CELL = 1  # or a word of a snapshot that is compared
    LONG_FACT = 400  # beyond this, its loops are counted as they run
    NOTICE = 60  # a step, by a seat's memory
    NETWORK = 150  # a pass through one, besides its inputs
    NETWORK_INPUT = 3
    NETWORK_MOVE = 30
    LEARNED_ROW = 20  # a step of its weights
    GAME_GIVEN_UP = 2_000_000  # in training, by native code
    TRAINING_ROUND = 1_000_000  # in Python

    # Python, in a run of games between bots
    GAME = 300_000  # to seat the bots, and to tally the result
    REVIEWED_DECISION = 4_000  # besides two playings of it
    USER_DECISION = 500_000  # a guess, as a user's bot is not run to find out


# The work of a step on the interpreter besides its rules, and of each move or outcome that it lists.
_STEP_WORK = 400
_MOVE_WORK = 25
_OUTCOME_WORK = 8


def step_work(machine: Machine, position: Position) -> int:
    """The work of the step by which an interpreter has just reached a position."""
    meter = machine.evaluator.meter
    listing = (_MOVE_WORK if position.seat else _OUTCOME_WORK) * len(position.steps or ())
    return meter.allowance - meter.work + _STEP_WORK + len(machine.graph.fields) + listing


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
        self.budget.spent += step_work(self, position)
        self.evaluator.meter.reset()
        return position
