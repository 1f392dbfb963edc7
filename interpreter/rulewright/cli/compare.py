"""`rulewright compare`."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import click
from attrs import evolve

from rulewright.cli import experiment
from rulewright.cli.common import Setup, setup_options, split_list
from rulewright.cli.experiment import Choices, Subject
from rulewright.lab.reports.comparison import comparison_page
from rulewright.lab.reports.data import comparison_data

_MAX_VERSIONS = 32


@click.command()
@click.argument("names", metavar="GAME...", nargs=-1, required=True)
@setup_options
@experiment.experiment_options(default_bots=experiment.AUTO)
def command(names: tuple[str, ...], setup: Setup, choices: Choices) -> None:
    """Play several versions of a game, and tell how each differs from the first.

    \b
    rulewright compare GAME VARIANT...       games or variants
    rulewright compare GAME --set x=1,2,3    the values of an option or a table's cell
    rulewright compare GAME --with VARIANT   one game without and with its --with and --set

    By default the strongest bot plays that keeps the run within about a minute.
    """
    subjects = _subjects(names, setup)
    experiment.check_outputs(subjects, choices)
    plans = experiment.make_plans(subjects, choices, experiment.MINUTE)
    named = ["compare", *names, *experiment.setup_arguments(setup)]
    experiment.conduct(subjects, plans, choices, named, comparison_page, comparison_data)


def _subjects(names: Sequence[str], setup: Setup) -> list[Subject]:
    values = {name: split_list(text) for name, text in setup.settings.items()}
    if not all(map(all, values.values())):
        raise click.BadParameter("a list of values has an empty one", param_hint="--set")
    count = len(names) * math.prod(map(len, values.values()))
    if count > _MAX_VERSIONS:
        raise click.UsageError(f"that makes {count:,} versions, and at most {_MAX_VERSIONS} can be compared")
    setups = [
        evolve(setup, settings=dict(zip(values, each, strict=True))) for each in itertools.product(*values.values())
    ]
    varied = [name for name, options in values.items() if len(options) > 1]
    if count == 1:
        if not (setup.settings or setup.variants):
            raise click.UsageError("there is nothing to compare; add a second game, --with VARIANT or --set NAME=1,2,3")
        setups, varied = [Setup(setup.players, {}, ()), setup], list(values)
    subjects = [Subject("", own.load(name), name, own) for name in names for own in setups]
    labels = _labels(subjects, varied, titled=len(names) > 1 or count == 1)
    return [evolve(subject, label=label) for subject, label in zip(subjects, labels, strict=True)]


def _labels(subjects: Sequence[Subject], varied: Sequence[str], titled: bool) -> list[str]:
    """The shortest that tell the versions apart: titles, else the names given, else numbers."""

    def label(subject: Subject, title: str) -> str:
        own = subject.setup.settings
        settings = ", ".join(f"{name}={own[name]}" for name in varied if name in own)
        return " with ".join(filter(None, [title * titled, settings]))

    labels = [label(each, each.game.title) for each in subjects]
    if len({each.game.title for each in subjects}) < len({each.name for each in subjects}):
        labels = [label(each, each.name) for each in subjects]
    counts = Counter(labels)
    return [f"{text} #{at}" if counts[text] > 1 else text for at, text in enumerate(labels, 1)]
