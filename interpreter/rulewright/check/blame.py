"""Moves a problem in a bundled game to the user's line that brought it on, since CI shows only a repository's files."""

import re
from collections.abc import Sequence

from attrs import evolve

from rulewright.analysis import Layer
from rulewright.diagnostics import Label, Problem, Span
from rulewright.session.files import is_bundled
from rulewright.syntax import tree
from rulewright.syntax.keywords import KEYWORDS


def blamed(problem: Problem, layers: Sequence[Layer]) -> Problem:
    """The problem on a line of the layers that are not bundled, with its first place as a related one."""
    own = [layer for layer in layers if not is_bundled(layer.sources[0])]
    if not own or not is_bundled(problem.span.source):
        return problem
    sources = {source for layer in own for source in layer.sources}
    headers = {layer.header.span for layer in own}
    places = (label.span for label in problem.related if label.span not in headers)
    pointed = next((span for span in places if span.source in sources), None)
    related = (Label(problem.span, "it arises here, in the bundled game"), *problem.related)
    return evolve(problem, span=pointed or _likeliest_change(problem, own), related=related)


def _likeliest_change(problem: Problem, layers: Sequence[Layer]) -> Span:
    """The only change, or the one whose subject the problem names most nearly; failing that, the header."""
    changes = [each.span for layer in layers for each in layer.declarations if not isinstance(each, tree.Scenario)]
    if len(changes) == 1:
        return changes[0]
    places = (problem.span, *(label.span for label in problem.related))
    for text in (problem.span.brief, problem.message, *(span.source.line(span.line) for span in places)):
        words = _names(text)
        nearest = max(changes, key=lambda change: len(_subject(change) & words), default=None)
        if nearest and _subject(nearest) & words:
            return nearest
    return layers[-1].header.span


def _subject(change: Span) -> set[str]:
    """The names of what a declaration changes. In `each Square has owner`, that is the field and not the kind."""
    return _names(re.split(r"[:=(]", change.first_line.text)[0].rpartition(" has ")[2])


def _names(text: str) -> set[str]:
    return set(re.findall(r"\w+", text)) - set(KEYWORDS)
