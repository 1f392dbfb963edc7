"""The text of a `say` or a reason, which keeps the values that were put into it."""

from typing import NamedTuple

from rulewright.graph.expressions import Expression
from rulewright.graph.types import Value

_MAX_TEXT = 10_000


class Filling(NamedTuple):
    """A run of the author's words, or an expression's value. `key` is the first key of a field that it reads."""

    text: str
    expression: Expression | None = None
    value: Value = None
    key: Value = None


class FilledText(str):
    """A text with its values as a rules file writes them. From its `parts`, a front end can word them for people."""

    parts: list[Filling]

    @classmethod
    def of(cls, parts: list[Filling]) -> "FilledText":
        text = cls("".join([part.text[:_MAX_TEXT] for part in parts])[:_MAX_TEXT])
        text.parts = parts if len(text) < _MAX_TEXT else [Filling(str(text))]
        return text

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)
