"""What a seat remembers that the state no longer shows, as features.

    each player's last move that it saw      the action, and each name in it
    the last message of each `say`           each name in it, by its place
    notes on a key of a hidden field         the other names in a message that named that key, and in its move

So after `colour p2 red` and the message "slot_1, slot_3", it has a note of red on each slot. What it has of a key that
is no player lasts until a move names that key, as `play slot_1` does. There are too many such features to give each a
row, so they share rows by a hash: Weinberger et al., "Feature Hashing for Large Scale Multitask Learning" (2009).
"""

from typing import NamedTuple

from rulewright.runtime.model import ForwardModel, GameState, Told, kernel, scratch
from rulewright.runtime.work import Nanoseconds

MEMORY_ROWS = 2_048
_MAX_ITEMS = 128
_MAX_NAMES = 8
"""Of a move or a message, in notes."""
_MOVE, _MESSAGE, _NOTE, _TRIAL, ABOUT = range(5)
_IS_KEY, _IS_PLAYER = 1, 2


class Item(NamedTuple):
    """Something remembered: its sort, the player, message or key that it is about, and its row.

    If it tells of a `key`, its `gist` is a hash of what it tells.
    """

    sort: int
    subject: int
    row: int
    key: int
    gist: int


@kernel
class Memory:
    """One seat's memory. `codes` has a hash of each word for each seat, and `actions` one of each topic's action."""

    items: list[Item]
    seat: int
    _model: ForwardModel
    _codes: list[int]
    _actions: list[int]

    def __init__(self, model: ForwardModel, codes: list[int], actions: list[int], seat: int) -> None:
        self.items, self.seat, self._model, self._codes, self._actions = [], seat, model, codes, actions

    def notice(self, step: int, mover: int, state: GameState) -> None:
        """Takes in what the seat noticed of the step that was just watched. A `mover` below 0 is chance."""
        with scratch():
            context = [0] * 0
            if mover >= 0 and state.noticed(self.seat).seen:
                context = self._notice_move(step, (mover - self.seat) % self._model.players)
            told, start = state.told(self.seat), 0
            for at in range(1, len(told) + 1):
                if at == len(told) or told[at].tag < 0:
                    self._notice_message(told, start, at, context)
                    start = at
            self._model.spend(Nanoseconds.NOTICE * ((mover >= 0) + len(told)) + Nanoseconds.QUERY)

    def key(self, name: int) -> int:
        """The hash of a name, if that is a key and no player; else 0."""
        return code if (code := self._code(name)) & (_IS_KEY | _IS_PLAYER) == _IS_KEY else 0

    def row_in_trial(self, told: Told) -> int:
        return row_of(_TRIAL, told.tag, self._code(told.name))

    def _notice_move(self, step: int, mover: int) -> list[int]:
        """Gives hashes of the action and of each name in it."""
        action, names = self._actions[self._model.topics(step)[0]], self._model.names(step)
        parts = [action]
        for at, name in enumerate(names):
            if key := self.key(name):
                self._forget(_NOTE, key)
                self._forget(_MESSAGE, 0, key)
            if at < _MAX_NAMES:
                parts.append(_hash(action, self._code(name)))
        self._forget(_MOVE, mover)
        for part in parts:
            self._keep(_MOVE, mover, 0, part)
        return parts

    def _notice_message(self, told: list[Told], start: int, stop: int, context: list[int]) -> None:
        message = told[start].tag
        self._forget(_MESSAGE, message)
        for at in range(start, stop):
            tag, code = told[at].tag, self._code(told[at].name)
            self._keep(_MESSAGE, message, code, tag)
            if at > start and code & _IS_KEY:
                for part in context:
                    self._keep(_NOTE, code, code, part)
                for other in range(start + 1, min(stop, start + _MAX_NAMES)):
                    if told[other].tag != tag:
                        self._keep(_NOTE, code, code, _hash(told[other].tag, self._code(told[other].name)))

    def _code(self, name: int) -> int:
        words = len(self._codes) // self._model.players
        return self._codes[self.seat * words + name] if 0 <= name < words else 4 * (name - words * (name > 0))

    def _keep(self, sort: int, subject: int, key: int, gist: int) -> None:
        row, items = row_of(sort, subject, _hash(gist, key)), self.items
        if all(item.row != row for item in items):
            if len(items) == _MAX_ITEMS:
                self._forget(items[0].sort, items[0].subject)
            items.append(Item(sort, subject, row, key, gist))

    def _forget(self, sort: int, subject: int, key: int = 0) -> None:
        """Drops the items about a subject, or else those about a key."""
        kept = 0
        for item in self.items:
            if item.sort != sort or (item.key != key if key else item.subject != subject):
                self.items[kept] = item
                kept += 1
        del self.items[kept:]


def _hash(one: int, other: int) -> int:
    bits = (one * 0x2545F4914F6CDD1D + other) * 0x14D049BB133111EB & 2**63 - 1
    return bits ^ bits >> 32


def row_of(sort: int, subject: int, detail: int) -> int:
    return _hash(_hash(sort, subject), detail) % MEMORY_ROWS
