"""Statements, lowered to nodes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal, assert_never

from attrs import evolve

from rulewright.analysis import (
    actions,
    ask_each,
    calls,
    literals,
    names,
    picks,
    pieces,
    piles,
    places,
    results,
    type_names,
)
from rulewright.analysis.arithmetic import integer
from rulewright.analysis.builder import Builder
from rulewright.analysis.builtins import BUILTINS
from rulewright.analysis.calls import chance_call
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, is_nested, misused_picks, shape_of, widest
from rulewright.analysis.errors import Ambiguous, CompileError, error, unambiguous
from rulewright.analysis.operators import number_range
from rulewright.analysis.outline import Definition
from rulewright.analysis.places import Target
from rulewright.analysis.program import Site
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Expression, Local, Op, Operation, Read, Variable
from rulewright.graph.types import BOOL, Shape, Type, item_of
from rulewright.syntax import tree, walk

Exits = Mapping[str, Callable[[Span], None]]
"""What `break`, `continue` and `return` emit where they stand."""


class Lowering:
    """Lowers one routine, whose nodes, variables and errors it holds. It leaves an `ask` to `actions`."""

    def __init__(
        self, context: Context, name: str, role: flow.Role | Literal["given"], result: Type | None = None
    ) -> None:
        self.program = context.program
        self.variables = context.variables
        self.name = name
        self._definition = context.within
        ability = context.within and context.within.ability
        self.declared_name = ability.dispatcher.name if ability else name
        self.role = role
        self.builder = Builder()
        self.builder.scope += context.variables.all
        self.result = result
        self.pending: results.PendingResult | None = None
        self.returned: list[Expression] = []
        self.ambiguities: list[Ambiguous] = []
        self.failed = False
        self.action: str | None = None
        self.action_names: dict[str, Span] = {}

    def fail(self, failure: CompileError) -> None:
        self.failed = True
        self.program.report.fail(failure)

    @contextmanager
    def recovering(self) -> Iterator[None]:
        try:
            yield
        except CompileError as failure:
            self.fail(failure)

    def note_site(self, span: Span, action: str | None, context: Context) -> None:
        if self._definition:
            self.program.sites[self._definition, span] = Site(self._definition, span, action, context)

    def forbid_in_rule(self, what: str, span: Span) -> None:
        if self.role == "rule":
            raise error("misplaced", f"a rule cannot {what}", span, "a rule only gives a value; make this an effect")

    def held(self, type: Type, stated: bool = False) -> Type:
        return type if self.role == "rule" else type_names.held(type, self.program.capacity, stated)

    def ranged_over(self, source: Expression) -> tuple[Expression, Type]:
        """The source of a loop or a parameter, and the type of its variable."""
        if self.role == "rule":
            return source, item_of(source.type)
        return picks.with_held_items(source, self.variables, self.program.capacity)

    def temporary(self, type: Type) -> Variable:
        variable = self.variables.new("", type)
        self.builder.scope.append(variable)
        return variable

    def assign(self, place: Local | Read, value: Expression, span: Span) -> None:
        self.builder.emit(lambda following: flow.Assign(place, value, following, self.action, span=span))

    def new_local(self, context: Context, node: tree.Let, found: Type, stated: Type | None) -> tuple[Context, Variable]:
        """Declares a `let`. One that never changes keeps the bounds of its value."""
        inferred = widest(found) if node.name.name in self.program.changed_names else found
        context, variable = context.declare(node.name, self.held(stated or inferred, stated is not None))
        self.variables.changeable.add(variable)
        return context, variable

    def plain_let(self, context: Context, node: tree.Let) -> tuple[Context, Variable, Expression]:
        stated = type_names.resolve(context, node.type) if node.type else None
        with unambiguous():
            value = context.value(node.value, stated, node.span) if stated else context.check(node.value)
        context, variable = self.new_local(context, node, value.type, stated)
        return context, variable, convert(value, variable.type, node.span)

    def block(self, context: Context, body: tree.Block, exits: Exits) -> None:
        with self.builder.block():
            for statement in body:
                try:
                    context = self.statement(context, statement, exits)
                except CompileError as failure:
                    self.fail(failure)
                    context = context.after_error_in(statement)

    def statement(self, context: Context, node: tree.Statement, exits: Exits) -> Context:
        match node:
            case tree.Let():
                return self.let(context, node)
            case tree.Assign():
                self.assignment(context, node)
            case tree.Perform(call) if calls.on_pieces(context, call) == "make":
                hint = f"write `let x = {call.span.brief}`, or add it to a collection with `+=`"
                raise error("misplaced", "`make` gives a piece, which this line does not use", call.span, hint)
            case tree.Perform(call):
                self.perform(context, call)
            case tree.If():
                self.conditional(context, node, exits)
            case tree.For() | tree.While() | tree.Repeat():
                self.loop(context, node, exits)
            case tree.Jump("break" | "continue" as word):
                if word not in exits:
                    raise error("misplaced", f"there is no loop here to {word}", node.span, "`return` leaves a phase")
                exits[word](node.span)
            case tree.Return():
                self.leave(context, node, exits)
            case tree.Jump() | tree.Win():
                self.forbid_in_rule("end the game", node.span)
                winners = context.players(node.winners) if isinstance(node, tree.Win) else None
                self.builder.emit(lambda _: flow.End(winners, span=node.span))
            case tree.Say(text, to):
                self.forbid_in_rule("say anything", node.span)
                message, audience = context.message(text), context.players(to) if to else None
                self.builder.emit(lambda following: flow.Say(message, audience, following, span=node.span))
            case tree.Require() | tree.Pay():
                line = "require" if isinstance(node, tree.Require) else "pay"
                hint = "move it above the action's other lines, and above any chance or call of an effect; or use `if`"
                raise error("misplaced", f"`{line}` belongs in the head of an action", node.span, hint)
            case tree.Ask(each=tree.Clause() as clause):
                ask_each.lower(self, context, node, clause)
            case tree.Ask():
                actions.ask(self, context, node, exits)
            case tree.Broken():
                raise CompileError
            case _:
                assert_never(node)
        return context

    def let(self, context: Context, node: tree.Let) -> Context:
        call, performed = chance_call(context, node.value), names.performed_call(context, node.value)
        if call or performed:
            stated = type_names.resolve(context, node.type) if node.type else None
            with self.builder.block():
                outcome = self.chance(context, call, stated) if call else performed and self.perform(context, performed)
            assert outcome
            context, variable = self.new_local(context, node, outcome.type, stated)
            value = convert(outcome, variable.type, node.span)
        else:
            context, variable, value = self.plain_let(context, node)
        self.assign(variable.at(node.name.span), value, node.span)
        self.builder.scope.append(variable)
        if call:
            self.builder.emit(lambda following: flow.Reveal(None, following, span=node.span))
        return context

    def assignment(self, context: Context, node: tree.Assign) -> None:
        try:
            target = places.target(context, node.place)
        except CompileError:
            self.check_alone(context, node.value)
            raise
        if isinstance(target.root, Read):
            self.forbid_in_rule("change the state", node.place.span)
        call = chance_call(context, node.value) if node.operator != "-=" else None
        if call is None:
            _refuse_drawing_onto_list(context, target, node.value)
            performed = names.performed_call(context, node.value) if node.operator != "-=" else None
            if node.operator == "+=":
                literals.refuse_added_none(context, target.value.type, node.value, node.span)
            given = performed and self.perform(context, performed)
            self.store(target, node, given or context.settled(node.value, target.value.type))
            return
        with self.builder.block():
            outcome = self.chance(context, call, target.value.type)
            # Storing the outcome may change what the keys stand for, and they are needed again to see who saw it.
            root = target.root
            if isinstance(root, Read):
                root = evolve(root, keys=tuple(self.pinned(key) for key in root.keys))
            self.store(evolve(target, root=root), node, outcome)
            seen_in = root if isinstance(root, Read) else None
            self.builder.emit(lambda following: flow.Reveal(seen_in, following, span=node.span))

    def check_alone(self, context: Context, node: tree.Expression) -> None:
        """Reports an expression's own errors, although what surrounds it is broken."""
        with self.recovering(), suppress(Ambiguous):
            if not chance_call(context, node) and not names.performed_call(context, node):
                context.check(node)

    def store(self, target: Target, node: tree.Assign, operand: Expression) -> None:
        is_named = isinstance(node.value, tree.Name | tree.Attribute | tree.Index)
        if is_named and node.operator != "-=" and piles.with_layers(target.root):
            operand = piles.with_layers(operand) or operand
        self.assign(*target.assigned(node.operator, operand, node.span), node.span)

    def pinned(self, value: Expression) -> Expression:
        if isinstance(value, Constant | Local):
            return value
        pin = self.temporary(value.type).at(value.span)
        self.assign(pin, value, value.span)
        return pin

    def chance(self, context: Context, call: tree.Call, hint: Type | None) -> Expression:
        self.forbid_in_rule("use chance", call.span)
        if len(call.arguments) != 1:
            raise error("wrong-arguments", f"`{call.function.name}` takes one collection", call.span)
        (argument,) = call.arguments
        is_draw = call.function.name == "draw"
        if is_draw and (named := names.pile_end(context, argument)):
            source: Expression = named.pile
        else:
            source = context.collection(argument, hint and item_of(hint))[0]
        if is_nested(source.type):
            raise misused_picks(source.type, argument.span)
        taken_from = places.target(context, argument) if is_draw else None
        pile, end = piles.with_layers(source), (taken_from and taken_from.end) or "top"
        if is_draw and pile:
            source = piles.layer(pile, end)
        scope, variable = tuple(self.builder.scope), self.temporary(item_of(source.type))
        self.builder.emit(lambda following: flow.Chance(variable, source, following, scope, span=call.span))
        outcome = variable.at(call.span)
        if is_draw and pile:
            self.assign(pile, piles.unstacked(pile, outcome, end, call.span), call.span)
        elif taken_from:
            self.assign(taken_from.root, places.updated(taken_from.value, "-=", outcome, call.span), call.span)
        return outcome

    def shuffle(self, context: Context, call: tree.Call) -> None:
        self.forbid_in_rule("change the state", call.span)
        if len(call.arguments) != 1:
            raise error("wrong-arguments", "`shuffle` takes one pile", call.span)
        items = context.settled(call.arguments[0])
        pile = piles.to_shuffle(items)
        self.assign(pile, piles.stacked(piles.empty(pile.type, call.span), items, "top", call.span), call.span)

    def perform(self, context: Context, call: tree.Call | tree.AbilityCall) -> Local | None:
        """Emits the call of an effect or phase. Gives the variable that takes its value, if it has one."""
        name, member = call.function, []
        if isinstance(call, tree.Call) and calls.on_pieces(context, call):
            self.forbid_in_rule(f"{name.name} a piece", call.span)
            return pieces.PieceLowering(context, self.builder, self.action, call).lower()
        if isinstance(call, tree.AbilityCall):
            owner, ability = names.ability_call(context, call)
            definition: Definition | None = ability.dispatcher
            member = [owner]
        elif definition := context.earlier_version(name.name):
            member = [calls.own_member(context, call.span)]
        elif name.name in self.program.outline.definitions:
            definition = context.definition(name.name)
        if name.name == "shuffle" and isinstance(call, tree.Call) and definition is None:
            self.shuffle(context, call)
            return None
        if definition is None or definition.routine.role == "rule":
            if definition or name.name in BUILTINS:
                message = f"`{name.name}` gives a value, which this line does not use"
                raise error("misplaced", message, call.span, f"write `let x = {call.span.brief}`")
            raise calls.unknown_function(context, name, "effect or phase")
        self.forbid_in_rule(f"call the {definition.routine.role} `{name.name}`", call.span)
        if self.role == "effect" and definition.routine.role == "phase":
            message = f"an effect cannot call the phase `{name.name}`, which may ask a player"
            raise error("misplaced", message, call.span, f"make `{self.declared_name}` a phase")
        routine = calls.routine_for(context, definition, name)
        arguments = calls.arguments_for(context, routine, call.arguments, call.span, *member)
        scope, result = tuple(self.builder.scope), self.variables.new("", routine.result) if routine.result else None
        self.builder.emit(
            lambda following: flow.Call(routine, arguments, following, scope, self.action, result, span=call.span)
        )
        if result:
            self.program.index.types[call.span] = result.type
            self.program.index.results.add(call.span)
        return result.at(call.span) if result else None

    def branch(self, context: Context, node: tree.Expression, otherwise: int) -> None:
        """Emits a branch that goes on if the condition holds."""
        condition: Expression = Constant(True, type=BOOL, span=node.span)
        with self.recovering():
            condition = context.condition(node)
        self.builder.emit(lambda then: flow.Branch(condition, then, otherwise, span=node.span))

    def conditional(self, context: Context, node: tree.If, exits: Exits) -> None:
        builder, end = self.builder, self.builder.label()
        for arm in node.arms:
            otherwise = builder.label()
            self.branch(context, arm.condition, otherwise)
            self.block(context, arm.body, exits)
            builder.jump(end)
            builder.place(otherwise)
        self.block(context, node.otherwise or (), exits)
        builder.place(end)

    def loop(self, context: Context, node: tree.Loop, exits: Exits) -> None:
        builder = self.builder
        top, done = builder.label(), builder.label()
        with builder.block():
            if isinstance(node, tree.While) or (isinstance(node, tree.Repeat) and node.times is None):
                builder.place(top)
                if isinstance(node, tree.While):
                    self.branch(context, node.condition, done)
                builder.emit(lambda following: flow.Pass(following, span=node.span.first_line))
            else:
                context = self.iterate(context, node, top, done)
            inner = {**exits, "break": lambda _: builder.jump(done), "continue": lambda _: builder.jump(top)}
            self.block(context, node.body, inner)
            builder.jump(top)
        builder.place(done)

    def iterate(self, context: Context, node: tree.For | tree.Repeat, top: int, done: int) -> Context:
        span, clause = node.span.first_line, node.clause if isinstance(node, tree.For) else None
        try:
            if isinstance(node, tree.For):
                source = literals.loop_source(context, node.clause.source)[0]
            else:
                assert node.times is not None
                source = number_range(integer(1, span), context.number(node.times), span)
            source, item = self.ranged_over(source)
            if not isinstance(source, Operation) or source.op not in (Op.RANGE, Op.PICKS):
                source = convert(source, self.held(source.type, stated=True))
        except CompileError as failure:
            self.fail(failure)
            self.builder.place(top)
            self.builder.emit(lambda following: flow.Pass(following, span=span))
            return context.bind(clause.variable.name, None, clause.variable.span) if clause else context
        cursor = self.temporary(source.type)
        context, variable = (
            context.declare(clause.variable, item) if clause else (context, self.variables.new("", item))
        )
        self.builder.scope.append(variable)
        self.builder.emit(lambda following: flow.Iterate(cursor, source, following, span=span))
        self.builder.place(top)
        self.builder.emit(lambda body: flow.Advance(cursor, variable, body, done, span=span))
        if clause and clause.condition:
            self.branch(context, clause.condition, top)
        return context

    def leave(self, context: Context, node: tree.Return, exits: Exits) -> None:
        if self.role != "rule":
            results.note_return(self, context, node)
            exits["return"](node.span)
            return
        if node.value is None:
            raise error("misplaced", "a rule must return a value", node.span)
        try:
            value = context.check(node.value, self.result)
        except Ambiguous as ambiguity:
            self.ambiguities.append(ambiguity)
            return
        self.returned.append(value)
        self.builder.emit(lambda _: flow.Return(value, span=node.span))


def _refuse_drawing_onto_list(context: Context, target: Target, value: tree.Expression) -> None:
    """Chance within a larger expression is always an error. Beside a list, the usual hint would show all the card."""
    if isinstance(target.root, Read) and shape_of(target.value.type) is Shape.LIST:
        for part in walk.nodes(value):
            if isinstance(part, tree.Call) and chance_call(context, part):
                then = f"write `{target.span.brief}.top += {part.span.brief}`"
                raise calls.not_whole(f"`{part.function.name}`", part.span, piles.advice(target.root, then))
