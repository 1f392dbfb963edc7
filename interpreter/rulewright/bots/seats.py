"""A bot in a seat of a `Match`: what the terminal, the browser and Python programs ask for a move or a hint."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from rulewright.bots import plugins
from rulewright.bots.agent import Ranking, ScoredMove, generator
from rulewright.bots.plugins import Bot
from rulewright.bots.referee import Referee, wording_errors
from rulewright.bots.registry import DEFAULT_BOT, BotSpec, parse_bot
from rulewright.bots.strongest import LEARNED, strongest
from rulewright.diagnostics import LookaheadError, wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.traits import hides_steps
from rulewright.interpreter import Machine
from rulewright.runtime.history import History, Point, checked_seed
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
        self.name = str(self._spec) if self._spec else type(bot).__name__
        self._notify, self._warned = notify, False
        self._user = None if isinstance(bot, str) else plugins.UserAgent(plugins.checked_bot(bot), self.name)
        self._follower: _Follower | None = None
        self._has_reported = False

    def advise(self, history: History, seed: int) -> list[ScoredMove]:
        """One move or more for the player who is asked, the best first.

        The first time that the rules fail in a line that the bot tries out, it raises `LookaheadError`. From then on it
        shuns such lines, so that the match can go on.
        """
        random, graph = _generator(history, seed), history.machine.graph
        with _LOCKS.setdefault(graph, threading.RLock()):
            if self._spec and self._spec.looks_ahead:
                return self._look_ahead(self._spec, history, random)
            return [ScoredMove(self._pick(history.on(_machine(graph)), random))]

    def move_in(self, match: Match, seed: int) -> str:
        """The best of `advise`, for the thread that plays the match. Unless it searches, a bot needs no history."""
        if self._spec and self._spec.looks_ahead:
            return self.advise(match.history, seed)[0].move
        return self._pick(match.point, _generator(match.point, seed))

    def _pick(self, point: Point, random: Random) -> str:
        if self._spec and not self._user:
            self._user = self._spec.user_agent()
        return self._user.choose(point, random) if self._user else random.choice(point.moves())

    def _look_ahead(self, spec: BotSpec, history: History, random: Random) -> list[ScoredMove]:
        """Asks a built-in bot, which starts afresh after an undo or an edit."""
        follower, self._follower = self._follower, None  # An interrupt may leave it in the middle of a step.
        seat, seed, is_edited = (history.position.seat or 0) - 1, random.getrandbits(63), bool(history.edit_depths)
        spec.prepare(history.machine.graph, self._notify)
        if follower and not (follower.seat == seat and follower.leads_to(history)):
            follower = None
        game = follower.simulator if follower else self._simulator(history, is_edited)
        try:
            follower = follower or _Follower(spec, game, history.since()[0], seat)
            advice = self._advice(follower, history, seed, is_edited)
        except GaveUp:
            follower = _Follower(spec, game.interpreter, history.since()[0], seat)
            advice = self._advice(follower, history, seed, is_edited)
        self._follower = follower
        return advice

    def _advice(self, follower: _Follower, history: History, seed: int, is_edited: bool) -> list[ScoredMove]:
        try:
            return follower.advise(history, seed, self._has_reported)
        except LookaheadError as error:
            # An edit may break another world, though it leaves the real one sound.
            if is_edited and error.moves[: len(history.steps)] != history.steps:
                return follower.advise(history, seed, tolerant=True)
            self._has_reported = True
            raise

    def _simulator(self, history: History, is_edited: bool) -> Simulator:
        """The fastest there is. After edits, one that makes them in every world: a bot learns only what they say."""
        graph = history.machine.graph
        if not is_edited:
            if not (kept := _kept(graph)):
                kept.append(simulator(graph, notify=self._notify))
            return kept[0]
        if self._notify and not self._warned:
            known = ", and know what the edit says" if hides_steps(graph) else ""
            self._notify(f"After an edit, bots search with the interpreter, which makes them weaker{known}.")
            self._warned = True
        return InterpreterSimulator(graph, like=history)


class _Follower:
    """A built-in bot with a referee of its own, which is told the steps of a match from `last` on."""

    def __init__(self, spec: BotSpec, simulator: Simulator, last: History, seat: int) -> None:
        self.simulator, self.last, self.seat, self._spec = simulator, last, seat, spec
        self._kernels = kernels = simulator.kernels()
        if simulator.engine != "native" and spec.learns and spec == strongest(simulator.graph):
            spec = LEARNED  # Its budget was fitted to native code.
        agents = [spec.agent(simulator, kernels) if each == seat else None for each in range(simulator.graph.players)]
        self._referee = kernels.new(Referee, kernels.model, agents, 0)

    def leads_to(self, history: History) -> bool:
        """Whether a point comes from `last` by steps alone."""
        later = history.since(self.last)
        return (later[0].before if later else history) is self.last and all(each.edit is None for each in later)

    def advise(self, history: History, seed: int, tolerant: bool) -> list[ScoredMove]:
        interpreter, kernels, referee = self.simulator.interpreter, self._kernels, self._referee
        moves = history.on(_machine(interpreter.graph)).moves()
        ranking, referee.line.tolerant = kernels.new(Ranking, len(moves)), tolerant
        with wording_errors(referee, self.simulator, kernels, [self._spec] * interpreter.graph.players):
            for point in history.since(self.last):
                if point.before and point.step is not None:
                    referee.play(kernels.step(interpreter.code(point.before, point.step)))
            self.last = history
            best = referee.advise(ranking, seed)
        visits, values, preferences = ranking.visits, ranking.values, ranking.preferences
        if not (searched := sum(visits)):
            return [ScoredMove(moves[best])]
        order = sorted((at for at in range(len(moves)) if visits[at]), key=lambda at: (at != best, -preferences[at]))
        return [ScoredMove(moves[at], visits[at] / searched, values[at]) for at in order]


def _generator(point: Point, seed: int) -> Random:
    """The generator for the decision that is pending."""
    if point.seat is None:
        raise wrong_call("the game is over" if point.over else "a chance step is pending, and no bot plays those")
    edits = len(point.edit_depths) if isinstance(point, History) else 0
    return generator("bot", checked_seed(seed), point.depth - edits)


_machine = lru_cache(maxsize=4)(Machine)
"""An interpreter of the bots' own, as the match's may be serving another thread."""


@lru_cache(maxsize=4)
def _kept(graph: Graph) -> list[Simulator]:
    """Holds the game's simulator, once there is one."""
    return []


def choose(match: Match, bot: str | Bot = DEFAULT_BOT, seed: int | None = None) -> str:
    """The move that a bot would play for the player who is asked. The match is not changed.

    `bot` is "random", "greedy", "mcts", "mcts:500", "learned", "my_bot.py:Bot", "package.module:Bot", or a `Bot`
    itself. The same position and seed give the same move; the seed is the match's unless one is given. Raises
    `PlayError` if the rules fail in a line that the bot tries out, with the steps of that line.
    """
    return Seat(bot).move_in(match, match.seed if seed is None else seed)
