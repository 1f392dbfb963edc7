"""A session in the browser, with a link for each role. `visitors` decides who may ask for what."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from rulewright.diagnostics import Error, PlayError
from rulewright.session.match import Match
from rulewright.session.reloading import Origin
from rulewright.session.session import Session
from rulewright.web.store import Store

HOST, ONLOOKER = "host", "onlooker"


class Refused(Error):
    """A refused request, with its HTTP status. Its text is safe for the visitor to read."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class HostedTable(Session):
    """A session whose every change is kept on disk.

    `stamp` names the position, so that a request made on an earlier one can be told.
    """

    storage: Store
    unsaved_warning = "warning: the game is not being kept, so save it from the page: {}"

    def __init__(
        self, match: Match, seats: Sequence[str], origin: Origin, store: Store, warn: Callable[[str], None]
    ) -> None:
        self.links = store.links
        self.on_change: Callable[[], None] = lambda: None
        self.notice: tuple[str, str] | None = None
        self.trouble: str | None = None
        super().__init__(match, seats, origin, store, warn)

    def begin(self, match: Match, seats: Sequence[str]) -> None:
        super().begin(match, seats)
        self.paths()
        self.changed()

    def changed(self) -> None:
        self.stamp = secrets.token_hex(8)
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

    def failure(self, error: Error) -> str:
        """An error as the pages may be told it. The terminal gets all of it."""
        self.warn(str(error))
        if not self.has_secrets:
            return str(error)
        where = f"The rules fail at {error.problem.span}" if isinstance(error, PlayError) else "Something failed"
        return f"{where}. The rest could give away a secret, so it is in the server's terminal."

    def give_seat(self, player: str, sitter: str, away: bool) -> None:
        self.seats[player] = sitter
        self.links.away = [*(each for each in self.links.away if each != player), *[player] * away]
        self._kept = None  # The links may have changed, though the seats have not.
        self._publish()

    def replace(self, match: Match, seats: Sequence[str]) -> Path | None:
        """Goes on with another match. Gives where the one that was in progress is now kept."""
        match.manual = False
        match.settle()
        try:
            if self.unsaved:
                self.storage.write(self.match, self.notes())
            aside = self.storage.put_aside() if self.match.latest.number else None
        except (Error, OSError) as error:
            self.warn(f"warning: the game that was in progress could not be kept: {error}")
            aside = None
        self.begin(match, seats)
        return aside

    def announce(self, text: str) -> None:
        self.notice = (secrets.token_hex(4), text)
        self.on_change()

    def _publish(self) -> None:
        self.trouble = None
        self.keep()
        self.on_change()
