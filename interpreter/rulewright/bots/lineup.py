"""Who sits in each seat of a match that people play."""

import re
from collections.abc import Mapping, Sequence

from rulewright.bots.registry import bot_named
from rulewright.diagnostics import counted, wrong_call

HUMAN = "human"
OPPONENT = "mcts"

_SAFE_SEAT = re.compile(r"human|random|greedy|mcts(:[1-9][0-9]{0,4})?")
"""Naming a user's own bot runs its code, so a save is never trusted with that."""


def checked_seats(names: Sequence[str], players: int) -> list[str]:
    """One name fills every seat."""
    if len(names) not in (1, players):
        message = f"--bots names {len(names)} seats, but the game has {counted(players, 'player')}"
        raise wrong_call(message, "name one for each seat, or one for all; --players sets how many play")
    return [name if name == HUMAN else str(bot_named(name)) for name in names] * (players // len(names))


def saved_seats(notes: Mapping[str, object], players: int) -> list[str] | None:
    seats = notes.get("seats")
    if not isinstance(seats, list) or len(seats) != players:
        return None
    return [seat if isinstance(seat, str) and _SAFE_SEAT.fullmatch(seat) else OPPONENT for seat in seats]
