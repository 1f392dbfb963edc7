"""The command `rulewright rulebook`."""

from pathlib import Path

import click

from rulewright.cli.common import Setup, seed_option, setup_options
from rulewright.cli.print import require_renderer, to_pdf
from rulewright.diagnostics import counted
from rulewright.publish.rulebook.aid import player_aid
from rulewright.publish.rulebook.book import rulebook, rulebook_of_changes
from rulewright.publish.rulebook.markdown import to_markdown
from rulewright.publish.rulebook.undocumented import undocumented_in
from rulewright.render.drawing.faces import designs_of
from rulewright.render.look.components import components_of
from rulewright.sheets.workbooks import SPREADSHEET_SUFFIXES

_FORMATS = {".md": "markdown", ".markdown": "markdown", ".html": "html", ".htm": "html", ".pdf": "pdf"}


@click.command()
@click.argument("game")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["markdown", "html"]),
    help="By default, the one that --output's name suggests, else markdown.",
)
@click.option("--changes", is_flag=True, help="Only what differs from the base game.")
@click.option("--aid", is_flag=True, help="A player aid of one page.")
@click.option("--undocumented", is_flag=True, help="List what the rulebook tells of that has no ## lines.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The file to write, not stdout.")
@seed_option
@setup_options
def command(
    game: str,
    format_: str | None,
    changes: bool,
    aid: bool,
    undocumented: bool,
    output: Path | None,
    seed: int | None,
    setup: Setup,
) -> None:
    """Write GAME's rules for people, as Markdown, as one HTML page or, to a .pdf file, as PDF.

    What a variant or a setting changes is marked.
    """
    if output and {output.suffix.lower(), output.resolve().suffix.lower()} & {".rules", *SPREADSHEET_SUFFIXES}:
        raise click.BadParameter("that would overwrite rules; name a .md or .html file", param_hint="--output")
    if changes + aid + undocumented > 1:
        raise click.UsageError("give only one of --changes, --aid and --undocumented")
    format_ = format_ or _FORMATS.get(output.suffix.lower() if output else "", "markdown")
    if format_ == "pdf":
        require_renderer()
    loaded = setup.load(game)
    designs = designs_of(components_of(loaded))
    if output and output.resolve() in designs.watched:
        raise click.BadParameter("that would overwrite a card's template", param_hint="--output")
    make = player_aid if aid else rulebook_of_changes if changes else rulebook
    if undocumented:
        lines = undocumented_in(loaded)
        data = "".join(f"{line}\n" for line in lines).encode()
        click.echo(f"{counted(len(lines), 'declaration')} without ## lines.", err=True)
    elif format_ == "markdown":
        data = to_markdown(make(loaded)).encode()
    else:
        from rulewright.publish.rulebook.html import aid_to_html, to_html

        designs.require_sound()
        html = (aid_to_html if aid else to_html)(make(loaded))
        data = to_pdf(loaded, html) if format_ == "pdf" else html.encode()
    if output and output != Path("-"):
        output.write_bytes(data)
    else:
        # As bytes, since a file that stdout is sent to must be UTF-8 whatever the locale is.
        click.echo(data, nl=False)
