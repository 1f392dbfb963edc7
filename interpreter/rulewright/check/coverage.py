"""Coverage: marks of what was used and reached, at any player count and option, and the lines that they cover."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal, assert_never, cast

from attrs import Factory, define

from rulewright.analysis import Analysis, Layer
from rulewright.diagnostics import Source, Span
from rulewright.graph import flow
from rulewright.graph.call_graph import invariant_rules, reachable
from rulewright.graph.game import Graph
from rulewright.interpreter import Frame, Position, State
from rulewright.interpreter.position import Move
from rulewright.syntax import tree, walk

Fact = Literal["used", "ran", "entered", "true", "false", "legal", "played", "switch"]
"""A `switch` is a condition or an action that a constant decides."""

Mark = tuple[str, int, Fact]
"""A fact about the code that starts at an offset in a file."""

Spot = tuple[flow.Routine, int]
"""A node, by its routine and its position there."""
Listeners = dict[Spot, list[Callable[[State, Frame], None]]]

Lines = dict[Source, dict[int, bool]]
"""For each line on which a statement or an action begins, whether all that begin there were reached."""


def mark(span: Span, fact: Fact) -> Mark:
    return span.file, span.start, fact


def decision_at(position: Position) -> tuple[tuple[flow.Action, ...], dict[str, Move]]:
    """The actions and the legal moves of a position at which a player decides."""
    return cast(flow.Ask, position.stack[-1].node).actions, cast(dict[str, Move], position.steps)


@define
class _Path:
    """The edges taken in one routine. Each node follows the one that ran last in the same call."""

    edges: set[tuple[int, int]] = Factory(set)
    last: int = -1
    interrupted: list[int] = Factory(list)


class CoverageTracer:
    """Records which nodes, branches and actions some games have reached."""

    def __init__(self) -> None:
        self.marks: set[Mark] = set()
        self._paths: defaultdict[flow.Routine, _Path] = defaultdict(_Path)

    def watch(self, listeners: Listeners, routine: flow.Routine, at: int, state: State, frame: Frame) -> None:
        """Notes that a node is about to run, and tells its listeners."""
        path = self._paths[routine]
        if (path.last, at) not in path.edges:
            path.edges.add((path.last, at))
            self.marks.update([mark(routine.span, "entered"), mark(routine.nodes[at].span, "ran")])
            if path.last >= 0:
                self._left(routine.nodes[path.last], at)
        path.last = at
        if listeners:
            for listener in listeners.get((routine, at), ()):
                listener(state, frame)

    def watch_recursion(self, rule: flow.Routine, begins: bool) -> None:
        """Keeps a rule's place while it calls itself. Others call only from nodes that have one way on."""
        path = self._paths[rule]
        if begins:
            path.interrupted.append(path.last)
        path.last = -1 if begins else path.interrupted.pop()

    def offer(self, position: Position) -> None:
        """Notes the actions that are legal at a decision."""
        if position.seat:
            actions, moves = decision_at(position)
            legal = {move.action for move in moves.values()}
            self.marks.update(mark(actions[at].span, "legal") for at in legal)

    def choose(self, position: Position, text: str) -> None:
        """Notes the action of a move that is played."""
        actions, moves = decision_at(position)
        action = actions[moves[text].action]
        if mark(action.span, "played") not in self.marks:
            self.marks.add(mark(action.span, "played"))
            self.marks.update(mark(line.span, "ran") for line in action.head)

    def forget_paths(self) -> None:
        """Lets go of the graphs that it has watched. The marks stay."""
        self._paths.clear()

    def _left(self, node: flow.Node, to: int) -> None:
        ways: dict[Fact, int | None] = {}
        match node:
            case flow.Branch(_, then, otherwise) | flow.Advance(_, _, then, otherwise):
                ways = {"true": then, "false": otherwise}
            case flow.Ask():
                ways = {"false": node.otherwise}
        self.marks.update(mark(node.span, fact) for fact, target in ways.items() if target == to)


def reached_lines(layer: Layer, analysis: Analysis, marks: set[Mark]) -> Lines:
    coverage = _LineMarker(marks)
    assert analysis.graph is not None
    exempt = _outside_play(analysis.graph)
    for declaration in layer.declarations:
        if isinstance(declaration, tree.Routine):
            name = declaration.name.span
            if declaration.role != "measure" and ((entered := coverage.has(name, "entered")) or name not in exempt):
                coverage.block(declaration.body, entered)
        elif isinstance(declaration, tree.MemberBlock):
            for version in declaration.versions:
                if (entered := coverage.has(version.name.span, "entered")) or version.name.span not in exempt:
                    coverage.block(version.body, entered)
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
    if hook.action and (ability := analysis.outline.abilities.get(f"{hook.routine.name}.{hook.action.name}")):
        yield ability.dispatcher.routine.name.span, "entered"
        return
    for definition in analysis.outline.definitions[hook.routine.name].in_force():
        if hook.action is None:
            yield definition.routine.name.span, "entered"
        else:
            actions = walk.actions(definition.routine.body)
            yield from ((action.name.span, "played") for action in actions if action.name == hook.action)


class _LineMarker(walk.Visitor[bool, bool]):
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
