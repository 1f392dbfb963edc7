"""A run as CSV, with a row for each game."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rulewright.graph.flow import Routine
from rulewright.graph.game import Graph
from rulewright.graph.types import kind_of
from rulewright.lab.plan import Plan
from rulewright.lab.tally import measure_columns, values_of_measure
from rulewright.render.text.english import one_line
from rulewright.runtime.simulator import Games, Status

_STATUSES = [status.name.lower() for status in Status]
_SEAT_COLUMNS = ("bot", "win_share", "place", "score")


def columns_of(graphs: Sequence[Graph]) -> tuple[str, ...]:
    """The columns that any of the games has. Several games are told apart by `version`."""
    seats = max((graph.seats.members for graph in graphs), key=len)
    measures = (name for graph in graphs for measure in graph.measures for name in _measure_names(graph, measure))
    return (
        *["version"] * (len(graphs) > 1),
        *("game", "status", "decisions", "winners"),
        *(f"{column}.{seat}" for column in _SEAT_COLUMNS for seat in seats),
        *dict.fromkeys(measures),
    )


def header(columns: Iterable[str]) -> str:
    return written([columns])


def rows_of(plan: Plan, numbers: range, games: Games) -> str:
    graph = plan.version.game.graph
    seats, blank = graph.seats.members, [""] * len(numbers)
    lineups = [[as_text(str(bot)) for bot in plan.lineup(number)] for number in range(len(seats))]
    cells: dict[str, Iterable[object]] = {
        "version": [as_text(plan.version.label)] * len(numbers),
        "game": numbers,
        "status": [_STATUSES[status] for status in games.status.tolist()],
        "decisions": games.decisions.tolist(),
    }
    for at, seat in enumerate(seats):
        cells[f"bot.{seat}"] = [lineups[number % len(seats)][at] for number in numbers]
    for name, values in _results(graph, games):
        for row in np.flatnonzero(games.status):
            values[row] = ""
        cells[name] = values
    return written(zip(*(cells.get(column, blank) for column in plan.columns), strict=True))


def _results(graph: Graph, games: Games) -> Iterator[tuple[str, list[object]]]:
    """The columns that only a finished game fills."""
    seats, winners = graph.seats.members, games.won.sum(axis=1).tolist()
    yield (
        "winners",
        [" ".join([seat for seat, won in zip(seats, row, strict=True) if won]) for row in games.won.tolist()],
    )
    shares = [0, 1, *(1 / count for count in range(2, len(seats) + 1))]
    for at, seat in enumerate(seats):
        own = zip(games.won[:, at].tolist(), winners, strict=True)
        yield f"win_share.{seat}", [shares[won * count] for won, count in own]
        yield f"place.{seat}", games.places[:, at].tolist()
        yield f"score.{seat}", games.scores[:, at].tolist()
    for measure, columns in measure_columns(graph):
        words = _words(measure)
        for name, values in zip(_measure_names(graph, measure), games.measures[:, columns].T.tolist(), strict=True):
            yield name, ["" if value != value else words[int(value)] if words else int(value) for value in values]


def _words(measure: Routine) -> Sequence[str]:
    """A measure's values by their numbers, which for members count from 1."""
    return [as_text(word) for word in values_of_measure(measure)[not kind_of(measure.result) :]]


def _measure_names(graph: Graph, measure: Routine) -> list[str]:
    name = f"measure.{measure.name}"
    return [f"{name}.{seat}" for seat in graph.seats.members] if measure.parameters else [name]


def as_text(text: str) -> str:
    """Quotes what a spreadsheet would run as a formula, even after a semicolon where that parts its cells."""
    parts = one_line(text).split(";")
    return ";".join("'" + part if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in parts)


def written(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
