"""The items that a `for` loop has still to give. A cursor takes the form that suits its source."""

from __future__ import annotations

from collections.abc import Callable

from rulewright.graph.expressions import Variable
from rulewright.graph.flow import MAX_ITEMS
from rulewright.graph.types import CollectionType, Shape
from rulewright.native.formats import DEFAULT_CAPACITY, BitsFormat, Scalar, collection_format
from rulewright.native.ir.builder import Label
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.variables import Locals
from rulewright.native.values.building import as_list
from rulewright.native.values.collection import Collection, Datum, as_collection, as_number
from rulewright.native.values.dense import Bits, Interval
from rulewright.native.values.picks import Picks
from rulewright.native.values.placements import Placements

Cursor = Callable[[Label], Datum]
"""Writes the code that gives the next item, or jumps to a label if there is none."""

_SPILLED_CAPACITY = 4096


def open_cursor(variables: Locals, cursor: Variable, source: Collection) -> Cursor:
    if isinstance(source, Bits):
        source = source.as_interval() or source
    if isinstance(source, Bits):
        return _over_bits(variables, cursor, source)
    if isinstance(source, Interval):
        first, stop = source.first, source.last + 1
        stop_now = _hold_number(variables, cursor, stop)
        return _counting(variables, cursor, first, stop.high, stop_now)
    if source.shape is Shape.BAG:
        source.code.need(source.count() <= MAX_ITEMS)
    if isinstance(source, Placements) or (
        isinstance(source, Picks) and cursor.slot not in variables.cfg.live_across_steps
    ):
        source = as_list(source)
    items, count = _hold(variables, cursor, source), source.count()
    index = _counting(variables, cursor, source.code.num(0), count.high, _hold_number(variables, cursor, count))

    def advance(done: Label) -> Datum:
        place = as_number(index(done))
        return items().nth(place)

    return advance


def _counting(variables: Locals, cursor: Variable, first: Num, highest: int, stop: Callable[[], Num]) -> Cursor:
    counter = variables.reserve(cursor, Scalar(first.low, max(first.high, highest)), loose=True)
    counter.store(first)

    def advance(done: Label) -> Num:
        current = as_number(counter.load())
        first.code.jump_if(current >= stop(), done)
        counter.store(current + 1)
        return current

    return advance


def round_robin(variables: Locals, cursor: Variable, source: Collection) -> Cursor | None:
    """A cursor that never ends, for a loop over a fixed range that starts again at once, as players' turns do.

    Amid random branches, the processor would often mispredict the end of a round. This needs no branch there.
    """
    items = source.as_interval() if isinstance(source, Bits) else source
    if not isinstance(items, Interval):
        return None
    first, last = items.first.constant, items.last.constant
    if first is None or last is None or first > last:
        return None
    counter = variables.reserve(cursor, Scalar(first, last + 1), loose=True)
    counter.store(items.first)

    def advance(done: Label) -> Num:
        is_new_round = (current := as_number(counter.load())) > last
        items.code.burn(is_new_round)  # For the pass of the outer loop.
        current = is_new_round.select(first, current).known(first, last)
        counter.store(current + 1)
        return current

    return advance


def _over_bits(variables: Locals, cursor: Variable, source: Bits) -> Cursor:
    rest = variables.reserve(cursor, BitsFormat(source.universe), loose=True)
    rest.store(source)

    def advance(done: Label) -> Num:
        word = rest.address.word(source.word.width, source.word.maybe)
        source.code.jump_if(~word.any(), done)
        rest.address.set_word(word.without_lowest())
        return word.lowest() + source.universe.low

    return advance


def _hold_number(variables: Locals, cursor: Variable, number: Num) -> Callable[[], Num]:
    if number.constant is not None or cursor.slot not in variables.cfg.live_across_steps:
        fixed = number.known(*number.bounds)
        return lambda: fixed
    slot = variables.reserve(cursor, Scalar(*number.bounds), loose=False)
    slot.store(number)
    return lambda: as_number(slot.load())


def _hold(variables: Locals, cursor: Variable, items: Collection) -> Callable[[], Collection]:
    """A way to get at a collection as it is now, for as long as the loop runs."""
    live_across_steps = cursor.slot in variables.cfg.live_across_steps
    if not live_across_steps and variables.is_invariant(items):
        return lambda: items
    if isinstance(items, Picks):
        whole = _hold(variables, cursor, items.whole)
        fewest, largest = (_hold_number(variables, cursor, size) for size in (items.fewest, items.largest))
        return lambda: Picks(whole(), fewest(), largest())
    stated = cursor.type.capacity if isinstance(cursor.type, CollectionType) else None
    room = min(items.max_items, stated or (_SPILLED_CAPACITY if live_across_steps else DEFAULT_CAPACITY))
    slot = variables.reserve(cursor, collection_format(items.shape, items.item, room), loose=False)
    slot.store(items)
    return lambda: as_collection(slot.load())
