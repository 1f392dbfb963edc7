"""Splits a step of a game by what caused its changes: the move itself, and then each phase that ran after it."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple, cast

from rulewright.diagnostics import printable
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.points import ScoreSource, scoring_nodes
from rulewright.graph.taint import taint_of
from rulewright.interpreter import Machine, Position, State, Tracer
from rulewright.interpreter.position import Move
from rulewright.render.text.english import words
from rulewright.session.game import Game


class Stage(NamedTuple):
    """The state after a run of changes. The `phase` is None for a move's own action; one to a score has a `source`."""

    phase: str | None
    source: ScoreSource | None
    state: State


def stages(graph: Graph, position: Position, step: str) -> list[Stage]:
    """The stages of a legal step, in order. Those that change nothing are left out."""
    return _tracer_of(graph).trace(position, step)


def cause_name(game: Game, routine: str) -> str:
    """What a phase or effect is called where it has changed something. That of a version keeps its members' names."""
    label = game.display[routine].label
    return printable(label) if label else "then" if routine == "main" else words(routine.replace(".", " "))


def source_label(game: Game, source: ScoreSource) -> str | None:
    """What a `show` line calls a source of points in a report. Each action of a phase stays a source of its own."""
    name = next((term.name for term in game.graph.terms if term.short_name == source.name), source.name)
    label = game.display[name].label
    return label and printable(label) + f" ({source.action})" * bool(source.action)


def innermost_phase(position: Position) -> str:
    return next((each.routine.name for each in position.stack[::-1] if each.routine.role == "phase"), "main")


@lru_cache(maxsize=8)
def secret_sources(graph: Graph) -> frozenset[ScoreSource]:
    """The sources of points whose names could give a secret away, as it may decide among several of them."""
    decided: dict[object, set[ScoreSource]] = {}
    for node, source in scoring_nodes(graph).items():
        for origin in taint_of(graph).deciding(*node):
            decided.setdefault(origin.field, set()).add(source)
    return frozenset(source for sources in decided.values() if len(sources) > 1 for source in sources)


class _StageTracer:
    def __init__(self, graph: Graph) -> None:
        self._machine = Machine(graph, Tracer(self._on_node, self._on_write))
        self._sources = {id(routine.nodes[at]): source for (routine, at), source in scoring_nodes(graph).items()}

    def trace(self, position: Position, step: str) -> list[Stage]:
        top = position.stack[-1]
        self._phase = innermost_phase(position)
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
        is_outside = isinstance(node, flow.Return) or (isinstance(node, flow.Assign | flow.Call) and not node.action)
        if self._is_own and is_outside:
            self._action = None

    def _on_write(self, node: flow.Assign, state: State) -> None:
        stage = Stage(None if self._action and self._is_own else self._phase, self._sources.get(id(node)), copy(state))
        if self._stages and self._stages[-1][:2] == stage[:2]:
            self._stages.pop()
        self._stages.append(stage)


_tracer_of = lru_cache(maxsize=8)(_StageTracer)
