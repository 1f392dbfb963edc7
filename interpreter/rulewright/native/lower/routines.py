"""Code for a rule, effect or phase, node by node.

An effect's or phase's function takes a pointer to a flag, and then one to each argument. If the flag is set, it goes on
from the node where it last stopped.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rulewright.graph import flow
from rulewright.graph.expressions import Expression
from rulewright.native.control import Stop
from rulewright.native.formats import FLAG, format_of
from rulewright.native.ir.code import Code, Label
from rulewright.native.ir.module import Function
from rulewright.native.layout import INDEX
from rulewright.native.lower import observing, review, steps
from rulewright.native.lower.assignments import assign
from rulewright.native.lower.cursors import Cursor, open_cursor
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.fields import region_of
from rulewright.native.lower.idle_passes import skip_idle_passes
from rulewright.native.lower.paths import Effects, Paths, defined_by
from rulewright.native.lower.program import Program, Rule, pass_arguments
from rulewright.native.lower.slides import slide
from rulewright.native.lower.variables import Variables
from rulewright.native.values.building import Slot, roomy, store
from rulewright.native.values.sparse import load


def write_rule(program: Program, rule: flow.Routine) -> Rule:
    assert rule.result is not None
    writer = RoutineWriter(program, rule, Effects())
    result = writer.result = Slot(writer.code.pointers[0], roomy(format_of(rule.result)))
    return Rule(rule, writer.write(), result)


class RoutineWriter:
    def __init__(self, program: Program, routine: flow.Routine, effects: Effects) -> None:
        self.program = program
        self.routine = routine
        self.effects = effects
        self.code = Code(program.module, 1 + len(routine.parameters))
        self.scope = Scope(program, self.code)
        self.paths = Paths(program, routine, effects)
        self.variables = Variables(self.scope, routine, self.paths)
        self.labels = {at: self.code.label() for at in self.paths.order}
        self.result: Slot | None = None
        self._cursors: dict[int, Cursor] = {}
        self._entrances: dict[int, Label] = {}
        self._stopped_at = program.state.reserve(INDEX.size) if effects.takes_steps(routine) else None

    def write(self) -> Function:
        code, resume = self.code, self.code.label()
        if self._stopped_at is not None:
            code.jump_if(code.pointers[0].number(FLAG), resume, rarely=True)
        self.variables.declare_undefined()
        for parameter, pointer in zip(self.routine.parameters, code.pointers[1:], strict=True):
            self.variables.define(parameter, load(pointer, roomy(format_of(parameter.type))))
        code.jump(self.labels[0])
        for at in self.paths.order:
            code.place(self.labels[at])
            if code.live:
                self._forget_what_changes(self.paths.loops.get(at, ()))
                with code.metered():
                    self._node(at, self.routine.nodes[at])
        code.place(resume)
        if self._stopped_at is not None:
            code.switch(code.state.at(self._stopped_at).number(INDEX), self._entrances)
        code.unreachable()
        return code.finish()

    def _forget_what_changes(self, loop: Iterable[int]) -> None:
        for node in (self.routine.nodes[at] for at in loop):
            if self.effects.pauses(node):
                self.code.known.clear()
            changed = [*defined_by(node), *([node.cursor] if isinstance(node, flow.Advance) else [])]
            self.code.forget(*(self.variables.region(variable.slot) for variable in changed))
            self.code.forget(*map(region_of, self.effects.written_by(node)))

    # Pausing

    def suspend(self, at: int) -> None:
        """Returns from a node in which play has stopped, keeping what it takes to go on."""
        assert self._stopped_at is not None
        self.variables.put_away(self.paths.kept_at(at))
        self.code.state.at(self._stopped_at).set_number(at, INDEX)
        self.code.jump(self.code.stopped)

    @contextmanager
    def resuming(self, at: int) -> Iterator[None]:
        """Its body writes what happens only when play goes on from a pause in this node."""
        onward = self.code.label()
        self.code.jump(onward)
        self._entrances[at] = self.code.entrance()
        self.variables.take_out(self.paths.kept_at(at))
        yield
        self.code.place(onward)

    # Nodes

    def _node(self, at: int, node: flow.Node) -> None:
        code, scope, labels = self.code, self.scope, self.labels
        match node:
            case flow.Branch(condition, then, otherwise):
                scope.branch(condition, labels[then], labels[otherwise])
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
                steps.Decision(self, at, node).write()
            case flow.Chance():
                steps.Draw(self, at, node).write()
            case _:
                self._statement(at, node)
                code.jump(labels[node.next])

    def _statement(self, at: int, node: flow.Node) -> None:
        scope = self.scope
        match node:
            case flow.Assign():
                assign(self.variables, node)
                review.after_assignment(self.program, self.code, (self.routine, at))
            case flow.Pass():
                self.code.burn(1)
            case flow.Iterate(cursor, source):
                items = slide(self.variables, node, scope.source(source))
                items = skip_idle_passes(scope, self.paths, self.effects, node, items)
                self._cursors[cursor.slot] = open_cursor(self.variables, cursor, items)
            case flow.Call():
                self._call(at, node)
            case flow.Say():
                observing.say(scope, node)
            case flow.Reveal(place):
                observing.reveal(scope, place)

    def _call(self, at: int, node: flow.Call) -> None:
        code, function = self.code, self.program.functions[node.routine]
        arguments = pass_arguments(code, node.routine, [self.scope.value(argument) for argument in node.arguments])
        resumes = code.scratch(FLAG.size)
        resumes.set_number(0)
        if not self.effects.pauses(node) or not code.live:
            code.call(function, resumes, *arguments)
            code.forget(*map(region_of, self.effects.written_by(node)))
            return
        with self.resuming(at):
            resumes.set_number(1)
        stopped, onward = code.label(), code.label()
        code.call(function, resumes, *arguments, stopped=stopped)
        code.jump(onward)
        code.place(stopped)
        self.suspend(at)
        code.place(onward)

    def _end(self, winners: Expression | None) -> None:
        code, layout = self.code, self.program.layout
        if winners:
            store(code.state.at(layout.winners), layout.winners_format, self.scope.value(winners))
            code.state.at(layout.declared).set_number(1)
        code.stop(Stop.OVER)
