"""Why a move cannot be played."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import assert_never, cast

from attrs import evolve, frozen

from rulewright.diagnostics import counted, did_you_mean, series
from rulewright.graph import flow, polyominoes
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.expressions import (
    Apply,
    Clause,
    Comprehension,
    Expression,
    Fold,
    Local,
    Message,
    Op,
    Operation,
    Variable,
)
from rulewright.graph.parts import are_placements, placing
from rulewright.graph.types import (
    BoolType,
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    Type,
    Value,
    kind_named,
    required,
)
from rulewright.graph.values import EMPTY_PICK, speller
from rulewright.graph.walk import expressions_of
from rulewright.interpreter import EvalError, Frame, State, pieces, views
from rulewright.interpreter.choices import candidates
from rulewright.interpreter.collections import make_bag
from rulewright.interpreter.evaluator import Evaluator, frame_for
from rulewright.interpreter.machine import Machine
from rulewright.interpreter.position import Position

_NUMBER = re.compile(r"-?[0-9]{1,10}")
_LISTED = 12
_NOWHERE = "it fits nowhere"


@frozen
class Refusal:
    """A reason, and the line of the head that failed; with no line, the move is malformed or not on offer here.

    Where a parameter's reason quotes the rules, `plainly` says it without, or is empty if the value is simply not in
    its range. `frame` has the move's parameters.
    """

    reason: str
    line: flow.Choose | flow.Require | None = None
    plainly: str | None = None
    frame: Sequence[Value] = ()


class _Malformed(Exception):
    pass


def why_not(machine: Machine, position: Position, text: str) -> Refusal | None:
    steps = machine.steps(position)
    meant = [text] if text in steps else pieces.meant_by(machine.graph, position, text, steps)
    if meant:
        return Refusal(f"it could be {series([f'`{each}`' for each in meant], 'or', _LISTED)}") if meant[1:] else None
    if position.over:
        return Refusal("the game is over")
    routine, at, variables = position.stack[-1]
    node = routine.nodes[at]
    if not isinstance(node, flow.Ask):
        return Refusal(f"chance is to pick one of: {_some(steps)}")
    name, *words = text.split() or [""]
    offered = {action.name: action for action in node.actions}
    if name not in offered:
        hint = did_you_mean(name, offered) or f"the actions are: {_some(offered)}"
        return Refusal(f"there is no action `{name}` now; {hint}")
    action, frame = offered[name], variables.copy()
    if len(words) != len(action.parameters):
        return Refusal(f"it is written `{usage(action)}`")
    try:
        for parameter, word in zip(action.parameters, words, strict=True):
            frame[parameter.slot] = _read(_numbered(machine, position, word, parameter.type), parameter.type)
    except _Malformed as error:
        return Refusal(str(error))
    machine.evaluator.meter.reset()
    spelt = " ".join([name, *(speller(each.type)(frame[each.slot]) for each in action.parameters)])
    return _run_head(machine, position, action, frame) or Refusal(f"it is written `{spelt}`")


def usage(action: flow.Action) -> str:
    return " ".join([action.name, *(parameter.name.upper() for parameter in action.parameters)])


def _run_head(machine: Machine, position: Position, action: flow.Action, frame: Frame) -> Refusal | None:
    evaluator, state = machine.evaluator, position.state

    def worded(reason: Message) -> str:
        """The reason's text, unless it fails: it may name a parameter whose value is unchecked."""
        try:
            return cast(str, evaluator.message(reason)(state, frame))
        except (EvalError, IndexError):
            return ""

    for line in action.head:
        match line:
            case flow.Bind(variable, value):
                frame[variable.slot] = evaluator.expression(value)(state, frame)
            case flow.Require(condition, reason):
                if not evaluator.expression(condition)(state, frame):
                    return Refusal(worded(reason) or f"it fails `{line.span.brief}`", line, frame=frame)
            case flow.Choose(variable, source, reason):
                allowed = candidates(evaluator, source)(state, frame)
                if frame[variable.slot] not in allowed:
                    misfit = _misfit(evaluator, state, frame, source, frame[variable.slot])
                    if not frame[variable.slot] and are_placements(line, position.stack[-1].routine):
                        misfit = None if _is_begun(machine, position, action, frame, variable) else Refusal(_NOWHERE)
                    own = Refusal(text) if (text := worded(reason)) else None
                    return evolve(
                        own or misfit or _not_among(line, frame[variable.slot], allowed), line=line, frame=frame
                    )
            case _:
                assert_never(line)
    return None


def unpaid(machine: Machine, position: Position, action: flow.Action) -> Iterator[Frame]:
    """The variables of each move that is refused only for want of enough: by a `pay`, or by a comparison of numbers."""
    evaluator, state, frame = machine.evaluator, position.state, position.stack[-1][2].copy()
    evaluator.meter.reset()
    closures = [
        candidates(evaluator, line.source)
        if isinstance(line, flow.Choose)
        else evaluator.expression(expressions_of(line)[0])
        for line in action.head
    ]

    def run(start: int, is_short: bool) -> Iterator[Frame]:
        for at, line in enumerate(action.head[start:], start):
            value = closures[at](state, frame)
            if isinstance(line, flow.Choose):
                for item in value:
                    frame[line.variable.slot] = item
                    yield from run(at + 1, is_short)
                return
            if isinstance(line, flow.Bind):
                frame[line.variable.slot] = value
            elif not value:
                is_comparison = isinstance(line.condition, Operation) and line.condition.op in (Op.LESS, Op.AT_MOST)
                if not (is_short := line.payment or is_comparison):
                    return
        if is_short:
            yield frame

    return run(0, False)


