"""A scenario that shows an error which a random game found."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from attrs import evolve

from rulewright import syntax
from rulewright.check.builds import Builds, Trial
from rulewright.check.findings import key
from rulewright.check.inspection import inspect
from rulewright.check.scenarios import Scenarios
from rulewright.check.shrinking import Shrinker
from rulewright.diagnostics import Label, Problem, Source
from rulewright.runtime.work import OutOfWork
from rulewright.session.scenarios import Step, write_scenario
from rulewright.syntax import tree

_EXPECTATION = Step("expect", "true")
_SHRINKING_WORK = 12_000_000
_MAX_CHANCE_STEPS = 1_000  # At the end of a scenario, which settles any that are left out.


def reproduced(
    problem: Problem,
    steps: Sequence[Step],
    trial: Trial,
    builds: Builds,
    inspecting: bool,
    variants: Sequence[str],
) -> Problem:
    """The problem with a short scenario that shows it. With `inspecting`, it came of looking at the last position."""
    machine = builds[trial].machine
    with suppress(OutOfWork):
        machine.charge()
    builds.budget.allow(_SHRINKING_WORK)
    last_move = max((at for at, (kind, _) in enumerate(steps) if kind == "play"), default=-1)
    if len(steps) - last_move > _MAX_CHANCE_STEPS and problem.code == "endless-loop":
        steps = steps[: last_move + 1]
    else:
        shrinker = Shrinker(machine, problem, steps, partial(inspect, machine) if inspecting else lambda _: None)
        shrinker.shrink()
        problem, steps = shrinker.problem, shrinker.steps

    settings = [f"players = {trial.players}"] * (trial.players != builds.counts[0])
    settings += [setting.span.text for setting in trial.settings]
    title = f"Line {problem.line} does not fail: {problem.code}"
    text = write_scenario(title, [*steps, _EXPECTATION], settings)
    moves = [step for step in steps if step[0] == "play"]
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


def _failure(text: str, builds: Builds) -> Problem | None:
    file, _ = syntax.parse(Source("scenario", text))
    scenarios = Scenarios(builds)
    with suppress(OutOfWork):
        for scenario in file.declarations:
            if isinstance(scenario, tree.Scenario) and (script := scenarios.compile(scenario)).is_whole:
                return scenarios.run(script)
    return None
