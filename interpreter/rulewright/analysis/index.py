"""What analysis learnt about each place in the text, for editors, warnings and the rulebook."""

from collections.abc import Mapping
from typing import Self

from attrs import Factory, frozen

from rulewright.diagnostics import Span
from rulewright.graph.types import Type
from rulewright.syntax import tree


@frozen
class Reference:
    """A name in the text, and what it stands for. Where a name is declared, `definition` is its own span."""

    span: Span
    definition: Span | None
    type: Type | None


@frozen
class Hole:
    """What could stand where an unknown name does."""

    locals: Mapping[str, Type | None]
    expected: Type | None


@frozen
class SpanIndex:
    """What stands at each span. Only the analysis writes to its own."""

    references: dict[Span, Reference] = Factory(dict)
    types: dict[Span, Type] = Factory(dict)
    holes: dict[Span, Hole] = Factory(dict)
    results: set[Span] = Factory(set)
    """The calls of effects and phases that give a value."""
    unexplained: dict[Span, tree.Require | tree.Pay | tree.Parameter] = Factory(dict)
    """The lines and parameters of heads that have no `else`."""

    def type_of(self, node: tree.Node) -> Type | None:
        """The type of an expression, or of a name where it is declared."""
        if node.span in self.types:
            return self.types[node.span]
        if (reference := self.references.get(node.span)) and reference.type:
            return reference.type
        return self.type_of(node.name) if isinstance(node, tree.Attribute) else None

    def update(self, other: Self) -> None:
        self.references.update(other.references)
        self.types.update(other.types)
        self.holes.update(other.holes)
        self.results.update(other.results)
        self.unexplained.update(other.unexplained)
