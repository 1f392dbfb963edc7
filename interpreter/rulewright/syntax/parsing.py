"""The parser's entry points."""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rulewright.diagnostics import Problem, RulesError, Source, Span
from rulewright.syntax import tree
from rulewright.syntax.cells import parse_cell, unfolded
from rulewright.syntax.decoding import normalise
from rulewright.syntax.expressions import ExpressionBuilder
from rulewright.syntax.limits import LimitExceeded
from rulewright.syntax.reader import Reader
from rulewright.syntax.statements import FileBuilder


def parse(source: Source) -> tuple[tree.File, list[Problem]]:
    """A file's tree and all its syntax errors, in order. A `tree.Broken` stands for what could not be read."""
    return parse_with(Reader(source))


def parse_header(source: Source) -> tree.Header | None:
    """A sound file's header, from its first line of code alone. It has no doc, and its spans are not the file's."""
    first = re.search(r"^\w.*", source.text, re.MULTILINE)
    return parse(normalise(first[0] if first else "", source.name))[0].header


def parse_with(reader: Reader) -> tuple[tree.File, list[Problem]]:
    try:
        with _without_collecting():
            file = FileBuilder(reader).build_file(reader.read_lines("file", "declaration"))
    except LimitExceeded as stop:
        return tree.File(reader.source, None, (tree.Broken(span=stop.problem.span),)), [*_sorted(reader), stop.problem]
    return file, _sorted(reader)


def parse_expression(source: Source, part: Span | None = None) -> tree.Expression:
    """The tree of one expression, which is all of a source or a `part` of it. Raises `RulesError`."""
    start, end = (part.start, part.end) if part else (0, len(source.text))
    try:
        return ExpressionBuilder(Reader(source)).read_expression(start, end)
    except LimitExceeded as stop:
        raise RulesError([stop.problem]) from None


def parse_statements(source: Source, in_cell: bool = False) -> tree.Block:
    """The tree of some statements, which may all be indented alike. Raises `RulesError`."""
    reader = Reader(source)
    try:
        block: tree.Block = FileBuilder(reader).build(
            reader.read_lines("statements", "statement", unfolded if in_cell else None)
        )
    except LimitExceeded as stop:
        raise RulesError([*_sorted(reader), stop.problem]) from None
    if reader.problems:
        raise RulesError(_sorted(reader))
    return block


def parse_cell_statements(cell: tree.Cell) -> tree.Block:
    """The statements in a table's cell. Raises `RulesError`."""
    block: tree.Block = parse_cell(cell, partial(parse_statements, in_cell=True))
    return block


def parse_cell_expression(cell: tree.Cell) -> tree.Expression:
    """The expression in a table's cell, each part with a span of its own. Raises `RulesError`."""
    # A spreadsheet has its own ways to write numbers and truth values.
    if cell.value and (not cell.span.cell or isinstance(cell.value, tree.Number | tree.Keyword)):
        return cell.value
    expression: tree.Expression = parse_cell(cell, parse_expression)
    return expression


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Pauses the garbage collector, which would search a large file's growing tree again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _sorted(reader: Reader) -> list[Problem]:
    """One problem for each place, as a line that is out of line is often also in the wrong block."""
    first_at: dict[int, Problem] = {}
    for problem in reader.problems:
        first_at.setdefault(problem.span.start, problem)
    return [first_at[start] for start in sorted(first_at)]
