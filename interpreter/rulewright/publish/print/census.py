"""Counts the things that the rules bring into play: the starting values, and what is put in fields from nowhere.

An item that comes out of another place is only moved. `place = x` refills, so doing it again brings nothing new, while
`place += x` adds each time.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache

from attrs import Factory, define, evolve

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.taint import bare
from rulewright.graph.types import CollectionType, Shape, Type, Value, item_of, kind_named, required, values_of
from rulewright.graph.walk import SELECTIONS, children, descendants, is_variable, returned, unconverted
from rulewright.interpreter import views
from rulewright.publish.print.occasions import UNKNOWN, Occasions
from rulewright.session.game import Game

_FIRST_ONLY = (*SELECTIONS, Op.INTERSECT)


_Refills = defaultdict[Hashable, list[Counter[int]]]
"""For each place, the copies in each value that it is set to."""


@define
class Census:
    """The copies of each item that are `sure`, and those that the rules do not settle.

    Of `unsettled` items, a bag or list gets at least so many, and may get more. The `placed` ones can come to stand in
    a set or a field of one value, in any number of places.
    """

    sure: Counter[int] = Factory(Counter)
    unsettled: Counter[int] = Factory(Counter)
    placed: set[int] = Factory(set)


class Counting:
    """Takes the censuses of one game."""

    def __init__(self, game: Game) -> None:
        self._machine, self._occasions = game.machine, Occasions(game.graph, game.machine)
        self._takings, self._taken = cache(_takings), cache(self._find_taken)
        self._assignments = [
            (routine, at, node)
            for routine in self._occasions.routines
            for at, node in enumerate(routine.nodes)
            if isinstance(node, flow.Assign)
        ]
        changes = (node for _, _, node in self._assignments if _change(node)[0] != "+=")
        self._emptied = {node.place.field for node in changes if isinstance(node.place, ex.Read)}

    def census(self, fields: list[ex.Field], is_item: Callable[[Type], bool]) -> Census:
        """That of the items which some fields hold, and which the locals that are drawn from do."""
        census, blank, refills = Census(), self._machine.blank(), _Refills(list)
        for field in fields:
            for keys, value in views.observed(self._machine, blank, field):
                if isinstance(field.type, CollectionType):
                    refills[field, keys].append(_counted(value))
                else:
                    census.placed.update(_counted(value))
        added = {node.place.field for _, _, node in self._assignments if isinstance(node.place, ex.Read)}
        are_kept = any(field in added and field not in self._emptied for field in fields)
        for routine, at, node in self._assignments:
            place = node.place
            is_deck = isinstance(place, ex.Local) and is_item(item_of(place.type)) and _is_drawn_from(routine, place)
            if is_deck or (isinstance(place, ex.Read) and place.field in fields):
                self._count(routine, at, node, census, refills, are_kept)
        for fills in refills.values():
            distinct = [each for at, each in enumerate(fills) if each not in fills[:at]]
            for item in set().union(*distinct):
                # Whether one refill's copies serve again in another is the designer's to say.
                most, *others = sorted((each[item] for each in distinct if each[item]), reverse=True)
                census.sure[item] += most
                if others and most > 1:
                    census.unsettled[item] += sum(others)
        if census.sure and any(getattr(field.type, "shape", None) in (Shape.BAG, Shape.LIST) for field in fields):
            census.unsettled |= Counter({item: 1 for item in self._named(is_item) if not census.sure[item]})
        return census

    def _count(
        self, routine: flow.Routine, at: int, node: flow.Assign, census: Census, refills: _Refills, are_kept: bool
    ) -> None:
        """Counts what one assignment brings. Where items `are_kept` for good, a refill cannot use them again."""
        operator, operand = _change(node)
        if operator == "-=":
            return
        new = [part for part in self._new(routine, operand) if not self._is_taken_beside(routine, at, node, part)]
        place, occasions = node.place, self._occasions
        keys, holder = (place.keys, place.field) if isinstance(place, ex.Read) else ((), (routine, place.variable))
        is_single = not isinstance(place.type, CollectionType)
        can_grow = isinstance(place.type, CollectionType) and place.type.shape is not Shape.SET
        for part in new:
            # For each place and collection: how many times it is put there, and whether those are all sure to come.
            times: Counter[tuple[Hashable, frozenset[tuple[int, int]]]] = Counter()
            relaxed, is_chosen, is_optional, is_endless = _unconditional(part), False, False, False
            for occasion in occasions.of(routine, at):
                is_chosen |= occasions.value(routine, relaxed, occasion.known) is UNKNOWN
                is_optional |= occasion.optional or relaxed is not part
                is_endless |= occasion.endless
                found = set()
                for known in occasions.possibilities(routine, [relaxed, *keys], occasion.known):
                    where = tuple(occasions.value(routine, key, known) for key in keys)
                    found.add(((holder, where), _frozen(occasions.value(routine, relaxed, known), place.type)))
                times.update(found or [(holder, _frozen(UNKNOWN, place.type))])
            for (spot, items), count in times.items():
                copies = Counter(dict(items))
                each_time = 1 if operator == "=" else self._between_resets(routine, at, node)
                if is_single or (not can_grow and (is_chosen or (operator == "+=" and (is_endless or is_optional)))):
                    census.placed.update(copies)
                elif is_chosen:
                    census.unsettled |= copies
                elif (is_endless and not each_time) or (is_optional and (each_time or times.total()) > 1):
                    census.unsettled += copies
                elif operator == "=" or not can_grow:
                    refills[spot].append(copies)
                else:
                    census.sure.update({item: each * min(count, each_time or count) for item, each in items})
                if can_grow and each_time and are_kept and not is_chosen and (is_endless or count > each_time):
                    census.unsettled.update({item: each * max(1, count - each_time) for item, each in items})

    def _between_resets(self, routine: flow.Routine, at: int, node: flow.Assign) -> int | None:
        """How often an addition is made each time that a line above sets its place; None if none does, or no limit."""
        earlier = (
            before
            for before, each in enumerate(routine.nodes[:at])
            if isinstance(each, flow.Assign) and each.place == node.place and isinstance(_bare(each.value), ex.Constant)
        )
        if (reset := max(earlier, default=None)) is None:
            return None
        resets, additions = self._occasions.of(routine, reset), self._occasions.of(routine, at)
        if not resets or not self._occasions.recur_together(routine, reset, at):
            return None
        return max(1, len(additions) // len(resets))

    def _is_taken_beside(self, routine: flow.Routine, at: int, node: flow.Assign, part: Expression) -> bool:
        """Whether the same action, or a neighbouring line, takes those very items out of a place."""
        for where, taking, taken in self._takings(routine):
            is_beside = (node.action and taking.action == node.action) or abs(where - at) == 1
            if is_beside and self._aliases(routine, taken) & self._aliases(routine, part):
                values = [self._occasions.value(routine, each, {}) for each in (taken, part)]
                if any(each is UNKNOWN for each in values) or _counted(values[0]) == _counted(values[1]):
                    return True
        return False

    def _new(self, routine: flow.Routine, value: Expression) -> Iterator[Expression]:
        """The parts of a value whose items come from nowhere, and not from another place."""
        if self._aliases(routine, value) & self._taken(routine):
            return
        match value:
            case ex.Operation(op, (first, *_)) if op in _FIRST_ONLY and summary(value).reads:
                yield from self._new(routine, first)
            case _ if not self._moves(routine, value):
                yield value
            case ex.Operation(Op.JOIN | Op.OR_ELSE | Op.IF | Op.ITEMS as op, operands):
                for each in operands[op is Op.IF :]:
                    yield from self._new(routine, each)

    def _moves(self, routine: flow.Routine, value: Expression, seen: frozenset[object] = frozenset()) -> bool:
        """Whether some of a value's items come out of a place."""
        if self._aliases(routine, value) & self._taken(routine):
            return True
        parts = children(value)
        match value:
            case ex.Read(field):
                return field in self._emptied
            case ex.Apply(rule) if any(
                _are_alike(each.type, value.type) for each in summary(rule).reads & self._emptied
            ):
                return True
            case ex.Local(variable) if (routine, variable) in seen:
                return False
            case ex.Local(variable) if variable in routine.parameters:
                calls = self._occasions.callers[routine]
                passed = [(caller, call.arguments[variable.slot]) for caller, _, call in calls]
                moved = [self._moves(*each, seen | {(routine, variable)}) for each in passed]
                # An argument that is a constant is among those that the rules name.
                rest = (each for (_, each), is_moved in zip(passed, moved, strict=True) if not is_moved)
                return any(moved) and all(isinstance(each, ex.Constant) for each in rest)
            case ex.Local(variable) if givers := self._occasions.givers[routine, variable]:
                given = ((call.routine, each) for call in givers for each in returned(call.routine))
                return any(self._moves(*each, seen | {(routine, variable)}) for each in given)
            case ex.Local(variable):
                seen |= {(routine, variable)}
                parts = tuple(each.value for each in self._occasions.definitions(routine).get(variable, ()))
            case ex.Comprehension(_, clauses, element):
                parts = (element, *(each.source for each in clauses if is_variable(_bare(element), each.variable)))
            case ex.Operation(Op.COUNTS, (item, ex.Operation(Op.COPIES, (bag, same)))) if _bare(item) == _bare(same):
                parts = (bag,)
            case ex.Operation(op) if op in _FIRST_ONLY:
                parts = parts[:1]
            case ex.Lookup():
                return False
        return any(self._moves(routine, part, seen) for part in parts if _are_alike(part.type, value.type))

    def _find_taken(self, routine: flow.Routine) -> set[Expression]:
        """What a routine takes out of places, but for constants, which may as well stand for other copies."""
        aliases = (each for _, _, value in self._takings(routine) for each in self._aliases(routine, value))
        return {each for each in aliases if not isinstance(each, ex.Constant)}

    def _named(self, is_item: Callable[[Type], bool]) -> Iterator[int]:
        """The items that the rules pass on or offer by name, as in `buy(card in row + prospector)`."""
        for routine in self._occasions.routines:
            given = (each.value for values in self._occasions.definitions(routine).values() for each in values)
            passed = (each for _, _, call in self._occasions.callers[routine] for each in call.arguments)
            pending = [*given, *passed]
            while pending:
                match _bare(pending.pop()):
                    case ex.Constant(int(item), type=type) if is_item(type):
                        yield item
                    case ex.Operation(Op.JOIN | Op.IF | Op.ITEMS, operands):
                        pending += operands

    def _aliases(self, routine: flow.Routine, value: Expression) -> set[Expression]:
        """An expression without its conversions, and if that is a variable with one value, that too."""
        plain = _bare(value)
        given = self._occasions.only_value(routine, plain.variable) if isinstance(plain, ex.Local) else None
        return {plain, *(self._aliases(routine, given) if given else ())}


