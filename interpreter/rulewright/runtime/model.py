"""The one interface to a game in play: `GameState` and `ForwardModel`, which each executor implements.

Algorithms on it are kernels, in the subset of Python that docs/backend.md lists. On native code they are compiled, and
on the interpreter the same source runs as it is. Seats count from 0 here. For text, worded errors or undo, use
`History`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from rulewright.native.kernels import GaveUp, kernel, scratch, store, unchecked
from rulewright.native.kernels.floats import LANES, Floats
from rulewright.native.vocabulary import COPIES

__all__ = ["COPIES", "LANES", "Floats", "GaveUp", "kernel", "scratch", "store", "unchecked"]

CHANCE, OVER, FAILED = -1, -2, -3
"""Who is asked when no seat is: at a chance step, at the end, and once the rules have failed."""
NO_STEP = -1
EVERYONE = -1
"""In place of a seat, for a look at all that there is."""
STEP_LIMIT = 100_000
"""A random game is unfinished once it would pass this many decisions, or this many chance steps."""


class Result(NamedTuple):
    """One seat's result. Until the game is over, its place and score are as `rank` stands, and it has not won."""

    place: int
    won: bool
    score: int


class Noticed(NamedTuple):
    """What one seat notices of a step: whether it has `seen` the step, and a hash of what it has `heard`.

    `announced` is whether its own last move, which it made at an `ask each`, has now been told to all.
    """

    seen: bool
    heard: int
    announced: bool


class Told(NamedTuple):
    """A name in a message, with the `tag_of` its place there. Each message begins with a tag that is negative."""

    tag: int
    name: int


class Brought(NamedTuple):
    """The `numbers` of a step's site and members, as `Codebook.arrivals` has them, and the `seat` that gets them.

    A value for which the rules fail is left out. The seat is negative if chance brings them to no one player.
    """

    seat: int
    numbers: list[int]


@kernel
class GameState(ABC):
    """A position, which changes as it is played. A step is a number that means the same throughout one model.

    What is given for each seat is in a list of the model's, which the same call on any state may overwrite.
    """

    asked: int = CHANCE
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
    def play_on(self, seed: int, decisions: int, log: list[int] | None = None) -> None:
        """Plays at random up to the decision after so many, and adds the steps to a log. With 0, it settles chance."""

    @abstractmethod
    def site(self) -> int:
        """The number of the pending step's first site, as the codebook has it."""

    @abstractmethod
    def brings(self, step: int) -> Brought:
        """What a step that is on offer would bring, and to whom."""

    @abstractmethod
    def results(self) -> list[Result]:
        """Each seat's result. It is empty where `rank` has no value, which cannot be once the game is over."""

    @abstractmethod
    def guide(self, number: int) -> list[int] | None:
        """Each seat's keys in turn, by one of `Graph.guides`; None if the rules fail."""

    @abstractmethod
    def teams(self) -> list[int] | None:
        """Each seat's key by `Graph.team`, which the game must have; None if the rules fail."""

    @abstractmethod
    def measures(self) -> list[int] | None:
        """The measures, as `Games.columns` has them; None if the rules fail."""

    @abstractmethod
    def encode(self, seat: int, row: int) -> bool:
        """Writes a seat's observation, as `graph/tensors.py` plans it, at an address. False if a `seen by` fails."""

    # For `runtime/features.py`. A snapshot has the place in the flow and the fields, in `field_words` as native code
    # lays them out, and then the extras of `native/extras.py`.

    @abstractmethod
    def look(self, seat: int, snapshot: list[int]) -> bool:
        """Puts fillers in what a seat, or `EVERYONE`, cannot see, and fills in a snapshot but for its facts.

        Says whether it could, which it cannot if a `seen by` fails. Only a trial may then be played.
        """

    @abstractmethod
    def try_move(self, step: int, snapshot: list[int]) -> None:
        """Plays a trial, as `graph/sight.py` has it, and fills in the place and the fields unless the rules fail.

        Nothing can then be played. The trial counts as watched.
        """

    @abstractmethod
    def derive(self, seat: int, wanted: int, snapshot: list[int], estimate: int) -> None:
        """Fills in the facts that have a bit in `wanted`, of a state as it was masked for a seat.

        That counts as at least an `estimate` of work.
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
    def play_watched(self, step: int) -> None:
        """As `play`, and keeps what each seat notices, until the next step is watched in any state."""

    @abstractmethod
    def noticed(self, seat: int) -> Noticed:
        """What a seat has noticed of the step just watched, in which the rules must not have failed."""

    @abstractmethod
    def told(self, seat: int) -> list[Told]:
        """What was said to a seat in the step just watched."""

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
class ForwardModel(ABC):
    """One game, of which a state takes about `state_bytes`."""

    players: int
    state_bytes: int
    field_words: int
    compiled: bool
    simultaneous: list[bool]
    """Whether each site is in an `ask each`."""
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
    def record(self, step: int, words: list[int]) -> None:
        """Fills in a step's record, as the codebook has it."""

    @abstractmethod
    def spend(self, nanoseconds: int) -> None:
        """Counts work besides that of the states' own methods. Raises `OutOfWork` past the limit."""

    @abstractmethod
    def text(self, step: int) -> int:
        """A hash of a step as it is written. Unlike its number, that tells nothing of where or when it was met."""

    @abstractmethod
    def names(self, step: int) -> list[int]:
        """The names of the cards, numbers and the like in a step."""
