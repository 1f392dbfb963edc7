"""Autosaves in the user's state folder: a file for each game, whose name says whether it is finished."""

import contextlib
import re
import sys
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from rulewright.diagnostics import SaveError, command_line
from rulewright.graph.values import Json
from rulewright.session import files
from rulewright.session.match import Entry, Match
from rulewright.session.save_file import SaveFile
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
    name = re.compile(rf"{re.escape(file_stem(title)) if title else '.*'}\.([0-9]+|[0-9]+\.finished|finished)\.json")
    with contextlib.suppress(OSError):
        kept = [path for path in folder().iterdir() if name.fullmatch(path.name) and path.stat().st_size]
        latest = max(kept, key=lambda path: path.stat().st_mtime_ns, default=None)
        return None if latest is None or _is_finished(latest) else latest
    return None


class Autosave:
    """One game's file. If anything else changes that file, the game goes on in a new one."""

    def __init__(self, resumed: Path | None = None) -> None:
        ours = resumed is not None and resumed.absolute().parent == folder()
        self.path = resumed.absolute() if resumed and ours and not _is_finished(resumed) else None
        self._stamp = self.path and files.stamp(self.path)
        self._result: Entry | None = None
        self._file = SaveFile()

    @property
    def folder(self) -> Path:
        return folder()

    def write(self, match: Match, notes: Mapping[str, Json]) -> None:
        record = notes.get("record", {})
        if self.path is None and not (match.latest.number or record.get("lines") or record.get("notes")):
            return
        try:
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            # A result stays in its file, whatever is undone afterwards.
            if (
                not self.path
                or self._stamp != files.stamp(self.path)
                or (_is_finished(self.path) and self._result is not match.latest)
            ):
                self.path = _claim(file_stem(match.game.title))
            self._file.write(match, self.path, notes)
            if match.over and not _is_finished(self.path):
                self.path, self._result = self.path.rename(_as_finished(self.path)), match.latest
        except (OSError, SaveError) as error:
            with contextlib.suppress(OSError):
                if self.path and not self.path.stat().st_size:  # The name was claimed, and nothing written.
                    self.path.unlink()
            self.path = None
            if isinstance(error, SaveError):
                raise
            raise SaveError(f"cannot write in {folder()}: {error.strerror}") from None
        self._stamp = self.path and files.stamp(self.path)

    def append(self, match: Match, record: Mapping[str, Json]) -> bool:
        if not (self.path and self._file.append(match, record)):
            return False
        self._stamp = files.stamp(self.path)
        return True


def _is_finished(path: Path) -> bool:
    return path.name.endswith(".finished.json")


def _as_finished(path: Path) -> Path:
    return path.with_suffix(".finished.json")


def _claim(name: str) -> Path:
    for number in count(1):
        if not _as_finished(path := folder() / f"{name}.{number}.json").exists():
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    return path
