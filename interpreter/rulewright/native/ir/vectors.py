"""Vectors of numbers in generated code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from rulewright.native.formats import round_up
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word, ones

if TYPE_CHECKING:
    from rulewright.native.ir.builder import FunctionBuilder


@frozen(eq=False)
class Vector:
    """A SIMD value: `lanes` integers of so many `bits`."""

    code: FunctionBuilder
    name: str
    lanes: int
    bits: int = 32

    @staticmethod
    def of(code: FunctionBuilder, numbers: Iterable[int]) -> Vector:
        lanes = [f"i32 {number}" for number in numbers]
        return Vector(code, f"<{', '.join(lanes)}>", len(lanes))

    @staticmethod
    def splat(number: Num, lanes: int, bits: int = 32) -> Vector:
        """The number, which must fit, in every lane."""
        code, type = number.code, f"<{lanes} x i{bits}>"
        narrow = number.ref if bits == 64 else code.pure(f"trunc i64 {number.ref} to i{bits}")
        first = code.pure(f"insertelement {type} poison, i{bits} {narrow}, i32 0")
        spread = code.pure(f"shufflevector {type} {first}, {type} poison, <{lanes} x i32> zeroinitializer")
        return Vector(code, spread, lanes, bits)

    @staticmethod
    def load(address: Address, lanes: int, bits: int = 32) -> Vector:
        return Vector(address.code, address.load(f"<{lanes} x i{bits}>"), lanes, bits)

    @property
    def type(self) -> str:
        return f"<{self.lanes} x i{self.bits}>"

    @property
    def ref(self) -> str:
        return f"{self.type} {self.name}"

    def __add__(self, other: Vector) -> Vector:
        return evolve(self, name=self.code.pure(f"add {self.ref}, {other.name}"))

    def __mul__(self, other: Vector) -> Vector:
        return evolve(self, name=self.code.pure(f"mul {self.ref}, {other.name}"))

    def combine(self, intrinsic: str, other: Vector) -> Vector:
        name = self.code.intrinsic(f"{intrinsic}.v{self.lanes}i{self.bits}", self.type, self.ref, other.ref)
        return evolve(self, name=name)

    def compare(self, predicate: str, other: Vector) -> Vector:
        return Vector(self.code, self.code.pure(f"icmp {predicate} {self.ref}, {other.name}"), self.lanes, 1)

    def select(self, then: Vector, otherwise: Vector) -> Vector:
        return evolve(then, name=self.code.pure(f"select {self.ref}, {then.ref}, {otherwise.ref}"))

    def shuffled(self, lanes: Sequence[int | None]) -> Vector:
        """A vector of the given lanes, with zero for None."""
        order = Vector.of(self.code, (self.lanes if lane is None else lane for lane in lanes))
        name = self.code.pure(f"shufflevector {self.ref}, {self.type} zeroinitializer, {order.ref}")
        return evolve(self, name=name, lanes=len(lanes))

    def word(self) -> Word:
        """A bit for each lane of a comparison."""
        name, width = self.code.pure(f"bitcast {self.ref} to i{self.lanes}"), round_up(self.lanes, 64)
        if width > self.lanes:
            name = self.code.pure(f"zext i{self.lanes} {name} to i{width}")
        return Word(self.code, name, width, ones(self.lanes))

    def lane(self, index: Num) -> Num:
        """One lane of a vector of counts."""
        return self._count(self.code.pure(f"extractelement {self.ref}, i64 {index.ref}"))

    def total(self) -> Num:
        """The sum of a vector of counts, which must fit in a lane."""
        return self._count(self.code.intrinsic(f"vector.reduce.add.v{self.lanes}i32", "i32", self.ref))

    def _count(self, name: str) -> Num:
        return Num(self.code, self.code.pure(f"zext i32 {name} to i64"), (0, ones(31)))
