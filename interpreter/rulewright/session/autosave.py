"""Autosaves in the user's state folder: each game in progress, and the last finished one of each title."""

import contextlib
import re
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from rulewright.diagnostics import SaveError, command_line
from rulewright.graph.values import Json
from rulewright.session import files, saves
from rulewright.session.match import Match
from rulewright.storage import slug, state_folder


def folder() -> Path:
    return state_folder() / "saves"


def file_stem(title: str) -> str:
    """A title as a file's name, without the letters that the locale cannot have in one."""
    encoding = sys.getfilesystemencoding()
    return slug(title.casefold().encode(encoding, "ignore").decode(encoding))


def resume_command(path: Path) -> str:
    return command_line("play", "--resume", path)


def unfinished(title: str | None = None) -> Path | None:
    """The game that was played last, of one title or of any, unless it was finished."""
    name = re.compile(rf"{re.escape(file_stem(title)) if title else '.*'}\.([0-9]+|finished)\.json")
    with contextlib.suppress(OSError):
        kept = [path for path in folder().iterdir() if name.fullmatch(path.name) and path.stat().st_size]
        latest = max(kept, key=lambda path: path.stat().st_mtime_ns, default=None)
        return None if latest is None or latest.name.endswith(".finished.json") else latest
    return None


class Autosave:
    """One game's file. If anything else changes that file, the game goes on in a new one."""

    def __init__(self, resumed: Path | None = None) -> None:
        ours = resumed is not None and resumed.absolute().parent == folder()
        self.path = resumed.absolute() if resumed and ours and not resumed.name.endswith(".finished.json") else None
        self._stamp = self.path and files.stamp(self.path)

    @property
    def folder(self) -> Path:
        return folder()

    def write(self, match: Match, notes: Mapping[str, Json]) -> None:
        record = notes.get("record", {})
        if self.path is None and not (match.latest.number or record.get("lines") or record.get("notes")):
            return
        try:
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.path is None or self._stamp != files.stamp(self.path) or self.path.name.endswith(".finished.json"):
                self.path = _claim(file_stem(match.game.title))
            saves.write(match, self.path, notes)
            if match.over:
                self._retire(self.path, match, notes)
        except (OSError, SaveError) as error:
            with contextlib.suppress(OSError):
                if self.path and not self.path.stat().st_size:  # The name was claimed, and nothing written.
                    self.path.unlink()
            self.path = None
            if isinstance(error, SaveError):
                raise
            raise SaveError(f"cannot write in {folder()}: {error.strerror}") from None
        self._stamp = self.path and files.stamp(self.path)

    def _retire(self, path: Path, match: Match, notes: Mapping[str, Json]) -> None:
        finished = folder() / f"{file_stem(match.game.title)}.finished.json"
        with contextlib.suppress(SaveError):
            saves.write(match, finished, notes)
            path.unlink()
            self.path = finished


def _claim(name: str) -> Path:
    for number in count(1):
        with contextlib.suppress(FileExistsError):
            (path := folder() / f"{name}.{number}.json").touch(exist_ok=False)
            break
    return path
