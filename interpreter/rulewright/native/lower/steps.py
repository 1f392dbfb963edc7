"""Code for the steps of a game: decisions and chance.

A step is the given one if there is one, and else a random one. Play pauses instead where it may take no more.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.graph import flow
from rulewright.graph.expressions import Expression
from rulewright.graph.types import Shape
from rulewright.native.control import ASKED_CHANCE, FULL_FUEL, Control, Stop
from rulewright.native.ir.builder import FunctionBuilder
from rulewright.native.ir.memory import MutableNum
from rulewright.native.ir.module import Function
from rulewright.native.ir.numbers import Num
from rulewright.native.layout import INDEX
from rulewright.native.lower import randomness, results
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.heads import ActionHead, run_lines, write_listing
from rulewright.native.lower.optimisations.sampling import MISSES_PER_VALUE, CandidateSpace
from rulewright.native.lower.records import Records
from rulewright.native.values.algebra import distinct
from rulewright.native.values.piles import Layer

if TYPE_CHECKING:
    from rulewright.native.lower.routines import RoutineWriter

_MIN_MISSES = 8
_MAX_MISSES = 4096


class _StepWriter:
    """What the code for every step shares: resuming, counting, pausing and yielding."""

    def __init__(self, writer: RoutineWriter, at: int) -> None:
        self.writer = writer
        self.at = at
        self.code, self.scope, self.program = writer.code, writer.scope, writer.program
        self.sites = self.program.codebook.at.get((writer.routine, at), [])
        self.records = Records(self.code, self.program.layout)
        self.given, self._paused, self._yielded = self.code.label(), self.code.label(), self.code.label()
        self._asked = MutableNum(self.code.num(ASKED_CHANCE))

    def begin(self, player: Expression | None = None) -> None:
        """Writes the way in, from the node before or after a pause. A given step goes straight to `given`."""
        code = self.code
        with self.writer.resuming(self.at), code.when(code.control(Control.GIVEN).number()):
            code.control(Control.GIVEN).set_number(0)
            code.jump(self.given)
        self._asked.set(self.scope.number(player) if player else ASKED_CHANCE)
        code.jump_if(code.control(Control.EFFORT).number() <= 0, self._yielded, rarely=True)

    def pause_unless_allowed(self, allowance: Control) -> None:
        self.code.jump_if(self.code.control(allowance).number().eq(0), self._paused, rarely=True)

    def count(self, allowance: Control) -> None:
        code = self.code
        code.control(allowance).add(-1)
        code.control(Control.EFFORT).add(code.control(Control.FUEL).number() - (FULL_FUEL + 1))
        code.control(Control.FUEL).set_number(FULL_FUEL)

    def end(self, listings: list[Function]) -> None:
        """Writes the ways out for a pause and for a yield."""
        code, layout, suspended = self.code, self.program.layout, self.code.label()
        point = self.sites[0].number + 1 if self.sites else -1
        self.program.listings[point] = listings
        code.place(self._yielded)
        code.control(Control.STOP).set_number(int(Stop.YIELDED))
        code.jump(suspended)
        code.place(self._paused)
        code.control(Control.STOP).set_number(int(Stop.PAUSED))
        code.place(suspended)
        code.state.at(layout.asked).set_number(self._asked.get(), INDEX)
        code.state.at(layout.point).set_number(point, INDEX)
        self.writer.variables.mark_top_frame()
        self.writer.suspend(self.at)

    def spilled_scope(self) -> Scope:
        """Starts a new function, which sees the variables as they are spilled."""
        return self.writer.variables.spilled_scope(
            FunctionBuilder(self.program.module), self.writer.cfg.live_at_pause(self.at)
        )


class ChanceWriter(_StepWriter):
    """Writes a `Chance` node."""

    def __init__(self, writer: RoutineWriter, at: int, node: flow.Chance) -> None:
        super().__init__(writer, at)
        self.node = node

    def write(self) -> None:
        code, node, (site,) = self.code, self.node, self.sites
        outcome, drawn, listing = self.writer.variables.slot(node.variable), code.label(), self._write_listing()
        self.begin()
        source = self.scope.source(node.source)
        count = source.count()
        code.check(count > 0)
        if source.shape is not Shape.BAG:
            code.need(count <= flow.MAX_MOVES)
        self.pause_unless_allowed(Control.CHANCES)
        index = randomness.below(count)
        outcome.store(source.raise_item(index) if isinstance(source, Layer) else source.nth(index))
        code.jump(drawn)
        code.place(self.given)
        outcome.store(self.records.values(self.records.chosen, site)[0])
        code.place(drawn)
        self.count(Control.CHANCES)
        self.records.log(site, [outcome.load()])
        code.jump(self.writer.labels[node.next])
        self.end([listing])

    def _write_listing(self) -> Function:
        scope = self.spilled_scope()
        source = scope.source(self.node.source)
        outcomes = distinct(source) if source.shape is Shape.LIST else source
        for item, copies in outcomes.entries():
            weight = copies if outcomes is source else source.copies(item)
            Records(scope.code, self.program.layout).offer(self.sites[0], [item], weight)
        return scope.code.finish(attributes="noinline")


class AskWriter(_StepWriter):
    """Writes an `Ask` node."""

    def __init__(self, writer: RoutineWriter, at: int, node: flow.Ask) -> None:
        super().__init__(writer, at)
        self.node = node
        self.heads = [ActionHead(self.program, site) for site in self.sites]
        self.listings = {head: write_listing(self.spilled_scope(), head) for head in self.heads}
        self._legal = {head: self.code.label() for head in self.heads}
        self._chosen, self._none = self.code.label(), self.code.label()

    def write(self) -> None:
        code = self.code
        self.begin(self.node.player)
        self._sample()
        code.place(self.given)
        code.place(self._chosen)
        self._read_chosen()
        for head in self.heads:
            code.place(self._legal[head])
            self._take(head)
        code.place(self._none)
        if self.node.otherwise is None:
            code.fail()
        else:
            code.jump(self.writer.labels[self.node.otherwise])
        self.end([listing.function for listing in self.listings.values()])

    def _list(self, heads: list[ActionHead]) -> Num:
        if not heads:
            return self.code.num(0)
        self.writer.variables.spill(self.writer.cfg.live_at_pause(self.at))
        self.writer.variables.mark_top_frame()
        self.code.control(Control.OFFERED).set_number(0)
        for head in heads:
            self.code.call(self.listings[head].function)
        return self.records.offered()

    def _choose(self, index: Num) -> None:
        self.records.chosen.copy_from(self.records.on_offer(index), self.records.size)
        self.code.jump(self._chosen)

    def _sample(self) -> None:
        """Draws a move. Heads that cannot be sampled are listed, and their moves are points that never miss."""
        code = self.code
        listed = self._list([head for head in self.heads if not self.listings[head].can_sample])
        spaces = [
            CandidateSpace(self.scope, head, listing) for head, listing in self.listings.items() if listing.can_sample
        ]
        misses_left = MutableNum(
            sum((space.firsts.get() * MISSES_PER_VALUE for space in spaces), code.num(_MIN_MISSES)).min(_MAX_MISSES)
        )
        endless = not all(space.shrinks for space in spaces)
        with code.loop(_MAX_MISSES if endless else sum(space.size.high for space in spaces)) as fall_back:
            sizes, missed = [space.size for space in spaces], code.label()
            total = sum(sizes, listed)
            code.jump_if(total.eq(0), self._none, rarely=True)
            code.jump_if(total > flow.MAX_MOVES, fall_back, rarely=True)  # Too many moves are an error.
            point = randomness.below(total)
            for number, (space, size) in enumerate(zip(spaces, sizes, strict=True), 1):
                beyond = code.label()
                if number < len(spaces) or listed.high:
                    code.jump_if(point >= size, beyond)
                self._accept(space.head, space.test(point.known(0, size.high - 1), misses_left, missed))
                code.place(beyond)
                point -= size
            self._choose(point)
            code.place(missed)
            if endless:
                code.jump_if(misses_left.get() <= 0, fall_back, rarely=True)
        if code.live:
            listed = self._list(self.heads)
            code.jump_if(listed.eq(0), self._none)
            self._choose(randomness.below(listed))

    def _read_chosen(self) -> None:
        """Unpacks the chosen move. It has been listed, so its head holds."""
        code, records = self.code, self.records
        for number in code.cases(records.site_number(records.chosen), [site.number for site in self.sites]):
            head, scope = self.heads[number - self.sites[0].number], self.scope.inner()
            for parameter, value in zip(head.action.parameters, records.values(records.chosen, head.site), strict=True):
                scope.variables[parameter.slot] = value
            run_lines(scope, self._needed_binds(head), None)
            self._accept(head, scope)
        code.unreachable()

    def _needed_binds(self, head: ActionHead) -> list[flow.Bind]:
        needed, binds = set(self.writer.cfg.live[head.action.body]), []
        for line in reversed(head.action.head):
            if isinstance(line, flow.Bind) and line.variable.slot in needed:
                needed |= self.program.free_slots(line.value)
                binds.append(line)
        return binds[::-1]

    def _accept(self, head: ActionHead, scope: Scope) -> None:
        """Hands the head's variables to the action's body."""
        for variable in head.action.variables:
            if variable in head.action.parameters or variable.slot in self.writer.cfg.live[head.action.body]:
                self.writer.variables.slot(variable).store(scope.variable(variable))
        self.code.jump(self._legal[head])

    def _take(self, head: ActionHead) -> None:
        if not self.code.live:
            return
        results.check_invariants(self.program, self.code)
        self.pause_unless_allowed(Control.DECISIONS)
        self.count(Control.DECISIONS)
        self.records.log(head.site, head.values(self.scope))
        self.code.jump(self.writer.labels[head.action.body])
