"""Every statistic of a tally, by the name that reports, JSON and thresholds know it by."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from rulewright.graph.flow import Routine
from rulewright.graph.game import Graph
from rulewright.graph.points import ScoreSource
from rulewright.graph.traits import cooperative
from rulewright.graph.types import OptionalType, kind_of
from rulewright.lab import intervals
from rulewright.lab.accumulators import Moments
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.plan import Plan
from rulewright.lab.tally import TRIAL_WIN, Tally, values_of_measure, whole_win
from rulewright.render.view.causes import source_label
from rulewright.runtime.simulator import Topic

Group = Literal["wins", "sides", "course", "measures", "points", "actions", "members"]


_OF_ALL_GAMES = ("unfinished", "errors")
_DEVIATIONS = 4


@frozen
class Statistic:
    """A named figure. `label` heads its row, `phrase` stands in a sentence, and one with a `group` is compared."""

    name: str
    sums: Moments
    is_share: bool
    group: Group | None = None
    label: str = ""
    phrase: str = ""
    doc: str = ""

    def estimate(self, risk: float = RISK) -> Estimate | None:
        return (intervals.share if self.is_share else intervals.mean)(self.sums, risk)


@frozen(kw_only=True)
class Effect(Statistic):
    """What a topic does to a player's chance of winning, by its trials: at an offer, or with a `reach`, in a game.

    `lost` is how far down and up the trials in unfinished games could move it.
    """

    topic: Topic
    reach: Moments | None = None
    lost: tuple[float, float] = (0, 0)

    def estimate(self, risk: float = RISK) -> Estimate | None:
        offer = intervals.effect(self.sums, TRIAL_WIN, risk)
        reach = self.reach and intervals.share(self.reach, risk)
        if not (offer and reach):
            return offer
        value = offer.value * reach.value
        half = math.hypot((offer.high - offer.value) * reach.value, offer.value * (reach.high - reach.low) / 2)
        return Estimate(value, value - half, value + half)


@frozen(kw_only=True)
class Reach(Statistic):
    """The share of a player's games in which a subject comes to them."""

    topic: Topic


class WinShare(NamedTuple):
    """A seat's or a bot's share of the games that somebody won, and what it would be if all were equal."""

    name: str
    share: Estimate
    even: float


