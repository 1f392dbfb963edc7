"""Where the extras of a snapshot lie: which hidden values are seen, the locals that are known, and the facts.

The workspace has them for one state at a time. Each local and fact is laid out as a field of its own.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple, cast

from rulewright.graph import types as ty
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.facts import Fact, facts_of
from rulewright.graph.game import Graph
from rulewright.graph.sight import sights_of
from rulewright.graph.taint import RoutineVariable
from rulewright.graph.texts import holds_text, texts_of
from rulewright.graph.traits import hides_steps
from rulewright.graph.types import Type, Value
from rulewright.native.formats import NUMBER, Format, format_of, none_of, round_up, scalar_of, to_plain
from rulewright.native.ir.module import BumpAllocator
from rulewright.native.layout import EXTRA_BYTES, spans_of

_MAX_LOCAL_BYTES = 256


def filler(type: Type) -> int:
    """What stands for a hidden single value, and for each item of a hidden bag or list. A set has its lowest items."""
    bounds = scalar_of(type)
    return none_of(type) if isinstance(type, ty.OptionalType) else min(max(0, bounds.low), bounds.high)


class Extra(NamedTuple):
    """A local or a fact. Its field's `initial` is one value, which stands where there is no other."""

    field: Field
    offset: int
    format: Format
    texts: Sequence[str]

    def packed(self, value: Value) -> bytes:
        return self.format.pack(to_plain(value, self.field.type, self.texts))

    @property
    def blank(self) -> bytes:
        return self.packed(self.field.initial) * prod(spans_of(self.field.axes))


class Extras:
    """`hidden` has, for each hidden field, the offset of a byte for each first key: 1 if the observer cannot see it.

    Nobody sees the fields of a piece that is not in play, and it has no facts.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph, self._memory = graph, BumpAllocator()
        self.locals: dict[RoutineVariable, Extra] = {}
        self.facts: list[tuple[Fact, Extra]] = []
        for fact in facts_of(graph):
            axes = cast(tuple[Axis, ...], tuple(each.type for each in fact.variables))
            if extra := self._place(fact.name, axes, fact.expression.type, EXTRA_BYTES // 8):
                self.facts.append((fact, extra))
        for routine, variable in dict.fromkeys(each for sight in sights_of(graph).values() for each in sight.known):
            if extra := self._place(f"{routine.name}: {variable.name}", (), variable.type, _MAX_LOCAL_BYTES):
                self.locals[routine, variable] = extra
        self.secret = graph.hidden_fields if hides_steps(graph) else frozenset()
        masked = [each for each in graph.fields if each in self.secret or (each.axes and graph.pool_of(each.axes[0]))]
        self.hidden = {field: self._memory.reserve(prod(spans_of(field.axes[:1]))) for field in masked}
        blank = bytearray(round_up(self._memory.size, NUMBER.size))
        for extra in (*self.locals.values(), *(extra for _, extra in self.facts)):
            blank[extra.offset : extra.offset + len(extra.blank)] = extra.blank
        self.blank = bytes(blank)

    def private_axis(self, fact: Fact) -> int | None:
        """The axis of a player's fact that reads hidden fields. Of a masked state it is worked out for one seat."""
        if summary(fact.expression).reads.isdisjoint(self.secret):
            return None
        return next((at for at, each in enumerate(fact.variables) if ty.kind_of(each.type) is self._graph.seats), None)

    def _place(self, name: str, axes: tuple[Axis, ...], type: Type, room: int) -> Extra | None:
        blank: Value = None
        if isinstance(type, ty.CollectionType):
            blank = {} if type.shape is ty.Shape.BAG else ()
        elif type == ty.BOOL:
            blank = False
        else:
            type = ty.OptionalType(ty.required(type))
        format = format_of(type)
        size = format.size * prod(spans_of(axes))
        if size > min(room, EXTRA_BYTES - self._memory.size):
            return None
        field = Field(name, None, axes, type, blank, "", self._graph.main.span)
        return Extra(field, self._memory.reserve(size), format, texts_of(self._graph) if holds_text(type) else ())


extras_of = lru_cache(maxsize=8)(Extras)
