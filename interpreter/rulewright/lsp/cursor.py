"""What surrounds the cursor, read from its line alone, as that line is often unfinished."""

import re
from bisect import bisect_right
from typing import Literal

from attrs import frozen

from rulewright.diagnostics import Source, Span

Region = Literal["code", "comment", "text", "move"]

_MAX_LOOKBEHIND = 2_000
_TOP_LINE = re.compile(r"^[^\s#)\]}]", re.MULTILINE)


@frozen
class Cursor:
    """A place in a line. `before` is the line up to the `word`; `unclosed` would close what is open there."""

    offset: int
    word: Span
    line: str
    before: str
    region: Region
    unclosed: str

    @property
    def declaration(self) -> Span:
        """The lines from the last that is not indented, up to the next."""
        source = self.word.source
        tops = [0, *(found.start() for found in _TOP_LINE.finditer(source.text)), len(source.text) + 1]
        at = bisect_right(tops, self.word.start)
        return Span(source, tops[at - 1], tops[at])

    @property
    def owner(self) -> str | None:
        """The word in front of the dot, which is empty after a bracket; None with no dot."""
        if not self.before.endswith(".") or self.before.endswith(".."):
            return None
        return _last_word(self.before[:-1])


def cursor_at(source: Source, offset: int) -> Cursor:
    number, column = source.position(offset)
    line = source.line(number)
    start = column - 1 - len(_last_word(line[: column - 1]))
    rest = re.match(r"\w*", line[column - 1 :])
    word = Span(source, offset - (column - 1 - start), offset + (rest.end() if rest else 0))
    return Cursor(offset, word, line, line[:start], *_scan(line[:start]))


def _last_word(text: str) -> str:
    found = re.match(r"\w*", text[:-_MAX_LOOKBEHIND:-1])
    return found[0][::-1] if found else ""


def _scan(text: str) -> tuple[Region, str]:
    closers: list[str] = []
    for token in re.findall(r"\\.|.", text):
        in_text = closers[-1:] == ['"']
        if closers and token == closers[-1]:
            closers.pop()
        elif token == "{" or (not in_text and token in ("(", "[", '"')):
            closers.append({"(": ")", "[": "]", "{": "}", '"': '"'}[token])
        elif token == "#" and not in_text:
            return "comment", ""
    is_move = re.match(r"\s+(play|chance|refuse)\b", text) and not re.search(r'"\s*because\b', text)
    return "code" if closers[-1:] != ['"'] else "move" if is_move else "text", "".join(reversed(closers))
