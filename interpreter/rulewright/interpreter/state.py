"""The state's attrs class, and closures that read and write it. Its values are immutable, so a copy is shallow."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

import attrs

from rulewright.graph.expressions import Axis, Expression, Field, Local, Lookup, Read
from rulewright.graph.types import Value, is_pile
from rulewright.graph.values import axis_keys
from rulewright.interpreter.closures import Closure, Frame, State

Compile = Callable[[Expression], Closure]
Store = Callable[[State, Frame, Value], None]


@lru_cache(maxsize=32)
def _state_class(attributes: tuple[str, ...]) -> type:
    """Making a class takes a millisecond, and each view of a game with secrets has a machine of its own."""
    return attrs.make_class("State", list(attributes), slots=True)


class StateLayout:
    """Which attribute of the state holds each field."""

    def __init__(self, fields: Sequence[Field]) -> None:
        # attrs writes source code for its methods, so the attributes are numbered: no text of the rules goes in.
        self.attribute = {field: f"field_{number}" for number, field in enumerate(fields)}
        self._class = _state_class(tuple(self.attribute.values()))
        self._initial = [field.initial for field in fields]
        self._values: Callable[[State], Sequence[Value]] = lambda state: attrs.astuple(state, recurse=False)
        if len(fields) > 1:
            self._values = attrgetter(*self.attribute.values())

    def initial(self) -> State:
        return self._class(*self._initial)

    def holding(self, values: Sequence[Value]) -> State:
        """The state that has these values, a field after another."""
        return self._class(*values)

    def copy(self, state: State) -> State:
        return self._class(*self._values(state))

    def get(self, state: State, field: Field) -> Value:
        """All of a field's values, as tuples nested by its axes."""
        return getattr(state, self.attribute[field])

    def replacing(self, state: State, field: Field, values: Value) -> State:
        """A copy of a state, with other values in one field."""
        return attrs.evolve(state, **{self.attribute[field]: values})

    def reader(self, node: Read, compile: Compile) -> Closure:
        if is_pile(node.field.type) and not is_pile(node.type):
            pile = self.reader(attrs.evolve(node, type=node.field.type), compile)
            return lambda s, v: pile(s, v).bag
        get = attrgetter(self.attribute[node.field])
        if not node.keys:
            return lambda s, v: get(s)
        first = axis_keys(node.field.axes[0]).start
        if isinstance(node.keys[0], Local):
            slot = node.keys[0].variable.slot
            return _deeper(lambda s, v: get(s)[v[slot] - first], node.field.axes, node.keys, compile)
        key = compile(node.keys[0])
        return _deeper(lambda s, v: get(s)[key(s, v) - first], node.field.axes, node.keys, compile)

    def writer(self, node: Read, compile: Compile) -> Store:
        name = self.attribute[node.field]
        if not node.keys:
            return lambda s, v, value: setattr(s, name, value)
        keys = [(compile(key), axis_keys(axis).start) for key, axis in zip(node.keys, node.field.axes, strict=True)]
        if len(keys) == 1:
            ((key, first),) = keys
            return lambda s, v, value: setattr(s, name, _with(getattr(s, name), key(s, v) - first, value))
        (outer, first_outer), (inner, first_inner) = keys

        def store(s: State, v: Frame, value: Value) -> None:
            rows, row = getattr(s, name), outer(s, v) - first_outer
            setattr(s, name, _with(rows, row, _with(rows[row], inner(s, v) - first_inner, value)))

        return store


def lookup(node: Lookup, compile: Compile) -> Closure:
    values, first = node.table.values, axis_keys(node.table.axes[0]).start
    if isinstance(node.keys[0], Local):
        slot = node.keys[0].variable.slot
        return _deeper(lambda s, v: values[v[slot] - first], node.table.axes, node.keys, compile)
    key = compile(node.keys[0])
    return _deeper(lambda s, v: values[key(s, v) - first], node.table.axes, node.keys, compile)


def _deeper(row: Closure, axes: tuple[Axis, ...], keys: tuple[Expression, ...], compile: Compile) -> Closure:
    """Applies the keys after the first."""
    if len(keys) == 1:
        return row
    key, first = compile(keys[1]), axis_keys(axes[1]).start
    return _deeper(lambda s, v: row(s, v)[key(s, v) - first], axes[1:], keys[1:], compile)


def _with(values: tuple[Value, ...], at: int, value: Value) -> tuple[Value, ...]:
    changed = list(values)
    changed[at] = value
    return tuple(changed)
