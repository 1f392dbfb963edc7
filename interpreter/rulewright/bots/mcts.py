"""Monte Carlo tree search with a solver, for a seat that knows the whole state.

Each iteration descends by UCB1, or by chance, to a new node, values that, and counts the worth on the way back up. A
finished game's worth is *proven*. So is a node's once the mover has a proven win there, or every child is proven; the
search then wastes no more rollouts below it, and ends early if the root is proven.
"""

from __future__ import annotations

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.ismcts import InformationSetTree
from rulewright.bots.numbers import Rng
from rulewright.bots.profile import Sides
from rulewright.bots.rollouts import LeafEvaluator
from rulewright.bots.ucb import Bandit
from rulewright.runtime.model import FAILED, ForwardModel, GameState, kernel
from rulewright.runtime.simulator import CHANCE, OVER

TREE_BYTES = 200_000_000
NODE_NANOSECONDS = 25
"""The tree's own work, for each node on an iteration's path."""
_NODE_BYTES = 100
_MOVE_BYTES = 48
_ITERATIONS_A_WORLD = 10
_MIN_WORLDS, _MAX_WORLDS = 8, 200


@kernel
class SearchNode:
    """A state in the tree. It has `moves` once it is expanded, and a `proven` worth once that is certain."""

    state: GameState
    moves: list[int] | None
    children: list[SearchNode | None]
    bandit: Bandit | None
    totals: list[int]
    """At a chance step, the running totals of the weights."""
    proven: list[float] | None
    winner: int
    """The side that is sure of the best result from a proven node, or -1."""
    value: list[float] | None
    samples: int
    """With a steady evaluator, the node's worth as now judged; and at a chance step, how often it was passed."""

    def __init__(self, state: GameState) -> None:
        self.value, self.samples = None, 0
        self.state, self.moves, self.bandit, self.proven, self.winner = state, None, None, None, -1


