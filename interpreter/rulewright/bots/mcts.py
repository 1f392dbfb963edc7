"""Monte Carlo tree search with a solver, for games in which every step is seen. It keeps each state."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from rulewright.bots.agent import ScoredMove
from rulewright.bots.rollouts import RolloutEvaluator, Worth
from rulewright.bots.ucb import Bandit
from rulewright.diagnostics import PlayError
from rulewright.runtime.simulator import CHANCE, OVER, Code, Simulator, State

MAX_NODES = 200_000
MOVES_A_NODE = 16
"""So many listed moves take about the memory of a node."""
_MAX_NEW_STEPS = 8
"""A descent passes over so many new chance steps, looking for a decision."""


class _Node:
    """A state in the tree. `proven` is its worth once that is certain, and `wins` who is then sure to do best."""

    __slots__ = ("asked", "bandit", "children", "moves", "proven", "state", "weights", "wins")

    def __init__(self, state: State, asked: int) -> None:
        self.state = state
        self.asked = asked
        self.moves: Sequence[Code] = ()
        self.children: dict[int, _Node] = {}
        self.bandit: Bandit | None = None
        self.weights: list[int] | None = None
        self.proven: Worth | None = None
        self.wins: Sequence[bool] = ()


class SearchTree:
    def __init__(self, simulator: Simulator, state: State, random: Random) -> None:
        self._simulator, self._random = simulator, random
        self._evaluator = RolloutEvaluator(simulator, [state], random)
        self._root = _Node(state, state.asked)
        self._room = MAX_NODES

    def search(self, iterations: int) -> list[ScoredMove[Code]]:
        root, seat = self._root, self._root.asked
        for _ in range(iterations):
            self._descend()
            if root.proven:
                break
        bandit = root.bandit
        assert bandit

        def merit(move: int) -> tuple[float, ...]:
            proven, visits = (child := root.children[move]).proven, bandit.visits[move]
            if root.proven:
                return bool(proven and child.wins[seat]), proven[seat] if proven else -1, visits
            return not (proven and any(child.wins)), visits, bandit.totals[move]

        return [
            ScoredMove(
                root.moves[move],
                bandit.visits[move] / bandit.visited,
                proven[seat] if (proven := root.children[move].proven) else bandit.mean(move),
            )
            for move in sorted(root.children, key=merit, reverse=True)
        ]

    def _descend(self) -> None:
        node, path, new = self._root, [], 0
        while not node.proven:
            if not node.moves:
                if self._room <= 0 or (new and (new > _MAX_NEW_STEPS or node.asked != CHANCE)):
                    break
                self._open(node)
            if node.bandit:
                move = node.bandit.pick()
            elif node.weights:
                [move] = self._random.choices(range(len(node.moves)), cum_weights=node.weights)
            else:
                move = 0
            path.append((node, move))
            child = node.children.get(move)
            if child is None:
                child, new = self._after(node, move), new + 1
                self._room -= 1
                if self._room > 0 or node is self._root:
                    node.children[move] = child
            node = child
        worth = node.proven or self._evaluator.worth(node.state)
        proving = node.proven is not None
        for parent, move in reversed(path):
            if parent.bandit:
                parent.bandit.learn(move, worth[parent.asked], proving)
            if proving and (proving := self._prove(parent, move)):
                worth = parent.proven or worth

    def _open(self, node: _Node) -> None:
        node.moves = self._simulator.moves(node.state)
        self._room -= len(node.moves) // MOVES_A_NODE
        if node.asked == CHANCE:
            node.weights = list(accumulate(self._simulator.weights(node.state)))
        elif len(node.moves) > 1 or node is self._root:
            node.bandit = Bandit(len(node.moves), self._evaluator.exploration, self._random)

    def _after(self, node: _Node, move: int) -> _Node:
        try:
            state = self._simulator.after(node.state, node.moves[move : move + 1])
            child = _Node(state, state.asked)
            if child.asked == OVER:
                child.proven, child.wins = self._evaluator.worth(state), self._evaluator.sure_winner(state)
        except PlayError:
            child = _Node(node.state, OVER)
            child.proven, child.wins = self._evaluator.failure, [False] * len(self._evaluator.failure)
        return child

    def _prove(self, node: _Node, move: int) -> bool:
        """Whether the node's worth is certain, now that a move's is."""
        best = node.children.get(move)
        if best is None:
            return False
        if node.asked == CHANCE or not best.wins[node.asked]:
            children = node.children.values()
            if len(children) < len(node.moves) or not all(child.proven for child in children):
                return False
            if node.asked == CHANCE:
                return self._average(node)
            best = max(children, key=lambda child: child.proven[node.asked] if child.proven else 0)
        node.proven, node.wins = best.proven, best.wins
        return True

    def _average(self, node: _Node) -> bool:
        weights = self._simulator.weights(node.state)
        outcomes = [node.children[move] for move in range(len(weights))]
        node.proven = [
            sum(weight * worth for weight, worth in zip(weights, column, strict=True)) / sum(weights)
            for column in zip(*(outcome.proven or () for outcome in outcomes), strict=True)
        ]
        node.wins = [all(column) for column in zip(*(outcome.wins for outcome in outcomes), strict=True)]
        return True
