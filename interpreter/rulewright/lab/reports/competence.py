"""What every report says of its bots."""

from __future__ import annotations

from collections.abc import Sequence

from rulewright.diagnostics import counted, series
from rulewright.graph.values import Json
from rulewright.lab.budget import RANDOM
from rulewright.lab.competence import Competence, Skill
from rulewright.lab.statistics import Results
from rulewright.lab.tournament import Pairing


def doubt(competence: Competence) -> str:
    """Why nothing is sure; empty if the play is competent."""
    reasons = []
    if RANDOM in competence.weak:
        reasons.append("`random` does not try to win")
    tried = {each.bot for each in competence.skills if each.against_random.games}
    if weak := [f"`{bot}`" for bot in competence.weak if bot in tried]:
        reasons.append(f"{series(weak)} did not prove better than `random`")
    if untried := [f"`{bot}`" for bot in competence.weak if bot != RANDOM and bot not in tried]:
        reasons.append(f"{series(untried)} could not be tried against `random`")
    if competence.unused:
        unused = series((f"`{name}`" for name in competence.unused), "or", 4)
        reasons.append(f"the bots leave most of the game unused, as they hardly ever take {unused}")
    return f"Nothing below is sure of skilled play: {', and '.join(reasons)}." if reasons else ""


def closing(competence: Competence, panel: Sequence[Sequence[Results]]) -> str:
    """How good the bots were, and how far the findings depend on them; empty if nothing was measured."""
    if not competence.skills:
        return ""
    together = panel[0][0].won_together
    even = "On the same deals, where a tie counts as half, " if together else "Where 50% is even, "
    line = f"{even}{'; '.join(_skill(each, together) for each in competence.skills)}."
    if len(panel) > 1:
        bots = series(", ".join(versions[0].plan.bot_names) for versions in panel)
        return f"{line} Only what {bots} agree on is called sure. People may still play differently."
    if set(panel[0][0].plan.bot_names) <= {"greedy", "random"}:
        return f"{line} A greedy bot looks only one move ahead, so people and stronger bots may play differently."
    return f"{line} People may play differently."


def competence_json(competence: Competence) -> Json:
    return {
        "shown": competence.is_shown,
        "unused": list(competence.unused),
        "bots": [
            {
                "bot": str(each.bot),
                "results": list(map(pairing_json, filter(None, (each.against_random, each.against_more)))),
            }
            for each in competence.skills
        ],
    }


def pairing_json(pairing: Pairing) -> Json:
    return {"opponent": str(pairing.opponent), "games": pairing.games, "share": pairing.share}


def _skill(skill: Skill, together: bool) -> str:
    def result(pairing: Pairing, rival: str) -> str:
        if not pairing.games:
            return f"was too slow to be tried against {rival}"
        games = counted(pairing.games // 2 if together else pairing.games, "game")
        return (
            f"does better than {rival} in {pairing.share:.0%} of {games}"
            if together
            else f"wins {pairing.share:.0%} of {games} against {rival}"
        )

    results = [result(skill.against_random, "`random`")]
    if more := skill.against_more:
        results.append(result(more, f"`{more.opponent}` (with {float(f'{skill.times:.2g}'):g} times the time)"))
    return f"`{skill.bot}` {' and '.join(results)}"
