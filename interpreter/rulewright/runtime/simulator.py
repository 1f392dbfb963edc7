"""The `Simulator` protocol over both executors: what bots search with, and what plays games in bulk.

Seats count from 0 here. A seed is a whole number from 0 to 2**64 - 1. The executors agree on codes, moves and results,
but each makes its own random choices from a seed. A simulator serves one thread at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

from attrs import frozen

from rulewright.diagnostics import PlayError
from rulewright.native.codes import Codebook, Topic
from rulewright.native.formats import NO_NUMBER

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from rulewright.graph.game import Graph
    from rulewright.graph.types import Value
    from rulewright.runtime.history import History
    from rulewright.runtime.model import ForwardModel, GameState
    from rulewright.runtime.work import WorkCounter

__all__ = ["Codebook", "Topic"]  # Steps are coded as native code has them, on either executor.

P = ParamSpec("P")
T = TypeVar("T")
Engine = Literal["native", "interpreter"]

Code = int
"""A move or chance outcome. It means the same step in every state, process and executor; it may exceed 64 bits."""

CHANCE = -1
OVER = -2

STEP_LIMIT = 100_000
"""A random game is unfinished once it would pass this many decisions, or this many chance steps."""


class State(Protocol):
    """A position and the steps that led to it. It never changes, so there is no need to copy one."""

    @property
    def asked(self) -> int:
        """The seat to decide, `CHANCE` or `OVER`."""


class Result(NamedTuple):
    """Each seat's result. Until the game is over, places and scores are as `rank` stands, and nobody has won."""

    places: tuple[int, ...]
    won: tuple[bool, ...]
    scores: tuple[int, ...]


class Playouts(NamedTuple):
    """Totals over some playouts. One that is cut short is won by those who lead by `guide`, and drawn without keys."""

    wins: Sequence[float]
    """For each seat, a shared win being split."""
    values: Sequence[float]
    """For each seat, its first key of `guide` where the playout stopped; 0 without keys."""
    draws: int
    """Playouts that nobody won."""
    errors: int
    """Playouts in which the rules failed. They add to nothing else."""
    unfinished: int
    """Playouts that were cut short."""
    scores: Sequence[float]
    """For each seat, its score in the playouts that finished."""


class Status(IntEnum):
    FINISHED = 0
    UNFINISHED = 1
    ERROR = 2


@frozen(eq=False)
class Games:
    """The results of many games, a row for each. Results and measures are 0 unless the game is finished."""

    columns: NDArray[np.int64]
    """All of the below, a column after another, with `NONE` for a measure that is none."""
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
        """The measures, as `Simulator.measures` orders them. A bool is 0 or 1, a member its index, and none NaN."""
        import numpy as np

        measures = self.columns[2 + 3 * self.players :].T
        return np.where(measures == Games.NONE, np.nan, measures)


class Record(NamedTuple):
    """One game. After an error, the last of the `steps` is the one that failed, if a step did."""

    status: Status
    steps: Sequence[Code]
    error: PlayError | None
    row: Sequence[int] = ()
    """For a finished game between bots, its `final_row`."""
    trials: Sequence[int] = ()
    """For a game with randomised trials, their log."""
    blind_moves: int = 0
    """The moves that bots made at random, as they found no world that fits what they had observed."""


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


class KernelRuntime(Protocol):
    """Where kernels are made, for one forward model. It serves one thread at a time."""

    @property
    def model(self) -> ForwardModel: ...

    def new(self, cls: Callable[P, T], /, *arguments: P.args, **named: P.kwargs) -> T:
        """An object of a kernel class. In native code it is a proxy, and lists are copied on their way."""

    def step(self, code: Code) -> int:
        """The model's step for a simulator's code."""

    def codes(self, steps: Sequence[int]) -> list[Code]:
        """The simulator's codes for some of the model's steps."""

    def state(self, state: GameState, codes: Sequence[Code]) -> State:
        """The simulator's state for one of the model's that has not failed, given the steps that led to it."""

    def count_work(self) -> None:
        """Adds the work since the last time to the simulator's counter."""

    def clear(self) -> None:
        """Frees every object, and makes a new model."""


