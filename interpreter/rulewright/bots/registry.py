"""From a bot's name to something that can take a seat."""

from __future__ import annotations

import re

from attrs import frozen

from rulewright.bots import plugins
from rulewright.bots.builtin import Greedy, Mcts, RandomBot
from rulewright.bots.player import Player
from rulewright.diagnostics import did_you_mean, wrong_call
from rulewright.runtime.simulator import Simulator

BUILT_IN = ("random", "greedy", "mcts")
MAX_ITERATIONS = 1_000_000


@frozen
class BotName:
    """A checked name, which can be sent to another process. Make one with `bot_named`."""

    name: str
    iterations: int | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.iterations}" if self.iterations else self.name

    @property
    def built_in(self) -> bool:
        return self.name in BUILT_IN

    def player(self, simulator: Simulator, seat: int) -> Player:
        if not self.built_in:
            return plugins.Guest(self.name, simulator, seat)
        if self.name == "mcts":
            return Mcts(simulator, self.iterations)
        return Greedy(simulator) if self.name == "greedy" else RandomBot(simulator)


def bot_named(text: str) -> BotName:
    """Checks a name. A user's own bot is imported, so its code runs: give no name that comes from a file or a page."""
    name, colon, rest = (part.strip() for part in text.rpartition(":" if ":" in text else "\0"))
    if not colon and rest in BUILT_IN:
        return BotName(rest)
    if name == "mcts":
        if not re.fullmatch("[0-9]{1,9}", rest) or not 1 <= int(rest) <= MAX_ITERATIONS:
            message = f"the budget in `{text}` must be a number of iterations, from 1 to {MAX_ITERATIONS:,}"
            raise wrong_call(message, "write it as in `mcts:500`")
        return BotName(name, int(rest))
    if name in BUILT_IN:
        raise wrong_call(f"`{name}` takes no budget", f"write `{name}`, or `mcts:500` for a bot that searches")
    if name and rest.isidentifier():
        plugins.bot_class(f"{name}:{rest}")
        return BotName(f"{name}:{rest}")
    if text.strip().lower().endswith(".py"):
        raise wrong_call(f"`{text}` does not say which class is the bot", f"write it as in `{text.strip()}:Bot`")
    choices = "the bots are random, greedy, mcts, mcts:500 and your own, such as my_bot.py:Bot"
    raise wrong_call(f"there is no bot `{text}`", did_you_mean(name or rest, BUILT_IN) or choices)
