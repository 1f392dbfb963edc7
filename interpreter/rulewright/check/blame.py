"""Moves a problem in a bundled game to the user's line that brought it on, since CI shows only a repository's files."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rulewright.analysis import Analysis, Layer
from rulewright.diagnostics import Label, Problem, Span
from rulewright.session.files import is_bundled
from rulewright.syntax import tree


def blamed(problem: Problem, layers: Sequence[Layer], analysis: Analysis | None) -> Problem:
    """The problem on a line of the layers that are not bundled, with its first place as a related one."""
    own = [layer for layer in layers if not is_bundled(layer.sources[0])]
    if not own or not is_bundled(problem.span.source):
        return problem
    sources = {source for layer in own for source in layer.sources}
    headers = {layer.header.span for layer in own}
    places = (label.span for label in problem.related if label.span not in headers)
    pointed = next((span for span in places if span.source in sources), None)
    related = (Label(problem.span, "it arises here, in the bundled game"), *problem.related)
    return evolve(problem, span=pointed or _nearest_change(problem, own, analysis), related=related)


def _nearest_change(problem: Problem, layers: Sequence[Layer], analysis: Analysis | None) -> Span:
    """The only change, or the first that the problem's lines depend on, through whatever they name; else the header."""
    changes = [each for layer in layers for each in layer.declarations if not isinstance(each, tree.Scenario)]
    if len(changes) == 1 or not analysis:
        return changes[0].span if len(changes) == 1 else layers[-1].header.span
    outline = analysis.outline
    bodies = {each.routine.name.span: each.routine.span for each in outline.definitions.values()}
    bodies |= {each.name.span: each.span for each in outline.names.values() if not isinstance(each, tree.Kind)}
    changed = {name: change.span for change in reversed(changes) for name in _changed_by(change, analysis)}
    pending = [problem.span, *(label.span for label in problem.related)]
    pending += [body for body in bodies.values() if body.contains(problem.span)]
    for place in pending:  # It grows on the way.
        for name in (each.definition for each in analysis.references if each.definition and place.contains(each.span)):
            if found := changed.get(name) or next((each.span for each in changes if each.span.contains(name)), None):
                return found
            if name in bodies and bodies[name] not in pending:
                pending.append(bodies[name])
    return layers[-1].header.span


def _changed_by(change: tree.Declaration, analysis: Analysis) -> Iterator[Span | None]:
    """Where the things are declared that a line changes, and does not declare anew."""
    match change:
        case tree.Set(tree.Attribute(_, column)):
            yield from (analysis.scope.columns(kind).get(column.name) for kind in analysis.scope.kinds())
        case (
            tree.Set(tree.Name() as name)
            | tree.Extend(name)
            | tree.Hook(routine=name)
            | tree.AddAction(phase=name)
            | tree.ReplaceAction(phase=name)
            | tree.RemoveAction(phase=name)
        ) if named := analysis.outline.names.get(name.name):
            yield named.name.span
