import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulewright
from support import game_of

DECLARATIONS = """
    option size: 1..9 = 3
    kind Good: fish, salt, rope
    kind Water: salt, fresh
    kind Domino: every (low: 0..1, high: 1..2)
    kind Hut:
        | name  | cost      | points         | needs | motto  | copies   |
        | hut   | {fish: 1} | 1              | none  | "Home" | size - 1 |
        | tower | {rope}    | hut_1.points + 1 | hut_1 |        |          |
    board Square: grid size by 2
    board Edge: borders of Square
    board Point: corners of Square
    board Cell: hex map of water: Water
        | fresh salt  |
        | salt  fresh |
    board Vertex: corners of Cell
    board Side: borders of Cell
    state goods: bag of Good = {fish: 2, rope: 1}
    state owned: set of Good = {rope, fish}
    state trail: list of 1..9 = [3, 1, 3]
    state seats: list of Player? = [p2, none]
    state dice: bag of 1..6 = {6, 6, 2}
    state maybe: Good?
    state level: int? = 0
    state flag: bool?
    state market[0..1]: count = self + 5
    each Player has wall[Good]: 1..9 = self.index
    rule unset = {}
    rule no_one(n: int) = none
    rule pairs = picks(goods, 2)
    rule total(cards: bag of Good) = count(cards)
    rule half(n: int):
        if n % 2 == 1: return none
        return n // 2
    rule mixed(n: int):
        if n == 0: return {fish, fish}
        return goods
    rule across(row: int, at: Square) = {s for s in at.neighbours if s.row == row}
    rule sideways(at: Square) = {at.east, at.west}
    rule fibonacci(n: int):
        let last = [0, 1]
        repeat n: last = [last[2], last[1] + last[2]]
        return last[1]
"""

VALUES = {
    "1 + 2 * 3 - -4": 11,
    "-2147483648": -(2**31),
    "abs(-size)": 3,
    "min(4, size, 9)": 3,
    "max(fish, rope)": "rope",
    "max(goods)": "rope",
    "min([])": None,
    "count({})": 0,
    "sum(dice)": 14,
    "sum(n for n in 1..0)": 0,
    "not 1 == 2 and 3 in 1..size": True,
    "level in 1..2000000000": False,
    "1 if goods else 2": 1,
    "level or 7": 0,
    "maybe or salt": "salt",
    "flag or true": True,
    "maybe or goods": True,
    "maybe is none and fish is not none": True,
    "maybe == none": True,
    "nobody == owned - Good and owned != nobody": True,
    "none in seats": True,
    "none in goods": False,
    "goods + salt": {"fish": 2, "salt": 1, "rope": 1},
    "goods + maybe - none": {"fish": 2, "rope": 1},
    "{fish, fish} + goods": {"fish": 4, "rope": 1},
    "goods == {fish, rope, fish}": True,
    "{fish, fish, fish} <= goods": False,
    "goods * 2": {"fish": 4, "rope": 2},
    "{fish} * 3": {"fish": 3},
    "goods & owned": {"fish": 1, "rope": 1},
    "owned + goods + salt": ["fish", "salt", "rope"],
    "owned >= goods": False,
    "owned <= goods": True,
    "[rope, fish] >= owned and [3, 3] <= trail": True,
    "Good - owned": ["salt"],
    "trail + (1..2)": [3, 1, 3, 1, 2],
    "trail - [3, 7]": [1, 3],
    "trail & [3, 3]": [3, 3],
    "trail + dice": [3, 1, 3, 2, 6, 6],
    "seats + p1 - none": ["p2", "p1"],
    "reversed(trail[2..9])": [3, 1],
    "reversed(Good)": ["rope", "salt", "fish"],
    "set(seats)": ["p2"],
    "bag(trail)": {"1": 1, "3": 2},
    "bag(n % 2 for n in trail)": {"1": 3},
    "dice[6] + dice[77]": 2,
    "{n * 1000 for n in dice}": [2000, 6000],
    "{n % 2: n for n in 1..4}": {"0": 6, "1": 4},
    "[a * 10 + b for a in 1..3 if a != 2 for b in a..3]": [11, 12, 13, 33],
    "[g for g in Good by g in owned then g]": ["rope", "fish", "salt"],
    "first(n for n in 1..2000000000 if n > 4)": 5,
    "first(g for g in Good by g)": "rope",
    "last(seats)": None,
    "any(seats) and not all(seats)": True,
    "leaders(g for g in Good by goods[g] > 0)": ["fish", "rope"],
    "leader(g for g in goods by goods[g])": "fish",
    "[count(pick) for pick in picks(goods, 0..9)]": [0, 1, 1, 2, 2, 3],
    "first(pick for pick in pairs if rope in pick)": {"fish": 1, "rope": 1},
    "count(picks(owned, -1))": 0,
    "total({fish, fish}) + total(Good) + total(g for g in goods)": 8,
    "Good - unset": ["fish", "salt", "rope"],
    "no_one(1) or p2": "p2",
    "[half(3), half(4)]": [None, 2],
    "mixed(0)": {"fish": 2},
    "fibonacci(size + 7)": 55,
    "market[1]": 6,
    "p2.wall[salt]": 2,
    "starting(p2)": ["p2", "p1"],
    "[d for d in Domino]": ["domino_0_1", "domino_0_2", "domino_1_1", "domino_1_2"],
    "[h.points for h in Hut]": [1, 1, 2],
    "tower.cost": {"rope": 1},
    'hut_2.motto == "Home" and tower.motto == ""': True,
    "north.opposite == south and not east.diagonal and northwest.diagonal": True,
    "Square[size, level + 2]": "c2",
    "Square[-5, 1]": None,
    "Square.b1.borders": ["a1_b1", "b1_c1", "b1_b2"],
    "Square.a1.corners": ["a1_sw", "a1_se", "a1_ne", "a1_nw"],
    "count(Point)": 12,
    "Point.a1_ne.cells": ["a1", "b1", "a2", "b2"],
    "Point.a1_ne.borders": ["a1_b1", "a1_a2", "b1_b2", "a2_b2"],
    "Point.a1_sw.neighbours": ["a1_se", "a1_nw"],
    "Edge.a1_b1.corners": ["a1_se", "a1_ne"],
    "[count(Vertex), count(Side), count(Side.a1_b2.neighbours)]": [16, 5, 4],
    "Vertex.a1_ne.cells": ["a1", "b1", "b2"],
    "Cell.a2.water": "fresh",
    "region(a1, Square - Square.b1 - Square.b2)": ["a1", "a2"],
    "region(a1, Square, sideways)": ["a1", "b1", "c1"],
    "region(a1, Square, across(2))": ["a1", "a2", "b2", "c2"],
    "longest_line(b1, Square)": 3,
    "asked": "p1",
    "score(p1) + place(p2)": 1,
}

