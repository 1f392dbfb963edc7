"""A match with people and bots round it: who sits where, who may look, undo and redo, and keeping it on disk.

The terminal and the browser each extend `Session` with what is theirs alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from rulewright.bots.registry import DEFAULT_BOT, EXAMPLE_NAMES, built_in_bot, parse_bot
from rulewright.bots.seats import Seat
from rulewright.bots.strongest import strongest
from rulewright.diagnostics import Error, IllegalMove, PlayError, counted, series, wrong_call
from rulewright.graph.traits import has_secrets
from rulewright.graph.values import Json
from rulewright.runtime.history import History
from rulewright.session.match import Entry, Match
from rulewright.session.record import Record
from rulewright.session.reloading import Origin, Replay
from rulewright.session.saves import Save
from rulewright.session.screen import Screen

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
    return list(map(trusted_seat, seats))


def trusted_seat(name: object) -> str:
    """A saved seat, if it is safe to fill so. Naming a user's own bot would run its code."""
    bot = built_in_bot(name) if isinstance(name, str) else None
    if bot and (bot.iterations or 0) <= _MAX_SAVED_ITERATIONS:
        return str(bot)
    return HUMAN if name == HUMAN else DEFAULT_BOT


class Storage(Protocol):
    """Where a session keeps its match."""

    @property
    def folder(self) -> Path: ...

    def write(self, match: Match, notes: Mapping[str, Json]) -> None: ...

    def append(self, match: Match, record: Mapping[str, Json]) -> bool:
        """Keeps only the moves since it last wrote, and the changes of the record. Says whether it did."""


class _Snapshot(NamedTuple):
    """What tells whether a session has changed. `outline` is the part that no move changes."""

    latest: Entry
    redo: list[Entry]
    choices: Json
    outline: object


class Choice(NamedTuple):
    """What an undo takes back: an entry, or with None a choice that is waiting for its turn at an `ask each`."""

    mover: str | None
    entry: Entry | None


