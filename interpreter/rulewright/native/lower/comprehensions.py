"""Code for comprehensions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, assert_never

from rulewright.graph.expressions import Clause, Comprehension, Expression, Fold, Local, Read
from rulewright.graph.types import HIGHEST, CollectionType, OptionalType, Shape, Type, required
from rulewright.native.formats import MAX_BITS, NESTED_CAPACITY, NUMBER, Scalar, format_of, none_of, scalar_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Accumulator, MutableNum
from rulewright.native.ir.numbers import ANY, Num
from rulewright.native.layout import MIN_LANES
from rulewright.native.lower.operations import in_32_bits, item_format
from rulewright.native.lower.optimisations.narrowing import Narrowed, both, conjuncts, narrow, negated, try_vectorized
from rulewright.native.lower.optimisations.shifts import image
from rulewright.native.lower.optimisations.vectorize import Vectorizer
from rulewright.native.lower.tables import nothing
from rulewright.native.values.building import Buffer, Slot, collector, store
from rulewright.native.values.collection import Datum, as_collection, as_number, covers
from rulewright.native.values.dense import MAX_LIST_LANES, Bits, ListVector
from rulewright.native.values.sorting import precedes, sort_rows
from rulewright.native.values.stored import load

if TYPE_CHECKING:
    from rulewright.native.lower.expressions import Scope

Elements = Iterator[tuple[Datum, Num]]


def comprehension(scope: Scope, node: Comprehension) -> Datum:
    scope = scope.inner()
    if node.fold in (Fold.ANY, Fold.ALL) and not node.keys:
        return _search(scope, node)
    first = _narrowed(scope, node.clauses[0])
    inner: Sequence[Clause] = node.clauses[1:]
    is_set = node.fold is Fold.COLLECT and isinstance(node.type, CollectionType) and node.type.shape is Shape.SET
    if is_set and not node.keys:
        first, inner = _merge_clauses(scope, first, inner, node.element, whole=False) or (first, inner)
    if not (first.remaining or inner or node.keys or node.copies):
        is_variable = isinstance(node.element, Local) and node.element.variable == first.variable
        if is_variable and node.fold is Fold.COUNT:
            return in_32_bits(first.items.count())
        if is_set and isinstance(first.items, Bits):
            found = first.items if is_variable else _image(scope, first, node.element, node.type)
            if found:
                return found
        if (whole := _from_vector(scope, node, first)) is not None:
            return whole
    return _fold(scope, node, _passes(scope, first, inner))


def row_read_by(scope: Scope, node: Comprehension) -> Read | None:
    """The element, if it is a field's value for the variable, and the values for all its items make a vector."""
    variable = node.clauses[0].variable
    match node.element:
        case Read(field, (*row, Local(key))) if key == variable and not isinstance(field.type, OptionalType):
            alone = not any(variable.slot in scope.program.free_slots(each) for each in row)
            if alone and scope.field(field).has_vector and scalar_of(field.axes[-1]).span >= MIN_LANES:
                return node.element
    return None


def _from_vector(scope: Scope, node: Comprehension, first: Narrowed) -> Datum | None:
    """The sum or the list of a field's values for a set of keys, without a loop."""
    read, keys = row_read_by(scope, node), first.items
    if read is None or not isinstance(keys, Bits) or keys.max_items < MIN_LANES:
        return None
    field, axis = scope.field(read.field), scalar_of(read.field.axes[-1])
    if (
        not covers(axis, keys.universe)
        or (row := try_vectorized(scope.code, lambda: scope.numbers(read.keys[:-1]))) is None
    ):
        return None
    if node.fold is Fold.SUM:
        return in_32_bits(field.total(row, keys))
    is_list = node.fold is Fold.COLLECT and isinstance(node.type, CollectionType) and node.type.shape is Shape.LIST
    if is_list and (bits := keys.among(axis).word.constant) and bits.bit_count() <= MAX_LIST_LANES:
        lanes = [lane for lane in range(axis.span) if bits >> lane & 1]
        return ListVector(field.vector(row).shuffled(lanes), scalar_of(read.type))
    return None


