"""Uniformly random games of `quilt`, beside the same game with its patches turned and fitted by hand.

    python tests/benchmarks/shapes.py [--seconds S]

Times are CPU time. The two sides of a ratio take turns, and each keeps its best of several rounds.
"""

import argparse
from pathlib import Path

from native import ours, rates

BY_HAND = Path(__file__).parent / "games" / "quilt_by_hand.rules"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each side of each ratio")
    seconds = parser.parse_args().seconds
    print("| Executor | With shapes, games/s | By hand, games/s | Ratio |\n|---|--:|--:|--:|")
    for engine in ("native", "interpreter"):
        shapes, by_hand = rates(seconds, ours("quilt", engine), ours(BY_HAND, engine))
        print(f"| {engine} | {shapes:,.1f} | {by_hand:,.1f} | {shapes / by_hand:.1f} |", flush=True)


if __name__ == "__main__":
    main()
