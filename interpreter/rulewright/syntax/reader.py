"""Feeds tokens to Lark's parser a line at a time, with panic-mode error recovery.

Indentation shows where a line and its block end, whatever is wrong with them. So when the parser rejects a token, its
stack is cut back to where the line began, and one BROKEN token stands for the line and its block:

    if coins = 3:       rejected at `=`: `errors` words the problem, and the tree gets a `Broken`
        say "rich       parsed apart, under a dummy parent, so that its own error is reported too
    win me              parsed as usual
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import lark
from attrs import Factory, define
from lark.parsers.lalr_interactive_parser import InteractiveParser

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax import errors, grammar, limits, recovery
from rulewright.syntax.keywords import RESERVED, LineKind, Trait, having
from rulewright.syntax.layout import Line, bracket_errors, lay_out
from rulewright.syntax.limits import MAX_PROBLEMS, LimitExceeded, too_many_tokens
from rulewright.syntax.tokens import Token, scan

ParseTree = lark.Tree[lark.Token]

# To look for mistakes in the block under a broken line, it is read as if it stood under one of these.
_DUMMY_PARENTS: dict[LineKind, tuple[str, str]] = {
    "statement": ("statements", "repeat:"),
    "choice": ("statements", "ask x:"),
    "version": ("file", "X x:"),
    "field": ("file", "each X has"),
    "step": ("file", 'scenario "":'),
}


@define
class TokenBudget:
    """Counts one file's tokens, those in its cells and texts included."""

    spent: int = 0

    def spend(self, tokens: int, span: Span) -> None:
        self.spent += tokens
        if self.spent > limits.MAX_TOKENS:
            raise too_many_tokens(span)


@define
class Reader:
    """Reads one source. `lines` holds each logical line by its offset; `keywords`, the offsets of unreserved ones."""

    source: Source
    budget: TokenBudget = Factory(TokenBudget)
    problems: list[Problem] = Factory(list)
    lines: dict[int, Line] = Factory(dict)
    keywords: set[int] = Factory(set)

    def report(self, problem: Problem) -> None:
        if len(self.problems) == MAX_PROBLEMS:
            message = f"reading stops here, after {MAX_PROBLEMS} mistakes"
            raise LimitExceeded(Problem("too-large", message, problem.span, "mend those, and check again"))
        self.problems.append(problem)

    def read_lines(
        self, start: str, context: LineKind, rearrange: Callable[[Source, list[Line]], list[Line]] | None = None
    ) -> ParseTree:
        lines, problems = lay_out(self.source, self._scan(0, len(self.source.text)))
        lines = rearrange(self.source, lines) if rearrange else lines
        self.lines = {line.start: line for outer in lines for line in outer.with_descendants()}
        for problem in problems:
            self.report(problem)
        parser = grammar.parser().parse_interactive(start=start)
        self._feed_block(parser, lines, context)
        self.problems = errors.without_cascades(self.problems, problems, lines)
        return _finish(parser)

    def read_fragment(self, start: str, begin: int, end: int, *, explain: bool = True) -> ParseTree:
        """Parses part of the source, such as a cell. Raises RulesError, which is empty unless `explain`."""
        tokens = [token for token in self._scan(begin, end) if token.kind not in ("NEWLINE", "COMMENT")]
        if start == "column" and tokens and tokens[0].text.isidentifier():
            tokens[0] = tokens[0]._replace(kind="NAME")  # a column is read after a dot
        parser = grammar.parser().parse_interactive(start=start)
        refused = self._feed_tokens(parser, tokens)
        if refused == len(tokens):
            with suppress(lark.UnexpectedToken):
                return _finish(parser)
        if not explain:
            raise RulesError([])
        if not tokens:
            hint = "such as `3` or `p1.coins`"
            raise RulesError([Problem("syntax", "a value is missing here", Span(self.source, begin, end), hint)])
        line = Line(tokens, "", error=next(iter(bracket_errors(self.source, tokens).values()), None))
        raise RulesError([self._explain(parser, 0, line, refused, "fragment")])

    def _explain(self, parser: InteractiveParser, height: int, line: Line, taken: int, context: LineKind) -> Problem:
        # The refused token may have caused reductions, which hide some of what could have stood in its place.
        _fall_back(parser, height)
        self._feed_tokens(parser, (_with_owner(line) if context == "declaration" else line.tokens)[:taken])
        return errors.explain(errors.ParseFailure(self.source, line, taken, _expected(parser), context))

    def _scan(self, begin: int, end: int) -> list[Token]:
        tokens = scan(self.source, begin, end)
        self.budget.spend(len(tokens), Span(self.source, begin, min(begin + 1, end)))
        return tokens

    def _feed_block(self, parser: InteractiveParser, lines: list[Line], context: LineKind) -> None:
        after_broken = False
        for line in lines:
            if after_broken and line.tokens[0].kind in having(Trait.CONTINUES):
                self._feed_line(self._parser_after("statements", "if x: end"), line, "statement")
            # What belongs in another sort of block is most likely the rest of the broken line's.
            elif not after_broken or recovery.kind_of(line) in (context, None):
                after_broken = not self._feed_line(parser, line, context)

    def _feed_line(self, parser: InteractiveParser, line: Line, context: LineKind) -> bool:
        """Feeds a line and its block, or else reports it and feeds BROKEN. Tells whether the line was sound."""
        height, problem = self._feed_own_tokens(parser, line, context)
        problem = problem or self._feed_children(parser, line, context)
        if problem is None:
            return True
        self.report(problem)
        _fall_back(parser, height)
        _feed(parser, "BROKEN", "", line.start, _end(line))
        self._check_children(line)
        return False

    def _feed_own_tokens(self, parser: InteractiveParser, line: Line, context: LineKind) -> tuple[int, Problem | None]:
        """Feeds a line without its block. Gives the stack's height before the line, and what is wrong with it."""
        tokens = _with_owner(line) if context == "declaration" else line.tokens
        # The first token makes the parser finish all that came before, so only then is the height known.
        fed = self._feed_tokens(parser, tokens[:1])
        height = len(parser.parser_state.value_stack) - fed
        if fed:
            fed += self._feed_tokens(parser, tokens[1:])
        if line.error or fed < len(tokens) or not _feed(parser, "_NEWLINE", "", tokens[-1].end, tokens[-1].end):
            return height, self._explain(parser, height, line, fed, context)
        return height, None

    def _feed_children(self, parser: InteractiveParser, line: Line, context: LineKind) -> Problem | None:
        following = _next_terminals(parser)
        if not line.children:
            return errors.missing_block(self.source, line) if set(following) == {"_INDENT"} else None
        if "_INDENT" not in following:
            indented = errors.needless_indent(self.source, line)
            if (
                indented.code == "missing-colon"
                or line.lists_members
                or recovery.continues_expression(line.children[0])
            ):
                return indented
            self.report(indented)
            self._feed_block(parser, line.children, context)
            return None
        _feed(parser, "_INDENT", "", line.children[0].start, line.children[0].start)
        if line.lists_members:
            for child in line.children:
                if problem := self._feed_own_tokens(parser, child, "member")[1]:
                    return problem
        else:
            self._feed_block(parser, line.children, recovery.context_under(line))
        _feed(parser, "_DEDENT", "", _end(line), _end(line))
        return None

    def _feed_tokens(self, parser: InteractiveParser, tokens: Sequence[Token]) -> int:
        """Feeds tokens until one is rejected, and tells how many the parser took."""
        terminals = grammar.terminals()
        fed = 0
        for kind, text, start, end in tokens:
            keyword = terminals.get(text, "") if kind == "NAME" and text not in RESERVED else ""
            if text in ("each", "up") and _is_plain_name(parser, text, tokens[fed + 1 : fed + 2]):
                keyword = ""
            if keyword in _next_terminals(parser) and _feed(parser, keyword, text, start, end):
                self.keywords.add(start)
            elif not _feed(parser, terminals.get(kind, kind), text, start, end):
                break
            fed += 1
        return fed

    def _check_children(self, line: Line) -> None:
        if not line.children or line.lists_members or recovery.continues_expression(line.children[0]):
            return
        context = recovery.likely_context_under(line)
        if context and context in _DUMMY_PARENTS:
            parser = self._parser_after(*_DUMMY_PARENTS[context])
            _feed(parser, "_INDENT", "", 0, 0)
            self._feed_block(parser, line.children, context)

    @staticmethod
    def _parser_after(start: str, line: str) -> InteractiveParser:
        parser, source = grammar.parser().parse_interactive(start=start), Source("", line)
        Reader(source)._feed_tokens(parser, _with_owner(Line(scan(source, 0, len(line)), "")))
        _feed(parser, "_NEWLINE", "", 0, 0)
        return parser


