"""What is about a whole game and not a position: its codes, its count of work, games in bulk, and making kernels.

Seats count from 0 here. A seed is a whole number from 0 to 2**64 - 1. The executors agree on codes, moves and results,
but each makes its own random choices from a seed.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, ParamSpec, Protocol, TypeVar, cast

from attrs import frozen

from rulewright.diagnostics import PlayError
from rulewright.native.codes import Codebook, Topic
from rulewright.native.formats import NO_NUMBER
from rulewright.runtime.model import STEP_LIMIT, Floats, ForwardModel, GameState, Result

if TYPE_CHECKING:
    from array import array

    import numpy as np
    from numpy.typing import NDArray

    from rulewright.graph.game import Graph
    from rulewright.runtime.history import Point
    from rulewright.runtime.interpreted import InterpreterSimulator, InterpreterState
    from rulewright.runtime.work import WorkCounter

__all__ = ["STEP_LIMIT", "Codebook", "Topic"]  # Either executor codes steps as native code has them.

P = ParamSpec("P")
T = TypeVar("T")
Engine = Literal["native", "interpreter"]

Code = int
"""A move or chance outcome. It means the same step in every state, process and executor; it may exceed 64 bits."""


class Status(IntEnum):
    FINISHED = 0
    UNFINISHED = 1
    ERROR = 2


class GameRecord(NamedTuple):
    """One game. After an error, the last of the `steps` is the one that failed, if a step did.

    If a bot met the error while it looked ahead, the steps are those of the line that it had in mind.
    """

    status: Status
    steps: Sequence[Code]
    error: PlayError | None = None
    results: Sequence[Result] = ()
    measures: Sequence[int] = ()
    trials: Sequence[int] = ()
    """For a game with randomised trials, their log."""
    blind_moves: int = 0
    """The moves that bots made at random, as they found no world that fits what they had observed."""


@frozen(eq=False)
class Games:
    """The results of many games, a row for each. Results and measures are 0 unless the game is finished."""

    columns: NDArray[np.int64]
    """All of the below, a column after another. A measure that is none is `NONE`."""
    players: int
    work: float = 0
    slow: int = 0
    """The games that took seconds: native code gave them up, or they ran into a limit on work."""

    NONE: ClassVar[int] = NO_NUMBER

    @staticmethod
    def blank_columns(graph: Graph, count: int) -> NDArray[np.int64]:
        import numpy as np

        measures = sum(graph.players if measure.parameters else 1 for measure in graph.measures)
        return np.empty((2 + 3 * graph.players + measures, count), np.int64)

    @staticmethod
    def of(codebook: Codebook, records: Sequence[GameRecord]) -> Games:
        columns = Games.blank_columns(codebook.graph, len(records))
        columns.fill(0)
        for row, record in zip(columns.T, records, strict=True):
            by_seat = (value for part in zip(*record.results, strict=True) for value in part)
            numbers = [record.status, sum(map(codebook.is_move, record.steps)), *by_seat, *record.measures]
            row[: len(numbers)] = numbers
        return Games(columns, codebook.graph.players)

    @property
    def status(self) -> NDArray[np.int64]:
        return self.columns[0, :]

    @property
    def decisions(self) -> NDArray[np.int64]:
        return self.columns[1, :]

    def _by_seat(self, part: int) -> NDArray[np.int64]:
        return self.columns[2 + part * self.players : 2 + (part + 1) * self.players].T

    @property
    def places(self) -> NDArray[np.int64]:
        return self._by_seat(0)

    @cached_property
    def won(self) -> NDArray[np.bool_]:
        return self._by_seat(1).astype(bool)

    @property
    def scores(self) -> NDArray[np.int64]:
        return self._by_seat(2)

    @cached_property
    def measures(self) -> NDArray[np.float64]:
        """Each measure in turn, for each seat if it takes one. A bool is 0 or 1, a member its index, none NaN."""
        import numpy as np

        measures = self.columns[2 + 3 * self.players :].T
        return np.where(measures == Games.NONE, np.nan, measures)


@frozen(eq=False)
class Review:
    """What happened in one game. Each array has a row for each seat."""

    offered: NDArray[np.int64]
    """For each of `Codebook.topics`, the seat's decisions at which a legal move had it."""
    taken: NDArray[np.int64]
    """For each of `Codebook.topics`, the seat's decisions at which the move played had it."""
    gains: NDArray[np.int64]
    """For each of `Codebook.sources`, the change that it made to the seat's score."""
    halfway: tuple[int, ...] | None
    """The places by `rank`, or else by `guide`, after half of the decisions; None without keys, or if they fail."""


