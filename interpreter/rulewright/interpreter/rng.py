"""Chance's own generator: SplitMix64, indexed by the step, so that a seed and a count are its whole state."""

from collections.abc import Mapping

from rulewright.interpreter.position import Outcome

_MASK = 2**64 - 1
_GAMMA = 0x9E3779B97F4A7C15


def _mix(bits: int) -> int:
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & _MASK
    return bits ^ bits >> 31


def roll(seed: int, step: int, sides: int) -> int:
    """A number below `sides`, for a game's chance step of that number. Saved games depend on it never changing."""
    return _mix((_mix(seed & _MASK) + (step + 1) * _GAMMA) & _MASK) * sides >> 64


def draw(outcomes: Mapping[str, Outcome], seed: int, step: int) -> str:
    """One of a chance step's outcomes, each copy as likely as any other."""
    left = roll(seed, step, sum([outcome.copies for outcome in outcomes.values()]))
    for text, outcome in outcomes.items():
        left -= outcome.copies
        if left < 0:
            return text
    raise AssertionError("a chance step has an outcome")
