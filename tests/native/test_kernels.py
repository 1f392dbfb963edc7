"""A kernel gives the same results compiled as it does in Python."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulewright.bots.numbers import Rng, log, mix
from rulewright.native.kernels import scratch
from rulewright.native.kernels.heap import Heap
from rulewright.native.kernels.translate import translate


class Shape(ABC):
    scale: float

    @abstractmethod
    def sides(self) -> int: ...

    @property
    def perimeter(self) -> float:
        return self.sides() * self.scale


class Polygon(Shape):
    count: int

    def __init__(self, count: int, scale: float = 1.0) -> None:
        self.count, self.scale = count, scale

    def sides(self) -> int:
        return self.count


class Star(Polygon):
    def sides(self) -> int:
        return 2 * super().sides()


class Sums:
    kept: list[int]

    def __init__(self) -> None:
        self.kept = []

    def numbers(
        self, a: int, b: int
    ) -> tuple[int, int, float, int, int, float, int, int, bool, float, int, int, float]:
        return (
            a // b,
            a % b,
            a / b,
            abs(a) >> 2,
            min(a, b, 3),
            max(float(a), 0.5),
            -a & 255 ^ b,
            int(a / 7),
            0 < a < b,
            log(abs(a) + 0.001),
            mix(a, b) % 1000,
            Rng(a).below(abs(b)),
            Rng(b).uniform(),
        )

    def lists(self, items: list[int]) -> list[int]:
        at = -1
        found = [item * at for at, item in enumerate(items) if item % 2]
        for back in range(len(items) - 1, -1, -2):
            if items[back] == 3:
                break
            found.append(items[back])
        del found[9:]
        found.append(sum(item > 2 for item in items) + any(item == 4 for item in items) + at)
        found[0], found[-1] = found[-1], found[0]
        while len(found) > 7 and not all(item > 0 for item in found):
            found.pop()
        return found

    def shapes(self, stars: int) -> float:
        shapes: list[Shape | None] = [Polygon(3), None, Star(stars, scale=0.5)]
        total = 0.0
        for shape in shapes:
            total += shape.perimeter if shape else 0.25
        return total

    def churn(self, times: int) -> None:
        for number in range(times):
            with scratch():
                block = [number] * 100_000
                if number % 2:
                    continue
                self.kept.append(block[-1])

    def item(self, items: list[int] | None, at: int) -> int:
        return items[at] if items else 0


@pytest.fixture(scope="module")
def compiled():
    return Heap([Shape, Polygon, Star, Sums, Rng]).new(Sums)


@given(st.integers(-(10**9), 10**9), st.integers(-(10**7), 10**7).filter(bool))
def test_numbers(compiled, a, b):
    assert compiled.numbers(a, b) == Sums().numbers(a, b)


@given(st.lists(st.integers(-5, 5), max_size=30))
def test_lists(compiled, items):
    assert compiled.lists(items) == Sums().lists(items)


def test_methods_are_those_of_the_objects_own_class(compiled):
    assert compiled.shapes(5) == Sums().shapes(5) == 8.25


def test_scratch_memory_is_freed_and_a_growing_list_is_not(compiled):
    compiled.churn(2_000)  # More in all than the heap holds.
    assert compiled.kept == list(range(0, 2_000, 2))


def test_errors_are_pythons(compiled):
    assert (compiled.item([7], 0), compiled.item(None, 0), compiled.item([], 0)) == (7, 0, 0)
    with pytest.raises(IndexError):
        compiled.item([7], 1)
    with pytest.raises(ZeroDivisionError):
        compiled.numbers(1, 0)


@given(st.floats(1e-9, 1e9))
def test_the_logarithm_is_right(number):
    assert log(number) == pytest.approx(math.log(number), abs=1e-9)


class Span(NamedTuple):
    start: int
    stop: int
    open: bool = False

    @property
    def length(self) -> int:
        return self.stop - self.start

    def moved(self, by: int) -> Span:
        return self._replace(start=self.start + by, stop=self.stop + by)


class Entry(NamedTuple):
    span: Span
    weight: float
    marks: list[int]


NOWHERE = Span(-1, -1, True)


class Ledger:
    last: Entry
    spans: list[Span]

    def __init__(self, spans: list[Span]) -> None:
        self.last, self.spans = Entry(NOWHERE, 0.5, []), spans

    def shift(self, by: tuple[int, float], extra: Span) -> tuple[list[Entry], int]:
        before, (steps, weight) = self.last, by
        for _ in range(20):
            self.spans.append(extra := extra.moved(1))
        entries = [Entry(span.moved(steps), marks=[span.length], weight=weight) for span in self.spans]
        for at, ((start, stop, _), _weight, marks) in enumerate(entries):
            marks.append(at * start + stop + by[0])
        self.spans[0], self.spans[-1] = self.spans[-1], self.spans.pop()
        self.last = entries[1] if steps else Entry(Span(1, 2), by[-1], [])
        return entries, before.span.start + len([NOWHERE] * 3)


@given(st.lists(st.builds(Span, st.integers(-99, 99), st.integers(-99, 99), st.booleans())), st.integers(-2, 2))
def test_tuples_and_records_are_values(spans, steps):
    native, plain = Heap([Ledger]).new(Ledger, spans), Ledger(list(spans))
    for _ in range(2):
        assert repr(native.shift((steps, 1.5), Span(3, 4))) == repr(plain.shift((steps, 1.5), Span(3, 4)))
        assert (native.last, native.spans) == (plain.last, plain.spans)
    native.last = Entry(NOWHERE, 2.0, [1])
    assert native.last.marks == [1]


class Wrong:
    def text(self) -> int:
        return len("words")


class Narrowed:
    def half(self, number: int) -> int:
        number /= 2
        return number


@pytest.mark.parametrize(("cls", "says"), [(Wrong, r"text, line \d+: `'words'`"), (Narrowed, "float.*int.*is needed")])
def test_what_is_not_in_the_subset_is_refused_by_line(cls, says):
    with pytest.raises(TypeError, match=says):
        translate([cls])
