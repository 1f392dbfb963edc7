"""Exports that take the steps that Python gives them."""

from __future__ import annotations

from rulewright.native.control import Control, Stop
from rulewright.native.formats import NUMBER, Scalar
from rulewright.native.ir.code import Code
from rulewright.native.ir.memory import Cell
from rulewright.native.ir.numbers import Num
from rulewright.native.lower import observing, review
from rulewright.native.lower.driver import Driver, refuel, stopped_by
from rulewright.native.lower.records import Records


class Stepping:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.program = driver.program
        self.layout = driver.layout

    def step(self, code: Code) -> None:
        """Takes the given step if there is one, and plays on as far as it may."""
        with code.when(code.control(Control.GIVEN).number()):
            code.call(self.driver.list_offers)
            self._admit_chosen(code)
            asked = self.driver.asked(code)
            with code.when(code.control(Control.REVIEWING).number().truth & (asked >= 0)):
                review.tally_topics(self.program, code, asked)
        self._proceed(code)
        code.jump(code.stopped)

    def _admit_chosen(self, code: Code) -> Num:
        """Allows one more step if the chosen one is on offer, and gives its index there."""
        records, found, search = Records(code, self.layout), Cell(code.num(0)), code.label()
        for index in code.count(0, records.offered(), trips=1):
            differs = code.label()
            for word in code.count(0, records.size // NUMBER.size):
                pair = [record.at(word, NUMBER.size).number() for record in (records.on_offer(index), records.chosen)]
                code.jump_if(pair[0].ne(pair[1]), differs)
            found.set(index)
            code.jump(search)
            code.place(differs)
        code.stop(Stop.ILLEGAL)
        code.place(search)
        code.control(Control.DECISIONS).add(self.driver.asked(code) >= 0)
        code.control(Control.CHANCES).add(self.driver.asked(code) < 0)
        refuel(code)
        return found.get()

    def _proceed(self, code: Code) -> None:
        self.driver.proceed(code)
        with code.when(stopped_by(code, Stop.OVER)):
            code.call(self.driver.result, code.work.at(self.layout.row))  # An error in `rank` is the last step's.

    def begin_review(self, code: Code) -> None:
        code.work.at(self.layout.scores).clear(self.layout.review_end - self.layout.scores)
        if self.program.graph.rank:
            review.account(self.program, code, -1)

    def observe(self, code: Code) -> None:
        """Takes step after step. The output has their marks, then their odds, then whether each was unseen."""
        if not self.layout.has_secrets:
            code.stop(Stop.GAVE_UP)
            return
        control, records, mark = code.control, Records(code, self.layout), observing.write_mark(self.program)
        with code.when(~control(Control.MIDWAY).number()):
            code.call(self.driver.list_offers)
        wanted = control(Control.WANTED).number()
        for done in code.count(control(Control.DONE).number(), wanted, trips=0):
            output = [control(Control.OUTPUT).pointer().at(wanted * column + done, NUMBER.size) for column in range(3)]
            with code.when(~control(Control.MIDWAY).number()):
                records.chosen.copy_from(control(Control.INPUT).pointer().at(done, records.size), records.size)
                output[1].store(self._odds(code, self._admit_chosen(code)))
                control(Control.GIVEN).set_number(1)
                control(Control.HEARD).set_number(0)
            self._proceed(code)
            control(Control.MIDWAY).set_number(stopped_by(code, Stop.YIELDED))
            code.jump_if(control(Control.STOP).number() >= int(Stop.FAILED), code.stopped)
            code.call(self.driver.list_offers)
            code.call(mark, output[0])
            output[2].set_number(control(Control.UNSEEN).number())
            control(Control.DONE).set_number(done + 1)

    def _odds(self, code: Code, chosen: Num) -> str:
        """Of the step at an index among those on offer. It also notes whether that is another's secret move."""
        records, asked, weights = Records(code, self.layout), self.driver.asked(code), code.work.at(self.layout.weights)
        secret = code.table(bytes(bool(site.action and site.action.secret) for site in self.program.codebook.sites))
        is_secret = secret.at(records.site_number(records.chosen)).number(Scalar(0, 1, 1)).truth
        unseen = is_secret & (asked + 1).ne(code.control(Control.OBSERVER).number())
        code.control(Control.UNSEEN).set_number(unseen)
        copies, total = Cell(code.num(1)), Cell(unseen.select(records.offered(), 1))
        with code.when(asked < 0):
            copies.set(weights.at(chosen, NUMBER.size).number())
            total.set(0)
            for index in code.count(0, records.offered(), trips=1):
                total.set(total.get() + weights.at(index, NUMBER.size).number())
        return copies.get().over(total.get())
