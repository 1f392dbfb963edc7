"""Positions, and the moves, outcomes and events between them: plain data, which never changes once it is made."""

from typing import Literal, NamedTuple

from attrs import define, frozen

from rulewright.graph import flow
from rulewright.graph.game import Invariant
from rulewright.graph.types import Value
from rulewright.interpreter import Frame, State

new_tuple = tuple.__new__
"""Makes a named tuple from all its members, in a third of the time that its own constructor takes."""


class Activation(NamedTuple):
    """A phase or effect in progress: the node that it stands at, and its variables."""

    routine: flow.Routine
    at: int
    variables: Frame

    @property
    def node(self) -> flow.Node:
        return self.routine.nodes[self.at]


class Event(NamedTuple):
    """Something that happened. Only its `audience` learns the text; None is everyone. Seats are counted from 1.

    `seat` is who made a move; a `say` has one if it announces their move at an `ask each`.
    """

    kind: Literal["move", "chance", "say"]
    text: str
    seat: int | None
    audience: tuple[int, ...] | None

    def seen_by(self, seat: int | None) -> bool:
        """Whether a seat learns the text. None is an onlooker."""
        return self.audience is None or seat in self.audience


class Move(NamedTuple):
    """One of the pending `Ask`'s actions, by its position there, and a value for each parameter."""

    action: int
    values: tuple[Value, ...]


class Outcome(NamedTuple):
    value: Value
    copies: int


@frozen
class Standings:
    """Each seat's place and score, and the seats that have won."""

    places: tuple[int, ...]
    scores: tuple[int, ...]
    winners: tuple[int, ...]


@define(eq=False)
class Position:
    """A game at rest. It waits at the top of `stack` for `seat`, or for chance, until it has a `result`.

    `events` are the step that led here and what was said after it. `named_winners` are those of a `win`. `waived`
    invariants are those that an edit broke. `steps` caches what can be played, by its text: see `Machine.steps`.
    """

    state: State
    stack: tuple[Activation, ...]
    seat: int | None = None
    result: Standings | None = None
    named_winners: tuple[int, ...] | None = None
    events: tuple[Event, ...] = ()
    waived: frozenset[Invariant] = frozenset()
    steps: dict[str, Move] | dict[str, Outcome] | None = None

    @property
    def over(self) -> bool:
        return self.result is not None

    @property
    def at_ask_each(self) -> bool:
        """Whether the pending decision is one of several that are made at the same time."""
        return self.seat is not None and isinstance(node := self.stack[-1].node, flow.Ask) and node.waiting is not None

    @property
    def at_chance(self) -> bool:
        return self.seat is None and self.result is None
