"""A rulebook as one HTML page, with no scripts and nothing to fetch."""

from functools import cache
from math import sqrt
from typing import NamedTuple

import jinja2

from rulewright.diagnostics import series
from rulewright.render import english
from rulewright.render.document import Board, Cell, Document

_SIDE = 64
_HEXAGON = [(0, -2), (1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1)]
_SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_GROUNDS = ("#f0e6c8", "#c9dff0", "#d3e8c5", "#f0d2c8", "#dfd3ee", "#d9d9d9", "#f5e2a0", "#bfe5df")


class _Shape(NamedTuple):
    cell: Cell
    x: float
    y: float
    points: str
    fill: str


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("rulewright.publish"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def to_html(document: Document) -> str:
    template = templates().get_template("rulebook.html.jinja")
    return template.render(
        document=document, entries=document.entries, english=english, series=series, picture=_picture
    )


def _picture(board: Board) -> tuple[list[float], list[_Shape]]:
    """The box that a board fits in, and its cells."""
    across, up = _SIDE / 2, _SIDE / (2 * sqrt(3)) if board.hex else _SIDE / 2
    grounds = list(dict.fromkeys(cell.ground for cell in board.cells))
    shapes = []
    for cell in board.cells:
        x, y = (2 * cell.column - cell.row * board.hex) * across, -cell.row * up * (3 if board.hex else 2)
        points = " ".join(f"{x + dx * across:.1f},{y + dy * up:.1f}" for dx, dy in (_HEXAGON if board.hex else _SQUARE))
        shapes.append(
            _Shape(cell, x, round(y, 1), points, cell.colour or _GROUNDS[grounds.index(cell.ground) % len(_GROUNDS)])
        )
    xs, ys, margin = [each.x for each in shapes] or [0], [each.y for each in shapes] or [0], 0.6 * _SIDE
    box = [min(xs) - margin, min(ys) - margin, max(xs) - min(xs) + 2 * margin, max(ys) - min(ys) + 2 * margin]
    return [round(each, 1) for each in box], shapes
