"""Shrinks a random game that failed to a short scenario that shows the same error."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import define, evolve

from rulewright import syntax
from rulewright.check.builds import BuildCache, GameSetup
from rulewright.check.findings import key
from rulewright.check.scenarios import ScenarioRunner, inspect_position
from rulewright.diagnostics import Label, PlayError, Problem, Source
from rulewright.interpreter import EvalError
from rulewright.runtime import History
from rulewright.runtime.work import MeteredMachine, OutOfWork
from rulewright.session.scenarios import Step, next_step, write_scenario
from rulewright.syntax import tree

_EXPECTATION = Step("expect", "true")
_SHRINKING_WORK = 12_000_000
_MAX_CHANCE_STEPS = 1_000  # At the end of a scenario, which settles any that are left out.
_TRIED_AT_EACH_END = 3  # Of the list of other moves.
_SHORT = 40  # Steps, up to which other moves are tried as well.


def reproduced(
    problem: Problem,
    steps: Sequence[Step],
    setup: GameSetup,
    builds: BuildCache,
    inspecting: bool,
    variants: Sequence[str],
) -> Problem:
    """The problem with a short scenario that shows it. With `inspecting`, it came of looking at the last position."""
    machine = builds[setup].machine
    with suppress(OutOfWork):
        machine.charge()
    builds.budget.allow(_SHRINKING_WORK)
    last_move = max((at for at, step in enumerate(steps) if step.word == "play"), default=-1)
    if len(steps) - last_move > _MAX_CHANCE_STEPS and problem.code == "endless-loop":
        steps = steps[: last_move + 1]
    else:
        shrinker = _Shrinker(machine, problem, list(steps), inspecting)
        shrinker.shrink()
        problem, steps = shrinker.problem, shrinker.steps

    settings = written_settings(setup, builds)
    title = f"Line {problem.line} does not fail: {problem.code}"
    text = write_scenario(title, [*steps, _EXPECTATION], settings)
    moves = [step for step in steps if step.word == "play"]
    if len(moves) < len(steps):
        # The outcomes may not matter.
        builds.budget.allow(_SHRINKING_WORK)
        shorter = write_scenario(title, [*moves, _EXPECTATION], settings)
        if (same := _failure(shorter, builds)) and key(same) == key(problem):
            problem, text = evolve(same, related=problem.related), shorter

    header = builds.rules.layers[-1].header
    advice = f"to {'reach that position' if problem.code == 'bad-state' else 'see it'} again, "
    if variants:
        advice += f"put this in a file of tests, and check that with {' '.join(f'--with {each}' for each in variants)}:"
    else:
        advice += f"add this to {header.span.file}:"
    if header.role == "variant" and all(source.name != problem.file for source in builds.rules.layers[-1].sources):
        problem = evolve(problem, related=(*problem.related, Label(header.span, "while playing this variant")))
    return evolve(problem, notes=(*problem.notes, advice, text))


def written_settings(setup: GameSetup, builds: BuildCache) -> list[str]:
    """A setup, as a scenario's `with` has it."""
    players = [f"players = {setup.players}"] * (setup.players != builds.counts[0])
    return [*players, *(setting.span.text for setting in setup.settings)]


def _failure(text: str, builds: BuildCache) -> Problem | None:
    file, _ = syntax.parse(Source("scenario", text))
    scenarios = ScenarioRunner(builds)
    with suppress(OutOfWork):
        for scenario in file.declarations:
            if isinstance(scenario, tree.Scenario) and (compiled := scenarios.compile(scenario)).is_whole:
                return scenarios.run(compiled)
    return None


@define
class _Shrinker:
    """Shortens a failing game. With `inspecting`, the error comes of `inspect_position` and not of a step."""

    machine: MeteredMachine
    problem: Problem
    steps: list[Step]
    inspecting: bool

    def shrink(self) -> None:
        """Shrinks until nothing helps, or the budget is spent. `problem` then tells the values that `steps` lead to."""
        with suppress(OutOfWork):
            while self.steps:
                before = len(self.steps)
                for size in _sizes(before):
                    self._cut(size)
                if len(self.steps) == before and not self._swap():
                    return

    def _cut(self, size: int) -> None:
        """Tries leaving out each stretch of this size."""
        history = History.start(self.machine)
        while (at := history.depth) < len(self.steps):
            if self._try(history, self.steps[at + size :]):
                continue
            stride = size if size > _SHORT // 4 else 1
            if at + stride >= len(self.steps):
                break
            history = history.replay(step.text for step in self.steps[at : at + stride])

    def _swap(self) -> bool:
        """Tries another move or outcome in each place, as a higher roll may get there sooner."""
        history = History.start(self.machine)
        if len(self.steps) > _SHORT:
            return False
        for at, (word, text) in enumerate(self.steps):
            others = [each for each in history.moves() if each != text]
            for other in dict.fromkeys([*reversed(others[-_TRIED_AT_EACH_END:]), *others[:_TRIED_AT_EACH_END]]):
                if self._try(history, [Step(word, other), *self.steps[at + 1 :]]):
                    return True
            if at + 1 < len(self.steps):
                history = history.play(text)
        return False

    def _try(self, history: History, rest: Sequence[Step]) -> bool:
        """Plays on, skipping what is no longer legal, and keeps the result if it fails alike but sooner."""
        played, offered = self.steps[: history.depth], self.machine.steps
        self.machine.budget.spent += len(self.steps)
        try:
            for step in rest:
                while (
                    history.position.at_chance
                    and step.text not in offered(history.position)
                    and len(played) < len(self.steps)
                ):
                    played.append(Step("chance", next(iter(offered(history.position)))))
                    history = history.play(played[-1].text, branching=True)
                    if step.word == "chance":
                        break
                else:
                    if step.text in offered(history.position) and step == next_step(history, step.text):
                        played.append(step)
                        history = history.play(step.text, branching=True)
                if self.inspecting:
                    inspect_position(self.machine, history.position)
        except (EvalError, PlayError) as error:
            if key(error.problem) == key(self.problem) and len(played) < len(self.steps):
                self.problem, self.steps = error.problem, played
                return True
        return False


def _sizes(steps: int) -> Iterator[int]:
    """Halves, quarters and so on, and then every small size: a round of turns has to go as one."""
    size = steps // 2
    while size > 8:
        yield size
        size //= 2
    yield from range(min(8, steps), 0, -1)
