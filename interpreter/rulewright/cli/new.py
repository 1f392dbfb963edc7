"""The command `rulewright new`."""

import os
from pathlib import Path

import click

from rulewright import Game, load
from rulewright.analysis import Unreadable
from rulewright.diagnostics import Source, command_line, printable, series
from rulewright.publish.starters.from_sheet import starter_from_sheet
from rulewright.publish.starters.rules import starter_game, starter_variant
from rulewright.render.text.english import title
from rulewright.session import files
from rulewright.session.files import SUFFIX
from rulewright.sheets.workbooks import SPREADSHEET_SUFFIXES, is_spreadsheet


@click.command()
@click.argument("name")
@click.option("--from", "base", metavar="GAME", help="Start a variant of this game, not a game of its own.")
@click.option(
    "--sheet",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Start a card game from this .csv, .tsv, .xlsx or .ods file, which is left as it is.",
)
@click.option("--template", is_flag=True, help="With --sheet, also write NAME_card.html, which draws the cards.")
def command(name: str, base: str | None, sheet: Path | None, template: bool) -> None:
    """Write NAME.rules: a small working game to make your own, or a variant that shows what can be changed.

    No file is ever overwritten.
    """
    path = Path(name if name.lower().endswith(SUFFIX) else name + SUFFIX)
    if path.name.startswith(".") or not path.stem.strip() or printable(name) != name or "\n" in name:
        raise click.BadParameter("give a file's name, such as my_game", param_hint="NAME")
    heading = title(path.stem.replace("-", " "))
    if base is not None and sheet:
        raise click.UsageError("--from and --sheet cannot be used together")
    if template and not sheet:
        raise click.UsageError("--template goes with --sheet")
    read, card, texts = None, path.with_name(f"{path.stem}_card.html"), dict[Path, str]()
    if sheet:
        source = _read_sheet(sheet)
        reference, named = files.reference(source, path.parent), card.name if template else None
        text, read, html = starter_from_sheet(heading, path.name, source, reference, named)
        texts |= {card: html} if template else {}
    elif base is None:
        text = starter_game(heading, path.name)
    else:
        game = load(base)
        text = starter_variant(heading, path.name, game, files.reference(_base_file(game), path.parent))
    if path.parent.is_file():
        raise click.BadParameter(f"{path.parent} is a file, not a folder", param_hint="NAME")
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = {path: text, **texts}
    if taken := next(filter(os.path.lexists, texts), None):
        raise click.UsageError(f"{taken} already exists, and was left as it is; choose another name")
    for target, content in texts.items():
        with target.open("xb") as output:
            output.write(content.encode())
    advice = command_line("check" if base else "play", path.as_posix())
    if read:
        click.echo(read)
    click.echo(f"wrote {series(map(str, texts))}\nnext: {'edit it, then ' * bool(base)}{advice}")


def _base_file(game: Game) -> Source:
    layer = game.rules.layers[-1]
    name = Path(layer.sources[0].name).name
    if layer.header.role == "tests" or not name.lower().endswith(SUFFIX):
        raise click.BadParameter(f"{name} is not the {SUFFIX} file of a game or variant", param_hint="--from")
    return layer.sources[0]


def _read_sheet(sheet: Path) -> Source:
    if not is_spreadsheet(sheet.name):
        raise click.BadParameter(f"save it as a {series(SPREADSHEET_SUFFIXES, 'or')} file", param_hint="--sheet")
    try:
        return files.read(sheet.name, "table", Source(str(sheet), ""))
    except Unreadable as error:
        raise click.BadParameter(error.message, param_hint="--sheet") from None
