"""Commands for people to paste into their shell."""

import re
import shlex
import sys

STOP_PARSING = "--%"
"""Makes PowerShell pass the rest of a line on as cmd.exe would. cmd.exe passes it on too, and `cli` drops it."""

_PLAIN_ON_WINDOWS = re.compile(r"[\w./:+-]+")
_LIVE_IN_POWERSHELL_QUOTES = re.compile('[$`"\u201c\u201d\u201e]')


def command_line(*words: object, windows: bool = sys.platform == "win32") -> str:
    """A call of `rulewright`: for POSIX shells, or on Windows for cmd.exe and PowerShell alike."""
    texts = list(map(str, words))
    verbatim = windows and any(map(_LIVE_IN_POWERSHELL_QUOTES.search, texts))
    return " ".join(
        ["rulewright", *[STOP_PARSING] * verbatim, *map(_in_double_quotes if windows else shlex.quote, texts)]
    )


def _in_double_quotes(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes count only before a quote. With \" in place of "", cmd.exe would take what follows as unquoted.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
