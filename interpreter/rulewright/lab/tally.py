"""What some games came to, as exact sums."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, permutations
from typing import Any

import numpy as np
from attrs import astuple, field, frozen

from rulewright.bots.trials import ASSIGNED, BANNED, DRAWN, EVENTS, FORCED, MISSED, OFFERED, TAKEN
from rulewright.diagnostics import PlayError
from rulewright.graph.flow import Routine
from rulewright.graph.game import Graph
from rulewright.graph.traits import cooperative
from rulewright.graph.types import BoolType, kind_of, required
from rulewright.lab.accumulators import Histogram, Moments, Numbers, moments, moments_by_key
from rulewright.lab.plan import Plan
from rulewright.runtime.simulator import GameRecord, Games, Review, Status

MAX_EXAMPLES = 5
"""How many of the first unfinished games are remembered, and how many of those with an error."""

MAX_MATCHED = 32
"""The most factions or decks that are tallied each against each."""
_MAX_SEATS_IN_A_PATTERN = 12
TRIAL_WIN = 1_000
"""How many parts a win is counted as in trials."""

Key = tuple[Hashable, ...]
_Sums = Iterator[tuple[Key, Moments]]


@frozen
class FailedGame:
    """A game in which the rules failed. A random game's error is found later, as that takes a replay."""

    number: int
    error: PlayError | None = field(eq=str)


@frozen
class Tally:
    """The totals of some games. `sums` and `histograms` are of finished ones; `reviewed` of those were replayed.

    `hit_chance_limit` counts the unfinished games that had too many chance steps, not too many decisions.
    `blind_moves` are those of `GameRecord`, and `blind_games` the games that had any.
    """

    games: int = 0
    unfinished: int = 0
    errors: int = 0
    reviewed: int = 0
    first_unfinished: tuple[int, ...] = ()
    first_failures: tuple[FailedGame, ...] = ()
    sums: Mapping[Key, Moments] = field(factory=dict)
    histograms: Mapping[str, Histogram] = field(factory=dict)
    hit_chance_limit: int = 0
    blind_moves: int = 0
    blind_games: int = 0
    blocks: Mapping[int, Tally] = field(factory=dict)

    @property
    def finished(self) -> int:
        return self.games - self.unfinished - self.errors

    @property
    def decided(self) -> int:
        """The finished games that somebody won."""
        return self.finished - self["draws",].x

    @property
    def missing(self) -> float:
        """The share of the games that did not finish, or failed."""
        return 1 - self.finished / self.games if self.games else 0

    def __getitem__(self, key: Key) -> Moments:
        return self.sums.get(key, Moments())

    def __add__(self, later: Tally) -> Tally:
        return Tally(*map(_added, astuple(self, recurse=False), astuple(later, recurse=False)))

    plus = __add__


def _added(ours: Any, theirs: Any) -> Any:
    """A part of two tallies. Counts add up, the first examples are kept, and sums are added by their keys."""
    if isinstance(ours, dict):
        return ours | {key: ours[key].plus(value) if key in ours else value for key, value in theirs.items()}
    return (ours + theirs)[:MAX_EXAMPLES] if isinstance(ours, tuple) else ours + theirs


def whole_win(players: int) -> int:
    """How many parts a win is counted as, so that any number of winners can share it exactly."""
    return math.lcm(*range(1, players + 1))


def measure_columns(graph: Graph) -> Iterator[tuple[Routine, slice]]:
    """Where each measure stands in `Games.measures`."""
    start = 0
    for measure in graph.measures:
        width = graph.players if measure.parameters else 1
        yield measure, slice(start, start + width)
        start += width


