"""Shapes as pieces to cut out, each of whose squares is as large as a cell of the printed board."""

from attrs import frozen

from rulewright.graph.polyominoes import extent, mirrored, turned, ways
from rulewright.graph.types import Grid, Kind
from rulewright.render.drawing.markup import Element, element
from rulewright.render.drawing.polyominoes import draw_polyomino, squares_of
from rulewright.render.look.colours import paint
from rulewright.render.look.components import Components
from rulewright.render.model import Face
from rulewright.render.text.english import capital

_LARGEST_TYPE = 0.16
"""As a share of a square's side."""


@frozen
class Cutout:
    """One piece, with the millimetres that it takes on the page."""

    title: str
    width: float
    height: float
    front: Element
    back: Element


def board_for(components: Components, shape: str) -> Kind | None:
    """The board that a shape is placed on, or else the game's first square one."""
    laid = (board for board, found in components.shapes_laid.items() if ways(shape)[0] in found)
    grids = (kind for kind in components.graph.kinds if isinstance(kind.layout, Grid) and not kind.layout.hex)
    return next(laid, None) or next(grids, None)


def cutout(face: Face, shape: str, cell: float, room: tuple[float, float]) -> Cutout | None:
    """A piece as it is drawn, or turned if only that fits the `room` on a page; None if nothing does."""
    for way in (ways(shape)[0], *ways(turned(ways(shape)[0]))):
        width, height = (side * cell for side in extent(way))
        if width < room[0] and height < room[1]:
            return Cutout(face.title, width, height, _drawn(face, way, cell), _drawn(face, mirrored(way), cell))
    return None


def _drawn(face: Face, way: str, cell: float) -> Element:
    """One side of a piece, with its name in its first square, a word to a line."""
    (x, y), words = squares_of(way)[0], capital(face.title).split()
    size = min(_LARGEST_TYPE, 1.3 / max(map(len, words), default=1), 0.7 / max(len(words), 1))
    lines = (
        element("text", {"y": 1.2 * (at - (len(words) - 1) / 2), "font-size": 1}, word) for at, word in enumerate(words)
    )
    name = element("g", {"transform": f"translate({x + 0.5},{y + 0.5}) scale({size:.3f})"}, lines)
    return element("div.polyomino", {**paint(face.colour), "--cell": cell}, draw_polyomino(way, name))
