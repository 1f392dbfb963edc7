"""What every bot is given, and what it gives back.

A built-in bot is an `Agent`, a kernel that is compiled with the game. It never gets the true state: it draws worlds
from a `Belief`, which is made from its seat's observations alone. A user's bot is a `PythonAgent`.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Generic, NamedTuple, Protocol, TypeVar

from rulewright.bots.numbers import Rng
from rulewright.runtime.model import GameState, kernel
from rulewright.runtime.simulator import Code, State

Move = TypeVar("Move", Code, str)

FEW_WORLDS = 4


class ScoredMove(NamedTuple, Generic[Move]):
    """A move with its share of the search, `effort`, and how good it looks, `prospects`: from 0 to 1, if known."""

    move: Move
    effort: float | None = None
    prospects: float | None = None


@kernel
class Belief(ABC):
    """What one seat can know of the position at its decision. It is `exact` if only one world fits."""

    exact: bool

    def update(self, worlds: int, seed: int) -> bool:
        """Gets so many worlds ready for a decision, and says whether any was found. What it makes must last."""
        return True

    @abstractmethod
    def sample(self, random: Rng) -> GameState:
        """A new state that fits all that the seat has observed. Its moves are the seat's own, in the same order."""


@kernel
class PublicBelief(Belief):
    """The belief in a game whose every step is seen by all, so that anyone can work out the whole state."""

    _state: GameState

    def __init__(self, state: GameState) -> None:
        self._state, self.exact = state, True

    def sample(self, random: Rng) -> GameState:
        return self._state.clone()


@kernel
class Ranking:
    """Room for an agent to tell what it made of each move. A greater `merit` is better, and 0 `visits` unsearched.

    The agent must not choose a move that is `banned`. Some move never is.
    """

    visits: list[int]
    prospects: list[float]
    merit: list[float]
    banned: list[bool]

    def __init__(self, moves: int) -> None:
        self.visits, self.prospects, self.merit = [0] * moves, [0.0] * moves, [0.0] * moves
        self.banned = [False] * moves

    def best(self) -> int:
        best = -1
        for move, merit in enumerate(self.merit):
            if not self.banned[move] and (best < 0 or merit > self.merit[best]):
                best = move
        return best

    def any(self, random: Rng) -> int:
        allowed = [move for move, banned in enumerate(self.banned) if not banned]
        return allowed[random.below(len(allowed))]


@kernel
class Agent(ABC):
    """A built-in bot in one seat of one game."""

    def worlds(self) -> int:
        """How many different worlds it can make use of at a decision. With 0 it never samples one."""
        return FEW_WORLDS

    @abstractmethod
    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        """The index of its move among the legal ones, of which there are two or more. What it makes is then freed."""


@kernel
class RandomAgent(Agent):
    """Plays any legal move, each as likely as another."""

    def worlds(self) -> int:
        return 0

    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        return ranking.any(random)


class PythonAgent(Protocol):
    """A bot that is not compiled, in one seat of one game. Each state that it is given follows on from the last."""

    def rank_moves(self, state: State, random: Random) -> Sequence[ScoredMove[Code]]:
        """Some legal moves at the seat's decision, the one to play first."""


def generator(*parts: object) -> Random:
    """A generator for one purpose, which tells nothing of any other made from the same seed."""
    return Random(int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()))
