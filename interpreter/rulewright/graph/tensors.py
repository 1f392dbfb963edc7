"""The plan of an observation: a player's view as a fixed row of numbers. Each executor fills one in by this plan."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Literal, NamedTuple

from rulewright.diagnostics import Problem, SettingsError
from rulewright.graph import flow
from rulewright.graph import types as ty
from rulewright.graph.call_graph import is_recursive, reachable
from rulewright.graph.control_flow import ControlFlow
from rulewright.graph.expressions import Expression, Local, Variable
from rulewright.graph.game import Graph
from rulewright.graph.places import decisions_in
from rulewright.graph.sight import sights_of
from rulewright.graph.taint import RoutineVariable, bare
from rulewright.graph.texts import texts_of
from rulewright.graph.types import HIGHEST, Shape, Type, Value, values_of
from rulewright.graph.values import axis_keys

MAX_CELLS = 10_000_000
MAX_LOCAL_CELLS = 4_096


class Form(NamedTuple):
    """How one value is written into `width` cells that start as zeros, and the bounds of those cells.

    number   itself
    one-hot  1 in the cell of its value, and nothing for none
    flagged  1 unless it is none, and then the `item`
    counts   the copies of each value
    layers   the same, and then for each value the number from the top of the uppermost layer that has it
    slots    for each place, 1 if it is filled, and then the `item`
    """

    coding: Literal["number", "one-hot", "flagged", "counts", "layers", "slots"]
    width: int
    low: int = 0
    high: int = 1
    cells: dict[Value, int] = {}  # noqa: RUF012
    item: "Form | None" = None


class Part(NamedTuple):
    """A stretch of the row, which holds values of one `form` if it is a field's or a local's."""

    cells: slice
    shape: tuple[int, ...]
    form: Form

    @property
    def start(self) -> int:
        return int(self.cells.start)


_FLAG = Form("number", 1)


class TensorPlan:
    """`parts` names the row's stretches: a field by its name, and the others with an `@`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.size = graph, 0
        self.parts: dict[str, Part] = {}
        asking = filter(decisions_in, reachable([graph.main]))
        self.phases = {name: at for at, name in enumerate(dict.fromkeys(routine.name for routine in asking))}
        self._add("@player", (graph.players,))
        self._add("@asked", (graph.players,))
        self._add("@phase", (max(len(self.phases), 1),))
        for field in graph.observed_fields:
            axes, form = tuple(len(axis_keys(axis)) for axis in field.axes), self._form(field.type)
            self._add(field.full_name, (*axes, form.width), form)
            if field in graph.hidden_fields:
                self._add(f"{field.full_name}@hidden", axes[:1] or (1,))
                if isinstance(field.type, ty.CollectionType):
                    self._add(f"{field.full_name}@count", axes or (1,), Form("number", 1, 0, HIGHEST))
            if self.size > MAX_CELLS:
                message = f"with `{field.name}`, an observation takes more than {MAX_CELLS:,} numbers"
                raise SettingsError([Problem("bad-setting", message, field.span, "give it a smaller type")])
        self.locals = self._add_locals()

    def _add(self, name: str, shape: tuple[int, ...], form: Form = _FLAG) -> None:
        self.parts[name] = Part(slice(self.size, self.size + prod(shape)), shape, form)
        self.size += prod(shape)

    def _add_locals(self) -> dict[RoutineVariable, str]:
        """Adds and names a part for each local that an asked player may know, unless it only says who that is."""
        found, names = {}, Counter[str]()
        for routine, variable in dict.fromkeys(
            each for sight in sights_of(self.graph).values() for each in sight.known
        ):
            form = self._form(variable.type)
            if 0 < form.width <= MAX_LOCAL_CELLS and not _is_the_asked(routine, variable):
                names[name := f"@{routine.name}.{variable.name}"] += 1
                found[routine, variable] = name = name + f"#{names[name]}" * (names[name] > 1)
                self._add(name, (form.width,), form)
        return found

    def _form(self, type: Type) -> Form:
        match type:
            case ty.BoolType():
                return _FLAG
            case ty.IntType(low, high):
                return Form("number", 1, min(low, 0), max(high, 1))
            case ty.OptionalType(ty.BoolType() | ty.IntType() as item):
                return _around("flagged", self._form(item), 1)
            case ty.OptionalType(item):
                return self._form(item)
            case ty.CollectionType(_, item, capacity, layered=True):
                cells = _cells(values_of(item) or ())
                return Form("layers", 2 * len(cells), 0, max(capacity or 0, 1), cells)
            case ty.CollectionType(Shape.SET | Shape.BAG as shape, item) if (values := values_of(item)) is not None:
                return Form("counts", len(values), 0, 1 if shape is Shape.SET else HIGHEST, _cells(values))
            case ty.CollectionType(_, item, capacity):
                return _around("slots", self._form(item), capacity or 0)
        members = values_of(type)
        cells = _cells(texts_of(self.graph) if members is None else members)
        return Form("one-hot", len(cells), cells=cells)


tensor_plan = lru_cache(maxsize=8)(TensorPlan)


def _is_the_asked(routine: flow.Routine, variable: Variable, throughout: bool = False) -> bool:
    """Whether a local is the player of every decision while it is live, or `throughout` its routine."""

    def is_it(value: Expression) -> bool:
        return isinstance(local := bare(value), Local) and local.variable == variable

    control_flow = ControlFlow(routine)
    for at in control_flow.order:
        node = routine.nodes[at]
        if isinstance(node, flow.Ask):
            fits = is_it(node.player)
        elif isinstance(node, flow.Call) and any(map(decisions_in, reachable([callee := node.routine]))):
            passed = (to for to, each in zip(callee.parameters, node.arguments, strict=True) if is_it(each))
            fits = not is_recursive(callee) and any(_is_the_asked(callee, to, throughout=True) for to in passed)
        else:
            continue
        if not fits and (throughout or variable.slot in control_flow.live_at_pause(at)):
            return False
    return True


def _cells(values: Sequence[Value]) -> dict[Value, int]:
    return {value: cell for cell, value in enumerate(values)}


def _around(coding: Literal["flagged", "slots"], item: Form, times: int) -> Form:
    return Form(coding, (1 + item.width) * times, item.low, item.high, item=item)
