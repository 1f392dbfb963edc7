"""The `leak` lint: ways in which players learn what a `seen by` hides from them."""

import random
from collections import Counter
from collections.abc import Iterator
from typing import cast

from rulewright.check.warnings import warning
from rulewright.diagnostics import Label, Problem
from rulewright.graph import expressions as ex
from rulewright.graph import flow
from rulewright.graph.control_flow import after_assignments
from rulewright.graph.game import Graph
from rulewright.graph.taint import Sink, Taint
from rulewright.graph.types import CollectionType, IntType, MemberType, Shape, Type, Value, required, values_of
from rulewright.graph.values import axis_keys, size
from rulewright.graph.walk import descendants, expressions_of
from rulewright.interpreter import EvalError, Position
from rulewright.interpreter.choices import AskNode
from rulewright.interpreter.position import Move
from rulewright.runtime.work import MeteredMachine

_MAX_ITEMS = 100_000


def public_secrets(graph: Graph) -> Iterator[Problem]:
    """Chance outcomes and moves that are announced to all, and then kept as if they were secret."""
    taint = Taint(graph)
    for routine in graph.routines if graph.secrets else ():
        for node in routine.nodes:
            if isinstance(node, flow.Chance):
                yield from _public_outcome(taint, routine, node)
            elif isinstance(node, flow.Ask):
                for action in (action for action in node.actions if action.announced or not action.secret):
                    yield from _public_move(taint, routine, action)


def _public_outcome(taint: Taint, routine: flow.Routine, chance: flow.Chance) -> Iterator[Problem]:
    node = routine.nodes[after_assignments(routine.nodes, chance.next)]
    sinks = taint.sinks(routine, chance.variable)
    if not isinstance(node, flow.Reveal) or node.place or any(sink.kind == "public" for sink in sinks):
        return
    # Putting a card back where it came from keeps nothing secret.
    source = taint.secrets_read(chance.source)
    labels = [_hidden_label(place) for place, _ in _stores(sinks) if place.field not in source]
    labels += [Label(sink.node.span, "only some are told here") for sink in sinks if isinstance(sink.node, flow.Say)]
    if labels:
        message = "an outcome that goes into a local is announced to all, but this one is meant to be hidden"
        hint = f"put it straight into a hidden field, as in `me.hand += {chance.span.brief}`"
        yield warning("leak", message, chance.span, hint, labels[0])


def _public_move(taint: Taint, routine: flow.Routine, action: flow.Action) -> Iterator[Problem]:
    for line in (line for line in action.head if isinstance(line, flow.Choose)):
        sinks = [sink for sink in taint.sinks(routine, line.variable) if not _is_announcement(sink.node)]
        # What is taken in plain sight may go into a hidden hand; a sealed choice, or a card out of a hand, may not.
        if any(sink.kind != "hidden" for sink in sinks) or _fields_named(line.source) - taint.hidden:
            continue
        for place, value in _stores(sinks):
            if place.field not in _fields_named(value) or taint.secrets_read(line.source):
                message = f"everyone sees the `{line.variable.name}` of this move, but it goes into a hidden field"
                hint = f"write `secret action {action.name}`"
                yield warning("leak", message, action.span, hint, _hidden_label(place))
                return


def _is_announcement(node: flow.Node) -> bool:
    return isinstance(node, flow.Say) and node.announcement


def _stores(sinks: list[Sink]) -> Iterator[tuple[ex.Read, ex.Expression]]:
    """The place and the value of each assignment to a hidden field."""
    for kind, node in sinks:
        if kind == "hidden" and isinstance(node, flow.Assign) and isinstance(node.place, ex.Read):
            yield node.place, node.value


def _hidden_label(place: ex.Read) -> Label:
    return Label(place.span, f"`{place.field.name}` is hidden")


def _fields_named(expression: ex.Expression) -> set[ex.Field]:
    return {part.field for part in descendants(expression) if isinstance(part, ex.Read)}


class LeakDetector:
    """Finds legal moves that depend on a secret, by redealing what the player cannot see. Sizes stay the same."""

    def __init__(self, machine: MeteredMachine, generator: random.Random) -> None:
        self.machine = machine
        self.generator = generator
        self._taint = Taint(machine.graph)
        self._heads: dict[tuple[flow.Routine, int], list[dict[ex.Field, ex.Expression]]] = {}

    def at(self, position: Position) -> Iterator[Problem]:
        routine, at, variables = position.stack[-1]
        decision = cast(AskNode, self.machine.stop(routine, at))
        if (routine, at) not in self._heads:
            # A line's other expressions are its reason, which has no bearing on what is legal.
            tests = ([expressions_of(line)[0] for line in action.head] for action in decision.node.actions)
            self._heads[routine, at] = [self._taint.secrets_read(*each) for each in tests]
        heads, moves = self._heads[routine, at], cast(dict[str, Move], position.steps)
        for field in dict.fromkeys(field for head in heads for field in head):
            layout = self.machine.evaluator.layout
            values = self._redealt(position, field)
            if values == layout.get(position.state, field):
                continue
            state = layout.copy(position.state)
            setattr(state, layout.attribute[field], values)
            try:
                others = decision.moves(state, variables)
            except EvalError:
                continue  # The made-up position may be one that the rules never allow.
            finally:
                self.machine.charge()
            for text in sorted(moves.keys() ^ others.keys())[:1]:
                part = heads[(moves.get(text) or others[text]).action][field]
                message = f"whether p{position.seat} may play `{text}` depends on `{field.name}`, hidden from them"
                hint = "the list of legal moves gives it away; allow the move, and test this in its body"
                yield warning("leak", message, part.span, hint, Label(field.span, "hidden here"))

    def _redealt(self, position: Position, field: ex.Field) -> Value:
        machine = self.machine
        values = machine.evaluator.layout.get(position.state, field)
        if not field.axes:
            seen = position.seat in (machine.viewers(position.state, field) or ())
            return values if seen else self._random_like(values, field.type)
        keys = enumerate(axis_keys(field.axes[0]))
        unseen = [at for at, key in keys if position.seat not in (machine.viewers(position.state, field, key) or ())]
        changed = list(values)
        # That another player holds something is plain to see at a table; where a hidden piece stands is not.
        movable = not isinstance(field.type, CollectionType) and field.axes[0] != MemberType(machine.graph.seats)
        if movable and self.generator.random() < 0.5:
            for at, other in zip(unseen, self.generator.sample(unseen, len(unseen)), strict=True):
                changed[at] = values[other]
        else:
            for at in unseen:
                row = values[at] if field.axes[1:] else (values[at],)
                row = tuple(self._random_like(value, field.type) for value in row)
                changed[at] = row if field.axes[1:] else row[0]
        return tuple(changed)

    def _random_like(self, value: Value, type: Type) -> Value:
        generator = self.generator
        self.machine.budget.spent += 10
        if not isinstance(type, CollectionType):
            type = required(type)
            if isinstance(type, IntType) and value is not None and type.high - type.low > 100:
                return min(max(generator.choice((0, value + generator.randint(-20, 20))), type.low), type.high)
            return None if value is None else generator.choice(values_of(type) or (value,))
        items, count = values_of(type.item), size(value)
        if not items or count > _MAX_ITEMS:
            return value
        self.machine.budget.spent += 10 * count
        self.machine.budget.check()
        if type.shape is Shape.SET:
            return tuple(sorted(generator.sample(items, count)))
        chosen = generator.choices(items, k=count)
        return dict(sorted(Counter(chosen).items())) if type.shape is Shape.BAG else tuple(chosen)
