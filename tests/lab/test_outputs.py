import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from lab.helpers import PRIZES, call
from rulewright.lab.accumulators import Histogram
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.formatting import change_of, figure
from rulewright.lab.reports.html import draw_histogram, report_html
from rulewright.lab.reports.report import BarChart, HistogramChart, Report
from rulewright.render.text.document import Section

QUICK = ("--games", 30, "--bots", "random", "--engine", "interpreter", "--seed", 1)


class Reader(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def retitled(folder, title, doc="Plain."):
    text = (
        Path(PRIZES).read_text().replace('"Prizes"', f'"{title}"').replace("measure total", f"## {doc}\nmeasure total")
    )
    (folder / "game.rules").write_text(text, encoding="utf-8")
    return folder / "game.rules"


@pytest.mark.parametrize("command", [("simulate",), ("compare", PRIZES)])
def test_the_page_stands_alone_and_users_text_stays_text(command, tmp_path):
    title, doc = "</title><script>alert(1)</script> [red]é", '"><img src=x onerror=alert(2)>'
    result = call(*command, retitled(tmp_path, title, doc), *QUICK, "--html", tmp_path / "page.html")
    page = Reader(tmp_path / "page.html")
    assert title in page.text and doc in page.text and title in result.stdout
    assert {"svg", "rect", "polyline", "table"} <= page.tags
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert "url(" not in page.text and "@import" not in page.text
    assert result.stdout.splitlines()[2].replace("`", "") in page.text


@pytest.mark.parametrize(
    ("title", "cell"),
    [("=1+1", "'=1+1"), (" @SUM(A1)", "'@SUM(A1)"), ("-2, +3", "'-2, +3"), ("a;=1", "a;'=1"), ("Plain", "Plain")],
)
def test_users_text_is_no_formula_in_a_spreadsheet(title, cell, tmp_path):
    rows = csv.DictReader(io.StringIO(call("compare", PRIZES, retitled(tmp_path, title), *QUICK, "--csv").stdout))
    assert {row["version"] for row in rows} == {"Prizes", cell}


def test_a_table_too_wide_for_the_terminal_loses_no_figure():
    lines = call("compare", PRIZES, "--set", "head_start=0,1,2,3,4,5,6", *QUICK).stdout.splitlines()
    parts = [line for line in lines if line.startswith("p1 wins")]
    assert len(parts) > 1 and max(map(len, parts)) <= 110
    assert sum(line.count(" to ") for line in parts) == 6


def test_all_shows_the_rows_that_are_left_out():
    brief, whole = (call("simulate", "tic_tac_toe", *QUICK, *more).stdout for more in ((), ("--all",)))
    assert (brief.count("\nmain.mark "), whole.count("\nmain.mark ")) == (1 + 8, 1 + 9)
    assert "--all shows 1 more row." in brief


def test_rounding_hides_neither_a_rare_event_nor_a_sure_change():
    assert [figure(each, True) for each in (0, 0.00002, 0.5, 0.99999, 1)] == [
        "0.0%",
        "0.002%",
        "50.0%",
        "99.999%",
        "100.0%",
    ]
    assert change_of(Estimate(0.01, 0.0002, 0.02), True) == ("+1.00", "+0.02 to +2.00")
    assert change_of(Estimate(0.01, -0.0002, 0.02), True) == ("+1.0", "-0.0 to +2.0")


def test_plots_are_to_scale():
    rows = [("a", [Estimate(0.25, 0.2, 0.3)]), ("b", [Estimate(0.45, 0.4, 0.5)])]
    section = Section("", [BarChart("", [""], rows, True, 0.35)])
    html = report_html(Report("", "", [], [], [section], [], [], ""), "")
    bars = re.findall(r'<rect x="(.*?)%" width="(.*?)%".*\n *<line class="whisker" x1="(.*?)%" x2="(.*?)%"', html)
    assert [tuple(map(float, bar)) for bar in bars] == [(0, 50, 40, 60), (0, 90, 80, 100)]
    assert '<line class="even" x1="70.0%"' in html
    assert '<text x="100%" y="14" text-anchor="middle">50%<' in html
    outlines, across, _ = draw_histogram(HistogramChart("", [""], [Histogram(1, 2, {1: 1, 2: 4})]))
    assert outlines == [(0, "25.0,100 25.0,75.0 50.0,75.0 50.0,0 75.0,0 75.0,100")]
    assert (37.5, "1") in across.ticks
