"""Operations that make one collection from others. Each has a way for registers, and a way for everything else."""

from __future__ import annotations

from collections.abc import Callable

from rulewright.graph.types import HIGHEST, LOWEST, Shape
from rulewright.native.formats import MAX_BITS, MAX_LANES, Format, Scalar
from rulewright.native.ir.memory import Accumulator, MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.vectors import Vector
from rulewright.native.values.building import as_bits, as_counts, as_list, collector, convert
from rulewright.native.values.collection import Collection, Datum, as_number, cover
from rulewright.native.values.dense import MAX_LIST_LANES, Bits, CountVector, Interval, ListVector
from rulewright.native.values.stored import StoredList


def in_registers(collection: Collection) -> Collection:
    """A short range as bits, and any other collection as it is."""
    if isinstance(collection, Interval) and collection.universe.span <= MAX_BITS:
        return collection.as_bits(collection.universe)
    return collection


def _as_vector(items: Collection) -> ListVector | None:
    if isinstance(items, StoredList) and (length := items.length.constant) and items.universe.low >= LOWEST:
        return ListVector(Vector.load(items.start, length, 8 * items.item.size), items.universe)
    return items if isinstance(items, ListVector) else None


def join(left: Collection, right: Collection, item: Format) -> Collection:
    max_items = left.max_items + right.max_items
    if left.shape is not Shape.LIST:
        item = cover(left.universe, right.universe)
        if left.shape is Shape.SET and item.span <= MAX_BITS:
            return as_bits(left, item) | as_bits(right, item)
        if left.shape is Shape.BAG and item.span <= MAX_LANES:
            left.code.check(left.count() + right.count() <= HIGHEST)
            return CountVector(as_counts(left, item).counts + as_counts(right, item).counts, item, max_items)
    elif max_items <= MAX_LIST_LANES and (isinstance(left, ListVector) or isinstance(right, ListVector)):
        first, second = _as_vector(left), _as_vector(right)
        if first and second:
            return first + second
    joined = collector(left.code, left.shape, item)
    joined.add_all(left)
    joined.add_all(right)
    return joined.finish()


def remove(left: Collection, right: Collection) -> Collection:
    match in_registers(left):
        case Bits() as bits:
            return bits & ~as_bits(right, bits.universe)
        case CountVector() as vector:
            counts = vector.counts.combine("usub.sat", as_counts(right, vector.universe).counts)
            return CountVector(counts, vector.universe, left.max_items)
        case StoredList() as row if isinstance(right, StoredList) and right.max_items == 1:
            return _without_first(row, right)
    return _pair_off(left, right, lambda copies, paired: copies - paired)


def _without_first(row: StoredList, single: StoredList) -> StoredList:
    """A list without the first occurrence of another's only item, as copies of the parts before and after it."""
    code, stride = row.code, row.item.size
    place, found = MutableNum(row.length, 0, row.max_items), code.label()
    for index in code.count(0, row.length):
        with code.when(single.contains(row.nth(index))):
            place.set(index)
            code.jump(found)
    code.place(found)
    start, before = code.scratch(max(row.max_items, 1) * stride), place.get()
    after = row.part(before + 1, row.length)
    start.copy_from(row.start, before * stride)
    start.at(before, stride).copy_from(after.start, after.length * stride)
    return StoredList(row.item, start, (before + after.length).known(0, row.max_items))


def intersect(left: Collection, right: Collection) -> Collection:
    max_items = min(left.max_items, right.max_items)
    match in_registers(left):
        case Bits() as bits:
            return bits & as_bits(right, bits.universe)
        case CountVector() as vector:
            return CountVector(
                vector.counts.combine("umin", as_counts(right, vector.universe).counts), vector.universe, max_items
            )
    return _pair_off(left, right, lambda copies, paired: paired).at_most(max_items)


def _pair_off(left: Collection, right: Collection, keep: Callable[[Num, Num], Num]) -> Collection:
    """Rebuilds the left collection, pairing its items with those on the right, the earliest first.

    `keep` gets an entry's copies and how many of them found a partner, and gives how many stay.
    """
    code = left.code
    kept, place = collector(code, left.shape, left.item, in_order=True), Accumulator(code)
    row = as_list(left) if left.shape is Shape.LIST else None
    for item, copies in (row or left).entries():
        partners = right.copies(item)
        if row:
            partners -= row.part(code.num(0), place.add(1)).copies(item)
        kept.add(item, keep(copies, partners.max(0).min(copies)).known(0, copies.high))
    return kept.finish().at_most(left.max_items)


def scale(bag: Collection, times: Num) -> Collection:
    code = bag.code
    code.check(times >= 0)
    code.check(bag.count() * times <= HIGHEST)
    if isinstance(bag, CountVector):
        return CountVector(bag.counts * Vector.splat(times, bag.counts.lanes), bag.universe, bag.max_items * times.high)
    scaled = collector(code, Shape.BAG, bag.item, in_order=True)
    for item, copies in bag.entries():
        scaled.add(item, (copies * times).known(0, HIGHEST))
    return scaled.finish()


def with_copies(bag: Collection, item: Num, copies: Num) -> Collection:
    def only(copies: Num) -> Collection:
        single = collector(bag.code, Shape.BAG, universe)
        single.add(item, copies)
        return single.finish()

    bag.code.check(copies >= 0)
    universe = cover(bag.universe, Scalar(*item.bounds))
    return join(remove(bag, only(bag.copies(item))), only(copies), universe)


def with_item(items: Collection, index: Num, new: Datum, item: Format) -> Collection:
    row = as_list(items)
    changed = collector(row.code, Shape.LIST, item)
    changed.add_all(row.part(row.code.num(0), index))
    changed.add(new)
    changed.add_all(row.part(index + 1, row.length))
    return changed.finish().at_most(row.max_items)


def reverse(items: Collection) -> Collection:
    row = as_list(items)
    backwards = collector(row.code, Shape.LIST, row.item)
    for index in row.code.count(0, row.length):
        backwards.add(row.nth(row.length - index - 1))
    return backwards.finish()


def fit(collection: Collection, allowed: Callable[[Num], Num], capacity: int | None) -> Collection:
    """Checks that each single value is allowed, and that they number no more than the capacity."""
    code = collection.code
    if capacity is not None:
        code.check(collection.count() <= capacity)
        collection = collection.at_most(capacity)
    if isinstance(collection, ListVector):
        least, greatest = collection.extremes()
        code.check(allowed(least) & allowed(greatest))
        return ListVector(collection.values, Scalar.compact(least.low, max(least.low, greatest.high)))
    universe = collection.item
    if isinstance(universe, Scalar) and allowed(Num(code, "undef", (universe.low, universe.high))).constant != 1:
        for item, _ in collection.entries():
            code.check(allowed(as_number(item)))
    return collection


def distinct(collection: Collection) -> Collection:
    """Each item once, in order, none too. Collections of collections keep the order that they have."""
    if isinstance(collection.item, Scalar):
        return collection if collection.shape is Shape.SET else convert(collection, Shape.SET, collection.item)
    code, row = collection.code, as_list(collection)
    firsts = collector(code, Shape.LIST, row.item)
    for index in code.count(0, row.length):
        firsts.add(row.nth(index), ~row.part(code.num(0), index).contains(row.nth(index)))
    return firsts.finish()
