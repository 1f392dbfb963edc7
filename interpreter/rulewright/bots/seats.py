"""A bot in a seat of a `Match`: what the terminal, the browser and Python programs ask for a move or a hint."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary

from rulewright.bots import plugins
from rulewright.bots.agent import PythonAgent, Ranking, ScoredMove, generator
from rulewright.bots.plugins import Bot
from rulewright.bots.referee import Referee, ViewFailed, view_error
from rulewright.bots.registry import DEFAULT_BOT, BotSpec, parse_bot
from rulewright.diagnostics import wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.traits import hides_steps
from rulewright.runtime.history import History, checked_seed
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import Simulator, simulator

if TYPE_CHECKING:
    from rulewright.session.match import Match

_LOCKS: WeakKeyDictionary[Graph, threading.RLock] = WeakKeyDictionary()
"""A lock for each game, as its seats share simulators, which serve one thread at a time."""


class Seat:
    """One bot for one seat through a whole match, so that it keeps its memory. Any thread may ask it.

    `notify` gets a sentence before a game is compiled, while a bot trains, or if the interpreter has to stand in.
    """

    def __init__(self, bot: str | Bot, notify: Callable[[str], None] | None = None) -> None:
        self._spec = parse_bot(bot) if isinstance(bot, str) else None
        self._own = None if isinstance(bot, str) else plugins.checked_bot(bot)
        self.name = str(self._spec) if self._spec else type(bot).__name__
        self._notify, self._warned = notify, False
        self._user: PythonAgent | None = None
        self._follower: _Follower | None = None

    def advise(self, history: History, seed: int) -> list[ScoredMove[str]]:
        """One move or more for the player who is asked, the best first."""
        if history.position.seat is None:
            pending = "a chance step is pending, and no bot plays those"
            raise wrong_call("the game is over" if history.position.over else pending)
        random, graph = generator("bot", checked_seed(seed), len(history.steps)), history.machine.graph
        with _LOCKS.setdefault(graph, threading.RLock()):
            if self._spec and self._spec.looks_ahead:
                return self._look_ahead(self._spec, history, random)
            interpreter = _interpreter(graph)
            state = interpreter.state_at(history)
            if self._user is None:
                own = None if self._own is None else plugins.UserAgent(self._own, self.name, interpreter)
                self._user = self._spec.python_agent(interpreter) if self._spec else own
            move = (
                self._user.rank_moves(state, random)[0].move if self._user else random.choice(interpreter.moves(state))
            )
            return [ScoredMove(interpreter.codebook.text(move))]

    def _look_ahead(self, spec: BotSpec, history: History, random: Random) -> list[ScoredMove[str]]:
        """Asks a built-in bot, which starts afresh after an undo or an edit."""
        follower, self._follower = self._follower, None  # An interrupt may leave it in the middle of a step.
        points, seat, seed = history.since(), (history.position.seat or 0) - 1, random.getrandbits(63)
        edit = next((each for each in reversed(points) if each.edit is not None), None)
        if not (follower and follower.seat == seat and follower.last in points[edit.depth if edit else 0 :]):
            game = self._with_edits(history) if edit else self._fastest(history.machine.graph)
            follower = _Follower(spec, game, points[0], seat)
        spec.prepare(history.machine.graph, self._notify)
        try:
            advice = follower.advise(history, seed)
        except GaveUp:
            follower = _Follower(spec, follower.simulator.interpreter, points[0], seat)
            advice = follower.advise(history, seed)
        self._follower = follower
        return advice

    def _fastest(self, graph: Graph) -> Simulator:
        if not (kept := _kept(graph)):
            kept.append(simulator(graph, notify=self._notify))
        return kept[0]

    def _with_edits(self, history: History) -> Simulator:
        """A simulator that makes a history's edits in every world, so that a bot learns no more than they say."""
        graph = history.machine.graph
        if self._notify and not self._warned:
            known = ", and know what the edit says" if hides_steps(graph) else ""
            self._notify(f"After an edit, bots search with the interpreter, which makes them weaker{known}.")
            self._warned = True
        return InterpreterSimulator(graph, like=history)


class _Follower:
    """A built-in bot with a referee of its own, which is told the steps of a match from `last` on."""

    def __init__(self, spec: BotSpec, simulator: Simulator, last: History, seat: int) -> None:
        self.simulator, self.last, self.seat, self._spec = simulator, last, seat, spec
        self._state, self._referee = simulator.start(), cast(Referee | None, None)

    def advise(self, history: History, seed: int) -> list[ScoredMove[str]]:
        simulator, text = self.simulator, self.simulator.codebook.text
        codes = []
        for point in history.since(self.last):
            if point.step is not None:
                codes.append(simulator.code(self._state, point.step))
                self._state = simulator.after(self._state, codes[-1:])
        self.last, moves = history, simulator.moves(self._state)
        if self._referee is None:
            self._kernels = kernels = simulator.kernels()
            agents = [
                self._spec.agent(simulator, kernels) if each == self.seat else None
                for each in range(simulator.graph.players)
            ]
            self._referee = kernels.new(Referee, kernels.model, agents, 0)
        try:
            for code in codes:
                self._referee.play(self._kernels.step(code))
        except ViewFailed:
            raise view_error(simulator, self._kernels.codes(self._referee.steps)) from None
        ranking = self._kernels.new(Ranking, len(moves))
        best = self._referee.advise(ranking, seed)
        visits, prospects, merit = ranking.visits, ranking.prospects, ranking.merit
        if not (searched := sum(visits)):
            return [ScoredMove(text(moves[best]))]
        order = sorted((at for at in range(len(moves)) if visits[at]), key=lambda at: (at != best, -merit[at]))
        return [ScoredMove(text(moves[at]), visits[at] / searched, prospects[at]) for at in order]


_interpreter = lru_cache(maxsize=4)(InterpreterSimulator)


@lru_cache(maxsize=4)
def _kept(graph: Graph) -> list[Simulator]:
    """Holds the game's simulator, once there is one."""
    return []


def choose(match: Match, bot: str | Bot = DEFAULT_BOT, seed: int | None = None) -> str:
    """The move that a bot would play for the player who is asked. The match is not changed.

    `bot` is "random", "greedy", "mcts", "mcts:500", "learned", "my_bot.py:Bot", "package.module:Bot", or a `Bot`
    itself. The same position and seed give the same move; the seed is the match's unless one is given.
    """
    return Seat(bot).advise(match.history, match.seed if seed is None else seed)[0].move
