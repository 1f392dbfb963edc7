"""Lark's parser for grammar/rules.lark, with its tables cached for each user."""

import hashlib
import io
import sys
from functools import cache

import lark

from rulewright import storage
from rulewright.resources import GRAMMAR

_OPTIONS = {
    "parser": "lalr",
    "lexer": "basic",
    "propagate_positions": True,
    "start": ["file", "statements", "expression", "column"],
}
_CACHE = storage.Cache("grammar", ".tables", 8)


@cache
def parser() -> lark.Lark:
    return load_parser()


@cache
def terminals() -> dict[str, str]:
    """Lark's name for each keyword and symbol."""
    return {terminal.pattern.value: terminal.name for terminal in parser().terminals}


def load_parser() -> lark.Lark:
    """Loads or builds the parser. Lark's own cache is neither written atomically nor checked for damage."""
    grammar = (GRAMMAR / "rules.lark").read_text(encoding="utf-8")
    key = hashlib.sha256(repr((grammar, _OPTIONS, lark.__version__, sys.version_info[:2])).encode()).hexdigest()
    if (tables := _CACHE.read(key)) is not None:
        return lark.Lark.load(io.BytesIO(tables))
    built = lark.Lark(grammar, **_OPTIONS)
    saved = io.BytesIO()
    built.save(saved)
    _CACHE.write(key, saved.getvalue())
    return built
