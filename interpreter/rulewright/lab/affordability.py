"""Which cards players can hardly ever pay for. Trials cannot tell: they begin only when a card can be bought."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from rulewright.graph.types import CollectionType
from rulewright.interpreter import EvalError, refusals
from rulewright.lab import intervals
from rulewright.lab.accumulators import Moments
from rulewright.lab.statistics import Results
from rulewright.lab.tally import Tally
from rulewright.runtime.history import History
from rulewright.runtime.simulator import Codebook, Topic

_HARDLY_EVER = 0.1
"""Of the games in which a player is refused it."""
_MAX_MOVES = 200


def too_dear(plain: Results, trials: Tally, topics: Collection[Topic]) -> list[Topic]:
    """Those of some subjects that are surely refused for their price many times as often as they are offered.

    `trials` must have watched wherever they are chosen.
    """
    version, seats, offers = plain.plan.version, len(plain.seats), dict[Topic, Moments]()
    catalogue = version.catalogue
    for topic in (each for each in topics if catalogue.route_of[each].kind):
        own = max(
            (trials["first_offers", each] for each in catalogue.choices_of(topic)), key=lambda it: it.x, default=None
        )
        if own is not None and own.x < _HARDLY_EVER * seats * trials.games:
            offers[topic] = own
    if not offers or plain.tally.errors:
        return []
    routes = {catalogue.route_of[each] for topic in offers for each in catalogue.choices_of(topic)}
    refused: dict[int, set[tuple[int, int | None]]] = {}
    games, sites = 0, {site for route in routes for site in route.sites}
    for games, points in enumerate(plain.plan.first_games(plain.tally.games), 1):
        for point in (each for each in points if each.position.seat):
            for number in _unpaid(version.simulator.codebook, point, sites):
                refused.setdefault(number, set()).add((games, point.position.seat))

    def is_dear(topic: Topic) -> bool:
        numbers = (at for each in catalogue.choices_of(topic) for at in catalogue.route_of[each].numbers[each])
        count = len({each for at in numbers for each in refused.get(at, ())})
        wanted = count and intervals.share(Moments.out_of(1, games * seats, count, count))
        reach = wanted and intervals.share(Moments.out_of(seats, trials.games, offers[topic].x, offers[topic].xx))
        return bool(wanted and reach and reach.high < _HARDLY_EVER * wanted.low)

    return list(filter(is_dear, offers))


def _unpaid(codebook: Codebook, point: History, wanted: Collection[int]) -> Iterator[int]:
    """The numbers of the members that moves would bring, if they could be paid for, at a decision that is wanted."""
    routine, at, _ = point.position.stack[-1]
    sites = codebook.at[routine, at]
    if sites[0].number not in wanted:
        return
    for site in (each for each in sites if codebook.arrivals[each.number]):
        assert site.action
        with suppress(EvalError):
            for frame in islice(refusals.unpaid(point.machine, point.position, site.action), _MAX_MOVES):
                for arrival, first in codebook.arrivals[site.number]:
                    found = point.machine.evaluator.expression(value := arrival.values[0])(point.position.state, frame)
                    members = found if isinstance(value.type, CollectionType) else [found]
                    yield from (first + member - 1 for member in members if member)
