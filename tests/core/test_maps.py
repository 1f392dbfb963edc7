"""`distance`, the members of an `every` kind by their parts, and `sides of`."""

import pytest

from native.lockstep import Pair
from rulewright.graph.verify import verify
from support import game_of, problems_of

MAPS = """
    kind Ground: land
    board Cell: map of ground: Ground
        | land land land |
        | land .    land |
        | land land land |
    board Edge: sides of Cell
    board Corner: corners of Cell
    board Hex: hex grid 2 by 1
    board Side: sides of Hex
    kind Suit: clubs, hearts
    kind Card: every (suit: Suit, rank: 2..14)
    kind Odd: every (flag: bool, suit: Suit?, n: -1..1)
    state two: int = 2
    state no_suit: Suit?
    rule forward(c: Cell) = {c.north, c.east}
    rule leaps(far: int, c: Cell) = {Cell[c.column + far, c.row]}
"""


@pytest.fixture(scope="module")
def match():
    return game_of(MAPS).start()


@pytest.mark.parametrize(
    "claim",
    [
        "distance(a1, c3, Cell) == 4 and distance(c3, c3, Cell) == 0",
        "distance(a2, c2, Cell - Cell.b1) == 4 and distance(a2, c2, Cell - Cell.b1 - b3) is none",
        "distance(a2, a2, Cell - a2) is none and distance(a2, a3, {a2}) is none and distance(a2, a3, {a3}) is none",
        "distance(a2, c3, Cell, forward) == 3 and distance(c3, a2, Cell, forward) is none",
        "distance(a2, c2, Cell, leaps(two)) == 1",
        "Card[hearts, 12] == hearts_12 and Card[clubs, two] == clubs_2 and Card[2] == clubs_3",
        "Card[hearts, two - 1] is none and Card[clubs, 15] is none and Card[hearts, -2147483647] is none",
        "all(Card[c.suit, c.rank] == c for c in Card) and all(Odd[o.flag, o.suit, o.n] == o for o in Odd)",
        "Odd[true, no_suit, 0].index == 11 and Odd[false, none, two] is none and Odd[false, hearts, -1].index == 7",
        "count(Edge) == 24",
        "[Edge[8], Edge[9], Edge[10], Edge[11]] == [b3_c3, Edge.a1_south, Edge.a1_west, b1_north]",
        "a2_east.sides == {a2} and a2.borders == {a1_a2, a2_a3, a2_east, a2_west}",
        "a2_east.neighbours == {a1_a2, a1_b1, a2_a3, a3_b3, Edge.b1_north, b3_south}",
        "a1_sw.borders == {Edge.a1_south, Edge.a1_west} and Edge.a1_west.corners == {a1_sw, a1_nw}",
        "count(Side) == 11 and all(count(h.borders) == 6 for h in Hex) and Side[2] == a1_north",
    ],
)
def test_holds(match, claim):
    assert match.value(claim) is True


@pytest.mark.parametrize("board", ["grid 5 by 4", "hex grid 9 by 9", "grid 36 by 30"])
def test_native_code_finds_the_same_distances(board):
    graph = game_of(f"""
        board Cell: {board}
        state open: set of Cell = {{c for c in Cell if c.index % 7 != 3}}
        state plain: int?
        state linked: int?
        rule around(c: Cell) = {{n for n in c.touching if n.next in open}}
        phase main:
            repeat 25:
                let x = random(Cell)
                let y = random(Cell)
                plain = distance(x, y, open)
                linked = distance(y, x, open + x, around)
                open = open - x
    """).graph
    assert verify(graph) == []
    assert len(Pair(graph).play(seed=1)) == 50


def test_a_rule_called_distance_keeps_its_meaning():
    assert game_of("rule distance = 3").start().value("distance() + distance") == 6
    assert game_of("rule distance(a: int, b: int, c: int) = a").start().value("distance(1, 2, 3)") == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("board Wall: borders of Cell", "has both `borders of` and `sides of`"),
        ("rule r = Card[hearts, 1, 2]", "`Card` has 2 parts, but is given 3"),
        ("rule r = Card[12, 3]", "a Suit is needed here"),
        ("rule r = Suit[1, 2]", "`Suit` cannot take 2 indexes"),
        ("rule r = distance(clubs, hearts, Suit)", "no field `neighbours`"),
        ("rule r = distance(a2, hearts, Cell)", "a Cell is needed here"),
    ],
)
def test_mistakes(line, message):
    [problem] = problems_of(MAPS, line)
    assert message in problem.message
