"""Reading and writing fields, and keeping their bit planes in step."""

from __future__ import annotations

from collections.abc import Sequence

from rulewright.graph.expressions import Axis, Field
from rulewright.graph.types import HIGHEST, LOWEST
from rulewright.native.formats import Scalar, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word, ones
from rulewright.native.layout import MAX_VECTOR_BYTES, Layout, lanes_for
from rulewright.native.values.building import store
from rulewright.native.values.collection import Datum, as_number
from rulewright.native.values.dense import Bits
from rulewright.native.values.stored import load

_MAX_COMPARISONS = 32


def region_of(field: Field) -> str:
    return f"field {field.full_name}"


def position(code: FunctionBuilder, axes: Sequence[Axis], keys: Sequence[Num]) -> Num:
    """The index of a value in a field or table. Analysis has checked the keys, so these checks leave no code."""
    index = code.num(0)
    for axis, key in zip(axes, keys, strict=True):
        bounds = scalar_of(axis)
        code.check(key.within(bounds.low, bounds.high))
        index = index * bounds.span + (key - bounds.low).known(0, bounds.span - 1)
    return index


class FieldAccess:
    """Reads and writes one field. One that is written `whole` is never stored in part, as a vector load would wait."""

    def __init__(self, code: FunctionBuilder, layout: Layout, field: Field, whole: bool = False) -> None:
        self._whole = whole
        self.code = code
        self.field = field
        self.place = layout.fields[field]
        self.format = self.place.format

    def address(self, keys: Sequence[Num]) -> Address:
        start = Address(self.code, self.code.state.base, self.place.offset, region_of(self.field), tracked=True)
        return start.at(position(self.code, self.field.axes, keys), self.format.size)

    def read(self, keys: Sequence[Num]) -> Datum:
        return load(self.address(keys), self.format)

    def write(self, keys: Sequence[Num], value: Datum) -> None:
        if self._whole:
            values, key = self.vector([]), position(self.code, self.field.axes, keys)
            new, place = (Vector.splat(each, values.lanes, values.bits) for each in (as_number(value), key))
            chosen = Vector.of(self.code, range(values.lanes), values.bits).compare("eq", place)
            self.write_vector(chosen.select(new, values))
            return
        address = self.address(keys)
        if self.place.plane and isinstance(self.format, Scalar):
            key = (keys[-1] - self.place.plane.item.low).known(0, self.place.plane.item.span - 1)
            bit = Word.single(key.low_bits(6), 64)
            for each in range(self.format.low, self.format.high + 1):
                word = self._plane(keys[:-1], self.code.num(each)).at(key >> 6, 8)
                word.set_word((word.word() & ~bit) | bit.unless(as_number(value).ne(each)))
        store(address, self.format, value)

    def _plane(self, row: Sequence[Num], value: Num) -> Address:
        assert self.place.planes is not None and self.place.plane and isinstance(self.format, Scalar)
        start = Address(self.code, self.code.state.base, self.place.planes, region_of(self.field), tracked=True)
        index = position(self.code, self.field.axes[:-1], row) * self.format.span + value - self.format.low
        return start.at(index, self.place.plane.size)

    def keys_where(self, row: Sequence[Num], predicate: str, operand: Num) -> Bits | None:
        """The keys along the last axis whose value compares so with the operand, if there is a quick way."""
        format, keys = self.format, scalar_of(self.field.axes[-1])
        if not isinstance(format, Scalar):
            return None
        if self.place.plane and predicate == "eq":
            inside = operand.within(format.low, format.high)
            plane = self._plane(row, inside.select(operand, format.low))
            return Bits(plane.word(8 * self.place.plane.size).unless(~inside), keys)
        if Scalar.compact(*operand.bounds).size > format.size or not self.has_vector:
            return None
        return self.compare(row, predicate, Vector.splat(operand, self.lanes, 8 * format.size))

    def compare(self, row: Sequence[Num], predicate: str, operands: Vector) -> Bits:
        """The keys along the last axis whose value compares so with their lane of a vector."""
        keys = scalar_of(self.field.axes[-1])
        return Bits(self.vector(row).compare(predicate, operands).word() & ones(keys.span), keys)

    def keys_among(self, row: Sequence[Num], values: Bits) -> Bits | None:
        """The keys along the last axis whose value is in a set, if there is a quick way."""
        found = Bits.of(self.code, (), scalar_of(self.field.axes[-1]))
        if values.word.maybe.bit_count() > _MAX_COMPARISONS:
            return None
        for value in map(self.code.num, range(values.universe.low, values.universe.high + 1)):
            if (passes := values.contains(value)).constant != 0:
                if (keys := self.keys_where(row, "eq", value)) is None:
                    return None
                found |= Bits(keys.word.unless(~passes), keys.universe)
        return found

    # Vectors

    @property
    def lanes(self) -> int:
        return lanes_for(scalar_of(self.field.axes[-1]).span)

    @property
    def has_vector(self) -> bool:
        """Whether the values along the last axis can be read as one vector."""
        return isinstance(self.format, Scalar) and self.lanes * self.format.size <= MAX_VECTOR_BYTES

    def vector(self, row: Sequence[Num]) -> Vector:
        """The values along the last axis. Any further lanes hold whatever follows."""
        return Vector.load(self._first(row), self.lanes, 8 * self.format.size)

    def write_vector(self, values: Vector) -> None:
        assert self.place.is_vector
        self._first([]).store(values.ref)

    def _first(self, row: Sequence[Num]) -> Address:
        return self.address([*row, self.code.num(scalar_of(self.field.axes[-1]).low)])

    def total(self, row: Sequence[Num], keys: Bits) -> Num:
        """The sum of the numbers at some keys along the last axis."""
        format = scalar_of(self.field.type)
        low, high = min(format.low, 0) * keys.max_items, max(format.high, 0) * keys.max_items
        if ("summable", self.code.version(region_of(self.field))) in self.code.known:
            low, high = max(low, LOWEST), min(high, HIGHEST)
        bits = 8 * max(Scalar.compact(low, high).size, self.format.size)
        return self._at(keys, self.vector(row)).resized(bits).reduce("add", (low, high))

    def need_summable(self) -> None:
        """Gives up if any sum of a row of numbers might overflow, so that `total` can tell that none does."""
        keys, format = scalar_of(self.field.axes[-1]), scalar_of(self.field.type)
        values = self._at(~Bits.of(self.code, (), keys), self.vector([])).resized(64)
        sizes = values.combine("smax", -values) if format.low < 0 else values
        self.code.need(sizes.reduce("add", (0, keys.span * max(-format.low, format.high))) <= HIGHEST)
        self.code.known["summable", self.code.version(region_of(self.field))] = True

    def _at(self, keys: Bits, values: Vector) -> Vector:
        return values.only(Vector.flags(keys.among(scalar_of(self.field.axes[-1])).word, values.lanes))
