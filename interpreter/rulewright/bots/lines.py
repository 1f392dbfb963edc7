"""Lines of play that a bot tries out, and what happens when the rules fail in one.

A bot looks ahead only through a `Line`, which starts in a `World`. Each keeps its steps, so an error that a bot meets
comes with a legal history from the start of the game. The interpreter replays that to confirm the error, and to word
it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from attrs import evolve

from rulewright.diagnostics import LookaheadError
from rulewright.runtime.model import FAILED, GameState, GaveUp, kernel
from rulewright.runtime.simulator import Kernels, Simulator

_NONE = -1


class RulesFailed(Exception):
    """The rules have failed in a kernel, which cannot word the error."""


class Guide(NamedTuple):
    """What judges unfinished games: its `number` in `Graph.guides`, and how many `keys` it gives each seat."""

    number: int
    keys: int


@kernel
class World:
    """A state, with all the steps that lead to it from the start."""

    state: GameState
    steps: list[int]

    def __init__(self, state: GameState) -> None:
        self.state, self.steps = state, []


@kernel
class Line:
    """The `steps` that a bot is trying from a world, and the `state` that they lead to. A playout may end it.

    Where the rules fail it raises `RulesFailed`, unless it is `tolerant`. The bot then takes that line to be the worst.
    """

    state: GameState
    steps: list[int]
    tolerant: bool
    failure: list[int]
    """Once it has been retraced, every step from the start of the game."""
    failed_guide: int
    _world: World
    _playout: tuple[int, int]  # its seed and its decisions

    def __init__(self, world: World) -> None:
        self.state, self.steps, self.tolerant = world.state.clone(), [], False
        self.failure, self.failed_guide, self._world, self._playout = [], _NONE, world, (0, _NONE)

    def begin(self, world: World) -> None:
        self._world = world
        self.steps.clear()
        self.resume(world.state)

    def resume(self, state: GameState) -> None:
        """Goes on from a copy of a state, which must be the one that `steps` lead to."""
        self.state.copy_from(state)
        self._playout = 0, _NONE

    def forget(self) -> None:
        """Drops its steps, as its world is about to change."""
        self.steps.clear()
        self._playout = 0, _NONE

    def play(self, step: int, watched: bool = False) -> None:
        self.steps.append(step)
        if watched:
            self.state.play_watched(step)
        else:
            self.state.play(step)
        if self.state.asked == FAILED:
            self.fail()

    def play_on(self, seed: int, decisions: int) -> None:
        """Ends the line with a random playout, unless it has had one. Its steps are worked out only if it fails."""
        if self._playout[1] == _NONE:
            self._playout = seed, decisions
            self.state.play_on(seed, decisions)
            if self.state.asked == FAILED:
                self.fail()

    def spell_out(self) -> None:
        """Works out the steps of its playout, if it has had one, so that it can go on."""
        seed, decisions = self._playout
        if decisions != _NONE:
            self.state.copy_from(self._world.state)
            for step in self.steps:
                self.state.play(step)
            self.state.play_on(seed, decisions, self.steps)
            self._playout = 0, _NONE

    def play_random(self, seed: int) -> None:
        self.steps.append(self.state.play_random(seed))
        if self.state.asked == FAILED:
            self.fail()

    def keys(self, guide: Guide) -> list[int] | None:
        """Each seat's keys in turn; None if the rules fail."""
        if self.state.asked == FAILED:
            return None
        keys = self.state.guide(guide.number)
        if keys is None:
            self.fail(guide.number)
        return keys

    def fail(self, guide: int = _NONE) -> None:
        """Tells that the rules have failed in the last step, or in judging `state`."""
        if not self.tolerant:
            self.retrace(guide)
            raise RulesFailed

    def retrace(self, guide: int) -> None:
        """Plays the line again, to fill in `failure`."""
        self.failed_guide = guide
        self.failure.clear()
        for step in self._world.steps:
            self.failure.append(step)
        self.state.copy_from(self._world.state)
        for step in self.steps:
            self.failure.append(step)
            self.state.play(step)
        seed, decisions = self._playout
        if decisions != _NONE:
            self.state.play_on(seed, decisions, self.failure)


@contextmanager
def reporting(
    simulator: Simulator, kernels: Kernels, line: Line, occasion: Callable[[], str | None], giving_up: bool = True
) -> Iterator[None]:
    """Raises `LookaheadError` if the rules fail in a line, as the interpreter confirms.

    It also looks whether that is the cause of native code's `giving_up`, as in an endless loop. The `occasion` is asked
    who met the error, and when; it gives None if no bot was looking ahead.
    """
    try:
        yield
    except (RulesFailed, GaveUp) as stop:
        if line.tolerant or not (met := occasion()) or (isinstance(stop, GaveUp) and not giving_up):
            raise
        if isinstance(stop, GaveUp):
            with suppress(GaveUp):
                line.retrace(_NONE)
        guide = None if line.failed_guide == _NONE else line.failed_guide
        if not (error := simulator.interpreter.error_after(kernels.codes(line.failure), guide)):
            assert isinstance(stop, GaveUp), "the executors disagree on whether the rules fail"
            raise
        notes = [*error.problem.notes, f"The bot {met}."]
        if guide == 0 and not simulator.graph.guide:
            notes.append("Bots judge an unfinished game by `rank`, unless it has a `guide`.")
        raise LookaheadError(evolve(error.problem, notes=tuple(notes)), error.moves) from None
