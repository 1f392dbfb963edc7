"""One game of a run, as a match that can be saved."""

from rulewright.diagnostics import PlayError
from rulewright.lab import RunError
from rulewright.lab.plan import Plan
from rulewright.session.match import Match


def match_of(plan: Plan, number: int) -> tuple[Match, str | None]:
    """The game of a number. If a step made the rules fail, the match stops before it, and that step is given too."""
    steps = list(map(plan.version.simulator.codebook.text, plan.record(number).steps))
    try:
        return Match.from_steps(plan.version.game, steps, plan.seed), None
    except PlayError as error:
        if not error.moves:
            raise RunError(
                f"game {number} cannot be saved, as the rules fail before its first step:\n{error}"
            ) from None
        return Match.from_steps(plan.version.game, error.moves[:-1], plan.seed), error.moves[-1]
