"""Vectorising: evaluating an expression for every item of a small set at once, with one item in each lane.

A condition becomes a *mask*, with a bit for each lane. `not`, `and` and `or` act on whole masks, and a comparison with
a field reads a bit plane or makes a SIMD comparison. Any other value that differs between lanes must be known while
compiling, as a `LaneTable`. For `{c for c in Cell if c.owner == me and not c.east.owner}` on a row of four cells:

    c                     lane table    0  1  2  3
    c.east                lane table    1  2  3  -    from the table `east`
    c.owner == me         mask          1  1  0  1    the bit plane of `me`
    not c.owner           mask          0  0  1  0    the bit plane of none
    not c.east.owner      mask          0  1  0  -    that, shifted back along `c.east`
    both                  mask          0  1  0  -

The last lane has no `east`, so an earlier condition must have left it out of the lanes that are `wanted`. Otherwise,
and for whatever has no such form, `NotVectorizable` is raised, and the caller writes an ordinary loop.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.call_graph import is_recursive
from rulewright.graph.expressions import Expression, Fold, Op
from rulewright.graph.types import BOOL, BoolType, CollectionType, IntType, MemberType, Shape, item_of, required
from rulewright.graph.walk import descendants, map_children
from rulewright.native.formats import MAX_BITS, Plain, Scalar, none_of, scalar_of
from rulewright.native.ir.memory import MutableWord
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.ir.words import Word, ones
from rulewright.native.lower.operations import grid_of
from rulewright.native.lower.optimisations import lines
from rulewright.native.lower.optimisations.shifts import LaneTable, NotVectorizable, combine, preimage
from rulewright.native.values.building import as_bits
from rulewright.native.values.collection import Collection, Datum
from rulewright.native.values.dense import Bits, width_of

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

_COMPARISONS: dict[Op, tuple[Callable[[Plain, Plain], bool], str, str]] = {
    Op.EQUAL: (operator.eq, "eq", "eq"),
    Op.LESS: (operator.lt, "slt", "sgt"),
    Op.AT_MOST: (operator.le, "sle", "sge"),
}
"""Each in Python, and as LLVM's predicate with the operands in order and swapped."""

_MAX_LINE = 8
_MAX_NODES = 64
_VALUE_SLOT = -1


@frozen(eq=False)
class Vectorizer:
    """Evaluates expressions over the lanes of a universe. `tables` has the variables that differ between lanes.

    Wherever a method takes `wanted`, that has a bit for each lane whose value matters.
    """

    scope: Scope
    universe: Scalar
    tables: dict[int, LaneTable]

    @staticmethod
    def over(scope: Scope, variable: ex.Variable, universe: Scalar) -> Vectorizer:
        items = LaneTable([list(range(universe.low, universe.high + 1))], scope.code.num(0))
        return Vectorizer(scope, universe, {variable.slot: items})

    def varies(self, node: Expression | None) -> bool:
        return node is not None and not self.scope.program.free_slots(node).isdisjoint(self.tables)

    def inside(self, call: ex.Apply, wanted: int) -> Vectorizer:
        """The same lanes, as a rule's formula sees them."""
        inside = Vectorizer(type(self.scope)(self.scope.program, self.scope.code), self.universe, {})
        for parameter, argument in zip(call.rule.parameters, call.arguments, strict=True):
            if self.varies(argument):
                inside.tables[parameter.slot] = self.table(argument, wanted)
            else:
                inside.scope.variables[parameter.slot] = self.scope.value(argument)
        return inside

    def table(self, node: Expression, wanted: int) -> LaneTable:
        """The value in each lane. Raises `NotVectorizable` if lanes read different state, or if one would fail."""
        if not self.varies(node):
            if isinstance(node.type, CollectionType):
                raise NotVectorizable
            return LaneTable.uniform(self.scope.number(node), self.universe.span).only(wanted)
        match node:
            case ex.Local(variable):
                return self.tables[variable.slot].only(wanted)
            case ex.Lookup(table, keys):
                values, axes = self.scope.program.table(table).values, [scalar_of(axis) for axis in table.axes]
                return combine(lambda *at: values[_index(axes, at)], [self.table(key, wanted) for key in keys])
            case ex.Apply(rule) if formula := self.scope.program.inlined(rule):
                return self.inside(node, wanted).table(formula, wanted)
            case ex.Operation(Op.UNWRAP | Op.FIT, (inner,)) if not isinstance(inner.type, CollectionType):
                bounds = scalar_of(required(node.type))
                return combine(lambda value: bounds.low + _index([bounds], [value]), [self.table(inner, wanted)])
            case ex.Operation(Op.INDEX, (inner,)):
                return combine(lambda value: value + isinstance(inner.type, MemberType), [self.table(inner, wanted)])
            case ex.Operation(Op.PRESENT, (inner,)) if isinstance(inner.type, CollectionType):
                return combine(bool, [self.table(inner, wanted)])
            case ex.Operation(Op.PRESENT, (inner,)):
                return combine(none_of(inner.type).__ne__, [self.table(inner, wanted)])
            case ex.Operation(Op.CONTAINS, (items, item)) if not isinstance(item.type, CollectionType):
                return combine(operator.contains, [self.table(items, wanted), self.table(item, wanted)])
        raise NotVectorizable


