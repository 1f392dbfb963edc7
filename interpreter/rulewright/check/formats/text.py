"""The formats that are lines in a terminal or a log."""

from rulewright.check.formats import common
from rulewright.check.report import CheckReport
from rulewright.diagnostics import printable


def as_text(report: CheckReport) -> str:
    text = "\n\n".join([*map(str, report.problems), *common.coverage(report), common.summary(report)])
    # A CI service obeys lines that start in certain ways.
    for name in (name for name in report.files if "\n" in name):
        text = text.replace(printable(name), common.one_line(name))
    return text


def as_github(report: CheckReport) -> str:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""
    lines = []
    for problem in report.problems:
        end_line, end_column = common.end_of(problem.span)
        place = {"file": problem.file, "line": problem.line, "endLine": end_line, "col": problem.column}
        place |= {"endColumn": max(problem.column, end_column - 1), "title": problem.code}
        place = place if common.is_in_a_file(problem.span) else {"title": problem.code}
        lines.append(_command(problem.severity, place, common.explanation(problem)))
    for source, _, missed in common.unreached(report):
        for line in missed:
            place = {"file": source.name, "line": line, "title": "coverage"}
            lines.append(_command("notice", place, "no scenario reaches all of this line"))
    return "\n".join([*lines, common.summary(report)])


def _command(name: str, properties: dict[str, object], message: str) -> str:
    written = (
        f"{key}={_escaped(common.one_line(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {','.join(written)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
