"""Notices when the rules on disk are no longer those that the match is played under."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from rulewright.diagnostics import Error
from rulewright.session.game import Game
from rulewright.session.recipe import read_recipe


@frozen
class Revision:
    """The rules on disk: a `game` that is ready to play, or the `mistakes` that keep it from being one."""

    game: Game | None
    mistakes: str | None = None
    id: str = field(factory=lambda: secrets.token_hex(4))


class Revisions:
    """`files` are GAME and each variant."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.latest: Revision | None = None
        self._files = files
        self._watched = set(files)
        self._seen: object = None

    def look(self, played: Game) -> bool:
        """Whether `latest` has changed. It reads the files only if they, or the game being played, have."""
        now = (played, {path: _stamp(path) for path in self._watched})
        if now == self._seen:
            return False
        self._seen, before = now, self.latest
        found = self._read(played)
        if not (before and found and _gist(before) == _gist(found)):
            self.latest = found
        return self.latest is not before

    def _read(self, played: Game) -> Revision | None:
        try:
            recipe, rules = read_recipe(self._files[0], self._files[1:])
            self._watched = {Path(name).absolute() for name in recipe.texts}
            if not rules.problems and sorted(recipe.texts.values()) == sorted(played.recipe.texts.values()):
                return None
            return Revision(Game(evolve(recipe, players=played.players, settings=played.recipe.settings), rules))
        except Error as error:
            # The cure may be a file that does not exist yet.
            self._watched |= {path.parent for path in self._watched if not path.is_dir()}
            return Revision(None, str(error))


def _gist(revision: Revision) -> object:
    return revision.game.recipe if revision.game else revision.mistakes


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
