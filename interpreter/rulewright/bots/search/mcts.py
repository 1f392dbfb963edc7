"""Monte Carlo tree search with a solver, for a seat that knows the whole state.

Each iteration has four parts:

    select      descend from the root, by a `Bandit` at a decision and by the odds at a chance step
    expand      add the first state that the tree lacks
    evaluate    ask an `Evaluator` for that leaf's value to each seat
    back up     give each move on the path the value to its mover

This is UCT: Kocsis and Szepesvári, "Bandit Based Monte-Carlo Planning" (2006).

A finished game's value is *proven*. So is a node's once the mover has a proven win there, or every child is proven. The
search spends nothing more below such a node, and ends early if the root is one. See Winands, Björnsson and Saito,
"Monte-Carlo Tree Search Solver" (2008).
"""

from __future__ import annotations

from typing import NamedTuple

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng
from rulewright.bots.search.evaluator import SearchSettings
from rulewright.bots.search.ismcts import InformationSetTree
from rulewright.bots.search.ucb import Bandit
from rulewright.bots.sides import Sides
from rulewright.runtime.model import CHANCE, FAILED, OVER, GameState, kernel, unchecked
from rulewright.runtime.work import Nanoseconds

TREE_BYTES = 200_000_000
_NODE_BYTES = 100
_MOVE_BYTES = 48
_USUAL_DEPTH = 64
_ITERATIONS_A_WORLD = 10
_MIN_WORLDS, _MAX_WORLDS = 8, 200


@kernel
class SearchNode:
    """A state in the tree. It has `moves` once it is expanded, and `proven` values once those are certain."""

    state: GameState
    moves: list[int] | None
    children: list[SearchNode | None]
    bandit: Bandit | None
    totals: list[int]
    """At a chance step, the running totals of the weights."""
    proven: list[float] | None
    winners: list[bool] | None
    """If one side is sure to win outright from a proven node, whether each seat is on it."""

    def __init__(self, state: GameState) -> None:
        self.children, self.totals = [], []
        self.state, self.moves, self.bandit, self.proven, self.winners = state, None, None, None, None

    def is_won_by(self, seat: int) -> bool:
        return bool(self.winners and self.winners[seat])


class Edge(NamedTuple):
    """A move on an iteration's path, by its index at a node."""

    node: SearchNode
    move: int


