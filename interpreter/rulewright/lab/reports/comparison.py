"""The report on several versions: what changed from the first, and what could not be told apart."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rulewright.lab.comparison import NOTHING, ZERO_IF_MISSING, Difference
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.findings import uneven_seats
from rulewright.lab.reports.page import Bars, Cell, Page, Section, Spread, Table
from rulewright.lab.reports.simulation import SPREADS, even_share, in_group
from rulewright.lab.reports.study import Study, caveat, players_of
from rulewright.lab.reports.words import NO_FIGURE, change_of, counted, figure, listed
from rulewright.lab.statistics import Group, Statistic

Row = dict[int, Difference]
"""One statistic's differences, by version."""

_SECTIONS: dict[Group, tuple[str, str]] = {
    "wins": ("Who wins", ""),
    "course": ("How a game goes", ""),
    "measures": ("Measures", ""),
    "points": ("Where the points come from", "A player's points in a game, by the phase and action that gave them."),
    "actions": ("Actions", "Times taken in a game."),
    "members": ("Cards, tiles and places", "How often a move that names one was taken, when one was on offer."),
}
_TOLD_FIRST = (
    "errors",
    "unfinished",
    "seat",
    "bot",
    "draws",
    "decisions",
    "score",
    "points",
    "margin",
    "halftime",
    "measure",
)
_MOST_TOLD = 6
_ONLY_IF_SEEN = {"errors", "unfinished", "shared_wins", "draws"}
_BRIEF_ROWS = 8
_MOST_BARS = 10


def comparison_page(study: Study) -> Page:
    first, labels = study.versions[0], study.labels
    games = listed((f"{count:,}" for count in dict.fromkeys(each.tally.games for each in study.versions)), 3, "or")
    players = listed(map(str, dict.fromkeys(len(each.seats) for each in study.versions)), last="or")
    comparisons = counted(len(study.differences), "comparison")
    method = (
        f"A * marks a sure change from {labels[0]}. The intervals of changes are widened for the {comparisons} made, "
        "so that the chance of even one false * is under 5%. Changes in shares are in percentage points."
    )
    titles = [version.plan.version.game.title for version in study.versions]
    title, heading = titles[0], f"{labels[0]} against {listed(labels[1:], 3)}"
    return Page(
        heading if labels[0].startswith(title) or len(set(titles)) > 1 else f"{title}, {heading}",
        f"{games} game{'s' * (games != '1')} of each, for {players} player{'s' * (players != '1')}, "
        f"played by {players_of(first.plan)}",
        list(study.warnings()),
        comparison_findings(study),
        [section for group in _SECTIONS for section in _section(study, group)],
        list(study.failures()),
        [method, *study.method()],
        study.command,
    )


def comparison_findings(study: Study) -> list[str]:
    rows = _rows(study.differences).values()
    changed = [row for row in rows if any(each.sure for each in row.values())]
    changes = [_capital(_change(row, study.labels)) + "." for row in _worth_telling(study, changed)]
    alike = _alike([row for row in rows if not any(each.sure for each in row.values())], study.differences)
    limits = [f"No change could be told in {listed(alike, 6, 'or')}."] if changed and alike else []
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
    judged = [each for each in study.versions if len(each.seats) > 1 and each.edges("seat")]
    uneven = [(each.plan.version.label, text) for each in judged if (text := uneven_seats(each))]
    if len(study.versions) == 2:
        yield from (f"In {label}, {text}." for label, text in uneven)
    elif uneven:
        yield f"The seats do not have equal chances with {listed((label for label, _ in uneven), 4)}."
    if judged and not uneven:
        yield "No seat is surely ahead or behind in any version."


