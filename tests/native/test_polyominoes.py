"""The executors agree on placements, in every way to use them and on boards that hold their sets in every format."""

from collections import Counter

import pytest

from native.lockstep import Pair
from support import game_of

GAME = """
kind Ground: land
board Cell: {board}
kind Piece:
    | name | outline: shape | back: shape? |
    | dot  | "X"            |              |
    | ell  | "X./X./XX"     | "X.X"        |
    | long | "{long}"       | "XX"         |
state taken: set of Cell = {{c for c in Cell if c.index % 7 == 3 or (c.row > 4 and c.index % 40 > 0)}}
state total: int
rule room(s: shape) = placements(s, Cell - taken)
rule drawn(n: int) = "xx" if n % 2 == 0 else "X/X"
rule snug(p: Piece):
    let found = [cells for cells in room(flipped(p.back or p.outline)) if any(c.row == 1 for c in cells)]
    return found
phase lay(s: shape):
    let all = room(turned(s))
    ask p2:
        action cover(cells in all): taken += cells
        otherwise
    total += count(all) + count(s)
phase main:
    repeat 6:
        ask p1:
            action place(p: Piece, cells in placements(flipped(p.outline), Cell - taken)): taken += cells
            action corner(cells in placements(turned(ell.outline), Cell - taken)):
                require any(c.column == 1 for c in cells)
                taken += cells
            action low(p: Piece, cells in snug(p)): taken += cells
            action give(p: Piece): lay(p.outline if total % 2 == 0 else drawn(total // 2))
            action sweep:
                for cells in placements("XX/X", taken):
                    taken -= cells & taken
                    total += random(1..2)
                    if total % 3 == 0: break
        total += count(placements("X/X", taken)) + (1 if room(long.outline) else 0) + count(last(room("XX")))
"""
HOLES = "map of ground: Ground\n    | land land . land |\n    | land land land land |\n    | . land land land |"


@pytest.mark.parametrize("board", [HOLES, "grid 9 by 9", "grid 20 by 20", "grid 33 by 32"], ids=lambda text: text[:13])
def test_the_executors_agree(board):
    pair = Pair(game_of(GAME.format(board=board, long="X" * 10)).graph)
    moves = ["give ell", "give dot", "give long", "sweep"]
    for seed in range(3):
        assert len(pair.play(seed, most_steps=14)) >= 6
        assert pair.replay(seed).error is None
    for move in moves:
        start = pair.after()[1]
        states = pair.after([start.moves()[start.history.moves().index(move)]])
        for _ in range(3):
            pair.compare(*states)
            states = pair.after(states[1].moves()[-1:], states)


def test_both_fail_on_a_text_that_is_no_shape():
    text = """
        state total: int
        effect add(drawn: text): total += count(turned(drawn))
        phase main:
            ask p1:
                action good: add("XX")
                action bad: add("OO")
    """
    pair = Pair(game_of(text).graph)
    good, bad = pair.after()[1].moves()
    pair.compare(*pair.after([good]))
    assert pair.after([bad]) is None


@pytest.mark.parametrize("parameters", ["", "n: 1..2, "])
def test_every_placement_is_drawn_equally_often(parameters):
    text = f"""
        board Cell: grid 6 by 6
        state taken: set of Cell = {{c for c in Cell if c.index % 3 == 0 or c.index % 5 == 0}}
        phase main:
            ask p1:
                action lay({parameters}cells in placements(flipped("XX/X"), Cell - taken))
                action pass
    """
    pair = Pair(game_of(text).graph)
    moves = pair.after()[1].moves()
    drawn = Counter(pair.native.record(seed, 10).steps[0] for seed in range(100 * len(moves)))
    assert len(moves) > 10 and set(drawn) == set(moves) and 60 < min(drawn.values()) <= max(drawn.values()) < 145
