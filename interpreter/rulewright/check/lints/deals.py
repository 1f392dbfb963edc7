"""The `leak` lint in random games: proves what the taint analysis suspects, by two deals that look alike to a player.

At a suspect decision, one step that the player did not see is changed, and the game is played again from there. If all
that the player observes stays the same but for their legal moves, or for who is asked, then those gave the secret away.
Both deals are real games, so whatever the rules have shown or said is taken into account.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import starmap
from random import Random
from typing import NamedTuple

from attrs import Factory, define, evolve

from rulewright.check.coverage import decision_at
from rulewright.check.lints.leaks import secret_name, surely_unknown, telling_moves
from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, PlayError, Problem, Span
from rulewright.graph import flow
from rulewright.graph.call_graph import in_use, parts_of
from rulewright.graph.expressions import Constant, Field, Op, Operation
from rulewright.graph.game import Graph
from rulewright.graph.taint import Origin, Origins, is_open, taint_of, tested
from rulewright.graph.traits import hides_steps
from rulewright.graph.types import Value
from rulewright.graph.values import show
from rulewright.graph.walk import free_variables
from rulewright.interpreter import Position, Tracer, views
from rulewright.runtime import History
from rulewright.runtime.observation import events_seen, observe
from rulewright.runtime.work import MeteredMachine, OutOfWork, WorkCounter
from rulewright.session.scenarios import Step, steps_to, write_scenario

_MAX_WORK = 16_000_000
_WORK_PER_ASK = 800_000
_WORK_PER_PRYING_ASK = 4_000_000  # Its heads are seen to read a secret, which seldom proves harmless.
_WORK_PER_ASK_AND_SETUP = 100_000
_TRIES_PER_VISIT = 6
_RECENT_STEPS = 6
_MAX_ANSWERS = 8
_MAX_STEPS_SHOWN = 120
_SEEKING = (Op.CONTAINS, Op.COPIES, Op.EQUAL)
_OBSERVING_WORK = 200  # For each field.


@define
class Efforts:
    """The work that all of a file's setups have spent on proofs, in all and at each ask, and what they have proved."""

    work: WorkCounter = Factory(lambda: WorkCounter(_MAX_WORK))
    by_ask: Counter[Span] = Factory(Counter)
    proved: set[Span] = Factory(set)


class _Suspicion(NamedTuple):
    """The secrets that an ask may give away: by each action's legal moves, by any of them, and by being asked."""

    by_action: dict[str, Origins]
    by_moves: Origins
    by_asking: Origins


