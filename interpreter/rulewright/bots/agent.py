"""The interface of every bot to the code that runs it."""

import hashlib
from collections.abc import Sequence
from random import Random
from typing import Generic, NamedTuple, Protocol, TypeVar

from rulewright.runtime.simulator import Code, State

Move = TypeVar("Move", Code, str)


class ScoredMove(NamedTuple, Generic[Move]):
    """A move with its share of the search, `effort`, and how good it looks, `prospects`: from 0 to 1, if known."""

    move: Move
    effort: float | None = None
    prospects: float | None = None


class Agent(Protocol):
    """A bot in one seat of one game. Each state that it is given follows on from the last."""

    def rank_moves(self, state: State, random: Random) -> Sequence[ScoredMove[Code]]:
        """Some legal moves at the seat's decision, the one to play first."""


def generator(*parts: object) -> Random:
    """A generator for one purpose, which tells nothing of any other made from the same seed."""
    return Random(int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()))
