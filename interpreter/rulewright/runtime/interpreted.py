"""A `Simulator` on the interpreter: the reference, and what takes over wherever native code gives up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING, cast

from attrs import evolve

from rulewright.diagnostics import IllegalMove, PlayError
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.types import Value
from rulewright.interpreter import Tracer
from rulewright.interpreter.position import Move
from rulewright.runtime.account import Account
from rulewright.runtime.history import History
from rulewright.runtime.interpreter_model import InterpreterModel
from rulewright.runtime.simulator import (
    CHANCE,
    OVER,
    STEP_LIMIT,
    Code,
    Codebook,
    Engine,
    Games,
    KernelRuntime,
    Playouts,
    Record,
    Result,
    Review,
    State,
    Status,
    failed_game,
    final_row,
    halfway_step,
    places_at,
    places_by,
)
from rulewright.runtime.work import SECOND, MeteredMachine, WorkCounter

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MAX_REMEMBERED = 1 << 16
_LIMITS_ON_WORK = ("endless-loop", "too-much-work", "too-many-moves")
_SLOW_GAME_WORK = 2 * SECOND


class _InterpreterState:
    __slots__ = ("asked", "history", "offered")

    def __init__(self, history: History) -> None:
        self.history, position = history, history.position
        self.asked = OVER if position.over else CHANCE if position.seat is None else position.seat - 1
        self.offered: dict[Code, str] | None = None


class InterpreterSimulator:
    """A `Simulator` whose states are histories.

    Given a history to be `like`, games begin where that does, and `after` makes its edits at the same depths.
    """

    engine: Engine = "interpreter"

    def __init__(
        self,
        graph: Graph,
        codebook: Codebook | None = None,
        work: WorkCounter | None = None,
        tracer: Tracer | None = None,
        like: History | None = None,
    ) -> None:
        self.graph = graph
        self.codebook = codebook or Codebook(graph)
        self.work = work or WorkCounter()
        self._machine = MeteredMachine(graph, tracer, self.work)
        self._codes: dict[tuple[int, str], Code] = {}
        points = like.since() if like else []
        self._edits = {point.depth - 1: point.redo for point in points if point.redo}
        self._origin: History | PlayError | None = self._edited(points[0].on(self._machine)) if points else None

    @property
    def interpreter(self) -> InterpreterSimulator:
        return self

    def kernels(self) -> KernelRuntime:
        return InterpreterModel(self)

    def start(self) -> State:
        if self._origin is None:  # Every game starts alike, and failing to may take a million passes of a loop.
            try:
                self._origin = History.start(self._machine)
            except PlayError as error:
                self._origin = error
        if isinstance(self._origin, PlayError):
            raise PlayError(self._origin.problem)
        return _InterpreterState(self._origin)

    def replay(self, steps: Iterable[str], state: State | None = None) -> State:
        return _InterpreterState(self.history(state or self.start()).replay(steps))

    def state_at(self, history: History) -> State:
        """The state at a point that another machine has reached, whatever edits led there."""
        return _InterpreterState(history.on(self._machine))

    def history(self, state: State) -> History:
        return cast(_InterpreterState, state).history

    def code(self, state: State, text: str) -> Code:
        history = self.history(state)
        if reason := history.why_not(text):
            raise IllegalMove(text, reason)
        return self._code(history, text)

    def _code(self, history: History, text: str) -> Code:
        routine, at, _ = history.position.stack[-1]
        sites = self.codebook.at[routine, at]
        if (key := (sites[0].number, text)) not in self._codes:
            if len(self._codes) > _MAX_REMEMBERED:
                self._codes.clear()
            step = self._machine.steps(history.position)[text]
            site, values = (sites[step.action], step.values) if isinstance(step, Move) else (sites[0], (step.value,))
            self._codes[key] = self.codebook.code(site, values)
        return self._codes[key]

    def steps(self, state: State) -> list[Code]:
        points = self.history(state).since()
        return [self._code(point.before, point.step) for point in points if point.before and point.step is not None]

    def moves(self, state: State) -> Sequence[Code]:
        return list(self._offered(cast(_InterpreterState, state)))

    def weights(self, state: State) -> Sequence[int]:
        return self.history(state).weights()

    def after(self, state: State, steps: Sequence[Code], seed: int | None = None) -> State:
        for number, step in enumerate(steps):
            text = self._offered(cast(_InterpreterState, state)).get(step)
            if text is None:
                raise IllegalMove(str(step), "no step with that code is on offer")
            state = _InterpreterState(self._edited(self.history(state).play(text, branching=not number)))
        return state if seed is None else self.play_on(state, Random(seed), 0, STEP_LIMIT)

    def _edited(self, history: History) -> History:
        """The point after the edits that are due, which count as part of the step before them."""
        while redo := self._edits.get(history.depth):
            events, history = history.position.events, redo(history)
            history.position = evolve(history.position, events=(*events, *history.position.events))
        return history

    def _offered(self, state: _InterpreterState) -> dict[Code, str]:
        if state.offered is None:
            state.offered = {self._code(state.history, text): text for text in state.history.moves()}
        return state.offered

    def play_on(self, state: State, random: Random, decisions: int, chances: int = STEP_LIMIT) -> State:
        """Takes random steps until the next would be one too many."""
        first = history = self.history(state)
        while not history.position.over and (chances if history.position.at_chance else decisions) > 0:
            texts = history.moves()
            if history.position.at_chance:
                text, chances = random.choices(texts, history.weights())[0], chances - 1
            else:
                text, decisions = texts[int(random.random() * len(texts))], decisions - 1
            history = history.play(text, branching=history is first)
        return _InterpreterState(history)

    # Judging

    def result(self, state: State) -> Result:
        standings = self.history(state).standings()
        won = tuple(seat in standings.winners for seat in self._machine.seats)
        return Result(standings.places, won, standings.scores)

    def _value(self, state: State, rule: flow.Routine, *arguments: Value) -> Value:
        history = self.history(state)
        with history.playing():
            return self._machine.evaluator.call(rule, history.position.state, *arguments)

    def guide(self, state: State, named: int = 0) -> Sequence[tuple[int, ...]]:
        keys = (self.graph.guide or self.graph.rank, *self.graph.named_guides.values())[named]
        return [tuple(self._value(state, key, seat) for key in keys) for seat in self._machine.seats]

    def measures(self, state: State) -> Sequence[Value]:
        seats = [(seat,) for seat in self._machine.seats]
        return [
            self._value(state, rule, *who)
            for rule in self.graph.measures
            for who in (seats if rule.parameters else [()])
        ]

    def fields(self, state: State) -> Mapping[str, Value]:
        layout, fields = self._machine.evaluator.layout, self.history(state).position.state
        return {field.full_name: layout.get(fields, field) for field in self.graph.fields}

    # Many games

    def playouts(self, state: State, count: int, seed: int, decisions: int = STEP_LIMIT) -> Playouts:
        wins, values, scores = ([0.0] * self.graph.players for _ in range(3))
        random, draws, errors, unfinished = Random(seed), 0, 0, 0
        for _ in range(count):
            try:
                last = self.play_on(state, random, decisions, STEP_LIMIT)
                keys = self.guide(last)
            except PlayError:
                errors += 1
                continue
            result = self.result(last) if last.asked == OVER else None
            won = result.won if result else [bool(keys[0]) and place == 1 for place in places_by(keys)]
            draws, unfinished = draws + (not any(won)), unfinished + (result is None)
            for seat, own in enumerate(keys):
                wins[seat] += won[seat] / max(sum(won), 1)
                values[seat] += own[0] if own else 0
                scores[seat] += result.scores[seat] if result else 0
        return Playouts(wins, values, draws, errors, unfinished, scores)

    def finish(self, steps: Sequence[Code], seed: int, limit: int, chances: int = 0) -> tuple[Record, list[int]]:
        """Replays a game's first steps and plays on at random. Gives its record and its part of `Games.columns`."""
        decisions, row = self._decisions(steps), [0] * (len(Games.blank_columns(self.graph, 0)) - 2)
        try:
            state = self.after(self.start(), steps)
            chances = max(limit, chances) - (len(steps) - decisions)
            state = self.play_on(state, Random(seed), limit - decisions, chances)
            if state.asked == OVER:
                row = final_row(self, state)
            record = Record(Status.FINISHED if state.asked == OVER else Status.UNFINISHED, self.steps(state), None)
        except PlayError as error:
            record = failed_game(self, error)
        return record, [record.status, self._decisions(record.steps), *row]

    def _decisions(self, steps: Sequence[Code]) -> int:
        return sum(map(self.codebook.is_move, steps))

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        with suppress(PlayError):  # The work of these games must not depend on what came before them.
            self.start()
        self._machine.charge()
        columns, slow, before = Games.blank_columns(self.graph, len(seeds)), 0, self.work.spent
        for index, seed in enumerate(seeds):
            record, columns[:, index] = self.finish((), int(seed), limit, chances)
            slow += bool(record.error and record.error.problem.code in _LIMITS_ON_WORK)
        self.work.spend(slow * _SLOW_GAME_WORK)
        return Games(columns, self.graph.players, self.work.spent - before, slow)

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> Record:
        return self.finish((), int(seed), limit, chances)[0]

    def review(self, steps: Sequence[Code]) -> Review:
        import numpy as np

        account = Account(self.graph)
        watched = InterpreterSimulator(self.graph, self.codebook, self.work, account.tracer)
        offered, taken = np.zeros((2, self.graph.players, len(self.codebook.topics)), np.int64)
        midway = state = watched.start()
        half = halfway_step(self.codebook, steps)
        for number, step in enumerate(steps):
            midway, following = state if number == half else midway, watched.after(state, [step])
            if state.asked >= 0:
                offered[state.asked, list(set().union(*map(self.codebook.topics_of, watched.moves(state))))] += 1
                taken[state.asked, list(self.codebook.topics_of(step))] += 1
            state = following
        if state.asked == OVER:
            account.close(watched.history(state).position.state)
        gains = np.array(account.gains, np.int64).reshape(self.graph.players, len(self.codebook.sources))
        return Review(offered, taken, gains, places_at(watched, midway))
