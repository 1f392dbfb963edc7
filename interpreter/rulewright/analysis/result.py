"""Analyses a game's rules for one player count and one set of options."""

import sys
from collections.abc import Sequence

from attrs import evolve, frozen

from rulewright.analysis.assembly import assemble
from rulewright.analysis.layers import Rules
from rulewright.analysis.mistakes import Report
from rulewright.analysis.outline import Outline
from rulewright.analysis.program import Program, Reference
from rulewright.analysis.scope import Scope
from rulewright.analysis.variants import is_change, make_outline
from rulewright.diagnostics import Label, Problem
from rulewright.graph.game import Graph
from rulewright.syntax import tree

# Each level of calls and expressions takes several of Python's frames. Few games need this many.
_RECURSION_LIMIT = 5_000
_MOST_SUSPECTS = 30


@frozen(eq=False)
class Analysis:
    """There is a `graph` only if there are no `problems`; the rest is as complete as they allow."""

    graph: Graph | None
    problems: tuple[Problem, ...]
    outline: Outline
    scope: Scope
    references: tuple[Reference, ...]


def analyse(rules: Rules, players: int, settings: Sequence[tree.Set] = (), simplify: bool = True) -> Analysis:
    """Without `simplify`, every rule is called and every expression stands as written, which coverage needs."""
    analysis = _analyse(rules, players, settings, simplify)
    return evolve(analysis, problems=_with_causes(analysis.problems, rules, players, settings))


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
        if sys.getrecursionlimit() < _RECURSION_LIMIT:
            sys.setrecursionlimit(_RECURSION_LIMIT)
            return _analyse(rules, players, settings, simplify, without)
        message = "rules and expressions are nested too deeply in one another"
        report.add(Problem("too-large", message, rules.layers[-1].header.span))
    order = {source.name: at for at, source in enumerate(each for layer in rules.layers for each in layer.sources)}
    problems = sorted(report.problems, key=lambda problem: (order.get(problem.file, -1), problem.span.start))
    references = tuple(program.references.values())
    return Analysis(None if problems else graph, tuple(problems), outline, Scope(program), references)


def _with_causes(
    problems: tuple[Problem, ...], rules: Rules, players: int, settings: Sequence[tree.Set]
) -> tuple[Problem, ...]:
    """A problem in a base file is also shown at the later declaration without which it would not arise."""
    depth = {source.name: at for at, layer in enumerate(rules.layers) for source in layer.sources}
    later: list[tuple[int, tree.Declaration]] = [(len(rules.layers), setting) for setting in settings]
    later += [(at, each) for at, layer in enumerate(rules.layers) if at for each in layer.declarations]
    suspects = [pair for pair in later if not isinstance(pair[1], tree.Scenario | tree.Broken)]
    causes: dict[Problem, Label] = {}
    for at, suspect in sorted(suspects, key=lambda pair: not is_change(pair[1]))[:_MOST_SUSPECTS]:
        unexplained = [each for each in problems if depth.get(each.file, at) < at and each not in causes]
        if unexplained := [each for each in unexplained if each not in rules.problems]:
            remaining = {(each.code, each.span) for each in _analyse(rules, players, settings, False, suspect).problems}
            label = Label(suspect.span.first_line, "because of this change")
            causes |= {each: label for each in unexplained if (each.code, each.span) not in remaining}
    return tuple(evolve(each, related=(*each.related, causes[each])) if each in causes else each for each in problems)
