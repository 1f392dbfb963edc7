"""What a player may be told of a move before making it: why it cannot be made, or what it costs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import cast

from rulewright.graph import flow
from rulewright.graph.expressions import Read
from rulewright.graph.taint import taint_of
from rulewright.graph.types import BOOL, CollectionType, IntType, Shape, required, values_of
from rulewright.graph.values import EMPTY_PICK, speller
from rulewright.interpreter import EvalError
from rulewright.interpreter.position import Move
from rulewright.render.text.english import singular
from rulewright.render.view.names import name_of
from rulewright.render.view.player_view import PlayerView

_MAX_TRIED = 200


def reasons(view: PlayerView, action: str, words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """For each value of an offered action's next parameter that leads to no legal move, one reason."""
    if view.look_alikes:
        return
    ask = cast(flow.Ask, view.position.stack[-1].node)
    parameters = next(each for each in ask.actions if each.name == action).parameters
    ranges: list[list[str]] = []
    for type in (parameter.type for parameter in parameters[len(words) :]):
        values = () if isinstance(type, CollectionType) else values_of(type) or ()
        unlisted = "1" if isinstance(required(type), IntType) else EMPTY_PICK
        ranges.append(list(map(speller(type), islice(values, 1 if ranges else _MAX_TRIED))) or [unlisted])
    start = [action, *words]
    moves = (move.split(" ") for move in view.game.machine.steps(view.position))
    legal = {move[len(start)] for move in moves if move[: len(start)] == start}
    for rest in product(*ranges):
        if rest[0] not in legal and (reason := view.why_not(" ".join([*start, *rest]))):
            yield rest[0], reason


def why_not_start(view: PlayerView, text: str) -> str | None:
    """Why a move cannot be played, or why none starts so. Of several reasons, the rarest is the most telling."""
    action, *words = text.split(" ")
    ask = view.position.stack[-1].node if view.may_move else None
    offered = {each.name: each for each in ask.actions} if isinstance(ask, flow.Ask) else {}
    if offered and any(move.startswith(f"{text} ") for move in view.game.machine.steps(view.position)):
        return None
    if view.look_alikes or action not in offered or len(words) >= len(offered[action].parameters):
        return view.why_not(text)
    found = [(reason.replace(word, ""), reason) for word, reason in reasons(view, action, words)]
    times = Counter(pattern for pattern, _ in found)
    return min(found, key=lambda pair: times[pair[0]])[1] if found else None


def cost(view: PlayerView, text: str) -> str:
    """What the `pay` lines of a legal move take, such as `2 talents`, as far as the viewer can work that out."""
    if view.look_alikes:
        return ""
    top, move = view.position.stack[-1], cast(Move, view.game.machine.steps(view.position)[text])
    ask, frame, paid = cast(flow.Ask, top.node), top.variables.copy(), []
    action = ask.actions[move.action]
    for parameter, value in zip(action.parameters, move.values, strict=True):
        frame[parameter.slot] = value
    checks = {line.span: line for line in action.head if isinstance(line, flow.Require) and line.payment}
    # A payment has its check's span. In an `ask each` it comes only once all have chosen.
    payments = [node for node in top.routine.nodes if isinstance(node, flow.Assign) and node.span in checks]
    payments = [node for node in payments if node.place.type != BOOL]  # There it follows a check that it can be made.
    try:
        for line in action.head:
            if isinstance(line, flow.Bind):
                frame[line.variable.slot] = view.evaluate(line.value, frame)
        for node in payments:
            line, taint = checks[node.span], taint_of(view.game.graph)
            if not view.sees_all and taint.taints_refusal(top.routine, top.at, view.seat or 0, line):
                return ""
            before, after = view.evaluate(node.place, frame), view.evaluate(node.value, frame)
            if isinstance(type := node.place.type, CollectionType) and before != after:
                paid.append(name_of(view, Counter(before) - Counter(after), CollectionType(Shape.BAG, type.item)))
            elif before != after:
                name = node.place.field.full_name if isinstance(node.place, Read) else node.place.variable.name
                unit = view.components.label(name)
                paid.append(f"1 {singular(unit)}" if before - after == 1 else f"{before - after} {unit}")
    except EvalError:
        return ""
    return ", ".join(paid)
