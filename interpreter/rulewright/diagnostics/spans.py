"""Source texts and stretches of them."""

import re
from bisect import bisect_right
from functools import cached_property

from attrs import field, frozen


@frozen
class Source:
    """A file's decoded text, with `\\n` line ends. The name is what messages show, usually a path."""

    name: str
    text: str = field(repr=False)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        start = self.line_starts[number - 1]
        end = self.text.find("\n", start)
        return self.text[start:] if end < 0 else self.text[start:end]

    @property
    def whole(self) -> "Span":
        return Span(self, 0, len(self.text))


@frozen
class Span:
    """The characters from `start` up to `end`. In a CSV file, `cell` says which row and column they are."""

    source: Source
    start: int
    end: int
    cell: str | None = None

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def brief(self) -> str:
        """The text on one short line, to quote in a message."""
        text = " ".join(self.source.text[self.start : min(self.end, self.start + 400)].split())
        return text if len(text) <= 100 else text[:97] + "..."

    @property
    def first_line(self) -> "Span":
        end = self.source.text.find("\n", self.start, self.end)
        return self if end < 0 else Span(self.source, self.start, end, self.cell)

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end and self.source == other.source

    @property
    def file(self) -> str:
        return self.source.name

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" + (f" ({self.cell})" if self.cell else "")
