"""Colours: those that names suggest, tints for what has none, and an ink that can be read on each."""

from functools import cache

import webcolors

TINTS = ("#e3c878", "#9cc98a", "#8fbbdc", "#e59d8e", "#c0a3d9", "#7fc7bd", "#e3a8c4", "#c9b79c", "#b9c46a", "#a7aee6")


@cache
def rgb_of(colour: str) -> tuple[int, int, int] | None:
    """The parts of a CSS name, `#rgb` or `#rrggbb`; None for an unknown name."""
    try:
        return webcolors.hex_to_rgb(colour) if colour.startswith("#") else webcolors.name_to_rgb(colour)
    except ValueError:
        return None


def brightness(parts: tuple[int, int, int]) -> int:
    return (299 * parts[0] + 587 * parts[1] + 114 * parts[2]) // 1000


def paint(colour: str | None) -> dict[str, str]:
    """The CSS variables `--fill`, `--ink` for text on it, and `--on-white` for text in it; none for no colour."""
    if not colour or not (parts := rgb_of(colour)):
        return {}
    dark = brightness(parts) < 150
    return {"--fill": colour, "--ink": "#fff" if dark else "#221c12", "--on-white": colour if dark else "#221c12"}
