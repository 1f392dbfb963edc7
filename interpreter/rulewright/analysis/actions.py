"""Lowers an `ask`: each action's head, which decides what is legal, and its body with the hooks on it.

The head is the parameters and the leading `require`, `pay` and `let` lines. Each line is placed as early as the
parameters that it names allow, so that a failed test prunes all the choices after it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from rulewright.analysis import literals, piece_kinds, places, type_names
from rulewright.analysis.arithmetic import bounds, calculate, integer
from rulewright.analysis.calls import chance_call
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, describe, mismatch, number, operation
from rulewright.analysis.errors import CompileError, duplicate, error, too_large
from rulewright.analysis.names import performed_call
from rulewright.analysis.operators import boolean, combine, includes, number_range
from rulewright.analysis.outline import BoundHook
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Expression, Local, Message, Op, Operation, Place, Read, Variable
from rulewright.graph.types import (
    COUNT,
    CollectionType,
    IntType,
    MemberType,
    Shape,
    TextType,
    kind_of,
    required,
    values_of,
)
from rulewright.graph.values import EMPTY_PICK
from rulewright.graph.walk import free_variables
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.statements import Exits, Lowering

MAX_HEAD_LINES = 200


class Payment(NamedTuple):
    """The assignment that makes a `pay`, and the condition that the place can meet it at that moment."""

    place: Place
    value: Expression
    span: Span
    possible: Expression


class Head:
    """An action's head. `context` sees what the ask does, and the `parameters`, which are None if in error."""

    def __init__(self, lowering: Lowering, context: Context, parameters: Sequence[tree.Parameter]) -> None:
        self.lowering = lowering
        self.context = context
        self.parameters: list[Variable | None] = []
        self.payments: list[Payment] = []
        self._lines: list[flow.HeadLine] = []
        self._unchosen: list[flow.Choose] = []
        self._paid: list[tuple[Place, Expression]] = []
        """Each place that is paid from, and what it holds once that payment and those above it are made."""
        if len(parameters) > MAX_HEAD_LINES:
            raise too_large("this action has too many parameters", MAX_HEAD_LINES, parameters[0].span)
        for at, parameter in enumerate(parameters):
            name = parameter.name
            try:
                if twin := next((other for other in parameters[:at] if other.name.name == name.name), None):
                    raise duplicate(f"there are two parameters called `{name.name}`", name.span, twin.name.span)
                self.parameters.append(self._parameter(parameter))
            except CompileError as failure:
                lowering.fail(failure)
                self.parameters.append(None)
                self.context = self.context.bind(name.name, None, name.span)
        context.program.index.unexplained.update({each.name.span: each for each in parameters if not each.reason})
        # A reason may name any parameter.
        reasons = {each.name.span: each.reason for each in parameters if each.reason}
        for at, choose in enumerate(self._unchosen):
            if reason := reasons.get(choose.span):
                with lowering.recovering():
                    self._unchosen[at] = evolve(choose, reason=self.context.message(reason))

    @property
    def lines(self) -> tuple[flow.HeadLine, ...]:
        return (*self._lines, *self._unchosen)

    @property
    def variables(self) -> list[Variable]:
        return [line.variable for line in self.lines if not isinstance(line, flow.Require)]

    def _parameter(self, parameter: tree.Parameter) -> Variable:
        if parameter.source:
            source, type = literals.loop_source(self.context, parameter.source)
        else:
            source, type = self._every_value(parameter.type or parameter.name)
        if isinstance(required(type.item), TextType):
            raise mismatch(
                source,
                "a collection of members, numbers or picks",
                f"a move cannot hold {describe(required(type.item))}",
            )
        if isinstance(type.item, CollectionType) and _may_be_mistaken_for_empty(source, type.item):
            message = f"an empty pick is written `{EMPTY_PICK}`, and so is a member of {type.item.item}"
            raise error("ambiguous", message, source.span, "rename the member")
        source, item = self.lowering.ranged_over(source)
        self.context, variable = self.context.declare(parameter.name, item)
        self._unchosen.append(flow.Choose(variable, source, span=parameter.name.span))
        return variable

    def _every_value(self, node: tree.Type) -> tuple[Expression, CollectionType]:
        try:
            type = type_names.resolve(self.context, node, may_be_empty=True)
        except CompileError as failure:
            hint = "write `in` instead of `:` to range over something that changes"
            raise CompileError(
                *(evolve(each, hint=hint) if each.code == "not-constant" else each for each in failure.problems)
            ) from None
        values = values_of(type)
        if values is None:
            message = f"a player cannot be offered every `{type}`"
            raise error(
                "bad-type", message, node.span, "give it a range such as `1..6`, or write `in` and a collection"
            )
        source: Expression
        if isinstance(type, IntType):
            source = number_range(integer(type.low, node.span), integer(type.high, node.span), node.span)
        elif isinstance(type, MemberType):
            source = piece_kinds.as_collection(self.context.program, type.kind, node.span)
        elif (kind := kind_of(type)) and kind.cards:
            none = Constant((None,), type=CollectionType(Shape.LIST, type, 1), span=node.span)
            source = combine(Op.JOIN, none, piece_kinds.as_collection(self.context.program, kind, node.span), node.span)
        else:
            source = Constant(tuple(values), type=CollectionType(Shape.LIST, type, len(values)), span=node.span)
        assert isinstance(source.type, CollectionType)
        return source, source.type

    def take(self, context: Context, body: tree.Block) -> tuple[Context, tree.Block]:
        """Adds a block's head lines. Gives the rest of it, and what that sees."""
        for at, line in enumerate(body):
            if len(self._lines) + len(self._unchosen) > MAX_HEAD_LINES:
                self.lowering.fail(too_large("this action's head has too many parts", MAX_HEAD_LINES, line.span))
                return context, ()
            if isinstance(line, tree.Require | tree.Pay) and not line.reason:
                context.program.index.unexplained[line.span] = line
            try:
                match line:
                    case tree.Require():
                        self._require(context, line)
                    case tree.Pay():
                        self._pay(context, line)
                    case tree.Let(_, _, it) if not (chance_call(context, it) or performed_call(context, it)):
                        context, variable, value = self.lowering.plain_let(context, line)
                        self._choose_for(value)
                        self._lines.append(flow.Bind(variable, value, span=line.span))
                    case tree.Broken():
                        raise CompileError
                    case _:
                        return context, body[at:]
            except CompileError as failure:
                self.lowering.fail(failure)
                context = context.after_error_in(line)
        return context, ()

    def _choose_for(self, *expressions: Expression) -> None:
        """Gives values to the parameters that some expressions name, and so to those before them."""
        named = set().union(*map(free_variables, expressions))
        while any(choose.variable in named for choose in self._unchosen):
            self._lines.append(self._unchosen.pop(0))

    def _require(self, context: Context, line: tree.Require) -> None:
        reason: Message = (f"it requires `{line.condition.span.brief}`",)
        with self.lowering.recovering():
            reason = context.message(line.reason) if line.reason else reason
        condition = context.condition(line.condition)
        self._choose_for(condition)
        self._lines.append(flow.Require(condition, reason, span=line.span))

    def _pinned(self, value: Expression) -> Expression:
        """The value as the head found it, whatever is paid meanwhile."""
        variables = self.context.variables
        if isinstance(value, Constant) or (isinstance(value, Local) and value.variable not in variables.changeable):
            return value
        variable = variables.new("", self.lowering.held(value.type, stated=isinstance(value, Read | Local)))
        self._lines.append(flow.Bind(variable, convert(value, variable.type), span=value.span))
        return variable.at(value.span)

    def _pay(self, context: Context, line: tree.Pay) -> None:
        target = places.target(context, line.place)
        type, span = target.value.type, line.span
        amount = context.settled(line.amount, type)
        if not isinstance(required(type), IntType | CollectionType):
            raise mismatch(target.value, "a number or a collection to pay from")
        self._choose_for(amount, target.value)
        if not isinstance(type, CollectionType):
            amount = convert(number(amount), COUNT)
        amount, root = self._pinned(amount), target.root
        if isinstance(root, Read):
            root = evolve(root, keys=tuple(map(self._pinned, root.keys)))
        target = evolve(target, root=root, index=target.index and self._pinned(target.index))

        whole = self._after_earlier_payments(root)
        held = target.within(whole)
        reason = ("it costs ", amount, f" from {line.place.span.brief}, which has ", held)
        why = context.message(line.reason) if line.reason else reason
        self._lines.append(flow.Require(_can_pay(held, amount, span), why, payment=True, span=span))
        self._paid.append((root, target.holding(places.updated(held, "-=", amount, span), span, whole)))
        self.payments.append(Payment(*target.assigned("-=", amount, span), span, _can_pay(target.value, amount, span)))

    def _after_earlier_payments(self, root: Place) -> Expression:
        whole: Expression = root
        for at, (earlier, rest) in enumerate(self._paid):
            match earlier, root:
                case Local(one), Local(other) if one == other:
                    keys = []
                case Read(one, these), Read(other, those) if one is other:
                    keys = [(a, b) for a, b in zip(these, those, strict=True) if a != b]
                case _:
                    continue
            rest = self._pinned(rest)
            self._paid[at] = (earlier, rest)
            if keys:
                same = reduce(
                    lambda a, b: boolean(Op.AND, a, b, span=root.span),
                    (boolean(Op.EQUAL, *pair, span=root.span) for pair in keys),
                )
                rest = operation(Op.IF, same, rest, whole, type=root.type, span=root.span)
            whole = rest
        return whole


