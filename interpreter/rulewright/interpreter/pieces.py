"""Pieces, as seen from outside the rules: what they are called, and which an edit may not make again."""

from collections.abc import Iterable

from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.flow import Ask, Chance, Iterate
from rulewright.graph.game import Graph, Pool
from rulewright.graph.types import Kind, Value, item_of, kind_named
from rulewright.interpreter.position import Activation, Position


def called(kind: Kind, word: str) -> list[str]:
    """The pieces that a card's name, or its row's, may stand for."""
    if not (cards := kind.cards):
        return []
    names = zip(kind.members, cards.members, kind.row_names, strict=True)
    return [piece for piece, card, row in names if word in (row, cards.kind.members[card - 1])]


def meant_by(graph: Graph, position: Position, text: str, steps: Iterable[str]) -> list[str]:
    """The steps on offer that a text may stand for, if it calls pieces by the names of their cards."""
    if not graph.pools or position.over:
        return []
    node, words = position.stack[-1].node, text.split()
    if isinstance(node, Ask):
        parameters = (each for action in node.actions if [action.name] == words[:1] for each in action.parameters)
        kinds = [None, *(kind_named(each.type) for each in parameters)]
    else:
        kinds = [kind_named(node.variable.type)] if isinstance(node, Chance) else []
    typed = (
        (item, kind) for word, kind in zip(words, kinds, strict=False) for item in word.replace("+", " + ").split()
    )
    meanings = [{item, *(called(kind, item) if kind else ())} for item, kind in typed] * (len(words) == len(kinds))
    spelt = ((step, step.replace("+", " + ").split()) for step in steps)
    return [step for step, own in spelt if len(own) == len(meanings) and all(map(set.__contains__, meanings, own))]


def in_use(pool: Pool, paused: Activation) -> set[int]:
    """The pieces that a routine may still use once it goes on from a step."""
    routine, found = paused.routine, set()
    live = ControlFlow(routine).live[paused.at]
    cursors = {node.cursor for node in routine.nodes if isinstance(node, Iterate)}
    for variable in routine.variables:
        if variable.slot in live and kind_named(item_of(variable.type)) is pool.kind:
            value = paused.variables[variable.slot]
            found |= _members(list(value[0][value[1] :]) if variable in cursors else value)
    return found


def _members(value: Value) -> set[int]:
    if isinstance(value, tuple | list | dict):
        return set().union(*map(_members, value))
    return set() if value is None else {value}
