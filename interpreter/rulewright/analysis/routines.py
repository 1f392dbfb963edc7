"""Rules, effects and phases, each made into one routine with its hooks."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rulewright.analysis import type_names
from rulewright.analysis.actions import as_hook_sees
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import common_type, convert, widest
from rulewright.analysis.dispatch import Dispatcher
from rulewright.analysis.errors import CompileError, duplicate, error, too_large, try_each
from rulewright.analysis.outline import Ability, BoundHook, Definition, Outline
from rulewright.analysis.program import Program, how_to_state_type
from rulewright.analysis.results import PendingResult
from rulewright.analysis.statements import Lowering
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.call_graph import is_defined
from rulewright.graph.expressions import Apply, Expression, Failure
from rulewright.graph.types import INT, Type
from rulewright.graph.walk import children, descendants, expressions_of
from rulewright.syntax import tree, walk

MAX_NESTING = 400


def changed_names(outline: Outline) -> set[str]:
    """Every name that some line changes, so that any other `let` is known to keep its value."""
    bodies = [hook.body for hooks in outline.hooks.values() for hook in hooks]
    bodies += [walk.body_of(each.block) for blocks in outline.member_blocks.values() for each in blocks]
    defaults = (ability.default for ability in outline.abilities.values())
    for newest in (*outline.definitions.values(), *outline.measures.values(), *defaults):
        definition: Definition | None = newest
        while definition:
            bodies.append(definition.routine.body)
            definition = definition.previous
    return {name for body in bodies for name in _changed_in(body)}


def _changed_in(block: tree.Block) -> Iterator[str]:
    """The plain names that a block assigns to, pays from or draws from."""
    for statement in walk.statements(block):
        places = [statement.place] if isinstance(statement, tree.Assign | tree.Pay) else []
        if isinstance(statement, tree.Assign | tree.Let) and isinstance(call := statement.value, tree.Call):
            places += call.arguments if call.function.name == "draw" else ()
        for place in places:
            root = place.target if isinstance(place, tree.Index) else place
            if isinstance(root, tree.Name):
                yield root.name


def make_routine(program: Program, definition: Definition) -> flow.Routine:
    declared = definition.routine
    _refer(program, definition, None)
    if declared.role in ("effect", "phase"):
        return _effect_or_phase(program, definition)
    try:
        return _choosing_rule(program, definition.dispatches) if definition.dispatches else _rule(program, definition)
    except CompileError:
        # Others of its circle may already call it, and their callers must not seem to be in a circle too.
        if (rule := program.declared.get(definition)) and rule.result and not rule.nodes:
            broken = Failure("no-return", f"the rule `{rule.name}` has a mistake", type=rule.result, span=rule.span)
            rule.define(rule.parameters, (flow.Return(broken, span=rule.span),))
        raise


def _refer(program: Program, definition: Definition, result: Type | None) -> None:
    """Notes the name in a definition's heading. A version's stands for its ability."""
    name, ability = definition.routine.name, definition.ability
    if not ability or definition.is_default:
        program.refer(name.span, name.span, result)
    elif name.span.text == ability.name:
        program.refer(name.span, ability.declared.name.span, result)


def _with_parameters(program: Program, definition: Definition) -> Context:
    context, declared = Context(program, within=definition), definition.routine
    types = try_each(
        lambda parameter: type_names.resolve(context, parameter.type or parameter.name), declared.parameters
    )
    if declared.role in ("effect", "phase"):
        types = [type_names.held(type, program.capacity, stated=True) for type in types]
    # Working out a type may have taken variables, and the parameters must come first.
    inner = Context(program, within=definition)
    for parameter, type in zip(declared.parameters, types, strict=True):
        name = parameter.name
        if twin := inner.locals.get(name.name):
            raise duplicate(f"there are two parameters called `{name.name}`", name.span, twin.span)
        inner, _ = inner.declare(name, type)
    return inner


def _rule(program: Program, definition: Definition) -> flow.Routine:
    """Lowers a rule, and again with the type that its `return`s share if that could change their meaning."""
    declared = definition.routine

    def lowered(result: Type | None) -> tuple[Context, Lowering]:
        context = _with_parameters(program, definition)
        lowering = Lowering(context, definition.name, "rule", result)
        lowering.block(context, declared.body, {})
        if lowering.failed:
            raise CompileError
        return context, lowering

    stated = type_names.resolve(Context(program), declared.result) if declared.result else None
    if definition.ability and not definition.is_default:
        stated = _ability_type(program, definition.ability)
    if promised := stated or _inherited_type(program, definition):
        declare(_with_parameters(program, definition), definition, "rule", promised)
    context, lowering = lowered(stated)
    if _is_in_circle(lowering) and not stated:
        if not promised:
            message = f"`{definition.name}` is one of several rules that call one another, but states no type"
            raise error("circular", message, declared.name.span, how_to_state_type(declared))
        context, lowering = lowered(stated := promised)
    if not lowering.returned and not lowering.ambiguities:
        raise error("no-return", f"the rule `{definition.name}` returns nothing", declared.name.span)
    if not stated and (lowering.ambiguities or len({widest(value.type) for value in lowering.returned}) > 1):
        hint = common_type(lowering.returned) if lowering.returned else _only_hint(program, definition)
        context, lowering = lowered(hint)
    if lowering.ambiguities:
        raise CompileError(*lowering.ambiguities[0].problems)
    result, span = stated or common_type(lowering.returned), declared.name.span
    message = f"the rule `{definition.name}` reached its end without a `return`"
    lowering.builder.emit(lambda _: flow.Return(Failure("no-return", message, type=result, span=span), span=span))
    nodes = [
        evolve(node, value=convert(node.value, result)) if isinstance(node, flow.Return) and node.value else node
        for node in lowering.builder.finish()
    ]
    _refer(program, definition, result)
    routine = program.declared[definition] if stated else declare(context, definition, "rule", result)
    return _defined(context, routine, nodes)


def _ability_type(program: Program, ability: Ability) -> Type:
    """What a rule of a kind gives: the type that it states, or else its default's, with no bounds."""
    default = ability.default.routine
    if default.result:
        return type_names.resolve(Context(program), default.result)
    if empty := walk.placeholder(default):
        heading = default.name.name + "(...)" * bool(default.parameters[1:])
        hint = f"state it, as in `rule {heading} -> {'set of T' if isinstance(empty, tree.Items) else 'T?'}`"
        raise error("ambiguous", f"`{empty.span.brief}` does not tell the type of `{ability.name}`", empty.span, hint)
    result = program.routine(ability.default).result
    assert result
    return widest(result)


