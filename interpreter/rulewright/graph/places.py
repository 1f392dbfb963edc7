"""The taint analysis of places: where a secret decides which of several decisions a player faces.

After `if trap == bomb: a(p1) else: b(p1)`, with the same moves in both phases, all that tells `a` from `b` tells
`trap`. Such decisions are look-alikes, and their player may be told only what they have in common.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple, cast

from attrs import evolve

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import reachable, summary
from rulewright.graph.control_flow import defined_by
from rulewright.graph.dependence import next_asks
from rulewright.graph.game import Graph
from rulewright.graph.taint import Origin, Origins, RoutineVariable, Taint, Telling, bare, changes, is_open, is_self
from rulewright.graph.types import CollectionType, Shape, Value
from rulewright.graph.values import axis_keys
from rulewright.graph.walk import expressions_of, successors


class Decision(NamedTuple):
    """An ask, by its place in a phase."""

    routine: flow.Routine
    at: int

    @property
    def ask(self) -> flow.Ask:
        return cast(flow.Ask, self.routine.nodes[self.at])


def decisions_in(routine: flow.Routine) -> list[Decision]:
    return [Decision(routine, at) for at, node in enumerate(routine.nodes) if isinstance(node, flow.Ask)]


class Places(Taint):
    """The flows by which a decision's place could tell its player something new.

    So a value that was said is no secret here, and nor is the way taken at a fork if the next decision shows it.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.decisions: list[Decision] = []
        self._returns: dict[flow.Routine, list[tuple[flow.Routine, int]]] = defaultdict(list)
        for routine in reachable([graph.main]):
            for at, node in enumerate(routine.nodes):
                if isinstance(node, flow.Ask):
                    self.decisions.append(Decision(routine, at))
                elif isinstance(node, flow.Call):
                    self._returns[node.routine].append((routine, node.next))
        self._secret_forks: dict[tuple[flow.Routine, int], list[int]] = {}
        self.may_tell_in_private = cache(self._guards_a_telling)
        self._ways_look_alike = cache(self._compare_ways)
        self._offering = cache(self._find_offering)

    def look_alikes(
        self, real: Decision, legal: Iterable[flow.Action], seat: int, sees: Callable[[ex.Field, Value], bool]
    ) -> list[Decision]:
        """The decisions that the asked seat must not be able to tell apart: the real one alone, unless a secret that
        it does not know may have led to one with these `legal` actions. `sees` takes a field and its first key.

        If there are several, they follow from what the seat observes, and so are the same whichever is real.
        """
        fitting = self._offering(frozenset(map(usage, legal)))
        if len(fitting) > 1:
            for each in fitting:
                if not all(_is_known(origin, each.ask, seat, sees) for origin in self.doubts(each)):
                    return fitting
        return [real]

    @cached_property
    def are_secret(self) -> bool:
        """Whether any decision may have look-alikes."""
        return bool(self.alike())

    def doubtful(self) -> set[Decision]:
        """The decisions to which a secret may have led, and their look-alikes."""
        return {*filter(self.doubts, self.decisions), *self.alike()}

    def align(self) -> None:
        """Puts the actions of look-alikes in one order, as the order of the moves would tell them apart."""
        if not _orders_conflict(self.decisions) or not _orders_conflict(alike := self.alike(2)):
            return
        names = list(dict.fromkeys(action.name for each in alike for action in each.ask.actions))
        for each in alike:
            actions = tuple(sorted(each.ask.actions, key=lambda action: names.index(action.name)))
            each.routine.replace(each.at, evolve(each.ask, actions=actions))

    def news(self, routine: flow.Routine, at: int) -> list[Origin]:
        """The secrets that a node may put in a hidden field, and that those who see the field may not have known."""
        node = routine.nodes[at]
        if not (isinstance(node, flow.Assign) and isinstance(place := node.place, ex.Read)):
            return []
        if place.field not in self.hidden:
            return []
        origins = self.secrets(routine, node.value, *place.keys, known=[place]) | self.deciding(routine, at)
        viewers = self._viewers[place.field]
        if isinstance(viewers, ex.Constant) and not viewers.value:
            return []
        own = [each for each in origins if place.field.owner is self.graph.seats and self.sees(place.keys[0], each)]
        found = [each for each in origins if each not in own]
        if own and not is_self(viewers, place.field, self.graph):
            found.append(Origin(None, place.keys[0]))  # To the other viewers, it is like its owner's secret move.
        return found

    def _guards_a_telling(self, routine: flow.Routine, at: int) -> bool:
        """Whether a node is a fork at which a secret decides if someone is told something before the next decision."""
        _ = self._solved  # It finds the forks.
        dependents = set(self._secret_forks.get((routine, at), ()))
        pending, seen = [(routine, to) for to in successors(routine.nodes[at])], set()
        while pending:
            holder, each = place = pending.pop()
            node = holder.nodes[each]
            if place in seen or isinstance(node, flow.Ask) or (holder is routine and each not in dependents):
                continue
            if (isinstance(node, flow.Say) and node.audience) or any(origin.field for origin in self.news(*place)):
                return True
            seen.add(place)
            pending += [(holder, to) for to in successors(node)]
            if isinstance(node, flow.Call):
                pending.append((node.routine, 0))
        return False

    def alike(self, least: int = 1) -> list[Decision]:
        """The decisions that share so many actions with another, where a secret may lead to one of the two."""
        usages = {each: set(map(usage, each.ask.actions)) for each in self.decisions}
        found: set[Decision] = set()
        for one in filter(self.doubts, self.decisions):
            if alike := [other for other in usages if other != one and len(usages[one] & usages[other]) >= least]:
                found.update([one, *alike])
        return [each for each in self.decisions if each in found]

    def doubts(self, decision: Decision) -> list[Origin]:
        """The secrets that may lead to a decision, and that its player is not sure to see."""
        return [origin for origin in self.deciding(*decision) if not self.sees(decision.ask.player, origin)]

    def _find_offering(self, legal: frozenset[tuple[str, int]]) -> list[Decision]:
        """The decisions at which just these actions can be legal."""

        def can_offer(actions: tuple[flow.Action, ...]) -> bool:
            return {usage(each) for each in actions if not each.head} <= legal <= set(map(usage, actions))

        return [each for each in self.decisions if can_offer(each.ask.actions)]

    def _read(
        self, routine: flow.Routine, at: int, root: ex.Expression, held: dict[RoutineVariable, Origins]
    ) -> Origins:
        said = self._tellings(routine).get(at, frozenset())

        def unknown_to(player: ex.Expression | None) -> Origins:
            known = [each.value for each in said if each.player in (None, player)]
            return self._origins(routine, [root], held, [*known, *map(bare, known)])

        found = unknown_to(None)
        if not isinstance(routine.nodes[at], flow.Branch | flow.Ask):
            found = self._outdated(found, routine.nodes[at:])
        if found:
            # What one player was told is theirs, as their secret move is.
            told = {Origin(None, each.player): root.span for each in said if not unknown_to(each.player)}
            return told if len(told) == 1 else found
        return found

    def _deciding_at(self, routine: flow.Routine, at: int, origins: Origins, dependents: list[int]) -> Origins:
        node = routine.nodes[at]
        if isinstance(node, flow.Advance) and self._has_one_size(routine, node.cursor.at(node.span)):
            return {}
        if not self._ways_look_alike(routine, at):
            return {}
        self._secret_forks[routine, at] = dependents
        found: Origins = {}
        for (field, key), span in self._outdated(origins, [routine.nodes[each] for each in dependents]).items():
            is_lost = key is not None and any(changes(routine.nodes[each], Telling(key, None)) for each in dependents)
            found.setdefault(Origin(field, None if is_lost else key), span)
        return found

    def _outdated(self, origins: Origins, later: Sequence[flow.Node]) -> Origins:
        """Some secrets, as nobody's if their field may change before it is shown, since that shows another value."""
        fields = {
            each.field
            for each in origins
            if each.field and (rule := self._viewers.get(each.field)) and summary(rule).reads
        }
        stale = {field for field in fields if any(field in summary(node).writes for node in later)}
        return {Origin(None, None) if origin.field in stale else origin: span for origin, span in origins.items()}

    def _has_one_size(self, routine: flow.Routine, collection: ex.Expression) -> bool:
        """Whether a collection's size is always the same, as that of `starting(me)[2..4]` is whoever `me` may be."""
        match collection:
            case ex.Lookup(table, type=CollectionType(Shape.LIST)):
                return len(set(map(len, table.values))) == 1
            case ex.Operation(ex.Op.SLICE, (whole, ex.Constant(), ex.Constant())) | ex.Operation(
                ex.Op.REVERSED, (whole,)
            ):
                return self._has_one_size(routine, whole)
            case ex.Local(variable) if self._control_flow(routine).definitions[variable.slot] == 1:
                for node in routine.nodes:
                    if isinstance(node, flow.Assign | flow.Iterate) and variable in defined_by(node):
                        return self._has_one_size(routine, expressions_of(node)[0])
        return False

    def _compare_ways(self, routine: flow.Routine, at: int) -> bool:
        """Whether the first decisions on two ways out of a fork have an action in common, or each a secret one."""
        node, looks = routine.nodes[at], Counter[object]()
        for way in dict.fromkeys(successors(node)):
            looks.update(_looks(next_asks(routine, way, self._returns)))
        if isinstance(node, flow.Ask):
            looks.update(_looks([node]))
        return any(ways > 1 for ways in looks.values())


@lru_cache(maxsize=8)
def places_of(graph: Graph) -> Places:
    return Places(graph)


def usage(action: flow.Action) -> tuple[str, int]:
    return action.name, len(action.parameters)


def _looks(asks: Iterable[flow.Ask]) -> set[object]:
    """How moves look: to their player by their action, and to others as None if they are secret."""
    actions = [action for ask in asks for action in ask.actions]
    return {*map(usage, actions), *(None for action in actions if not is_open(action))}


def _orders_conflict(decisions: Iterable[Decision]) -> bool:
    pairs = {(one.name, other.name) for each in decisions for one, other in combinations(each.ask.actions, 2)}
    return any((other, one) in pairs for one, other in pairs)


def _is_known(origin: Origin, ask: flow.Ask, seat: int, sees: Callable[[ex.Field, Value], bool]) -> bool:
    """Whether the seat that is asked sees a secret now. Where its key is not known, it must see them all."""
    field, key = origin
    if field is None:
        return isinstance(key, ex.Constant) and key.value == seat
    if isinstance(key, ex.Constant):
        return sees(field, key.value)
    if not field.axes or key == bare(ask.player):
        return sees(field, seat if field.axes else None)
    return all(sees(field, each) for each in axis_keys(field.axes[0]))
