"""Confidence intervals. They use only SciPy's special functions, which are quick to import."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from rulewright.lab.accumulators import Moments

RISK = 0.05
"""The chance that an interval misses the truth."""


class Estimate(NamedTuple):
    """A value and its confidence interval. The bounds are infinite where one game is all there is to go by."""

    value: float
    low: float
    high: float

    def excludes(self, value: float) -> bool:
        return not self.low <= value <= self.high

    def widened(self, below: float, above: float) -> Estimate:
        return Estimate(self.value, self.low - below, self.high + above)


def share(sums: Moments, risk: float = RISK) -> Estimate | None:
    """The Clopper-Pearson interval, for as many independent trials as the games are worth (Korn and Graubard, 1998).

    Where each game is one yes or no, that is the number of games, and this is the exact binomial interval.
    """
    from scipy.special import betaincinv

    if not sums.y:
        return None
    ratio, typical = Fraction(sums.x, sums.y), Fraction(sums.yy, sums.y)
    # One imagined game that went all one way keeps a small or uniform sample from passing for a certainty.
    design_effect = (_squared_residuals(sums) + typical**2) / (sums.y * ratio * (1 - ratio) + typical)
    trials = sums.y / design_effect
    hits, misses = float(trials * ratio), float(trials * (1 - ratio))
    low = float(betaincinv(hits, misses + 1, risk / 2)) if hits else 0.0
    high = 1 - float(betaincinv(misses, hits + 1, risk / 2)) if misses else 1.0
    return Estimate(float(ratio), min(low, float(ratio)), max(high, float(ratio)))


def mean(sums: Moments, risk: float = RISK) -> Estimate | None:
    """Student's interval, with the variance of a ratio taken from its residuals."""
    from scipy.special import stdtrit

    if not sums.y:
        return None
    value = sums.x / sums.y
    if sums.games < 2:
        return Estimate(value, -math.inf, math.inf)
    # Games that all agree do not prove that none differs, so allow for one that is out by 1.
    least = Fraction(sums.yy, sums.y) ** 2
    variance = max(_squared_residuals(sums), least) * Fraction(sums.games, sums.games - 1) / sums.y**2
    reach = -float(stdtrit(sums.games - 1, risk / 2)) * math.sqrt(variance)
    return Estimate(value, value - reach, value + reach)


def difference(before: Estimate, after: Estimate) -> Estimate:
    """Newcombe's interval for `after - before`, at the same risk as theirs. They must come from independent games."""
    change = after.value - before.value
    below = math.hypot(after.value - after.low, before.high - before.value)
    above = math.hypot(after.high - after.value, before.value - before.low)
    return Estimate(change, change - below, change + above)


def paired_difference(pairs: Sequence[tuple[Moments, Moments]], risk: float = RISK) -> Estimate:
    """Student's interval for the change in a ratio, from blocks of games that two versions played on the same seeds.

    Blocks are independent, so the variance is that of their differences, which is small as far as the pairing works.
    Blocks that all agree do not prove that no game differs, so it also allows for as many as could have been missed.
    """
    from scipy.special import stdtrit

    (before_x, before_y), (after_x, after_y) = (
        (sum(each.x for each in side), sum(each.y for each in side)) for side in zip(*pairs, strict=True)
    )
    before, after = before_x / before_y, after_x / after_y
    residuals = [(new.x - after * new.y) / after_y - (old.x - before * old.y) / before_y for old, new in pairs]
    variance = math.fsum(each**2 for each in residuals) * len(pairs) / (len(pairs) - 1)
    games = min(sum(each.games for each in side) for side in zip(*pairs, strict=True))
    reach = math.hypot(-float(stdtrit(len(pairs) - 1, risk / 2)) * math.sqrt(variance), math.log(2 / risk) / games)
    return Estimate(after - before, after - before - reach, after - before + reach)


def effect(sums: Moments, whole: int, risk: float = RISK) -> Estimate | None:
    """Student's interval for the difference between the two arms of some trials, from the signed sum of their wins.

    It allows for as many odd trials as could have been missed. A win is counted as `whole` parts.
    """
    if not (half := mean(sums, risk)):
        return None
    value = 2 * half.value / whole
    reach = math.hypot(2 * (half.high - half.value) / whole, math.log(2 / risk) / sums.games)
    return Estimate(value, value - reach, value + reach)


def deviation(sums: Moments) -> float:
    """The standard deviation of one game's figure."""
    return math.sqrt(_squared_residuals(sums) / sums.yy) if sums.yy else 0


def _squared_residuals(sums: Moments) -> Fraction:
    ratio = Fraction(sums.x, sums.y)
    return sums.xx - 2 * ratio * sums.xy + ratio**2 * sums.yy
