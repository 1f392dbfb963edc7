"""What one version's games show, in a few sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from rulewright.diagnostics import counted, series
from rulewright.lab.intervals import RISK
from rulewright.lab.matchups import matchups_in
from rulewright.lab.reports.formatting import figure, with_bounds
from rulewright.lab.reports.matchups import matchup_findings
from rulewright.lab.reports.study import Study
from rulewright.lab.statistics import Results, Statistic, WinShare

_MIN_SHARED_WINS = 0.05
_MAX_SORTS = 6
_MAX_MISSING = 0.2
"""The share of games that may be unfinished, for the seats to be called alike."""
_MAX_INTERVAL_WIDTH = 0.5
"""How wide a share's interval may be before it is left to the tables."""


def findings_of(study: Study) -> list[str]:
    [results] = study.versions
    if not results.tally.finished:
        return ["No game finished, so there is nothing to measure."]
    wins = () if results.won_together else (_partners, _balance, _bots, _ties)
    sides = [*side_findings(results, study.surely), *matchup_findings(matchups_in(results), study.is_sure)]
    return [*(each for find in wins for each in find(results)), *sides, *_course(results), *_unused(results)]


def uneven_seats(results: Results, risk: float = RISK, others: Sequence[Results] = ()) -> str:
    """Which seats surely win more or less than an even share, here and in some `others`; empty if none does."""
    shown = [{(each.name, _side(each)) for each in other.win_shares("seat")} for other in others]
    shares = results.win_shares("seat", risk)
    return _uneven(results, "seat", [each for each in shares if all((each.name, _side(each)) in own for own in shown)])


def _side(each: WinShare) -> int:
    return (each.share.low > each.even) - (each.share.high < each.even)


def side_findings(results: Results, surely: str) -> Iterator[str]:
    """For each measure that sorts the players, such as a faction, whether some sort surely wins more often."""
    by_measure: dict[str, list[Statistic]] = {}
    for each in results.in_group("sides"):
        if each.sums.y:
            by_measure.setdefault(each.name.split(".")[1], []).append(each)
    for measure, sorts in by_measure.items():
        if len(sorts) < 2:
            continue
        risk = RISK / len(sorts) / len(by_measure)
        ranked = sorted(sorts, key=lambda each: -each.sums.x / each.sums.y)
        bounds = [estimate for each in ranked if (estimate := results.sure_bounds(each, risk))]
        told = ranked if len(ranked) <= _MAX_SORTS else [*ranked[: _MAX_SORTS - 2], *ranked[-2:]]
        rates = series(f"{each.name.split('.')[2]} {figure(each.sums.x / each.sums.y, True)}" for each in told)
        unequal = max(each.low for each in bounds) > min(each.high for each in bounds)
        verdict = f"Players' chances {surely}differ by `{measure}`" if unequal else f"No `{measure}` surely does better"
        yield f"{verdict}. How often each is among the winners: {rates}."


def _partners(results: Results) -> Iterator[str]:
    teams: dict[int, list[str]] = {}
    for seat, team in zip(results.seats, results.graph.teams or (), strict=False):
        teams.setdefault(team, []).append(seat)
    if partners := [series(seats) for seats in teams.values() if len(seats) > 1]:
        yield f"The partners are {'; and '.join(partners)}."


def _balance(results: Results) -> Iterator[str]:
    win_shares = results.win_shares("seat")
    if not win_shares:
        yield "Nobody won any game."
    elif uneven := uneven_seats(results):
        yield f"The seats do not have equal chances: {uneven}."
    elif results.tally.missing > _MAX_MISSING:
        missing = figure(results.tally.missing, True)
        yield f"There is no verdict on the seats: the {missing} of games that did not finish could overturn any."
    else:
        family, wins = ("winning_side", "is among the winners in") if results.has_sides else ("seat", "wins")
        rates = sorted(filter(None, (results[f"{family}.{each.name}"] for each in win_shares)))
        low, high = (figure(each.value, True) for each in (rates[0], rates[-1]))
        seen = low if low == high else f"{low} to {high}"
        yield f"No seat is surely ahead or behind: each {wins} {seen} of games. {_unseen(win_shares)}"


def _uneven(results: Results, family: Literal["seat", "bot"], win_shares: Sequence[WinShare]) -> str:
    statistic = "winning_side" if family == "seat" and results.has_sides else family

    def named(chosen: Sequence[WinShare]) -> str:
        wins = [(each.name, results[f"{statistic}.{each.name}"]) for each in chosen]
        names = series((f"{name} ({figure(share.value, True)})" for name, share in wins if share), most=4)
        return f"{names} win{'s' * (len(chosen) == 1)}"

    ahead, behind = ([each for each in win_shares if _side(each) == side] for side in (1, -1))
    usual = (
        "than an even share of games" if statistic == family else "often than the average seat, alone or with others"
    )
    if ahead and behind:
        return f"{named(ahead)} more {usual}, and {named(behind)} less"
    return f"{named(ahead or behind)} {'more' if ahead else 'less'} {usual}" if ahead or behind else ""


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
    actions = [each for each in results.in_group("actions") if not each.sums.x]
    games = counted(results.tally.reviewed, _game(results))
    for offered, fate in ((False, "never on offer"), (True, "on offer but never taken")):
        names = [f"`{each.label}`" for each in actions if bool(results[f"take_rate.{each.label}"]) == offered]
        if names:
            yield f"In {games}, {series(names, most=4)} {'was' if len(names) == 1 else 'were'} {fate}."
