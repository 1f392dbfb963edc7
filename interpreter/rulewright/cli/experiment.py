"""What the commands that play many games share: their options, and running games through to a report."""

from __future__ import annotations

import math
import secrets
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import redirect_stdout
from functools import cache, partial, wraps
from itertools import chain, product
from pathlib import Path
from typing import Any, NoReturn

import click
from attrs import evolve, frozen

from rulewright import Game, resources
from rulewright.bots import arena
from rulewright.bots.learning import training
from rulewright.bots.registry import BOTS, EXAMPLE_NAMES, parse_bot
from rulewright.cli import INTERRUPTED
from rulewright.cli.common import (
    Command,
    Setup,
    notify,
    option_words,
    print_json,
    require_extra,
    seed_option,
    split_list,
)
from rulewright.cli.experiment_output import check_target, csv_writer, output_file, progress_on_stderr
from rulewright.diagnostics import command_line, counted, printable, series, wrong_call
from rulewright.graph.traits import has_luck
from rulewright.graph.values import Json
from rulewright.lab import budget, spreadsheet
from rulewright.lab.competence import Competence, measure_competence
from rulewright.lab.executors import local_executor
from rulewright.lab.experiment import Experiment, Lineup
from rulewright.lab.plan import MAX_GAMES, Plan, Version
from rulewright.lab.reports.comparison import comparison_report
from rulewright.lab.reports.json import report_json
from rulewright.lab.reports.report import Report
from rulewright.lab.reports.simulation import simulation_report
from rulewright.lab.reports.study import Study, players_of
from rulewright.lab.running import RunResult, run
from rulewright.lab.statistics import Results
from rulewright.lab.subjects import has_choices
from rulewright.lab.tally import Tally
from rulewright.lab.thresholds import Threshold, read_threshold
from rulewright.lab.tournament import tournament
from rulewright.runtime.simulator import STEP_LIMIT, Engine

AUTO = "auto"
_SECOND_BOT_COST = 3
"""How many times as long as `greedy` the bots of a panel may always take."""
AUTO_SECONDS = 90
"""The time that `auto` fills, on one nominal core: with loading and compiling, about a minute on two."""
_TRIAL_GAME_SECONDS, _QUICK_SECONDS = 0.03, 0.004
"""The most that a game of a bot that `auto` picks for trials may take on a nominal core, and what is quick enough."""
_MAX_JOBS = 1024


