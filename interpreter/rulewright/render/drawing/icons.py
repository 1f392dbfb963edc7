"""Draws the members that a text names in braces, such as `{wood}`, each as its picture, its symbol or its name."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rulewright.graph.polyominoes import is_shape
from rulewright.graph.types import Kind
from rulewright.render.drawing.markup import Element, element
from rulewright.render.drawing.polyominoes import draw_polyomino
from rulewright.render.look.colours import TINTS, paint
from rulewright.render.look.components import Components
from rulewright.render.look.pictures import find_picture
from rulewright.sheets.cell_text import name_from_text

_BRACES = re.compile(r"(\{[^{}\n]{1,500}\})")


def with_icons(components: Components, text: str) -> Iterator[Element | str]:
    """A text in parts. Braces round anything but a member or a shape stay as they are."""
    for at, part in enumerate(_BRACES.split(text)):
        if part:
            yield (at % 2 and _icon(components, part[1:-1])) or part


def without_braces(text: str) -> str:
    """A text for where nothing can be drawn."""
    return re.sub(r"\{(?:\w+\.)?(\w\w+)\}", lambda found: found[1].replace("_", " "), text.replace("}{", "} {"))


@lru_cache(maxsize=1024)
def _icon(components: Components, written: str) -> Element | None:
    if written.startswith("shape ") and is_shape(written[6:]):
        return draw_polyomino(written[6:])
    kind_name, _, name = written.rpartition(".")
    members = _members(components)
    found = (each for each in members.get(name) or members.get(name_from_text(name)) or [])
    icons = [_drawn(components, kind, at) for kind, at in found if kind_name.lower() in ("", kind.name.lower())]
    return min(icons, key=lambda icon: "word" in icon.name, default=None)


@lru_cache(maxsize=8)
def _members(components: Components) -> dict[str, list[tuple[Kind, int]]]:
    found: dict[str, dict[Kind, int]] = {}
    for kind in (kind for kind in components.graph.kinds if not kind.cards):
        for at, names in enumerate(zip(kind.members, kind.row_names, strict=True)):
            for name in {*names, names[1].removesuffix("_")}:
                found.setdefault(name, {}).setdefault(kind, at)
    return {name: list(kinds.items()) for name, kinds in found.items()}


def _drawn(components: Components, kind: Kind, at: int) -> Element:
    styles, row = components.styles, kind.row_names[at]
    token, picture, symbol = styles.tokens(kind)[at], styles.hint(kind, at, "image"), styles.hint(kind, at, "symbol")
    label = components.display[f"{kind.name}.{token.name}"].label or row.replace("_", " ").strip()
    named = {"data-icon": row, "role": "img", "aria-label": label, **paint(token.colour or TINTS[at % len(TINTS)])}
    if picture and find_picture(components.game, picture):
        return element("img.icon", {**named, "data-picture": picture, "alt": label})
    return element("span.icon", named, symbol) if symbol else element("span.icon.word", named, label)
