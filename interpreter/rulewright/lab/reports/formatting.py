"""Figures and their intervals, as people write them."""

import math

from attrs import evolve

from rulewright.lab.intervals import Estimate
from rulewright.lab.statistics import Statistic
from rulewright.render.text.document import TableCell

NO_FIGURE = "-"
_DECIMALS = 6


def _places(value: float, is_share: bool) -> int:
    """How many decimal places to write. A share that is nearly none or nearly all is not rounded to it."""
    if not is_share:
        return 2 if abs(value) < 10 else 1 if abs(value) < 1000 else 0
    gap = 100 * min(abs(value), abs(1 - value))
    return max(1, min(6, -math.floor(math.log10(gap) + 1e-6))) if gap else 1


def _digits(value: float, places: int, is_share: bool, sign: str = "z") -> str:
    """Writes a number. With the sign "+", a bound just below 0 keeps its minus, to show that the interval holds 0."""
    return f"{value * 100 if is_share else value:{sign},.{places}f}"


def figure(value: float, is_share: bool) -> str:
    return _digits(value, _places(value, is_share), is_share) + "%" * is_share


def bounds(estimate: Estimate, is_share: bool) -> str:
    if math.isinf(estimate.low):
        return "one game"
    places = _places(estimate.value, is_share)
    return f"{_digits(estimate.low, places, is_share)} to {_digits(estimate.high, places, is_share)}"


def with_bounds(estimate: Estimate, is_share: bool) -> str:
    return f"{figure(estimate.value, is_share)} ({bounds(estimate, is_share)})"


def possible(effect: Estimate) -> Estimate:
    """An effect without what lies beyond 100 points, as Student's interval can after few games."""
    return Estimate(*(min(1.0, max(-1.0, each)) for each in effect))


def change_of(change: Estimate, is_share: bool) -> tuple[str, str]:
    """The change and its bounds. That of a share is in percentage points."""
    if math.isinf(change.low):
        return _digits(change.value, 1, is_share, "+"), "one game"
    places = 1 if is_share else _places(max(-change.low, change.high), False)
    nearest = min(map(abs, change)) * (100 if is_share else 1)
    while change.excludes(0) and places < 6 and not round(nearest, places):
        places += 1  # A sure change must not seem to reach 0.
    value, low, high = (_digits(each, places, is_share, "+") for each in change)
    return value, f"{low} to {high}"


def change_with_bounds(change: Estimate, is_share: bool, unit: str = "") -> str:
    value, interval = change_of(change, is_share)
    return f"{value}{unit} ({interval})"


def estimate_cell(estimate: Estimate | None, is_share: bool) -> TableCell:
    return TableCell(figure(estimate.value, is_share), bounds(estimate, is_share)) if estimate else TableCell(NO_FIGURE)


def marked(cell: TableCell, stands_out: bool, is_sure: bool) -> TableCell:
    """A cell that stands out is marked if that is sure, and else gets a question mark."""
    return evolve(cell, text=cell.text + "?" * (stands_out and not is_sure), marked=stands_out and is_sure)


def lead_mark(is_sure: bool) -> str:
    return "A * marks a sure lead." if is_sure else "A ? marks a lead that is significant."


def cell_of(statistic: Statistic) -> TableCell:
    return estimate_cell(statistic.estimate(), statistic.is_share)


def estimate_json(estimate: Estimate | None, name: str = "value") -> dict[str, float | None]:
    if estimate is None:
        return dict.fromkeys((name, "low", "high"))
    # The last digits of a bound differ between versions of SciPy. Rounding must not move one past its value.
    value, low, high = estimate
    numbers = (value, min(round(low, _DECIMALS), value), max(round(high, _DECIMALS), value))
    return {
        key: each if math.isfinite(each) else None for key, each in zip((name, "low", "high"), numbers, strict=True)
    }
