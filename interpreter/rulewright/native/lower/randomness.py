"""The random numbers of native code: the wyrand generator, seeded through the finaliser of SplitMix64."""

from rulewright.native.control import Control
from rulewright.native.ir.code import Code
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word


def seed(code: Code, word: Word) -> None:
    """Mixes the seed first, so that consecutive seeds start far apart."""
    word += 0x9E3779B97F4A7C15
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9
    word = (word ^ word >> 27) * 0x94D049BB133111EB
    code.control(Control.RANDOM).set_word(word ^ word >> 31)


def below(limit: Num) -> Num:
    """A number from 0 up to a positive limit. The chances differ by at most one part in 2**64 / limit."""
    code = limit.code
    if limit.high <= 1:
        return code.num(0)
    state = code.control(Control.RANDOM).word() + 0x2D358DCCAA6C78A5
    code.control(Control.RANDOM).set_word(state)
    product = state.resized(128) * (state ^ 0x8BB84B93962EACC9).resized(128)
    bits = (product ^ product >> 64).resized(64)
    return (bits.resized(128) * Word.bits_of(limit).resized(128) >> 64).number(0, limit.high - 1)
