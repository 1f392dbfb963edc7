"""The whole program, and the functions that Python calls. Each takes a state and the workspace."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from rulewright.graph import call_graph
from rulewright.native.ir.code import Code
from rulewright.native.layout import Layout
from rulewright.native.lower.batches import Batches
from rulewright.native.lower.driver import Driver
from rulewright.native.lower.paths import Effects
from rulewright.native.lower.program import Program
from rulewright.native.lower.routines import RoutineWriter, write_rule
from rulewright.native.lower.stepping import Stepping


@frozen
class Source:
    """A program's text, and the bytes that it needs for a state and for its workspace."""

    text: str
    state_size: int
    work_size: int


def write_program(layout: Layout, has_bmi2: bool) -> Source:
    program, effects = Program(layout, has_bmi2, write_rule), Effects()
    for routine in call_graph.in_use(program.graph):
        if routine.role != "rule":
            program.functions[routine] = RoutineWriter(program, routine, effects).write()
        elif not program.inlines(routine):
            program.rule(routine)
    driver = Driver(program)
    stepping, batches = Stepping(driver), Batches(driver)
    writers: dict[str, Callable[[Code], None]] = {
        "offers": lambda code: code.call(driver.list_offers),
        "result": lambda code: driver.judge(code, driver.result),
        "guide": lambda code: driver.judge(code, driver.guide),
        "measures": lambda code: driver.judge(code, driver.measures),
        "step": stepping.step,
        "begin_review": stepping.begin_review,
        "review": stepping.review,
        "observe": stepping.observe,
        "games": batches.games,
        "playouts": batches.playouts,
    }
    for name, write in writers.items():
        code = Code(program.module)
        write(code)
        code.finish(export=f"rulewright_{name}")
    return Source(str(program.module), driver.state_size, program.module.workspace.size)
