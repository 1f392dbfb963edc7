"""Exports that play many random games."""

from __future__ import annotations

from collections.abc import Callable

from rulewright.native.control import FULL_FUEL, Control, Stop
from rulewright.native.formats import FLAG, NUMBER
from rulewright.native.ir.builder import FunctionBuilder, Label
from rulewright.native.ir.memory import Accumulator, Address
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import randomness, results
from rulewright.native.lower.driver import Driver, refuel, stopped_by

_BYTES_FOR_EFFORT = 1024


class BatchExports:
    """Writes the exports `games` and `playouts`."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.layout = driver.layout
        self.seats = driver.program.graph.players

    def _batch(self, code: FunctionBuilder, begin: Callable[[Num], None], finish: Callable[[Num, Num], None]) -> None:
        """Plays game after game from the origin. `finish` gets each one's number, and why it stopped."""
        control, top = code.control, code.label()
        code.place(top)
        game = control(Control.DONE).number()
        with code.when(game >= control(Control.WANTED).number()):
            code.leave()
        with code.when(control(Control.EFFORT).number() <= 0):
            code.stop(Stop.YIELDED)
        with code.when(~control(Control.MIDWAY).number()):
            control(Control.EFFORT).add(-1 - self.driver.state_size // _BYTES_FOR_EFFORT)
            code.state.copy_from(control(Control.ORIGIN).pointer(), self.driver.state_size)
            control(Control.DECISIONS).set_number(control(Control.MAX_DECISIONS).number())
            control(Control.CHANCES).set_number(control(Control.MAX_CHANCES).number())
            refuel(code)
            begin(game)
        self.driver.proceed(code)
        stop = control(Control.STOP).number()
        control(Control.MIDWAY).set_number(stop.eq(int(Stop.YIELDED)))
        code.jump_if(stop.eq(int(Stop.YIELDED)), code.stopped)
        self._spend_fuel(code)
        finish(game, stop)
        self._spend_fuel(code)
        control(Control.DONE).set_number(game + 1)
        code.jump(top)

    def _spend_fuel(self, code: FunctionBuilder) -> None:
        code.control(Control.EFFORT).add(code.control(Control.FUEL).number() - FULL_FUEL)
        refuel(code)

    def games(self, code: FunctionBuilder) -> None:
        """Plays a game for each seed. The output has why each stopped, its decisions, its result and its measures."""

        def begin(game: Num) -> None:
            randomness.seed(code, code.control(Control.INPUT).pointer().at(game, NUMBER.size).word())

        def finish(game: Num, stop: Num) -> None:
            row = code.scratch(self.layout.row_length * NUMBER.size)
            unfinished, judged = code.label(), code.label()
            decisions = code.control(Control.MAX_DECISIONS).number() - code.control(Control.DECISIONS).number()
            row.at(1, NUMBER.size).set_number(decisions)
            with code.when(stop.eq(int(Stop.OVER))):
                code.call(self.driver.result, row.at(2, NUMBER.size), stopped=unfinished)
                code.call(self.driver.measures, row.at(2 + 3 * self.seats, NUMBER.size), stopped=unfinished)
                code.jump(judged)
            code.place(unfinished)
            row.at(2, NUMBER.size).clear((self.layout.row_length - 2) * NUMBER.size)
            code.place(judged)
            row.set_number(code.control(Control.STOP).number())
            output, height = code.control(Control.OUTPUT).pointer(), code.control(Control.WANTED).number()
            for column in code.count(0, self.layout.row_length):
                output.at(column * height + game, NUMBER.size).set_number(row.at(column, NUMBER.size).number())

        self._batch(code, begin, finish)

    def playouts(self, code: FunctionBuilder) -> None:
        """Plays games and adds them to the totals, unless it gives up."""

        def finish(game: Num, stop: Num) -> None:
            failed, counted = code.label(), code.label()
            code.jump_if(stop >= int(Stop.FAILED), failed)
            self._credit(code, stop.eq(int(Stop.OVER)), failed)
            code.jump(counted)
            code.place(failed)
            code.jump_if(stopped_by(code, Stop.GAVE_UP), code.stopped)
            code.control(Control.ERRORS).add(1)
            code.place(counted)

        randomness.seed_once(code)
        self._batch(code, lambda game: None, finish)

    def _credit(self, code: FunctionBuilder, over: Num, failed: Label) -> None:
        """Adds one playout to the totals."""
        seats, width = self.seats, len(self.layout.keys)
        keys = results.RankKeys(code.scratch(max(seats * width, 1) * NUMBER.size), width)
        result = code.scratch(3 * seats * NUMBER.size)
        won, totals = result.at(seats, NUMBER.size), code.work.at(self.layout.totals)
        code.call(self.driver.guide, keys.start, stopped=failed)
        with code.when(over):
            code.call(self.driver.result, result, stopped=failed)
            for seat in code.count(0, seats):
                score = result.at(seat + 2 * seats, NUMBER.size).number()
                _add_fraction(totals.at(seat + 2 * seats, NUMBER.size), score, code.num(1))
        with code.when(~over):
            code.control(Control.UNFINISHED).add(1)
            for seat in code.count(0, seats):
                won.at(seat, NUMBER.size).set_number(keys.place(seat, seats).eq(1) if width else 0)
        winners = Accumulator(code)
        for seat in code.count(0, seats):
            winners.add(won.at(seat, NUMBER.size).number(FLAG))
        code.control(Control.DRAWS).add(winners.get().eq(0))
        for seat in code.count(0, seats):
            _add_fraction(totals.at(seat, NUMBER.size), won.at(seat, NUMBER.size).number(), winners.get().max(1))
            if width:
                _add_fraction(totals.at(seat + seats, NUMBER.size), keys.of(seat)[0], code.num(1))


def _add_fraction(total: Address, numerator: Num, denominator: Num) -> None:
    total.store("double " + total.code.pure(f"fadd {numerator.over(denominator)}, {total.load('double')}"))
