"""Piles: the operations behind `draw(deck)`, `deck.top += x` and the like. Anywhere else a pile is read as a bag."""

from typing import Literal

from attrs import evolve

from rulewright.analysis.conversions import mismatch, operation, shape_of
from rulewright.analysis.errors import CompileError, error
from rulewright.analysis.operators import as_collection
from rulewright.diagnostics import Span
from rulewright.graph.expressions import Constant, Expression, Op, Read
from rulewright.graph.types import BOOL, CollectionType, Shape, Type, is_pile, item_of, required, unlayered
from rulewright.graph.values import Pile

End = Literal["top", "bottom"]


def with_layers(value: Expression) -> Read | None:
    """The pile that an expression names, if it names one."""
    return evolve(value, type=value.field.type) if isinstance(value, Read) and is_pile(value.field.type) else None


def layer(pile: Read, end: End) -> Expression:
    return operation(Op.LAYER, pile, _is_top(end, pile.span), type=unlayered(pile.type), span=pile.span)


def stacked(pile: Expression, more: Expression, end: End, span: Span) -> Expression:
    """A pile with an item or a collection at one end. `more` keeps its layers only if it has the type of a pile."""
    added = _items(pile, more, shape_of(more.type) or Shape.BAG)
    return operation(Op.STACK, pile, added, _is_top(end, span), type=pile.type, span=span)


def unstacked(pile: Read, part: Expression, end: End, span: Span) -> Expression:
    return operation(Op.UNSTACK, pile, _items(pile, part, Shape.BAG), _is_top(end, span), type=pile.type, span=span)


def empty(type: Type, span: Span) -> Constant:
    return Constant(Pile.of(()), type=type, span=span)


def to_shuffle(value: Expression) -> Read:
    if pile := with_layers(value):
        return pile
    hint = None
    if shape_of(value.type) is Shape.LIST:
        hint = advice(value, "keep this line")
    elif shape_of(value.type):
        hint = f"`draw` takes any of its items, so remove this line; or {advice(value, 'keep it')}"
    raise mismatch(value, "a pile", hint)


def _items(pile: Expression, operand: Expression, shape: Shape) -> Expression:
    assert isinstance(pile.type, CollectionType)
    return as_collection(operand, pile.type, shape)


def _is_top(end: End, span: Span) -> Constant:
    return Constant(end == "top", type=BOOL, span=span)


def needs_an_end(pile: Read, added: str, span: Span) -> CompileError:
    name = pile.span.brief
    hint = f"write `{name}.top += {added}` or `{name}.bottom += {added}`; to mix it in, add `shuffle({name})`"
    return error("wrong-type", f"`{name}` is a pile, so say at which end this goes", span, hint)


def misused_end(pile: Read, end: End, span: Span) -> CompileError:
    name = pile.span.brief
    message = f"the {end} of a pile can only be drawn from or added to, as its order is not decided before"
    return error("misplaced", message, span, f"write `let x = draw({name}.{end})`, or `{name}.{end} += x`")


def advice(deck: Expression, then: str) -> str:
    """The hint for a collection that is treated as a deck in order, although it is no pile."""
    subject = f"`{deck.field.name}`" if isinstance(deck, Read) else "a state"
    return f"declare {subject} as a `pile of {required(item_of(deck.type))}`, which has a top and a bottom, and {then}"
