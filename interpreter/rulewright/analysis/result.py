"""Analyses a game's rules for one player count and one set of options."""

import sys
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from rulewright.analysis.assembly import assemble
from rulewright.analysis.errors import Report
from rulewright.analysis.index import Gap, Reference
from rulewright.analysis.layers import Rules
from rulewright.analysis.outline import Outline
from rulewright.analysis.program import Program
from rulewright.analysis.scope import Scope
from rulewright.analysis.variants import is_change, make_outline
from rulewright.diagnostics import Label, Problem, Span
from rulewright.graph.game import Graph
from rulewright.graph.types import Type
from rulewright.syntax import tree

# Each level of calls and expressions takes several of Python's frames, here and in the executors.
_RECURSION_LIMIT = 5_000
_MAX_SUSPECTS = 30
_MAX_WORK_ON_CAUSES = 20_000_000


@frozen(eq=False)
class Analysis:
    """There is a `graph` only if there are no `problems`; the rest is as complete as they allow."""

    graph: Graph | None
    problems: tuple[Problem, ...]
    outline: Outline
    scope: Scope
    references: tuple[Reference, ...]
    types: Mapping[Span, Type]
    gaps: Mapping[Span, Gap]
    work: int


def analyse(rules: Rules, players: int, settings: Sequence[tree.Set] = (), simplify: bool = True) -> Analysis:
    """Without `simplify`, every rule is called and every expression stands as written, which coverage needs."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    return _with_causes(_analyse(rules, players, settings, simplify), rules, players, settings)


def _analyse(
    rules: Rules, players: int, settings: Sequence[tree.Set], simplify: bool, without: tree.Declaration | None = None
) -> Analysis:
    report = Report()
    report.add(*rules.problems)
    layers = ([each for each in layer.declarations if each is not without] for layer in rules.layers)
    outline = make_outline(layers, [each for each in settings if each is not without], report)
    program, graph = Program(outline, players, report, simplify), None
    try:
        graph = assemble(program, rules)
    except RecursionError:
        message = "rules and expressions are nested too deeply in one another"
        report.add(Problem("too-large", message, rules.layers[-1].header.span))
    order = {source.name: at for at, source in enumerate(each for layer in rules.layers for each in layer.sources)}
    problems = sorted(report.problems, key=lambda problem: (order.get(problem.file, -1), problem.span.start))
    index = program.index
    found = (tuple(index.references.values()), index.types, index.gaps)
    return Analysis(None if problems else graph, tuple(problems), outline, Scope(program), *found, program.work)


def _with_causes(analysis: Analysis, rules: Rules, players: int, settings: Sequence[tree.Set]) -> Analysis:
    """A problem in a base file is also shown at the later declaration without which it would not arise."""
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
