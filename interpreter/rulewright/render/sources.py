"""The zones that an action takes its parameters from, so that only those are offered."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Op, Variable
from rulewright.graph.types import CollectionType, IntType, MemberType, Shape, item_of, kind_named, required
from rulewright.graph.values import show
from rulewright.graph.walk import children, descendants, free_variables, map_children
from rulewright.interpreter import EvalError
from rulewright.render.components import components_of
from rulewright.render.model import OfferParameter, Source
from rulewright.render.player_view import PlayerView

_MAX_DEPTH = 4
"""Of rules that are looked into, as they may recurse."""
_TRANSPARENT = (Op.FIT, Op.UNWRAP, Op.CONVERT)
_FIRST_ONLY = (Op.REMOVE, Op.TAKE, Op.PICKS, Op.SLICE, Op.ITEM)


def with_sources(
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
        if isinstance(key := _bare(key), ex.Local) and key.variable in ranges:
            return action.parameters.index(key.variable)
        top = view.position.stack[-1]
        known = set(getattr(top.node, "scope", ())).issuperset(free_variables(key))
        if not known or any(isinstance(part, ex.Read | ex.Apply) for part in descendants(key)):
            return None
        try:
            return show(view.game.machine.evaluator.expression(key)(view.position.state, top.variables.copy()), axis)
        except (EvalError, IndexError):
            return None

    def sources(reads: list[ex.Read]) -> tuple[Source, ...]:
        found = (Source(each.field.full_name, tuple(map(key_of, each.keys, each.field.axes))) for each in reads)
        return tuple(dict.fromkeys(found))

    roots = (*ranges.values(), *bound.values(), *conditions)
    every_read = [part for root in roots for part in descendants(root) if isinstance(part, ex.Read)]
    components, result = components_of(view.game), []
    for parameter, variable in zip(parameters, action.parameters, strict=True):
        origins = list(_origins(ranges[variable]))
        origins = origins or [read for condition in conditions for read in _required_in(condition, variable)]
        slots = [read for read in every_read if read.keys and _is(read.keys[-1], variable) and not parameter.kind]
        origins = [read for read in origins if _holds(read.field, variable)]
        kind = kind_named(variable.type)
        holders = [field.type for field in components.holders(kind)] if kind else []
        shapes = {type.shape for type in holders if isinstance(type, CollectionType)}
        unique = Shape.SET in shapes and Shape.BAG not in shapes and kind is not None and components.is_card(kind)
        # Of the players' own boards, a cell is chosen on the one that the head looks at.
        looked_at = [read for read in every_read if kind and components.is_own_board(read.field)]
        owners = {each.keys[0] for each in sources(looked_at)}
        board = owners.pop() if len(owners) == 1 else None
        result.append(
            evolve(
                parameter,
                sources=sources(origins),
                slots=sources(slots),
                anywhere=unique,
                board=board if isinstance(board, str) else None,
            )
        )
    return tuple(result)


def _expanded(expression: Expression, bound: Mapping[Variable, Expression], depth: int = 0) -> Expression:
    """The expression with the values of `let`s, and the formulas of rules, written out. It is only to be read."""
    if isinstance(expression, ex.Local):
        return bound.get(expression.variable, expression)
    inner = map_children(expression, lambda child: _expanded(child, bound, depth))
    if isinstance(inner, ex.Apply) and inner.rule.formula and depth < _MAX_DEPTH:
        return _expanded(inner.rule.formula, dict(zip(inner.rule.parameters, inner.arguments, strict=True)), depth + 1)
    return inner


def _bare(expression: Expression) -> Expression:
    while isinstance(expression, ex.Operation) and expression.op in _TRANSPARENT:
        expression = expression.operands[0]
    return expression


def _is(expression: Expression, variable: Variable) -> bool:
    return isinstance(bare := _bare(expression), ex.Local) and bare.variable == variable


def _holds(field: ex.Field, variable: Variable) -> bool:
    if isinstance(required(item_of(variable.type)), MemberType):
        return kind_named(field.type) is kind_named(variable.type)
    return isinstance(item_of(field.type), IntType) and field.type != item_of(field.type)


def _origins(collection: Expression) -> Iterator[ex.Read]:
    """The fields whose items may be among a collection's."""
    parts: Sequence[Expression] = ()
    match collection:
        case ex.Read():
            yield collection
        case ex.Comprehension(_, clauses, element):
            picked = [clause.source for clause in clauses if _is(element, clause.variable)]
            parts = picked or [element]
        case ex.Operation(op, operands) if op is not Op.RANGE:
            parts = operands[:1] if op in _FIRST_ONLY else operands[1:] if op is Op.IF else operands
    for part in parts:
        yield from _origins(part)


def _required_in(condition: Expression, variable: Variable) -> Iterator[ex.Read]:
    """The fields that a condition needs a parameter to be in, as `card in me.hand` and a `pay` of it do."""
    if not isinstance(condition, ex.Operation) or condition.op is Op.NOT:
        return
    if condition.op in (Op.CONTAINS, Op.INCLUDES):
        holder, held = condition.operands[0], _bare(condition.operands[1])
        items = held.operands if isinstance(held, ex.Operation) and held.op in (Op.ITEMS, Op.COUNTS) else (held,)
        if any(_is(item, variable) for item in items):
            yield from _origins(holder)
    elif condition.op in (Op.AND, Op.OR):
        for part in children(condition):
            yield from _required_in(part, variable)