def _choosing_rule(program: Program, ability: Ability) -> flow.Routine:
    definition, result = ability.dispatcher, _ability_type(program, ability)
    context = _with_parameters(program, definition)
    routine, lowering = declare(context, definition, "rule", result), Lowering(context, definition.name, "rule", result)
    Dispatcher(context, ability).give(lowering, result)
    return _defined(context, routine, lowering.builder.finish())


def _inherited_type(program: Program, definition: Definition) -> Type | None:
    """The type that the replaced definitions state, which serves a replacement that turns out to be in a circle."""
    earlier = definition.previous
    while earlier and not earlier.routine.result:
        earlier = earlier.previous
    return type_names.resolve(Context(program), earlier.routine.result) if earlier and earlier.routine.result else None


def _is_in_circle(lowering: Lowering) -> bool:
    """Whether a rule calls one that is still being lowered, and which therefore calls it."""
    parts = (part for node in lowering.builder.nodes for root in expressions_of(node) for part in descendants(root))
    return any(isinstance(part, Apply) and not is_defined(part.rule) for part in parts)


def declare(context: Context, definition: Definition, role: flow.Role, result: Type | None) -> flow.Routine:
    """A definition's routine with no nodes yet, for the calls that lowering its body may lead to."""
    written = definition.routine
    parameters = tuple(context.variables.all[: len(written.parameters)])
    span, counted = written.name.span, not definition.ability or bool(definition.dispatches)
    routine = flow.Routine(
        definition.name, role, parameters, parameters, (), result, span, written.doc, counted=counted
    )
    context.program.declared[definition] = routine
    return routine


