"""Says, in a designer's words, why the parser refused a line."""

from typing import Literal

from rulewright.diagnostics import Problem, Source, Span
from rulewright.syntax.layout import Line

Context = Literal["declaration", "statement", "choice", "field", "step", "member", "fragment"]


def explain(source: Source, line: Line, at: int, expected: set[str], context: Context) -> Problem:
    token = line.tokens[min(at, len(line.tokens) - 1)]
    found = f"`{token.text}` cannot stand here" if at < len(line.tokens) else "this line ends too soon"
    return line.fault or Problem("syntax", found, Span(source, token.start, token.end))


def missing_block(source: Source, line: Line) -> Problem:
    return Problem("bad-indent", "nothing is indented under this line", Span(source, line.start, line.tokens[-1].end))


def needless_indent(source: Source, line: Line) -> Problem:
    token = line.children[0].tokens[0]
    return Problem("bad-indent", "this line is indented too far", Span(source, token.start, token.end))


def continues_expression(line: Line) -> bool:
    return line.tokens[0].kind in ("and", "or", "+", "-")


def belongs_in_block(line: Line) -> bool:
    return line.tokens[0].kind != "NAME"


def context_under(line: Line) -> Context:
    contexts: dict[str, Context] = {"ask": "choice", "each": "field", "scenario": "step"}
    return contexts.get(line.words[0], "statement")


likely_context = context_under
