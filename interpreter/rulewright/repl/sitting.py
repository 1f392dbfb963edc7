"""A match with people and bots round it: who sits where, who is looking, and what each has been told."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen
from rich.text import Text

from rulewright import render
from rulewright.bots.lineup import HUMAN
from rulewright.diagnostics import SaveError, printable
from rulewright.graph.values import Json
from rulewright.render import PlayerView, Viewer
from rulewright.repl import autosaves
from rulewright.repl.autosaves import Autosave
from rulewright.repl.layout import Block, wrapped
from rulewright.repl.terminal import Terminal
from rulewright.session import files, saves
from rulewright.session.match import Match, Moment

if TYPE_CHECKING:
    from rulewright.bots.seats import Seat


@frozen
class Origin:
    """Where the rules are read from again: GAME and each --with."""

    game: str
    variants: tuple[str, ...] = ()

    def relative_to(self, folder: Path) -> list[str]:
        """Bundled games by name, and other files as seen from a save's folder."""
        found = (
            Path(name).absolute() if Path(name).is_file() or Path(f"{name}.rules").is_file() else name
            for name in (self.game, *self.variants)
        )
        return [name if isinstance(name, str) else _relative(name, folder) for name in found]

    @classmethod
    def of_save(cls, opened: saves.Opened, path: Path) -> Origin:
        names = opened.notes.get("rules")
        if isinstance(names, list) and names and all(isinstance(name, str) for name in names):
            names = [name if name in files.bundled() else os.path.normpath(path.parent / name) for name in names]
        else:
            recipe = opened.match.game.recipe
            names = [name.removeprefix(saves.BUNDLED) for name in (recipe.game, *recipe.variants)]
        return cls(names[0], tuple(names[1:]))


def _relative(path: Path, folder: Path) -> str:
    try:
        return "./" + Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.as_posix()


class Sitting:
    def __init__(
        self, terminal: Terminal, match: Match, seats: Sequence[str], origin: Origin, resumed: Path | None = None
    ) -> None:
        self.terminal = terminal
        self.plays_forced = terminal.interactive
        self.peeking: Viewer = None
        self.explained: Counter[str] = Counter()
        self.remarks: Block = []
        self._warned = False
        self.seat_at(match, seats, origin, Autosave(resumed))

    def seat_at(
        self, match: Match, seats: Sequence[str], origin: Origin, autosave: Autosave, saved: bool = True
    ) -> None:
        self.match = match
        self.seats = dict(zip(match.game.graph.seats.members, seats, strict=True))
        self.origin = origin
        self.autosave = autosave
        self.undone: list[list[Moment]] = []
        self.told: dict[Viewer, int] = {}
        self.first_news = max(0, len(match.history) - match.game.players)
        self.at_keyboard: str | None = None
        self.peeking = self.peeking if self.peeking in (render.ALL, *self.seats) else None
        self.drawn: tuple[Moment, Viewer] | None = None
        self.paused = False
        self._bots: dict[tuple[str, str], Seat] = {}
        self._kept = (match.history[-1], match.manual, list(seats)) if saved else None

    @property
    def humans(self) -> list[str]:
        return [player for player, seat in self.seats.items() if seat == HUMAN]

    @property
    def takes_turns_to_look(self) -> bool:
        """Whether several people share one screen in a game with secrets."""
        return len(self.humans) > 1 and render.has_secrets(self.match.game.graph) and not self.peeking

    @property
    def viewer(self) -> Viewer:
        if self.peeking or not render.has_secrets(self.match.game.graph):
            return self.peeking or render.ALL
        return self.humans[0] if len(self.humans) == 1 else self.at_keyboard

    @property
    def sight(self) -> PlayerView:
        return PlayerView(self.match.game, self.match.position, self.viewer)

    @property
    def mover(self) -> PlayerView:
        """That of the person who is to move, whatever is being looked at."""
        if self.match.asked in self.humans and self.viewer != render.ALL:
            return PlayerView(self.match.game, self.match.position, self.match.asked)
        return self.sight

    @property
    def captions(self) -> list[str]:
        alone = len(self.humans) == 1 < len(self.seats)
        return [seat if seat != HUMAN else "you" if alone else "" for seat in self.seats.values()]

    def bot(self, player: str, name: str) -> Seat:
        if (player, name) not in self._bots:
            from rulewright.bots.seats import Seat

            self._bots[player, name] = Seat(name, notify=self.terminal.aside)
        return self._bots[player, name]

    def play(self, move: str) -> None:
        self.match.play(move)
        self.undone.clear()
        self.paused = False

    def is_chosen_by_a_person(self, entry: int) -> bool:
        """Whether undo should stop before an entry: bots' moves and those that play themselves would only return."""
        before, moment = self.match.history[entry - 1].position, self.match.history[entry]
        if moment.edit is not None or not self.humans:
            return True
        if before.at_chance:
            return self.match.manual
        forced = self.skips_forced and len(self.match.game.machine.steps(before)) == 1
        return f"p{before.seat}" in self.humans and not forced

    @property
    def skips_forced(self) -> bool:
        # Round one screen, a turn that went by at once would tell the others that there was no choice.
        return self.plays_forced and not self.takes_turns_to_look

    def remark(self, text: str, style: str = "") -> None:
        """Says something just above the next prompt, where a position that is drawn first cannot scroll it away.

        Only the first line is prose. Any others, such as a path or an excerpt, keep their shape.
        """
        first, *rest = (Text(line, style) for line in printable(text).split("\n"))
        lines = [*wrapped(first, self.terminal.width), *rest]
        self.remarks.extend(lines) if self.terminal.interactive else self.terminal.show(lines)

    def rewound(self) -> None:
        length = len(self.match.history)
        self.told = {viewer: min(told, length) for viewer, told in self.told.items()}
        self.first_news = min(self.first_news, length)
        self.drawn = None

    def notes(self, folder: Path) -> dict[str, Json]:
        return {"seats": list(self.seats.values()), "rules": self.origin.relative_to(folder)}

    def keep(self) -> None:
        """Autosaves, if anything has changed. A failure is told once, and the game goes on."""
        now = (self.match.history[-1], self.match.manual, list(self.seats.values()))
        if now == self._kept or (len(self.match.history) == 1 and self.autosave.path is None):
            return
        try:
            self.autosave.write(self.match, self.notes(autosaves.folder()))
        except SaveError as error:
            self.autosave.path = None
            if not self._warned:
                self._warned = True
                self.terminal.aside(f"warning: {error}\nThe game is not being kept. Use :save FILE before you leave.")
        self._kept = now
