"""JSON Schemas made for one game: of its whole position, and of a player's view."""

from rulewright.graph.expressions import Axis, Field
from rulewright.graph.game import Graph
from rulewright.graph.types import (
    HIGHEST,
    BoolType,
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    Type,
    unlayered,
    values_of,
)
from rulewright.graph.values import Json, axis_keys, show


def control_key(graph: Graph) -> str:
    """Where the phases in progress stand in a state's JSON, beside fields that always have their own names."""
    return "@control" if any(field.full_name == "control" for field in graph.fields) else "control"


def state_schema(graph: Graph) -> Json:
    frame = _record(
        {
            "routine": {"enum": sorted({routine.name for routine in graph.routines if routine.role != "rule"})},
            "node": {"type": "integer", "minimum": 0},
            "locals": {"type": "object"},
        }
    )
    winners = {"type": ["array", "null"], "items": {"enum": list(graph.seats.members)}, "uniqueItems": True}
    control = _record({"stack": {"type": "array", "items": frame}, "winners": winners})
    return _SchemaBuilder(graph, hidden=frozenset()).document(
        f"A position of {graph.title}", {control_key(graph): control}
    )


def view_schema(graph: Graph) -> Json:
    return _SchemaBuilder(graph, graph.hidden_fields).document(f"A player's view of {graph.title}", {})


def _record(properties: dict[str, Json]) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


class _SchemaBuilder:
    """Builds one schema, in which a `hidden` field may stand as a placeholder."""

    def __init__(self, graph: Graph, hidden: frozenset[Field]) -> None:
        self.graph = graph
        self.hidden = hidden
        self.definitions: dict[str, Json] = {}

    def document(self, title: str, extra: dict[str, Json]) -> Json:
        properties = {field.name: self.field(field, field.axes) for field in self.graph.fields if not field.owner}
        pieces = (pool.kind for pool in self.graph.pools)
        for owner in dict.fromkeys([*(field.owner for field in self.graph.fields if field.owner), *pieces]):
            owned = {
                field.name: self.field(field, field.axes[1:]) for field in self.graph.fields if field.owner is owner
            }
            properties[owner.name] = self.keyed(MemberType(owner), _record(owned))
        return {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": title,
            **_record(properties | extra),
            "$defs": self.definitions,
        }

    def field(self, field: Field, axes: tuple[Axis, ...]) -> Json:
        schema = self.value(field.type)
        if field in self.hidden:
            schema = {"anyOf": [schema, _hidden(field.type)]}
        for axis in reversed(axes):
            schema = self.keyed(axis, schema)
        return schema | ({"description": field.doc} if field.doc else {})

    def keyed(self, axis: Axis, entry: Json) -> Json:
        if self.graph.pool_of(axis):  # Only the pieces that exist are listed.
            return self.entries(axis, entry)
        # Every key is allowed and there are as many as the axis has, so none is missing.
        return self.entries(axis, entry) | {"minProperties": len(axis_keys(axis))}

    def entries(self, axis: Axis, entry: Json) -> Json:
        keys = self.names(axis) if isinstance(axis, MemberType) else _enum(axis)
        return {"type": "object", "propertyNames": keys, "additionalProperties": entry}

    def names(self, type: MemberType) -> Json:
        # A reference is a URI, so a kind is numbered if its name is not ASCII.
        kind = type.kind
        name = kind.name if kind.name.isascii() else f"kind-{self.graph.kinds.index(kind)}"
        if name not in self.definitions:
            self.definitions[name] = _enum(type)
        return {"$ref": f"#/$defs/{name}"}

    def value(self, type: Type) -> Json:
        match type:
            case BoolType():
                return {"type": "boolean"}
            case IntType(low, high):
                return {"type": "integer", "minimum": low, "maximum": high}
            case MemberType():
                return self.names(type)
            case OptionalType(item):
                return {"anyOf": [{"type": "null"}, self.value(item)]}
            case CollectionType(capacity=capacity, layered=True):
                layer = self.value(unlayered(type)) | {"minProperties": 1}
                return {"type": "array", "items": layer, "maxItems": capacity}
            case CollectionType(Shape.BAG, MemberType() | IntType() as item):
                return self.entries(item, self.value(IntType(1)))
            case CollectionType(Shape.SET, item):
                return {"type": "array", "items": self.value(item), "uniqueItems": True}
            case CollectionType(_, item, capacity):
                return {"type": "array", "items": self.value(item), "maxItems": capacity}
        return {"type": "string"}


def _enum(axis: Axis) -> Json:
    return {"enum": [show(key, axis) for key in axis_keys(axis)]}


def _hidden(type: Type) -> Json:
    properties: dict[str, Json] = {"hidden": {"const": True}}
    if isinstance(type, CollectionType):
        most = len(values_of(type.item) or ()) if type.shape is Shape.SET else type.capacity
        properties["count"] = {"type": "integer", "minimum": 0, "maximum": HIGHEST if most is None else most}
    return _record(properties)
