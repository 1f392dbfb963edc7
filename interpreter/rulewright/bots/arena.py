"""Whole games between bots, on a simulator."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rulewright.bots.agent import generator
from rulewright.bots.referee import Referee, ViewFailed, view_error
from rulewright.bots.registry import BotSpec
from rulewright.bots.trials import TrialDesign, Trials
from rulewright.diagnostics import PlayError
from rulewright.runtime.model import FAILED, GaveUp
from rulewright.runtime.simulator import (
    OVER,
    STEP_LIMIT,
    Codebook,
    KernelRuntime,
    Record,
    Simulator,
    Status,
    failed_game,
    final_row,
)

MAX_DECISIONS = 10_000
"""Bots that think can shuffle to and fro for ever, and each of their decisions is dear."""


def all_random(lineup: Sequence[BotSpec]) -> bool:
    """Whether `Simulator.games` plays these bots' games, many at a time and with no Python."""
    return all(bot.name == "random" for bot in lineup)


def play(
    simulator: Simulator,
    lineup: Sequence[BotSpec],
    seed: int,
    limit: int | None = None,
    design: TrialDesign | None = None,
) -> Record:
    """The game of this seed, with a bot for each seat and at most `limit` decisions. It may raise `BotError`."""
    if all_random(lineup) and design is None:
        return simulator.record(seed, STEP_LIMIT if limit is None else limit)
    limit = MAX_DECISIONS if limit is None else limit
    try:
        return Contest(simulator, lineup, int(seed), design).play(limit)
    except GaveUp:
        return Contest(simulator.interpreter, lineup, int(seed), design).play(limit)


@lru_cache(maxsize=4)
def _kernels_of(simulator: Simulator) -> KernelRuntime:
    return simulator.kernels()


@lru_cache(maxsize=64)
def _stream_names(codebook: Codebook) -> list[int]:
    """A number for each site that it keeps in other versions of the game: by its routine and its place there."""
    seen = Counter[tuple[str, bool]]()
    names = []
    for site in codebook.sites:
        seen[line := (site.routine.name, site.action is None)] += 1
        names.append(-1 - zlib.crc32(ascii((line, seen[line])).encode()))
    return names


class Contest:
    """One game between bots. It lasts until the simulator's next, which takes over its memory."""

    def __init__(
        self, simulator: Simulator, lineup: Sequence[BotSpec], seed: int, design: TrialDesign | None = None
    ) -> None:
        self._simulator, self._kernels = simulator, _kernels_of(simulator)
        self._kernels.clear()
        self._outsiders = {
            seat: (agent, generator("bot", seed, seat))
            for seat, bot in enumerate(lineup)
            if (agent := bot.python_agent(simulator))
        }
        agents = [
            None if seat in self._outsiders else bot.agent(simulator, self._kernels) for seat, bot in enumerate(lineup)
        ]
        self.referee = self._kernels.new(Referee, self._kernels.model, agents, seed % 2**63)
        self.referee.name_streams(_stream_names(simulator.codebook))
        if design:
            rates = list(design.rates)
            self.referee.trials = self._kernels.new(Trials, self._kernels.model, rates, design.patience, ~seed % 2**63)

    def play(self, limit: int) -> Record:
        """Plays to the end, or for so many decisions. Raises `GaveUp` where native code cannot."""
        record, trials = self._play(limit), self.referee.trials
        record = record._replace(blind_moves=self.referee.blind_moves)
        return record._replace(trials=trials.log) if trials else record

    def _play(self, limit: int) -> Record:
        simulator, kernels, referee = self._simulator, self._kernels, self.referee
        try:
            while True:
                referee.run(limit)
                seat, steps = referee.state.asked, kernels.codes(referee.steps)
                if seat == FAILED:
                    simulator.interpreter.after(simulator.interpreter.start(), steps)
                    raise AssertionError("the executors disagree on whether the rules fail")
                state = kernels.state(referee.state, steps)
                if seat == OVER:
                    return Record(Status.FINISHED, steps, None, final_row(simulator, state))
                if seat not in self._outsiders or referee.decisions >= limit:
                    return Record(Status.UNFINISHED, steps, None)
                agent, random = self._outsiders[seat]
                referee.play(kernels.step(agent.rank_moves(state, random)[0].move))
        except ViewFailed:
            return failed_game(simulator, view_error(simulator, kernels.codes(referee.steps)))
        except PlayError as error:
            return failed_game(simulator, error)
        finally:
            kernels.count_work()
