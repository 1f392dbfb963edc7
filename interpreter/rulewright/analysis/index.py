"""What analysis learnt about each place in the text, for editors, warnings and the rulebook."""

from collections.abc import Iterable, Mapping
from typing import Self

from attrs import Factory, frozen

from rulewright.diagnostics import Span
from rulewright.graph.types import Type


@frozen
class Reference:
    """A name in the text, and what it stands for. Where a name is declared, `definition` is its own span."""

    span: Span
    definition: Span | None
    type: Type | None
    doc: str


@frozen
class Hole:
    """What could stand where an unknown name does."""

    locals: Mapping[str, Type | None]
    expected: Type | None


@frozen
class SpanIndex:
    """What stands at each span. Only the analysis writes to it."""

    references: dict[Span, Reference] = Factory(dict)
    types: dict[Span, Type] = Factory(dict)
    holes: dict[Span, Hole] = Factory(dict)

    @classmethod
    def merged(cls, indexes: Iterable[Self]) -> Self:
        whole = cls()
        for index in indexes:
            whole.references.update(index.references)
            whole.types.update(index.types)
            whole.holes.update(index.holes)
        return whole
