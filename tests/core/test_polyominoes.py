"""Shapes: what the language makes of them, what it refuses, and why a placement is refused."""

import json
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import rulewright
from rulewright.analysis import analyse
from rulewright.graph import polyominoes
from rulewright.graph.export import graph_to_json
from rulewright.graph.printer import graph_to_text
from rulewright.graph.verify import verify
from rulewright.interpreter import Machine, Tracer
from support import ROOT, game_of, played, problems_of

PARTS = """
board Square: grid 4 by 3
kind Ground: land
board Isle: map of ground: Ground
    | land land land |
    | land .    land |
kind Patch:
    | name | outline: shape | spare: shape? | plain     |
    | tee  | "XXX/.X."      |               | "xx"      |
    | ell  | "X./X./XX"     | "X.X"         | "X/X/X/X" |
    | bar  | turned("XX")   | none          | "X"       |
option starter: shape = "XX"
state taken: set of Square
rule zig = "XX./.XX"
rule either(flip: bool, s: shape) = flipped(s) if flip else s
rule room(s: shape) = placements(s, Square - taken)
rule pick(p: Patch):
    if p == tee: return "X"
    return p.outline
rule size(drawn: text) = count(turned(drawn))
"""
SEWING = (
    PARTS
    + """
phase main:
    ask p1:
        action lay(cells in placements(ell.outline, Square - Square.d1))
        action spin(cells in room(turned(ell.outline)))
        action edge(cells in [c for c in room(flipped(zig)) if Square.a1 in c])
        action own(cells in placements("XX", Square) else "a domino lies flat")
        action size(p: Patch): taken = first(placements(p.spare, Square))
"""
)


@pytest.fixture(scope="module")
def match():
    return game_of(SEWING).start()


VALUES = {
    "tee.outline": "XXX/.X.",
    "[count(p.outline) for p in Patch]": [4, 4, 2],
    'count("X.X/...")': 2,
    "count(zig)": 4,
    "count(starter)": 2,
    "bar.outline": "XX or X/X",
    "tee.spare": None,
    'tee.spare or "X"': "X",
    'tee.outline == "...../.xxx./..x"': True,
    "turned(tee.outline) == flipped(tee.outline)": True,
    "turned(zig) == flipped(zig)": False,
    "turned(flipped(zig)) == flipped(turned(zig))": True,
    'ell.outline in ["X", "X/X/XX"]': True,
    "[count(pick(p)) for p in Patch]": [1, 4, 2],
    "[count(placements(p.plain, Square)) for p in Patch]": [9, 0, 12],
    "[count(room(either(flip, ell.outline))) for flip in [false, true]]": [3, 28],
    "count(placements(turned(ell.outline), Square))": 14,
    'count(placements("XXXXX", Square))': 0,
    'any(placements(flipped("XXXXX"), Square))': False,
    '1 if placements("XXXX", Square) else 0': 1,
    'size("XX/X")': 3,
    'placements("X.X", Isle)': [["a1", "c1"], ["a2", "c2"]],
    'placements(flipped("XX/X"), Isle)': [["a1", "a2", "b2"], ["c1", "b2", "c2"]],
    "placements(bar.outline, [Square.b2, a1, b1, a1, a2])": [["a1", "b1"], ["a1", "a2"], ["b1", "b2"], ["a2", "b2"]],
    "first(placements(tee.outline, Square))": ["b1", "a2", "b2", "c2"],
    '{s for cells in placements("XXXX/X", Square - Square.a1) for s in cells}': ["a2", "a3", "b3", "c3", "d3"],
}


@pytest.mark.parametrize("text", VALUES)
def test_an_expression(match, text):
    assert match.value(text) == VALUES[text]


