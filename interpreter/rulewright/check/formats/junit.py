"""JUnit XML: a suite for each file, with a case for each scenario and one for all else in the file."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rulewright.check.findings import key
from rulewright.check.formats import common
from rulewright.check.report import CheckReport
from rulewright.diagnostics import Problem


def as_junit(report: CheckReport) -> str:
    in_scenarios = {key(problem) for outcome in report.outcomes for problem in outcome.problems}
    others: dict[str, list[Problem]] = {file: [] for file in report.files}
    for problem in report.problems:
        if key(problem) not in in_scenarios:
            others.setdefault(problem.file, []).append(problem)
    cases = defaultdict(list, {file: [_case(file, "rules", problems)] for file, problems in others.items()})
    for outcome in report.outcomes:
        cases[outcome.file].append(case := _case(outcome.file, outcome.title, outcome.problems))
        if outcome.status == "skipped":
            SubElement(case, "skipped", message="there are mistakes to mend first")
    coverage = dict(zip((each[0].name for each in common.unreached(report)), common.coverage(report), strict=True))

    root = Element("testsuites", name="rulewright")
    for file in sorted(cases):
        suite = SubElement(root, "testsuite", name=common.one_line(file))
        suite.extend(cases[file])
        suite.attrib |= _totals(suite) | {"skipped": str(len(suite.findall(".//skipped")))}
        if file in coverage:
            SubElement(suite, "system-out").text = coverage[file]
    root.attrib |= _totals(root)
    ElementTree.indent(root)
    # Character references are right in whatever encoding the output has.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "us-ascii").decode()}'


def _case(file: str, name: str, problems: Sequence[Problem]) -> Element:
    case = Element("testcase", name=common.one_line(name), classname=common.one_line(file))
    if errors := [problem for problem in problems if problem.severity == "error"]:
        failure = SubElement(case, "failure", type=errors[0].code, message=common.one_line(errors[0].message))
        failure.text = "\n\n".join(map(str, errors))
    if warnings := [problem for problem in problems if problem.severity == "warning"]:
        SubElement(case, "system-out").text = "\n\n".join(map(str, warnings))
    return case


def _totals(element: Element) -> dict[str, str]:
    tests, failures = (str(len(element.findall(f".//{tag}"))) for tag in ("testcase", "failure"))
    return {"tests": tests, "failures": failures, "errors": "0"}
