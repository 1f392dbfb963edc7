"""The state of lowering one routine to nodes, which its statements and its actions share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from rulewright.analysis import type_names
from rulewright.analysis.builder import Builder
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, widest
from rulewright.analysis.errors import Ambiguous, CompileError, error, unambiguous
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Local, Read, Variable
from rulewright.graph.types import Type
from rulewright.syntax import tree

Role = Literal["rule", "effect", "phase", "given"]

Exits = Mapping[str, Callable[[Span], None]]
"""What `break`, `continue` and `return` emit where they stand."""


class Lowering(ABC):
    """The nodes, variables and errors of one routine so far."""

    def __init__(self, context: Context, name: str, role: Role, result: Type | None = None) -> None:
        self.program = context.program
        self.variables = context.variables
        self.name = name
        self.role = role
        self.builder = Builder()
        self.builder.scope += context.variables.all
        self.result = result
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

    @abstractmethod
    def block(self, context: Context, body: tree.Block, exits: Exits) -> None: ...

    def forbid_in_rule(self, what: str, span: Span) -> None:
        if self.role == "rule":
            raise error("misplaced", f"a rule cannot {what}", span, "a rule only gives a value; make this an effect")

    def held(self, type: Type, stated: bool = False) -> Type:
        return type if self.role == "rule" else type_names.held(type, self.program.capacity, stated)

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
