"""Pieces, as seen from outside the rules: what they are called, and which an edit may not make again."""

from collections.abc import Iterable

from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.flow import Iterate
from rulewright.graph.game import Graph, Pool
from rulewright.graph.types import Kind, Value, item_of, kind_named
from rulewright.interpreter.position import Activation


def called(kind: Kind, word: str) -> list[str]:
    """The pieces that a card's name, or its row's, may stand for."""
    if not (cards := kind.cards):
        return []
    names = zip(kind.members, cards.members, kind.row_names, strict=True)
    return [piece for piece, card, row in names if word in (row, cards.kind.members[card - 1])]


def meant_by(graph: Graph, text: str, steps: Iterable[str]) -> list[str]:
    """The steps that a text may stand for, if it calls pieces by the names of their cards."""
    if not graph.pools:
        return []
    words = text.replace("+", " + ").split()
    meanings = [{word, *(piece for pool in graph.pools for piece in called(pool.kind, word))} for word in words]
    spelt = ((step, step.replace("+", " + ").split()) for step in steps)
    return [step for step, own in spelt if len(own) == len(words) and all(map(set.__contains__, meanings, own))]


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
