"""A session in the browser, with a link for each role. `visitors` decides who may ask for what."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

from attrs import evolve

from rulewright.diagnostics import Error, PlayError
from rulewright.render.look.pictures import locate_pictures
from rulewright.render.view.differences import ReplayReport
from rulewright.render.view.player_view import failure_in_brief
from rulewright.session import files, saves
from rulewright.session.game import Game
from rulewright.session.match import Entry, Match
from rulewright.session.record import Record
from rulewright.session.reloading import Origin, replay_under
from rulewright.session.session import HUMAN, Session
from rulewright.web import archive
from rulewright.web.store import Store

HOST, ONLOOKER = "host", "onlooker"
_MOMENT = re.compile(r"(\w+)\.(\w+)\.([0-9]{1,9})\.(\w+)\.\w+", re.ASCII)
_DIGESTS: WeakKeyDictionary[Entry, bytes] = WeakKeyDictionary()


class Refused(Error):
    """A refused request, with its HTTP status. Its text is safe for the visitor to read."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class HostedTable(Session):
    """A session whose every change is kept on disk.

    `stamp` names the position, so that a request made on an earlier one can be told; `stamps` are all those of the
    pending decision, of which an `ask each` has several. The session's screen is the host's, and `page` names the
    page on which it was last taken. A new game has `players` and `settings`, whatever has been loaded since. Players
    reach the table at `url`, if not as the host does.
    """

    storage: Store
    asks_in_order = False
    unsaved_warning = "warning: the game is not being kept, so save it from the page: {}"

    def __init__(
        self,
        match: Match,
        seats: Sequence[str],
        origin: Origin,
        store: Store,
        warn: Callable[[str], None],
        record: Record | None = None,
    ) -> None:
        self.links, self.seating = store.links, store.seating
        self.players: int | None = match.game.players
        self.settings = match.game.recipe.settings
        self.url: str | None = None
        self.page: str | None = None
        self.on_change: Callable[[], None] = lambda: None
        self.notice: tuple[str, str] | None = None
        self.report: ReplayReport | None = None
        self.trouble: str | None = None
        self.caution: str | None = None
        """An error that has not stopped the game. It is shown until a person next moves."""
        self.stamps: list[str] = []
        self._stamped: Entry | None = None
        super().__init__(match, seats, origin, store, warn, record)

    @property
    def at_screen(self) -> list[str]:
        return [player for player in self.humans if player not in self.links.away]

    def _start(self, match: Match, seats: Sequence[str], record: Record) -> None:
        locate_pictures(match.game, self.origin)
        super()._start(match, seats, record)

    def changed(self) -> None:
        super().changed()
        self.stamp = secrets.token_hex(8)
        self.stamps = [*(self.stamps if self._stamped and self.continues_ask(self._stamped) else []), self.stamp]
        self._stamped = self.match.latest
        self._publish()

    def role_of(self, key: str) -> str | None:
        role = self.links.role_of(key)
        return role if role in (HOST, ONLOOKER, *self.seats) else None

    def paths(self) -> dict[str, str]:
        return {role: self.links.path(role) for role in (HOST, *self.seats, ONLOOKER)}

    def play(self, move: str) -> None:
        try:
            super().play(move)
        except PlayError as error:
            raise Refused(422, self.failure(error)) from None

    def choose(self, player: str, move: str) -> None:
        super().choose(player, move)
        self.caution = None
        self._publish()

    def failure(self, error: Error) -> str:
        """An error as the pages may be told it. The terminal gets all of it."""
        self.warn(str(error))
        if not self.has_secrets:
            return str(error)
        brief = failure_in_brief(self.match.game, error) if isinstance(error, PlayError) else "something failed"
        return f"{brief[0].upper()}{brief[1:]}. The rest could give away a secret, so it is in the server's terminal."

    def give_seat(self, player: str, sitter: str, away: bool) -> None:
        self.links.away = [*(each for each in self.links.away if each != player), *[player] * away]
        self.seat(player, sitter)
        self._kept = None  # The links may have changed, though the seats have not.
        self._publish()

    # Other games

    def replace(self, match: Match, record: Record | None = None, others: Sequence[str] = ()) -> None:
        """Goes on with another game, in the table's seats. `others` fill any seats that the table never had."""
        match.manual = False
        match.settle()
        self._put_aside()
        seats, players = self.seats_for(match, self.seating.seats), match.game.players
        self.begin(match, [*seats, *others[len(seats) :], *[HUMAN] * players][:players], record)

    def restart(self) -> None:
        """Starts a new game under the rules on disk, or under those in play if the files have a mistake."""
        try:
            game = self.origin.load(self.players, self.settings)
        except Error:
            game = Game(evolve(self.match.game.recipe, players=self.players, settings=self.settings))
        self.replace(game.start())

    def replay(self, game: Game) -> ReplayReport:
        report = ReplayReport(self.match, replay_under(self.match, game))
        self._put_aside()
        self.report = report
        self.adopt(report.replay)
        return report

    def _put_aside(self) -> None:
        self.report = None
        try:
            if self.unsaved or self._has_appended:
                self.storage.write(self.match, self.notes())
            self.storage.put_aside()  # Even with no move made, someone may be writing a note on it.
        except (Error, OSError) as error:
            self.warn(f"warning: the game that was in progress could not be kept: {error}")

    @property
    def summary(self) -> archive.Summary:
        game, history = self.match.game, list(map(saves.entry_json, self.match.entries))
        return archive.Summary.of(game.title, game.recipe, history, self.notes(), self.match.over, self.storage.game)

    def recall(self, id: str, rules: str) -> tuple[archive.Summary, Match, Record]:
        """One of the table's games under one set of rules, with every line and note that any save of it has."""
        summary, stored = self.summary, self.storage.archive().versions(id, rules)
        paths = [each.path for each in stored]
        if (id, rules) == (summary.id, summary.rules):
            return summary, self.match, archive.merged(self.match, self.record, paths)
        if not paths:
            raise Refused(404, "This table has no such game.")
        save = archive.opened(paths[0], files.stamp(paths[0]))
        locate_pictures(save.match.game, self.origin)
        return stored[0], save.match, archive.merged(save.match, Record.of_save(save), paths[1:])

    # Notes

    def moment(self, id: str, line: Match, salt: str | None = None) -> str:
        """A name for the latest moment of a line of a game, which holds whatever becomes of that game.

        The steps are in it as a keyed and salted digest, so that it tells nothing of those that are secret.
        """
        salt = salt or secrets.token_hex(8)
        steps = salt.encode() + _digest(line.latest)
        digest = hmac.new(self.links.path(HOST).encode(), steps, "sha256").hexdigest()[:16]
        return f"{id}.{archive.rules_digest(line.game.recipe)}.{line.latest.number}.{salt}.{digest}"

    def add_note(self, moment: str, author: str, text: str) -> str:
        """Files a note at a `moment` of any of the table's games, and says where that is."""
        if not (parts := _MOMENT.fullmatch(moment)):
            raise Refused(400, "There is no such moment.")
        id, rules, step, salt = parts.groups()
        summary, match, record = self.recall(id, rules)
        entries = (line.entries[int(step)] for line in record.lines(match) if line.latest.number >= int(step))
        if not (entry := next((each for each in entries if self.moment(id, match.at(each), salt) == moment), None)):
            raise Refused(404, "This table no longer has that moment.")
        record.add_note(entry, author, text)
        if match is not self.match:
            notes = archive.opened(summary.path, files.stamp(summary.path)).notes
            saves.write(match, summary.path, notes | {"record": record.to_json(match)})
            return f"step {step} of the game that was put aside"
        self.record = record
        self.keep()
        self.on_change()
        return f"step {step}" if entry in match.entries else f"step {step} of the play that was taken back"

    def announce(self, text: str) -> None:
        self.notice = (secrets.token_hex(4), text)
        self.on_change()

    def _publish(self) -> None:
        self.trouble = None
        self.seating.seats[: len(self.seats)] = self.seats.values()
        self.paths()
        self.keep()
        self.on_change()


def _digest(entry: Entry) -> bytes:
    """A digest of all the steps up to an entry. Each is made from the one before, which is remembered."""
    new: list[Entry] = []
    known: Entry | None = entry
    while known and known not in _DIGESTS:
        new.append(known)
        known = known.before
    digest = _DIGESTS[known] if known else b""
    for each in reversed(new):
        digest = _DIGESTS[each] = hashlib.sha256(digest + json.dumps(saves.entry_json(each)).encode()).digest()
    return digest