def _narrowed(scope: Scope, clause: Clause) -> Narrowed:
    return narrow(scope, clause.variable, scope.source(clause.source), conjuncts(clause.condition))


def _image(scope: Scope, first: Narrowed, node: Expression, type: Type) -> Bits | None:
    """The set of all that an expression gives or holds for a set of items, by shifts."""
    items, format = first.items, item_format(type)
    if first.remaining or not (isinstance(items, Bits) and isinstance(format, Scalar)) or format.span > MAX_BITS:
        return None
    lanes = Vectorizer.over(scope, first.variable, items.universe)
    return try_vectorized(scope.code, lambda: image(items, lanes.table(node, items.word.maybe), format))


def _merge_clauses(
    scope: Scope, first: Narrowed, inner: Sequence[Clause], element: Expression | None, whole: bool
) -> tuple[Narrowed, Sequence[Clause]] | None:
    """Fuses `for a in A for b in a.neighbours` into one loop over all such `b`, where repeats do not matter.

    That changes their order, so a search takes it only if it is `whole`: if masks leave nothing to loop over.
    """
    if len(inner) != 1:
        return None
    (second,) = inner
    if any(part and first.variable.slot in scope.program.free_slots(part) for part in (second.condition, element)):
        return None

    def write() -> tuple[Narrowed, Sequence[Clause]] | None:
        items = _image(scope, first, second.source, second.source.type)
        merged = narrow(scope, second.variable, items, conjuncts(second.condition)) if items else None
        return (merged, ()) if merged and not (whole and merged.remaining) else None

    return scope.code.attempt(write)


def _passes(scope: Scope, first: Narrowed, inner: Sequence[Clause]) -> Iterator[None]:
    """Writes the nested loops."""
    for item in first.items.items():
        skip = scope.code.label()
        first.test(scope, item, skip)
        if inner:
            yield from _passes(scope, _narrowed(scope, inner[0]), inner[1:])
        else:
            yield
        scope.code.place(skip)


def _search(scope: Scope, node: Comprehension) -> Num:
    """Writes `any` or `all` as a search for a deciding element. That is one more condition, so masks can test it."""
    code, (*outer, last) = scope.code, node.clauses
    wanted = both(last.condition, node.element if node.fold is Fold.ANY else negated(node.element))
    clauses = [*outer, Clause(last.variable, last.source, wanted)]
    first = _narrowed(scope, clauses[0])
    first, inner = _merge_clauses(scope, first, clauses[1:], None, whole=True) or (first, clauses[1:])
    if first.remaining or inner:
        result, done = MutableNum(code.num(0), 0, 1), code.label()
        for _ in _passes(scope, first, inner):
            result.set(1)
            code.jump(done)
        code.place(done)
        found = result.get().truth
    else:
        found = first.items.present()
    return found if node.fold is Fold.ANY else ~found


def _elements(scope: Scope, node: Comprehension, passes: Iterator[None]) -> Elements:
    for _ in passes:
        element, copies = scope.value(node.element), scope.number(node.copies) if node.copies else scope.code.num(1)
        scope.code.check(copies >= 0)
        yield element, copies.known(0, HIGHEST)


def _sorted(scope: Scope, node: Comprehension, passes: Iterator[None]) -> Elements:
    """The elements in order of their keys. It sorts rows of the negated keys, an element's position and its copies."""
    code, format, width = scope.code, format_of(node.element.type, NESTED_CAPACITY), len(node.keys) + 2
    rows, elements, position = Buffer(code, width * NUMBER.size), Buffer(code, format.size), Accumulator(code)
    most_copies = 0
    for element, copies in _elements(scope, node, passes):
        numbers, row = [*(-key for key in scope.numbers(node.keys)), position.add(1), copies], rows.extend()
        for column, number in enumerate(numbers):
            row.at(column, NUMBER.size).set_number(number)
        store(elements.extend(), format, element)
        most_copies = copies.high
    length = rows.close()
    elements.close()
    sort_rows(rows.start, length, width)
    for index in code.count(0, length):
        row = rows.start.at(index, width * NUMBER.size)
        place = row.at(width - 2, NUMBER.size).number(Scalar(0, length.high))
        copies = row.at(width - 1, NUMBER.size).number(Scalar(0, most_copies)) if node.copies else code.num(1)
        yield load(elements.start.at(place, format.size), format), copies


