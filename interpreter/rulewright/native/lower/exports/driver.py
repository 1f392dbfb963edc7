"""The functions from which every export is made: playing on, listing what is on offer, and judging."""

from __future__ import annotations

from attrs import evolve

from rulewright.native.control import ASKED_NOBODY, FULL_FUEL, Control, Stop
from rulewright.native.formats import FLAG, round_up
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import INDEX
from rulewright.native.lower import results
from rulewright.native.lower.program import Program


def unmetered(function: Function) -> Function:
    """The function, to be called at no cost in fuel: it starts with full fuel, and no loop of the game calls it."""
    return evolve(function, cost=0)


def refuel(code: FunctionBuilder) -> None:
    code.control(Control.FUEL).set_number(FULL_FUEL)


def stopped_by(code: FunctionBuilder, reason: Stop) -> Num:
    return code.control(Control.STOP).number().eq(int(reason))


class Driver:
    """Writes those functions, once every routine has its own."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.layout = program.layout
        self.state_size = round_up(program.state.size, 8)
        self._proceed = unmetered(self._write_proceed())
        self.list_offers = unmetered(self._write_list())
        self.result = unmetered(results.write_result(program))
        self.guides = [unmetered(results.write_guide(program, keys)) for keys in program.graph.guides]
        self.team = unmetered(results.write_guide(program, [program.graph.team] if program.graph.team else []))
        self.measures = unmetered(results.write_measures(program))

    def asked(self, code: FunctionBuilder) -> Num:
        return code.state.at(self.layout.asked).number(INDEX)

    def proceed(self, code: FunctionBuilder) -> None:
        """Plays on until something stops it, and leaves the reason in `Control.STOP`."""
        code.call(evolve(self._proceed, stops=False))

    def judge(self, code: FunctionBuilder, function: Function) -> None:
        refuel(code)
        code.call(function, code.work.at(self.layout.row))

    def _write_proceed(self) -> Function:
        code = FunctionBuilder(self.program.module)
        resumes, stopped, over = code.scratch(FLAG.size), code.label(), code.label()
        with code.when(self.asked(code).ne(ASKED_NOBODY)):
            resumes.set_number(code.state.at(self.layout.point).number(INDEX).ne(0))
            code.call(unmetered(self.program.functions[self.program.graph.main]), resumes, stopped=stopped)
            code.jump(over)
            code.place(stopped)
            code.jump_if(~stopped_by(code, Stop.OVER), code.stopped)
            code.place(over)
            code.state.at(self.layout.asked).set_number(ASKED_NOBODY, INDEX)
            results.check_invariants(self.program, code)
        code.stop(Stop.OVER)
        return code.finish(attributes="noinline")

    def _write_list(self) -> Function:
        code, listings = FunctionBuilder(self.program.module), self.program.listings
        code.control(Control.OFFERED).set_number(0)
        refuel(code)
        with code.when(self.asked(code).ne(ASKED_NOBODY)):
            for point in code.cases(code.state.at(self.layout.point).number(INDEX), list(listings)):
                for function in listings[point]:
                    code.call(unmetered(function))
        return code.finish(attributes="noinline")
