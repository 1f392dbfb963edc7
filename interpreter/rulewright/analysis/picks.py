"""The fixed size of a pick that a phase or effect holds in a variable."""

from attrs import evolve

from rulewright.analysis import type_names
from rulewright.analysis.arithmetic import bounds, calculate, integer
from rulewright.analysis.builder import Variables
from rulewright.analysis.conversions import convert, most_items, operation
from rulewright.analysis.operators import boolean, checked
from rulewright.graph.expressions import Clause, Comprehension, Expression, Failure, Fold, Op, Operation
from rulewright.graph.types import COUNT, MAX_MEMBERS, CollectionType, Type


def with_held_items(source: Expression, variables: Variables, capacity: int) -> tuple[Expression, Type]:
    """A collection to range over, and the type of a variable that is sure to have room for each of its items.

    Only picks of a wide range of numbers need care. They get the room that their size calls for, if analysis can
    bound it; otherwise one that is larger than `capacity` is an error.
    """
    assert isinstance(source.type, CollectionType)
    pick, held, span = source.type.item, type_names.held(source.type.item, capacity), source.span
    if not isinstance(pick, CollectionType) or not isinstance(held, CollectionType) or held.capacity is None:
        return source, held
    if not isinstance(source, Operation) or source.op is not Op.PICKS:
        each = variables.new("", pick)
        element = convert(each.at(span), held)
        type = evolve(source.type, item=held)
        return Comprehension(Fold.COLLECT, (Clause(each, source, None),), element, type=type, span=span), held
    whole, fewest, largest = source.operands
    assert isinstance(whole.type, CollectionType)
    most = min(each for each in (bounds(largest).high, most_items(whole.type)) if each is not None)
    if most <= MAX_MEMBERS:
        capacity = max(capacity, most)
    else:
        size = calculate(Op.MIN, largest, operation(Op.COUNT, whole, type=COUNT, span=span), span)
        small = boolean(Op.AT_MOST, size, integer(capacity, span), span=span)
        fits = boolean(Op.OR, small, boolean(Op.LESS, size, fewest, span=span), span=span)
        message = f"`{span.brief}` has a pick of more than the {capacity} items that there is room for"
        failure = Failure("too-many-items", message, type=largest.type, span=span)
        largest = checked(fits, largest, failure)
    type = evolve(source.type, item=evolve(pick, capacity=capacity))
    return evolve(source, operands=(whole, fewest, largest), type=type), evolve(held, capacity=capacity)