def _fold(scope: Scope, node: Comprehension, passes: Iterator[None]) -> Datum:
    code, elements = scope.code, (_sorted if node.keys else _elements)(scope, node, passes)
    match node.fold:
        case Fold.COLLECT:
            assert isinstance(node.type, CollectionType)
            made = collector(code, node.type.shape, item_format(node.type))
            for element, copies in elements:
                made.add(element, copies)
            return made.finish()
        case Fold.SUM if isinstance(node.type, CollectionType):
            made = collector(code, Shape.BAG, item_format(node.type))
            for element, _ in elements:
                made.add_all(as_collection(element))
            return made.finish()
        case Fold.COUNT | Fold.SUM:
            total = Accumulator(code)
            for element, _ in elements:
                total.add(as_number(element) if node.fold is Fold.SUM else 1)
            return in_32_bits(total.get())
        case Fold.ANY | Fold.ALL:
            holds = MutableNum(code.num(node.fold is Fold.ALL), 0, 1)
            for element, _ in elements:
                holds.set(
                    holds.get() | as_number(element) if node.fold is Fold.ANY else holds.get() & as_number(element)
                )
            return holds.get()
        case Fold.MIN | Fold.MAX:
            return _extreme(scope, node, elements)
        case Fold.FIRST | Fold.LAST:
            return _first_or_last(code, node, elements)
        case Fold.LEADERS | Fold.LEADER:
            return _leaders(scope, node, passes)
        case _:
            assert_never(node.fold)


def _first_or_last(code: FunctionBuilder, node: Comprehension, elements: Elements) -> Datum:
    found, done = Slot.scratch(code, format_of(node.type)), code.label()
    found.store(nothing(code, node.type))
    for element, _ in elements:
        found.store(element)
        if node.fold is Fold.FIRST:
            code.jump(done)
    code.place(done)
    return found.load()


def _extreme(scope: Scope, node: Comprehension, elements: Elements) -> Num:
    """The least or greatest element. None is below every value, so it serves to start a maximum."""
    none, bounds = none_of(node.type), scalar_of(node.type)
    best = MutableNum(scope.code.num(none), none, bounds.high)
    for element, _ in elements:
        value, so_far = as_number(element), best.get()
        best.set(value.max(so_far) if node.fold is Fold.MAX else so_far.eq(none).select(value, value.min(so_far)))
    return best.get()


def _leaders(scope: Scope, node: Comprehension, passes: Iterator[None]) -> Datum:
    code, element_format = scope.code, scalar_of(node.element.type)
    best = [MutableNum(code.num(ANY[0])) for _ in node.keys]
    tied, first_tied, place = Buffer(code, element_format.size), MutableNum(code.num(0), 0, HIGHEST), Accumulator(code)
    for element, _ in _elements(scope, node, passes):
        keys, so_far = scope.numbers(node.keys) or [code.num(0)], [cell.get() for cell in best] or [code.num(0)]
        with code.when(~precedes(keys, so_far)):
            first_tied.set(precedes(so_far, keys).select(place.add(1), first_tied.get()))
            for cell, key in zip(best, keys, strict=False):
                cell.set(key)
            store(tied.extend(), element_format, element)
    length = tied.close()
    leaders = collector(code, Shape.SET, scalar_of(required(node.element.type)))
    for index in code.count(first_tied.get(), length):
        leaders.add(tied.start.at(index, element_format.size).number(element_format))
    result = leaders.finish()
    if node.fold is Fold.LEADERS:
        return result
    only = MutableNum(code.num(none_of(node.type)), none_of(node.type), element_format.high)
    with code.when(result.count().eq(1)):
        only.set(as_number(result.nth(code.num(0))))
    return only.get()
