"""`rulewright games`."""

import click

from rulewright import syntax
from rulewright.api import files


@click.command()
def command() -> None:
    """List the bundled games and variants."""
    headers = {name: syntax.parse(files.read_file(path))[0].header for name, path in files.bundled().items()}
    playable = {name: header for name, header in headers.items() if header and header.role != "tests"}
    width = max(map(len, playable))
    for name, header in playable.items():
        if header.base:
            about = f"a variant of {header.base}"
        else:
            fewest, most = header.players or (1, 1)
            about = f"{fewest}{f' to {most}' if most > fewest else ''} player{'s' * (most > 1)}"
        click.echo(
            f"{name:{width}}  {header.title}, {about}"
            if header.base
            else f"{name:{width}}  {header.title}, for {about}"
        )