class Simulator(Hashable, Protocol):
    """A fast way to run one game. A step that is not on offer raises `IllegalMove`, and failing rules `PlayError`."""

    @property
    def graph(self) -> Graph: ...

    @property
    def engine(self) -> Engine:
        """The executor that really serves."""

    @property
    def codebook(self) -> Codebook:
        """The codes of steps: `codebook.text(code)` writes one as `Match.play` takes it."""

    @property
    def work(self) -> WorkCounter:
        """The work that it has done. Past the counter's limit, whatever works raises `OutOfWork`."""

    @property
    def interpreter(self) -> Simulator:
        """The same game on the interpreter, with the same codes and the same counter of work."""

    def kernels(self) -> KernelRuntime:
        """A new place to run kernels on this game, of the classes that have been imported so far."""

    def start(self) -> State:
        """The first step of the game, which may be chance."""

    def replay(self, steps: Iterable[str], state: State | None = None) -> State:
        """The state after moves and chance outcomes given as text, from `state` or else from the start."""

    def history(self, state: State) -> History:
        """The same point as the interpreter has it."""

    def code(self, state: State, text: str) -> Code:
        """The step on offer that is written so."""

    def steps(self, state: State) -> list[Code]:
        """All the moves and chance outcomes since the start."""

    def moves(self, state: State) -> Sequence[Code]:
        """The legal moves or the distinct chance outcomes, in the order of `Match.moves`."""

    def weights(self, state: State) -> Sequence[int]:
        """At a chance step, how many copies of each of `moves` there are to draw."""

    def after(self, state: State, steps: Sequence[Code], seed: int | None = None) -> State:
        """The state after some steps. With a seed, chance is then settled at random, up to the next decision.

        So `after(state, (), seed)` only settles. Past `STEP_LIMIT` chance steps in a row, chance is still asked.
        """

    def result(self, state: State) -> Result: ...

    def guide(self, state: State) -> Sequence[tuple[int, ...]]:
        """For each seat, the keys of `guide`, or else of `rank`; empty tuples if the game has neither."""

    def measures(self, state: State) -> Sequence[Value]:
        """The value of each of `graph.measures` in turn; for one that takes a player, a value for each seat."""

    def fields(self, state: State) -> Mapping[str, Value]:
        """Every field by its full name, hidden or not, as the graph holds values."""

    def playouts(self, state: State, count: int, seed: int, decisions: int = STEP_LIMIT) -> Playouts:
        """Plays on from a state `count` times, uniformly at random, each time for at most so many decisions."""

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        """Plays a uniformly random game for each seed, which alone decides it. Seeds may be consecutive numbers.

        A game may take `limit` decisions, and as many chance steps, or `chances` if that is more.
        """

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> Record:
        """The game that `games` plays for this seed, step by step."""

    def review(self, steps: Sequence[Code]) -> Review:
        """Replays a game from the start, listing every legal move: several times slower than playing it."""


def places_by(keys: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(1 + sum(other > own for other in keys) for own in keys)


def failed_game(simulator: Simulator, error: PlayError) -> Record:
    """The record of the game that an error ended."""
    codes: list[Code] = []
    if error.moves:
        state = simulator.start()
        for text in error.moves:
            state = simulator.after(state, codes[-1:])
            codes.append(simulator.code(state, text))
    return Record(Status.ERROR, codes, error)


def final_row(simulator: Simulator, state: State) -> list[int]:
    """A finished game's results and measures, as `Games.columns` has them."""
    measures = [Games.NONE if value is None else value for value in simulator.measures(state)]
    return [*(value for column in simulator.result(state) for value in column), *measures]


def halfway_step(codebook: Codebook, steps: Sequence[Code]) -> int:
    """How many of a game's steps come before its middle decision."""
    decisions = [number for number, step in enumerate(steps) if codebook.is_move(step)]
    return decisions[len(decisions) // 2] if decisions else 0


def places_at(simulator: Simulator, state: State) -> tuple[int, ...] | None:
    """`Review.halfway`, from the state after `halfway_step` steps."""
    graph = simulator.graph
    if state.asked < 0 or not (graph.rank or graph.guide):
        return None
    try:
        return simulator.result(state).places if graph.rank else places_by(simulator.guide(state))
    except PlayError:
        return None


def simulator(
    graph: Graph, engine: Engine = "native", notify: Callable[[str], None] | None = None, games_only: bool = False
) -> Simulator:
    """A simulator for a game. `notify` gets a sentence before compiling, or if the interpreter has to stand in.

    One for `games_only` compiles sooner, and must be asked for nothing but `games` and `record`.
    """
    from rulewright.runtime.interpreted import InterpreterSimulator

    if engine == "native":
        from rulewright.native import Unavailable
        from rulewright.runtime.compiled import NativeSimulator

        try:
            return NativeSimulator(graph, notify, games_only)
        except Unavailable as reason:
            if notify:
                notify(f"Using the interpreter, which is much slower: {reason}.")
    return InterpreterSimulator(graph)