def _takings(routine: flow.Routine) -> list[tuple[int, flow.Assign, Expression]]:
    """Each assignment that takes something out of its place, with its position and what it takes."""
    found = []
    for at, node in enumerate(routine.nodes):
        if isinstance(node, flow.Assign):
            operator, operand = _change(node)
            if operator == "-=":
                found.append((at, node, operand))
            for part in descendants(operand):
                if (
                    isinstance(part, ex.Operation)
                    and part.op is Op.REMOVE
                    and node.place in descendants(part.operands[0])
                ):
                    found.append((at, node, part.operands[1]))
    return found


def _change(node: flow.Assign) -> tuple[str, Expression]:
    """An assignment's operator and operand. One to an entry of a bag or list has a collection of that item."""
    value = bare(node.value)
    match value:
        case ex.Operation(Op.JOIN | Op.STACK, (old, added, *_)) if old == node.place:
            return "+=", added
        case ex.Operation(Op.STACK, (_, contents, _)):
            return "=", contents
        case ex.Operation(Op.TAKE | Op.REMOVE | Op.UNSTACK, (old, taken, *_)) if old == node.place:
            return "-=", taken
        case ex.Operation(Op.WITH_ITEM, (old, _, item)) if old == node.place:
            return "=", item
        case ex.Operation(Op.WITH_COPIES, (old, item, copies)) if old == node.place:
            operator = "="
            match _bare(copies):
                case ex.Operation(Op.ADD | Op.SUBTRACT as op, (ex.Operation(Op.COPIES, (bag, _)), copies)) if (
                    bag == old
                ):
                    operator = "+=" if op is Op.ADD else "-="
            return operator, evolve(value, op=Op.COUNTS, operands=(item, copies))
    return "=", node.value


