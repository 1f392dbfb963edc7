"""Code in a table's cell: an ability's version, which is an expression or statements.

In a cell, `;` separates statements, and all that follow a colon belong to it. So the cell's lines are cut up and nested
as if they had been indented, and then parsed as any others are.
"""

from collections.abc import Callable, Iterator
from typing import Any

import attrs

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax import tree
from rulewright.syntax.expressions import refuse
from rulewright.syntax.keywords import block_under, starting
from rulewright.syntax.layout import Line, bracket_errors
from rulewright.syntax.limits import MAX_BLOCK_DEPTH
from rulewright.syntax.tokens import CLOSERS, OPENERS, Token, scan

_OPENING = frozenset(word for word in starting("statement", "choice") if block_under(word) or word == "secret")
# These cannot belong to just any colon, so they go back to the nearest line that they can follow or stand under.
_FOLLOWING_AN_IF = ("elif", "else")
_UNDER_AN_ASK = starting("choice")


def unfolded(source: Source, lines: list[Line], depth: int = 0) -> list[Line]:
    """A cell's lines, with one for each statement."""
    top = Line([], "")
    for line in lines:
        # The lines whose blocks are open. The first stands for the block that this line is in.
        parents = [top]
        for tokens in _pieces(line.tokens):
            del parents[_level(parents, tokens[0].kind) :]
            piece = Line(tokens, line.indent, line.doc if tokens[0].start == line.start else "", line.error)
            parents[-1].children.append(piece)
            parents += [piece] * piece.opens_block
            if depth + len(parents) > MAX_BLOCK_DEPTH:
                message = f"blocks are nested more than {MAX_BLOCK_DEPTH} deep"
                refuse("too-deep", message, tokens[0].span(source), "move the inner part into an effect or phase")
        inner = unfolded(source, line.children, depth + len(parents))
        holder = parents[-1].children[-1] if parents[-1].children else parents[-1]
        holder.children += inner
    return top.children


def _pieces(tokens: list[Token]) -> Iterator[list[Token]]:
    """Cuts a line at each `;`, and after each colon that opens a block."""
    piece: list[Token] = []
    brackets = 0
    for token in tokens:
        brackets += (token.kind in CLOSERS) - (token.kind in OPENERS)
        separates = token.text == ";" and not brackets
        piece += [token] * (not separates)
        if piece and (separates or (token.kind == ":" and not brackets and piece[0].kind in _OPENING)):
            yield piece
            piece = []
    if piece:
        yield piece


def _level(parents: list[Line], word: str) -> int:
    """How many of the open blocks stay open for a line that starts with this word."""
    for at in range(len(parents) - 1, 0, -1):
        opener = parents[at].tokens[0].kind
        if word in _FOLLOWING_AN_IF and opener in ("if", "elif"):
            return at
        if word in _UNDER_AN_ASK and opener == "ask":
            return at + 1
    return len(parents)


def holds_statements(cell: Span) -> bool:
    """Whether a cell in a rules file looks like statements. Only analysis knows if its column may hold them."""
    tokens = scan(cell.source, cell.start, cell.end)
    if not tokens or bracket_errors(cell.source, tokens):
        return False
    if len(tokens) == 1:
        return tokens[0].kind in ("end", "return")
    return tokens[0].kind in starting("statement") or any(token.text in (";", "=", "+=", "-=") for token in tokens)


def parse_cell(cell: tree.Cell, parse: Callable[[Source], Any]) -> Any:
    """Parses a cell's text. The spans of the result, or of the `RulesError`, are places in the cell's own file."""
    cell = _with_first_indent(cell)
    whole, offsets = cell.span, _offsets(cell)

    def relocated(part: Any) -> Any:
        if isinstance(part, Span):
            start = offsets[min(part.start, len(cell.text))]
            end = offsets[part.end - 1] + 1 if part.start < part.end <= len(cell.text) else start
            return Span(whole.source, start, min(end, whole.end), whole.cell)
        if isinstance(part, tuple):
            return tuple(map(relocated, part))
        if attrs.has(type(part)):
            return attrs.evolve(
                part, **{name: relocated(getattr(part, name)) for name in attrs.fields_dict(type(part))}
            )
        return part

    try:
        return relocated(parse(Source(whole.file, cell.text)))
    except RulesError as error:
        problems: list[Problem] = [relocated(problem) for problem in error.problems]
        raise RulesError(problems) from None


def _with_first_indent(cell: tree.Cell) -> tree.Cell:
    """The cell with the indentation that trimming took from its first line, if all its lines are so indented."""
    written = cell.span.text
    indent = written[: len(written) - len(written.lstrip())].rpartition("\n")[2]
    others = filter(str.strip, cell.text.split("\n")[1:])
    return attrs.evolve(cell, text=indent + cell.text) if all(line.startswith(indent) for line in others) else cell


def _offsets(cell: tree.Cell) -> list[int]:
    """Where each character of a cell's text stands in its file, which may double quotes, and then where it ends."""
    written, at, end = cell.span.source.text, cell.span.start, cell.span.end
    offsets = []
    for character in cell.text:
        found = written.find(character, at, end)
        offsets.append(found if found >= 0 else min(at, end))
        at = offsets[-1] + 1
    return [*offsets, end]
