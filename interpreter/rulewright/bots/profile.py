"""What sort of game it is, as far as its graph and a few random games tell: who plays with whom, and at what cost."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

from rulewright.graph.traits import cooperative, names_winners
from rulewright.runtime.model import kernel
from rulewright.runtime.simulator import Games, KernelRuntime, Simulator, Status
from rulewright.runtime.work import NANOSECOND

_PROBES = {"native": 64, "interpreter": 2}
_LONG_GAME = 300
"""A rollout that would take more decisions than this says little about where it began."""
_MAX_DECISIONS = 1_000
TRUNCATED_DECISIONS = 32
_MIN_DECISIVE_GAMES = 8


@kernel
class Sides:
    """Who wins with whom. `team` numbers each seat's side from 0, and with one side the game is co-operative."""

    team: list[int]
    count: int
    ranked: bool
    """Whether the game has a `rank`."""
    can_lose: bool
    """False where one side plays for a score, and `rank` lets it win however that turns out."""

    def __init__(self, team: list[int], count: int, ranked: bool, can_lose: bool) -> None:
        self.team, self.count, self.ranked, self.can_lose = team, count, ranked, can_lose

    def winning(self, won: list[int], first: int) -> int:
        """How many sides have a winner. Each seat's flag stands in `won`, from `first` on."""
        count = 0
        for seat, team in enumerate(self.team):
            if won[first + seat]:
                count += not any(won[first + other] and self.team[other] == team for other in range(seat))
        return count

    def lead(self, seat: int, values: list[int], first: int, stride: int) -> float:
        """The mean value of a seat's side, less that of the best other side if there is one."""
        own, best = 0.0, float(-(2**62)) if self.count > 1 else 0.0
        for team in range(self.count):
            total = members = 0
            for other, side in enumerate(self.team):
                if side == team:
                    total, members = total + values[first + other * stride], members + 1
            if team == self.team[seat]:
                own = total / members
            else:
                best = max(best, total / members)
        return own - best


class Profile(NamedTuple):
    """A game's sides, the decisions after which a rollout is cut short, and what one costs on a nominal core."""

    teams: list[int]
    ranked: bool
    can_lose: bool
    horizon: int
    rollout_nanoseconds: float

    def sides(self, kernels: KernelRuntime) -> Sides:
        return kernels.new(Sides, self.teams, max(self.teams) + 1, self.ranked, self.can_lose)


_profiles: WeakKeyDictionary[Simulator, Profile] = WeakKeyDictionary()


def profile_of(simulator: Simulator) -> Profile:
    if simulator not in _profiles:
        graph, games = simulator.graph, simulator.games([0], _LONG_GAME)
        if not games.slow:
            games = simulator.games(range(_PROBES[simulator.engine]), _LONG_GAME)
        decisions = max(1, int(games.decisions.sum()))
        length = decisions / len(games.decisions)
        horizon = TRUNCATED_DECISIONS if length > 0.9 * _LONG_GAME and (graph.guide or graph.rank) else _MAX_DECISIONS
        teams = [0] * graph.players if cooperative(graph) else _teams(simulator, games)
        can_lose = max(teams) > 0 or not graph.rank or names_winners(graph)
        rollout = games.work / NANOSECOND / decisions * min(horizon, length / 2)
        _profiles[simulator] = Profile(teams, bool(graph.rank), can_lose, horizon, rollout)
    return _profiles[simulator]


def _teams(simulator: Simulator, games: Games) -> list[int]:
    """Each seat's side. Partners are seats that have won and lost together in every one of many random games."""
    seats = range(simulator.graph.players)
    if len(seats) > 2 and not games.slow and (games.status == Status.UNFINISHED).any() and simulator.engine == "native":
        games = simulator.games(range(_PROBES["native"]), 10 * _LONG_GAME)
    won = games.won[games.won.any(axis=1) & ~games.won.all(axis=1)]
    if len(won) < _MIN_DECISIVE_GAMES:
        return list(seats)
    records = [won[:, seat].tobytes() if won[:, seat].any() else seat for seat in seats]
    return [list(dict.fromkeys(records)).index(record) for record in records]
