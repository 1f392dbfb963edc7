"""The report on one version's games."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rulewright.diagnostics import series
from rulewright.lab.intervals import Estimate
from rulewright.lab.matchups import matchups_in
from rulewright.lab.reports.findings import findings_of
from rulewright.lab.reports.formatting import NO_FIGURE, cell_of, figure
from rulewright.lab.reports.matchups import matchup_sections
from rulewright.lab.reports.report import MAX_ROWS, BarChart, HistogramChart, Report, ReportSection
from rulewright.lab.reports.study import Study, played_by
from rulewright.lab.statistics import Results
from rulewright.render.text.document import Section, TableCell, TextTable

HISTOGRAM_TITLES = {"decisions": "Decisions in a game", "score": "Final scores", "margin": "The best score's lead"}

_BRIEF_ROWS = 8
_MAX_BARS = 12


def simulation_report(study: Study) -> Report:
    [results] = study.versions
    sections: list[ReportSection] = []
    if results.tally.finished:
        sections += (*_wins(results), *sides_section(results), *matchup_sections(matchups_in(results), study.is_sure))
        sections += (each for make in (_course, _measures, _points, _actions, _members) for each in make(results))
    return study.report(played_by(results.tally.games, results), findings_of(study), sections)


def even_share(results: Results) -> float:
    """What each seat would win if all had equal chances."""
    return (1 - results.tally["draws",].x / results.tally.finished) / len(results.seats)


def _wins(results: Results) -> Iterator[ReportSection]:
    named, width = results.statistics, 3 if results.scored else 2
    rows = [
        [TableCell(seat), cell_of(named[f"seat.{seat}"]), cell_of(named[f"score.{seat}"])] for seat in results.seats
    ]
    rows += [[TableCell("nobody"), cell_of(named["draws"]), TableCell("")]] * bool(named["draws"].sums.x)
    tables = [TextTable(["Seat", "Wins", "Score"][:width], [row[:width] for row in rows])]
    if results.has_sides and not results.won_together:
        among = [[TableCell(seat), cell_of(named[f"winning_side.{seat}"])] for seat in results.seats]
        tables.append(TextTable(["Seat", "Among the winners"], among))
    shares = [(seat, [results[f"seat.{seat}"]]) for seat in results.seats]
    plots = [BarChart("Wins by seat", [""], shares, True, even_share(results) if len(shares) > 1 else None)]
    if len(bots := results.plan.bot_names) > 1:
        labels = [f"{bot} in {held} seats" if (held := results.seats_held(bot)) > 1 else bot for bot in bots]
        rows = [
            [TableCell(label), cell_of(named[f"bot.{bot}"]), cell_of(named[f"bot_score.{bot}"])][:width]
            for bot, label in zip(bots, labels, strict=True)
        ]
        tables.append(TextTable(["Bot", "Wins", "Score"][:width], rows))
        shares = [(label, [results[f"bot.{bot}"]]) for bot, label in zip(bots, labels, strict=True)]
        plots.append(BarChart("Wins by bot", [""], shares, True))
    yield Section("Who wins", [*tables, *plots])


def sides_section(results: Results) -> Iterator[ReportSection]:
    if sorts := [each for each in results.in_group("sides") if each.sums.y]:
        table = TextTable(
            ["A player whose", "Is among the winners"], [[TableCell(each.label), cell_of(each)] for each in sorts]
        )
        bars = BarChart(
            "Among the winners", [""], [(each.label, [each.estimate()]) for each in sorts[: 2 * _MAX_BARS]], True
        )
        note = (
            "A measure is taken at the end of the game, so it causes wins only if it was dealt or fixed at the start."
        )
        yield Section("Factions, sides and teams", [table, bars], note)


def _course(results: Results) -> Iterator[ReportSection]:
    histograms, rows = results.tally.histograms, []
    shared = [each for name, each in results.statistics.items() if name == "shared_wins" and each.sums.x]
    for statistic in (*results.in_group("course"), *shared):
        spread = histograms.get(statistic.name)
        seen = f"{spread.lowest:,} to {spread.highest:,}" if spread else ""
        rows.append([TableCell(statistic.label), cell_of(statistic), TableCell(seen)])
    plots = [
        HistogramChart(title, [""], [histograms[name]])
        for name, title in HISTOGRAM_TITLES.items()
        if name in histograms
    ]
    note = "Half-time is after half of a game's decisions; games with no sole leader then are left out of that row."
    table = TextTable(["", "Average", "Seen"], rows)
    yield Section("How a game goes", [table, *plots], note if results["halftime"] else "")


def _measures(results: Results) -> Iterator[ReportSection]:
    named = results.statistics
    measures = [each for each in results.in_group("measures") if each.sums.x or each.name.count(".") == 1]
    if not measures:
        return
    personal = [each for each in measures if f"{each.name}.winners" in named]
    rows = [
        [
            TableCell(each.label, each.doc),
            cell_of(each),
            cell_of(named[f"{each.name}.winners"]) if each in personal else TableCell(""),
        ]
        for each in measures
    ]
    width = 3 if personal else 2
    tables = [TextTable(["Measure", "Average", "Of winners"][:width], [row[:width] for row in rows])]
    if personal and len(results.seats) > 1:
        rows = [
            [TableCell(each.label), *(cell_of(named[f"{each.name}.{seat}"]) for seat in results.seats)]
            for each in personal
        ]
        tables.append(TextTable(["By seat", *results.seats], rows, ()))
    yield Section("Measures", tables)


def _points(results: Results) -> Iterator[ReportSection]:
    sources = sorted((each for each in results.in_group("points") if each.sums.y), key=lambda each: -abs(each.sums.x))
    if not sources:
        return
    pairs = [(each, results.statistics[f"winners_{each.name}"]) for each in sources]
    rows = [[TableCell(each.label), cell_of(each), cell_of(winners)] for each, winners in pairs]
    bars = [(each.label, [each.estimate(), winners.estimate()]) for each, winners in pairs[:_MAX_BARS]]
    plot = BarChart("Points in a game", ["A player", "A winner"], bars, False)
    note = "Each change in a score is put down to the phase or effect, and the action, in which it happened."
    if results.graph.terms:
        note = "The score is a sum, and these are its terms at the end of the game."
    yield Section("Where the points come from", [TextTable(["Source", "A player", "A winner"], rows), plot], note)


def _usage(results: Results, names: Sequence[str], heading: str, brief: Sequence[int] | None) -> TextTable:
    named, rows = results.statistics, []
    for name in names:
        offered, taken = named[f"offered.{name}"], named[f"taken.{name}"]
        counts = [
            TableCell(figure(each.sums.x / each.sums.y, False) if each.sums.y else NO_FIGURE)
            for each in (offered, taken)
        ]
        rows.append(
            [TableCell(taken.label), *counts, cell_of(named[f"take_rate.{name}"]), cell_of(named[f"takers_win.{name}"])]
        )
    return TextTable([heading, "Offered", "Taken", "Take rate", "Takers win"], rows, brief)


def _actions(results: Results) -> Iterator[ReportSection]:
    names = [each.name.removeprefix("taken.") for each in results.in_group("actions")]
    if not (names and results.tally.reviewed):
        return
    note = (
        "Offered and taken are times in a game. Takers win is the win rate of players who took it at least once, "
        f"against {figure(even_share(results), True)} for any player. It is a correlation: a move may win games, "
        "or be what those who are winning can afford. `rulewright balance` tells which."
    )
    names = (
        sorted(names, key=lambda name: -results.statistics[f"taken.{name}"].sums.x) if len(names) > MAX_ROWS else names
    )
    rates = [(name, [rate]) for name in names if (rate := results[f"take_rate.{name}"]) and rate.value < 1]
    plots = [BarChart("Taken when on offer", [""], rates[: 2 * _MAX_BARS], True)] if rates else []
    yield Section("Actions", [_usage(results, names, "Action", None), *plots], note)


def _members(results: Results) -> Iterator[ReportSection]:
    names = [each.name.removeprefix("take_rate.") for each in results.in_group("members")]
    if not (names and results.tally.reviewed):
        return
    even, wins = even_share(results), [results[f"takers_win.{name}"] for name in names]
    striking = sorted(range(len(names)), key=lambda at: -_distance(wins[at], even))[:_BRIEF_ROWS]
    striking.sort(key=lambda at: -rate.value if (rate := wins[at]) else 0)
    table = _usage(results, names, "Move", striking)
    note = "The same for each card, tile or place named in a move."
    if len(names) > _BRIEF_ROWS:
        note += f" Of {len(names):,} rows, the most striking come first; among so many, some stand out by luck."
    missing = [
        f"`{results.label_of(topic)}`"
        for at, topic in enumerate(results.topics)
        if topic.member and not results.tally["taken", at].y
    ]
    if missing:
        note += f" Never on offer: {series(missing, most=3)}."
    bars = [(table.rows[at][0].text, [wins[at]]) for at in striking if wins[at]]
    plots = (
        [BarChart("Win rate of those who took it", [""], bars, True, even)] if len(results.seats) > 1 and bars else []
    )
    yield Section("Cards, tiles and places", [table, *plots], note)


def _distance(estimate: Estimate | None, even: float) -> float:
    return max(estimate.low - even, even - estimate.high) if estimate else -1
