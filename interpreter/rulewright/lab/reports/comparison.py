"""The report on several versions: what changed from the first, and what could not be told apart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from rulewright.lab.comparison import Difference
from rulewright.lab.intervals import Estimate
from rulewright.lab.reports.findings import balance
from rulewright.lab.reports.page import Bars, Cell, Page, Section, Spread, Table
from rulewright.lab.reports.simulation import SPREADS, even_share, in_group
from rulewright.lab.reports.study import Study, caveat, players_of
from rulewright.lab.reports.words import NO_FIGURE, change_of, counted, figure, listed
from rulewright.lab.statistics import Group, Statistic

_SECTIONS: dict[Group, tuple[str, str]] = {
    "wins": ("Who wins", ""),
    "course": ("How a game goes", ""),
    "measures": ("Measures", ""),
    "points": ("Where the points come from", "A player's points in a game, by the phase and action that gave them."),
    "actions": ("Actions", "Times taken in a game."),
    "members": ("Cards, tiles and places", "How often a move that names one was taken, when one was on offer."),
}
_TOLD_FIRST = ("errors", "unfinished", "seat", "bot", "draws", "decisions", "score", "margin", "halftime")
_UNTOLD = {"score.winners"}  # It says much the same as the average score.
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
    return Page(
        f"{labels[0]} against {listed(labels[1:], 3)}",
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
    findings = []
    for at in range(1, len(study.versions)):
        findings += _findings(study, at)
    if len(study.versions) == 2:
        for label, version in zip(study.labels, study.versions, strict=True):
            if version.tally.finished and len(version.seats) > 1:
                findings += [f"In {label}, {text[0].lower()}{text[1:]}" for text in balance(version)]
    return [*findings, caveat(study.versions[0].plan)]


def _findings(study: Study, at: int) -> Iterator[str]:
    label, first, two = study.labels[at], study.labels[0], len(study.versions) == 2
    own = [each for each in study.differences if each.version == at]
    sure = sorted((each for each in own if each.sure), key=_importance)
    told = [each for each in sure if each.statistic.name not in _UNTOLD][: 5 if two else 2] or sure
    if len(study.versions[at].seats) != len(study.versions[0].seats):
        yield f"{label} has another number of players than {first}, which itself changes the seats' shares."
    if not (study.versions[0].tally.finished and study.versions[at].tally.finished):
        yield f"No game of {label if study.versions[0].tally.finished else first} finished, so little can be compared."
    elif not sure:
        yield f"These games cannot tell {label} from {first}.{_unseen(own)}"
    if not sure:
        return
    if two:
        yield f"{label} surely differs from {first} in {len(sure):,} of the {len(own):,} figures compared."
        yield from (f"{_capital(_change(each))}." for each in told)
        if alike := _alike(own):
            yield f"No change could be told in {listed(alike, 5, 'or')}.{_unseen(own)}"
    else:
        more = f" ({len(sure) - len(told):,} more changed)" if len(sure) > len(told) else ""
        seats = f" No change could be told in the seats' chances.{_unseen(own)}" if _unseen(own) else ""
        yield f"With {label}, {listed(map(_change, told))}{more}.{seats}"


def _importance(difference: Difference) -> tuple[int, float]:
    family = difference.statistic.name.partition(".")[0]
    rank = _TOLD_FIRST.index(family) if family in _TOLD_FIRST else len(_TOLD_FIRST) + (not difference.main)
    return rank, -_clearness(difference.change)


def _clearness(change: Estimate) -> float:
    return abs(change.value) / (change.high - change.low) if change.high > change.low else 0


def _capital(text: str) -> str:
    """Seats, bots and names from the rules keep their own spelling."""
    return text[0].upper() + text[1:] if text.startswith(("the ", "what ", "a ")) else text


def _change(difference: Difference) -> str:
    statistic, change = difference.statistic, difference.change
    before, after = (figure(each.value, statistic.is_share) for each in (difference.before, difference.after))
    size = change_of(change, statistic.is_share)[1] + " points" * statistic.is_share
    return f"{statistic.phrase} {'rises' if change.value > 0 else 'falls'} from {before} to {after} ({size})"


def _seats(differences: Sequence[Difference]) -> list[Difference]:
    """Their differences, if none is sure."""
    seats = [each for each in differences if each.statistic.name.startswith("seat.")]
    return [] if any(each.sure for each in seats) else seats


def _alike(differences: Sequence[Difference]) -> list[str]:
    alike = [each.statistic for each in differences if each.main and not each.sure and _worth_a_row([each])]
    others = [each.phrase for each in alike if not each.name.startswith("seat.") and each.name not in _UNTOLD]
    return ["the seats' chances"] * bool(_seats(differences)) + others


def _unseen(differences: Sequence[Difference]) -> str:
    if not (seats := _seats(differences)):
        return ""
    widest = math.ceil(1000 * max(max(-each.change.low, each.change.high) for each in seats)) / 10
    return f" A seat's share could have moved by up to {widest:g} percentage points unseen."


def _worth_a_row(differences: Sequence[Difference]) -> bool:
    name = differences[0].statistic.name
    optional = name in _ONLY_IF_SEEN or (name.startswith("measure.") and name.count(".") > 1)
    return not optional or any(each.before.value or each.after.value for each in differences)


def _section(study: Study, group: Group) -> Iterator[Section]:
    rows: dict[str, dict[int, Difference]] = {}
    for each in study.differences:
        if each.statistic.group == group:
            rows.setdefault(each.statistic.name, {})[each.version] = each
    shown = [row for row in rows.values() if _worth_a_row(list(row.values()))]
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


def _row(row: dict[int, Difference], others: range) -> list[Cell]:
    some = next(iter(row.values()))
    is_share = some.statistic.is_share
    cells = [Cell(some.statistic.label), Cell(figure(some.before.value, is_share))]
    for at in others:
        if each := row.get(at):
            cells += [Cell(figure(each.after.value, is_share)), Cell(*change_of(each.change, is_share), each.sure)]
        else:
            cells += [Cell(NO_FIGURE), Cell("")]
    return cells


def _plots(
    study: Study, group: Group, rows: Sequence[dict[int, Difference]], brief: Sequence[int] | None
) -> Iterator[Bars | Spread]:
    versions, labels = study.versions, study.labels

    def bars(statistics: Sequence[Statistic]) -> list[tuple[str, list[Estimate | None]]]:
        return [(each.label, [version[each.name] for version in versions]) for each in statistics]

    compared = [next(iter(row.values())).statistic for row in rows]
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
