"""What the holder of each link may see and do."""

from pathlib import Path

from attrs import frozen

from rulewright import render
from rulewright.bots.registry import BOTS
from rulewright.render.differences import first_difference, why_stopped
from rulewright.session import saves
from rulewright.session.game import Game
from rulewright.session.reloading import replay_under
from rulewright.session.session import HUMAN, saved_seats
from rulewright.web.table import HOST, HostedTable, Refused

HERE, AWAY = "here", "away"
"""A person plays at the host's screen, or by the seat's own link."""


@frozen
class Visitor:
    """The holder of a link: the host, an onlooker or a player. `looking` is who says they have the host's screen."""

    table: HostedTable
    role: str
    looking: str | None = None

    @property
    def seats(self) -> list[str]:
        """The seats that it plays."""
        if self.role == HOST:
            return [player for player in self.table.humans if player not in self.table.links.away]
        return [self.role] if self.role in self.table.humans else []

    @property
    def viewer(self) -> render.Viewer:
        if self.role != HOST:
            return self.role if self.role in self.table.seats else None
        if len(self.seats) == 1:
            return self.seats[0]
        return self.looking if self.looking in self.seats and not self.awaited else None

    @property
    def awaited(self) -> str | None:
        """Who must take a shared screen before the game can go on."""
        asked = self.table.match.asked
        shared = self.table.has_secrets and len(self.seats) > 1
        return asked if shared and asked in self.seats and asked != self.looking else None

    @property
    def may_move(self) -> bool:
        return self.table.match.asked in self.seats and not self.awaited

    @property
    def may_undo(self) -> bool:
        """Whether it may undo. Trying a move and taking it back could tell a secret, so that needs the host."""
        if not (self.table.humans and (last := self.table.last_choice())):
            return False
        harmless = not self.table.has_secrets or len(self.table.humans) == 1
        return self.role == HOST or (last.mover == self.role and harmless)

    @property
    def may_save(self) -> bool:
        """Whether it may have a save, which holds every secret and the seed of all chance to come."""
        return self.role == HOST or (self.table.match.over and self.role in self.table.seats)

    def sitter(self, player: str) -> str:
        seat = self.table.seats[player]
        return seat if seat != HUMAN else AWAY if player in self.table.links.away else HERE

    def sitters(self, player: str) -> list[str]:
        """Who it may put in a seat."""
        return [HERE, AWAY, *BOTS] if self.role == HOST else [AWAY, *BOTS] if self.role == player else []

    def arrive(self) -> None:
        """Claims a seat by its link, after which the host's screen neither shows nor plays it."""
        if self.role in self.table.seats and self.sitter(self.role) == HERE:
            self.table.give_seat(self.role, HUMAN, away=True)

    def require_turn(self) -> None:
        if not self.may_move:
            raise Refused(403, "The game is over." if self.table.match.over else "It is not your turn.")

    def require_host(self) -> None:
        if self.role != HOST:
            raise Refused(403, "Only the host can do that.")

    def move(self, text: str) -> None:
        self.require_turn()
        match = self.table.match
        if reason := render.PlayerView(match.game, match.position, match.asked).why_not(text):
            raise Refused(422, f"You cannot play that: {reason}")
        self.table.play(text)

    def undo(self) -> None:
        last = self.table.last_choice() if self.table.humans else None
        if not last or not self.may_undo:
            raise Refused(403, "Only the host can take that move back." if last else "There is no move to take back.")
        self.table.undo()
        self._announce(f"took back the last move of {last.mover}" if last.mover else "took back the last edit")

    def seat(self, player: str, sitter: str) -> None:
        if player not in self.table.seats or sitter not in (HERE, AWAY, *BOTS):
            raise Refused(400, "There is no such seat, or no such bot.")
        if sitter not in self.sitters(player):
            raise Refused(403, "Only the host can do that.")
        self.table.give_seat(player, sitter if sitter in BOTS else HUMAN, away=sitter == AWAY)
        whom = {HERE: "the host's screen", AWAY: "its own link"}.get(sitter, f"the {sitter} bot")
        self._announce(f"gave seat {player} to {whom}")

    def save(self) -> str:
        if not self.may_save:
            raise Refused(403, "Until the game is over, only the host can save it.")
        if self.table.has_secrets and not self.table.match.over:
            self._announce("saved the game, with all that is hidden in it")
        return saves.dumps(self.table.match, self.table.notes())

    def load(self, data: bytes) -> str:
        self.require_host()
        opened, title = saves.loads(data), self.table.match.game.title
        if opened.match.game.title != title:
            raise Refused(422, f"That is a game of {opened.match.game.title}, and this table is for {title}.")
        aside = self.table.replace(opened.match, saved_seats(opened))
        self._announce("loaded a saved game")
        return _told(["The saved game is loaded."], aside)

    def restart(self, game: Game) -> str:
        self.require_host()
        aside = self.table.replace(game.start(), list(self.table.seats.values()))
        self._announce("started a new game")
        return _told(["This is a new game."], aside)

    def replay(self, game: Game | None) -> str:
        self.require_host()
        if game is None:
            raise Refused(409, "There are no new rules to replay the game under.")
        old = self.table.match
        replay = replay_under(old, game)
        difference, stop = (tell(old, replay, self.viewer) for tell in (first_difference, why_stopped))
        aside = self.table.replace(replay.match, list(self.table.seats.values()))
        self._announce("replayed the game under new rules" + (", as far as they allow" if stop else ""))
        whole = f"The whole game is replayed{'.' if difference else ', and nothing in sight differs.'}"
        return _told([stop or whole, difference], aside)

    def _announce(self, deed: str) -> None:
        self.table.announce(f"{'The host' if self.role == HOST else self.role} {deed}.")


def _told(sentences: list[str | None], aside: Path | None) -> str:
    return "\n".join(filter(None, [*sentences, f"The game as it stood is kept in {aside}" if aside else None]))
