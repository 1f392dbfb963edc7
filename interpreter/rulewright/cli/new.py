"""The command `rulewright new`."""

import os
import shlex
from pathlib import Path

import click

from rulewright import Game, load, resources
from rulewright.diagnostics import printable
from rulewright.publish.starters import starter_game, starter_variant
from rulewright.render.english import title
from rulewright.session.files import SUFFIX


@click.command()
@click.argument("name")
@click.option("--from", "base", metavar="GAME", help="Start a variant of this game, not a game of its own.")
def command(name: str, base: str | None) -> None:
    """Write NAME.rules: a small working game to make your own, or a variant that shows what can be changed.

    No file is ever overwritten.
    """
    path = Path(name if name.lower().endswith(SUFFIX) else name + SUFFIX)
    if path.name.startswith(".") or not path.stem.strip() or printable(name) != name or "\n" in name:
        raise click.BadParameter("give a file's name, such as my_game", param_hint="NAME")
    heading, file = title(path.stem.replace("-", " ")), shlex.quote(path.as_posix())
    if base is None:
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
    try:
        found = Path(os.path.relpath(base, path.parent.resolve()))
    except ValueError:  # On another drive.
        found = base
    if printable(reference := found.as_posix().removesuffix(SUFFIX)) != reference:
        raise click.BadParameter("its path cannot be written in a rules file; rename it", param_hint="--from")
    return reference
