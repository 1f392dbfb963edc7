"""Arrivals: the steps at which a card, or any other member, comes to a player.

A move may name the card, or only the slot in which it lies, and chance may deal it. To tell which, the value is
followed through the step's body, all that it calls, and any caller to which it is returned:

    action buy(i: 1..3):
        let card = row[i]          `row[i]` is what the move is about,
        gain(me, card)             and it is taken, as `gain` puts it in a field of a player
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive, reachable, summary
from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.expressions import Expression, Op, Variable
from rulewright.graph.game import Graph
from rulewright.graph.traits import cooperative
from rulewright.graph.types import CollectionType, Kind, MemberType, item_of, kind_named, kind_of
from rulewright.graph.walk import (
    SELECTIONS,
    arms,
    descendants,
    expressions_of,
    free_variables,
    map_children,
    returned,
    unconverted,
    weight,
)

_MAX_WEIGHT = 24
"""Of an expression that is followed."""

Node = tuple[flow.Routine, int]
_Known = dict[Variable, Expression]


class Way(IntEnum):
    """How a member comes to a player. Where it comes in several ways, the first tells most of what it is worth."""

    TAKEN = auto()  # chosen from what no player holds, and kept
    DRAFTED = auto()  # chosen from a hand that is then passed on or given up
    DEALT = auto()  # by chance, into a field of the player
    CHOSEN = auto()  # from what no player holds, and not kept
    TURNED_UP = auto()  # by chance, in the player's turn
    PLAYED = auto()  # from what a player already holds
    NAMED = auto()  # in no way: the move only names it


class Arrival(NamedTuple):
    """The members of a kind that an action or a chance node brings: the `values` of some expressions at that step.

    `receiver` is the player to whom chance brings them. One `in_set_up` comes once to each player, before all turns.
    """

    node: Node
    action: flow.Action | None
    kind: Kind
    way: Way
    values: tuple[Expression, ...]
    receiver: Expression | None = None
    in_set_up: bool = False


@lru_cache(maxsize=8)
def arrivals_of(graph: Graph) -> list[Arrival]:
    """At most one arrival for each step and kind."""
    return _Arrivals(graph).found


def is_place(kind: Kind, graph: Graph) -> bool:
    """Whether a kind's members are the seats, or lie on a board or a map."""
    return kind is graph.seats or kind.layout is not None or "neighbours" in graph.columns_of(kind)


def holds_members(kind: Kind, graph: Graph) -> bool:
    """Whether things are put on a kind's members, as cards are in slots."""
    held = (kind_named(field.type) for field in graph.fields if MemberType(kind) in field.axes)
    return any(each and each is not graph.seats for each in held)


def is_players(field: ex.Field, graph: Graph) -> bool:
    return MemberType(graph.seats) in field.axes


