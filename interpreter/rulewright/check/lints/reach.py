"""The `never-legal` and `never-reached` lints: actions and branches that no scenario or random game reaches."""

from collections.abc import Iterator

from rulewright.analysis import Analysis, Layer
from rulewright.check.coverage import Mark, mark
from rulewright.check.warnings import Lint, warning
from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.call_graph import summary
from rulewright.graph.expressions import Constant, Expression
from rulewright.syntax import tree, walk

_ADVICE = "if it can happen, show how in a scenario"


def switches(analysis: Analysis) -> Iterator[Mark]:
    """Marks what an option or a constant rule turns off, as another setting or a variant may turn it on."""
    assert analysis.graph is not None
    constants = {each.name.span for each in analysis.outline.names.values() if isinstance(each, tree.Option)}
    constants |= {routine.span for routine in analysis.graph.routines}
    uses = [each.span for each in analysis.references if each.definition in constants]

    def is_switch(expression: Expression, place: Span) -> bool:
        return isinstance(expression, Constant) and any(map(place.contains, uses))

    def turns_off(line: flow.HeadLine) -> bool:
        match line:
            case flow.Require(Constant(False) as condition):
                return is_switch(condition, line.span)
        return False

    for routine in analysis.graph.routines:
        # A rule that reads no state may be folded at load, where nothing is traced.
        is_folded = routine.role == "rule" and not summary(routine).reads
        for node in routine.nodes:
            if isinstance(node, flow.Branch) and (is_folded or is_switch(node.condition, node.span)):
                yield mark(node.span, "switch")
            elif isinstance(node, flow.Ask):
                yield from (mark(action.span, "switch") for action in node.actions if any(map(turns_off, action.head)))


def unreached(layer: Layer, marks: set[Mark]) -> Iterator[Lint]:
    """Warnings for the outermost code that was not reached."""
    for declaration in layer.declarations:
        for statement in walk.statements(walk.body_of(declaration)):
            if isinstance(statement, tree.If):
                yield from _branches(statement, marks)
            elif isinstance(statement, tree.Ask):
                brought = (
                    isinstance(declaration, tree.AddAction | tree.ReplaceAction) and statement.span == declaration.span
                )
                if brought or mark(statement.span, "ran") in marks:
                    yield from _actions(statement, marks)


def _actions(ask: tree.Ask, marks: set[Mark]) -> Iterator[Lint]:
    for name in (action.name for action in ask.actions):
        if marks.isdisjoint([legal := mark(name.span, "legal"), mark(name.span, "switch")]):
            message = f"`{name.name}` is never legal in any scenario or random game"
            yield Lint(warning("never-legal", message, name.span, _ADVICE), legal)


def _branches(statement: tree.If, marks: set[Mark]) -> Iterator[Lint]:
    conditions = [arm.condition.span for arm in statement.arms]
    if mark(conditions[0], "ran") not in marks:
        return
    for condition in conditions:
        switch = mark(condition, "switch") in marks
        if not switch and mark(condition, "true") not in marks:
            message = f"`{condition.brief}` never holds in any scenario or random game"
            yield Lint(warning("never-reached", message, condition, _ADVICE), mark(condition, "true"))
        if mark(condition, "false") not in marks:
            if not switch and (statement.otherwise or condition is not conditions[-1]):
                rest = "`else`" if condition is conditions[-1] else "`elif`"
                message = f"`{condition.brief}` holds in every scenario and random game, so its {rest} is never reached"
                yield Lint(warning("never-reached", message, condition, _ADVICE), mark(condition, "false"))
            return
