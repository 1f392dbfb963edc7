"""A bot at a `Match`: what the REPL, the browser and Python programs ask for a move or a hint."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from rulewright.bots import plugins
from rulewright.bots.player import generator
from rulewright.bots.plugins import Bot
from rulewright.bots.registry import BotName, bot_named
from rulewright.diagnostics import wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.traits import hides_steps
from rulewright.runtime.interpreted import InterpreterSimulator
from rulewright.runtime.simulator import Simulator, State, simulator

if TYPE_CHECKING:
    from rulewright.session.match import Match

Notify = Callable[[str], None] | None

_SEARCHING = threading.Lock()  # A simulator serves one thread at a time.


class Advice(NamedTuple):
    """`effort` is the move's share of the search, and `prospects` how good it looks, both from 0 to 1 if known."""

    move: str
    effort: float | None = None
    prospects: float | None = None


class Seat:
    """Keep one for each seat through a match, so that a user's bot keeps its memory.

    `notify` gets a sentence before a game is compiled, or if the interpreter has to stand in.
    """

    def __init__(self, bot: str | BotName | Bot, notify: Notify = None) -> None:
        named = bot_named(bot) if isinstance(bot, str) else bot
        self.name = str(named) if isinstance(named, BotName) else type(named).__name__
        self._notify, self._warned = notify, False
        self._bot: BotName | Bot
        if isinstance(named, BotName):
            self._bot = named if named.built_in else plugins.new_bot(named.name)
        else:
            self._bot = plugins.checked_bot(named)

    def choose(self, match: Match, seed: int | None = None) -> str:
        """A move for the player who is asked. The match is not changed."""
        return self.advise(match, seed)[0].move

    def advise(self, match: Match, seed: int | None = None) -> list[Advice]:
        """One move or more, the best first. The seed is the match's unless one is given."""
        seat, player, steps = match.position.seat, match.asked, match.steps
        if seat is None or player is None:
            raise wrong_call("the game is over" if match.over else "a chance step is pending, and no bot plays those")
        try:
            random = generator("bot", match.seed if seed is None else operator.index(seed), len(steps))
        except TypeError:
            raise wrong_call(f"a seed is a whole number, not {seed!r}") from None
        moves = match.moves()
        if not isinstance(self._bot, BotName):
            return [Advice(moves[plugins.ask(self._bot, self.name, player, match.view(player), moves, random)])]
        if self._bot.name == "random" or len(moves) == 1:
            return [Advice(random.choice(moves))]
        with _SEARCHING:
            searcher, state = self._simulated(match)
            opinions = self._bot.player(searcher, seat - 1).consider(state, random)
            return [Advice(searcher.codebook.text(code), effort, prospects) for code, effort, prospects in opinions]

    def _simulated(self, match: Match) -> tuple[Simulator, State]:
        graph = match.game.graph
        edits = [at for at, moment in enumerate(match.history) if moment.edit is not None]
        if edits:
            # No steps lead to an edited position, so the game is taken to begin there.
            if self._notify and not self._warned:
                known = ", and know what was hidden at the edit" if hides_steps(graph) else ""
                self._notify(f"After an edit, bots search with the interpreter, which makes them weaker{known}.")
                self._warned = True
            resumed = InterpreterSimulator(graph, origin=match.history[edits[-1]].position)
            later = (step for moment in match.history[edits[-1] + 1 :] for step in moment.entry.steps)
            return resumed, resumed.replay(later)
        if not (kept := _kept(graph)):
            kept.append(simulator(graph, notify=self._notify))
        return kept[0], kept[0].replay(match.steps)


@lru_cache(maxsize=4)
def _kept(graph: Graph) -> list[Simulator]:
    """Holds the game's simulator, once there is one."""
    return []


def choose(match: Match, bot: str | Bot = "mcts", seed: int | None = None) -> str:
    """The move that a bot would play for the player who is asked. The match is not changed.

    `bot` is "random", "greedy", "mcts", "mcts:500", "my_bot.py:Bot", "package.module:Bot", or a `Bot` itself. The same
    position and seed give the same move; the seed is the match's unless one is given.
    """
    return Seat(bot).choose(match, seed)
