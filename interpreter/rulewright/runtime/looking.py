"""A learner's look at a position on the interpreter: masking it, its extras, trials, and what a step has told."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

from attrs import evolve

from rulewright.graph import flow
from rulewright.graph.expressions import Field
from rulewright.graph.places import Decision
from rulewright.graph.sight import Node, sights_of
from rulewright.graph.types import CollectionType, Shape, Type, Value
from rulewright.graph.values import axis_keys, size
from rulewright.interpreter import EvalError, Frame, Position, State, Tracer, views
from rulewright.interpreter.position import Activation
from rulewright.native.codes import Codebook
from rulewright.native.extras import Extra, extras_of, filler
from rulewright.native.formats import from_plain, scalar_of
from rulewright.native.vocabulary import tag_of
from rulewright.runtime.model import EVERYONE
from rulewright.runtime.observation import known_locals
from rulewright.runtime.work import MeteredMachine, WorkCounter


class Said(NamedTuple):
    """A value in a message, with its `tag_of`; or with no type, the start of a message."""

    audience: Sequence[int]
    tag: int
    value: Value
    type: Type | None


class _Stopped(Exception):
    """The end of a trial, with its position."""


class Looker:
    """Does on the interpreter what `native/lower/exports/looking.py` does. Seats count from 0."""

    def __init__(self, codebook: Codebook, work: WorkCounter) -> None:
        self._codebook, graph = codebook, codebook.graph
        self._machine = MeteredMachine(graph, Tracer(on_node=self._on_node), work)
        self._extras, self._sights = extras_of(graph), sights_of(graph)
        self._evaluator = self._machine.evaluator
        self._closure = cache(self._evaluator.expression)
        self._trying: Position | None = None
        self._fences = frozenset[Node]()
        self.said: list[Said] = []
        """In the last step that was tried or heard."""

    def look(self, position: Position, seat: int) -> tuple[Position, bytearray]:
        """The position as a seat sees it, and its extras but for the facts. Raises `EvalError`."""
        extras, state, layout = bytearray(self._extras.blank), position.state, self._evaluator.layout
        for local, value in known_locals(self._machine.graph, position).items() if position.seat else ():
            if extra := self._extras.locals.get(local):
                _put(extras, extra, 0, value)
        for field, offset in self._extras.hidden.items():
            keys: Sequence[Value] = axis_keys(field.axes[0]) if field.axes else [None]
            unseen = [not self._sees(position, seat, field, key) for key in keys]
            extras[offset : offset + len(unseen)] = unseen
            rows = layout.get(state, field) if field.axes else [layout.get(state, field)]
            masked = [self._filled(row, field, 1) if hide else row for row, hide in zip(rows, unseen, strict=True)]
            state = layout.replacing(state, field, tuple(masked) if field.axes else masked[0])
        return evolve(position, state=state, steps=self._machine.steps(position)), extras

    def derive(self, position: Position, seat: int, wanted: int, extras: bytearray) -> None:
        for bit, (fact, extra) in enumerate(self._extras.facts):
            if wanted >> bit & 1:
                frame: Frame = [None] * fact.slots
                extras[extra.offset : extra.offset + len(extra.blank)] = extra.blank
                axis = self._extras.private_axis(fact)
                for index, keys in enumerate(product(*map(axis_keys, extra.field.axes))):
                    is_wanted = axis is None or seat < 0 or keys[axis] == seat + 1
                    if is_wanted and self._in_play(position, extra.field, keys):
                        for variable, key in zip(fact.variables, keys, strict=True):
                            frame[variable.slot] = key
                        self._machine.charge()
                        with suppress(EvalError):
                            _put(extras, extra, index, self._closure(fact.expression)(position.state, frame))

    def first_facts(self) -> bytes:
        """The extras with the facts of the fields' first values."""
        self.derive(self._machine.blank(), EVERYONE, -1, extras := bytearray(self._extras.blank))
        return bytes(extras)

    def try_move(self, position: Position, text: str) -> Position | None:
        """Where a trial stops; None if the rules fail."""
        self._trying, self._fences = position, self._sights[Decision(*position.stack[-1][:2])].fences
        self.said = []
        try:
            return self._machine.play(evolve(position, waived=frozenset(self._machine.graph.invariants)), text)
        except _Stopped as stop:
            stopped: Position = stop.args[0]
            return stopped
        except EvalError:
            return None
        finally:
            self._trying = None

    def hear(self, position: Position, text: str) -> None:
        """Plays a step again, to fill in `said`."""
        self.said = []
        self._machine.play(position, text)

    def _on_node(self, routine: flow.Routine, at: int, state: State, frame: Frame) -> None:
        node = routine.nodes[at]
        if self._trying and (routine, at) in self._fences:
            raise _Stopped(evolve(self._trying, state=state))
        if self._trying and isinstance(node, flow.Ask | flow.Chance):
            seat = self._closure(node.player)(state, frame) if isinstance(node, flow.Ask) else None
            raise _Stopped(Position(state, (Activation(routine, at, frame),), seat))
        if isinstance(node, flow.Say):
            audience = self._closure(node.audience)(state, frame) if node.audience else self._machine.seats
            self.said.append(Said(audience, tag := tag_of(self._machine.graph, node), None, None))
            for place, part in enumerate(node.message, 1):
                if not isinstance(part, str):
                    self.said.append(Said(audience, tag + place, self._closure(part)(state, frame), part.type))

    def _in_play(self, position: Position, field: Field, keys: Sequence[Value]) -> bool:
        return all(
            key in views.in_play(self._machine, position, axis) for axis, key in zip(field.axes, keys, strict=False)
        )

    def _sees(self, position: Position, seat: int, field: Field, key: Value) -> bool:
        if not self._in_play(position, field, [key]):
            return False
        return seat < 0 or field not in self._extras.secret or views.sees(self._machine, position, seat + 1, field, key)

    def _filled(self, values: Value, field: Field, depth: int) -> Value:
        if depth < len(field.axes):
            return tuple(self._filled(each, field, depth + 1) for each in values)
        return from_plain(_plain_filler(values, field.type), field.type, self._codebook.texts(field.type))


def _plain_filler(value: Value, type: Type) -> Value:
    if not isinstance(type, CollectionType):
        return filler(type)
    count, item = size(value), type.item
    if isinstance(item, CollectionType):
        return ({} if item.shape is Shape.BAG else (),) * count
    if type.shape is Shape.SET:
        return range(scalar_of(item).low, scalar_of(item).low + count)
    items = (filler(item),) * count
    return [items] if type.layered else Counter(items) if type.shape is Shape.BAG else items


def _put(extras: bytearray, extra: Extra, index: int, value: Value) -> None:
    start = extra.offset + index * extra.format.size
    extras[start : start + extra.format.size] = extra.packed(value)
