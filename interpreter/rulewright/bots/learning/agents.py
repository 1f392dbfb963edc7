"""`learned` at the table: the policy as a bot, and the policy and the critic as a search's evaluator."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

from rulewright.bots.agent import Agent, Belief, Ranking
from rulewright.bots.learning.network import Critic, Policy
from rulewright.bots.learning.rewards import Rewards
from rulewright.bots.lines import Line
from rulewright.bots.numbers import Rng
from rulewright.bots.search.evaluator import Evaluator
from rulewright.graph.game import Graph
from rulewright.graph.traits import cooperative, hides_steps
from rulewright.runtime.features import Observer, Tape
from rulewright.runtime.model import CHANCE, FAILED, Floats, ForwardModel, GameState, kernel, scratch

_MOST_MOVES = 20_000
"""At a decision with more, it weighs a sample."""
_IMPATIENCE = 0.3
_MOST_FORCED = 64
_EXPLORATION, _HIDDEN_EXPLORATION = 0.03, 0.25
"""The greater it is, the closer a search keeps to the prior. Sampled worlds deserve less trust than the true one."""


class Manner(NamedTuple):
    """How sharply a seat follows its policy, and the decisions after which it mixes in random moves.

    It `takes_wins` that a trial shows, unless the trial had fillers to go on, or one side plays for a score.
    """

    temperature: float
    patience: int
    takes_wins: bool

    @staticmethod
    def of(graph: Graph, length: float) -> Manner:
        """For games of so many decisions. In a long one, the small slips of exploring would add up."""
        takes_wins = not (hides_steps(graph) or (cooperative(graph) and graph.rank))
        return Manner(max(0.3, min(1.0, sqrt(5 / length))), int(3 * length / graph.players) + 30, takes_wins)


@kernel
class PolicyAgent(Agent):
    """Samples its move from the policy, but takes a win that it can see.

    It may leave the choice to a `search`. Two bots could undo each other's moves for ever, so its patience can end.
    """

    search: Agent | None
    manner: Manner
    _policy: Policy
    _tape: Tape
    _decisions: int

    def __init__(self, observer: Observer, policy: Policy, manner: Manner) -> None:
        self.observer, self.search, self.manner, self._policy = observer, None, manner, policy
        self._tape, self._decisions = Tape(Floats(observer.room)), 0

    def forget(self) -> None:
        self._decisions = 0

    def worlds(self) -> int:
        return self.search.worlds() if self.search else 0

    def choose(self, belief: Belief, line: Line, ranking: Ranking, random: Rng) -> int:
        if self.search is None or self._decisions > self.manner.patience:
            return self.choose_unaided(ranking, random)
        self._decisions += 1
        return self.search.choose(belief, line, ranking, random)

    def choose_unaided(self, ranking: Ranking, random: Rng) -> int:
        assert self.observer
        self._decisions += 1
        odds = self.odds(self.observer, ranking.allowed(), self.manner.temperature, random)
        wins = [0] * 0
        for each in self._policy.candidates:
            if each.wins and self.manner.takes_wins:
                wins.append(each.move)
        if wins:
            odds = self.odds(self.observer, wins, self.manner.temperature, random)
        elif self._decisions > self.manner.patience and random.uniform() < _IMPATIENCE:
            return ranking.any(random)
        return random.by_odds(odds)

    def odds(self, observer: Observer, allowed: list[int], temperature: float, random: Rng) -> list[float]:
        """The probability of each move that an observer has just seen, of which only some are allowed."""
        policy, tape, odds = self._policy, self._tape, [0.0] * len(observer.moves)
        tape.length = 0
        observer.write_state(tape)
        policy.read(tape.since(0))
        tape.length = 0
        policy.weigh(observer, allowed, _MOST_MOVES, tape, False, random)
        policy.set_odds(temperature)
        for at, each in enumerate(policy.candidates):
            odds[each.move] = policy.odds[at]
        return odds


@kernel
class NetworkEvaluator(Evaluator):
    """The policy as a prior, and the critic as a value. Only at the root does the policy have its seat's memory."""

    _agent: PolicyAgent
    _observer: Observer
    _critic: Critic
    _rewards: Rewards
    _tape: Tape

    def __init__(
        self, model: ForwardModel, agent: PolicyAgent, observer: Observer, critic: Critic, rewards: Rewards
    ) -> None:
        self._agent, self._observer, self._critic, self._rewards = agent, observer, critic, rewards
        self._tape = Tape(Floats(observer.room))
        self.exploration = _HIDDEN_EXPLORATION if model.hides_steps else _EXPLORATION

    def prepare(self, belief: Belief, line: Line, random: Rng) -> None:
        pass

    def prior(self, state: GameState, at_root: bool, random: Rng) -> list[float] | None:
        observer = self._agent.observer if at_root else self._observer
        assert observer
        if not (at_root or observer.look(state, False)):
            return None
        if len(observer.moves) == 1:
            return [1.0]
        return self._agent.odds(observer, observer.indexes(), 1.0, random)

    def evaluate(self, line: Line, values: list[float], random: Rng) -> None:
        state, tape = line.state, self._tape
        with scratch():
            for _ in range(_MOST_FORCED):  # The critic knows only the states in which there is a choice.
                if state.asked < CHANCE or (state.asked >= 0 and len(state.moves()) > 1):
                    break
                line.play_random(random.bits())
            if state.asked == CHANCE:
                line.play_on(random.bits(), 0)
            if state.asked == FAILED:
                for seat in range(len(values)):
                    values[seat] = 0.0
                return
            self._observer.look(state, True)
            self._rewards.judge(line, self._observer, values)
            if state.asked >= 0:
                tape.length = 0
                self._observer.write_state(tape)
                self._critic.add_values(tape.since(0), state.asked, values)
        for seat, value in enumerate(values):
            values[seat] = max(0.0, min(1.0, 0.5 + 0.5 * value / self._rewards.reach))
