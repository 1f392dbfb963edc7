"""`rulewright fmt`: give rules files the standard layout."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from rulewright.diagnostics import RulesError, printable
from rulewright.syntax import MOST_BYTES, decode, format_source


@click.command("fmt")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--check", is_flag=True, help="Change nothing; list the files that would change, and exit 1 if any.")
def command(paths: tuple[Path, ...], check: bool) -> None:
    """Give rules files the standard layout.

    A folder stands for every .rules file in it and below it. A file with a syntax error is left alone.
    """
    files = _rules_files(paths)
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


def _rules_files(paths: Iterable[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        found = list(_search(path)) if path.is_dir() else [path] * _is_rules(path)
        if not found:
            fault = "holds no .rules file" if path.is_dir() else "is not a .rules file"
            raise click.UsageError(printable(f"{path} {fault}"))
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _search(folder: Path) -> Iterator[Path]:
    """Hidden folders hold other tools' files, and a link may lead out of the folder, so both are passed over."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if not file.is_symlink() and _is_rules(file))


def _is_rules(path: Path) -> bool:
    return path.is_file() and path.resolve().suffix.lower() == ".rules"


def _format_file(path: Path, *, write: bool) -> bool:
    """Tells whether the file differs from its layout. Windows line ends stay, as Git may have put them there."""
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    text = format_source(decode(data, str(path)))
    if data.count(b"\r\n") * 2 > data.count(b"\n"):
        text = text.replace("\n", "\r\n")
    tidy = text.encode()
    if write and tidy != data:
        if len(tidy) > MOST_BYTES:
            raise OSError(f"it would grow past {MOST_BYTES:,} bytes")
        _replace(path.resolve(), tidy)
    return tidy != data


def _replace(path: Path, data: bytes) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError("it is read-only")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fmt-") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
        draft.replace(path)
