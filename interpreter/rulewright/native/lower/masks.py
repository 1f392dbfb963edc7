"""Testing a condition on every item of a small set at once. The result is a mask, with a bit for each item."""

from __future__ import annotations

import operator
from collections.abc import Callable

from attrs import evolve

from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Fold, Op
from rulewright.graph.types import BoolType, CollectionType, Grid, MemberType
from rulewright.graph.walk import descendants, map_children
from rulewright.native.formats import MAX_BITS, Plain, Scalar, none_of, scalar_of
from rulewright.native.ir.memory import WordCell
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word, ones
from rulewright.native.lower import lines
from rulewright.native.lower.columns import Irregular, combine, preimage
from rulewright.native.lower.vectorize import Lanes
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection
from rulewright.native.values.dense import Bits, width_of

_COMPARISONS: dict[Op, tuple[Callable[[Plain, Plain], bool], str, str]] = {
    Op.EQUAL: (operator.eq, "eq", "eq"),
    Op.LESS: (operator.lt, "slt", "sgt"),
    Op.AT_MOST: (operator.le, "sle", "sge"),
}
"""Each in Python, and as LLVM's predicate with the operands in order and swapped."""

_LONGEST_LINE = 8
_VALUE_SLOT = -1


def mask(lanes: Lanes, node: Expression, wanted: int) -> Bits:
    """The lanes in which a condition holds. Raises `Irregular` if they must be tested one by one."""
    if not lanes.varies(node):
        word = Word.filled(lanes.scope.number(node), width_of(lanes.universe))
        return Bits(word & ones(lanes.universe.span), lanes.universe)
    if read := _only_read(lanes, node):
        return _by_value(lanes, node, read, wanted)
    match node:
        case ex.Operation(Op.NOT, (inner,)):
            return ~mask(lanes, inner, wanted)
        case ex.Operation(Op.AND, (left, right)):
            first = mask(lanes, left, wanted)
            return first & mask(lanes, right, wanted & first.word.maybe)
        case ex.Operation(Op.OR, (left, right)):
            first = mask(lanes, left, wanted)
            return first | mask(lanes, right, wanted & ~first.word.sure)
        case ex.Operation(Op.IF, (condition, then, otherwise)):
            first = mask(lanes, condition, wanted)
            yes, no = mask(lanes, then, wanted & first.word.maybe), mask(lanes, otherwise, wanted & ~first.word.sure)
            return (first & yes) | (~first & no)
        case ex.Apply(rule) if rule.formula and lanes.scope.program.inlines(rule):
            return mask(lanes.inside(node, wanted), rule.formula, wanted)
        case ex.Comprehension(Fold.ANY | Fold.ALL as fold, (clause,), element, _, ()):
            found = _exists(lanes, clause, element, fold is Fold.ANY, wanted)
            return found if fold is Fold.ANY else ~found
        case ex.Read() if isinstance(node.type, BoolType):
            return _compare_field(lanes, node, "eq", lanes.scope.code.num(1), wanted)
        case ex.Operation(Op.PRESENT, (ex.Read() as read,)):
            return ~_compare_field(lanes, read, "eq", lanes.scope.code.num(none_of(read.type)), wanted)
        case ex.Operation(Op.LESS | Op.AT_MOST as op, (ex.Constant(length), ex.Operation(Op.LONGEST_LINE, line))):
            return _on_line(lanes, line[0], line[1], length + (op is Op.LESS), wanted)
        case ex.Operation(op, (left, right)) if op in _COMPARISONS and not isinstance(left.type, CollectionType):
            return _compare(lanes, op, left, right, wanted)
        case ex.Operation(Op.CONTAINS, (items, item)) if not lanes.varies(items):
            return _reaching(lanes, item, lanes.scope.source(items), wanted)
        case ex.Operation(Op.PRESENT, (ex.Operation(Op.INTERSECT, (left, right)),)):
            near, far = (left, right) if lanes.varies(left) else (right, left)
            if not lanes.varies(far):
                return _reaching(lanes, near, lanes.scope.collection(far), wanted)
    return lanes.column(node, wanted).where(lanes.universe)


def _compare(lanes: Lanes, op: Op, left: Expression, right: Expression, wanted: int) -> Bits:
    function, forwards, backwards = _COMPARISONS[op]
    for one, other, predicate in ((left, right, forwards), (right, left, backwards)):
        if isinstance(one, ex.Read) and not lanes.varies(other):
            return _compare_field(lanes, one, predicate, lanes.scope.number(other), wanted)
        if op is Op.EQUAL and isinstance(one, ex.Local) and not lanes.varies(other):
            column = lanes.column(one, wanted)
            if (items := column.bounds()).span <= MAX_BITS:
                return preimage(Bits.single(lanes.scope.number(other), items), column, lanes.universe)
    return combine(function, [lanes.column(left, wanted), lanes.column(right, wanted)]).where(lanes.universe)