class _Arrivals:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._flow = graph, cache(ControlFlow)
        routines = [each for each in reachable([graph.main]) if each.role != "rule"]
        self._nodes = [(routine, at, node) for routine in routines for at, node in enumerate(routine.nodes)]
        self._set_up = self._find_set_up()
        steps = [(routine, at, node) for routine, at, node in self._nodes if isinstance(node, flow.Ask | flow.Chance)]
        steps = [each for each in steps if each[1] in self._flow(each[0]).live]
        asks = [((routine, at), node) for routine, at, node in steps if isinstance(node, flow.Ask)]
        chances = [((routine, at), node) for routine, at, node in steps if isinstance(node, flow.Chance)]
        sources = (line.source for _, ask in asks for each in ask.actions for line in _choices(each))
        self._hands = {field for source in sources for field in self._zones(source)}
        draws = [(node, each, self._follow(node, None, [each.variable])) for node, each in chances]
        draws = [each for each in draws if (kind := kind_of(each[1].variable.type)) and kind is not graph.seats]
        self._cycled = {field for _, each, uses in draws if self._zones(each.source) for field in uses.fields}
        """The fields that are dealt from a player's own deck."""
        self._dealt_to_hands = {each.variable.type for _, each, uses in draws if uses.fields & self._hands}
        self.found = [found for node, ask in asks for each in ask.actions for found in self._of_move(node, ask, each)]
        self._chosen = {each.kind for each in self.found if each.way <= Way.CHOSEN}
        self.found += filter(None, (self._of_draw(*each) for each in draws))

    def _of_move(self, node: Node, ask: flow.Ask, action: flow.Action) -> Iterator[Arrival]:
        uses, ways = self._follow(node, action, action.parameters), dict[Kind, dict[Expression, Way]]()
        sources: dict[Expression, Expression] = {line.variable.at(line.span): line.source for line in _choices(action)}
        for value in {**sources, **uses.kept, **uses.used}:
            if (kind := kind_named(value.type)) and (value in sources or _is_slot(value, self._graph)):
                zones = self._zones(sources.get(value, value)) | uses.spent.get(value, set())
                is_picked = not free_variables(value).isdisjoint(action.parameters)
                ways.setdefault(kind, {})[value] = self._way(node[0], value, zones, uses, is_picked)
        for kind, found in ways.items():
            best = min(found, key=found.__getitem__)
            is_single = not isinstance(best.type, CollectionType) and not is_place(kind, self._graph)
            in_set_up = node in self._set_up and len(ask.actions) == 1 and is_single and found[best] <= Way.CHOSEN
            if is_place(kind, self._graph) or found[best] is Way.NAMED:
                if named := tuple(each for each in found if each in sources):
                    yield Arrival(node, action, kind, Way.NAMED, named)
            else:
                yield Arrival(node, action, kind, found[best], (best,), None, in_set_up)

    def _way(self, phase: flow.Routine, value: Expression, zones: set[ex.Field], uses: _Uses, is_picked: bool) -> Way:
        if value in uses.kept and not (zones and (is_picked or value in uses.spent)):
            return Way.TAKEN
        if zones:
            if value not in uses.kept and value not in uses.used:
                return Way.NAMED
            return Way.DRAFTED if is_picked and any(self._is_given_up(each, phase) for each in zones) else Way.PLAYED
        if isinstance(value, ex.Local) and (kind := kind_named(value.type)) and holds_members(kind, self._graph):
            return Way.PLAYED if kind.cards else Way.NAMED
        return Way.CHOSEN if is_picked else Way.PLAYED

    def _of_draw(self, node: Node, chance: flow.Chance, uses: _Uses) -> Arrival | None:
        graph, kind, value = self._graph, kind_of(chance.variable.type), chance.variable.at(chance.span)
        assert kind
        if self._zones(chance.source) & self._hands:  # It is lost, and not gained.
            return None
        anyone = ex.Constant(1, type=MemberType(graph.seats), span=chance.span) if cooperative(graph) else None
        stocks_market = kind in self._chosen and value not in uses.used and value not in uses.shown
        receiver, way = uses.kept.get(value), Way.DEALT
        if receiver:
            if value.type in self._dealt_to_hands and not uses.fields & self._hands:  # It is put aside.
                return None
            if not _is_known(receiver) or chance.variable in free_variables(receiver):
                receiver = anyone
        elif stocks_market or any(is_players(each, graph) and kind_named(each.type) is kind for each in graph.fields):
            return None
        else:
            players = [each.at(chance.span) for each in self._live(node) if each.type == MemberType(graph.seats)]
            receiver, way = players[-1] if players else anyone, Way.TURNED_UP
        way = Way.NAMED if is_place(kind, graph) else way
        return Arrival(node, None, kind, way, (value,), receiver, node in self._set_up) if receiver else None

    def _live(self, node: Node) -> list[Variable]:
        slots = self._flow(node[0]).live_at_pause(node[1])
        cursors = [each.cursor for each in node[0].nodes if isinstance(each, flow.Iterate)]
        return [each for each in node[0].variables if each.slot in slots and each not in cursors]

    def _follow(self, node: Node, action: flow.Action | None, given: Collection[Variable]) -> _Uses:
        """What becomes of a step's values: in its action, and in any other node that has them."""
        uses = _Uses(self._graph)
        self._trace(uses, node[0], action, {each: each.at(node[0].span) for each in (*self._live(node), *given)}, given)
        return uses

    def _trace(
        self, uses: _Uses, routine: flow.Routine, action: flow.Action | None, fixed: _Known, given: Collection[Variable]
    ) -> None:
        known, followed = dict(fixed), set(given)
        for each in (*(action.head if action else ()), *routine.nodes):
            if isinstance(each, flow.Ask) or (isinstance(each, flow.Advance) and each.variable in fixed):
                continue
            read = {variable for root in expressions_of(each) for variable in free_variables(root)}
            read |= {each.cursor} if isinstance(each, flow.Advance) else set()
            is_part = isinstance(each, flow.Assign | flow.Call) and action and each.action == action.name
            is_followed = is_part or isinstance(each, flow.HeadLine) or read & followed
            if is_followed and (changed := uses.visit(each, known)):
                followed.add(changed)
                known |= {variable: fixed[variable] for variable in given}  # An `ask each` sets them again.
            elif isinstance(each, flow.Assign) and isinstance(each.place, ex.Local) and not is_followed:
                known.setdefault(each.place.variable, _substituted(each.value, known))
            elif isinstance(each, flow.Return) and each.value and is_followed and routine not in uses.left:
                uses.left.add(routine)
                self._return(uses, routine, _substituted(each.value, known), fixed)

    def _return(self, uses: _Uses, routine: flow.Routine, value: Expression, fixed: _Known) -> None:
        """Follows a value into each caller. Of a caller's other variables, a step knows only those that were passed."""
        for caller, _, call in self._nodes if kind_named(value.type) else ():
            if isinstance(call, flow.Call) and call.routine is routine and call.result:
                passed = zip(map(unconverted, call.arguments), map(fixed.get, routine.parameters), strict=True)
                known = {given.variable: each for given, each in passed if isinstance(given, ex.Local) and each}
                self._trace(uses, caller, None, {**known, call.result: value}, [call.result])

    def _zones(self, value: Expression) -> set[ex.Field]:
        """The players' fields from which a value's items may come."""
        found, pending, seen = set(), [value], set()
        while pending:
            for part in carried(pending.pop()):
                if isinstance(part, ex.Read) and is_players(part.field, self._graph):
                    found.add(part.field)
                elif isinstance(part, ex.Apply) and part.rule not in seen:
                    seen.add(part.rule)
                    pending += returned(part.rule)
        return found

    def _is_given_up(self, hand: ex.Field, phase: flow.Routine) -> bool:
        """Whether what is left of a hand is passed on, or cleared by the phase that chooses from it."""
        if hand in self._cycled or not isinstance(hand.type, CollectionType):
            return False
        near = reachable([phase])
        for routine, _, node in self._nodes:
            if isinstance(node, flow.Assign) and isinstance(node.place, ex.Read) and node.place.field is hand:
                is_replaced = node.place not in descendants(node.value)
                if is_replaced and (routine in near or not isinstance(unconverted(node.value), ex.Constant)):
                    return True
        return False

    def _find_set_up(self) -> set[Node]:
        """The nodes that run at most once for each player, and before any decision that comes more often."""
        once: set[Node] = set()

        def enter(routine: flow.Routine, outer: int) -> bool:
            loops = self._flow(routine).loops
            for at in self._flow(routine).order:
                node, tops = routine.nodes[at], [routine.nodes[top] for top, body in loops.items() if at in body]
                seats = sum(isinstance(top, flow.Advance) and top.variable.type == players for top in tops)
                callee = node.routine if isinstance(node, flow.Call) and summary(node).takes_steps else None
                if seats == len(tops) <= 1 - outer and not (callee and is_recursive(callee)):
                    is_new = (routine, at) not in once
                    once.add((routine, at))
                    if callee and is_new and not enter(callee, outer + seats):
                        return False
                elif isinstance(node, flow.Ask) or (callee and any(each.actions for each in reachable([callee]))):
                    return False
            return True

        players = MemberType(self._graph.seats)
        enter(self._graph.main, 0)
        calls = ((node, (routine, at)) for routine, at, node in self._nodes)
        later = set(reachable(node.routine for node, at in calls if isinstance(node, flow.Call) and at not in once))
        return {each for each in once if each[0] not in later}


