"""Measures `learned` against what is known exactly, for docs/bots.md.

    python tests/benchmarks/yardsticks.py [--seeds N] [GAME]...

At pig it plays the best strategy, which value iteration finds. At Kuhn and Leduc poker, a best response to its odds
tells its exploitability: what that wins a hand, in the mean of the two seats. At fireworks it plays every seat.
"""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

import rulewright
from rulewright.bots.arena import play
from rulewright.bots.learning import training
from rulewright.bots.numbers import Rng
from rulewright.bots.referee import Referee
from rulewright.bots.registry import parse_bot
from rulewright.runtime.observation import observe
from rulewright.runtime.simulator import simulator

LEARNED = parse_bot("learned")
FIREWORKS = Path(__file__).parent / "games" / "fireworks.rules"
TARGET = 100


def mean_and_error(numbers):
    return fmean(numbers), 1.96 * stdev(numbers) / len(numbers) ** 0.5


@cache
def pig_values():
    """The mover's chance of winning after each move, by their points, the other's and the pot."""
    own, other, pot = np.ogrid[:TARGET, :TARGET, : TARGET + 6]
    won, value = (
        np.broadcast_to(own + pot >= TARGET, (TARGET, TARGET, TARGET + 6)),
        np.zeros((TARGET, TARGET, TARGET + 6)),
    )
    stop, roll, change = value.copy(), value.copy(), 1
    while change > 1e-6:
        fresh = value[:, :, 0].copy()
        stop = np.where(won, 1, 1 - fresh[other, np.minimum(own + pot, TARGET - 1)])
        value = stop.copy()
        for at in reversed(range(TARGET)):
            roll[:, :, at] = (1 - fresh.T + value[:, :, at + 2 : at + 7].sum(axis=2)) / 6
            value[:, :, at] = np.where(won[:, :, at], 1, np.maximum(roll[:, :, at], stop[:, :, at]))
        change = abs(value[:, :, 0] - fresh).max()
        value[:, :, 0] = (value[:, :, 0] + fresh) / 2 if change > 1e-6 else value[:, :, 0]  # Else it would swing.
    return {"roll": np.where(won, 0, roll), "stop": stop}


def against_exact_pig(game, runner, games=400):
    """The share of wins: an even one, less the chance that each of the bot's moves throws away."""
    values, shares, random = pig_values(), [], np.random.default_rng(0)
    for seed in range(games):
        kernels, seat = runner.kernels(states=8), seed % 2
        agents = [LEARNED.agent(runner, kernels) if each == seat else None for each in range(2)]
        referee, points, pot, mover, lost, read = kernels.new(Referee, kernels.model, agents, seed), [0, 0], 0, 0, 0, 0
        referee.name_streams(random.integers(2**40, size=len(runner.codebook.sites)).tolist())
        while True:
            referee.run(10_000)
            steps = [runner.codebook.text(code) for code in kernels.codes(referee.steps[read:])]
            read += len(steps)
            for step in steps:
                at = (points[mover], points[1 - mover], pot)
                if step in values and mover == seat:
                    lost += max(each[at] for each in values.values()) - values[step][at]
                if step in ("stop", "1"):
                    points[mover] += pot * (step == "stop")
                    pot, mover = 0, 1 - mover
                elif step != "roll":
                    pot += int(step)
            if max(points) >= TARGET:
                break
            at, moves = (points[mover], points[1 - mover], pot), referee.state.moves()
            referee.play(max(moves, key=lambda move: values[runner.codebook.text(*kernels.codes([move]))][at]))
        shares.append(0.5 - lost)
    return mean_and_error(shares)


def exploitability(game, runner):
    kernels, interpreter, odds, nodes = runner.kernels(), runner.interpreter, {}, defaultdict(list)

    def odds_after(codes, seat, count):
        kernels.clear()
        agent = LEARNED.agent(runner, kernels)
        referee = kernels.new(Referee, kernels.model, [agent if each == seat else None for each in range(2)], 0)
        for code in codes:
            referee.play(kernels.step(code))
        agent.observer.look(referee.state, False)
        return agent.odds(agent.observer, list(range(count)), agent.manner.temperature, kernels.new(Rng, 0))

    def grow(history, codes, seen, reach):
        """A node: its scores, or its seat, key, odds and children. A seat's `reach` is by chance and the other."""
        if history.position.over:
            return history.standings().scores
        seat, moves, key = (history.position.seat or 0) - 1, history.moves(), None
        if seat < 0:
            shares = [each / sum(history.weights()) for each in history.weights()]
        else:
            key = (seat, seen[seat])
            shares = odds[key] = odds.get(key) or odds_after(codes, seat, len(moves))
        children = []
        for move, share in zip(moves, shares, strict=True):
            after = history.play(move, branching=True)
            told = [seen[each] + repr(observe(after, each + 1)) for each in range(2)]
            further = [each if at == seat else each * share for at, each in enumerate(reach)]
            children.append(grow(after, [*codes, interpreter.code(history, move)], told, further))
        nodes[key].append((reach[seat], children))
        return [seat, key, shares, children]

    @cache
    def best(key):
        def worth(move):
            return sum(reach * value(children[move], key[0]) for reach, children in nodes[key])

        return max(range(len(odds[key])), key=worth)

    def value(node, responder):
        if isinstance(node, tuple):
            return node[responder]
        seat, key, shares, children = node
        if seat == responder:
            return value(children[best(key)], responder)
        return sum(share * value(child, responder) for share, child in zip(shares, children, strict=True))

    root = grow(interpreter.origin(), [], ["", ""], [1, 1])
    return fmean(value(root, responder) for responder in range(2)), 0


def own_score(game, runner, games=1_000):
    return mean_and_error([play(runner, [LEARNED] * game.players, seed).results[0].score for seed in range(games)])


YARDSTICKS = {
    "pig": against_exact_pig,
    "kuhn_poker": exploitability,
    "leduc_poker": exploitability,
    "fireworks": own_score,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(YARDSTICKS), metavar="GAME")
    parser.add_argument("--seeds", type=int, default=3, help="of training")
    given = parser.parse_args()
    training.threads = 1
    for name in given.names:
        game = rulewright.load(FIREWORKS if name == "fireworks" else name)
        runner, found = simulator(game.graph), []
        for seed in range(given.seeds):
            training.models[game.graph] = training.train(runner, training.SECONDS, seed)
            found.append("{:.3f} ± {:.3f}".format(*YARDSTICKS[name](game, runner)))
        print(f"{name}: {', '.join(found)}", flush=True)


if __name__ == "__main__":
    main()
