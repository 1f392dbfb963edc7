"""The command `rulewright export`."""

from pathlib import Path
from urllib.parse import quote

import click

from rulewright.cli.common import Setup, notify, setup_options
from rulewright.cli.print import parts_of, piece_options, report_cut_off, report_notes, require_renderer
from rulewright.diagnostics import counted, series, wrong_call
from rulewright.publish.export.folders import ExportFolder
from rulewright.publish.print.prototype import Size, prototype
from rulewright.render.text.english import capital

_NO_PAPER = Size(10_000, 10_000)
_MAX_BLEED = 10


@click.command()
@click.argument("game")
@click.option(
    "--format",
    "format_",
    required=True,
    type=click.Choice(["tts", "png"], case_sensitive=False),
    help="A saved object for Tabletop Simulator, or an image of each face at 300 dpi.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The folder to write in. Only an earlier export's files are replaced.",
)
@click.option("--bleed", type=float, metavar="MM", help="For png: how far each image goes on beyond the cut.")
@click.option("--url", metavar="URL", help="For tts: where you will put the images, so that others can see them.")
@piece_options
@setup_options
def command(
    game: str,
    format_: str,
    output: Path,
    bleed: float | None,
    url: str | None,
    card: Size | None,
    cell: int | None,
    copies: dict[str, int],
    changes: bool,
    setup: Setup,
) -> None:
    """Write GAME's cards, tiles and boards for Tabletop Simulator, or as images for a print shop."""
    if (url if format_ == "png" else bleed) is not None:
        raise click.UsageError("--bleed goes with --format png, and --url with --format tts")
    if bleed is not None and not 0 <= bleed <= _MAX_BLEED:
        raise click.BadParameter(f"give millimetres from 0 to {_MAX_BLEED}, such as 3", param_hint="--bleed")
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise click.BadParameter("give the address of a folder, which starts with https://", param_hint="--url")
    require_renderer()
    from rulewright.publish.export.images import png_files
    from rulewright.publish.export.renderer import renderer
    from rulewright.publish.export.tabletop_simulator import things_of, tts_files

    def address(name: str) -> str:
        return f"{url.rstrip('/')}/{quote(name)}" if url else f"file:///{output.resolve() / name}"

    loaded = setup.load(game)
    made = prototype(loaded, _NO_PAPER, card, cell, copies, changes)
    parts = parts_of(made)
    if format_ == "tts" and things_of(made):
        parts.append("the markers, dice or counters")
    if not parts:
        lacks = "card, tile or board differs from the base game" if changes else "cards, tiles or boards are in the box"
        raise wrong_call(f"there is nothing to export, as no {lacks}")
    folder = ExportFolder(output, format_, loaded.rules.layers[0].header.title)
    with renderer(loaded) as browser:
        files = tts_files(made, browser, address) if format_ == "tts" else png_files(made, browser, bleed or 0)
        deleted, edited = folder.write(files)
    notify(f"{capital(series(parts))} in {output}, stamped {made.stamp}.")
    if deleted:
        notify(f"Deleted {counted(len(deleted), 'file')} of the earlier export.")
    if edited:
        notify(f"No longer part of the export, but kept as you have edited them: {series(edited, most=5)}.")
    report_notes(made, browser.left_out)
    report_cut_off(browser.cut_off)
