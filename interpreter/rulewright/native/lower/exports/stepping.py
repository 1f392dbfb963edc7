"""The export behind `native/stepper.py`, which does in one call all that a move of a match needs."""

from __future__ import annotations

from collections.abc import Callable

from rulewright.native.control import ASKED_CHANCE, EFFORT_PER_CALL, Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import MutableNum
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import randomness
from rulewright.native.lower.exports.driver import Driver, refuel
from rulewright.native.lower.records import Records

_AMPLE_EFFORT = 2**62  # So that it never yields within a step, which fuel bounds.


def write_step(driver: Driver, proceed: Callable[[FunctionBuilder], None], code: FunctionBuilder) -> None:
    """Takes the given step, if any, then chance steps by the seed's rolls, and lists what is then on offer.

    Its arguments and results follow the state, as `Stepper` packs them. It stops only if it fails or gives up.
    """
    control, records, top = code.control, Records(code, driver.layout), code.label()
    first, second, third, fourth, record = (code.state.at(driver.state_size + NUMBER.size * at) for at in range(5))
    seed, rolled, allowed = first.word(), second.number(), third.number()
    control(Control.GIVEN).set_number(fourth.number())
    control(Control.EFFORT).set_number(_AMPLE_EFFORT)
    records.chosen.copy_from(record, records.size)
    drawn = MutableNum(code.num(0))

    code.place(top)
    given, at_chance = control(Control.GIVEN).number().truth, driver.asked(code).eq(ASKED_CHANCE)
    control(Control.DECISIONS).set_number(given & ~at_chance)
    control(Control.CHANCES).set_number(given & at_chance)
    refuel(code)
    proceed(code)
    code.jump_if(control(Control.STOP).number() >= int(Stop.FAILED), code.stopped)
    code.call(driver.list_offers)
    has_effort = control(Control.EFFORT).add(-(records.offered() >> 4)) > _AMPLE_EFFORT - EFFORT_PER_CALL
    with code.when(driver.asked(code).eq(ASKED_CHANCE) & (drawn.get() < allowed) & has_effort):
        index = _drawn(records, lambda total: randomness.roll(seed, rolled + drawn.get(), total))
        records.chosen.copy_from(records.on_offer(index), records.size)
        control(Control.GIVEN).set_number(1)
        drawn.set(drawn.get() + 1)
        code.jump(top)
    first.set_number(driver.asked(code))
    second.set_number(records.offered())
    third.set_number(drawn.get())


def _drawn(records: Records, roll: Callable[[Num], Num]) -> Num:
    """The index of the outcome that has the copy which is rolled, given the number of copies."""
    code = records.code
    weights, left, found = code.work.at(records.layout.weights), MutableNum(code.num(0)), MutableNum(code.num(0))
    for index in code.count(0, records.offered(), trips=0):
        left.set(left.get() + weights.at(index, NUMBER.size).number())
    left.set(roll(left.get()))
    for index in code.count(0, records.offered(), trips=0):
        left.set(left.get() - weights.at(index, NUMBER.size).number())
        found.set(found.get() + (left.get() >= 0))
    return found.get()
