"""Draws a shape as SVG, one unit to a cell."""

from rulewright.graph.polyominoes import cells_of, extent, ways
from rulewright.render.drawing.markup import Content, Element, element

_SIDES = (((0, -1), (0, 0), "h1"), ((0, 1), (0, 1), "h1"), ((-1, 0), (0, 0), "v1"), ((1, 0), (1, 0), "v1"))
"""For each side of a cell: the neighbour beyond it, where it starts, and its line."""


def squares_of(shape: str) -> list[tuple[int, int]]:
    """The top left corner of each cell in the drawing, from the top."""
    rows = extent(shape)[1]
    return sorted(((x, rows - 1 - y) for x, y in cells_of(shape)), key=lambda corner: corner[::-1])


def draw_polyomino(shape: str, *more: Content) -> Element:
    """An `svg` with the shape's `--columns` and `--rows`, its cells and its outline. `more` lies on it."""
    (columns, rows), squares = extent(shape), squares_of(shape)
    filled = set(squares)
    cells = "".join(f"M{x} {y}h1v1h-1z" for x, y in squares)
    sides = "".join(
        f"M{x + across} {y + down}{line}"
        for x, y in squares
        for (east, south), (across, down), line in _SIDES
        if (x + east, y + south) not in filled
    )
    named = {"viewBox": f"0 0 {columns} {rows}", "role": "img", "aria-label": f"the shape {ways(shape)[0]}"}
    paths = element("path.squares", {"d": cells}), element("path.sides", {"d": sides})
    return element("svg.shape", {**named, "--columns": columns, "--rows": rows}, paths, more)
