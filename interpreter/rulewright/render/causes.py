"""Splits a step of a game by what caused its changes: the move itself, and then each phase that ran after it."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple, cast

from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.interpreter import Machine, Position, State, Tracer
from rulewright.interpreter.position import Move
from rulewright.session.game import Game
from rulewright.syntax import walk


class Stage(NamedTuple):
    """The state after all that one cause changed. The `phase` is None for a move's own action."""

    phase: str | None
    state: State


def stages(game: Game, position: Position, step: str) -> list[Stage]:
    """The stages of a legal step, in order. Those that change nothing are left out."""
    return _tracer_of(game).trace(position, step)


class _StageTracer:
    def __init__(self, game: Game) -> None:
        self._machine = Machine(game.graph, Tracer(self._on_node, self._on_write))
        self._written = [action.span for each in game.rules.declarations for action in walk.actions(walk.body_of(each))]

    def trace(self, position: Position, step: str) -> list[Stage]:
        top = position.stack[-1]
        self._phase = next((each.routine.name for each in position.stack[::-1] if each.routine.role == "phase"), "main")
        self._asking, self._stages = top.routine, list[Stage]()
        self._is_own = True
        self._action: flow.Action | None = None
        if isinstance(top.node, flow.Ask):
            self._action = top.node.actions[cast(Move, self._machine.steps(position)[step]).action]
        self._machine.play(position, step)
        return self._stages

    def _on_node(self, routine: flow.Routine, at: int, *_: object) -> None:
        if routine.role != "phase":
            return
        self._phase, node = routine.name, routine.nodes[at]
        self._is_own = routine is self._asking
        if self._action and self._is_own:
            # Only an assignment knows its action, so a call is placed by where it is written.
            bodies = (span for span in self._written if self._action and _is_within(self._action.span, span))
            called = isinstance(node, flow.Call) and not all(_is_within(node.span, body) for body in bodies)
            if called or isinstance(node, flow.Return) or (isinstance(node, flow.Assign) and not node.action):
                self._action = None

    def _on_write(self, node: flow.Assign, state: State) -> None:
        stage = Stage(None if self._action and self._is_own else self._phase, copy(state))
        if self._stages and self._stages[-1].phase == stage.phase:
            self._stages.pop()
        self._stages.append(stage)


def _is_within(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start < outer.end and inner.file == outer.file


_tracer_of = lru_cache(maxsize=8)(_StageTracer)
