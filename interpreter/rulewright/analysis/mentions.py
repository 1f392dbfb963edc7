"""The names that the rules write after a dot. They tell how to read a spreadsheet before anything has a type."""

from collections.abc import Iterable

from attrs import Factory, define, evolve

from rulewright.syntax import tree, walk


@define
class Mentions:
    """What the rules do with fields, by name alone. A scenario or a `box` is no part of play, so it has no say."""

    read: set[str] = Factory(set)
    computed: set[str] = Factory(set)  # They are not just shown, nor compared with a text.
    bags: set[str] = Factory(set)  # They are indexed, counted, searched, or stand beside braces.
    conditions: set[str] = Factory(set)
    shapes: set[str] = Factory(set)  # They are given to a function that takes a shape.
    set_rows: set[str] = Factory(set)  # These are rows, whose copies are set.


def mentions_in(declarations: Iterable[tree.Declaration]) -> Mentions:
    found = Mentions()
    compared: set[str] = set()
    shown: set[int] = set()
    nodes = list(walk.nodes(tuple(declarations), _is_foreign))
    rules = {node.name.name for node in nodes if isinstance(node, tree.Routine) and node.parameters}
    for node in nodes:
        found.conditions.update(each.name.name for each in _conditions(node) if isinstance(each, tree.Attribute))
        match node:
            case tree.Set(tree.Attribute(tree.Name() as row, field) | tree.Attribute(tree.Attribute(_, row), field)):
                shown.add(id(node.target))
                found.set_rows.update([row.name] if field.name == "copies" else [])
            case tree.Call(tree.Name("placements" | "turned" | "flipped" as name), [tree.Attribute(_, field), *_]):
                found.shapes.update([] if name in rules else [field.name])
            case tree.Text(parts):
                shown.update(map(id, parts))
            case tree.Binary("==" | "!=" | "in" | "not in", left, right) if _is_text(left) or _is_text(right):
                compared.update(side.name.name for side in (left, right) if isinstance(side, tree.Attribute))
            case (
                tree.Index(tree.Attribute(_, name))
                | tree.Call(tree.Name("count"), [tree.Attribute(_, name)])
                | tree.Binary("in" | "not in", _, tree.Attribute(_, name))
                | tree.Binary(_, tree.Attribute(_, name), tree.Counts())
                | tree.Binary(_, tree.Counts(), tree.Attribute(_, name))
            ):
                found.bags.add(name.name)
            case tree.Attribute(_, name) | tree.AbilityCall(_, name):
                found.read.add(name.name)
                found.computed.update([] if id(node) in shown else [name.name])
            case tree.ShowClause(_, names):
                found.computed.update(name.name for name in names)
            case tree.Routine() if node.owner:
                found.read.add(node.name.name)
    return evolve(found, read=found.read | found.computed, computed=found.computed - compared)


def _conditions(node: tree.Node) -> list[object]:
    match node:
        case tree.Unary("not", operand):
            return [operand]
        case tree.Binary("and", left, right):
            return [left, right]
    return [getattr(node, "condition", None)]


def _is_foreign(node: tree.Node) -> bool:
    return isinstance(node, tree.Scenario | tree.Box) or (isinstance(node, tree.Table) and node.origin is not None)


def _is_text(node: tree.Expression) -> bool:
    return isinstance(node, tree.Text) or (isinstance(node, tree.Items) and any(map(_is_text, node.items)))
