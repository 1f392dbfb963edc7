"""Evaluates an expression from outside the rules against a position."""

from collections.abc import Collection

from rulewright.graph.flow import Routine
from rulewright.graph.types import Value
from rulewright.interpreter.machine import Machine
from rulewright.interpreter.position import Position


def answer(machine: Machine, position: Position, query: Routine, needs: Collection[str]) -> Value:
    """A query's value, given its facts about the match. `rank` may fail in mid-game, so it runs only if needed."""
    facts: dict[str, Value] = {
        "asked": position.seat,
        "over": position.over,
        "winners": position.result.winners if position.result else (),
    }
    if "place()" in needs or "score()" in needs:
        standings = machine.standings(position)
        facts |= {"place()": standings.places, "score()": standings.scores}
    return machine.evaluator.call(query, position.state, *(facts.get(each.name) for each in query.parameters))
