"""The whole program, and the functions that Python calls. Each takes a state and the workspace."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from attrs import frozen

from rulewright.graph import call_graph
from rulewright.native.control import Control, Stop
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.layout import Layout
from rulewright.native.lower import randomness
from rulewright.native.lower.exports import looking, observation, review
from rulewright.native.lower.exports.arrivals import list_brought
from rulewright.native.lower.exports.batches import write_games
from rulewright.native.lower.exports.driver import Driver, refuel, stopped_by
from rulewright.native.lower.exports.stepping import write_step
from rulewright.native.lower.exports.tensors import TensorExport
from rulewright.native.lower.optimisations.flattening import flattened
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.lower.routines import RoutineWriter, write_rule


@frozen
class GeneratedCode:
    """A program's text, the bytes that it needs for a state and for its workspace, and any flattened program."""

    text: str
    state_size: int
    work_size: int
    flat_text: str


def write_program(layout: Layout, has_bmi2: bool) -> GeneratedCode:
    """Lowers a whole game. `has_bmi2` allows the instructions `pext` and `pdep`."""
    program, variables = Program(layout, has_bmi2, write_rule), {}
    for routine in call_graph.in_use(program.graph):
        if routine.role != "rule":
            writer = RoutineWriter(program, routine)
            program.functions[routine], variables[routine] = writer.write(), writer.variables
        elif not program.inlined(routine):
            program.rule(routine)
    driver = Driver(program)
    is_heavy = program.module.is_heavy  # By the game's own loops, and not the exports'.
    stepping = StepExports(driver)
    writers: dict[str, Callable[[FunctionBuilder], None]] = {
        "advance": stepping.advance,
        "games": partial(write_games, driver),
    }
    if not layout.games_only:
        judges = {"result": driver.result, "measures": driver.measures, "team": driver.team}
        judges |= {f"guide_{number}": function for number, function in enumerate(driver.guides)}
        writers |= {name: partial(driver.judge, function=function) for name, function in judges.items()}
        writers |= {
            "offers": lambda code: code.call(driver.list_offers),
            "step": partial(write_step, driver, stepping.proceed),
            "topics": partial(review.list_topics, program),
            "brings": partial(list_brought, program, variables),
            "begin_review": stepping.begin_review,
            "review": stepping.review,
        }
        writers |= looking.LookingExports(program, variables).writers()
    if layout.hides_steps:
        writers |= observation.ObservationExports(program).writers()
    if layout.encodes:
        writers["encode"] = TensorExport(driver, variables).encode
    exports = {}
    for name, write in writers.items():
        code = FunctionBuilder(program.module)
        write(code)
        exports[name] = code.finish(export=f"rulewright_{name}")
    if not is_heavy:
        program.module.drop_counting()
    flat_text = "" if layout.games_only else flattened(program.module, exports["games"])
    return GeneratedCode(str(program.module), driver.state_size, program.module.workspace.size, flat_text)


class StepExports:
    """Writes the exports that take the steps that they are given."""

    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.program = driver.program
        self.layout = driver.layout

    def advance(self, code: FunctionBuilder) -> None:
        """Takes the given step if there is one, which must be on offer, and plays on as far as it may."""
        randomness.seed_once(code)
        self.proceed(code)
        code.jump(code.stopped)

    def _admit_chosen(self, code: FunctionBuilder) -> None:
        """Allows one more step if the chosen one is on offer."""
        records, search = Records(code, self.layout), code.label()
        for index in code.count(0, records.offered(), trips=1):
            differs = code.label()
            for word in code.count(0, records.size // NUMBER.size):
                pair = [record.at(word, NUMBER.size).number() for record in (records.on_offer(index), records.chosen)]
                code.jump_if(pair[0].ne(pair[1]), differs)
            code.jump(search)
            code.place(differs)
        code.stop(Stop.ILLEGAL)
        code.place(search)
        code.control(Control.DECISIONS).add(self.driver.asked(code) >= 0)
        code.control(Control.CHANCES).add(self.driver.asked(code) < 0)

    def proceed(self, code: FunctionBuilder) -> None:
        self.driver.proceed(code)
        with code.when(stopped_by(code, Stop.OVER)):
            code.call(self.driver.result, code.work.at(self.layout.row))  # An error in `rank` is the last step's.
            review.at_end(self.program, code)

    def begin_review(self, code: FunctionBuilder) -> None:
        """Clears the tallies, and runs a new game up to its first step."""
        code.work.at(self.layout.scores).clear(self.layout.review_end - self.layout.scores)
        if self.program.graph.rank:
            review.account(self.program, code, -1)
        code.control(Control.REVIEWING).set_number(1)
        self.proceed(code)
        code.jump(code.stopped)

    def review(self, code: FunctionBuilder) -> None:
        """Takes each step of the input, and tallies its topics."""
        control, records = code.control, Records(code, self.layout)
        control(Control.REVIEWING).set_number(1)
        with code.when(~control(Control.MIDWAY).number()):
            code.call(self.driver.list_offers)
        for done in code.count(control(Control.DONE).number(), control(Control.WANTED).number(), trips=0):
            with code.when(~control(Control.MIDWAY).number()):
                records.chosen.copy_from(control(Control.INPUT).pointer().at(done, records.size), records.size)
                self._admit_chosen(code)
                asked = self.driver.asked(code)
                with code.when(asked >= 0):
                    review.tally_topics(self.program, code, asked)
                control(Control.GIVEN).set_number(1)
                refuel(code)
            self.proceed(code)
            control(Control.MIDWAY).set_number(stopped_by(code, Stop.YIELDED))
            code.jump_if(control(Control.STOP).number() >= int(Stop.FAILED), code.stopped)
            code.call(self.driver.list_offers)
            control(Control.DONE).set_number(done + 1)
