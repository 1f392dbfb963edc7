"""An `ask`, lowered: its actions, with the hooks that variants put on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rulewright.analysis.arithmetic import integer
from rulewright.analysis.errors import CompileError, duplicate, mistake
from rulewright.analysis.heads import Head
from rulewright.analysis.operators import boolean
from rulewright.analysis.outline import Hook
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Local, Op, Variable
from rulewright.graph.types import IntType, MemberType
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.context import Context
    from rulewright.analysis.statements import Exits, Lowering


def ask(lowering: Lowering, context: Context, node: tree.Ask, exits: Exits) -> None:
    builder, span = lowering.builder, node.span.first_line
    if lowering.role != "phase":
        where = {"rule": "a rule", "effect": "an effect", "given": "a `given`"}[lowering.role]
        hint = None if lowering.role == "given" else f"make `{lowering.name}` a phase"
        raise mistake("misplaced", f"{where} cannot ask a player", span, hint)
    player: Expression = integer(1, span)
    try:
        player = context.value(node.player, MemberType(lowering.program.seats))
    except CompileError as failure:
        lowering.fail(failure)
    heads = [_head(lowering, context, action) for action in node.actions]
    bodies = [builder.label() for _ in heads]
    actions = tuple(
        flow.Action(action.name.name, action.secret, head.lines, body, action.doc, span=action.name.span)
        for action, (head, _), body in zip(node.actions, heads, bodies, strict=True)
    )
    otherwise, end, scope = builder.label(), builder.label(), tuple(builder.scope)
    builder.emit(lambda _: flow.Ask(player, actions, otherwise if node.otherwise else None, scope, span=span))
    around = lowering.action
    for action, (head, parts), body in zip(node.actions, heads, bodies, strict=True):
        lowering.action = action.name.name
        builder.place(body)
        with builder.block():
            _body(lowering, action, head, parts, exits)
        builder.jump(end)
    lowering.action = around
    if node.otherwise:
        builder.place(otherwise)
        lowering.block(context, node.otherwise.body, exits)
    builder.place(end)


_Parts = list[tuple["Context", tree.Block]]
"""What is left of the `before` hooks and of the action itself once their head lines are taken, and what each sees."""


def _head(lowering: Lowering, context: Context, action: tree.Action) -> tuple[Head, _Parts]:
    name = action.name
    first = lowering.action_names.setdefault(name.name, name.span)
    if first != name.span:
        lowering.fail(duplicate(f"`{lowering.name}` has two actions called `{name.name}`", name.span, first))
    lowering.program.refer(name.span, name.span, None, action.doc)
    head = Head(lowering, context, action.parameters)
    own = head.take(head.context, action.body)
    befores = _hooks(lowering, action, "before")
    hooked = [head.take(as_hook_sees(head.context, hook, head.parameters), hook.hook.body) for hook in befores]
    return head, [*hooked, own]


def _hooks(lowering: Lowering, action: tree.Action, when: str) -> list[Hook]:
    hooks = lowering.program.outline.hooks_on(lowering.name, action.name.name, when)
    for hook in hooks:
        lowering.program.refer((hook.hook.action or hook.hook).span, action.name.span, None, action.doc)
    return hooks


def as_hook_sees(context: Context, hook: Hook, parameters: Sequence[Variable | None]) -> Context:
    """A hook keeps the names that it knew the parameters by, although a later `replace` renames them."""
    if len(hook.parameters) == len(parameters):
        for name, variable in zip(hook.parameters, parameters, strict=True):
            if name not in context.locals:
                context = context.bind(name, variable, hook.hook.routine.span)
    return context


def _body(lowering: Lowering, action: tree.Action, head: Head, parts: _Parts, exits: Exits) -> None:
    builder, span = lowering.builder, action.name.span
    builder.scope += head.variables
    for place, value, paid_at in head.payments:
        lowering.assign(place, value, paid_at)
    afters = _hooks(lowering, action, "after")
    if not afters:
        for context, block in parts:
            lowering.block(context, block, exits)
        return

    # The `after` hooks run however the action is left, so the way out is noted, and taken once they have run.
    ways = list(exits)
    way_out = Local(lowering.temporary(IntType(0, len(ways))), type=IntType(0, len(ways)), span=span)
    used: set[str] = set()

    def leave(word: str, label: int, at: Span) -> None:
        used.add(word)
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
        then_on([(as_hook_sees(head.context, hook, head.parameters), hook.hook.body)])
    for word in sorted(used):
        taken, onward = boolean(Op.EQUAL, way_out, integer(ways.index(word) + 1, span), span=span), builder.label()
        builder.emit(partial(flow.Branch, taken, otherwise=onward, span=span))
        exits[word](span)
        builder.place(onward)
