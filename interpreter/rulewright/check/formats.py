"""A report, written for people or for another program. Whatever a file holds stays text in each format."""

import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rulewright.analysis import SETTING
from rulewright.check.codes import explanations
from rulewright.check.findings import key
from rulewright.check.report import CheckReport
from rulewright.diagnostics import Problem, Source, Span, counted, printable
from rulewright.graph.values import Json

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


# Text, for a terminal or a log


def as_text(report: CheckReport, word: Callable[[Problem], str] = str) -> str:
    summary = "\n".join([*report.sheets, _summary(report)])
    text = "\n\n".join([*map(word, report.problems), *_coverage_text(report), summary])
    # A CI service obeys lines that start in certain ways.
    for name in report.files:
        if "\n" in name:
            text = text.replace(printable(name), _one_line(name))
    return text


def as_github(report: CheckReport) -> str:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""
    lines = []
    for problem in report.in_own_files(report.problems):
        end_line, end_column = _end_of(problem.span)
        place = {"file": problem.file, "line": problem.line, "endLine": end_line, "col": problem.column}
        place |= {"endColumn": max(problem.column, end_column - 1), "title": problem.code}
        place = place if _is_in_a_file(problem.span) else {"title": problem.code}
        lines.append(_command(problem.severity, place, _explanation(problem)))
    for source, _, missed in _unreached(report):
        for line in missed:
            place = {"file": source.name, "line": line, "title": "coverage"}
            lines.append(_command("notice", place, "no scenario reaches all of this line"))
    return "\n".join([*lines, _summary(report)])


def _command(name: str, properties: dict[str, object], message: str) -> str:
    written = (
        f"{key}={_escaped(_one_line(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {','.join(written)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


# JSON


def as_json(report: CheckReport) -> str:
    """Our own format, which schemas/check.schema.json describes."""
    scenarios = {status: report.scenarios(status) for status in ("passed", "failed")}
    document = {"problems": list(map(_problem, report.problems)), "scenarios": scenarios, "playouts": report.games}
    return json.dumps(document | _coverage_json(report), indent=2)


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


def _coverage_json(report: CheckReport) -> Json:
    files = [
        {"file": printable(source.name), "lines": total, "unreached": missed}
        for source, total, missed in _unreached(report)
    ]
    return {} if report.lines is None else {"coverage": files}


def as_sarif(report: CheckReport) -> str:
    """SARIF 2.1.0, which code scanners exchange."""
    from importlib.metadata import version  # Slow to import.

    codes = sorted({problem.code for problem in report.problems})
    driver = {"name": "rulewright", "version": version("rulewright"), "rules": list(map(_rule, codes))}
    problems = report.in_own_files(report.problems)
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(problem, codes.index(problem.code), report.subject) for problem in problems],
        "properties": _coverage_json(report),
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(code: str) -> Json:
    about = explanations()[code]
    return {
        "id": code,
        "name": code,
        "shortDescription": {"text": about.summary},
        "fullDescription": {"text": about.description},
        "help": {"text": re.sub(r"^```.*\n?", "", about.markdown, flags=re.MULTILINE), "markdown": about.markdown},
    }


def _result(problem: Problem, rule: int, subject: str) -> Json:
    # GitHub refuses a whole log if one result has no location.
    span = problem.span if _is_in_a_file(problem.span) else Source(subject, "").whole
    labels = [label for label in problem.related if _is_in_a_file(label.span)]
    return {
        "ruleId": problem.code,
        "ruleIndex": rule,
        "level": problem.severity,
        "message": _message(_explanation(problem)),
        "locations": [_location(span)],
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
    path, (end_line, end_column) = Path(span.file), _end_of(span)
    uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(span.file))
    region = {"startLine": span.line, "startColumn": span.column, "endLine": end_line, "endColumn": end_column}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


# XML


