"""All that is checked of one file with a header."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Literal

from attrs import Factory, define, frozen

from rulewright.analysis import SETTING, Layer, Read, Rules, Unreadable, read_rules
from rulewright.check.budget import Budget, Exhausted
from rulewright.check.builds import Builds, Trial, option_trials
from rulewright.check.coverage import Lines, reached_lines
from rulewright.check.findings import Findings, key, merged
from rulewright.check.lints.leaks import public_secrets
from rulewright.check.lints.no_change import no_change
from rulewright.check.reach import switches, unreached
from rulewright.check.scenarios import Scenarios, is_within
from rulewright.check.trail import Mark
from rulewright.check.unused import unused, uses
from rulewright.check.warnings import Allowances, Lint
from rulewright.diagnostics import Problem, RulesError, SettingsError, Source, counted, wrong_call
from rulewright.syntax import tree

MAX_WORK = 150_000_000
"""For one file's analyses and scenarios."""

TESTS_SUFFIX = "_tests"


@frozen
class Request:
    """What the caller asks for. With `playouts` None, there are as many as are quick to play."""

    players: int | None = None
    settings: tuple[tree.Set, ...] = ()
    variants: tuple[Source, ...] = ()
    seed: int = 0
    playouts: int | None = None
    coverage: bool = False
    runs_scenarios: bool = True


@frozen
class Outcome:
    """A scenario is skipped if its game has mistakes."""

    title: str
    file: str
    status: Literal["passed", "failed", "skipped"]
    problems: tuple[Problem, ...] = ()


@define
class Result:
    """What is reached, in `marks` and `lines`, is of the file's own text, or of the text that it tests."""

    depth: int = 0
    files: list[str] = Factory(list)
    errors: list[Problem] = Factory(list)
    doubts: list[Lint] = Factory(list)
    marks: set[Mark] = Factory(set)
    outcomes: list[Outcome] = Factory(list)
    lines: Lines = Factory(dict)
    games: int = 0
    cut_short: bool = False


def problems_of(results: Sequence[Result]) -> list[Problem]:
    """Each once. What a game shows by itself is not blamed on its variants."""
    marks = set[Mark]().union(*(result.marks for result in results))
    results = sorted(results, key=lambda result: result.depth)
    doubts = (doubt.problem for result in results for doubt in result.doubts if doubt.unless not in marks)
    return merged([*(problem for result in results for problem in result.errors), *doubts])


def static_problems(source: Source, read: Read) -> list[Problem]:
    """The errors and warnings that show without playing, at every player count and option, in scenarios too."""
    return problems_of([examine(source, read, Request(playouts=0, runs_scenarios=False))])


def examine(source: Source, read: Read, request: Request) -> Result:
    """Raises `SettingsError` if the request does not suit the game."""
    rules = read_rules(source, read)
    if not rules.layers:
        return Result(files=[source.name], errors=list(rules.problems))
    examination = _Examination(rules, read, request)
    try:
        examination.run()
    except Exhausted:
        message = f"checking this file takes too much work: more than {MAX_WORK:,} operations"
        hint = "that is for all its player counts, options and scenarios together"
        examination.result.errors.append(Problem("too-much-work", message, rules.layers[-1].header.span, hint))
    return examination.finish()


def _without_tests(rules: Rules) -> Rules:
    """The game alone, so that a mistake in a scenario stops neither the others nor the random games."""
    layers = tuple(layer for layer in rules.layers if layer.header.role != "tests")
    files = {source.name for layer in rules.layers if layer not in layers for source in layer.sources}
    scenarios = [each for layer in layers for each in layer.declarations if isinstance(each, tree.Scenario)]
    problems = (each for each in rules.problems if each.file not in files)
    return Rules(layers, tuple(each for each in problems if not any(is_within(each, other) for other in scenarios)))