def _index(axes: Sequence[Scalar], keys: Sequence[int]) -> int:
    index = 0
    for axis, key in zip(axes, keys, strict=True):
        if not axis.low <= key <= axis.high:
            raise NotVectorizable
        index = index * axis.span + key - axis.low
    return index


def mask(lanes: Vectorizer, node: Expression, wanted: int) -> Bits:
    """The lanes in which a condition holds. Raises `NotVectorizable` if they must be tested one by one."""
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
        case ex.Apply(rule) if formula := lanes.scope.program.inlined(rule):
            return mask(lanes.inside(node, wanted), formula, wanted)
        case (ex.Apply(rule) as call) | ex.Operation(Op.PRESENT, (ex.Apply(rule, type=CollectionType()) as call,)) if (
            rule.formula is None and not is_recursive(rule)
        ):
            return _MaskedRule(rule).truth(lanes.inside(call, wanted), wanted, 0, {}, {})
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
        case ex.Operation(Op.CONTAINS, (ex.Operation(Op.RANGE, (low, high)), ex.Read(type=IntType()) as read)) if (
            lanes.varies(read)
        ):
            return _compare(lanes, Op.AT_MOST, low, read, wanted) & _compare(lanes, Op.AT_MOST, read, high, wanted)
        case ex.Operation(Op.CONTAINS, (items, item)) if not lanes.varies(items):
            return _reaching(lanes, item, lanes.scope.source(items), wanted)
        case ex.Operation(Op.PRESENT, (ex.Operation(Op.INTERSECT, (left, right)),)):
            near, far = (left, right) if lanes.varies(left) else (right, left)
            if not lanes.varies(far):
                return _reaching(lanes, near, lanes.scope.collection(far), wanted)
    return lanes.table(node, wanted).where(lanes.universe)


def _compare(lanes: Vectorizer, op: Op, left: Expression, right: Expression, wanted: int) -> Bits:
    function, forwards, backwards = _COMPARISONS[op]
    for one, other, predicate in ((left, right, forwards), (right, left, backwards)):
        if isinstance(one, ex.Read) and not lanes.varies(other):
            return _compare_field(lanes, one, predicate, lanes.scope.number(other), wanted)
        if isinstance(one, ex.Read) and lanes.varies(one) and not isinstance(other, ex.Read):
            return _compare_with_table(lanes, one, predicate, lanes.table(other, wanted), wanted)
        if op is Op.EQUAL and isinstance(one, ex.Local) and not lanes.varies(other):
            table = lanes.table(one, wanted)
            if (items := table.bounds()).span <= MAX_BITS:
                return preimage(Bits.single(lanes.scope.number(other), items), table, lanes.universe)
    return combine(function, [lanes.table(left, wanted), lanes.table(right, wanted)]).where(lanes.universe)


def _row_of(lanes: Vectorizer, read: ex.Read) -> list[Num]:
    """The keys but the last, which alone may differ from lane to lane."""
    if any(map(lanes.varies, read.keys[:-1])):
        raise NotVectorizable
    return lanes.scope.numbers(read.keys[:-1])


