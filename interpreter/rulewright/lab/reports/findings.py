"""What one version's games show, in a few sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from rulewright.diagnostics import counted, series
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.reports.study import caveat
from rulewright.lab.reports.words import figure, with_bounds
from rulewright.lab.statistics import Edge, Results

_OFTEN = 0.05
_VAGUE = 0.5
"""A share whose interval is this wide is left to the tables."""


def findings_of(results: Results) -> list[str]:
    if not results.tally.finished:
        return ["No game finished, so there is nothing to measure."]
    wins = _together(results) if results.won_together else [*_balance(results), *_bots(results), *_ties(results)]
    return [*wins, *_course(results), *_unused(results), caveat(results.plan)]


def uneven_seats(results: Results, risk: float = RISK) -> str:
    """Which seats surely win more or less than an even share; empty if none does."""
    return _uneven(results, "seat", results.edges("seat", risk))


def _together(results: Results) -> Iterator[str]:
    lost, alone = results["draws"], len(results.seats) == 1
    if lost and (lost.value or not (alone and results.scored)):
        won = with_bounds(Estimate(1 - lost.value, 1 - lost.high, 1 - lost.low), True)
        yield f"The player wins {won} of games." if alone else f"The players all win together in {won} of games."


def _balance(results: Results) -> Iterator[str]:
    edges = results.edges("seat")
    if not edges:
        yield "Nobody won any game."
    elif uneven := uneven_seats(results):
        yield f"The seats do not have equal chances: {uneven}."
    else:
        shares = [
            figure(share.value, True) for share in sorted(filter(None, (results[f"seat.{e.name}"] for e in edges)))
        ]
        seen = shares[0] if shares[0] == shares[-1] else f"{shares[0]} to {shares[-1]}"
        yield f"No seat is surely ahead or behind: each wins {seen} of games. {_unseen(edges)}"


def _uneven(results: Results, family: Literal["seat", "bot"], edges: Sequence[Edge]) -> str:
    def named(chosen: Sequence[Edge]) -> str:
        wins = [(edge.name, results[f"{family}.{edge.name}"]) for edge in chosen]
        names = series((f"{name} ({figure(share.value, True)})" for name, share in wins if share), most=4)
        return f"{names} win{'s' * (len(chosen) == 1)}"

    ahead = [edge for edge in edges if edge.share.low > edge.even]
    behind = [edge for edge in edges if edge.share.high < edge.even]
    if ahead and behind:
        return f"{named(ahead)} more than an even share of games, and {named(behind)} less"
    return (
        f"{named(ahead or behind)} {'more' if ahead else 'less'} than an even share of games" if ahead or behind else ""
    )


def _unseen(edges: Sequence[Edge]) -> str:
    widest = max(max(edge.share.high - edge.even, edge.even - edge.share.low) for edge in edges)
    return f"An edge of up to {math.ceil(1000 * widest) / 10:g} percentage points could have been missed."


def _bots(results: Results) -> Iterator[str]:
    if len(results.plan.bot_names) > 1 and (edges := results.edges("bot")):
        uneven = _uneven(results, "bot", edges)
        yield f"The bots are not equal: {uneven}." if uneven else f"No bot is surely stronger. {_unseen(edges)}"


def _ties(results: Results) -> Iterator[str]:
    if (draws := results["draws"]) and 0 < draws.value < 1:
        yield f"Nobody wins {with_bounds(draws, True)} of games."
    if (shared := results["shared_wins"]) and shared.value >= _OFTEN:
        yield f"The win is shared in {with_bounds(shared, True)} of games."


def _game(results: Results) -> str:
    """What holds for every game that finished may be just what the others lack."""
    return "game" if results.tally.finished == results.tally.games else "finished game"


def _course(results: Results) -> Iterator[str]:
    length, spread = results["decisions"], results.tally.histograms["decisions"]
    if spread.lowest == spread.highest:
        yield f"Every {_game(results)} took {counted(spread.lowest, 'decision')}."
    elif length:
        seen = f"the shortest took {spread.lowest:,} and the longest {spread.highest:,}"
        yield f"A game takes {figure(length.value, False)} decisions on average; {seen}."
    score, winners, margin = (
        results[name] if results.scored else None for name in ("score", "score.winners", "margin")
    )
    if winners and margin:
        lead = f"the best score leads the next by {figure(margin.value, False)}"
        yield f"A winner scores {figure(winners.value, False)} on average, and {lead}."
    elif score:
        yield f"The average score is {with_bounds(score, False)}."
    if (halftime := results["halftime"]) and halftime.high - halftime.low < _VAGUE:
        yield f"The leader at half-time goes on to win {with_bounds(halftime, True)} of the time."


def _unused(results: Results) -> Iterator[str]:
    if not results.tally.reviewed:
        return
    actions = [each for each in results.statistics.values() if each.group == "actions" and not each.sums.x]
    games = counted(results.tally.reviewed, _game(results))
    for offered, fate in ((False, "never on offer"), (True, "on offer but never taken")):
        names = [f"`{each.label}`" for each in actions if bool(results[f"take_rate.{each.label}"]) == offered]
        if names:
            yield f"In {games}, {series(names, most=4)} {'was' if len(names) == 1 else 'were'} {fate}."
