"""What a game is worth to a seat in training, and a guess at that from the rules alone.

    reward    = w * the lead in score + (1 - w) * the share of the win
    potential = the lead in the first keys of `guide`, or else of `rank`, weighed 4 to 2 to 1

A lead is a side's mean less the others' mean, and with one side, the number itself. Each is measured in its usual size
at the end of a game, and so is the share. The critic learns only what the potential misses, which is the same as
shaping the rewards by it: Wiewiora, "Potential-Based Shaping and Q-Value Initialization are Equivalent" (2003).
"""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from rulewright.bots.lines import Guide, Line
from rulewright.bots.sides import Sides, can_lose
from rulewright.graph.game import Graph
from rulewright.graph.traits import names_winners
from rulewright.runtime.features import Observer
from rulewright.runtime.model import OVER, Floats, ForwardModel, kernel

MEASURES = 4
"""The score, and three keys."""
_MOST_LEAD = 4.0
_SCORE_WEIGHT, _SCORE_WEIGHT_IN_A_RACE = 0.8, 0.3
"""Scores tell a learner more than who won. But where `win` decides, the widest lead is not the surest."""


class Aim(NamedTuple):
    """What a game's rewards are made from. `scales` has the usual value and spread of each of the `MEASURES`."""

    score_weight: float
    guide: Guide
    has_guide: bool
    scales: Floats

    @staticmethod
    def of(graph: Graph, scales: Floats) -> Aim:
        weight = 1.0 if not can_lose(graph) else _SCORE_WEIGHT_IN_A_RACE if names_winners(graph) else _SCORE_WEIGHT
        return Aim(weight * bool(graph.rank), Guide(0, len(graph.guides[0])), bool(graph.guide), scales)


@kernel
class Rewards:
    """Judges the state of a line. `leads` has each of the `MEASURES` for each seat, as they last were."""

    leads: list[float]
    _model: ForwardModel
    _sides: Sides
    _aim: Aim

    def __init__(self, model: ForwardModel, sides: Sides, aim: Aim) -> None:
        self._model, self._sides, self._aim, self.leads = model, sides, aim, [0.0] * (MEASURES * model.players)

    def judge(self, line: Line, observer: Observer, values: list[float]) -> None:
        """Fills in each seat's reward at the end, or else its potential. The observer has just seen the whole state."""
        self._sides.read(line)
        self._potentials(line, observer, values)
        if line.state.asked != OVER:
            return
        sides, results, weight = self._sides, line.state.results(), self._aim.score_weight
        self._set_leads(0, [result.score for result in results], 0, 1)
        shares, even = sides.shares(results), 1 / max(sides.count, 2)
        for seat, side in enumerate(sides.side):
            lead = max(-_MOST_LEAD, min(_MOST_LEAD, self._scaled(0, seat)))
            values[seat] = weight * lead + (1 - weight) * (shares[side] - even) / sqrt(even * (1 - even))

    @property
    def reach(self) -> float:
        """How far from 0 most rewards lie."""
        weight = self._aim.score_weight
        return 2.5 * weight + (1 - weight) * sqrt(max(self._sides.count - 1, 1))

    def _potentials(self, line: Line, observer: Observer, values: list[float]) -> None:
        guide, count = self._aim.guide, min(self._aim.guide.keys, MEASURES - 1)
        keys = [0] * (guide.keys * len(values))
        if not observer.add_keys(keys) and self._aim.has_guide:  # A `rank` may have no value until the end.
            line.keys(guide)  # This reports the error.
        for seat in range(len(values)):
            values[seat] = 0.0
        for key in range(count):
            self._set_leads(1 + key, keys, key, guide.keys)
            for seat in range(len(values)):
                values[seat] += self._scaled(1 + key, seat) * (1 << count - key - 1) / ((1 << count) - 1)

    def _set_leads(self, measure: int, keys: list[int], key: int, width: int) -> None:
        sides, players = self._sides, self._model.players
        total = sum(keys[seat * width + key] for seat in range(players))
        for seat, side in enumerate(sides.side):
            own = sum(keys[other * width + key] for other in range(players) if sides.side[other] == side)
            size = sides.sizes[side]
            self.leads[measure * players + seat] = own / size - (total - own) / max(players - size, 1)

    def _scaled(self, measure: int, seat: int) -> float:
        scales = self._aim.scales
        return (self.leads[measure * self._model.players + seat] - scales[2 * measure]) / scales[2 * measure + 1]