def _compare_field(lanes: Vectorizer, read: ex.Read, predicate: str, operand: Num, wanted: int) -> Bits:
    keys = lanes.scope.field(read.field).keys_where(_row_of(lanes, read), predicate, operand)
    return _reaching(lanes, read.keys[-1], keys, wanted)


def _compare_with_table(lanes: Vectorizer, read: ex.Read, predicate: str, operands: LaneTable, wanted: int) -> Bits:
    """Compares each lane's own value of a field with an operand that differs from lane to lane."""
    field, keys, axis = (
        lanes.scope.field(read.field),
        lanes.table(read.keys[-1], wanted),
        scalar_of(read.field.axes[-1]),
    )
    own = all(key in (None, axis.low + lane) for row in keys.rows for lane, key in enumerate(row))
    if (
        not (own and field.has_vector and axis.span == lanes.universe.span)
        or operands.bounds().size > field.format.size
    ):
        raise NotVectorizable
    padding = [0] * (field.lanes - axis.span)
    data = b"".join(field.format.pack(value or 0) for row in operands.rows for value in row + padding)
    start = lanes.scope.code.table(data).at(operands.selector, field.lanes * field.format.size)
    found = field.compare(_row_of(lanes, read), predicate, Vector.load(start, field.lanes, 8 * field.format.size))
    return Bits(found.word, lanes.universe)


def _only_read(lanes: Vectorizer, node: Expression) -> ex.Read | None:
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


def _by_value(lanes: Vectorizer, node: Expression, read: ex.Read, wanted: int) -> Bits:
    """Finds the values that pass, and then the keys that have one of them."""
    values = scalar_of(read.type)
    by_value = Vectorizer.over(lanes.scope, ex.Variable(_VALUE_SLOT, "", read.type), values)
    passing = mask(by_value, _with_value(node, read), ones(values.span))
    keys = lanes.scope.field(read.field).keys_among(_row_of(lanes, read), passing)
    return _reaching(lanes, read.keys[-1], keys, wanted)


def _reaching(lanes: Vectorizer, node: Expression, targets: Collection | None, wanted: int) -> Bits:
    """The lanes in which a value is among the targets, or a collection has one of them."""
    if not targets or not isinstance(targets.item, Scalar) or targets.universe.span > MAX_BITS:
        raise NotVectorizable
    return preimage(as_bits(targets, targets.universe), lanes.table(node, wanted), lanes.universe)


def _on_line(lanes: Vectorizer, cell: Expression, cells: Expression, length: int, wanted: int) -> Bits:
    grid = grid_of(cell.type)
    if lanes.varies(cells) or not 1 <= length <= _MAX_LINE or len(grid.cells) > MAX_BITS:
        raise NotVectorizable
    within = as_bits(lanes.scope.collection(cells), scalar_of(cell.type))
    return _reaching(lanes, cell, lines.cells_on_lines(grid, within, length), wanted)


def _is_worth_unrolling(source: ex.Constant, element: Expression) -> bool:
    """Whether a few members go to a rule with statements, whose shifts are far fewer for one that is known."""
    calls = (part for part in descendants(element) if isinstance(part, ex.Apply))
    are_few = isinstance(item_of(source.type), MemberType) and len(source.value) <= _MAX_LINE
    return are_few and any(call.rule.formula is None for call in calls)


def _exists(lanes: Vectorizer, clause: ex.Clause, element: Expression, outcome: bool, wanted: int) -> Bits:
    """The lanes in which some element of a comprehension is true, or in which one is false."""

    def passing(inner: Vectorizer, wanted: int) -> Bits:
        first = mask(inner, clause.condition, wanted) if clause.condition else None
        found = mask(inner, element, wanted & first.word.maybe if first else wanted)
        found = found if outcome else ~found
        return first & found if first else found

    if not lanes.varies(clause.source):
        scope, found = lanes.scope.inner(), MutableWord(Bits.of(lanes.scope.code, (), lanes.universe).word)
        items: Iterable[Datum] = scope.source(clause.source).items()
        if isinstance(few := clause.source, ex.Constant) and _is_worth_unrolling(few, element):
            items = (scope.code.num(member - 1) for member in few.value)
        for item in items:
            scope.variables[clause.variable.slot] = item
            found.set(found.get() | passing(evolve(lanes, scope=scope), wanted).word)
        return Bits(found.get(), lanes.universe)
    if lanes.universe.span <= 2:  # A test for each lane takes less than the shifts would.
        raise NotVectorizable
    if lanes.varies(element) or lanes.varies(clause.condition) or isinstance(clause.variable.type, CollectionType):
        raise NotVectorizable
    sources, universe = lanes.table(clause.source, wanted), scalar_of(clause.variable.type)
    if universe.span > MAX_BITS:
        raise NotVectorizable
    targets = passing(Vectorizer.over(lanes.scope, clause.variable, universe), ones(universe.span))
    return preimage(targets, sources, lanes.universe)


