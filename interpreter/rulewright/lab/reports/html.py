"""Draws a report as one HTML file, with nothing to fetch. Charts are laid out in hundredths of their size."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from rulewright.diagnostics import printable
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.formatting import figure, with_bounds
from rulewright.lab.reports.report import BarChart, HistogramChart, Report, ScatterChart, all_rows
from rulewright.render.text.templates import environment

_MAX_COLUMNS = 32


class Scale(NamedTuple):
    """An axis of a chart, from the value at its left or top to that at its right or bottom, with some values marked."""

    start: float
    end: float
    marked: Sequence[float]
    is_share: bool = False

    def at(self, value: float) -> float:
        return round(min(100, max(0, 100 * (value - self.start) / (self.end - self.start))), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.at(each), f"{100 * each:.6g}%" if self.is_share else f"{each:,.10g}") for each in self.marked]


class Dot(NamedTuple):
    x: float
    y: float
    estimate: Estimate
    label: str
    tip: str


def report_html(report: Report, footer: str) -> str:
    functions = (all_rows, bar_scale, draw_scatter, draw_histogram, figure, with_bounds)
    template = environment(__package__).get_template("report.html")
    return printable(template.render({each.__name__: each for each in functions}, report=report, footer=footer))


def _round_step(span: float, steps: int) -> float:
    rough = span / steps
    power = 10.0 ** math.floor(math.log10(rough))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))


def _axis(low: float, high: float, steps: int) -> list[float]:
    """Round values that reach from `low` to `high`."""
    high = high if high > low else low + 1
    step = _round_step(high - low, steps)
    return [at * step for at in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _whole_numbers(left: float, right: float, step: int) -> Scale:
    return Scale(left, right, range(math.ceil(left / step) * step, math.ceil(right), step))


def _shares_upward(low: float, high: float, steps: int) -> Scale:
    levels = _axis(low, high, steps)
    return Scale(levels[-1], levels[0], levels, True)


def bar_scale(plot: BarChart) -> Scale:
    figures = [each for _, estimates in plot.rows for estimate in estimates for each in estimate or ()]
    figures = [0, plot.even or 0, *filter(math.isfinite, figures)]
    negative = any(estimate and estimate.value < 0 for _, estimates in plot.rows for estimate in estimates)
    axis = _axis(min(figures) if negative else 0, max(figures), 5)
    return Scale(axis[0], axis[-1], axis, plot.is_share)


def draw_scatter(plot: ScatterChart) -> tuple[list[Dot], Scale, Scale]:
    """Lays points out. Those at one place across stand side by side, and one is named only where there is room."""
    costs, figures = [x for _, x, _ in plot.points], [0, *(each for _, _, estimate in plot.points for each in estimate)]
    step = max(1, round(_round_step(max(costs) - min(costs) + 1, 8)))
    across = _whole_numbers(min(costs) - step / 2, max(costs) + step, step)
    down = _shares_upward(min(figures), max(figures), 5)
    dots: list[Dot] = []
    usual = median(estimate.value for _, _, estimate in plot.points)
    for name, cost, estimate in sorted(plot.points, key=lambda point: -abs(point[2].value - usual)):
        x, y = across.at(cost), down.at(estimate.value)
        x -= min(4, 1.0 * sum(abs(x - each.x) < 4.5 and abs(y - each.y) < 3 for each in dots))
        crowded = any(each.label and abs(x - each.x) < 14 and abs(y - each.y) < 5 for each in dots)
        dots.append(Dot(x, y, estimate, "" if crowded else name, f"{name}: {with_bounds(estimate, True)}"))
    return dots, across, down


def draw_histogram(plot: HistogramChart) -> tuple[list[tuple[int, str]], Scale, Scale]:
    """The points of a polygon for each series that has any, and the two axes."""
    present = {series: histogram for series, histogram in enumerate(plot.histograms) if histogram}
    lowest, highest = min(h.lowest for h in present.values()), max(h.highest for h in present.values())
    shift = max(histogram.shift for histogram in present.values())
    while (highest >> shift) - (lowest >> shift) >= _MAX_COLUMNS:
        shift += 1
    columns = range(lowest >> shift, (highest >> shift) + 1)
    counts: dict[int, Counter[int]] = {series: histogram.binned(shift) for series, histogram in present.items()}
    down = _shares_upward(0, max(max(each.values()) / each.total() for each in counts.values()), 4)
    # A value stands in the middle of its unit, and there is room for one more column on either side.
    left, right = ((columns.start - 1) << shift) - 0.5, ((columns.stop + 1) << shift) - 0.5
    across = _whole_numbers(left, right, max(1, round(_round_step(right - left, 6))))
    outlines = []
    for series, each in counts.items():
        total = each.total()
        tops = [(across.at((at + side << shift) - 0.5), down.at(each[at] / total)) for at in columns for side in (0, 1)]
        outlines.append((series, " ".join(f"{x},{y}" for x, y in [(tops[0][0], 100), *tops, (tops[-1][0], 100)])))
    return outlines, across, down
