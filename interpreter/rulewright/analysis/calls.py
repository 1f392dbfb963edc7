"""Calls of rules and of built-in functions."""

from collections.abc import Sequence

from attrs import evolve

from rulewright.analysis.builtins import BUILTINS, compile_call, is_chance
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import operation
from rulewright.analysis.errors import CompileError, error, try_each
from rulewright.analysis.outline import Definition
from rulewright.analysis.variants import noun
from rulewright.diagnostics import Label, Span, counted, did_you_mean
from rulewright.graph.expressions import Apply, Expression, Local, Op
from rulewright.graph.flow import Routine
from rulewright.graph.types import INT, MemberType, Type
from rulewright.syntax import tree, walk

_ON_PIECES = ("make", "destroy")
_FOREIGN = {
    "len": "count",
    "size": "count",
    "list": "[x for x in ...]",
    "sorted": "[x for x in ... by ...]",
    "range": "a..b",
    "print": 'say "..."',
    "randint": "random(1..6)",
}


def call(context: Context, node: tree.Call, hint: Type | None) -> Expression:
    name, declared = node.function.name, context.program.outline.names.get(node.function.name)
    if earlier := context.earlier_version(name):
        return apply(context, earlier, node.function, node.arguments, node.span, own_member(context, node.span))
    is_rule = isinstance(declared, tree.Routine) and declared.role == "rule"
    if is_rule and (context.definition(name).routine.parameters or not node.arguments):
        return apply_rule(context, node.function, node.arguments, hint, node.span)
    if gives_value(context, node) or (name in _ON_PIECES and not is_rule and isinstance(declared, tree.Routine)):
        raise _not_a_rule(name, context.definition(name).routine, node.span)
    if name in BUILTINS and not is_chance(node):
        return compile_call(context, node, hint)
    if (standing := context.locals.get(f"{name}()")) and standing.variable:
        return _standing(context, node, standing.variable.at(node.span))
    if is_rule:
        return apply_rule(context, node.function, node.arguments, hint, node.span)
    if is_chance(node):
        raise not_whole(f"`{name}`", node.span)
    if isinstance(declared, tree.Routine):
        raise _not_a_rule(name, declared, node.span)
    raise unknown_function(context, node.function, "rule or function")


def not_whole(what: str, span: Span, hint: str | None = None) -> CompileError:
    message = f"{what} must be the whole right side of a `let`, `=` or `+=`"
    return error("misplaced", message, span, hint or f"write `let x = {span.brief}` first")


def _not_a_rule(name: str, declared: tree.Routine, span: Span) -> CompileError:
    """The error for a call of an effect or phase within an expression."""
    if declared.result:
        return not_whole(f"`{name}` is {noun(declared)}, so its call", span)
    hint = f"call it on a line of its own, or {how_to_give_value(declared.name.name, declared.role)}"
    return error("wrong-type", f"`{name}` is {noun(declared)}, which has no value", span, hint)


def how_to_give_value(name: str, role: str, type: str = "bool") -> str:
    return f"state what it gives, as in `{role} {name}(...) -> {type}`"


def gives_value(context: Context, call: tree.Call) -> bool:
    """Whether it calls an effect or phase that gives a value. That hides a built-in function, as a rule does."""
    name = call.function.name
    definition = context.earlier_version(name)
    if not definition and name in context.program.outline.definitions:
        definition = context.definition(name)
        if name in BUILTINS and call.arguments and not definition.routine.parameters:
            return False
    return definition is not None and definition.gives_value


def on_pieces(context: Context, call: tree.Expression) -> str | None:
    """`make` or `destroy`, if it calls that built-in and no routine of the game's hides it."""
    if not isinstance(call, tree.Call) or (name := call.function.name) not in _ON_PIECES:
        return None
    own = context.program.outline.definitions.get(name)
    is_hidden = own and (own.routine.parameters or not call.arguments)
    return None if is_hidden or context.earlier_version(name) else name


def not_called(name: str, written: str, declared: tree.Routine, span: Span) -> CompileError:
    hint = f"write `{written}(...)`" + ("" if declared.role == "rule" or declared.result else " on a line of its own")
    return error("wrong-type", f"`{name}` is {noun(declared)} to call, not a value", span, hint)


def chance_call(context: Context, value: tree.Expression) -> tree.Call | None:
    """The value if it calls a function of chance that no rule with parameters hides."""
    if not isinstance(value, tree.Call) or not is_chance(value) or gives_value(context, value):
        return None
    declared = context.program.outline.names.get(value.function.name)
    return None if isinstance(declared, tree.Routine) and declared.role == "rule" and declared.parameters else value


