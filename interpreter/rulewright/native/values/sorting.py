"""Sorting in generated code."""

from collections.abc import Sequence

from rulewright.native.formats import NUMBER
from rulewright.native.ir.memory import Address, MutableNum
from rulewright.native.ir.numbers import Num

_MAX_INSERTION_SORT = 32


def precedes(left: Sequence[Num], right: Sequence[Num]) -> Num:
    """Compares as Python does tuples of one length, which is not 0."""
    result = left[-1] < right[-1]
    for a, b in reversed(list(zip(left[:-1], right[:-1], strict=True))):
        result = (a < b) | (a.eq(b) & result)
    return result


def sort_rows(start: Address, length: Num, width: int) -> None:
    """Shell's sort, lowest first, of rows of so many 64-bit numbers."""
    code, longest = start.code, length.high

    def read(row: Num) -> list[Num]:
        return [start.at(row, width * NUMBER.size).at(column, NUMBER.size).number() for column in range(width)]

    def write(row: Num, numbers: Sequence[Num]) -> None:
        for column, number in enumerate(numbers):
            start.at(row, width * NUMBER.size).at(column, NUMBER.size).set_number(number)

    def insertion_sort(gap: Num) -> None:
        for row in code.count(gap, length):
            moving, hole = read(row), MutableNum(row, 0, longest)
            with code.loop(longest) as placed:
                earlier = hole.get() - gap
                code.jump_if(earlier < 0, placed)
                other = read(earlier)
                code.jump_if(~precedes(moving, other), placed)
                write(hole.get(), other)
                hole.set(earlier)
            write(hole.get(), moving)

    if longest <= _MAX_INSERTION_SORT:
        insertion_sort(code.num(1))
        return
    gaps = MutableNum(length, 0, longest)
    with code.loop(longest.bit_length()) as done:
        gap = (gaps.get() + 1) // 3
        insertion_sort(gap.max(1))
        code.jump_if(gap <= 1, done)
        gaps.set(gap)
