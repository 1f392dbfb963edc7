"""Whole games between bots, on a simulator."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from rulewright.bots.agent import generator
from rulewright.bots.lines import RulesFailed
from rulewright.bots.referee import Referee, wording_errors
from rulewright.bots.registry import BotSpec
from rulewright.bots.trials import TrialDesign, Trials
from rulewright.diagnostics import PlayError
from rulewright.runtime.model import OVER, STEP_LIMIT, Floats, GaveUp
from rulewright.runtime.simulator import Codebook, GameRecord, Kernels, Simulator, Status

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
    opening: int = 0,
) -> GameRecord:
    """The game of this seed, with a bot for each seat and at most `limit` decisions. It may raise `BotError`.

    Each built-in bot makes its first `opening` choices at random.
    """
    if all_random(lineup) and design is None:
        return simulator.record(seed, STEP_LIMIT if limit is None else limit)
    limit = MAX_DECISIONS if limit is None else limit
    try:
        return Contest(simulator, lineup, int(seed), design, opening).play(limit)
    except GaveUp:
        return Contest(simulator.interpreter, lineup, int(seed), design, opening).play(limit)
    except PlayError as error:  # A bot has met it in training.
        return simulator.interpreter.failed_game(error)


@lru_cache(maxsize=4)
def _kernels_of(simulator: Simulator) -> Kernels:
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
        self,
        simulator: Simulator,
        lineup: Sequence[BotSpec],
        seed: int,
        design: TrialDesign | None = None,
        opening: int = 0,
    ) -> None:
        self._simulator, self._kernels, self._lineup = simulator, _kernels_of(simulator), lineup
        self._kernels.clear()
        self._outsiders = {
            seat: (agent, generator("bot", seed, seat))
            for seat, bot in enumerate(lineup)
            if (agent := bot.user_agent())
        }
        agents = [
            None if seat in self._outsiders else bot.agent(simulator, self._kernels) for seat, bot in enumerate(lineup)
        ]
        self.referee = self._kernels.new(Referee, self._kernels.model, agents, seed % 2**63)
        self.referee.name_streams(_stream_names(simulator.codebook))
        self.referee.opening = opening
        if design:
            self._kernels.lend(design.subjects, design.rates, design.roles)
            lists = cast(tuple[list[int], Floats, list[int], int], design)  # To a kernel, an array is a list.
            self.referee.trials = self._kernels.new(Trials, *lists, simulator.graph.players, ~seed % 2**63)

    def play(self, limit: int) -> GameRecord:
        """Plays to the end, or for so many decisions. Raises `GaveUp` where native code cannot."""
        record, trials = self._play(limit), self.referee.trials
        record = record._replace(blind_moves=self.referee.blind_moves)
        return record._replace(trials=trials.log) if trials else record

    def _play(self, limit: int) -> GameRecord:
        try:
            with wording_errors(self.referee, self._simulator, self._kernels, self._lineup):
                return self._run(limit)
        except PlayError as error:
            return self._simulator.interpreter.failed_game(error)
        finally:
            self._kernels.count_work()

    def _run(self, limit: int) -> GameRecord:
        referee, state = self.referee, self.referee.state
        if referee.run(limit):
            self._ask_outsiders(limit)
        steps = self._kernels.codes(referee.steps)
        if state.asked != OVER:
            return GameRecord(Status.UNFINISHED, steps)
        if (measures := state.measures()) is None:
            raise RulesFailed
        return GameRecord(Status.FINISHED, steps, None, state.results(), measures)

    def _ask_outsiders(self, limit: int) -> None:
        """Plays on from a decision of a user's bot, with one call of the referee for each such decision."""
        referee, is_asked = self.referee, True
        latest, answer = self._kernels.points_of(referee.state, lambda: referee.steps), referee.answer
        while is_asked:
            point = latest()
            agent, random = self._outsiders[(point.seat or 0) - 1]
            is_asked = answer(point.moves().index(agent.choose(point, random)), limit)
