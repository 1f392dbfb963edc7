"""Draws a page as one HTML file, with no scripts and nothing to fetch."""

from __future__ import annotations

import jinja2

from rulewright.diagnostics import printable
from rulewright.lab.reports.page import Bars, Page
from rulewright.lab.reports.plots import draw_bars, draw_spread


def page_html(page: Page, footer: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["bars"] = lambda plot: isinstance(plot, Bars)
    template = environment.get_template("report.html")
    return printable(template.render(page=page, footer=footer, draw_bars=draw_bars, draw_spread=draw_spread))
