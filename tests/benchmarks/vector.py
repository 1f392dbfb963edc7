"""The vector environment beside Pgx, on one core; and the docs' example of training an agent.

    pip install pgx sb3-contrib
    python tests/benchmarks/vector.py [--steps N]
    python tests/benchmarks/vector.py --train

Times are the CPU time of `step` alone, which gives observations and masks, and starts finished games again. The two
sides of a ratio take turns, and each keeps its best of several rounds.
"""

import argparse
import os
import re
import statistics
import time
from pathlib import Path

import numpy as np

import rulewright
from rulewright.adapters import vector_env

GAMES = {"connect_four": "connect_four", "othello": "othello", "hex": "hex", "leduc_poker": "leduc_holdem"}
OTHERS = [("amyitis", None), ("pangea", None), ("duel", None), ("connect_four", "greedy"), ("duel", "greedy")]
SIZE = 1024
ROUNDS = 5
RANDOM = np.random.default_rng(0)


def any_legal(mask):
    counts = mask.sum(1)
    chosen = np.cumsum(counts) - counts + (RANDOM.random(len(mask)) * counts).astype(int)
    return np.flatnonzero(mask)[chosen] % mask.shape[1]


def ours(name, bot=None):
    """Gives the seconds of each step."""
    env = vector_env(rulewright.load(name), SIZE, bots={"p2": bot} if bot else None)
    shown = env.reset(seed=0)
    while True:
        actions, start = any_legal(shown.action_mask), time.process_time()
        shown = env.step(actions)
        yield time.process_time() - start


def theirs(name):
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env, keys = pgx.make(name), jax.random.split(jax.random.PRNGKey(0), SIZE)
    step, state = jax.jit(jax.vmap(auto_reset(env.step, env.init))), jax.jit(jax.vmap(env.init))(keys)
    while True:
        actions = jax.numpy.asarray(any_legal(np.asarray(state.legal_action_mask)), "int32")
        keys = jax.block_until_ready(jax.random.split(keys[0], SIZE))
        start = time.process_time()
        state = jax.block_until_ready(step(state, actions, keys))
        yield time.process_time() - start


def rates(steps, *sides):
    rounds = [[SIZE * steps / sum(next(side) for _ in range(steps)) for side in sides] for _ in range(ROUNDS)]
    return map(max, zip(*rounds, strict=True))


def compare(steps):
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Game | `vector_env`, steps/s | Pgx, steps/s | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, other in GAMES.items():
        own, peers = rates(steps, ours(name), theirs(other))
        ratios.append(own / peers)
        print(f"| `{name}` | {own:,.0f} | {peers:,.0f} | {ratios[-1]:.1f} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.1f} |")
    for name, bot in OTHERS:
        (own,) = rates(steps // 8 if bot else steps, ours(name, bot))
        print(f"| `{name}`{f', against `{bot}`' * bool(bot)} | {own:,.0f} | | |", flush=True)


def train():
    page = (Path(__file__).parents[2] / "docs" / "game-ai.md").read_text(encoding="utf-8")
    start, names = time.process_time(), {"__name__": "__main__"}
    exec(re.search(r'title="train.py"\n(.*?)```', page, re.DOTALL)[1], names)
    print(f"That took {time.process_time() - start:.0f} s.")
    assert names["won"] > 0.8, "the agent does not beat `random`"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=120, help="of all games, in each round")
    parser.add_argument("--train", action="store_true", help="runs the example instead")
    arguments = parser.parse_args()
    train() if arguments.train else compare(arguments.steps)