class _Examination:
    def __init__(self, rules: Rules, read: Read, request: Request) -> None:
        self.request = request
        self.own = rules.layers[-1]
        self.is_tests = self.own.header.role == "tests"
        self.result = Result(len(rules.layers), [self.own.sources[0].name], list(rules.problems))
        self.budget = Budget(MAX_WORK)
        self.marks: set[Mark] = set()
        self.doubts: list[Lint] = []
        self.written = self.asked = Builds(_without_tests(rules), self.budget)
        self.subject = self.written.rules.layers[-1]
        if request.variants:
            varied = read_rules(self.own.sources[0], read, request.variants)
            self.result.errors += varied.problems
            if varied.layers:
                self.asked = Builds(_without_tests(varied), self.budget)
        self.layers = [self.own, *self._tests_beside(read)]
        self.scenarios = [
            each for layer in self.layers for each in layer.declarations if isinstance(each, tree.Scenario)
        ]

    def run(self) -> None:
        unread = list(self.result.errors)
        trials = self._analyse()
        self._run_scenarios(unread)
        if self.request.coverage:
            self._measure_coverage()
        if self.is_tests:
            return
        whole = self.asked is self.written and not self.request.settings
        if trials and whole and not unread:
            self.doubts += unused(self.own)
        if trials and whole and (problem := no_change(self.asked, trials)):
            self.doubts.append(Lint(problem))
        if trials and self.request.playouts != 0:
            self._play(trials, whole and {trial.players for trial in trials} == set(self.asked.counts))

    def finish(self) -> Result:
        result, files = self.result, {source.name for source in self.subject.sources}
        marks = self.marks | self.written.trail.marks()
        result.marks = {(file, start, fact) for file, start, fact in marks if file in files or fact == "used"}
        unrun = self.scenarios[len(result.outcomes) :]
        result.outcomes += [Outcome(each.title, each.span.file, "skipped") for each in unrun]
        allowances = [Allowances(layer) for layer in dict.fromkeys([*self.asked.rules.layers, *self.layers])]
        result.doubts = [doubt for doubt in self.doubts if not any(each.allow(doubt.problem) for each in allowances)]
        result.doubts += [Lint(problem) for layer in self.layers for problem in Allowances(layer).problems]
        return result

    def _tests_beside(self, read: Read) -> Iterator[Layer]:
        """`name_tests.rules`, if it tests this file."""
        own = self.own.sources[0]
        if self.is_tests:
            return
        try:
            source = read(f"{PurePath(own.name).stem}{TESTS_SUFFIX}.rules", "include", own)
        except (Unreadable, RulesError):
            return
        if source in self.own.sources:
            return
        tests = read_rules(source, read)
        if not tests.layers or (
            tests.layers[-1].header.role == "tests" and tests.layers[-2].sources[0].name == own.name
        ):
            self.result.files.append(source.name)
            self.result.errors += tests.problems
            yield from tests.layers[-1:]

    def _counts(self) -> Sequence[int]:
        counts, players = self.asked.counts, self.request.players
        if players is not None and players not in counts:
            allowed = f"{counts[0]} to " * (len(counts) > 1) + counted(counts[-1], "player")
            raise wrong_call(f"{self.subject.header.title} is for {allowed}, not {players}")
        return counts if players is None else [players]

    def _analyse(self) -> list[Trial]:
        """Gives the trials that can be played."""
        counts = self._counts()
        findings, playable = Findings(counts), []
        queue: list[Iterator[Trial]] = [(Trial(players, self.request.settings) for players in counts)]
        try:
            for trial in chain.from_iterable(queue):  # It grows on the way.
                analysis = self.asked[trial].analysis
                if not trial.option and analysis.problems and all(each.file == SETTING for each in analysis.problems):
                    raise SettingsError(analysis.problems)
                for problem in analysis.problems:
                    findings.add(problem, trial)
                self.marks.update(uses(analysis.references))
                if analysis.graph:
                    playable.append(trial)
                    self.marks.update(switches(analysis))
                    if not self.is_tests:
                        self.doubts += map(Lint, public_secrets(analysis.graph))
                        if not trial.option and trial.players in (counts[0], counts[-1]):
                            queue.append(option_trials(trial, analysis.graph.options))
        finally:
            self.result.errors += findings.problems()
        return playable

    def _scenario_runner(self, simplify: bool) -> Scenarios:
        """A file's own scenarios run as written. Only a file of tests is there to be run against other settings."""
        builds = self.asked if self.is_tests else self.written
        builds = builds if simplify else Builds(builds.rules, self.budget, simplify=False)
        return Scenarios(builds, self.request.settings if self.is_tests else ())

    def _run_scenarios(self, unread: list[Problem]) -> None:
        """`unread` are the syntax errors."""
        runner = self._scenario_runner(simplify=True)
        known = {key(problem) for problem in self.result.errors}
        for scenario in self.scenarios:
            script = runner.compile(scenario)
            self.marks.update(uses(script.references))
            problems = [problem for problem in unread if is_within(problem, scenario)]
            runs = script.build and self.request.runs_scenarios and not problems
            problems += [problem for problem in script.problems if key(problem) not in known]
            if runs and (failure := runner.run(script)):
                problems.append(failure)
            self.result.errors += problems
            status: Literal["passed", "failed", "skipped"] = "passed" if script.is_whole else "skipped"
            status = "failed" if problems else status
            self.result.outcomes.append(Outcome(scenario.title, scenario.span.file, status, tuple(problems)))

    def _measure_coverage(self) -> None:
        """The scenarios run again, on a graph in which every rule is still called as written."""
        runner = self._scenario_runner(simplify=False)
        analysis = runner.builds[Trial(runner.builds.counts[0])].analysis
        if analysis.graph:
            for script in map(runner.compile, self.scenarios):
                if script.build:
                    runner.run(script, inspecting=False)
            self.result.lines = reached_lines(self.subject, analysis, runner.builds.trail.marks())

    def _play(self, trials: list[Trial], whole: bool) -> None:
        """Only if the `whole` game is played, and to the end, does it mean anything that a branch is not reached."""
        from rulewright.check.playouts import Playouts  # Only games need jsonschema, which is slow to import.

        request, result = self.request, self.result
        playouts = Playouts(
            self.asked, trials, request.playouts, request.seed, [each.name for each in request.variants]
        )
        playouts.play()
        allowances = Allowances(self.own)

        def doubts() -> list[Lint]:
            self.marks |= self.asked.trail.marks()
            return [doubt for doubt in unreached(self.own, self.marks) if not allowances.allow(doubt.problem)]

        result.cut_short = playouts.skipped or bool(playouts.endings["cut"])
        if whole and not result.errors and not result.cut_short:
            playouts.search(lambda: bool(doubts()))
            self.doubts += [] if playouts.errors else doubts()
        result.games = playouts.played
        result.errors += playouts.errors.problems()
        self.doubts += map(Lint, playouts.warnings.problems())
