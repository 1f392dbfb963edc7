"""The random numbers of native code: the wyrand generator, seeded through the finaliser of SplitMix64."""

from rulewright.native.control import Control
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.ir.words import Word

_GAMMA = 0x9E3779B97F4A7C15


def _mixed(word: Word) -> Word:
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9
    word = (word ^ word >> 27) * 0x94D049BB133111EB
    return word ^ word >> 31


def _scaled(bits: Word, limit: Num) -> Num:
    return (bits.resized(128) * Word.bits_of(limit).resized(128) >> 64).number(0, limit.high - 1)


def roll(seed: Word, step: Num, sides: Num) -> Num:
    """What `roll` in `interpreter/rng.py` gives, so that a match's seed means the same on both executors."""
    return _scaled(_mixed(_mixed(seed) + (Word.bits_of(step) + 1) * _GAMMA), sides)


def seed(code: FunctionBuilder, word: Word) -> None:
    """Seeds the generator. It mixes the seed first, so that consecutive seeds start far apart."""
    _advance(code, _mixed(word + _GAMMA))


def _advance(code: FunctionBuilder, state: Word) -> None:
    """Makes the next number. That is one draw ahead, so that a branch on it does not wait for the multiplication."""
    product = state.resized(128) * (state ^ 0x8BB84B93962EACC9).resized(128)
    code.control(Control.RANDOM).set_word((product ^ product >> 64).resized(64))
    code.control(Control.GENERATOR).set_word(state + 0x2D358DCCAA6C78A5)


def below(limit: Num) -> Num:
    """A number from 0 up to a positive limit. The chances differ by at most one part in 2**64 / limit."""
    code = limit.code
    if limit.high <= 1:
        return code.num(0)
    bits = code.control(Control.RANDOM).word()
    _advance(code, code.control(Control.GENERATOR).word())
    if limit.high == 2 and limit.constant is None:  # The same number, but a branch on it need not wait for the limit.
        number = MutableNum(code.num(0), 0, 1)
        with code.when(limit.eq(2)):
            number.set((bits >> 63).number(0, 1))
        return number.get()
    return _scaled(bits, limit)


def seed_once(code: FunctionBuilder) -> None:
    """Takes the seed that Python has given, unless this call only goes on after yielding."""
    with code.when(~code.control(Control.SEEDED).number()):
        seed(code, code.control(Control.GENERATOR).word())
        code.control(Control.SEEDED).set_number(1)
