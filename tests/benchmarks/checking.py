"""How long `rulewright check` takes, and how much memory: on real games, large ones and hostile ones.

Run it with names from CASES to measure only those. Times are CPU-seconds of a whole process, start-up included,
with an empty cache of native code and then again.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

WAIT = "phase main:\n    ask p1:\n        action wait\n"
HEAVY = "rule heavy(k: int) = sum((a + b + k) % 2 for a in 1..1000 for b in 1..1000)\n"


def cards(count):
    rows = "".join(f"    | card_{n} | {n % 9} | {n % 5} |\n" for n in range(count))
    return f"""game "Cards" for 2..6 players
option hand_size: 1..9 = 5
option turns: 5..30 = 10
kind Card:
    | name | cost | points |
{rows}state deck: set of Card = Card seen by nobody
each Player has
    hand: set of Card seen by self
    points: count
rank p by p.points
phase main:
    for p in Player:
        repeat hand_size: p.hand += draw(deck)
    repeat turns:
        for me in Player:
            ask me:
                action play(card in me.hand):
                    me.hand -= card
                    me.points += card.points + card.cost
                    me.hand += draw(deck)
"""


BOARD = """game "Five in a row" for 2 players
board Point: grid 19 by 19
each Point has stone: Player?
phase main:
    repeat:
        for me in Player:
            ask me:
                action place(at: Point):
                    require not at.stone
                    at.stone = me
                    if longest_line(at, {x for x in Point if x.stone == me}) >= 5: win me
                otherwise: end
"""

MANY = 'game "G" for 1..100 players\n'
TWO = 'game "G" for 2 players\nstate n: int\n'
SCENARIO = 'scenario "{0}":\n    expect heavy({0} + n) > 0\n'

CASES = {
    "start-up": ["tic_tac_toe", "--playouts", "0"],
    "tic_tac_toe": ["tic_tac_toe"],
    "pig": ["pig"],
    "hearts": ["hearts"],
    "amyitis-0": ["amyitis", "--playouts", "0"],
    "amyitis": ["amyitis"],
    "pangea": ["pangea"],
    "cards-500": cards(500),
    "cards-5000": cards(5000),
    "board-19": BOARD,
    "hostile-counts": MANY + HEAVY + "state n: int = heavy(players)\n" + WAIT,
    "hostile-options": MANY + "".join(f"option o{n}: 0..9 = 5\n" for n in range(3000)) + WAIT,
    "hostile-scenarios": TWO + HEAVY + WAIT + "".join(SCENARIO.format(n) for n in range(5000)),
    "hostile-steps": TWO + HEAVY + "phase main:\n    repeat:\n        ask p1:\n            action go: n = heavy(n)\n",
    "hostile-chance": TWO
    + HEAVY
    + "phase main:\n    repeat:\n        let d = random(1..6)\n        n = heavy(d + n)\n",
    "hostile-loop": MANY + "state n: int\nphase main:\n    while true: n = 1 - n\n",
    "hostile-state": MANY
    + "kind K: every (n: 1..1400)\neach K has m[K]: 0..9\n"
    + "phase main:\n    repeat:\n        ask p1:\n            action go:\n"
    + "                for k in K: k.m[k] = 9 - k.m[k]\n",
    "hostile-moves": MANY + "phase main:\n    repeat:\n        ask p1:\n            action go(a: 1..400, b: 1..400)\n",
}


def measure(name, folder):
    arguments = CASES[name]
    if isinstance(arguments, str):
        Path(folder, "game.rules").write_text(arguments)
        arguments = ["game.rules"]
    command = [sys.executable, "-m", "rulewright", "check", *arguments]
    environment, runs = os.environ | {"RULEWRIGHT_CACHE_DIR": str(Path(folder, name))}, []
    for _ in range(1 if name.startswith("hostile") else 2):
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
            lines = process.stdout.read().splitlines()
            runs.append(os.wait4(process.pid, 0)[2])
    seconds = " then ".join(f"{usage.ru_utime + usage.ru_stime:4.1f} s" for usage in runs)
    print(f"{name:18} {seconds:18} {runs[0].ru_maxrss / 1024:5.0f} MB  {lines[-1][:100]}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for case in sys.argv[1:] or CASES:
            measure(case, scratch)
