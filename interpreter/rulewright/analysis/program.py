"""The outline's declarations, each worked out when it is first needed, as they come in any order."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from attrs import frozen

from rulewright.analysis.errors import CompileError, Report, error, too_large
from rulewright.analysis.index import Reference, SpanIndex
from rulewright.analysis.mentions import Mentions
from rulewright.analysis.outline import Definition, Outline
from rulewright.analysis.simplify import Constants, Simplifier
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Axis, Constant, Expression, Field, Table
from rulewright.graph.flow import Routine
from rulewright.graph.game import Option
from rulewright.graph.types import CollectionType, Kind, MemberType, Shape, Type, Value, values_of
from rulewright.graph.values import axis_keys
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.context import Context

T = TypeVar("T")

MIN_CAPACITY = 256
MAX_MEMBERS_IN_ALL = 200_000
MAX_TABLE_VALUES = 5_000_000
MAX_DEPTH = 100
_MAX_EXPRESSIONS = 2_000_000
_FAILED = object()
SEAT = re.compile(r"p[1-9][0-9]{0,2}")


@frozen(eq=False)
class LazyColumn:
    """A kind's constant field, made on demand. It has no `span` if built in; `cell` lets one cell name another."""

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


ResolvedKind = tuple[Kind, dict[str, LazyColumn], dict[str, Span]]
"""A kind, its columns, and where the members that are written out stand."""


@frozen
class Row:
    """A table's row whose name is no member's, as it has several copies or none."""

    span: Span
    members: tuple[int, ...]


class _Deferred(Exception):
    """Raised when a kind that was tried early, to see if it has some member, needs what is being resolved."""


@frozen
class Passes:
    """The functions that compile each sort of node. They call back into the program, so the driver injects them."""

    kind: Callable[[Program, tree.Kind], ResolvedKind]
    option: Callable[[Program, tree.Option], Option]
    field: Callable[[Program, tree.State], Field]
    routine: Callable[[Program, Definition], Routine]
    # It takes a `Context`, which is built on a program.
    expression: Callable[[Any, tree.Expression, Type | None], Expression]


class Site(NamedTuple):
    """An ask, or the end of the head of an `action`, with what a `show` line's text sees there."""

    definition: Definition
    span: Span
    action: str | None
    context: Context


