"""A report, written for people or for another program. Whatever a file holds stays text in each."""

from collections.abc import Callable

from rulewright.check.formats.json_formats import as_json, as_sarif
from rulewright.check.formats.junit import as_junit
from rulewright.check.formats.text import as_github, as_text
from rulewright.check.report import CheckReport

FORMATS: dict[str, Callable[[CheckReport], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
    "junit": as_junit,
}
