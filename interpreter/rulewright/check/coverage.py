"""The lines that scenarios reach."""

from collections.abc import Iterator
from typing import assert_never

from rulewright.analysis import Analysis, Layer
from rulewright.check.tracing import Fact, Mark, mark
from rulewright.diagnostics import Source, Span
from rulewright.graph.call_graph import invariant_rules, reachable
from rulewright.graph.game import Graph
from rulewright.syntax import tree, walk

Lines = dict[Source, dict[int, bool]]
"""For each line on which a statement or an action begins, whether all that begin there were reached."""


def reached_lines(layer: Layer, analysis: Analysis, marks: set[Mark]) -> Lines:
    coverage = _Coverage(marks)
    assert analysis.graph is not None
    exempt = _outside_play(analysis.graph)
    for declaration in layer.declarations:
        if isinstance(declaration, tree.Routine):
            name = declaration.name.span
            if declaration.role != "measure" and ((entered := coverage.has(name, "entered")) or name not in exempt):
                coverage.block(declaration.body, entered)
        elif isinstance(declaration, tree.AddAction | tree.ReplaceAction):
            coverage.action(declaration.action)
        elif isinstance(declaration, tree.Hook):
            coverage.block(declaration.body, any(coverage.has(*each) for each in _targets(declaration, analysis)))
        elif not isinstance(declaration, tree.Bodiless):
            assert_never(declaration)
    return coverage.lines


def _outside_play(graph: Graph) -> set[Span]:
    """Rules that only constants, measures or the `guide` use, and so no scenario runs."""
    played = (routine for routine in graph.routines if routine.role != "rule")
    used = set(reachable([*played, *invariant_rules(graph), *graph.rank]))
    return {routine.span for routine in graph.routines if routine not in used}


def _targets(hook: tree.Hook, analysis: Analysis) -> Iterator[tuple[Span, Fact]]:
    for definition in analysis.outline.definitions[hook.routine.name].in_force():
        if hook.action is None:
            yield definition.routine.name.span, "entered"
        else:
            actions = walk.actions(definition.routine.body)
            yield from ((action.name.span, "played") for action in actions if action.name == hook.action)


class _Coverage(walk.Visitor[bool, bool]):
    """Marks the lines reached. It follows control flow, as `break`, `continue` and `return` leave no trace."""

    def __init__(self, marks: set[Mark]) -> None:
        self.marks = marks
        self.lines: Lines = {}

    def has(self, span: Span, fact: Fact) -> bool:
        return mark(span, fact) in self.marks

    def note(self, span: Span, reached: bool) -> bool:
        lines = self.lines.setdefault(span.source, {})
        lines[span.line] = reached and lines.get(span.line, True)
        return reached

    def block(self, body: tree.Block, reached: bool) -> bool:
        """Marks a block's lines, and tells whether control may have come out at its end."""
        for statement in body:
            reached = self.visit(reached, statement)
        return reached

    def action(self, action: tree.Action) -> bool:
        return self.block(action.body, self.note(action.name.span, self.has(action.name.span, "played")))

    def visit_simple(self, reached: bool, node: tree.Statement) -> bool:
        return self.note(node.span, self.has(node.span, "ran"))

    def visit_exit(self, reached: bool, node: tree.Exit) -> bool:
        match node:
            case tree.Jump("break" | "continue") | tree.Return(None):
                self.note(node.span, reached)
            case _:
                self.visit_simple(reached, node)
        return False

    def visit_if(self, reached: bool, node: tree.If) -> bool:
        ends = []
        for condition, body in ((arm.condition.span, arm.body) for arm in node.arms):
            self.note(condition, self.has(condition, "ran"))
            ends.append(self.block(body, self.has(condition, "true")))
        return self.block(node.otherwise or (), self.has(node.arms[-1].condition.span, "false")) or any(ends)

    def visit_loop(self, reached: bool, node: tree.Loop) -> bool:
        if isinstance(node, tree.While):
            self.block(node.body, self.has(node.condition.span, "true"))
            return self.note(node.span, self.has(node.condition.span, "ran"))
        if isinstance(node, tree.For):
            self.block(node.body, self.has((node.clause.condition or node).span, "true"))
        else:
            self.block(node.body, self.has(node.span, "true" if node.times else "ran"))
        return self.visit_simple(reached, node)

    def visit_ask(self, reached: bool, node: tree.Ask) -> bool:
        self.visit_simple(reached, node)
        ends = [self.action(action) for action in node.actions]
        if fallback := node.otherwise:
            ends.append(self.block(fallback.body, self.note(fallback.span, self.has(node.span, "false"))))
        return any(ends)