class _Uses:
    """What code does with some members, each given by an expression in the variables of a step."""

    def __init__(self, graph: Graph) -> None:
        self.kept: dict[Expression, Expression] = {}
        """Those that become a player's, with that player."""
        self.fields: set[ex.Field] = set()
        """Where they are kept."""
        self.spent: dict[Expression, set[ex.Field]] = {}
        """Those that are taken out of players' fields."""
        self.used: dict[Expression, None] = {}
        """Those whose figures are read, or whose abilities are called."""
        self.shown: set[Expression] = set()
        """Those that are laid out alone, as in `state event: Event?`."""
        self.left: set[flow.Routine] = set()
        """The routines that have returned one."""
        self._graph, self._given = graph, dict[tuple[flow.Routine, tuple[Expression, ...]], Expression | None]()

    def visit(self, node: flow.Node | flow.HeadLine, known: _Known) -> Variable | None:
        """Notes what a node does. If it gives a variable a value, that is added to what is `known`, and named."""
        parts = [_substituted(each, known) for each in expressions_of(node)]
        for part in (each for root in parts for each in descendants(root)):
            if isinstance(part, ex.Lookup) and not kind_of(part.type):
                self.used |= dict.fromkeys(each for key in part.keys for each in carried(key))
            elif isinstance(part, ex.Apply):
                self._call(part.rule, part.arguments)
        match node:
            case flow.Call(routine):
                if (value := self._call(routine, tuple(parts))) and node.result:
                    known[node.result] = value
                    return node.result
            case flow.Assign(ex.Read()) if isinstance(parts[1], ex.Read):
                self._store(parts[1], parts[0])
            case flow.Assign(ex.Local(variable)) | flow.Bind(variable) | flow.Iterate(variable):
                known[variable] = parts[0] if weight(parts[0]) <= _MAX_WEIGHT else _unknown(parts[0])
                return variable
            case flow.Advance(cursor, variable) if cursor in known:
                operands = (known[cursor], _unknown(known[cursor]))
                known[variable] = ex.Operation(Op.ITEM, operands, type=variable.type, span=node.span)
                return variable
        return None

    def _call(self, routine: flow.Routine, arguments: tuple[Expression, ...]) -> Expression | None:
        """Notes what a call does, and gives any members that it returns."""
        if routine.short_name != routine.name and kind_of(arguments[0].type) is not self._graph.seats:
            self.used |= dict.fromkeys(carried(arguments[0]))
            return None
        arguments = tuple(each if weight(each) <= _MAX_WEIGHT else _unknown(each) for each in arguments)
        tells = any(free_variables(each) and kind_of(each.type) is not self._graph.seats for each in arguments)
        key = (routine, () if is_recursive(routine) else arguments)
        if tells and key not in self._given:
            self._given[key] = None
            known = dict(zip(routine.parameters, arguments, strict=True))
            for node in routine.nodes:
                self.visit(node, known)
            if len(values := returned(routine)) == 1 and kind_named(values[0].type) and not is_recursive(routine):
                self._given[key] = _substituted(values[0], known)
        return self._given.get(key)

    def _store(self, place: ex.Read, value: Expression) -> None:
        seats, value = self._graph.seats, unconverted(value)
        owner = next((key for key in place.keys if kind_of(key.type) is seats), None)
        keys = [each for key in place.keys if key is not owner for each in carried(key)]
        if owner and isinstance(value, ex.Operation) and value.op in (Op.REMOVE, Op.TAKE, Op.UNSTACK):
            for each in carried(value.operands[1]):
                self.spent.setdefault(each, set()).add(place.field)
        elif owner:
            if found := [each for each in (*carried(value), *keys) if each != place]:
                self.kept |= dict.fromkeys(found, owner)
                self.fields.add(place.field)
        elif kind_of(place.type) is seats and not isinstance(value, ex.Constant):  # As in `route.owner = me`.
            self.kept |= dict.fromkeys(keys, value)
        elif kind_of(place.type) and not place.keys:
            self.shown.update(carried(value))


