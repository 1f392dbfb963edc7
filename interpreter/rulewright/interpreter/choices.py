"""Move generation: the legal moves of a decision, and the outcomes of a chance step."""

from collections import Counter
from collections.abc import Callable, Collection
from operator import itemgetter

from rulewright.diagnostics import Problem
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Operation
from rulewright.graph.flow import MAX_MOVES
from rulewright.graph.types import CollectionType, Shape, Value
from rulewright.graph.values import speller
from rulewright.graph.walk import PARTS, expressions_of, weight
from rulewright.interpreter import Closure, EvalError, Frame, State
from rulewright.interpreter.closures import fault
from rulewright.interpreter.comprehensions import unlisted
from rulewright.interpreter.evaluator import Evaluator
from rulewright.interpreter.position import Move, Outcome, new_tuple

Moves = dict[str, Move]
_Lister = Callable[[State, Frame, str, Moves], None]
"""Runs the rest of a head, and adds each move that passes. It is given the move's text so far."""


def candidates(evaluator: Evaluator, source: Expression) -> Callable[[State, Frame], Collection[Value]]:
    """The distinct items of a parameter's range, in the order of moves."""
    items, type = unlisted(evaluator, source), source.type
    assert isinstance(type, CollectionType)
    if type.shape is not Shape.LIST or (isinstance(source, Operation) and source.op in PARTS):
        return items
    if isinstance(type.item, CollectionType):
        spell = speller(type.item)
        return lambda s, v: list({spell(pick): pick for pick in items(s, v)}.values())
    return lambda s, v: sorted(set(items(s, v)), key=_none_first)


def _none_first(value: Value) -> tuple[bool, Value]:
    return value is not None, value


class AskNode:
    """An `Ask`, compiled."""

    def __init__(self, evaluator: Evaluator, node: flow.Ask) -> None:
        self.node = node
        self.player = evaluator.expression(node.player)
        self._listers = [(action.name, _lister(evaluator, at, action)) for at, action in enumerate(node.actions)]
        self._slots = [[parameter.slot for parameter in action.parameters] for action in node.actions]
        self._binds = [
            [
                (line.variable.slot, evaluator.expression(line.value))
                for line in action.head
                if isinstance(line, flow.Bind)
            ]
            for action in node.actions
        ]

    def moves(self, state: State, frame: Frame) -> Moves:
        moves: Moves = {}
        scratch = frame.copy()
        for name, lister in self._listers:
            lister(state, scratch, name, moves)
        return moves

    def enter(self, move: Move, state: State, frame: Frame) -> flow.Action:
        """Gives the head's variables their values for a legal move."""
        at, values = move
        for number, slot in enumerate(self._slots[at]):
            frame[slot] = values[number]
        for slot, closure in self._binds[at]:
            frame[slot] = closure(state, frame)
        return self.node.actions[at]


def _lister(evaluator: Evaluator, at: int, action: flow.Action) -> _Lister:
    """Compiles a head in stages: the lines before any parameter, and then each parameter with the lines after it."""
    slots = [parameter.slot for parameter in action.parameters]
    values = _values_in(slots)

    def add(s: State, v: Frame, text: str, moves: Moves) -> None:
        moves[text] = new_tuple(Move, (at, values(v)))
        if len(moves) > MAX_MOVES:
            message = f"this decision has more than {MAX_MOVES:,} legal moves"
            raise EvalError(Problem("too-many-moves", message, action.span, hint="split it into smaller decisions"))

    rest: _Lister = add
    tests: list[Closure] = []
    cost = 8
    for line in reversed(action.head):
        if isinstance(line, flow.Choose):
            rest = _choosing(evaluator, line, cost, tests, rest)
            tests, cost = [], 2
        else:
            tests.insert(0, _test(evaluator, line))
        cost += weight(expressions_of(line)[0])
    return _testing(tests, rest) if tests else rest


def _values_in(slots: list[int]) -> Callable[[Frame], tuple[Value, ...]]:
    match slots:
        case []:
            return lambda v: ()
        case [slot]:
            return lambda v: (v[slot],)
    return itemgetter(*slots)


def _test(evaluator: Evaluator, line: flow.Bind | flow.Require) -> Closure:
    if isinstance(line, flow.Require):
        return evaluator.expression(line.condition)
    slot, value = line.variable.slot, evaluator.expression(line.value)

    def bind(s: State, v: Frame) -> bool:
        v[slot] = value(s, v)
        return True

    return bind


def _testing(tests: list[Closure], rest: _Lister) -> _Lister:
    def test_all(s: State, v: Frame, text: str, moves: Moves) -> None:
        for test in tests:
            if not test(s, v):
                return
        rest(s, v, text, moves)

    return test_all


def _choosing(evaluator: Evaluator, line: flow.Choose, cost: int, tests: list[Closure], rest: _Lister) -> _Lister:
    source, slot, spell = candidates(evaluator, line.source), line.variable.slot, speller(line.variable.type)
    meter = evaluator.meter

    def choose(s: State, v: Frame, text: str, moves: Moves) -> None:
        values = source(s, v)
        meter.work -= cost * len(values)
        if meter.work < 0:
            raise meter.exhausted(line.span)
        for value in values:
            v[slot] = value
            for test in tests:
                if not test(s, v):
                    break
            else:
                rest(s, v, f"{text} {spell(value)}", moves)

    return evaluator.over([line.source], choose)


class ChanceNode:
    """A `Chance` node, compiled."""

    def __init__(self, evaluator: Evaluator, node: flow.Chance) -> None:
        self.node = node
        self._source = unlisted(evaluator, node.source)
        self._spell = speller(node.variable.type)
        self._is_list = isinstance(node.source.type, CollectionType) and node.source.type.shape is Shape.LIST

    def outcomes(self, state: State, frame: Frame) -> dict[str, Outcome]:
        items, source, spell = self._source(state, frame.copy()), self.node.source, self._spell
        if not items:
            raise fault(
                "chance-from-nothing", f"`{source.span.brief}` is empty, so chance has nothing to pick", source, frame
            )
        if len(items) > MAX_MOVES:
            raise fault("too-many-moves", f"this chance step has more than {MAX_MOVES:,} outcomes", source, frame)
        if isinstance(items, dict):
            return {spell(value): new_tuple(Outcome, (value, copies)) for value, copies in items.items()}
        if self._is_list:
            counts: Counter[Value] = Counter(items)
            return {spell(value): Outcome(value, counts[value]) for value in sorted(counts, key=_none_first)}
        return {spell(value): new_tuple(Outcome, (value, 1)) for value in items}
