"""What `simulate` adds to playing: its speed against the bare engine, two jobs against one, and memory.

Run `python tests/benchmarks/jobs.py [GAME...]` on a machine with two idle cores.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

import rulewright
from rulewright.bots.registry import parse_bot
from rulewright.lab.executors import SerialExecutor
from rulewright.lab.plan import Plan, Version
from rulewright.lab.running import run
from rulewright.runtime.simulator import STEP_LIMIT

SECONDS = 1.0
ROUNDS = 3


def cpu_seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def play_bare(simulator, games):
    for start in range(0, games, 16_384):
        simulator.games(np.arange(start, min(games, start + 16_384), dtype=np.uint64))


def simulate(game, games, *more):
    """The run's `seconds`, and its peak memory."""
    command = [sys.executable, "-m", "rulewright", "simulate", game, "--games", str(games), "--json", "--sample", "0"]
    with subprocess.Popen([*command, *more], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        seconds = json.load(process.stdout)["seconds"]
        return seconds, os.wait4(process.pid, 0)[2].ru_maxrss


def main(names):
    print(f"{'':14}{'games/s':>12}{'of bare engine':>16}{'2 jobs / 1':>12}{'memory, 10x games':>19}")
    for name in names:
        version = Version.of(name, rulewright.load(name), "native")
        games = int(2_000 * SECONDS / cpu_seconds(play_bare, version.simulator, 2_000))
        plans = [Plan(version, (parse_bot("random"),) * version.game.players, 1, games, 0, STEP_LIMIT)]
        rounds = [
            (cpu_seconds(play_bare, version.simulator, games), cpu_seconds(run, plans, SerialExecutor(plans)))
            for _ in range(ROUNDS)
        ]
        bare, tallied = map(min, zip(*rounds, strict=True))
        rounds = [[simulate(name, 2 * games, "--jobs", jobs)[0] for jobs in "12"] for _ in range(ROUNDS)]
        one, two = map(min, zip(*rounds, strict=True))
        few, many = (simulate(name, count, "--jobs", "1", "--csv", os.devnull)[1] for count in (50_000, 500_000))
        print(f"{name:14}{games / tallied:12,.0f}{bare / tallied:16.0%}{one / two:12.2f}{many / few:19.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["tic_tac_toe", "pig", "othello"])
