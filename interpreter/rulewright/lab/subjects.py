"""The subjects that a game's trials can have, by the routes on which they come to a player."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from attrs import Factory, define

from rulewright.bots.trials import IGNORED, NO_SUBJECT, SET_UP, WATCHED, TrialDesign
from rulewright.graph import flow
from rulewright.graph.arrivals import Way, carried, holds_members, is_place, is_players
from rulewright.graph.call_graph import nodes_in_play
from rulewright.graph.expressions import Constant, Local, Op, Operation, Read
from rulewright.graph.game import Graph
from rulewright.graph.types import CollectionType, Kind, Shape, TextType, item_of, kind_named, required
from rulewright.graph.walk import descendants
from rulewright.runtime.model import Floats
from rulewright.runtime.simulator import Codebook, Topic

DRAWS = "drawn"
"""What stands for the phase and the action, in the name of a subject that chance brings."""


@define(eq=False)
class Route:
    """One way in which a kind's members come: by an action, or by all the draws. With no `kind`, a phase's actions.

    The `kind` of pieces is that of their cards. `numbers` has, for each subject, the numbers of its members or sites.
    """

    name: str
    kind: Kind | None
    way: Way
    in_set_up: bool
    sites: set[int] = Factory(set)
    numbers: dict[Topic, list[int]] = Factory(dict)

    @property
    def is_luck(self) -> bool:
        return self.name == DRAWS

    @property
    def is_forced(self) -> bool:
        """Whether its trials force and ban moves."""
        return not (self.is_luck or self.in_set_up)


class Catalogue:
    """Every route of a game, and the `kinds` that a designer can change, which are judged by default."""

    def __init__(self, codebook: Codebook) -> None:
        self.graph, self._codebook = codebook.graph, codebook
        self.names = cache(self._names)
        routes: dict[tuple[str, Kind | None], Route] = {}
        for site, arrivals in zip(codebook.sites, codebook.arrivals, strict=True):
            phase, step = site.routine.name, codebook.at[site.routine, site.node][0].number
            if site.action:
                route = routes.setdefault((phase, None), Route(phase, None, Way.NAMED, False))
                route.sites.add(step)
                route.numbers.setdefault(Topic(phase, site.action.name, None, None), []).append(site.number)
            for arrival, first in arrivals:
                kind, parts = arrival.kind, (phase, site.action.name) if site.action else (DRAWS, "")
                cards, name = kind.cards.kind if kind.cards else kind, ".".join(filter(None, parts))
                route = routes.setdefault((name, kind), Route(name, cards, arrival.way, True))
                route.sites.add(step)
                route.way, route.in_set_up = min(route.way, arrival.way), route.in_set_up and arrival.in_set_up
                for at, card in enumerate(kind.cards.members if kind.cards else kind.indexes.values()):
                    topic = Topic(*parts, kind.name, self.names(cards)[card - 1])
                    route.numbers.setdefault(topic, []).append(first + at)
        self.routes = list(routes.values())
        self.route_of = {topic: route for route in self.routes for topic in route.numbers}
        self._plays: dict[tuple[Kind | None, str | None], list[Topic]] = {}
        for topic, route in self.route_of.items():
            if route.way is Way.PLAYED:
                self._plays.setdefault((route.kind, topic.member), []).append(topic)
        self.kinds = [kind for kind in self.graph.kinds if not kind.cards and self._is_designed(kind)]

    @property
    def set_up(self) -> list[Route]:
        """The routes on which each player gets one faction, deck or the like before play begins."""
        return [route for route in self.routes if route.in_set_up and route.kind in self.kinds]

    def choices_of(self, topic: Topic) -> list[Topic]:
        """Where players choose a subject, and may have to pay: for a card that is drawn, wherever it is played."""
        if (route := self.route_of[topic]).in_set_up:
            return []
        return self._plays.get((route.kind, topic.member), []) if route.is_luck else [topic]

    def design(self, rates: Mapping[Topic, float], patience: int) -> tuple[TrialDesign, tuple[Topic, ...]]:
        """A design with some subjects, and those in its order. It makes every choice of set-up at random."""
        topics = tuple({**rates, **{topic: 0 for route in self.set_up for topic in route.numbers}})
        count = 1 + max((max(each) for route in self.routes for each in route.numbers.values()), default=0)
        subjects = array("q", [NO_SUBJECT]) * max(count, len(self._codebook.sites))
        roles, chances = array("q", [IGNORED]) * len(self._codebook.sites), Floats(len(topics))
        for subject, topic in enumerate(topics):
            chances[subject] = rates.get(topic, 0)
            for number in self.route_of[topic].numbers[topic]:
                subjects[number] = subject
        for route in {self.route_of[topic] for topic in topics}:
            for site in route.sites:
                roles[site] = max(roles[site], SET_UP if route.in_set_up else WATCHED)
        return TrialDesign(subjects, chances, roles, patience), topics

    def called(self, name: str, kind: Kind) -> set[str]:
        """What the members are judged as that have a name: their own, their row's, or as a spreadsheet spells it."""
        names = zip(self.names(kind), kind.members, kind.row_names, kind.spellings or kind.members, strict=True)
        return {subject for subject, *own, spelling in names if name in own or name.casefold() == spelling.casefold()}

    def _names(self, kind: Kind) -> tuple[str, ...]:
        """What each member is judged as: the copies of a row are one card, unless they differ."""
        if not kind.rows:
            return kind.members
        texts = [self.graph.member_doc(kind, member) for member in kind.members]
        columns = (each.values for each in self.graph.columns_of(kind).values())
        return kind.shared_names(list(zip(texts, *columns, strict=True)))

    def _is_designed(self, kind: Kind) -> bool:
        graph = self.graph
        routes = [each for each in self.routes if each.kind is kind]
        if is_place(kind, graph) or (holds_members(kind, graph) and all(each.way is Way.NAMED for each in routes)):
            return False
        owners = {kind.name, *(each.name for each in graph.kinds if each.cards and each.cards.kind is kind)}
        has_abilities = any(each.name.rpartition(".")[0] in owners for each in graph.routines if each.counted)
        is_taken = any(each.way is Way.TAKEN for each in routes)
        return (
            has_abilities
            or _has_figures(kind, graph)
            or (is_taken and _is_collected(kind, graph))
            or any(each.in_set_up and (each.way < Way.CHOSEN or self._has_turns) for each in routes)
        )

    @property
    def _has_turns(self) -> bool:
        """Whether any step comes after the set-up."""
        early = {site for route in self.routes if route.in_set_up for site in route.sites}
        return any(site.action and site.number not in early for site in self._codebook.sites)

    def leaves_choices(self, topics: Iterable[Topic]) -> bool:
        """Whether, in a design with some subjects, bots still have decisions with more than one move."""
        routes = (*self.set_up, *(self.route_of[topic] for topic in topics))
        made = {site for route in routes if route.in_set_up for site in route.sites}
        return has_choices(self._codebook, made)