@frozen(eq=False, slots=False)
class Results:
    """What a plan's games show, and any `trials` of the same version and bot."""

    plan: Plan
    tally: Tally
    trials: Tally | None = None

    @property
    def graph(self) -> Graph:
        return self.plan.version.game.graph

    @property
    def topics(self) -> Sequence[Topic]:
        return self.plan.version.simulator.codebook.topics

    def label_of(self, topic: Topic) -> str:
        """A topic as a move. A piece's kind is added where the action also names its card in another way."""
        known, pieces = self.plan.version.simulator.codebook.topic_numbers, [pool.kind for pool in self.graph.pools]
        kinds = {each.name for kind in pieces if kind.cards for each in (kind, kind.cards.kind)} - {topic.kind}
        is_piece = any(kind.name == topic.kind for kind in pieces)
        suffix = f" ({topic.kind})" * (is_piece and any(topic._replace(kind=each) in known for each in kinds))
        return f"{topic.phase}.{topic.action}" + (f" {topic.member}{suffix}" if topic.member else "")

    @cached_property
    def statistics(self) -> dict[str, Statistic]:
        """Each statistic by name. Before any game is played, these are all that the game could have."""
        parts = (self._wins, self._sides, self._course, self._measures, self._points, self._topics, self._effects)
        return {statistic.name: statistic for part in parts for statistic in part()}

    def subjects_of(self, names: Iterable[str]) -> set[Topic]:
        """The subjects that must be on trial, for some statistics to be known."""
        return {each.topic for each in map(self.statistics.get, names) if isinstance(each, Effect | Reach)}

    def in_group(self, group: Group) -> list[Statistic]:
        return [statistic for statistic in self.statistics.values() if statistic.group == group]

    def __getitem__(self, name: str) -> Estimate | None:
        return self.statistics[name].estimate() if name in self.statistics else None

    def leeway(self, statistic: Statistic) -> tuple[float, float]:
        """How far down and up the games that did not finish could move a statistic.

        In those a share could be anything. An average is taken to stay within four deviations, or its own size.
        """
        if isinstance(statistic, Effect):
            return statistic.lost
        missing, sums = self.tally.missing, statistic.sums
        if not (missing and sums.y) or statistic.name in _OF_ALL_GAMES:
            return 0, 0
        value = sums.x / sums.y
        if statistic.is_share:
            return missing * value, missing * (1 - value)
        reach = max(_DEVIATIONS * intervals.deviation(sums), abs(value), 1)
        return missing * reach, missing * max(reach, self.plan.limit - value if statistic.name == "decisions" else 0)

    def sure_bounds(self, statistic: Statistic, risk: float = RISK) -> Estimate | None:
        """A statistic's interval, widened so that the games that did not finish could not overturn it."""
        estimate = statistic.estimate(risk)
        return estimate and estimate.widened(*self.leeway(statistic))

    @cached_property
    def blocks(self) -> dict[int, Results]:
        return {number: Results(self.plan, tally) for number, tally in self.tally.blocks.items()}

    @property
    def has_sides(self) -> bool:
        """Whether there are teams, so that splitting a win would make a large one look weak."""
        return len(self.seats) > 2 and self.graph.teams != tuple(range(len(self.seats)))

    @property
    def seats(self) -> Sequence[str]:
        return self.graph.seats.members

    @property
    def scored(self) -> bool:
        return bool(self.graph.rank)

    @property
    def won_together(self) -> bool:
        """Whether it is a solo or cooperative game."""
        return cooperative(self.graph)

    def seats_held(self, bot: str) -> int:
        return sum(str(each) == bot for each in self.plan.bots)

    def win_shares(self, family: Literal["seat", "bot"], risk: float = RISK) -> list[WinShare]:
        """Each seat's or bot's share. The intervals hold all at once, so one that misses the even share is sure."""
        held = dict.fromkeys(self.seats, 1) if family == "seat" else Counter(map(str, self.plan.bots))
        decided, whole = self.tally.decided, whole_win(len(self.seats))
        risk /= len(held) if len(held) > 2 else 1  # Of two, each is the other's mirror.
        win_shares = []
        for name, seats in held.items():
            sums = self.statistics[f"{family}.{name}"].sums
            sums = Moments.out_of(whole, decided, sums.x, sums.xx)
            if family == "seat" and self.has_sides:
                sums = self.tally["of_winners", self.seats.index(name)]
            if share := intervals.share(sums, risk):
                missing = 1 - decided / (decided + self.tally.games - self.tally.finished)
                share = share.widened(missing * share.value, missing * (1 - share.value))
                win_shares.append(WinShare(name, share, seats / len(self.seats)))
        return win_shares

    def _wins(self) -> Iterator[Statistic]:
        tally, bots = self.tally, self.plan.bot_names
        for at, seat in enumerate(self.seats):
            yield Statistic(f"seat.{seat}", tally["seat", at], True, "wins", f"{seat} wins", f"{seat}'s share of wins")
            yield Statistic(f"winning_side.{seat}", tally["winning_side", at], True)
            yield Statistic(f"score.{seat}", tally["score", at], False)
        if len(bots) > 1:
            for bot in bots:
                yield Statistic(f"bot.{bot}", tally["bot", bot], True, "wins", f"{bot} wins", f"{bot}'s share of wins")
                yield Statistic(f"bot_score.{bot}", tally["bot_score", bot], False)
        else:
            yield Statistic(f"bot.{bots[0]}", _of_games(tally.decided, tally.finished), True)
            yield Statistic(f"bot_score.{bots[0]}", tally["score",], False)
        yield Statistic("draws", tally["draws",], True, "wins", "Nobody wins", "the share of games that nobody wins")
        if len(self.seats) > 1:
            phrase = "the share of games with several winners"
            yield Statistic("shared_wins", tally["shared_wins",], True, "wins", "Several win", phrase)
        for name, count, label, phrase in (
            ("unfinished", tally.unfinished, "Unfinished", "the share of games that do not finish"),
            ("errors", tally.errors, "Rules fail", "the share of games in which the rules fail"),
        ):
            yield Statistic(name, _of_games(count, tally.games), True, "wins", label, phrase)

    def _sides(self) -> Iterator[Statistic]:
        for measure in (each for each in self.graph.measures if each.parameters):
            for index, value in enumerate(values_of_measure(measure)):
                if index or isinstance(measure.result, OptionalType):
                    sums, label = self.tally["wins", measure.name, index], f"{measure.name} is {value}"
                    phrase = f"the chance to win of a player whose `{measure.name}` is {value}"
                    yield Statistic(f"wins.{measure.name}.{value}", sums, True, "sides", label, phrase)

    def _course(self) -> Iterator[Statistic]:
        tally, several = self.tally, len(self.seats) > 1
        phrase = "the number of decisions in a game"
        yield Statistic("decisions", tally["decisions",], False, "course", "Decisions in a game", phrase)
        if self.scored:
            yield Statistic("score", tally["score",], False, "course", "Score", "the average score")
        if self.scored and several:
            phrase = "the winner's score"
            yield Statistic("score.winners", tally["score", "winners"], False, "course", "Winner's score", phrase)
            phrase = "the best score's lead over the next"
            yield Statistic("margin", tally["margin",], False, "course", "Best score's lead", phrase)
        if several and (self.scored or self.graph.guide):
            phrase = "the half-time leader's chance to win"
            yield Statistic("halftime", tally["halftime",], True, "course", "Half-time leader wins", phrase)

    def _measures(self) -> Iterator[Statistic]:
        for measure in self.graph.measures:
            key, name = ("measure", measure.name), f"measure.{measure.name}"
            if kind_of(measure.result):
                yield from self._measured_members(measure)
                continue
            is_share = bool(values_of_measure(measure))
            phrase = f"`{measure.name}`" + " for a player" * bool(measure.parameters)
            yield Statistic(name, self.tally[key], is_share, "measures", measure.name, phrase, measure.doc)
            if measure.parameters:
                for part, who in (*enumerate(self.seats), ("winners", "winners")):
                    yield Statistic(f"{name}.{who}", self.tally[(*key, part)], is_share)

    def _measured_members(self, measure: Routine) -> Iterator[Statistic]:
        width = len(self.seats) if measure.parameters else 1
        for index, member in enumerate(values_of_measure(measure)):
            if index or isinstance(measure.result, OptionalType):
                seen = self.tally["measure", measure.name, index]
                sums = Moments.out_of(width, self.tally.finished, seen.x, seen.xx)
                label, phrase = f"{measure.name} is {member}", f"the chance that `{measure.name}` is {member}"
                yield Statistic(f"measure.{measure.name}.{member}", sums, True, "measures", label, phrase)

    def _points(self) -> Iterator[Statistic]:
        if not self.scored:
            return
        sources: dict[int | str, ScoreSource] = dict(enumerate(self.plan.version.simulator.codebook.sources))
        if self.tally["points", "start"].xx or not self.tally.games:
            sources["start"] = ScoreSource("(start)")
        for key, source in sources.items():
            name, label = dotted(source), source_label(self.plan.version.game, source) or dotted(source)
            phrase = "a player's starting score" if key == "start" else f"what a player scores in `{label}`"
            yield Statistic(f"points.{name}", self.tally["points", key], False, "points", label, phrase)
            yield Statistic(f"winners_points.{name}", self.tally["winners_points", key], False)

    def _topics(self) -> Iterator[Statistic]:
        reviewed = self.tally.reviewed
        for at, topic in enumerate(self.topics):
            sums, name = self.tally["taken", at], dotted(topic)
            if topic.member and reviewed and not sums.y:
                continue
            label = self.label_of(topic)
            yield Statistic(f"offered.{name}", Moments.out_of(1, reviewed, sums.y, sums.yy), False, None, label)
            taken, phrase = Moments.out_of(1, reviewed, sums.x, sums.xx), f"the number of `{label}` moves in a game"
            yield Statistic(f"taken.{name}", taken, False, None if topic.member else "actions", label, phrase)
            phrase = f"the chance that `{label}` is taken when on offer"
            yield Statistic(f"take_rate.{name}", sums, True, "members" if topic.member else None, label, phrase)
            yield Statistic(f"takers_win.{name}", self.tally["takers_win", at], True)

    def effect_of(self, topic: Topic) -> Effect | None:
        """What a subject does to the chances of a player to whom it comes."""
        if (trials := self.trials) is None or (trials.games and not trials["first_offers", topic].x):
            return None
        sums = trials["effect", topic]
        down, up = (2 * trials[arm, topic].x / max(sums.y, 1) for arm in ("lost without", "lost with"))
        label = topic.member or dotted(topic)
        return Effect(f"offer_strength.{dotted(topic)}", sums, True, None, label, topic=topic, lost=(down, up))

    def _effects(self) -> Iterator[Statistic]:
        if (trials := self.trials) is None:
            return
        for offer in filter(None, map(self.effect_of, self.plan.version.catalogue.route_of)):
            offers, name, (down, up) = trials["first_offers", offer.topic], dotted(offer.topic), offer.lost
            reach = Moments.out_of(len(self.seats), trials.games, offers.x, offers.xx)
            share = reach.x / max(reach.y, 1)
            yield evolve(offer, name=f"strength.{name}", reach=reach, lost=(down * share, up * share))
            yield offer
            yield Reach(f"reach.{name}", reach, True, None, offer.label, topic=offer.topic)


def dotted(parts: ScoreSource | Topic) -> str:
    return ".".join(filter(None, parts))


def _of_games(count: int, games: int) -> Moments:
    return Moments.out_of(1, games, count, count)
