"""What a tree search is made of: an evaluator for its leaves and its moves, and a budget."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from rulewright.bots.agent import Belief
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng
from rulewright.bots.search.ucb import Bandit, PriorBandit
from rulewright.runtime.model import ForwardModel, GameState, kernel


@kernel
class Evaluator(ABC):
    """Estimates a state's value to each seat, from 0 to 1, and may have a prior over its moves."""

    exploration: float
    """The constant c of a move's score in a `Bandit`. The noisier the values, the greater it is."""

    @abstractmethod
    def prepare(self, belief: Belief, line: Line, random: Rng) -> None:
        """Gets ready for the states of one search. It may use the line."""

    def prior(self, state: GameState, at_root: bool, random: Rng) -> list[float] | None:
        """How likely each move of a decision is to be the best; None if it has no idea."""
        return None

    @abstractmethod
    def evaluate(self, line: Line, values: list[float], random: Rng) -> None:
        """Fills in each seat's value of a line's state, or 0 where the rules fail. It may play the line on."""


class SearchSettings(NamedTuple):
    """How to search for each move. Once a tree has used its `room`, in bytes, the search goes on without growing it."""

    model: ForwardModel
    evaluator: Evaluator
    iterations: int
    room: int

    def bandit(self, state: GameState, moves: int, at_root: bool, random: Rng) -> Bandit:
        """New statistics for a decision's moves."""
        if prior := self.evaluator.prior(state, at_root, random):
            return PriorBandit(prior, self.evaluator.exploration, random)
        return Bandit(moves, self.evaluator.exploration, random)
