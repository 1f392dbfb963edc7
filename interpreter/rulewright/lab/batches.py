"""A worker's job: to play some consecutive games of a plan, and tally them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from rulewright.bots import BotError
from rulewright.lab.plan import Plan
from rulewright.lab.spreadsheet import rows_of
from rulewright.lab.tally import Tally, tally_games, tally_reviews, tally_trials
from rulewright.runtime.simulator import STEP_LIMIT, GameRecord, Games, Status

_RANDOM_RESULTS_AT_ONCE = 600_000  # In numbers: enough to hide Python's part, yet only a few megabytes.
_BOT_GAMES_AT_ONCE = 200
_REVIEW_COUNTS_AT_ONCE = 500_000


class Batch(NamedTuple):
    """Games of one of the run's plans, given by its position."""

    plan: int
    numbers: range


class BatchResult(NamedTuple):
    """A batch's results. `reviewing` is the part of the worker's `seconds` that went on replays."""

    batch: Batch
    tally: Tally
    rows: str
    seconds: float
    reviewing: float


def play_batch(plans: Sequence[Plan], batch: Batch) -> BatchResult:
    plan, started = plans[batch.plan], time.perf_counter()
    tally, rows, reviewing = Tally(), [], 0.0
    at_once = _RANDOM_RESULTS_AT_ONCE // len(Games.blank_columns(plan.version.game.graph, 0)) + 1
    size = at_once if plan.all_random else _BOT_GAMES_AT_ONCE
    for block, numbers in ((at, piece) for at, part in plan.blocks(batch.numbers) for piece in _pieces(part, size)):
        games, records = (_random_games if plan.all_random else _bot_games)(plan, numbers)
        part = tally_games(plan, numbers, games, records)
        if plan.scoring:
            part += Tally(sums=dict(tally_trials(plan, games, list(records.values()))))
        if blind := [record.blind_moves for record in records.values() if record.blind_moves]:
            part += Tally(blind_moves=sum(blind), blind_games=len(blind))
        if plan.columns:
            rows.append(rows_of(plan, numbers, games))
        if numbers.start <= plan.sample:
            review_started = time.perf_counter()
            part += _review(plan, numbers, games, records)
            reviewing += time.perf_counter() - review_started
        tally += evolve(part, blocks={block: part}) if plan.paired else part
    return BatchResult(batch, tally, "".join(rows), time.perf_counter() - started, reviewing)


def _pieces(whole: range, size: int) -> Iterator[range]:
    return (whole[start : start + size] for start in range(0, len(whole), size))


def _random_games(plan: Plan, numbers: range) -> tuple[Games, dict[int, GameRecord]]:
    return plan.version.simulator.games(plan.seeds(numbers), plan.limit, STEP_LIMIT), {}


def _bot_games(plan: Plan, numbers: range) -> tuple[Games, dict[int, GameRecord]]:
    records: dict[int, GameRecord] = {}
    for number in numbers:
        try:
            records[number] = plan.record(number)
        except BotError as error:
            raise BotError(f"in game {number}, {error}") from None
    return Games.of(plan.version.simulator.codebook, list(records.values())), records


def _review(plan: Plan, numbers: range, games: Games, records: Mapping[int, GameRecord]) -> Tally:
    simulator, tally = plan.version.simulator, Tally()
    finished = np.flatnonzero(games.status[: plan.sample + 1 - numbers.start] == Status.FINISHED)
    counts = simulator.graph.players * (len(simulator.codebook.topics) + 1)
    for piece in _pieces(range(len(finished)), _REVIEW_COUNTS_AT_ONCE // counts + 1):
        rows = finished[piece.start : piece.stop]
        played = (records.get(numbers[row]) or plan.record(numbers[row]) for row in rows)
        tally += tally_reviews([simulator.review(each.steps) for each in played], games.won[rows], games.scores[rows])
    return tally
