"""Vectors of numbers in generated code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from rulewright.native.formats import round_up
from rulewright.native.ir.memory import Address
from rulewright.native.ir.numbers import Bounds, Num
from rulewright.native.ir.words import Word, ones

if TYPE_CHECKING:
    from rulewright.native.ir.builder import FunctionBuilder

_COUNT = (0, ones(31))


@frozen(eq=False)
class Vector:
    """A SIMD value: `lanes` integers of so many `bits`."""

    code: FunctionBuilder
    name: str
    lanes: int
    bits: int = 32

    @staticmethod
    def of(code: FunctionBuilder, numbers: Iterable[int], bits: int = 32) -> Vector:
        lanes = [f"i{bits} {number}" for number in numbers]
        return Vector(code, f"<{', '.join(lanes)}>", len(lanes), bits)

    @staticmethod
    def flags(word: Word, lanes: int) -> Vector:
        """A lane for each of a word's lowest bits, as a comparison gives."""
        name = word.name if lanes == word.width else word.code.pure(f"trunc {word.ref} to i{lanes}")
        return Vector(word.code, word.code.pure(f"bitcast i{lanes} {name} to <{lanes} x i1>"), lanes, 1)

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

    def __neg__(self) -> Vector:
        return evolve(self, name=self.code.pure(f"sub {self.type} zeroinitializer, {self.name}"))

    def __mul__(self, other: Vector) -> Vector:
        return evolve(self, name=self.code.pure(f"mul {self.ref}, {other.name}"))

    def __and__(self, other: Vector) -> Vector:
        return evolve(self, name=self.code.pure(f"and {self.ref}, {other.name}"))

    def __or__(self, other: Vector) -> Vector:
        return evolve(self, name=self.code.pure(f"or {self.ref}, {other.name}"))

    def resized(self, bits: int) -> Vector:
        """The same signed numbers in lanes of another width. Those that do not fit are cut short."""
        if bits == self.bits:
            return self
        opcode = "sext" if bits > self.bits else "trunc"
        return Vector(self.code, self.code.pure(f"{opcode} {self.ref} to <{self.lanes} x i{bits}>"), self.lanes, bits)

    def only(self, flags: Vector) -> Vector:
        """Zero in the lanes that are not flagged."""
        return flags.select(self, evolve(self, name="zeroinitializer"))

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
        """The bits of all the lanes, of which a comparison has one for each."""
        size = self.lanes * self.bits
        name, width = self.code.pure(f"bitcast {self.ref} to i{size}"), round_up(size, 64)
        if width > size:
            name = self.code.pure(f"zext i{size} {name} to i{width}")
        return Word(self.code, name, width, ones(size))

    def lane(self, index: Num, bounds: Bounds = _COUNT) -> Num:
        """One lane, which the caller knows to lie within some bounds."""
        return self._number(self.code.pure(f"extractelement {self.ref}, i64 {index.ref}"), bounds)

    def reduce(self, operation: str, bounds: Bounds = _COUNT) -> Num:
        """The `add`, `smin` or `smax` of all lanes, which must fit in one."""
        name = f"vector.reduce.{operation}.v{self.lanes}i{self.bits}"
        return self._number(self.code.intrinsic(name, f"i{self.bits}", self.ref), bounds)

    def _number(self, name: str, bounds: Bounds) -> Num:
        if self.bits < 64:
            name = self.code.pure(f"{'sext' if bounds[0] < 0 else 'zext'} i{self.bits} {name} to i64")
        return Num(self.code, name, bounds)
