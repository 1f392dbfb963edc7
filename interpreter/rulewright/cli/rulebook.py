"""The command `rulewright rulebook`."""

from pathlib import Path

import click

from rulewright.cli.common import Setup, seed_option, setup_options
from rulewright.publish.rulebook.book import rulebook, rulebook_of_changes
from rulewright.publish.rulebook.markdown import to_markdown
from rulewright.render.drawing.faces import designs_of
from rulewright.render.look.components import components_of
from rulewright.sheets.workbooks import SPREADSHEET_SUFFIXES

_FORMATS = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html"}


@click.command()
@click.argument("game")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["markdown", "html"]),
    help="By default, the one that --output's name suggests, else markdown.",
)
@click.option("--changes", is_flag=True, help="Only what differs from the base game.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The file to write, not stdout.")
@seed_option
@setup_options
def command(game: str, format_: str | None, changes: bool, output: Path | None, seed: int | None, setup: Setup) -> None:
    """Write GAME's rules for people, as Markdown or as one HTML page.

    What a variant or a setting changes is marked.
    """
    if output and {output.suffix.lower(), output.resolve().suffix.lower()} & {".rules", *SPREADSHEET_SUFFIXES}:
        raise click.BadParameter("that would overwrite rules; name a .md or .html file", param_hint="--output")
    loaded = setup.load(game)
    designs = designs_of(components_of(loaded))
    if output and output.resolve() in designs.watched:
        raise click.BadParameter("that would overwrite a card's template", param_hint="--output")
    document = (rulebook_of_changes if changes else rulebook)(loaded)
    if (format_ or _FORMATS.get(output.suffix.lower() if output else "")) == "html":
        from rulewright.publish.rulebook.html import to_html

        designs.require_sound()
        text = to_html(document)
    else:
        text = to_markdown(document)
    if output and output != Path("-"):
        output.write_text(text, encoding="utf-8")
    else:
        # As bytes, since a file that stdout is sent to must be UTF-8 whatever the locale is.
        click.echo(text.encode(), nl=False)
