"""Draws a page as one HTML file, with nothing to fetch. Charts are laid out in hundredths of their width and height."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from rulewright.diagnostics import printable
from rulewright.lab.reports.formatting import figure, with_bounds
from rulewright.lab.reports.page import BarChart, HistogramChart, Page, ScatterChart, all_rows
from rulewright.render.templates import environment

_MAX_COLUMNS = 32


class Tick(NamedTuple):
    at: float
    text: str


class Bar(NamedTuple):
    series: int
    start: float
    width: float
    low: float
    high: float
    figure: str
    tip: str


class BarsDrawing(NamedTuple):
    rows: Sequence[tuple[str, Sequence[Bar]]]
    ticks: Sequence[Tick]
    even: float | None


class HistogramDrawing(NamedTuple):
    """A histogram, laid out. `outlines` holds the points of a polygon for each series that has any."""

    outlines: Sequence[tuple[int, str]]
    ticks: Sequence[Tick]
    levels: Sequence[Tick]


class Dot(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    label: str
    tip: str


class ScatterDrawing(NamedTuple):
    dots: Sequence[Dot]
    ticks: Sequence[Tick]
    levels: Sequence[Tick]


def page_html(page: Page, footer: str) -> str:
    template = environment(__package__).get_template("report.html")
    return printable(
        template.render(
            page=page,
            footer=footer,
            all_rows=all_rows,
            draw_bars=draw_bars,
            draw_scatter=draw_scatter,
            draw_histogram=draw_histogram,
        )
    )


def _round_step(span: float, steps: int) -> float:
    rough = span / steps
    power = 10.0 ** math.floor(math.log10(rough))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))


def _axis(low: float, high: float, steps: int) -> list[float]:
    """Round values that reach from `low` to `high`."""
    high = high if high > low else low + 1
    step = _round_step(high - low, steps)
    return [at * step for at in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _short(value: float, is_share: bool = False) -> str:
    return f"{100 * value:.6g}%" if is_share else f"{value:,.10g}"


def draw_bars(plot: BarChart) -> BarsDrawing:
    figures = [each for _, estimates in plot.rows for estimate in estimates for each in estimate or ()]
    figures = [0, plot.even or 0, *filter(math.isfinite, figures)]
    negative = any(estimate and estimate.value < 0 for _, estimates in plot.rows for estimate in estimates)
    axis = _axis(min(figures) if negative else 0, max(figures), 5)

    def at(value: float) -> float:
        return round(min(100, max(0, 100 * (value - axis[0]) / (axis[-1] - axis[0]))), 2)

    rows = [
        (
            label,
            [
                Bar(
                    series,
                    at(min(each.value, 0)),
                    round(abs(at(each.value) - at(0)), 2),
                    at(each.low),
                    at(each.high),
                    figure(each.value, plot.is_share),
                    with_bounds(each, plot.is_share),
                )
                for series, each in enumerate(estimates)
                if each
            ],
        )
        for label, estimates in plot.rows
    ]
    ticks = [Tick(at(value), _short(value, plot.is_share)) for value in axis]
    return BarsDrawing(rows, ticks, None if plot.even is None else at(plot.even))


def draw_scatter(plot: ScatterChart) -> ScatterDrawing:
    """Lays points out. Those at one place across stand side by side, and one is named only where there is room."""
    costs, figures = [x for _, x, _ in plot.points], [0, *(each for _, _, estimate in plot.points for each in estimate)]
    step = max(1, round(_round_step(max(costs) - min(costs) + 1, 8)))
    left, right, levels = min(costs) - step / 2, max(costs) + step, _axis(min(figures), max(figures), 5)

    def across(value: float) -> float:
        return round(100 * (value - left) / (right - left), 2)

    def down(value: float) -> float:
        return round(100 * (levels[-1] - value) / (levels[-1] - levels[0]), 2)

    dots: list[Dot] = []
    usual = median(estimate.value for _, _, estimate in plot.points)
    for name, cost, estimate in sorted(plot.points, key=lambda point: -abs(point[2].value - usual)):
        x, y = across(cost), down(estimate.value)
        x -= min(4, 1.0 * sum(abs(x - each.x) < 4.5 and abs(y - each.y) < 3 for each in dots))
        crowded = any(each.label and abs(x - each.x) < 14 and abs(y - each.y) < 5 for each in dots)
        tip = f"{name}: {with_bounds(estimate, True)}"
        dots.append(Dot(x, y, down(estimate.low), down(estimate.high), "" if crowded else name, tip))
    ticks = [
        Tick(across(value), _short(value)) for value in range(math.ceil(left / step) * step, math.ceil(right), step)
    ]
    return ScatterDrawing(dots, ticks, [Tick(down(level), _short(level, True)) for level in levels])


def draw_histogram(plot: HistogramChart) -> HistogramDrawing:
    present = {series: histogram for series, histogram in enumerate(plot.histograms) if histogram}
    lowest, highest = min(h.lowest for h in present.values()), max(h.highest for h in present.values())
    shift = max(histogram.shift for histogram in present.values())
    while (highest >> shift) - (lowest >> shift) >= _MAX_COLUMNS:
        shift += 1
    columns = range(lowest >> shift, (highest >> shift) + 1)
    counts: dict[int, Counter[int]] = {series: histogram.binned(shift) for series, histogram in present.items()}
    levels = _axis(0, max(max(each.values()) / each.total() for each in counts.values()), 4)
    # A value stands in the middle of its unit, and there is room for one more column on either side.
    left, right = ((columns.start - 1) << shift) - 0.5, ((columns.stop + 1) << shift) - 0.5

    def across(value: float) -> float:
        return round(100 * (value - left) / (right - left), 2)

    def down(share: float) -> float:
        return round(100 - 100 * share / levels[-1], 2)

    outlines = []
    for series, each in counts.items():
        total = each.total()
        tops = [(across((at + side << shift) - 0.5), down(each[at] / total)) for at in columns for side in (0, 1)]
        outlines.append((series, " ".join(f"{x},{y}" for x, y in [(tops[0][0], 100), *tops, (tops[-1][0], 100)])))
    step = max(1, round(_round_step(right - left, 6)))
    ticks = [
        Tick(across(value), _short(value)) for value in range(math.ceil(left / step) * step, math.ceil(right), step)
    ]
    return HistogramDrawing(outlines, ticks, [Tick(down(level), _short(level, True)) for level in levels])
