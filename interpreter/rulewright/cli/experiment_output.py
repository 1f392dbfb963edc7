"""What a run writes while it goes on: progress, and rows of CSV."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

import click

from rulewright import storage
from rulewright.cli.common import notify
from rulewright.diagnostics import wrong_call
from rulewright.session.files import SUFFIX

_SECONDS_BETWEEN_LINES = 10


def check_target(target: Path, sources: Sequence[Path], other_targets: Sequence[Path], is_rules: bool = False) -> None:
    with suppress(OSError):
        if (target.suffix.lower() == SUFFIX and not is_rules) or (
            target.exists() and any(map(target.samefile, sources))
        ):
            raise wrong_call(f"{target} is a rules file or one of its tables", "give the output another name")
    if os.path.realpath(target) in map(os.path.realpath, other_targets):
        raise wrong_call(f"{target} is named for two outputs", "give each a file of its own")
    if target.is_dir():
        reason = "it is a folder"
    elif not target.parent.is_dir():
        reason = f"there is no folder {target.parent}"
    elif not all(os.access(each, os.W_OK) for each in _written(target)):
        reason = os.strerror(errno.EACCES)
    else:
        return
    raise wrong_call(f"cannot write {target}: {reason}")


def _written(target: Path) -> list[Path]:
    """What must be writable: a plain file is replaced, which changes its folder."""
    folder = [target.resolve().parent] if target.is_file() or not target.exists() else []
    return [*folder, *[target] * target.exists()]


@contextmanager
def csv_writer(target: str | None, header: str, stdout: TextIO) -> Iterator[Callable[[str], object]]:
    """Opens a CSV for rows. The target is a file's name, "-" for stdout, or None."""
    if target is None:
        yield lambda rows: None
    elif target == "-":
        click.echo(header, stdout, nl=False)
        yield lambda rows: click.echo(rows, stdout, nl=False)
    else:
        with output_file(Path(target)) as file:
            file.write(header.encode())
            yield lambda rows: file.write(rows.encode())


@contextmanager
def output_file(target: Path) -> Iterator[BinaryIO]:
    """A report's file, written atomically unless it is a device or a pipe. An error names it, and not the draft."""
    try:
        special = target.exists() and not target.is_file()
        with target.open("wb") if special else storage.replacing(target.resolve()) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None


@contextmanager
def progress_on_stderr(task: str, total: int, plain: bool = False) -> Iterator[Callable[[int], None]]:
    """Shows progress: a bar in a terminal, else a line now and then. It is told how many more games are done."""
    notify(task)
    if plain or not sys.stderr.isatty():
        yield _PlainProgress(total).advance
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = (BarColumn(), "{task.completed:,} of {task.total:,}", TimeElapsedColumn(), "left:", TimeRemainingColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False) as progress:
        bar = progress.add_task("", total=total)
        yield lambda games: progress.advance(bar, games)


class _PlainProgress:
    """Progress as lines. The time left is judged by the games since the last, as replays slow the first games."""

    def __init__(self, total: int) -> None:
        self._total, self._done = total, 0
        self._due = time.monotonic() + _SECONDS_BETWEEN_LINES / 5
        self._last: tuple[float, int] | None = None

    def advance(self, games: int) -> None:
        self._done, now = self._done + games, time.monotonic()
        if now < self._due or self._done == self._total:
            return
        left = ""
        if self._last:
            seconds = (self._total - self._done) * (now - self._last[0]) / (self._done - self._last[1])
            left = f"; about {seconds:.0f} s left" if seconds < 120 else f"; about {seconds / 60:,.0f} min left"
        notify(f"{self._done:,} of {self._total:,} games{left}.")
        self._due, self._last = now + _SECONDS_BETWEEN_LINES, (now, self._done)
