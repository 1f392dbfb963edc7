"""A position with the steps that led to it: where moves are played, chance is settled and errors are worded."""

from __future__ import annotations

import operator
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import Protocol, TypeVar

from attrs import evolve

from rulewright.diagnostics import IllegalMove, PlayError, Problem, wrong_call
from rulewright.graph.flow import Routine
from rulewright.graph.values import Json
from rulewright.interpreter import EvalError, Machine, Position, Standings, pieces, refusals, rng, views

T = TypeVar("T")

NO_LIMIT = 10**9 + 1  # Deeper than any game goes, or may be told to.
MAX_CHANCE_STEPS = 100_000
"""In a row, where chance settles itself."""


class Point(Protocol):
    """One point of a game, on either executor: a `History`, or a `NativePoint`. It never changes."""

    @property
    def machine(self) -> Machine: ...

    @property
    def seat(self) -> int | None:
        """Who is asked, counted from 1; None at chance and at the end."""

    @property
    def over(self) -> bool: ...

    @property
    def depth(self) -> int:
        """How many steps and edits have led here."""

    @property
    def steps(self) -> list[str]: ...

    @property
    def history(self) -> History:
        """The same point on the interpreter, which may have to replay the steps."""

    def after(self, step: str | None, seed: int | None = None, limit: int = NO_LIMIT, branching: bool = False) -> Point:
        """The point after a step, if any, and given a seed, after chance too, up to a depth. See `History.play`."""

    def moves(self) -> list[str]: ...

    def weights(self) -> list[int]: ...

    def standings(self) -> Standings: ...

    def try_standings(self) -> Standings | None:
        """The same, or None where `rank` has no value."""

    def view(self, seat: int | None) -> Json: ...

    def read(self, reader: Callable[..., T], *arguments: object) -> T:
        """What a function gives for a machine, the position and some arguments. It may read no stack or event."""


