"""A bot in a seat of a `Match`: what the terminal, the browser and Python programs ask for a move or a hint."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from rulewright.bots import plugins
from rulewright.bots.agent import Agent, ScoredMove, generator
from rulewright.bots.plugins import Bot
from rulewright.bots.registry import DEFAULT_BOT, parse_bot
from rulewright.diagnostics import wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.traits import hides_steps
from rulewright.runtime.history import History, checked_seed
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.simulator import Simulator, State, simulator

if TYPE_CHECKING:
    from rulewright.session.match import Match

_LOCKS: WeakKeyDictionary[Graph, threading.RLock] = WeakKeyDictionary()
"""A lock for each game, as its seats share simulators, which serve one thread at a time."""


class Seat:
    """One bot for one seat through a whole match, so that it keeps its memory. Any thread may ask it.

    `notify` gets a sentence before a game is compiled, or if the interpreter has to stand in.
    """

    def __init__(self, bot: str | Bot, notify: Callable[[str], None] | None = None) -> None:
        self._make: Callable[[Simulator], Agent]
        if isinstance(bot, str):
            spec = parse_bot(bot)
            self.name, self.looks_ahead, self._make = str(spec), spec.looks_ahead, spec.agent
        else:
            self.name, self.looks_ahead, own = type(bot).__name__, False, plugins.checked_bot(bot)
            self._make = lambda simulator: plugins.UserAgent(own, self.name, simulator)
        self._notify, self._warned = notify, False
        self._seated: tuple[Simulator, Agent] | None = None
        self._last: tuple[History, State] | None = None

    def advise(self, history: History, seed: int) -> list[ScoredMove[str]]:
        """One move or more for the player who is asked, the best first."""
        if history.position.seat is None:
            pending = "a chance step is pending, and no bot plays those"
            raise wrong_call("the game is over" if history.position.over else pending)
        random = generator("bot", checked_seed(seed), len(history.steps))
        with _LOCKS.setdefault(history.machine.graph, threading.RLock()):
            simulator, agent, state = self._follow(history)
            ranked = agent.rank_moves(state, random)
            return [ScoredMove(simulator.codebook.text(code), effort, prospects) for code, effort, prospects in ranked]

    def _follow(self, history: History) -> tuple[Simulator, Agent, State]:
        """Brings the bot up to date. One that looks ahead starts afresh after an undo or an edit."""
        graph = history.machine.graph
        if not self.looks_ahead:
            interpreter = _interpreter(graph)
            self._seated = self._seated or (interpreter, self._make(interpreter))
            return *self._seated, interpreter.state_at(history)
        news = history.since(self._last[0]) if self._last else []
        if not (self._last and news and news[0].before is self._last[0] and all(each.edit is None for each in news)):
            points = history.since()
            edit = next((each for each in reversed(points) if each.edit is not None), None)
            simulator = self._from_edit(edit) if edit else self._fastest(graph)
            self._seated, self._last = (simulator, self._make(simulator)), (edit or points[0], simulator.start())
            news = history.since(self._last[0])
        assert self._seated
        self._last = history, self._seated[0].replay((each.step or "" for each in news), self._last[1])
        return *self._seated, self._last[1]

    def _fastest(self, graph: Graph) -> Simulator:
        if not (kept := _kept(graph)):
            kept.append(simulator(graph, notify=self._notify))
        return kept[0]

    def _from_edit(self, edit: History) -> Simulator:
        """A simulator whose game begins at an edit, as no steps lead there."""
        graph = edit.machine.graph
        if self._notify and not self._warned:
            known = ", and know what was hidden at the edit" if hides_steps(graph) else ""
            self._notify(f"After an edit, bots search with the interpreter, which makes them weaker{known}.")
            self._warned = True
        return InterpreterSimulator(graph, origin=edit.position)


_interpreter = lru_cache(maxsize=4)(InterpreterSimulator)


@lru_cache(maxsize=4)
def _kept(graph: Graph) -> list[Simulator]:
    """Holds the game's simulator, once there is one."""
    return []


def choose(match: Match, bot: str | Bot = DEFAULT_BOT, seed: int | None = None) -> str:
    """The move that a bot would play for the player who is asked. The match is not changed.

    `bot` is "random", "greedy", "mcts", "mcts:500", "my_bot.py:Bot", "package.module:Bot", or a `Bot` itself. The same
    position and seed give the same move; the seed is the match's unless one is given.
    """
    return Seat(bot).advise(match.history, match.seed if seed is None else seed)[0].move
