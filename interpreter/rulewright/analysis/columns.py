"""A constant field of a kind, which is worked out only if it is needed."""

from collections.abc import Callable

from attrs import frozen

from rulewright.diagnostics import Span
from rulewright.graph.expressions import Expression, Table
from rulewright.graph.types import Kind, MemberType, Type, Value


@frozen(eq=False)
class LazyColumn:
    """A column that is made on demand. It has no `span` if built in; `cell` lets one cell name another."""

    name: str
    make: Callable[[], Table]
    span: Span | None = None
    cell: Callable[[int], Expression] | None = None


def tabulate(kind: Kind, name: str, type: Type, value_of: Callable[[int], Value]) -> Table:
    values = tuple(map(value_of, range(1, len(kind.members) + 1)))
    return Table(f"{kind.name}.{name}", (MemberType(kind),), type, values)


def computed(
    kind: Kind, name: str, type: Type, value_of: Callable[[int], Value], span: Span | None = None
) -> LazyColumn:
    return LazyColumn(f"{kind.name}.{name}", lambda: tabulate(kind, name, type, value_of), span)
