"""Finds the files to check, from the paths and names that a caller gives."""

import os
from collections.abc import Iterator
from pathlib import Path

from rulewright.analysis import Unreadable
from rulewright.diagnostics import RulesError, Source, wrong_call
from rulewright.session import files
from rulewright.session.files import rules_files

_MAX_NEIGHBOURS = 2_000


def expand(name: str) -> list[Path | str]:
    """The paths of a folder's rules files, or else the name as the caller wrote it."""
    folder = Path(name)
    if not os.path.isdir(name) or os.path.isfile(name + files.SUFFIX):  # noqa: PTH112, PTH113 (Path's would raise)
        return [name]
    if found := list(rules_files(folder)):
        return [*found]
    if name in files.bundled():
        return [name]
    raise wrong_call(f"{name} holds no {files.SUFFIX} file")


def open_target(target: Path | str) -> Source:
    """Reads a file or a bundled game. Raises `RulesError`."""
    # A shell's pattern may match a stranger's link, so that is followed only to its own kind of file.
    for path in (Path(target), Path(f"{target}{files.SUFFIX}")):
        if os.path.islink(path) and Path(os.path.realpath(path)).suffix.lower() != path.suffix.lower():  # noqa: PTH114
            raise wrong_call(f"{path} is a link to another kind of file")
    return files.open_game(target)


def possible_includers(part: Source) -> Iterator[Source]:
    """Files near a part that may use it: in its folder, those above it up to the working one, and their subfolders."""
    path = Path(part.name).absolute()
    folders = [folder for at, folder in enumerate(path.parents) if at < 2 or folder.is_relative_to(Path.cwd())]
    nearby = dict.fromkeys(each for folder in folders for each in rules_files(folder, depth=1))
    for candidate in list(nearby)[:_MAX_NEIGHBOURS]:
        try:
            source = files.read_file(candidate)
        except (Unreadable, RulesError):
            continue
        if source.name != part.name and (path.stem in source.text or "include" in source.text):
            yield source
