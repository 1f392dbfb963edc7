"""What one player observes of a step. Bots, information states and the log are all made from this."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from rulewright.graph.values import Json
from rulewright.interpreter import Event
from rulewright.runtime.history import History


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
