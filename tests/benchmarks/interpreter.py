"""Steps a second of random play on the interpreter, through the public interface.

    python tests/benchmarks/interpreter.py [GAME ...]

A step is a decision or a chance outcome: listing what can be played, picking at random, and playing it. Each figure
stands beside a fixed loop of plain Python, timed in the same run, so that machines can be compared.
"""

import random
import sys
import time

import rulewright

ROUNDS = 5
SECONDS_A_ROUND = 1.0


def steps_a_second(game, choose):
    steps, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < SECONDS_A_ROUND:
        match = game.start(chance="manual")
        while not match.over:
            match.play(choose(match.moves()))
            steps += 1
    return steps / elapsed


def plain_calls_a_second():
    def add(a, b):
        return a + b

    calls, start = 2_000_000, time.process_time()
    for number in range(calls):
        add(number, 1)
    return calls / (time.process_time() - start)


def main(names):
    for name in names:
        fewest, most = rulewright.load(name).graph.player_range
        for players in sorted({fewest, most}):
            game, choose = rulewright.load(name, players=players), random.Random(1).choice
            game.tiers.load = lambda compiles: None  # Else its matches would move to native code.
            steps = max(steps_a_second(game, choose) for _ in range(ROUNDS))
            cost = max(plain_calls_a_second() for _ in range(ROUNDS)) / steps
            print(f"{name}, {players} players: {steps:,.0f} steps a second; each costs {cost:,.0f} Python calls")


if __name__ == "__main__":
    main(sys.argv[1:] or ["amyitis", "pangea"])
