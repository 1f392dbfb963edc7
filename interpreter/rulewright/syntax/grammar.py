"""Lark's parser for grammar/rules.lark, with its tables cached for each user."""

import hashlib
import io
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import lark

from rulewright import storage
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
    return load_parser(storage.cache_folder())


@cache
def terminals() -> dict[str, str]:
    """Lark's name for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


def load_parser(folder: Path) -> lark.Lark:
    """Loads or builds the parser. Lark's own cache is neither written atomically nor checked for damage."""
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
    saved = io.BytesIO()
    built.save(saved)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        storage.replace_file(path, hashlib.sha256(saved.getvalue()).digest() + saved.getvalue(), 0o600)
    return built
