"""A match with people and bots round it. Every change is kept on disk; who may ask for it is `visitors`' to say."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from rulewright import render
from rulewright.bots.lineup import HUMAN, saved_seats
from rulewright.diagnostics import Error, PlayError
from rulewright.session import saves
from rulewright.session.match import Match
from rulewright.web.store import Links, Store

HOST, ONLOOKER = "host", "onlooker"
BOTS = ("random", "greedy", "mcts")


class Refused(Error):
    """Its text is safe for the visitor to read."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def seats_in(opened: saves.Opened) -> list[str]:
    players = opened.match.game.players
    return saved_seats(opened.notes, players) or [HUMAN] * players


class HostedTable:
    """`stamp` names the position, so that a request made on an earlier one can be told. `warn` reaches the terminal."""

    def __init__(
        self, store: Store, links: Links, match: Match, seats: Sequence[str], warn: Callable[[str], None]
    ) -> None:
        self.store, self.links, self.warn = store, links, warn
        self.on_change: Callable[[], None] = lambda: None
        self.notice: tuple[str, str] | None = None
        self.trouble: str | None = None
        self.unsaved = False
        self._seat(match, seats)

    @property
    def has_secrets(self) -> bool:
        return render.has_secrets(self.match.game.graph)

    @property
    def people(self) -> list[str]:
        return [player for player, seat in self.seats.items() if seat == HUMAN]

    def role_of(self, key: str) -> str | None:
        role = self.links.role_of(key)
        return role if role in (HOST, ONLOOKER, *self.seats) else None

    def paths(self) -> dict[str, str]:
        return {role: self.links.path(role) for role in (HOST, *self.seats, ONLOOKER)}

    def play(self, move: str) -> None:
        try:
            self.match.play(move)
        except PlayError as error:
            raise Refused(422, self.failure(error)) from None
        self._moved()

    def failure(self, error: Error) -> str:
        """The terminal gets all of it, and the pages no more than anyone may know."""
        self.warn(str(error))
        if not self.has_secrets:
            return str(error)
        where = f"The rules fail at {error.problem.span}" if isinstance(error, PlayError) else "Something failed"
        return f"{where}. The rest could give away a secret, so it is in the server's terminal."

    def last_choice(self) -> tuple[int, str] | None:
        """The latest entry of the history that a person chose, and who did. A bot's move, undone, would only return."""
        people = self.people
        for entry in range(len(self.match.history) - 1, 0, -1):
            moment = self.match.history[entry]
            if moment.edit is None and moment.events[0].kind == "move" and f"p{moment.events[0].seat}" in people:
                return entry, f"p{moment.events[0].seat}"
        return None

    def rewind(self, entry: int) -> None:
        while len(self.match.history) > entry:
            self.match.undo()
        self._moved()

    def give_seat(self, player: str, sitter: str, away: bool) -> None:
        self.seats[player] = sitter
        self.links.away = [*(each for each in self.links.away if each != player), *[player] * away]
        self.trouble = None
        self.keep(links=True)

    def replace(self, match: Match, seats: Sequence[str]) -> Path | None:
        """Returns where the game that was in progress is now kept."""
        match.manual = False
        match.settle()
        try:
            if self.unsaved:
                self.store.write_game(self.match, list(self.seats.values()))
            aside = self.store.put_aside() if len(self.match.history) > 1 else None
        except (Error, OSError) as error:
            self.warn(f"warning: the game that was in progress could not be kept: {error}")
            aside = None
        self._seat(match, seats)
        return aside

    def announce(self, text: str) -> None:
        self.notice = (secrets.token_hex(4), text)
        self.on_change()

    def keep(self, links: bool = False) -> None:
        """A failure is told once, and the game goes on."""
        try:
            self.store.write_game(self.match, list(self.seats.values()))
            if links or self.unsaved:
                self.store.write_links(self.links)
            self.unsaved = False
        except (Error, OSError) as error:
            if not self.unsaved:
                self.warn(f"warning: the game is not being kept, so save it from the page: {error}")
            self.unsaved = True
        self.on_change()

    def _seat(self, match: Match, seats: Sequence[str]) -> None:
        self.match = match
        self.seats = dict(zip(match.game.graph.seats.members, seats, strict=True))
        self.paths()
        self._moved(links=True)

    def _moved(self, links: bool = False) -> None:
        self.stamp = secrets.token_hex(8)
        self.trouble = None
        self.keep(links)
