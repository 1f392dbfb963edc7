"""Code that judges a position: invariants, places, winners, scores and measures."""

from __future__ import annotations

from collections.abc import Sequence

from rulewright.graph import flow
from rulewright.graph.types import MemberType, required
from rulewright.native.control import ASKED_NOBODY, Control
from rulewright.native.formats import NO_NUMBER, NUMBER, none_of
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import Accumulator, Address
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import INDEX
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.program import Program
from rulewright.native.values.collection import as_collection, as_number
from rulewright.native.values.sorting import precedes
from rulewright.native.values.stored import load


def check_invariants(program: Program, code: FunctionBuilder) -> None:
    if program.graph.invariants:
        with code.when(code.control(Control.TRYING).number().eq(0)):  # Fillers would break them.
            code.call(program.helper("invariants", _write_invariants))


def _write_invariants(program: Program) -> Function:
    code = FunctionBuilder(program.module)
    for invariant in program.graph.invariants:
        code.check(Scope(program, code).number(invariant.check.condition))
    return code.finish()


class RankKeys:
    """The keys by which seats are ranked: a row of numbers for each, in memory."""

    def __init__(self, start: Address, width: int) -> None:
        self.start = start
        self.width = width

    def at(self, seat: Num, column: int) -> Address:
        return self.start.at(seat * self.width + column, NUMBER.size)

    def of(self, seat: Num) -> list[Num]:
        return [self.at(seat, column).number() for column in range(self.width)]

    def fill(self, program: Program, rules: Sequence[flow.Routine], first_column: int = 0) -> None:
        code = self.start.code
        for seat in code.count(0, program.graph.players):
            for column, rule in enumerate(rules, first_column):
                self.at(seat, column).set_number(as_number(Scope(program, code).apply(rule, [seat])))

    def place(self, seat: Num, seats: int) -> Num:
        ahead = Accumulator(self.start.code)
        for other in self.start.code.count(0, seats):
            ahead.add(precedes(self.of(seat), self.of(other)))
        return ahead.get() + 1


def write_guide(program: Program, keys: Sequence[flow.Routine]) -> Function:
    """Writes a function that puts each seat's keys at its pointer."""
    code = FunctionBuilder(program.module, 1)
    RankKeys(code.pointers[0], len(keys)).fill(program, keys)
    return code.finish()


def write_result(program: Program) -> Function:
    """Writes a function that puts the places, then who won, then the scores, at its pointer."""
    code, layout, rank, seats = (
        FunctionBuilder(program.module, 1),
        program.layout,
        program.graph.rank,
        program.graph.players,
    )
    keys = RankKeys(code.scratch(seats * (1 + len(rank)) * NUMBER.size), 1 + len(rank))
    over = code.state.at(layout.asked).number(INDEX).eq(ASKED_NOBODY)
    declared = code.state.at(layout.declared).number().truth
    winners = as_collection(load(code.state.at(layout.winners), layout.winners_format))
    keys.fill(program, rank, first_column=1)
    for seat in code.count(0, seats):
        keys.at(seat, 0).set_number(winners.contains(seat))
    for seat in code.count(0, seats):
        named = winners.contains(seat)
        place = named.select(1, keys.place(seat, seats))
        won = declared.select(named, over & place.eq(1) if rank else 0)
        for column, value in enumerate((place, won, keys.of(seat)[1] if rank else won)):
            code.pointers[0].at(seat + column * seats, NUMBER.size).set_number(value)
    return code.finish()


def write_measures(program: Program) -> Function:
    """Writes a function that puts the measures at its pointer: a member as its index, and none as `NO_NUMBER`."""
    code, column, seats = FunctionBuilder(program.module, 1), 0, program.graph.players
    for measure in program.graph.measures:
        assert measure.result
        width = seats if measure.parameters else 1
        for seat in code.count(0, width):
            value = as_number(Scope(program, code).apply(measure, [seat] * len(measure.parameters)))
            number = value + int(isinstance(required(measure.result), MemberType))
            shown = value.eq(none_of(measure.result)).select(NO_NUMBER, number)
            code.pointers[0].at(seat + column, NUMBER.size).set_number(shown)
        column += width
    return code.finish()
