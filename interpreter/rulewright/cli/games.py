"""The command `rulewright games`."""

import click

from rulewright import syntax
from rulewright.diagnostics import player_counts
from rulewright.session import files


@click.command()
def command() -> None:
    """List the bundled games and variants."""
    headers = {name: syntax.parse_header(files.read_file(path)) for name, path in files.bundled().items()}
    playable = {name: header for name, header in headers.items() if header and header.role != "tests"}
    width = max(map(len, playable))
    for name, header in playable.items():
        about = f"a variant of {header.base}" if header.base else f"for {player_counts(*header.players or (1, 1))}"
        click.echo(f"{name:{width}}  {header.title}, {about}")
