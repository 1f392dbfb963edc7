"""Constants and tables, each in the tightest format that holds its values, and looking values up in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod

from attrs import frozen

from rulewright.graph.expressions import Table
from rulewright.graph.types import CollectionType, MemberType, Shape, Type, required
from rulewright.graph.values import flatten, size
from rulewright.native.formats import (
    BitsFormat,
    Format,
    Plain,
    Scalar,
    collection_format,
    none_of,
    scalar_of,
    to_plain,
)
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.fields import position
from rulewright.native.values.collection import Datum
from rulewright.native.values.dense import Bits, Interval
from rulewright.native.values.stored import StoredList, load


def _tightest(values: Sequence[Plain], type: Type) -> Format:
    if not isinstance(type, CollectionType):
        return Scalar.compact(min(values, default=0), max(values, default=0))
    items = [item for value in values for item in value]
    # Sets and bags of one kind share a universe, so that they combine without shifting.
    whole_kind = type.shape is not Shape.LIST and isinstance(required(type.item), MemberType)
    item = scalar_of(type.item) if whole_kind else _tightest(items, type.item)
    return collection_format(type.shape, item, max(map(len, values), default=0))


class ConstantTable:
    """An array of plain values of one type."""

    def __init__(self, values: Sequence[Plain], type: Type) -> None:
        self.values = values
        self.type = type

    @staticmethod
    def of(table: Table, texts: Sequence[str]) -> ConstantTable:
        values = flatten(table.values, len(table.axes))
        return ConstantTable([to_plain(value, table.type, texts) for value in values], table.type)

    @cached_property
    def format(self) -> Format:
        return _tightest(self.values, self.type)

    @cached_property
    def data(self) -> bytes:
        return b"".join(map(self.format.pack, self.values))

    @cached_property
    def _most(self) -> int:
        return max(map(size, self.values), default=0)

    @cached_property
    def _every_item(self) -> set[int]:
        return set().union(*self.values)

    def get(self, code: FunctionBuilder, index: Num) -> Datum:
        if index.constant is not None and code.live:
            return constant(code, self.values[index.constant], self.type)
        return self.load(code, index)

    def address(self, code: FunctionBuilder, index: Num) -> Address:
        return code.table(self.data).at(index, self.format.size)

    def load(self, code: FunctionBuilder, index: Num) -> Datum:
        value = load(self.address(code, index), self.format)
        if isinstance(value, Bits):
            value = Bits(value.word.known(Bits.of(code, self._every_item, value.universe).word.sure), value.universe)
        if isinstance(value, StoredList) and all(len(each) == self._most for each in self.values):
            value = StoredList(value.item, value.start, code.num(self._most))
        return value if isinstance(value, Num) else value.at_most(self._most)


def constant(code: FunctionBuilder, value: Plain, type: Type) -> Datum:
    if not isinstance(type, CollectionType):
        return code.num(value)
    single = ConstantTable([value], type)
    if isinstance(single.format, BitsFormat):
        return Bits.of(code, value, single.format.item)
    if type.shape is Shape.SET and value and value[-1] - value[0] == len(value) - 1:
        return Interval(code.num(value[0]), code.num(value[-1]))
    return single.load(code, code.num(0))


def nothing(code: FunctionBuilder, type: Type) -> Datum:
    """None, or an empty collection."""
    if isinstance(type, CollectionType):
        return constant(code, {} if type.shape is Shape.BAG else (), type)
    return code.num(none_of(type))


_MAX_ENTRIES = 4096


@frozen(eq=False)
class _TableLookup:
    """A lookup that has been emitted, remembered for `can_be`."""

    table: Table
    constants: ConstantTable
    keys: Sequence[Num]
    result: Num

    def entry(self, keys: Mapping[str, int]) -> Plain:
        """The value for some keys, given by their names."""
        index = 0
        for axis, key in zip(map(scalar_of, self.table.axes), self.keys, strict=True):
            index = index * axis.span + min(max(keys[key.name], axis.low), axis.high) - axis.low
        return self.constants.values[index]


def look_up(code: FunctionBuilder, constants: ConstantTable, table: Table, keys: Sequence[Num]) -> Datum:
    value = constants.get(code, position(code, table.axes, keys))
    if isinstance(value, Num) and value.constant is None:
        code.known.setdefault(("lookup", value.name), _TableLookup(table, constants, keys, value))
    return value


def can_be(number: Num, value: int) -> bool:
    """Whether a number from a table can be some value, for keys that agree with what earlier lookups gave.

    Analysis works a guard such as `cell.north is not none` out in advance, as a table of its own. That it shows
    `cell.north` to be a cell must then be found again here.
    """
    lookup = number.code.known.get(("lookup", number.name))
    if not isinstance(lookup, _TableLookup) or not number.low <= value <= number.high:
        return True
    ranges = {key.name: range(key.low, key.high + 1) for key in lookup.keys}
    if prod(map(len, ranges.values())) > _MAX_ENTRIES:
        return True
    earlier = [each for each in number.code.known.values() if isinstance(each, _TableLookup)]
    related = [(each, *each.result.bounds) for each in earlier if all(key.name in ranges for key in each.keys)]
    choices = (dict(zip(ranges, choice, strict=True)) for choice in product(*ranges.values()))
    return any(
        lookup.entry(keys) == value and all(low <= each.entry(keys) <= high for each, low, high in related)
        for keys in choices
    )
