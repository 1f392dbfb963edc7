"""Where the parser stopped in a line, and what stands around that place."""

from attrs import frozen

from rulewright.diagnostics import Problem, Source, Span
from rulewright.syntax import forms
from rulewright.syntax.layout import Line
from rulewright.syntax.recovery import Context
from rulewright.syntax.tokens import CLOSERS, OPENERS, Token


@frozen
class Refusal:
    """The parser took `at` tokens of the line, and would have taken any of the kinds or keywords in `expected`."""

    source: Source
    line: Line
    at: int
    expected: set[str]
    context: Context

    def near(self, offset: int) -> Token:
        tokens, at = self.line.tokens, self.at + offset
        return tokens[at] if 0 <= at < len(tokens) else Token("END", "", tokens[-1].end, tokens[-1].end)

    @property
    def found(self) -> Token:
        return self.near(0)

    @property
    def last(self) -> Token:
        return self.near(-1)

    @property
    def taken(self) -> list[Token]:
        return self.line.tokens[: self.at]

    @property
    def wants_value(self) -> bool:
        return {"NAME", "NUMBER"} <= self.expected

    @property
    def bracket(self) -> str:
        """The innermost bracket that is open, if any."""
        brackets = [""]
        for token in self.taken:
            if token.kind in CLOSERS:
                brackets.append(token.kind)
            elif token.kind in OPENERS:
                brackets.pop()
        return brackets[-1]

    @property
    def example(self) -> str | None:
        first = self.line.words[0]
        if self.context == "field":
            return "a field looks like `coins: count = 4`"
        if self.context == "member":
            return "members look like `clubs, hearts`, or are rows of a table"
        if first == "action" and self.context == "declaration":
            example = forms.REPLACED_ACTION if self.line.tokens[0].text == "replace" else forms.ADDED_ACTION
        elif first in forms.KEYWORDS.get(self.context, ()) and first in forms.EXAMPLES:
            example = forms.EXAMPLES[first]
        else:
            return None
        return f"such a line looks like `{example}`"

    def span(self, token: Token) -> Span:
        return Span(self.source, token.start, token.end)

    def quote(self, token: Token) -> str:
        return f"`{self.span(token).brief}`"

    def problem(self, code: str, message: str, hint: str | None, token: Token | None = None) -> Problem:
        return Problem(code, message, self.span(token or self.found), hint)
