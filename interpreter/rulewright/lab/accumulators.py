"""Exact summaries of whole numbers. Adding them gives the same result in any order, and in bounded memory."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

Numbers = NDArray[Any]
"""Whole numbers: 64-bit ones, bools, or Python's own where those would overflow."""

MAX_BINS = 256


class Moments(NamedTuple):
    """The sums for a ratio, to which each game adds `x` above and `y` below. `games` counts those whose `y` is not 0.

    Games are independent of one another, while the seats and the decisions of one game are not. So every statistic is
    the ratio of these two sums, and its variance is taken from whole games.
    """

    games: int = 0
    x: int = 0
    y: int = 0
    xx: int = 0
    xy: int = 0
    yy: int = 0

    def plus(self, other: Moments) -> Moments:
        return Moments(*map(operator.add, self, other))

    @staticmethod
    def out_of(y: int, games: int, x: int, xx: int) -> Moments:
        """The moments of games that all have the same `y`."""
        return Moments(games, x, games * y, xx, x * y, games * y * y)


def moments(x: Numbers, y: Numbers | int = 1, repeats: Numbers | None = None) -> list[Moments]:
    """The moments of each row of `x`, which has a column a game. `repeats` tells how many games each stands for."""
    games = x.shape[1] if repeats is None else int(repeats.sum())
    if not x.size:
        return [Moments()] * len(x)
    largest = max(int(x.max()), -int(x.min()), 1 if isinstance(y, int) else int(y.max()))
    exact = np.int64 if largest**2 * games < 2**63 else object
    x = x.astype(exact, copy=False)

    def totals(*factors: Numbers) -> list[int]:
        if repeats is not None:
            factors += (np.broadcast_to(repeats.astype(exact), x.shape),)
        if exact is object:
            return reduce(operator.mul, factors).sum(axis=1).tolist()  # type: ignore[no-any-return]
        return np.einsum(",".join(["ij"] * len(factors)) + "->i", *factors).tolist()  # type: ignore[no-any-return]

    if isinstance(y, int):
        return [Moments.out_of(y, games, *sums) for sums in zip(totals(x), totals(x, x), strict=True)]
    y = np.broadcast_to(y.astype(exact, copy=False), x.shape)
    counted = totals((y != 0).astype(exact))
    return list(map(Moments, counted, totals(x), totals(y), totals(x, x), totals(x, y), totals(y, y)))


def moments_by_key(keys: Numbers, games: Numbers, x: Numbers, y: Numbers) -> dict[int, Moments]:
    """The moments of each key, from entries that each add a small `x` and `y` to one key in one game."""
    width = int(games.max(initial=0)) + 1
    cells, cell = np.unique(keys * width + games, return_inverse=True)
    found, row = np.unique(cells // width, return_inverse=True)
    x, y = np.bincount(cell, x), np.bincount(cell, y)
    sums = (np.bincount(row, each).astype(np.int64).tolist() for each in (y != 0, x, y, x * x, x * y, y * y))
    return dict(zip(found.tolist(), map(Moments, *sums), strict=True))


@frozen
class Histogram:
    """Counts of values, each in bin `value >> shift`. The shift depends only on the lowest and the highest value."""

    lowest: int
    highest: int
    counts: Mapping[int, int]

    @property
    def shift(self) -> int:
        return _shift(self.lowest, self.highest)

    @staticmethod
    def of(values: Numbers) -> Histogram:
        lowest, highest = int(values.min()), int(values.max())
        shift = _shift(lowest, highest)
        # Most values are small enough to count as they are.
        first = 0 if 0 <= lowest <= highest < MAX_BINS else lowest >> shift
        bins = values >> shift if shift else values
        counts = np.bincount((bins - first if first else bins).ravel())
        return Histogram(lowest, highest, {first + at: count for at, count in enumerate(counts.tolist()) if count})

    def exact_moments(self) -> Moments | None:
        """The moments of the values, if no two share a bin."""
        games, x, xx = (sum(value**power * count for value, count in self.counts.items()) for power in range(3))
        return None if self.shift else Moments.out_of(1, games, x, xx)

    def plus(self, other: Histogram) -> Histogram:
        lowest, highest = min(self.lowest, other.lowest), max(self.highest, other.highest)
        shift = _shift(lowest, highest)
        return Histogram(lowest, highest, dict(self.binned(shift) + other.binned(shift)))

    def binned(self, shift: int) -> Counter[int]:
        """The counts for a shift that is no less than its own."""
        counts, further = Counter[int](), shift - self.shift
        if not further:
            return Counter(self.counts)
        for at, count in self.counts.items():
            counts[at >> further] += count
        return counts


def _shift(lowest: int, highest: int) -> int:
    return next(shift for shift in range(65) if (highest >> shift) - (lowest >> shift) < MAX_BINS)