def _is_begun(machine: Machine, position: Position, action: flow.Action, frame: Frame, until: Variable) -> bool:
    """Whether a legal move has the values that the frame has for the parameters before one."""
    earlier = action.parameters[: action.parameters.index(until)]
    start = " ".join([action.name, *(speller(each.type)(frame[each.slot]) for each in earlier), ""])
    return any(move.startswith(start) for move in machine.steps(position))


def _misfit(evaluator: Evaluator, state: State, frame: Frame, source: Expression, cells: Value) -> Refusal | None:
    """Why some cells are not among a range of placements; None if that is no such range, or if they are."""
    match source:
        case Apply(rule, arguments) if rule.formula and not is_recursive(rule):
            values = [evaluator.expression(each)(state, frame) for each in arguments]
            return _misfit(evaluator, state, frame_for(rule, values), rule.formula, cells)
        case Operation(Op.IF, (condition, then, otherwise)):
            return _misfit(
                evaluator, state, frame, then if evaluator.expression(condition)(state, frame) else otherwise, cells
            )
        case Comprehension(Fold.COLLECT, (Clause(variable, whole, condition),), Local(item)) if item == variable:
            if (misfit := _misfit(evaluator, state, frame, whole, cells)) or not condition:
                return misfit
            refusal = Refusal(f"it requires `{condition.span.brief}`", plainly="it may not lie there")
            return refusal if placing(whole) else None
        case Operation(Op.PLACEMENTS, (room, piece)) if board := kind_named(room.type):
            free, shape = (evaluator.expression(each)(state, frame) for each in (room, piece))
            if len(cells) != (area := polyominoes.area(shape)):
                return Refusal(f"the shape {polyominoes.ways(shape)[0]} has {counted(area, 'cell')}, not {len(cells)}")
            drawn = polyominoes.drawing(board.topology.positions[cell - 1] for cell in cells)
            if drawn not in (ways := polyominoes.ways(shape)):
                if drawn not in polyominoes.ways(polyominoes.flipped(shape)):
                    return Refusal(f"those cells make the shape {drawn}, not {ways[0]}")
                change = "turned" if drawn in polyominoes.ways(polyominoes.turned(shape)) else "flipped"
                return Refusal(f"the shape {ways[0]} may not be {change}")
            if outside := [board.members[cell - 1] for cell in cells if cell not in free]:
                reason = f"{series(outside)} {'are' if outside[1:] else 'is'} not in `{room.span.brief}`"
                return Refusal(reason, plainly=f"it may not cover {series(outside, 'or')}")
    return None


def _not_among(line: flow.Choose, value: Value, allowed: Collection[Value]) -> Refusal:
    spell = speller(line.variable.type)
    others = f"it can be {_some(map(spell, allowed))}" if allowed else "there is nothing to choose from"
    return Refusal(f"{spell(value)} is not a choice for `{line.variable.name}`; {others}", plainly="")


def _numbered(machine: Machine, position: Position, word: str, type: Type) -> str:
    """A word in which a card's name stands for a piece, with the first such piece that exists."""
    kind = kind_named(type)
    if not kind or not kind.cards:
        return word
    existing = views.in_play(machine, position, MemberType(kind))
    items = word.split("+")
    for at, item in enumerate(items):
        if item not in kind.indexes and (named := pieces.called(kind, item)):
            found = [each for each in named if kind.indexes[each] in existing and each not in items]
            if not found:
                raise _Malformed(f"no {'other ' * any(each in items for each in named)}{kind.name} of {item} exists")
            items[at] = found[0]
        elif item not in (*kind.indexes, "none", EMPTY_PICK):
            known = [kind.members[each - 1] for each in existing]
            hint = did_you_mean(item, known) or (f"it can be {_some(known)}" if known else "none exists")
            raise _Malformed(f"there is no {kind.name} `{item}`; {hint}")
    return "+".join(items)


def _read(word: str, type: Type) -> Value:
    if word == "none" and isinstance(type, OptionalType):
        return None
    match required(type):
        case MemberType(kind):
            if word not in kind.indexes:
                hint = did_you_mean(word, kind.members) or f"it can be {_some(kind.members)}"
                raise _Malformed(f"there is no {kind.name} `{word}`; {hint}")
            return kind.indexes[word]
        case IntType() if _NUMBER.fullmatch(word):
            return int(word)
        case BoolType() if word in ("true", "false"):
            return word == "true"
        case CollectionType(shape, item):
            bag = make_bag(_read(part, item) for part in word.split("+") if word != EMPTY_PICK)
            if shape is Shape.SET and any(copies > 1 for copies in bag.values()):
                raise _Malformed(f"`{word}` names something twice")
            return bag if shape is Shape.BAG else tuple(bag)
    raise _Malformed(f"`{word}` is not {'true or false' if isinstance(required(type), BoolType) else 'a number'}")


def _some(words: Iterable[str]) -> str:
    first = list(islice(words, _LISTED + 1))
    return ", ".join(first[:_LISTED]) + (", ..." if len(first) > _LISTED else "")