def _bare(value: Expression) -> Expression:
    """A value without its conversions; for a collection of one item, that item."""
    match value := unconverted(value):
        case ex.Operation(Op.ITEMS, (inner,)) | ex.Operation(Op.COUNTS, (inner, _)):
            return _bare(inner)
        case ex.Constant(items, type=CollectionType(_, item)) if len(items) == 1:
            return _bare(ex.Constant(next(iter(items)), type=item, span=value.span))
        case ex.Constant(item):
            return ex.Constant(item, type=required(value.type), span=value.span)
    return value


def _unconditional(value: Expression) -> Expression:
    """A collection without the conditions that read state, and so with all that it can ever hold."""
    if isinstance(value, ex.Operation) and value.op in (Op.FIT, Op.CONVERT):
        inner = _unconditional(value.operands[0])
        return value if inner is value.operands[0] else inner
    if not isinstance(value, ex.Comprehension) or value.fold is not ex.Fold.COLLECT or not summary(value).reads:
        return value
    clauses = (
        evolve(each, condition=None) if each.condition and summary(each.condition).reads else each
        for each in value.clauses
    )
    return evolve(value, clauses=tuple(clauses), keys=())


def _are_alike(one: Type, other: Type) -> bool:
    """Whether two types hold the same sort of item: members of one kind, or numbers."""
    return kind_named(item_of(one)) is kind_named(item_of(other))


def _is_drawn_from(routine: flow.Routine, local: ex.Local) -> bool:
    chances = (node for node in routine.nodes if isinstance(node, flow.Chance) and node.source == local)
    return any(isinstance(after := routine.nodes[node.next], flow.Assign) and after.place == local for node in chances)


def _counted(value: Value) -> Counter[int]:
    counts = Counter(value if isinstance(value, dict | tuple | range) else [value])
    del counts[None]
    return +counts


def _frozen(value: Value, type: Type) -> frozenset[tuple[int, int]]:
    """The copies in a value. One that is not known may hold any item."""
    return frozenset(_counted(tuple(values_of(item_of(type)) or ()) if value is UNKNOWN else value).items())
