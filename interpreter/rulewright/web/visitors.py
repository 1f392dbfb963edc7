"""What the holder of each link may see and do."""

from attrs import frozen

from rulewright import render
from rulewright.bots.registry import BOTS
from rulewright.session import saves
from rulewright.session.game import Game
from rulewright.session.record import Record
from rulewright.session.screen import Screen
from rulewright.session.session import HUMAN, Choice, saved_seats
from rulewright.web.table import HOST, HostedTable, Refused

HERE, AWAY = "here", "away"
"""A person plays at the host's screen, or by the seat's own link."""
_STRONGEST = "strongest"
_BOTS = (_STRONGEST, *BOTS)


@frozen
class Visitor:
    """The holder of a link: the host, an onlooker or a player. `page` tells one opening of it from another."""

    table: HostedTable
    role: str
    page: str | None = None

    @property
    def seats(self) -> list[str]:
        """The seats that it plays."""
        if self.role == HOST:
            return self.table.at_screen
        return [self.role] if self.role in self.table.humans else []

    @property
    def screen(self) -> Screen:
        """The host's screen. Taking it on one page does not uncover another, nor that one when it is opened again."""
        return self.table.screen if self.page == self.table.page else self.table.screen.covered()

    @property
    def viewer(self) -> render.Viewer:
        if self.role == HOST:
            return self.screen.holder
        return self.role if self.role in self.table.seats else None

    @property
    def awaited(self) -> list[str]:
        """The players of whom one must take a shared screen before it shows anything private."""
        return self.screen.awaited if self.role == HOST else []

    @property
    def lingers(self) -> bool:
        return self.role == HOST and self.screen.lingers

    @property
    def mover(self) -> str | None:
        """The seat that it may move for now."""
        ready = (player for player in self.table.choosing if player in self.seats)
        return next((player for player in ready if player == self.viewer or not self.table.has_secrets), None)

    @property
    def may_hint(self) -> bool:
        """Whether it may have a hint. A bot needs the choices before its own to have been made."""
        return self.mover is not None and self.mover == self.table.match.asked

    @property
    def undoable(self) -> Choice | None:
        """The choice that it may take back. One that showed a secret or a roll needs the host."""
        if self.role == HOST and self.table.humans:
            return next(reversed(self.table.latest_choices()), None)
        return self.table.harmless_undo(self.role) if self.seats else None

    @property
    def may_redo(self) -> bool:
        """Whether it may redo: a player may, if no other person's move would come back."""
        people = {entry.mover for entry in self.table.redoable if entry.mover in (None, *self.table.humans)}
        return bool(self.table.redoable) if self.role == HOST else people == {self.role}

    @property
    def may_note(self) -> bool:
        return self.role == HOST or self.role in self.table.seats

    @property
    def may_save(self) -> bool:
        """Whether it may have a save, which holds every secret and the seed of all chance to come."""
        return self.role == HOST or (self.table.match.over and self.role in self.table.seats)

    def sitter(self, player: str) -> str:
        seat = self.table.seats[player]
        return seat if seat != HUMAN else AWAY if player in self.table.links.away else HERE

    def sitters(self, player: str) -> list[str]:
        """Who it may put in a seat."""
        return [HERE, AWAY, *_BOTS] if self.role == HOST else [AWAY, *_BOTS] if self.role == player else []

    def arrive(self) -> None:
        """Claims a seat by its link, after which the host's screen neither shows nor plays it."""
        if self.role in self.table.seats and self.sitter(self.role) == HERE:
            self.table.give_seat(self.role, HUMAN, away=True)

    def require_turn(self) -> str:
        if not (mover := self.mover):
            raise Refused(403, "The game is over." if self.table.match.over else "It is not your turn.")
        return mover

    def require_host(self) -> None:
        if self.role != HOST:
            raise Refused(403, "Only the host can do that.")

    def move(self, text: str) -> None:
        mover = self.require_turn()
        match = self.table.turned_to(mover)
        if reason := render.PlayerView(match.game, match.position, mover).why_not(text):
            raise Refused(422, f"You cannot play that: {reason}")
        self.table.choose(mover, text)
        self._move_on()

    def take_screen(self, player: str) -> None:
        self.require_host()
        screen = self.screen
        if not screen.take(player):
            raise Refused(409, f"The screen is not waiting for {player}.")
        self.table.screen, self.table.page = screen, self.page
        self.table.on_change()

    def leave_screen(self) -> None:
        self.require_host()
        self.screen.cover()
        self.table.on_change()

    def undo(self) -> None:
        if not (choice := self.undoable):
            is_any = self.table.humans and self.table.latest_choices()
            raise Refused(403, "Only the host can take that move back." if is_any else "There is no move to take back.")
        self.table.undo(choice)
        self._move_on()
        what = "last move" if choice.entry else "choice"
        self._announce(f"took back the {what} of {choice.mover}" if choice.mover else "took back the last edit")

    def redo(self) -> None:
        if not self.may_redo:
            raise Refused(403, "Only the host can redo that." if self.table.redoable else "There is nothing to redo.")
        self.table.redo()
        self._move_on()
        self._announce("played again what was taken back")

    def note(self, text: str, moment: str | None = None, author: str | None = None) -> str:
        """Leaves a note, by default on the present, and says where. The host's screen may have left its `author`."""
        table = self.table
        if not self.may_note:
            raise Refused(403, "Only a player can leave a note.")
        if self.role != HOST or author not in (HOST, *table.screen.users):
            author = self.viewer
        return table.add_note(moment or table.moment(table.record.id, table.match), author or self.role, text)

    def seat(self, player: str, sitter: str) -> None:
        if player not in self.table.seats or sitter not in (HERE, AWAY, *_BOTS):
            raise Refused(400, "There is no such seat, or no such bot.")
        if sitter not in self.sitters(player):
            raise Refused(403, "Only the host can do that.")
        sitter = self.table.strongest_bot if sitter == _STRONGEST else sitter
        self.table.give_seat(player, HUMAN if sitter in (HERE, AWAY) else sitter, away=sitter == AWAY)
        whom = {HERE: "the host's screen", AWAY: "its own link"}.get(sitter, f"the {sitter} bot")
        self._announce(f"gave seat {player} to {whom}")

    def save(self) -> str:
        if not self.may_save:
            raise Refused(403, "Until the game is over, only the host can save it.")
        if self.table.has_secrets and not self.table.match.over:
            self._announce("saved the game, with all that is hidden in it")
        return saves.dumps(self.table.match, self.table.notes())

    def load(self, data: bytes, revised: Game | None) -> None:
        self.require_host()
        table, opened = self.table, saves.loads(data)
        title, ours = opened.match.game.title, table.match.game.title
        if title not in (ours, revised and revised.title, *(each.title for each in table.storage.archive().saves)):
            raise Refused(422, f"That is a game of {title}, and this table is for {ours}.")
        table.replace(opened.match, Record.of_save(opened), saved_seats(opened))
        self._announce("loaded a saved game")

    def resume(self, id: str, rules: str) -> None:
        self.require_host()
        _, match, record = self.table.recall(id, rules)
        self.table.replace(match.copy(), record)
        self._announce("went back to an earlier game")

    def restart(self) -> None:
        self.require_host()
        self.table.restart()
        self._announce("started a new game")

    def replay(self, game: Game | None) -> None:
        self.require_host()
        if game is None:
            raise Refused(409, "There are no new rules to replay the game under.")
        stopped = self.table.replay(game).replay.error
        self._announce("replayed the game under new rules" + (", as far as they allow" if stopped else ""))

    def _move_on(self) -> None:
        """Drops the report of a replay, once the host has played on."""
        if self.role == HOST:
            self.table.report = None

    def _announce(self, deed: str) -> None:
        self.table.announce(f"{'The host' if self.role == HOST else self.role} {deed}.")