def unknown_function(context: Context, name: tree.Name, what: str) -> CompileError:
    outline = context.program.outline
    if outline.may_be_broken(name.name):
        return CompileError()
    if name.name in context.locals or name.name in outline.names:
        return error("wrong-type", f"`{name.name}` is no {what}, so it cannot be called", name.span)
    if name.name not in _FOREIGN and not outline.ability_named(name.name):
        outline.refuse_action(name, name.span)
    hint = did_you_mean(name.name, [*outline.definitions, *BUILTINS])
    if ability := outline.ability_named(name.name):
        member = "self" if "self" in context.locals else "x"
        hint = f"it is an ability of {ability.kind}: write `{member}.{name.name}(...)`"
    elif name.name in _FOREIGN:
        hint = f"write `{_FOREIGN[name.name]}`"
    return error("unknown-name", f"there is no {what} `{name.name}`", name.span, hint)


def _standing(context: Context, node: tree.Call, by_seat: Local) -> Expression:
    """`place(p)` or `score(p)`, which a scenario passes in as lists."""
    if len(node.arguments) != 1:
        raise error("wrong-arguments", f"`{node.function.name}` takes one player", node.span)
    seat = context.value(node.arguments[0], MemberType(context.program.seats))
    return operation(Op.ITEM, by_seat, operation(Op.INDEX, seat, type=INT, span=node.span), type=INT, span=node.span)


def apply_rule(
    context: Context, name: tree.Name, arguments: Sequence[tree.Expression], hint: Type | None, span: Span
) -> Expression:
    definition = context.definition(name.name)
    applied = apply(context, definition, name, arguments, span)
    if value := walk.placeholder(definition.routine):
        # It takes its type from where it is used.
        return evolve(context.check(evolve(value, span=span), hint), span=span)
    return applied


def own_member(context: Context, span: Span) -> Expression:
    """The `self` of an ability's default or version."""
    return context.variables.all[0].at(span)


def read_ability(
    context: Context, member: Expression, definition: Definition, name: tree.Name, span: Span
) -> Expression:
    """The value of an ability that is written with no brackets, as a field is."""
    declared = definition.routine
    if declared.role != "rule" or declared.parameters[1:]:
        raise not_called(name.name, span.brief, declared, span)
    return apply(context, definition, name, (), span, member)


def apply(
    context: Context,
    definition: Definition,
    name: tree.Name,
    arguments: Sequence[tree.Expression],
    span: Span,
    *member: Expression,
) -> Expression:
    """A call of a rule, which is the `member`'s if it is an ability."""
    if definition.routine.role != "rule":
        raise _not_a_rule(name.name, definition.routine, span)
    rule = routine_for(context, definition, name)
    assert rule.result is not None
    return Apply(rule, arguments_for(context, rule, arguments, span, *member), type=rule.result, span=span)


def routine_for(context: Context, definition: Definition, name: tree.Name) -> Routine:
    """The routine that is called by a name. The reference is noted first, so that it stands if the routine fails."""
    program, ability = context.program, definition.dispatches
    declared = ability.declared if ability else definition.routine
    program.refer(name.span, declared.name.span, None)
    if ability and declared.owner:
        # Versions refer to the ability's name too, so only a reference to its owner tells that it is called.
        program.refer(evolve(name.span, end=name.span.start), declared.owner.span, None)
    routine = program.routine(definition, name.span)
    program.refer(name.span, declared.name.span, routine.result)
    return routine


def arguments_for(
    context: Context, routine: Routine, arguments: Sequence[tree.Expression], span: Span, *member: Expression
) -> tuple[Expression, ...]:
    """A call's arguments, after the `member` if it is an ability's."""
    parameters = routine.parameters[len(member) :]
    if len(arguments) != len(parameters):
        wanted = ", ".join(f"{parameter.name}: {parameter.type}" for parameter in parameters)
        message = f"`{routine.name}` takes {f'({wanted})' if wanted else 'nothing'}, but is given"
        declared = Label(routine.span, "declared here")
        raise error("wrong-arguments", f"{message} {counted(len(arguments), 'value')}", span, None, declared)
    pairs = zip(arguments, parameters, strict=True)
    try:
        return (*member, *try_each(lambda pair: context.value(pair[0], pair[1].type), pairs))
    except CompileError as failure:
        if routine.name not in BUILTINS or routine.result is None:
            raise
        hint = f"the game's own `{routine.name}` hides the built-in function; give it another name to use both"
        hinted = (evolve(each, hint=hint) if each.code == "wrong-type" else each for each in failure.problems)
        raise CompileError(*hinted) from None
