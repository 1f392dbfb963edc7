"""The built-in bots, each declared once, and the names by which any bot is asked for."""

import re
from collections.abc import Callable
from contextlib import suppress

from attrs import frozen

from rulewright.bots import plugins
from rulewright.bots.agent import Agent, RandomAgent
from rulewright.bots.learning import training
from rulewright.bots.lines import Guide
from rulewright.bots.profile import TRUNCATED_DECISIONS, profile_of
from rulewright.bots.search.evaluator import SearchSettings
from rulewright.bots.search.greedy import GreedyAgent, sequels_of
from rulewright.bots.search.mcts import TREE_BYTES, MctsAgent
from rulewright.bots.search.rollouts import RolloutEvaluator
from rulewright.bots.sides import Sides, side_settings
from rulewright.diagnostics import PlayError, did_you_mean, series, wrong_call
from rulewright.graph.game import Graph
from rulewright.graph.traits import hides_steps
from rulewright.runtime.simulator import Kernels, Simulator
from rulewright.runtime.work import Nanoseconds

MAX_ITERATIONS = 1_000_000

MOVE_SECONDS = 0.2
"""How long a bot searches, on a nominal core, if it is given no budget."""
_MIN_ITERATIONS = 100


def default_iterations(simulator: Simulator) -> int:
    """About a fifth of a second's worth of search on a nominal core, in round figures."""
    tree = Nanoseconds.HIDDEN_ITERATION if hides_steps(simulator.graph) else Nanoseconds.ITERATION
    iterations = MOVE_SECONDS * 1e9 / (profile_of(simulator).rollout_nanoseconds + tree)
    return max(_MIN_ITERATIONS, int(float(f"{iterations:.2g}")))


def _guide(graph: Graph, bot: "BotSpec") -> Guide:
    bot.check(graph)
    number = [None, *graph.named_guides].index(bot.guide)
    return Guide(number, len(graph.guides[number]))


def _random(simulator: Simulator, kernels: Kernels, bot: "BotSpec") -> Agent:
    return kernels.new(RandomAgent)


def _greedy(simulator: Simulator, kernels: Kernels, bot: "BotSpec") -> Agent:
    sides = kernels.new(Sides, *side_settings(simulator.graph))
    return kernels.new(GreedyAgent, kernels.model, sides, _guide(simulator.graph, bot), sequels_of(simulator.codebook))


def _mcts(simulator: Simulator, kernels: Kernels, bot: "BotSpec") -> Agent:
    model, sides = kernels.model, kernels.new(Sides, *side_settings(simulator.graph))
    horizon = TRUNCATED_DECISIONS if bot.guide else profile_of(simulator).horizon  # Else the guide would have no say.
    guide, iterations = _guide(simulator.graph, bot), bot.iterations or default_iterations(simulator)
    evaluator = kernels.new(RolloutEvaluator, model, sides, guide, horizon, horizon == TRUNCATED_DECISIONS)
    return kernels.new(MctsAgent, SearchSettings(model, evaluator, iterations, TREE_BYTES), sides)


def _learned(simulator: Simulator, kernels: Kernels, bot: "BotSpec") -> Agent:
    trained = training.model_of(simulator.graph)
    agent = trained.agent(kernels, simulator.graph)
    if bot.iterations:
        evaluator = trained.evaluator(kernels, simulator.graph, agent)
        settings = SearchSettings(kernels.model, evaluator, bot.iterations, TREE_BYTES)
        agent.search = kernels.new(MctsAgent, settings, kernels.new(Sides, *side_settings(simulator.graph)))
    return agent


@frozen
class BuiltInBot:
    """A bot that comes with rulewright."""

    make: Callable[[Simulator, Kernels, "BotSpec"], Agent]
    looks_ahead: bool = True
    takes_budget: bool = False
    takes_guide: bool = False
    learns: bool = False


BOTS = {
    "random": BuiltInBot(_random, looks_ahead=False),
    "greedy": BuiltInBot(_greedy, takes_guide=True),
    "mcts": BuiltInBot(_mcts, takes_budget=True, takes_guide=True),
    "learned": BuiltInBot(_learned, takes_budget=True, learns=True),
}
DEFAULT_BOT = "mcts"
EXAMPLE_NAMES = [*BOTS, *(f"{name}:500" for name, bot in BOTS.items() if bot.takes_budget)]


@frozen
class BotSpec:
    """A checked name of a bot, which can be sent to another process. Make one with `parse_bot`."""

    name: str
    iterations: int | None = None
    guide: str | None = None

    def __str__(self) -> str:
        return self.name + f":{self.iterations}" * bool(self.iterations) + f"@{self.guide}" * bool(self.guide)

    def check(self, graph: Graph) -> None:
        """Refuses a guide that the game lacks."""
        if self.guide is not None and self.guide not in graph.named_guides:
            known = (
                f"it has {series(graph.named_guides)}"
                if graph.named_guides
                else f"declare it as `guide {self.guide} p by ...`"
            )
            raise wrong_call(
                f"{graph.title} has no guide `{self.guide}`", did_you_mean(self.guide, graph.named_guides) or known
            )

    @property
    def looks_ahead(self) -> bool:
        return self.name in BOTS and BOTS[self.name].looks_ahead

    @property
    def learns(self) -> bool:
        return self.name in BOTS and BOTS[self.name].learns

    def prepare(self, graph: Graph, notify: Callable[[str], None] | None = None) -> None:
        """Trains a bot that learns, unless that has been done. Without this, its first game would do it silently.

        If the rules fail in training, that error is raised for each of the bot's games instead.
        """
        if self.learns:
            with suppress(PlayError):
                training.model_of(graph, notify)

    def agent(self, simulator: Simulator, kernels: Kernels) -> Agent:
        """A new built-in bot, for one seat of one game."""
        return BOTS[self.name].make(simulator, kernels, self)

    def user_agent(self) -> plugins.UserAgent | None:
        """A new bot of a user's, for one seat of one game; None for one that is built in."""
        return None if self.name in BOTS else plugins.UserAgent(plugins.new_bot(self.name), self.name)


def built_in_bot(text: str) -> BotSpec | None:
    """The built-in bot that a text names, with a sound budget if it has one. This never runs a user's code."""
    text, at, guide = (part.strip() for part in text.partition("@"))
    name, colon, budget = (part.strip() for part in text.partition(":"))
    if name not in BOTS or (at and not (BOTS[name].takes_guide and guide.isidentifier())):
        return None
    if not colon:
        return BotSpec(name, None, guide or None)
    sound = BOTS[name].takes_budget and re.fullmatch("[0-9]{1,9}", budget) and 1 <= int(budget) <= MAX_ITERATIONS
    return BotSpec(name, int(budget), guide or None) if sound else None


def parse_bot(text: str) -> BotSpec:
    """The bot that a text names. A user's own is imported, so give no name that comes from a file or a page."""
    if bot := built_in_bot(text):
        return bot
    if "@" in text and (bot := built_in_bot(text.partition("@")[0])):
        problem = f"`{text}` does not name a guide" if BOTS[bot.name].takes_guide else f"`{bot.name}` takes no guide"
        raise wrong_call(problem, "write it as in `greedy@rush` or `mcts:200@rush`")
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
