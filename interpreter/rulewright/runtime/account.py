"""Keeps the account of points on the interpreter, as native code does in a review."""

from contextlib import suppress

from rulewright.graph import flow
from rulewright.graph.game import Graph
from rulewright.graph.points import score_sources, scoring_nodes
from rulewright.interpreter import EvalError, Machine, State, Tracer
from rulewright.interpreter.evaluator import Evaluator
from rulewright.runtime.history import History


class Account:
    """Watches one game from its start. `gains` has, for each seat, the points from each of the graph's sources."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._evaluator = graph, Evaluator(graph)
        self.sources = score_sources(graph)
        numbers = {source: number for number, source in enumerate(self.sources)}
        self._numbers = {id(routine.nodes[at]): numbers[each] for (routine, at), each in scoring_nodes(graph).items()}
        self.gains = [[0] * len(self.sources) for _ in range(graph.players)]
        self.tracer = Tracer(on_write=self._on_write)
        self._scores = [0] * graph.players
        if graph.rank:
            self.rescore(self._evaluator.layout.initial())

    def rescore(self, state: State) -> list[int]:
        """Takes the scores as they stand, and gives the changes. One that fails halfway through a move stays."""
        before = self._scores.copy()
        for seat in range(len(before)):
            with suppress(EvalError):
                self._scores[seat] = self._evaluator.call(self._graph.rank[0], state, seat + 1)
        return [new - old for old, new in zip(before, self._scores, strict=True)]

    def close(self, state: State) -> None:
        """Notes the terms of each score, at the end of the game."""
        for seat, gains in enumerate(self.gains, 1):
            for number, term in enumerate(self._graph.terms):
                with suppress(EvalError):
                    gains[number] = self._evaluator.call(term, state, seat)

    def _on_write(self, node: flow.Assign, state: State) -> None:
        if (number := self._numbers.get(id(node))) is not None:
            for gains, change in zip(self.gains, self.rescore(state), strict=True):
                gains[number] += change


def account_of(history: History) -> tuple[Account, list[int]]:
    """The account of a finished game, and what edits did to each seat's score."""
    graph = history.machine.graph
    account, edits = Account(graph), [0] * graph.players
    machine = Machine(graph, account.tracer)
    if graph.terms:
        account.close(history.position.state)
        return account, edits
    for point in history.since():
        if point.before is None:
            machine.start()
        elif point.step is not None:
            machine.play(point.before.position, point.step)
        else:
            edits = [sum(pair) for pair in zip(edits, account.rescore(point.position.state), strict=True)]
    return account, edits
