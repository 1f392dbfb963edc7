"""How long a game's rollouts are and what they cost, as a few random games tell."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from rulewright.runtime.simulator import Simulator
from rulewright.runtime.work import NANOSECOND

_PROBES = {"native": 64, "interpreter": 2}
_LONG_GAME = 300
"""A rollout that would take more decisions than this says little about where it began."""
_MAX_DECISIONS = 1_000
TRUNCATED_DECISIONS = 32


class Profile(NamedTuple):
    """The decisions after which a rollout is cut short, and what one costs on a nominal core."""

    horizon: int
    rollout_nanoseconds: float


_profiles: WeakKeyDictionary[Simulator, Profile] = WeakKeyDictionary()


def profile_of(simulator: Simulator) -> Profile:
    if simulator not in _profiles:
        graph, games = simulator.graph, simulator.games([0], _LONG_GAME)
        if not games.slow:
            games = simulator.games(range(_PROBES[simulator.engine]), _LONG_GAME)
        decisions = max(1, int(games.decisions.sum()))
        length = decisions / len(games.decisions)
        horizon = TRUNCATED_DECISIONS if length > 0.9 * _LONG_GAME and (graph.guide or graph.rank) else _MAX_DECISIONS
        rollout = games.work / NANOSECOND / decisions * min(horizon, length / 2)
        _profiles[simulator] = Profile(horizon, rollout)
    return _profiles[simulator]
