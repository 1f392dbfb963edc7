"""A point of a game in the libraries' terms: numbered actions, rewards and truncation. Copies share it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeVar

from rulewright.adapters.setup import Setup
from rulewright.diagnostics import IllegalMove
from rulewright.interpreter import Machine, Standings
from rulewright.runtime.history import Point
from rulewright.runtime.native_points import NativePoint

T = TypeVar("T")


class Episode:
    """A point, as far as the libraries' limit on steps lets it go.

    Where changes of score are paid, `paid` is each seat's total before it came, from the first move on.
    """

    __slots__ = ("_actions", "_returns", "asked", "ended", "paid", "point", "setup")

    def __init__(self, setup: Setup, point: Point, paid: list[float] | None = None) -> None:
        self.setup, self.point, self.paid = setup, point, paid
        self.ended = point.over or point.depth >= setup.settings.max_steps
        self.asked = None if self.ended else point.seat
        self._returns: list[float] | None = None
        self._actions: tuple[int, ...] = ()
        """Those that native code has listed, by which one is played without spelling any."""

    @classmethod
    def start(cls, setup: Setup, seed: int | None = None) -> Episode:
        """The first point of a game, or given a seed, its first decision."""
        point = setup.origin
        return cls(setup, point if point.seat or seed is None else point.after(None, seed, setup.settings.max_steps))

    def __deepcopy__(self, memo: object) -> Episode:
        return self

    def __reduce__(self) -> tuple[Callable[[Setup, Sequence[str]], Episode], tuple[Setup, list[str]]]:
        return _replayed, (self.setup, self.point.steps)

    @property
    def at_chance(self) -> bool:
        return not (self.asked or self.ended)

    def actions(self) -> Sequence[int]:
        """The numbers of the legal moves or chance outcomes, in the order of the rules."""
        setup, point = self.setup, self.point
        if self.ended:
            return ()
        if isinstance(point, NativePoint):
            try:
                self._actions = point.labelled(setup.actions[not self.asked])
            except KeyError:
                pass  # The interpreter knows where in the rules to put the error.
            else:
                return self._actions
        numbering = setup.moves if self.asked else setup.outcomes
        return numbering.numbers(point.moves(), point.history.position.stack[-1].node.span)

    def returns(self) -> list[float]:
        """All that each seat has been paid. Unless changes are paid, that is nothing before the end."""
        if self._returns is None:
            if self.ended:
                self._returns = self._worth(self.point.standings())
            elif self.paid and self.asked and (standings := self.point.try_standings()):
                self._returns = self._worth(standings)
            else:
                return self.paid or [0.0] * self.setup.game.players
        return self._returns

    def rewards(self) -> list[float]:
        """What each seat is paid on reaching this point."""
        return [*map(operator.sub, self.returns(), self.paid)] if self.paid else self.returns().copy()

    def _worth(self, standings: Standings) -> list[float]:
        machine = self.setup.game.machine
        teams = machine.graph.teams or (self.point.read(Machine.teams) if machine.graph.team else machine.seats)
        return self.setup.rewards(standings, teams, self.ended)

    def after(self, step: str, seed: int | None = None) -> Episode:
        """The episode after a step, and given a seed, after the chance that follows."""
        return Episode(self.setup, self.point.after(step, seed, self.setup.settings.max_steps, True), self._paid_next())

    def _paid_next(self) -> list[float] | None:
        return self.returns() if self.setup.pays_changes and (self.asked or self.paid) else None

    def after_action(self, action: SupportsIndex, seed: int | None = None) -> Episode:
        setup, point = self.setup, self.point
        if self.ended:
            raise IllegalMove(str(action), "the game is over")
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if number in self._actions and isinstance(point, NativePoint):
            following = point.taking(self._actions.index(number), seed, setup.settings.max_steps)
            if following:
                return Episode(setup, following, self._paid_next())
        texts = (setup.moves if self.asked else setup.outcomes).texts
        if not 0 <= number < len(texts):
            raise IllegalMove(str(action), f"an action is a whole number from 0 to {len(texts) - 1}")
        return self.after(texts[number], seed)

    def row(self, seat: int, copy: Callable[[Any], T]) -> T:
        """A seat's observation, as `copy` makes it from 32-bit floats."""
        point = self.point
        if isinstance(point, NativePoint) and (row := point.encoded(seat, self.ended, copy)) is not None:
            return row
        with (history := point.history).playing():
            return copy(self.setup.encoder.encode(history.position, seat, self.asked).data)


def _replayed(setup: Setup, steps: Sequence[str]) -> Episode:
    episode = Episode.start(setup)
    for step in steps:
        episode = episode.after(step)
    return episode
