"""The command `rulewright balance`."""

from functools import partial

import click
from attrs import evolve

from rulewright.cli import experiment
from rulewright.cli.common import Setup, option_words, setup_options, split_list
from rulewright.cli.experiment import RunOptions
from rulewright.lab.reports.balance import balance_json, balance_report
from rulewright.lab.reports.balance_csv import balance_csv
from rulewright.lab.round_robin import play_round_robin, strategies
from rulewright.lab.selection import Request
from rulewright.lab.statistics import Results
from rulewright.lab.strength import measure_balance
from rulewright.lab.subjects import Catalogue
from rulewright.lab.tally import Tally
from rulewright.lab.thresholds import matching, read_threshold
from rulewright.runtime.simulator import Codebook

_SECONDS, _ROUND_ROBIN_SECONDS = 80, 6
"""Of a nominal core. With the choice and the measuring of the bots, they make about a minute on two."""


@click.command()
@click.argument("game")
@click.option(
    "--only",
    multiple=True,
    metavar="NAME,...",
    help="The kinds, actions or members to judge; by default, those with figures or abilities.",
)
@setup_options
@experiment.experiment_options(default_bots=experiment.AUTO, without=["sample"], row="card")
def command(game: str, only: tuple[str, ...], setup: Setup, options: RunOptions) -> None:
    """Tell which cards of GAME are too strong and which are duds, by randomised trials.

    By default one bot plays the trials, for about a minute, and an unlike one must confirm what they find. Factions and
    decks get a table of matchups, and named guides play a round robin.
    """
    spec = experiment.spec_of(game, setup)
    experiment.require_built_in(options)
    experiment.check_outputs([spec], options)
    catalogue = Catalogue(Codebook(spec.game.graph))
    whole = {text for text in only for kind in spec.game.graph.kinds if catalogue.called(text, kind)}  # "Ada, the Wise"
    names = (name for text in only for name in ([text] if text in whole else split_list(text)))
    request = Request.read(names, catalogue)
    planned = experiment.trial_experiment(spec, options)
    unplayed = Results(planned.plan(planned.versions[0], planned.panel[0], 1), Tally(), Tally())
    thresholds = [read_threshold(text, [unplayed]) for text in options.fail_if]
    wanted = [unplayed.subjects_of(matching(each.name, unplayed.statistics)) for each in thresholds]
    balance, robin = measure_balance(planned, _SECONDS, request, wanted), None
    if (bots := strategies(spec.game.graph)) and spec.game.players > 1 and not (only or planned.stopped):
        robin = play_round_robin(planned, bots, _ROUND_ROBIN_SECONDS, options.games and max(1, options.games // 10))
    panel, named = (
        [[each] for each in balance.panel],
        ["balance", game, *setup.arguments, *option_words("--only", *only)],
    )
    needs_skill = planned.versions[0].catalogue.leaves_choices(balance.shown)
    study = experiment.study_of([spec], planned, panel, options, named, thresholds, needs_skill)
    study = evolve(study, extra=[(balance.trials, " with trials"), *(robin.labelled if robin else ())])
    report, json = partial(balance_report, study, balance, robin), partial(balance_json, study, balance, robin)
    experiment.report(study, options, report, json, partial(balance_csv, balance, study.is_sure))
