"""What changed from the first version, and what could not be told apart, in a few sentences."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rulewright.diagnostics import counted, series
from rulewright.lab.comparison import Difference
from rulewright.lab.intervals import RISK, Estimate
from rulewright.lab.reports.findings import uneven_seats
from rulewright.lab.reports.formatting import change_of, change_with_bounds, figure
from rulewright.lab.reports.study import Study, agreement

ByVersion = dict[int, Difference]
"""One statistic's differences, by version."""

_FAMILY_ORDER = (
    "errors",
    "unfinished",
    "seat",
    "wins",
    "bot",
    "draws",
    "decisions",
    "score",
    "points",
    "measure",
    "halftime",
)
_MAX_SENTENCES = 6
_MAX_DISPUTES = 3
_ONLY_IF_SEEN = {"errors", "unfinished", "shared_wins", "draws"}


def comparison_findings(study: Study) -> list[str]:
    rows = by_statistic(study.differences).values()
    changed = [row for row in rows if any(each.sure for each in row.values())]
    changes = [
        f"{_capital(_change(row, study.labels))}.{agreement(study.bots)}" for row in _worth_telling(study, changed)
    ]
    changes += _disputes(study, [row for row in rows if not any(each.sure for each in row.values())])
    alike = _alike([row for row in rows if not any(each.witness for each in row.values())], study.differences)
    limits = [f"No change could be told in {series(alike, 'or', 6)}."] if changes and alike else []
    limits += _unseen(study.differences)
    return [
        *_overview(study),
        *changes,
        *[" ".join(limits)] * bool(limits),
        *_balance(study),
    ]


def _balance(study: Study) -> Iterator[str]:
    """Whether the seats are equal within each version, which is another question than whether they changed."""
    judged = [at for at, each in enumerate(study.versions) if each.win_shares("seat") and not each.won_together]
    uneven, disputed = [], []
    for at in judged:
        label, played = study.labels[at], [versions[at] for versions in study.panel]
        risk = RISK / len(judged) / len(played)
        texts, agreed = [uneven_seats(each, risk) for each in played], uneven_seats(played[0], risk, played[1:])
        if agreed:
            uneven.append((label, agreed))
        if any(texts) and not (agreed and agreed == texts[0]):
            found = (
                f"with {bot}, {text or 'none surely stands out'}" for bot, text in zip(study.bots, texts, strict=True)
            )
            disputed.append(
                f"The bots do not agree on {'all ' * bool(agreed)}the seats in {label}: {'; '.join(found)}."
            )
    if len(study.versions) == 2:
        yield from (f"In {label}, {text}.{agreement(study.bots)}" for label, text in uneven)
    elif uneven:
        rest = "; with the rest, that cannot be told" * (len(uneven) < len(judged))
        labels = series((label for label, _ in uneven), most=4)
        yield f"The seats do not have equal chances with {labels}{rest}.{agreement(study.bots)}"
    yield from disputed[:_MAX_DISPUTES]
    if judged and not uneven and not disputed:
        where = (
            "any version"
            if len(judged) == len(study.versions)
            else series((study.labels[at] for at in judged), "or", 4)
        )
        yield f"No seat is surely ahead or behind in {where}."


def _disputes(study: Study, rows: Sequence[ByVersion]) -> Iterator[str]:
    """The most important changes that one bot shows and another does not."""
    disputed = [each for row in rows for each in islice((each for each in row.values() if each.disputed), 1)]
    firsts = {_family(each): each for each in sorted(disputed, key=_importance, reverse=True)}
    for each in sorted(firsts.values(), key=_importance)[:_MAX_DISPUTES]:
        is_share = each.statistic.is_share
        found = (
            f"{change_with_bounds(own.alone, is_share) if own else 'nothing'} with {bot}"
            for own, bot in zip((each, *each.others), study.bots, strict=True)
        )
        where = f" with {study.labels[each.version]}" * (len(study.labels) > 2)
        yield (
            f"The bots do not agree on {each.statistic.phrase}{where}, so its change is not sure: "
            f"it is {series(found)}{', in percentage points' * is_share}."
        )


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
    shown = Counter(each.version for each in study.differences if each.witness)
    figures = counted(len(by_statistic(study.differences)), "figure")
    if sure:
        (at, count), *rest = sure.items()
        also = f"; {series((f'{labels[other]} in {own:,}' for other, own in rest), most=6)}" if rest else ""
        yield f"{labels[at]} {study.surely}differs from {first} in {count:,} of the {figures} compared{also}."
    if alike := [label for at, label in enumerate(others, 1) if not shown[at] and not {label, first} & set(idle)]:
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
    change = difference.change if difference.change.excludes(0) else difference.alone
    is_share = difference.statistic.is_share
    upward = change if change.value > 0 else Estimate(-change.value, -change.high, -change.low)
    return change_of(upward, is_share)[1].replace("+", "") + " points" * is_share


def _steady_seats(differences: Sequence[Difference]) -> list[Difference]:
    """The seats' differences, if none of them is sure."""
    seats = [each for each in differences if _family(each) == "seat"]
    return [] if any(each.witness for each in seats) else seats


def _alike(unchanged: Sequence[ByVersion], differences: Sequence[Difference]) -> list[str]:
    alike = [any_of(row) for row in unchanged if any_of(row).main and worth_a_row(row)]
    others = [each.statistic for each in alike if _family(each) not in ("seat", "shared_wins", "wins")]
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