FAULTS = {
    "1 // level": "division-by-zero",
    "1 % level": "division-by-zero",
    "2147483647 + size": "overflow",
    "-2147483648 // -1": "overflow",
    "abs(-2147483648)": "overflow",
    "sum([2147483647, 1])": "overflow",
    "goods * 2147483647": "overflow",
    "maybe.index": "none-used",
    "trail[0]": "outside-list",
    "trail[4]": "outside-list",
    "market[size]": "outside-type",
    "{fish: -1}": "outside-type",
    "goods * -1": "outside-type",
    "p3.wall[fish]": "no-such-seat",
    "count([n for n in 1..2000000000])": "too-much-work",
    "count(reversed(1..2000000000))": "too-many-items",
    "count(picks(goods * 100000, 0..300000))": "too-many-items",
}


@pytest.fixture(scope="module")
def match():
    return game_of(DECLARATIONS).start()


@pytest.mark.parametrize("expression", VALUES)
def test_value(match, expression):
    found = match.value(expression)
    assert (found, type(found)) == (VALUES[expression], type(VALUES[expression]))


@pytest.mark.parametrize("expression", FAULTS)
def test_error_while_playing(match, expression):
    with pytest.raises(rulewright.PlayError) as raised:
        match.value(expression)
    assert raised.value.problem.code == FAULTS[expression]


numbers = st.lists(st.integers(-3, 3), min_size=1, max_size=6)


@given(numbers, numbers)
def test_bags_agree_with_counters(match, left, right):
    for sign, expected in {"+": Counter.__add__, "-": Counter.__sub__, "&": Counter.__and__}.items():
        counts = expected(Counter(left), Counter(right))
        assert match.value(f"[n for n in bag({left}) {sign} {right}]") == sorted(counts.elements())
    assert match.value(f"{left} <= {right}") == (Counter(left) <= Counter(right))


@given(numbers, st.integers(0, 4))
def test_picks_are_the_distinct_combinations_in_order(match, items, size):
    expected = sorted(set(itertools.combinations(sorted(items), size)))
    flat = match.value(f"[n for pick in picks(bag({items}), {size}) for n in pick]")
    assert flat == [item for pick in expected for item in pick]


@given(st.integers(-9, 9), st.integers(-9, 9).filter(bool), st.sampled_from(["+", "-", "*", "//", "%"]))
def test_the_bounds_inferred_for_arithmetic_hold(a, b, sign):
    game = game_of(f"state a: {min(a, 2)}..{max(a, 2)} = {a}\nstate b: {min(b, -1)}..{max(b, -1)} = {b}")
    bounds, value = game.query(f"a {sign} b").rule.result, game.start().value(f"a {sign} b")
    assert value == eval(f"({a}) {sign} ({b})")
    assert bounds.low <= value <= bounds.high


@pytest.mark.parametrize(
    "expression",
    [
        "all(p == p1 or p2 == p or p == p3 for p in Player)",
        "p1.coins == 2 and p1.row == 1 and p3.row == 3 and p1.next == p2",
        "[p1, p2] == [p for p in Player] and Player == {p1, p2} and p1 in Player",
        "count({p1, a1}) == 2 and p1 == Point[16, 1] and any(p1 == c for c in Point)",
        "north.opposite == south and any(north == d for d in Direction) and north.wind == 1",
    ],
)
def test_a_kind_may_share_names_with_seats_and_directions(expression):
    game = game_of("""
        board Point: grid 19 by 19
        kind Side: north, east
        each Side has wind: count = 1
        each Player has coins: count = 2
    """)
    assert game.start().value(expression) is True
