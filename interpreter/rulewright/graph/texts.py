"""The texts and shapes of a game. All are constants, or follow from constants, so they can be listed and numbered."""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache

from rulewright.graph import expressions as ex
from rulewright.graph import flow, polyominoes
from rulewright.graph.call_graph import in_use, invariant_parts, is_defined, is_recursive, nodes_in_play, parts_of
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.game import Graph
from rulewright.graph.search import reached
from rulewright.graph.types import CollectionType, PolyominoType, TextType, Type, Value, item_of, required
from rulewright.graph.values import axis_keys


def holds_text(type: Type) -> bool:
    """Whether its values are texts or shapes, or collections of them."""
    return holds_text(type.item) if isinstance(type, CollectionType) else isinstance(required(type), TextType)


def texts_of(graph: Graph) -> list[str]:
    """Every text and shape that an expression can give, in the order met, which rewording one does not change.

    If chance draws one, they are in alphabetical order, as its outcomes must be.
    """
    parts = [part for part in (*invariant_parts(graph), *parts_of(in_use(graph))) if holds_text(part.type)]
    constants = [part for part in parts if isinstance(part, ex.Constant | ex.Lookup)]
    written = [part.value if isinstance(part, ex.Constant) else part.table.values for part in constants]
    changes = [part for part in parts if isinstance(part, ex.Operation) and part.op in polyominoes.FUNCTIONS]
    texts = _texts_in(*(field.initial for field in graph.fields if holds_text(field.type)))
    texts.update(*(texts_given(part, ()) for part in constants))
    while more := {text for part in changes for text in texts_given(part, texts)} - texts:
        texts |= more
    if any(isinstance(node, flow.Chance) and holds_text(node.variable.type) for node in nodes_in_play(graph)):
        return sorted(texts)
    met: list[str] = [each for each in reached(written, _items) if isinstance(each, str) and each in texts]
    return list(dict.fromkeys([*met, *sorted(texts)]))


def texts_given(expression: Expression, texts: Collection[str]) -> set[str]:
    """The texts or shapes that an expression may give. Where it does not show which, they are any of the `texts`."""
    match expression:
        case ex.Constant(value):
            return _texts_in(value)
        case ex.Lookup(table, (ex.Constant(key),)):
            return _texts_in(table.values[axis_keys(table.axes[0]).index(key)])
        case ex.Lookup(table):
            return _texts_in(table.values)
        case ex.Apply(rule) if is_defined(rule) and rule.formula and not is_recursive(rule):
            return texts_given(rule.formula, texts)
        case ex.Operation(op, (operand,)) if op in polyominoes.FUNCTIONS:
            given = texts_given(operand, texts)
            return set(
                map(polyominoes.FUNCTIONS[op], filter(polyominoes.is_drawing, given) if op is Op.SHAPE else given)
            )
        case ex.Operation(_, operands):
            return set().union(*(texts_given(each, texts) for each in operands if holds_text(each.type)))
    is_shape = isinstance(required(item_of(expression.type)), PolyominoType)
    return {text for text in texts if not is_shape or polyominoes.is_shape(text)}


@lru_cache(maxsize=8)
def wordings_of(graph: Graph) -> dict[str, str]:
    """For each run of fixed words in a `say`, a name that rewording keeps: the first place where those words stand."""
    names: dict[str, str] = {}
    counts = Counter[str]()
    for routine in sorted(graph.routines, key=lambda each: each.name):
        parts = (part for node in routine.nodes if isinstance(node, flow.Say) for part in node.message)
        for words in (part for part in parts if isinstance(part, str) and part not in names):
            counts[routine.name] += 1
            names[words] = f"{routine.name} {counts[routine.name]}"
    return names


@lru_cache(maxsize=8)
def placings(graph: Graph) -> list[ex.Operation]:
    """Every `PLACEMENTS` operation that play may evaluate."""
    parts = (*invariant_parts(graph), *parts_of(in_use(graph)))
    return [part for part in parts if isinstance(part, ex.Operation) and part.op is Op.PLACEMENTS]


def _texts_in(*values: Value) -> set[str]:
    return {each for each in reached(values, _items) if isinstance(each, str)}


def _items(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else ()
