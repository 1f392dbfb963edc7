"""A tree of HTML and SVG elements. The page builds it from JSON, and a static file holds it as text."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import NamedTuple, TypeAlias

Attributes = Mapping[str, str | float | None]

STYLESHEET = Path(__file__).with_name("drawing.css")
"""The look of faces, zones and boards. Each is as large as its font."""

VOID = {"br", "col", "hr", "img", "wbr"}
"""The elements that have no end tag."""


class Element(NamedTuple):
    """`name` is a tag with its classes, as in `div.card`. A text among the `children` is never markup.

    An attribute whose name starts with `--` is a CSS variable. `data-picture` names a picture of the game.
    """

    name: str
    attributes: Attributes
    children: tuple["Element | str", ...]


Content: TypeAlias = "Element | str | Iterable[Content] | None"


def element(name: str, attributes: Attributes | None = None, *children: Content) -> Element:
    given = (attributes or {}).items()
    kept = {key: round(value, 2) if isinstance(value, float) else value for key, value in given if value is not None}
    return Element(name, kept, tuple(_flattened(children, [])))


def _flattened(children: Iterable[Content], found: list[Element | str]) -> list[Element | str]:
    for child in filter(None, children):
        if isinstance(child, (Element, str)):
            found.append(child)
        else:
            _flattened(child, found)
    return found


def to_html(node: Element | str, picture: Callable[[str], str] = str) -> str:
    """The text of an element. `picture` gives the address of a picture, such as a `data:` URL."""
    if isinstance(node, str):
        return escape(node)
    tag, *classes = node.name.split(".")
    written = {key: str(value) for key, value in node.attributes.items() if not key.startswith("--")}
    written["class"] = " ".join(filter(None, classes))
    written["style"] = ";".join(f"{key}:{value}" for key, value in node.attributes.items() if key.startswith("--"))
    if "data-picture" in written:
        written["src"] = picture(written.pop("data-picture"))
    opening = "".join(f' {key}="{escape(value)}"' for key, value in written.items() if value or key == "alt")
    inner = "".join(to_html(child, picture) for child in node.children)
    return f"<{tag}{opening}>" + ("" if tag in VOID else f"{inner}</{tag}>")
