"""The zones that an action takes its parameters from, so that only those are offered."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.display import source_name, track_keys
from rulewright.graph.expressions import Expression, Op, Variable
from rulewright.graph.search import reached
from rulewright.graph.taint import taint_of
from rulewright.graph.types import CollectionType, IntType, Kind, Shape, item_of, kind_named
from rulewright.graph.values import show
from rulewright.graph.walk import (
    SELECTIONS,
    descendants,
    expressions_of,
    free_variables,
    is_variable,
    map_children,
    unconverted,
)
from rulewright.interpreter import EvalError
from rulewright.render.look.components import Components
from rulewright.render.model import OfferParameter, ZonePattern
from rulewright.render.view.boards import placing_field, spot_axis
from rulewright.render.view.player_view import PlayerView

_ARITHMETIC = (Op.RANGE, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER)
"""What gives other numbers than those that it reads."""
_MAX_DEPTH = 4
"""Of rules that are looked into, as they may recurse."""


def with_zones(
    view: PlayerView, action: flow.Action, parameters: Sequence[OfferParameter]
) -> tuple[OfferParameter, ...]:
    """The parameters of an action that is on offer, each with where it comes from."""
    bound: dict[Variable, Expression] = {}
    conditions, ranges = [], {}
    for line in action.head:
        if isinstance(line, flow.Bind):
            bound[line.variable] = _expanded(line.value, bound)
        elif isinstance(line, flow.Choose):
            ranges[line.variable] = _expanded(line.source, bound)
        else:
            conditions.append(_expanded(line.condition, bound))

    def key_of(key: Expression, axis: ex.Axis) -> str | int | None:
        if isinstance(key := unconverted(key), ex.Local) and key.variable in ranges:
            return action.parameters.index(key.variable)
        top = view.position.stack[-1]
        known = set(getattr(top.node, "scope", ())).issuperset(free_variables(key))
        if not known or any(isinstance(part, ex.Read | ex.Apply) for part in descendants(key)):
            return None
        if not view.sees_all and taint_of(view.game.graph).unknown(top.routine, top.at, key):
            return None
        try:
            return show(view.game.machine.evaluator.expression(key)(view.position.state, top.variables.copy()), axis)
        except (EvalError, IndexError):
            return None

    def zones(reads: list[ex.Read]) -> tuple[ZonePattern, ...]:
        found = (ZonePattern(each.field.full_name, tuple(map(key_of, each.keys, each.field.axes))) for each in reads)
        return tuple(dict.fromkeys(found))

    roots = (*ranges.values(), *bound.values(), *conditions)
    every_read = [read for root in roots for read in _reads(root)]
    components, result = view.components, []
    on_own_boards = [read for read in every_read if components.is_own_board(read.field)]
    for parameter, variable in zip(parameters, action.parameters, strict=True):
        origins = list(_origins(ranges[variable]))
        origins = origins or [read for condition in conditions for read in _required_in(condition, variable)]
        slots = [
            read for read in every_read if read.keys and is_variable(read.keys[-1], variable) and not parameter.kind
        ]
        origins = [read for read in origins if _holds(read.field, variable)]
        found = evolve(parameter, zones=zones(origins), slots=zones(slots))
        if isinstance(variable.type, IntType):
            on_tracks = _tracks(components, variable, slots, action.parameters.index(variable))
            found = evolve(found, slots=(*found.slots, *on_tracks), turns=_turns(view, variable))
        if kind := kind_named(variable.type):
            # Of the players' own boards, a cell is chosen on the one that the head looks at.
            owners = {key_of(read.keys[0], read.field.axes[0]) for read in on_own_boards}
            board = owner if len(owners) == 1 and isinstance(owner := owners.pop(), str) else None
            from_boards = not origins or _is_on_boards(components, kind, origins)
            found = evolve(found, anywhere=_is_unique(components, kind), from_boards=from_boards, board=board)
            if kind.cards:  # There is one of each piece, so it can be chosen wherever it is drawn.
                found = evolve(found, zones=(), anywhere=True, from_boards=True)
        result.append(found)
    return tuple(result)


def _tracks(components: Components, number: Variable, slots: Sequence[ex.Read], at: int) -> Iterator[ZonePattern]:
    """The sets of tracks whose keys a parameter stands for: it has their range, or is used as one."""
    for sources in components.tracks:
        if track_keys(sources[0], components.graph.seats) == (number.type,) or any(
            read.field in sources for read in slots
        ):
            yield ZonePattern(f"{source_name(sources[0])}:", (at,))


def _turns(view: PlayerView, number: Variable) -> int:
    """The degrees of one step, if a parameter is put as it is in a field that turns tiles."""
    turning = {look.turn: view.components.fields[name] for name, look in view.game.display.looks.items() if look.turn}

    def uses(holder: tuple[flow.Routine, Variable]) -> Iterator[flow.Assign | tuple[flow.Routine, Variable]]:
        for node in holder[0].nodes:
            if isinstance(node, flow.Assign) and is_variable(node.value, holder[1]):
                yield node
            elif isinstance(node, flow.Call):
                passed = zip(node.routine.parameters, node.arguments, strict=True)
                yield from ((node.routine, each) for each, value in passed if is_variable(value, holder[1]))

    if not turning:
        return 0
    start = [(view.position.stack[-1].routine, number)]
    holders = reached(start, lambda holder: [each for each in uses(holder) if isinstance(each, tuple)])
    places = (each.place for holder in holders for each in uses(holder) if isinstance(each, flow.Assign))
    turned = (turning[place.field] for place in places if isinstance(place, ex.Read) and place.field in turning)
    return next(map(view.components.turn_of, turned), 0)


def _is_unique(components: Components, kind: Kind) -> bool:
    """Whether a kind is of cards that each lie in one place."""
    shapes = {field.type.shape for field in components.holders(kind) if isinstance(field.type, CollectionType)}
    return components.is_card(kind) and Shape.SET in shapes and Shape.BAG not in shapes


def _is_on_boards(components: Components, kind: Kind, origins: Sequence[ex.Read]) -> bool:
    """Whether members are spots or pieces, or are taken from a field of spots."""
    if components.is_spot(kind):
        return True
    on_spots = any(spot_axis(read.field, components.maps) is not None for read in origins)
    return on_spots or placing_field(components.graph, kind, components.maps) is not None


def _expanded(expression: Expression, bound: Mapping[Variable, Expression], depth: int = 0) -> Expression:
    """The expression with the values of `let`s, and the formulas of rules, written out. It is only to be read."""
    if isinstance(expression, ex.Local):
        return bound.get(expression.variable, expression)
    inner = map_children(expression, lambda child: _expanded(child, bound, depth))
    if isinstance(inner, ex.Apply) and inner.rule.formula and depth < _MAX_DEPTH:
        return _expanded(inner.rule.formula, dict(zip(inner.rule.parameters, inner.arguments, strict=True)), depth + 1)
    return inner


def _reads(expression: Expression, depth: int = 0) -> Iterator[ex.Read]:
    """The reads in an expression, and in the rules that it calls, with their arguments written out."""
    for part in descendants(expression):
        if isinstance(part, ex.Read):
            yield part
        elif isinstance(part, ex.Apply) and not depth:
            arguments = dict(zip(part.rule.parameters, part.arguments, strict=True))
            for root in (root for node in part.rule.nodes for root in expressions_of(node)):
                if free_variables(root).issubset(arguments):
                    yield from _reads(_expanded(root, arguments), depth + 1)


def _holds(field: ex.Field, variable: Variable) -> bool:
    if kind := kind_named(variable.type):
        return kind_named(field.type) is kind
    return isinstance(item_of(field.type), IntType) and field.type != item_of(field.type)


def _origins(collection: Expression) -> Iterator[ex.Read]:
    """The fields whose items may be among a collection's."""
    parts: Sequence[Expression] = ()
    match collection:
        case ex.Read():
            yield collection
        case ex.Comprehension(_, clauses, element):
            picked = [clause.source for clause in clauses if is_variable(element, clause.variable)]
            parts = picked or [element]
        case ex.Operation(op, operands) if op not in _ARITHMETIC:
            parts = operands[:1] if op in SELECTIONS else operands[1:] if op is Op.IF else operands
    for part in parts:
        yield from _origins(part)


def _required_in(condition: Expression, variable: Variable) -> Iterator[ex.Read]:
    """The fields that a condition needs a parameter to be in, as `card in me.hand` and a `pay` of it do."""
    match condition:
        case ex.Operation(Op.CONTAINS | Op.INCLUDES, (holder, held)):
            held = unconverted(held)
            items = held.operands if isinstance(held, ex.Operation) and held.op in (Op.ITEMS, Op.COUNTS) else (held,)
            if any(is_variable(item, variable) for item in items):
                yield from _origins(holder)
        case ex.Operation(Op.AND | Op.OR, parts):
            for part in parts:
                yield from _required_in(part, variable)
