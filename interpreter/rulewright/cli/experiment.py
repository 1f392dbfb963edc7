"""What `simulate` and `compare` share: their options, and running games through to a report."""

from __future__ import annotations

import os
import secrets
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import cache, wraps
from pathlib import Path
from typing import Any

import attrs
import click
from attrs import evolve, frozen

from rulewright import Game
from rulewright.bots import arena
from rulewright.bots.registry import BotSpec, parse_bot
from rulewright.cli import INTERRUPTED
from rulewright.cli.common import Command, Setup, notify, print_json, require_extra, seed_option, split_list
from rulewright.cli.experiment_output import check_target, csv_writer, progress_on_stderr
from rulewright.diagnostics import counted, printable, wrong_call
from rulewright.lab import budget, spreadsheet
from rulewright.lab.executors import local_executor
from rulewright.lab.plan import MAX_GAMES, Plan, Version
from rulewright.lab.reports.comparison import comparison_page
from rulewright.lab.reports.json import report_json
from rulewright.lab.reports.simulation import simulation_page
from rulewright.lab.reports.study import Study, players_of
from rulewright.lab.running import RunResult, run
from rulewright.lab.statistics import Results
from rulewright.lab.tally import Tally
from rulewright.lab.thresholds import check_threshold, read_threshold
from rulewright.lab.tournament import tournament
from rulewright.runtime.simulator import STEP_LIMIT, Engine

AUTO = "auto"
AUTO_SECONDS = 90
"""The time that `auto` fills, on one nominal core: with loading and compiling, about a minute on two."""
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
    sample: int | None
    jobs: int | None
    cluster: str | None
    fail_if: tuple[str, ...]
    as_json: bool
    csv: str | None
    html: Path | None
    everything: bool


@frozen
class VersionSpec:
    """A version of a game, and how to name it on the command line."""

    label: str
    game: Game
    name: str
    setup: Setup


