"""Compiles and runs scenarios."""

from collections.abc import Sequence
from itertools import product

from attrs import Factory, define, evolve

from rulewright.analysis import Query, Reference, Rules
from rulewright.check.builds import Build, BuildCache, GameSetup
from rulewright.check.expectations import Expectations
from rulewright.check.spelling import SpellChecker
from rulewright.diagnostics import Label, PlayError, Problem, RulesError, Span, player_counts
from rulewright.graph.flow import Routine
from rulewright.graph.values import axis_keys
from rulewright.interpreter import EvalError, Position
from rulewright.runtime import History
from rulewright.runtime.work import MeteredMachine, WorkCounter
from rulewright.syntax import tree

_WORK_PER_CHARACTER = 150  # Of a step, to compile it.


@define
class CompiledScenario:
    """A scenario, compiled. `steps` end before the first that has a mistake; with no `build`, nothing can run."""

    scenario: tree.Scenario
    build: Build | None = None
    steps: list[tuple[tree.Step, Routine | Query | None]] = Factory(list)
    problems: list[Problem] = Factory(list)
    references: list[Reference] = Factory(list)

    @property
    def is_whole(self) -> bool:
        return self.build is not None and len(self.steps) == len(self.scenario.steps)


class ScenarioRunner:
    """The compiler and runner of one game's scenarios. `settings` stand under each scenario's own."""

    def __init__(self, builds: BuildCache, settings: Sequence[tree.Set] = ()) -> None:
        self.builds = builds
        self._settings = tuple(settings)
        self._spelling = SpellChecker(builds)

    def compile(self, scenario: tree.Scenario) -> CompiledScenario:
        compiled = CompiledScenario(scenario, problems=_structure_problems(scenario))
        try:
            build = self.builds[self._setup(scenario)]
        except RulesError as failure:
            compiled.problems += failure.problems
            return compiled
        compiled.problems += build.analysis.problems
        compiled.build = build if build.analysis.graph else None
        misplaced = {problem.span for problem in compiled.problems}
        for number, step in enumerate(scenario.steps):
            self.builds.budget.spent += _WORK_PER_CHARACTER * (step.span.end - step.span.start)
            self.builds.budget.check()
            try:
                code = self._compile_step(step, build)
            except RulesError as error:
                compiled.problems += error.problems
            else:
                if len(compiled.steps) == number and step.span not in misplaced:
                    compiled.steps.append((step, code))
            if isinstance(step, tree.Given | tree.Start | tree.Expect):
                compiled.references += build.analysis.scope.index.references.values()
        return compiled

    def run(self, compiled: CompiledScenario, inspecting: bool = True) -> Problem | None:
        """The problem of the first step that fails, or else of inspecting the last position."""
        assert compiled.build is not None
        runner, title = _StepRunner(compiled.build, self.builds), f'scenario "{compiled.scenario.title}"'
        # A measure, the guide or a `seen by` need only work in positions that a real game can reach.
        inspecting &= not any(isinstance(step, tree.Given | tree.Start) for step in compiled.scenario.steps)
        for number, (step, code) in enumerate(compiled.steps):
            try:
                runner.take(step, code, seed=number)
                if inspecting and step is compiled.scenario.steps[-1]:
                    inspect_position(runner.machine, runner.position)
            except _Failed as failure:
                return evolve(failure.problem, message=f"{title}: {failure.problem.message}")
            except (EvalError, PlayError) as error:
                problem = error.problem
                if is_within(problem, compiled.scenario):
                    return evolve(problem, message=f"{title}: {problem.message}")
                return evolve(problem, related=(*problem.related, Label(step.span.first_line, f"in {title}")))
        return None

    def _setup(self, scenario: tree.Scenario) -> GameSetup:
        counts = self.builds.counts
        setup, seen = GameSetup(counts[0], self._settings), dict[tree.Expression, Span]()
        for setting in scenario.settings:
            if (first := seen.setdefault(setting.target, setting.span)) != setting.span:
                message = f"`{setting.target.span.brief}` is set twice"
                raise RulesError([Problem("duplicate", message, setting.span, related=(Label(first, "first here"),))])
            match setting.target:
                case tree.Name("players"):
                    setup = evolve(setup, players=self._players(setting.value))
                case _:
                    setup = evolve(setup, settings=(*setup.settings, setting))
        return setup

    def _players(self, value: tree.Expression) -> int:
        counts = self.builds.counts
        scope = self.builds[GameSetup(counts[0], self._settings)].analysis.scope
        try:
            players = scope.constant(value)
        finally:
            self.builds.budget.spent += scope.work
        if players not in counts:
            allowed = player_counts(counts[0], counts[-1])
            raise RulesError([Problem("bad-scenario", f"the game is for {allowed}, not {players}", value.span)])
        return players

    def _compile_step(self, step: tree.Step, build: Build) -> Routine | Query | None:
        scope, graph = build.analysis.scope, build.analysis.graph
        if isinstance(step, tree.Broken):
            raise RulesError([])
        if isinstance(step, tree.Given | tree.Start | tree.Expect):
            try:
                if isinstance(step, tree.Expect):
                    return scope.query(step.condition, in_scenario=True, as_condition=True)
                return (
                    scope.start(step.call) if isinstance(step, tree.Start) else scope.statements(step.body, step.span)
                )
            finally:
                self.builds.budget.spent += scope.work
        if graph and (problem := self._spelling.problem(step, graph)):
            raise RulesError([problem])
        return None


