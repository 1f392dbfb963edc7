"""Where a list of picks or placements comes from. No parameter or field can hold one, so that is always known."""

from collections.abc import Iterator, Mapping

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import CollectionType, Type
from rulewright.graph.walk import PARTS, is_variable, map_children, returned


def origins(source: Expression, routine: flow.Routine, seen: tuple[ex.Variable, ...] = ()) -> Iterator[Expression]:
    """The lists that one may be, or may be a selection of, through locals, rules, conditionals and filters."""
    inner: list[Expression | None] = []
    match source:
        case ex.Local(variable):
            lines = [*routine.nodes, *(line for action in routine.actions for line in action.head)]
            inner = [] if variable in seen else [_value_given(line, variable) for line in lines]
            seen = (*seen, variable)
        case ex.Apply(rule):
            inner, routine, seen = [*returned(rule)], rule, ()
        case ex.Comprehension(ex.Fold.COLLECT, (clause,), element) if is_variable(element, clause.variable):
            inner = [clause.source]
        case ex.Operation(Op.IF, (_, *arms)) | ex.Operation(Op.FIT, [*arms]):
            inner = [*arms]
        case _ if not isinstance(source, ex.Failure):
            yield source
    for each in filter(None, inner):
        yield from origins(each, routine, seen)


def _value_given(line: flow.Node | flow.HeadLine, variable: ex.Variable) -> Expression | None:
    match line:
        case flow.Assign(ex.Local(given), value) | flow.Bind(given, value) if given == variable:
            return value
    return None


def has_no_repeats(source: Expression, routine: flow.Routine) -> bool:
    return all(isinstance(each, ex.Operation) and each.op in PARTS for each in origins(source, routine))


def are_placements(choice: flow.Choose | flow.Chance, routine: flow.Routine) -> bool:
    """Whether all that a parameter can be are placements of shapes."""
    found = list(origins(choice.source, routine)) if isinstance(choice.variable.type, CollectionType) else []
    return bool(found) and all(isinstance(each, ex.Operation) and each.op is Op.PLACEMENTS for each in found)


def placing(source: Expression) -> Expression | None:
    """The placements that a collection has some of, in terms of the variables where it stands."""
    match source:
        case ex.Apply(rule, arguments) if rule.formula and not is_recursive(rule):
            inner = placing(rule.formula)
            return inner and substituted(inner, dict(zip(rule.parameters, arguments, strict=True)))
        case ex.Comprehension(ex.Fold.COLLECT, (clause,), ex.Local(variable)) if variable == clause.variable:
            return placing(clause.source)
    return source if isinstance(source, ex.Operation) and source.op is Op.PLACEMENTS else None


def substituted(expression: Expression, values: Mapping[ex.Variable, Expression]) -> Expression:
    if isinstance(expression, ex.Local):
        return values.get(expression.variable, expression)
    return map_children(expression, lambda child: substituted(child, values))


def may_be_placements(type: Type) -> bool:
    """Whether a type is that of placements. Until a phase holds it, no other list of collections has a size."""
    return isinstance(type, CollectionType) and isinstance(type.item, CollectionType) and type.capacity is not None
