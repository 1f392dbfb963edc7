"""Executors, which play batches: in this process, or in worker processes."""

from __future__ import annotations

import multiprocessing
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Protocol, cast

from rulewright.diagnostics import Error
from rulewright.lab import RunError
from rulewright.lab.batches import Batch, BatchResult, play_batch
from rulewright.lab.plan import Plan

_MAX_WINDOWS_WORKERS = 63  # It can wait on no more pipes at once.


class Executor(Protocol):
    """Plays batches. It is ready as soon as it is made: it has loaded and compiled the games."""

    @property
    def capacity(self) -> int:
        """How many batches it takes at a time."""

    @property
    def batch_seconds(self) -> float:
        """How long a batch should take: enough to be worth sending, and little to lose at Ctrl-C."""

    def submit(self, batch: Batch) -> None: ...

    def collect(self) -> list[BatchResult]:
        """Waits until one batch or more is done."""


class SerialExecutor:
    capacity = 1
    batch_seconds = 0.1

    def __init__(self, plans: Sequence[Plan]) -> None:
        self._plans = plans
        self._waiting: list[Batch] = []

    def submit(self, batch: Batch) -> None:
        self._waiting.append(batch)

    def collect(self) -> list[BatchResult]:
        return [play_batch(self._plans, self._waiting.pop(0))]


class _ProcessExecutor:
    """Plays on worker processes, each with a pipe of its own.

    A `ProcessPoolExecutor` hangs if a worker dies as it answers, and its workers outlive a parent that is killed.
    """

    batch_seconds = 0.1

    def __init__(self, pipes: Sequence[Connection]) -> None:
        self.capacity = len(pipes)
        self._pipes = pipes
        self._idle = list(pipes)
        for pipe in pipes:
            _received(pipe)

    def submit(self, batch: Batch) -> None:
        with suppress(OSError):  # `collect` will find that the worker has gone.
            self._idle.pop().send(batch)

    def collect(self) -> list[BatchResult]:
        ready = cast(list[Connection], wait(self._pipes))
        self._idle += ready
        return [cast(BatchResult, _received(pipe)) for pipe in ready]


def _received(pipe: Connection) -> object:
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise RunError("a worker process has died; if memory ran out, try fewer --jobs") from None
    if isinstance(answer, Error):
        raise answer
    return answer


@contextmanager
def local_executor(plans: Sequence[Plan], jobs: int, fork: bool = sys.platform == "linux") -> Iterator[Executor]:
    """An executor with up to `jobs` processes.

    A forked worker has the compiled games already. Elsewhere than on Linux, system libraries do not survive a fork.
    """
    jobs = min(jobs, sum(plan.games for plan in plans))
    if sys.platform == "win32":
        jobs = min(jobs, _MAX_WINDOWS_WORKERS)
    if jobs <= 1:
        yield SerialExecutor(plans)
        return
    context = multiprocessing.get_context("fork") if fork else multiprocessing.get_context("spawn")
    pipes: list[Connection] = []
    workers = []
    try:
        for _ in range(jobs):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            arguments = (theirs, plans, pipes) if fork else (theirs, pickle.dumps(plans), [])
            with uninterrupted():
                worker = context.Process(target=_serve, args=arguments, daemon=True)
                worker.start()
                workers.append(worker)
            theirs.close()
        yield _ProcessExecutor(pipes)
    finally:
        with uninterrupted():
            for worker in workers:
                worker.kill()
            for worker in workers:
                worker.join()
            for pipe in pipes:
                pipe.close()


def _serve(pipe: Connection, given: Sequence[Plan] | bytes, inherited: Sequence[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # What a user's bot prints is no part of the report.
    for other in inherited:
        other.close()  # Else the pipe would stay open after the parent's death.
    with suppress(EOFError, ConnectionError):
        try:
            plans = pickle.loads(given) if isinstance(given, bytes) else given
            pipe.send(None)
            while True:
                pipe.send(play_batch(plans, pipe.recv()))
        except Error as error:
            pipe.send(error)
            pipe.recv()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back until the block is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, frame: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if held:
        signal.raise_signal(signal.SIGINT)
