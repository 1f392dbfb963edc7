"""The one loop that plays a game between bots. Only it has the true state."""

from rulewright.bots.agent import Agent, Belief, PublicBelief, Ranking
from rulewright.bots.numbers import Rng, mix
from rulewright.runtime.model import ForwardModel, GameState, kernel, scratch
from rulewright.runtime.simulator import CHANCE, STEP_LIMIT


@kernel
class Referee:
    """A game in progress, with an agent for each seat, or None where the moves come from outside."""

    state: GameState
    steps: list[int]
    decisions: int
    _agents: list[Agent | None]
    _beliefs: list[Belief]
    _seed: int
    _draws: int

    def __init__(self, model: ForwardModel, agents: list[Agent | None], seed: int) -> None:
        self.state, self.steps, self.decisions = model.start(), [], 0
        self._agents, self._seed, self._draws = agents, seed, 0
        self._beliefs = [PublicBelief(self.state) for _ in agents]

    def run(self, limit: int) -> None:
        """Plays until the game ends or fails, a seat with no agent is asked, or there have been so many decisions."""
        while True:
            for _ in range(STEP_LIMIT):
                if self.state.asked != CHANCE:
                    break
                self._draws += 1
                self.steps.append(self.state.play_random(mix(self._seed, -self._draws)))
            if self.state.asked < 0 or self._agents[self.state.asked] is None or self.decisions >= limit:
                return
            with scratch():
                moves = self.state.moves()
                self.play(moves[self._choose(Ranking(len(moves)), mix(self._seed, self.decisions))])

    def play(self, step: int) -> None:
        """Takes a step that is on offer."""
        self.decisions += self.state.asked != CHANCE
        self.steps.append(step)
        self.state.play(step)

    def advise(self, ranking: Ranking, seed: int) -> int:
        """The index of the move that the asked seat's agent would play."""
        with scratch():
            return self._choose(ranking, seed)

    def _choose(self, ranking: Ranking, seed: int) -> int:
        agent = self._agents[self.state.asked]
        assert agent
        return agent.choose(self._beliefs[self.state.asked], ranking, Rng(seed)) if len(ranking.merit) > 1 else 0
