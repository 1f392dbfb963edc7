"""When a game's matches move from the interpreter to native code.

They move once the interpreter has done about as much work for them as loading the code would take, or compiling it if
it is not in the cache. So a short script imports none of it, and no script waits much longer than it has already run.
"""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING

from rulewright.interpreter import Machine
from rulewright.runtime.history import History, Point
from rulewright.runtime.work import SECOND, step_work

if TYPE_CHECKING:
    from rulewright.runtime.native_points import NativeGame

LOADING_SECONDS = 0.2  # Of counted work, which overrates the interpreter about twofold.
_COMPILING_SECONDS, _SECONDS_PER_NODE = 0.2, 0.003


class Tiers:
    """The executors of one game's matches."""

    def __init__(self, machine: Machine) -> None:
        self.watched = False
        """Whether a history has been read since the last step. Native code would not spare the interpreter that one."""
        self._machine = machine
        self._native: NativeGame | None = None
        self._work, self._due, self._may_compile = 0.0, LOADING_SECONDS * SECOND, False

    def start(self, seed: int | None) -> Point:
        """The first point of a game, or given a seed, its first decision. Raises `PlayError`."""
        if self._native and (origin := self._native.origin):
            return origin if origin.seat or seed is None else origin.after(None, seed)
        point = History.start(self._machine).after(None, seed)
        self._count(point, 1 + point.depth)
        return point

    def fastest(self, history: History) -> Point:
        """The same point on native code, if the game has moved there and native code can reach it."""
        if not self._native or self.watched or not history.portable:
            return history
        point = self._native.follow(history)
        history.portable = point is not None
        return point or history

    def after(self, history: History, step: str, seed: int | None) -> History:
        """As `History.after`, and counts the work."""
        point = history.after(step, seed)
        self._count(point, point.depth - history.depth)
        return point

    def _count(self, point: History, steps: int) -> None:
        if point.portable and not self.watched:
            self._work += steps * step_work(self._machine, point.position)
        self.watched = False
        if self._work >= self._due:
            self.load(self._may_compile)

    def load(self, compiles: bool = True) -> None:
        """Moves to native code now, if it can run here, and if it is in the cache or may be compiled."""
        from rulewright.runtime.native_points import native_game

        self._native, self._due, self._may_compile = native_game(self._machine, compiles), inf, True
        if not self._native and not compiles:
            nodes = sum(len(routine.nodes) for routine in self._machine.graph.routines)
            self._due = self._work + (_COMPILING_SECONDS + _SECONDS_PER_NODE * nodes) * SECOND
