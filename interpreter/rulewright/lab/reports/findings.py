"""What one version's games show, in a few sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from rulewright.diagnostics import counted, series
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.reports.formatting import figure, with_bounds
from rulewright.lab.reports.study import caveat
from rulewright.lab.statistics import Results, WinShare

_MIN_SHARED_WINS = 0.05
_MAX_INTERVAL_WIDTH = 0.5
"""How wide a share's interval may be before it is left to the tables."""


def findings_of(results: Results) -> list[str]:
    if not results.tally.finished:
        return ["No game finished, so there is nothing to measure."]
    wins = _together(results) if results.won_together else [*_balance(results), *_bots(results), *_ties(results)]
    return [*wins, *_course(results), *_unused(results), caveat(results.plan)]


def uneven_seats(results: Results, risk: float = RISK) -> str:
    """Which seats surely win more or less than an even share; empty if none does."""
    return _uneven(results, "seat", results.win_shares("seat", risk))


def _together(results: Results) -> Iterator[str]:
    lost, alone = results["draws"], len(results.seats) == 1
    if lost and (lost.value or not (alone and results.scored)):
        won = with_bounds(Estimate(1 - lost.value, 1 - lost.high, 1 - lost.low), True)
        yield f"The player wins {won} of games." if alone else f"The players all win together in {won} of games."


def _balance(results: Results) -> Iterator[str]:
    win_shares = results.win_shares("seat")
    if not win_shares:
        yield "Nobody won any game."
    elif uneven := uneven_seats(results):
        yield f"The seats do not have equal chances: {uneven}."
    else:
        shares = [
            figure(share.value, True) for share in sorted(filter(None, (results[f"seat.{e.name}"] for e in win_shares)))
        ]
        seen = shares[0] if shares[0] == shares[-1] else f"{shares[0]} to {shares[-1]}"
        yield f"No seat is surely ahead or behind: each wins {seen} of games. {_unseen(win_shares)}"


def _uneven(results: Results, family: Literal["seat", "bot"], win_shares: Sequence[WinShare]) -> str:
    def named(chosen: Sequence[WinShare]) -> str:
        wins = [(each.name, results[f"{family}.{each.name}"]) for each in chosen]
        names = series((f"{name} ({figure(share.value, True)})" for name, share in wins if share), most=4)
        return f"{names} win{'s' * (len(chosen) == 1)}"

    ahead = [each for each in win_shares if each.share.low > each.even]
    behind = [each for each in win_shares if each.share.high < each.even]
    if ahead and behind:
        return f"{named(ahead)} more than an even share of games, and {named(behind)} less"
    return (
        f"{named(ahead or behind)} {'more' if ahead else 'less'} than an even share of games" if ahead or behind else ""
    )


def _unseen(win_shares: Sequence[WinShare]) -> str:
    widest = max(max(each.share.high - each.even, each.even - each.share.low) for each in win_shares)
    return f"An edge of up to {math.ceil(1000 * widest) / 10:g} percentage points could have been missed."


def _bots(results: Results) -> Iterator[str]:
    if len(results.plan.bot_names) > 1 and (win_shares := results.win_shares("bot")):
        uneven = _uneven(results, "bot", win_shares)
        yield f"The bots are not equal: {uneven}." if uneven else f"No bot is surely stronger. {_unseen(win_shares)}"


def _ties(results: Results) -> Iterator[str]:
    if (draws := results["draws"]) and 0 < draws.value < 1:
        yield f"Nobody wins {with_bounds(draws, True)} of games."
    if (shared := results["shared_wins"]) and shared.value >= _MIN_SHARED_WINS:
        yield f"The win is shared in {with_bounds(shared, True)} of games."


def _game(results: Results) -> str:
    """What to call a game. What holds for every one that finished may be just what the others lack."""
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
    if (halftime := results["halftime"]) and halftime.high - halftime.low < _MAX_INTERVAL_WIDTH:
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