def check_may_ask(lowering: Lowering, node: tree.Ask) -> None:
    if lowering.role != "phase":
        where = {"rule": "a rule", "effect": "an effect", "given": "a `given`"}[lowering.role]
        hint = None if lowering.role == "given" else f"make `{lowering.declared_name}` a phase"
        raise error("misplaced", f"{where} cannot ask a player", node.span.first_line, hint)


def ask(lowering: Lowering, context: Context, node: tree.Ask, exits: Exits) -> None:
    builder, span = lowering.builder, node.span.first_line
    check_may_ask(lowering, node)
    if isinstance(node.player, tree.Binary) and node.player.operator == "in":
        hint = f"to ask several at the same time, write `ask each {node.player.span.brief}:`"
        raise error("wrong-type", "`ask` takes one player", node.player.span, hint)
    player: Expression = integer(1, span)
    with lowering.recovering():
        player = context.value(node.player, MemberType(lowering.program.seats))
    lowering.note_site(span, None, context)
    heads = [head_of(lowering, context, action) for action in node.actions]
    bodies = [builder.label() for _ in heads]
    actions = tuple(
        flow.Action(action.name.name, action.secret, head.lines, body, action.doc, span=action.name.span)
        for action, (head, _), body in zip(node.actions, heads, bodies, strict=True)
    )
    otherwise, end, scope = builder.label(), builder.label(), tuple(builder.scope)
    around, fallback = lowering.action, otherwise if node.otherwise else None
    builder.emit(lambda _: flow.Ask(player, actions, fallback, scope, action=around, span=span))
    for action, (head, parts), body in zip(node.actions, heads, bodies, strict=True):
        lowering.action = action.name.name
        builder.place(body)
        with builder.block():
            builder.scope += head.variables
            for payment in head.payments:
                lowering.assign(payment.place, payment.value, payment.span)
            body_of(lowering, action, head, parts, exits)
        builder.jump(end)
    lowering.action = around
    if node.otherwise:
        builder.place(otherwise)
        lowering.block(context, node.otherwise.body, exits)
    builder.place(end)


