"""Runs the analysis for one player count and one set of options, and assembles the graph from its results."""

import sys
from collections.abc import Sequence
from functools import partial

from attrs import evolve, frozen

from rulewright.analysis import expressions, fields, holding, piece_kinds, routines, scores, teams, versions
from rulewright.analysis.context import Context
from rulewright.analysis.conversions import describe, mismatch, ordinal, reshape, singleton
from rulewright.analysis.display import make_display
from rulewright.analysis.errors import CompileError, Report, error, too_large
from rulewright.analysis.index import Reference, SpanIndex
from rulewright.analysis.kinds import built_in_kinds, make_kind
from rulewright.analysis.loader import Rules
from rulewright.analysis.outline import Definition, Outline
from rulewright.analysis.polyominoes import check_placements
from rulewright.analysis.program import Passes, Program, state_size
from rulewright.analysis.scope import Scope
from rulewright.analysis.tables import settle, unread_doubts
from rulewright.analysis.variants import is_change, make_outline
from rulewright.diagnostics import Label, Problem
from rulewright.graph import flow
from rulewright.graph.display import Display
from rulewright.graph.expressions import Apply, Clause, Comprehension, Constant, Field, Fold, Message
from rulewright.graph.game import Graph, Invariant
from rulewright.graph.places import Places
from rulewright.graph.traits import hides_state
from rulewright.graph.types import (
    BoolType,
    CollectionType,
    IntType,
    MemberType,
    OptionalType,
    Shape,
    item_of,
    kind_of,
    required,
)
from rulewright.syntax import tree

# Each level of calls and expressions takes several of Python's frames, here and in the executors.
_RECURSION_LIMIT = 5_000
_MAX_SUSPECTS = 30
_MAX_WORK_ON_CAUSES = 20_000_000
_PASSES = Passes(make_kind, fields.make_option, fields.make_field, routines.make_routine, expressions.check)


@frozen(eq=False)
class Analysis:
    """The analyser's results. There is a `graph` only with no `problems`; the rest is as complete as they allow."""

    graph: Graph | None
    problems: tuple[Problem, ...]
    outline: Outline
    scope: Scope
    index: SpanIndex
    work: int
    display: Display

    @property
    def references(self) -> tuple[Reference, ...]:
        return tuple(self.index.references.values())


