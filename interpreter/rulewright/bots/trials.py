"""Randomised trials within a game, which tell what a move does to the chance of winning.

The first time that a seat may choose whether to make a move with some topic (an action, or an action with a card), the
topic may be put on trial. A coin then says whether the seat must make such a move now, or may not make one for the
rest of the game. The coin alone decides who takes the card, so the two arms differ by its effect and by nothing else.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rulewright.bots.numbers import Rng
from rulewright.runtime.model import ForwardModel, kernel
from rulewright.runtime.work import Nanoseconds

UNSEEN, OFFERED, FORCED, BANNED = range(4)


class TrialDesign(NamedTuple):
    """The chance that each topic is put on trial, and the decisions after which bans end, lest they stall a game."""

    rates: Sequence[float]
    patience: int


@kernel
class Trials:
    """The trials of one game. `log` has, for each first offer, the seat, the topic and what became of it."""

    log: list[tuple[int, int, int]]
    _model: ForwardModel
    _rates: list[float]
    _patience: int
    _random: Rng
    _status: list[int]
    _counts: list[int]

    def __init__(self, model: ForwardModel, rates: list[float], patience: int, seed: int) -> None:
        self._model, self._rates, self._patience, self._random = model, rates, patience, Rng(seed)
        self.log, self._status, self._counts = [], [UNSEEN] * (model.players * len(rates)), [0] * len(rates)

    def restrict(self, seat: int, moves: list[int], banned: list[bool], decisions: int) -> None:
        """Marks the moves that a seat may not make at this decision. It leaves at least one."""
        if len(moves) < 2 or decisions > self._patience:
            return
        self._model.spend(Nanoseconds.TRIAL_MOVE * len(moves))
        topics, first = [self._model.topics(move) for move in moves], seat * len(self._rates)
        for at, own in enumerate(topics):
            banned[at] = any(self._status[first + topic] == BANNED for topic in own)
        if all(each for each in banned):
            for at in range(len(banned)):
                banned[at] = False
            return
        fresh = self._first_offers(first, [own for at, own in enumerate(topics) if not banned[at]])
        chosen, enrolled = -1, 0
        for topic in fresh:
            if self._random.uniform() < self._rates[topic]:
                enrolled += 1
                chosen = topic if self._random.below(enrolled) == 0 else chosen
        if enrolled:
            forced = self._random.below(2) == 0
            self._status[first + chosen] = FORCED if forced else BANNED
            for at, own in enumerate(topics):
                banned[at] |= any(topic == chosen for topic in own) != forced
        for topic in fresh:
            self.log.append((seat, topic, self._status[first + topic]))

    def _first_offers(self, first: int, allowed: list[list[int]]) -> list[int]:
        """The topics that some of the allowed moves have and others lack, for the first time. They are now offered."""
        mentions = sum(len(own) for own in allowed)
        fresh = [0] * mentions  # With room for all, so that it never outgrows this decision's memory.
        fresh.clear()
        for own in allowed:
            for topic in own:
                self._counts[topic] += 1
        for own in allowed:
            for topic in own:
                if (
                    self._status[first + topic] == UNSEEN
                    and self._counts[topic] > 0
                    and self._counts[topic] < len(allowed)
                ):
                    self._status[first + topic] = OFFERED
                    fresh.append(topic)
                self._counts[topic] = 0
        return fresh
