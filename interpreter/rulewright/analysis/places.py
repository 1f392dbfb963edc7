"""Places: what can be assigned to, paid from or drawn from."""

from attrs import evolve, frozen

from rulewright.analysis import names, piece_kinds, piles
from rulewright.analysis.arithmetic import calculate
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import convert, mismatch, number, operation, shared, unsized
from rulewright.analysis.errors import error
from rulewright.analysis.operators import as_collection, combine
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Expression, Local, Lookup, Op, Operation, Place, Read
from rulewright.graph.types import CollectionType, IntType, Kind, Shape, kind_named, required, unlayered
from rulewright.syntax import tree


@frozen
class Target:
    """A whole place or, with an `index`, one entry of the bag or list in it. Of a pile it may name an `end`."""

    root: Place
    index: Expression | None
    span: Span
    end: piles.End | None = None

    def within(self, whole: Expression) -> Expression:
        """The target's value, were this the value of its root."""
        if self.index is None:
            return whole
        type = self.root.type
        assert isinstance(type, CollectionType)
        if type.shape is Shape.BAG:
            return operation(Op.COPIES, whole, self.index, type=IntType(0), span=self.span)
        return operation(Op.ITEM, whole, self.index, type=type.item, span=self.span)

    @property
    def value(self) -> Expression:
        return self.within(self.root)

    def holding(self, value: Expression, span: Span, whole: Expression | None = None) -> Expression:
        """The root's value once the target is given this one."""
        type = self.root.type
        value = convert(value, self.value.type, span)
        if self.index is None:
            return value
        assert isinstance(type, CollectionType)
        if type.shape is Shape.LIST:
            return operation(Op.WITH_ITEM, whole or self.root, self.index, value, type=type, span=span)
        item = convert(self.index, type.item, span)
        return convert(
            operation(Op.WITH_COPIES, whole or self.root, item, value, type=unsized(type), span=span), type, span
        )

    def assigned(self, operator: str, operand: Expression, span: Span) -> tuple[Place, Expression]:
        """The place and the value of the assignment that `=`, `+=` or `-=` makes."""
        pile = piles.with_layers(self.root)
        if pile is None:
            return self.root, self.holding(updated(self.value, operator, operand, span), span)
        if self.end and operator == "+=":
            return pile, piles.stacked(pile, operand, self.end, span)
        if self.end:
            raise piles.misused_end(pile, self.end, self.span)
        if operator == "-=":
            if self.index:
                operand = operation(Op.COUNTS, self.index, number(operand), type=self.root.type, span=span)
            return pile, piles.unstacked(pile, operand, "top", span)
        if self.index or operator == "+=":
            raise piles.needs_an_end(pile, (self.index or operand).span.brief, self.span)
        return pile, piles.stacked(piles.empty(pile.type, span), operand, "top", span)


def target(context: Context, node: tree.Expression) -> Target:
    if named := names.pile_end(context, node):
        return Target(evolve(named.pile, type=unlayered(named.pile.type)), None, node.span, named.end)
    found = context.settled(node)
    root, index = found, None
    whole = node
    if isinstance(node, tree.Index) and isinstance(found, Operation) and found.op in (Op.COPIES, Op.ITEM):
        (root, index), whole = found.operands, node.target
    is_named = isinstance(whole, tree.Name | tree.Attribute | tree.Index)
    changeable = context.variables.changeable
    pool = _tracked(context, root)
    if is_named and not pool and (isinstance(root, Read) or (isinstance(root, Local) and root.variable in changeable)):
        return Target(root, index, node.span)
    why, hint = "it is not a state, a field or a `let` local", None
    if isinstance(root, Local) and isinstance(whole, tree.Name):
        why, hint = "it is a parameter or a loop's variable", f"copy it first: `let {whole.name} = {whole.name}`"
    elif pool:
        piece = whole.target.span.brief if isinstance(whole, tree.Attribute) else "x"
        why, hint = "it tells which pieces exist", f"use `make({pool.name}, ...)` and `destroy({piece})`"
    elif isinstance(root, Lookup):
        why, hint = "it is a constant of its kind", "a field that changes is declared with `each ... has`"
    raise error("not-a-place", f"`{node.span.brief}` cannot change: {why}", node.span, hint)


def _tracked(context: Context, value: Expression) -> Kind | None:
    """The kind of pieces, if the value is that kind itself or a piece's `.exists`."""
    whole = value.operands[0] if isinstance(value, Operation) and value.op is Op.CONTAINS else value
    kind = kind_named(whole.type)
    return (
        kind if kind and kind.cards and whole == piece_kinds.as_collection(context.program, kind, whole.span) else None
    )


def updated(current: Expression, operator: str, operand: Expression, span: Span) -> Expression:
    """The value of a place after `=`, `+=` or `-=`."""
    if operator == "=":
        return operand
    type = current.type
    if isinstance(required(type), IntType):
        return calculate(Op.ADD if operator == "+=" else Op.SUBTRACT, number(current), number(operand), span)
    if not isinstance(type, CollectionType):
        raise mismatch(current, "a number or a collection", "write `=` to give it a value")
    if operator == "-=":
        return combine(Op.TAKE, current, operand, span)
    # Checking what is added, rather than the whole result, keeps the collection in its own type.
    if not isinstance(operand.type, CollectionType) and type.shape is Shape.LIST and shared(operand.type, type.item):
        operand = convert(operand, type.item, span)
    added = as_collection(operand, type, type.shape)
    return combine(Op.JOIN, current, convert(added, evolve(type, capacity=None), span), span)
