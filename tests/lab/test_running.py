import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import pytest

from lab.helpers import FAULTY, OWN_BOTS, PRIZES, call, plan_of, report, results_of, timeless, version_of
from rulewright.lab.batches import play_batch
from rulewright.lab.executors import local_executor, uninterrupted
from rulewright.lab.running import run

posix = pytest.mark.skipif(os.name != "posix", reason="signals and process groups")


@pytest.mark.parametrize(
    ("game", "bots", "games", "status"),
    [(PRIZES, "random", 5000, 0), (PRIZES, "mcts:8,greedy", 40, 0), (FAULTY, "random", 300, 1)],
)
def test_jobs_change_nothing_but_the_seconds(game, bots, games, status, tmp_path):
    arguments = ("simulate", game, "--bots", bots, "--games", games, "--seed", -4, "--sample", 30, "--max-decisions", 9)
    one, three = (
        report(*arguments, "--jobs", jobs, "--csv", tmp_path / f"{jobs}.csv", status=status) for jobs in (1, 3)
    )
    assert timeless(one) == timeless(three)
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "3.csv").read_bytes()
    assert not multiprocessing.active_children()


def test_workers_that_start_afresh_play_the_same_games():
    expected = results_of(version_of(PRIZES), 300)
    with local_executor([expected.plan], 2, fork=False) as executor:
        assert run([expected.plan], executor).tallies == [expected.tally]


class Laggard:
    """An executor that answers the newest batch first, and is interrupted after so many answers."""

    capacity, batch_seconds = 3, 0

    def __init__(self, plans, answers):
        self.plans, self.answers, self.out, self.furthest = plans, answers, [], 0

    def submit(self, batch):
        self.out.append(batch)
        self.furthest = max(self.furthest, batch.numbers[-1])

    def collect(self):
        self.answers -= 1
        if self.answers < 0:
            raise KeyboardInterrupt
        return [play_batch(self.plans, self.out.pop(0 if self.answers % 5 == 0 else -1))]


def test_a_stopped_run_has_the_first_games_of_each_version_and_no_others():
    plans = [plan_of(version_of(PRIZES), 1000, seed=seed) for seed in (1, 2)]
    done = run(plans, Laggard(plans, 44))
    assert isinstance(done.stopped, KeyboardInterrupt)
    for plan, tally in zip(plans, done.tallies, strict=True):
        assert 15 < tally.games <= 22
        assert tally == results_of(plan.version, tally.games, seed=plan.seed).tally


def test_results_do_not_pile_up_behind_a_slow_game():
    plans = [plan_of(version_of(PRIZES), 1000)]
    executor = Laggard(plans, 0)

    def collect():
        if len(executor.out) == 1:
            raise KeyboardInterrupt
        return [play_batch(plans, executor.out.pop())]

    executor.collect = collect
    assert run(plans, executor).tallies[0].games == 0
    assert executor.furthest < 40


@pytest.mark.parametrize(
    ("bot", "jobs", "words"),
    [("Clumsy", 1, "in game 1, the bot"), ("Clumsy", 2, "chose 'take relic'"), ("Quitter", 2, "process has died")],
)
def test_a_bot_that_goes_wrong_stops_the_run_with_a_message(bot, jobs, words):
    assert (
        words in call("simulate", PRIZES, "--bots", f"{OWN_BOTS}:{bot}", "--games", 9, "--jobs", jobs, status=1).stderr
    )


@posix
def test_ctrl_c_waits_for_a_result_to_be_written():
    done = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        signal.raise_signal(signal.SIGINT)
        done.append(True)
    assert done


@posix
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_reports_the_games_so_far(jobs, tmp_path):
    rows, arguments = tmp_path / "rows.csv", ["simulate", PRIZES, "--seed", "1", "--sample", "10"]
    command = [sys.executable, "-m", "rulewright", *arguments, "--games", str(10**12), "--jobs", str(jobs)]
    with subprocess.Popen(
        [*command, "--json", "--csv", rows],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            deadline = time.monotonic() + 60
            while process.poll() is None and not any(each.stat().st_size > 10_000 for each in tmp_path.rglob("*")):
                assert time.monotonic() < deadline, "no rows are being written"
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    data = json.loads(output)
    assert (process.returncode, data["interrupted"], "Traceback" in errors) == (130, True, False)
    assert data["summary"][0].startswith(f"The run was stopped after {data['games']:,} of ")
    assert len(rows.read_text().splitlines()) == data["games"] + 1
    assert data["statistics"] == report(*arguments, "--games", data["games"])["statistics"]
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
