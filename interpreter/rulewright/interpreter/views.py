"""Reading a position from outside the rules: as JSON, as one player may see it, or entry by entry."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from operator import attrgetter, call
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.schemas import control_key
from rulewright.graph.types import CollectionType, MemberType, Type, Value
from rulewright.graph.values import Json, as_it_is, axis_keys, entries_writer, flatten, json_writer, show, size, to_json
from rulewright.interpreter.closures import State
from rulewright.interpreter.machine import Machine
from rulewright.interpreter.position import Activation, Position


def state_json(machine: Machine, position: Position) -> Json:
    named = position.named_winners
    winners = None if named is None else [machine.graph.seats.members[seat - 1] for seat in named]
    control = {"stack": [_activation(each) for each in position.stack], "winners": winners}
    return fields_json(machine, position) | {control_key(machine.graph): control}


def fields_json(machine: Machine, position: Position) -> Json:
    return _fields(machine, position, None, sees_all=True)


def view_json(machine: Machine, position: Position, seat: int | None) -> Json:
    """The fields that a seat sees. None is an onlooker, who sees only what every player does."""
    return _fields(machine, position, seat, sees_all=False)


def sees(machine: Machine, position: Position, seat: int | None, field: Field, key: Value = None) -> bool:
    """Whether a seat sees a field, given its first key."""
    machine.evaluator.meter.reset()
    viewers = machine.viewers(position.state, field, key)
    return viewers is None or (viewers == machine.seats if seat is None else seat in viewers)


def entries(machine: Machine, position: Position, field: Field) -> Iterator[tuple[tuple[Value, ...], Value]]:
    """Each value of a field, with its keys."""
    values = flatten(machine.evaluator.layout.get(position.state, field), len(field.axes))
    return zip(product(*map(axis_keys, field.axes)), values, strict=True)


def in_play(machine: Machine, position: Position, axis: Axis) -> Sequence[int]:
    """An axis's keys, without the pieces that do not exist. Nobody observes what has such a piece for its first key."""
    pool = machine.graph.pool_of(axis)
    return machine.evaluator.layout.get(position.state, pool.existing) if pool else axis_keys(axis)


def observed(machine: Machine, position: Position, field: Field) -> Iterator[tuple[tuple[Value, ...], Value]]:
    """The `entries` of a field, but for those of pieces that do not exist."""
    found = entries(machine, position, field)
    for at, axis in enumerate(field.axes):
        if machine.graph.pool_of(axis):
            existing = set(in_play(machine, position, axis))
            found = iter([entry for entry in found if entry[0][at] in existing])
    return found


def entry_name(field: Field, keys: tuple[Value, ...]) -> tuple[str | None, str]:
    """The member that has an entry, if one does, and the field's name with any keys of its own."""
    names = list(map(show, keys, field.axes))
    return names.pop(0) if field.owner else None, field.name + "".join(f"[{name}]" for name in names)


def _fields(machine: Machine, position: Position, seat: int | None, sees_all: bool) -> Json:
    graph, state = machine.graph, position.state
    result: dict[str, Json] = {
        pool.kind.name: {
            pool.kind.members[piece - 1]: {} for piece in in_play(machine, position, MemberType(pool.kind))
        }
        for pool in graph.pools
    }
    for field, get, keys, names, write, hide, fixed in _writers(machine):
        values = get(state)
        if keys is None:
            keys = in_play(machine, position, field.axes[0])
            names, values = [names[piece - 1] for piece in keys], [values[piece - 1] for piece in keys]
        chosen = None
        if hide and not sees_all and not (chosen := fixed and fixed.get(seat)):
            chosen = [write if sees(machine, position, seat, field, key) else hide for key in keys]
            if fixed is not None:
                fixed[seat] = chosen
        if not field.axes:
            result[field.name] = (chosen[0] if chosen else write)(values)
            continue
        if chosen:
            values = map(call, chosen, values)
        elif write is not as_it_is:
            values = map(write, values)
        name = field.name
        if field.owner is None:
            result[name] = dict(zip(names, values, strict=True))
        elif (members := result.get(field.owner.name)) is None:
            result[field.owner.name] = _one_column(names, name, values)
        else:
            for member, value in zip(members.values(), values, strict=True):
                member[name] = value
    return result


def _one_column(members: Sequence[str], name: str, values: Iterable[Json]) -> Json:
    return {member: {name: value} for member, value in zip(members, values, strict=True)}


class _Writer(NamedTuple):
    """How a field becomes JSON: its first keys unless they are pieces, their names, and what is under one of them."""

    field: Field
    get: Callable[[State], Value]
    keys: Sequence[Value] | None
    names: Sequence[str]
    write: Callable[[Value], Json]
    hide: Callable[[Value], Json] | None
    fixed: dict[int | None, list[Callable[[Value], Json]]] | None
    """Which of those two each seat gets for each key, if that never changes."""


_WRITERS: WeakKeyDictionary[Machine, list[_Writer]] = WeakKeyDictionary()


def _writers(machine: Machine) -> list[_Writer]:
    if (writers := _WRITERS.get(machine)) is None:
        writers = _WRITERS[machine] = [_writer(machine, field) for field in machine.graph.fields]
    return writers


def _writer(machine: Machine, field: Field) -> _Writer:
    graph, get = machine.graph, attrgetter(machine.evaluator.layout.attribute[field])
    keys = axis_keys(field.axes[0]) if field.axes else [None]
    names = [show(key, axis) for axis in field.axes[:1] for key in keys]
    write, hide = (entries_writer(field.axes[1:], each) for each in (json_writer(field.type), _hider(field.type)))
    rule = next((secret.viewers for secret in graph.secrets if secret.field is field), None)
    if field.axes and graph.pool_of(field.axes[0]):
        return _Writer(field, get, None, names, write, hide if rule else None, None)
    return _Writer(field, get, keys, names, write, hide if rule else None, None if rule and summary(rule).reads else {})


def _hider(type: Type) -> Callable[[Value], Json]:
    if isinstance(type, CollectionType):
        return lambda value: {"hidden": True, "count": size(value)}
    return lambda value: {"hidden": True}


def _activation(activation: Activation) -> Json:
    routine, node = activation.routine, activation.node
    cursors = {each.cursor for each in routine.nodes if isinstance(each, flow.Iterate)}
    variables = {}
    if isinstance(node, flow.Call | flow.Chance | flow.Ask):
        for variable in node.scope:
            value, type = activation.variables[variable.slot], variable.type
            if variable in cursors and isinstance(type, CollectionType):
                to_come = value[0][value[1] :]
                if isinstance(to_come, range):
                    written: Json = {"from": to_come.start, "before": to_come.stop}
                else:
                    written = [to_json(item, type.item) for item in to_come]
            else:
                written = to_json(value, type)
            variables[f"{variable.name}#{variable.slot}"] = written
    return {"routine": routine.name, "node": activation.at, "locals": variables}
