"""`rulewright graph`."""

import click

from rulewright.cli.common import Setup, print_json, seed_option, setup_options
from rulewright.graph.export import graph_to_json


@click.command()
@click.argument("game")
@click.option("--format", "format_", type=click.Choice(["json"]), default="json", show_default=True)
@seed_option
@setup_options
def command(game: str, format_: str, seed: int | None, setup: Setup) -> None:
    """Print GAME's graph of phases and actions."""
    print_json(graph_to_json(setup.load(game).graph))