def _rows(differences: Iterable[Difference]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for each in differences:
        rows.setdefault(each.statistic.name, {})[each.version] = each
    return rows


def _any(row: Row) -> Difference:
    return next(iter(row.values()))


def _overview(study: Study) -> Iterator[str]:
    first, *others = labels = study.labels
    if idle := [label for label, each in zip(labels, study.versions, strict=True) if not each.tally.finished]:
        yield f"No game of {listed(idle, 4, 'or')} finished, so little can be compared."
    sure = Counter(each.version for each in study.differences if each.sure)
    figures = counted(len(_rows(study.differences)), "figure")
    if len(others) == 1 and sure:
        yield f"{others[0]} surely differs from {first} in {sure[1]:,} of the {figures} compared."
    elif sure:
        counts = listed((f"{count:,} with {labels[at]}" for at, count in sure.items()), 6)
        yield f"Of {figures}, the number that surely differ from {first} is {counts}."
    if alike := [label for at, label in enumerate(others, 1) if not sure[at] and not {label, first} & set(idle)]:
        yield f"These games cannot tell {listed(alike, 6, 'or')} from {first} in any of the {figures} compared."
    if len({len(each.seats) for each in study.versions}) > 1:
        yield "The versions have different numbers of players, which in itself changes each seat's share."


def _worth_telling(study: Study, changed: Sequence[Row]) -> list[Row]:
    """The most important, with few of any one family, so that the sentences say different things."""
    room = Counter({"seat": 1 if len(study.versions[0].seats) == 2 else 2, "measure": 2})
    told = []
    for row in sorted(changed, key=lambda row: min(_importance(each) for each in row.values() if each.sure)):
        family = _family(_any(row))
        if room.setdefault(family, 1):
            room[family] -= 1
            told.append(row)
    return told[:_MOST_TOLD]


def _family(difference: Difference) -> str:
    return difference.statistic.name.partition(".")[0]


def _importance(difference: Difference) -> tuple[int, bool, float]:
    family = _family(difference)
    rank = _TOLD_FIRST.index(family) if family in _TOLD_FIRST else len(_TOLD_FIRST)
    size = abs(difference.change.value) if family in ("points", "seat") else _clearness(difference.change)
    return rank, difference.statistic.name == "score.winners", -size


def _clearness(change: Estimate) -> float:
    return abs(change.value) / (change.high - change.low) if change.high > change.low else 0


def _capital(text: str) -> str:
    """Seats, bots and names from the rules keep their own spelling."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "what ", "a ")) else text


def _change(row: Row, labels: Sequence[str]) -> str:
    statistic, before = _any(row).statistic, _any(row).before
    start, sure = figure(before.value, statistic.is_share), [each for each in row.values() if each.sure]
    moves = [
        ("rises" if each.change.value > 0 else "falls", figure(each.after.value, statistic.is_share)) for each in sure
    ]
    if len(labels) == 2:
        change = sure[0].change
        change = change if change.value > 0 else Estimate(-change.value, -change.high, -change.low)
        size = "by " + change_of(change, statistic.is_share)[1].replace("+", "") + " points" * statistic.is_share
        return f"{statistic.phrase} {moves[0][0]} from {start} to {moves[0][1]} ({size})"
    ways = [
        f"{way} "
        + listed(
            [
                f"to {end} with {labels[each.version]}"
                for each, (own, end) in zip(sure, moves, strict=True)
                if own == way
            ],
            3,
        )
        for way in dict.fromkeys(way for way, _ in moves)
    ]
    return f"{statistic.phrase} is {start} with {labels[0]}; it {', and '.join(ways)}"


def _steady_seats(differences: Sequence[Difference]) -> list[Difference]:
    """The seats' differences, if none of them is sure."""
    seats = [each for each in differences if _family(each) == "seat"]
    return [] if any(each.sure for each in seats) else seats


def _alike(unchanged: Sequence[Row], differences: Sequence[Difference]) -> list[str]:
    alike = [_any(row) for row in unchanged if _any(row).main and _worth_a_row(row)]
    others = [each.statistic.phrase for each in alike if _family(each) not in ("seat", "shared_wins")]
    return ["the seats' chances"] * bool(_steady_seats(differences)) + [
        text.removesuffix(" for a player") for text in others
    ]


def _unseen(differences: Sequence[Difference]) -> Iterator[str]:
    if seats := _steady_seats(differences):
        widest = math.ceil(1000 * max(max(-each.change.low, each.change.high) for each in seats)) / 10
        yield f"A change of up to {widest:g} percentage points in a seat's share of wins could have been missed."


def _worth_a_row(row: Row) -> bool:
    name = _any(row).statistic.name
    optional = name in _ONLY_IF_SEEN or (name.startswith("measure.") and name.count(".") > 1)
    return not optional or any(each.before.value or each.after.value for each in row.values())


def _section(study: Study, group: Group) -> Iterator[Section]:
    rows = _rows(each for each in study.differences if each.statistic.group == group)
    shown = list(filter(_worth_a_row, rows.values()))
    if not shown:
        return
    brief = None
    if group in ("actions", "members") or len(shown) > 3 * _BRIEF_ROWS:
        clearness = [max(_clearness(each.change) if each.sure else 0 for each in row.values()) for row in shown]
        brief = sorted(filter(clearness.__getitem__, range(len(shown))), key=lambda at: -clearness[at])[:_BRIEF_ROWS]
    title, note = _SECTIONS[group]
    if brief is not None:
        note = f"{note} {'The surest changes come first' if brief else 'None surely changed'}.".strip()
    others = range(1, len(study.versions))
    headers = ["", study.labels[0], *(text for at in others for text in (study.labels[at], "Change"))]
    table = Table(headers, [_row(row, others) for row in shown], brief)
    yield Section(title, note, [table], list(_plots(study, group, shown, brief)))


def _row(row: Row, others: range) -> list[Cell]:
    some = _any(row)
    is_share = some.statistic.is_share
    cells = [Cell(some.statistic.label, some.statistic.doc), Cell(figure(some.before.value, is_share))]
    for at in others:
        if each := row.get(at):
            cells += [Cell(figure(each.after.value, is_share)), Cell(*change_of(each.change, is_share), each.sure)]
        else:
            cells += [Cell(NO_FIGURE), Cell("")]
    return cells


def _plots(study: Study, group: Group, rows: Sequence[Row], brief: Sequence[int] | None) -> Iterator[Bars | Spread]:
    versions, labels = study.versions, study.labels

    def bars(statistics: Sequence[Statistic]) -> list[tuple[str, list[Estimate | None]]]:
        missing = NOTHING if group in ZERO_IF_MISSING else None
        return [(each.label, [version[each.name] or missing for version in versions]) for each in statistics]

    compared = [_any(row).statistic for row in rows]
    if group == "wins" and all(version.tally.finished for version in versions):
        seats = [
            each for each in in_group(max(versions, key=lambda v: len(v.seats)), group) if each.name[:5] == "seat."
        ]
        evens = [even_share(version) for version in versions]
        even = evens[0] if max(evens) - min(evens) < 0.005 and len(seats) > 1 else None
        yield Bars("Wins by seat", labels, bars(seats), True, even)
    elif group == "course":
        for name, title in SPREADS.items():
            if any(histograms := [version.tally.histograms.get(name) for version in versions]):
                yield Spread(title, labels, histograms)
    elif group == "points":
        largest = sorted(compared, key=lambda each: -max(abs(e.value) for v in versions if (e := v[each.name])))
        yield Bars("A player's points in a game", labels, bars(largest[:_MOST_BARS]), False)
    elif group in ("actions", "members") and brief:
        yield Bars("The surest changes", labels, bars([compared[at] for at in brief]), group == "members")
