"""A mistake in a template or in a stylesheet that it links to."""

from rulewright.diagnostics import Problem, Source, Span

FETCHES_NOTHING = "a template fetches nothing, so put the file in or under the game's folder"


class Mistake(Exception):
    """It is on a `line` of `source` or, with no source, of the text that was being read."""

    def __init__(self, message: str, line: int, hint: str | None = None, source: Source | None = None) -> None:
        super().__init__(message)
        self.message, self.line, self.hint, self.source = message, line, hint, source

    def within(self, source: Source, line: int | None = None) -> "Mistake":
        return self if self.source else Mistake(self.message, line or self.line, self.hint, source)

    def problem(self, *notes: str) -> Problem:
        assert self.source is not None
        number = max(1, min(self.line, len(self.source.line_starts)))
        start, line = self.source.line_starts[number - 1], self.source.line(number)
        span = Span(self.source, start + len(line) - len(line.lstrip()), start + len(line))
        return Problem("bad-template", self.message, span, self.hint, notes=notes)
