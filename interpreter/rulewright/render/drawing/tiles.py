"""Draws the face of a tile whose way round matters: the colours of its sides, and its symbol."""

from collections.abc import Iterator, Sequence
from math import pi, tan

from rulewright.render.drawing.markup import Attributes, Content, Element, element
from rulewright.render.look import guesses
from rulewright.render.look.colours import paint
from rulewright.render.model import Face, Token

HEXAGON_HEIGHT = 2 / 3**0.5
"""Of one that is 1 wide."""


def draw_tile(face: Face, words: Sequence[str]) -> Element:
    """An `svg` of a square or hexagon that is 100 wide, with a few `words` on it."""
    height = 100 * HEXAGON_HEIGHT if len(face.sides) == 6 else 100
    top = 40 - 12 * (len(words) - 1)  # The middle is for what stands on it.
    lines = (
        element("text.word", {"y": top + 12 * at, "font-size": min(12, 140 / len(word))}, word)
        for at, word in enumerate(words)
    )
    size = min(100, 130 / max(1, len(face.symbol))) * (0.5 if face.sides else 1)
    # A line that is drawn with a character must reach both sides.
    is_line = len(face.symbol) == 1 and "─" <= face.symbol <= "╿" and not face.sides
    stretched: Attributes = {"textLength": 100, "lengthAdjust": "spacingAndGlyphs"} if is_line else {}
    symbol = element("text.symbol", {"font-size": size, **stretched}, face.symbol) if face.symbol else None
    box = {"viewBox": f"-50 {-height / 2:.1f} 100 {height:.1f}", "aria-hidden": "true"}
    return element("svg.art", box, _sides(face.sides, bool(face.picture)), symbol, None if face.picture else lines)


def _sides(sides: Sequence[Token], as_bands: bool) -> Iterator[Content]:
    """A wedge for each side. A way, such as a road, runs to the middle across the tile's own ground."""
    if not sides:
        return
    half, step = 50 * tan(pi / len(sides)), 360 // len(sides)
    # A hexagon stands on a corner, and its north is the side to the upper left.
    turns = [{"transform": f"rotate({at * step - 30 * (len(sides) == 6)})"} for at in range(len(sides))]
    inner = 0.8 if as_bands else 0
    wedge = f"M{-half:.1f} -50H{half:.1f}L{half * inner:.1f} {-50 * inner}H{-half * inner:.1f}z"
    ways = [(side, turn) for side, turn in zip(sides, turns, strict=True) if guesses.is_way(side.name) and not as_bands]
    for side, turn in zip(sides, turns, strict=True):
        yield element("path.side", {"d": wedge, **turn, **({} if (side, turn) in ways else paint(side.colour))})
    for name in ("path.verge", "path.way"):
        yield (element(name, {"d": "M0 -50V0V-50", **turn, **paint(side.colour)}) for side, turn in ways)