def _only_hint(program: Program, definition: Definition) -> Type | None:
    """The type for a rule whose returns cannot tell it. A placeholder is read again wherever it is used."""
    if walk.placeholder(definition.routine):
        return INT
    previous = definition.previous
    return program.routine(previous).result if previous else None


def _effect_or_phase(program: Program, definition: Definition) -> flow.Routine:
    declared, name = definition.routine, definition.name
    context = _with_parameters(program, definition)
    role: flow.Role = "effect" if declared.role == "effect" else "phase"
    stated = type_names.resolve(Context(program), declared.result) if declared.result else None
    result = type_names.held(stated, program.capacity, stated=True) if stated else None
    routine, lowering = declare(context, definition, role, result), Lowering(context, name, role)
    parameters, builder, span = list(context.variables.all), lowering.builder, declared.name.span
    pending = lowering.pending = PendingResult(lowering, result, span) if result else None
    _refer(program, definition, result)

    def seen_by(hook: BoundHook) -> tuple[Context, tree.Block]:
        hooked = definition.ability.declared if definition.ability else declared
        program.refer(hook.routine.span, hooked.name.span, None)
        return as_hook_sees(evolve(context, within=None), hook, parameters), hook.body

    body = program.outline.routine_body(definition)
    dispatcher = Dispatcher(context, definition.dispatches) if definition.dispatches else None
    _run_to_return(lowering, [*map(seen_by, body.before), (context, body.own)], dispatcher)
    for hook in body.after:
        _run_to_return(lowering, [seen_by(hook)])
    builder.emit(lambda _: flow.Return(pending.value if pending else None, span=span))
    return _defined(context, routine, builder.finish())


def _run_to_return(
    lowering: Lowering, blocks: list[tuple[Context, tree.Block]], then: Dispatcher | None = None
) -> None:
    """Lowers some blocks in turn, and then an ability's dispatch, all of which one `return` leaves."""
    end = lowering.builder.label()
    for context, block in blocks:
        lowering.action_names = {}
        lowering.block(context, block, {"return": lambda _: lowering.builder.jump(end)})
    if then:
        then.call(lowering, end)
    if lowering.pending and not lowering.pending.is_given:
        lowering.pending.fail()
        lowering.pending.settle()
    lowering.builder.place(end)


def given(program: Program, body: tree.Block, span: Span) -> flow.Routine:
    """Statements from outside the rules, as an effect that may also call phases."""
    program.changed_names.update(_changed_in(body))
    context = Context(program)
    lowering = Lowering(context, "given", "given")
    _run_to_return(lowering, [(context, body)])
    if lowering.failed:
        raise CompileError
    lowering.builder.emit(lambda _: flow.Return(None, span=span))
    return _defined(context, flow.Routine("given", "effect", (), (), (), None, span), lowering.builder.finish())


def formula(context: Context, name: str, parameters: int, value: Expression) -> flow.Routine:
    """A rule for an expression that stands alone, such as a key of `rank`."""
    taken = tuple(context.variables.all[:parameters])
    routine = flow.Routine(name, "rule", taken, taken, (), value.type, value.span)
    return _defined(context, routine, [flow.Return(value, span=value.span)])


def _defined(context: Context, routine: flow.Routine, nodes: Sequence[flow.Node]) -> flow.Routine:
    """The routine, given its nodes. A call that closes a circle adds nothing to how deeply it is nested."""
    simplified = tuple(context.program.simplifier.node(node, context.variables) for node in nodes)
    routine.define(tuple(context.variables.all), simplified)
    if isinstance(first := nodes[0], flow.Return) and first.value:
        context.program.formulas[routine] = first.value
    depths = context.program.depths

    def depth(part: Expression) -> int:
        return 1 + max([depths.get(part.rule, 0) if isinstance(part, Apply) else 0, *map(depth, children(part))])

    inner = [depth(root) for node in simplified for root in expressions_of(node)]
    inner += [depths.get(node.routine, 0) for node in simplified if isinstance(node, flow.Call)]
    depths[routine] = 1 + max(inner, default=0)
    if depths[routine] > MAX_NESTING:
        raise too_large("calls and expressions are nested too deeply here", MAX_NESTING, routine.span)
    return routine