@settings(max_examples=40)
@given(
    drawn=st.sets(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=4),
    free=st.sets(st.integers(1, 12), min_size=1),
    freedom=st.sampled_from(["", "turned", "flipped"]),
)
def test_placements_are_the_congruent_parts_in_member_order(match, drawn, free, freedom):
    def moved_home(points):
        corner = complex(min(z.real for z in points), min(z.imag for z in points))
        return {z - corner for z in points}

    faces = [[complex(*point) for point in drawn]]
    faces += [[z.conjugate() for z in faces[0]]] * (freedom == "flipped")
    ways = [moved_home([z * turn for z in face]) for face in faces for turn in ((1, 1j, -1, -1j) if freedom else (1,))]
    cells = {f"{'abcd'[(n - 1) % 4]}{(n + 3) // 4}": complex((n - 1) % 4, (n - 1) // 4) for n in sorted(free)}
    parts = [list(part) for part in combinations(cells, len(drawn)) if moved_home([cells[c] for c in part]) in ways]
    rows = "/".join("".join("X" if (x, y) in drawn else "." for x in range(3)) for y in (2, 1, 0))
    assert match.value(f'placements({freedom}("{rows}"), {{Square.{", ".join(cells)}}})') == parts


TYPED = ["xxx/.x.", " XXX / .X. ", "XXX\n.X.", "XXX\r\n.X.\r\n", "XXX/\n.X.", "X X X\n. X .", "XXX/.X", "XXX/.X./"]


@pytest.mark.parametrize("cell", [*TYPED, '"XXX/.X."', "\u201cXXX/.X.\u201d", "XXX/.X./\u2026", "XXX\u00a0/\t.\u00d7."])
@pytest.mark.parametrize("heading", ["Outline: shape", "Outline"])
def test_a_cell_of_a_spreadsheet_as_people_type_it(heading, cell):
    text = 'board Square: grid 3 by 3\nkind Patch from "p.csv"\nrule ways(p: Patch) = count(flipped(p.outline))\n'
    quoted = cell.replace('"', '""')
    game = game_of(text, p_csv=f'Name,{heading}\nDot,x\nTee,"{quoted}"\nGap,X.X\n')
    assert game.start().value("[p.outline for p in Patch]") == ["X", "XXX/.X.", "X.X"]


def test_a_spreadsheet_may_leave_a_shape_out():
    text = 'kind Patch from "p.csv":\n    outline: shape? = "Form"\n'
    game = game_of(text, p_csv="Name,Cost,Form\nDot,1,X\nCoin,2,\nGem,3,-\n")
    assert game.start().value("[p.outline for p in Patch]") == ["X", None, None]


@pytest.mark.parametrize(
    ("cell", "why"),
    [
        ("XO/XX", "`O` is neither a cell nor a gap"),
        ("X.O", "`O` is neither"),
        ("##", "`#` is neither"),
        ("../..", "it has no cell"),
        ("X//X", "one of its rows is empty"),
        ("XXX\n X", "a space in it may or may not be a gap"),
        ("X X/XXX", "a space in it"),
        ("X" * 65, "more than 64 rows or columns"),
    ],
)
def test_a_cell_that_draws_no_shape(cell, why):
    (problem,) = problems_of('kind Patch from "p.csv"\n', p_csv=f'Name,Outline: shape\nDot,X\nOdd,"{cell}"\n')
    assert (problem.code, problem.span.line) == ("bad-cell", 3) and "is not a shape" in problem.message
    assert why in problem.hint


def test_a_variant_sets_a_shape_and_adds_one():
    more = """
        set tee.outline = "XX"
        set tee.plain = "X/X"
        extend Patch:
            | name | outline | plain |
            | dot  | "X"     | "X"   |
    """
    match = game_of(PARTS, more).start()
    assert match.value("[p.outline for p in Patch]") == ["XX", "X./X./XX", "XX or X/X", "X"]
    assert match.value("count(placements(tee.plain, Square))") == 8


def test_a_piece_has_the_shape_of_its_card():
    text = (
        PARTS
        + """
kind Tile: up to 2 of each patch in Patch
state held: Tile?
phase main:
    held = make(Tile, tee)
    ask p1:
        action lay(cells in placements(held.outline, Square))
"""
    )
    assert game_of(text).start().moves() == ["lay b1+a2+b2+c2", "lay c1+b2+c2+d2", "lay b2+a3+b3+c3", "lay c2+b3+c3+d3"]


def test_a_game_keeps_its_own_words():
    text = """
        kind Patch:
            | name | shape: set of 1..3 | mark |
            | tee  | {1, 2}             | "X"  |
        state shape: count = 3
        rule turned(word: text) = word == "X"
        rule placements(n: count) = n + shape
        rule marked = turned(tee.mark)
    """
    match = game_of(text).start()
    assert [match.value(each) for each in ("marked", "placements(count(tee.shape))")] == [True, 5]


ASK = "phase main:\n    ask p1:\n        "
MISTAKES = [
    ('rule r = placements("XO", Square)', "bad-shape", '`"XO"` is not a shape: `O` is neither a cell nor a gap'),
    (
        "kind K:\n    | name | s: shape |\n    | k | .X/XX |",
        "wrong-symbol",
        "only a spreadsheet has shapes with no quotes",
    ),
    ("rule r = turned(XX./.XX)", "wrong-symbol", "only a spreadsheet has shapes with no quotes"),
    ("rule r = turned(X.X)", "unknown-name", "nothing is called `X.X`"),
    ('rule r = turned("")', "bad-shape", "it has no cell"),
    ('rule word = "tee"\nrule r = flipped(word)', "bad-shape", '`word` may be "tee", which is not a shape'),
    ("rule r = placements(tee, Square)", "wrong-type", "a shape is needed here, but `tee` is a Patch"),
    ("rule r = placements(Square, tee.outline)", "wrong-type", "a shape is needed here, but `Square` is a set"),
    ("rule r = placements(tee.outline, Patch)", "wrong-type", "a set of a board's cells is needed here"),
    ("rule r = placements(tee.outline, d1)", "wrong-type", "a collection is needed here"),
    ("rule r = placements(tee.outline)", "wrong-arguments", "`placements` cannot take 1 value"),
    ('board Hex: hex grid 3 by 3\nrule r = placements("X", Hex)', "wrong-type", "the cells of Hex are hexagons"),
    ("rule r = [c for c in tee.outline]", "wrong-type", "`tee.outline` is a shape"),
    ("rule r = tee.outline + 1", "wrong-type", "a number is needed here"),
    ('rule r = count("tee")', "wrong-type", "a collection is needed here"),
    ('rule r = taken in placements("X", Square)', "wrong-type", "placements can only be ranged over or counted"),
    ('effect e: taken = random(placements("X", Square))', "wrong-type", "placements can only be ranged over"),
    ('state held: shape = "X"', "bad-type", "a field cannot hold a shape"),
    ("kind K:\n    | name | s: shape |\n    | k | |", "no-default", "a shape has no default"),
    (ASK + "action a(s in [tee.outline])", "wrong-type", "is a list of shape"),
    (
        f'board Big: grid 99 by 99\nrule r = placements(flipped("{"X" * 60}/X"), Big)\nrank p by count(r)',
        "too-large",
        "too many cells",
    ),
]


@pytest.mark.parametrize(("text", "code", "message"), MISTAKES, ids=[each[0][:50] for each in MISTAKES])
def test_a_mistake(text, code, message):
    (problem,) = problems_of(PARTS + text + "\n")
    assert problem.code == code and message in problem.message


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("lay a1+b1", "the shape X./X./XX has 4 cells, not 2"),
        ("lay a1+b1+c1+d1", "those cells make the shape XXXX, not X./X./XX"),
        ("lay a1+a2+b2+c2", "the shape X./X./XX may not be turned"),
        ("lay c1+d1+c2+c3", "d1 is not in `Square - Square.d1`"),
        ("spin a1+b1+b2+b3", "may not be flipped"),
        ("edge b1+c1+c2+d2", "it requires `Square.a1 in c`"),
        ("own a1+a2", "a domino lies flat"),
        ("lay a3+a2+a1+b1", "it is written `lay a1+b1+a2+a3`"),
    ],
)
def test_a_refusal_says_why(match, move, reason):
    assert reason in match.why_not(move)