def _with_owner(line: Line) -> list[Token]:
    """A declaration's tokens, with the first name of a member's block as an OWNER."""
    tokens = list(line.tokens)
    if line.starts_member_block:
        at = int(tokens[0].text == "replace")
        tokens[at] = tokens[at]._replace(kind="OWNER")
    return tokens


def _feed(parser: InteractiveParser, terminal: str, text: str, start: int, end: int) -> bool:
    try:
        parser.feed_token(lark.Token(terminal, text, start, end_pos=end))
    except lark.UnexpectedToken:
        return False
    return True


def _is_plain_name(parser: InteractiveParser, word: str, following: Sequence[Token]) -> bool:
    """Whether a word that could be a keyword here is a name, as in `ask each:` and `kind Way: up, down`."""
    last = [token for token in parser.parser_state.value_stack[-1:] if isinstance(token, lark.Token)]
    if word == "up":
        return ":" in last and not any(token.text == "to" for token in following)
    return "ask" in last and not any(token.kind == "NAME" for token in following)


def _fall_back(parser: InteractiveParser, height: int) -> None:
    state = parser.parser_state
    del state.value_stack[height:], state.state_stack[height + 1 :]


def _finish(parser: InteractiveParser) -> ParseTree:
    parsed: ParseTree = parser.feed_token(lark.Token("$END", ""))
    return parsed


def _end(line: Line) -> int:
    while line.children:
        line = line.children[-1]
    return line.tokens[-1].end


def _next_terminals(parser: InteractiveParser) -> Collection[str]:
    """The terminals in the current row of the LALR table; a few may be refused some reductions later."""
    return parser.choices()  # type: ignore[no-untyped-call, no-any-return]


def _expected(parser: InteractiveParser) -> set[str]:
    """What could come next, as the kinds of our tokens."""
    spellings = {name: text for text, name in grammar.terminals().items()}
    return {spellings.get(name, name) for name in parser.accepts()} - {"OWNER"}  # type: ignore[no-untyped-call]
