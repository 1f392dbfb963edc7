"""Deals a run's games out to an executor in batches, and adds up the results in the order of the games."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from attrs import define, evolve, field, frozen

from rulewright.diagnostics import Error
from rulewright.lab.batches import Batch, BatchResult
from rulewright.lab.executors import Executor, uninterrupted
from rulewright.lab.plan import Plan
from rulewright.lab.tally import FailedGame, Tally

_MAX_BATCH_GROWTH = 8
_MIN_BATCH_SHARE = 0.05
"""The share of their usual size to which batches shrink near the end, so that the workers finish together."""
_MAX_WAITING_PER_WORKER = 8
"""The batches that may wait for earlier games, which bounds their memory behind one slow game."""


@frozen
class RunResult:
    """A tally for each plan. If the run was `stopped`, each is of the plan's first games, with none left out.

    The wall time is split into `seconds` and `replay_seconds`, as the workers' own time was.
    """

    plans: Sequence[Plan]
    tallies: Sequence[Tally]
    seconds: float
    replay_seconds: float
    stopped: KeyboardInterrupt | Error | None = None


@define
class _PlanQueue:
    """One plan's games: how many have been issued, and the results that wait for earlier ones."""

    plan: Plan
    tally: Tally = field(factory=Tally)
    issued: int = 0
    size: int = 1
    waiting: dict[int, BatchResult] = field(factory=dict)

    def next_games(self, capacity: int) -> range:
        left = self.plan.games - self.issued
        fair = max(left // capacity, int(self.size * _MIN_BATCH_SHARE), 1)
        first = self.issued + 1
        self.issued += min(self.size, fair, left)
        return range(first, self.issued + 1)


def run(
    plans: Sequence[Plan],
    executor: Executor,
    progress: Callable[[int], None] = lambda games: None,
    write_rows: Callable[[str], object] = lambda rows: None,
) -> RunResult:
    """Plays the plans' games until they are done or the run is stopped. `progress` is told how many more are done."""
    queues, stopped = [_PlanQueue(plan) for plan in plans], None
    started, busy, reviewing, out = time.perf_counter(), 0.0, 0.0, 0

    def keep_busy() -> None:
        nonlocal out
        capacity = executor.capacity
        while out < capacity and sum(len(queue.waiting) for queue in queues) < capacity * _MAX_WAITING_PER_WORKER:
            # The plans advance together, so that they can be compared whenever the run is stopped.
            behind = min(range(len(queues)), key=lambda at: queues[at].issued / queues[at].plan.games)
            if not (numbers := queues[behind].next_games(capacity)):
                break
            executor.submit(Batch(behind, numbers))
            out += 1

    try:
        keep_busy()
        while out:
            done = executor.collect()
            out -= len(done)
            for played in done:
                queue, games = queues[played.batch.plan], len(played.batch.numbers)
                fitting = int(games * executor.batch_seconds / max(played.seconds, 1e-6))
                queue.size = max(1, min(fitting, max(games * _MAX_BATCH_GROWTH, queue.size)))
                queue.waiting[played.batch.numbers.start] = played
                busy, reviewing = busy + played.seconds, reviewing + played.reviewing
                progress(games)
            keep_busy()
            for queue in queues:
                while ready := queue.waiting.pop(queue.tally.games + 1, None):
                    with uninterrupted():
                        write_rows(ready.rows)
                        queue.tally += ready.tally
            keep_busy()
    except (KeyboardInterrupt, Error) as reason:
        stopped = reason
    wall, replaying = time.perf_counter() - started, reviewing / busy if busy else 0
    tallies = [_with_errors(queue.plan, queue.tally) for queue in queues]
    return RunResult(plans, tallies, wall * (1 - replaying), wall * replaying, stopped)


def _with_errors(plan: Plan, tally: Tally) -> Tally:
    failures = (FailedGame(each.number, each.error or plan.record(each.number).error) for each in tally.first_failures)
    return evolve(tally, first_failures=tuple(failures))
