"""Where the bundled games, grammar, schemas and page of codes are: inside the wheel, or at the top of a checkout."""

import hashlib
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent

GAMES = _ROOT / "games"
GRAMMAR = _ROOT / "grammar"
SCHEMAS = _ROOT / "schemas"
CODES = _ROOT / "docs" / "codes.md"


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def source_digest(*patterns: str) -> bytes:
    """A digest of the package's files that fit some patterns, such as `bots/*.py`, whatever their line endings."""
    texts = sorted(path.read_bytes().replace(b"\r\n", b"\n") for each in patterns for path in _PACKAGE.glob(each))
    return hashlib.sha256(b"\0".join(texts)).digest()
