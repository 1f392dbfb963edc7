"""Warnings, and the `# allow:` comments that silence them."""

import re
from collections.abc import Iterator

from attrs import frozen

from rulewright.analysis import Layer
from rulewright.check.coverage import Mark
from rulewright.diagnostics import Label, Problem, Source, Span, did_you_mean
from rulewright.sheets.workbooks import is_spreadsheet

WARNINGS: tuple[str, ...] = ("unused", "never-legal", "never-reached", "unfinished", "no-change", "leak")
WARNINGS += ("random-draw", "repeated-name")

_MAX_PROBLEMS = 50
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[“„](?:[^“”\\\n]|\\.)*[“”]?|#.*')
_ALLOW = re.compile(r"#[ \t]*allow:[ \t]*([\w-]*(?:[ \t]*,[ \t]*[\w-]+)*)")


def warning(code: str, message: str, span: Span, hint: str | None = None, *related: Label) -> Problem:
    return Problem(code, message, span, hint, related, severity="warning")


@frozen
class Lint:
    """A warning that another file may yet answer, by using or reaching what it speaks of."""

    problem: Problem
    unless: Mark | None = None


class Suppressions:
    """The `# allow:` comments of a layer.

    A comment covers its own line, or else the next, and all that is indented under it; at the header, the file.
    """

    def __init__(self, layer: Layer) -> None:
        self.problems: list[Problem] = []
        self._files = {source.name for source in layer.sources}
        self._by_line: dict[str, list[frozenset[str]]] = {}
        for source in layer.sources:
            if "allow:" in source.text and not is_spreadsheet(source.name):
                self._by_line[source.name] = list(self._read(source))
        self._everywhere = self._at(layer.header.span)

    def allow(self, problem: Problem) -> bool:
        """Whether a comment covers any of the problem's places. If a game need not end, nor need its variants."""
        if problem.code in self._everywhere and (problem.file in self._files or problem.code == "unfinished"):
            return True
        return any(problem.code in self._at(span) for span in (problem.span, *(each.span for each in problem.related)))

    def _at(self, span: Span) -> frozenset[str]:
        lines = self._by_line.get(span.file)
        return lines[span.line - 1] if lines else frozenset()

    def _read(self, source: Source) -> Iterator[frozenset[str]]:
        """The codes that are allowed on each line."""
        waiting: frozenset[str] = frozenset()
        around: list[tuple[int, frozenset[str]]] = [(-1, waiting)]
        for start, line in zip(source.line_starts, source.text.split("\n"), strict=True):
            waiting = waiting.union(self._codes(source, start, line))
            if (code := line.lstrip()) and not code.startswith("#"):
                indent = len(line[: -len(code)].expandtabs(4))
                while around[-1][0] >= indent:
                    around.pop()
                around.append((indent, around[-1][1] | waiting if waiting else around[-1][1]))
                waiting = frozenset()
            yield around[-1][1]

    def _codes(self, source: Source, start: int, line: str) -> Iterator[str]:
        if "allow:" not in line:
            return
        comment = next((each for each in _TEXT_OR_COMMENT.finditer(line) if each[0].startswith("#")), None)
        if not comment or comment[0].startswith("##") or not (found := _ALLOW.search(line, comment.start())):
            return
        codes = [code.strip() for code in found[1].split(",")]
        yield from (code for code in codes if code in WARNINGS)
        unknown = next((code for code in codes if code not in WARNINGS), None)
        if unknown is not None and len(self.problems) < _MAX_PROBLEMS:
            hint = did_you_mean(unknown, WARNINGS) or f"the warnings are: {', '.join(WARNINGS)}"
            span = Span(source, start + found.start(), start + found.end())
            self.problems.append(warning("bad-allow", f"there is no warning `{unknown[:50]}` to allow", span, hint))
