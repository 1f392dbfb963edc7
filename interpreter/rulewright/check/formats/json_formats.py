"""The formats that are JSON: our own, which schemas/check.schema.json describes, and SARIF 2.1.0."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from rulewright.check.formats import common
from rulewright.check.report import CheckReport
from rulewright.diagnostics import Problem, Span, printable
from rulewright.graph.values import Json

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def as_json(report: CheckReport) -> str:
    scenarios = {status: report.scenarios(status) for status in ("passed", "failed")}
    document = {"problems": list(map(_problem, report.problems)), "scenarios": scenarios, "playouts": report.games}
    return json.dumps(document | _coverage(report), indent=2)


def _problem(problem: Problem) -> Json:
    cell = f" ({problem.span.cell})" if problem.span.cell and problem.span.cell not in problem.message else ""
    return {
        "severity": problem.severity,
        "code": problem.code,
        "message": printable(problem.message + cell),
        **_place(problem.span),
        "hint": problem.hint and printable(problem.hint),
        "related": [{"message": printable(label.text), **_place(label.span)} for label in problem.related],
        "notes": list(map(printable, problem.notes)),
    }


def _place(span: Span) -> Json:
    return {"file": printable(span.file), "line": span.line, "column": span.column}


def _coverage(report: CheckReport) -> Json:
    files = [
        {"file": printable(source.name), "lines": total, "unreached": missed}
        for source, total, missed in common.unreached(report)
    ]
    return {} if report.lines is None else {"coverage": files}


def as_sarif(report: CheckReport) -> str:
    from importlib.metadata import version  # Slow to import.

    codes = sorted({problem.code for problem in report.problems})
    driver = {"name": "rulewright", "version": version("rulewright"), "rules": [{"id": code} for code in codes]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(problem, codes.index(problem.code)) for problem in report.problems],
        "properties": _coverage(report),
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(problem: Problem, rule: int) -> Json:
    labels = [label for label in problem.related if common.is_in_a_file(label.span)]
    return {
        "ruleId": problem.code,
        "ruleIndex": rule,
        "level": problem.severity,
        "message": _message(common.explanation(problem)),
        "locations": [_location(problem.span)] if common.is_in_a_file(problem.span) else [],
        "relatedLocations": [
            {"id": number, "message": _message(printable(label.text)), **_location(label.span)}
            for number, label in enumerate(labels, 1)
        ],
    }


def _message(text: str) -> Json:
    """A SARIF message, escaped: there `{0}` is a placeholder and `[text](target)` a link."""
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _location(span: Span) -> Json:
    path, (end_line, end_column) = Path(span.file), common.end_of(span)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(span.file))
    region = {"startLine": span.line, "startColumn": span.column, "endLine": end_line, "endColumn": end_column}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
