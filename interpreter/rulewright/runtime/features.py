"""A state as numbers: what one seat can tell of it, and of what each move would change.

An `Observer` copies the state and puts fillers in what its seat cannot see. All else is read from that copy: the
fields, the locals that the seat knows, the facts of `graph/facts.py`, and the trials of `graph/sight.py`. Its `Memory`
adds what the seat saw and heard before. `feature_table` says which rows there are, and `patterns` adds those of boards.

Features are sparse, so they are written to a `Tape` as pairs of a row and an amount.
"""

from __future__ import annotations

from array import array
from itertools import chain
from math import sqrt
from typing import Any, NamedTuple, cast

from rulewright.native.formats import COPY_BITS, NO_NUMBER
from rulewright.runtime.feature_table import LIST_PLACES, RANGES, Cell, FeatureTable, Reading, Storage
from rulewright.runtime.memory import ABOUT, Memory, row_of
from rulewright.runtime.model import EVERYONE, FAILED, OVER, Floats, ForwardModel, GameState, kernel, scratch, unchecked
from rulewright.runtime.patterns import PatternReading
from rulewright.runtime.simulator import Kernels
from rulewright.runtime.work import Nanoseconds

_LINEAR_UP_TO = 1_024
"""A larger number counts by a root, so that no one feature can swamp the rest."""
_BLOCK, _MODULUS = 56, 67
"""The words that are compared at once, and a number by which their bits all leave different remainders."""
_RANGE_COUNT, _LOWEST, _HIGHEST = len(RANGES), RANGES[0], RANGES[-1]


class Tables(NamedTuple):
    """All that an `Observer` needs of a `FeatureTable`."""

    reading: Reading
    patterns: PatternReading
    codes: list[int]
    actions: list[int]
    first_memory: int
    ranges: list[int]
    """The range of each number from the lowest that has its own."""
    bits: list[int]
    exponents: list[int]
    """The powers of 2, and the exponent of each by its remainder."""


class FeatureReader:
    """Hands a game's table to kernels. Native code shares one copy of it."""

    def __init__(self, table: FeatureTable) -> None:
        ranges = [sum(start <= number for start in RANGES) - 1 for number in range(_LOWEST, _HIGHEST + 1)]
        bits = [1 << at for at in range(_BLOCK)]
        exponents = {bit % _MODULUS: at for at, bit in enumerate(bits)}
        numbers = (ranges, bits, [exponents.get(rest, 0) for rest in range(_MODULUS)])
        self.names, self.state_rows = table.names, table.state_rows
        self._arrays: list[array[int]] = []
        self._plain = Tables(table.reading, table.patterns, table.codes, table.actions, table.first_memory, *numbers)
        self._packed = self._pack(self._plain)

    def tables(self, kernels: Kernels) -> Tables:
        kernels.lend(*self._arrays)
        return cast(Tables, self._packed) if kernels.model.compiled else self._plain

    def _pack(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._pack, value))
        if isinstance(value, list):
            self._arrays.append(array("q", chain(*value) if value and isinstance(value[0], tuple) else value))
            return self._arrays[-1]
        return value


@kernel
class Tape:
    """Room for numbers, of which the first `length` are in use. Features that do not fit are left out."""

    numbers: Floats
    length: int

    def __init__(self, numbers: Floats) -> None:
        self.numbers, self.length = numbers, 0

    def since(self, start: int) -> Floats:
        return self.numbers[start : self.length]


