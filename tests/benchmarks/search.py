"""The bots' search on one core: MCTS beside OpenSpiel's C++ `MCTSBot`, and what whole games between bots cost.

    python tests/benchmarks/search.py [--seconds S] [--games N]

Times are CPU time. The two sides of a ratio take turns, and each keeps its best of several rounds. Both searches value
a leaf by one random playout to the end of the game, and both have their solver on.
"""

import argparse
import itertools
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import rulewright
from rulewright.bots.agent import Ranking
from rulewright.bots.arena import Contest, _kernels_of, play
from rulewright.bots.profile import profile_of
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import Status, simulator

SEARCHED = ["tic_tac_toe", "connect_four", "breakthrough"]
AMYITIS = {"greedy": 100, "mcts:100": 2}
"""For each bot, the N at which memory is measured."""
ITERATIONS = 10_000
THEIR_ITERATIONS_A_MOVE = 500
EXPLORATION = 2.0
"""OpenSpiel's usual constant, for its results from -1 to 1."""
ROUNDS = 5


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def rates(seconds, *jobs):
    """How much each job gets done in a second. A job takes a seed, and gives how much it did."""
    seeds = itertools.count()

    def rate(job):
        start, done = time.process_time(), 0
        while not done or time.process_time() - start < seconds / ROUNDS:
            done += job(next(seeds))
        return done / (time.process_time() - start)

    for job in jobs:
        job(0)  # This compiles.
    return [max(column) for column in zip(*([rate(job) for job in jobs] for _ in range(ROUNDS)), strict=True)]


class OurSearch:
    """A game in which `mcts` advises both seats."""

    def __init__(self, game, iterations):
        self._referee = Contest(game, [parse_bot(f"mcts:{iterations}")] * 2, 0).referee
        self._kernels = _kernels_of(game)

    def search(self, seed):
        """The index of the best move, and the iterations that it took."""
        ranking = self._kernels.new(Ranking, len(self._referee.state.moves()))
        return self._referee.advise(ranking, seed), sum(ranking.visits)

    def play(self, index, moves):
        legal = self._referee.state.moves()
        assert len(legal) == moves
        self._referee.play(legal[index])


def their_bot(game, iterations, seed):
    import pyspiel

    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        game, evaluator, EXPLORATION, iterations, max_memory_mb=1000, solve=True, seed=seed, verbose=False
    )


def both_games(name):
    import pyspiel

    ours, theirs = simulator(rulewright.load(name).graph), pyspiel.load_game(name)
    assert ours.engine == "native" and profile_of(ours).horizon >= theirs.max_game_length()
    return ours, theirs


def iteration_rates(name, seconds):
    """The iterations a second of our search and of theirs, from the first position."""
    ours, theirs = both_games(name)
    search = OurSearch(ours, ITERATIONS).search
    return rates(
        seconds,
        lambda seed: search(seed)[1],
        lambda seed: their_bot(theirs, ITERATIONS, seed).mcts_search(theirs.new_initial_state()).explore_count,
    )


def against_open_spiel(seconds):
    print("| Game | `mcts`, iterations/s | OpenSpiel, iterations/s | Ratio |\n|---|--:|--:|--:|")
    for name in SEARCHED:
        ours, theirs = iteration_rates(name, seconds)
        print(f"| `{name}` | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |", flush=True)


def match(ours, theirs, iterations, seeds):
    """Our points, and the seconds for which each side thought. Both list the columns from left to right."""
    points = our_time = their_time = 0
    for seed in seeds:
        seat, state = seed % 2, theirs.new_initial_state()
        search, rival = OurSearch(ours, iterations), their_bot(theirs, THEIR_ITERATIONS_A_MOVE, seed)
        while not state.is_terminal():
            actions = state.legal_actions()
            if state.current_player() == seat:
                taken, (index, _) = timed(search.search, 100 * seed + state.move_number())
                our_time += taken
            else:
                taken, action = timed(rival.step, state)
                index, their_time = actions.index(action), their_time + taken
            search.play(index, len(actions))
            state.apply_action(actions[index])
        points += (state.returns()[seat] + 1) / 2
    return points, our_time, their_time


def in_equal_time(games):
    ours, theirs = both_games("connect_four")
    iterations = 8 * THEIR_ITERATIONS_A_MOVE
    for _ in range(3):  # Games that do not count find the budget that takes as long as theirs.
        _, our_time, their_time = match(ours, theirs, iterations, range(games, games + 8))
        iterations = round(iterations * their_time / our_time)
    points, our_time, their_time = match(ours, theirs, iterations, range(games))
    print("\n| `connect_four` | Iterations a move | CPU-seconds | Points |\n|---|--:|--:|--:|")
    print(f"| `mcts` | {iterations:,} | {our_time:.1f} | {points:g} of {games}, or {points / games:.0%} |")
    print(f"| OpenSpiel | {THEIR_ITERATIONS_A_MOVE:,} | {their_time:.1f} | {games - points:g} |", flush=True)


def cost_of_games(bot, count, seconds):
    """The games a second of a bot and of random play; and this process's peak memory after N and 10 N games."""
    game = simulator(rulewright.load("amyitis", 4).graph)

    def one_game(seed):
        assert play(game, [parse_bot(bot)] * 4, seed).status == Status.FINISHED
        return 1

    peaks = []
    for seeds in (range(count), range(count, 10 * count)):
        for seed in seeds:
            one_game(seed)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return *rates(seconds, one_game, lambda seed: len(game.games(range(500 * seed, 500 * seed + 500)).status)), *peaks


def whole_games(seconds):
    print("\n| Bot | A game takes | In random games | N | Peak memory at N games | At 10 N |")
    print("|---|--:|--:|--:|--:|--:|")
    simulator(rulewright.load("amyitis", 4).graph).kernels()  # Compiling would hide the peak of playing.
    for bot, count in AMYITIS.items():
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:
            rate, random, early, late = process.submit(cost_of_games, bot, count, seconds).result()
        cost = f"{1000 / rate:,.1f} ms | {random / rate:,.0f}"
        print(f"| `{bot}` | {cost} | {count} | {early:.1f} MB | {late:.1f} MB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each side of each ratio")
    parser.add_argument("--games", type=int, default=200, help="of the match at connect four")
    arguments = parser.parse_args()
    against_open_spiel(arguments.seconds)
    in_equal_time(arguments.games)
    whole_games(arguments.seconds)


if __name__ == "__main__":
    main()
