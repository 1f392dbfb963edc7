"""The command `rulewright print`."""

import re
from collections.abc import Iterable
from pathlib import Path

import click

from rulewright.cli.common import Setup, notify, setup_options
from rulewright.cli.experiment_output import check_target, output_file
from rulewright.diagnostics import counted, series
from rulewright.publish.embedding import MAX_PICTURE_BYTES, Embedder
from rulewright.publish.print.imposition import PAPERS, impose, to_html
from rulewright.publish.print.prototype import CARD_SIZES, Size, prototype
from rulewright.render.look.components import components_of
from rulewright.render.look.pictures import find_picture
from rulewright.session.game import Game

_SMALLEST_CARD = 20


def _card_size(context: click.Context, parameter: click.Parameter, text: str) -> Size:
    if found := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?[x\u00d7] ?(\d{1,4}(?:\.\d+)?) ?(?:mm)?", text.lower()):
        size = Size(float(found[1]), float(found[2]))
        if min(size) < _SMALLEST_CARD:
            raise click.BadParameter(f"a card's sides are in millimetres, and at least {_SMALLEST_CARD}")
        return size
    if text.lower() not in CARD_SIZES:
        raise click.BadParameter(f"{text!r} is not {series([*CARD_SIZES, 'a size such as 63x88'], 'or')}")
    return CARD_SIZES[text.lower()]


def _copies(context: click.Context, parameter: click.Parameter, texts: Iterable[str]) -> dict[str, int]:
    copies = {}
    for text in texts:
        if not (found := re.fullmatch(r"\s*([\w.]+)\s*=\s*([0-9]{1,3})\s*", text)):
            raise click.BadParameter(f"{text!r} is not of the form NAME=N, with N from 0 to 999")
        copies[found[1]] = int(found[2])
    return copies


@click.command()
@click.argument("game")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), metavar="FILE.html", help="The file to write."
)
@click.option("--paper", type=click.Choice(list(PAPERS), case_sensitive=False), default="a4", help="By default, a4.")
@click.option(
    "--card",
    default="poker",
    callback=_card_size,
    metavar="SIZE",
    help="poker (the default), bridge, mini, tarot, or millimetres such as 70x70.",
)
@click.option("--cell", type=click.IntRange(5, 200), metavar="MM", help="How far apart a board's cells are.")
@click.option("--backs", is_flag=True, help="Adds backs, for printing on both sides.")
@click.option(
    "--copies", multiple=True, callback=_copies, metavar="NAME=N", help="How many of a card, or of each of a kind."
)
@click.option("--changes", is_flag=True, help="Only what differs from the base game.")
@setup_options
def command(
    game: str,
    output: Path,
    paper: str,
    card: Size,
    cell: int | None,
    backs: bool,
    copies: dict[str, int],
    changes: bool,
    setup: Setup,
) -> None:
    """Make a paper prototype of GAME: its cards, tiles and boards at true size, to print and cut out."""
    to_stdout = output == Path("-")
    if output.suffix.lower() not in (".html", ".htm", ""):
        raise click.BadParameter("name a .html file; a browser prints it, or saves it as PDF", param_hint="--output")
    loaded = setup.load(game)
    if not to_stdout:
        check_target(output, [Path(name) for name in loaded.recipe.texts], [])
    made = prototype(loaded, PAPERS[paper], card, cell, copies, changes)
    pages, embedder = impose(made, PAPERS[paper], backs), Embedder(loaded)
    text = to_html(made, pages, PAPERS[paper], embedder).encode()
    if to_stdout:
        click.echo(text, nl=False)
    else:
        with output_file(output) as file:
            file.write(text)
    parts = [f"{deck.title} ({len(deck.fronts):,})" for deck in made.decks]
    parts += [f"{each.title} ({len(each.pieces):,})" for each in made.cutouts]
    parts += [counted(len(made.boards), "board")] * bool(made.boards)
    if parts:
        notify(f"{series(parts)} on {counted(len(pages) // (1 + backs), 'sheet')}, and a list of parts.")
    else:
        notify("No card, tile or board differs from the base game." if changes else "It has no cards, tiles or boards.")
    for note in made.notes:
        notify(note)
    if missing := [*_missing_pictures(loaded), *embedder.left_out]:
        limit = f"{MAX_PICTURE_BYTES // 2**20} MB"
        notify(f"Left out, as no image file of up to {limit} in the game's folder: {series(missing, most=5)}.")


def _missing_pictures(game: Game) -> list[str]:
    styles = components_of(game).styles
    names = (styles.hint(kind, at, "image") for kind in game.graph.kinds for at in range(len(kind.members)))
    return [name for name in dict.fromkeys(names) if name and not find_picture(game, name)]
