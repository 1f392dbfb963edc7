"""Arrays of 32-bit floats for kernels, as plain Python runs them. `arrays` writes the same operations as vector code.

Each product and sum is rounded by itself, in a fixed order, so the two give the same bits on every processor.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, overload

LANES = 16
_LARGE = 1e38


class Floats:
    """So many zeros at first. A slice, such as a matrix's row, is a view: it shares its numbers and costs nothing.

    The arrays in one operation must be equally long, and a number that is given is first rounded to 32 bits.
    """

    def __init__(self, length: int) -> None:
        import numpy as np  # It is slow to import.

        room = np.zeros(length + LANES, np.float32)  # Vectors load fastest from a multiple of their size.
        self.numbers: Any = room[-(room.ctypes.data // room.itemsize) % LANES :][:length]

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, at: int) -> float: ...
    @overload
    def __getitem__(self, at: slice) -> Floats: ...
    def __getitem__(self, at: int | slice) -> float | Floats:
        if not isinstance(at, slice):
            return float(self.numbers[int(at)])
        if not 0 <= (at.start or 0) <= (len(self) if at.stop is None else at.stop) <= len(self):
            raise IndexError("a slice must lie within its array")
        view = Floats.__new__(Floats)
        view.numbers = self.numbers[at]
        return view

    def __setitem__(self, at: int, number: float) -> None:
        if abs(number) < _LARGE:  # Much quicker.
            self.numbers[int(at)] = number
            return
        with self._with(number) as (_, a, x):
            a[int(at)] = x

    def fill(self, number: float) -> None:
        with self._with(number) as (_, a, x):
            a[:] = x

    def copy_from(self, other: Floats) -> None:
        with self._with(other) as (_, a, b):
            a[:] = b

    def scale(self, factor: float) -> None:
        with self._with(factor) as (_, a, x):
            a[:] = a * x

    def add_scaled(self, other: Floats, factor: float) -> None:
        with self._with(other, factor) as (_, a, b, x):
            a[:] = a + b * x

    def keep_where_positive(self, gate: Floats) -> None:
        """Makes the others 0. With itself as the gate this is a rectifier, and with a rectifier's output, its slope."""
        with self._with(gate) as (np, a, b):
            a[:] = np.where(b > 0, a, 0)

    def dot(self, other: Floats) -> float:
        """The sum of products. Each of `LANES` sums takes every `LANES`th in turn; then halves are added together."""
        with self._with(other) as (np, a, b):
            sums = np.add.accumulate(np.pad(a * b, (LANES, -len(a) % LANES)).reshape(-1, LANES))[-1]
            while len(sums) > 1:
                sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
        return float(sums[0])

    def add_rows(self, matrix: Floats, pairs: Floats) -> None:
        """Adds a sparse vector times a matrix, whose rows are as long as this array: a multiple of `LANES`.

        The `pairs` are a row's number and its factor in turn.
        """
        with self._with() as (np, a):
            whole, rows, factors = self._rows(matrix, pairs)
            a[:] = np.add.accumulate(np.vstack([a, whole[rows] * factors]))[-1]

    def add_to_rows(self, matrix: Floats, pairs: Floats) -> None:
        """Adds this array to some rows of a matrix, times their factors: the slope of `add_rows`."""
        with self._with() as (np, a):
            whole, rows, factors = self._rows(matrix, pairs)
            np.add.at(whole, rows, a * factors)

    def _rows(self, matrix: Floats, pairs: Floats) -> tuple[Any, Any, Any]:
        if not (width := len(self)) or width % LANES or len(pairs) % 2:
            raise ValueError("the rows or the pairs are not whole")
        if ((rows := pairs.numbers[::2].astype(int)) < 0).any():
            raise IndexError("a row's number is negative")
        return matrix.numbers[: len(matrix) - len(matrix) % width].reshape(-1, width), rows, pairs.numbers[1::2, None]

    @contextmanager
    def _with(self, *operands: Floats | float) -> Iterator[list[Any]]:
        """Gives NumPy, and this array and the operands in its types. Overflow is no error, as in Python's floats."""
        import numpy as np

        if any(isinstance(each, Floats) and len(each) != len(self) for each in operands):
            raise ValueError("the arrays differ in length")
        with np.errstate(all="ignore"):
            yield [np, *(each.numbers if isinstance(each, Floats) else np.float32(each) for each in (self, *operands))]
