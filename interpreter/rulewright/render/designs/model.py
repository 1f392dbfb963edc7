"""What a template gives for one face."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rulewright.render.drawing.markup import Element

FRAME_STYLESHEET = Path(__file__).with_name("designs.css")
"""Fits a design into its face, and keeps the page's own rules out of it."""

FILE = "\0"
"""Stands on both sides of a file's name in CSS, until the file's address is known."""


class Rule(NamedTuple):
    """A rule of CSS, with the class that it is under and its place in the cascade."""

    place: int
    name: str
    css: str


class Design(Element):
    """A face's drawing, with the rules that it needs, and the size in millimetres that its template gives, if any."""

    rules: Sequence[Rule]
    size: tuple[float, float] | None


def rules_in(drawings: Iterable[Element | str]) -> Iterator[Rule]:
    for node in drawings:
        if not isinstance(node, str):
            yield from node.rules if isinstance(node, Design) else rules_in(node.children)


def to_css(rules: Iterable[Rule], address: Callable[[str], str]) -> str:
    """`address` gives that of a picture or a font."""
    parts = "\n".join(rule.css for rule in sorted(set(rules))).split(FILE)
    return "".join(address(part) if at % 2 else part for at, part in enumerate(parts))
