"""The executors agree on games of unusual sizes and types, which generated programs do not reach."""

import textwrap

import pytest

from native.lockstep import Pair
from support import game_of

STONES = """
    board Cell: grid {size} by {size}
    each Cell has owner: Player?
    state total: int
    ---
    action put(c: Cell):
        require not c.owner and c.row < 3 and c.column < 4
        c.owner = p1
        total = 10000 * longest_line(c, {{x for x in Cell if x.owner}})
        total += count(region(c, {{x for x in Cell if not x.owner or x == c}}))
"""

GAMES = {
    "a kind with no members": """
        kind Void:
            | name | copies |
            | gone | 0      |
        each Void has number: count
        state many: set of Void
        state heap: bag of Void
        state some: Void?
        ---
        action a(v: Void): v.number += 1
        action b(v: Void?): some = first(x for x in Void if x.number > 0) or v
        action c: many = set(heap)
    """,
    "the largest board of bits": STONES.format(size=32),
    "a board too large for bits": STONES.format(size=33),
    "a map that is no grid": """
        kind Town: every (number: 1..40)
        each Town has neighbours: set of Town = {Town[self.index * 7 % 40 + 1], Town[self.index * 3 % 40 + 1]}
        state reached: set of Town
        ---
        action go(t in Town - reached): reached = region(t, Town - reached)
        action link(t in reached): t.neighbours += t.next
    """,
    "slides over a wide board with a hole": """
        kind Ground: x
        board Cell: map of ground: Ground
            | x x x x x x x x x x x x x x x x x x x x x x x x |
            | x x x x x . x x x x x x x x x x x x x x x x x x |
            | x x x x x x x x x x x x x x x x x x x x x x x x |
        each Cell has wall: bool = self.index % 7 == 1
        state at: Cell = r2
        rule reach(start: Cell):
            let found: set of Cell = {}
            for d in Direction:
                for c in ray(start, d):
                    if c.wall: break
                    found += c
            return found
        ---
        action go(to in reach(at)): at = to
        action build(c: Cell, to in reach(c)):
            require c.wall
            to.wall = true
    """,
    "texts": """
        kind Card:
            | name | title |
            | a    | "z z" |
            | b    | "é"   |
            | c    | "z z" |
        ---
        action name(card: Card):
            let title = card.title
            ask p2:
                action answer(other: Card): require other.title != title
    """,
    "lists that hold none": """
        state numbers: list of int? max 20 = [none, 3]
        state flags: list of bool? max 20 = [none, true]
        state drawn: int?
        ---
        action add(n in numbers, flag in flags):
            numbers += n
            flags = [flag] + flags
            drawn = random(numbers)
        action drop(flag: bool?): flags = flags - flag
    """,
    "picks that outlast a step": """
        kind Good: clay, wood, wool
        state goods: bag of Good = {clay: 2, wood: 1}
        state total: int
        ---
        action choose:
            let lots = picks(goods, 1..2)
            for lot in lots:
                ask p2:
                    action other(rest in [each for each in lots if each != lot]): total += count(rest)
        action roll:
            for lot in picks(goods, 0..3):
                goods += random(Good)
                total += count(lot)
                goods = goods & {clay: 2, wood: 1, wool: 1}
    """,
    "many passes": """
        state total: int
        ---
        action work:
            total = 0
            while total < 20000: total += 1
    """,
}


@pytest.mark.parametrize("text", GAMES.values(), ids=GAMES)
def test_a_game_of_an_unusual_shape(text):
    declarations, actions = textwrap.dedent(text).split("---\n")
    main = "phase main:\n    repeat 5:\n        ask p1:\n" + textwrap.indent(actions, " " * 12)
    pair = Pair(game_of(declarations + main).graph)
    assert len(pair.play(seed=1)) >= 5
    assert pair.replay(seed=1).error is None


def test_more_players_than_bits_in_a_word():
    text = """
        game "Crowd" for 70 players
        each Player has votes: count
        rank p by p.votes
        phase main:
            for me in [p1, p70, p70]:
                ask me:
                    action vote(whom in {p2, p66, p70}): whom.votes += 1
            win {p for p in Player if p.votes > 1}
    """
    pair = Pair(game_of(text).graph)
    assert [len(pair.play(seed)) for seed in range(4)] == [3] * 4
