"""The rules that playing alone never evaluates."""

from rulewright.graph.values import axis_keys
from rulewright.interpreter import Position
from rulewright.runtime.work import MeteredMachine


def inspect(machine: MeteredMachine, position: Position) -> None:
    """Evaluates what views, bots and reports will: each `seen by`, the `guide`, and at the end the measures.

    Raises `EvalError`.
    """
    if position.at_chance:
        return
    graph = machine.graph
    for field in (secret.field for secret in graph.secrets):
        for key in axis_keys(field.axes[0]) if field.axes else [None]:
            machine.budget.spent += 20
            machine.viewers(position.state, field, key)
    for rule in graph.measures if position.over else graph.guide:
        for arguments in [(seat,) for seat in machine.seats] if rule.parameters else [()]:
            machine.charge()
            machine.evaluator.call(rule, position.state, *arguments)
    machine.charge()