@kernel
class SearchTree:
    """The search for one move, from a line's state."""

    root: SearchNode
    _settings: SearchSettings
    _sides: Sides
    _line: Line
    _random: Rng
    _room: int
    _path: list[Edge]

    def __init__(self, settings: SearchSettings, sides: Sides, line: Line, random: Rng) -> None:
        self._settings, self._sides, self._line, self._random = settings, sides, line, random
        self.root, self._room = SearchNode(line.state.clone()), settings.room
        self._path = [Edge(self.root, 0)] * _USUAL_DEPTH
        self._expand(self.root)

    def search(self) -> None:
        estimates = [0.0] * self._settings.model.players
        for _ in range(self._settings.iterations):
            values, is_proven = estimates, False
            if (leaf := self._select()) and leaf.proven:
                values, is_proven = leaf.proven, True
            else:
                self._settings.evaluator.evaluate(self._line, values, self._random)
            self._settings.model.spend(Nanoseconds.TREE_NODE * len(self._path))
            self._back_up(values, is_proven)
            if self.root.proven:
                return

    def rank(self, ranking: Ranking) -> None:
        """Puts proven wins first and proven losses last; the rest by their visits."""
        root, seat = self.root, self.root.state.asked
        assert root.bandit
        for move, child in enumerate(root.children):
            ranking.visits[move] = root.bandit.visits[move]
            value = ranking.values[move] = child.proven[seat] if child and child.proven else root.bandit.mean(move)
            preference = root.bandit.preference(move)
            if root.proven and child and child.proven:
                preference = 2 + 2 * child.is_won_by(seat) + value + preference / 2**20
            elif child and child.winners:
                preference -= 1
            ranking.preferences[move] = preference

    @unchecked
    def _select(self) -> SearchNode | None:
        """Takes the line down to a proven node or a new state. Gives the last node, if the tree has it."""
        node, line = self.root, self._line
        self._path.clear()
        line.steps.clear()
        while not node.proven:
            if node.moves is None and self._room > 0:
                self._expand(node)
            if node.moves is None:
                line.resume(node.state)
                break
            move = node.bandit.pick() if node.bandit else self._random.weighted(node.totals)
            self._path.append(Edge(node, move))
            child = node.children[move]
            if child is None:
                line.resume(node.state)
                line.play(node.moves[move])
                if self._room > 0 or node is self.root:
                    node.children[move] = self._new_node()
                return node.children[move]
            line.steps.append(node.moves[move])
            node = child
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
            node.bandit = self._settings.bandit(node.state, len(moves), node is self.root, self._random)

    def _new_node(self) -> SearchNode:
        """A node for the line's state."""
        state, sides, players = self._line.state, self._sides, self._settings.model.players
        node = SearchNode(state.clone())
        self._room -= _NODE_BYTES + self._settings.model.state_bytes + 8 * players
        if state.asked == OVER or state.asked == FAILED:
            node.proven = [0.0] * players
            self._settings.evaluator.evaluate(self._line, node.proven, self._random)
        # Where one side plays for a score, a win may be bettered.
        if state.asked == OVER and (sides.count > 1 or not sides.ranked):
            shares = sides.shares(state.results())
            if any(shares[side] == 1 for side in range(sides.count)):
                node.winners = [shares[side] == 1 for side in sides.side]
        return node

    # Backing up

    @unchecked
    def _back_up(self, values: list[float], is_proven: bool) -> None:
        for at in range(len(self._path) - 1, -1, -1):
            node, move = self._path[at]
            if node.bandit:
                node.bandit.update(move, values[node.state.asked], is_proven)
            is_proven = bool(is_proven and self._prove(node, move))
            if is_proven and node.proven:
                values = node.proven

    def _prove(self, node: SearchNode, move: int) -> bool:
        """Whether a node's values are certain, now that a move's are."""
        best, seat = node.children[move], node.state.asked
        if best is None or best.proven is None:
            return False
        if seat == CHANCE or not best.is_won_by(seat):
            for child in node.children:
                if child is None or child.proven is None:
                    return False
                if seat != CHANCE and best.proven and child.proven[seat] > best.proven[seat]:
                    best = child
        node.proven, node.winners = best.proven, best.winners
        if seat == CHANCE:
            self._average(node)
        return True

    def _average(self, node: SearchNode) -> None:
        values = node.proven = [0.0] * self._settings.model.players
        for at, child in enumerate(node.children):
            assert child and child.proven
            weight = node.totals[at] - (node.totals[at - 1] if at else 0)
            for seat, own in enumerate(child.proven):
                values[seat] += weight * own
                if child.is_won_by(seat) != node.is_won_by(seat):
                    node.winners = None
        for seat in range(len(values)):
            values[seat] /= node.totals[-1]


@kernel
class MctsAgent(Agent):
    """Searches so many iterations for each move."""

    _settings: SearchSettings
    _sides: Sides

    def __init__(self, settings: SearchSettings, sides: Sides) -> None:
        self._settings, self._sides = settings, sides

    def worlds(self) -> int:
        return max(_MIN_WORLDS, min(_MAX_WORLDS, self._settings.iterations // _ITERATIONS_A_WORLD))

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        self._settings.evaluator.prepare(belief, line, random)
        if self._settings.model.hides_steps:  # Even where all is known so far, later steps may go unseen.
            worlds = [belief.sample() for _ in range(1 if belief.exact else self.worlds())]
            search = InformationSetTree(self._settings, worlds, line, random)
            search.root.ban(ranking.banned)
            search.search()
            search.rank(ranking)
            return ranking.best()
        line.begin(belief.sample())
        tree = SearchTree(self._settings, self._sides, line, random)
        if tree.root.bandit:
            tree.root.bandit.ban(ranking.banned)
        tree.search()
        tree.rank(ranking)
        return ranking.best()
