"""What every bot is given, and what it gives back.

A built-in bot is an `Agent`, a kernel that is compiled with the game. It never gets the true state: it draws worlds
from a `Belief`, which is made from its seat's observations alone, or reads an `Observer`, which masks all else. A
user's bot is in `plugins`.
"""

import hashlib
from abc import ABC, abstractmethod
from random import Random
from typing import NamedTuple

from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng
from rulewright.runtime.features import Observer
from rulewright.runtime.model import kernel

FEW_WORLDS = 4


class ScoredMove(NamedTuple):
    """A move with its share of the search's visits, `effort`, and its `value`: from 0 to 1, if known."""

    move: str
    effort: float | None = None
    value: float | None = None


@kernel
class Belief(ABC):
    """What one seat can know of the position at its decision. It is `exact` if only one world fits."""

    exact: bool = False

    def update(self, worlds: int, seed: int) -> bool:
        """Gets so many worlds ready for a decision, and says whether any was found. What it makes must last."""
        return True

    @abstractmethod
    def sample(self) -> World:
        """A world that fits all that the seat has observed, not to be changed. Its moves are the seat's, in order."""


@kernel
class PublicBelief(Belief):
    """The belief in a game whose every step is seen by all, so that anyone can work out the whole state."""

    _world: World

    def __init__(self, world: World) -> None:
        self._world, self.exact = world, True

    def sample(self) -> World:
        return self._world


@kernel
class Ranking:
    """Room for an agent to tell what it made of each move. It likes best the move of the greatest preference.

    The agent must not choose a move that is `banned`. Some move never is.
    """

    visits: list[int]
    values: list[float]
    preferences: list[float]
    banned: list[bool]

    def __init__(self, moves: int) -> None:
        self.visits, self.values, self.preferences = [0] * moves, [0.0] * moves, [0.0] * moves
        self.banned = [False] * moves

    def allowed(self) -> list[int]:
        return [move for move, banned in enumerate(self.banned) if not banned]

    def best(self) -> int:
        best = -1
        for move, preference in enumerate(self.preferences):
            if not self.banned[move] and (best < 0 or preference > self.preferences[best]):
                best = move
        return best

    def any(self, random: Rng) -> int:
        allowed = self.allowed()
        return allowed[random.below(len(allowed))]


@kernel
class Agent(ABC):
    """A built-in bot in one seat of one game at a time. The referee shows any `observer` each step and decision."""

    observer: Observer | None = None

    def worlds(self) -> int:
        """How many different worlds it can make use of at a decision. With 0 it never samples one."""
        return FEW_WORLDS

    def forget(self) -> None:
        """Gets ready for another game."""
        return

    @abstractmethod
    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        """The index of its move among the legal ones, of which there are two or more. What it makes is then freed.

        It looks ahead only by the line, so that an error which it meets is reported.
        """

    def choose_unaided(self, ranking: Ranking, random: Rng) -> int:
        """The same, where it has no world: it wanted none, or none was found."""
        return ranking.any(random)


@kernel
class RandomAgent(Agent):
    """Plays any legal move, each as likely as another."""

    def worlds(self) -> int:
        return 0

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        return ranking.any(random)


def generator(*parts: object) -> Random:
    """A generator for one purpose, which tells nothing of any other made from the same seed."""
    return Random(int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()))
