"""Reading and writing fields, and keeping their bit planes in step."""

from __future__ import annotations

from collections.abc import Sequence

from rulewright.graph.expressions import Axis, Field
from rulewright.native.formats import Scalar, round_up, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word, ones
from rulewright.native.layout import MAX_VECTOR_BYTES, Layout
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
    """Reads and writes one field."""

    def __init__(self, code: FunctionBuilder, layout: Layout, field: Field) -> None:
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
        if Scalar.compact(*operand.bounds).size > format.size or (values := self._vector(row)) is None:
            return None
        compared = values.compare(predicate, Vector.splat(operand, values.lanes, values.bits))
        return Bits(compared.word() & ones(keys.span), keys)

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

    def _vector(self, row: Sequence[Num]) -> Vector | None:
        keys = scalar_of(self.field.axes[-1])
        lanes = 1 << (keys.span - 1).bit_length() if keys.span <= 64 else round_up(keys.span, 64)
        if lanes * self.format.size > MAX_VECTOR_BYTES:
            return None
        return Vector.load(self.address([*row, self.code.num(keys.low)]), lanes, 8 * self.format.size)
