"""Code for `GameState.brings`: the members that the chosen step would bring, as `graph/arrivals.py` finds them."""

from __future__ import annotations

from collections.abc import Mapping

from rulewright.graph import flow
from rulewright.graph.arrivals import Arrival
from rulewright.native.codes import Site
from rulewright.native.formats import NUMBER
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import MAX_BROUGHT
from rulewright.native.lower.exports.driver import refuel, unmetered
from rulewright.native.lower.program import Program
from rulewright.native.lower.records import Records
from rulewright.native.lower.variables import Locals
from rulewright.native.values.collection import as_number


def list_brought(program: Program, variables: Mapping[flow.Routine, Locals], code: FunctionBuilder) -> None:
    codebook, records = program.codebook, Records(code, program.layout)
    refuel(code)
    code.work.at(program.layout.brought + NUMBER.size).set_number(0)
    _add(program, code, number := records.site_number(records.chosen))
    for at in code.cases(number, [at for at, found in enumerate(codebook.arrivals) if found]):
        for arrival, first in codebook.arrivals[at]:
            function = _write_arrival(program, variables[arrival.node[0]], codebook.sites[at], arrival, first)
            code.call(function, stopped=(failed := code.label()))
            code.place(failed)


def _write_arrival(program: Program, variables: Locals, site: Site, arrival: Arrival, first: int) -> Function:
    code = FunctionBuilder(program.module)
    scope, records = (
        variables.spilled_scope(code, variables.cfg.live_at_pause(site.node)),
        Records(code, program.layout),
    )
    for parameter, value in zip(site.parameters, records.values(records.chosen, site), strict=True):
        scope.variables[parameter.variable.slot] = value
    if arrival.receiver:
        code.work.at(program.layout.brought).set_number(scope.number(arrival.receiver))
    for found in map(scope.value, arrival.values):
        for member, _ in [(found, 1)] if isinstance(found, Num) else found.entries():
            with code.when(as_number(member) >= 0):
                _add(program, code, as_number(member) + first)
    return unmetered(code.finish(attributes="noinline"))


def _add(program: Program, code: FunctionBuilder, number: Num) -> None:
    listed = code.work.at(program.layout.brought + NUMBER.size)
    with code.when(listed.number() < MAX_BROUGHT):
        listed.at(listed.add(1), NUMBER.size).set_number(number)
