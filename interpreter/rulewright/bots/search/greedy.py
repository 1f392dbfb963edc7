"""The bot `greedy`: one-ply search, with the game's own `guide` as its evaluation function.

    value = (outcome, lead by the guide's first key, lead by its second, ...)

Values are compared in that order. The outcome is the side's share of the win, less that of a draw, and 0 until the game
is over. A lead is the side's key, less that of the best other side.
"""

from rulewright.bots.agent import Belief, Ranking
from rulewright.bots.lines import Guide, Line
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.search.one_ply import OnePlyAgent
from rulewright.bots.sides import Sides
from rulewright.runtime.model import OVER, ForwardModel, kernel
from rulewright.runtime.work import Nanoseconds

_PATIENCE = 30
"""Decisions in a row that bring it no value that it has not had before."""
_EXPLORE_RATE = 0.5
_VALUES_REMEMBERED = 256
_FAILURE = -2.0
"""The outcome where the rules fail, which is worse than any loss."""


@kernel
class GreedyAgent(OnePlyAgent):
    """Takes a win, and else the best lead by `guide` or `rank`.

    Two such bots can undo each other's moves for ever, so one that has long got nowhere sometimes plays at random.
    """

    _sides: Sides
    _guide: Guide
    _past_values: list[int]  # a hash table
    _stuck: int

    def __init__(self, model: ForwardModel, sides: Sides, guide: Guide) -> None:
        self._model, self._sides, self._guide = model, sides, guide
        self._past_values, self._stuck = [0] * _VALUES_REMEMBERED, 0

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        allowed, width = ranking.allowed(), 1 + self._guide.keys
        values = self._values(belief, line, len(ranking.banned), width, random)
        self._model.spend(Nanoseconds.GREEDY_MOVE * len(values) * (1 if belief.exact else self.worlds()))
        best = values[allowed[0]]
        for move in allowed:
            if _order(values[move], best, width) > 0:
                best = values[move]
        # Even at random it takes a win, and shuns a loss.
        compared = 1 if self._is_stuck(best) and random.uniform() < _EXPLORE_RATE else width
        good = [move for move in allowed if _order(values[move], best, compared) == 0]
        return good[random.below(len(good))]

    def _judge(self, line: Line, seat: int, value: list[float], weight: int, random: Rng) -> None:
        sides, keys = self._sides, line.keys(self._guide)
        if keys is None:
            value[0] += weight * _FAILURE
            return
        sides.read(line)
        if line.state.asked == OVER and sides.can_lose:
            even = sides.even_share if sides.count > 1 else 0.5
            value[0] += weight * (sides.shares(line.state.results())[sides.side[seat]] - even)
        for key in range(self._guide.keys):
            value[1 + key] += weight * sides.leads(keys, key, self._guide.keys)[sides.side[seat]]

    def _is_stuck(self, value: list[float]) -> bool:
        digest = 0
        for number in value:
            digest = mix(digest, int(number * 64))
        slot = digest % _VALUES_REMEMBERED
        self._stuck = self._stuck + 1 if self._past_values[slot] == digest else 0
        self._past_values[slot] = digest
        return self._stuck > _PATIENCE


def _order(value: list[float], other: list[float], length: int) -> int:
    """1, 0 or -1 as the start of one value is above, equal to or below that of another."""
    for at in range(length):
        if value[at] != other[at]:
            return 1 if value[at] > other[at] else -1
    return 0
