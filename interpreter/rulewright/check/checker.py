"""Checks one file that has a header."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Literal

from attrs import Factory, define, frozen

from rulewright.analysis import SETTING, Analysis, Layer, Read, Rules, Unreadable, read_rules
from rulewright.check.builds import BuildCache, GameSetup, option_setups
from rulewright.check.coverage import Lines, Mark, reached_lines
from rulewright.check.findings import Findings, key, merged
from rulewright.check.lints.leaks import certain_leaks
from rulewright.check.lints.no_change import no_change
from rulewright.check.lints.order import random_draws
from rulewright.check.lints.reach import switches, unreached
from rulewright.check.lints.sheets import repeated_names
from rulewright.check.lints.templates import icon_kinds, template_mistakes
from rulewright.check.lints.unused import Uses, unused
from rulewright.check.scenarios import ScenarioRunner, is_within
from rulewright.check.warnings import Lint, Suppressions
from rulewright.diagnostics import Problem, RulesError, SettingsError, Source, player_counts, wrong_call
from rulewright.runtime.work import OutOfWork, WorkCounter
from rulewright.session.files import is_bundled
from rulewright.sheets.summary import summary
from rulewright.syntax import tree

MAX_WORK = 150_000_000
"""The operations allowed for one file's analyses and scenarios."""

TESTS_SUFFIX = "_tests"

Status = Literal["passed", "failed", "skipped"]


@frozen
class CheckConfig:
    """What the caller asks for. With `playouts` None, there are as many as are quick to play."""

    players: int | None = None
    settings: tuple[tree.Set, ...] = ()
    variants: tuple[Source, ...] = ()
    seed: int = 0
    playouts: int | None = None
    coverage: bool = False
    runs_scenarios: bool = True


@frozen
class ScenarioResult:
    """How one scenario went. It is skipped if its game has errors."""

    title: str
    file: str
    status: Status
    problems: tuple[Problem, ...] = ()


@define
class FileResult:
    """What one file's check found. `marks` and `lines` are of its own text, or of the text that it tests."""

    depth: int = 0
    files: list[str] = Factory(list)
    errors: list[Problem] = Factory(list)
    lints: list[Lint] = Factory(list)
    marks: set[Mark] = Factory(set)
    outcomes: list[ScenarioResult] = Factory(list)
    lines: Lines = Factory(dict)
    games: int = 0
    cut_short: bool = False
    layers: Sequence[Layer] = ()
    analysis: Analysis | None = None
    """Its first, kept only if a problem lies in a bundled game."""
    sheets: list[str] = Factory(list)


def problems_of(results: Sequence[FileResult]) -> list[Problem]:
    """The problems of some files, each once. What a game shows by itself is not blamed on its variants."""
    marks = set[Mark]().union(*(result.marks for result in results))
    results = sorted(results, key=lambda result: result.depth)
    lints = (lint.problem for result in results for lint in result.lints if lint.unless not in marks)
    return merged([*(problem for result in results for problem in result.errors), *lints])


def static_problems(source: Source, read: Read) -> list[Problem]:
    """The errors and warnings that show without playing, at every player count and option, in scenarios too."""
    return problems_of([check_file(source, read, CheckConfig(playouts=0, runs_scenarios=False))])


def check_file(source: Source, read: Read, config: CheckConfig) -> FileResult:
    """Checks a file. Raises `SettingsError` if the config does not suit the game."""
    rules = read_rules(source, read)
    if not rules.layers:
        return FileResult(files=[source.name], errors=list(rules.problems))
    checker = _FileChecker(rules, read, config)
    try:
        checker.run()
    except OutOfWork:
        message = f"checking this file takes too much work: more than {MAX_WORK:,} operations"
        hint = "that is for all its player counts, options and scenarios together"
        checker.result.errors.append(Problem("too-much-work", message, rules.layers[-1].header.span, hint))
    return checker.finish()


