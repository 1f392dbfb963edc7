"""Where rulewright keeps a user's files, and how it replaces one so that nothing is lost."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("RULEWRIGHT_CACHE_DIR") or platformdirs.user_cache_dir("rulewright"))


def state_folder() -> Path:
    return Path(os.environ.get("RULEWRIGHT_STATE_DIR") or platformdirs.user_state_dir("rulewright")).absolute()


def slug(title: str) -> str:
    """A title as part of a file's name."""
    return "-".join(re.findall(r"\w+", title.casefold()))[:40] or "game"


def replace_file(target: Path, data: bytes, mode: int = 0o666) -> None:
    """Writes a file atomically: it is afterwards either as it was or complete. `mode` is for a file that is new."""
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
