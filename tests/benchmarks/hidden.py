"""What the bots cost at games with hidden hands, and how often they find no world that fits.

    python tests/benchmarks/hidden.py [--seconds S] [GAME ...]

One bot has every seat, and times are CPU time. A game is a bundled one, or else is in the folder `games` beside this.
"""

import argparse
import time
from pathlib import Path

import rulewright
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.runtime.simulator import simulator

GAMES = Path(__file__).parent / "games"
SEARCHED = ["hearts", "eights", "rummy", "fireworks", "fish", "draft", "showdown", "island", "tickets"]
CASES = [
    *((name, None, "mcts:100") for name in SEARCHED),
    *((name, None, "greedy") for name in ("duel", "hearts", "fleet", "hidden_hand", "hidden_hand_open")),
    ("tickets", 4, "greedy"),
]
MAX_DECISIONS = 400


def row(name, players, bot, seconds):
    """Plays as many games as take so long, and at least one."""
    game = simulator(rulewright.load(path if (path := GAMES / f"{name}.rules").exists() else name, players).graph)
    lineup, records = [parse_bot(bot)] * game.graph.players, []
    play(game, lineup, 0, 1)  # This compiles.
    began, spent = time.process_time(), 0
    while spent <= seconds:
        records.append(play(game, lineup, len(records), MAX_DECISIONS))
        spent = time.process_time() - began
    assert not any(record.error for record in records)
    moves = sum(game.codebook.is_move(step) for record in records for step in record.steps)
    blind = sum(record.blind_moves for record in records) / moves
    times = f"{1e3 * spent / moves:.3f} | {1e3 * spent / len(records):,.1f}"
    return f"| `{name}` | {game.graph.players} | `{bot}` | {len(records):,} | {times} | {blind:.1%} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2.0, help="for each row")
    parser.add_argument("games", nargs="*", help="by default, all")
    arguments = parser.parse_args()
    print("| Game | Players | Bot | Games | ms a move | ms a game | Blind moves |\n|---|--:|---|--:|--:|--:|--:|")
    for case in CASES:
        if case[0] in arguments.games or not arguments.games:
            print(row(*case, arguments.seconds), flush=True)


if __name__ == "__main__":
    main()
