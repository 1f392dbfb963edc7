"""Uniformly random games on one core: native code beside OpenSpiel's C++, and beside the interpreter.

    python tests/benchmarks/native.py [--seconds S]

Times are CPU time. The two sides of a ratio take turns, and each keeps its best of several rounds.
"""

import argparse
import os
import statistics
import tempfile
import time

import numpy as np

import rulewright
from rulewright.runtime.simulator import Status, simulator

# OpenSpiel's search cannot start at a chance step, as card games do.
GAMES = ("tic_tac_toe", "connect_four", "breakthrough", "othello", "hex", "pig", "mancala", "nine_mens_morris", "oware")
ROUNDS = 5
BATCH = 10_000


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def ours(name, engine="native"):
    """Plays so many games through the call that `simulate` makes."""
    game = simulator(rulewright.load(name).graph, engine)
    assert game.engine == engine

    def play(count):
        for first in range(0, count, BATCH):
            games = game.games(np.arange(first, min(first + BATCH, count), dtype=np.uint64))
            assert (games.status == Status.FINISHED).all()

    return play


def open_spiel(name):
    """Plays so many games as rollouts of one leaf, so that the whole loop runs in C++."""
    import pyspiel

    game = pyspiel.load_game(name)

    def play(count):
        evaluator = pyspiel.RandomRolloutEvaluator(count, 1)
        bot = pyspiel.MCTSBot(
            game, evaluator, 2.0, max_simulations=1, max_memory_mb=100, solve=False, seed=1, verbose=False
        )
        bot.mcts_search(game.new_initial_state())

    return play


def rates(seconds, *players):
    """The games a second of each."""
    counts = []
    for play in players:
        count = 1
        while (taken := timed(play, count)[0]) < seconds / ROUNDS / 8:
            count *= 2
        counts.append(max(1, round(count * seconds / ROUNDS / taken)))
    rounds = [
        [count / timed(play, count)[0] for play, count in zip(players, counts, strict=True)] for _ in range(ROUNDS)
    ]
    return [max(column) for column in zip(*rounds, strict=True)]


def against_open_spiel(seconds):
    print("| Game | Native, games/s | OpenSpiel, games/s | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name in GAMES:
        native, theirs = rates(seconds, ours(name), open_spiel(name))
        ratios.append(native / theirs)
        print(f"| `{name}` | {native:,.0f} | {theirs:,.0f} | {ratios[-1]:.1f} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.1f} |\n")


def against_interpreter(seconds):
    print("| Game | Native, games/s | Interpreter, games/s | Ratio | First compile | From the cache |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in ("amyitis", "pangea"):
        graph = rulewright.load(name).graph
        cold, warm = (timed(simulator, graph)[0] for _ in range(2))
        native, interpreted = rates(seconds, ours(name), ours(name, "interpreter"))
        row = f"{native:,.0f} | {interpreted:,.1f} | {native / interpreted:,.0f} | {cold:.1f} s | {warm:.2f} s"
        print(f"| `{name}` | {row} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each side of each ratio")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RULEWRIGHT_CACHE_DIR"] = cache
        against_open_spiel(seconds)
        against_interpreter(seconds)


if __name__ == "__main__":
    main()
