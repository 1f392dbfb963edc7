"""Gives each expression of the syntax tree its type and meaning."""

from typing import assert_never

from rulewright.analysis import calls, literals, names, operators
from rulewright.analysis.arithmetic import integer
from rulewright.analysis.context import Context
from rulewright.analysis.errors import error
from rulewright.graph.expressions import Constant, Expression
from rulewright.graph.types import HIGHEST, LOWEST, TEXT, Type
from rulewright.syntax import tree


def check(context: Context, node: tree.Expression, hint: Type | None) -> Expression:
    match node:
        case tree.Number(value):
            return _number(value, node)
        case tree.Unary("-", tree.Number(value)):
            return _number(-value, node)
        case tree.Keyword():
            return literals.keyword(context, node, hint)
        case tree.Text(parts):
            if not all(isinstance(part, str) for part in parts):
                hint_text = "write `\\{` for a plain brace"
                raise error("misplaced", "text with `{...}` in it belongs after `say` or `else`", node.span, hint_text)
            return Constant("".join(map(str, parts)), type=TEXT, span=node.span)
        case tree.Name() | tree.Attribute():
            return names.value(context, node, hint)
        case tree.Index():
            return names.index(context, node, hint)
        case tree.Call():
            return calls.call(context, node, hint)
        case tree.AbilityCall(_, name, arguments):
            member, ability = names.ability_call(context, node)
            return calls.apply(context, ability.dispatcher, name, arguments, node.span, member)
        case tree.Unary():
            return operators.unary(context, node)
        case tree.Binary():
            return operators.binary(context, node, hint)
        case tree.Conditional():
            return operators.conditional(context, node, hint)
        case tree.Items():
            return literals.items(context, node, hint)
        case tree.Counts():
            return literals.counts(context, node, hint)
        case tree.Comprehension():
            return literals.comprehension(context, node, hint)
    assert_never(node)


def _number(value: int, node: tree.Node) -> Expression:
    if not LOWEST <= value <= HIGHEST:
        raise error("too-large", f"{value} does not fit in 32 bits", node.span, f"the highest number is {HIGHEST}")
    return integer(value, node.span)
