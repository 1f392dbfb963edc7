"""The forward model: a game as a search sees it, in kernels that run on either executor.

Algorithms are written against `ForwardModel` and `GameState`, in the subset of Python that docs/backend.md lists. On
native code they are compiled, and on the interpreter the same source runs as it is.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from rulewright.native.kernels import kernel, scratch, unchecked

__all__ = ["kernel", "scratch", "unchecked"]

FAILED = -3
"""Who is asked once the rules have failed, beside `CHANCE` and `OVER`."""


class GaveUp(Exception):
    """A step that native code has no room or fuel for. The interpreter must do that work again."""


@kernel
class GameState(ABC):
    """A position, which changes as it is played. A step is a number that means the same throughout one model."""

    asked: int
    """The seat to decide, counted from 0; or `CHANCE`, `OVER` or `FAILED`."""

    @abstractmethod
    def clone(self) -> GameState: ...

    @abstractmethod
    def copy_from(self, other: GameState) -> None: ...

    @abstractmethod
    def moves(self) -> list[int]:
        """The legal moves or the distinct chance outcomes, in the order of `Match.moves`."""

    @abstractmethod
    def weights(self) -> list[int]:
        """How many copies there are to draw of each outcome of the pending chance step."""

    @abstractmethod
    def play(self, step: int) -> None:
        """Takes a step, which must be one of `moves`."""

    @abstractmethod
    def play_random(self, seed: int) -> int:
        """Takes one step at random, and gives it."""

    @abstractmethod
    def play_on(self, seed: int, decisions: int) -> None:
        """Plays at random, and stops at the decision after so many. With 0, it only settles chance."""

    @abstractmethod
    def site(self) -> int:
        """The number of the pending step's first site, as the codebook has it."""

    @abstractmethod
    def guide(self, keys: list[int], named: int = 0) -> bool:
        """Fills in each seat's keys, seat after seat, and says whether they had values.

        They are those of a named guide, counted from 1; or else of `guide`, or else of `rank`.
        """

    @abstractmethod
    def result(self, row: list[int]) -> None:
        """Fills in each seat's place, then whether each won, then their scores. The game must be over."""

    @abstractmethod
    def snapshot(self, words: list[int]) -> None:
        """Fills in the place in the flow and the fields as native code lays them out, and last each seat's score.

        `runtime/features.py` reads it. The scores are 0 where `rank` has no value yet.
        """


@kernel
class Guide:
    """What judges unfinished games: its `number` for `GameState.guide`, and how many `keys` it gives each seat."""

    number: int
    keys: int

    def __init__(self, number: int, keys: int) -> None:
        self.number, self.keys = number, keys


@kernel
class ForwardModel(ABC):
    """One game. A seat has so many `keys`, and a state takes about `state_bytes`."""

    players: int
    keys: int
    state_bytes: int

    @abstractmethod
    def start(self) -> GameState: ...

    @abstractmethod
    def topics(self, move: int) -> list[int]:
        """The numbers of a move's action and of the members that it names, as the codebook has them."""

    @abstractmethod
    def spend(self, nanoseconds: int) -> None:
        """Counts work besides that of the states' own methods. Raises `OutOfWork` past the limit."""
