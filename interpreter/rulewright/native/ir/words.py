"""Strings of bits in generated code, a whole number of machine words wide."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.native.ir.numbers import ANY, Num

if TYPE_CHECKING:
    from rulewright.native.ir.builder import FunctionBuilder

_BY_WORDS = range(129, 513)
"""The widths at which one bit is found word by word. LLVM would shift through memory, and wait for its own stores."""


def ones(count: int) -> int:
    return (1 << max(count, 0)) - 1


class Word:
    """A string of bits. `maybe` has those that can be set, and `sure` those that must be."""

    __slots__ = ("code", "maybe", "name", "sure", "width")

    def __init__(self, code: FunctionBuilder, name: str, width: int, maybe: int = -1, sure: int = 0) -> None:
        self.code = code
        self.width = width
        self.maybe = maybe & ones(width)
        self.sure = sure & ones(width)
        self.name = str(self.sure) if self.maybe == self.sure else name

    @staticmethod
    def of(code: FunctionBuilder, bits: int, width: int = 64) -> Word:
        return Word(code, "", width, bits, bits)

    @staticmethod
    def single(place: Num, width: int) -> Word:
        """One bit, at a place within the width."""
        maybe = ones(min(place.high + 1, width)) & ~ones(place.low)
        if width not in _BY_WORDS or place.constant is not None:
            return (Word.of(place.code, 1, width) << place).known(maybe)
        bit, whole = Word.single(place.low_bits(6), 64), Word.of(place.code, 0, width)
        for offset in range(0, width, 64):
            whole |= bit.unless((place >> 6).ne(offset // 64)).resized(width) << offset
        return whole.known(maybe)

    @staticmethod
    def filled(condition: Num, width: int) -> Word:
        return Word.of(condition.code, -1, width).unless(~condition)

    @property
    def ref(self) -> str:
        return f"i{self.width} {self.name}"

    @property
    def constant(self) -> int | None:
        return self.sure if self.maybe == self.sure else None

    @property
    def _wide_work(self) -> int:
        """The further instructions that a count or a shift by a variable takes, as it goes word by word."""
        return 4 * (self.width // 64 - 1)

    def known(self, maybe: int) -> Word:
        """The same bits, of which the caller knows that only these can be set."""
        return Word(self.code, self.name, self.width, self.maybe & maybe, self.sure & maybe)

    def _derive(self, instruction: str, maybe: int = -1, sure: int = 0, width: int = 0) -> Word:
        result = Word(self.code, "", width or self.width, maybe, sure)
        if result.constant is None:
            result.name = self.code.pure(instruction, result.width // 64)
        return result

    def _operand(self, other: Word | int) -> Word:
        return other if isinstance(other, Word) else Word.of(self.code, other, self.width)

    def __and__(self, operand: Word | int) -> Word:
        other = self._operand(operand)
        for one, mask in ((self, other), (other, self)):
            if not one.maybe & ~mask.sure:
                return one
        return self._derive(f"and {self.ref}, {other.name}", self.maybe & other.maybe, self.sure & other.sure)

    def __or__(self, operand: Word | int) -> Word:
        other = self._operand(operand)
        if not (self.maybe and other.maybe):
            return self if self.maybe else other
        return self._derive(f"or {self.ref}, {other.name}", self.maybe | other.maybe, self.sure | other.sure)

    def __xor__(self, operand: Word | int) -> Word:
        other = self._operand(operand)
        maybe = (self.maybe | other.maybe) & ~(self.sure & other.sure)
        sure = (self.sure & ~other.maybe) | (other.sure & ~self.maybe)
        return self._derive(f"xor {self.ref}, {other.name}", maybe, sure)

    def __invert__(self) -> Word:
        return self ^ -1

    def __add__(self, operand: Word | int) -> Word:
        return self._derive(f"add {self.ref}, {self._operand(operand).name}")

    def __mul__(self, operand: Word | int) -> Word:
        return self._derive(f"mul {self.ref}, {self._operand(operand).name}")

    def __lshift__(self, places: Num | int) -> Word:
        """Shifts left. A constant distance may be negative or of any size; any other must be less than the width."""
        return self._shift("shl", self.code.num(places))

    def __rshift__(self, places: Num | int) -> Word:
        return self._shift("lshr", self.code.num(places))

    def _shift(self, opcode: str, places: Num) -> Word:
        distance = places.constant
        if distance is None:
            self.code.uncounted += self._wide_work
            return self._derive(f"{opcode} {self.ref}, {Word.bits_of(places).resized(self.width).name}")
        if distance == 0:
            return self
        left, distance = (opcode == "shl") == (distance > 0), min(abs(distance), self.width)
        if left:
            return self._derive(f"shl {self.ref}, {distance}", self.maybe << distance, self.sure << distance)
        return self._derive(f"lshr {self.ref}, {distance}", self.maybe >> distance, self.sure >> distance)

    @staticmethod
    def bits_of(number: Num) -> Word:
        if number.constant is not None:
            return Word.of(number.code, number.constant)
        return Word(number.code, number.ref, 64)

    def number(self, low: int = ANY[0], high: int = ANY[1]) -> Num:
        """The lowest 64 bits, as a number that the caller knows to lie within bounds."""
        word = self.resized(64)
        if word.constant is not None:
            return self.code.num(word.constant - (word.constant >> 63 << 64))
        return Num(self.code, word.name, (low, high))

    def resized(self, width: int) -> Word:
        if width == self.width:
            return self
        opcode = "zext" if width > self.width else "trunc"
        return self._derive(f"{opcode} {self.ref} to i{width}", self.maybe, self.sure, width)

    def unless(self, condition: Num, otherwise: Word | int = 0) -> Word:
        other = self._operand(otherwise)
        if (constant := condition.truth.constant) is not None:
            return other if constant else self
        instruction = f"select i1 {condition.flag}, {other.ref}, {self.ref}"
        return self._derive(instruction, self.maybe | other.maybe, self.sure & other.sure)

    def any(self) -> Num:
        if self.sure or not self.maybe:
            return self.code.num(int(bool(self.sure)))
        return Num(self.code, self.code.pure(f"icmp ne {self.ref}, 0"), (0, 1), True)

    def test(self, place: Num) -> Num:
        """Whether the bit at a place within the width is set."""
        places = ones(min(place.high + 1, self.width)) & ~ones(min(place.low, self.width))
        if not places & self.maybe or not places & ~self.sure:
            return self.code.num(int(bool(places & self.maybe)))
        if self.width not in _BY_WORDS or place.constant is not None:
            return ((self >> place).resized(64) & 1).any()
        word = self.resized(64)
        for offset in range(64, self.maybe.bit_length(), 64):
            word = word.unless(place >= offset, (self >> offset).resized(64))
        return (word >> place.low_bits(6) & 1).any()

    def _intrinsic(self, name: str, *flags: str) -> Word:
        type = f"i{self.width}"
        self.code.uncounted += self._wide_work
        return Word(self.code, self.code.intrinsic(f"{name}.{type}", type, self.ref, *flags), self.width)

    def count(self) -> Num:
        if self.constant is not None:
            return self.code.num(self.sure.bit_count())
        return self._intrinsic("ctpop").number(self.sure.bit_count(), self.maybe.bit_count())

    def lowest(self) -> Num:
        """The place of the lowest bit, of which there is one."""
        first = (self.maybe & -self.maybe).bit_length() - 1
        if self.constant is not None:
            return self.code.num(max(first, 0))
        return self._intrinsic("cttz", "i1 true").number(first, self.maybe.bit_length() - 1)

    def below_lowest(self) -> Word:
        """The places below every set bit."""
        return ~self & (self + -1)

    def above_highest(self) -> Word:
        """The places above every set bit."""
        highest = -(self | 1)._intrinsic("ctlz", "i1 true").number(0, self.width - 1) + (self.width - 1)
        return ~self & (Word.of(self.code, -1, self.width) << highest)

    def without_lowest(self) -> Word:
        return self & (self + -1)

    def nth(self, index: Num) -> Num:
        """The place of a set bit, counting them from 0."""
        word, start, rest = self.resized(64), self.code.num(0), index
        for offset in range(64, self.maybe.bit_length(), 64):
            before = (self & ones(offset)).count()
            beyond = index >= before
            word = word.unless(beyond, (self >> offset).resized(64))
            start, rest = beyond.select(offset, start), beyond.select(index - before, rest)
        first = max((self.maybe & -self.maybe).bit_length() - 1, 0)
        return (start + word._nth_of_64(rest.known(0, 63))).known(first, self.maybe.bit_length() - 1)

    def _nth_of_64(self, index: Num) -> Num:
        if self.code.module.has_bmi2:
            return Word.single(index, 64).deposit(self).lowest()
        word, place = self, self.code.num(0)
        for half in (32, 16, 8, 4, 2, 1):
            below = (word & ones(half)).count()
            beyond = index >= below
            word = word.unless(beyond, word >> half)
            place, index = place + beyond.select(half, 0), index - beyond.select(below, 0)
        return place

    def extract(self, mask: Word) -> Word:
        """The bits under a mask, packed together. It needs 64 bits and `Module.has_bmi2`."""
        return Word(self.code, self.code.intrinsic("x86.bmi.pext.64", "i64", self.ref, mask.ref), 64)

    def deposit(self, mask: Word) -> Word:
        """The lowest bits, spread out over a mask. It needs 64 bits and `Module.has_bmi2`."""
        return Word(self.code, self.code.intrinsic("x86.bmi.pdep.64", "i64", self.ref, mask.ref), 64, mask.maybe)
