"""Finds and reads the files of a game. A rules file can lead only to `.rules` files and spreadsheets."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from rulewright import resources, syntax
from rulewright.analysis import Role, Unreadable
from rulewright.diagnostics import Source, did_you_mean, printable, series, wrong_call
from rulewright.sheets.workbooks import SPREADSHEET_SUFFIXES, decode_spreadsheet, is_spreadsheet, is_workbook

SUFFIX = ".rules"

Location = str | os.PathLike[str]


@cache
def bundled() -> dict[str, Path]:
    """Every bundled rules file by its name, files of tests too."""
    return {path.stem: path for path in sorted(resources.GAMES.rglob(f"*{SUFFIX}"))}


def is_bundled(source: Source) -> bool:
    return bool(source.name) and Path(source.name).absolute().is_relative_to(resources.GAMES.resolve())


def open_game(game: Location) -> Source:
    """GAME as a caller names it: a path, with or without its suffix, or else a bundled name."""
    name = os.fspath(game)
    try:
        return read_file(_locate(name, Path(), "base", named_by_caller=True))
    except Unreadable as error:
        raise wrong_call(error.message, error.hint) from None


def read(reference: str, role: Role, beside: Source) -> Source:
    return read_file(_locate(reference, Path(beside.name).parent, role, Path(beside.name)))


def file_name(reference: str, role: Role) -> str:
    """The path that a reference stands for: with its role's usual suffix, unless it has one that is allowed."""
    suffixes = SPREADSHEET_SUFFIXES if role == "table" else (SUFFIX,)
    return reference if reference.lower().endswith(suffixes) else reference + suffixes[0]


def _locate(
    reference: str, folder: Path, role: Role, referrer: Path | None = None, named_by_caller: bool = False
) -> Path:
    suffixes = SPREADSHEET_SUFFIXES if role == "table" else (SUFFIX,)
    written = reference if named_by_caller else reference.replace("\\", "/")
    path = folder / file_name(written, role)
    suffix = next(each for each in suffixes if path.name.lower().endswith(each))
    try:
        if named_by_caller and not path.is_file() and Path(reference).is_file():
            return Path(reference)
        stem = reference.removesuffix(SUFFIX)
        # A variant may have the name of the bundled game that it changes.
        if (
            role == "base"
            and stem in bundled()
            and (not path.is_file() or (referrer and path.resolve() == referrer.resolve()))
        ):
            return bundled()[stem]
        if path.is_file():
            if not named_by_caller and path.resolve().suffix.lower() != suffix:
                raise Unreadable(f"{path} is a link to something that is not a {suffix} file")
            return path
        if not named_by_caller and (folder / written).is_file():
            hint = "save it as one" if role == "table" else None
            raise Unreadable(f'"{reference}" is not a {series(suffixes, "or")} file, so it cannot be read here', hint)
        alike = (each for other in suffixes for each in path.parent.glob(f"*{other}"))
        nearby = [each.stem if role == "base" else each.name for each in alike]
    except (OSError, ValueError, RuntimeError) as error:
        raise Unreadable(f'cannot read "{reference}": {getattr(error, "strerror", None) or error}') from None
    if role == "base":
        hint = did_you_mean(Path(stem).name, [*nearby, *bundled()]) or "`rulewright games` lists the bundled ones"
        raise Unreadable(f'there is no file or bundled game "{reference}"', hint)
    raise Unreadable(f"there is no file {path}", did_you_mean(path.name, nearby))


def read_file(path: Path) -> Source:
    """A file's text. Raises `Unreadable`, or `RulesError` if it is neither text nor a workbook."""
    try:
        with path.open("rb") as file:
            data = file.read((syntax.MAX_WORKBOOK_BYTES if is_workbook(path.name) else syntax.MAX_BYTES) + 1)
    except OSError as error:
        raise Unreadable(f"cannot read {path}: {error.strerror}") from None
    return (decode_spreadsheet if is_spreadsheet(path.name) else syntax.decode)(data, shown_path(path))


def stamp(path: Path) -> tuple[int, int, int] | None:
    """A value that changes whenever a file does; None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def shown_path(path: Path) -> str:
    """One name for a file however it was reached: relative to the working folder, if it is within it."""
    absolute = path.parent.resolve() / path.name
    try:
        return absolute.relative_to(Path.cwd()).as_posix()
    except (ValueError, OSError):
        return absolute.as_posix()


def reference(source: Source, folder: Path) -> str:
    """How a rules file in a folder names another: by its bundled name where that is unmistakable, else by path."""
    path = Path(source.name).absolute()
    if is_bundled(source) and path.suffix == SUFFIX and not (folder / path.name).exists():
        return path.stem
    with suppress(ValueError):  # There is no way from one drive to another.
        path = Path(os.path.relpath(path, folder.resolve()))
    written = path.as_posix().removesuffix(SUFFIX)
    if printable(written) != written or "\\" in written or syntax.normalise(written, "").text.split("\n") != [written]:
        raise wrong_call(f"the path of {printable(path.name)} cannot be written in a rules file", "rename it")
    return written


def rules_files(folder: Path, depth: int | None = None) -> Iterator[Path]:
    """The rules files under a folder, but for hidden folders, which are other tools', and links, which may lead out."""
    for parent, folders, names in os.walk(folder):
        deepest = depth is not None and len(Path(parent).relative_to(folder).parts) >= depth
        folders[:] = [] if deepest else sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if path.suffix.lower() == SUFFIX and not path.is_symlink() and path.is_file():
                yield path


def _is_foreign(folder: Path) -> bool:
    """Whether a folder is hidden, or a virtual environment, which holds the bundled games."""
    return folder.name.startswith(".") or os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113