class Program:
    """Resolves declarations on demand, each once, and detects those that depend on themselves."""

    def __init__(
        self,
        outline: Outline,
        built_in: dict[Kind, dict[str, LazyColumn]],
        passes: Passes,
        report: Report,
        simplify: bool,
    ) -> None:
        self.outline = outline
        self.passes = passes
        self.report = report
        self.index = SpanIndex()
        self.constants = Constants()
        self.simplifier = Simplifier(enabled=simplify)
        self.changed_names: set[str] = set()
        self.mentions = Mentions()
        self.is_saved = False
        self.seats, self.directions = built_in
        self.routines: list[Routine] = []
        self.declared: dict[Hashable, Routine] = {}
        """Routines that may be called while their bodies are lowered, and so have no nodes yet."""
        self.sites: dict[tuple[Definition, Span], Site] = {}
        self.formulas: WeakKeyDictionary[Routine, Expression] = WeakKeyDictionary()
        """The formula of each rule that is nothing more, with no rule inlined."""
        self.depths: WeakKeyDictionary[Routine, int] = WeakKeyDictionary()
        self._columns = dict(built_in)
        self._member_spans: dict[Kind, dict[str, Span]] = {}
        self._rows: dict[Kind, dict[str, Row]] = {}
        self._kinds_by_member: dict[str, list[Kind]] = {}
        self._kinds_to_do = {kind.name.name: kind for kind in outline.kinds()}
        self._a_kind_failed = any(name[:1].isupper() for name in outline.broken)
        self._done: dict[Hashable, Any] = {}
        self._resolving: dict[Hashable, str] = {}
        self._speculating = False
        self._expressions = 0
        self._table_values = 0

    def memoized(self, key: Hashable, name: str, span: Span, make: Callable[[], T]) -> T:
        """Resolves a declaration once. Its errors are reported here, so whatever uses it fails silently."""
        if key not in self._done:
            self._check_order(key, name, span)
            self._resolving[key] = name
            try:
                self._done[key] = make()
            except CompileError as failure:
                if self._speculating:
                    raise _Deferred from None
                self.report.fail(failure)
                self._done[key] = _FAILED
            finally:
                del self._resolving[key]
        if self._done[key] is _FAILED:
            raise CompileError
        return self._done[key]  # type: ignore[no-any-return]

    def _check_order(self, key: Hashable, name: str, span: Span) -> None:
        if len(self._resolving) > MAX_DEPTH:
            raise too_large("too many declarations depend on one another in a chain", MAX_DEPTH, span)
        if key in self._resolving:
            if self._speculating:
                raise _Deferred
            circle = [*list(self._resolving.values())[list(self._resolving).index(key) + 1 :], name]
            # An ability's dispatcher and its default have one name.
            circle = [each for each, _ in groupby(circle)]
            path = "itself" if len(circle) == 1 else ", which needs ".join(f"`{each}`" for each in circle)
            hint = how_to_state_type(key.routine) if isinstance(key, Definition) else None
            raise error("circular", f"`{name}` needs {path}", span, hint)

    def count_expression(self, span: Span) -> None:
        self._expressions += 1
        if self._expressions > _MAX_EXPRESSIONS:
            raise too_large("there are too many expressions to check", _MAX_EXPRESSIONS, Span(span.source, 0, 0))

    @property
    def work(self) -> int:
        """About how many operations the analysis took; it is the same on every machine."""
        members = sum(len(kind.members) for kind in self._columns)
        state = sum(state_size(each.axes, each.type) for each in self._done.values() if isinstance(each, Field))
        meter = self.constants.evaluator.meter
        return (
            200 * self._expressions
            + 20 * members
            + state
            + self._table_values
            + meter.allowance
            - max(meter.work, 0)
            + self.simplifier.work
        )

    def start_afresh(self) -> None:
        """Resets the errors, the index and the meters, to compile more against a finished program."""
        self._expressions = 0
        self.report = Report()
        self.index = SpanIndex()
        self.constants.evaluator.meter.reset()

    def refer(self, span: Span, definition: Span | None, type: Type | None) -> None:
        self.index.references[span] = Reference(span, definition, type)

    def member_span(self, kind: Kind, name: str) -> Span | None:
        return self._member_spans.get(kind, {}).get(name, kind.span)

    def copies(self, kind: Kind) -> list[tuple[tree.Name, list[int]]]:
        """Each row's name as it is written, with the members that it makes."""
        made: dict[Span, list[int]] = {}
        for member, span in self._member_spans.get(kind, {}).items():
            made.setdefault(span, []).append(kind.indexes[member])
        declared = self.outline.names.get(kind.name)
        names = self.outline.row_names(declared) if isinstance(declared, tree.Kind) else ()
        return [(name, made.get(name.span, [])) for name in names]

    def rows(self, kind: Kind) -> dict[str, Row]:
        """The rows whose names are no member's. Those of a spreadsheet that share a name count as one."""
        if kind not in self._rows:
            rows = self._rows[kind] = {}
            for name, members in self.copies(kind):
                if name.name not in kind.indexes:
                    row = rows.get(name.name, Row(name.span, ()))
                    rows[name.name] = Row(row.span, tuple(sorted({*row.members, *members})))
        return self._rows[kind]

    def is_built_in_member(self, name: str) -> bool:
        return bool(SEAT.fullmatch(name)) or name in self.directions.indexes

    def unknown(self, name: tree.Name, message: str, known: Iterable[str], hint: str | None = None) -> CompileError:
        """As the outline's, for a name that may also be a member of a kind that has failed."""
        if self._a_kind_failed or self.report.is_full:
            return CompileError()
        return self.outline.unknown(name, message, known, hint)

    def kind(self, declared: tree.Kind, span: Span | None = None) -> Kind:
        name = declared.name.name
        return self.memoized(("kind", name), name, span or declared.name.span, lambda: self._make_kind(declared))

    def _make_kind(self, declared: tree.Kind) -> Kind:
        try:
            kind, columns, spans = self.passes.kind(self, declared)
            if len(kind.members) + sum(len(known.members) for known in self._columns) > MAX_MEMBERS_IN_ALL:
                raise too_large("the kinds have too many members in all", MAX_MEMBERS_IN_ALL, declared.name.span)
        except CompileError:
            if not self._speculating:
                self._a_kind_failed = True
                del self._kinds_to_do[declared.name.name]
            raise
        del self._kinds_to_do[kind.name]
        self._columns[kind] = columns
        self._member_spans[kind] = spans
        for member in kind.members:
            self._kinds_by_member.setdefault(member, []).append(kind)
        return kind

    def kind_named(self, name: tree.Name) -> Kind | None:
        declared = self.outline.names.get(name.name)
        if isinstance(declared, tree.Kind):
            self.refer(name.span, declared.name.span, None)
            return self.kind(declared, name.span)
        return None if declared else {"Player": self.seats, "Direction": self.directions}.get(name.name)

    def known_kinds(self) -> list[Kind]:
        return list(self._columns)

    def kinds_with(self, member: str) -> list[Kind]:
        """The declared kinds that have a member of this name."""
        if self._speculating:
            if member not in self._kinds_by_member and member not in self.seats.indexes:
                raise _Deferred
        elif self._kinds_to_do:
            self._speculating = True
            for declared in list(self._kinds_to_do.values()):
                with suppress(_Deferred, CompileError):
                    self.kind(declared)
            self._speculating = False
        return self._kinds_by_member.get(member, [])

    def every_member(self, kind: Kind, span: Span) -> Constant:
        """The set of a kind's members. All its uses share one value."""
        if ("members", kind) not in self._done:
            self._done["members", kind] = tuple(kind.indexes.values())
        return Constant(self._done["members", kind], type=CollectionType(Shape.SET, MemberType(kind)), span=span)

    def columns(self, kind: Kind) -> dict[str, LazyColumn]:
        return self._columns[kind]

    def table(self, column: LazyColumn, span: Span) -> Table:
        return self.cached_table(column, column.name, span, column.make)

    def is_resolving(self, key: Hashable) -> bool:
        return key in self._resolving

    def cached_table(self, key: Hashable, name: str, span: Span, make: Callable[[], Table]) -> Table:
        return self.memoized(key, name, span, lambda: self._counted(make, span))

    def _counted(self, make: Callable[[], Table], span: Span) -> Table:
        if self._table_values > MAX_TABLE_VALUES:
            raise CompileError
        table = make()
        entries = table.values if len(table.axes) == 1 else [entry for row in table.values for entry in row]
        self._table_values += len(entries)
        if isinstance(table.type, CollectionType):
            # The copies of a row share one collection.
            self._table_values += sum(map(len, {id(entry): entry for entry in entries}.values()))
        if self._table_values > MAX_TABLE_VALUES:
            raise too_large("the tables hold too many values in all", MAX_TABLE_VALUES, span)
        return table

    def option(self, declared: tree.Option) -> Option:
        name = declared.name
        return self.memoized(("option", name.name), name.name, name.span, lambda: self.passes.option(self, declared))

    def field(self, declared: tree.State) -> Field:
        key = ("field", declared.owner and declared.owner.name, declared.name.name)
        return self.memoized(key, declared.name.name, declared.name.span, lambda: self.passes.field(self, declared))

    def routine(self, definition: Definition, span: Span | None = None) -> Routine:
        def make() -> Routine:
            routine = self.passes.routine(self, definition)
            if definition.routine.role != "measure":
                self.routines.append(routine)
            return routine

        if definition in self.declared and self.is_resolving(definition) and not self._speculating:
            return self.declared[definition]
        return self.memoized(definition, definition.name, span or definition.routine.name.span, make)

    @cached_property
    def capacity(self) -> int:
        """How many items a phase or effect can hold in a list with no stated size."""
        types = (field.type for field in self._done.values() if isinstance(field, Field))
        lists = (type.capacity or 0 for type in types if isinstance(type, CollectionType))
        return max(MIN_CAPACITY, *(len(kind.members) for kind in self._columns), *lists)


def how_to_state_type(declared: tree.Routine) -> str | None:
    """The hint for a rule that is in a circle and states no type."""
    if declared.role != "rule" or declared.result:
        return None
    heading = declared.name.name + ("(...)" if declared.parameters[bool(declared.owner) :] else "")
    return f"a rule that calls itself states its type, as in `rule {heading} -> int`"


def state_size(axes: tuple[Axis, ...], type: Type) -> int:
    """About how many numbers a field takes."""
    each_takes = 1
    if isinstance(type, CollectionType):
        values = len(values_of(type.item) or ())
        each_takes += {Shape.SET: values // 32, Shape.BAG: values, Shape.LIST: type.capacity or 0}[type.shape]
        if type.layered:
            each_takes = 2 + 2 * (type.capacity or 0)
    return prod(len(axis_keys(axis)) for axis in axes) * each_takes