def _choices(action: flow.Action) -> list[flow.Choose]:
    return [line for line in action.head if isinstance(line, flow.Choose)]


def carried(value: Expression) -> Iterator[Expression]:
    """The expressions that a value's members may come from. A piece stands for its card."""
    value = unconverted(value)
    match value:
        case _ if not kind_named(item_of(value.type)):
            return
        case ex.Lookup(_, (key,)) if (
            (kind := kind_of(key.type)) and kind.cards and kind.cards.kind is kind_of(value.type)
        ):
            inner = [key]
        case ex.Operation(Op.ITEM) if _is_known(value):
            yield value
            inner = [each for each in value.operands[:1] if not isinstance(unconverted(each), ex.Local)]
        case ex.Operation(op, operands):
            inner = arms(value) if op is Op.IF else list(operands[:1] if op in SELECTIONS else operands)
        case ex.Comprehension(_, clauses, element):
            inner = [
                element,
                *(each.source for each in clauses if kind_named(each.source.type) is kind_named(value.type)),
            ]
        case _:
            inner = []
            yield value
    for each in inner:
        yield from carried(each)


def _is_slot(value: Expression, graph: Graph) -> bool:
    """Whether a value is one member, which can be found before the move is made."""
    kind = kind_of(value.type)
    return bool(kind) and kind is not graph.seats and not isinstance(value, ex.Constant) and _is_known(value)


def _is_known(value: Expression) -> bool:
    return not any(isinstance(each, ex.Failure | ex.Comprehension | ex.Region) for each in descendants(value))


def _unknown(like: Expression) -> Expression:
    return ex.Failure("", "", type=like.type, span=like.span)


def _substituted(expression: Expression, known: _Known) -> Expression:
    if isinstance(expression, ex.Local):
        return known.get(expression.variable) or _unknown(expression)
    return map_children(expression, lambda child: _substituted(child, known))
