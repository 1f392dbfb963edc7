"""Code for a rule, effect or phase, node by node.

An effect's or phase's function takes a pointer to a flag, and then one to each argument. If the flag is set, it goes on
from the node where it last stopped. If it gives a value, it writes that over the flag.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import assert_never

from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.control_flow import ControlFlow, defined_by
from rulewright.graph.expressions import Constant, Expression, Local
from rulewright.native.control import Stop
from rulewright.native.formats import FLAG, format_of, round_up
from rulewright.native.ir.builder import FunctionBuilder, Label
from rulewright.native.ir.module import Function
from rulewright.native.layout import INDEX
from rulewright.native.lower import steps
from rulewright.native.lower.assignments import assign
from rulewright.native.lower.cursors import Cursor, open_cursor, round_robin
from rulewright.native.lower.exports import looking, observation, review
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.fields import region_of
from rulewright.native.lower.optimisations.conjunctions import merge_tests
from rulewright.native.lower.optimisations.idle_passes import skip_idle_passes
from rulewright.native.lower.optimisations.slides import slide
from rulewright.native.lower.optimisations.tabulated_loops import tabulated_loops
from rulewright.native.lower.program import Program, RuleFunction, pass_arguments
from rulewright.native.lower.recursion import Body
from rulewright.native.lower.variables import Locals
from rulewright.native.values.building import Slot, store, widened
from rulewright.native.values.dense import Interval
from rulewright.native.values.stored import load


def write_rule(program: Program, rule: flow.Routine) -> RuleFunction:
    writer = RoutineWriter(program, rule)
    assert writer.result is not None
    return RuleFunction(rule, writer.write(), writer.result)


class RoutineWriter:
    """Writes a routine's function."""

    def __init__(self, program: Program, routine: flow.Routine) -> None:
        self.program = program
        self.routine = routine
        self._circle = program.circle(routine)
        recurses = self._circle is not None
        self.code = FunctionBuilder(program.module, 1 + len(routine.parameters) + recurses, reentrant=recurses)
        self.scope = Scope(program, self.code)
        self.cfg = ControlFlow(routine)
        self.variables = Locals(self.scope, routine, self.cfg)
        self.labels = {at: self.code.label() for at in self.cfg.order}
        self.result = Slot(self.code.pointers[0], widened(format_of(routine.result))) if routine.result else None
        self._cursors: dict[int, Cursor] = {}
        self._tabulated = tabulated_loops(self.variables)
        program.written_whole.update(loop.field for loop in self._tabulated.values())
        self._entrances: dict[int, Label] = {}
        self._stopped_at = self.variables.kept.reserve(INDEX.size) if summary(routine).takes_steps else None

    def write(self) -> Function:
        code, resume = self.code, self.code.label()
        if self._stopped_at is not None:
            code.jump_if(code.pointers[0].number(FLAG), resume, rarely=True)
        for parameter, pointer in zip(self.routine.parameters, code.pointers[1:], strict=False):
            self.variables.define(parameter, load(pointer, widened(format_of(parameter.type))))
        code.jump(self.labels[0])
        for at in self.cfg.order:
            code.place(self.labels[at])
            code.uncounted *= at not in self.cfg.loops  # Else each pass would count them again.
            looking.fence(self.program, code, self.routine, at)
            if (loop := self._tabulated.get(at)) and isinstance(self.routine.nodes[at], flow.Branch):
                loop.write(self.labels[loop.exit])
                self.labels[at] = code.label()  # Later passes come back to here.
                code.place(self.labels[at])
            if code.live:
                self._forget_what_changes(self.cfg.loops.get(at, ()))
                with code.metered():
                    self._node(at, self.routine.nodes[at])
        code.place(resume)
        if self._stopped_at is not None:
            code.switch(self.variables.home.at(self._stopped_at).number(INDEX), self._entrances)
        code.unreachable()
        if self._circle is None or code.frame is None:
            return code.finish()
        # One frame takes the place of another, which LLVM must not see in one function: their alias regions differ.
        function = code.finish(attributes="noinline")
        sizes = (round_up(memory.size, 8) for memory in (self.variables.kept, code.frame))
        self._circle.add(self.routine, Body(function, *sizes))
        return self._circle.entries[self.routine]

    def _forget_what_changes(self, loop: Iterable[int]) -> None:
        for node in (self.routine.nodes[at] for at in loop):
            if summary(node).takes_steps:
                self.code.known.clear()
            changed = [*defined_by(node), *([node.cursor] if isinstance(node, flow.Advance) else [])]
            self.code.forget(*(self.variables.region(variable.slot) for variable in changed))
            self.code.forget(*map(region_of, summary(node).writes))

    # Pausing

    def suspend(self, at: int) -> None:
        """Returns from a node in which play has stopped, keeping what it takes to go on."""
        assert self._stopped_at is not None
        self.variables.spill(self.cfg.live_at_pause(at))
        self.variables.home.at(self._stopped_at).set_number(at, INDEX)
        self.code.jump(self.code.stopped)

    @contextmanager
    def resuming(self, at: int) -> Iterator[None]:
        """Makes an entry for resuming at a node. Its body writes what happens only on that way in."""
        onward = self.code.label()
        self.code.jump(onward)
        self._entrances[at] = self.code.entrance()
        self.variables.reload(self.cfg.live_at_pause(at))
        yield
        self.code.place(onward)

    # Nodes

    def _node(self, at: int, node: flow.Node) -> None:
        code, scope, labels = self.code, self.scope, self.labels
        match node:
            case flow.Branch(condition, then, otherwise):
                arms, may_merge = (labels[then], labels[otherwise]), self.routine.role != "rule"
                is_done = self._select(condition, then, otherwise) or (
                    may_merge and merge_tests(scope, condition, *arms)
                )
                if not is_done:
                    scope.branch(condition, *arms)
            case flow.Advance(cursor, variable, body, done):
                self.variables.define(variable, self._cursors[cursor.slot](labels[done]))
                code.burn(1)
                code.jump(labels[body])
            case flow.Return(value):
                if value and self.result:
                    self.result.store(scope.value(value))
                code.leave()
            case flow.End(winners):
                self._end(winners)
            case flow.Ask():
                steps.AskWriter(self, at, node).write()
            case flow.Chance():
                steps.ChanceWriter(self, at, node).write()
            case flow.Assign():
                assign(self.variables, node)
                review.after_assignment(self.program, code, (self.routine, at))
                code.jump(labels[node.next])
            case flow.Pass():
                code.burn(1)
                code.jump(labels[node.next])
            case flow.Iterate(cursor, source):
                items = scope.source(source)
                if (loop := self._tabulated.get(node.next)) and isinstance(items, Interval):
                    loop.write(labels[loop.exit], items.count())
                items = slide(self.variables, node, items)
                items = skip_idle_passes(scope, self.cfg, node, items)
                endless = round_robin(self.variables, cursor, items) if self._starts_again(at, node) else None
                self._cursors[cursor.slot] = endless or open_cursor(self.variables, cursor, items)
                code.jump(labels[node.next])
            case flow.Call():
                self._call(at, node)
                code.jump(labels[node.next])
            case flow.Say():
                observation.say(scope, node)
                code.jump(labels[node.next])
            case flow.Reveal(place):
                observation.reveal(scope, place)
                code.jump(labels[node.next])
            case _:
                assert_never(node)

    def _starts_again(self, at: int, start: flow.Iterate) -> bool:
        """Whether a loop that takes steps is all there is to an endless one. Trials may need to stop between them."""
        match self.routine.nodes[start.next]:
            case flow.Advance(done=done) if isinstance(outer := self.routine.nodes[done], flow.Pass):
                is_plain = isinstance(start.source, Constant) and not self.program.layout.hides_steps
                return is_plain and outer.next == at and start.cursor.slot in self.cfg.live_across_steps
        return False

    def _select(self, condition: Expression, then: int, onward: int) -> bool:
        """Writes `if condition: variable = value` without a branch, if both are small and safe."""
        match self.routine.nodes[then]:
            case flow.Assign(Local(variable) as old, value, following) if following == onward:
                has_value = variable.slot in self.cfg.live[onward] and variable.slot in self.scope.variables
                if has_value and (parts := self.scope.speculate(condition, value, old)):
                    self.variables.define(variable, parts[0].select(*parts[1:]))
                    self.code.jump(self.labels[onward])
                    return True
        return False

    def _call(self, at: int, node: flow.Call) -> None:
        code, function = self.code, self.program.functions[node.routine]
        arguments = pass_arguments(code, node.routine, self.scope.values(node.arguments))
        format = widened(format_of(node.routine.result)) if node.routine.result else FLAG
        resumes = code.scratch(max(FLAG.size, format.size))
        resumes.set_number(0)
        if not summary(node).takes_steps or not code.live:
            code.call(function, resumes, *arguments)
            code.forget(*map(region_of, summary(node).writes))
        else:
            with self.resuming(at):
                resumes.set_number(1)
            stopped, onward = code.label(), code.label()
            code.call(function, resumes, *arguments, stopped=stopped)
            code.jump(onward)
            code.place(stopped)
            self.suspend(at)
            code.place(onward)
        if node.result:
            self.variables.define(node.result, load(resumes, format))

    def _end(self, winners: Expression | None) -> None:
        code, layout = self.code, self.program.layout
        if winners:
            store(code.state.at(layout.winners), layout.winners_format, self.scope.value(winners))
            code.state.at(layout.declared).set_number(1)
        code.stop(Stop.OVER)
