"""The command `rulewright print`."""

import re
from collections.abc import Iterable
from pathlib import Path

import click

from rulewright.cli.common import Command, Setup, notify, require_extra, setup_options
from rulewright.cli.experiment_output import check_target, output_file
from rulewright.diagnostics import counted, series
from rulewright.publish.embedding import MAX_PICTURE_BYTES, Embedder, Linker
from rulewright.publish.print.imposition import PAPERS, impose, to_html
from rulewright.publish.print.prototype import CARD_SIZES, Prototype, Size, prototype
from rulewright.render.drawing.faces import designs_of
from rulewright.render.look.components import components_of
from rulewright.render.look.pictures import find_picture
from rulewright.session.game import Game

_SMALLEST_CARD = 20


def _card_size(context: click.Context, parameter: click.Parameter, text: str | None) -> Size | None:
    if text is None:
        return None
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


def piece_options(command: Command) -> Command:
    """Adds --card, --cell, --copies and --changes."""
    sizes = "poker (unless a template has a size), bridge, mini, tarot, or millimetres such as 70x70."
    copies = "How many of a card, or of each of a kind."
    for option in (
        click.option("--changes", is_flag=True, help="Only what differs from the base game."),
        click.option("--copies", multiple=True, callback=_copies, metavar="NAME=N", help=copies),
        click.option("--cell", type=click.IntRange(5, 200), metavar="MM", help="How far apart a board's cells are."),
        click.option("--card", callback=_card_size, metavar="SIZE", help=sizes),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("game")
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), metavar="FILE", help="The .html or .pdf to write."
)
@click.option("--paper", type=click.Choice(list(PAPERS), case_sensitive=False), default="a4", help="By default, a4.")
@click.option("--backs", is_flag=True, help="Adds backs, for printing on both sides.")
@piece_options
@setup_options
def command(
    game: str,
    output: Path,
    paper: str,
    card: Size | None,
    cell: int | None,
    backs: bool,
    copies: dict[str, int],
    changes: bool,
    setup: Setup,
) -> None:
    """Make a paper prototype of GAME: its cards, tiles and boards at true size, to print and cut out."""
    to_stdout, is_pdf = output == Path("-"), output.suffix.lower() == ".pdf"
    if is_pdf:
        require_renderer()
    elif output.suffix.lower() not in (".html", ".htm", ""):
        raise click.BadParameter("name a .html or .pdf file", param_hint="--output")
    loaded = setup.load(game)
    if not to_stdout:
        check_target(output, [*map(Path, loaded.recipe.texts), *designs_of(components_of(loaded)).watched], [])
    made = prototype(loaded, PAPERS[paper], card, cell, copies, changes)
    pages, embedder = impose(made, PAPERS[paper], backs), (Linker if is_pdf else Embedder)(loaded)
    html = to_html(made, pages, PAPERS[paper], embedder)
    data = to_pdf(loaded, html) if is_pdf else html.encode()
    if to_stdout:
        click.echo(data, nl=False)
    else:
        with output_file(output) as file:
            file.write(data)
    if parts := parts_of(made):
        notify(f"{series(parts)} on {counted(len(pages) // (1 + backs), 'sheet')}, and a list of parts.")
    else:
        notify("No card, tile or board differs from the base game." if changes else "It has no cards, tiles or boards.")
    report_notes(made, embedder.left_out)


def require_renderer() -> None:
    require_extra("export", ["playwright", "PIL"])


def to_pdf(game: Game, html: str) -> bytes:
    from rulewright.publish.export.renderer import renderer

    with renderer(game) as browser:
        data = browser.pdf(html)
    report_cut_off(browser.cut_off)
    return data


def parts_of(made: Prototype) -> list[str]:
    parts = [f"{deck.title} ({len(deck.fronts):,})" for deck in made.decks]
    parts += [f"{each.title} ({len(each.pieces):,})" for each in made.cutouts]
    return parts + [counted(len(made.boards), "board")] * bool(made.boards)


def report_notes(made: Prototype, left_out: Iterable[str]) -> None:
    for note in made.notes:
        notify(note)
    if missing := dict.fromkeys([*_missing_pictures(made.game), *left_out]):
        limit = f"{MAX_PICTURE_BYTES // 2**20} MB"
        notify(f"Left out, as no image file of up to {limit} in the game's folder: {series(missing, most=5)}.")


def report_cut_off(titles: Iterable[str]) -> None:
    if cut := dict.fromkeys(titles):
        notify(f"Text is cut off on {series(cut, most=5)}. Shorten it, or give it room or a `fit` in the template.")


def _missing_pictures(game: Game) -> list[str]:
    components = components_of(game)
    names = (components.styles.hint(kind, at, "image") for kind in game.graph.kinds for at in range(len(kind.members)))
    missing = [name for name in dict.fromkeys(names) if name and not find_picture(game, name)]
    return missing + designs_of(components).left_out
