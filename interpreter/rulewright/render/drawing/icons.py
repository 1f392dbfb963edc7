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


def with_symbols(components: Components, text: str) -> str:
    """A text for a terminal or a plain table, with each member's symbol, or else its name."""

    def written(found: re.Match[str]) -> str:
        meant = _meant(components, found[0][1:-1])
        symbols = filter(None, (components.styles.hint(kind, at, "symbol") for kind, at in meant))
        gap = " " * text.startswith("{", found.end())
        return next(symbols, "") or (_label(components, *meant[0]) + gap if meant else found[0])

    return _BRACES.sub(written, text)


def kinds_named(components: Components, text: str) -> set[Kind]:
    """The kinds whose members a text names in braces."""
    return {kind for found in _BRACES.findall(text) for kind, _ in _meant(components, found[1:-1])}


def without_braces(text: str) -> str:
    """A text for a tooltip or a drawing's label, with the names alone."""
    return re.sub(r"\{(?:\w+\.)?(\w\w+)\}", lambda found: found[1].replace("_", " "), text.replace("}{", "} {"))


@lru_cache(maxsize=1024)
def _icon(components: Components, written: str) -> Element | None:
    if written.startswith("shape ") and is_shape(written[6:]):
        return draw_polyomino(written[6:])
    icons = [_drawn(components, kind, at) for kind, at in _meant(components, written)]
    return min(icons, key=lambda icon: "word" in icon.name, default=None)


def _meant(components: Components, written: str) -> list[tuple[Kind, int]]:
    kind_name, _, name = written.rpartition(".")
    members = _members(components)
    found = members.get(name) or members.get(name_from_text(name)) or []
    return [(kind, at) for kind, at in found if kind_name.lower() in ("", kind.name.lower())]


@lru_cache(maxsize=8)
def _members(components: Components) -> dict[str, list[tuple[Kind, int]]]:
    found: dict[str, dict[Kind, int]] = {}
    for kind in (kind for kind in components.graph.kinds if not kind.cards):
        for at, names in enumerate(zip(kind.members, kind.row_names, strict=True)):
            for name in {*names, names[1].removesuffix("_")}:
                found.setdefault(name, {}).setdefault(kind, at)
    return {name: list(kinds.items()) for name, kinds in found.items()}


def _label(components: Components, kind: Kind, at: int) -> str:
    declared = components.display[f"{kind.name}.{components.styles.tokens(kind)[at].name}"].label
    return declared or kind.row_names[at].replace("_", " ").strip()


def _drawn(components: Components, kind: Kind, at: int) -> Element:
    styles, row = components.styles, kind.row_names[at]
    token, picture, symbol = styles.tokens(kind)[at], styles.hint(kind, at, "image"), styles.hint(kind, at, "symbol")
    label = _label(components, kind, at)
    named = {"data-icon": row, "role": "img", "aria-label": label, **paint(token.colour or TINTS[at % len(TINTS)])}
    if picture and find_picture(components.game, picture):
        return element("img.icon", {**named, "data-picture": picture, "alt": label})
    return element("span.icon", named, symbol) if symbol else element("span.icon.word", named, label)
