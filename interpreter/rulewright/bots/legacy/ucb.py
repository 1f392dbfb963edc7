"""UCB1: the choice among the moves of one decision, as a search comes back to it again and again."""

from math import log, sqrt
from random import Random

_GROWTH = 1.25


class Bandit:
    """The statistics of some moves. The bonus grows in steps, so that most visits change only one move's promise."""

    __slots__ = ("_bonus", "_due", "_exploration", "_promise", "totals", "visited", "visits")

    def __init__(self, moves: int, exploration: float, random: Random) -> None:
        self.visits = [0] * moves
        self.totals = [0.0] * moves
        self.visited = 0
        self._promise = [100 + random.random() for _ in range(moves)]  # Each is tried once, in a random order.
        self._bonus = self._exploration = exploration
        self._due = moves + 2

    def pick(self) -> int:
        return self._promise.index(max(self._promise))

    def learn(self, move: int, worth: float, certain: bool = False) -> None:
        visits = self.visits[move] = self.visits[move] + 1
        total = self.totals[move] = worth * visits if certain else self.totals[move] + worth
        self._promise[move] = total / visits + self._bonus / sqrt(visits)
        self.visited += 1
        if self.visited >= self._due:
            self._due = int(self.visited * _GROWTH) + 1
            bonus = self._bonus = self._exploration * sqrt(log(self.visited))
            self._promise = [
                total / visits + bonus / sqrt(visits) if visits else promise
                for total, visits, promise in zip(self.totals, self.visits, self._promise, strict=True)
            ]

    def mean(self, move: int) -> float | None:
        return self.totals[move] / self.visits[move] if self.visits[move] else None
