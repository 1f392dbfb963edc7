"""The one loop that plays a game between bots. Only it has the true state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rulewright.bots.agent import Agent, Belief, PublicBelief, Ranking
from rulewright.bots.belief.particles import ParticleBelief
from rulewright.bots.belief.recall import Recall
from rulewright.bots.lines import Line, RulesFailed, World, reporting
from rulewright.bots.numbers import Rng, mix
from rulewright.bots.trials import Trials
from rulewright.runtime.memory import Memory
from rulewright.runtime.model import CHANCE, FAILED, OVER, STEP_LIMIT, ForwardModel, GameState, kernel, scratch
from rulewright.runtime.simulator import Kernels, Simulator


@kernel
class Referee(World):
    """A game in progress, with an agent for each seat, or None where the moves come from outside.

    Where steps go unseen, it tells each agent's `Recall` what that seat observes, and the belief has nothing else.
    It raises `RulesFailed`, which `wording_errors` turns into a `PlayError`.
    """

    decisions: int
    blind_moves: int
    """The moves that were made at random, as no world was found that fits what the seat had observed."""
    line: Line
    looking_ahead: bool
    """Whether an agent is choosing, or was when the rules failed."""
    _model: ForwardModel
    _agents: list[Agent | None]
    _beliefs: list[Belief | None]
    _recalls: list[Recall]
    _memories: list[Memory]
    _last_moves: list[int]  # the place of each seat's latest move
    _seed: int
    _streams: list[int]
    trials: Trials | None
    opening: int = 0
    """How many of each seat's first choices are made at random. One at which a move ends the game is the agent's."""
    _choices: list[int]

    def __init__(self, model: ForwardModel, agents: list[Agent | None], seed: int) -> None:
        super().__init__(model.start())
        self.decisions, self.blind_moves, self.line, self.looking_ahead = 0, 0, Line(World(self.state)), False
        self._model, self._agents, self._seed, self._streams, self.trials = model, agents, seed, [], None
        self._beliefs, self._recalls, self._last_moves = [None] * len(agents), [], [0] * model.players
        self._choices, self._memories = [0] * model.players, []
        for seat, agent in enumerate(agents):
            if model.hides_steps and agent and agent.observer:
                self._memories.append(agent.observer.new_memory(seat))
                agent.observer.memory = self._memories[-1]
            if not model.hides_steps:
                self._beliefs[seat] = PublicBelief(self)
            elif agent and agent.worlds():
                self._recalls.append(Recall(model, seat))
                self._beliefs[seat] = ParticleBelief(model, self._recalls[-1])

    def name_streams(self, names: list[int]) -> None:
        """Gives the chance at each site a stream of its own, so that two versions of a game meet the same luck."""
        for name in names:
            self._streams.append(mix(self._seed, name))

    def next_game(self, origin: GameState, seed: int) -> Referee:
        """A referee for the same agents, at the start. To spare memory it is this one, unless they keep a past."""
        for agent in self._agents:
            if agent:
                agent.forget()
        if self._recalls or self._memories:
            return Referee(self._model, self._agents, seed)
        self.state.copy_from(origin)
        self.steps.clear()
        self.decisions, self._seed = 0, seed
        return self

    def run(self, limit: int) -> bool:
        """Plays until the game ends, there have been so many decisions, or a seat with no agent is asked: then True."""
        while True:
            for _ in range(STEP_LIMIT):
                if self.state.asked != CHANCE:
                    break
                seed = self._next_draw()
                if self.trials and self.trials.watches(self.state):
                    self.trials.draw(self.state, step := self.state.draw(seed))
                    self.play(step)
                elif self._model.hides_steps:
                    self.play(self.state.draw(seed))
                else:
                    self.steps.append(self.state.play_random(seed))
            if self.state.asked == FAILED:
                raise RulesFailed
            if self.state.asked < 0 or self._agents[self.state.asked] is None or self.decisions >= limit:
                return self.state.asked >= 0 and self.decisions < limit
            seed = mix(self._seed, self.decisions)
            belief = self._updated_belief(seed)
            with scratch():
                moves = self.state.moves()
                ranking = Ranking(len(moves))
                trials = self.trials if self.trials and self.trials.watches(self.state) else None
                if trials:
                    trials.restrict(self.state, moves, ranking.banned, self.decisions)
                is_random = self._opens_at_random(moves)
                move = moves[ranking.any(Rng(seed)) if is_random else self._choose(belief, ranking, seed)]
                if trials:
                    trials.take(self.state, move)
            self.play(move)

    def answer(self, index: int, limit: int) -> bool:
        """Plays the legal move at an index, and then runs on. Says whether another move from outside is wanted."""
        with scratch():
            move = self.state.moves()[index]
        self.play(move)
        return self.run(limit)

    def play(self, step: int) -> None:
        """Takes a step that is on offer."""
        self.decisions += self.state.asked != CHANCE
        self.steps.append(step)
        if not (self._recalls or self._memories):
            self.state.play(step)
            return
        if (mover := self.state.asked) >= 0:
            self._last_moves[mover] = len(self.steps) - 1
        self.state.play_watched(step)
        if self.state.asked == FAILED:
            raise RulesFailed
        for memory in self._memories:
            memory.notice(step, mover, self.state)
        if self._recalls:
            self._recall(step)

    def _recall(self, step: int) -> None:
        text, names = self._model.text(step), self._model.names(step)
        for recall in self._recalls:
            if not recall.observe(text, names, self.state):
                raise RulesFailed
        for seat, at in enumerate(self._last_moves):
            if self.state.noticed(seat).announced:
                text, names = self._model.text(self.steps[at]), self._model.names(self.steps[at])
                for recall in self._recalls:
                    recall.reveal(at, text, names)

    def advise(self, ranking: Ranking, seed: int) -> int:
        """The index of the move that the asked seat's agent would play."""
        belief = self._updated_belief(seed)
        with scratch():
            return self._choose(belief, ranking, seed)

    def _opens_at_random(self, moves: list[int]) -> bool:
        seat = self.state.asked
        if len(moves) < 2 or self._choices[seat] >= self.opening:
            return False
        self._choices[seat] += 1
        after = self.state.clone()
        for move in moves:
            after.copy_from(self.state)
            after.play(move)
            if after.asked == OVER:
                return False
        return True

    def _updated_belief(self, seed: int) -> Belief | None:
        """The asked seat's belief; None if its agent has no use for one, or no world fits."""
        agent, belief = self._agents[self.state.asked], self._beliefs[self.state.asked]
        if not (agent and belief and self._model.hides_steps):
            return belief
        with scratch():
            if len(self.state.moves()) == 1:
                return None
        if belief.update(agent.worlds(), mix(seed, 1)):
            return belief
        self.blind_moves += agent.observer is None
        return None

    def _choose(self, belief: Belief | None, ranking: Ranking, seed: int) -> int:
        agent = self._agents[self.state.asked]
        if agent is None or sum(not banned for banned in ranking.banned) == 1:
            return ranking.any(Rng(seed))
        if agent.observer and not agent.observer.look(self.state, False):
            raise RulesFailed
        if belief is None:
            return agent.choose_unaided(ranking, Rng(seed))
        self.line.forget()
        self.looking_ahead = True
        choice = agent.choose(belief, self.line, ranking, Rng(seed))
        self.looking_ahead = False
        return ranking.best() if ranking.banned[choice] else choice

    def _next_draw(self) -> int:
        if not self._streams:
            return mix(self._seed, -1 - len(self.steps))
        site = self.state.site()
        self._streams[site] = mix(self._streams[site], 1)
        return self._streams[site]


@contextmanager
def wording_errors(referee: Referee, simulator: Simulator, kernels: Kernels, bots: Sequence[object]) -> Iterator[None]:
    """Raises `PlayError` if the rules fail in a referee's game, or in a line of one of the seats' `bots`."""

    def occasion() -> str | None:
        if not referee.looking_ahead:
            return None
        seat = referee.state.asked
        return f"`{bots[seat]}` met this while it looked ahead for {simulator.graph.seats.members[seat]}"

    try:
        with reporting(simulator, kernels, referee.line, occasion):
            yield
    except RulesFailed:
        error = simulator.interpreter.error_after(kernels.codes(referee.steps))
        assert error, "the executors disagree on whether the rules fail"
        raise error from None