def gatherer(node: flow.Assign, item: ex.Variable | None = None) -> ex.Variable | None:
    """The set that a node adds a variable's member to, if that is all it does."""
    match node.place, node.value:
        case ex.Local(place), ex.Operation(Op.JOIN, (ex.Local(same), ex.Operation(Op.ITEMS, (ex.Local(added),)))):
            is_set = isinstance(place.type, CollectionType) and place.type.shape is Shape.SET
            fits = same == place and item in (None, added) and isinstance(added.type, MemberType)
            return place if is_set and fits else None
    return None


class _MaskedRule:
    """One call of a small rule that has statements, which is run in all lanes to learn where its value is true.

    Each way through it is followed, with its loops unrolled, under the mask of the lanes that take that way. In one
    pass of a loop, its variable is a lane table. Of a set that only gathers items, each way knows whether it is empty.
    """

    def __init__(self, rule: flow.Routine) -> None:
        self._rule, self._nodes_left = rule, _MAX_NODES

    def truth(
        self, lanes: Vectorizer, wanted: int, at: int, filled: Mapping[int, bool], rest: Mapping[int, LaneTable]
    ) -> Bits:
        """Goes on from a node. `filled` is by the slots of sets, and `rest` has the items that each cursor has left."""
        nothing, node = Bits.of(lanes.scope.code, (), lanes.universe), self._rule.nodes[at]
        if not wanted:
            return nothing
        if (left := self._nodes_left) == 0:
            raise NotVectorizable
        self._nodes_left = left - 1

        def is_plain(expression: Expression) -> bool:
            return lanes.scope.program.free_slots(expression).isdisjoint(filled)

        def fork(taken: Bits, inner: Vectorizer, then: int, otherwise: int, rest: Mapping[int, LaneTable]) -> Bits:
            yes = self.truth(inner, wanted & taken.word.maybe, then, filled, rest)
            return (taken & yes) | (~taken & self.truth(lanes, wanted & ~taken.word.sure, otherwise, filled, rest))

        match node:
            case flow.Return(ex.Local(variable)) if variable.slot in filled:
                return ~nothing if filled[variable.slot] else nothing
            case flow.Return(ex.Constant(value, type=type)) if type == BOOL or isinstance(type, CollectionType):
                return ~nothing if value else nothing
            case flow.Return(value) if value and value.type == BOOL and is_plain(value):
                return mask(lanes, value, wanted)
            case flow.Branch(condition, then, otherwise) if is_plain(condition):
                return fork(mask(lanes, condition, wanted), lanes, then, otherwise, rest)
            case flow.Assign(ex.Local(variable), ex.Constant(value, type=CollectionType(Shape.SET))):
                return self.truth(lanes, wanted, node.next, {**filled, variable.slot: bool(value)}, rest)
            case flow.Assign() if (gathered := gatherer(node)) and gathered.slot in filled:
                return self.truth(lanes, wanted, node.next, {**filled, gathered.slot: True}, rest)
            case flow.Iterate(cursor, ex.Lookup(type=CollectionType(Shape.LIST, MemberType())) as ray) if is_plain(ray):
                return self.truth(lanes, wanted, node.next, filled, {**rest, cursor.slot: lanes.table(ray, wanted)})
            case flow.Advance(cursor, variable, body, done):
                items = rest[cursor.slot].only(wanted)
                first, others = combine(lambda row: [*row, None][0], [items]), combine(lambda row: row[1:], [items])
                inner = evolve(lanes, tables={**lanes.tables, variable.slot: first})
                return fork(items.where(lanes.universe), inner, body, done, {**rest, cursor.slot: others})
        raise NotVectorizable
