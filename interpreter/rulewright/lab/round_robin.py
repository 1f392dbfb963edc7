"""A round robin of strategies: every two of some bots play each other, with the seats shared out equally."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from attrs import frozen

from rulewright.bots.registry import BotSpec
from rulewright.diagnostics import counted
from rulewright.graph.game import Graph
from rulewright.lab import intervals
from rulewright.lab.accumulators import Moments
from rulewright.lab.budget import clamped
from rulewright.lab.experiment import Experiment
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.statistics import Results
from rulewright.lab.tally import whole_win

_GAMES_RANGE = (20, 5_000)


@frozen
class RoundRobin:
    """Some bots, and the games of each pair: one lot, or with an odd number of seats one for each to have the most."""

    bots: Sequence[BotSpec]
    played: dict[tuple[BotSpec, BotSpec], list[Results]]

    @property
    def labelled(self) -> list[tuple[Results, str]]:
        """Each lot of games, with the words that tell it from the others."""
        return [
            (each, f" of {' against '.join(each.plan.bot_names)}") for lots in self.played.values() for each in lots
        ]

    def share(self, bot: BotSpec, rival: BotSpec, risk: float = RISK, firm: bool = False) -> Estimate | None:
        """A bot's share of the games against a rival that somebody won. If `firm`, unfinished ones widen it."""
        sums, missing = Moments(), 0
        for each in self.played.get((bot, rival)) or self.played[rival, bot]:
            won = each.tally["bot", str(bot)]
            sums = sums.plus(Moments.out_of(whole_win(len(each.seats)), each.tally.decided, won.x, won.xx))
            missing += each.tally.games - each.tally.finished
        share, lost = intervals.share(sums, risk), firm * missing / max(missing + sums.games, 1)
        return share and share.widened(lost * share.value, lost * (1 - share.value))

    def beats(self, bot: BotSpec, rival: BotSpec) -> bool:
        """Whether it surely does, with the risk shared among all the pairs."""
        share = self.share(bot, rival, RISK / len(self.played), firm=True)
        return share is not None and share.low > 0.5

    @property
    def champion(self) -> BotSpec | None:
        """The bot that surely beats all the others, if one does."""
        return next((bot for bot in self.bots if all(self.beats(bot, each) for each in self.bots if each != bot)), None)


def strategies(graph: Graph) -> tuple[BotSpec, ...]:
    """`greedy` with each of a game's named guides, and with its own if it has fewer than two."""
    named = tuple(BotSpec("greedy", None, name) for name in graph.named_guides)
    return (*named, BotSpec("greedy")) if len(named) == 1 else named


def play_round_robin(experiment: Experiment, bots: Sequence[BotSpec], seconds: float, games: int | None) -> RoundRobin:
    """Plays so many games of each pair, or else as many as fit in so many seconds of a nominal core."""
    (version,), (cost,), seats = experiment.versions, experiment.costs, experiment.versions[0].game.players
    pairs = list(combinations(bots, 2))
    games = games or clamped(seconds / sum(cost.seconds(pair) for pair in pairs), _GAMES_RANGE)
    orders = range(1 + seats % 2)
    each = -(-games // (seats * len(orders))) * seats  # Each bot has each seat equally often.
    plans = [
        experiment.plan(version, tuple(pair[(seat + order) % 2] for seat in range(seats)), each, sample=0)
        for pair in pairs
        for order in orders
    ]
    played = iter(
        experiment.play(
            plans, f"Playing {counted(each * len(orders), 'game')} of each of {counted(len(pairs), 'pair')}."
        )
    )
    return RoundRobin(bots, {pair: [next(played) for _ in orders] for pair in pairs})
