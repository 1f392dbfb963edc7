"""Reading a position from outside the rules: as JSON, as one player may see it, or entry by entry."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

from rulewright.graph import flow
from rulewright.graph.expressions import Axis, Field
from rulewright.graph.schemas import control_key
from rulewright.graph.types import CollectionType, MemberType, Type, Value
from rulewright.graph.values import Json, axis_keys, entries_to_json, flatten, show, size, to_json
from rulewright.interpreter.machine import Machine
from rulewright.interpreter.position import Activation, Position


def state_json(machine: Machine, position: Position) -> Json:
    named = position.named_winners
    winners = None if named is None else [machine.graph.seats.members[seat - 1] for seat in named]
    control = {"stack": [_activation(each) for each in position.stack], "winners": winners}
    return fields_json(machine, position) | {control_key(machine.graph): control}


def fields_json(machine: Machine, position: Position) -> Json:
    return _fields(machine, position, lambda field, key: True)


def view_json(machine: Machine, position: Position, seat: int | None) -> Json:
    """The fields that a seat sees. None is an onlooker, who sees only what every player does."""
    return _fields(machine, position, lambda field, key: sees(machine, position, seat, field, key))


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


def _fields(machine: Machine, position: Position, visible: Callable[[Field, Value], bool]) -> Json:
    def written(field: Field, key: Value, values: Value) -> Json:
        entry = partial(to_json if visible(field, key) else _hidden, type=field.type)
        return entries_to_json(values, field.axes[1:], entry)

    result: dict[str, Json] = {
        pool.kind.name: {
            pool.kind.members[piece - 1]: {} for piece in in_play(machine, position, MemberType(pool.kind))
        }
        for pool in machine.graph.pools
    }
    for field in machine.graph.fields:
        values = machine.evaluator.layout.get(position.state, field)
        if not field.axes:
            result[field.name] = written(field, None, values)
            continue
        axis, first = field.axes[0], axis_keys(field.axes[0]).start
        by_key = {show(key, axis): written(field, key, values[key - first]) for key in in_play(machine, position, axis)}
        if field.owner is None:
            result[field.name] = by_key
            continue
        members = result.setdefault(field.owner.name, {})
        for member, value in by_key.items():
            members.setdefault(member, {})[field.name] = value
    return result


def _hidden(value: Value, type: Type) -> Json:
    return {"hidden": True, "count": size(value)} if isinstance(type, CollectionType) else {"hidden": True}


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