catalogue_of = lru_cache(maxsize=64)(Catalogue)


def has_choices(codebook: Codebook, but: Iterable[int] = ()) -> bool:
    """Whether a decision could have two moves, other than at some sites."""
    sites = [site for site in codebook.sites if site.action and site.number not in but]
    return any(site.parameters or len(codebook.at[site.routine, site.node]) > 1 for site in sites)


def _has_figures(kind: Kind, graph: Graph) -> bool:
    """Whether its members differ in a number, a bag or a shape."""
    for column in graph.columns_of(kind).values():
        type = required(column.type)
        is_bag = isinstance(type, CollectionType) and type.shape is Shape.BAG
        is_figure = is_bag or (not kind_named(type) and required(item_of(type)) != TextType())
        if is_figure and any(value != column.values[0] for value in column.values):
            return True
    return False


def _is_collected(kind: Kind, graph: Graph) -> bool:
    """Whether players gather its members, and do not spend them as they would goods, but for one that is named."""
    zones = [each for each in graph.fields if is_players(each, graph) and isinstance(each.type, CollectionType)]
    zones = [each for each in zones if kind_named(each.type) is kind]
    heads = (line for routine in graph.routines for action in routine.actions for line in action.head)
    prices = {line.variable: line.value for line in heads if isinstance(line, flow.Bind)}
    for node in nodes_in_play(graph):
        if isinstance(node, flow.Assign) and isinstance(node.place, Read) and node.place.field in zones:
            removals = (each for each in descendants(node.value) if isinstance(each, Operation))
            spent = (each.operands[1] for each in removals if each.op in (Op.REMOVE, Op.TAKE, Op.UNSTACK))
            spent = (prices.get(each.variable, each) if isinstance(each, Local) else each for each in spent)
            if not all(isinstance(part, Constant) for each in spent for part in carried(each)):
                return False
    return bool(zones)