_Parts = list[tuple[Context, tree.Block]]
"""What is left of the `before` hooks and of the action itself once their head lines are taken, and what each sees."""


def head_of(lowering: Lowering, context: Context, action: tree.Action) -> tuple[Head, _Parts]:
    name = action.name
    first = lowering.action_names.setdefault(name.name, name.span)
    if first != name.span:
        lowering.fail(duplicate(f"`{lowering.name}` has two actions called `{name.name}`", name.span, first))
    lowering.program.refer(name.span, name.span, None)
    head = Head(lowering, context, action.parameters)
    own = head.take(head.context, action.body)
    lowering.note_site(name.span, name.name, own[0])
    body = lowering.program.outline.action_body(lowering.name, action)
    for hook in body.hooks:
        lowering.program.refer((hook.action or hook).span, name.span, None)
    hooked = [head.take(as_hook_sees(head.context, hook, head.parameters), hook.body) for hook in body.before]
    return head, [*hooked, own]


def as_hook_sees(context: Context, hook: BoundHook, parameters: Sequence[Variable | None]) -> Context:
    """The context of a hook, in which parameters keep their old names although a `replace` renames them."""
    if len(hook.parameters) == len(parameters):
        for name, variable in zip(hook.parameters, parameters, strict=True):
            if name not in context.locals:
                context = context.bind(name, variable, hook.routine.span)
    return context


def body_of(lowering: Lowering, action: tree.Action, head: Head, parts: _Parts, exits: Exits) -> None:
    """Lowers what follows an action's head and payments, with its hooks."""
    builder, span = lowering.builder, action.name.span
    afters = lowering.program.outline.action_body(lowering.name, action).after
    if not afters:
        for context, block in parts:
            lowering.block(context, block, exits)
        return

    # The `after` hooks run however the action is left, so the way out is noted, and taken once they have run.
    ways = list(exits)
    way_out = lowering.temporary(IntType(0, len(ways))).at(span)
    used: dict[str, Span] = {}

    def leave(word: str, label: int, at: Span) -> None:
        used.setdefault(word, at)
        lowering.assign(way_out, integer(ways.index(word) + 1, at), at)
        builder.jump(label)

    def then_on(blocks: _Parts) -> None:
        label = builder.label()
        deferred: dict[str, Callable[[Span], None]] = {word: partial(leave, word, label) for word in ways}
        for context, block in blocks:
            lowering.block(context, block, deferred)
        builder.place(label)

    lowering.assign(way_out, integer(0, span), span)
    then_on(parts)
    for hook in afters:
        then_on([(as_hook_sees(head.context, hook, head.parameters), hook.body)])
    for word in sorted(used):
        with builder.only_if(boolean(Op.EQUAL, way_out, integer(ways.index(word) + 1, span), span=span), span):
            exits[word](used[word])


def _may_be_mistaken_for_empty(picks: Expression, pick: CollectionType) -> bool:
    never_empty = isinstance(picks, Operation) and picks.op is Op.PICKS and bounds(picks.operands[1]).low > 0
    return not never_empty and isinstance(pick.item, MemberType) and EMPTY_PICK in pick.item.kind.indexes


def _can_pay(held: Expression, amount: Expression, span: Span) -> Expression:
    if isinstance(held.type, CollectionType):
        return includes(held, amount, span)
    held = number(held)
    enough = boolean(Op.AT_MOST, amount, held, span=span)
    assert isinstance(held.type, IntType)
    if held.type.low <= 0:
        return enough
    left = calculate(Op.SUBTRACT, held, amount, span)
    return boolean(Op.AND, enough, boolean(Op.AT_MOST, integer(held.type.low, span), left, span=span), span=span)
