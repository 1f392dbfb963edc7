"""Walking over expressions and nodes."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, assert_never, cast

from attrs import evolve, fields

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.expressions import Expression

N = TypeVar("N", bound=flow.Placed)

CONVERSIONS = (ex.Op.FIT, ex.Op.UNWRAP, ex.Op.CONVERT)
PARTS = (ex.Op.PICKS, ex.Op.PLACEMENTS)
"""The operations that list distinct parts of a collection."""
_REMOVALS = (ex.Op.REMOVE, ex.Op.TAKE, ex.Op.UNSTACK)
SELECTIONS = (*CONVERSIONS, *_REMOVALS, ex.Op.REVERSED, ex.Op.SLICE, ex.Op.ITEM, *PARTS, ex.Op.LAYER)
"""The operations whose items all come from their first operand."""


def children(expression: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside one."""
    match expression:
        case ex.Operation():
            return expression.operands
        case ex.Read() | ex.Lookup():
            return expression.keys
        case ex.Apply():
            return expression.arguments
        case ex.Comprehension(_, clauses, element, copies, keys):
            parts = [part for clause in clauses for part in (clause.source, clause.condition)]
            return tuple(part for part in (*parts, element, copies, *keys) if part is not None)
        case ex.Region(start, within, _, neighbours, goal):
            return (start, goal, within, neighbours) if goal else (start, within, neighbours)
        case ex.Constant() | ex.Local() | ex.Failure():
            return ()
        case _:
            assert_never(expression)


def map_children(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The expression with each of its children changed."""
    match expression:
        case ex.Operation():
            return evolve(expression, operands=tuple(map(change, expression.operands)))
        case ex.Read() | ex.Lookup():
            return evolve(expression, keys=tuple(map(change, expression.keys)))
        case ex.Apply():
            return evolve(expression, arguments=tuple(map(change, expression.arguments)))
        case ex.Comprehension(_, clauses, element, copies, keys):
            return evolve(
                expression,
                clauses=tuple(
                    ex.Clause(clause.variable, change(clause.source), clause.condition and change(clause.condition))
                    for clause in clauses
                ),
                element=change(element),
                copies=copies and change(copies),
                keys=tuple(map(change, keys)),
            )
        case ex.Region(start, within, _, neighbours, goal):
            start, goal = change(start), goal and change(goal)
            return evolve(expression, start=start, goal=goal, within=change(within), neighbours=change(neighbours))
        case ex.Constant() | ex.Local() | ex.Failure():
            return expression
        case _:
            assert_never(expression)


def descendants(expression: Expression) -> Iterator[Expression]:
    """The expression and all that is in it, without entering the rules that it calls."""
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        pending += reversed(children(current))


def arms(expression: Expression) -> list[Expression]:
    """The expressions among which a conditional one chooses; any other is its own."""
    if isinstance(expression, ex.Operation) and expression.op is ex.Op.IF:
        return [arm for branch in expression.operands[1:] for arm in arms(branch)]
    return [expression]


def unconverted(expression: Expression) -> Expression:
    while isinstance(expression, ex.Operation) and expression.op in CONVERSIONS:
        expression = expression.operands[0]
    return expression


def is_variable(expression: Expression, variable: ex.Variable) -> bool:
    return isinstance(bare := unconverted(expression), ex.Local) and bare.variable == variable


def expressions_of(node: flow.Node | flow.HeadLine) -> tuple[Expression, ...]:
    """The outermost expressions of a node: its places, its messages and the heads of its actions too."""
    parts: tuple[Expression | str | None, ...]
    match node:
        case flow.Assign():
            parts = (node.value, node.place)
        case flow.Branch():
            parts = (node.condition,)
        case flow.Iterate() | flow.Chance():
            parts = (node.source,)
        case flow.Choose():
            parts = (node.source, *node.reason)
        case flow.Call():
            parts = node.arguments
        case flow.Return() | flow.Bind():
            parts = (node.value,)
        case flow.Reveal():
            parts = (node.place,)
        case flow.Say():
            parts = (*node.message, node.audience)
        case flow.End():
            parts = (node.winners,)
        case flow.Require():
            parts = (node.condition, *node.reason)
        case flow.Ask():
            lines = (line for action in node.actions for line in action.head)
            parts = (node.player, *(part for line in lines for part in expressions_of(line)))
        case flow.Pass() | flow.Advance():
            parts = ()
        case _:
            assert_never(node)
    return tuple(part for part in parts if isinstance(part, ex.Typed))


def map_expressions(node: N, change: Callable[[Expression], Expression]) -> N:
    """The node with each of its outermost expressions changed; of a place, only the keys."""

    def changed(name: str, part: object) -> object:
        if isinstance(part, ex.Typed):
            expression = cast(Expression, part)
            return map_children(expression, change) if name == "place" else change(expression)
        if isinstance(part, tuple) and name != "scope":
            return tuple(changed(name, each) for each in part)
        return map_expressions(part, change) if isinstance(part, flow.Placed) else part

    parts: dict[str, Any] = {each.name: changed(each.name, getattr(node, each.name)) for each in fields(type(node))}
    return evolve(node, **parts)


def successors(node: flow.Node) -> tuple[int, ...]:
    """The positions of the nodes that control can go to next."""
    match node:
        case flow.Branch():
            return (node.then, node.otherwise)
        case flow.Advance():
            return (node.body, node.done)
        case flow.Ask():
            bodies = tuple(action.body for action in node.actions)
            return bodies if node.otherwise is None else (*bodies, node.otherwise)
        case flow.Return() | flow.End():
            return ()
        case flow.Assign() | flow.Pass() | flow.Iterate() | flow.Call() | flow.Chance() | flow.Reveal() | flow.Say():
            return (node.next,)
        case _:
            assert_never(node)


def returned(routine: flow.Routine) -> list[Expression]:
    """The values that a routine may give."""
    values = (node.value for node in routine.nodes if isinstance(node, flow.Return))
    return [value for value in values if value and not isinstance(value, ex.Failure)]


def bound_variables(expression: Expression) -> tuple[ex.Variable, ...]:
    """The variables that this very node introduces."""
    if isinstance(expression, ex.Comprehension):
        return tuple(clause.variable for clause in expression.clauses)
    return (expression.variable,) if isinstance(expression, ex.Region) else ()


def free_variables(expression: Expression) -> set[ex.Variable]:
    parts = list(descendants(expression))
    named = {part.variable for part in parts if isinstance(part, ex.Local)}
    return named.difference(variable for part in parts for variable in bound_variables(part))


def weight(*expressions: Expression | None) -> int:
    """How many nodes there are in some expressions."""
    return sum(1 for expression in expressions if expression is not None for _ in descendants(expression))
