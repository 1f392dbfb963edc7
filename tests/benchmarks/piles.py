"""Compares a pile with the list that does the same, and shows how the bots' cost grows with the deck.

Run it with `python tests/benchmarks/piles.py [CARDS ...]`. Times are CPU time.
"""

import sys
import tempfile
import time
from pathlib import Path

import rulewright
from rulewright.bots.arena import play
from rulewright.bots.registry import parse_bot
from rulewright.runtime.compiled import NativeSimulator

SECONDS = 0.5

_GAME = """\
game "Floods" for 2 players
kind City: every (n: 1..{cards})
state deck: {deck} seen by nobody
state discards: set of City
state heap: set of City seen by nobody
state lost: count
each City has cubes: 0..3
each Player has peek: list of City max 3 seen by self
effect spread(city: City, n: count):
    discards += city
    lost += max(0, city.cubes + n - 3)
    city.cubes = min(3, city.cubes + n)
effect infect:
    {top}
    spread(city, 1)
effect epidemic:
    {bottom}
    spread(city, 3)
    {back}
phase main:
    {start}
    repeat 9: infect()
    repeat 4:
        repeat 3:
            for me in Player:
                ask me:
                    action treat(city in discards): pay 1 from city.cubes
                    action pass{more}
                repeat 2: infect()
        epidemic()
    win Player if lost < 8 else nobody
guide p by -10 * lost - sum(c.cubes * c.cubes for c in discards)
"""
_LIST = {
    "deck": "list of City",
    "top": "let city = last(deck)\n    deck = deck[1..count(deck) - 1]",
    "bottom": "let city = first(deck)\n    deck = deck[2..count(deck)]",
    "back": "while discards: deck += draw(discards)",
    "start": "heap = City\n    while heap: deck += draw(heap)",
    "more": "",
}
_PILE = _LIST | {
    "deck": "pile of City",
    "top": "let city = draw(deck)",
    "bottom": "let city = draw(deck.bottom)",
    "back": "deck.top += discards\n    discards = {}",
    "start": "deck = City",
}
_PEEK = """
                    action look:
                        repeat 3: me.peek += draw(deck)
                        ask me:
                            secret action bury(city in me.peek):
                                deck.bottom += city
                                deck.top += me.peek - city
                                me.peek = []"""
_HEAPS = """deck = City
    repeat 3:
        repeat 10: heap += draw(deck.bottom)
        deck.top += heap
        heap = {}"""
FORMS = {
    "a list": _LIST,
    "a pile": _PILE,
    "a pile, with secret looks at its top": _PILE | {"more": _PEEK},
    "a pile, stacked from unseen heaps": _PILE | {"start": _HEAPS},
}


def repeated(function):
    """The seconds that it took to call a function with 1, 2, 3 and so on for a while, and what it gave."""
    function(0)  # This compiles.
    began, results = time.process_time(), []
    while (spent := time.process_time() - began) < SECONDS:
        results.append(function(len(results) + 1))
    return spent, results


def row(folder, cards, form):
    path = folder / "floods.rules"
    path.write_text(_GAME.format(cards=cards, **FORMS[form]), encoding="utf-8")
    game, lineup = NativeSimulator(rulewright.load(path).graph), [parse_bot("greedy")] * 2
    spent, batches = repeated(lambda batch: game.games(range(500 * batch, 500 * batch + 500), 1000))
    seconds, records = repeated(lambda seed: play(game, lineup, seed, 1000))
    assert not any(record.error for record in records)
    moves = sum(game.codebook.is_move(step) for record in records for step in record.steps)
    blind = sum(record.blind_moves for record in records) / moves
    return f"| {form} | {cards} | {500 * len(batches) / spent:,.0f} | {1e6 * seconds / moves:,.0f} | {blind:.1%} |"


def main():
    print("| The deck is | Cards | Random games/s | µs a move of `greedy` | Blind moves |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for form in FORMS:
            for cards in map(int, sys.argv[1:] or (50, 500)):
                print(row(Path(folder), cards, form), flush=True)


if __name__ == "__main__":
    main()
