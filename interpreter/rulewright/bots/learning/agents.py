"""The bots that play by a value network."""

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.learning.network import SCORE_WEIGHT, ValueNetwork
from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng
from rulewright.bots.search.one_ply import OnePlyAgent
from rulewright.bots.sides import Sides
from rulewright.runtime.model import OVER, ForwardModel, kernel

_IMPATIENCE = 0.3


@kernel
class NetworkAgent(OnePlyAgent):
    """One-ply search that plays the move after which a network values the state most, and takes any sure win."""

    _sides: Sides
    _network: ValueNetwork
    _estimates: list[float]

    def __init__(self, model: ForwardModel, sides: Sides, network: ValueNetwork) -> None:
        self._model, self._sides, self._network, self._estimates = model, sides, network, [0.0] * model.players

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        for move, value in enumerate(self._values(belief, line, len(ranking.banned), 1, random)):
            ranking.preferences[move] = value[0]
        return ranking.best()

    def best_move(self, world: World, line: Line, moves: int, random: Rng) -> int:
        """The index of the best move by one sample, in a world that the network is in focus near."""
        values, best = [[0.0] for _ in range(moves)], 0
        self._try_moves(world, line, values, 1, random)
        for move, value in enumerate(values):
            if value[0] > values[best][0]:
                best = move
        return best

    def _enter(self, world: World) -> None:
        self._network.focus(world.state)

    def _judge(self, line: Line, seat: int, value: list[float], weight: int, random: Rng) -> None:
        self._network.evaluate(line, self._estimates, random)
        value[0] += weight * self._estimates[seat] + random.uniform() / 2**30  # Ties fall at random.
        if line.state.asked != OVER or not self._sides.can_lose:
            return
        if self._sides.shares(line.state.results())[self._sides.side[seat]] == 1:
            value[0] += weight * SCORE_WEIGHT


@kernel
class ImpatientAgent(Agent):
    """Another agent, which mixes in random moves after so many decisions. Else two could undo each other's for ever."""

    _agent: Agent
    _patience: int

    def __init__(self, agent: Agent, patience: int) -> None:
        self._agent, self._patience = agent, patience

    def worlds(self) -> int:
        return self._agent.worlds()

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        self._patience -= 1
        if self._patience < 0 and random.uniform() < _IMPATIENCE:
            return ranking.any(random)
        return self._agent.choose(belief, line, ranking, random)
