"""Code for the operations on shapes. A shape is a number, as a text is, so each looks it up in a table."""

from itertools import accumulate

import numpy as np

from rulewright.graph import polyominoes
from rulewright.graph.expressions import Op, Operation
from rulewright.graph.texts import texts_given
from rulewright.graph.types import INT, kind_named
from rulewright.native.formats import BitsFormat, to_plain
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.program import Program
from rulewright.native.lower.tables import ConstantTable
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection, as_number
from rulewright.native.values.placements import BLOCK, LANE_BITS, Placements
from rulewright.native.values.stored import StoredList


def function_of_shape(program: Program, node: Operation, number: Num) -> Num:
    (operand,) = node.operands
    texts, function = program.codebook.texts(operand.type), polyominoes.FUNCTIONS[node.op]
    given = texts_given(operand, texts)
    valid = set(filter(polyominoes.is_drawing, given)) if node.op is Op.SHAPE else given
    results = {text: to_plain(function(text), node.type, texts) for text in valid}
    # A text that cannot come here takes a result that widens no bounds.
    spare = min(results.values(), default=0)
    result = _entry([results.get(text, -1 if text in given else spare) for text in texts], number)
    number.code.check(result >= 0)
    return result.known(0, result.high)


def placements(program: Program, node: Operation, within: Collection, number: Num) -> Placements:
    cells, shape = node.operands
    board = kind_named(cells.type)
    assert board
    texts = program.codebook.texts(shape.type)
    given = frozenset(texts_given(shape, texts))
    rows = [polyominoes.placements(board.topology, text) if text in given else () for text in texts]
    if (board, given) not in program.placements:
        table = ConstantTable([tuple(cell - 1 for cell in each) for row in rows for each in row], cells.type)
        program.placements[board, given] = table, _planes(table)
    (table, planes), code, lengths = program.placements[board, given], number.code, list(map(len, rows))
    first = _entry([0, *accumulate(lengths)], number)
    masks = StoredList(table.format, table.address(code, first), _entry(lengths, number), padded=False)
    if isinstance(table.format, BitsFormat):
        within = as_bits(within, table.format.item)
    lanes = [code.table(plane).at(first, LANE_BITS // 8) for plane in planes]
    return Placements(masks, lanes, within, len(board.members))


def _planes(masks: ConstantTable) -> list[bytes]:
    """Each lane of every mask, with room to read a whole block at the end."""
    if not isinstance(masks.format, BitsFormat):
        return []
    lanes = np.frombuffer(masks.data + bytes(BLOCK * masks.format.size), f"u{LANE_BITS // 8}")
    planes = lanes.reshape(len(masks.values) + BLOCK, -1).T
    return [plane.tobytes() for plane in planes[: -(-masks.format.item.span // LANE_BITS)]]


def _entry(numbers: list[int], index: Num) -> Num:
    return as_number(ConstantTable(numbers or [0], INT).get(index.code, index))
