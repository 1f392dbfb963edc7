"""The forward model: a game as a search sees it, in kernels that run on either executor.

Algorithms are written against `ForwardModel` and `GameState`, in the subset of Python that docs/backend.md lists. On
native code they are compiled, and on the interpreter the same source runs as it is.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from rulewright.native.kernels import kernel, scratch, unchecked
from rulewright.native.vocabulary import COPIES

__all__ = ["COPIES", "kernel", "scratch", "unchecked"]

FAILED = -3
"""Who is asked once the rules have failed, beside `CHANCE` and `OVER`."""
NO_STEP = -1


class GaveUp(Exception):
    """A step that native code has no room or fuel for. The interpreter must do that work again."""


@kernel
class Trace:
    """Room for what each seat notices of one step: whether it has `seen` it, and a hash of what it has `heard`.

    `announced` tells of each seat whether its last move, which it made at an `ask each`, has now been told to all.
    """

    seen: list[bool]
    heard: list[int]
    announced: list[bool]

    def __init__(self, players: int) -> None:
        self.seen, self.heard, self.announced = [True] * players, [0] * players, [False] * players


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

    # Only for a game that `hides_steps`. A hash is from 0 to 2**63 - 1.

    @abstractmethod
    def same_as(self, other: GameState) -> bool:
        """Whether two states are surely the same. It may miss that they are."""

    @abstractmethod
    def find(self, text: int, one: int, other: int) -> int:
        """The step on offer that has a `text` once two names are exchanged in it, or `NO_STEP`."""

    @abstractmethod
    def draw(self, seed: int) -> int:
        """One of the steps on offer, at random by its odds."""

    @abstractmethod
    def odds(self, step: int) -> float:
        """The probability that `draw` gives a step that is on offer."""

    @abstractmethod
    def play_watched(self, step: int, trace: Trace) -> None:
        """As `play`, and fills in what each seat notices."""

    @abstractmethod
    def view(self, seat: int) -> int:
        """A hash of the fields as a seat sees them, and of who is asked. It is `FAILED` if a `seen by` fails."""

    @abstractmethod
    def sketch(self, seat: int, buckets: list[int]) -> None:
        """Fills in, for each name, a hash of where the seat sees it, or has heard it in the step just watched.

        So two sketches tell by which cards they differ.
        """

    @abstractmethod
    def options(self) -> int:
        """A hash of the texts of the steps on offer, in their order."""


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
    compiled: bool
    hides_steps: bool
    buckets: int
    named: int
    """A sketch has so many `buckets`, and those below `named` are each one name's. See `Vocabulary`."""

    @abstractmethod
    def start(self) -> GameState: ...

    @abstractmethod
    def topics(self, move: int) -> list[int]:
        """The numbers of a move's action and of the members that it names, as the codebook has them."""

    @abstractmethod
    def spend(self, nanoseconds: int) -> None:
        """Counts work besides that of the states' own methods. Raises `OutOfWork` past the limit."""

    @abstractmethod
    def text(self, step: int) -> int:
        """A hash of a step as it is written. Unlike its number, that tells nothing of where or when it was met."""

    @abstractmethod
    def names(self, step: int) -> list[int]:
        """The names of the cards, numbers and the like in a step."""
