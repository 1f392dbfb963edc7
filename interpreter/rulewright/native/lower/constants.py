"""Constants and tables, each in the tightest format that holds its values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from rulewright.graph.expressions import Table
from rulewright.graph.types import CollectionType, MemberType, Shape, Type, required
from rulewright.graph.values import size
from rulewright.native.formats import (
    BitsFormat,
    Format,
    Plain,
    Scalar,
    collection_format,
    flatten,
    none_of,
    scalar_of,
    to_plain,
)
from rulewright.native.ir.code import Code
from rulewright.native.ir.numbers import Num
from rulewright.native.values.collection import Datum
from rulewright.native.values.dense import Bits, Interval
from rulewright.native.values.sparse import load


def _tightest(values: Sequence[Plain], type: Type) -> Format:
    if not isinstance(type, CollectionType):
        return Scalar.compact(min(values, default=0), max(values, default=0))
    items = [item for value in values for item in value]
    # Sets and bags of one kind share a universe, so that they combine without shifting.
    whole_kind = type.shape is not Shape.LIST and isinstance(required(type.item), MemberType)
    item = scalar_of(type.item) if whole_kind else _tightest(items, type.item)
    return collection_format(type.shape, item, max(map(len, values), default=0))


class Constants:
    """Plain values of one type, in a row."""

    def __init__(self, values: Sequence[Plain], type: Type) -> None:
        self.values = values
        self.type = type

    @staticmethod
    def of(table: Table, texts: Sequence[str]) -> Constants:
        values = flatten(table.values, len(table.axes))
        return Constants([to_plain(value, table.type, texts) for value in values], table.type)

    @cached_property
    def format(self) -> Format:
        return _tightest(self.values, self.type)

    @cached_property
    def _data(self) -> bytes:
        return b"".join(map(self.format.pack, self.values))

    @cached_property
    def _most(self) -> int:
        return max(map(size, self.values), default=0)

    @cached_property
    def _every_item(self) -> set[int]:
        return set().union(*self.values)

    def get(self, code: Code, index: Num) -> Datum:
        if index.constant is not None and code.live:
            return constant(code, self.values[index.constant], self.type)
        return self.load(code, index)

    def load(self, code: Code, index: Num) -> Datum:
        value = load(code.table(self._data).at(index, self.format.size), self.format)
        if isinstance(value, Bits):
            value = Bits(value.word.known(Bits.of(code, self._every_item, value.universe).word.sure), value.universe)
        return value if isinstance(value, Num) else value.at_most(self._most)


def constant(code: Code, value: Plain, type: Type) -> Datum:
    if not isinstance(type, CollectionType):
        return code.num(value)
    single = Constants([value], type)
    if isinstance(single.format, BitsFormat):
        return Bits.of(code, value, single.format.item)
    if type.shape is Shape.SET and value and value[-1] - value[0] == len(value) - 1:
        return Interval(code.num(value[0]), code.num(value[-1]))
    return single.load(code, code.num(0))


def nothing(code: Code, type: Type) -> Datum:
    """None, or an empty collection."""
    if isinstance(type, CollectionType):
        return constant(code, {} if type.shape is Shape.BAG else (), type)
    return code.num(none_of(type))