@pytest.mark.parametrize("simplify", [True, False])
def test_what_is_the_same_for_every_placement_is_worked_out_once(simplify):
    text = """
        board Cell: grid 12 by 12
        each Cell has lit: bool = self.index == 1
        rule lights = {c for c in Cell if c.lit}
        rule touches(cells: set of Cell):
            let shared = cells & lights
            return count(shared) > 0
        phase main:
            repeat:
                ask p1:
                    action lay(cells in placements(turned("XX"), Cell)):
                        require touches(cells)
                        for c in cells: c.lit = not c.lit
                    action skip(n in 1..count(c for c in placements("XX", Cell) if touches(c)))
    """
    game = game_of(text)
    tracer = None if simplify else Tracer(on_node=lambda *_: None)
    machine = Machine(analyse(game.rules, 2, simplify=simplify).graph, tracer)
    position, meter = machine.start(), machine.evaluator.meter
    assert list(machine.steps(position)) == ["lay a1+b1", "lay a1+a2", "skip 1"]
    assert meter.allowance - meter.work < 264 * 144  # That is the placements times the cells.
    after = machine.steps(machine.play(position, "lay a1+b1"))
    assert list(after) == ["lay a1+b1", "lay b1+c1", "lay b1+b2", "skip 1", "skip 2"]


def test_errors_while_playing(match):
    with pytest.raises(rulewright.PlayError, match=r"`p\.spare` is none"):
        played(match.game, "size tee")
    with pytest.raises(rulewright.PlayError, match='"tee" is not a shape'):
        match.value('size("tee")')


def test_the_graph_has_the_shapes(match):
    graph = match.game.graph
    written = json.loads(json.dumps(graph_to_json(graph)))
    Draft202012Validator(json.loads((ROOT / "schemas/graph.schema.json").read_text())).validate(written)
    table = next(each for each in written["tables"] if each["id"] == "Patch.outline")
    assert (table["type"], table["values"]["tee"]) == ({"is": "shape"}, "XXX/.X.")
    assert verify(graph) == [] and "placements(" in graph_to_text(graph)
    assert polyominoes.is_shape("XX or X/X") and not polyominoes.is_shape("xx")
