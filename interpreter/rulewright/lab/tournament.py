"""Which bots play a game best for their cost: a short round robin at equal counted work.

Its seeds are fixed and its work is counted, so the standings are the same on every machine.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from attrs import frozen

from rulewright.bots import arena
from rulewright.bots.registry import BOTS, BotSpec
from rulewright.bots.sides import Sides, side_settings
from rulewright.bots.strongest import LEARNED
from rulewright.diagnostics import counted, series
from rulewright.graph.traits import cooperative
from rulewright.lab.budget import GREEDY, RANDOM, Cost, mean_seconds
from rulewright.runtime.model import Result
from rulewright.runtime.simulator import GameRecord
from rulewright.runtime.work import SECOND, OutOfWork

SECONDS = 10.0
"""The most that a tournament takes, on a nominal core."""

ITERATIONS = (1_000, 500, 300, 200, 100, 50, 30, 20, 10)
_MAX_GAME_SECONDS = 0.2
"""Dearer bots could not play enough games to be told apart."""
_MAX_TRAINED = 4
_SURE, _LIKELY = 2.4, 1.0
"""In standard errors. Six rounds won in a row are sure."""


@frozen
class Pairing:
    """One bot's results against another. A round is two games on one seed, with the seats exchanged.

    It gives from 0 to 1 points: the bot's share of the wins, or where all play together, whether it did better.
    """

    opponent: BotSpec
    points: tuple[float, ...]

    @property
    def games(self) -> int:
        return 2 * len(self.points)

    @property
    def share(self) -> float:
        return fmean(self.points or [0.5])

    @property
    def lead(self) -> float:
        """How many standard errors the bot is ahead, if the two were really equal."""
        spread = math.sqrt(math.fsum((each - 0.5) * (each - 0.5) for each in self.points))
        return (self.share - 0.5) * len(self.points) / spread if spread else 0.0

    @property
    def is_ahead(self) -> bool:
        """Whether the bot surely is."""
        return self.lead >= _SURE


@frozen
class Entrant:
    """A bot with its results, and the nominal `seconds` of a game in which it has every seat."""

    bot: BotSpec
    seconds: float
    pairings: tuple[Pairing, ...]

    def against(self, opponent: BotSpec) -> Pairing:
        return next((each for each in self.pairings if each.opponent == opponent), Pairing(opponent, ()))

    @property
    def competent(self) -> bool:
        """Whether it surely beats `random`."""
        return self.against(RANDOM).is_ahead


class Failure(NamedTuple):
    """A game of a tournament in which the rules failed, with the position of its version."""

    version: int
    record: GameRecord


@frozen
class Standings:
    """The entrants of a tournament, the best first, and the first of its games that failed."""

    entrants: tuple[Entrant, ...]
    failure: Failure | None = None

    @property
    def winner(self) -> BotSpec:
        return self.entrants[0].bot

    def panel(self, count: int = 2, quick: float = math.inf) -> list[BotSpec]:
        """The best bot whose games are `quick` enough, and then the same of each other family that is competent.

        `learned` counts as quick, as no bot does more with its time. Where not even the winner surely beats `random`,
        skill counts for little, and any bot that tries will do.
        """
        fit = (each.bot for each in self.entrants if each.competent and (each.seconds <= quick or each.bot == LEARNED))
        first = self.winner if self.entrants[0].seconds <= quick else next(fit, self.winner)
        best = {first.name: first}
        for entrant in sorted(
            self.entrants, key=lambda each: 0 if each.bot == LEARNED else max(each.seconds - quick, 0)
        ):
            if entrant.competent or (entrant.bot != RANDOM and not self.entrants[0].competent):
                best.setdefault(entrant.bot.name, entrant.bot)
        return list(best.values())[:count]

    def __str__(self) -> str:
        results = [
            f"{each.share:.0%} against {each.opponent} ({counted(each.games, 'game')})"
            for other in self.entrants
            if (each := self.entrants[0].against(other.bot)).games
        ]
        if not results:
            return f"The bot is {self.winner}, as the game is too slow for a tournament."
        return f"The bot {self.winner} was chosen in a short tournament, scoring {series(results)}."


def tournament(costs: Sequence[Cost], game_seconds: float, seconds: float = SECONDS, learns: bool = False) -> Standings:
    """Ranks the bots that can play a game of these versions in `game_seconds` on average, and `greedy` in any case.

    The versions take turns, and the whole takes at most `seconds`. Both are of a nominal core.
    If it `learns`, it first trains `learned` for each version, unless there are many or the interpreter plays.
    """
    if any(cost.has_slow_games for cost in costs):
        return Standings((Entrant(RANDOM, mean_seconds(costs, RANDOM), ()),))
    learns = learns and len(costs) <= _MAX_TRAINED and all(cost.simulator.engine == "native" for cost in costs)
    prices = {bot: mean_seconds(costs, bot) for bot in _affordable(costs, min(game_seconds, _MAX_GAME_SECONDS), learns)}
    pairings: dict[BotSpec, list[Pairing]] = {bot: [] for bot in prices}
    # The cheapest first, as they leave most of their time to the rest.
    schedule = sorted(combinations(prices, 2), key=lambda pair: prices[pair[0]] + prices[pair[1]])
    rounds = Rounds(costs)
    for at, (bot, opponent) in enumerate(schedule):
        pairings[bot].append(
            own := rounds.play(bot, opponent, (seconds - rounds.seconds) * 2 / (len(schedule) - at + 1))
        )
        pairings[opponent].append(Pairing(bot, tuple(1 - each for each in own.points)))
    entrants = [Entrant(bot, price, tuple(pairings[bot])) for bot, price in prices.items()]
    return Standings(tuple(sorted(entrants, key=_standing, reverse=True)), rounds.failure)


def _affordable(costs: Sequence[Cost], seconds: float, learns: bool) -> list[BotSpec]:
    """`random`, `greedy`, `learned` unless it is far dearer, and each search with the most iterations that fit."""
    bots = [RANDOM, GREEDY]
    for name, bot in BOTS.items():
        if bot.learns and not learns:
            continue
        if bot.learns and mean_seconds(costs, BotSpec(name)) <= max(seconds, 3 * mean_seconds(costs, GREEDY)):
            bots.append(BotSpec(name))
        if bot.takes_budget:
            searches = [BotSpec(name, iterations) for iterations in ITERATIONS]
            bots += [each for each in searches if mean_seconds(costs, each) <= seconds][:1]
    return bots


def _standing(entrant: Entrant) -> tuple[int, int, float]:
    """First come those that beat `greedy` itself, so that no chain of lucky results can put a weaker bot above it."""
    lead = entrant.against(GREEDY).lead
    if entrant.bot == RANDOM:
        tier = 3 if lead >= _SURE else 0
    else:
        tier = 2 if entrant.bot == GREEDY else 3 if lead >= _LIKELY else 1
    won = sum(_has_won(entrant.bot, each) for each in entrant.pairings)
    return tier, won, math.fsum(each.share for each in entrant.pairings)


def _has_won(bot: BotSpec, pairing: Pairing) -> bool:
    """A search sees traps that the same bot without one cannot, so there it has the benefit of the doubt."""
    if pairing.opponent.name != bot.name:
        return pairing.share > 0.5
    return pairing.lead > -_SURE if bot.iterations else pairing.lead >= _SURE


class Rounds:
    """Plays rounds of each version in turn. It keeps the first `failure`, and counts its nominal `seconds`."""

    def __init__(self, costs: Sequence[Cost], opening: int = 0) -> None:
        self._costs, self._opening, self.seconds = costs, opening, 0.0
        self.failure: Failure | None = None

    def play(self, bot: BotSpec, opponent: BotSpec, seconds: float, rounds: tuple[int, int] = (0, 100)) -> Pairing:
        """Plays from the fewest `rounds` to the most, until one bot is surely ahead or the time is used up."""
        pairing, end, (fewest, most) = Pairing(opponent, ()), self.seconds + seconds, rounds
        while (done := len(pairing.points)) < most and self.seconds < end:
            if done >= fewest and abs(pairing.lead) >= _SURE:
                break
            cost = self._costs[version := done % len(self._costs)]
            work, before = cost.simulator.work, cost.simulator.work.spent
            work.allow((end - self.seconds) * SECOND)
            try:
                with suppress(OutOfWork):
                    pairing = Pairing(opponent, (*pairing.points, self._round(version, bot, opponent, done)))
            finally:
                work.limit = math.inf
            self.seconds += (work.spent - before) / SECOND
            self.seconds += cost.seconds([bot]) * (bot.name not in BOTS)  # A user's bot does not count its work.
        return pairing

    def _round(self, version: int, bot: BotSpec, opponent: BotSpec, seed: int) -> float:
        graph = self._costs[version].simulator.graph
        if cooperative(graph):
            own, other = (_outcome(self._results(version, [each] * graph.players, seed)) for each in (bot, opponent))
            return 0.5 if own == other else float(own > other)
        points, sides = 0.0, Sides(*side_settings(graph))
        for parity in (0, 1):
            results = self._results(version, [bot if side % 2 == parity else opponent for side in sides.side], seed)
            points += math.fsum(sides.shares(list(results))[parity : sides.count : 2]) if results else 0.5
        return points / 2

    def _results(self, version: int, lineup: Sequence[BotSpec], seed: int) -> Sequence[Result]:
        cost = self._costs[version]
        record = arena.play(cost.simulator, lineup, seed, cost.limit, opening=self._opening)
        if record.error and not self.failure:
            self.failure = Failure(version, record)
        return record.results


def _outcome(results: Sequence[Result]) -> tuple[int, ...]:
    """How well one side did: whether it won, and its score. A game that did not finish is worst."""
    return (sum(each.won for each in results), sum(each.score for each in results)) if results else ()