@kernel
class Observer:
    """One seat's eyes, which are shown the true state and pass on only what that seat can tell.

    Without a `memory`, it can be turned to any seat. After a `look`, `moves` are those that are legal.
    """

    memory: Memory | None
    moves: list[int]
    seat: int
    room: int
    """The most that the features of a state or a move take on a tape."""
    _model: ForwardModel
    _tables: Tables
    _reading: Reading
    _viewer: int
    _masked: GameState
    _trial: GameState
    _before: list[int]
    _after: list[int]
    _record: list[int]
    _first_source: int
    _amounts: list[float]
    _touched: list[int]
    _digits: list[int]  # of each slot of the boards
    _indexes: list[int]  # of each pattern
    _shifts: list[int]
    _known: list[tuple[int, int]]  # a key of a hidden field, and the gist of something that is known of it

    def __init__(self, model: ForwardModel, tables: Tables) -> None:
        self._model, self._tables, self._reading, self.memory = model, tables, tables.reading, None
        self.moves, self.seat, self._viewer, self._first_source = [], 0, 0, 0
        self.room, self._masked = 2 * tables.reading.row_count, model.start()
        self._trial = self._masked.clone()
        self._before, self._after = [0] * len(tables.reading.quiet), [0] * len(tables.reading.quiet)
        self._record, self._amounts = [0] * tables.reading.record_words, [0.0] * tables.reading.row_count
        self._known, self._touched, self._digits = [], [], [0] * len(tables.patterns.highest)
        self._indexes, self._shifts = [0] * len(tables.patterns.rows), [0] * len(tables.patterns.rows)

    def new_memory(self, seat: int) -> Memory:
        return Memory(self._model, self._tables.codes, self._tables.actions, seat)

    def look(self, state: GameState, sees_all: bool) -> bool:
        """Looks at a decision as the seat that is asked. Says whether it could: a `seen by` may fail.

        If it `sees_all`, nothing is masked and no move is listed, and the state need be no decision.
        """
        self.moves.clear()
        if not sees_all:
            with scratch():
                for move in state.moves():
                    self.moves.append(move)
        self.seat, self._viewer = state.asked, EVERYONE if sees_all else state.asked
        self._first_source = self.seat * (len(self._reading.rows) // self._model.players)
        self._masked.copy_from(state)
        if not self._masked.look(self._viewer, self._before):
            return False
        self._derive(self._masked, (1 << len(self._reading.fact_costs)) - 1, self._before)
        return True

    @unchecked
    def write_state(self, tape: Tape) -> None:
        """Writes the features of what it looked at. It must do so before it writes any move."""
        self._add_row(self.seat, 1.0)
        self._add_changes(self._reading.quiet, self._before, 0, len(self._before))
        if (memory := self.memory) and self._viewer != EVERYONE:
            self._add_memory(memory)
        if self._indexes:
            self._add_patterns()
        self._flush(tape)

    def add_keys(self, keys: list[int]) -> bool:
        """Adds each seat's keys in turn, as `GameState.guide` has them. Says whether all their terms had values."""
        players, is_whole = self._model.players, True
        for key, word in self._reading.terms:
            for seat in range(players):
                if (term := self._before[word + seat]) == NO_NUMBER:
                    is_whole = False
                else:
                    keys[seat * (len(keys) // players) + key] += term
        return is_whole

    def indexes(self) -> list[int]:
        """Those of all the legal moves."""
        return [at for at in range(len(self.moves))]  # noqa: C416 (kernels have no `list`)

    def site_of(self, move: int) -> int:
        self._model.record(move, self._record)
        return _number(self._record, 0, self._reading.site_size)

    @unchecked
    def write_move(self, move: int, tape: Tape) -> bool:
        """Writes what a legal move is, and what a trial of it changes. Says whether the trial ends in a lone win."""
        site, wins = self._reading.sites[self.site_of(move)], False
        if site.has_trials:
            wins = self._add_trial(move)
        self._add(site.source, 1.0)
        if self._known and (memory := self.memory):
            with scratch():
                for name in self._model.names(move):
                    self._add_known(memory.key(name), site.code)
        for at in range(site.start, site.stop):
            cell = self._reading.move_cells[at]
            self._add_cell(cell, self._record, _number(self._record, cell.offset, cell.size), 1.0)
        self._flush(tape)
        return wins

    # Memory

    def _add_memory(self, memory: Memory) -> None:
        about = self._reading.about
        self._known.clear()
        for row in self._touched:
            if 2 * row < len(about) and about[2 * row] and self._amounts[row]:
                self._known.append((about[2 * row], about[2 * row + 1]))
        for item in memory.items:
            self._add_row(self._tables.first_memory + item.row, 1.0)
            if item.key:
                self._known.append((item.key, item.gist))

    def _add_known(self, key: int, role: int) -> None:
        """Adds all that is known of a key that a move or its trial names, in rows that all keys share."""
        if key:
            for other, gist in self._known:
                if other == key:
                    self._add_row(self._tables.first_memory + row_of(ABOUT, role, gist), 1.0)

    # Trials

    @unchecked
    def _add_trial(self, move: int) -> bool:
        before, after, trial, reading = self._before, self._after, self._trial, self._reading
        trial.copy_from(self._masked)
        trial.try_move(move, after)
        if trial.asked == FAILED:
            self._add_row(reading.first_outcome, 1.0)
            return False
        wins = False
        if trial.asked == OVER:
            results, after[0] = trial.results(), before[0]
            self._add_row(reading.first_outcome + 1 + results[self.seat].won, 1.0)
            wins = results[self.seat].won and sum(result.won for result in results) == 1
        if memory := self.memory:
            with scratch():
                for told in trial.told(self.seat):
                    self._add_row(self._tables.first_memory + memory.row_in_trial(told), 1.0)
                    self._add_known(memory.key(told.name), told.tag)
        first = self._model.field_words
        if wanted := self._add_changes(before, after, 0, first):
            for word in range(first, len(before)):
                after[word] = before[word]
            self._derive(trial, wanted, after)
            self._add_changes(before, after, first, len(before))
        if self._indexes:
            self._add_pattern_changes()
        return wins

    @unchecked
    def _add_changes(self, before: list[int], after: list[int], start: int, stop: int) -> int:
        """Adds how some words of two snapshots differ. Gives a bit for each fact that reads one that does."""
        cells, readers, at, wanted = self._reading.cells, self._reading.readers, 0, 0
        for block in range(start, stop, _BLOCK):
            differing = _differing(before, after, block, min(_BLOCK, stop - block), self._tables.bits)
            while differing:
                word = block + self._tables.exponents[(differing & -differing) % _MODULUS]
                differing &= differing - 1
                wanted |= readers[word] if word < len(readers) else 0
                at = max(at, self._reading.first_cells[word])
                while at < len(cells) and cells[at].offset < 8 * word + 8:
                    self._add_change(cells[at], before, after)
                    at += 1
        self._model.spend(Nanoseconds.CELL * (stop - start) // 2)
        return wanted

    @unchecked
    def _add_change(self, cell: Cell, before: list[int], after: list[int]) -> None:
        old, new = _number(before, cell.offset, cell.size), _number(after, cell.offset, cell.size)
        if old == new and not cell.item_size:
            return
        if cell.storage == Storage.COUNT:  # The commonest change in a card game.
            self._add(cell.source, more := _tempered(new) - _tempered(old))
            if self._is_shown(cell):
                self._add_item(cell, cell.first, 0, more)
            return
        kept = old & new if cell.storage == Storage.BITS else 0
        self._add_cell(cell, before, old ^ kept, -1.0)
        self._add_cell(cell, after, new ^ kept, 1.0)

    @unchecked
    def _is_shown(self, cell: Cell) -> bool:
        return bool(cell.flag < 0 or not _number(self._before, cell.flag, 1))

    @unchecked
    def _derive(self, state: GameState, wanted: int, snapshot: list[int]) -> None:
        if wanted:
            estimate = sum(cost * (wanted >> bit & 1) for bit, cost in enumerate(self._reading.fact_costs))
            state.derive(self._viewer, wanted, snapshot, estimate)

    # Cells

    @unchecked
    def _add_cell(self, cell: Cell, snapshot: list[int], value: int, sign: float) -> None:
        if value != (cell.first if cell.storage == Storage.SINGLE else 0):
            self._add_value(cell, snapshot, value, sign)

    @unchecked
    def _add_value(self, cell: Cell, snapshot: list[int], value: int, sign: float) -> None:
        shown, size = self._is_shown(cell), 0.0
        if cell.storage == Storage.SINGLE:
            if shown:
                self._add_item(cell, value, 0, sign)
            return
        if cell.storage == Storage.COUNT:
            size = _tempered(value)
            if shown:
                self._add_item(cell, cell.first, 0, sign * size)
        elif cell.storage == Storage.BITS:
            for bit in range(8):
                size += value >> bit & 1
                if shown and value >> bit & 1:
                    self._add_item(cell, cell.first + bit, 0, sign)
        elif cell.storage == Storage.SORTED:
            for at in range(value):
                entry = _entry(cell, snapshot, at)
                size += (copies := _tempered(entry & (1 << COPY_BITS) - 1))
                if shown:
                    self._add_item(cell, entry >> COPY_BITS, 0, sign * copies)
        else:
            size = _tempered(value)
            if shown and cell.item_size:
                self._add_list(cell, snapshot, value, sign)
        self._add(cell.source, sign * size)

    @unchecked
    def _add_list(self, cell: Cell, snapshot: list[int], length: int, sign: float) -> None:
        for at in range(length):
            self._add_item(cell, _entry(cell, snapshot, at), 0, sign)
            if cell.places and at < LIST_PLACES:
                self._add_item(cell, _entry(cell, snapshot, at), 1 + at, sign)
        if cell.places > LIST_PLACES:
            self._add_item(cell, _entry(cell, snapshot, length - 1), cell.places, sign)

    @unchecked
    def _add_item(self, cell: Cell, item: int, place: int, amount: float) -> None:
        if item == NO_NUMBER:
            return
        if not cell.width:
            first = cell.source + 1 + place * (1 + _RANGE_COUNT)
            self._add(first, amount * _tempered(item - cell.low))
            self._add(first + 1 + self._tables.ranges[max(_LOWEST, min(_HIGHEST, item)) - _LOWEST], amount)
        elif (index := item - cell.low) >= 0:
            self._add(
                cell.source + 1 + place * cell.width + (index if index < cell.width else index % cell.width), amount
            )

    @unchecked
    def _add(self, source: int, amount: float) -> None:
        rows, at = self._reading.rows, self._first_source + 2 * source
        if rows[at] >= 0:
            self._add_row(rows[at], amount)
        if rows[at + 1] >= 0:
            self._add_row(rows[at + 1], amount)

    @unchecked
    def _add_row(self, row: int, amount: float) -> None:
        if not self._amounts[row]:
            self._touched.append(row)
        self._amounts[row] += amount

    @unchecked
    def _flush(self, tape: Tape) -> None:
        numbers, length, amounts = tape.numbers, tape.length, self._amounts
        for row in self._touched:
            if amounts[row] and length + 2 <= len(numbers):
                numbers[length], numbers[length + 1] = float(row), amounts[row]
                length += 2
            amounts[row] = 0.0
        self._model.spend(Nanoseconds.FEATURE * len(self._touched))
        self._touched.clear()
        tape.length = length

    # Boards

    @unchecked
    def _add_patterns(self) -> None:
        patterns, digits, indexes = self._tables.patterns, self._digits, self._indexes
        for slot in range(len(digits)):
            digits[slot] = 0
        for pattern in range(len(indexes)):
            indexes[pattern] = 0
        with scratch():
            for slot, change in self._changed_slots():
                self._shift(slot, digits[slot], change, indexes)
                digits[slot] += change
        for pattern, index in enumerate(indexes):
            if index:
                self._add_row(patterns.rows[pattern] + index, 1.0)

    @unchecked
    def _add_pattern_changes(self) -> None:
        patterns, digits, shifts = self._tables.patterns, self._digits, self._shifts
        with scratch():
            changes = self._changed_slots()
            for slot, change in changes:
                self._shift(slot, digits[slot], change, shifts)
                digits[slot] += change
            for slot, change in changes:
                digits[slot] -= change
                for use in range(patterns.starts[slot], patterns.starts[slot + 1], 2):
                    if shift := shifts[pattern := patterns.uses[use]]:
                        old, shifts[pattern] = self._indexes[pattern], 0
                        self._move_pattern(patterns.rows[pattern], old, shift)
                        if patterns.placed_rows:
                            self._move_pattern(patterns.placed_rows[self.seat * len(shifts) + pattern], old, shift)

    @unchecked
    def _move_pattern(self, first: int, old: int, shift: int) -> None:
        self._add_row(first + old, -1.0)
        self._add_row(first + old + shift, 1.0)

    @unchecked
    def _changed_slots(self) -> list[tuple[int, int]]:
        """The slots that the features so far tell of, each with what they add to its digit."""
        squares, found = self._tables.patterns.squares, [(0, 0)] * len(self._touched)
        found.clear()
        for row in self._touched:
            if row < len(squares) and squares[row] >= 0 and (amount := self._amounts[row]):
                found.append((squares[row] >> 2, (squares[row] & 3) * int(amount)))
        return found

    @unchecked
    def _shift(self, slot: int, digit: int, change: int, indexes: list[int]) -> None:
        """Adds to the index of each pattern that has a slot. Several pieces on a cell count as the highest digit."""
        patterns = self._tables.patterns
        step = max(0, min(digit + change, patterns.highest[slot])) - max(0, min(digit, patterns.highest[slot]))
        for use in range(patterns.starts[slot], patterns.starts[slot + 1], 2):
            indexes[patterns.uses[use]] += step * patterns.uses[use + 1]
        self._model.spend(Nanoseconds.CELL * (patterns.starts[slot + 1] - patterns.starts[slot]))


@unchecked
def _differing(one: list[int], other: list[int], start: int, count: int, bits: list[int]) -> int:
    """A bit for each of some words that differ. With no branch and no shift, this becomes vector code."""
    found = 0
    for at in range(count):
        found |= bits[at] * (one[start + at] != other[start + at])
    return found


@unchecked
def _number(snapshot: list[int], offset: int, size: int) -> int:
    """The signed number of so many bytes at an offset. In a move's record, it may lie across two words."""
    if size == 8 and not offset & 7:
        return snapshot[offset >> 3]
    if (offset & 7) + size > 8:
        return _straddling(snapshot, offset, size)
    half = 1 << 8 * size - 1
    return ((snapshot[offset >> 3] >> 8 * (offset & 7) & 2 * half - 1) ^ half) - half


def _straddling(words: list[int], offset: int, size: int) -> int:
    number = 0
    for at in range(offset + size - 1, offset - 1, -1):
        byte = words[at >> 3] >> 8 * (at & 7) & 255
        number = 256 * number + (byte if at < offset + size - 1 else (byte ^ 128) - 128)
    return number


@unchecked
def _entry(cell: Cell, snapshot: list[int], at: int) -> int:
    return _number(snapshot, cell.offset + cell.size + at * cell.item_size, cell.item_size)


def _tempered(number: int) -> float:
    if abs(number) <= _LINEAR_UP_TO:
        return float(number)
    size = _LINEAR_UP_TO * (4 * sqrt(sqrt(abs(number) / _LINEAR_UP_TO)) - 3)
    return size if number > 0 else -size
