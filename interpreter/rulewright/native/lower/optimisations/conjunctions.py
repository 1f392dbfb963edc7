"""Merged tests: one branch for `a and b`, where `b` could fail only by finding none.

    if at.seeds == 1 and opposite(at).seeds > 0: ...

Both sides are worked out, with any value in place of a none, and that is an error only if the first side holds.
"""

from __future__ import annotations

from rulewright.graph import expressions as ex
from rulewright.graph.expressions import Expression, Op
from rulewright.graph.types import required
from rulewright.graph.walk import descendants
from rulewright.native.formats import none_of, scalar_of
from rulewright.native.ir.builder import Label
from rulewright.native.ir.numbers import Num
from rulewright.native.lower.expressions import Scope
from rulewright.native.lower.operations import unwrapped
from rulewright.native.values.collection import Datum

_CONDITIONAL = (Op.AND, Op.OR, Op.IF, Op.OR_ELSE)


class _Optimist(Scope):
    """A scope that goes on past a none, and notes in `present` whether there was no such."""

    def __init__(self, outer: Scope) -> None:
        super().__init__(outer.program, outer.code, outer.variables)
        self.present = outer.code.num(1)

    def value(self, node: Expression) -> Datum:
        match node:
            case ex.Operation(Op.UNWRAP, (optional,)):
                value = self.number(optional)
                self.present &= value.ne(none_of(optional.type))
                return unwrapped(value.max(scalar_of(required(optional.type)).low), optional.type)
        return super().value(node)


def merge_tests(scope: Scope, condition: Expression, yes: Label, no: Label) -> bool:
    """Branches on a condition of that form, and says whether it is one. It adds a check, so it is not for rules."""
    if not (isinstance(condition, ex.Operation) and condition.op is Op.AND):
        return False
    code, (first, second), optimist = scope.code, condition.operands, _Optimist(scope)
    operations = {part.op for part in descendants(second) if isinstance(part, ex.Operation)}

    def both() -> Num | None:
        left, right = scope.speculate(first), optimist.speculate(second)
        return left[0] & (right[0] | ~optimist.present) if left and right else None

    if Op.UNWRAP not in operations or not operations.isdisjoint(_CONDITIONAL) or (holds := code.attempt(both)) is None:
        return False
    code.jump_if(~holds, no, undivided=True)
    code.check(optimist.present)
    code.jump(yes)
    return True
