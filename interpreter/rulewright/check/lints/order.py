"""The `random-draw` lint: a list that the rules put cards on top of, and then draw from at random."""

from collections.abc import Iterator

from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, Problem
from rulewright.graph import flow
from rulewright.graph.expressions import Field, Op, Operation, Read
from rulewright.graph.game import Graph
from rulewright.graph.taint import bare
from rulewright.graph.types import CollectionType, Shape, item_of


def random_draws(graph: Graph) -> Iterator[Problem]:
    steps = [(routine, node) for routine in graph.routines for node in routine.nodes]
    fronted: dict[Field, Label] = {}
    for _, node in steps:
        match node:
            case flow.Assign(Read(field, type=CollectionType(Shape.LIST)) as place, value):
                whole = bare(value)
                if isinstance(whole, Operation) and whole.op is Op.JOIN and whole.operands[1] == place:
                    fronted.setdefault(field, Label(node.span, "put first here"))
    for routine, node in steps:
        if isinstance(node, flow.Chance) and isinstance(deck := node.source, Read) and deck.field in fronted:
            taking = routine.nodes[node.next]
            if isinstance(taking, flow.Assign) and taking.place == deck:
                message = f"`draw` takes any item of the list `{deck.field.name}`, and not the one that was put first"
                hint = f"declare it as a `pile of {item_of(deck.type)}`, and write `{deck.span.brief}.top += x`"
                yield warning("random-draw", message, node.span, hint, fronted[deck.field])
