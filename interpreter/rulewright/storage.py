"""Where rulewright keeps a user's files, and how it replaces one so that nothing is lost."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

import platformdirs

DRAFT_PREFIX = ".rulewright-"


def cache_folder() -> Path:
    return Path(os.environ.get("RULEWRIGHT_CACHE_DIR") or platformdirs.user_cache_dir("rulewright"))


def state_folder() -> Path:
    return Path(os.environ.get("RULEWRIGHT_STATE_DIR") or platformdirs.user_state_dir("rulewright")).absolute()


def slug(title: str) -> str:
    """A title as part of a file's name."""
    return "-".join(re.findall(r"\w+", title.casefold()))[:40] or "game"


def replace_file(target: Path, data: bytes, mode: int = 0o666) -> None:
    """Writes a file atomically: it is afterwards either as it was or complete. `mode` is for a file that is new."""
    with replacing(target, mode) as file:
        file.write(data)


@contextmanager
def replacing(target: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file to write, which takes the target's place only if the block ends without an exception."""
    # A file made by `mkstemp` would be its owner's alone, whatever the umask allows.
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=target.parent, ignore_cleanup_errors=True) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode)
        with draft.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


class Cache(NamedTuple):
    """The most recently used entries of one sort. None need be written.

    One that is damaged counts as missing. So does another user's, as entries are pickles and machine code.
    """

    folder: str
    suffix: str
    max_entries: int

    def read(self, key: str) -> bytes | None:
        try:
            with self._path(key).open("rb") as file:
                if sys.platform != "win32" and os.fstat(file.fileno()).st_uid != os.getuid():
                    return None
                data = file.read()
        except OSError:
            return None
        body = data[hashlib.sha256().digest_size :]
        if data != _sealed(key, body):
            return None
        with suppress(OSError):
            os.utime(self._path(key))
        return body

    def write(self, key: str, body: bytes) -> None:
        path = self._path(key)
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, _sealed(key, body), 0o600)
            by_age = sorted(path.parent.glob(f"*{self.suffix}"), key=lambda each: each.stat().st_mtime)
            for unused in by_age[: -self.max_entries]:
                unused.unlink()

    def _path(self, key: str) -> Path:
        return cache_folder() / self.folder / f"{key}{self.suffix}"


def _sealed(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest() + body
