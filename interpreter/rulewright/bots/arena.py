"""Whole games between bots, on a simulator."""

from collections import deque
from collections.abc import Iterator, Sequence

from rulewright.bots.agent import generator
from rulewright.bots.registry import BotSpec
from rulewright.diagnostics import PlayError
from rulewright.runtime.simulator import CHANCE, OVER, STEP_LIMIT, Record, Simulator, State, Status, failed_game

MAX_DECISIONS = 10_000
"""Bots that think can shuffle to and fro for ever, and each of their decisions is dear."""


def all_random(lineup: Sequence[BotSpec]) -> bool:
    """Whether `Simulator.games` plays these bots' games, many at a time and with no Python."""
    return all(bot.name == "random" for bot in lineup)


def play(simulator: Simulator, lineup: Sequence[BotSpec], seed: int, limit: int | None = None) -> Record:
    """The game of this seed, with a bot for each seat and at most `limit` decisions. It may raise `BotError`."""
    if all_random(lineup):
        return simulator.record(seed, STEP_LIMIT if limit is None else limit)
    try:
        (last,) = deque(states(simulator, lineup, int(seed), MAX_DECISIONS if limit is None else limit), maxlen=1)
    except PlayError as error:
        return failed_game(simulator, error)
    return Record(Status.FINISHED if last.asked == OVER else Status.UNFINISHED, simulator.steps(last), None)


def states(simulator: Simulator, lineup: Sequence[BotSpec], seed: int, limit: int) -> Iterator[State]:
    """The state at each decision of a game between bots, and the one where it stops."""
    chance = generator("chance", seed)
    generators = [generator("bot", seed, seat) for seat in range(len(lineup))]
    yield (state := simulator.after(simulator.start(), (), chance.getrandbits(64)))
    agents = [bot.agent(simulator) for bot in lineup]
    for _ in range(limit):
        if (seat := state.asked) in (OVER, CHANCE):
            break
        move = agents[seat].rank_moves(state, generators[seat])[0].move
        yield (state := simulator.after(state, (move,), chance.getrandbits(64)))