def analyse(rules: Rules, players: int, settings: Sequence[tree.Set] = (), simplify: bool = True) -> Analysis:
    """Compiles rules to a graph. Without `simplify`, nothing is inlined or folded, which coverage needs."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    return _with_causes(_analyse(rules, players, settings, simplify), rules, players, settings)


def _analyse(
    rules: Rules, players: int, settings: Sequence[tree.Set], simplify: bool, without: tree.Declaration | None = None
) -> Analysis:
    report = Report()
    report.add(*rules.problems)
    layers = ([each for each in layer.declarations if each is not without] for layer in rules.layers)
    outline = make_outline(layers, [each for each in settings if each is not without], report)
    program, graph = Program(outline, built_in_kinds(outline, players), _PASSES, report, simplify), None
    program.mentions, program.is_saved = rules.mentions, rules.is_saved
    program.changed_names |= routines.changed_names(outline)
    display = Display()
    try:
        graph = _assemble(program, rules)
        display = make_display(program, rules)
        if not report.problems:
            report.add(*unread_doubts(program))
    except RecursionError:
        message = "rules and expressions are nested too deeply in one another"
        report.add(Problem("too-large", message, rules.layers[-1].header.span))
    order = {source.name: at for at, source in enumerate(each for layer in rules.layers for each in layer.sources)}
    problems = sorted(report.problems, key=lambda problem: (order.get(problem.file, -1), problem.span.start))
    if graph and not problems and hides_state(graph):
        Places(graph).align()
    return Analysis(
        None if problems else graph, tuple(problems), outline, Scope(program), program.index, program.work, display
    )


def _with_causes(analysis: Analysis, rules: Rules, players: int, settings: Sequence[tree.Set]) -> Analysis:
    """Labels each problem in a base file with the later declaration without which it would not arise."""
    depth = {source.name: at for at, layer in enumerate(rules.layers) for source in layer.sources}
    later: list[tuple[int, tree.Declaration]] = [(len(rules.layers), setting) for setting in settings]
    later += [(at, each) for at, layer in enumerate(rules.layers) if at for each in layer.declarations]
    suspects = [pair for pair in later if not isinstance(pair[1], tree.Scenario | tree.Broken)]
    unexplained = [each for each in analysis.problems if each not in rules.problems]
    causes: dict[Problem, Problem] = {}
    work = analysis.work
    for at, suspect in sorted(suspects, key=lambda pair: not is_change(pair[1]))[:_MAX_SUSPECTS]:
        below = [each for each in unexplained if depth.get(each.file, at) < at and each not in causes]
        if below and work < _MAX_WORK_ON_CAUSES:
            without = _analyse(rules, players, settings, False, suspect)
            work += without.work
            remaining = {(each.code, each.span) for each in without.problems}
            label = Label(suspect.span.first_line, "because of this change")
            for each in below:
                if (each.code, each.span) not in remaining:
                    causes[each] = evolve(each, related=(*each.related, label))
    return evolve(analysis, problems=tuple(causes.get(each, each) for each in analysis.problems), work=work)


def _assemble(program: Program, rules: Rules) -> Graph | None:
    """The graph of every declaration, or None with no `main`. What has an error is reported and left out."""
    outline = program.outline
    all_of = program.report.recover_each

    named = list(outline.names.values())
    all_of(program.kind, sorted(outline.kinds(), key=lambda kind: not outline.listings(kind)))
    kinds = all_of(program.kind, outline.kinds())
    all_of(partial(settle, program), outline.cells)
    options = all_of(program.option, (each for each in named if isinstance(each, tree.Option)))
    declared = ((column, column.span) for kind in kinds for column in program.columns(kind).values() if column.span)
    columns = all_of(lambda pair: program.table(*pair), declared)
    states = outline.states()
    made_fields = all_of(program.field, states[: fields.MAX_FIELDS])
    pools = tuple(piece_kinds.pool(program, kind) for kind in kinds if kind.cards)
    with program.report.recovering():
        _check_size(states, (*made_fields, *(field for pool in pools for field in pool.fields)))
    secrets = all_of(lambda state: fields.make_secret(program, state), states[: fields.MAX_FIELDS])
    all_kinds = (program.seats, *kinds, program.directions)
    member_docs = dict(all_of(lambda kind: (kind, versions.member_docs(program, kind)), all_kinds))
    # By name, so that the graph is the same wherever they stand.
    all_of(program.routine, (outline.definitions[name] for name in sorted(outline.definitions)))
    invariants = all_of(lambda always: _invariant(program, always), outline.invariants)
    rankings = sorted(outline.rankings.values(), key=lambda ranking: ranking.role != "rank")
    team = all_of(partial(teams.team_key, program), (each for each in rankings if each.role == "team"))
    ordered = (each for each in rankings if each.role != "team")
    keys = {each.title: all_of(partial(_ranking_key, program, each), each.keys) for each in ordered}
    box = all_of(partial(_box_line, program), outline.box)
    measures = all_of(lambda measure: _measure(program, measure), outline.measures.values())
    main = all_of(lambda header: _main(program, header), [rules.layers[0].header])
    if not main:
        return None
    headers = [layer.header for layer in rules.layers if layer.header.role != "tests"]
    title = headers[0].title + (f" ({', '.join(each.title for each in headers[1:])})" if headers[1:] else "")
    graph = Graph(
        title=title,
        doc="\n\n".join(header.doc for header in headers if header.doc),
        seats=program.seats,
        player_range=rules.player_range,
        options=options,
        kinds=all_kinds,
        columns=columns,
        fields=made_fields,
        secrets=tuple(filter(None, secrets)),
        routines=tuple(program.routines),
        main=main[0],
        invariants=invariants,
        rank=keys.get("rank", ()),
        guide=keys.get("guide", ()),
        measures=measures,
        box=box,
        member_docs={kind: docs for kind, docs in member_docs.items() if docs},
        named_guides={each.name.name: keys[each.title] for each in rankings if each.name},
        pools=pools,
    )
    if program.report.problems:
        return graph
    with program.report.recovering():
        check_placements(graph)
    holding.hold_pieces(graph)
    if graph.rank:
        headings = tuple(scores.heading(program, key) for key in graph.rank)
        graph = evolve(graph, headings=headings, terms=scores.terms(program, graph.rank[0]))
    return teams.with_teams(program, graph, next(iter(team), None))


def _check_size(states: list[tree.State], made: tuple[Field, ...]) -> None:
    if len(states) > fields.MAX_FIELDS:
        raise too_large("the state has too many fields", fields.MAX_FIELDS, states[fields.MAX_FIELDS].name.span)
    size = 0
    for field in made:
        size += state_size(field.axes, field.type)
        if size > fields.MAX_STATE:
            raise too_large("the state holds too many values", fields.MAX_STATE, field.span)


def _invariant(program: Program, always: tree.Always) -> Invariant:
    context = Context(program)
    condition = context.condition(always.condition)
    reason: Message = (
        context.message(always.reason) if always.reason else (f"`{condition.span.brief}` no longer holds",)
    )
    check = program.simplifier.node(flow.Require(condition, reason, span=always.condition.span), context.variables)
    return Invariant(check, len(context.variables.all))


def _ranking_key(program: Program, ranking: tree.Ranking, key: tree.Expression) -> flow.Routine:
    context, _ = Context(program).declare(ranking.variable, MemberType(program.seats))
    return routines.formula(context, ranking.role, 1, ordinal(context.settled(key)))


def _box_line(program: Program, line: tree.Box) -> Constant:
    context = Context(program)
    contents = context.settled(line.contents)
    if not isinstance(item_of(contents.type), IntType | MemberType) or isinstance(contents.type, IntType):
        raise mismatch(contents, "a collection of members or numbers", "as in `box {hut: 5, tower: 2}`")
    bag = (reshape if isinstance(contents.type, CollectionType) else singleton)(contents, Shape.BAG)
    return Constant(context.evaluate(bag), type=bag.type, span=line.span)


def _measure(program: Program, definition: Definition) -> flow.Routine:
    measure = program.routine(definition)
    if [parameter.type for parameter in measure.parameters] not in ([], [MemberType(program.seats)]):
        raise error("wrong-arguments", "a measure takes one Player, or nothing", measure.span)
    if measure.result and not isinstance(required(measure.result), IntType | BoolType | MemberType):
        message = f"a measure is a number, a bool or a member, but `{measure.name}` is {describe(measure.result)}"
        raise error("wrong-type", message, measure.span, "`count(...)` tells how many")
    if not (kind := kind_of(measure.result)) or not kind.cards:
        return measure
    # Reports count a piece as its card.
    assert measure.result
    context, span = Context(program), measure.span
    arguments = tuple(context.variables.new(each.name, each.type).at(span) for each in measure.parameters)
    pieces = singleton(Apply(measure, arguments, type=measure.result, span=span), Shape.SET)
    piece = context.variables.new("", MemberType(kind))
    card = piece_kinds.card_of(program, piece.at(span))
    value = Comprehension(Fold.FIRST, (Clause(piece, pieces, None),), card, type=OptionalType(card.type), span=span)
    return evolve(routines.formula(context, measure.name, len(arguments), value), doc=measure.doc)


def _main(program: Program, header: tree.Header) -> flow.Routine:
    definition = program.outline.definitions.get("main")
    if definition is None:
        if program.outline.may_be_broken("main"):
            raise CompileError
        raise error("no-main", "the game has no `phase main`, where play starts", header.span)
    if definition.routine.role != "phase" or definition.routine.parameters:
        raise error("no-main", "`main` must be a phase with no parameters", definition.routine.name.span)
    if result := definition.routine.result:
        raise error("no-main", "`main` gives no value, as nothing calls it", result.span, "`win` says who has won")
    return program.routine(definition)
