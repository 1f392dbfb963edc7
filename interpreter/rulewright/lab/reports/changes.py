"""What changed from the first version, and what could not be told apart, in a few sentences."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rulewright.diagnostics import counted, series
from rulewright.lab.comparison import Difference
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.reports.findings import uneven_seats
from rulewright.lab.reports.formatting import change_of, figure
from rulewright.lab.reports.study import Study, caveat

ByVersion = dict[int, Difference]
"""One statistic's differences, by version."""

_FAMILY_ORDER = ("errors", "unfinished", "seat", "bot", "draws", "decisions", "score", "points", "measure", "halftime")
_MAX_SENTENCES = 6
_ONLY_IF_SEEN = {"errors", "unfinished", "shared_wins", "draws"}


def comparison_findings(study: Study) -> list[str]:
    rows = by_statistic(study.differences).values()
    changed = [row for row in rows if any(each.sure for each in row.values())]
    changes = [_capital(_change(row, study.labels)) + "." for row in _worth_telling(study, changed)]
    alike = _alike([row for row in rows if not any(each.sure for each in row.values())], study.differences)
    limits = [f"No change could be told in {series(alike, 'or', 6)}."] if changed and alike else []
    limits += _unseen(study.differences)
    return [
        *_overview(study),
        *changes,
        *[" ".join(limits)] * bool(limits),
        *_balance(study),
        caveat(study.versions[0].plan),
    ]


def _balance(study: Study) -> Iterator[str]:
    """Whether the seats are equal within each version, which is another question than whether they changed."""
    judged = [each for each in study.versions if each.win_shares("seat") and not each.won_together]
    uneven = [(each.plan.version.label, text) for each in judged if (text := uneven_seats(each, RISK / len(judged)))]
    if len(study.versions) == 2:
        yield from (f"In {label}, {text}." for label, text in uneven)
    elif uneven:
        rest = "; with the rest, that cannot be told" * (len(uneven) < len(judged))
        yield f"The seats do not have equal chances with {series((label for label, _ in uneven), most=4)}{rest}."
    if judged and not uneven:
        labels = [each.plan.version.label for each in judged]
        where = "any version" if len(judged) == len(study.versions) else series(labels, "or", 4)
        yield f"No seat is surely ahead or behind in {where}."


def by_statistic(differences: Iterable[Difference]) -> dict[str, ByVersion]:
    rows: dict[str, ByVersion] = {}
    for each in differences:
        rows.setdefault(each.statistic.name, {})[each.version] = each
    return rows


def any_of(row: ByVersion) -> Difference:
    return next(iter(row.values()))


def _overview(study: Study) -> Iterator[str]:
    first, *others = labels = study.labels
    if idle := [label for label, each in zip(labels, study.versions, strict=True) if not each.tally.finished]:
        yield f"No game of {series(idle, 'or', 4)} finished, so little can be compared."
    sure = Counter(each.version for each in study.differences if each.sure)
    figures = counted(len(by_statistic(study.differences)), "figure")
    if sure:
        (at, count), *rest = sure.items()
        also = f"; {series((f'{labels[other]} in {own:,}' for other, own in rest), most=6)}" if rest else ""
        yield f"{labels[at]} surely differs from {first} in {count:,} of the {figures} compared{also}."
    if alike := [label for at, label in enumerate(others, 1) if not sure[at] and not {label, first} & set(idle)]:
        yield f"These games cannot tell {series(alike, 'or', 6)} from {first} in any of the {figures} compared."
    if len({len(each.seats) for each in study.versions}) > 1:
        yield "The versions have different numbers of players, which itself changes each seat's share (see --players)."


def _worth_telling(study: Study, changed: Sequence[ByVersion]) -> list[ByVersion]:
    """The most important changes, with few of any one family, so that the sentences say different things."""
    room = Counter({"seat": 1 if len(study.versions[0].seats) == 2 else 2, "measure": 2})
    if len(study.versions[0].seats) > 1 and all(
        each.won_together or not each.win_shares("seat") for each in study.versions
    ):
        room["seat"] = room["shared_wins"] = 0  # A seat has only a part of the team's wins, which the draws tell whole.
    told = []
    for row in sorted(changed, key=lambda row: min(_importance(each) for each in row.values() if each.sure)):
        family = _family(any_of(row))
        if room.setdefault(family, 1):
            room[family] -= 1
            told.append(row)
    return told[:_MAX_SENTENCES]


def _family(difference: Difference) -> str:
    return difference.statistic.name.partition(".")[0]


def _importance(difference: Difference) -> tuple[int, bool, float]:
    family = _family(difference)
    rank = _FAMILY_ORDER.index(family) if family in _FAMILY_ORDER else len(_FAMILY_ORDER) + (not difference.main)
    size = abs(difference.change.value) if family in ("points", "seat") else significance(difference.change)
    return rank, difference.statistic.name == "score.winners", -size


def significance(change: Estimate) -> float:
    return abs(change.value) / (change.high - change.low) if change.high > change.low else 0


def _capital(text: str) -> str:
    """Starts a sentence with a capital, unless with a seat, a bot or a name from the rules."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "what ", "a ")) else text


def _change(row: ByVersion, labels: Sequence[str]) -> str:
    statistic, before = any_of(row).statistic, any_of(row).before
    start, sure = figure(before.value, statistic.is_share), [each for each in row.values() if each.sure]
    ends: dict[str, list[str]] = {}
    for each in sure:
        detail = f"with {labels[each.version]}" if len(labels) > 2 else f"(by {_size(each)})"
        way = "rises" if each.change.value > 0 else "falls"
        ends.setdefault(way, []).append(f"to {figure(each.after.value, statistic.is_share)} {detail}")
    if len(labels) == 2:
        return f"{statistic.phrase} {way} from {start} {ends[way][0]}"
    moves = ", and ".join(f"{way} {series(own, most=3)}" for way, own in ends.items())
    return f"{statistic.phrase} is {start} with {labels[0]}; it {moves}"


def _size(difference: Difference) -> str:
    change, is_share = difference.change, difference.statistic.is_share
    upward = change if change.value > 0 else Estimate(-change.value, -change.high, -change.low)
    return change_of(upward, is_share)[1].replace("+", "") + " points" * is_share


def _steady_seats(differences: Sequence[Difference]) -> list[Difference]:
    """The seats' differences, if none of them is sure."""
    seats = [each for each in differences if _family(each) == "seat"]
    return [] if any(each.sure for each in seats) else seats


def _alike(unchanged: Sequence[ByVersion], differences: Sequence[Difference]) -> list[str]:
    alike = [any_of(row) for row in unchanged if any_of(row).main and worth_a_row(row)]
    others = [each.statistic for each in alike if _family(each) not in ("seat", "shared_wins")]
    seats = ["the seats' chances"] if _steady_seats(differences) else []
    return seats + [each.phrase.removesuffix(" for a player") for each in others]


def _unseen(differences: Sequence[Difference]) -> Iterator[str]:
    if seats := _steady_seats(differences):
        widest = math.ceil(1000 * max(max(-each.change.low, each.change.high) for each in seats)) / 10
        yield f"A change of up to {widest:g} percentage points in a seat's share of wins could have been missed."


def worth_a_row(row: ByVersion) -> bool:
    name = any_of(row).statistic.name
    optional = name in _ONLY_IF_SEEN or (name.startswith("measure.") and name.count(".") > 1)
    return not optional or any(each.before.value or each.after.value for each in row.values())
