"""Works out every declaration of a program, and gathers the results into a graph."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from rulewright.analysis import fields, routines
from rulewright.analysis.conversions import describe, ordinal
from rulewright.analysis.errors import CompileError, mistake, too_large
from rulewright.analysis.layers import Rules
from rulewright.analysis.outline import Definition
from rulewright.analysis.program import Program
from rulewright.graph import flow
from rulewright.graph.expressions import Field, Message, Table
from rulewright.graph.game import Graph, Invariant, Secret
from rulewright.graph.types import BoolType, IntType, Kind, MemberType, required
from rulewright.syntax import tree

T = TypeVar("T")
U = TypeVar("U")


def assemble(program: Program, rules: Rules) -> Graph | None:
    """None if there is no `main`. Whatever has a mistake is reported and left out."""
    outline = program.outline

    def all_of(make: Callable[[T], U], declarations: Iterable[T]) -> tuple[U, ...]:
        made = []
        for declaration in declarations:
            with program.report.recovering():
                made.append(make(declaration))
        return tuple(made)

    named = list(outline.names.values())
    all_of(program.kind, sorted(outline.kinds(), key=lambda kind: not outline.listings(kind)))
    kinds = all_of(program.kind, outline.kinds())
    options = all_of(program.option, (each for each in named if isinstance(each, tree.Option)))
    columns = all_of(lambda pair: _column(program, *pair), ((k, name) for k in kinds for name in program.columns(k)))
    states = [*(each for each in named if isinstance(each, tree.State)), *outline.fields.values()]
    made_fields = all_of(program.field, states[: fields.MAX_FIELDS])
    all_of(lambda _: _check_size(states, made_fields), [None])
    secrets = all_of(lambda state: _secret(program, state), states[: fields.MAX_FIELDS])
    all_of(program.routine, outline.definitions.values())
    invariants = all_of(lambda always: _invariant(program, always), outline.invariants)
    rank, guide = (
        all_of(
            lambda key: _ranking_key(program, *key),
            ((each, key) for each in [outline.rankings.get(role)] if each for key in each.keys),
        )
        for role in ("rank", "guide")
    )
    measures = all_of(lambda measure: _measure(program, measure), outline.measures.values())
    main = all_of(lambda header: _main(program, header), [rules.layers[0].header])
    if not main:
        return None
    headers = [layer.header for layer in rules.layers if layer.header.role != "tests"]
    title = headers[0].title + (f" ({', '.join(each.title for each in headers[1:])})" if headers[1:] else "")
    return Graph(
        title=title,
        doc="\n\n".join(header.doc for header in headers if header.doc),
        seats=program.seats,
        player_range=rules.player_range,
        options=options,
        kinds=(program.seats, *kinds, program.directions),
        columns=tuple(filter(None, columns)),
        fields=made_fields,
        secrets=tuple(filter(None, secrets)),
        routines=tuple(program.routines),
        main=main[0],
        invariants=invariants,
        rank=rank,
        guide=guide,
        measures=measures,
    )


def _column(program: Program, kind: Kind, name: str) -> Table | None:
    column = program.columns(kind)[name]
    return program.table(column, column.span) if column.span else None


def _check_size(states: list[tree.State], made: tuple[Field, ...]) -> None:
    if len(states) > fields.MAX_FIELDS:
        raise too_large("the state has too many fields", fields.MAX_FIELDS, states[fields.MAX_FIELDS].name.span)
    size = 0
    for field in made:
        size += fields.state_size(field.axes, field.type)
        if size > fields.MAX_STATE:
            raise too_large("the state holds too many values", fields.MAX_STATE, field.span)


def _secret(program: Program, state: tree.State) -> Secret | None:
    return fields.make_secret(program, program.field(state), state.seen_by) if state.seen_by else None


def _invariant(program: Program, always: tree.Always) -> Invariant:
    context = program.context()
    condition = context.condition(always.condition)
    reason: Message = (
        context.message(always.reason) if always.reason else (f"`{condition.span.brief}` no longer holds",)
    )
    check = program.simplifier.node(flow.Require(condition, reason, span=always.condition.span), context.variables)
    return Invariant(check, len(context.variables.all))


def _ranking_key(program: Program, ranking: tree.Ranking, key: tree.Expression) -> flow.Routine:
    context, _ = program.context().declare(ranking.variable, MemberType(program.seats))
    return routines.formula(context, ranking.role, 1, ordinal(context.settled(key)))


def _measure(program: Program, definition: Definition) -> flow.Routine:
    measure = program.routine(definition)
    if [parameter.type for parameter in measure.parameters] not in ([], [MemberType(program.seats)]):
        raise mistake("wrong-arguments", "a measure takes one Player, or nothing", measure.span)
    if measure.result and not isinstance(required(measure.result), IntType | BoolType | MemberType):
        message = f"a measure is a number, a bool or a member, but `{measure.name}` is {describe(measure.result)}"
        raise mistake("wrong-type", message, measure.span, "`count(...)` tells how many")
    return measure


def _main(program: Program, header: tree.Header) -> flow.Routine:
    definition = program.outline.definitions.get("main")
    if definition is None:
        if program.outline.may_be_broken("main"):
            raise CompileError
        raise mistake("no-main", "the game has no `phase main`, where play starts", header.span)
    if definition.routine.role != "phase" or definition.routine.parameters:
        raise mistake("no-main", "`main` must be a phase with no parameters", definition.routine.name.span)
    return program.routine(definition)
