"""`rulewright graph`."""

import click

from rulewright.cli.common import Setup, print_json, seed_option, setup_options


@click.command()
@click.argument("game")
@click.option("--format", "format_", type=click.Choice(["json", "dot", "mermaid"]), default="json", show_default=True)
@seed_option
@setup_options
def command(game: str, format_: str, seed: int | None, setup: Setup) -> None:
    """Print GAME's graph of phases and actions.

    JSON is the whole graph that the engine runs. The others are a flow chart for people, to be drawn by Graphviz
    (pipe it to `dot -Tsvg`) or by Mermaid.
    """
    loaded = setup.load(game)
    if format_ == "json":
        from rulewright.graph.export import graph_to_json

        print_json(graph_to_json(loaded.graph))
    else:
        from rulewright.publish import chart, diagrams

        write = diagrams.to_dot if format_ == "dot" else diagrams.to_mermaid
        click.echo(write(chart.flow_chart(loaded)).encode(), nl=False)
