"""The strongest bot that can play a game at once, which is the one that people get unless they name another."""

from contextlib import suppress
from functools import lru_cache

from rulewright.bots.arena import Contest
from rulewright.bots.learning import training
from rulewright.bots.registry import DEFAULT_BOT, MOVE_SECONDS, BotSpec
from rulewright.diagnostics import PlayError
from rulewright.graph.game import Graph
from rulewright.runtime.model import GaveUp
from rulewright.runtime.simulator import simulator
from rulewright.runtime.work import SECOND, OutOfWork

LEARNED = BotSpec("learned")
_PROBE_ITERATIONS, _PROBE_DECISIONS = 32, 60
_MAX_ITERATIONS = 50_000


def strongest(graph: Graph) -> BotSpec:
    """`learned` if it is trained, searching for about as long as `mcts` does; else that."""
    return _searching(graph) if training.is_ready(graph) else BotSpec(DEFAULT_BOT)


def how_to_get_stronger(graph: Graph, asking: str) -> str:
    """A sentence on the next bot up. `asking` tells how to ask for one, with `{}` for its name."""
    bot = strongest(graph)
    if not bot.learns:
        return f"For a stronger bot, {asking.format(LEARNED)}; it trains once, for about a minute."
    longer = BotSpec(bot.name, 10 * (bot.iterations or 10))
    return f"For a stronger bot, give it a longer search: {asking.format(longer)}."


@lru_cache(maxsize=8)
def _searching(graph: Graph) -> BotSpec:
    """The budget follows from the counted work of a game's start, so it is the same on every machine."""
    games = simulator(graph)
    with suppress(GaveUp, PlayError):
        contest, before = (
            Contest(games, [BotSpec(LEARNED.name, _PROBE_ITERATIONS)] * graph.players, 0),
            games.work.spent,
        )
        games.work.allow(MOVE_SECONDS * SECOND)
        with suppress(OutOfWork):
            contest.play(_PROBE_DECISIONS)
        each = max(games.work.spent - before, 1) / max(contest.referee.decisions, 1) / _PROBE_ITERATIONS
        if (iterations := int(float(f"{min(MOVE_SECONDS * SECOND / each, _MAX_ITERATIONS):.1g}"))) > _PROBE_ITERATIONS:
            return BotSpec(LEARNED.name, iterations)
    return LEARNED