class LeakProver:
    """Looks for second deals in one setup, whose `settings` are as a scenario writes them."""

    def __init__(self, graph: Graph, settings: Sequence[str], efforts: Efforts, generator: Random) -> None:
        self.graph = graph
        self.settings = settings
        self.efforts = efforts
        self.generator = generator
        self._taint = taint_of(graph)
        self._machine = cache(lambda: MeteredMachine(graph, None, efforts.work))
        self._reads: set[tuple[Field, Value]] = set()
        tracer = Tracer(on_read=lambda node, key: self._reads.add((node.field, key)))
        self._watcher = cache(lambda: MeteredMachine(graph, tracer, efforts.work))
        self._suspicion = cache(self._suspect)

    def at(self, history: History) -> Problem | None:
        """A leak at the pending decision, if one can be proved with the work that is left."""
        efforts, position = self.efforts, history.position
        if not position.seat or efforts.work.spent > efforts.work.limit or not hides_steps(self.graph):
            return None
        top = position.stack[-1]
        suspicion, span = self._suspicion(top.routine, top.at), top.node.span
        prying, weak = (efforts.by_ask[span] < most for most in (_WORK_PER_PRYING_ASK, _WORK_PER_ASK))
        before = efforts.work.spent
        try:
            prying = prying and any(suspicion.by_action.values()) and self._heads_pry(position)
            asked = [position.seat] if prying or (weak and suspicion.by_moves) else []
            others = [seat for seat in history.machine.seats if seat != position.seat and weak and suspicion.by_asking]
            if not (asked or others) or not (points := history.since()):
                return None
            for attempt in range(_TRIES_PER_VISIT):
                seat = self.generator.choice((asked or others) if attempt % 2 else (others or asked))
                with suppress(PlayError):  # Random games find and report what fails.
                    twin = self._redealt(points, seat)
                    if twin and (problem := self._compared(history.on(twin.machine), twin, seat)):
                        efforts.proved.add(problem.span)
                        return problem
        except OutOfWork:
            pass
        finally:
            efforts.by_ask[span] += int(efforts.work.spent - before)
        return None

    def _suspect(self, routine: flow.Routine, at: int) -> _Suspicion:
        taint, ask = self._taint, routine.nodes[at]
        assert isinstance(ask, flow.Ask)
        spent = self.efforts.by_ask
        spent[ask.span] = min(spent[ask.span], _WORK_PER_ASK - _WORK_PER_ASK_AND_SETUP)
        by_action = {
            action.name: surely_unknown(taint, routine, at, action)
            | taint.unknown(routine, at, *map(tested, action.head))
            for action in ask.actions
        }
        deciding = taint.deciding(routine, at)
        by_moves = {origin: span for origin, span in deciding.items() if not taint.sees(ask.player, origin)}
        tests = [tested(line) for action in ask.actions for line in action.head if ask.otherwise is not None]
        if all(self._plays_own_secret(routine, at, action) for action in ask.actions):
            return _Suspicion(by_action, by_moves, {})
        return _Suspicion(by_action, by_moves, taint.secrets(routine, ask.player, *tests) | deciding)

    @cached_property
    def _named(self) -> set[str]:
        """The values that the rules look for by name. Where one of those lies is the likeliest to matter."""
        tests = (part for part in parts_of(in_use(self.graph)) if isinstance(part, Operation) and part.op in _SEEKING)
        sought = (each for test in tests for each in test.operands if isinstance(each, Constant))
        return {show(each.value, each.type) for each in sought if isinstance(each.value, int)}

    def _heads_pry(self, position: Position) -> bool:
        """Whether listing the moves here can touch anything that the asked player does not see."""
        (routine, at, _), seat = position.stack[-1], position.seat or 0
        if self._taint.carried(routine, at, seat, (line for each in decision_at(position)[0] for line in each.head)):
            return True
        self._reads.clear()
        self._watcher().steps(evolve(position, steps=None))
        self._watcher().charge()
        return not all(views.sees(self._machine(), position, seat, *read) for read in self._reads)

    def _redealt(self, points: list[History], seat: int) -> History | None:
        """The same game with another outcome or move at a step that the seat did not see, if it can be played so."""
        generator = self.generator
        self.efforts.work.spend(100 + len(points))
        unseen = [at for at, point in enumerate(points) if at and not point.position.events[0].seen_by(seat)]
        if not unseen:
            return None
        # A card that the seat has seen somewhere was seldom elsewhere.
        seen = (point.step or "" for point in points[1:] if point.position.events[0].seen_by(seat))
        shown = {word for step in seen for word in step.split()[-1:]} if generator.random() < 0.7 else set()
        unseen = [at for at in unseen if points[at].step not in shown] or unseen
        named = self._named if generator.random() < 0.4 else set()
        unseen = [at for at in unseen if points[at].step in named] or unseen
        first = generator.choice(unseen[-generator.choice((_RECENT_STEPS, 4 * _RECENT_STEPS, len(unseen))) :])
        twin, displaced = points[first - 1].on(self._machine()), points[first].step
        for at, point in enumerate(points[first:], first):
            offered, step = twin.moves(), point.step
            self.efforts.work.spend(10 * len(offered))
            if at == first or step not in offered:
                others = [each for each in offered if each != step]
                if not others or point.position.events[0].seen_by(seat):
                    return None
                others = [each for each in others if each not in shown] or others
                others = [each for each in others if each in named] or others
                # A card that went elsewhere changes places with the one that it displaced.
                step = displaced if displaced in others else generator.choice(others)
            assert step is not None
            twin = twin.play(step, branching=True)
            if point is not points[-1] and _heard(twin, seat) != _heard(point, seat):
                return None
        return twin

    def _compared(self, real: History, twin: History, seat: int) -> Problem | None:
        """The leak at the first point where the seat can tell two deals apart, if the last point shows one."""
        if (found := self._leak(real, twin, seat)) is None:
            return None
        for one, other in zip(real.since()[:-1], twin.since()[:-1], strict=True):
            if one.position is not other.position:
                self.efforts.work.spend(_OBSERVING_WORK * len(self.graph.fields))
                if observe(one := one.on(twin.machine), seat) != observe(other, seat):
                    real, twin, found = one, other, self._leak(one, other, seat)
                    break
        if found is None or found[0].span in self.efforts.proved:
            return None
        problem, *endings = found
        return evolve(problem, notes=self._notes(seat, real, twin, endings))

    def _leak(self, real: History, twin: History, seat: int) -> tuple[Problem, Step, Step] | None:
        if not real.position.seat:
            return None
        suspicion = self._suspicion(*real.position.stack[-1][:2])
        if seat == real.position.seat:
            return self._by_moves(real, twin, seat, suspicion)
        return self._by_asking(real, twin, seat, suspicion) if suspicion.by_asking else None

    def _by_moves(
        self, real: History, twin: History, seat: int, suspicion: _Suspicion
    ) -> tuple[Problem, Step, Step] | None:
        """The leak, if the asked seat's legal moves are all that differs, and a step that shows it in each deal."""
        if _heard(real, seat) != _heard(twin, seat) or not (odd := set(real.moves()) ^ set(twin.moves())):
            return None
        if real.view(seat) != twin.view(seat):
            return None
        for move in sorted(odd):
            if origins := suspicion.by_action.get(move.split()[0]) or suspicion.by_moves:
                origin, span = _blamed(origins, real, twin)
                if span not in self.efforts.proved:
                    steps = [Step("play" if move in each.moves() else "refuse", move) for each in (real, twin)]
                    return telling_moves(f"whether p{seat} may play `{move}`", origin, span), steps[0], steps[1]
        return None

    def _by_asking(
        self, real: History, twin: History, seat: int, suspicion: _Suspicion
    ) -> tuple[Problem, Step, Step] | None:
        """The leak, if a player is asked in only one deal, and their answer need not have shown the seat why."""
        asked = real.position.seat
        if _stand(twin) == _stand(real) and twin.position.seat == asked:
            return None
        said, said_there = (events_seen(each.position.events, seat) for each in (real, twin))
        if said != said_there[: len(said)] or not (
            self._may_decline(real, twin, seat) or self._acts_unseen(real, twin, seat)
        ):
            return None
        origin, span = _blamed(suspicion.by_asking, real, twin)
        message = f"that p{asked} is asked here tells p{seat} something of {secret_name(origin)}, which is hidden"
        hint = "ask in any case, with a move that is always legal and a `require` on the others; or `say` it first"
        ask = real.position.stack[-1].node.span.first_line
        problem = warning("leak", message, ask, hint, Label(span, "being asked depends on this"))
        shown = f"asked == p{twin.position.seat}" if twin.position.seat else "over" if twin.position.over else "true"
        return problem, Step("expect", f"asked == p{asked}"), Step("expect", shown)

    def _may_decline(self, real: History, twin: History, seat: int) -> bool:
        """Whether some answer leads to just what the seat sees in the deal where nobody was asked."""
        return any(
            (_stand(after), after.position.seat) == (_stand(twin), twin.position.seat)
            and after.view(seat) == twin.view(seat)
            for _, after in self._answers(real)
        )

    def _acts_unseen(self, real: History, twin: History, seat: int) -> bool:
        """Whether the answer is kept from the seat, as a hidden role's is, and being asked is all that it notices."""
        if twin.position.over or twin.position.seat == real.position.seat:
            return False
        if _heard(real, seat)[0] != _heard(twin, seat)[0]:
            return False
        view, answers = real.view(seat), self._answers(real)

        def is_unseen(action: flow.Action, after: History) -> bool:
            said = (event.seen_by(seat) for event in after.position.events[1:])
            acted = any(_differs(field, real, after) for field in self.graph.observed_fields) or not all(said)
            return not is_open(action) or (acted and after.view(seat) == view)

        return bool(answers) and view == twin.view(seat) and all(starmap(is_unseen, answers))

    def _plays_own_secret(self, routine: flow.Routine, at: int, action: flow.Action) -> bool:
        """Whether a move names what its player holds. Whoever must play or show a card is meant to be seen to."""
        ask = routine.nodes[at]
        assert isinstance(ask, flow.Ask)
        lines = (
            line
            for line in action.head
            if isinstance(line, flow.Choose) or not free_variables(tested(line)).isdisjoint(action.parameters)
        )
        origins = self._taint.secrets(routine, *map(tested, lines))
        return any(origin.field and self._taint.sees(ask.player, origin) for origin in origins)

    def _answers(self, real: History) -> list[tuple[flow.Action, History]]:
        """Where a move of each action leads, but for those that play a secret."""
        real.moves()  # A past position has dropped them.
        (routine, at, _), (actions, moves) = real.position.stack[-1], decision_at(real.position)
        texts = {move.action: text for text, move in moves.items()}
        free = [number for number in texts if not self._plays_own_secret(routine, at, actions[number])]
        return [(actions[number], real.play(texts[number], branching=True)) for number in free[:_MAX_ANSWERS]]

    def _notes(self, seat: int, real: History, twin: History, endings: list[Step]) -> tuple[str, ...]:
        one, other = steps_to(real), steps_to(twin)
        if len(one) <= _MAX_STEPS_SHOWN:
            return (
                f"until then, these two deals look the same to p{seat}:",
                self._scenario("One deal", [*one, endings[0]]),
                self._scenario("Another deal", [*other, endings[1]]),
            )
        pairs = enumerate(zip(one, other, strict=True), 1)
        changes = "; ".join(f"step {number} is `{a.text}` or `{b.text}`" for number, (a, b) in pairs if a != b)
        return (f"until then, two games of {len(one):,} steps look the same to p{seat}; in them, {changes}",)

    def _scenario(self, title: str, steps: list[Step]) -> str:
        return write_scenario(title, steps + [Step("expect", "true")] * (steps[-1].word == "play"), self.settings)


def _heard(history: History, seat: int) -> tuple[object, int | None]:
    """The part of an observation that is quick to make."""
    return events_seen(history.position.events, seat), history.position.seat


def _stand(history: History) -> object:
    """The node at which play waits, or else the result."""
    return history.position.result or history.position.stack[-1][:2]


def _blamed(origins: Origins, real: History, twin: History) -> tuple[Origin, Span]:
    """The first of some secrets that differs between two deals, or else the first."""
    origin = min(origins, key=lambda each: not (each.field and _differs(each.field, real, twin)))
    return origin, origins[origin]


def _differs(field: Field, one: History, other: History) -> bool:
    get = one.machine.evaluator.layout.get
    return bool(get(one.position.state, field) != get(other.position.state, field))
