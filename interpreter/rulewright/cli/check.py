"""The command `rulewright check`."""

import os

import click

from rulewright.check.checker import CheckConfig
from rulewright.check.formats import FORMATS, as_text
from rulewright.check.report import CheckReport, check_paths
from rulewright.cli.common import Setup, seed_option, setup_options
from rulewright.diagnostics import RulesError
from rulewright.session.files import open_game
from rulewright.session.recipe import parse_setting


@click.command("check")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--format", "format", type=click.Choice(list(FORMATS)), default="text", help="How to write the report.")
@click.option("--strict", is_flag=True, help="Makes warnings errors.")
@click.option(
    "--playouts",
    type=click.IntRange(min=0),
    metavar="N",
    help="Random games at each player count. By default, and up to 100, only as many as are quick to play.",
)
@click.option("--coverage", is_flag=True, help="Lists the lines that no scenario reaches.")
@seed_option
@setup_options
def command(
    paths: tuple[str, ...],
    format: str,
    strict: bool,
    playouts: int | None,
    coverage: bool,
    seed: int | None,
    setup: Setup,
) -> None:
    """Find the mistakes in rules files.

    A PATH is a file, a folder, or a bundled game. Each game and variant is analysed at every player count (or only at
    --players) and at the ends of its options, its scenarios are run, and random games are played. The status is 1 if
    there is an error. A comment such as `# allow: unused` silences a warning.
    """
    try:
        settings = tuple(parse_setting(*setting) for setting in setup.settings.items())
        variants = tuple(map(open_game, setup.variants))
        config = CheckConfig(setup.players, settings, variants, seed or 0, playouts, coverage)
        report = check_paths(paths, config, strict)
    except RulesError as error:
        # A program that reads the report gets one even so. The error goes on to stderr, and sets the status.
        if format != "text":
            click.echo(FORMATS[format](CheckReport.of_wrong_call(paths, error.problems)))
        raise
    if format == "text" and not os.environ.get("NO_COLOR"):
        # Click takes the colours out again unless it writes to a terminal.
        click.echo(as_text(report, lambda problem: problem.worded(click.style)))
    else:
        click.echo(FORMATS[format](report))
    if report.failed:
        raise SystemExit(1)
