"""Whole numbers and conditions in generated code. Each carries its bounds, so much is decided while generating."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rulewright.native.ir.builder import FunctionBuilder

Bounds = tuple[int, int]

ANY: Bounds = (-(2**63), 2**63 - 1)


def hull(values: Iterable[int]) -> Bounds:
    ordered = sorted(values)
    return ordered[0], ordered[-1]


class Num:
    """A 64-bit number, or a condition: a single bit that counts as 0 or 1."""

    __slots__ = ("_bounds", "code", "is_bit", "name", "relation")

    def __init__(self, code: FunctionBuilder, name: str, bounds: Bounds, is_bit: bool = False) -> None:
        self.code = code
        self.name = name
        self.is_bit = is_bit
        self.relation: tuple[str, Num, Num] | None = None
        self._bounds = bounds

    @property
    def bounds(self) -> Bounds:
        """The lowest and highest value, given the branches taken to get here."""
        low, high = self._bounds
        if learnt := self.code.ranges.get(self.name):
            low, high = max(low, learnt[0]), min(high, learnt[1])
        return low, max(low, high)

    @property
    def low(self) -> int:
        return self.bounds[0]

    @property
    def high(self) -> int:
        return self.bounds[1]

    @property
    def constant(self) -> int | None:
        low, high = self.bounds
        return low if low == high else None

    @property
    def ref(self) -> str:
        """The operand as an `i64`."""
        if (constant := self.constant) is not None:
            return str(constant)
        return self.code.pure(f"zext i1 {self.name} to i64") if self.is_bit else self.name

    @property
    def flag(self) -> str:
        """The operand as an `i1`."""
        bit = self.truth
        return bit.name if bit.constant is None else ("false", "true")[bit.constant]

    @property
    def truth(self) -> Num:
        return self if self.is_bit else self.ne(0)

    def __bool__(self) -> bool:
        raise TypeError("a number in generated code has no truth value while generating")

    def known(self, low: int, high: int) -> Num:
        """The same number, which the caller knows to lie within these bounds."""
        narrowed = Num(self.code, self.name, (max(low, self.low), min(high, self.high)), self.is_bit)
        narrowed.relation = self.relation
        return narrowed

    def _arithmetic(self, opcode: str, other: Num, bounds: Bounds) -> Num:
        if bounds[0] < ANY[0] or bounds[1] > ANY[1]:
            bounds = ANY
        elif bounds[0] == bounds[1]:
            return self.code.num(bounds[0])
        elif opcode in ("add", "sub", "mul"):
            opcode += " nsw"
        return Num(self.code, self.code.pure(f"{opcode} i64 {self.ref}, {other.ref}"), bounds)

    def __add__(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        if 0 in (self.constant, other.constant):
            return self if other.constant == 0 else other
        return self._arithmetic("add", other, (self.low + other.low, self.high + other.high))

    def __sub__(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        if other.constant == 0:
            return self
        return self._arithmetic("sub", other, (self.low - other.high, self.high - other.low))

    def __neg__(self) -> Num:
        return self.code.num(0) - self

    def __mul__(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        if other.constant == 1:
            return self
        return self._arithmetic("mul", other, hull(a * b for a in self.bounds for b in other.bounds))

    def __floordiv__(self, operand: Num | int) -> Num:
        """Divides, rounding down. The divisor must not be zero."""
        other = self.code.num(operand)
        divisors = [b for b in (*other.bounds, -1, 1) if b and other.low <= b <= other.high] or [1]
        bounds = hull(a // b for a in self.bounds for b in divisors)
        if self.low >= 0 and other.low > 0:
            return self._arithmetic("udiv", other, bounds)
        return self._arithmetic("sdiv", other, ANY).__sub__(self._rounded_up(other)).known(*bounds)

    def __mod__(self, operand: Num | int) -> Num:
        """The remainder, which has the sign of the divisor. That must not be zero."""
        other = self.code.num(operand)
        if self.low >= 0 and other.low > 0:
            return self if self.high < other.low else self._arithmetic("urem", other, (0, other.high - 1))
        rest = self._arithmetic("srem", other, ANY) + self._rounded_up(other).select(other, 0)
        return rest.known(min(other.low + 1, 0), max(other.high - 1, 0))

    def _rounded_up(self, divisor: Num) -> Num:
        """Whether the machine's division, which rounds towards zero, gives too much."""
        rest = self._arithmetic("srem", divisor, ANY)
        return rest.ne(0) & (rest < 0).ne(divisor < 0)

    def __rshift__(self, places: int) -> Num:
        return self._arithmetic("ashr", self.code.num(places), (self.low >> places, self.high >> places))

    def low_bits(self, count: int) -> Num:
        mask = (1 << count) - 1
        if self.low >= 0 and self.high <= mask:
            return self
        return self._arithmetic("and", self.code.num(mask), (0, mask))

    def min(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        return (self <= other).select(self, other).known(ANY[0], min(self.high, other.high))

    def max(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        return (self >= other).select(self, other).known(max(self.low, other.low), ANY[1])

    def _compare(self, predicate: str, other: Num, always: bool, never: bool) -> Num:
        if always or never:
            return self.code.num(int(always))
        result = Num(self.code, self.code.pure(f"icmp {predicate} i64 {self.ref}, {other.ref}"), (0, 1), True)
        result.relation = (predicate, self, other)
        return result

    def eq(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        same = self.name == other.name or (self.constant is not None and self.constant == other.constant)
        return self._compare("eq", other, same, self.high < other.low or other.high < self.low)

    def ne(self, operand: Num | int) -> Num:
        return ~self.eq(operand)

    def __lt__(self, operand: Num | int) -> Num:
        other = self.code.num(operand)
        return self._compare("slt", other, self.high < other.low, self.low >= other.high)

    def __gt__(self, operand: Num | int) -> Num:
        return self.code.num(operand) < self

    def __le__(self, operand: Num | int) -> Num:
        return ~(self > operand)

    def __ge__(self, operand: Num | int) -> Num:
        return ~(self < operand)

    def within(self, low: Num | int, high: Num | int) -> Num:
        return (self >= low) & (self <= high)

    def __invert__(self) -> Num:
        if self.constant is not None:
            return self.code.num(int(not self.constant))
        if not self.is_bit:
            return self.eq(0)
        if self.relation and self.relation[0] == "not":
            return self.relation[1]
        result = Num(self.code, self.code.pure(f"xor i1 {self.name}, true"), (0, 1), True)
        result.relation = ("not", self, self)
        return result

    def __and__(self, other: Num) -> Num:
        return self._logic("and", other, deciding=0)

    def __or__(self, other: Num) -> Num:
        return self._logic("or", other, deciding=1)

    def _logic(self, opcode: str, operand: Num, deciding: int) -> Num:
        left, right = self.truth, operand.truth
        for one, other in ((left, right), (right, left)):
            if one.constant is not None:
                return one if one.constant == deciding else other
        # As a select, so that the right side may be undefined where the left side decides.
        arms = f"i1 true, i1 {right.flag}" if deciding else f"i1 {right.flag}, i1 false"
        result = Num(self.code, self.code.pure(f"select i1 {left.flag}, {arms}"), (0, 1), True)
        result.relation = (opcode, left, right)
        return result

    def select(self, then: Num | int, otherwise: Num | int) -> Num:
        yes, no = self.code.num(then), self.code.num(otherwise)
        if (constant := self.truth.constant) is not None:
            return yes if constant else no
        name = self.code.pure(f"select i1 {self.flag}, i64 {yes.ref}, i64 {no.ref}")
        return Num(self.code, name, hull((*yes.bounds, *no.bounds)))

    def learn(self, holds: bool) -> None:
        """Narrows the bounds of what this condition compares, from here on."""
        self._restrict(int(holds), int(holds))
        match self.relation:
            case ("not", inner, _):
                inner.learn(not holds)
            case ("and" | "or" as opcode, left, right) if holds == (opcode == "and"):
                left.learn(holds)
                right.learn(holds)
            case ("slt", left, right):
                smaller, larger, gap = (left, right, 1) if holds else (right, left, 0)
                smaller._restrict(ANY[0], larger.high - gap)
                larger._restrict(smaller.low + gap, ANY[1])
            case ("eq", left, right):
                for one, other in ((left, right), (right, left)):
                    if holds:
                        one._restrict(*other.bounds)
                    elif (excluded := other.constant) is not None:
                        one._restrict(one.low + (one.low == excluded), one.high - (one.high == excluded))

    def _restrict(self, low: int, high: int) -> None:
        if self.constant is None:
            self.code.ranges[self.name] = (max(low, self.low), min(high, self.high))
