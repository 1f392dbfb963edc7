"""What a tree search is made of: an evaluator for its leaves, a rule to back their values up, and a budget."""

from abc import ABC, abstractmethod
from enum import IntEnum, auto
from typing import NamedTuple

from rulewright.bots.agent import Belief
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng
from rulewright.runtime.model import ForwardModel, kernel


class Backup(IntEnum):
    """How the values of leaves become those of the moves that lead to them.

    See Coulom, "Efficient Selectivity and Backup Operators in Monte-Carlo Tree Search" (2006).
    """

    MEAN = auto()
    """A move's value is the mean of all that were found below it. That suits noisy samples, such as rollouts."""
    BEST = auto()
    """A decision has the value of its mover's best move. That suits estimates that are the same each time.

    A mean of those would count the bad moves, which are tried only once, and so favour passing the turn.
    """


@kernel
class Evaluator(ABC):
    """Estimates a state's value to each seat, from 0 to 1. The noisier it is, the greater its `exploration`."""

    exploration: float
    """The constant c of the UCB score."""

    @abstractmethod
    def prepare(self, belief: Belief, line: Line, random: Rng) -> None:
        """Gets ready for the states of one search. It may use the line."""

    @abstractmethod
    def evaluate(self, line: Line, values: list[float], random: Rng) -> None:
        """Fills in each seat's value of a line's state, or 0 where the rules fail. It may play the line on."""


class SearchSettings(NamedTuple):
    """How to search for each move. Once a tree has used its `room`, in bytes, the search goes on without growing it."""

    model: ForwardModel
    evaluator: Evaluator
    backup: int
    iterations: int
    room: int
