"""What every collection in generated code can do, however it is held."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Self

from rulewright.graph.types import Shape
from rulewright.native.formats import Format, Scalar
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Accumulator, MutableNum
from rulewright.native.ir.numbers import Num


class Collection(ABC):
    """A set, bag or list. `item` says what it can hold, and `max_items` how many, counting copies.

    Its iterators write loops: the body of a Python `for` over one runs once, and writes the code for every item.
    """

    def __init__(self, code: FunctionBuilder, shape: Shape, item: Format, max_items: int) -> None:
        self.code = code
        self.shape = shape
        self.item = item
        self.max_items = max_items

    @property
    def universe(self) -> Scalar:
        assert isinstance(self.item, Scalar)
        return self.item

    def at_most(self, max_items: int) -> Self:
        """The same collection, which the caller knows to be no larger."""
        limited = copy(self)
        limited.max_items = min(self.max_items, max_items)
        return limited

    @abstractmethod
    def entries(self) -> Iterator[tuple[Datum, Num]]:
        """Each item in order, with its copies. A list gives each place apart."""

    def items(self) -> Iterator[Datum]:
        for item, copies in self.entries():
            if copies.constant == 1:
                yield item
            else:
                for _ in self.code.count(0, copies):
                    yield item

    def count(self) -> Num:
        total = Accumulator(self.code)
        for _, copies in self.entries():
            total.add(copies)
        return total.get().known(0, self.max_items)

    def present(self) -> Num:
        return self.count() > 0

    def copies(self, item: Datum) -> Num:
        total = Accumulator(self.code)
        for other, copies in self.entries():
            total.add(equal(item, other).select(copies, 0))
        return total.get().known(0, self.max_items)

    def contains(self, item: Datum) -> Num:
        return self.copies(item) > 0

    def includes(self, part: Collection) -> Num:
        is_list = part.shape is Shape.LIST
        return all_hold(
            self.code,
            (self.copies(item) >= (part.copies(item) if is_list else copies) for item, copies in part.entries()),
        )

    def equals(self, other: Collection) -> Num:
        def conditions() -> Iterator[Num]:
            yield self.count().eq(other.count())
            if self.shape is not Shape.LIST:
                yield self.includes(other)
                return
            place = Accumulator(self.code)
            for item in self.items():
                yield equal(item, other.nth(place.add(1)))

        return all_hold(self.code, conditions())

    def nth(self, index: Num) -> Datum:
        """An item that is there, counting copies from 0."""
        found, seen = MutableNum(self.code.num(0), self.universe.low, self.universe.high), Accumulator(self.code)
        for item, copies in self.entries():
            found.set((seen.add(copies) <= index).select(as_number(item), found.get()))
        return found.get()


Datum = Num | Collection


def all_hold(code: FunctionBuilder, conditions: Iterator[Num]) -> Num:
    """Whether every condition holds. Each is evaluated only if those before it do."""
    holds, done = MutableNum(code.num(0), 0, 1), code.label()
    for condition in conditions:
        code.jump_if(~condition, done)
    holds.set(1)
    code.place(done)
    return holds.get().truth


def as_number(datum: Datum) -> Num:
    assert isinstance(datum, Num)
    return datum


def as_collection(datum: Datum) -> Collection:
    assert isinstance(datum, Collection)
    return datum


def equal(left: Datum, right: Datum) -> Num:
    return left.eq(as_number(right)) if isinstance(left, Num) else left.equals(as_collection(right))


def cover(left: Scalar, right: Scalar) -> Scalar:
    return Scalar.compact(min(left.low, right.low), max(left.high, right.high))


def covers(whole: Scalar, part: Scalar) -> bool:
    return whole.low <= part.low and part.high <= whole.high