def tally_games(plan: Plan, numbers: range, games: Games, records: Mapping[int, GameRecord]) -> Tally:
    """Tallies some games' results. Below, an array has a row for each seat and a column for each game."""
    finished: slice | Numbers = slice(None)
    unfinished: list[int] = []
    failed: list[int] = []
    hit_chance_limit = 0
    if games.status.any():
        finished = np.flatnonzero(games.status == Status.FINISHED)
        unfinished, failed = (
            (np.flatnonzero(games.status == status) + numbers.start).tolist()
            for status in (Status.UNFINISHED, Status.ERROR)
        )
        hit_chance_limit = int(np.count_nonzero((games.status == Status.UNFINISHED) & (games.decisions < plan.limit)))
    sums: dict[Key, Moments] = {}
    histograms: dict[str, Histogram] = {}
    if len(unfinished) + len(failed) < len(numbers):
        graph = plan.version.game.graph
        won = games.won[finished].T
        spreads = {"decisions": np.ascontiguousarray(games.decisions[finished])[None]}
        sums.update(_wins(won, graph))
        if graph.rank:
            scores = np.ascontiguousarray(games.scores[finished].T)
            spreads |= {"score": scores} | ({"margin": _margins(scores)} if graph.players > 1 else {})
            sums.update(_by_seat(("score",), scores, won))
        if len(plan.bot_names) > 1:
            sums.update(_bots(plan, np.array(numbers)[finished], won, games.scores[finished].T))
        sums.update(_measures(graph, games.measures[finished].T, won))
        for measure, columns in measure_columns(graph):
            if measure.parameters and (kind := kind_of(measure.result)):
                values = np.nan_to_num(games.measures[:, columns].T).astype(np.int64) - 1
                sums.update(_matchups(("matchup", measure.name), kind.members, values, games, graph))
        histograms = {name: Histogram.of(values) for name, values in spreads.items()}
        for name in spreads.keys() - {"score"}:
            sums[name,] = histograms[name].exact_moments() or moments(spreads[name])[0]
    failures = tuple(FailedGame(each, records[each].error if records else None) for each in failed[:MAX_EXAMPLES])
    examples = tuple(unfinished[:MAX_EXAMPLES])
    return Tally(len(numbers), len(unfinished), len(failed), 0, examples, failures, sums, histograms, hit_chance_limit)


def _keyed(name: Key, parts: Iterable[Hashable], sums: Iterable[Moments]) -> _Sums:
    return (((*name, part), each) for part, each in zip(parts, sums, strict=True) if each.games)