class History:
    """One point of a game, linked to the point `before` it. It never changes, so copies and branches share their past.

    A point is reached by a `step`, which is a move or a chance outcome as text, or by an `edit`; the first, by neither.
    Whatever runs rules raises `PlayError`, with the steps that led there.
    """

    __slots__ = (
        "__weakref__",
        "before",
        "depth",
        "edit",
        "edit_depths",
        "machine",
        "portable",
        "position",
        "redo",
        "rolled",
        "rolled_in_a_row",
        "step",
    )

    def __init__(
        self,
        machine: Machine,
        position: Position,
        before: History | None = None,
        step: str | None = None,
        edit: str | None = None,
    ) -> None:
        self.machine, self.position, self.before, self.step, self.edit = machine, position, before, step, edit
        self.redo: Callable[[History], History] | None = None
        """After an edit, what makes the same edit at another point."""
        self.portable: bool = edit is None and (before is None or before.portable)
        """Whether native code may be able to reach it, as it cannot after an edit."""
        self.depth: int = before.depth + 1 if before else 0
        self.edit_depths: tuple[int, ...] = before.edit_depths if before else ()
        """The depth of each edit so far."""
        if edit is not None:
            self.edit_depths += (self.depth,)
        self.rolled: int = before.rolled if before else 0
        self.rolled_in_a_row = 0
        if before and step is not None and before.position.seat is None:
            self.rolled += 1
            self.rolled_in_a_row = before.rolled_in_a_row + 1

    @classmethod
    def start(cls, machine: Machine, position: Position | None = None, routine: Routine | None = None) -> History:
        """The first point of a game: `main`, or another routine, run up to its first step."""
        try:
            return cls(machine, machine.start(position, routine))
        except EvalError as error:
            raise PlayError(error.problem) from None

    def on(self, machine: Machine) -> History:
        """The same point on another machine of the same graph, as each machine serves one thread."""
        twin = copy(self)
        twin.machine = machine
        return twin

    @property
    def seat(self) -> int | None:
        return self.position.seat

    @property
    def over(self) -> bool:
        return self.position.result is not None

    @property
    def history(self) -> History:
        return self

    # The past

    def since(self, earlier: History | None = None) -> list[History]:
        """The points up to this one, in order: all of them, or those deeper than `earlier`."""
        points: list[History] = []
        point: History | None = self
        while point and (earlier is None or point.depth > earlier.depth):
            points.append(point)
            point = point.before
        return points[::-1]

    @property
    def steps(self) -> list[str]:
        """Every move and chance outcome so far."""
        return [point.step for point in self.since() if point.step is not None]

    # Playing on

    def play(self, step: str, branching: bool = False) -> History:
        """The point after a move or a chance outcome. Raises `IllegalMove` for one that is not on offer.

        The moves of every past position would take most of the memory, so they are dropped unless `branching`.
        """
        if (step := self.in_full(step)) not in self.machine.steps(self.position):
            raise IllegalMove(step, self.why_not(step) or "it is not on offer")
        try:
            position = self.machine.play(self.position, step)
        except EvalError as error:
            raise PlayError(error.problem, [*self.steps, step]) from None
        if not branching:
            self.position.steps = None
        return History(self.machine, position, self, step)

    def after(
        self, step: str | None, seed: int | None = None, limit: int = NO_LIMIT, branching: bool = False
    ) -> History:
        if step is not None:
            self = self.play(step if step in self.machine.steps(self.position) else tidied(step), branching)
        while seed is not None and self.position.at_chance and self.depth < limit:
            self = self.play(self.outcome(seed))
        return self

    def replay(self, steps: Iterable[str]) -> History:
        """The point after several steps."""
        for step in steps:
            self = self.play(step)
        return self

    def outcome(self, seed: int, draw: int | None = None) -> str:
        """The pending chance step's outcome, by a numbered draw of a seed; by default, the next after those so far."""
        if self.rolled_in_a_row >= MAX_CHANCE_STEPS:
            message = f"{MAX_CHANCE_STEPS:,} chance steps went by with no decision"
            problem = Problem("endless-loop", message, self.position.stack[-1].node.span, "does this loop ever end?")
            raise PlayError(problem, self.steps)
        return rng.draw(self.machine.outcomes(self.position), seed, self.rolled if draw is None else draw)

    def settle(self, seed: int, first_draw: int | None = None) -> History:
        """The point at the next decision or the end, once pending chance has run."""
        offset = 0 if first_draw is None else first_draw - self.rolled
        while self.position.at_chance:
            self = self.play(self.outcome(seed, self.rolled + offset))
        return self

    def edited(self, statements: Routine, text: str, seed: int = 0) -> History:
        """The point after statements from outside the rules, whose own chance steps are settled from `seed`."""
        machine = self.machine
        with self.playing():
            run = History(machine, machine.begin_edit(self.position, statements)).settle(seed)
            events = tuple(event for point in run.since() for event in point.position.events)
            position = machine.end_edit(self.position, evolve(run.position, events=events))
        edited = History(machine, position, self, edit=text)
        edited.redo = partial(History.edited, statements=statements, text=text, seed=seed)
        return edited

    # Questions

    def decisions(self) -> dict[int, Position]:
        """The seats that have yet to choose, in order, each with the position in which it will be asked.

        There are several only at an `ask each`. No choice there changes another's moves, so they may be gathered in
        any order, but they are played in this one.
        """
        with self.playing():
            return self.machine.decisions(self.position)

    def moves(self, seat: int | None = None) -> list[str]:
        """The legal moves, or a chance step's distinct outcomes. Given a seat, its own, if it has yet to choose."""
        position = self.position if seat is None else self.decisions().get(seat)
        return list(self.machine.steps(position)) if position else []

    def in_full(self, step: str) -> str:
        """A step with its pieces' own names, if it has their cards' names and only one such step is on offer."""
        steps = self.machine.steps(self.position)
        meant = [] if step in steps else pieces.meant_by(self.machine.graph, self.position, step, steps)
        return meant[0] if len(meant) == 1 else step

    def weights(self) -> list[int]:
        """At a chance step, how many copies of each of `moves` there are to draw."""
        return [outcome.copies for outcome in self.machine.outcomes(self.position).values()]

    def why_not(self, step: str, seat: int | None = None) -> str | None:
        """The reason that a step cannot be played, or None if it can. Given a seat, as that seat's choice."""
        position = self.position if seat is None or self.position.over else self.decisions().get(seat)
        if position is None:
            return f"p{seat} has nothing to choose now"
        with self.playing():
            refusal = refusals.why_not(self.machine, position, step)
        return refusal.reason if refusal else None

    def view(self, seat: int | None) -> Json:
        """The fields that a seat sees, or an onlooker."""
        return self.read(views.view_json, seat)

    def read(self, reader: Callable[..., T], *arguments: object) -> T:
        with self.playing():
            return reader(self.machine, self.position, *arguments)

    def standings(self) -> Standings:
        with self.playing():
            return self.machine.standings(self.position)

    def try_standings(self) -> Standings | None:
        try:
            return self.machine.standings(self.position)
        except EvalError:
            return None

    @contextmanager
    def playing(self) -> Iterator[None]:
        """Turns the interpreter's errors at this point into `PlayError`."""
        try:
            yield
        except (EvalError, PlayError) as error:
            raise PlayError(error.problem, self.steps) from None


def tidied(step: object) -> str:
    """A step as the rules would write it, whatever its spaces and its form of Unicode."""
    return " ".join(unicodedata.normalize("NFC", str(step)).split())


def checked_seed(seed: int) -> int:
    try:
        return operator.index(seed)
    except TypeError:
        raise wrong_call(f"a seed is a whole number, not {seed!r}") from None
