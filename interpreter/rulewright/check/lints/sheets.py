"""The lints of spreadsheets: what was guessed or left out while one was read."""

from collections.abc import Iterator

from attrs import evolve

from rulewright.analysis import Layer
from rulewright.check.coverage import mark
from rulewright.check.warnings import Lint
from rulewright.diagnostics import Label
from rulewright.syntax import tree


def sheet_doubts(layer: Layer) -> Iterator[Lint]:
    """Each warning points at the `from` line too, as that is where a line is added or an `# allow:` goes."""
    for declaration in layer.declarations:
        if isinstance(declaration, tree.Kind | tree.Extend) and isinstance(declaration.content, tree.Table):
            here = Label(
                declaration.span.first_line, "the spreadsheet is read here; further lines go under this, after a colon"
            )
            for problem in declaration.content.warnings:
                # Rules that use a column of quantities have their own way of making copies.
                unless = mark(problem.span, "used") if problem.code == "unread-copies" else None
                yield Lint(evolve(problem, related=(here,)), unless)
