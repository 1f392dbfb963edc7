"""The command `rulewright lsp`."""

import click

from rulewright.cli.common import require_extra


@click.command()
@click.option(
    "--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors pass this; it is the only way."
)
def command() -> None:
    """Run the language server, which an editor starts and talks to over stdin and stdout."""
    require_extra("lsp", ["pygls"])
    from rulewright.lsp.server import server

    server.start_io()
