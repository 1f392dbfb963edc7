"""What every bot is to the code that runs it."""

import hashlib
from collections.abc import Sequence
from random import Random
from typing import NamedTuple, Protocol

from rulewright.runtime.simulator import Code, State


class ScoredMove(NamedTuple):
    """`effort` is the move's share of the search, and `prospects` how good it looks, both from 0 to 1 if known."""

    code: Code
    effort: float | None = None
    prospects: float | None = None


class Player(Protocol):
    """A bot in one seat of one game."""

    def consider(self, state: State, random: Random) -> Sequence[ScoredMove]:
        """Some legal moves at the seat's decision, the one to play first."""


def generator(*parts: object) -> Random:
    """A generator for one purpose, which tells nothing of any other made from the same seed."""
    return Random(int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()))
