"""Puts a routine's nodes together. While it does, an edge is a label, which is placed on a node later."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import assert_never

from attrs import Factory, define, evolve

from rulewright.diagnostics import Span
from rulewright.graph import flow
from rulewright.graph.expressions import Expression, Variable
from rulewright.graph.search import reached
from rulewright.graph.types import Type
from rulewright.graph.walk import successors


@define
class Variables:
    """The variables of one routine."""

    all: list[Variable] = Factory(list)
    changeable: set[Variable] = Factory(set)

    def new(self, name: str, type: Type) -> Variable:
        self.all.append(Variable(len(self.all), name, type))
        return self.all[-1]


class Builder:
    """A routine's nodes so far, and the variables in `scope` where the next one goes."""

    def __init__(self) -> None:
        self.scope: list[Variable] = []
        self.nodes: list[flow.Node] = []
        self._labels = 0
        self._node_at: dict[int, int] = {}
        self._same_as: dict[int, int] = {}
        self._entry = self._here = self.label()

    def label(self) -> int:
        self._labels += 1
        return self._labels

    def emit(self, make: Callable[[int], flow.Node]) -> None:
        """Adds a node, which is made from the label of whatever comes after it."""
        following = self.label()
        self._node_at[self._here] = len(self.nodes)
        self.nodes.append(make(following))
        self._here = following

    def jump(self, label: int) -> None:
        self._same_as[self._here] = label
        self._here = self.label()

    def place(self, label: int) -> None:
        """Makes the label stand for the next node."""
        self._same_as[self._here] = label
        self._here = label

    @contextmanager
    def block(self) -> Iterator[None]:
        """Opens a scope for variables, which leave at its end."""
        size = len(self.scope)
        try:
            yield
        finally:
            del self.scope[size:]

    @contextmanager
    def only_if(self, condition: Expression, span: Span) -> Iterator[None]:
        """Emits a branch round what is emitted within it."""
        onward = self.label()
        self.emit(lambda then: flow.Branch(condition, then, onward, span=span))
        yield
        self.place(onward)

    def finish(self) -> tuple[flow.Node, ...]:
        """The nodes that can be reached, in the order of the text."""
        kept = reached([self._target(self._entry)], lambda at: map(self._target, successors(self.nodes[at])))
        position = {at: number for number, at in enumerate(sorted(kept))}
        return tuple(relinked(self.nodes[at], lambda label: position[self._target(label)]) for at in position)

    def _target(self, label: int) -> int:
        passed = []
        while label not in self._node_at:
            passed.append(label)
            label = self._same_as[label]
        self._node_at.update(dict.fromkeys(passed, self._node_at[label]))
        return self._node_at[label]


def relinked(node: flow.Node, edge: Callable[[int], int]) -> flow.Node:
    match node:
        case flow.Branch():
            return evolve(node, then=edge(node.then), otherwise=edge(node.otherwise))
        case flow.Advance():
            return evolve(node, body=edge(node.body), done=edge(node.done))
        case flow.Ask():
            actions = tuple(evolve(action, body=edge(action.body)) for action in node.actions)
            return evolve(node, actions=actions, otherwise=None if node.otherwise is None else edge(node.otherwise))
        case flow.Return() | flow.End():
            return node
        case flow.Assign() | flow.Pass() | flow.Iterate() | flow.Call() | flow.Chance() | flow.Reveal() | flow.Say():
            return evolve(node, next=edge(node.next))
        case _:
            assert_never(node)
