"""Problems, as records that every front end renders in its own way, and helpers that word them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from attrs import frozen

from rulewright.diagnostics.spans import Span

# Control characters drive terminals, direction marks disguise text, and lone surrogates cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_EXCERPT_WIDTH = 160
_MAX_CANDIDATES = 6_000


def printable(text: str) -> str:
    """Text that is safe to show, whoever wrote it."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def series(items: Iterable[str], joint: str = "and", most: int | None = None) -> str:
    """A list in prose, such as `a, b and c`; with `most`, a long one is `a, b and 5 more`."""
    *others, last = every = list(items) or ["nothing"]
    if most and len(every) > most + 1:
        others, last = every[:most], f"{len(every) - most:,} more"
    return f"{', '.join(others)} {joint} {last}" if others else last


def player_counts(fewest: int, most: int) -> str:
    return f"{fewest} to {most} players" if fewest < most else counted(most, "player")


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in islice(candidates, _MAX_CANDIDATES)}
    close = get_close_matches(name.casefold()[:100], by_folded, n=1, cutoff=0.65)
    return f"did you mean `{by_folded[close[0]]}`?" if close and by_folded[close[0]] != name else None


@frozen
class Label:
    """Another place that bears on a problem."""

    span: Span
    text: str


@frozen
class Problem:
    """A mistake or a doubt. `hint` is the fix, and `notes` are further paragraphs, such as the moves so far."""

    code: str
    message: str
    span: Span
    hint: str | None = None
    related: tuple[Label, ...] = ()
    notes: tuple[str, ...] = ()
    severity: Literal["error", "warning"] = "error"

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def __str__(self) -> str:
        return self.worded()

    def worded(self, paint: Callable[[str, str], str] = lambda text, colour: text) -> str:
        """The problem as a terminal shows it, with its heading painted red or yellow."""
        lines = [self.message, *_excerpt(self.span, self.hint)]
        for label in self.related:
            lines += _excerpt(label.span, label.text)
        heading = paint(f"{self.severity}[{self.code}]", "red" if self.severity == "error" else "yellow")
        return f"{heading}: " + printable("\n".join([*lines, *self.notes]))


def _excerpt(span: Span, remark: str | None) -> list[str]:
    if not span.source.text:
        return [f"  {remark}"] if remark else []
    line = span.source.line(span.line)
    cut = max(0, span.column - _EXCERPT_WIDTH + 40)
    line, start = line[cut : cut + _EXCERPT_WIDTH], span.column - 1 - cut
    indent = display_width(line[:start].expandtabs(4))
    carets = "^" * max(1, display_width(line[: start + span.end - span.start].expandtabs(4)) - indent)
    return [
        f"  --> {span}",
        f"{span.line} | {line.expandtabs(4)}".rstrip(),
        f"{' ' * len(str(span.line))} | {' ' * indent}{carets} {remark or ''}".rstrip(),
    ]


def display_width(text: str) -> int:
    """A text's width in a terminal or an editor, where accents take no room and East Asian characters take double."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
    )
