"""What one player observes of some steps, by the interpreter: the meaning of `Simulator.observe`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rulewright.interpreter import EvalError, Machine, Position, views

if TYPE_CHECKING:
    from rulewright.runtime.simulator import State


class Trace(NamedTuple):
    """The steps that could be played, up to the first that is illegal or fails. Each sequence has an item for each.

    `state` is where they led, or None if the next one failed midway.
    """

    state: State | None
    marks: Sequence[int]
    """A hash of all that the seat observes of the step and where it stops, but for the step's own text."""
    odds: Sequence[float]
    """The probability of a chance outcome, or of another's secret move if it were chosen at random; else 1."""
    unseen: Sequence[bool]


def observe(
    machine: Machine, position: Position, texts: Iterable[str], seat: int
) -> tuple[Position, list[int], list[float], list[bool]]:
    """The parts of a `Trace`. Seats count from 0."""
    player = seat + 1
    marks: list[int] = []
    odds: list[float] = []
    unseen: list[bool] = []
    for text in texts:
        try:
            offered = machine.steps(position)
            if text not in offered:
                break
            following = machine.play(position, text)
            view = views.view_json(machine, following, player)
        except EvalError:
            break
        step, *said = following.events
        heard = [event.text for event in said if event.seen_by(player)]
        moves = list(machine.steps(following)) if following.seat == player else []
        observed = (step.seen_by(player), heard, following.seat, following.over, view, moves)
        marks.append(int.from_bytes(hashlib.blake2b(repr(observed).encode(), digest_size=8).digest()))
        unseen.append(not step.seen_by(player))
        if outcomes := machine.outcomes(position):
            odds.append(outcomes[text].copies / sum(outcome.copies for outcome in outcomes.values()))
        else:
            odds.append(1 / len(offered) if unseen[-1] else 1.0)
        position = following
    return position, marks, odds, unseen