def _row_of(lanes: Lanes, read: ex.Read) -> list[Num]:
    """The keys but the last, which alone may differ from lane to lane."""
    if any(map(lanes.varies, read.keys[:-1])):
        raise Irregular
    return lanes.scope.numbers(read.keys[:-1])


def _compare_field(lanes: Lanes, read: ex.Read, predicate: str, operand: Num, wanted: int) -> Bits:
    keys = lanes.scope.field(read.field).keys_where(_row_of(lanes, read), predicate, operand)
    if keys is None:
        raise Irregular
    return preimage(keys, lanes.column(read.keys[-1], wanted), lanes.universe)


def _only_read(lanes: Lanes, node: Expression) -> ex.Read | None:
    """The one value of a field on which a condition depends, if it looks that value up in a table or collection."""
    if not lanes.scope.program.is_straight(node):
        return None
    parts = list(descendants(node))
    reads = {part for part in parts if isinstance(part, ex.Read) and lanes.varies(part)}
    if len(reads) != 1 or isinstance((read := reads.pop()).type, CollectionType) or scalar_of(read.type).span > 64:
        return None
    looked_up = any(read in descendants(part) for part in parts if _looks_up(part))
    return read if looked_up and not lanes.varies(_with_value(node, read)) else None


def _looks_up(node: Expression) -> bool:
    return isinstance(node, ex.Lookup | ex.Apply) or (isinstance(node, ex.Operation) and node.op is Op.CONTAINS)


def _with_value(node: Expression, read: ex.Read) -> Expression:
    """The expression with a variable in place of the field's value."""
    if node == read:
        return ex.Local(ex.Variable(_VALUE_SLOT, "", read.type), type=read.type, span=read.span)
    return map_children(node, lambda child: _with_value(child, read))


def _by_value(lanes: Lanes, node: Expression, read: ex.Read, wanted: int) -> Bits:
    """Finds the values that pass, and then the keys that have one of them."""
    values = scalar_of(read.type)
    by_value = Lanes.over(lanes.scope, ex.Variable(_VALUE_SLOT, "", read.type), values)
    passing = mask(by_value, _with_value(node, read), ones(values.span))
    keys = lanes.scope.field(read.field).keys_among(_row_of(lanes, read), passing)
    if keys is None:
        raise Irregular
    return preimage(keys, lanes.column(read.keys[-1], wanted), lanes.universe)


def _reaching(lanes: Lanes, node: Expression, targets: Collection, wanted: int) -> Bits:
    """The lanes in which a value is among the targets, or a collection has one of them."""
    if not isinstance(targets.item, Scalar) or targets.universe.span > MAX_BITS:
        raise Irregular
    return preimage(as_bits(targets, targets.universe), lanes.column(node, wanted), lanes.universe)


def _on_line(lanes: Lanes, cell: Expression, cells: Expression, length: int, wanted: int) -> Bits:
    grid = cell.type.kind.layout if isinstance(cell.type, MemberType) else None
    assert isinstance(grid, Grid)
    if lanes.varies(cells) or not 1 <= length <= _LONGEST_LINE or len(grid.cells) > MAX_BITS:
        raise Irregular
    within = as_bits(lanes.scope.collection(cells), scalar_of(cell.type))
    return _reaching(lanes, cell, lines.cells_on_lines(grid, within, length), wanted)


def _exists(lanes: Lanes, clause: ex.Clause, element: Expression, outcome: bool, wanted: int) -> Bits:
    """The lanes in which some element of a comprehension is true, or in which one is false."""

    def passing(inner: Lanes, wanted: int) -> Bits:
        first = mask(inner, clause.condition, wanted) if clause.condition else None
        found = mask(inner, element, wanted & first.word.maybe if first else wanted)
        found = found if outcome else ~found
        return first & found if first else found

    if not lanes.varies(clause.source):
        scope, found = lanes.scope.inner(), WordCell(Bits.of(lanes.scope.code, (), lanes.universe).word)
        for item in scope.source(clause.source).items():
            scope.variables[clause.variable.slot] = item
            found.set(found.get() | passing(evolve(lanes, scope=scope), wanted).word)
        return Bits(found.get(), lanes.universe)
    if lanes.varies(element) or lanes.varies(clause.condition) or isinstance(clause.variable.type, CollectionType):
        raise Irregular
    sources, universe = lanes.column(clause.source, wanted), scalar_of(clause.variable.type)
    if universe.span > MAX_BITS:
        raise Irregular
    targets = passing(Lanes.over(lanes.scope, clause.variable, universe), ones(universe.span))
    return preimage(targets, sources, lanes.universe)
