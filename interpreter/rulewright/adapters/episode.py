"""A point of a game in the libraries' terms: numbered actions, rewards and truncation. Copies share it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, SupportsIndex

from rulewright.adapters.numbering import Numbering
from rulewright.adapters.setup import Setup
from rulewright.diagnostics import IllegalMove
from rulewright.runtime import History

if TYPE_CHECKING:
    from rulewright.runtime.tensors import Tensor


class Episode:
    """A history, as far as the libraries' limit on steps lets it go."""

    def __init__(self, setup: Setup, history: History | None = None) -> None:
        self.setup = setup
        self.history = history or History.start(setup.game.machine)
        self.position = self.history.position
        self.truncated = not self.position.over and self.history.depth >= setup.settings.max_steps
        self.ended = self.position.over or self.truncated
        self.asked = None if self.ended else self.position.seat
        self.at_chance = not self.ended and self.asked is None

    def __deepcopy__(self, memo: object) -> Episode:
        return self

    def __reduce__(self) -> tuple[Callable[[Setup, Sequence[str]], Episode], tuple[Setup, list[str]]]:
        return _replayed, (self.setup, self.history.steps)

    @property
    def numbering(self) -> Numbering:
        return self.setup.outcomes if self.at_chance else self.setup.moves

    @cached_property
    def actions(self) -> list[int]:
        """The numbers of the legal moves or chance outcomes, in the order of the rules."""
        if self.ended:
            return []
        return self.numbering.numbers(self.history.moves(), self.position.stack[-1].node.span)

    @cached_property
    def rewards(self) -> list[float]:
        """Each seat's reward. Nothing is paid before the end, as a running score can tell what a view hides."""
        if not self.ended:
            return [0.0] * self.setup.game.players
        with self.history.playing():
            return self.setup.rewards(self.history.standings(), self.setup.game.machine.teams(self.position))

    def after(self, step: str) -> Episode:
        return Episode(self.setup, self.history.play(step, branching=True))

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
        return self.after(texts[number])

    def tensor(self, seat: int) -> Tensor:
        with self.history.playing():
            return self.setup.encoder.encode(self.position, seat, self.asked)


def _replayed(setup: Setup, steps: Sequence[str]) -> Episode:
    return Episode(setup, Episode(setup).history.replay(steps))
