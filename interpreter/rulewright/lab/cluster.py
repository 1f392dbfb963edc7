"""An executor on a Dask cluster. Workers need only the package: each task carries the rules that it plays."""

from __future__ import annotations

import importlib.metadata
import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import distributed

from rulewright import resources
from rulewright.diagnostics import Error, printable
from rulewright.lab import RunError
from rulewright.lab.batches import Batch, BatchResult, play_batch
from rulewright.lab.executors import Executor
from rulewright.lab.plan import Plan

_CONNECT_SECONDS = 5
_SECONDS_BETWEEN_COUNTS = 2

_loading = threading.Lock()  # So that one thread compiles, and the others find its work in the cache.
_thread = threading.local()  # A simulator serves one thread at a time.


@cache
def _release() -> str:
    """The version, with a digest of the source, as commits share version numbers."""
    return f"{importlib.metadata.version('rulewright')}+{resources.source_digest('**/*.py').hex()[:10]}"


def _work(release: str, payload: bytes, batch: Batch | None) -> BatchResult | Error | None:
    """Plays a batch on a worker. Our own errors are returned, or Dask would log each with a traceback."""
    try:
        if release != _release():
            raise RunError(f"a worker has rulewright {_release()}, not {release}; install the same commit everywhere")
        if getattr(_thread, "payload", None) != payload:
            with _loading:
                _thread.plans, _thread.payload = pickle.loads(payload), payload
        return batch and play_batch(_thread.plans, batch)
    except Error as error:
        return error


class _DaskExecutor:
    """Plays on a scheduler's workers. The scheduler gives a lost worker's batches to the others."""

    batch_seconds = 0.5

    def __init__(self, client: Any, plans: Sequence[Plan], notify: Callable[[str], None]) -> None:
        self._client, self._notify = client, notify
        self._job = (_release(), pickle.dumps(plans))
        self._out: list[Any] = []
        self._threads, self._counted = 0, 0.0
        while not (workers := self._count()):
            time.sleep(0.2)
        self._out = [
            self._task(None, workers=[worker], allow_other_workers=True)
            for worker, threads in workers.items()
            for _ in range(threads)
        ]
        while self._out:
            self.collect()

    def _count(self) -> dict[str, int]:
        with _explained():
            workers: dict[str, int] = self._client.nthreads()
        if not workers and (self._threads or not self._counted):
            self._notify("The cluster has no workers; waiting for one.")
        self._threads, self._counted = sum(workers.values()), time.monotonic()
        return workers

    @property
    def capacity(self) -> int:
        """One batch at work in each thread, and one on its way."""
        return 2 * max(self._threads, 1)

    def _task(self, batch: Batch | None, **options: object) -> Any:
        with _explained():
            return self._client.submit(_work, *self._job, batch, pure=False, **options)

    def submit(self, batch: Batch) -> None:
        self._out.append(self._task(batch))

    def collect(self) -> list[BatchResult]:
        while True:
            if time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
                self._count()
            if done := [future for future in self._out if future.done()]:
                break
            time.sleep(0.01)
        self._out = [future for future in self._out if future not in done]
        with _explained():
            answers = self._client.gather(done)
        for answer in answers:
            if isinstance(answer, Error):
                raise answer
        return [answer for answer in answers if answer]


@contextmanager
def _explained() -> Iterator[None]:
    """Turns whatever Dask raises, from its workers, its sockets or its event loop, into a `RunError`."""
    try:
        yield
    except Exception as error:
        raise RunError(printable(f"the cluster has failed: {type(error).__name__}: {error}")) from error


@contextmanager
def _without_logs() -> Iterator[None]:
    """Silences logging, as Dask logs a traceback for each failure that it also raises."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(before)


def _connect(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception as error:
        raise RunError(printable(f"cannot reach a Dask scheduler at {address}: {error}")) from error


@contextmanager
def cluster_executor(address: str, plans: Sequence[Plan], notify: Callable[[str], None]) -> Iterator[Executor]:
    with _without_logs(), _connect(address) as client:
        yield _DaskExecutor(client, plans, notify)
