"""Which actions only use what a player already holds, such as playing a card that was bought.

Banning such a move leaves a dead card in the hand, so its strength mostly tells how many copies players hold. Where
cards are first acquired by choice, that choice is the one to judge.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.types import kind_named
from rulewright.graph.walk import expressions_of
from rulewright.lab.statistics import Results
from rulewright.runtime.simulator import Topic

_MIN_ACQUIRED = 0.5
"""How many members must be acquired by choice, for each that is used."""


def uses_of_holdings(pilot: Results) -> set[Topic]:
    """The members of the actions that take from a player's own zones, for the kinds that are mostly acquired."""
    codebook, seats = pilot.plan.version.simulator.codebook, pilot.graph.seats
    own = {
        (site.routine.name, site.action.name, kind)
        for site in codebook.sites
        if site.action
        for kind in _held_kinds(site.action, seats.name)
    }
    takers = Counter[tuple[str | None, ...]]()
    for at, topic in enumerate(codebook.topics):
        takers[topic[:3]] += pilot.tally["takers_win", at].y
    acquired = Counter[str | None]()
    for action, count in takers.items():
        acquired[action[2]] += count * (action not in own)
    # A piece has come into play already, so where its card is chosen, that is the choice to judge.
    chosen = {kind for (*_, kind), count in takers.items() if count}
    pieces = {kind.name for kind in pilot.graph.kinds if kind.cards and kind.cards.kind.name in chosen}
    return {
        topic
        for topic in codebook.topics
        if topic.kind in pieces or (topic[:3] in own and acquired[topic.kind] > _MIN_ACQUIRED * takers[topic[:3]])
    }


def _held_kinds(action: flow.Action, seats: str) -> Iterator[str]:
    """The kinds that an action's head looks for only in players' fields."""
    zones: dict[str, set[bool]] = {}
    for line in action.head:
        for field in (each for part in expressions_of(line) for each in summary(part).reads):
            if kind := kind_named(field.type):
                zones.setdefault(kind.name, set()).add(field.owner is not None and field.owner.name == seats)
    return (kind for kind, owned in zones.items() if owned == {True})