def _without_tests(rules: Rules) -> Rules:
    """The game alone, so that a mistake in a scenario stops neither the others nor the random games."""
    layers = tuple(layer for layer in rules.layers if layer.header.role != "tests")
    files = {source.name for layer in rules.layers if layer not in layers for source in layer.sources}
    scenarios = [each for layer in layers for each in layer.declarations if isinstance(each, tree.Scenario)]
    problems = (each for each in rules.problems if each.file not in files)
    return Rules(layers, tuple(each for each in problems if not any(is_within(each, other) for other in scenarios)))


class _FileChecker:
    """Checks a file in stages. `written` builds the game as it is, and `asked` with the `--with` variants."""

    def __init__(self, rules: Rules, read: Read, config: CheckConfig) -> None:
        self.config = config
        self.own = rules.layers[-1]
        self.is_tests = self.own.header.role == "tests"
        self.result = FileResult(len(rules.layers), [self.own.sources[0].name], list(rules.problems))
        self.budget = WorkCounter(MAX_WORK)
        self.marks: set[Mark] = set()
        self.lints: list[Lint] = []
        self.first_analysis: Analysis | None = None
        self.written = self.asked = BuildCache(_without_tests(rules), self.budget)
        self.subject = self.written.rules.layers[-1]
        if config.variants:
            varied = read_rules(self.own.sources[0], read, config.variants)
            self.result.errors += varied.problems
            if varied.layers:
                self.asked = BuildCache(_without_tests(varied), self.budget)
        self.uses = Uses(self.asked.rules.layers)
        self.layers = [self.own, *self._tests_beside(read)]
        self.scenarios = [
            each for layer in self.layers for each in layer.declarations if isinstance(each, tree.Scenario)
        ]

    def run(self) -> None:
        unread = list(self.result.errors)
        setups = self._analyse()
        self._run_scenarios(unread)
        if self.config.coverage:
            self._measure_coverage()
        if self.is_tests or not setups:
            return
        whole = self.asked is self.written and not self.config.settings
        if whole and not unread:
            self._find_unused(setups[0])
        self.lints += repeated_names(self.own)
        for declaration, table in self.own.sheets:
            kind, scope = declaration.name.name, self.asked[setups[0]].analysis.scope
            self.result.sheets.append(summary(table, kind, scope.members_from(kind, table)))
        if whole and (problem := no_change(self.asked, setups)):
            self.lints.append(Lint(problem))
        self.result.errors += template_mistakes(self.asked.rules, setups[0].players, self.asked[setups[0]].analysis)
        if self.config.playouts != 0:
            self._play(setups, whole and {setup.players for setup in setups} == set(self.asked.counts))

    def finish(self) -> FileResult:
        result, files = self.result, {source.name for source in self.subject.sources}
        marks = self.marks | self.uses.marks | self.written.tracer.marks
        result.marks = {(file, start, fact) for file, start, fact in marks if file in files or fact == "used"}
        unrun = self.scenarios[len(result.outcomes) :]
        result.outcomes += [ScenarioResult(each.title, each.span.file, "skipped") for each in unrun]
        result.layers = list(dict.fromkeys([*self.asked.rules.layers, *self.layers]))
        suppressions = [Suppressions(layer) for layer in result.layers]
        result.lints = [lint for lint in self.lints if not any(each.allow(lint.problem) for each in suppressions)]
        result.lints += [Lint(problem) for layer in self.layers for problem in Suppressions(layer).problems]
        problems = (*result.errors, *(lint.problem for lint in result.lints))
        if any(is_bundled(problem.span.source) for problem in problems):
            result.analysis = self.first_analysis
        return result

    def _tests_beside(self, read: Read) -> Iterator[Layer]:
        """The layer of `name_tests.rules`, if that tests this file."""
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
        counts, players = self.asked.counts, self.config.players
        if players is not None and players not in counts:
            allowed = player_counts(counts[0], counts[-1])
            raise wrong_call(f"{self.subject.header.title} is for {allowed}, not {players}")
        return counts if players is None else [players]

    def _analyse(self) -> list[GameSetup]:
        """Analyses every player count and option, and gives the setups that can be played."""
        counts = self._counts()
        findings, playable = Findings(counts), []
        queue: list[Iterator[GameSetup]] = [(GameSetup(players, self.config.settings) for players in counts)]
        try:
            for setup in chain.from_iterable(queue):  # It grows on the way.
                analysis = self.asked[setup].analysis
                if not setup.option and analysis.problems and all(each.file == SETTING for each in analysis.problems):
                    raise SettingsError(analysis.problems)
                for problem in analysis.problems:
                    findings.add(problem, setup)
                self.uses.add(analysis)
                self.first_analysis = self.first_analysis or analysis
                if analysis.graph:
                    playable.append(setup)
                    self.marks.update(switches(analysis))
                    if not self.is_tests:
                        self.lints += map(Lint, [*certain_leaks(analysis.graph), *random_draws(analysis.graph)])
                        if not setup.option and setup.players in (counts[0], counts[-1]):
                            queue.append(option_setups(setup, analysis.graph.options))
        finally:
            self.result.errors += findings.problems()
        return playable

    def _find_unused(self, setup: GameSetup) -> None:
        lints = list(unused(self.own))
        if any(lint.unless not in self.uses.marks for lint in lints):
            # Inlining and folding take uses out of a graph.
            self.uses.add(BuildCache(self.asked.rules, self.budget, simplify=False)[setup].analysis, whole=True)
        if any(lint.unless not in self.uses.marks for lint in lints):
            self.uses.name(icon_kinds(self.asked.rules, setup.players))
        self.lints += lints

    def _scenario_runner(self, simplify: bool) -> ScenarioRunner:
        """A runner for the scenarios: as they are written, or for a file of tests under the caller's settings."""
        builds = self.asked if self.is_tests else self.written
        builds = builds if simplify else BuildCache(builds.rules, self.budget, simplify=False)
        return ScenarioRunner(builds, self.config.settings if self.is_tests else ())

    def _run_scenarios(self, unread: list[Problem]) -> None:
        """Runs the scenarios, but for those with one of the syntax errors in `unread`."""
        runner = self._scenario_runner(simplify=True)
        known = {key(problem) for problem in self.result.errors}
        for scenario in self.scenarios:
            compiled = runner.compile(scenario)
            self.uses.refer(compiled.references)
            problems = [problem for problem in unread if is_within(problem, scenario)]
            runs = compiled.build and self.config.runs_scenarios and not problems
            problems += [problem for problem in compiled.problems if key(problem) not in known]
            if runs and (failure := runner.run(compiled)):
                problems.append(failure)
            self.result.errors += problems
            status: Status = "failed" if problems else "passed" if compiled.is_whole else "skipped"
            self.result.outcomes.append(ScenarioResult(scenario.title, scenario.span.file, status, tuple(problems)))

    def _measure_coverage(self) -> None:
        """Runs the scenarios again, on a graph in which every rule is still called as written."""
        runner = self._scenario_runner(simplify=False)
        analysis = runner.builds[GameSetup(runner.builds.counts[0])].analysis
        if analysis.graph:
            for compiled in map(runner.compile, self.scenarios):
                if compiled.build:
                    runner.run(compiled, inspecting=False)
            self.result.lines = reached_lines(self.subject, analysis, runner.builds.tracer.marks)

    def _play(self, setups: list[GameSetup], whole: bool) -> None:
        """Plays random games. A branch that is not reached counts only if the `whole` game is played, to the end."""
        from rulewright.check.playouts import RandomGames  # Only games need jsonschema, which is slow to import.

        config, result = self.config, self.result
        playouts = RandomGames(
            self.asked, setups, config.playouts, config.seed, [each.name for each in config.variants]
        )
        playouts.play()
        suppressions = Suppressions(self.own)

        def lints() -> list[Lint]:
            self.marks |= self.asked.tracer.marks
            return [lint for lint in unreached(self.own, self.marks) if not suppressions.allow(lint.problem)]

        if whole and not result.errors and not playouts.cut_short:
            dead = playouts.search(lambda: {lint.unless for lint in lints() if lint.unless})
            self.lints += [lint for lint in lints() if lint.unless in dead]
        result.cut_short = playouts.cut_short
        result.games = playouts.played
        result.errors += playouts.errors.problems()
        # A leak that comes with its proof takes the place of the same one without.
        self.lints[:0] = map(Lint, playouts.warnings.problems())
