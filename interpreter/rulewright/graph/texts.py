"""The texts of a game. All are constants, so they can be listed and numbered."""

from rulewright.graph import expressions as ex
from rulewright.graph.call_graph import in_use, invariant_parts, parts_of
from rulewright.graph.game import Graph
from rulewright.graph.search import reached
from rulewright.graph.types import CollectionType, TextType, Type, required


def holds_text(type: Type) -> bool:
    return holds_text(type.item) if isinstance(type, CollectionType) else isinstance(required(type), TextType)


def texts_of(graph: Graph) -> list[str]:
    """Every text that an expression can give, in order."""
    values = [field.initial for field in graph.fields if holds_text(field.type)]
    for part in (*invariant_parts(graph), *parts_of(in_use(graph))):
        if isinstance(part, ex.Constant | ex.Lookup) and holds_text(part.type):
            values.append(part.value if isinstance(part, ex.Constant) else part.table.values)
    parts = reached(values, lambda value: value if isinstance(value, tuple) else ())
    return sorted(each for each in parts if isinstance(each, str))
