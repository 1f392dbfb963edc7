"""The command `rulewright graph`."""

import click

from rulewright.cli.common import Setup, print_json, seed_option, setup_options

_FORMATS = ("json", "text", "llvm", "dot", "mermaid")


@click.command()
@click.argument("game")
@click.option("--format", "format_", type=click.Choice(_FORMATS), default="json", show_default=True)
@seed_option
@setup_options
def command(game: str, format_: str, seed: int | None, setup: Setup) -> None:
    """Print GAME's graph of phases and actions.

    `json` is the whole graph that the engine runs, and `text` is that graph for people to read. `llvm` is the code
    that the native engine generates from it for this processor. `dot` and `mermaid` are a flow chart, to be drawn by
    Graphviz (pipe it to `dot -Tsvg`) or by Mermaid.
    """
    loaded = setup.load(game)
    if format_ == "json":
        from rulewright.graph.export import graph_to_json

        print_json(graph_to_json(loaded.graph))
    elif format_ == "text":
        from rulewright.graph.printer import graph_to_text

        click.echo(graph_to_text(loaded.graph).encode(), nl=False)
    elif format_ == "llvm":
        from rulewright.runtime.compiled import generated_code

        click.echo(generated_code(loaded.graph))
    else:
        from rulewright.publish import chart, diagrams

        write = diagrams.to_dot if format_ == "dot" else diagrams.to_mermaid
        click.echo(write(chart.flow_chart(loaded)).encode(), nl=False)
