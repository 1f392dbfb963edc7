"""The command `rulewright compare`."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import click
from attrs import evolve

from rulewright.cli import experiment
from rulewright.cli.common import Setup, setup_options, split_list
from rulewright.cli.experiment import RunOptions, VersionSpec
from rulewright.lab.budget import ENOUGH_GAMES

_MAX_VERSIONS = 32
_DEAREST_SHARE = 0.8
"""The share of the time that one of the two bots may take."""


@click.command()
@click.argument("names", metavar="GAME...", nargs=-1, required=True)
@setup_options
@experiment.experiment_options(default_bots=experiment.AUTO)
def command(names: tuple[str, ...], setup: Setup, options: RunOptions) -> None:
    """Play several versions of a game, and tell how each differs from the first.

    \b
    rulewright compare GAME VARIANT...       games or variants
    rulewright compare GAME --set x=1,2,3    the values of an option or a table's cell
    rulewright compare GAME --with VARIANT   one game without and with its --with and --set

    By default two unlike bots play every version, for about a minute, and a change is sure only if they agree.
    """
    specs = _specs(names, setup)
    experiment.check_outputs(specs, options)
    seconds = experiment.AUTO_SECONDS
    planned = experiment.experiment_of(
        specs, options, _DEAREST_SHARE * seconds / len(specs) / (options.games or ENOUGH_GAMES), bots=2
    )
    experiment.run_side_by_side(specs, planned, seconds, options, ["compare", *names, *setup.arguments])


def _specs(names: Sequence[str], setup: Setup) -> list[VersionSpec]:
    values = {name: split_list(text) for name, text in setup.settings.items()}
    if not all(map(all, values.values())):
        raise click.BadParameter("a list of values has an empty one", param_hint="--set")
    count = len(names) * math.prod(map(len, values.values()))
    if count > _MAX_VERSIONS:
        raise click.UsageError(f"that makes {count:,} versions, and at most {_MAX_VERSIONS} can be compared")
    setups = [
        evolve(setup, settings=dict(zip(values, each, strict=True))) for each in itertools.product(*values.values())
    ]
    varied = [name for name, given in values.items() if len(given) > 1]
    if count == 1:
        if not (setup.settings or setup.variants):
            raise click.UsageError("there is nothing to compare; add a second game, --with VARIANT or --set NAME=1,2,3")
        setups, varied = [Setup(setup.players, {}, ()), setup], list(values)
    specs = [VersionSpec("", own.load(name), name, own) for name in names for own in setups]
    labels = _labels(specs, varied, titled=len(names) > 1 or count == 1)
    return [evolve(spec, label=label) for spec, label in zip(specs, labels, strict=True)]


def _labels(specs: Sequence[VersionSpec], varied: Sequence[str], titled: bool) -> list[str]:
    """The shortest labels that tell the versions apart: titles, else the names given, else numbers."""

    def label(spec: VersionSpec, title: str) -> str:
        own = spec.setup.settings
        settings = ", ".join(f"{name}={own[name]}" for name in varied if name in own)
        return " with ".join(filter(None, [title * titled, settings]))

    labels = [label(each, each.game.title) for each in specs]
    if len({each.game.title for each in specs}) < len({each.name for each in specs}):
        labels = [label(each, each.name) for each in specs]
    counts = Counter(labels)
    return [f"{text} #{at}" if counts[text] > 1 else text for at, text in enumerate(labels, 1)]
