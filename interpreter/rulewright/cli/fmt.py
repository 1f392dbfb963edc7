"""The command `rulewright fmt`."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from rulewright import storage
from rulewright.diagnostics import RulesError, printable
from rulewright.session.files import rules_files
from rulewright.syntax import MAX_BYTES, decode, format_source


@click.command("fmt")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--check", is_flag=True, help="Change nothing; list the files that would change, and exit 1 if any.")
def command(paths: tuple[Path, ...], check: bool) -> None:
    """Give rules files the standard layout.

    A folder stands for every .rules file in it and below it. A file with a syntax error is left alone.
    """
    files = _named_files(paths)
    changed = failed = 0
    for path in files:
        try:
            if _format_file(path, write=not check):
                changed += 1
                click.echo(printable(f"{'would format' if check else 'formatted'} {path}"))
        except RulesError as error:
            failed += 1
            click.echo(f"{error}\n", err=True)
        except OSError as error:
            failed += 1
            click.echo(printable(f"error: cannot format {path}: {error.strerror or error}"), err=True)
    summary = f"{changed} {'to format' if check else 'formatted'}, {len(files) - changed - failed} already tidy"
    click.echo(summary + f", {failed} left alone" * bool(failed), err=True)
    if failed or (check and changed):
        raise SystemExit(1)


def _named_files(paths: Iterable[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        found = list(rules_files(path)) if path.is_dir() else [path] * _is_rules(path)
        if not found:
            fault = "holds no .rules file" if path.is_dir() else "is not a .rules file"
            raise click.UsageError(printable(f"{path} {fault}"))
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _is_rules(path: Path) -> bool:
    return path.is_file() and path.resolve().suffix.lower() == ".rules"


def _format_file(path: Path, *, write: bool) -> bool:
    """Tells whether the file differs from its layout. Windows line ends stay, as Git may have put them there."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    text = format_source(decode(data, str(path)))
    if data.count(b"\r\n") * 2 > data.count(b"\n"):
        text = text.replace("\n", "\r\n")
    tidy = text.encode()
    if write and tidy != data:
        if len(tidy) > MAX_BYTES:
            raise OSError(f"it would grow past {MAX_BYTES:,} bytes")
        if not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        storage.replace_file(path.resolve(), tidy)
    return tidy != data
