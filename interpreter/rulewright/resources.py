"""Where the bundled games, grammar, schemas and page of codes are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent

GAMES = _ROOT / "games"
GRAMMAR = _ROOT / "grammar"
SCHEMAS = _ROOT / "schemas"
CODES = _ROOT / "docs" / "codes.md"