class _BoundedInt(click.ParamType):  # type: ignore[type-arg]  # Older releases of click take no argument.
    """An integer in a range, whose far bound would only clutter the help."""

    name = "integer"

    def __init__(self, fewest: int, most: int) -> None:
        self._range = click.IntRange(fewest, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        return self._range.convert(value, param, ctx)


GAME_NUMBER = _BoundedInt(1, MAX_GAMES)


@frozen
class RunOptions:
    """The options of a run, as they were given."""

    games: int | None
    bots: str
    seed: int | None
    engine: Engine
    max_decisions: int | None
    opening: int | None
    jobs: int | None
    cluster: str | None
    as_json: bool
    html: Path | None
    everything: bool
    confirm_with: tuple[str, ...] = ()
    sample: int | None = None
    fail_if: tuple[str, ...] = ()
    csv: str | None = None


@frozen
class VersionSpec:
    """A version of a game, and how to name it on the command line."""

    label: str
    game: Game
    name: str
    setup: Setup


def spec_of(game: str, setup: Setup) -> VersionSpec:
    """The one version that a command names."""
    for name, value in setup.settings.items():
        if len(split_list(value)) > 1:
            raise wrong_call(f"--set gives `{name}` several values", "`rulewright compare` sets them side by side")
    loaded = setup.load(game)
    settings = ", ".join(f"{name}={value}" for name, value in setup.settings.items())
    return VersionSpec(f"{loaded.title} with {settings}" if settings else loaded.title, loaded, game, setup)


def experiment_options(
    default_bots: str, without: Collection[str] = (), row: str = "game"
) -> Callable[[Command], Command]:
    """Adds the options of a run, and passes them on as `options`. `without` are those that the command lacks."""
    bots = f"One for every seat, or one for each: {', '.join(EXAMPLE_NAMES)}, my_bot.py:Bot; or auto."
    decorators = {
        "games": click.option(
            "--games", type=GAME_NUMBER, metavar="N", help="How many to play; by default, what time allows."
        ),
        "bots": click.option("--bots", default=default_bots, show_default=True, metavar="BOT,...", help=bots),
        "confirm_with": click.option(
            "--confirm-with", multiple=True, metavar="BOT", help="A bot that must agree too; auto picks one by itself."
        ),
        "seed": seed_option,
        "engine": click.option(
            "--engine",
            type=click.Choice(["native", "interpreter"]),
            default="native",
            help="What plays; native by default.",
        ),
        "max_decisions": click.option(
            "--max-decisions",
            type=_BoundedInt(1, 10**9),
            metavar="N",
            help=f"Gives up on a longer game; by default {STEP_LIMIT:,} at random, else {arena.MAX_DECISIONS:,}.",
        ),
        "opening": click.option(
            "--opening",
            type=_BoundedInt(0, 10**9),
            metavar="N",
            help="Makes each bot's first N choices at random; by default up to 2 in a game without luck, else 0.",
        ),
        "sample": click.option(
            "--sample",
            type=_BoundedInt(0, MAX_GAMES),
            metavar="N",
            help="Takes half-time, points and moves from the first N games; by default all, or up to 2,000 at random.",
        ),
        "jobs": click.option(
            "--jobs", type=_BoundedInt(1, _MAX_JOBS), metavar="N", help="Processes; by default, one a core."
        ),
        "cluster": click.option("--cluster", metavar="ADDRESS", help="Plays on the workers of a Dask scheduler."),
        "fail_if": click.option(
            "--fail-if", multiple=True, metavar="CONDITION", help="Exits with 1 if surely so: 'seat > 55%'."
        ),
        "as_json": click.option("--json", "as_json", is_flag=True, help="Prints the report as JSON."),
        "csv": click.option(
            "--csv",
            is_flag=False,
            flag_value="-",
            metavar="[FILE]",
            help=f"Writes a row for each {row}, or prints them.",
        ),
        "html": click.option(
            "--html", type=click.Path(path_type=Path), metavar="FILE", help="Writes a page with plots."
        ),
        "everything": click.option("--all", "everything", is_flag=True, help="Prints every row of the long tables."),
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> object:
            options = RunOptions(**{name: given.pop(name) for name in decorators if name not in without})
            if options.as_json and options.csv == "-":
                raise click.UsageError("--json and --csv cannot both be printed; give --csv a file")
            if options.cluster is not None and (options.jobs or not options.cluster.strip()):
                raise click.UsageError("--cluster takes a scheduler's address, and no --jobs: it uses every worker")
            training.threads = options.jobs
            return command(options=options, **given)

        for name in reversed(decorators):
            with_options = with_options if name in without else decorators[name](with_options)
        return with_options  # type: ignore[return-value]

    return decorate


def experiment_of(
    specs: Sequence[VersionSpec],
    options: RunOptions,
    game_seconds: float,
    bots: int = 1,
    quick: float = math.inf,
    rounds: int = 1,
) -> Experiment:
    """The versions compiled, with their bots.

    `auto` gives so many unlike ones, whose games take at most `game_seconds`. The first, which may play the most games,
    is the best whose games are `quick` enough. `--games` are played in so many `rounds`.
    """
    panel = [_lineup(text, specs) for text in (options.bots, *options.confirm_with) if text.strip() != AUTO]
    if AUTO in map(str.strip, options.confirm_with):
        raise wrong_call(f"--confirm-with names a bot; `--bots {AUTO}` chooses one by itself")
    notify_once = cache(notify)
    versions = [Version.of(each.label, each.game, options.engine, notify_once) for each in specs]
    costs = [budget.Cost(version.simulator, options.max_decisions, notify) for version in versions]
    for spec, cost in zip(specs, costs, strict=True):
        if cost.has_slow_games:
            notify(f"Some games of {spec.label} have a very long step. The interpreter plays those, slowly.")
    standings = None
    if options.bots.strip() == AUTO:
        # A short run should not wait for training.
        learns = options.games is None or options.games * rounds >= budget.ENOUGH_GAMES
        if bots > 1:  # A second opinion is worth some games.
            game_seconds = max(game_seconds, _SECOND_BOT_COST * max(cost.seconds([budget.GREEDY]) for cost in costs))
        standings = tournament(costs, game_seconds, learns=learns)
        panel = [*((bot,) for bot in standings.panel(1 if panel else bots, quick)), *panel]
    panel = list(dict.fromkeys(panel))  # A bot cannot confirm itself.
    lone = standings is not None and len(panel) < bots
    seed = secrets.randbits(32) if options.seed is None else options.seed
    execute = partial(_play, options)
    return Experiment(
        versions,
        costs,
        panel,
        seed,
        execute,
        options.games,
        options.sample,
        options.max_decisions,
        standings,
        lone,
        options.opening,
    )


def trial_experiment(spec: VersionSpec, options: RunOptions, rounds: int = 1) -> Experiment:
    """An experiment of `balance` or `tune`, whose first bot must play many games, and whose second only a few."""
    return experiment_of([spec], options, _TRIAL_GAME_SECONDS, 2, _QUICK_SECONDS, rounds)


def _lineup(text: str, specs: Sequence[VersionSpec]) -> Lineup:
    lineup = read_bots(text, specs)
    for game in (each.game for each in specs):
        if len(lineup) not in (1, game.players):
            message = f"--bots names {len(lineup)} bots, but {game.title} has {counted(game.players, 'player')} here"
            raise wrong_call(message, "name one bot for all the seats or one for each, or set --players")
    return lineup


def read_bots(text: str, specs: Sequence[VersionSpec]) -> Lineup:
    names = split_list(text)
    if "human" in names:
        raise wrong_call("only bots can play here", "`rulewright play` has seats for people")
    if AUTO in names:
        raise wrong_call(f"`{AUTO}` chooses the bot for every seat, so it stands alone")
    with redirect_stdout(sys.stderr):
        bots = tuple(map(parse_bot, names))
    for bot, spec in product(bots, specs):
        bot.check(spec.game.graph)
    return bots


def require_built_in(options: RunOptions) -> None:
    """Refuses bots that cannot take part in trials: a user's own, or different ones in different seats."""
    for text in (options.bots, *options.confirm_with):
        if text.strip() != AUTO and (len(split_list(text)) > 1 or parse_bot(text).name not in BOTS):
            raise wrong_call(
                f"trials need one built-in bot in every seat, not `{text}`", "write it as in `--bots greedy`"
            )


def check_outputs(specs: Sequence[VersionSpec], options: RunOptions, others: Sequence[Path] = ()) -> None:
    """Refuses outputs that cannot be written, before a long run and not after it."""
    targets = [*others, *filter(None, [options.html]), *([Path(options.csv)] if options.csv not in (None, "-") else [])]
    sources = [Path(name) for each in specs for name in each.game.recipe.texts]
    for at, target in enumerate(targets):
        check_target(target, sources, targets[:at])
    if options.cluster:
        require_extra("cluster", ["distributed"])


def run_side_by_side(
    specs: Sequence[VersionSpec], experiment: Experiment, seconds: float, options: RunOptions, command: Sequence[str]
) -> None:
    """Plays each version with each bot, reports and exits. `command` names the games as the user did."""
    first, *others = experiment.side_by_side(seconds)
    if options.csv:
        columns = spreadsheet.columns_of([each.game.graph for each in specs])
        first = [evolve(plan, columns=columns) for plan in first]
    thresholds = [read_threshold(text, [Results(plan, Tally()) for plan in first]) for text in options.fail_if]
    each = f" of each of {len(specs)} versions" * (len(specs) > 1)
    bots = series(players_of(plans[0]) for plans in (first, *others))
    played = experiment.play([*first, *chain(*others)], f"Playing {counted(first[0].games, 'game')}{each} with {bots}.")
    panel = [played[at : at + len(specs)] for at in range(0, len(played), len(specs))]
    games = max(each.tally.games for each in played)
    study = study_of(specs, experiment, panel, evolve(options, games=games), command, thresholds)
    report_of = simulation_report if len(specs) == 1 else comparison_report
    report(study, options, partial(report_of, study), partial(report_json, study))


def study_of(
    specs: Sequence[VersionSpec],
    experiment: Experiment,
    panel: Sequence[Sequence[Results]],
    options: RunOptions,
    command: Sequence[str],
    thresholds: Sequence[Threshold] = (),
    needs_skill: bool = True,
    plain: Results | None = None,
) -> Study:
    """An experiment that has been played, with how good its bots are, and the commands that repeat and save it.

    What the bots use of the game is told by some `plain` games, or else by the panel's first.
    """
    if experiment.stopped and not any(tally.games for tally in experiment.run.tallies):
        raise experiment.stopped

    def save_command(plan: Plan, number: int) -> str:
        spec = specs[experiment.versions.index(plan.version)]
        named = ["simulate", spec.name, *spec.setup.arguments, "--save", str(number), f"game-{number}.json"]
        # By itself, a version might get another opening than it does beside others.
        may_differ = len(specs) > 1 and not all(has_luck(each.game.graph) for each in specs) and not plan.all_random
        opening = plan.opening if may_differ else options.opening
        return _command(named, [plan.bots], plan.seed, plan.version, evolve(options, opening=opening))

    words = [*command, *option_words("--games", options.games), *option_words("--sample", options.sample)]
    again = _command(words, experiment.panel, experiment.seed, experiment.versions[0], options)
    competence = Competence()
    needs_skill &= any(has_choices(each.simulator.codebook) for each in experiment.versions)
    if needs_skill and any(each.tally.finished for each in panel[0]):
        with redirect_stdout(sys.stderr):
            competence = measure_competence(experiment, [plain] if plain else panel[0])
    return Study(experiment, panel, thresholds, again, save_command, competence)


def _play(options: RunOptions, plans: Sequence[Plan], task: str) -> RunResult:
    if options.cluster:
        from rulewright.lab.cluster import cluster_executor

        workers = cluster_executor(options.cluster, plans, notify)
    else:
        workers = local_executor(plans, options.jobs or resources.cores())
    stdout, target = sys.stdout, options.csv if plans[0].columns else None
    with (
        redirect_stdout(sys.stderr),  # What a user's bot prints is no part of the report.
        workers as executor,
        csv_writer(target, spreadsheet.header(plans[0].columns), stdout) as write_rows,
        progress_on_stderr(task, sum(plan.games for plan in plans), plain=target == "-") as progress,
    ):
        done = run(plans, executor, progress, write_rows)
        if done.stopped and not any(tally.games for tally in done.tallies):
            raise done.stopped  # An earlier CSV then stays as it is.
        return done


def report(
    study: Study,
    options: RunOptions,
    report_of: Callable[[], Report],
    json_of: Callable[[], Json],
    csv_of: Callable[[], str] | None = None,
) -> NoReturn:
    """Writes the report in each form that was asked for and not written during play, and exits."""
    run, printed = study.experiment.run, not options.as_json and options.csv != "-"
    made = report_of() if printed or options.html else None
    native = all(plan.version.simulator.engine == "native" for plan in run.plans)
    engine = "native code" if native else "the interpreter"
    failure: BaseException | None = run.stopped
    if options.html and made:
        from rulewright.lab.reports.html import report_html

        try:  # First, as a pipe that closes early would end the command.
            with output_file(options.html) as file:
                file.write(report_html(made, f"Made by rulewright, on {engine}.").encode())
        except OSError as error:
            failure = error
    if options.csv and csv_of:
        try:
            with csv_writer(options.csv, csv_of(), sys.stdout):
                pass
        except OSError as error:
            failure = error
    if printed and made:
        from rulewright.lab.reports.terminal import print_report

        times = f"Played in {run.seconds:.2f} s and replayed in {run.replay_seconds:.2f} s"
        untried = series((f"--bots {name}" for name in ("greedy", AUTO) if name != options.bots.strip()), "or")
        advice = f" For bots that try to win, add {untried}." * all(each.all_random for each in run.plans)
        print_report(made, options.everything, f"{times}, on {engine}.{advice}")
    else:
        for remark in (*study.warnings(), *study.failures()):
            notify(remark)
        if options.as_json:
            print_json(json_of())
        elif options.seed is None:
            notify(f"To repeat it: {study.command}")
    if failure and not isinstance(failure, KeyboardInterrupt):
        raise failure
    raise click.exceptions.Exit(INTERRUPTED if failure else int(study.failed))


def _command(words: Sequence[str], panel: Sequence[Lineup], seed: int, version: Version, options: RunOptions) -> str:
    """A command line, with all that was left to chance or to a default written out."""
    first, *others = (",".join(map(str, each if len(set(each)) > 1 else each[:1])) for each in panel)
    engine = version.simulator.engine
    more = ["--bots", first, *option_words("--confirm-with", *others), "--seed", str(seed)]
    more += ["--engine", engine] * (engine != "native") + option_words("--max-decisions", options.max_decisions)
    more += option_words("--opening", options.opening)
    return printable(command_line(*words, *more))
