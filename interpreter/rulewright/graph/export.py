"""The graph as JSON, which schemas/graph.schema.json describes."""

from collections import Counter

import attrs

from rulewright.diagnostics import Span
from rulewright.graph import expressions as ex
from rulewright.graph import flow, types
from rulewright.graph.game import Graph
from rulewright.graph.values import Json, entries_writer, json_writer, to_json

FORMAT = 1


def graph_to_json(graph: Graph) -> Json:
    return _Exporter().graph(graph)


class _Exporter:
    """Writes one graph. It refers to a kind, field, table or routine by an id, and to a variable by its slot."""

    def __init__(self) -> None:
        self.ids: dict[ex.Table | flow.Routine, str] = {}
        self.namesakes: Counter[tuple[type, str]] = Counter()
        self.tables: list[Json] = []
        self.routines: list[Json] = []

    def graph(self, graph: Graph) -> Json:
        for routine in graph.routines:
            self.routine(routine)
        return {
            "format": FORMAT,
            "title": graph.title,
            "doc": graph.doc,
            "players": graph.players,
            "player_range": list(graph.player_range),
            "options": [self.attributes(option, value=to_json(option.value, option.type)) for option in graph.options],
            "kinds": [self.kind(kind, graph) for kind in graph.kinds],
            "columns": self.any(graph.columns),
            "fields": [self.field(field) for field in graph.stored_fields],
            **({"pools": [self.attributes(pool) for pool in graph.pools]} if graph.pools else {}),
            "secrets": [self.attributes(secret) for secret in graph.secrets],
            "main": self.routine(graph.main),
            "invariants": [self.attributes(invariant) for invariant in graph.invariants],
            "rank": self.any(graph.rank),
            "headings": self.any(graph.headings),
            "terms": self.any(graph.terms),
            "guide": self.any(graph.guide),
            **({"named_guides": self.any(graph.named_guides)} if graph.named_guides else {}),
            "team": self.any(graph.team),
            "teams": self.any(graph.teams),
            "box": self.any(graph.box),
            "measures": self.any(graph.measures),
            "routines": self.routines,
            "tables": self.tables,
        }

    def kind(self, kind: types.Kind, graph: Graph) -> Json:
        docs = graph.member_docs.get(kind)
        return self.attributes(kind) | ({"member_docs": dict(docs)} if docs else {})

    def field(self, field: ex.Field) -> Json:
        initial = entries_writer(field.axes, json_writer(field.type))(field.initial)
        return {"id": field.full_name, **self.attributes(field, initial=initial)}

    def identify(self, named: ex.Table | flow.Routine) -> str:
        key = (type(named), named.name)
        self.namesakes[key] += 1
        self.ids[named] = named.name if self.namesakes[key] == 1 else f"{named.name}#{self.namesakes[key]}"
        return self.ids[named]

    def table(self, table: ex.Table) -> str:
        if table not in self.ids:
            values = entries_writer(table.axes, json_writer(table.type))(table.values)
            self.tables.append({"id": self.identify(table), **self.attributes(table, values=values)})
        return self.ids[table]

    def routine(self, routine: flow.Routine) -> str:
        if routine not in self.ids:
            variables = [self.attributes(variable) for variable in routine.variables]
            self.routines.append({"id": self.identify(routine), **self.attributes(routine, variables=variables)})
        return self.ids[routine]

    def attributes(self, item: attrs.AttrsInstance, **written: Json) -> Json:
        names = (
            attribute.name
            for attribute in attrs.fields(type(item))
            if attribute.metadata != types.RARE or getattr(item, attribute.name) != attribute.default
        )
        return {name: written[name] if name in written else self.any(getattr(item, name)) for name in names}

    def any(self, item: object) -> Json:
        match item:
            case tuple():
                return [self.any(each) for each in item]
            case dict():
                return {name: self.any(each) for name, each in item.items()}
            case Span():
                return {"file": item.file, "line": item.line, "column": item.column}
            case types.Kind():
                return item.name
            case ex.Field():
                return item.full_name
            case ex.Table():
                return self.table(item)
            case flow.Routine():
                return self.routine(item)
            case ex.Variable():
                return item.slot
            case types.TextType():
                return {"is": str(item)}
            case ex.Constant():
                return {"is": "constant", **self.attributes(item, value=to_json(item.value, item.type))}
            case str():
                return str(item)
        if attrs.has(type(item)):
            name = type(item).__name__.removesuffix("Type").lower()
            return {"is": name, **self.attributes(item)}  # type: ignore[arg-type]
        return item
