"""Texts that stand for shapes, and the limit on their placements."""

from rulewright.analysis.errors import error, too_large
from rulewright.graph import polyominoes
from rulewright.graph.expressions import Constant, Expression, Op, Operation
from rulewright.graph.game import Graph
from rulewright.graph.texts import placings, texts_given, texts_of
from rulewright.graph.types import POLYOMINO, TEXT, kind_named, required

HOW_TO_DRAW = "write rows from the top, with `X` for a cell and `.` for a gap, as in `XXX/.X.`"


def as_shape(text: Expression) -> Expression:
    """The shape that a text draws. The texts that it is known to give are checked now, and others while playing."""
    known = sorted(texts_given(text, ()))
    # An empty cell is an error only if it is used.
    for each in filter(None, known) if any(known) else known:
        if why := polyominoes.why_not(each):
            what = f"`{text.span.brief}`" + ("" if isinstance(text, Constant) else f' may be "{each[:40]}", which')
            raise error("bad-shape", f"{what} is not a shape: {why}", text.span, HOW_TO_DRAW)
    if isinstance(text, Constant):
        return Constant(polyominoes.read(text.value), type=POLYOMINO, span=text.span)
    return Operation(Op.SHAPE, (text,), type=POLYOMINO, span=text.span)


def looks_like_shape(value: Expression) -> bool:
    """Whether it is a shape, or a text that is known to draw one."""
    type = required(value.type)
    return type == POLYOMINO or (type == TEXT and any(map(polyominoes.is_drawing, texts_given(value, ()))))


def check_placements(graph: Graph) -> None:
    """Refuses a game whose tables of placements would be too large to make."""
    operations = placings(graph)
    texts = texts_of(graph) if operations else []
    for operation in operations:
        cells, shape = operation.operands
        board = kind_named(cells.type)
        assert board
        if polyominoes.too_many_placements(board.topology, *texts_given(shape, texts)):
            message = f"the placements of these shapes on {board.name} have too many cells in all"
            raise too_large(message, polyominoes.MAX_PLACED_CELLS, operation.span)
