"""Guesses what a line with a syntax error was meant to be, so that one error causes no others.

The guess rests on the line's first words and on its block. `rule price(p Player) = 3` cannot be parsed, but it surely
declares `price`, so the analysis keeps quiet about uses of that name. Under a broken `ask me`, lines that start with
`action` are still checked as choices.
"""

import re

from rulewright.syntax.keywords import KEYWORDS, LineKind, Trait, block_under, having, starting
from rulewright.syntax.layout import Line
from rulewright.syntax.tokens import is_name

_NAMELESS = frozenset(starting("declaration", "statement", "choice", "step")).difference(having(Trait.NAMES))
_OPERATORS = ("and", "or", "+", "-", "*", "//", "%", "&", "==", "!=", "<", "<=", ">", ">=", ".", "by", "then", "=")
_WORD = re.compile(r"\w+")


def declared_names(line: Line) -> tuple[str, ...]:
    """The names that the line may declare, the likeliest first."""
    first, second, *rest = line.words
    if not line.indent and line.starts_member_block and line.opens_block:
        words = []
    elif line.lists_members or (not line.indent and first not in starting("declaration") and second[:1].isupper()):
        texts = (token.text for part in line.with_descendants() for token in part.tokens)
        words = [word for text in texts for word in _WORD.findall(text) if word not in (first, "replace")]
    elif first == "each":
        words = [word for word in rest[:3] if word != "has"][:1] + [child.tokens[0].text for child in line.children]
    elif first in _NAMELESS:
        words = []
    elif first in ("rule", "effect", "phase") and rest[0] == ".":
        words = [rest[1]]
    elif is_name(second):
        words = [second]
    else:
        words = [first] if second == ":" or not line.indent else []
    return tuple(dict.fromkeys(filter(is_name, words)))


def kind_of(line: Line) -> LineKind | None:
    """Where a line belongs, if its first words tell."""
    first, second = line.tokens[0], line.tokens[min(1, len(line.tokens) - 1)]
    starts = KEYWORDS[first.text].starts if first.text in KEYWORDS else None
    if first.kind == "ROW":
        return "member"
    if starts == "choice":
        return "declaration" if any(token.text == "beside" for token in line.tokens) else "choice"
    if starts == "statement":
        return "statement"
    if first.kind != "NAME" or second is first:
        return None
    if line.starts_member_block and any(token.kind == ":" for token in line.tokens):
        return "declaration"
    if starts == "step" and (second.kind in ("NAME", "TEXT", "NUMBER", "not") or line.words[:2] == ["given", ":"]):
        return "step"
    if starts == "declaration":
        return "declaration" if second.kind in ("NAME", "TEXT", "action", "secret") else None
    return "statement" if second.kind in ("=", "+=", "-=", ".", "(", "[") else None


def context_under(line: Line) -> LineKind:
    """What the block under a sound line holds, as in `scenario "Short": given:`, where the last opening counts."""
    if line.starts_member_block:
        return "version" if sum(token.kind == ":" for token in line.tokens) == 1 else "statement"
    if line.words[0] == "ask" and any(token.kind in starting("choice") for token in line.tokens):
        return "statement"
    if line.words[0] == "scenario" and line.tokens[-2].text == "given":
        return "statement"
    return block_under(line.words[0]) or "statement"


def likely_context_under(line: Line) -> LineKind | None:
    """What the block under a broken line holds, if the line and its block agree."""
    sorts = {kind_of(child) for child in line.children} - {None}
    if line.starts_member_block:
        return "version" if all(child.words[1] in (":", "=") for child in line.children) else None
    if line.words[0] == "each":
        return None if sorts else "field"
    return next(iter(sorts)) if len(sorts) == 1 else None


def continues_expression(line: Line) -> bool:
    first = line.tokens[0].kind
    is_filter = first in ("if", "else", "for") and all(token.kind != ":" for token in line.tokens) and not line.children
    return first in _OPERATORS or is_filter
