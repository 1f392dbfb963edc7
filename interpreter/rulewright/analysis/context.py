"""The typing context: what an expression can see where it stands, and the ways to check one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import Factory, evolve, frozen

from rulewright.analysis import conversions
from rulewright.analysis.builder import Variables
from rulewright.analysis.errors import Ambiguous, CompileError, too_large, try_each, unambiguous
from rulewright.analysis.outline import Definition
from rulewright.analysis.program import Program
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Message, Op, Read, Variable
from rulewright.graph.types import (
    INT,
    POLYOMINO,
    TEXT,
    CollectionType,
    MemberType,
    Shape,
    Type,
    Value,
    item_of,
    required,
)
from rulewright.syntax import tree
from rulewright.syntax.walk import is_set_or_bag, is_untyped

MAX_VARIABLES = 5_000


@frozen
class Binding:
    """A local's name. It has no variable if its own line has an error."""

    variable: Variable | None
    span: Span


@frozen
class Context:
    """The locals in scope. `within` is the definition being read, whose name there means the one it replaces."""

    program: Program
    variables: Variables = Factory(Variables)
    locals: Mapping[str, Binding] = Factory(dict)
    within: Definition | None = None

    def bind(self, name: str, variable: Variable | None, span: Span) -> Context:
        return evolve(self, locals={**self.locals, name: Binding(variable, span)})

    def declare(self, name: tree.Name, type: Type) -> tuple[Context, Variable]:
        if len(self.variables.all) >= MAX_VARIABLES:
            raise too_large("there are too many locals in one place", MAX_VARIABLES, name.span)
        variable = self.variables.new(name.name, type)
        self.program.refer(name.span, name.span, type)
        return self.bind(name.name, variable, name.span), variable

    def after_error_in(self, statement: tree.Statement) -> Context:
        """The context after a line with an error: its names are known, but no use of them is checked."""
        declared = (statement.name.name,) if isinstance(statement, tree.Let) else ()
        context = self
        for name in statement.names if isinstance(statement, tree.Broken) else declared:
            context = context.bind(name, None, statement.span)
        return context

    def definition(self, name: str) -> Definition:
        return self.program.outline.definition(name, self.within)

    def earlier_version(self, name: str) -> Definition | None:
        """What an ability's bare name means inside a version of it, or inside a replaced default."""
        within = self.within
        return within.previous if within and within.ability and within.bare_name == name else None

    def check(self, node: tree.Expression, hint: Type | None = None) -> Expression:
        """Types an expression. The hint only settles what `none`, `{}` or a shared member's name means."""
        self.program.count_expression(node.span)
        found = self.program.passes.expression(self, node, hint)
        self.program.index.types[node.span] = found.field.type if isinstance(found, Read) else found.type
        return found

    def value(self, node: tree.Expression, type: Type, span: Span | None = None) -> Expression:
        with unambiguous():
            return conversions.convert(self.check(node, type), type, span)

    def constant(self, node: tree.Expression, type: Type = INT) -> Value:
        return self.evaluate(self.value(node, type))

    def evaluate(self, expression: Expression) -> Value:
        return self.program.constants.function(self.variables, expression, None)(None)

    def settled(self, node: tree.Expression, hint: Type | None = None) -> Expression:
        """Types an expression that nothing further out can make less ambiguous."""
        try:
            return self.check(node, hint)
        except Ambiguous as failure:
            if hint is None and is_untyped(node):
                return self.check(node, INT)
            raise CompileError(*failure.problems) from None

    def condition(self, node: tree.Expression) -> Expression:
        return conversions.truth(self.settled(node))

    def number(self, node: tree.Expression) -> Expression:
        return conversions.number(self.settled(node, INT))

    def collection(self, node: tree.Expression, hint: Type | None = None) -> tuple[Expression, CollectionType]:
        return self.as_collection(node, self.settled(node, hint) if is_untyped(node) else self.check(node, hint))

    def as_collection(self, node: tree.Expression, found: Expression) -> tuple[Expression, CollectionType]:
        found = self.as_copies(node, found)
        if not isinstance(found.type, CollectionType):
            instead = "Player" if node.span.text == "players" else f"1..{node.span.brief}"
            advice = f"write `{instead}`" if conversions.widest(found.type) == INT else None
            if required(found.type) == POLYOMINO:
                advice = f"`placements({node.span.brief}, cells)` gives the sets of cells that it can cover"
            raise conversions.mismatch(found, "a collection", advice)
        return found, found.type

    def as_copies(self, node: tree.Expression, found: Expression) -> Expression:
        """Where only a collection will do, a row's name is the set of its copies even if it has just one."""
        name = node.name if isinstance(node, tree.Attribute) else node
        if isinstance(name, tree.Name) and isinstance(found, Constant) and isinstance(found.type, MemberType):
            kind = found.type.kind
            if kind.indexes.get(name.name) == found.value and self.program.outline.has_copies(kind.name):
                return conversions.singleton(found, Shape.SET)
        return found

    def players(self, node: tree.Expression) -> Expression:
        """A player, none or any collection of players, as a set."""
        everyone = CollectionType(Shape.SET, MemberType(self.program.seats))
        if isinstance(node, tree.Conditional):
            # One arm may be a player and the other a set.
            parts = (self.condition(node.condition), *try_each(self.players, (node.then, node.otherwise)))
            return conversions.operation(Op.IF, *parts, type=everyone, span=node.span)
        found = self.settled(node, everyone)
        if not conversions.shared(item_of(found.type), everyone.item):
            raise conversions.mismatch(found, "a player, a set of players or `nobody`")
        if isinstance(found.type, CollectionType):
            return conversions.reshape(found, Shape.SET)
        return conversions.singleton(found, Shape.SET)

    def message(self, node: tree.Expression) -> Message:
        if not isinstance(node, tree.Text):
            return (self.value(node, TEXT),)
        return tuple(try_each(lambda part: part if isinstance(part, str) else self.settled(part), node.parts))

    def unify(self, nodes: Sequence[tree.Expression], hint: Type | None = None) -> list[Expression]:
        """Types several expressions, each of which may tell the others' types."""
        found: dict[int, Expression] = {}
        ambiguities: dict[int, Ambiguous] = {}
        neighbour: Type | None = None

        def attempt(at: int) -> None:
            nonlocal neighbour
            try:
                found[at] = self.check(nodes[at], _better(hint, neighbour) if self._flexibility(nodes[at]) else hint)
            except Ambiguous as ambiguity:
                ambiguities[at] = ambiguity
            else:
                type = found[at].type
                neighbour = (conversions.shared(neighbour, type) or neighbour) if neighbour else type

        try_each(attempt, sorted(range(len(nodes)), key=lambda at: self._flexibility(nodes[at])))
        if ambiguities and neighbour is None:
            raise next(iter(ambiguities.values()))
        settled = try_each(lambda at: self.settled(nodes[at], _better(hint, neighbour)), ambiguities)
        found.update(zip(ambiguities, settled, strict=True))
        return conversions.shapes_for_texts([found[at] for at in range(len(nodes))], hint)

    def _flexibility(self, node: tree.Expression) -> int:
        """How much an expression's meaning bends to its neighbours': braces are a bag beside one, and `p1` a cell."""
        if is_set_or_bag(node):
            return 3
        if isinstance(node, tree.Name) and node.name not in self.locals:
            return 2 if self.program.is_built_in_member(node.name) else 0
        return 1 if isinstance(node, tree.Items) or node == tree.Keyword("nobody", span=node.span) else 0


def _better(hint: Type | None, neighbour: Type | None) -> Type | None:
    return hint if neighbour is None or conversions.shape_of(hint) is Shape.BAG else neighbour
