"""Makes the table of strength in docs/bots.md, and the bots' times for docs/performance.md.

    python tests/benchmarks/bot_strength.py [--seeds N] [--games N] [--duel BOT,RIVAL,SHARE]... [GAME[:PLAYERS]]...

A GAME is a bundled game's name or a path. The bot takes each seat in turn, and the rival all the others. For each seed,
`learned` is trained afresh and each duel plays its SHARE of the N games. The whole takes some 50 minutes on one core.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from attrs import evolve
from scipy.stats import binomtest

import rulewright
from rulewright import resources
from rulewright.bots.arena import play
from rulewright.bots.learning import training
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import simulator

UNGUIDED = "unguided_pangea"
"""Pangea with a `guide` that only `greedy` is given."""
GAMES = ["amyitis:4", "pangea", UNGUIDED, "duel", "tickets", "hearts", "quilt", "breakthrough", "nine_mens_morris"]
DUELS = [
    "greedy,random,0.5",
    "mcts:100,greedy,0.35",
    "learned,greedy,1",
    "learned,mcts:100,0.35",
    "learned:30,learned,1",
]
DECISIONS = 3_000


def load(text):
    if text == UNGUIDED:
        rules = (resources.GAMES / "pangea" / "pangea.rules").read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "pangea.rules")).write_text(rules.replace("guide p", "guide own p"), encoding="utf-8")
            return rulewright.load(path)
    name, _, players = text.rpartition(":")
    return rulewright.load(name, players=int(players)) if players.isdigit() else rulewright.load(text)


def duel(game, bot, rival, seeds):
    """The bot's share of each game's win, and the seconds of a game. A draw or an unfinished game is shared by all."""
    players, shares = game.graph.players, []
    play(game, [bot] + [rival] * (players - 1), 0, 1)  # So that compiling is not timed.
    began = time.process_time()
    for seed in seeds:
        seat = seed % players
        record = play(game, [bot if at == seat else rival for at in range(players)], seed, DECISIONS)
        if record.error:
            raise record.error
        won = [result.won for result in record.results]
        shares.append(won[seat] / sum(won) if any(won) else 1 / players)
    return shares, (time.process_time() - began) / len(seeds)


def cell(runs):
    shares = [share for each, _ in runs for share in each]
    low, high = binomtest(round(sum(shares)), len(shares)).proportion_ci()
    return f"{fmean(shares):.0%} ({100 * low:.0f}-{100 * high:.0f})"


def microseconds_a_move(game, bot, games=40):
    began = time.process_time()
    records = [play(game, [bot] * game.graph.players, seed, DECISIONS) for seed in range(games)]
    seconds = time.process_time() - began
    return 1e6 * seconds / sum(sum(map(game.codebook.is_move, record.steps)) for record in records)


def rounded(number):
    return f"{float(f'{number:.2g}'):,g}"


def measure(text, duels, seeds):
    """A game's rows of the two tables."""
    loaded = load(text)
    game, runs, trainings = simulator(loaded.graph), {each: [] for each in duels}, []
    game.kernels()
    for seed in range(seeds):
        began = time.process_time()
        training.models[game.graph] = training.train(game, training.SECONDS, seed)
        trainings.append(time.process_time() - began)
        for (bot, rival, games), own in runs.items():
            if text != UNGUIDED or (bot.learns and rival.name == "greedy"):
                rival = evolve(rival, guide="own") if text == UNGUIDED else rival
                own.append(duel(game, bot, rival, range(seed * games, (seed + 1) * games)))
                print(f"{text}, seed {seed}: {bot} against {rival}: {cell(own[-1:])}", file=sys.stderr, flush=True)
    name = f"`{text.partition(':')[0]}` ({loaded.players})"
    times = [rounded(1000 * fmean(seconds for _, seconds in own)) if own else "" for own in runs.values()]
    own_times = [rounded(fmean(trainings)), rounded(microseconds_a_move(game, parse_bot("learned")))]
    return [name, *(cell(own) if own else "" for own in runs.values())], [name, *times, *own_times]


def table(heads, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=GAMES, metavar="GAME[:PLAYERS]")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--duel", action="append", metavar="BOT,RIVAL,SHARE")
    given = parser.parse_args()
    duels = [
        (parse_bot(bot), parse_bot(rival), max(1, round(float(share) * given.games)))
        for bot, rival, share in (each.split(",") for each in given.duel or DUELS)
    ]
    training.threads = 1  # So that its time is not that of threads which wait for one another.
    wins, times = zip(*(measure(text, duels, given.seeds) for text in given.names), strict=True)
    heads = [f"`{bot}` against `{rival}`" for bot, rival, _ in duels]
    counts = ["Games", *(str(games * given.seeds) for _, _, games in duels)]
    print(f"Wins\n\n{table(['Game', *heads], [counts, *wins])}\n")
    print(f"Milliseconds a game\n\n{table(['Game', *heads, 'Training, s', 'A move of `learned`, µs'], times)}")


if __name__ == "__main__":
    main()
