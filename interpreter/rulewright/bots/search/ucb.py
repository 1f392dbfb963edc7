"""UCB1: the choice among the moves of one decision, as a search comes back to it again and again.

It tries each move once, and from then on the one with the highest upper confidence bound:

    UCB score = mean value + c * sqrt(ln(visits to the decision) / visits to the move)

See Auer, Cesa-Bianchi and Fischer, "Finite-time Analysis of the Multiarmed Bandit Problem" (2002).

Given a prior, it tries the likeliest moves first, and an unlikely one perhaps never:

    PUCT score = mean value + c * prior * sqrt(visits to the decision) / (1 + visits to the move)

That is the rule of Silver et al., "Mastering the game of Go without human knowledge" (2017).
"""

from math import sqrt

from rulewright.bots.numbers import Rng, log
from rulewright.runtime.model import kernel, unchecked

_GROWTH = 1.25


@kernel
class Bandit:
    """The statistics of some moves. The bonus grows in steps, so that most visits change only one move's UCB score."""

    visits: list[int]
    totals: list[float]
    visited: int
    _scores: list[float]
    _exploration: float
    _bonus: float
    _due: int

    def __init__(self, moves: int, exploration: float, random: Rng) -> None:
        self.visits, self.totals, self.visited = [0] * moves, [0.0] * moves, 0
        self._scores = [100 + random.uniform() for _ in range(moves)]  # Each is tried once, in a random order.
        self._bonus = self._exploration = exploration
        self._due = moves + 2

    def ban(self, banned: list[bool]) -> None:
        """Leaves some moves out. None of them may have been tried."""
        for move, is_banned in enumerate(banned):
            if is_banned:
                self._scores[move] = -2.0

    def preference(self, move: int) -> float:
        """How much a move is to be played, from 0 to 1: by its visits, and then by its value."""
        return (self.visits[move] + self.mean(move)) / (self.visited + 2)

    def pick(self) -> int:
        best, most = 0, -1.0
        for move, score in enumerate(self._scores):
            if score > most:
                best, most = move, score
        return best

    @unchecked
    def update(self, move: int, value: float, replaces: bool = False) -> None:
        """Counts a visit. Its value goes into the move's mean, or `replaces` that once it is proven."""
        visits = self.visits[move] = self.visits[move] + 1
        self.totals[move] = value * visits if replaces else self.totals[move] + value
        self._rescore(move)
        self.visited += 1
        if self.visited >= self._due:
            self._due = int(self.visited * _GROWTH) + 1
            self._bonus = self._exploration * sqrt(log(float(self.visited)))
            for other, seen in enumerate(self.visits):
                if seen:
                    self._rescore(other)

    @unchecked
    def mean(self, move: int) -> float:
        return self.totals[move] / max(self.visits[move], 1)

    @unchecked
    def _rescore(self, move: int) -> None:
        self._scores[move] = self.mean(move) + self._bonus / sqrt(self.visits[move])


@kernel
class PriorBandit(Bandit):
    """The same with a prior. A move that has not been tried is taken to be worth the mean of those that have."""

    _prior: list[float]

    def __init__(self, prior: list[float], exploration: float, random: Rng) -> None:
        super().__init__(len(prior), exploration, random)
        self._prior = prior

    def preference(self, move: int) -> float:
        return (self.visits[move] + (self.mean(move) + self._prior[move]) / 2) / (self.visited + 2)

    @unchecked
    def pick(self) -> int:
        usual, best, most = 0.0, 0, -1.0
        for total in self.totals:
            usual += total / max(self.visited, 1)
        bonus = self._exploration * sqrt(self.visited + 1)
        for move, visits in enumerate(self.visits):
            score = (self.totals[move] / visits if visits else usual) + bonus * self._prior[move] / (1 + visits)
            if score > most and self._scores[move] > -1:
                best, most = move, score
        return best
