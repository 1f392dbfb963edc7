"""What analysis learnt about each place in the text, for editors, warnings and the rulebook."""

from collections.abc import Mapping

from attrs import Factory, define, frozen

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
class Gap:
    """What could stand where an unknown name does."""

    locals: Mapping[str, Type | None]
    expected: Type | None


@define
class Index:
    references: dict[Span, Reference] = Factory(dict)
    types: dict[Span, Type] = Factory(dict)
    gaps: dict[Span, Gap] = Factory(dict)
