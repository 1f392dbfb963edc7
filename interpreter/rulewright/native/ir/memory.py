"""Addresses in generated code, and loading and storing numbers and bits there."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import evolve, frozen

from rulewright.native.formats import NUMBER, Scalar
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word

if TYPE_CHECKING:
    from rulewright.native.ir.builder import FunctionBuilder


@frozen(eq=False)
class Address:
    """A pointer in generated code. Memory in different regions never overlaps.

    What is loaded from a `tracked` region is reused until the next store there, so whoever writes such a region in a
    loop or a call must `FunctionBuilder.forget` it.
    """

    code: FunctionBuilder
    base: str
    offset: int = 0
    region: str | None = None
    tracked: bool = False

    @property
    def ref(self) -> str:
        if not self.offset:
            return f"ptr {self.base}"
        return "ptr " + self.code.pure(f"getelementptr i8, ptr {self.base}, i64 {self.offset}", 0)

    def at(self, index: Num | int, stride: int = 1) -> Address:
        distance = self.code.num(index) * stride
        if distance.constant is not None:
            return evolve(self, offset=self.offset + distance.constant)
        return evolve(self, base=self.code.pure(f"getelementptr i8, ptr {self.base}, i64 {distance.ref}"))

    def _suffix(self) -> str:
        return f", align 1, {self.code.module.alias_tag(self.region)}" if self.region else ", align 1"

    def _key(self, type: str) -> tuple[object, ...] | None:
        return (self.code.version(self.region), self.base, self.offset, type) if self.region and self.tracked else None

    def load(self, type: str) -> str:
        key = self._key(type)
        if key not in self.code.known:
            name = self.code.emit(f"load {type}, {self.ref}{self._suffix()}")
            if key is None:
                return name
            self.code.known[key] = name
        return str(self.code.known[key])

    def store(self, operand: str) -> None:
        self.code.run(f"store {operand}, {self.ref}{self._suffix()}")
        self.code.forget(self.region)

    def number(self, format: Scalar = NUMBER) -> Num:
        stored = self.code.known.get(self._key("number"))
        if isinstance(stored, Num):
            return stored
        type = f"i{8 * format.size}"
        name = self.load(type)
        if format.size < 8:
            name = self.code.pure(f"{'sext' if format.low < 0 else 'zext'} {type} {name} to i64", 0)
        return Num(self.code, name, (format.low, format.high))

    def set_number(self, value: Num | int, format: Scalar = NUMBER) -> None:
        number, type = self.code.num(value), f"i{8 * format.size}"
        self.store(
            f"{type} " + (number.ref if format.size == 8 else self.code.pure(f"trunc i64 {number.ref} to {type}"))
        )
        if key := self._key("number"):
            self.code.known[key] = number

    def add(self, amount: Num | int) -> Num:
        """Adds to a 64-bit number, and gives the sum."""
        total = self.number() + amount
        self.set_number(total)
        return total

    def word(self, width: int = 64, maybe: int = -1) -> Word:
        return Word(self.code, self.load(f"i{width}"), width, maybe)

    def set_word(self, word: Word) -> None:
        self.store(word.ref)

    def pointer(self) -> Address:
        return Address(self.code, self.code.pure(f"inttoptr i64 {self.load('i64')} to ptr"))

    def copy_from(self, source: Address, size: Num | int) -> None:
        """Copies bytes here. The two stretches may overlap."""
        size = self.code.num(size)
        self.code.procedure("memmove.p0.p0.i64", self.ref, source.ref, f"i64 {size.ref}", "i1 false")
        self.code.cost += size.high // 256
        self.code.forget(self.region)

    def clear(self, size: int) -> None:
        self.code.procedure("memset.p0.i64", self.ref, "i8 0", f"i64 {size}", "i1 false")
        self.code.forget(self.region)


class MutableNum:
    """A number that changes, within bounds that hold throughout."""

    def __init__(self, initial: Num, low: int = NUMBER.low, high: int = NUMBER.high) -> None:
        self._address = initial.code.scratch(NUMBER.size)
        self._format = Scalar(low, high)
        self.set(initial)

    def get(self) -> Num:
        return self._address.number(self._format)

    def set(self, value: Num | int) -> None:
        self._address.set_number(value)


class MutableWord:
    """A string of bits that changes, of which only those in `maybe` are ever set."""

    def __init__(self, initial: Word, maybe: int = -1) -> None:
        self._address = initial.code.scratch(initial.width // 8)
        self._width = initial.width
        self._maybe = maybe
        self.set(initial)

    def get(self) -> Word:
        return self._address.word(self._width, self._maybe)

    def set(self, value: Word) -> None:
        self._address.set_word(value)


class Accumulator:
    """A sum, whose bounds follow from those of its terms and of the loops that add them."""

    def __init__(self, code: FunctionBuilder) -> None:
        self._code = code
        self._depth = len(code.trips)
        self._cell = MutableNum(code.num(0))
        self.low = self.high = 0

    def add(self, term: Num | int) -> Num:
        """Adds a term, and gives the sum before it."""
        term = self._code.num(term)
        times = self._code.repeats(self._depth)
        self.low += times * min(term.low, 0)
        self.high += times * max(term.high, 0)
        before = self._cell.get()
        self._cell.set(before + term)
        return before

    def get(self) -> Num:
        """The sum, once every term is in."""
        return self._cell.get().known(self.low, self.high)
