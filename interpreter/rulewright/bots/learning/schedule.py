"""How training changes as it goes. A `stage` runs from 0 to 1, and a game's `length` is in decisions."""

from math import sqrt

from rulewright.bots.learning.ppo import Lesson
from rulewright.bots.learning.rewards import MEASURES
from rulewright.bots.numbers import exp, log

WARM_START = 0.6
"""The stage at which a run begins that has a base's weights."""

_RATE = 0.0015
_FIRST_ENTROPY, _LAST_ENTROPY = 0.04, 0.014
_USUAL_LENGTH, _LENGTH_POWER = 50, 0.65
"""The entropies are for a game of this length. In a longer one, each decision matters less."""
_EVENNESS = 0.04
"""For a whole game."""
_FIRST_LONGEST, _LAST_LONGEST = 800, 2_400
_DECISIONS_PER_ROW_AND_CHOICE, _LEAST_DECISIONS = 4_000, 1_000_000
_RECENT_GAMES, _DECAY = 100, 0.97
_LEAST_SPREAD = 0.5


def lesson(stage: float, length: float) -> Lesson:
    """The rate falls in a line to 0, and the weight of entropy geometrically."""
    power = stage * log(_LAST_ENTROPY / _FIRST_ENTROPY) + _LENGTH_POWER * log(_USUAL_LENGTH / length)
    return Lesson(_RATE * (1 - stage), _FIRST_ENTROPY * exp(power), _EVENNESS / length)


def longest(stage: float) -> int:
    """The decisions after which a game is cut short."""
    return int(_FIRST_LONGEST + stage * (_LAST_LONGEST - _FIRST_LONGEST))


def averaged_from(length: float) -> float:
    """The share of a run after which its weights count in the result. A long game is still being learned till late."""
    return min(0.85, 0.35 + length / 50)


def enough_decisions(rows: int, length: float) -> float:
    """A small game, with so many rows of features in use, is learned sooner than the time allows."""
    return max(_LEAST_DECISIONS, _DECISIONS_PER_ROW_AND_CHOICE * rows * length)


class RecentGames:
    """The running sums of the actors' tallies."""

    def __init__(self) -> None:
        self._sums = [0.0] * (2 + 2 * MEASURES)

    def add(self, tallies: list[list[float]]) -> None:
        kept = _DECAY if self._sums[0] > _RECENT_GAMES else 1
        self._sums = [each * kept for each in self._sums]
        for tally in tallies:
            self._sums = [each + more for each, more in zip(self._sums, tally, strict=True)]

    def __bool__(self) -> bool:
        return self._sums[0] > 0

    @property
    def length(self) -> float:
        return max(1.0, self._sums[1] / self._sums[0])

    def mean(self, measure: int) -> float:
        return self._sums[2 + 2 * measure] / self._sums[0]

    def spread(self, measure: int, centre: float) -> float:
        """The RMS of a measure's distance from some centre."""
        square = self._sums[3 + 2 * measure] / self._sums[0] - 2 * centre * self.mean(measure) + centre * centre
        return max(_LEAST_SPREAD, sqrt(max(square, 0.0)))
