"""Lark's parser for grammar/rules.lark, with its tables cached for each user."""

import hashlib
import io
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import lark
import platformdirs

from rulewright.resources import GRAMMAR

_OPTIONS = {
    "parser": "lalr",
    "lexer": "basic",
    "propagate_positions": True,
    "start": ["file", "statements", "expression", "column"],
}
_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def parser() -> lark.Lark:
    return load_parser(Path(os.environ.get("RULEWRIGHT_CACHE_DIR") or platformdirs.user_cache_dir("rulewright")))


@cache
def terminals() -> dict[str, str]:
    """Lark's name for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


def load_parser(folder: Path) -> lark.Lark:
    """Lark's own cache is neither written atomically nor checked for damage, so this one takes its place."""
    grammar = (GRAMMAR / "rules.lark").read_text(encoding="utf-8")
    key = hashlib.sha256(repr((grammar, _OPTIONS, lark.__version__, sys.version_info[:2])).encode()).hexdigest()
    path = folder / f"grammar-{key[:24]}.tables"
    with suppress(OSError), path.open("rb") as file:
        digest, tables = file.read(_DIGEST_SIZE), file.read()
        # The tables are a pickle, which must not be another user's.
        ours = sys.platform == "win32" or os.fstat(file.fileno()).st_uid == os.getuid()
        if ours and hashlib.sha256(tables).digest() == digest:
            return lark.Lark.load(io.BytesIO(tables))
    built = lark.Lark(grammar, **_OPTIONS)
    with suppress(OSError):
        _store(built, path)
    return built


def _store(built: lark.Lark, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        tables = io.BytesIO()
        built.save(tables)
        draft = Path(scratch, path.name)
        draft.write_bytes(hashlib.sha256(tables.getvalue()).digest() + tables.getvalue())
        draft.replace(path)
