"""Measures how well the bots play. With no arguments it plays every duel in docs/bots.md, in about half an hour.

    python tests/benchmarks/bot_strength.py [GAME BOT RIVAL GAMES [FIRST_SEED]]

The rival fills all the other seats, and the bot takes each seat in turn. A game that is drawn, shared or unfinished
is not a win. The rival `openspiel`, for connect_four, is OpenSpiel's C++ MCTS with its solver on, given for each move
as much processor time as the bot's moves have taken on average.
"""

import sys
import time
from collections import Counter

from scipy.stats import binomtest

import rulewright
from rulewright.bots.agent import ScoredMove
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import Status, simulator

DUELS = [
    ("amyitis", "mcts:50", "random", 72),
    ("amyitis", "mcts:100", "greedy", 40),
    ("amyitis", "mcts:200", "mcts:50", 30),
    ("pangea", "mcts:200", "random", 72),
    ("pangea", "mcts:500", "greedy", 40),
    ("pangea", "mcts:2000", "greedy", 24),
    ("pangea", "mcts:800", "mcts:200", 30),
    ("connect_four", "mcts:2000", "openspiel", 40),
    ("connect_four", "mcts:6000", "openspiel", 30),
    ("connect_four", "mcts", "openspiel", 20),
    ("connect_four", "mcts:1200", "mcts:300", 60),
    ("tic_tac_toe", "mcts", "random", 100),
    ("hearts", "mcts:200", "random", 16),
    ("amyitis", "mcts", "greedy", 1),
    ("pangea", "mcts", "greedy", 1),
]
DECISIONS = 3_000


class Timed:
    """Stands in for a bot's name, and counts the time that it takes over decisions with a choice."""

    name = "timed"

    def __init__(self, bot):
        self.bot, self.seconds, self.decisions = bot, 0.0, 0

    def agent(self, game):
        self.game, self.inner = game, self.bot.agent(game)
        return self

    def rank_moves(self, state, random):
        began = time.process_time()
        opinions = self.inner.rank_moves(state, random)
        if len(self.game.moves(state)) > 1:
            self.seconds += time.process_time() - began
            self.decisions += 1
        return opinions

    @property
    def pace(self):
        return self.seconds / max(1, self.decisions)


class OpenSpiel:
    """It has no limit of time, so its number of simulations is steered to make its mean time that of the bot."""

    def __init__(self, bot):
        import pyspiel

        self.pyspiel, self.rules, self.bot = pyspiel, pyspiel.load_game("connect_four"), bot
        self.simulations, self.timed = 0, None

    def agent(self, game):
        self.game = game
        if not self.simulations:
            began = time.process_time()
            self.search(self.rules.new_initial_state(), 2_000, 1)
            self.rate = 2_000 / (time.process_time() - began)
        elif self.timed.decisions:
            self.rate *= (self.bot.pace / self.timed.pace) ** 0.5
        return self

    def search(self, position, simulations, seed):
        evaluator = self.pyspiel.RandomRolloutEvaluator(1, seed)
        return self.pyspiel.MCTSBot(self.rules, evaluator, 2.0, simulations, 4_000, True, seed, False).step(position)

    def rank_moves(self, state, random):
        position = self.rules.new_initial_state()
        for code in self.game.steps(state):
            position.apply_action(int(self.game.codebook.text(code).split()[1]) - 1)
        self.simulations = max(10, int(self.rate * (self.bot.pace or 1)))
        column = self.search(position, self.simulations, random.getrandbits(31))
        return [ScoredMove(self.game.code(state, f"drop {column + 1}"))]


def duel(name, bot_name, rival_name, games, first_seed=0):
    game = simulator(rulewright.load(name).graph)
    bot = Timed(parse_bot(bot_name))
    rival = Timed(OpenSpiel(bot) if rival_name == "openspiel" else parse_bot(rival_name))
    if rival_name == "openspiel":
        rival.bot.timed = rival
    seats, tally, lead, steps = game.graph.players, Counter(), 0, 0
    for seed in range(first_seed, first_seed + games):
        seat = seed % seats
        record = play(game, [bot if each == seat else rival for each in range(seats)], seed, DECISIONS)
        if record.status != Status.FINISHED:
            tally["unfinished"] += 1
            continue
        _, won, scores = game.result(game.after(game.start(), record.steps))
        tally["drawn" if sum(won) != 1 and won[seat] == any(won) else "won" if won[seat] else "lost"] += 1
        lead += scores[seat] - (sum(scores) - scores[seat]) / max(1, seats - 1)
        steps += len(record.steps)
    low, high = binomtest(tally["won"], games).proportion_ci(method="exact")
    finished = max(1, games - tally["unfinished"])
    print(
        f"{name}: {bot_name} against {rival_name}: won {tally['won']} of {games}, {tally['won'] / games:.0%}"
        f" ({low:.1%} to {high:.1%}); drawn {tally['drawn']}, lost {tally['lost']}, unfinished {tally['unfinished']};"
        f" lead {lead / finished:.1f}; {steps / finished:.0f} steps; {bot.pace:.4f} s and {rival.pace:.4f} s a move",
        flush=True,
    )


if __name__ == "__main__":
    for each in [(*sys.argv[1:4], *map(int, sys.argv[4:]))] if sys.argv[1:] else DUELS:
        duel(*each)
