"""Runs a graph from one step of a game to the next."""

from collections.abc import Callable
from typing import Final, assert_never, cast

from attrs import define, evolve

from rulewright.diagnostics import Problem
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.expressions import Field, Local
from rulewright.graph.game import Graph, Invariant
from rulewright.graph.types import Value
from rulewright.interpreter import Closure, EvalError, Frame, State, pieces, recursion
from rulewright.interpreter.choices import AskNode, ChanceNode
from rulewright.interpreter.closures import Tracer
from rulewright.interpreter.evaluator import Evaluator, Step, frame_for, node_cost
from rulewright.interpreter.position import Activation, Event, Move, Outcome, Position, Standings, new_tuple


@define(eq=False)
class _Run:
    """The work between two steps. The stack holds only the callers of the routine that is running."""

    state: State
    stack: list[Activation]
    events: list[Event]
    waived: frozenset[Invariant]


_Place = tuple[flow.Routine, int, Frame]
_Next = int | _Place | Position
"""Where a node leads: within its routine, into another, or to a stop."""

_Handler = Callable[[_Run, Frame], _Next]


class Machine:
    """The interpreter of one graph. Every method that runs rules may raise `EvalError`."""

    def __init__(self, graph: Graph, tracer: Tracer | None = None) -> None:
        self.graph = graph
        self.evaluator: Final = Evaluator(graph, tracer)
        self.seats = tuple(range(1, graph.players + 1))
        self._viewers = {secret.field: secret.viewers for secret in graph.secrets}
        self._invariants = [(each, self.evaluator.expression(each.check.condition)) for each in graph.invariants]
        self._code: dict[flow.Routine, list[tuple[int, Step | None, _Handler | None]]] = {}
        self._edits: set[flow.Routine] = set()
        self._stops: dict[tuple[flow.Routine, int], AskNode | ChanceNode] = {}

    def blank(self) -> Position:
        """The starting values of the fields, before anything runs. It can only be edited and started."""
        return Position(self.evaluator.layout.initial(), ())

    def start(self, position: Position | None = None, routine: flow.Routine | None = None) -> Position:
        """Runs `main`, or another routine, up to its first step, unless an edit has already ended the game."""
        position, routine = position or self.blank(), routine or self.graph.main
        if position.over:
            return position
        return self.resume(position, Activation(routine, 0, frame_for(routine, ())))

    def resume(self, position: Position, place: Activation) -> Position:
        """Runs a routine from one of its nodes, with a position's fields and no caller, up to the next step."""
        return self._run(self._resuming(position, []), place)

    def steps(self, position: Position) -> dict[str, Move] | dict[str, Outcome]:
        """The legal moves or the chance outcomes, in order, by their text."""
        if (steps := position.steps) is None:
            if position.over:
                return {}
            routine, at, variables = position.stack[-1]
            stop = self.stop(routine, at)
            self.evaluator.meter.reset()
            listing = stop.moves if isinstance(stop, AskNode) else stop.outcomes
            steps = position.steps = listing(position.state, variables)
        return steps

    def outcomes(self, position: Position) -> dict[str, Outcome]:
        return cast(dict[str, Outcome], self.steps(position)) if position.at_chance else {}

    def decisions(self, position: Position) -> dict[int, Position]:
        """For each player who has yet to choose, in order, the position as they will be asked in it.

        Only at an `ask each` are there several. Those after the first can be looked at, but not played from.
        """
        if position.seat is None:
            return {}
        *callers, (routine, at, variables) = position.stack
        node, found = routine.nodes[at], {position.seat: position}
        if isinstance(node, flow.Ask) and node.waiting and isinstance(node.player, Local):
            seats, used = variables[node.waiting.slot]
            for seat in seats[used:]:
                frame = variables.copy()
                frame[node.player.variable.slot] = seat
                turned = evolve(position, stack=(*callers, Activation(routine, at, frame)), seat=seat, steps=None)
                if self.steps(turned):
                    found[seat] = turned
        return found

    def play(self, position: Position, text: str) -> Position:
        """The position after one of `steps`."""
        step = self.steps(position)[text]
        *callers, (routine, at, variables) = position.stack
        stop, frame = self.stop(routine, at), variables.copy()
        run = self._resuming(position, callers)
        if isinstance(stop, AskNode):
            action = stop.enter(cast(Move, step), run.state, frame)
            run.events.append(Event("move", text, position.seat, (position.seat or 0,) if action.secret else None))
            return self._run(run, (routine, action.body, frame))
        frame[stop.node.variable.slot] = cast(Outcome, step).value
        run.events.append(Event("chance", text, None, None))
        return self._run(run, (routine, stop.node.next, frame))

    def begin_edit(self, position: Position, statements: flow.Routine) -> Position:
        """Runs statements from outside the rules, up to their first chance step or their end."""
        layout, state = self.evaluator.layout, position.state
        self._edits.add(statements)
        for pool in self.graph.pools if position.stack else ():
            held = pieces.in_use(pool, position.stack[-1]).union(layout.get(state, pool.held))
            state = layout.replacing(state, pool.held, tuple(sorted(held)))
        return self.start(
            evolve(position, state=state, result=None, waived=frozenset(self.graph.invariants)), statements
        )

    def end_edit(self, position: Position, edited: Position) -> Position:
        """The game that stood at `position`, going on with the fields that an edit has left."""
        if edited.seat:
            message = "this needs a decision, so it cannot be part of a `given`"
            raise EvalError(
                Problem("misplaced", message, edited.stack[0].node.span, hint="use `start`, and `play` the moves")
            )
        self.evaluator.meter.reset()
        broken = frozenset(each for each, holds in self._invariants if not _holds(each, holds, edited.state))
        layout, state = self.evaluator.layout, edited.state
        for pool in self.graph.pools:
            state = layout.replacing(state, pool.held, layout.get(position.state, pool.held))
        run = _Run(state, [], list(edited.events), position.waived | broken)
        if edited.stack or position.over:
            return self._finish(run, edited.named_winners if edited.stack else position.named_winners, edited.stack)
        if not position.stack:
            return Position(run.state, (), events=edited.events, waived=run.waived)
        *run.stack, (routine, at, variables) = position.stack
        return self._run(run, Activation(routine, at, variables.copy()))

    def standings(self, position: Position) -> Standings:
        """The result; until the game is over, as `rank` stands now, with no winners."""
        self.evaluator.meter.reset()
        return position.result or evolve(self._rank(position.state, ()), winners=())

    def teams(self, position: Position) -> tuple[int, ...]:
        """A number for each seat, equal for partners."""
        if self.graph.teams or not (rule := self.graph.team):
            return self.graph.teams or self.seats
        return tuple(self.evaluator.call(rule, position.state, seat) for seat in self.seats)

    def viewers(self, state: State, field: Field, key: Value = None) -> tuple[int, ...] | None:
        """Who sees a field, given its first key; None if it is public."""
        rule = self._viewers.get(field)
        if rule is None:
            return None
        return cast(tuple[int, ...], self.evaluator.rule(rule)(state, frame_for(rule, [key][: len(rule.parameters)])))

    def stop(self, routine: flow.Routine, at: int) -> AskNode | ChanceNode:
        if (routine, at) not in self._stops:
            self._compiled(routine)
        return self._stops[routine, at]

    def _resuming(self, position: Position, callers: list[Activation]) -> _Run:
        self.evaluator.meter.reset()
        return _Run(self.evaluator.layout.copy(position.state), callers, [], position.waived)

    def _run(self, run: _Run, current: _Place) -> Position:
        state, meter, on_node = run.state, self.evaluator.meter, self.evaluator.tracer.on_node
        routine, at, frame = current
        try:
            while True:
                code = self._code.get(routine) or self._compiled(routine)
                while True:
                    cost, step, handler = code[at]
                    meter.work -= cost
                    if meter.work < 0:
                        raise meter.exhausted(routine.nodes[at].span)
                    if on_node:
                        on_node(routine, at, state, frame)
                    if step:
                        at = step(state, frame)
                    elif isinstance(following := handler(run, frame), int):  # type: ignore[misc]
                        at = following
                    elif isinstance(following, Position):
                        return following
                    else:
                        routine, at, frame = following
                        break
        except RecursionError:
            message = "rules and expressions are nested too deeply in one another"
            raise EvalError(Problem("too-much-work", message, routine.nodes[at].span)) from None
        except EvalError as error:
            callers = [routine, *(caller.routine for caller in reversed(run.stack))]
            culprit = next(filter(is_recursive, callers), None)
            raise (recursion.blamed_on(culprit, error) if culprit else error) from None

    def _compiled(self, routine: flow.Routine) -> list[tuple[int, Step | None, _Handler | None]]:
        code = []
        for at, node in enumerate(routine.nodes):
            step = self.evaluator.step(node)
            code.append((node_cost(node), step, None if step else self._handler(routine, at, node)))
        self._code[routine] = code
        return code

    def _handler(self, routine: flow.Routine, at: int, node: flow.Node) -> _Handler:
        match node:
            case flow.Call():
                return self._call(routine, at, node)
            case flow.Ask():
                return self._ask(routine, at, node)
            case flow.Chance():
                return self._chance(routine, at, node)
            case flow.Reveal():
                return self._reveal(node)
            case flow.Say():
                return self._say(node)
            case flow.End(winners):
                named = self.evaluator.expression(winners) if winners else lambda s, v: None
                return lambda run, v: self._finish(run, named(run.state, v), (*run.stack, Activation(routine, at, v)))
            case flow.Return() if routine in self._edits:
                # Nobody is ranked, as `rank` may need what the game has yet to set up.
                return lambda run, v: Position(run.state, (), result=Standings((), (), ()), events=tuple(run.events))
            case flow.Return(value):
                return self._giving(self.evaluator.expression(value)) if value else self._return
            case flow.Assign() | flow.Branch() | flow.Pass() | flow.Iterate() | flow.Advance():
                raise AssertionError("the evaluator runs these")
            case _:
                assert_never(node)

    def _call(self, routine: flow.Routine, at: int, node: flow.Call) -> _Handler:
        arguments = [self.evaluator.expression(argument) for argument in node.arguments]
        callee, spare = node.routine, [None] * (len(node.routine.variables) - len(arguments))

        def call(run: _Run, v: Frame) -> _Place:
            frame = []
            for argument in arguments:
                frame.append(argument(run.state, v))
            run.stack.append(new_tuple(Activation, (routine, at, v)))
            return callee, 0, frame + spare

        def counting(run: _Run, v: Frame) -> _Next:
            place = call(run, v)
            self.evaluator.meter.work -= recursion.WORK_OF_A_CALL + len(run.stack)
            if [caller.routine for caller in run.stack].count(callee) == flow.MAX_CALLS[callee.role]:
                raise recursion.too_deep(callee, place[2], node.span)
            return place

        return counting if callee.counted and is_recursive(callee) else call

    def _return(self, run: _Run, v: Frame) -> _Next:
        if not run.stack:
            return self._finish(run, None, ())
        routine, at, variables = run.stack.pop()
        # Earlier positions share the caller's variables.
        return routine, routine.nodes[at].next, variables.copy()  # type: ignore[union-attr]

    def _giving(self, value: Closure) -> _Handler:
        def give(run: _Run, v: Frame) -> _Next:
            given, call = value(run.state, v), run.stack[-1].node if run.stack else None
            following = self._return(run, v)
            if isinstance(call, flow.Call) and call.result:
                cast(_Place, following)[2][call.result.slot] = given
            return following

        return give

    def _ask(self, routine: flow.Routine, at: int, node: flow.Ask) -> _Handler:
        decision = self._stops[routine, at] = AskNode(self.evaluator, node)

        def ask(run: _Run, v: Frame) -> _Next:
            seat = decision.player(run.state, v)
            moves = decision.moves(run.state, v)
            if not moves and node.otherwise is not None:
                return node.otherwise
            self._check_invariants(run)
            if not moves:
                hint = "add an action that is always legal, or an `otherwise`"
                raise EvalError(Problem("no-legal-move", f"p{seat} has no legal move", node.span, hint))
            stack = (*run.stack, new_tuple(Activation, (routine, at, v)))
            return Position(run.state, stack, seat, None, None, tuple(run.events), run.waived, moves)

        return ask

    def _chance(self, routine: flow.Routine, at: int, node: flow.Chance) -> _Handler:
        compiled = self._stops[routine, at] = ChanceNode(self.evaluator, node)

        def chance(run: _Run, v: Frame) -> _Next:
            stack, outcomes = (*run.stack, Activation(routine, at, v)), compiled.outcomes(run.state, v)
            return Position(run.state, stack, None, None, None, tuple(run.events), run.waived, outcomes)

        return chance

    def _reveal(self, node: flow.Reveal) -> _Handler:
        place = node.place
        if place is None or place.field not in self._viewers:
            return lambda run, v: node.next
        key = self.evaluator.expression(place.keys[0]) if place.keys else None

        def reveal(run: _Run, v: Frame) -> _Next:
            audience = self.viewers(run.state, place.field, key and key(run.state, v))
            run.events[-1] = run.events[-1]._replace(audience=audience)
            return node.next

        return reveal

    def _say(self, node: flow.Say) -> _Handler:
        text = self.evaluator.message(node.message, as_move=node.announcement)
        audience = self.evaluator.expression(node.audience) if node.audience else lambda s, v: None
        mover = self.evaluator.expression(cast(Local, node.message[0])) if node.announcement else lambda s, v: None

        def say(run: _Run, v: Frame) -> _Next:
            run.events.append(Event("say", said := text(run.state, v), mover(run.state, v), audience(run.state, v)))
            self.evaluator.meter.spend(20 + len(said), node.span)
            return node.next

        return say

    def _check_invariants(self, run: _Run) -> None:
        for invariant, holds in self._invariants:
            if invariant not in run.waived and not holds(run.state, frame := [None] * invariant.slots):
                check = invariant.check
                reason = self.evaluator.message(check.reason)(run.state, frame)
                raise EvalError(Problem("broken-always", f"an `always` is broken: {reason}", check.span))

    def _finish(self, run: _Run, named: tuple[int, ...] | None, stack: tuple[Activation, ...]) -> Position:
        """The last position. Its stack shows where `end` or `win` stood, and is empty if the first phase returned."""
        self._check_invariants(run)
        return Position(run.state, stack, None, self._rank(run.state, named), named, tuple(run.events), run.waived)

    def _rank(self, state: State, named: tuple[int, ...] | None) -> Standings:
        rules = [(rule, self.evaluator.rule(rule)) for rule in self.graph.rank]
        keys = [[key(state, frame_for(rule, [seat])) for rule, key in rules] for seat in self.seats]
        merits = [(True, []) if named and seat in named else (False, keys[seat - 1]) for seat in self.seats]
        places = tuple(1 + sum(other > merit for other in merits) for merit in merits)
        if named is None:
            named = tuple(seat for seat in self.seats if rules and places[seat - 1] == 1)
        scores = tuple(keys[seat - 1][0] if rules else int(seat in named) for seat in self.seats)
        return Standings(places, scores, named)


def _holds(invariant: Invariant, holds: Closure, state: State) -> bool:
    try:
        return bool(holds(state, [None] * invariant.slots))
    except EvalError:
        return False
