"""Which cards lie in a deck together.

A draw is measured against the others that might have come. So beside a card that is too strong, all the rest of its
deck seem weaker than the cards of other decks.
"""

from __future__ import annotations

from contextlib import suppress

from rulewright.graph import flow
from rulewright.interpreter import EvalError
from rulewright.lab.statistics import Results
from rulewright.lab.subjects import Route
from rulewright.runtime.simulator import Topic


def decks_in(results: Results, route: Route) -> set[frozenset[Topic]]:
    """What each of a route's draws might have brought, in the first few games."""
    codebook, decks = results.plan.version.simulator.codebook, set[frozenset[Topic]]()
    topics = {number: topic for topic, numbers in route.numbers.items() for number in numbers}
    for points in () if results.tally.errors else results.plan.first_games(results.tally.games):
        for point in (each for each in points if each.position.stack):
            routine, at, frame = point.position.stack[-1]
            if (
                isinstance(node := routine.nodes[at], flow.Chance)
                and (site := codebook.at[routine, at][0].number) in route.sites
            ):
                ((_, first),) = codebook.arrivals[site]
                with suppress(EvalError):
                    members = point.machine.evaluator.expression(node.source)(point.position.state, frame.copy())
                    decks.add(frozenset(topics[first + member - 1] for member in members if member))
    return decks
