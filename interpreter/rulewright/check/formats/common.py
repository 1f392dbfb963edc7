"""What the formats say alike."""

from collections.abc import Iterator

from rulewright.analysis import SETTING
from rulewright.check.report import CheckReport
from rulewright.diagnostics import Problem, Source, Span, counted, printable


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\N{REPLACEMENT CHARACTER}")


def explanation(problem: Problem) -> str:
    """All of a problem but its own place."""
    related = [f"{label.span}: {label.text}" for label in problem.related]
    return printable("\n".join([problem.message, *filter(None, [problem.hint]), *related, *problem.notes]))


def is_in_a_file(span: Span) -> bool:
    """Whether a span is in a file, and not on the command line."""
    return span.file not in ("", SETTING)


def end_of(span: Span) -> tuple[int, int]:
    """The line and column just after a span's first line."""
    return span.source.position(span.first_line.end)


def unreached(report: CheckReport) -> Iterator[tuple[Source, int, list[int]]]:
    """Each file, how many of its lines can be reached, and those that no scenario reaches."""
    for source, lines in sorted((report.lines or {}).items(), key=lambda pair: pair[0].name):
        yield source, len(lines), sorted(line for line, reached in lines.items() if not reached)


def coverage(report: CheckReport) -> Iterator[str]:
    for source, total, missed in unreached(report):
        name = one_line(source.name)
        heading = f"{name}: scenarios reach {total - len(missed):,} of {counted(total, 'line')}"
        lines = [printable(f"{name}:{line}: {source.line(line).strip()[:160]}") for line in missed]
        yield "\n".join([heading + "; these are not reached in full:" * bool(missed), *lines])


def summary(report: CheckReport) -> str:
    errors = sum(problem.severity == "error" for problem in report.problems)
    found = {"error": errors, "warning": len(report.problems) - errors}
    scenarios = [f"{counted(report.scenarios('passed'), 'scenario')} passed"]
    scenarios += [f"{count:,} {status}" for status in ("failed", "skipped") if (count := report.scenarios(status))]
    games = counted(report.games, "random game") + " (cut short, to save work)" * report.cut_short
    problems = " and ".join(counted(count, noun) for noun, count in found.items() if count) or "no problems"
    return f"{problems} in {counted(len(report.files), 'file')}; {', '.join(scenarios)}; {games}"
