"""The command `rulewright balance`."""

from functools import partial

import click
from attrs import evolve

from rulewright.cli import experiment
from rulewright.cli.common import Setup, setup_options
from rulewright.cli.experiment import RunOptions
from rulewright.lab.reports.balance import balance_json, balance_report
from rulewright.lab.round_robin import play_round_robin, strategies
from rulewright.lab.statistics import Results
from rulewright.lab.strength import measure_balance
from rulewright.lab.tally import Tally
from rulewright.lab.thresholds import read_threshold

_GAME_SECONDS, _QUICK_SECONDS = 0.03, 0.004
"""The most that one game of a bot that `auto` picks may take on a nominal core, and of the one that plays most."""
_ROUND_ROBIN_SECONDS = 8


@click.command()
@click.argument("game")
@setup_options
@experiment.experiment_options(default_bots=experiment.AUTO, without=["sample", "csv"])
def command(game: str, setup: Setup, options: RunOptions) -> None:
    """Tell what each card, tile, place and action of GAME does to the chance of winning, by randomised trials.

    By default one bot plays the trials, for about a minute, and an unlike one must confirm what they find. If the game
    has named guides, they play a round robin too.
    """
    spec = experiment.spec_of(game, setup)
    experiment.require_built_in(options)
    experiment.check_outputs([spec], options)
    planned = experiment.experiment_of([spec], options, _GAME_SECONDS, bots=2, quick=_QUICK_SECONDS)
    unplayed = Results(planned.plan(planned.versions[0], planned.panel[0], 1), Tally(), Tally())
    thresholds = [read_threshold(text, [unplayed]) for text in options.fail_if]
    balance, robin = measure_balance(planned, experiment.AUTO_SECONDS), None
    if (bots := strategies(spec.game.graph)) and spec.game.players > 1 and not planned.stopped:
        robin = play_round_robin(planned, bots, _ROUND_ROBIN_SECONDS, options.games and max(1, options.games // 10))
    panel, named = [[each] for each in balance.panel], ["balance", game, *setup.arguments]
    study = experiment.study_of([spec], planned, panel, options, named, thresholds)
    study = evolve(study, extra=[(balance.trials, " with trials"), *(robin.labelled if robin else ())])
    experiment.report(
        study, options, partial(balance_report, study, balance, robin), partial(balance_json, study, balance, robin)
    )
