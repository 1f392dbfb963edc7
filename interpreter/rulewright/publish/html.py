"""A rulebook as one HTML page, with no scripts and nothing to fetch."""

from typing import NamedTuple

from rulewright.diagnostics import series
from rulewright.graph.topology import COLUMN_WIDTH, centre
from rulewright.render import english
from rulewright.render.document import BoardCell, BoardDiagram, Document
from rulewright.render.templates import environment

_SIDE = 64
_GROUNDS = ("#f0e6c8", "#c9dff0", "#d3e8c5", "#f0d2c8", "#dfd3ee", "#d9d9d9", "#f5e2a0", "#bfe5df")


class _Polygon(NamedTuple):
    cell: BoardCell
    x: float
    y: float
    points: str
    fill: str


def to_html(document: Document) -> str:
    template = environment(__package__).get_template("rulebook.html.jinja")
    return template.render(
        document=document, entries=document.entries, english=english, series=series, picture=_picture
    )


def _picture(board: BoardDiagram) -> tuple[list[float], list[_Polygon]]:
    """The box that a board fits in, and its cells."""
    across = _SIDE / COLUMN_WIDTH
    up = across * board.grid.topology.tiling.y_scale
    grounds = list(dict.fromkeys(cell.ground for cell in board.cells))
    shapes = []
    for cell, outline in zip(board.cells, board.grid.outlines(), strict=True):
        x, y = centre(outline)
        # The page's y runs downwards, so the corners are mirrored about the centre to keep their order.
        points = " ".join(f"{i * across:.1f},{(j - 2 * y) * up:.1f}" for i, j in outline)
        fill = cell.colour or _GROUNDS[grounds.index(cell.ground) % len(_GROUNDS)]
        shapes.append(_Polygon(cell, x * across, round(-y * up, 1), points, fill))
    xs, ys, margin = [each.x for each in shapes] or [0], [each.y for each in shapes] or [0], 0.6 * _SIDE
    box = [min(xs) - margin, min(ys) - margin, max(xs) - min(xs) + 2 * margin, max(ys) - min(ys) + 2 * margin]
    return [round(each, 1) for each in box], shapes
