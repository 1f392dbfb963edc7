"""The formats that are lines in a terminal or a log."""

from rulewright.check.formats import wording
from rulewright.check.verdict import Verdict
from rulewright.diagnostics import printable


def as_text(verdict: Verdict) -> str:
    text = "\n\n".join([*map(str, verdict.problems), *wording.coverage(verdict), wording.summary(verdict)])
    # A CI service obeys lines that start in certain ways.
    for name in (name for name in verdict.files if "\n" in name):
        text = text.replace(printable(name), wording.one_line(name))
    return text


def as_github(verdict: Verdict) -> str:
    """Workflow commands, which GitHub Actions shows beside the lines of a pull request."""
    lines = []
    for problem in verdict.problems:
        end_line, end_column = wording.end_of(problem.span)
        place = {"file": problem.file, "line": problem.line, "endLine": end_line, "col": problem.column}
        place |= {"endColumn": max(problem.column, end_column - 1), "title": problem.code}
        place = place if wording.is_in_a_file(problem.span) else {"title": problem.code}
        lines.append(_command(problem.severity, place, wording.explanation(problem)))
    for source, _, missed in wording.unreached(verdict):
        for line in missed:
            place = {"file": source.name, "line": line, "title": "coverage"}
            lines.append(_command("notice", place, "no scenario reaches all of this line"))
    return "\n".join([*lines, wording.summary(verdict)])


def _command(name: str, properties: dict[str, object], message: str) -> str:
    written = (
        f"{key}={_escaped(wording.one_line(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {','.join(written)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
