"""The whole program, and the functions that Python calls. Each takes a state and the workspace."""

from __future__ import annotations

from collections.abc import Callable

from attrs import evolve, frozen

from rulewright.native import survey
from rulewright.native.control import ASKED_NOBODY, FULL_FUEL, Control, Stop
from rulewright.native.formats import FLAG, NUMBER, round_up
from rulewright.native.ir.code import Code, Label
from rulewright.native.ir.memory import Address, Cell, Total
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import INDEX, Layout
from rulewright.native.lower import randomness, results, review
from rulewright.native.lower.paths import Effects
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.lower.routines import RoutineWriter, write_rule


@frozen
class Source:
    """A program's text, and the bytes that it needs for a state and for its workspace."""

    text: str
    state_size: int
    work_size: int


def write_program(layout: Layout, has_bmi2: bool) -> Source:
    program, effects = Program(layout, has_bmi2, write_rule), Effects()
    for routine in survey.reachable([program.graph.main]):
        if routine.role != "rule":
            program.functions[routine] = RoutineWriter(program, routine, effects).write()
        elif not program.inlines(routine):
            program.rule(routine)
    exports = _Exports(program)
    writers: dict[str, Callable[[Code], None]] = {
        "step": exports.step,
        "offers": exports.offers,
        "result": lambda code: exports.judge(code, exports.result),
        "guide": lambda code: exports.judge(code, exports.guide),
        "measures": lambda code: exports.judge(code, exports.measures),
        "begin_review": exports.begin_review,
        "games": exports.games,
        "playouts": exports.playouts,
    }
    for name, write in writers.items():
        code = Code(program.module)
        write(code)
        code.finish(export=f"rulewright_{name}")
    return Source(str(program.module), exports.state_size, program.module.workspace.size)


def _unmetered(function: Function) -> Function:
    """For a function that is called with full fuel, and not from a loop of the game's."""
    return evolve(function, cost=0)


def _refuel(code: Code) -> None:
    code.control(Control.FUEL).set_number(FULL_FUEL)