def as_junit(report: CheckReport) -> str:
    """JUnit XML: a suite for each file, with a case for each scenario and one for all else in the file."""
    in_scenarios = {key(problem) for outcome in report.outcomes for problem in outcome.problems}
    others: dict[str, list[Problem]] = {file: [] for file in report.files}
    for problem in report.in_own_files(each for each in report.problems if key(each) not in in_scenarios):
        others.setdefault(problem.file, []).append(problem)
    cases = defaultdict(list, {file: [_case(file, "rules", problems)] for file, problems in others.items()})
    for outcome in report.outcomes:
        cases[outcome.file].append(case := _case(outcome.file, outcome.title, outcome.problems))
        if outcome.status == "skipped":
            SubElement(case, "skipped", message="there are mistakes to mend first")
    coverage = dict(zip((each[0].name for each in _unreached(report)), _coverage_text(report), strict=True))

    root = Element("testsuites", name="rulewright")
    for file in sorted(cases):
        suite = SubElement(root, "testsuite", name=_one_line(file))
        suite.extend(cases[file])
        _number_namesakes(cases[file])
        suite.attrib |= _totals(suite) | {"skipped": str(len(suite.findall(".//skipped")))}
        if file in coverage:
            SubElement(suite, "system-out").text = coverage[file]
    root.attrib |= _totals(root)
    ElementTree.indent(root)
    # Character references are right in whatever encoding the output has.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "us-ascii").decode()}'


def _case(file: str, name: str, problems: Sequence[Problem]) -> Element:
    case = Element("testcase", name=_one_line(name), classname=_one_line(file))
    if errors := [problem for problem in problems if problem.severity == "error"]:
        failure = SubElement(case, "failure", type=errors[0].code, message=_one_line(errors[0].message))
        failure.text = "\n\n".join(map(str, errors))
    if warnings := [problem for problem in problems if problem.severity == "warning"]:
        SubElement(case, "system-out").text = "\n\n".join(map(str, warnings))
    return case


def _number_namesakes(cases: Sequence[Element]) -> None:
    """Makes the cases' names unique: of those that share one, GitLab shows only one."""
    written, seen = {case.attrib["name"] for case in cases}, set()
    for case in cases:
        if (name := case.attrib["name"]) in seen:
            name = next(each for number in itertools.count(2) if (each := f"{name} ({number})") not in written)
            case.set("name", name)
            written.add(name)
        seen.add(name)


def _totals(element: Element) -> dict[str, str]:
    tests, failures = (str(len(element.findall(f".//{tag}"))) for tag in ("testcase", "failure"))
    return {"tests": tests, "failures": failures, "errors": "0"}


# What the formats say alike


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\N{REPLACEMENT CHARACTER}")


def _explanation(problem: Problem) -> str:
    """All of a problem but its own place."""
    related = [f"{label.span}: {label.text}" for label in problem.related]
    return printable("\n".join([problem.message, *filter(None, [problem.hint]), *related, *problem.notes]))


def _is_in_a_file(span: Span) -> bool:
    """Whether a span is in a file, and not on the command line."""
    return span.file not in ("", SETTING)


def _end_of(span: Span) -> tuple[int, int]:
    """The line and column just after a span's first line."""
    return span.source.position(span.first_line.end)


def _unreached(report: CheckReport) -> Iterator[tuple[Source, int, list[int]]]:
    """Each file, how many of its lines can be reached, and those that no scenario reaches."""
    for source, lines in sorted((report.lines or {}).items(), key=lambda pair: pair[0].name):
        yield source, len(lines), sorted(line for line, reached in lines.items() if not reached)


def _coverage_text(report: CheckReport) -> Iterator[str]:
    for source, total, missed in _unreached(report):
        name = _one_line(source.name)
        heading = f"{name}: scenarios reach {total - len(missed):,} of {counted(total, 'line')}"
        lines = [printable(f"{name}:{line}: {source.line(line).strip()[:160]}") for line in missed]
        yield "\n".join([heading + "; these are not reached in full:" * bool(missed), *lines])


def _summary(report: CheckReport) -> str:
    errors = sum(problem.severity == "error" for problem in report.problems)
    found = {"error": errors, "warning": len(report.problems) - errors}
    scenarios = [f"{counted(report.scenarios('passed'), 'scenario')} passed"]
    scenarios += [f"{count:,} {status}" for status in ("failed", "skipped") if (count := report.scenarios(status))]
    games = counted(report.games, "random game") + " (cut short, to save work)" * report.cut_short
    problems = " and ".join(counted(count, noun) for noun, count in found.items() if count) or "no problems"
    return f"{problems} in {counted(len(report.files), 'file')}; {', '.join(scenarios)}; {games}"


FORMATS: dict[str, Callable[[CheckReport], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
    "junit": as_junit,
}
