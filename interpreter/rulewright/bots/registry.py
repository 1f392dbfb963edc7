"""The built-in bots, each declared once, and the names by which any bot is asked for."""

import re
from collections.abc import Callable

from attrs import frozen

from rulewright.bots import plugins
from rulewright.bots.agent import Agent, PythonAgent, RandomAgent
from rulewright.bots.greedy import GreedyAgent
from rulewright.bots.legacy import builtin as legacy
from rulewright.bots.mcts import TREE_BYTES, MctsAgent
from rulewright.bots.profile import profile_of
from rulewright.bots.rollouts import RolloutEvaluator
from rulewright.diagnostics import did_you_mean, series, wrong_call
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import KernelRuntime, Simulator

MAX_ITERATIONS = 1_000_000


_DEFAULT_NANOSECONDS = 2e8
_MIN_ITERATIONS = 100
_TREE_NANOSECONDS = 300


def default_iterations(simulator: Simulator) -> int:
    """About a fifth of a second's worth of search on a nominal core, in round figures."""
    iterations = _DEFAULT_NANOSECONDS / (profile_of(simulator).rollout_nanoseconds + _TREE_NANOSECONDS)
    return max(_MIN_ITERATIONS, int(float(f"{iterations:.2g}")))


def _random(simulator: Simulator, kernels: KernelRuntime, iterations: int | None) -> Agent:
    return kernels.new(RandomAgent)


def _greedy(simulator: Simulator, kernels: KernelRuntime, iterations: int | None) -> Agent:
    return kernels.new(GreedyAgent, kernels.model, profile_of(simulator).sides(kernels))


def _mcts(simulator: Simulator, kernels: KernelRuntime, iterations: int | None) -> Agent:
    model, profile = kernels.model, profile_of(simulator)
    sides = profile.sides(kernels)
    evaluator = kernels.new(RolloutEvaluator, model, sides, profile.horizon, profile.truncates)
    return kernels.new(MctsAgent, model, sides, evaluator, iterations or default_iterations(simulator), TREE_BYTES)


@frozen
class BuiltInBot:
    """A bot that comes with rulewright. `make` is given the budget in its name, if there is one."""

    make: Callable[[Simulator, KernelRuntime, int | None], Agent]
    looks_ahead: bool = True
    takes_budget: bool = False


BOTS = {
    "random": BuiltInBot(_random, looks_ahead=False),
    "greedy": BuiltInBot(_greedy),
    "mcts": BuiltInBot(_mcts, takes_budget=True),
}
DEFAULT_BOT = "mcts"
EXAMPLE_NAMES = [*BOTS, *(f"{name}:500" for name, bot in BOTS.items() if bot.takes_budget)]


@frozen
class BotSpec:
    """A checked name of a bot, which can be sent to another process. Make one with `parse_bot`."""

    name: str
    iterations: int | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.iterations}" if self.iterations else self.name

    @property
    def looks_ahead(self) -> bool:
        return self.name in BOTS and BOTS[self.name].looks_ahead

    def agent(self, simulator: Simulator, kernels: KernelRuntime) -> Agent:
        """A new built-in bot, for one seat of one game."""
        return BOTS[self.name].make(simulator, kernels, self.iterations)

    def python_agent(self, simulator: Simulator) -> PythonAgent | None:
        """A new bot of a user's, for one seat of one game; None for one that is built in."""
        if self.name not in BOTS:
            return plugins.UserAgent(plugins.new_bot(self.name), self.name, simulator)
        if self.looks_ahead and hides_steps(simulator.graph):
            return (
                legacy.MctsAgent(simulator, self.iterations) if self.name == "mcts" else legacy.GreedyAgent(simulator)
            )
        return None


def built_in_bot(text: str) -> BotSpec | None:
    """The built-in bot that a text names, with a sound budget if it has one. This never runs a user's code."""
    name, colon, budget = (part.strip() for part in text.partition(":"))
    if name not in BOTS:
        return None
    if not colon:
        return BotSpec(name)
    sound = BOTS[name].takes_budget and re.fullmatch("[0-9]{1,9}", budget) and 1 <= int(budget) <= MAX_ITERATIONS
    return BotSpec(name, int(budget)) if sound else None


def parse_bot(text: str) -> BotSpec:
    """The bot that a text names. A user's own is imported, so give no name that comes from a file or a page."""
    if bot := built_in_bot(text):
        return bot
    name, _, rest = (part.strip() for part in text.rpartition(":"))
    if name in BOTS and BOTS[name].takes_budget:
        message = f"the budget in `{text}` must be a number of iterations, from 1 to {MAX_ITERATIONS:,}"
        raise wrong_call(message, f"write it as in `{name}:500`")
    if name in BOTS:
        raise wrong_call(f"`{name}` takes no budget", f"write `{name}`, or `{DEFAULT_BOT}:500` for a bot that searches")
    if name and rest.isidentifier():
        plugins.bot_class(f"{name}:{rest}")
        return BotSpec(f"{name}:{rest}")
    if text.strip().lower().endswith(".py"):
        raise wrong_call(f"`{text}` does not say which class is the bot", f"write it as in `{text.strip()}:Bot`")
    choices = f"the bots are {series([*EXAMPLE_NAMES, 'your own'])}, such as my_bot.py:Bot"
    raise wrong_call(f"there is no bot `{text}`", did_you_mean(name or rest, BOTS) or choices)
