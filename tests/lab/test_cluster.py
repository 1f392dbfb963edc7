"""A real Dask scheduler and two worker processes, all on loopback."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lab.helpers import PRIZES, call, plan_of, report, timeless, version_of
from rulewright.lab.executors import SerialExecutor
from rulewright.lab.running import run

distributed = pytest.importorskip("distributed")

import dask  # noqa: E402

from rulewright.lab import RunError, cluster  # noqa: E402

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
WORKER = f"""
import asyncio, sys, distributed

async def main():
    options = dict({LOOPBACK}, nthreads=1, dashboard=False, local_directory=".")
    async with distributed.Worker(sys.argv[1], **options) as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def hired(tmp_path_factory):
    """The workers run in an empty folder, so that they have the package and nothing else."""
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "5s"}),  # A killed worker is otherwise tried for 30 s.
        distributed.LocalCluster(
            n_workers=0, scheduler_port=0, protocol="tcp", scheduler_kwargs={"dashboard": False}, **LOOPBACK
        ) as local,
    ):
        command, folder = [sys.executable, "-c", WORKER, local.scheduler_address], tmp_path_factory.mktemp("workers")
        workers = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            while len(local.scheduler.workers) < 2:
                assert all(worker.poll() is None for worker in workers)
                time.sleep(0.05)
            yield local, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_same_report(hired, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lavish.rules").write_text(f'variant "Lavish" of "{Path(PRIZES).as_posix()}"\nset gold.points = 5\n')
    arguments = ("compare", PRIZES, "lavish", "--games", 60, "--bots", "greedy,random", "--seed", 2)
    here = report(*arguments)  # First, so that the workers find the compiled bots in the cache.
    assert timeless(report(*arguments, "--cluster", hired[0].scheduler_address)) == timeless(here)


def test_a_worker_with_another_release_is_refused():
    assert isinstance(answer := cluster._work("0.0.0", b"", None), RunError)
    assert "not 0.0.0" in str(answer)


def test_a_worker_killed_midway_changes_nothing(hired):
    local, workers = hired
    plans, done, lost = [plan_of(version_of(PRIZES), 1500, bots="greedy,random")], [], []

    def kill_one_at_work(games):
        done.append(games)
        if not lost and sum(done) > 100:
            lost.append(plans[0].games - sum(done))
            workers[0].kill()

    with cluster.cluster_executor(local.scheduler_address, plans, print) as executor:
        executor.batch_seconds = 0.03
        result = run(plans, executor, kill_one_at_work)
    assert lost[0] > 500 and len(local.scheduler.workers) == 1
    assert (result.stopped, result.tallies) == (None, run(plans, SerialExecutor(plans)).tallies)


def test_no_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert (
            f"cannot reach a Dask scheduler at {address}"
            in call("simulate", PRIZES, "--cluster", address, status=1).stderr
        )
