"""Puts an export into a folder that may also hold the user's own files, and an earlier export."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from rulewright.diagnostics import series, wrong_call
from rulewright.storage import DRAFT_PREFIX, replace_file, slug

_LONGEST_WORD = 60


class Names:
    """File names that differ even where case does not count. Each has a hyphen, so that none is a device on Windows."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, first: str, second: str, suffix: str) -> str:
        words = (slug(word).encode()[:_LONGEST_WORD].decode(errors="ignore") for word in (first, second))
        name = stem = "-".join(words)
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}-{self._uses[stem]}"
        self._uses[name] = 1
        return name + suffix


class ExportFolder:
    """A folder, with a list of what the last export of one format wrote there. Only those files are ever replaced.

    Making one raises `SettingsError` if that export was of another game.
    """

    def __init__(self, folder: Path, format: str, title: str) -> None:
        self._folder, self._list, self._title = folder, folder / f".{format}-export.sha256", f"# {slug(title)}"
        heading, *lines = self._list.read_text("utf-8", "replace").splitlines() or [""] if self._list.exists() else [""]
        found = (re.fullmatch(r"([0-9a-f]{64})  ([\w.-]+)", line) for line in lines)
        self._earlier = {(each[2], each[1]) for each in found if each and (folder / each[2]).is_file()}
        if self._earlier and heading != self._title:
            raise wrong_call(
                f"{folder} holds an export of another game, {heading[2:]}", "give each a folder of its own"
            )

    def write(self, files: Iterable[tuple[str, bytes]]) -> tuple[list[str], list[str]]:
        """Writes all of the files or none. Gives the earlier export's that were deleted, and those kept as edited."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=self._folder, ignore_cleanup_errors=True) as drafts:
            new = {}
            for name, data in files:
                Path(drafts, name).write_bytes(data)
                new[name] = hashlib.sha256(data).hexdigest()
            now = {name: _digest(self._folder / name) for name in {*new, *(name for name, _ in self._earlier)}}
            theirs = sorted(name for name, held in now.items() if held not in (None, new.get(name)))
            theirs = [name for name in theirs if (name, now[name]) not in self._earlier]
            if in_the_way := [name for name in theirs if name in new]:
                message = f"this would overwrite {series(in_the_way, most=5)} in {self._folder}, so nothing was written"
                raise wrong_call(
                    message, "no export wrote that, or it was edited since; move it, or name another folder"
                )
            stale = sorted(now.keys() - new.keys() - set(theirs))
            self._record({*self._earlier, *new.items()})  # If this is cut short, the next export still knows both.
            for name in stale:
                (self._folder / name).unlink(missing_ok=True)
            for name in new:
                Path(drafts, name).replace(self._folder / name)
        self._record({*new.items(), *(each for each in self._earlier if each[0] in theirs)})
        return stale, theirs

    def _record(self, files: set[tuple[str, str]]) -> None:
        lines = [self._title, *(f"{digest}  {name}" for name, digest in sorted(files))]
        replace_file(self._list, "".join(f"{line}\n" for line in lines).encode())


def _digest(path: Path) -> str | None:
    """None if nothing is there. A link or a folder equals no file."""
    if path.is_symlink() or path.is_dir():
        return ""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