@kernel
class SearchTree:
    """The search for one move. Once it has used its `room`, in bytes, it goes on without growing."""

    root: SearchNode
    _model: ForwardModel
    _sides: Sides
    _evaluator: LeafEvaluator
    _random: Rng
    _room: int
    _spare: GameState
    _worth: list[float]

    def __init__(
        self, model: ForwardModel, sides: Sides, evaluator: LeafEvaluator, state: GameState, room: int, random: Rng
    ) -> None:
        self._model, self._sides, self._evaluator, self._random, self._room = model, sides, evaluator, random, room
        self.root, self._spare, self._worth = SearchNode(state), state.clone(), [0.0] * model.players
        self._expand(self.root)

    def search(self, iterations: int) -> None:
        path, choices = [self.root] * 64, [0] * 64
        for _ in range(iterations):
            path.clear()
            choices.clear()
            worth, certain = self._worth, False
            if (leaf := self._descend(path, choices)) and leaf.proven:
                worth, certain = leaf.proven, True
            else:
                self._evaluator.evaluate(self._spare, worth, self._random)
            steady = self._evaluator.steady
            if steady and leaf:
                leaf.value = [each for each in worth]  # noqa: C416 (kernels have no `list`)
            self._model.spend(NODE_NANOSECONDS * len(path))
            for at in range(len(path) - 1, -1, -1):
                node = path[at]
                if node.bandit:
                    node.bandit.learn(choices[at], worth[node.state.asked], certain or steady)
                certain = certain and self._prove(node, choices[at])
                if certain and node.proven:
                    worth = node.proven
                elif steady and node.value:
                    self._revalue(node, node.value, worth)
                    worth = node.value
            if self.root.proven:
                return

    def _revalue(self, node: SearchNode, value: list[float], latest: list[float]) -> None:
        """Backs up the mover's best move once all have been tried, and the mean at a chance step.

        A mean over moves would count the bad ones, which are tried only once, and so favour passing the turn.
        """
        share, bandit = 1.0, node.bandit
        if bandit is None:
            node.samples += 1
            share = 1 / (node.samples + 1)
        elif (best := bandit.leader()) < 0:
            return
        else:
            if (child := node.children[best]) and child.value:
                latest = child.value
            if child and child.proven:
                latest = child.proven
        for seat in range(len(value)):
            value[seat] += share * (latest[seat] - value[seat])

    def rank(self, ranking: Ranking) -> None:
        """Puts proven wins first and proven losses last, and the rest by their visits."""
        root, seat = self.root, self.root.state.asked
        assert root.bandit
        for move, child in enumerate(root.children):
            visits = ranking.visits[move] = root.bandit.visits[move]
            ranking.prospects[move] = child.proven[seat] if child and child.proven else root.bandit.mean(move)
            effort = (visits + ranking.prospects[move]) / (root.bandit.visited + 2)
            if self._evaluator.steady and visits:
                effort = (ranking.prospects[move] + effort / 2**10) / 2
            winner = child.winner if child else -1
            if root.proven and child and child.proven:
                ranking.merit[move] = (
                    2 + 2 * (winner == self._sides.team[seat]) + ranking.prospects[move] + effort / 2**20
                )
            else:
                ranking.merit[move] = effort - (winner >= 0)

    def _descend(self, path: list[SearchNode], choices: list[int]) -> SearchNode | None:
        """Goes down to a proven node, or leaves a new state in `_spare`. Gives the last node, if the tree has it."""
        node = self.root
        while not node.proven:
            if node.moves is None and self._room > 0:
                self._expand(node)
            if node.moves is None:
                break
            move = node.bandit.pick() if node.bandit else self._random.weighted(node.totals)
            path.append(node)
            choices.append(move)
            child = node.children[move]
            if child is None:
                self._spare.copy_from(node.state)
                self._spare.play(node.moves[move])
                if self._room > 0 or node is self.root:
                    node.children[move] = self._new_node(self._spare)
                return node.children[move]
            node = child
        self._spare.copy_from(node.state)
        return node

    def _expand(self, node: SearchNode) -> None:
        moves = node.moves = node.state.moves()
        node.children = [None] * len(moves)
        self._room -= _NODE_BYTES + _MOVE_BYTES * len(moves)
        if node.state.asked == CHANCE:
            node.totals = node.state.weights()
            for at in range(1, len(moves)):
                node.totals[at] += node.totals[at - 1]
        else:
            node.bandit = Bandit(len(moves), self._evaluator.exploration, self._random)

    def _new_node(self, state: GameState) -> SearchNode:
        node, players = SearchNode(state.clone()), self._model.players
        self._room -= _NODE_BYTES + self._model.state_bytes + 8 * players
        if state.asked == OVER or state.asked == FAILED:
            node.proven = [0.0] * players
            self._evaluator.evaluate(state, node.proven, self._random)
        # Where one side plays for a score, a win may be bettered.
        if state.asked == OVER and (self._sides.count > 1 or not self._sides.ranked):
            result = [0] * (3 * players)
            state.result(result)
            for seat in range(players if self._sides.winning(result, players) == 1 else 0):
                if result[players + seat]:
                    node.winner = self._sides.team[seat]
        return node

    def _prove(self, node: SearchNode, move: int) -> bool:
        """Whether the node's worth is certain, now that a move's is."""
        best, seat = node.children[move], node.state.asked
        if best is None or best.proven is None:
            return False
        if seat == CHANCE or best.winner != self._sides.team[seat]:
            for child in node.children:
                if child is None or child.proven is None:
                    return False
                if seat != CHANCE and best.proven and child.proven[seat] > best.proven[seat]:
                    best = child
        node.proven, node.winner = best.proven, best.winner
        if seat == CHANCE:
            self._average(node)
        return True

    def _average(self, node: SearchNode) -> None:
        worth = node.proven = [0.0] * self._model.players
        for at, child in enumerate(node.children):
            assert child and child.proven
            weight = node.totals[at] - (node.totals[at - 1] if at else 0)
            for seat, own in enumerate(child.proven):
                worth[seat] += weight * own
            if child.winner != node.winner:
                node.winner = -1
        for seat in range(len(worth)):
            worth[seat] /= node.totals[-1]


@kernel
class MctsAgent(Agent):
    """Searches so many iterations for each move."""

    _model: ForwardModel
    _sides: Sides
    _evaluator: LeafEvaluator
    _iterations: int
    _room: int

    def __init__(self, model: ForwardModel, sides: Sides, evaluator: LeafEvaluator, iterations: int, room: int) -> None:
        self._model, self._sides, self._evaluator = model, sides, evaluator
        self._iterations, self._room = iterations, room

    def worlds(self) -> int:
        return max(_MIN_WORLDS, min(_MAX_WORLDS, self._iterations // _ITERATIONS_A_WORLD))

    def choose(self, belief: Belief, ranking: Ranking, random: Rng) -> int:
        self._evaluator.prepare(belief, random)
        if self._model.hides_steps:  # Even where all is known so far, later steps may go unseen.
            worlds = [belief.sample(random) for _ in range(1 if belief.exact else self.worlds())]
            search = InformationSetTree(self._model, self._evaluator, worlds, self._room, random)
            search.root.ban(ranking.banned)
            search.search(self._iterations)
            search.rank(ranking)
            return ranking.best()
        tree = SearchTree(self._model, self._sides, self._evaluator, belief.sample(random), self._room, random)
        if tree.root.bandit:
            tree.root.bandit.ban(ranking.banned)
        tree.search(self._iterations)
        tree.rank(ranking)
        return ranking.best()
