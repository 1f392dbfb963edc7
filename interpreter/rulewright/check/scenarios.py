"""Runs a scenario."""

from rulewright.analysis import Analysis, Rules, Scope, analyse
from rulewright.diagnostics import Problem, RulesError, Span
from rulewright.engine import Machine, Position, refusals
from rulewright.engine.queries import answer
from rulewright.evaluate import Fault
from rulewright.syntax import tree

_SEED = 0


class _Failed(Exception):
    def __init__(self, message: str, span: Span) -> None:
        self.problem = Problem("scenario-failed", message, span)


def run_scenario(rules: Rules, scenario: tree.Scenario) -> list[Problem]:
    analysis = _analysis_for(rules, scenario)
    if analysis.graph is None:
        return list(analysis.problems)
    try:
        _Runner(Machine(analysis.graph), analysis.scope).run(scenario)
    except RulesError as error:
        return error.problems
    except (_Failed, Fault) as failure:
        return [failure.problem]
    return []


def _analysis_for(rules: Rules, scenario: tree.Scenario) -> Analysis:
    players, settings = rules.player_range[0], []
    for setting in scenario.settings:
        match setting:
            case tree.Set(tree.Name("players"), tree.Number(number)):
                players = number
            case _:
                settings.append(setting)
    return analyse(rules, players, settings)


class _Runner:
    def __init__(self, machine: Machine, scope: Scope) -> None:
        self.machine = machine
        self.scope = scope
        self.position: Position = machine.blank()
        self.started = False

    def run(self, scenario: tree.Scenario) -> None:
        machine = self.machine
        for number, step in enumerate(scenario.steps):
            if isinstance(step, tree.Start):
                self.position, self.started = machine.start(self.position, self.scope.start(step.call)), True
                continue
            if not self.started and not isinstance(step, tree.Given):
                self.position, self.started = machine.start(self.position), True
            if self.started and not (isinstance(step, tree.Play) and step.word == "chance"):
                self.position = machine.settle(self.position, _SEED + number)
            self.step(step, _SEED + number)

    def step(self, step: tree.Step, seed: int) -> None:
        machine, position = self.machine, self.position
        match step:
            case tree.Given(body):
                self.position = machine.edit(position, self.scope.statements(body, step.span), seed)
            case tree.Play(_, move):
                if refusal := refusals.why_not(machine, position, move):
                    raise _Failed(f"`{move}` is refused: {refusal.reason}", step.span)
                self.position = machine.play(position, move)
            case tree.Refuse(move, because):
                refusal = refusals.why_not(machine, position, move)
                if refusal is None:
                    raise _Failed(f"`{move}` is legal", step.span)
                if because and because not in refusal.reason:
                    raise _Failed(f"`{move}` is refused for another reason: {refusal.reason}", step.span)
            case tree.Expect(condition):
                query = self.scope.query(condition, in_scenario=True, as_condition=True)
                if not answer(machine, position, query.rule, query.needs):
                    raise _Failed("this does not hold", condition.span)
