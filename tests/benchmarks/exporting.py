"""Printing and exporting a small deck and a large one, in which every card has a face of its own.

    python tests/benchmarks/exporting.py [CARDS...] [--only WORD]

Each command is one whole process. Times are by the clock, as the browser's processes are not counted for their parent.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = "--card 44x55"  # At the size of a poker card, 5,000 would take more sheets than one file may have.
COMMANDS = {
    "check": "check --playouts 0",
    "print, HTML": f"print {SIZE} -o out.html",
    "print, PDF": f"print {SIZE} -o out.pdf",
    "export --format tts": "export --format tts -o tts",
    "export --format png": "export --format png --bleed 3 -o png",
}
TYPES = ("Beast", "Spell", "Relic", "Land")


def run(folder, words):
    subprocess.run([sys.executable, "-m", "rulewright", *words.split()], cwd=folder, check=True, capture_output=True)


def write_game(folder, cards):
    """The game and the template that `new` writes for a spreadsheet."""
    rows = (
        f'Card {n},{TYPES[n % 4]},{n % 9},{n % 5},"Draw {n % 3 + 1} cards, and then each {{beast}} deals {n} damage."'
        for n in range(cards)
    )
    Path(folder, "cards.csv").write_text("\n".join(["Name,Type,Cost,Points,Text", *rows]))
    run(folder, "new deck --sheet cards.csv --template")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cards", nargs="*", type=int, default=[500, 5000])
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    print("| Command | Cards | Seconds | MB written |\n|---|--:|--:|--:|")
    for cards in arguments.cards:
        with tempfile.TemporaryDirectory() as folder:
            write_game(folder, cards)
            for name, words in (each for each in COMMANDS.items() if arguments.only in each[0]):
                known, start = set(Path(folder).rglob("*")), time.perf_counter()
                run(folder, f"{words} deck.rules")
                seconds = time.perf_counter() - start
                size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path not in known) / 1e6
                print(f"| `{name}` | {cards:,} | {seconds:.1f} | {size:.0f} |", flush=True)


if __name__ == "__main__":
    main()
