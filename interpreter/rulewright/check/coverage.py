"""The lines that scenarios reach."""

from collections.abc import Iterator

from rulewright.analysis import Analysis, Layer, blocks
from rulewright.check.trail import Fact, Mark, mark
from rulewright.diagnostics import Source, Span
from rulewright.graph.expressions import Apply
from rulewright.graph.game import Graph
from rulewright.graph.walk import callees, descendants
from rulewright.syntax import tree

Lines = dict[Source, dict[int, bool]]
"""For each line on which a statement or an action begins, whether all that begin there were reached."""


def reached_lines(layer: Layer, analysis: Analysis, marks: set[Mark]) -> Lines:
    walk = _Walk(marks)
    assert analysis.graph is not None
    exempt = _outside_play(analysis.graph)
    for declaration in layer.declarations:
        match declaration:
            case tree.Routine(role, name) if role != "measure":
                if (entered := walk.has(name.span, "entered")) or name.span not in exempt:
                    walk.block(declaration.body, entered)
            case tree.AddAction(action=action) | tree.ReplaceAction(action=action):
                walk.action(action)
            case tree.Hook():
                walk.block(declaration.body, any(walk.has(*each) for each in _targets(declaration, analysis)))
    return walk.lines


def _outside_play(graph: Graph) -> set[Span]:
    """Rules that only constants, measures or the `guide` use, and so no scenario runs."""
    checks = (part for each in graph.invariants for part in descendants(each.check.condition))
    used = {routine for routine in graph.routines if routine.role != "rule"}
    used |= {part.rule for part in checks if isinstance(part, Apply)} | set(graph.rank)
    for routine in (*graph.rank, *reversed(graph.routines)):
        if routine in used:
            used.update(callees(routine))
    return {routine.span for routine in graph.routines if routine not in used}


def _targets(hook: tree.Hook, analysis: Analysis) -> Iterator[tuple[Span, Fact]]:
    for definition in analysis.outline.definitions[hook.routine.name].in_force():
        if hook.action is None:
            yield definition.routine.name.span, "entered"
        else:
            actions = blocks.actions(definition.routine.body)
            yield from ((action.name.span, "played") for action in actions if action.name == hook.action)


class _Walk:
    """`break`, `continue` and `return` leave no trace of their own, so the walk follows where control can go."""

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
        """Tells whether control may have come out at the end."""
        for statement in body:
            reached = self.statement(statement, reached)
        return reached

    def action(self, action: tree.Action) -> bool:
        return self.block(action.body, self.note(action.name.span, self.has(action.name.span, "played")))

    def statement(self, node: tree.Statement, reached: bool) -> bool:
        match node:
            case tree.Jump("break" | "continue") | tree.Return(None):
                self.note(node.span, reached)
                return False
            case tree.If(arms, otherwise):
                ends = []
                for condition, body in ((arm.condition.span, arm.body) for arm in arms):
                    self.note(condition, self.has(condition, "ran"))
                    ends.append(self.block(body, self.has(condition, "true")))
                return self.block(otherwise or (), self.has(arms[-1].condition.span, "false")) or any(ends)
            case tree.While(condition, body):
                self.block(body, self.has(condition.span, "true"))
                return self.note(node.span, self.has(condition.span, "ran"))
            case tree.For(tree.Clause(condition=condition), body):
                self.block(body, self.has((condition or node).span, "true"))
            case tree.Repeat(times, body):
                self.block(body, self.has(node.span, "true" if times else "ran"))
            case tree.Ask(_, actions, fallback):
                self.note(node.span, self.has(node.span, "ran"))
                ends = [self.action(action) for action in actions]
                if fallback:
                    ends.append(self.block(fallback.body, self.note(fallback.span, self.has(node.span, "false"))))
                return any(ends)
        ran = self.note(node.span, self.has(node.span, "ran"))
        return ran and not isinstance(node, tree.Return | tree.Jump | tree.Win)
