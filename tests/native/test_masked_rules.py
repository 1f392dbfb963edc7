"""Rules that run in all lanes at once give what the interpreter gives, on random rules that walk along rays."""

from random import Random

import pytest

from native.lockstep import Pair
from support import game_of

GAME = """
game "Rays" for 2 players
board Cell: {board}
each Cell has
    owner: Player?
    lit: bool
state found: set of Cell
rule walk(me: Player, at: Cell, toward: Direction){body}
phase main:
    repeat:
        for me in Player:
            ask me:
                action put(at: Cell, lit: bool):
                    require not at.owner
                    at.owner = me
                    at.lit = lit
                    found = {{c for c in Cell if {fold}(walk(me, c, d) for d in {directions})}}
                action jump(at: Cell, toward: Direction):
                    require walk(me, at, toward)
                    at.owner = none
                otherwise: end
"""
BOARDS = ["grid 4 by 3", "grid 9 by 8", "hex grid 3 by 4", "grid 1 by 5"]
TESTS = ["c.lit", "not c.owner", "c.owner == me", "c.owner != at.owner", "c.lit and c.owner == me.next", "at.lit"]


def rule(random):
    gathers = random.random() < 0.5
    results = ["run", "run", "{}"] if gathers else ["true", "false", "at.lit", "at.owner == me"]
    exits = ["break", "continue", *(f"return {each}" for each in results)]
    lines = [f"if {random.choice(TESTS)}: {random.choice(exits)}" for _ in range(random.randint(1, 2))]
    lines.insert(random.randint(0, len(lines)), "run += c" if gathers else "if c.lit and not c.owner: return false")
    body = ["let run: set of Cell = {}"] * gathers + ["for c in ray(at, toward):", *(f"    {each}" for each in lines)]
    head = " -> set of Cell:" if gathers else ":"
    return "\n    ".join([head, *body, f"return {random.choice(results)}"])


@pytest.mark.parametrize("seed", range(12))
def test_a_random_walk_goes_the_same_on_both(seed):
    random = Random(seed)
    parts = {"fold": random.choice(["any", "all"]), "directions": random.choice(["Direction", "[east, west]"])}
    pair = Pair(game_of(GAME.format(board=BOARDS[seed % len(BOARDS)], body=rule(random), **parts)).graph)
    assert len(pair.play(seed, most_steps=25)) >= 5
    assert pair.replay(seed, limit=40).error is None
