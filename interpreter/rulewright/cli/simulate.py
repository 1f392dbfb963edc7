"""The command `rulewright simulate`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from rulewright.cli import experiment
from rulewright.cli.common import Setup, notify, setup_options, split_list
from rulewright.cli.experiment import RunOptions, VersionSpec
from rulewright.diagnostics import wrong_call
from rulewright.lab.plan import Plan

_SECONDS = 20


@click.command()
@click.argument("game")
@setup_options
@experiment.experiment_options(default_bots="random")
@click.option(
    "--save",
    "saves",
    type=(experiment.GAME_NUMBER, click.Path(path_type=Path)),
    multiple=True,
    metavar="N FILE",
    help="Saves the run's Nth game, to replay. Without --games or another output, plays only that one.",
)
def command(game: str, setup: Setup, options: RunOptions, saves: tuple[tuple[int, Path], ...]) -> None:
    """Play many games of GAME between bots, and report who wins, how a game goes, and what gets used."""
    for name, value in setup.settings.items():
        if len(split_list(value)) > 1:
            raise wrong_call(f"--set gives `{name}` several values", "`rulewright compare` sets them side by side")
    loaded = setup.load(game)
    settings = ", ".join(f"{name}={value}" for name, value in setup.settings.items())
    spec = VersionSpec(f"{loaded.title} with {settings}" if settings else loaded.title, loaded, game, setup)
    for number, _ in saves:
        if options.games and number > options.games:
            raise click.UsageError(f"there is no game {number} to save in a run of {options.games}")
    experiment.check_outputs([spec], options, [path for _, path in saves])
    [plan] = experiment.make_plans([spec], options, _SECONDS)
    for number, path in saves:
        _save(plan, number, path)
    if not saves or any((options.games, options.as_json, options.csv, options.html, options.fail_if)):
        named = ["simulate", game, *experiment.setup_arguments(setup)]
        experiment.run_and_report([spec], [plan], options, named)


def _save(plan: Plan, number: int, path: Path) -> None:
    with redirect_stdout(sys.stderr):
        match, failing = plan.match(number)
    match.save(path)
    before = f", just before `{failing}` makes the rules fail" if failing else ""
    notify(f"Saved game {number} of seed {plan.seed} as {path}{before}.")
