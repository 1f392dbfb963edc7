"""Holds positions to the state's JSON Schema. jsonschema is slow, so each value is shown to it only once."""

from collections.abc import Hashable, Iterator

import jsonschema

from rulewright.diagnostics import Problem
from rulewright.graph.expressions import Field
from rulewright.graph.schemas import state_schema
from rulewright.graph.types import CollectionType, Shape, Value, kind_named
from rulewright.graph.values import Json, Pile, axis_keys, show, to_json
from rulewright.interpreter import EvalError, Position, State
from rulewright.runtime.work import MeteredMachine

_WORK_PER_VALUE = 1_000
_MAX_REMEMBERED = 100_000


class StateValidator:
    """Validates one machine's positions. `known`, the values that have passed, is shared by a game's validators."""

    def __init__(self, machine: MeteredMachine, known: dict[Hashable, set[Hashable]]) -> None:
        self.machine = machine
        self._choices: dict[int, frozenset[Json]] = {}
        # It is shown documents that hold a single value, so nothing counts as missing.
        keywords = {"required": lambda *_: None, "minProperties": lambda *_: None, "enum": self._enum}
        validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        self._validator = validator(state_schema(machine.graph))
        self._valid = {field: known.setdefault(_meaning(field), set()) for field in machine.graph.fields}
        self._last: State = None

    def check(self, position: Position) -> None:
        """Validates what has changed since the last position. Raises `EvalError`."""
        get, last = self.machine.evaluator.layout.get, self._last
        for field in self.machine.graph.fields:
            now = get(position.state, field)
            if last is None or now is not get(last, field):
                self._entries(field, (), now, None if last is None else get(last, field))
        self._last = position.state

    def _entries(self, field: Field, keys: tuple[int, ...], now: Value, before: Value) -> None:
        if len(keys) == len(field.axes):
            return self._value(field, keys, now)
        self.machine.budget.spent += len(now) * (10 if before is None else 1)
        for at, key in enumerate(axis_keys(field.axes[len(keys)])):
            if before is None or now[at] is not before[at]:
                self._entries(field, (*keys, key), now[at], before and before[at])

    def _value(self, field: Field, keys: tuple[int, ...], value: Value) -> None:
        valid, type = self._valid[field], field.type
        if len(valid) > _MAX_REMEMBERED:
            valid.clear()
        if not isinstance(type, CollectionType):
            # To Python, true is 1.
            if (value, value.__class__) not in valid:
                self._validate(field, keys, value)
                valid.add((value, value.__class__))
            return
        items = set(value.items() if isinstance(value, dict) else value)
        self.machine.budget.spent += len(value)
        repeats = type.shape is Shape.SET and len(items) < len(value)
        has_gaps = type.layered and not all(value.layers)
        if repeats or has_gaps or (type.shape is Shape.LIST and len(value) > (type.capacity or 0)):
            self._validate(field, keys, value)
        elif new := items - valid:
            self.machine.budget.spent += _WORK_PER_VALUE * len(new) // 4
            part: Value = dict(new) if isinstance(value, dict) else tuple(new)
            self._validate(field, keys, Pile.of([part]) if type.layered else part)
            valid |= new

    def _validate(self, field: Field, keys: tuple[int, ...], value: Value) -> None:
        self.machine.budget.spent += _WORK_PER_VALUE
        self.machine.budget.check()
        path = [show(key, axis) for key, axis in zip(keys, field.axes, strict=True)]
        path = [field.owner.name, path[0], field.name, *path[1:]] if field.owner else [field.name, *path]
        document = to_json(value, field.type)
        for name in reversed(path):
            document = {name: document}
        if error := next(self._validator.iter_errors(document), None):
            message = f"`{'.'.join(path)}` does not fit the state's schema: {error.message[:200]}"
            raise EvalError(
                Problem("bad-state", message, field.span, "this is a fault in rulewright; please report it")
            )

    def _enum(self, _: object, choices: list[Json], instance: Json, schema: Json) -> Iterator[Exception]:
        """The `enum` keyword, by a set: jsonschema's own goes through every member of a kind."""
        if id(choices) not in self._choices:
            self._choices[id(choices)] = frozenset(choices)
        if not isinstance(instance, str) or instance not in self._choices[id(choices)]:
            yield jsonschema.ValidationError(f"{instance!r} is not one of the members")


def _meaning(field: Field) -> Hashable:
    """All that the schema of a field's items depends on."""
    kind = kind_named(field.type)
    return field.full_name, str(field.type), kind.members if kind else ()