def experiment_options(default_bots: str) -> Callable[[Command], Command]:
    """Adds the options of a run, and passes them on as `options`."""
    bots = "One for every seat, or one for each: random, greedy, mcts, mcts:500, learned, my_bot.py:Bot; or auto."
    decorators = [
        click.option("--games", type=GAME_NUMBER, metavar="N", help="How many to play; by default, what time allows."),
        click.option("--bots", default=default_bots, show_default=True, metavar="BOT,...", help=bots),
        seed_option,
        click.option(
            "--engine",
            type=click.Choice(["native", "interpreter"]),
            default="native",
            help="What plays; native by default.",
        ),
        click.option(
            "--max-decisions",
            type=_BoundedInt(1, 10**9),
            metavar="N",
            help=f"Gives up on a longer game; by default {STEP_LIMIT:,} at random, else {arena.MAX_DECISIONS:,}.",
        ),
        click.option(
            "--sample",
            type=_BoundedInt(0, MAX_GAMES),
            metavar="N",
            help="Takes half-time, points and moves from the first N games; by default all, or up to 2,000 at random.",
        ),
        click.option("--jobs", type=_BoundedInt(1, _MAX_JOBS), metavar="N", help="Processes; by default, one a core."),
        click.option("--cluster", metavar="ADDRESS", help="Plays on the workers of a Dask scheduler."),
        click.option("--fail-if", multiple=True, metavar="CONDITION", help="Exits with 1 if surely so: 'seat > 55%'."),
        click.option("--json", "as_json", is_flag=True, help="Prints the report as JSON."),
        click.option(
            "--csv", is_flag=False, flag_value="-", metavar="[FILE]", help="Writes a row for each game, or prints them."
        ),
        click.option("--html", type=click.Path(path_type=Path), metavar="FILE", help="Writes a page with plots."),
        click.option("--all", "everything", is_flag=True, help="Prints every row of the long tables."),
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> object:
            options = RunOptions(**{name: given.pop(name) for name in attrs.fields_dict(RunOptions)})
            if options.as_json and options.csv == "-":
                raise click.UsageError("--json and --csv cannot both be printed; give --csv a file")
            if options.cluster is not None and (options.jobs or not options.cluster.strip()):
                raise click.UsageError("--cluster takes a scheduler's address, and no --jobs: it uses every worker")
            return command(options=options, **given)

        for option in reversed(decorators):
            with_options = option(with_options)
        return with_options  # type: ignore[return-value]

    return decorate


def make_plans(specs: Sequence[VersionSpec], options: RunOptions, seconds: float) -> list[Plan]:
    """A plan for each version. `seconds` of one nominal core decide the number of games, unless it is given."""
    lineups = [] if options.bots.strip() == AUTO else [_lineup(options.bots, each.game) for each in specs]
    notify_once = cache(notify)
    versions = [Version.of(each.label, each.game, options.engine, notify_once) for each in specs]
    costs = [budget.Cost(version.simulator, options.max_decisions, notify) for version in versions]
    for spec, cost in zip(specs, costs, strict=True):
        if cost.has_slow_games:
            notify(f"Some games of {spec.label} have a very long step. The interpreter plays those, slowly.")
    standings = None
    if not lineups:
        wanted = options.games or budget.ENOUGH_GAMES  # A short run should not wait for training.
        standings = tournament(costs, AUTO_SECONDS / len(specs) / wanted, learns=wanted >= budget.ENOUGH_GAMES)
        lineups, seconds = [(standings.winner,) * each.game.players for each in specs], AUTO_SECONDS
    games = options.games or budget.affordable_games(costs, lineups, seconds)
    seed = secrets.randbits(32) if options.seed is None else options.seed
    at_random = arena.all_random(lineups[0])
    limit = options.max_decisions or (STEP_LIMIT if at_random else arena.MAX_DECISIONS)
    columns = spreadsheet.columns_of([each.game.graph for each in specs]) if options.csv else ()
    plans = []
    for at, (version, lineup, cost) in enumerate(zip(versions, lineups, costs, strict=True)):
        sample = (cost.sample if at_random else games) if options.sample is None else options.sample
        plans.append(Plan(version, lineup, seed + at, games, sample, limit, columns, standings))
    return plans


def _lineup(text: str, game: Game) -> tuple[BotSpec, ...]:
    names = split_list(text)
    if "human" in names:
        raise wrong_call("only bots can play here", "`rulewright play` has seats for people")
    if AUTO in names:
        raise wrong_call(f"`{AUTO}` chooses the bot for every seat, so it stands alone")
    if len(names) not in (1, game.players):
        message = f"--bots names {len(names)} bots, but {game.title} has {counted(game.players, 'player')} here"
        raise wrong_call(message, "name one bot for all the seats or one for each, or set --players")
    with redirect_stdout(sys.stderr):
        return tuple(map(parse_bot, names)) * (game.players // len(names))


def check_outputs(specs: Sequence[VersionSpec], options: RunOptions, others: Sequence[Path] = ()) -> None:
    """Refuses outputs that cannot be written, before a long run and not after it."""
    targets = [*others, *filter(None, [options.html]), *([Path(options.csv)] if options.csv not in (None, "-") else [])]
    sources = [Path(name) for each in specs for name in each.game.recipe.texts]
    for at, target in enumerate(targets):
        check_target(target, sources, targets[:at])
    if options.cluster:
        require_extra("cluster", ["distributed"])


def run_and_report(
    specs: Sequence[VersionSpec], plans: Sequence[Plan], options: RunOptions, command: Sequence[str]
) -> None:
    """Plays, reports and exits. `command` names the games as the user did."""
    thresholds = list(map(read_threshold, options.fail_if))
    for threshold in thresholds:
        check_threshold(threshold, [Results(plan, Tally()) for plan in plans])
    done = _play(plans, options)
    if done.stopped and not any(tally.games for tally in done.tallies):
        raise done.stopped

    def save_command(plan: Plan, number: int) -> str:
        spec = specs[plans.index(plan)]
        named = ["simulate", spec.name, *setup_arguments(spec.setup)]
        return _command([*named, "--save", str(number), f"game-{number}.json"], plan, options)

    sample = [] if options.sample is None else ["--sample", str(options.sample)]
    again = _command([*command, "--games", str(max(tally.games for tally in done.tallies)), *sample], plans[0], options)
    study = Study.of(done, thresholds, again, save_command)
    _report(study, options)
    if isinstance(done.stopped, Exception):
        raise done.stopped
    failed = any(tally.errors for tally in done.tallies) or any(each.outcome != "passed" for each in study.verdicts)
    click.get_current_context().exit(INTERRUPTED if done.stopped else int(failed))


def _play(plans: Sequence[Plan], options: RunOptions) -> RunResult:
    if options.cluster:
        from rulewright.lab.cluster import cluster_executor

        workers = cluster_executor(options.cluster, plans, notify)
    else:
        workers = local_executor(plans, options.jobs or _cores())
    each = f" of each of {len(plans)} versions" * (len(plans) > 1)
    task = f"Playing {counted(plans[0].games, 'game')}{each} with {players_of(plans[0])}."
    stdout = sys.stdout
    with (
        redirect_stdout(sys.stderr),  # What a user's bot prints is no part of the report.
        workers as executor,
        csv_writer(options.csv, spreadsheet.header(plans[0].columns), stdout) as write_rows,
        progress_on_stderr(task, sum(plan.games for plan in plans), plain=options.csv == "-") as progress,
    ):
        return run(plans, executor, progress, write_rows)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _report(study: Study, options: RunOptions) -> None:
    printed = not options.as_json and options.csv != "-"
    page_of = simulation_page if len(study.versions) == 1 else comparison_page
    page = page_of(study) if printed or options.html else None
    native = all(version.plan.version.simulator.engine == "native" for version in study.versions)
    engine = "native code" if native else "the interpreter"
    if options.html and page:
        from rulewright.lab.reports.html import page_html

        # First, as a pipe that closes early would end the command.
        try:
            options.html.write_text(page_html(page, f"Made by rulewright, on {engine}."), encoding="utf-8")
        except OSError as error:
            _report(study, evolve(options, html=None))
            raise OSError(error.errno, error.strerror, options.html) from None
    if printed and page:
        from rulewright.lab.reports.terminal import print_page

        times = f"Played in {study.run.seconds:.2f} s and replayed in {study.run.replay_seconds:.2f} s"
        advice = " For bots that try to win, add --bots greedy or --bots auto." * study.versions[0].plan.all_random
        print_page(page, options.everything, f"{times}, on {engine}.{advice}")
        return
    for remark in (*study.warnings(), *study.failures()):
        notify(remark)
    if options.as_json:
        print_json(report_json(study))
    elif options.seed is None:
        notify(f"To repeat it: {study.command}")


def setup_arguments(setup: Setup) -> list[str]:
    return [
        *([] if setup.players is None else ["--players", str(setup.players)]),
        *(word for name, value in setup.settings.items() for word in ("--set", f"{name}={value}")),
        *(word for variant in setup.variants for word in ("--with", variant)),
    ]


def _command(words: Sequence[str], plan: Plan, options: RunOptions) -> str:
    """A command line, with all that was left to chance or to a default written out."""
    bots = ",".join(map(str, plan.bots if len(plan.bot_names) > 1 else plan.bots[:1]))
    engine = plan.version.simulator.engine
    more = ["--bots", bots, "--seed", str(plan.seed), *(["--engine", engine] * (engine != "native"))]
    more += ["--max-decisions", str(options.max_decisions)] * bool(options.max_decisions)
    return printable(shlex.join(["rulewright", *words, *more]))
