"""The command `rulewright schema`."""

import click

from rulewright.cli.common import Setup, print_json, seed_option, setup_options


@click.command()
@click.argument("game")
@click.option("--view", is_flag=True, help="The schema of a player's view instead.")
@seed_option
@setup_options
def command(game: str, view: bool, seed: int | None, setup: Setup) -> None:
    """Print the JSON Schema of GAME's state."""
    loaded = setup.load(game)
    print_json(loaded.view_schema() if view else loaded.state_schema())
