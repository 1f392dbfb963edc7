"""The value that an effect or phase gives. A `return` notes it in a variable, so that `after` hooks can run first."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rulewright.analysis import calls, type_names
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, optional, widest
from rulewright.analysis.errors import CompileError, error
from rulewright.diagnostics import Label, Span
from rulewright.graph import flow
from rulewright.graph.expressions import Constant, Expression, Failure
from rulewright.graph.types import CollectionType, Type
from rulewright.syntax import tree

if TYPE_CHECKING:
    from rulewright.analysis.statements import Lowering


class PendingResult:
    """The variable that holds a routine's value from its `return` to its end."""

    def __init__(self, lowering: Lowering, type: Type, span: Span) -> None:
        self.lowering, self.type, self.span = lowering, type, span
        self.is_given = False
        """Whether the next statement stands in an `after` hook of the routine, which need not give another value."""
        # The ways out of an action meet at its `after` hooks, so the variable must have some value on all of them.
        hooks = lowering.program.outline.hooks.get(lowering.name, ())
        is_early = any(hook.action and hook.when == "after" for hook in hooks)
        held = optional(type) if is_early and not isinstance(type, CollectionType) else type
        self.variable = lowering.variables.new("", held)
        if is_early:
            self.note(Constant(type_names.default_value(held, "", span), type=held, span=span), span)
            lowering.builder.scope.append(self.variable)

    def note(self, value: Expression, span: Span) -> None:
        self.lowering.assign(self.variable.at(span), value, span)

    def fail(self) -> None:
        """Emits the error for a body that has reached its end."""
        message = f"the {self.lowering.role} `{self.lowering.name}` reached its end without a `return`"
        failure = Failure("no-return", message, type=self.type, span=self.span)
        self.lowering.builder.emit(lambda _: flow.Return(failure, span=self.span))

    def settle(self) -> None:
        """Marks the point after the body, where every path has given the value."""
        self.is_given = True
        if self.variable not in self.lowering.builder.scope:
            self.lowering.builder.scope.append(self.variable)

    @property
    def value(self) -> Expression:
        return convert(self.variable.at(self.span), self.type)


def note_return(lowering: Lowering, context: Context, node: tree.Return) -> None:
    """Checks a `return` in an effect or phase, and notes its value."""
    pending, name = lowering.pending, lowering.declared_name
    if pending and node.value:
        pending.note(context.value(node.value, pending.type, node.span), node.span)
    elif pending and not pending.is_given:
        message = f"`{name}` gives a value, so this `return` needs one"
        declared = Label(pending.span, "declared here")
        raise error("no-return", message, node.span, f"write a `{pending.type}` after it", declared)
    elif node.value and lowering.role == "given":
        raise error("misplaced", "a `given` returns no value", node.value.span, "put it in a state or a field")
    elif node.value:
        try:
            type = str(widest(context.check(node.value).type))
        except CompileError:
            type = "..."
        message = f"`{name}` states no type, so it cannot return a value"
        raise error("misplaced", message, node.value.span, calls.how_to_give_value(name, lowering.role, type))
