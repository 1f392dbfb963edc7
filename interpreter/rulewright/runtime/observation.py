"""What one player observes of a step. Bots, information states and the log are all made from this."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar, cast

from rulewright.graph.expressions import Field
from rulewright.graph.game import Graph
from rulewright.graph.places import Decision, places_of
from rulewright.graph.sight import sights_of
from rulewright.graph.taint import RoutineVariable
from rulewright.graph.traits import hides_state
from rulewright.graph.types import Value
from rulewright.graph.values import Json
from rulewright.interpreter import EvalError, Event, Machine, Position, views
from rulewright.interpreter.position import Move
from rulewright.runtime.history import History

T = TypeVar("T")


class SeenEvent(NamedTuple):
    """An event as a player has it. Of a secret move or an unseen draw, they know only that it happened."""

    kind: Literal["move", "chance", "say"]
    text: str | None
    seat: int | None


class Observation(NamedTuple):
    """All that a player learns at one point of a game. `moves` are their own, if they are the one `asked`."""

    events: list[SeenEvent]
    view: Json
    asked: int | None
    over: bool
    moves: list[str]


def events_seen(events: Iterable[Event], seat: int | None, sees_all: bool = False) -> list[SeenEvent]:
    """The events as they reach a seat, or an onlooker. What is said to others goes unnoticed."""
    marked = ((event, sees_all or event.seen_by(seat)) for event in events)
    return [
        SeenEvent(event.kind, event.text if seen else None, event.seat)
        for event, seen in marked
        if seen or event.kind != "say"
    ]


def observe(history: History, seat: int) -> Observation:
    """What a seat, counted from 1, observes of the last step and of where it led."""
    position = history.position
    moves = history.moves() if position.seat == seat else []
    return Observation(events_seen(position.events, seat), history.view(seat), position.seat, position.over, moves)


def possible_decisions(machine: Machine, position: Position) -> list[Decision]:
    """Where the asked player may be, for all that they know. They may be told only what holds of each of these."""
    real, seat = Decision(*position.stack[-1][:2]), position.seat
    assert seat
    if not hides_state(machine.graph):
        return [real]

    def sees(field: Field, key: Value) -> bool:
        try:
            return views.sees(machine, position, seat, field, key)
        except EvalError:
            return False

    legal = {cast(Move, move).action for move in machine.steps(position).values()}
    return places_of(machine.graph).look_alikes(real, (real.ask.actions[at] for at in legal), seat, sees)


def known_locals(graph: Graph, position: Position) -> dict[RoutineVariable, Value]:
    """The locals of the calls in progress that the asked player knows, with their values."""
    frames = {each.routine: each.variables for each in position.stack}
    known = sights_of(graph)[Decision(*position.stack[-1][:2])].known
    return {(routine, variable): frames[routine][variable.slot] for routine, variable in known}


def common(values: Iterable[T], otherwise: T) -> T:
    """The value, if they are all the same."""
    first, *others = values
    return first if all(other == first for other in others) else otherwise


def phase_name(decisions: list[Decision]) -> str:
    """What some decisions' phases are all called, if anything: `bomb.sprung` and `dud.sprung` are `sprung`."""
    phases = [each.routine for each in decisions]
    return common((each.name for each in phases), common((each.short_name for each in phases), ""))
