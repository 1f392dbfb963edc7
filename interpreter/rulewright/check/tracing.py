"""What has been used and reached, as marks that hold for every player count and option."""

from collections import defaultdict
from typing import Literal, cast

from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.interpreter import Position
from rulewright.interpreter.position import Move

Fact = Literal["used", "ran", "entered", "true", "false", "legal", "played", "switch"]
"""A `switch` is a condition or an action that a constant decides."""

Mark = tuple[str, int, Fact]


def mark(span: Span, fact: Fact) -> Mark:
    return span.file, span.start, fact


class _Path:
    """The edges taken in one routine. Nothing recurses, so each node follows the one that ran last in it."""

    __slots__ = ("edges", "last")

    def __init__(self) -> None:
        self.edges: set[tuple[int, int]] = set()
        self.last = -1


class CoverageTracer:
    """Records which nodes, branches and actions some games have reached."""

    def __init__(self) -> None:
        self._marks: set[Mark] = set()
        self._paths: defaultdict[flow.Routine, _Path] = defaultdict(_Path)

    def watch(self, routine: flow.Routine, at: int) -> None:
        path = self._paths[routine]
        path.edges.add((path.last, at))
        path.last = at

    def offer(self, position: Position) -> None:
        """Notes the actions that are legal at a decision."""
        if position.seat:
            actions = cast(flow.Ask, position.stack[-1].node).actions
            legal = {move.action for move in cast(dict[str, Move], position.steps).values()}
            self._marks.update(mark(actions[at].span, "legal") for at in legal)

    def choose(self, position: Position, text: str) -> None:
        ask, moves = cast(flow.Ask, position.stack[-1].node), cast(dict[str, Move], position.steps)
        action = ask.actions[moves[text].action]
        if mark(action.span, "played") not in self._marks:
            self._marks.add(mark(action.span, "played"))
            self._marks.update(mark(line.span, "ran") for line in action.head)

    def has(self, span: Span, fact: Fact) -> bool:
        """Whether a mark is made: as of the last call of `marks`, but at once for what is legal and played."""
        return mark(span, fact) in self._marks

    def marks(self) -> set[Mark]:
        for routine, path in self._paths.items():
            self._marks.add(mark(routine.span, "entered"))
            for before, at in path.edges:
                self._marks.add(mark(routine.nodes[at].span, "ran"))
                if before >= 0:
                    self._left(routine.nodes[before], at)
        self._paths.clear()
        return self._marks

    def _left(self, node: flow.Node, to: int) -> None:
        ways: dict[Fact, int | None] = {}
        match node:
            case flow.Branch(_, then, otherwise) | flow.Advance(_, _, then, otherwise):
                ways = {"true": then, "false": otherwise}
            case flow.Ask():
                ways = {"false": node.otherwise}
        self._marks.update(mark(node.span, fact) for fact, target in ways.items() if target == to)
