"""Information-set MCTS, for games with unseen steps: a seat's decisions differ only by what that seat has observed.

So the bot cannot plan on what it will not know, and nobody in its search answers a secret move as if it were open.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from rulewright.bots.agent import ScoredMove
from rulewright.bots.legacy.rollouts import RolloutEvaluator
from rulewright.bots.legacy.sampled_history import random_step
from rulewright.bots.legacy.ucb import Bandit
from rulewright.diagnostics import PlayError
from rulewright.runtime.simulator import CHANCE, OVER, Code, Simulator, State

MAX_NODES, MOVES_A_NODE = 200_000, 16
_MAX_CHANCE_STEPS = 8
"""In one descent. Beyond that the same observations would hardly ever come again."""


class _Recall(NamedTuple):
    """A hash of what a seat had observed at a state, so many steps into a descent."""

    key: int
    state: State
    steps: int


class InformationSetTree:
    def __init__(self, simulator: Simulator, worlds: Sequence[State], random: Random) -> None:
        self._simulator, self._worlds, self._random = simulator, worlds, random
        self._evaluator = RolloutEvaluator(simulator, worlds, random)
        self._seat = worlds[0].asked
        self._bandits: dict[tuple[int, int], Bandit] = {}
        self._pasts: dict[tuple[int, int], int] = {}
        self._room = MAX_NODES

    def search(self, iterations: int, moves: Sequence[Code]) -> list[ScoredMove[Code]]:
        """Ranks the seat's own `moves`, which every world has in the same order."""
        root = self._bandits[self._seat, 0] = Bandit(len(moves), self._evaluator.exploration, self._random)
        for _ in range(iterations):
            self._descend(self._random.randrange(len(self._worlds)))
        tried = [move for move, visits in enumerate(root.visits) if visits]
        self._random.shuffle(tried)
        tried.sort(key=lambda move: (root.visits[move], root.totals[move]), reverse=True)
        return [ScoredMove(moves[move], root.visits[move] / root.visited, root.mean(move)) for move in tried]

    def _descend(self, world: int) -> None:
        simulator, state = self._simulator, self._worlds[world]
        memories = {self._seat: _Recall(0, state, 0)}
        steps: list[Code] = []
        path: list[tuple[Bandit, int, int]] = []
        chances, new = 0, False
        try:
            while (seat := state.asked) != OVER and not new and chances <= _MAX_CHANCE_STEPS:
                if seat == CHANCE:
                    step, chances = random_step(simulator, state, self._random), chances + 1
                else:
                    moves = simulator.moves(state)
                    memory = memories.get(seat) or _Recall(self._past(world, seat), self._worlds[world], 0)
                    key = self._key(memory.key, memory.state, steps[memory.steps :], seat)
                    memories[seat] = _Recall(key, state, len(steps))
                    bandit = self._bandits.get((seat, key))
                    if bandit is None or len(bandit.visits) != len(moves):
                        bandit = Bandit(len(moves), self._evaluator.exploration, self._random)
                        if self._room > 0:
                            self._room -= 1 + len(moves) // MOVES_A_NODE
                            self._bandits[seat, key] = bandit
                    move = bandit.pick()
                    path.append((bandit, move, seat))
                    step, new = moves[move], not bandit.visits[move]
                steps.append(step)
                state = simulator.after(state, (step,))
            worth = self._evaluator.worth(state)
        except PlayError:
            worth = self._evaluator.failure
        for bandit, move, seat in path:
            bandit.learn(move, worth[seat])

    def _past(self, world: int, seat: int) -> int:
        """What another seat has observed on the way to a world."""
        if (world, seat) not in self._pasts:
            steps = self._simulator.steps(self._worlds[world])
            self._pasts[world, seat] = self._key(0, self._simulator.start(), steps, seat)
        return self._pasts[world, seat]

    def _key(self, key: int, state: State, steps: Sequence[Code], seat: int) -> int:
        if not steps:
            return key
        trace, text = self._simulator.observe(state, steps, seat), self._simulator.codebook.text
        seen = [text(step) for step, unseen in zip(steps, trace.unseen, strict=False) if not unseen]
        return hash((key, *trace.marks, *seen))
