"""A session at the terminal: who is looking at the screen, and what each has been told."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from rulewright import render
from rulewright.diagnostics import printable
from rulewright.graph.sight import has_private_knowledge
from rulewright.render import PlayerView, Viewer
from rulewright.repl.layout import Block, wrapped
from rulewright.repl.terminal import Terminal
from rulewright.session.autosave import Autosave
from rulewright.session.match import Entry, Match
from rulewright.session.record import Record
from rulewright.session.reloading import Origin, Replay
from rulewright.session.session import HUMAN, Choice, Session


class TerminalSession(Session):
    """A session with one screen and keyboard. `resumed` is the save that the match came from."""

    storage: Autosave
    unsaved_warning = "warning: {}\nThe game is not being kept. Use :save FILE before you leave."

    def __init__(
        self,
        terminal: Terminal,
        match: Match,
        seats: Sequence[str],
        origin: Origin,
        resumed: Path | None = None,
        record: Record | None = None,
    ) -> None:
        self.terminal = terminal
        self.plays_forced = terminal.interactive
        self.peeking: Viewer = None
        self.explained: Counter[str] = Counter()
        self.remarks: Block = []
        self.remarked_to: Viewer = None
        super().__init__(match, seats, origin, Autosave(resumed), terminal.aside, record)
        self.mark_kept()

    def begin(self, match: Match, seats: Sequence[str], record: Record | None = None) -> None:
        super().begin(match, seats, record)
        self._tell_from(max(0, self.length - match.game.players))

    def adopt(self, replay: Replay) -> None:
        super().adopt(replay)
        self._tell_from(self.length)

    def _tell_from(self, first_news: int) -> None:
        self.told: dict[Viewer, int] = {}
        self.first_news = first_news
        self.peeking = self.peeking if self.peeking in (render.ALL, *self.seats) else None
        self.drawn: tuple[Entry, Viewer] | None = None
        self.paused = False

    @property
    def length(self) -> int:
        """The number of entries in the match."""
        return self.match.latest.number + 1

    @property
    def takes_turns_to_look(self) -> bool:
        """Whether several people share one screen in a game with secrets."""
        return len(self.humans) > 1 and has_private_knowledge(self.match.game.graph) and not self.peeking

    @property
    def viewer(self) -> Viewer:
        if self.peeking or not self.has_secrets:
            return self.peeking or render.ALL
        # A script cannot take the screen, and has nobody to hide it from.
        return self.humans[0] if len(self.humans) == 1 and not self.terminal.interactive else self.screen.holder

    @property
    def view(self) -> PlayerView:
        return PlayerView(self.match.game, self.match.position, self.viewer)

    @property
    def mover(self) -> PlayerView:
        """The view of the person who is to move, whatever is being looked at."""
        if self.match.asked in self.humans and self.viewer != render.ALL:
            return PlayerView(self.match.game, self.match.position, self.match.asked)
        return self.view

    @property
    def captions(self) -> list[str]:
        alone = len(self.humans) == 1 < len(self.seats)
        return [seat if seat != HUMAN else "you" if alone else "" for seat in self.seats.values()]

    def play(self, move: str) -> None:
        super().play(move)
        self.paused = False

    @property
    def skips_forced(self) -> bool:
        # Round one screen, a turn that went by at once would tell the others that there was no choice.
        return self.plays_forced and not self.takes_turns_to_look

    def remark(self, text: str, style: str = "") -> None:
        """Says something just above the next prompt, where a position that is drawn first cannot scroll it away.

        Only the first line is prose. Any others, such as a path or an excerpt, keep their shape.
        """
        first, *rest = (Text(line, style) for line in printable(text).split("\n"))
        self.remarked_to = self.screen.holder or self.remarked_to
        lines = [*wrapped(first, self.terminal.width), *rest]
        self.remarks.extend(lines) if self.terminal.interactive else self.terminal.show(lines)

    def undo(self, choice: Choice | None = None) -> Choice | None:
        if choice := super().undo(choice):
            self.told = {viewer: min(told, self.length) for viewer, told in self.told.items()}
            self.first_news = min(self.first_news, self.length)
            self.drawn, self.paused = None, not self.humans
        return choice
