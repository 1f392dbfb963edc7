"""The bots that come with rulewright."""

from collections.abc import Sequence
from operator import add, sub
from random import Random

from rulewright.bots.agent import ScoredMove
from rulewright.bots.legacy.determinization import Sampler
from rulewright.bots.legacy.ismcts import InformationSetTree
from rulewright.bots.legacy.rollouts import rollout_policy
from rulewright.diagnostics import PlayError
from rulewright.graph.traits import cooperative, hides_steps
from rulewright.runtime.simulator import CHANCE, OVER, Code, Simulator, State
from rulewright.runtime.work import NANOSECOND

_SECOND = 1e9
_ITERATION_NANOSECONDS = {False: 40_000, True: 110_000}
"""Besides the playouts, by whether the game hides steps. About half is the tree's own, and half the simulator's."""
_MIN_ITERATIONS = 100
_SAMPLES_PER_MOVE = 4
"""The worlds, or the runs of chance, by which `greedy` judges a move."""
_PATIENCE = 30
"""Decisions in a row that bring `greedy` no lead that it has not had before."""
_EXPLORE_RATE = 0.5
_ITERATIONS_A_WORLD = 10
_MIN_WORLDS, _MAX_WORLDS = 8, 200


class GreedyAgent:
    """Looks one move ahead: for a win, and else for the best lead by `guide` or `rank`.

    Two such bots can undo each other's moves for ever, so one that has long got nowhere sometimes plays at random.
    """

    def __init__(self, simulator: Simulator) -> None:
        self.simulator, self._sampler = simulator, Sampler(simulator)
        self._leads: set[tuple[float, ...]] = set()
        self._stuck = 0

    def rank_moves(self, state: State, random: Random) -> Sequence[ScoredMove[Code]]:
        simulator, moves = self.simulator, self.simulator.moves(state)
        if len(moves) == 1:
            return [ScoredMove(moves[0])]
        merits = None
        for world in self._sampler.worlds(state, _SAMPLES_PER_MOVE, random):
            seed = random.getrandbits(63)
            found = [self._merit(world, move, seed) for move in (moves if world is state else simulator.moves(world))]
            merits = [list(map(add, *pair)) for pair in zip(merits, found, strict=True)] if merits else found
        assert merits
        best = max(merits)
        self._stuck = self._stuck + 1 if tuple(best) in self._leads else 0
        self._leads.add(tuple(best))
        if self._stuck > _PATIENCE and random.random() < _EXPLORE_RATE:
            best = best[:1]  # It still takes a win, and shuns a loss.
        good = [move for move, merit in zip(moves, merits, strict=True) if merit[: len(best)] == best]
        return [ScoredMove(random.choice(good))]

    def _merit(self, state: State, move: Code, seed: int) -> list[float]:
        simulator, seat = self.simulator, state.asked
        try:
            state = simulator.after(state, (move,))
            if state.asked != CHANCE:
                return self._standing(state, seat)
            runs = [self._standing(simulator.after(state, (), seed + run), seat) for run in range(_SAMPLES_PER_MOVE)]
        except PlayError:
            return [-2.0] + [0.0] * len(simulator.graph.guide or simulator.graph.rank)
        return [sum(column) / _SAMPLES_PER_MOVE for column in zip(*runs, strict=True)]

    def _standing(self, state: State, seat: int) -> list[float]:
        """1 for a win, -1 for a loss and else 0; and then the seat's lead by each key."""
        keys, together, outcome = list(self.simulator.guide(state)), cooperative(self.simulator.graph), 0.0
        if state.asked == OVER:
            won = self.simulator.result(state).won
            if together:  # Where `rank` scores the game everybody wins, and ending it is nothing to hurry for.
                outcome = -1 if not won[seat] else not self.simulator.graph.rank
            elif any(won) and not all(won):
                outcome = 1 / sum(won) if won[seat] else -1
        if together:
            return [outcome, *map(sum, zip(*keys, strict=True))]
        own = keys.pop(seat)
        return [outcome, *map(sub, own, max(keys))]


class MctsAgent:
    """Monte Carlo tree search."""

    def __init__(self, simulator: Simulator, iterations: int | None = None) -> None:
        self.simulator, self.iterations, self._sampler = simulator, iterations, Sampler(simulator)

    def rank_moves(self, state: State, random: Random) -> Sequence[ScoredMove[Code]]:
        simulator, moves = self.simulator, self.simulator.moves(state)
        if len(moves) == 1:
            return [ScoredMove(moves[0])]
        iterations = self.iterations or default_iterations(simulator)
        simulator.work.spend(iterations * _ITERATION_NANOSECONDS[hides_steps(simulator.graph)] * NANOSECOND / 2)
        count = max(_MIN_WORLDS, min(_MAX_WORLDS, iterations // _ITERATIONS_A_WORLD))
        return InformationSetTree(simulator, self._sampler.worlds(state, count, random), random).search(
            iterations, moves
        )


def iteration_seconds(simulator: Simulator) -> float:
    """What an iteration of `mcts` costs on a nominal machine. It needs no clock, so it is the same everywhere."""
    own = _ITERATION_NANOSECONDS[hides_steps(simulator.graph)] * (1 if simulator.engine == "native" else 10)
    return (own + rollout_policy(simulator).nanoseconds) / _SECOND


def default_iterations(simulator: Simulator) -> int:
    """About a second's worth, in round figures."""
    return max(_MIN_ITERATIONS, int(float(f"{1 / iteration_seconds(simulator):.2g}")))
