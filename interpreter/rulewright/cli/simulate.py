"""The command `rulewright simulate`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click
from attrs import evolve
from click.core import ParameterSource

from rulewright.cli import experiment
from rulewright.cli.common import Setup, notify, setup_options
from rulewright.cli.experiment import RunOptions, VersionSpec
from rulewright.diagnostics import wrong_call
from rulewright.lab.budget import ENOUGH_GAMES
from rulewright.lab.plan import Plan
from rulewright.lab.reports.strategies import round_robin_json, strategies_report
from rulewright.lab.reports.study import place_of_failure
from rulewright.lab.round_robin import play_round_robin, strategies

_SECONDS = 20


@click.command()
@click.argument("game")
@setup_options
@experiment.experiment_options(default_bots="random", without=["confirm_with"])
@click.option(
    "--save",
    "saves",
    type=(experiment.GAME_NUMBER, click.Path(path_type=Path)),
    multiple=True,
    metavar="N FILE",
    help="Saves the run's Nth game, to replay. Without --games or another output, plays only that one.",
)
@click.option(
    "--round-robin",
    is_flag=True,
    help="Plays every two of --bots against each other; by default, greedy with each named guide.",
)
def command(
    game: str, setup: Setup, options: RunOptions, saves: tuple[tuple[int, Path], ...], round_robin: bool
) -> None:
    """Play many games of GAME between bots, and report who wins, how a game goes, and what gets used."""
    spec = experiment.spec_of(game, setup)
    for number, _ in saves:
        if options.games and number > options.games:
            raise click.UsageError(f"there is no game {number} to save in a run of {options.games}")
    experiment.check_outputs([spec], options, [path for _, path in saves])
    named = ["simulate", game, *setup.arguments]
    if round_robin:
        if saves or options.csv or options.fail_if:
            raise click.UsageError("--round-robin gives only its table, so it takes no --save, --csv or --fail-if")
        _round_robin(spec, options, [*named, "--round-robin"])
    planned = experiment.experiment_of([spec], options, _SECONDS / (options.games or ENOUGH_GAMES))
    for number, path in saves:
        _save(planned.side_by_side(_SECONDS)[0][0], number, path)
    if not saves or any((options.games, options.as_json, options.csv, options.html, options.fail_if)):
        experiment.run_side_by_side([spec], planned, _SECONDS, options, named)


def _round_robin(spec: VersionSpec, options: RunOptions, named: Sequence[str]) -> None:
    given = click.get_current_context().get_parameter_source("bots") != ParameterSource.DEFAULT
    bots = tuple(dict.fromkeys(experiment.read_bots(options.bots, [spec]))) if given else strategies(spec.game.graph)
    if len(bots) < 2 or spec.game.players < 2:
        hint = "name them, as in --bots greedy@rush,greedy@economy, or declare some `guide NAME p by ...`"
        raise wrong_call("a round robin needs two bots or more, and two players", hint)
    planned = evolve(experiment.experiment_of([spec], evolve(options, bots="random"), 0), panel=[bots])
    robin = play_round_robin(planned, bots, _SECONDS, options.games)
    (first, _), *others = robin.labelled
    study = evolve(experiment.study_of([spec], planned, [[first]], options, named), extra=others)
    if len(study.competence.weak) < len(bots):  # That some strategies are poor is what it sets out to show.
        study = evolve(study, competence=evolve(study.competence, weak=()))
    experiment.report(study, options, partial(strategies_report, study, robin), partial(round_robin_json, study, robin))


def _save(plan: Plan, number: int, path: Path) -> None:
    with redirect_stdout(sys.stderr):
        record = plan.record(number)
    match = plan.version.match(record, plan.seed)
    match.save(path)
    notify(f"Saved game {number} of seed {plan.seed} as {path}{place_of_failure(match, record)}.")
    if record.error:
        notify(str(record.error))
