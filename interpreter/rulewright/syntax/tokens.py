"""The lexer. What is no token comes out as one of kind BAD, for the parser to reject."""

import re
from typing import NamedTuple

from rulewright.diagnostics import Source, Span
from rulewright.syntax.keywords import RESERVED
from rulewright.syntax.limits import MAX_NAME_LENGTH, MAX_TOKENS, too_many_tokens

CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPENERS = {closer: opener for opener, closer in CLOSERS.items()}

# Word processors curl quotes and lengthen minus signs.
QUOTES = '"\u201c\u201d\u201e'
DASHES = "\u2010\u2011\u2013\u2212"
# Curly quotes inside straight ones are part of the text. An escaped quote opens none, which keeps scanning linear.
TEXT = rf'(?<!\\)(?:"(?:[^"\\\n]|\\.)*+"|[{QUOTES}](?:[^{QUOTES}\\\n]|\\.)*+[{QUOTES}])'
_LETTER = rf"[^\x00-/:-@\[-^`{{-\x7f{QUOTES}{DASHES}]"
_TOKEN = re.compile(
    rf"""[ \t]*+(?:
      (?P<NEWLINE>\n)
    | (?P<COMMENT>\#.*)
    | (?P<NUMBER>[0-9]++(?!{_LETTER}|\.[0-9]))
    | (?P<WORD>[0-9]++\.[0-9]++|{_LETTER}++)
    | (?P<TEXT>{TEXT})
    | (?P<BAD>[{QUOTES}].*|&&|\|\||\*\*|\+\+|[=!]==|<>|=[<>]|\.\.\.|(?:\*|//?|%|&|:)=)
    | (?P<SYMBOL>\.\.|//|[-{DASHES}]>|[-+=!<>{DASHES}]=|[-+*%&<>=.,:?()\[\]{{}}{DASHES}])
    | (?P<OTHER>.)
    )""",
    re.VERBOSE,
)
_ROW = re.compile(rf"\|(?:{TEXT}|[{QUOTES}].*|[^#\n])*+")
_STRAIGHTEN = str.maketrans(dict.fromkeys(DASHES, "-"))


class Token(NamedTuple):
    """A token. Its kind is NAME, NUMBER, TEXT, ROW, COMMENT, NEWLINE, BAD, or a symbol or reserved word itself."""

    kind: str
    text: str
    start: int
    end: int

    def span(self, source: Source) -> Span:
        return Span(source, self.start, self.end)


def is_name(text: str) -> bool:
    return text.isidentifier() and len(text) <= MAX_NAME_LENGTH


def scan(source: Source, start: int, end: int) -> list[Token]:
    text = source.text
    tokens: list[Token] = []
    previous = ""
    while match := _TOKEN.match(text, start, end):
        kind = match.lastgroup or ""
        word, (begin, start) = match[kind], match.span(kind)
        if kind == "WORD":
            reserved = word in RESERVED and previous not in (".", "action")
            kind = word if reserved else "NAME" if is_name(word) else "BAD"
        elif kind == "SYMBOL":
            kind = word = word.translate(_STRAIGHTEN)
        elif word[0] == "|" and (not tokens or tokens[-1].kind == "NEWLINE") and (row := _ROW.match(text, begin, end)):
            kind, word = "ROW", row[0].rstrip()
            start = begin + len(word)
        elif kind == "OTHER":
            kind = "BAD"
        tokens.append(Token(kind, word, begin, start))
        previous = kind
        if len(tokens) > MAX_TOKENS:
            raise too_many_tokens(Span(source, begin, start))
    return tokens