class _Exports:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.layout = program.layout
        self.seats = program.graph.players
        self.state_size = round_up(program.state.size, 8)
        self.proceed = _unmetered(self._write_proceed())
        self.list = _unmetered(self._write_list())
        self.result = _unmetered(results.write_result(program))
        self.guide = _unmetered(results.write_guide(program))
        self.measures = _unmetered(results.write_measures(program))

    def _write_proceed(self) -> Function:
        """Plays on until something stops it, which is always so."""
        code, layout = Code(self.program.module), self.layout
        asked, resumes, stopped, over = code.state.at(layout.asked), code.scratch(FLAG.size), code.label(), code.label()
        with code.when(asked.number(INDEX).ne(ASKED_NOBODY)):
            resumes.set_number(code.state.at(layout.point).number(INDEX).ne(0))
            code.call(_unmetered(self.program.functions[self.program.graph.main]), resumes, stopped=stopped)
            code.jump(over)
            code.place(stopped)
            code.jump_if(code.control(Control.STOP).number().ne(int(Stop.OVER)), code.stopped)
            code.place(over)
            asked.set_number(ASKED_NOBODY, INDEX)
            results.check_invariants(self.program, code)
        code.stop(Stop.OVER)
        return code.finish(attributes="noinline")

    def _write_list(self) -> Function:
        code, listings = Code(self.program.module), self.program.listings
        code.control(Control.OFFERED).set_number(0)
        _refuel(code)
        with code.when(code.state.at(self.layout.asked).number(INDEX).ne(ASKED_NOBODY)):
            for point in code.cases(code.state.at(self.layout.point).number(INDEX), list(listings)):
                for function in listings[point]:
                    code.call(_unmetered(function))
        return code.finish(attributes="noinline")

    def offers(self, code: Code) -> None:
        code.call(self.list)

    def judge(self, code: Code, function: Function) -> None:
        _refuel(code)
        code.call(function, code.work.at(self.layout.row))

    def begin_review(self, code: Code) -> None:
        code.work.at(self.layout.scores).clear(self.layout.review_end - self.layout.scores)
        if self.program.graph.rank:
            review.account(self.program, code, -1)

    def step(self, code: Code) -> None:
        """Takes the given step if there is one, and plays on as far as it may."""
        with code.when(code.control(Control.GIVEN).number()):
            code.call(self.list)
            with code.when(~self._is_on_offer(code)):
                code.stop(Stop.ILLEGAL)
            asked = code.state.at(self.layout.asked).number(INDEX)
            code.control(Control.DECISIONS).add(asked >= 0)
            code.control(Control.CHANCES).add(asked < 0)
            with code.when(code.control(Control.REVIEWING).number().truth & (asked >= 0)):
                review.tally_topics(self.program, code, asked)
            _refuel(code)
        stopped = code.label()
        code.call(self.proceed, stopped=stopped)
        code.place(stopped)
        with code.when(code.control(Control.STOP).number().eq(int(Stop.OVER))):
            code.call(self.result, code.work.at(self.layout.row))  # An error in `rank` belongs to the last step.

    def _is_on_offer(self, code: Code) -> Num:
        records, found = Records(code, self.layout), Cell(code.num(0), 0, 1)
        for index in code.count(0, records.offered(), trips=1):
            differs = code.label()
            for word in code.count(0, records.size // 8):
                theirs, ours = (record.at(word, 8).number() for record in (records.on_offer(index), records.chosen))
                code.jump_if(theirs.ne(ours), differs)
            found.set(1)
            code.place(differs)
        return found.get()

    def _batch(self, code: Code, begin: Callable[[Num], None], finish: Callable[[Num, Num], None]) -> None:
        """Plays game after game from the origin. `finish` gets each one's number, and why it stopped."""
        control, top = code.control, code.label()
        code.place(top)
        game = control(Control.PLAYED).number()
        with code.when(game >= control(Control.GAMES).number()):
            code.leave()
        with code.when(control(Control.EFFORT).add(-1 - self.state_size // 1024) < 0):
            code.stop(Stop.YIELDED)
        with code.when(~control(Control.MIDWAY).number()):
            code.state.copy_from(control(Control.ORIGIN).pointer(), self.state_size)
            control(Control.DECISIONS).set_number(control(Control.MOST_DECISIONS).number())
            control(Control.CHANCES).set_number(control(Control.MOST_CHANCES).number())
            _refuel(code)
            begin(game)
        stopped = code.label()
        code.call(self.proceed, stopped=stopped)
        code.place(stopped)
        stop = control(Control.STOP).number()
        control(Control.MIDWAY).set_number(stop.eq(int(Stop.YIELDED)))
        code.jump_if(stop.eq(int(Stop.YIELDED)), code.stopped)
        self._spend_fuel(code)
        finish(game, stop)
        self._spend_fuel(code)
        control(Control.PLAYED).set_number(game + 1)
        code.jump(top)

    def _spend_fuel(self, code: Code) -> None:
        code.control(Control.EFFORT).add(code.control(Control.FUEL).number() - FULL_FUEL)
        _refuel(code)

    def games(self, code: Code) -> None:
        """A row for each seed: why the game stopped, its decisions, its result and its measures."""

        def begin(game: Num) -> None:
            randomness.seed(code, code.control(Control.SEEDS).pointer().at(game, NUMBER.size).word())

        def finish(game: Num, stop: Num) -> None:
            row = code.control(Control.ROWS).pointer().at(game, self.layout.row_length * NUMBER.size)
            decisions = code.control(Control.MOST_DECISIONS).number() - code.control(Control.DECISIONS).number()
            row.at(1, NUMBER.size).set_number(decisions)
            with code.when(stop.eq(int(Stop.OVER))):
                failed = code.label()
                code.call(self.result, row.at(2, NUMBER.size), stopped=failed)
                code.call(self.measures, row.at(2 + 3 * self.seats, NUMBER.size), stopped=failed)
                code.place(failed)
            row.set_number(code.control(Control.STOP).number())

        self._batch(code, begin, finish)

    def playouts(self, code: Code) -> None:
        """Adds to the totals, unless it gives up."""

        def finish(game: Num, stop: Num) -> None:
            failed, counted = code.label(), code.label()
            code.jump_if(stop >= int(Stop.FAILED), failed)
            self._credit(code, stop.eq(int(Stop.OVER)), failed)
            code.jump(counted)
            code.place(failed)
            code.jump_if(code.control(Control.STOP).number().eq(int(Stop.GAVE_UP)), code.stopped)
            code.control(Control.ERRORS).add(1)
            code.place(counted)

        self._batch(code, lambda game: None, finish)

    def _credit(self, code: Code, over: Num, failed: Label) -> None:
        seats, width = self.seats, len(self.layout.keys)
        keys = results.Keys(code.scratch(max(seats * width, 1) * NUMBER.size), width)
        result = code.scratch(3 * seats * NUMBER.size)
        won = result.at(seats, NUMBER.size)
        code.call(self.guide, keys.start, stopped=failed)
        with code.when(over):
            code.call(self.result, result, stopped=failed)
        with code.when(~over):
            for seat in code.count(0, seats):
                won.at(seat, NUMBER.size).set_number(keys.place(seat, seats).eq(1) if width else 0)
        winners = Total(code)
        for seat in code.count(0, seats):
            winners.add(won.at(seat, NUMBER.size).number(FLAG))
        code.control(Control.DRAWS).add(winners.get().eq(0))
        for seat in code.count(0, seats):
            totals = code.work.at(self.layout.totals).at(seat, NUMBER.size)
            _add_fraction(totals, won.at(seat, NUMBER.size).number(), winners.get().max(1))
            if width:
                _add_fraction(totals.at(seats, NUMBER.size), keys.of(seat)[0], code.num(1))


def _add_fraction(total: Address, numerator: Num, denominator: Num) -> None:
    code = total.code
    above, below = (code.pure(f"sitofp i64 {number.ref} to double") for number in (numerator, denominator))
    fraction = code.pure(f"fdiv double {above}, {below}")
    total.store("double " + code.pure(f"fadd double {total.load('double')}, {fraction}"))