class Session:
    """A match, its seats, its `record` and its `screen`. `warn` gets what whoever runs the session should know."""

    unsaved_warning = "warning: the game is not being kept: {}"
    asks_in_order = True
    """Whether the players of an `ask each` must choose one after another."""

    def __init__(
        self,
        match: Match,
        seats: Sequence[str],
        origin: Origin,
        storage: Storage,
        warn: Callable[[str], None],
        record: Record | None = None,
    ) -> None:
        self.origin, self.storage, self.warn = origin, storage, warn
        self.unsaved = False
        players = match.game.graph.seats.members
        self.screen = Screen({player for player, seat in zip(players, seats, strict=True) if seat == HUMAN})
        self.begin(match, seats, record)

    def begin(self, match: Match, seats: Sequence[str], record: Record | None = None) -> None:
        """Goes on with another game, at whose start a screen that people share is covered."""
        if len(self.screen.seats) > 1:
            self.screen.cover()
        self._start(match, seats, record or Record())

    def adopt(self, replay: Replay) -> None:
        """Goes on with this game as it was replayed under other rules."""
        self._start(
            replay.match,
            self.seats_for(replay.match, list(self.seats.values())),
            self.record.moved_to(self.match, replay.entries),
        )

    def _start(self, match: Match, seats: Sequence[str], record: Record) -> None:
        self.match, self.record = match, record
        self.seats = dict(zip(match.game.graph.seats.members, seats, strict=True))
        self.renew_bots()
        self._kept: _Snapshot | None = None
        self._has_appended = False
        self._searched: tuple[object, Entry, Entry | None] | None = None
        self._go_to(match.latest)

    def changed(self) -> None:
        """Called after each change of position, for a front end to extend."""
        self._follow()

    def _follow(self) -> None:
        self.screen.follow(self.match, self.at_screen, self.choosing[:1] if self.asks_in_order else self.choosing)

    # Seats

    @property
    def humans(self) -> list[str]:
        return [player for player, seat in self.seats.items() if seat == HUMAN]

    @property
    def at_screen(self) -> list[str]:
        """The seats that are played at the session's own screen."""
        return self.humans

    @property
    def strongest_bot(self) -> str:
        """The strongest bot that is ready for the rules in play."""
        return str(strongest(self.match.game.graph))

    def seats_for(self, match: Match, seats: Sequence[str]) -> list[str]:
        """Some seats as they go on under other rules. The strongest bot gives way if it would have to train first."""
        old = strongest(self.match.game.graph)
        return [str(strongest(match.game.graph)) if old.iterations and seat == str(old) else seat for seat in seats]

    def seat(self, player: str, name: str) -> None:
        """Hands a seat to a bot or a person."""
        self.seats[player] = name
        self._follow()

    @property
    def has_secrets(self) -> bool:
        return has_secrets(self.match.game.graph)

    @property
    def skips_forced(self) -> bool:
        """Whether a person's lone legal move plays itself."""
        return False

    def renew_bots(self) -> None:
        """Makes the bots start afresh, so that they also report again what errors they meet."""
        self._bots: dict[tuple[str, str], Seat] = {}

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
        if self.match.asked and self.match.position.at_ask_each:
            self._note_order(self.match.asked)
        self.match.play(move)
        self._branched()

    def edit(self, statements: str) -> None:
        self.match.edit(statements)
        self.record.early.clear()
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
        self._take_in_latest()
        self._play_early_choices()
        self.changed()

    def _take_in_latest(self) -> None:
        if known := self.record.known(self.match.latest):
            self.match = self.match.at(known)
        self.record.redo.clear()
        self.screen.notice(self.match.game, self.match.latest)

    # Choosing at the same time

    @property
    def choosing(self) -> list[str]:
        """The players who have yet to choose: one at most, but for an `ask each`."""
        return [f"p{seat}" for seat in self.match.history.decisions() if f"p{seat}" not in self.record.early]

    def turned_to(self, player: str) -> Match:
        """The match as a player who has yet to choose will be asked in it. It is for looking at, not for playing."""
        match, past = self.match, self.match.history
        if player == match.asked:
            return match
        position = past.decisions()[match.game.seat_of(player)]
        return match.at(Entry(match.latest.before, History(past.machine, position, past.before, past.step, past.edit)))

    def choose(self, player: str, move: str) -> None:
        """Plays a player's move, or at an `ask each` keeps it until their turn."""
        if player == self.match.asked:
            self.play(move)
            return
        if move not in self._moves_of(player):
            raise IllegalMove(move, f"it is not one of the moves of {player}")
        self._note_order(player)
        self.record.early[player] = move
        self.record.redo.clear()
        self.screen.unread = self.screen.unread and player != self.screen.holder
        self._follow()

    def continues_ask(self, other: Entry) -> bool:
        """Whether the pending `ask each` was pending after another entry too."""
        return self.match.position.at_ask_each and _opening(other) is _opening(self.match.latest)

    def _note_order(self, player: str) -> None:
        step = _opening(self.match.latest).number
        if player != self.match.asked or self.record.early or step in self.record.order:
            self.record.order[step] = [*(each for each in self.record.order.get(step, ()) if each != player), player]

    def _moves_of(self, player: str) -> list[str]:
        return self.match.history.moves(self.match.game.seat_of(player)) if player in self.seats else []

    def _play_early_choices(self) -> None:
        # If the rules fail on one, its player is asked again, and so gets to hear of it.
        with suppress(PlayError):
            while move := self.record.early.pop(self.match.asked or "", None):
                self.match.play(move)
                self._take_in_latest()

    # Undo

    def latest_choices(self) -> list[Choice]:
        """The latest choice, if any, after those that were made before it at the same `ask each`."""
        last, early = self._last_chosen(), self.record.early
        if early:
            opening = _opening(self.match.latest)
        elif last and last.before:
            opening = _opening(last.before) if last.mover else last.before
        else:
            return []
        played = filter(self._is_chosen, last.back_to(opening.number + 1) if last else ())
        choices = [*(Choice(each.mover, each) for each in played), *(Choice(player, None) for player in early)]
        order = self.record.order.get(opening.number, [])
        return sorted(choices, key=lambda each: order.index(each.mover) if each.mover in order else -1)

    def _last_chosen(self) -> Entry | None:
        """The latest entry that a person chose. The search ends where the last began, as bots may play on for long."""
        terms, entry = (self.humans, self.skips_forced, self.match.manual), self.match.latest
        start, found = self._searched[1:] if self._searched and self._searched[0] == terms else (None, None)
        while entry is not start and entry.before and not self._is_chosen(entry):
            entry = entry.before
        if entry is not start:
            found = entry if entry.before else None
        self._searched = terms, self.match.latest, found
        return found

    def _is_chosen(self, entry: Entry) -> bool:
        """Whether a person chose an entry. A bot's move, or one that plays itself, would only come back."""
        if entry.edit is not None or not self.humans or (entry.mover is None and self.match.manual):
            return True
        assert entry.before
        return entry.mover in self.humans and not (self.skips_forced and len(entry.before.history.moves()) == 1)

    def harmless_undo(self, player: str) -> Choice | None:
        """A player's choice that can be taken back with nobody left knowing more: an outcome, or another's secret."""
        choices = self.latest_choices()
        own = next((each for each in choices if each.mover == player), None)
        if not (own and own.entry and own.entry.before) or self.continues_ask(own.entry.before):
            return own
        rolled = self.match.history.rolled > own.entry.before.history.rolled
        return own if not rolled and (not self.has_secrets or len(self.humans) == 1) else None

    def undo(self, choice: Choice | None = None) -> Choice | None:
        """Takes back one of the `latest_choices`, by default the last, with all that has played itself since.

        What others chose at the same `ask each` stands, and waits for its turn again.
        """
        if not (choices := self.latest_choices()):
            return None
        mover, entry = choice = choice or choices[-1]
        if entry and entry.before:
            for player, later in choices:
                if player and later and later.number > entry.number:
                    self.record.early[player] = later.steps[0]
            self.record.take_back(self.match, entry.number)
            self._go_to(entry.before)
        elif mover:
            del self.record.early[mover]
            self.changed()
        return choice

    @property
    def redoable(self) -> Sequence[Entry]:
        """The entries that `redo` would play."""
        return self.record.redo[-1].back_to(self.match.latest.number + 1) if self.record.redo else ()

    def redo(self) -> bool:
        """Plays again what the last `undo` took back. Says whether there was anything."""
        if not self.record.redo:
            return False
        if not self.continues_ask(entry := self.record.redo.pop()):
            self.record.early.clear()
        self._go_to(entry)
        return True

    def _go_to(self, entry: Entry) -> None:
        self.match, self.screen.unread = self.match.at(entry), False
        early = self.record.early
        self.record.early = {player: move for player, move in early.items() if move in self._moves_of(player)}
        self._play_early_choices()
        self.changed()

    # Saving

    def notes(self, folder: Path | None = None) -> dict[str, Json]:
        """What a save keeps beside the match: seats, the record, and the way from its `folder` to the rules files."""
        notes = {"seats": list(self.seats.values()), "record": self.record.to_json(self.match)}
        return notes | ({"rules": self.origin.relative_to(folder)} if folder else {})

    def keep(self, whole: bool = False) -> None:
        """Autosaves, if anything has changed; if `whole`, with no journal. A failure is told once, and play goes on."""
        if self._kept == self._snapshot and not self.unsaved and not (whole and self._has_appended):
            return
        try:
            if not whole and self._append():
                self._has_appended = True
            else:
                self.storage.write(self.match, self.notes(self.storage.folder))
                self._has_appended = False
        except (Error, OSError) as error:
            if not self.unsaved:
                self.warn(self.unsaved_warning.format(error))
            self.unsaved = True
        else:
            self.mark_kept()

    def _append(self) -> bool:
        """Keeps only what is new, if nothing but moves has happened since the match was last kept."""
        kept, now = self._kept, self._snapshot
        if not kept or self.unsaved or kept.outline != now.outline or kept.redo[: len(now.redo)] != now.redo:
            return False
        return self.storage.append(self.match, self._changes_since(kept.latest))

    def _changes_since(self, entry: Entry) -> Json:
        return self.record.changes_json(range(_opening(entry).number, self.match.latest.number + 1))

    def mark_kept(self) -> None:
        """Notes that the match is on disk as it stands."""
        self._kept, self.unsaved = self._snapshot, False

    @property
    def _snapshot(self) -> _Snapshot:
        match, record = self.match, self.record
        outline = match.seed, match.manual, list(self.seats.values()), record.outline
        return _Snapshot(match.latest, list(record.redo), self._changes_since(match.latest), outline)


def _opening(entry: Entry) -> Entry:
    """The entry after which an entry's pending `ask each` began; with none pending, the entry itself."""
    while (before := entry.before) and entry.mover and before.position.at_ask_each and entry.position.at_ask_each:
        if list(before.history.decisions())[1:] != list(entry.history.decisions()):
            break
        entry = before
    return entry
