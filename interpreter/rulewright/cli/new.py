"""The command `rulewright new`."""

import os
import shlex
from pathlib import Path

import click

from rulewright import Game, load, resources
from rulewright.analysis import Unreadable
from rulewright.diagnostics import Source, printable, series
from rulewright.publish.sheet_starter import starter_from_sheet
from rulewright.publish.starters import starter_game, starter_variant
from rulewright.render.english import title
from rulewright.session import files
from rulewright.session.files import SUFFIX
from rulewright.syntax import SPREADSHEET_SUFFIXES, is_spreadsheet, normalise


@click.command()
@click.argument("name")
@click.option("--from", "base", metavar="GAME", help="Start a variant of this game, not a game of its own.")
@click.option(
    "--sheet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Start a card game from this .csv, .tsv, .xlsx or .ods file, which is left as it is.",
)
def command(name: str, base: str | None, sheet: Path | None) -> None:
    """Write NAME.rules: a small working game to make your own, or a variant that shows what can be changed.

    No file is ever overwritten.
    """
    path = Path(name if name.lower().endswith(SUFFIX) else name + SUFFIX)
    if path.name.startswith(".") or not path.stem.strip() or printable(name) != name or "\n" in name:
        raise click.BadParameter("give a file's name, such as my_game", param_hint="NAME")
    heading, file = title(path.stem.replace("-", " ")), shlex.quote(path.as_posix())
    if base is not None and sheet:
        raise click.UsageError("--from and --sheet cannot be used together")
    if sheet:
        text = starter_from_sheet(
            heading, shlex.quote(path.name), _read_sheet(sheet), _path_from(path, sheet, "--sheet")
        )
    elif base is None:
        text = starter_game(heading, shlex.quote(path.name))
    else:
        game = load(base)
        text = starter_variant(heading, shlex.quote(path.name), game, _reference(game, path))
    if path.parent.is_file():
        raise click.BadParameter(f"{path.parent} is a file, not a folder", param_hint="NAME")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as output:
            output.write(text.encode())
    except FileExistsError:
        raise click.UsageError(f"{path} already exists, and was left as it is; choose another name") from None
    click.echo(f"wrote {path}\nnext: {f'edit it, then rulewright check {file}' if base else f'rulewright play {file}'}")


def _reference(game: Game, path: Path) -> str:
    """How a file at `path` names the game: by its bundled name where that cannot be mistaken, else by its path."""
    base = Path(game.recipe.game).absolute()
    if game.rules.layers[-1].header.role == "tests" or base.suffix.lower() != SUFFIX:
        raise click.BadParameter(f"{base.name} is not the {SUFFIX} file of a game or variant", param_hint="--from")
    if base.is_relative_to(resources.GAMES.resolve()) and not (path.parent / base.name).exists():
        return base.stem
    return _path_from(path, base, "--from").removesuffix(SUFFIX)


def _path_from(path: Path, target: Path, flag: str) -> str:
    """How a file at `path` writes the path of another."""
    target = target.parent.resolve() / target.name
    try:
        found = Path(os.path.relpath(target, path.parent.resolve()))
    except ValueError:  # On another drive.
        found = target
    reference = found.as_posix()
    if (
        printable(reference) != reference
        or "\\" in reference
        or normalise(reference, "").text.split("\n") != [reference]
    ):
        raise click.BadParameter("its path cannot be written in a rules file; rename it", param_hint=flag)
    return reference


def _read_sheet(sheet: Path) -> Source:
    if not is_spreadsheet(sheet.name):
        raise click.BadParameter(f"save it as a {series(SPREADSHEET_SUFFIXES, 'or')} file", param_hint="--sheet")
    try:
        return files.read(sheet.name, "table", Source(str(sheet), ""))
    except Unreadable as error:
        raise click.BadParameter(error.message, param_hint="--sheet") from None
