"""The export that plays many random games."""

from __future__ import annotations

from rulewright.native.control import FULL_FUEL, Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import randomness
from rulewright.native.lower.exports.driver import Driver, refuel

_BYTES_FOR_EFFORT = 1024


def write_games(driver: Driver, code: FunctionBuilder) -> None:
    """Plays a game from the origin for each seed."""
    control, top = code.control, code.label()
    code.place(top)
    game = control(Control.DONE).number()
    with code.when(game >= control(Control.WANTED).number()):
        code.leave()
    with code.when(control(Control.EFFORT).number() <= 0):
        code.stop(Stop.YIELDED)
    with code.when(~control(Control.MIDWAY).number()):
        control(Control.EFFORT).add(-1 - driver.state_size // _BYTES_FOR_EFFORT)
        code.state.copy_from(control(Control.ORIGIN).pointer(), driver.state_size)
        control(Control.DECISIONS).set_number(control(Control.MAX_DECISIONS).number())
        control(Control.CHANCES).set_number(control(Control.MAX_CHANCES).number())
        refuel(code)
        randomness.seed(code, control(Control.INPUT).pointer().at(game, NUMBER.size).word())
    driver.proceed(code)
    stop = control(Control.STOP).number()
    control(Control.MIDWAY).set_number(stop.eq(int(Stop.YIELDED)))
    code.jump_if(stop.eq(int(Stop.YIELDED)), code.stopped)
    _spend_fuel(code)
    _put_out(driver, code, game, stop)
    _spend_fuel(code)
    control(Control.DONE).set_number(game + 1)
    code.jump(top)


def _spend_fuel(code: FunctionBuilder) -> None:
    code.control(Control.EFFORT).add(code.control(Control.FUEL).number() - FULL_FUEL)
    refuel(code)


def _put_out(driver: Driver, code: FunctionBuilder, game: Num, stop: Num) -> None:
    """Gives the output a game's row: why it stopped, its decisions, its result and its measures."""
    row = code.scratch(driver.layout.row_length * NUMBER.size)
    unfinished, judged = code.label(), code.label()
    decisions = code.control(Control.MAX_DECISIONS).number() - code.control(Control.DECISIONS).number()
    row.at(1, NUMBER.size).set_number(decisions)
    with code.when(stop.eq(int(Stop.OVER))):
        code.call(driver.result, row.at(2, NUMBER.size), stopped=unfinished)
        code.call(driver.measures, row.at(2 + 3 * driver.program.graph.players, NUMBER.size), stopped=unfinished)
        code.jump(judged)
    code.place(unfinished)
    row.at(2, NUMBER.size).clear((driver.layout.row_length - 2) * NUMBER.size)
    code.place(judged)
    row.set_number(code.control(Control.STOP).number())
    output, height = code.control(Control.OUTPUT).pointer(), code.control(Control.WANTED).number()
    for column in code.count(0, driver.layout.row_length):
        output.at(column * height + game, NUMBER.size).set_number(row.at(column, NUMBER.size).number())
