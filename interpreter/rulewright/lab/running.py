"""Hands a run's games to a crew, and adds up the results in the order of the games."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from attrs import define, evolve, field, frozen

from rulewright.diagnostics import Error
from rulewright.lab.batches import Batch, Played
from rulewright.lab.executors import Executor, uninterrupted
from rulewright.lab.plan import Plan
from rulewright.lab.tally import Failure, Tally

_GROWTH = 8
_SHORTEST_BATCH = 0.05
"""As a share of the usual time. Near the end batches shrink to this, so that the workers finish together."""
_WAITING_BATCHES_A_HAND = 8
"""Results wait for earlier games. This bounds their memory behind one slow game."""


@frozen
class Run:
    """A tally for each plan. If the run was `stopped`, each is of the plan's first games, with none left out.

    The wall time is split into `seconds` and `replay_seconds`, as the workers' own time was.
    """

    plans: Sequence[Plan]
    tallies: Sequence[Tally]
    seconds: float
    replay_seconds: float
    stopped: KeyboardInterrupt | Error | None = None


@define
class _Lane:
    """How far one plan has come."""

    plan: Plan
    tally: Tally = field(factory=Tally)
    issued: int = 0
    size: int = 1
    waiting: dict[int, Played] = field(factory=dict)

    def next_games(self, capacity: int) -> range:
        left = self.plan.games - self.issued
        fair = max(left // capacity, int(self.size * _SHORTEST_BATCH), 1)
        first = self.issued + 1
        self.issued += min(self.size, fair, left)
        return range(first, self.issued + 1)


def run(
    plans: Sequence[Plan],
    executor: Executor,
    progress: Callable[[int], None] = lambda games: None,
    write_rows: Callable[[str], object] = lambda rows: None,
) -> Run:
    """`progress` is told how many more games are done."""
    lanes, stopped = [_Lane(plan) for plan in plans], None
    started, busy, reviewing, out = time.perf_counter(), 0.0, 0.0, 0

    def keep_busy() -> None:
        nonlocal out
        capacity = executor.capacity
        while out < capacity and sum(len(lane.waiting) for lane in lanes) < capacity * _WAITING_BATCHES_A_HAND:
            # The plans advance together, so that they can be compared whenever the run is stopped.
            behind = min(range(len(lanes)), key=lambda at: lanes[at].issued / lanes[at].plan.games)
            if not (numbers := lanes[behind].next_games(capacity)):
                break
            executor.submit(Batch(behind, numbers))
            out += 1

    try:
        keep_busy()
        while out:
            done = executor.collect()
            out -= len(done)
            for played in done:
                lane, games = lanes[played.batch.plan], len(played.batch.numbers)
                fitting = int(games * executor.batch_seconds / max(played.seconds, 1e-6))
                lane.size = max(1, min(fitting, max(games * _GROWTH, lane.size)))
                lane.waiting[played.batch.numbers.start] = played
                busy, reviewing = busy + played.seconds, reviewing + played.reviewing
                progress(games)
            keep_busy()
            for lane in lanes:
                while ready := lane.waiting.pop(lane.tally.games + 1, None):
                    with uninterrupted():
                        write_rows(ready.rows)
                        lane.tally += ready.tally
            keep_busy()
    except (KeyboardInterrupt, Error) as reason:
        stopped = reason
    wall, replaying = time.perf_counter() - started, reviewing / busy if busy else 0
    tallies = [_with_messages(lane.plan, lane.tally) for lane in lanes]
    return Run(plans, tallies, wall * (1 - replaying), wall * replaying, stopped)


def _with_messages(plan: Plan, tally: Tally) -> Tally:
    failures = (Failure(number, message or str(plan.record(number).error)) for number, message in tally.first_failures)
    return evolve(tally, first_failures=tuple(failures))
