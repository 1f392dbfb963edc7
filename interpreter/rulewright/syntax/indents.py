"""The problems of sound lines that are wrongly indented."""

from bisect import bisect_right

from rulewright.diagnostics import Problem, Source, Span
from rulewright.syntax import forms, recovery
from rulewright.syntax.layout import Line
from rulewright.syntax.tokens import CLOSERS, OPENERS


def missing_block(source: Source, line: Line) -> Problem:
    last = line.tokens[-1]
    hint = "indent the lines that belong to it"
    if line.words[0] in ("action", "otherwise"):
        hint += ", or drop the colon if it does nothing"
    return Problem("bad-indent", "nothing is indented under this line", Span(source, last.start, last.end), hint)


def needless_indent(source: Source, line: Line) -> Problem:
    """The problem with a line that is complete, yet has lines indented under it."""
    child = line.children[0]
    span = Span(source, child.start, child.tokens[0].end)
    if recovery.continues_expression(child):
        return Problem("bad-indent", "this looks like more of the line above", span, forms.BREAK_IN_BRACKETS)
    if line.words[0] in ("action", "otherwise") and recovery.sort_of(child) != "choice" and not _has_block(line):
        end = Span(source, line.tokens[-1].end, line.tokens[-1].end)
        return Problem("missing-colon", "this line needs a colon before its block", end, "add `:`")
    hint = "move it level with the line above"
    if line.words[0] in ("if", "elif", "else", "for", "while", "repeat", "action", "given", "phase", "effect"):
        hint += ", or move what follows that line's colon into the block"
    return Problem("bad-indent", "this line is indented, but the line above opens no block", span, hint)


def without_echoes(problems: list[Problem], out_of_level: list[Problem], lines: list[Line]) -> list[Problem]:
    """One line in the wrong block puts the rest of its declaration out of level, which is no further mistake."""
    starts = [line.start for line in lines if recovery.sort_of(line) == "declaration"]
    first_astray: dict[int, int] = {}
    for problem in problems:
        if problem.code in ("bad-indent", "misplaced") and problem not in out_of_level:
            declaration = bisect_right(starts, problem.span.start)
            first_astray[declaration] = min(first_astray.get(declaration, problem.span.start), problem.span.start)

    def is_echo(problem: Problem) -> bool:
        at = problem.span.start
        return problem in out_of_level and first_astray.get(bisect_right(starts, at), at) < at

    return [problem for problem in problems if not is_echo(problem)]


def _has_block(line: Line) -> bool:
    depth = 0
    for token in line.tokens:
        depth += (token.kind in CLOSERS) - (token.kind in OPENERS)
        if token.kind == ":" and depth == 0:
            return True
    return False
