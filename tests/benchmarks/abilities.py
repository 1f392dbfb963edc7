"""Compares abilities with the `if` chain that does the same, in native code: time to compile, and to play.

Run it with `python tests/benchmarks/abilities.py [CARDS ...]`. Times are CPU seconds, the best of several rounds.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import rulewright
from rulewright.runtime.compiled import NativeSimulator

GAMES = 3_000
ROUNDS = 15

_GAME = """\
game "Cards" for 2 players
kind Card: {cards}
each Player has
    coins: int
    points: int
    hand: set of Card
{abilities}
phase main:
    repeat 20:
        for me in Player:
            repeat 2: me.hand += random(Card)
            ask me:
                action play(card in me.hand):
                    me.hand -= card
                    {play}
                    me.points += {worth}
rank p by p.points + p.coins
"""


def _steps(number):
    """What one card does. Every tenth asks the player."""
    if number % 10 == 0:
        return ["ask me:", f"    action take_{number}: me.coins += {number}", f"    action leave_{number}"]
    return [f"if me.coins % {number % 7 + 2} == 0: me.points += {number}", f"me.next.coins += {number % 5}"]


def _worth(number):
    return f"me.coins % {number + 1}"


def with_abilities(numbers):
    lines = ["phase Card.played(me: Player)", "rule Card.worth(me: Player) = 0"]
    for number in numbers:
        lines += [f"Card c{number}:", "    played:", *(f"        {line}" for line in _steps(number))]
        lines += [f"    worth = {_worth(number)}"] * (number % 3 == 0)
    return {"abilities": "\n".join(lines), "play": "card.played(me)", "worth": "card.worth(me)"}


def with_chain(numbers):
    lines = ["phase played(card: Card, me: Player):"]
    for number in numbers:
        lines += [f"    {'el' * (number > 1)}if card == c{number}:", *(f"        {line}" for line in _steps(number))]
    lines += ["rule worth(card: Card, me: Player):"]
    lines += [f"    if card == c{number}: return {_worth(number)}" for number in numbers if number % 3 == 0]
    return {"abilities": "\n".join([*lines, "    return 0"]), "play": "played(card, me)", "worth": "worth(card, me)"}


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def compiled(path):
    simulator = NativeSimulator(rulewright.load(path).graph)
    simulator.games([0], 1_000)
    return simulator


def compare(cards, folder):
    numbers, simulators, compiling = range(1, cards + 1), [], []
    for write in (with_abilities, with_chain):
        path = folder / f"{write.__name__}_{cards}.rules"
        path.write_text(_GAME.format(cards=", ".join(f"c{number}" for number in numbers), **write(numbers)))
        simulator, seconds = timed(compiled, path)
        simulators.append(simulator)
        compiling.append(seconds)
    rounds = [[timed(each.games, range(GAMES), 1_000) for each in simulators] for _ in range(ROUNDS)]
    (ours, _), (theirs, _) = rounds[0]
    assert (ours.scores == theirs.scores).all(), "the two games differ"
    playing = [min(seconds for _, seconds in each) for each in zip(*rounds, strict=True)]
    print(
        f"{cards:4} cards: compiled in {compiling[0]:.1f} s, {compiling[0] / compiling[1]:.2f} times the chain's; "
        f"played in {playing[0] / playing[1]:.2f} times the chain's time"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RULEWRIGHT_CACHE_DIR"] = folder
        NativeSimulator(rulewright.load("pig").graph)  # The first compilation also pays for imports.
        for cards in map(int, sys.argv[1:] or (10, 40, 300)):
            compare(cards, Path(folder))
