"""Whole games between bots, on a simulator."""

from collections.abc import Sequence

from rulewright.bots.player import generator
from rulewright.bots.registry import BotName
from rulewright.diagnostics import Error, PlayError
from rulewright.runtime.simulator import CHANCE, OVER, STEP_LIMIT, Code, Record, Simulator, State, Status

DECISION_LIMIT = 10_000
"""Bots that think can shuffle to and fro for ever, and each of their decisions is dear."""


def all_random(lineup: Sequence[BotName]) -> bool:
    """Whether `Simulator.games` plays these bots' games, many at a time and with no Python."""
    return all(bot.name == "random" for bot in lineup)


def play(simulator: Simulator, lineup: Sequence[BotName], seed: int, limit: int | None = None) -> Record:
    """The game of this seed, with a bot for each seat and at most `limit` decisions. It may raise `BotError`."""
    if all_random(lineup):
        return simulator.record(seed, STEP_LIMIT if limit is None else limit)
    seed = int(seed)
    chance = generator("chance", seed)
    generators = [generator("bot", seed, seat) for seat in range(len(lineup))]
    try:
        state = simulator.after(simulator.start(), (), chance.getrandbits(64))
        players = [bot.player(simulator, seat) for seat, bot in enumerate(lineup)]
        for _ in range(DECISION_LIMIT if limit is None else limit):
            if (seat := state.asked) in (OVER, CHANCE):
                break
            move = players[seat].consider(state, generators[seat])[0].code
            state = simulator.after(state, (move,), chance.getrandbits(64))
    except PlayError as error:
        return Record(Status.ERROR, _codes(simulator, error.moves), error)
    return Record(Status.FINISHED if state.asked == OVER else Status.UNFINISHED, simulator.steps(state), None)


def _codes(simulator: Simulator, steps: Sequence[str]) -> list[Code]:
    """The steps that led to an error."""
    codes: list[Code] = []
    try:
        state: State = simulator.start()
        for text in steps:
            codes.append(simulator.code(state, text))
            state = simulator.after(state, codes[-1:])
    except Error:
        pass  # The last step is the one that fails.
    return codes
