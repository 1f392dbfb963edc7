"""Where rulewright keeps a user's files, and how it replaces one so that nothing is lost."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import platformdirs

if sys.platform != "win32":
    import fcntl

_LOCK_NAME = re.compile(r"\.rulewright-[0-9a-f]{16}\.lock")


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
    with draft_in(target.parent) as draft:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A name for a temporary file, which is gone after the block. It first removes what killed processes left there.

    A writer holds a lock file beside its draft, and the system lets go of that however the writer ends. The draft
    cannot be its own lock, as Windows renames no open file.
    """
    with suppress(OSError):
        for name in filter(_LOCK_NAME.fullmatch, os.listdir(folder)):  # noqa: PTH208
            with suppress(OSError):
                _remove_if_abandoned(folder / name)
    lock = folder / f".rulewright-{os.urandom(8).hex()}.lock"
    held = lock.open("xb")
    try:
        if sys.platform != "win32":
            with suppress(OSError):  # Where there are no locks, nothing is taken for abandoned either.
                fcntl.flock(held, fcntl.LOCK_EX)
        yield lock.with_suffix(".tmp")
    finally:
        with suppress(OSError):
            lock.with_suffix(".tmp").unlink()
        held.close()
        with suppress(OSError):
            lock.unlink()


def _remove_if_abandoned(lock: Path) -> None:
    """Removes a lock file and its draft. Raises `OSError` if their writer is alive."""
    if sys.platform == "win32":
        lock.unlink()  # Windows deletes no open file.
        lock.with_suffix(".tmp").unlink()
    else:
        with open(lock, "r+b", opener=lambda path, flags: os.open(path, flags | os.O_NOFOLLOW)) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            lock.with_suffix(".tmp").unlink(missing_ok=True)
            lock.unlink()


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
