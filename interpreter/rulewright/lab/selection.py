"""Which subjects are tried, and against which each is judged.

A card that comes in several ways is judged in one: where it is bought, and not also where it is drawn and played.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import Factory, evolve, frozen

from rulewright.diagnostics import did_you_mean, series, wrong_call
from rulewright.graph.arrivals import Way
from rulewright.graph.types import Kind
from rulewright.lab.subjects import Catalogue, Route
from rulewright.lab.tally import Tally
from rulewright.runtime.simulator import Topic

FEWEST_LIKE = 3
"""The members that a second route must add, to be judged among themselves."""
_MAIN_SHARE = 0.25
"""Of the cards that a kind's busiest route brings. One that brings fewer is a side door."""


@frozen
class Group:
    """Some subjects of one route, which are each other's `like`. Only those that are `shown` were asked about."""

    route: Route
    like: Sequence[Topic]
    shown: Sequence[Topic]
    is_judged: bool = True


@frozen
class Request:
    """What was asked about: whole `kinds`, some of their `members`, and `topics` on whatever route they lie."""

    kinds: Sequence[Kind] = ()
    members: Collection[tuple[Kind, str]] = Factory(set)
    topics: Collection[Topic] = Factory(set)
    is_default: bool = False

    @staticmethod
    def read(names: Iterable[str], catalogue: Catalogue) -> Request:
        """From the names of kinds, actions and members; with none, all that a designer can change."""
        kinds, members, topics = list[Kind](), set[tuple[Kind, str]](), set[Topic]()
        known = {kind.name: kind.cards.kind if kind.cards else kind for kind in catalogue.graph.kinds}
        for name in names:
            moves = {each for each in catalogue.route_of if name in (each.action, f"{each.phase}.{each.action}")}
            rows = {(kind, each) for kind in known.values() for each in catalogue.called(name, kind)}
            if name not in known and not (moves or rows):
                actions = [each.action for each in catalogue.route_of if not each.kind]
                near = did_you_mean(name, [*known, *actions, *(each for kind in known.values() for each in kind.rows)])
                near = near or did_you_mean(name, [each for kind in known.values() for each in kind.members])
                judged = dict.fromkeys(route.kind.name for route in catalogue.routes if route.kind)
                hint = near or f"it takes names such as {series([*judged, *actions], 'or', 6)}"
                raise wrong_call(f"--only names `{name}`, which is no kind, action or member", hint)
            kinds += [known[name]] if name in known else []
            members, topics = members | rows, topics | moves
        if kinds or members or topics:
            return Request(kinds, members, topics)
        return Request(catalogue.kinds, is_default=True)

    @property
    def all_kinds(self) -> list[Kind]:
        return list(dict.fromkeys([*self.kinds, *sorted((kind for kind, _ in self.members), key=lambda k: k.name)]))

    def candidates(self, catalogue: Catalogue, also: Iterable[Topic] = ()) -> list[Topic]:
        """The subjects of which a survey must tell how often they come."""
        topics = (each for topic in (*self.topics, *also) for each in (topic, *catalogue.choices_of(topic)))
        named, kinds = {catalogue.route_of[topic] for topic in topics}, self.all_kinds
        routes = (
            route
            for route in catalogue.routes
            if route in named or not route.kind or (route.kind in kinds and self._may_use(route))
        )
        return [topic for route in routes for topic in route.numbers]

    def groups(self, catalogue: Catalogue, survey: Tally, even_if_unmet: bool = False) -> list[Group]:
        """The groups to try, on the routes that a survey has met. In a game with no cards, they are of actions."""
        found, naming = (
            groups_of(self.topics, catalogue),
            {(each.phase, each.action) for each in self.topics if each.kind},
        )
        for at, group in enumerate(
            found
        ):  # Whoever asks about `buy` means what is bought. That buying pays is no fault.
            if not group.route.kind and all((each.phase, each.action) in naming for each in group.shown):
                found[at] = evolve(group, is_judged=False)
        for kind in self.all_kinds:
            routes = [each for each in catalogue.routes if each.kind is kind and self._may_use(each)]
            met = [each for each in routes if _met(each, survey)]
            for group in _cover(met or (routes if even_if_unmet else []), survey):
                shown = [each for each in group.like if kind in self.kinds or (kind, each.member) in self.members]
                found += [evolve(group, shown=shown)] * bool(shown)
        if self.is_default and not found:
            is_plain = all(route.is_luck or not route.kind for route in catalogue.routes)
            for route in (each for each in catalogue.routes if not each.kind and _met(each, survey)):
                actions = list(route.numbers)
                found.append(Group(route, actions, actions, is_plain and len(actions) >= FEWEST_LIKE))
        return merged(found)

    def _may_use(self, route: Route) -> bool:
        return route.way < Way.NAMED or not self.is_default


def groups_of(topics: Collection[Topic], catalogue: Catalogue) -> list[Group]:
    """The groups that show some subjects, each on its own route."""
    routes = (route for route in catalogue.routes if any(each in topics for each in route.numbers))
    return [Group(each, list(each.numbers), [topic for topic in each.numbers if topic in topics]) for each in routes]


def merged(groups: Iterable[Group]) -> list[Group]:
    """One group for each route."""
    found: dict[Route, Group] = {}
    for group in groups:
        first = found.get(group.route, group)
        like, shown = (list(dict.fromkeys(each)) for each in ([*first.like, *group.like], [*first.shown, *group.shown]))
        found[group.route] = evolve(first, like=like, shown=shown)
    return list(found.values())


def _met(route: Route, survey: Tally) -> set[str | None]:
    return {topic.member for topic in route.numbers if survey["first_offers", topic].x}


def _cover(routes: Sequence[Route], survey: Tally) -> Iterator[Group]:
    """Puts each member of a kind on one route. The best has all but those that surely come by another."""
    if all(each.way is Way.NAMED for each in routes):
        yield from (Group(each, list(each.numbers), list(each.numbers)) for each in routes)
        return
    routes = [each for each in routes if each.way < Way.NAMED]
    volumes = {each: sum(survey["first_takes", topic].x for topic in each.numbers) for each in routes}
    busiest = max((volumes[each] for each in routes if each.way < Way.PLAYED), default=0)
    best, *others = sorted(routes, key=lambda each: (volumes[each] < _MAIN_SHARE * busiest, each.way, -volumes[each]))
    placed, later = _met(best, survey), []
    for route in others:
        if len(members := _met(route, survey) - placed) >= FEWEST_LIKE:
            later.append(Group(route, topics := [each for each in route.numbers if each.member in members], topics))
            placed |= members
    elsewhere = {topic.member for group in later for topic in group.like}
    yield Group(best, topics := [each for each in best.numbers if each.member not in elsewhere], topics)
    yield from later
