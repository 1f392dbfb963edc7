"""The command `rulewright tune`."""

from functools import partial
from pathlib import Path

import click
from attrs import evolve

from rulewright.cli import experiment
from rulewright.cli.common import Setup, notify, option_words, setup_options, split_list
from rulewright.cli.experiment import RunOptions, VersionSpec
from rulewright.cli.experiment_output import check_target, output_file
from rulewright.diagnostics import Error, RulesError, wrong_call
from rulewright.lab import RunError
from rulewright.lab.experiment import Experiment
from rulewright.lab.goals import Knob, read_goal, read_knob
from rulewright.lab.plan import Version
from rulewright.lab.reports.tuning import tuning_json, tuning_report, variant_text
from rulewright.lab.statistics import Results
from rulewright.lab.tuning import Tuner
from rulewright.session import files

_MAX_KNOBS = 20
_SECONDS, _SECONDS_A_KNOB, _PRACTICE_SHARE = 25, 30, 0.4
"""Of a nominal core, for the games, and the share of that which `learned` may practise besides."""
_ROUNDS = 16
"""About how many times the smallest search plays its `--games`."""


@click.command()
@click.argument("game")
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="An option or a table's cell, as in idol.cost=1..12 or rows=3,5.",
)
@click.option(
    "--goal",
    "goals",
    multiple=True,
    metavar="GOAL",
    help="As in 'seat = even' or 'decisions = 200'; by default, that each varied card be ordinary among its like.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Writes the variant there, and not in the report.",
)
@click.option("--force", is_flag=True, help="Lets --output replace a file.")
@setup_options
@experiment.experiment_options(default_bots=experiment.AUTO, without=["sample", "csv", "fail_if"])
def command(
    game: str,
    vary: tuple[str, ...],
    goals: tuple[str, ...],
    output: Path | None,
    force: bool,
    setup: Setup,
    options: RunOptions,
) -> None:
    """Search options and table cells of GAME for the smallest change that meets some goals, and write it as a variant.

    A goal is a statistic or a pattern, as for --fail-if, set equal to a number or to `even`; or it is 'CARD = even'.
    --games is the number for each setting in each round of the search.
    """
    spec, aims = experiment.spec_of(game, setup), list(map(read_goal, goals))
    knobs, base = _knobs(vary, spec), _base(spec, output.parent if output else Path())
    if not (aims or any(knob.kind for knob in knobs)):
        raise wrong_call(
            "only options are varied, so there is no card to make ordinary", "add a --goal, such as 'seat = even'"
        )
    experiment.check_outputs([spec], options)
    if output:
        _check_output(output, spec, options, force)
    planned = experiment.trial_experiment(spec, options, _ROUNDS)

    def load(changes: dict[str, str]) -> Version:
        label = ", ".join(f"{name}={value}" for name, value in changes.items())
        return Version.of(label, _changed(setup, changes).load(game), planned.versions[0].simulator.engine)

    tuner, seconds = Tuner(planned, knobs, aims, load), _SECONDS + _SECONDS_A_KNOB * min(len(knobs), 6)
    if tuner.aims.needs_trials:
        experiment.require_built_in(options)
    try:
        tuning = tuner.tune(seconds, _PRACTICE_SHARE * seconds)
    except Error:
        if failed := _failed_as_it_is(planned):  # That is the likely cause.
            failures = experiment.study_of([spec], planned, [failed], options, []).failures()
            raise RunError("\n".join(["the rules fail as they stand, so they cannot be tuned", *failures])) from None
        raise
    variant = variant_text(tuning, base, setup.settings)
    written = output is not None and not planned.stopped
    if output and written:
        _check_output(output, spec, options, force)
        with output_file(output) as file:
            file.write(variant.encode())
        notify(f"Wrote {output}.")
    named = ["tune", game, *setup.arguments, *option_words("--vary", *vary), *option_words("--goal", *goals)]
    study = experiment.study_of(
        [spec], planned, [each[1:] for each in tuning.panel], options, named, plain=tuning.plain
    )
    if not any(each.tally.errors for each in study.versions):
        study = evolve(study, extra=[(each, " as it is") for each in _failed_as_it_is(planned)])
    report = partial(tuning_report, study, tuning, None if written else variant)
    experiment.report(study, options, report, partial(tuning_json, study, tuning, variant))


def _failed_as_it_is(planned: Experiment) -> list[Results]:
    """The first lot of games in which the rules failed with nothing changed, if there is one."""
    played = map(Results, planned.run.plans, planned.run.tallies)
    return [each for each in played if each.plan.version is planned.versions[0] and each.tally.errors][:1]


def _changed(setup: Setup, changes: dict[str, str]) -> Setup:
    return evolve(setup, settings=setup.settings | changes)


def _knobs(texts: tuple[str, ...], spec: VersionSpec) -> list[Knob]:
    """The knobs, each of which the rules must take at one of its ends."""
    knobs: list[Knob] = []
    for text in texts:
        name, equals, values = map(str.strip, text.partition("="))
        if not equals or any(each.name == name for each in knobs) or len(knobs) == _MAX_KNOBS:
            raise click.BadParameter(
                f"give up to {_MAX_KNOBS} different names, each as NAME=1..12, not {text!r}", param_hint="--vary"
            )
        knobs.append(knob := read_knob(name, split_list(values), spec.game.graph))
        for value in (knob.values[0], knob.values[len(knob.values) // 2], knob.values[-1]):
            try:
                _changed(spec.setup, {name: value}).load(spec.name)
                break
            except RulesError:
                if value == knob.values[-1]:
                    raise
    return knobs


def _base(spec: VersionSpec, folder: Path) -> str:
    """How a variant in a folder names the game. It has one base, so any --with must be a chain of variants."""
    layers = spec.game.rules.layers
    last = files.open_game((spec.name, *spec.setup.variants)[-1])
    alone = evolve(spec.setup, variants=(), settings={}).load(last.name).rules.layers if spec.setup.variants else layers
    if len(alone) < len(layers):
        raise wrong_call("a tuned variant can have only one base", "make each --with a variant of the one before it")
    return files.reference(last, folder)


def _check_output(output: Path, spec: VersionSpec, options: RunOptions, force: bool) -> None:
    sources = [Path(name) for name in spec.game.recipe.texts]
    check_target(output, sources, [options.html] if options.html else [], is_rules=True)
    if output.exists() and not force:
        raise wrong_call(f"{output} is already there", "give another name, or add --force to replace it")
