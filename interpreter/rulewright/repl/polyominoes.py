"""Shapes at the terminal: drawing them, and choosing among their placements."""

from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest

from rich.text import Text

from rulewright.graph import polyominoes
from rulewright.graph.types import Kind
from rulewright.repl.layout import Block, in_columns

_HALVES = {"..": " ", "X.": "\N{UPPER HALF BLOCK}", ".X": "\N{LOWER HALF BLOCK}", "XX": "\N{FULL BLOCK}"}


def small(shape: str) -> str:
    """A shape with two rows to a line. Half a line is left above it, so that it does not touch the one before."""
    rows = ["", *polyominoes.ways(shape)[0].split("/")]
    pairs = zip_longest(rows[::2], rows[1::2], fillvalue="")
    return "\n".join("".join(_HALVES[a + b] for a, b in zip_longest(*pair, fillvalue=".")) for pair in pairs)


def _large(shape: str) -> str:
    return polyominoes.ways(shape)[0].replace("X", "\N{FULL BLOCK}" * 2).replace(".", "  ").replace("/", "\n")


def side_by_side(shapes: Sequence[tuple[str, str]], width: int) -> Block:
    """Shapes under their names, if they have any. They are small if they are many or large."""
    fits = all(2 * polyominoes.extent(shape)[0] * len(shapes) <= width for _, shape in shapes)
    draw = _large if fits and len(shapes) <= polyominoes.MAX_WAYS else small
    return in_columns([Text(f"{name}\n" * bool(name) + draw(shape), no_wrap=True) for name, shape in shapes], width)


def ways_among(placements: Iterable[str], board: Kind) -> list[str]:
    """The drawing of each way that some placements lie."""
    positions = dict(zip(board.members, board.topology.positions, strict=True))
    found = set()
    for placement in placements:
        (left, bottom), *others = map(positions.__getitem__, placement.split("+"))
        found.add(((0, 0), *((x - left, y - bottom) for x, y in others)))
    return polyominoes.in_order(map(polyominoes.drawing, found))


def covering(placements: Iterable[str], cells: Collection[str]) -> Sequence[str]:
    """The placements that have all of some cells."""
    return [each for each in placements if set(cells).issubset(each.split("+"))]
