"""Random games of `ember` in native code, beside the same game with lanes and serial numbers in place of pieces.

    python tests/benchmarks/pieces.py [--seconds S]

Times are CPU time. The two sides of a ratio take turns, and each keeps its best of several rounds.
"""

import argparse
from pathlib import Path

from native import ours, rates

GAMES = Path(__file__).parent / "games"
ROWS = [
    ("`ember`, with 48 pieces", "ember"),
    ("`ember`, with 90 pieces and its armies in lists", GAMES / "ember_more_pieces.rules"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each side of each ratio")
    seconds = parser.parse_args().seconds
    print("| Game | With pieces, games/s | By hand, games/s | Ratio |\n|---|--:|--:|--:|")
    for label, game in ROWS:
        pieces, by_hand = rates(seconds, ours(game), ours(GAMES / "ember_by_hand.rules"))
        print(f"| {label} | {pieces:,.0f} | {by_hand:,.0f} | {pieces / by_hand:.2f} |", flush=True)


if __name__ == "__main__":
    main()
