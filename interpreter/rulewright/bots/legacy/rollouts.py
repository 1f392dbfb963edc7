"""Rollouts: what a state is worth to each seat, from 0 to 1, by random play from there."""

from collections.abc import Sequence
from random import Random
from statistics import fmean, pstdev
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rulewright.graph.traits import cooperative, has_luck
from rulewright.runtime.simulator import Playouts, Simulator, State
from rulewright.runtime.work import NANOSECOND

Worth = Sequence[float]

_LONG_GAME = 300
"""A playout that would take more decisions than this says little about where it began."""
_MAX_DECISIONS = 1_000
_TRUNCATED_DECISIONS = 32
"""The decisions of a playout that is cut short."""
_LEAF_NANOSECONDS = 20_000
_MOVE_NANOSECONDS = 100
_MAX_PLAYOUTS = 16
_PROBES = 16
_MARGIN_AT_THE_END = 0.25
_MARGIN_MIDWAY = 0.8
"""How much of a playout's worth lies in the margin, and not in who wins or leads."""
_SCALE = 2.0
_EXPLORATION_AT_THE_END = 0.5
_EXPLORATION_MIDWAY = 0.2
"""The more that the worth of a move varies from one try to the next, the more tries it takes to give up on it."""


class RolloutPolicy(NamedTuple):
    """How a game is played out: so many times from each leaf, for at most so many decisions."""

    playouts: int
    decisions: int
    exploration: float
    nanoseconds: float
    """What a leaf costs on a nominal machine, by a count of work and not by a clock."""


_policies: WeakKeyDictionary[Simulator, RolloutPolicy] = WeakKeyDictionary()


def rollout_policy(simulator: Simulator) -> RolloutPolicy:
    if simulator not in _policies:
        _policies[simulator] = _policy_for(simulator)
    return _policies[simulator]


def _policy_for(simulator: Simulator) -> RolloutPolicy:
    graph, native = simulator.graph, simulator.engine == "native"
    games = simulator.games(range(_PROBES if native else 2), _LONG_GAME)
    decisions = max(1, int(games.decisions.sum()))
    length = decisions / len(games.decisions)
    each = games.work / NANOSECOND / decisions
    limit = _MAX_DECISIONS
    if length > 0.9 * _LONG_GAME and (graph.guide or graph.rank):
        limit = _TRUNCATED_DECISIONS
    cost = each * min(limit, length / 2) + 200
    playouts = max(1, min(_MAX_PLAYOUTS, int(_LEAF_NANOSECONDS / cost)))
    steadiness = 1 if has_luck(graph) else playouts**0.25
    exploration = _EXPLORATION_MIDWAY if limit == _TRUNCATED_DECISIONS else _EXPLORATION_AT_THE_END / steadiness
    return RolloutPolicy(playouts, limit, exploration, playouts * cost + _MOVE_NANOSECONDS * _width(simulator))


def _width(simulator: Simulator) -> float:
    """How many moves or outcomes a step usually has."""
    steps, states = simulator.record(0, _LONG_GAME).steps[:_LONG_GAME], list[State]()
    for at in range(len(steps)):
        states.append(simulator.after(states[-1], steps[at - 1 : at]) if at else simulator.start())
    return fmean([len(simulator.moves(state)) for state in states] or [0])


class RolloutEvaluator:
    """Values states by rollouts. Margins count as well as wins, so that a bot far ahead or behind goes on trying.

    A game's numbers may be of any size, so margins are measured against those of some playouts from `states`.
    """

    def __init__(self, simulator: Simulator, states: Sequence[State], random: Random) -> None:
        graph = simulator.graph
        self._simulator, self._random, self._policy = simulator, random, rollout_policy(simulator)
        self._together, self._players = cooperative(graph), graph.players
        self._ranked, self._guided = bool(graph.rank), bool(graph.guide or graph.rank)
        self.exploration = self._policy.exploration
        self._draw = 0.0 if self._together else 1 / graph.players
        self.failure: Worth = [0.0] * graph.players
        """Where the rules fail, nobody wants to go."""
        probes = [self._play(states[at % len(states)], 1) for at in range(_PROBES if self._guided else 0)]
        finished = [probe.scores for probe in probes if not probe.unfinished and not probe.errors]
        self._final = self._gauge(finished)
        self._midway = self._gauge([probe.values for probe in probes if probe.unfinished])

    def sure_winner(self, state: State) -> Sequence[bool]:
        """For each seat, whether a finished game could not have gone better for it, but for the margin."""
        won = self._simulator.result(state).won
        best = not self._ranked if self._together else sum(won) == 1
        return [best and each for each in won]

    def worth(self, state: State) -> Worth:
        count = self._policy.playouts
        played = self._play(state, count)
        sound, cut = count - played.errors, played.unfinished
        if not sound:
            return self.failure
        shared, draws = self._players if self._together else 1, played.draws * self._draw
        wins = [(won * shared + draws) / count for won in played.wins]
        if not cut:
            if not self._ranked:
                return wins
            weight, margins = _MARGIN_AT_THE_END, self._margins(played.scores, sound, self._final)
        elif not self._guided:
            return [won + cut / count / 2 for won in wins] if self._together else wins
        else:
            weight, margins = _MARGIN_MIDWAY * cut / sound, self._margins(played.values, sound, self._midway)
            if self._together:  # Each leads, which says only that they have not lost yet.
                wins = [sum(wins) / self._players - cut / count / 2] * self._players
        return [won + weight * (margin * sound / count - won) for won, margin in zip(wins, margins, strict=True)]

    def _play(self, state: State, count: int) -> Playouts:
        return self._simulator.playouts(state, count, self._random.getrandbits(64), self._policy.decisions)

    def _leads(self, totals: Sequence[float], count: int = 1) -> list[float]:
        """How far each seat is ahead of the best of the others; or how well they do together."""
        if self._together:
            return [sum(totals) / count] * self._players
        second, best = sorted(totals)[-2:]
        return [(total - (second if total == best else best)) / count for total in totals]

    def _gauge(self, samples: list[Sequence[float]]) -> list[tuple[float, float]]:
        """For each seat, the usual lead and how much it varies."""
        columns = zip(*map(self._leads, samples or [[0] * self._players]), strict=True)
        return [(fmean(leads), _SCALE * pstdev(leads) or max(1, abs(leads[0]) / 10)) for leads in columns]

    def _margins(self, totals: Sequence[float], count: int, gauge: list[tuple[float, float]]) -> list[float]:
        return [
            0.5 + 0.5 * (lead - usual) / (abs(lead - usual) + scale)
            for lead, (usual, scale) in zip(self._leads(totals, count), gauge, strict=True)
        ]
