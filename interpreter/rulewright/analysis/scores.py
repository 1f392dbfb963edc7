"""The keys of `rank` as reports name them, and the terms of a score that is a sum."""

from collections.abc import Iterator
from functools import reduce

from attrs import evolve

from rulewright.analysis import routines
from rulewright.analysis.arithmetic import calculate, integer
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import operation
from rulewright.analysis.program import Program
from rulewright.analysis.simplify import substituted
from rulewright.graph import expressions as ex
from rulewright.graph.call_graph import is_recursive, summary
from rulewright.graph.expressions import Expression, Fold, Op
from rulewright.graph.flow import Routine
from rulewright.graph.types import BOOL, CollectionType, IntType, MemberType, Shape
from rulewright.graph.walk import children, free_variables, weight

_MAX_TERMS = 40
_MAX_DEPTH = 4
"""Of rules within rules that are looked into."""
_MAX_WEIGHT = 40
_THRESHOLDS = (Op.LESS, Op.AT_MOST)


def heading(program: Program, key: Routine) -> str:
    """The full name of what a key reads or counts; empty if it calculates with several things, or with constants."""
    value = program.formulas[key]
    while isinstance(value, ex.Operation) and value.op in (Op.FIT, Op.UNWRAP, Op.INDEX, Op.COUNT):
        value = value.operands[0]
    if isinstance(value, ex.Local):
        return "index"
    return "" if isinstance(value, ex.Operation) and value.op is not Op.COPIES else _subject(value)


def terms(program: Program, score: Routine) -> tuple[Routine, ...]:
    """A rule for each term of a score, named after its subject. Constants are left out, and one term alone is none."""
    context = Context(program)
    player = context.variables.new("p", MemberType(program.seats))
    whole = ex.Apply(score, (player.at(score.span),), type=IntType(), span=score.span)
    addends = _addends(context, whole)
    named = [(_subject(term) or "other", _signed(sign, term)) for sign, term in addends]
    if len(addends) == 1:
        sign, only = addends[0]
        while isinstance(only, ex.Apply) and (formula := _formula(context, only)):
            (sign, only), *others = _addends(context, formula, sign) or [(sign, formula)]
            if others:
                return ()
        named = [(name, _signed(sign, term)) for name, term in _by_row(only)]
    # Reports know a term by its short name, so those that share one are added up.
    alike: dict[str, tuple[str, list[Expression]]] = {}
    for name, term in named:
        alike.setdefault(name.rpartition(".")[2], (name, []))[1].append(term)
    if not 2 <= len(alike) <= _MAX_TERMS:
        return ()
    totals = ((name, reduce(lambda a, b: calculate(Op.ADD, a, b, a.span), parts)) for name, parts in alike.values())
    return tuple(routines.formula(context, name, 1, total) for name, total in totals)


def _addends(
    context: Context, sum_: Expression, sign: int = 1, depth: int = _MAX_DEPTH
) -> list[tuple[int, Expression]]:
    """The terms that are no constants, with their signs. A rule is looked into if that gives more than its name."""
    match sum_:
        case ex.Operation(Op.ADD | Op.SUBTRACT as op, (left, right)):
            return _addends(context, left, sign, depth) + _addends(
                context, right, sign if op is Op.ADD else -sign, depth
            )
        case ex.Operation(Op.FIT, (inner,)):
            return _addends(context, inner, sign, depth)
        case ex.Apply() if depth and (formula := _formula(context, sum_)):
            if 1 < len(found := _addends(context, formula, sign, depth - 1)) <= _MAX_TERMS:
                return found
    return [(sign, sum_)] if free_variables(sum_) or summary(sum_).reads else []


def _formula(context: Context, call: ex.Apply) -> Expression | None:
    """What a call of a rule stands for, unless that has a block, or is too long to be of use."""
    formula = context.program.formulas.get(call.rule)
    if formula is None or is_recursive(call.rule) or weight(call) > _MAX_WEIGHT:
        return None
    return substituted(formula, dict(zip(call.rule.parameters, call.arguments, strict=True)), context.variables)


def _signed(sign: int, term: Expression) -> Expression:
    return term if sign > 0 else calculate(Op.SUBTRACT, integer(0, term.span), term, term.span)


def _by_row(sum_: Expression) -> Iterator[tuple[str, Expression]]:
    """A term for each row of a table, if a `sum` adds up constants of its members, such as cards' points."""
    if not isinstance(sum_, ex.Comprehension) or sum_.fold is not Fold.SUM or summary(sum_.element).reads:
        return
    clause, *inner = sum_.clauses
    member, span = clause.variable, sum_.span
    if inner or not isinstance(member.type, MemberType) or member.type.kind.layout:
        return
    kind = member.type.kind
    for row, indexes in kind.members_by_row().items():
        among = ex.Constant(tuple(indexes), type=CollectionType(Shape.SET, member.type), span=span)
        test = operation(Op.CONTAINS, among, member.at(span), type=BOOL, span=span)
        if clause.condition:
            test = operation(Op.AND, test, clause.condition, type=BOOL, span=span)
        yield f"{kind.name}.{row}", evolve(sum_, clauses=(evolve(clause, condition=test),))


def _subject(value: Expression) -> str:
    """The full name of the first field, column or rule in an expression; of a comprehension, its collection first."""
    parts = children(value)
    match value:
        case ex.Read(field):
            return field.full_name
        case ex.Apply(rule):
            return rule.name
        case ex.Lookup(table):
            return table.name
        case ex.Operation(Op.COPIES, (_, ex.Constant(member, type=MemberType(kind)))):
            return f"{kind.name}.{kind.members[member - 1]}"
        case ex.Operation(Op.IF, (condition, *arms)):
            if not any(map(_subject, arms)) and isinstance(condition, ex.Operation) and condition.op in _THRESHOLDS:
                return (subject := _subject(condition)) and f"{subject}_bonus"
            parts = (*arms, condition)
        case ex.Comprehension(_, clauses, element):
            parts = (*(clause.source for clause in clauses), element, *parts)
    return next(filter(None, map(_subject, parts)), "")
