"""Where lines come from and go to: a person at a terminal, or a script in a pipe."""

import codecs
import io
import os
import select
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress

from rich.console import Console
from rich.text import Text

from rulewright.diagnostics import printable
from rulewright.repl.layout import wrapped

Completer = Callable[[list[str]], Iterable[str]]
"""Gives the words that can follow those that are typed."""

_MAX_WIDTH = 120
_MAX_LINE = 100_000
_KEY_REPEAT_DELAY = 0.7
"""Seconds, a little more than a keyboard usually waits before a held key repeats."""
_CLEAR_SCREEN_AND_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"
_STAND_INS = dict(zip("─│┌┐└┘├┤┬┴┼·●○▲□◆☆▪■◂›“”–×", '-|+++++++++.XOAB%*=#<>""-x', strict=True)) | {"→": ">", "…": "~"}  # noqa: RUF001
_STAND_INS |= {"█": "#", "▀": '"', "▄": "o"}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_STAND_INS.get(letter, "?") for letter in error.object[error.start : error.end]), error.end


def _discard_keys() -> None:
    """Throws away what is typed until the keyboard is quiet."""
    if sys.platform == "win32":  # There `select` takes only sockets.
        import msvcrt

        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < _KEY_REPEAT_DELAY:
            if not msvcrt.kbhit():
                time.sleep(0.02)
            elif msvcrt.getwch() == "\x03":
                raise KeyboardInterrupt
            else:
                quiet_since = time.monotonic()
    else:
        while select.select([sys.stdin], [], [], _KEY_REPEAT_DELAY)[0]:
            if not os.read(sys.stdin.fileno(), _MAX_LINE):
                raise EOFError


class Terminal:
    """The standard streams. They are `interactive` if a person types, and `live` if lines can be edited too."""

    def __init__(self) -> None:
        self.interactive = sys.stdin is not None and sys.stdin.isatty()
        self.live = self.interactive and sys.stdout.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
        self.lines_read = 0
        codecs.register_error("rulewright-stand-in", _stand_in)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="rulewright-stand-in")
        if isinstance(sys.stdin, io.TextIOWrapper) and not self.interactive:
            sys.stdin.reconfigure(newline=None)
        self.coloured = self.interactive and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self.console = Console(
            color_system="auto" if self.coloured else None, markup=False, highlight=False, emoji=False
        )
        self._pasted: list[str] = []
        self._typed: dict[str, list[str]] = {}

    @property
    def width(self) -> int:
        return max(20, min(self.console.width, _MAX_WIDTH)) if self.interactive else 80

    def show(self, lines: Iterable[Text]) -> None:
        if block := list(lines):
            self.console.print(Text("\n").join(block), soft_wrap=True)

    def say(self, text: str, style: str = "") -> None:
        """Prose, wrapped."""
        self.show(wrapped(Text(printable(text), style), self.width))

    def quote(self, text: str) -> None:
        """Text that must keep its lines, such as an excerpt or a path."""
        self.show([Text(printable(text))])

    def aside(self, text: str) -> None:
        """Something that is no part of a script's results."""
        if self.interactive:
            self.show([Text(printable(text), "dim")])
        else:
            print(printable(text), file=sys.stderr)

    def clear(self) -> None:
        """Leaves nothing on the screen, nor to scroll back to."""
        if self.live and sys.platform == "win32":
            self.console.file.flush()
            os.system("cls")  # The classic console obeys no escape codes.
        else:
            self.console.file.write(_CLEAR_SCREEN_AND_SCROLLBACK if self.live else "\n" * 100)
            self.console.file.flush()

    def busy(self, text: str) -> AbstractContextManager[object]:
        """A spinner to show while a block runs."""
        spinner = self.console.status(Text(text, "dim"), spinner="line", spinner_style="dim")
        return spinner if self.live else nullcontext()

    def more_is_waiting(self) -> bool:
        """Whether a script's next line, or its end, can be read at once."""
        try:
            return not self.interactive and bool(select.select([sys.stdin], [], [], 0)[0])
        except (OSError, ValueError, TypeError):
            return False

    def wait_for_enter(self, prompt: str) -> None:
        """Waits for a fresh press of Enter. A key that is still held, or lines that were pasted, will not do."""
        self._pasted = []
        if self.live:
            with suppress(OSError, ValueError):
                _discard_keys()
        self.ask(prompt)

    def ask(self, prompt: str, complete: Completer | None = None, typist: str | None = None) -> str:
        """Reads a line, or raises `EOFError` or `KeyboardInterrupt`. Each typist recalls only their own lines."""
        if self.live:
            from rulewright.repl.prompts import prompt_line

            earlier = self._typed.get(typist or "", [])
            line, *self._pasted = (
                self._pasted or prompt_line(prompt, complete, earlier, self.coloured).splitlines() or [""]
            )
            if typist and line.strip():
                self._typed.setdefault(typist, []).append(line)
        elif self.interactive:
            line = input(prompt)
        elif sys.stdin is None or not (line := sys.stdin.readline(_MAX_LINE)):
            raise EOFError
        self.lines_read += 1
        return line.replace("\ufeff", "").strip()
