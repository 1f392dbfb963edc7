"""Polyominoes, which the language calls shapes: reading, turning and flipping them, and laying them on a board.

A shape is held as a text: each way that it may lie, as rows from the top, such as `XX/X. or XX/.X`. No way has a blank
row or column at its edge, and they are in a fixed order, so equal shapes are equal texts.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from weakref import WeakKeyDictionary

from rulewright.graph.expressions import Op
from rulewright.graph.topology import Point, Topology
from rulewright.graph.types import Value

MAX_WAYS = 8
MAX_SIDE = 64
MAX_PLACED_CELLS = 2_000_000
_OR = " or "
_END_OF_ROW = re.compile(r" */? *[\r\n]+| +/ +|/")
_PLACEMENTS: WeakKeyDictionary[Topology, dict[str, tuple[tuple[int, ...], ...]]] = WeakKeyDictionary()


class NotAShape(ValueError):
    """A text that draws no shape. Its message says why."""


def read(text: str) -> str:
    """The shape that a text draws, as people type it. Raises `NotAShape`."""
    # A spreadsheet program makes an ellipsis of three dots.
    plain = re.sub(" {3,}", "  ", unicodedata.normalize("NFKC", text).replace("\t", " ")).strip()
    lines = _END_OF_ROW.split(re.sub("[x\u00d7]", "X", plain).strip("/"))
    rows = [line.replace(" ", "") for line in lines]
    if odd := re.search("[^X.]", "".join(rows)):
        raise NotAShape(f"`{odd[0]}` is neither a cell nor a gap")
    if not any("X" in row for row in rows):
        raise NotAShape("it has no cell")
    if not all(rows):
        raise NotAShape("one of its rows is empty")
    if max(len(rows), *map(len, rows)) > MAX_SIDE:
        raise NotAShape(f"it has more than {MAX_SIDE} rows or columns")
    is_spaced_out = len(set(map(len, rows))) == 1 and all(
        line.rstrip() == " ".join(line.replace(" ", "")) for line in lines
    )
    if "." not in plain and not is_spaced_out and any(" X" in line for line in lines):
        raise NotAShape("a space in it may or may not be a gap")
    return drawing(cells_of("/".join(rows)))


def why_not(text: str) -> str | None:
    """Why a text draws no shape, or None if it draws one."""
    try:
        read(text)
    except NotAShape as why:
        return str(why)
    return None


def is_drawing(text: str) -> bool:
    return why_not(text) is None


def is_shape(text: str) -> bool:
    """Whether a text is one that a shape is held as."""
    return all(is_drawing(way) and read(way) == way for way in ways(text))


def ways(shape: str) -> list[str]:
    """The drawing of each way that a shape may lie."""
    return shape.split(_OR)


def cells_of(shape: str) -> list[Point]:
    """The cells of a shape's first way, each as a column and a row from 0 at the bottom left, in a board's order."""
    rows = reversed(ways(shape)[0].split("/"))
    return [(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "X"]


def drawing(cells: Iterable[Point]) -> str:
    """The shape that some cells make, as they lie."""
    filled = set(cells)
    columns, rows = (range(min(axis), max(axis) + 1) for axis in zip(*filled, strict=True))
    return "/".join("".join("X" if (x, y) in filled else "." for x in columns) for y in reversed(rows))


def in_order(drawings: Iterable[str]) -> list[str]:
    """Ways to lie, the flattest first."""
    return sorted(drawings, key=lambda way: (way.count("/"), way.replace("X", " ")))


def extent(shape: str) -> tuple[int, int]:
    """The columns and rows of a shape's first way."""
    rows = ways(shape)[0].split("/")
    return len(rows[0]), len(rows)


def area(shape: str) -> int:
    return ways(shape)[0].count("X")


@lru_cache(maxsize=4096)
def turned(shape: str) -> str:
    found = set()
    for cells in map(cells_of, ways(shape)):
        for _ in range(4):
            found.add(drawing(cells := [(y, -x) for x, y in cells]))
    return _OR.join(in_order(found))


@lru_cache(maxsize=4096)
def flipped(shape: str) -> str:
    return turned(shape + _OR + mirrored(shape))


def mirrored(shape: str) -> str:
    """A shape's first way, as it is seen from behind."""
    return drawing((-x, y) for x, y in cells_of(shape))


FUNCTIONS: dict[Op, Callable[[str], Value]] = {Op.SHAPE: read, Op.TURNED: turned, Op.FLIPPED: flipped, Op.AREA: area}
"""The meaning of each operation that takes one text or shape."""


def too_many_placements(board: Topology, *shapes: str) -> bool:
    """Whether the placements of some shapes may have too many cells in all to be listed."""
    return sum(shape.count("X") for shape in shapes) * len(board.cells) > MAX_PLACED_CELLS


def placements(board: Topology, shape: str) -> tuple[tuple[int, ...], ...]:
    """Every set of a board's cells that a shape can cover, in member order."""
    known = _PLACEMENTS.setdefault(board, {})
    if shape not in known:
        found = []
        for cells in map(cells_of, ways(shape)):
            left, bottom = cells[0]
            for column, row in board.positions:
                covered = tuple(board.cell_at.get((column + x - left, row + y - bottom), 0) for x, y in cells)
                found += [covered] if all(covered) else []
        known[shape] = tuple(sorted(found))
    return known[shape]
