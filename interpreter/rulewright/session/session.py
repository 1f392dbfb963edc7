"""A match with people and bots round it: who sits where, undo and redo, and keeping it on disk.

The terminal and the browser each extend `Session` with what is theirs alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from rulewright.bots.registry import DEFAULT_BOT, EXAMPLE_NAMES, built_in_bot, parse_bot
from rulewright.bots.seats import Seat
from rulewright.diagnostics import Error, counted, series, wrong_call
from rulewright.graph.traits import has_secrets
from rulewright.graph.values import Json
from rulewright.session.match import Entry, Match
from rulewright.session.reloading import Origin
from rulewright.session.saves import Save

HUMAN = "human"
SEATS_HELP = f"Who sits in each seat: {series([HUMAN, *EXAMPLE_NAMES, 'my_bot.py:Bot'], 'or')}."
_MAX_SAVED_ITERATIONS = 99_999


def checked_seats(names: Sequence[str], players: int) -> list[str]:
    """Who sits in each seat, from a name for each or one for all."""
    if len(names) not in (1, players):
        message = f"--bots names {len(names)} seats, but the game has {counted(players, 'player')}"
        raise wrong_call(message, "name one for each seat, or one for all; --players sets how many play")
    return [name if name == HUMAN else str(parse_bot(name)) for name in names] * (players // len(names))


def filled_seats(names: list[str], players: int) -> list[str]:
    """So many seats, the last name filling those that have none."""
    return (names + names[-1:] * players)[:players]


def saved_seats(save: Save, otherwise: Iterable[str] = (HUMAN,)) -> list[str]:
    """Who sat in each seat of a save, if it says."""
    seats, players = save.notes.get("seats"), save.match.game.players
    if not isinstance(seats, list) or len(seats) != players:
        return filled_seats(list(otherwise), players)
    return list(map(_trusted, seats))


def _trusted(name: object) -> str:
    """A saved seat, if it is safe to fill so. Naming a user's own bot would run its code."""
    bot = built_in_bot(name) if isinstance(name, str) else None
    return (
        HUMAN if name == HUMAN else str(bot) if bot and (bot.iterations or 0) <= _MAX_SAVED_ITERATIONS else DEFAULT_BOT
    )


class Storage(Protocol):
    """Where a session keeps its match."""

    @property
    def folder(self) -> Path: ...

    def write(self, match: Match, notes: Mapping[str, Json]) -> None: ...


class Session:
    """A match and its seats. `warn` gets what whoever runs the session should know."""

    unsaved_warning = "warning: the game is not being kept: {}"

    def __init__(
        self, match: Match, seats: Sequence[str], origin: Origin, storage: Storage, warn: Callable[[str], None]
    ) -> None:
        self.origin, self.storage, self.warn = origin, storage, warn
        self.unsaved = False
        self.begin(match, seats)

    def begin(self, match: Match, seats: Sequence[str]) -> None:
        """Goes on with another match."""
        self.match = match
        self.seats = dict(zip(match.game.graph.seats.members, seats, strict=True))
        self._bots: dict[tuple[str, str], Seat] = {}
        self._undone: list[Entry] = []
        self._kept: object = None

    def changed(self) -> None:
        """Called after each change of position, for a front end to extend."""

    # Seats

    @property
    def humans(self) -> list[str]:
        return [player for player, seat in self.seats.items() if seat == HUMAN]

    @property
    def has_secrets(self) -> bool:
        return has_secrets(self.match.game.graph)

    @property
    def skips_forced(self) -> bool:
        """Whether a person's lone legal move plays itself."""
        return False

    def bot(self, player: str, name: str) -> Seat:
        """The bot of that name in a player's seat, which stays the same for the whole match."""
        if (player, name) not in self._bots:
            self._bots[player, name] = Seat(name, self.warn)
        return self._bots[player, name]

    @property
    def bot_to_move(self) -> Seat | None:
        player = self.match.asked or ""
        return None if self.seats.get(player, HUMAN) == HUMAN else self.bot(player, self.seats[player])

    # Playing

    def play(self, move: str) -> None:
        self.match.play(move)
        self._branched()

    def edit(self, statements: str) -> None:
        self.match.edit(statements)
        self._branched()

    def roll(self) -> None:
        """Lets the seed decide pending chance: as an entry of its own if chance is manual, and else within the last."""
        match = self.match.copy()
        if match.manual:
            match.play(match.history.outcome(match.seed))
        match.settle()
        self.match = match
        self._branched()

    def _branched(self) -> None:
        self._undone.clear()
        self.changed()

    # Undo

    def last_choice(self) -> Entry | None:
        """The latest entry that a person chose. A bot's move, or one that plays itself, would only come back."""
        entry = self.match.latest
        while entry.before:
            if entry.edit is not None or not self.humans:
                return entry
            if entry.mover is None and self.match.manual:
                return entry
            if entry.mover in self.humans and not (self.skips_forced and len(entry.before.history.moves()) == 1):
                return entry
            entry = entry.before
        return None

    def undo(self) -> Entry | None:
        """Takes back the last choice, if there is one, with all that has played itself since. Gives its entry."""
        if (entry := self.last_choice()) and entry.before:
            self._undone.append(self.match.latest)
            self.match = self.match.at(entry.before)
            self.changed()
        return entry

    def redo(self) -> bool:
        """Plays again what the last `undo` took back. Says whether there was anything."""
        if not self._undone:
            return False
        self.match = self.match.at(self._undone.pop())
        self.changed()
        return True

    # Saving

    def notes(self, folder: Path | None = None) -> dict[str, Json]:
        """What a save keeps beside the match: the seats, and the way from its `folder` to the rules files."""
        return {"seats": list(self.seats.values())} | ({"rules": self.origin.relative_to(folder)} if folder else {})

    def keep(self) -> None:
        """Autosaves, if anything has changed. A failure is told once, and the game goes on."""
        if self._kept == self._snapshot and not self.unsaved:
            return
        try:
            self.storage.write(self.match, self.notes(self.storage.folder))
        except (Error, OSError) as error:
            if not self.unsaved:
                self.warn(self.unsaved_warning.format(error))
            self.unsaved = True
        else:
            self.mark_kept()

    def mark_kept(self) -> None:
        """Notes that the match is on disk as it stands."""
        self._kept, self.unsaved = self._snapshot, False

    @property
    def _snapshot(self) -> object:
        return self.match.latest, self.match.manual, list(self.seats.values())
