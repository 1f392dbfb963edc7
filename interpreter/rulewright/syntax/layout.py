"""The layout pass: groups tokens into logical lines, nested by their indentation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from attrs import Factory, define

from rulewright.diagnostics import Label, Problem, Source
from rulewright.syntax.keywords import Trait, block_under, having, starting
from rulewright.syntax.limits import MAX_BLOCK_DEPTH
from rulewright.syntax.tokens import CLOSERS, OPENERS, Token

_DECLARATION_WORDS = starting("declaration")
# No line inside brackets starts with one of these, so a bracket that is still open there was never closed.
_STATEMENT_WORDS = frozenset(starting("statement", "choice")).difference(having(Trait.INFIX | Trait.BARE))
_TAB_WIDTHS = (4, 8, 2)


@define(eq=False)
class Line:
    """A line of code, with its continuations inside brackets and without comments. `error` is a bracket gone wrong."""

    tokens: list[Token]
    indent: str
    doc: str = ""
    error: Problem | None = None
    children: list[Line] = Factory(list)

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def words(self) -> list[str]:
        """The first few tokens after any `replace` or `secret`, padded so that they can be indexed."""
        words = [token.text for token in self.tokens[:8]]
        while words and words[0] in ("replace", "secret"):
            del words[0]
        return [*words, "", "", ""]

    @property
    def lists_members(self) -> bool:
        first, second, *_ = self.words
        return block_under(first) == "member" and (second[:1].isalpha() or not self.indent)

    @property
    def starts_member_block(self) -> bool:
        """Whether it starts as `Card drydock:` does. `Phase main:` does so only if a version seems to follow."""
        kind, *rest = self.tokens[self.tokens[0].text == "replace" and len(self.tokens) > 1 :]
        if kind.kind != "NAME" or kind.text[0].islower() or not rest or not rest[0].text.isidentifier():
            return False
        if kind.text.lower() not in _DECLARATION_WORDS:
            return True
        kinds = [token.kind for line in (self, *self.children[:1]) for token in line.tokens]
        after_colon = kinds[kinds.index(":") + 1 :] if ":" in kinds else []
        return after_colon[:2] in (["NAME", ":"], ["NAME", "="]) and "(" not in kinds[: kinds.index(":")]

    @property
    def opens_block(self) -> bool:
        return self.tokens[-1].text in (":", "has")

    def with_descendants(self) -> Iterator[Line]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


def lay_out(source: Source, tokens: list[Token]) -> tuple[list[Line], list[Problem]]:
    """The outermost lines, each holding those indented under it."""
    lines = _logical_lines(source, tokens)
    indents = {line.indent for line in lines}
    width = _TAB_WIDTHS[0]
    problems: list[Problem] = []
    if any("\t" in indent for indent in indents) and any(" " in indent for indent in indents):
        width, problems = _tab_width(source, lines)
    depths, misplaced = _depths(source, lines, width)
    blocks: list[list[Line]] = [[]]
    for line, depth in zip(lines, depths, strict=True):
        if depth <= MAX_BLOCK_DEPTH:
            blocks[depth].append(line)
            blocks[depth + 1 :] = [line.children]
        elif not blocks[-2][-1].error:
            message = f"blocks are nested more than {MAX_BLOCK_DEPTH} deep"
            hint = "move the inner part into a rule, effect or phase of its own"
            blocks[-2][-1].error = Problem("too-deep", message, line.tokens[0].span(source), hint)
    return blocks[0], problems or misplaced


def bracket_errors(source: Source, tokens: list[Token]) -> dict[int, Problem]:
    """The problem with each bracket that has no partner, by its offset."""
    errors: dict[int, Problem] = {}
    open_brackets: list[Token] = []

    def give_up() -> None:
        for opener in open_brackets:
            hint = f"close it with `{CLOSERS[opener.kind]}`"
            errors[opener.start] = Problem(
                "unclosed", f"this `{opener.kind}` is never closed", opener.span(source), hint
            )
        open_brackets.clear()

    for at, token in enumerate(tokens):
        if token.kind in CLOSERS:
            open_brackets.append(token)
        elif token.kind in OPENERS and not open_brackets:
            hint = f"remove it, or add a `{OPENERS[token.kind]}` before it"
            errors[token.start] = Problem("unclosed", f"this `{token.kind}` closes nothing", token.span(source), hint)
        elif token.kind in OPENERS:
            opener = open_brackets.pop()
            if opener.kind != OPENERS[token.kind]:
                message = f"this `{token.kind}` does not match the `{opener.kind}` that is still open"
                hint = f"a `{CLOSERS[opener.kind]}` must come first"
                opened = (Label(opener.span(source), "opened here"),)
                errors[token.start] = Problem("unclosed", message, token.span(source), hint, opened)
                if open_brackets and open_brackets[-1].kind == OPENERS[token.kind]:
                    open_brackets.pop()
        elif token.kind == "NEWLINE" and open_brackets and _starts_afresh(tokens[at + 1 : at + 3]):
            give_up()
    give_up()
    return errors


def _starts_afresh(tokens: list[Token]) -> bool:
    if len(tokens) < 2:
        return False
    first, second = tokens
    return (first.kind in _STATEMENT_WORDS and second.kind not in (":", ",", "in", *OPENERS)) or (
        first.text in _DECLARATION_WORDS and second.kind in ("NAME", "TEXT") and second.text not in ("of", "max")
    )


def physical_lines(tokens: list[Token]) -> Iterator[list[Token]]:
    line: list[Token] = []
    for token in tokens:
        if token.kind == "NEWLINE":
            yield line
            line = []
        else:
            line.append(token)
    yield line


def _logical_lines(source: Source, tokens: list[Token]) -> list[Line]:
    errors = bracket_errors(source, tokens)
    lines: list[Line] = []
    doc: list[str] = []
    awaited: list[str] = []
    unclosed = False
    for physical in physical_lines(tokens):
        code = [token for token in physical if token.kind != "COMMENT"]
        if not code:
            if not physical:
                doc.clear()
            elif (comment := physical[0].text).startswith("##") and not comment.startswith("###"):
                doc.append(comment[2:].removeprefix(" ").rstrip())
            continue
        indent = source.text[source.text.rfind("\n", 0, code[0].start) + 1 : code[0].start]
        if not awaited and not (unclosed and _carries_on(lines[-1], indent, code)):
            lines.append(Line([], indent, "\n".join(doc).strip("\n")))
            unclosed = False
        doc.clear()
        line = lines[-1]
        line.tokens += code
        for token in code:
            error = errors.get(token.start)
            line.error = line.error or error
            if token.kind in CLOSERS and error:
                unclosed = True
            elif token.kind in CLOSERS:
                awaited.append(CLOSERS[token.kind])
            elif token.kind in OPENERS and awaited and awaited.pop() != token.kind and awaited[-1:] == [token.kind]:
                awaited.pop()
    return lines


def _carries_on(line: Line, indent: str, code: list[Token]) -> bool:
    """Whether code after a bracket that is never closed looks like more of the same line."""
    return not line.opens_block and (len(indent) > len(line.indent) or code[0].kind in OPENERS)


def _depths(source: Source, lines: list[Line], tab_width: int) -> tuple[list[int], list[Problem]]:
    depths: list[int] = []
    problems: list[Problem] = []
    # The widths that count as each open level: one, and those of lines already reported as out of line.
    levels = [[0]]
    listing = False
    for at, line in enumerate(lines):
        width = len(line.indent.expandtabs(tab_width))
        if at == 0 or width <= levels[0][0]:  # text pasted from a web page is often indented as a whole
            levels, listing = [[width]], line.lists_members
        elif listing:
            levels[1:] = [[width]]
        elif width > levels[-1][0] and (lines[at - 1].opens_block or width not in levels[-1]):
            levels.append([width])
        else:
            depth = next((depth for depth, level in enumerate(levels) if width in level), None)
            if depth is None:
                depth = min(range(len(levels)), key=lambda depth: (abs(levels[depth][0] - width), -depth))
                depth = max(depth, min(1, len(levels) - 1))
                levels[depth][1:] = [width]
                message = "this line is not level with any line above it"
                hint = f"it is indented by {width}, and the nearest block by {levels[depth][0]}"
                problems.append(Problem("bad-indent", message, line.tokens[0].span(source), hint))
            del levels[depth + 1 :]
        depths.append(len(levels) - 1)
        del levels[MAX_BLOCK_DEPTH + 2 :]
    return depths, problems


def _tab_width(source: Source, lines: list[Line]) -> tuple[int, list[Problem]]:
    """The width of a tab in a file that indents with both tabs and spaces, if only one reading makes sense."""
    readings: dict[tuple[int, ...], int] = {}
    sensible: list[int] = []
    for width in _TAB_WIDTHS:
        depths, problems = _depths(source, lines, width)
        if readings.setdefault(tuple(depths), width) in sensible or problems:
            continue
        steps = zip(lines, pairwise(depths), strict=False)
        if all(line.lists_members or line.opens_block == (below > depth) for line, (depth, below) in steps):
            sensible.append(width)
    if len(sensible) == 1 or len(readings) == 1:
        return [*sensible, *_TAB_WIDTHS][0], []
    first, second, *_ = readings
    ambiguous = next(line for line, one, other in zip(lines, first, second, strict=True) if one != other)
    message = "tabs and spaces are mixed, so which block this line is in depends on how wide a tab is"
    problem = Problem("bad-indent", message, ambiguous.tokens[0].span(source), "indent with spaces only, or tabs only")
    return _TAB_WIDTHS[0], [problem]
