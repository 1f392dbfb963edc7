"""A player's view as a fixed row of numbers."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulewright.diagnostics import Problem, SettingsError
from rulewright.graph import call_graph, flow
from rulewright.graph.expressions import Field
from rulewright.graph.texts import texts_of
from rulewright.graph.types import (
    HIGHEST,
    BoolType,
    CollectionType,
    IntType,
    OptionalType,
    Shape,
    Type,
    Value,
    values_of,
)
from rulewright.graph.values import axis_keys, each_copy, flatten, size
from rulewright.interpreter import Machine, Position, views
from rulewright.runtime.observation import possible_decisions

MAX_CELLS = 10_000_000

Tensor = NDArray[np.float32]


class _Form(NamedTuple):
    """How one value is written into `width` cells that start as zeros, and the bounds of those cells."""

    width: int
    low: int
    high: int
    write: Callable[[Value, Tensor, int], None]


class Part(NamedTuple):
    cells: slice
    shape: tuple[int, ...]
    low: int = 0
    high: int = 1


class Encoder:
    """Encodes views as rows. `parts` names their stretches: a field by its name, and the others with an `@`."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        graph = machine.graph
        asking = [
            each for each in call_graph.reachable([graph.main]) if any(isinstance(n, flow.Ask) for n in each.nodes)
        ]
        self._phases = {name: at for at, name in enumerate(dict.fromkeys(routine.name for routine in asking))}
        self._secret = graph.hidden_fields
        self.size = 0
        self.parts: dict[str, Part] = {}
        self._add("@player", (graph.players,))
        self._add("@asked", (graph.players,))
        self._add("@phase", (max(len(self._phases), 1),))
        self._forms = {field: self._form(field.type) for field in graph.observed_fields}
        for field, form in self._forms.items():
            axes = tuple(len(axis_keys(axis)) for axis in field.axes)
            self._add(field.full_name, (*axes, form.width), min(form.low, 0), max(form.high, 1))
            if field in self._secret:
                self._add(f"{field.full_name}@hidden", axes[:1] or (1,))
                if isinstance(field.type, CollectionType):
                    self._add(f"{field.full_name}@count", axes or (1,), 0, HIGHEST)
            if self.size > MAX_CELLS:
                message = f"with `{field.name}`, an observation takes more than {MAX_CELLS:,} numbers"
                raise SettingsError([Problem("bad-setting", message, field.span, "give it a smaller type")])

    def bounds(self) -> tuple[Tensor, Tensor]:
        low, high = np.zeros((2, self.size), np.float32)
        for part in self.parts.values():
            low[part.cells], high[part.cells] = part.low, part.high
        return low, high

    def encode(self, position: Position, seat: int, asked: int | None) -> Tensor:
        row = np.zeros(self.size, np.float32)
        row[self._start("@player") + seat - 1] = 1
        if asked:
            row[self._start("@asked") + asked - 1] = 1
        if asked == seat:
            for each in possible_decisions(self._machine, position):
                row[self._start("@phase") + self._phases[each.routine.name]] = 1
        for field in self._forms:
            self._write(field, position, seat, row)
        return row

    def _write(self, field: Field, position: Position, seat: int, row: Tensor) -> None:
        name, (width, _, _, write) = field.full_name, self._forms[field]
        values, start = self._machine.evaluator.layout.get(position.state, field), self._start(name)
        is_secret, is_of_pieces = field in self._secret, field.axes and self._machine.graph.pool_of(field.axes[0])
        if not is_secret and not is_of_pieces:
            for at, value in enumerate(flatten(values, len(field.axes))):
                write(value, row, start + at * width)
            return
        first = axis_keys(field.axes[0]).start if field.axes else 0
        for key in views.in_play(self._machine, position, field.axes[0]) if field.axes else [0]:
            number = key - first
            entries = flatten(values[number] if field.axes else values, len(field.axes[1:]))
            if not (seen := views.sees(self._machine, position, seat, field, key)):
                row[self._start(f"{name}@hidden") + number] = 1
            for at, value in enumerate(entries, number * len(entries)):
                if seen:
                    write(value, row, start + at * width)
                if is_secret and isinstance(field.type, CollectionType):
                    row[self._start(f"{name}@count") + at] = size(value)

    def _start(self, name: str) -> int:
        return int(self.parts[name].cells.start)

    def _add(self, name: str, shape: tuple[int, ...], low: int = 0, high: int = 1) -> None:
        self.parts[name] = Part(slice(self.size, self.size + prod(shape)), shape, low, high)
        self.size += prod(shape)

    @cached_property
    def _texts(self) -> list[str]:
        return sorted(texts_of(self._machine.graph))

    def _form(self, type: Type) -> _Form:
        match type:
            case BoolType():
                return _Form(1, 0, 1, _number)
            case IntType(low, high):
                return _Form(1, low, high, _number)
            case OptionalType(BoolType() | IntType() as item):
                return _flagged(self._form(item))
            case OptionalType(item):
                return self._form(item)
            case CollectionType(_, item, capacity, layered=True):
                return _layers(values_of(item) or (), capacity or 0)
            case CollectionType(Shape.SET | Shape.BAG as shape, item) if (values := values_of(item)) is not None:
                return _counts(values, 1 if shape is Shape.SET else HIGHEST)
            case CollectionType(_, item, capacity):
                return _slots(_flagged(self._form(item), even_none=True), capacity or 0)
        members = values_of(type)
        return _one_hot(self._texts if members is None else members)


def _number(value: Value, row: Tensor, at: int) -> None:
    row[at] = value


def _one_hot(values: Sequence[Value]) -> _Form:
    """A one-hot form, in which none is all zeros."""
    cells = {value: cell for cell, value in enumerate(values)}

    def write(value: Value, row: Tensor, at: int) -> None:
        if value is not None:
            row[at + cells[value]] = 1

    return _Form(len(cells), 0, 1, write)


def _flagged(form: _Form, even_none: bool = False) -> _Form:
    """A first cell tells that there is a value, which zeros alone cannot."""

    def write(value: Value, row: Tensor, at: int) -> None:
        if even_none or value is not None:
            row[at] = 1
            form.write(value, row, at + 1)

    return _Form(form.width + 1, form.low, form.high, write)


def _counts(values: Sequence[Value], most: int) -> _Form:
    cells = {value: cell for cell, value in enumerate(values)}

    def write(collection: Value, row: Tensor, at: int) -> None:
        for item in collection:
            row[at + cells[item]] = collection[item] if isinstance(collection, dict) else 1

    return _Form(len(cells), 0, most, write)


def _layers(values: Sequence[Value], capacity: int) -> _Form:
    """A pile: each item's copies, and then the number from the top of the uppermost layer that has it."""
    counts, cells = _counts(values, capacity), {value: cell for cell, value in enumerate(values, len(values))}

    def write(pile: Value, row: Tensor, at: int) -> None:
        counts.write(pile, row, at)
        for depth, layer in reversed(list(enumerate(pile.layers, 1))):
            row[[at + cells[item] for item in layer]] = depth

    return _Form(2 * len(cells), 0, capacity, write)


def _slots(form: _Form, capacity: int) -> _Form:
    def write(collection: Value, row: Tensor, at: int) -> None:
        for slot, item in enumerate(each_copy(collection)):
            form.write(item, row, at + slot * form.width)

    return _Form(form.width * capacity, form.low, form.high, write)