def errors_of_last_scenario(rules: Rules) -> list[Problem]:
    """The errors in some rules and in running their last scenario, with no limit on work."""
    problems = list(rules.problems)
    if rules.layers and rules.scenarios:
        runner = ScenarioRunner(BuildCache(rules, WorkCounter()))
        compiled = runner.compile(rules.scenarios[-1])
        problems += compiled.problems
        problems += filter(None, [runner.run(compiled)] if compiled.is_whole else [])
    return [problem for problem in problems if problem.severity == "error"]


def inspect_position(machine: MeteredMachine, position: Position) -> None:
    """Evaluates what views, bots and reports will: each `seen by` and `guide`, and at the end the measures.

    Raises `EvalError`.
    """
    if position.at_chance:
        return
    graph = machine.graph
    for field in (secret.field for secret in graph.secrets):
        keys = axis_keys(field.axes[0]) if field.axes else [None]
        for key in keys:
            machine.budget.spent += 20
            machine.viewers(position.state, field, key)
    rules = graph.measures if position.over else graph.guide_keys
    for rule in rules:
        for arguments in product(machine.seats, repeat=len(rule.parameters)):
            machine.charge()
            machine.evaluator.call(rule, position.state, *arguments)
    machine.charge()


def is_within(problem: Problem, scenario: tree.Scenario) -> bool:
    return problem.file == scenario.span.file and scenario.span.start <= problem.span.start <= scenario.span.end


def _structure_problems(scenario: tree.Scenario) -> list[Problem]:
    problems, first = [], None
    for step in scenario.steps:
        if first and isinstance(step, tree.Start):
            label = Label(first.span.first_line, "it started here")
            hint = "only `with` and `given` may come before `start`"
            problems.append(Problem("misplaced", "the game has already started", step.span, hint, (label,)))
        elif not first and not isinstance(step, tree.Given | tree.Broken):
            first = step
    if not any(isinstance(step, tree.Expect | tree.Refuse | tree.Broken) for step in scenario.steps):
        message = f'scenario "{scenario.title}" expects and refuses nothing, so it tests nothing'
        problems.append(Problem("bad-scenario", message, scenario.span.first_line, "add an `expect` or a `refuse`"))
    return problems


class _Failed(Exception):
    def __init__(self, span: Span, message: str, hint: str | None = None) -> None:
        self.problem = Problem("scenario-failed", message, span, hint)


class _StepRunner:
    """Takes the steps of one scenario, and raises `_Failed` at one that does not go as written."""

    def __init__(self, build: Build, builds: BuildCache) -> None:
        self.machine = build.machine
        self.scope = build.analysis.scope
        self.tracer = builds.tracer
        self.history = History(self.machine, self.machine.blank())
        self.started = False

    @property
    def position(self) -> Position:
        return self.history.position

    def take(self, step: tree.Step, code: Routine | Query | None, seed: int) -> None:
        machine = self.machine
        if not self.started and not isinstance(step, tree.Given):
            self.started = True
            self._reach(History.start(machine, self.position, code if isinstance(code, Routine) else None))
        if isinstance(step, tree.Start):
            return
        if self.started and self.position.at_chance and not (isinstance(step, tree.Play) and step.word == "chance"):
            self._reach(self.history.settle(seed, 0))
        match step, code:
            case tree.Given(), Routine() as statements:
                self._reach(self.history.edited(statements, step.span.text, seed))
            case tree.Play("chance") as outcome, _:
                self._chance(outcome)
            case tree.Play() as move, _:
                self._play(move)
            case tree.Refuse() as refusal, _:
                self._refuse(refusal)
            case tree.Expect(condition), Query() as query:
                expectations = Expectations(self.scope, machine, self.position)
                if not expectations.answer(query):
                    raise _Failed(*expectations.explain(condition))

    def _reach(self, history: History) -> None:
        self.history = history
        self.tracer.offer(history.position)

    def _why_not(self, move: str) -> str | None:
        self.machine.charge()
        return self.history.why_not(move)

    def _chance(self, step: tree.Play) -> None:
        outcome, seat = _tidied(step.move), self.position.seat
        if not self.position.at_chance:
            instead = f"p{seat} is to decide" if seat else "the game is over"
            hint = "any other step settles the chance steps that are pending" if seat else None
            raise _Failed(step.span, f"chance is to give `{outcome}`, but {instead}", hint)
        if reason := self._why_not(outcome):
            raise _Failed(step.span, f"`{outcome}` cannot come up: {reason}")
        self._reach(self.history.play(outcome))

    def _play(self, step: tree.Play) -> None:
        move, seat = self.history.in_full(_tidied(step.move)), self.position.seat
        if reason := self._why_not(move):
            raise _Failed(step.span, f"{f'p{seat} ' if seat else ''}cannot play `{move}`: {reason}")
        self.tracer.choose(self.position, move)
        self._reach(self.history.play(move))

    def _refuse(self, step: tree.Refuse) -> None:
        move = _tidied(step.move)
        reason = self._why_not(move)
        if reason is None:
            raise _Failed(step.span, f"`{move}` should be refused, but p{self.position.seat} may play it")
        if step.because and step.because not in reason:
            raise _Failed(
                step.span, f'`{move}` should be refused because "{step.because}", but the reason is: {reason}'
            )


def _tidied(move: str) -> str:
    return " ".join(move.split())
