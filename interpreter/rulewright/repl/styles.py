"""Tokens and values as coloured text. Colour only ever repeats what the text says."""

import re
from collections.abc import Iterable

from attrs import evolve
from rich.color import Color
from rich.style import Style
from rich.text import Text

from rulewright.render.look.colours import brightness, rgb_of
from rulewright.render.look.styles import BENEATH, with_copies
from rulewright.render.model import DisplayValue, Token
from rulewright.repl.polyominoes import small

EMPTY = "·"
FAINT = "dim"
STRONG = "bold"

_READABLE = range(45, 200)
"""The brightness of text that shows on a dark background and on a light one."""


def spelt(names: str) -> str:
    """Names as people write them, in as many letters: `sun tyrant`, and `a1-b1` for a border. Both may be typed."""
    return re.sub(r"(?<=\w)_(?=\w)", " ", re.sub(r"\b([a-z]{1,2}\d+)_(?=[a-z])", r"\1-", names))


def listed(words: Iterable[str]) -> str:
    """Some names in a row, with commas if spaces would not tell where one ends."""
    names = list(map(spelt, words))
    return (", " if any(" " in name for name in names) else " ").join(names)


def name(token: Token) -> Text:
    return inked(token.label if token.sort == "text" else with_copies(spelt(token.label), token.copies), token)


def ink(token: Token) -> Style:
    rgb = rgb_of(token.colour) if token.colour else None
    if rgb is None or brightness(rgb) < _READABLE.start:
        return Style()
    scale = min(1, _READABLE.stop / brightness(rgb) * 0.9)
    return Style(color=Color.from_rgb(*(part * scale for part in rgb)))


def fill(token: Token) -> Style:
    """The style of a cell's ground."""
    rgb = rgb_of(token.colour) if token.colour else None
    if rgb is None:
        return Style(dim=True)
    return Style(color="#000000" if brightness(rgb) > 110 else "#ffffff", bgcolor=Color.from_rgb(*rgb))


def inked(text: str, token: Token) -> Text:
    return Text.assemble((text, ink(token)))


def faint(text: str) -> Text:
    return Text.assemble((text, FAINT))


def strong(text: str) -> Text:
    return Text.assemble((text, STRONG))


def shown(value: DisplayValue) -> Text:
    if not value.hidden and (empty := value.places - len(value.tokens)) > 0:
        filled = [shown(evolve(value, places=0))] * bool(value.tokens)
        return Text(" ").join([*filled, *[faint(EMPTY)] * empty])
    if value.layers:
        return faint(BENEATH).join(map(shown, value.layers))
    if value.sort == "shape":
        return Text(small(value.tokens[0].name))
    if not value.tokens:
        return faint(value.text) if value.hidden or len(value.text) == 1 else Text(spelt(value.text))
    names = [faint(token.label) if token.sort == "none" else name(token) for token in value.tokens]
    return Text(", " if any(" " in each.plain for each in names) else " ").join(names)


def with_players(text: Text, players: Iterable[Token]) -> Text:
    for player in players:
        text.highlight_regex(rf"\b{player.name}\b", str(ink(player)))
    return text