def _parts_won(won: Numbers) -> Numbers:
    whole = whole_win(len(won))
    parts = np.array(
        [0, *(whole // winners for winners in range(1, len(won) + 1))], np.int64 if whole < 2**24 else object
    )
    return won * parts[won.sum(axis=0)]  # type: ignore[no-any-return]


def _wins(won: Numbers, graph: Graph) -> _Sums:
    seats, repeats = graph.players, None
    if seats <= _MAX_SEATS_IN_A_PATTERN:
        # There are few patterns of winners, so count those first.
        bits = (1 << np.arange(seats)).astype(np.uint16)[:, None]
        patterns = reduce(np.add, map(np.multiply, won, bits))
        counts = np.bincount(patterns)
        seen = np.flatnonzero(counts)
        won, repeats = seen >> np.arange(seats)[:, None] & 1, counts[seen]
    winners = won.sum(axis=0)
    yield from _keyed(("seat",), range(seats), moments(_parts_won(won), whole_win(seats), repeats))
    yield from _keyed((), ("draws", "shared_wins"), moments(np.array([winners == 0, winners > 1]), 1, repeats))
    yield from _keyed(("winning_side",), range(seats), moments(won, 1, repeats))
    yield from _keyed(("of_winners",), range(seats), moments(won, winners, repeats))
    if not graph.rank:
        yield from _keyed(("score",), range(seats), moments(won, 1, repeats))


def _margins(scores: Numbers) -> Numbers:
    """The highest score less the next."""
    best, second = np.maximum(scores[0], scores[1]), np.minimum(scores[0], scores[1])
    for own in scores[2:]:
        best, second = np.maximum(best, own), np.maximum(second, np.minimum(best, own))
    return (best - second)[None]  # type: ignore[no-any-return]


def _by_seat(name: Key, values: Numbers, won: Numbers, known: Numbers | None = None) -> _Sums:
    """The sums for each seat, for all together, and for the winners. What is not `known` is 0 in `values`."""
    seats = len(values)
    yield from _keyed(name, range(seats), moments(values, 1 if known is None else known))
    yield name, moments(values.sum(axis=0)[None], seats if known is None else known.sum(axis=0))[0]
    parts = _parts_won(won) if known is None else _parts_won(won) * known
    yield (*name, "winners"), moments((values * parts).sum(axis=0)[None], parts.sum(axis=0))[0]


def _bots(plan: Plan, numbers: Numbers, won: Numbers, scores: Numbers) -> _Sums:
    seats, parts = len(won), _parts_won(won)
    lineups = np.array([list(map(str, plan.lineup(number))) for number in range(seats)])
    for name in plan.bot_names:
        held = (lineups == name)[numbers % seats].T
        yield ("bot", name), moments((parts * held).sum(axis=0)[None], whole_win(seats))[0]
        yield ("bot_score", name), moments((scores * held).sum(axis=0)[None], held.sum(axis=0))[0]


def _measures(graph: Graph, table: Numbers, won: Numbers) -> _Sums:
    for measure, columns in measure_columns(graph):
        known = ~np.isnan(table[columns])
        values = np.where(known, table[columns], 0).astype(np.int64, order="C")
        name = ("measure", measure.name)
        if measure.parameters and values_of_measure(measure):
            yield from _wins_by_value(("wins", measure.name), values + (0 if kind_of(measure.result) else known), won)
        if kind := kind_of(measure.result):
            yield from _members(name, values, len(kind.members) + 1)
        elif measure.parameters:
            yield from _by_seat(name, values, won, None if known.all() else known)
        else:
            yield name, moments(values, known)[0]


def values_of_measure(measure: Routine) -> tuple[str, ...]:
    """The values of a measure that gives a member or a bool, none first; empty for one that gives a number."""
    if kind := kind_of(measure.result):
        return ("none", *kind.members)
    return ("none", "false", "true") if measure.result and isinstance(required(measure.result), BoolType) else ()


def _wins_by_value(name: Key, values: Numbers, won: Numbers) -> _Sums:
    """For each value, how many of the players who had it were among the winners."""
    for value in np.unique(values).tolist():
        had = values == value
        yield (*name, value), moments((had & won).sum(axis=0)[None], had.sum(axis=0))[0]


def _members(name: Key, values: Numbers, size: int) -> _Sums:
    """How many seats had each member, 0 being none. Only `x` and `xx` are kept: every game has the same `y`."""
    pairs, seats = np.unique(values + size * np.arange(values.shape[1]), return_counts=True)
    x, xx = (np.bincount(pairs % size, weights) for weights in (seats, seats**2))
    for member in np.flatnonzero(x).tolist():
        yield (*name, member), Moments(x=int(x[member]), xx=int(xx[member]))


def tally_reviews(reviews: Sequence[Review], won: Numbers, scores: Numbers) -> Tally:
    """Tallies some replays. `won` and `scores` have a row for each review, and a column for each seat."""
    seats = won.shape[1]
    whole, parts = whole_win(seats), _parts_won(won.T).T
    sums: dict[Key, Moments] = {}

    offered = np.array([review.offered.sum(axis=0) for review in reviews])
    topics = np.flatnonzero(offered.any(axis=0))
    taken = np.array([review.taken[:, topics] for review in reviews])
    sums.update(_keyed(("taken",), topics.tolist(), moments(taken.sum(axis=1).T, offered[:, topics].T)))
    takers = taken > 0
    wins, chances = (takers * parts[:, :, None]).sum(axis=1), takers.sum(axis=1).astype(parts.dtype) * whole
    sums.update(_keyed(("takers_win",), topics.tolist(), moments(wins.T, chances.T)))

    gains = np.array([review.gains for review in reviews])
    gains = np.concatenate([gains, (scores - gains.sum(axis=2))[:, :, None]], axis=2)
    sources = [*range(gains.shape[2] - 1), "start"]
    sums.update(_keyed(("points",), sources, moments(gains.sum(axis=1).T, seats)))
    sums.update(
        _keyed(("winners_points",), sources, moments((gains * parts[:, :, None]).sum(axis=1).T, parts.sum(axis=1)))
    )

    leading = np.array([review.halfway or (0,) * seats for review in reviews]) == 1
    alone = (leading.sum(axis=1) == 1).astype(parts.dtype)
    sums["halftime",] = moments(((leading * parts).sum(axis=1) * alone)[None], alone * whole)[0]
    return Tally(reviewed=len(reviews), sums=sums)


def _matchups(name: Key, labels: Sequence[Hashable], values: Numbers, games: Games, graph: Graph) -> _Sums:
    """For each two values, in halves, how often a player with the earlier finished ahead of a rival with the later.

    Where all play together, it is how often those two won. `values` has a column for each game, and -1 for none.
    """
    size, teams, together = len(labels), graph.teams or range(graph.players), cooperative(graph)
    pairs = [pair for pair in permutations(range(graph.players), 2) if together or teams[pair[0]] != teams[pair[1]]]
    if size > MAX_MATCHED or not pairs:
        return
    own, other = np.array(pairs).T
    places = games.places.T
    halves = 2 * games.won.T[own] if together else 1 + np.sign(places[other] - places[own])
    pair, game = np.nonzero((values[own] >= 0) & (values[own] < values[other]) & (games.status == Status.FINISHED))
    keys = values[own[pair], game] * size + values[other[pair], game]
    for key, sums in moments_by_key(keys, game, halves[pair, game], np.full(len(game), 2)).items():
        yield (*name, labels[key // size], labels[key % size]), sums


def tally_trials(plan: Plan, games: Games, records: Sequence[GameRecord]) -> _Sums:
    """Tallies some games' trials. A game that did not finish is one that nobody won.

    For each subject, `effect` has the wins of those who had it less the wins of those who had not, over the trials;
    `first_offers` has the seats to which it came; `first_takes` has those that took it, of those that were free to;
    and `lost` counts each arm's trials in unfinished games.
    """
    assert plan.scoring
    (subjects, usual, whole_wins, par), ended = astuple(plan.scoring, recurse=False), games.status == Status.FINISHED
    won = games.won if par is None else (games.scores > par) & ended[:, None]
    shares = won if whole_wins else won / np.maximum(won.sum(axis=1), 1)[:, None]
    gains = np.rint(TRIAL_WIN * (shares - np.array(usual))).astype(np.int64)
    game = np.repeat(np.arange(len(records)), [len(each.trials) for each in records])
    entries, event = np.divmod(np.fromiter(chain.from_iterable(each.trials for each in records), np.int64), EVENTS)
    subject, seat = np.divmod(entries, games.players)
    sign = np.isin(event, (FORCED, DRAWN)).astype(np.int64) - np.isin(event, (BANNED, MISSED))
    is_offer, is_lost = np.isin(event, (OFFERED, FORCED, BANNED)), ~ended[game]
    for name, chosen, x, y in (
        ("effect", sign != 0, sign * gains[game, seat], sign != 0),
        ("first_offers", is_offer, is_offer, is_offer),
        ("first_takes", np.isin(event, (OFFERED, TAKEN)), event == TAKEN, event == OFFERED),
        ("lost with", is_lost & (sign > 0), is_lost, is_lost),
        ("lost without", is_lost & (sign < 0), is_lost, is_lost),
    ):
        for at, sums in moments_by_key(subject[chosen], game[chosen], x[chosen], y[chosen]).items():
            yield (name, subjects[at]), sums
    for route in plan.version.catalogue.set_up:
        order = {topic: at for at, topic in enumerate(route.numbers)}
        own = np.array([order.get(topic, -1) for topic in subjects])[subject]
        chosen = (event == ASSIGNED) & (own >= 0)
        values, counts = np.zeros((2, games.players, len(records)), np.int64)
        values[seat[chosen], game[chosen]] = own[chosen]
        np.add.at(counts, (seat[chosen], game[chosen]), 1)
        yield from _matchups(
            ("matchup",), list(order), np.where(counts == 1, values, -1), games, plan.version.game.graph
        )
