"""One point in a game, with how it was reached. It never changes, so copies share it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import SupportsIndex

from rulewright.adapters.numbering import Numbering
from rulewright.adapters.setup import Setup
from rulewright.adapters.tensors import Tensor
from rulewright.diagnostics import IllegalMove, PlayError
from rulewright.graph.values import Json
from rulewright.interpreter import EvalError, Position, refusals, views


class Episode:
    """The start of a game, or the point that `step` leads to from `before`."""

    def __init__(self, setup: Setup, before: Episode | None = None, step: str = "") -> None:
        self.setup = setup
        self.before = before
        self.step = step
        self.length: int = before.length + 1 if before else 0
        self.machine = setup.game.machine
        with self.playing():
            self.position: Position = self.machine.play(before.position, step) if before else self.machine.start()
        self.truncated = not self.position.over and self.length >= setup.settings.max_steps
        self.ended = self.position.over or self.truncated
        self.asked = None if self.ended else self.position.seat
        self.at_chance = not self.ended and self.asked is None
        self.notes: dict[int, str] = {}
        """What each seat observed of this step, once someone has asked."""

    def __deepcopy__(self, memo: object) -> Episode:
        return self

    def __reduce__(self) -> tuple[Callable[[Setup, Sequence[str]], Episode], tuple[Setup, list[str]]]:
        return _replayed, (self.setup, self.steps)

    @property
    def path(self) -> list[Episode]:
        """From the start to here."""
        path = [self]
        while before := path[-1].before:
            path.append(before)
        return path[::-1]

    @property
    def steps(self) -> list[str]:
        return [point.step for point in self.path[1:]]

    @property
    def numbering(self) -> Numbering:
        return self.setup.outcomes if self.at_chance else self.setup.moves

    @cached_property
    def actions(self) -> list[int]:
        """The numbers of the legal moves or chance outcomes, in the order of the rules."""
        if self.ended:
            return []
        return self.numbering.numbers(self.machine.steps(self.position), self.position.stack[-1].node.span)

    @cached_property
    def rewards(self) -> list[float]:
        """Nothing is paid before the end, as a running score can tell what a view hides."""
        if not self.ended:
            return [0.0] * self.setup.game.players
        with self.playing():
            return self.setup.rewards(self.machine.standings(self.position))

    def after(self, step: str) -> Episode:
        return Episode(self.setup, self, step)

    def after_action(self, action: SupportsIndex) -> Episode:
        texts = self.numbering.texts
        if self.ended:
            raise IllegalMove(str(action), "the game is over")
        try:
            number = operator.index(action)
        except TypeError:
            number = -1
        if not 0 <= number < len(texts):
            raise IllegalMove(str(action), f"an action is a whole number from 0 to {len(texts) - 1}")
        if number not in self.actions:
            with self.playing():
                refusal = refusals.why_not(self.machine, self.position, texts[number])
            raise IllegalMove(texts[number], refusal.reason if refusal else "it is not a legal move")
        return self.after(texts[number])

    def view(self, seat: int | None) -> Json:
        with self.playing():
            return views.view_json(self.machine, self.position, seat)

    def tensor(self, seat: int) -> Tensor:
        with self.playing():
            return self.setup.encoder.encode(self.position, seat, self.asked)

    @contextmanager
    def playing(self) -> Iterator[None]:
        try:
            yield
        except EvalError as fault:
            raise PlayError(fault.problem, self.steps) from None


def _replayed(setup: Setup, steps: Sequence[str]) -> Episode:
    return reduce(Episode.after, steps, Episode(setup))
