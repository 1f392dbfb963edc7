"""Colours: those that names suggest, tints for what has none, and an ink that can be read on each."""

from collections.abc import Sequence
from functools import cache

import webcolors

TINTS = ("#e3c878", "#9cc98a", "#8fbbdc", "#e59d8e", "#c0a3d9", "#7fc7bd", "#e3a8c4", "#c9b79c", "#b9c46a", "#a7aee6")

_SUGGESTED = {
    "#d23b32": "red scarlet ruby crimson fire",
    "#ee8a25": "orange copper",
    "#f2cf3a": "yellow",
    "#e5ad2a": "amber gold golden",
    "#3d9b4b": "green",
    "#27a06e": "jade emerald",
    "#2f6fd0": "blue cobalt sapphire",
    "#35b5c9": "cyan turquoise teal aqua",
    "#8a4fbf": "purple violet amethyst indigo",
    "#ee8fbc": "pink magenta",
    "#8a5a33": "brown bronze",
    "#2b2b2e": "black onyx coal ebony",
    "#f7f5ee": "white ivory pearl diamond snow",
    "#9a9ca1": "grey gray silver stone rock",
    "#4a8cc0": "sea water ocean lake river",
    "#3c7a3f": "forest woods jungle wood lumber",
    "#a5cf72": "grass grassland meadow pasture plain plains wool sheep",
    "#e6d193": "sand desert land",
    "#e8c24f": "grain wheat fields",
    "#b95c38": "brick clay hills",
    "#7d8491": "ore iron mountain mountains",
}
_BY_WORD = {word: colour for colour, words in _SUGGESTED.items() for word in words.split()}


def suggested(names: Sequence[str]) -> list[str | None]:
    """The colour that each of a kind's members is named for. One `olive` among many plants is not taken for one."""
    found = [_BY_WORD.get(name.lower().partition("_")[0]) for name in names]
    plain = [name.lower() for name in names if name.lower() in _BY_WORD]
    return found if 2 * len(plain) >= len(names) or None not in found else [None] * len(names)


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
