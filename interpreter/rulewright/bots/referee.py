"""The one loop that plays a game between bots. Only it has the true state."""

from rulewright.bots.agent import Agent, Belief, PublicBelief, Ranking
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.trials import Trials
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
    _streams: list[int]
    trials: Trials | None

    def __init__(self, model: ForwardModel, agents: list[Agent | None], seed: int) -> None:
        self.state, self.steps, self.decisions = model.start(), [], 0
        self._agents, self._seed, self._streams, self.trials = agents, seed, [], None
        self._beliefs = [PublicBelief(self.state) for _ in agents]

    def name_streams(self, names: list[int]) -> None:
        """Gives the chance at each site a stream of its own, so that two versions of a game meet the same luck."""
        for name in names:
            self._streams.append(mix(self._seed, name))

    def run(self, limit: int) -> None:
        """Plays until the game ends or fails, a seat with no agent is asked, or there have been so many decisions."""
        while True:
            for _ in range(STEP_LIMIT):
                if self.state.asked != CHANCE:
                    break
                self.steps.append(self.state.play_random(self._next_draw()))
            if self.state.asked < 0 or self._agents[self.state.asked] is None or self.decisions >= limit:
                return
            with scratch():
                moves = self.state.moves()
                ranking = Ranking(len(moves))
                if self.trials:
                    self.trials.restrict(self.state.asked, moves, ranking.banned, self.decisions)
                self.play(moves[self._choose(ranking, mix(self._seed, self.decisions))])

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
        if sum(not banned for banned in ranking.banned) > 1:
            choice = agent.choose(self._beliefs[self.state.asked], ranking, Rng(seed))
            if not ranking.banned[choice]:
                return choice
        return ranking.best()

    def _next_draw(self) -> int:
        site = self.state.site()
        self._streams[site] = mix(self._streams[site], 1)
        return self._streams[site]