class Kernels:
    """Where kernels are made, for one forward model. Here they are plain Python objects, and a step is its code."""

    def __init__(self, model: ForwardModel) -> None:
        self.model = model

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        """An object of a kernel class. In native code it is a proxy, and lists are copied on their way."""
        return cls(*arguments, **named)

    def lend(self, *values: Floats | array[int]) -> None:
        """Has kernels use some arrays where they lie, and not copies, until `clear`."""

    def step(self, code: Code) -> int:
        """The model's step for a code."""
        return code

    def codes(self, steps: Sequence[int]) -> list[Code]:
        """The codes for some of the model's steps."""
        return list(steps)

    def bytes_in_use(self) -> int:
        """The memory that only `clear` frees."""
        return 0

    def points_of(self, state: GameState, steps: Callable[[], Sequence[int]]) -> Callable[[], Point]:
        """A function that gives the point at which a state then stands, to be read. `steps` gives those so far."""
        return lambda: cast("InterpreterState", state).history

    def count_work(self) -> None:
        """Adds to the simulator's counter whatever work it has not yet been told of."""

    def clear(self) -> None:
        """Frees every object that is not Python's to free, and makes the model as it was at first."""


class Simulator(Hashable, Protocol):
    """One game on one executor. It serves one thread at a time, as do its kernels."""

    graph: Graph
    engine: Engine
    """The executor that really serves."""
    codebook: Codebook
    """The codes of steps: `codebook.text(code)` writes one as `Match.play` takes it."""
    work: WorkCounter
    """The work that it has done. Past the counter's limit, whatever works raises `OutOfWork`."""

    @property
    def interpreter(self) -> InterpreterSimulator:
        """The same game on the interpreter, with the same codes and the same counter of work."""

    def kernels(self, states: int | None = None) -> Kernels:
        """A new place to run kernels on this game, of the classes that have been imported so far.

        One that will hold only a few `states` reserves less memory. In native code, each may have a thread of its own.
        """

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        """Plays a uniformly random game for each seed, which alone decides it. Seeds may be consecutive numbers.

        A game may take `limit` decisions, and as many chance steps, or `chances` if that is more.
        """

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> GameRecord:
        """The game that `games` plays for this seed, step by step."""

    def review(self, steps: Sequence[Code]) -> Review:
        """Replays a game from the start, listing every legal move: several times slower than playing it."""


def halfway_step(codebook: Codebook, steps: Sequence[Code]) -> int:
    """How many of a game's steps come before its middle decision."""
    decisions = [number for number, step in enumerate(steps) if codebook.is_move(step)]
    return decisions[len(decisions) // 2] if decisions else 0


def halfway_places(graph: Graph, asked: int, keys: Sequence[int] | None) -> tuple[int, ...] | None:
    """`Review.halfway`, from each seat's keys in turn after `halfway_step` steps: its place, or else its `guide`."""
    if asked < 0 or not keys:
        return None
    if graph.rank:
        return tuple(keys)
    rows = [keys[at : at + len(graph.guide)] for at in range(0, len(keys), len(graph.guide))]
    return tuple(1 + sum(list(other) > list(own) for other in rows) for own in rows)


def simulator(
    graph: Graph,
    engine: Engine = "native",
    notify: Callable[[str], None] | None = None,
    games_only: bool = False,
    encodes: bool = False,
) -> Simulator:
    """A simulator for a game. `notify` gets a sentence before compiling, or if the interpreter has to stand in.

    One for `games_only` compiles sooner, and must be asked for nothing but `games` and `record`. Only the states
    of one that `encodes` can be asked to `encode`.
    """
    from rulewright.runtime.interpreted import InterpreterSimulator

    if engine == "native":
        from rulewright.native import Unavailable
        from rulewright.runtime.compiled import NativeSimulator

        try:
            return NativeSimulator(graph, notify, games_only, encodes)
        except Unavailable as reason:
            if notify:
                notify(f"Using the interpreter, which is much slower: {reason}.")
    return InterpreterSimulator(graph)
