"""A `Simulator` on the interpreter: the reference, and what takes over wherever native code gives up."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING, TypeVar, cast

from rulewright import interpreter
from rulewright.diagnostics import IllegalMove, PlayError, Problem
from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.types import Value
from rulewright.interpreter import EvalError, Evaluator, Machine, Position
from rulewright.interpreter.evaluator import Step
from rulewright.interpreter.position import Move
from rulewright.interpreter.refusals import why_not
from rulewright.native.codes import Codebook
from rulewright.runtime.observation import Trace, observe
from rulewright.runtime.simulator import (
    CHANCE,
    OVER,
    STEP_LIMIT,
    Code,
    Engine,
    Games,
    Playouts,
    Record,
    Result,
    Review,
    State,
    Status,
    halfway_step,
    places_at,
    places_by,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")

Trail = tuple["Trail", Code] | None
"""The steps so far, the last outermost."""

_MAX_REMEMBERED = 1 << 16
_LIMITS_ON_WORK = ("endless-loop", "too-much-work", "too-many-moves")


class _State:
    __slots__ = ("asked", "offered", "position", "trail")

    def __init__(self, position: Position, trail: Trail) -> None:
        self.position = position
        self.trail = trail
        self.asked = OVER if position.over else CHANCE if position.seat is None else position.seat - 1
        self.offered: dict[Code, str] | None = None


def _own(state: State) -> _State:
    return cast(_State, state)


def _unrolled(trail: Trail) -> list[Code]:
    steps = []
    while trail:
        trail, step = trail
        steps.append(step)
    return steps[::-1]


class InterpreterSimulator:
    """Games begin at `origin`, if one is given."""

    engine: Engine = "interpreter"

    def __init__(
        self,
        graph: Graph,
        codebook: Codebook | None = None,
        evaluator: Evaluator | None = None,
        origin: Position | None = None,
    ) -> None:
        self.graph = graph
        self.codebook = codebook or Codebook(graph)
        self._machine = Machine(graph, evaluator=evaluator)
        self._codes: dict[tuple[int, str], Code] = {}
        self._failed: Trail = None
        self._origin: Position | Problem | None = origin

    def _worded(self, trail: Trail, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except EvalError as fault:
            self._failed = trail
            raise PlayError(fault.problem, map(self.codebook.text, _unrolled(trail))) from None

    def start(self) -> State:
        if self._origin is None:  # Every game starts alike, and failing to may take a million passes of a loop.
            try:
                self._origin = self._machine.start()
            except EvalError as fault:
                self._origin = fault.problem
        if isinstance(self._origin, Problem):
            self._failed = None
            raise PlayError(self._origin)
        return _State(self._origin, None)

    def replay(self, steps: Iterable[str], state: State | None = None) -> State:
        state = state or self.start()
        for text in steps:
            state = self._play(_own(state), text)
        return state

    def code(self, state: State, text: str) -> Code:
        position = _own(state).position
        steps = self._machine.steps(position)
        if text not in steps:
            refusal = self._worded(_own(state).trail, why_not, self._machine, position, text)
            raise IllegalMove(text, refusal.reason if refusal else "it is not on offer")
        routine, at, _ = position.stack[-1]
        sites = self.codebook.at[routine, at]
        if (key := (sites[0].number, text)) not in self._codes:
            if len(self._codes) > _MAX_REMEMBERED:
                self._codes.clear()
            step = steps[text]
            site, values = (sites[step.action], step.values) if isinstance(step, Move) else (sites[0], (step.value,))
            self._codes[key] = self.codebook.code(site, values)
        return self._codes[key]

    def steps(self, state: State) -> list[Code]:
        return _unrolled(_own(state).trail)

    def moves(self, state: State) -> Sequence[Code]:
        return list(self._offered(_own(state)))

    def weights(self, state: State) -> Sequence[int]:
        return [outcome.copies for outcome in self._machine.outcomes(_own(state).position).values()]

    def after(self, state: State, steps: Sequence[Code], seed: int | None = None) -> State:
        for step in steps:
            text = self._offered(_own(state)).get(step)
            if text is None:
                raise IllegalMove(str(step), "no step with that code is on offer")
            state = self._play(_own(state), text)
        return state if seed is None else self._play_on(_own(state), Random(seed), 0, STEP_LIMIT)

    def observe(self, state: State, steps: Sequence[Code], seat: int) -> Trace:
        texts = map(self.codebook.text, steps)
        position, marks, odds, unseen = observe(self._machine, _own(state).position, texts, seat)
        trail = _own(state).trail
        for step in steps[: len(marks)]:
            trail = (trail, step)
        return Trace(_State(position, trail), marks, odds, unseen)

    def _offered(self, state: _State) -> dict[Code, str]:
        if state.offered is None:
            state.offered = {self.code(state, text): text for text in self._machine.steps(state.position)}
        return state.offered

    def _play(self, state: _State, text: str) -> _State:
        trail = (state.trail, self.code(state, text))
        return _State(self._worded(trail, self._machine.play, state.position, text), trail)

    def _play_on(self, state: _State, random: Random, decisions: int, chances: int) -> _State:
        """Takes random steps until the next would be one too many."""
        while state.asked != OVER and (chances if state.asked == CHANCE else decisions) > 0:
            texts = list(self._machine.steps(state.position))
            if state.asked == CHANCE:
                text, chances = random.choices(texts, self.weights(state))[0], chances - 1
            else:
                text, decisions = texts[int(random.random() * len(texts))], decisions - 1
            state = self._play(state, text)
        return state

    # Judging

    def result(self, state: State) -> Result:
        standings = self._worded(_own(state).trail, self._machine.standings, _own(state).position)
        return Result(
            standings.places, tuple(seat in standings.winners for seat in self._machine.seats), standings.scores
        )

    def _value(self, state: State, rule: flow.Routine, *arguments: Value) -> Value:
        return self._worded(
            _own(state).trail, self._machine.evaluator.call, rule, _own(state).position.state, *arguments
        )

    def guide(self, state: State) -> Sequence[tuple[int, ...]]:
        keys = self.graph.guide or self.graph.rank
        return [tuple(self._value(state, key, seat) for key in keys) for seat in self._machine.seats]

    def measures(self, state: State) -> Sequence[Value]:
        seats = [(seat,) for seat in self._machine.seats]
        return [
            self._value(state, rule, *who)
            for rule in self.graph.measures
            for who in (seats if rule.parameters else [()])
        ]

    def fields(self, state: State) -> Mapping[str, Value]:
        layout, fields = self._machine.evaluator.layout, _own(state).position.state
        return {field.full_name: layout.get(fields, field) for field in self.graph.fields}

    # Many games

    def playouts(self, state: State, count: int, seed: int, decisions: int = STEP_LIMIT) -> Playouts:
        wins, values, scores = ([0.0] * self.graph.players for _ in range(3))
        random, draws, errors, unfinished = Random(seed), 0, 0, 0
        for _ in range(count):
            try:
                last = self._play_on(_own(state), random, decisions, STEP_LIMIT)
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
            state = _own(self.after(self.start(), steps))
            state = self._play_on(
                state, Random(seed), limit - decisions, max(limit, chances) - (len(steps) - decisions)
            )
            if state.asked == OVER:
                measures = [Games.NONE if value is None else value for value in self.measures(state)]
                row = [*(value for column in self.result(state) for value in column), *measures]
            record = Record(Status.FINISHED if state.asked == OVER else Status.UNFINISHED, self.steps(state), None)
        except PlayError as error:
            record = Record(Status.ERROR, _unrolled(self._failed), error)
        return record, [record.status, self._decisions(record.steps), *row]

    def _decisions(self, steps: Sequence[Code]) -> int:
        return sum(map(self.codebook.is_move, steps))

    def games(self, seeds: Sequence[int] | NDArray[np.uint64], limit: int = STEP_LIMIT, chances: int = 0) -> Games:
        columns, effort, slow = Games.blank_columns(self.graph, len(seeds)), 0, 0
        for index, seed in enumerate(seeds):
            record, columns[:, index] = self.finish((), int(seed), limit, chances)
            effort += len(record.steps)
            slow += bool(record.error and record.error.problem.code in _LIMITS_ON_WORK)
        return Games(columns, self.graph.players, effort, slow)

    def record(self, seed: int, limit: int = STEP_LIMIT, chances: int = 0) -> Record:
        return self.finish((), int(seed), limit, chances)[0]

    def review(self, steps: Sequence[Code]) -> Review:
        import numpy as np

        accountant = _Accountant(self.graph, self.codebook)
        watched = InterpreterSimulator(self.graph, self.codebook, accountant)
        offered, taken = np.zeros((2, self.graph.players, len(self.codebook.topics)), np.int64)
        midway = state = watched.start()
        half = halfway_step(self.codebook, steps)
        for number, step in enumerate(steps):
            midway, following = state if number == half else midway, watched.after(state, [step])
            if state.asked >= 0:
                offered[state.asked, list(set().union(*map(self.codebook.topics_of, watched.moves(state))))] += 1
                taken[state.asked, list(self.codebook.topics_of(step))] += 1
            state = following
        gains = np.array(accountant.gains, np.int64).reshape(self.graph.players, len(self.codebook.sources))
        return Review(offered, taken, gains, places_at(watched, midway))


class _Accountant(Evaluator):
    """Puts each change in a score down to the assignment that made it."""

    def __init__(self, graph: Graph, codebook: Codebook) -> None:
        super().__init__(graph.fields)
        self._judge, self._rank = Evaluator(graph.fields), graph.rank
        self._sources = {
            id(routine.nodes[at]): codebook.sources.index(source) for (routine, at), source in codebook.scoring.items()
        }
        self.gains = [[0] * len(codebook.sources) for _ in range(graph.players)]
        self._scores = [0] * graph.players
        if graph.rank:
            self._account(self.layout.initial(), None)

    def step(self, node: flow.Node) -> Step | None:
        plain, source = super().step(node), self._sources.get(id(node))
        if plain is None or source is None:
            return plain

        def accounted(state: interpreter.State, frame: interpreter.Frame) -> int:
            following = plain(state, frame)
            self._account(state, source)
            return following

        return accounted

    def _account(self, state: interpreter.State, source: int | None) -> None:
        for seat, last in enumerate(self._scores):
            with suppress(EvalError):
                self._scores[seat] = self._judge.call(self._rank[0], state, seat + 1)
            if source is not None:
                self.gains[seat][source] += self._scores[seat] - last
