"""Randomised trials within a game, which tell what a card does to the chance of winning.

A trial is of a *subject*: a card as it comes in one way, or a whole action. Each has two arms, and nothing but chance
puts a seat in one of them. So they differ by the subject's effect, and by nothing else.

- The first time that a seat may choose whether to take a subject, it may go on trial. A coin then says whether the seat
  must take it now, or may not take it for the rest of the game.
- A draw needs no coin. The card that came is in one arm, and cards that might as well have come are in the other.
- A choice of set-up is made at random, and then counts as a draw.
"""

from array import array
from typing import NamedTuple

from rulewright.bots.numbers import Rng
from rulewright.runtime.model import Floats, GameState, kernel, scratch

UNSEEN, OFFERED, FORCED, BANNED, TAKEN, DRAWN, MISSED, ASSIGNED = range(8)
"""What a log tells. Of a seat and a subject it has at most one of the first four, and `TAKEN` only after `OFFERED`.

A subject is `TAKEN` if the bot chose it freely. It is `ASSIGNED` if it was drawn at set-up.
"""
EVENTS = 8
IGNORED, WATCHED, SET_UP = range(3)
"""What becomes of the steps at a site."""
NO_SUBJECT = -1

_ALTERNATIVES = 3
"""For each draw. Their own luck adds a third to the variance."""


class TrialDesign(NamedTuple):
    """What is tried in a game. Bans end after `patience` decisions, lest they stall it.

    `subjects` has the subject of each number that a step brings, `rates` the chance that each goes on trial, and
    `roles` has one for each site.
    """

    subjects: "array[int]"
    rates: Floats
    roles: "array[int]"
    patience: int


@kernel
class Trials:
    """The trials of one game. An entry of the `log` is `(subject * players + seat) * EVENTS + event`."""

    log: list[int]
    _subjects: list[int]
    _rates: Floats
    _roles: list[int]
    _patience: int
    _players: int
    _random: Rng
    _status: list[int]
    _counts: list[int]

    def __init__(
        self, subjects: list[int], rates: Floats, roles: list[int], patience: int, players: int, seed: int
    ) -> None:
        self._subjects, self._rates, self._roles, self._patience = subjects, rates, roles, patience
        self.log, self._players, self._random = [], players, Rng(seed)
        self._status, self._counts = [UNSEEN] * (players * len(rates)), [0] * len(rates)

    def watches(self, state: GameState) -> bool:
        return self._roles[state.site()] != IGNORED

    def draw(self, state: GameState, step: int) -> None:
        """Notes an outcome that is about to be played."""
        with scratch():
            seat, own = state.brings(step).seat, self._subjects_of(state, step)
            if seat >= 0:
                others = [self._subjects_of(state, state.draw(self._random.bits())) for _ in range(_ALTERNATIVES)]
                self._note_draw(seat, own, others, self._roles[state.site()] == SET_UP)

    def restrict(self, state: GameState, moves: list[int], banned: list[bool], decisions: int) -> None:
        """Marks the moves that the asked seat may not make. It leaves at least one."""
        seat = state.asked
        if self._roles[state.site()] == SET_UP:
            self._assign(seat, [self._subjects_of(state, move) for move in moves], banned)
            return
        if len(moves) < 2 or decisions > self._patience:
            return
        subjects = [self._subjects_of(state, move) for move in moves]
        for at, own in enumerate(subjects):
            banned[at] = any(self._status[each * self._players + seat] == BANNED for each in own)
        if all(each for each in banned):
            for at in range(len(banned)):
                banned[at] = False
            return
        fresh = self._first_offers(seat, [own for at, own in enumerate(subjects) if not banned[at]])
        chosen, enrolled = -1, 0
        for subject in fresh:
            if self._random.uniform() < self._rates[subject]:
                enrolled += 1
                chosen = subject if self._random.below(enrolled) == 0 else chosen
        for subject in fresh:
            event = OFFERED if subject != chosen else FORCED if self._random.below(2) == 0 else BANNED
            self._mark(seat, subject, event)
            if event != OFFERED:
                for at, own in enumerate(subjects):
                    banned[at] |= any(each == chosen for each in own) != (event == FORCED)

    def take(self, state: GameState, move: int) -> None:
        """Notes a move that is about to be played."""
        for subject in self._subjects_of(state, move):
            if self._status[subject * self._players + state.asked] == OFFERED:
                self._mark(state.asked, subject, TAKEN)

    def _subjects_of(self, state: GameState, step: int) -> list[int]:
        found, kept = state.brings(step).numbers, 0
        for number in found:
            subject = self._subjects[number]
            if subject != NO_SUBJECT and not any(found[at] == subject for at in range(kept)):
                found[kept], kept = subject, kept + 1
        del found[kept:]
        return found

    def _first_offers(self, seat: int, allowed: list[list[int]]) -> list[int]:
        """The subjects that some of the allowed moves have and others lack, for the first time."""
        fresh = [0] * sum(len(own) for own in allowed)  # With room for all, so that it never outgrows this decision.
        fresh.clear()
        for own in allowed:
            for subject in own:
                self._counts[subject] += 1
        for own in allowed:
            for subject in own:
                count = self._counts[subject]
                if self._status[subject * self._players + seat] == UNSEEN and count > 0 and count < len(allowed):
                    fresh.append(subject)
                self._counts[subject] = 0
        return fresh

    def _assign(self, seat: int, subjects: list[list[int]], banned: list[bool]) -> None:
        """Leaves the bot only the moves that bring what a random one does."""
        own = subjects[self._random.below(len(subjects))]
        for at, other in enumerate(subjects):
            banned[at] = len(other) != len(own) or any(each != own[place] for place, each in enumerate(other))
        self._note_draw(seat, own, [subjects[self._random.below(len(subjects))] for _ in range(_ALTERNATIVES)], True)

    def _note_draw(self, seat: int, own: list[int], others: list[list[int]], in_set_up: bool) -> None:
        for subject in own:
            if self._status[subject * self._players + seat] == UNSEEN:
                self._mark(seat, subject, OFFERED)
                self._mark(seat, subject, TAKEN)
            if in_set_up:
                self._note(seat, subject, ASSIGNED)
        for other in others:
            self._note_each(seat, own, other, DRAWN)
            self._note_each(seat, other, own, MISSED)

    def _note_each(self, seat: int, subjects: list[int], but: list[int], event: int) -> None:
        for subject in subjects:
            if not any(each == subject for each in but):
                self._note(seat, subject, event)

    def _mark(self, seat: int, subject: int, event: int) -> None:
        self._status[subject * self._players + seat] = event
        self._note(seat, subject, event)

    def _note(self, seat: int, subject: int, event: int) -> None:
        self.log.append((subject * self._players + seat) * EVENTS + event)
