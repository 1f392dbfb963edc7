"""Random numbers and elementary functions for kernels, which give the same bits on every processor and executor."""

from rulewright.runtime.model import kernel

_MASK = 2**63 - 1
_GAMMA = 0x1E3779B97F4A7C15
_LOG_2 = 0.6931471805599453


def mix(number: int, other: int) -> int:
    """A hash of two numbers, from 0 to 2**63 - 1: the finaliser of SplitMix64, on 63 bits."""
    bits = number * _GAMMA + other + _GAMMA & _MASK
    bits = (bits ^ bits >> 30) * 0x3F58476D1CE4E5B9 & _MASK
    bits = (bits ^ bits >> 27) * 0x14D049BB133111EB & _MASK
    return bits ^ bits >> 31


@kernel
class Rng:
    """A generator of random numbers. Those of neighbouring seeds are unrelated."""

    _state: int

    def __init__(self, seed: int) -> None:
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._state = mix(seed, 0)

    def bits(self) -> int:
        """A number from 0 to 2**63 - 1, such as a seed."""
        self._state = self._state + 1 & _MASK
        return mix(self._state, 0)

    def below(self, limit: int) -> int:
        """A number from 0 up to a positive limit."""
        return (self.bits() >> 21) * limit >> 42 if limit < 2**20 else self.bits() % limit

    def uniform(self) -> float:
        """A number from 0 up to 1."""
        return (self.bits() >> 10) / 2**53

    def by_odds(self, odds: list[float]) -> int:
        """An index, by probabilities that add up to 1."""
        point, last = self.uniform(), 0
        for at, share in enumerate(odds):
            if share > 0:
                point, last = point - share, at
                if point < 0:
                    break
        return last

    def weighted(self, totals: list[int]) -> int:
        """An index, by the running totals of the weights."""
        point, low, high = self.below(totals[-1]), 0, len(totals) - 1
        while low < high:
            middle = (low + high) // 2
            if totals[middle] > point:
                high = middle
            else:
                low = middle + 1
        return low


def log(number: float) -> float:
    """The natural logarithm of a positive number, to some ten digits."""
    halvings = 0
    while number > 1.5:
        number, halvings = number / 2, halvings + 1
    while number < 0.75:
        number, halvings = number * 2, halvings - 1
    ratio, series = (number - 1) / (number + 1), 0.0
    for odd in range(13, 0, -2):
        series = series * ratio * ratio + 1 / odd
    return 2 * ratio * series + halvings * _LOG_2


def exp(power: float) -> float:
    """e to a power, to some nine digits. Powers beyond 40 count as 40."""
    small, series = max(-40.0, min(40.0, power)) / 256, 1.0
    for term in range(8, 0, -1):
        series = 1 + series * small * (1 / term)
    for _ in range(8):
        series *= series
    return series
