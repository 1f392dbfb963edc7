"""`rulewright check`."""

import click

from rulewright.analysis import analyse
from rulewright.api.recipe import read_recipe
from rulewright.check.scenarios import run_scenario


@click.command()
@click.argument("paths", nargs=-1, required=True)
def command(paths: tuple[str, ...]) -> None:
    """Find the mistakes in rules files."""
    failed = False
    for path in paths:
        _, rules = read_recipe(path)
        problems = list(rules.problems)
        if rules.layers:
            fewest, most = rules.player_range
            problems = [each for players in range(fewest, most + 1) for each in analyse(rules, players).problems]
        if not problems:
            problems = [each for scenario in rules.scenarios for each in run_scenario(rules, scenario)]
        for problem in dict.fromkeys(problems):
            click.echo(f"{problem}\n")
        failed |= bool(problems)
    raise SystemExit(failed)
