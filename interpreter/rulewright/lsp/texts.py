"""Places in an editor's text, and the same places in the `Source` that is read from it."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from rulewright import syntax
from rulewright.diagnostics import Source, Span


def _clean(text: str) -> str:
    return text if text.isascii() and text.isprintable() else syntax.normalise(text, "").text


class Text:
    """An editor's text. It maps positions, as normalising changes offsets and editors count in their own units."""

    def __init__(self, name: str, raw: str, codec: PositionCodec) -> None:
        self.name = name
        self.raw = raw
        self._codec = codec
        self._lines = re.split(r"\r\n|\r|\n", raw)

    @cached_property
    def source(self) -> Source:
        return Source(self.name, "\n".join(map(_clean, self._lines)))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(_clean(line)) + 1 for line in self._lines[:-1])]

    @property
    def everything(self) -> types.Range:
        end = types.Position(len(self._lines) - 1, self._codec.client_num_units(self._lines[-1]))
        return types.Range(types.Position(0, 0), end)

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.source.text)
        line = self._lines[position.line]
        letters = bisect_right(list(accumulate(map(self._codec.client_num_units, line))), position.character)
        return self._starts[position.line] + len(_clean(line[:letters]))

    def position(self, offset: int) -> types.Position:
        number = bisect_right(self._starts, offset) - 1
        line, letters = self._lines[number], offset - self._starts[number]
        if _clean(line) != line:
            letters = bisect_right(range(len(line) + 1), letters, key=lambda end: len(_clean(line[:end]))) - 1
        return types.Position(number, self._codec.client_num_units(line[:letters]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))
