"""One-ply search: try each move, judge the state that follows, and choose the best.

    value(move) = the sum, over a few worlds or runs of chance, of judge(the next decision or the end)

Every move meets the same worlds and the same luck (common random numbers), so their values differ by little else. To
judge positions by an evaluation function goes back to Shannon, "Programming a Computer for Playing Chess" (1950).
"""

from abc import abstractmethod

from rulewright.bots.agent import Agent, Belief
from rulewright.bots.lines import Line, World
from rulewright.bots.numbers import Rng, mix
from rulewright.runtime.model import CHANCE, ForwardModel, GameState, kernel

_SAMPLES = 4
"""The worlds, or the runs of chance, by which a move is judged."""


@kernel
class OnePlyAgent(Agent):
    """A bot that looks one move ahead. A move's value is a list of numbers, which `_judge` adds to."""

    _model: ForwardModel

    def _enter(self, world: World) -> None:
        """Gets ready to judge the states that follow a world's."""

    @abstractmethod
    def _judge(self, line: Line, seat: int, value: list[float], weight: int, random: Rng) -> None:
        """Adds so many times what a line's state is worth to a seat."""

    def _values(self, belief: Belief, line: Line, moves: int, width: int, random: Rng) -> list[list[float]]:
        values = [[0.0] * width for _ in range(moves)]
        for _ in range(1 if belief.exact else _SAMPLES):
            world = belief.sample()
            self._enter(world)
            self._try_moves(world, line, values, _SAMPLES if belief.exact else 1, random)
        return values

    def _try_moves(self, world: World, line: Line, values: list[list[float]], runs: int, random: Rng) -> None:
        """Adds so many samples from one world to each move's value."""
        seat, seed, unsettled = world.state.asked, random.bits(), world.state.clone()
        simultaneous = self._model.simultaneous[world.state.site()]
        for index, move in enumerate(world.state.moves()):
            line.begin(world)
            line.play(move)
            if simultaneous:
                self._let_others_choose(line, world.state, seed)
            if line.state.asked != CHANCE:
                self._judge(line, seat, values[index], runs, random)
                continue
            unsettled.copy_from(line.state)
            for run in range(runs):
                line.resume(unsettled)
                line.play_on(mix(seed, run), 0)
                self._judge(line, seat, values[index], 1, random)

    def _let_others_choose(self, line: Line, before: GameState, seed: int) -> None:
        """Plays the rest of an `ask each` at random, since no choice there has any effect until the last is made."""
        state, chosen = line.state, [False] * self._model.players
        chosen[before.asked] = True
        while state.asked >= 0 and not chosen[state.asked] and state.site() == before.site():
            chosen[state.asked] = True
            line.play_random(mix(seed, -1 - state.asked))
