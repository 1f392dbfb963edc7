"""Makes the table of strength in docs/bots.md, and the bots' times for docs/performance.md.

    python tests/benchmarks/bot_strength.py [--games N] [--duel BOT,RIVAL,SHARE]... [GAME[:PLAYERS]]...

A GAME is a bundled game's name or a path. The bot takes each seat in turn, and the rival all the others. A duel plays
its SHARE of the N games. The whole takes some eight minutes on one core, or six once `learned` has been trained.
"""

import argparse
import sys
import time

from scipy.stats import binomtest

import rulewright
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import simulator

GAMES = ["amyitis:4", "pangea", "duel", "tickets", "hearts"]
DUELS = ["greedy,random,0.5", "mcts:100,greedy,0.1", "mcts,greedy,0.02", "learned,greedy,1", "learned:30,greedy,0.5"]
DECISIONS = 3_000


def measure(game, bot, rival, games):
    """The bot's share of the wins, and the processor time of a game. A draw or an unfinished game is shared by all."""
    players, wins = game.graph.players, 0.0
    for each in (bot, rival):
        each.prepare(game.graph, lambda sentence: print(sentence, file=sys.stderr))
    play(game, [bot] + [rival] * (players - 1), 0, 1)  # So that compiling is not timed.
    began = time.process_time()
    for seed in range(games):
        seat = seed % players
        record = play(game, [bot if at == seat else rival for at in range(players)], seed, DECISIONS)
        if record.error:
            raise record.error
        won = [result.won for result in record.results]
        wins += won[seat] / sum(won) if any(won) else 1 / players
    seconds = (time.process_time() - began) / games
    low, high = binomtest(round(wins), games).proportion_ci()
    return f"{wins / games:.0%} ({100 * low:.0f}-{100 * high:.0f})", f"{float(f'{1000 * seconds:.2g}'):,g}"


def table(heads, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=GAMES, metavar="GAME[:PLAYERS]")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--duel", action="append", metavar="BOT,RIVAL,SHARE")
    given = parser.parse_args()
    duels = [
        (parse_bot(bot), parse_bot(rival), max(1, round(float(share) * given.games)))
        for bot, rival, share in (each.split(",") for each in given.duel or DUELS)
    ]
    heads, columns = [], []
    for text in given.names:
        name, _, players = text.rpartition(":")
        try:
            loaded = rulewright.load(name, players=int(players)) if players.isdigit() else rulewright.load(text)
        except rulewright.Error as error:
            print(f"Leaving out {text}, for which a path is needed.\n{error}", file=sys.stderr)
            continue
        game = simulator(loaded.graph)
        heads.append(f"{loaded.title} ({loaded.players})")
        columns.append([measure(game, *duel) for duel in duels])
        print(heads[-1], columns[-1], file=sys.stderr)
    labels = [[f"`{bot}`", f"`{rival}`", str(games)] for bot, rival, games in duels]
    for part, title in enumerate(("Wins", "Milliseconds a game")):
        rows = [[*label, *(column[at][part] for column in columns)] for at, label in enumerate(labels)]
        print(f"{title}\n\n{table(['Bot', 'Against', 'Games', *heads], rows)}\n")


if __name__ == "__main__":
    main()
