"""An action's head: its parameters and leading lines, each line as early as the parameters that it names allow."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from attrs import define, evolve

from rulewright.analysis import literals, places, type_names
from rulewright.analysis.arithmetic import bounds, calculate, integer
from rulewright.analysis.conversions import convert, mismatch, number, operation
from rulewright.analysis.errors import CompileError, duplicate, mistake, too_large
from rulewright.analysis.operators import boolean, includes, number_range
from rulewright.analysis.places import Target
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Expression, Local, Message, Op, Operation, Place, Read, Variable
from rulewright.graph.types import COUNT, CollectionType, IntType, MemberType, Shape, TextType, required, values_of
from rulewright.graph.values import EMPTY_PICK
from rulewright.graph.walk import free_variables
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.context import Context
    from rulewright.analysis.statements import Lowering

MAX_HEAD_LINES = 200


@define
class _Payment:
    root: Place
    rest: Expression
    """What the root holds once this and the payments above it are made."""


class Head:
    """`context` is what the ask sees, and the parameters. A parameter with a mistake is None in `parameters`."""

    def __init__(self, lowering: Lowering, context: Context, parameters: Sequence[tree.Parameter]) -> None:
        self.lowering = lowering
        self.context = context
        self.parameters: list[Variable | None] = []
        self.payments: list[tuple[Place, Expression, Span]] = []
        self._lines: list[flow.HeadLine] = []
        self._unchosen: list[flow.Choose] = []
        self._paid: list[_Payment] = []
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
        # A reason may name any parameter.
        reasons = {each.name.span: each.reason for each in parameters if each.reason}
        for at, choose in enumerate(self._unchosen):
            if reason := reasons.get(choose.span):
                try:
                    self._unchosen[at] = evolve(choose, reason=self.context.message(reason))
                except CompileError as failure:
                    lowering.fail(failure)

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
            raise mismatch(source, "a collection of members, numbers or picks", "a move cannot hold text")
        if isinstance(type.item, CollectionType) and _may_be_mistaken_for_empty(source, type.item):
            message = f"an empty pick is written `{EMPTY_PICK}`, and so is a member of {type.item.item}"
            raise mistake("ambiguous", message, source.span, "rename the member")
        self.context, variable = self.context.declare(parameter.name, self.lowering.held(type.item))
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
            raise mistake(
                "bad-type", message, node.span, "give it a range such as `1..6`, or write `in` and a collection"
            )
        source: Expression
        if isinstance(type, IntType):
            source = number_range(integer(type.low, node.span), integer(type.high, node.span), node.span)
        elif isinstance(type, MemberType):
            source = Constant(
                self.context.program.every_member(type.kind), type=CollectionType(Shape.SET, type), span=node.span
            )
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
            try:
                match line:
                    case tree.Require():
                        self._require(context, line)
                    case tree.Pay():
                        self._pay(context, line)
                    case tree.Let() if not context.chance_call(line.value):
                        context, variable, value = self.lowering.plain_let(context, line)
                        self._choose_for(value)
                        self._lines.append(flow.Bind(variable, value, span=line.span))
                    case tree.Broken():
                        raise CompileError
                    case _:
                        return context, body[at:]
            except CompileError as failure:
                self.lowering.fail(failure)
                context = context.after_mistake_in(line)
        return context, ()

    def _choose_for(self, *expressions: Expression) -> None:
        """Gives values to the parameters that some expressions name, and so to those before them."""
        named = set().union(*map(free_variables, expressions))
        while any(choose.variable in named for choose in self._unchosen):
            self._lines.append(self._unchosen.pop(0))

    def _require(self, context: Context, line: tree.Require) -> None:
        reason: Message = (f"it requires `{line.condition.span.brief}`",)
        try:
            reason = context.message(line.reason) if line.reason else reason
        except CompileError as failure:
            self.lowering.fail(failure)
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
        return Local(variable, type=variable.type, span=value.span)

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
        target = Target(root, target.index and self._pinned(target.index), target.span)

        whole = self._after_earlier_payments(root)
        held = target.within(whole)
        reason = ("it costs ", amount, f" from {line.place.span.brief}, which has ", held)
        self._lines.append(
            flow.Require(
                _can_pay(held, amount, span), context.message(line.reason) if line.reason else reason, span=span
            )
        )
        self._paid.append(_Payment(root, target.holding(places.updated(held, "-=", amount, span), span, whole)))
        self.payments.append((root, target.holding(places.updated(target.value, "-=", amount, span), span), span))

    def _after_earlier_payments(self, root: Place) -> Expression:
        whole: Expression = root
        for earlier in self._paid:
            match earlier.root, root:
                case Local(one), Local(other) if one == other:
                    keys = []
                case Read(one, these), Read(other, those) if one is other:
                    keys = [(a, b) for a, b in zip(these, those, strict=True) if a != b]
                case _:
                    continue
            rest = earlier.rest = self._pinned(earlier.rest)
            if keys:
                same = reduce(
                    lambda a, b: boolean(Op.AND, a, b, span=root.span),
                    (boolean(Op.EQUAL, *pair, span=root.span) for pair in keys),
                )
                rest = operation(Op.IF, same, rest, whole, type=root.type, span=root.span)
            whole = rest
        return whole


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
