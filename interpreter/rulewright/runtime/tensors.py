"""A player's view as a row of numbers, on the interpreter. `native/lower/exports/tensors.py` does the same."""

from __future__ import annotations

from typing import TYPE_CHECKING, assert_never

from rulewright.graph.expressions import Field
from rulewright.graph.tensors import Form, tensor_plan
from rulewright.graph.types import Value
from rulewright.graph.values import axis_keys, each_copy, flatten, size
from rulewright.interpreter import Machine, Position, views
from rulewright.runtime.observation import known_locals, possible_decisions

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Tensor = NDArray[np.float32]


class Encoder:
    """Fills in rows by a game's `TensorPlan`, whose `size` and `parts` it has."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._plan = machine, tensor_plan(machine.graph)
        self.size, self.parts = self._plan.size, self._plan.parts

    def bounds(self) -> tuple[Tensor, Tensor]:
        low, high = self._blank(), self._blank()
        for part in self.parts.values():
            low[part.cells], high[part.cells] = part.form.low, part.form.high
        return low, high

    def encode(self, position: Position, seat: int, asked: int | None) -> Tensor:
        row, parts = self._blank(), self.parts
        row[parts["@player"].start + seat - 1] = 1
        if asked:
            row[parts["@asked"].start + asked - 1] = 1
        if asked == seat:
            for each in possible_decisions(self._machine, position):
                row[parts["@phase"].start + self._plan.phases[each.routine.name]] = 1
            for local, value in known_locals(self._machine.graph, position).items():
                if name := self._plan.locals.get(local):
                    _write(parts[name].form, value, row, parts[name].start)
        for field in self._machine.graph.observed_fields:
            self._write_field(field, position, seat, row)
        return row

    def _blank(self) -> Tensor:
        import numpy as np  # It is slow to import.

        return np.zeros(self.size, np.float32)

    def _write_field(self, field: Field, position: Position, seat: int, row: Tensor) -> None:
        part, sizes = self.parts[field.full_name], self.parts.get(f"{field.full_name}@count")
        values = self._machine.evaluator.layout.get(position.state, field)
        first = axis_keys(field.axes[0]).start if field.axes else 0
        for key in views.in_play(self._machine, position, field.axes[0]) if field.axes else [0]:
            number = key - first
            entries = flatten(values[number] if field.axes else values, len(field.axes[1:]))
            if not (seen := views.sees(self._machine, position, seat, field, key)):
                row[self.parts[f"{field.full_name}@hidden"].start + number] = 1
            for at, value in enumerate(entries, number * len(entries)):
                if seen:
                    _write(part.form, value, row, part.start + at * part.form.width)
                if sizes:
                    row[sizes.start + at] = size(value)


def _write(form: Form, value: Value, row: Tensor, at: int) -> None:
    if value is None:
        return
    match form.coding:
        case "number":
            row[at] = value
        case "one-hot":
            row[at + form.cells[value]] = 1
        case "counts" | "layers":
            for item in value:
                row[at + form.cells[item]] = value[item] if isinstance(value, dict) else 1
            for depth, layer in reversed(list(enumerate(value.layers if form.coding == "layers" else (), 1))):
                row[[at + len(form.cells) + form.cells[item] for item in layer]] = depth
        case "flagged" | "slots":
            assert form.item
            for slot, item in enumerate(each_copy(value) if form.coding == "slots" else [value]):
                row[start := at + slot * (1 + form.item.width)] = 1
                _write(form.item, item, row, start + 1)
        case _:
            assert_never(form.coding)
