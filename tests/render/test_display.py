"""What is inferred of a game's look, what `show` lines add, and that they change nothing else."""

import re

import pytest

import rulewright
from rulewright import render
from rulewright.native.cache import key_of
from rulewright.render.drawing.faces import draw_face, faces
from rulewright.render.drawing.markup import to_html
from rulewright.render.drawing.table import TableDrawing
from rulewright.render.look.components import components_of
from rulewright.render.model import DisplayValue, ZonePattern
from rulewright.render.view.events import last_roll
from rulewright.render.view.explanations import cost, why_not_start
from rulewright.render.view.verdict import verdict_of
from support import BUNDLED, ROOT, game_of, play_at_random, played, problems_of

MARKET = """
kind Gem: ruby, jade, opal
kind Card:
    | name | cost | gem  | text         | copies |
    | hut  | 1    | ruby | "<b>Small"   | 3      |
    | keep | 5    | jade | ""           | 1      |
board Cell: hex grid 3 by 3
state rows[1..2]: set of Card = {hut_1, hut_2, keep}
state queue: list of Gem max 4 = [jade]
state vault: count = 2 seen by p2
each Player has
    coins: count = 2
    gems: bag of Gem = {ruby}
rule rich(p: Player) = p.coins > 1
rule loot = vault + 1
phase main:
    ask p1:
        action buy(row: 1..2, card in rows[row]): pay card.cost from p1.coins else "too dear"
        action sell(gem: Gem): pay gem from p1.gems
        action rob: pay vault from p1.coins
"""


def html_of(match, viewer="p1"):
    scene = render.scene(match, viewer)
    drawing = TableDrawing(components_of(match.game), scene)
    return "".join(
        map(to_html, [*drawing.middle(), *(each for player in scene.players for each in drawing.mat(player))])
    )


def test_cards_lie_in_their_zones_in_stacks_and_a_list_shows_its_empty_places():
    html = html_of(game_of(MARKET).start())
    assert html.count('class="face card"') == 4 and 'data-stands-for="Card:hut_1 Card:hut_2"' in html
    assert "plaque" not in html and html.count("place vacant") == 3


def test_a_face_has_its_copies_its_colour_and_text_that_stays_text():
    game = game_of(MARKET)
    components = components_of(game)
    hut = faces(components, components.kinds["Card"])[0]
    assert (hut.members, hut.cost) == (("hut_1", "hut_2", "hut_3"), 1)
    assert hut.colour == components.styles.tokens(components.kinds["Gem"])[0].colour == "#d23b32"
    assert "&lt;b&gt;Small" in to_html(draw_face(components, hut))


def test_a_parameter_knows_its_zone_and_a_cost_tells_no_secret():
    match = game_of(MARKET).start()
    buy, sell, _ = render.scene(match, "p1").offers
    assert buy.parameters[0].slots == buy.parameters[1].zones == (ZonePattern("rows", (0,)),)
    assert sell.parameters[0].zones == (ZonePattern("Player.gems", ("p1",)),)
    view = render.PlayerView(match.game, match.position, "p1")
    assert [cost(view, move) for move in ("buy 1 hut_1", "sell ruby", "rob")] == ["1 coin", "ruby", ""]
    assert [why_not_start(view, text) for text in ("buy 1", "buy 1 keep")] == [None, "too dear"]


def test_roads_lie_along_the_sides_of_hexes_and_towns_have_their_owner_s_colour():
    match = game_of("""
kind Town: settlement, city
board Hex: hex grid 2 by 2
board Side: sides of Hex
board Corner: corners of Hex
each Side has owner: Player? = p1
each Corner has
    owner: Player? = p2
    town: Town? = city
phase main:
    ask p1:
        action wait: end
""").start()
    html = html_of(match)
    assert {round(float(angle) / 10) * 10 % 180 for angle in re.findall(r"rotate\((.*?)\)", html)} == {30, 90, 150}
    assert html.count("thing towers stone") == html.count("spot corner") > 0 and "thing marker" not in html


def test_a_cost_shows_in_an_ask_each():
    match = game_of("""
each Player has
    coins: count = 5
    seals: count = 1
phase main:
    ask each me in Player:
        action bid(amount: 1..3):
            pay amount from me.coins
            pay 1 from me.seals
        action bribe: pay 4 from me.coins
        action wait: me.coins += 1
""").start()
    view = render.PlayerView(match.game, match.position, "p1")
    assert [cost(view, move) for move in ("bid 2", "bribe", "wait")] == ["2 coins, 1 seal", "4 coins", ""]


def test_a_shown_rule_is_worked_out_from_what_the_viewer_knows():
    match = game_of(MARKET + 'show rich\nshow loot as "The haul"').start()
    seen = {viewer: render.scene(match, viewer) for viewer in ("p1", "p2")}
    assert [(fact.label, fact.value.text) for fact in seen["p2"].facts if fact.name == "loot"] == [("The haul", "3")]
    assert seen["p1"].facts[-1].value == DisplayValue("?", hidden=True)
    assert seen["p1"].players[0].facts[-1].value.text == "yes"


def test_marked_edges_are_the_outer_sides_of_the_outer_cells():
    (board,) = render.scene(
        game_of(MARKET + "show Cell edged north and south by p1 edged west by p2").start(), None
    ).boards
    assert [sum(edge.token.name == seat for edge in board.edges) for seat in ("p1", "p2")] == [12, 6]


ROUTES = """
kind City: avon, brill, corby, dover
kind Route:
    | name | a     | b     | length |
    | r1   | avon  | brill | 2      |
    | r2   | brill | corby | 1      |
    | r3   | brill | dover | 3      |
each Route has owner: Player?
"""


def test_routes_between_places_make_a_map_and_coordinates_place_it():
    (board,) = render.scene(game_of(ROUTES).start(), None).boards
    at = {cell.name: cell.centre for cell in board.cells}
    assert [(route.outline, route.places) for route in board.routes][2] == ((at["brill"], at["dover"]), 3)
    placed = game_of(ROUTES + "rule east(c: City) = c.index\nrule north(c: City) = 0\nshow City at east, north")
    assert [cell.centre for cell in render.scene(placed.start(), None).boards[0].cells] == [
        (x, 0) for x in (100, 200, 300, 400)
    ]


@pytest.mark.parametrize(
    ("name", "links", "routes"), [("nine_mens_morris", 64, 0), ("branch_line", 0, 40), ("amyitis", 0, 0)]
)
def test_ways_are_inferred_and_show_lines_leave_the_key_of_the_native_code_alone(name, links, routes, tmp_path):
    (path,) = (ROOT / "games").rglob(f"{name}.rules")
    (plain := tmp_path / path.name).write_text(re.sub(r"(?m)^show .*", "", path.read_text()))
    game = rulewright.load(plain)
    board = render.scene(game.start(), None).boards[0]
    assert (len(board.links), len(board.routes)) == (links, routes)
    assert key_of(game.graph) == key_of(rulewright.load(name).graph)


@pytest.mark.parametrize(
    ("head", "owners"), [("true", ["p1", "p2"]), ("not any(at in p.marks for p in Player)", [None])]
)
def test_players_have_boards_of_their_own_unless_a_move_must_mind_the_others(head, owners):
    game = game_of(f"""
        board Cell: grid 2 by 2
        each Player has marks: set of Cell
        phase main:
            ask p1:
                action mark(at: Cell): require {head}
    """)
    assert [board.owner for board in render.scene(game.start(), None).boards] == owners


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("show qeue nowhere", "unknown-name"),
        ("show queue", "bad-show"),
        ("show queue on top", "syntax"),
        ("show queue as hats", "bad-show"),
        ("show queue in the cellar", "bad-show"),
        ('show Cell in "url(x)"', "bad-show"),
        ("show queue linked by next", "bad-show"),
        ("show Card linked by cost", "wrong-type"),
        ("show Card edged north by p1", "bad-show"),
        ("rule worth(c: Card) = p1.coins\nshow Card at worth, cost", "not-constant"),
        ("rule fit(g: Gem, c: Card) = 1\nshow fit", "bad-show"),
        ("rule fit(p: Player, n: int) = 1\nshow fit", "bad-show"),
        ("show queue as tracks", "bad-show"),
        ("show Card as tracks", "bad-show"),
        ("state far[1..99]: count\nshow far as tracks", "bad-show"),
        ("show vault up to 5", "bad-show"),
        ("each Player has camp[2..12]: count\nshow camp up to 5", "bad-show"),
        ("show coins as tracks up to vault", "not-constant"),
        ("state rank_[Card]: count\nshow rank_ as tracks up to gem", "wrong-type"),
        ("show queue turned by vault", "bad-show"),
        ("each Cell has card: Card?\nshow card turned by vault", "bad-show"),
        ("each Cell has card: Card?\nshow card turned by cost", "bad-show"),
        ("each Cell has card: Card?\nshow card turned by trun", "unknown-name"),
        ("each Cell has card: Card?\neach Cell has way: bool\nshow card turned by way", "wrong-type"),
        ("show Card edged by gem", "wrong-type"),
        ("show Cell edged by gem", "bad-show"),
        ("rule rim(c: Card) = [c.gem, jade, opal]\nshow Card edged by rim", "bad-show"),
    ],
)
def test_a_mistaken_line_is_reported(line, code):
    assert [problem.code for problem in problems_of(MARKET + line)] == [code]


def test_a_variant_may_say_more_and_is_never_broken_by_what_its_base_said():
    game = game_of(
        MARKET + 'show rich\nshow queue as "Line" in the north',
        'replace rule rich(p: Player, n: int) = true\nshow queue as "Row"',
    )
    assert (game.display["queue"].label, game.display["queue"].region, game.display["rich"].rule) == (
        "Row",
        "north",
        None,
    )


def test_the_end_gives_each_score_by_its_source():
    game = game_of("""
        each Player has points: count = 1
        ## Most points.
        rank p by p.points then p.index
        phase main:
            ask p1:
                action work: p1.points += 2
            bonus()
        phase bonus:
            for p in Player: p.points += 4
    """)
    verdict = verdict_of(played(game, "work"), None)
    assert (verdict.doc, verdict.keys) == ("Most points.", ("points", "index"))
    assert [each.sources for each in verdict.standings] == [
        (("bonus", 4), ("work", 2), ("start", 1)),
        (("bonus", 4), ("start", 1)),
    ]


@pytest.mark.parametrize(
    "name", [*BUNDLED, ROOT / "tests/render/every_placing.rules"], ids=lambda each: str(each)[-19:]
)
def test_every_game_is_drawn_with_each_of_its_spots(name):
    match = rulewright.load(name).start(seed=1)
    play_at_random(match, 12)
    spots = sum(len(board.spots) for board in render.scene(match, "p1").boards)
    assert html_of(match).count("data-spot=") == spots


def test_only_a_card_that_is_taken_from_no_zone_is_drawn_apart():
    match = game_of("""
        kind Card:
            | name   | cost |
            | copper | 1    |
            | silver | 2    |
        state row: bag of Card = {silver}
        state spent: bag of Card = {copper}
        phase main:
            ask p1:
                action buy(card in row + copper)
    """).start()
    assert re.findall(r'data-stands-for="Card:(\w+)"', html_of(match).partition("plaques")[2]) == ["copper"]
    assert not render.scene(match, "p1").offers[0].parameters[0].from_boards


def test_only_dice_that_are_rolled_in_the_open_lie_on_the_table():
    assert last_roll(played(rulewright.load("pig"), "roll", "4", "stop")) == ["4"]
    sided = game_of(
        "option sides: 2..20 = 12\nphase main:\n    let r = random(1..sides)\n    ask p1:\n        action go"
    )
    assert last_roll(played(sided, "11")) == ["11"]
    assert last_roll(rulewright.load("liars_dice").start()) == []


def test_the_faces_of_a_kind_are_made_once_however_many_are_drawn():
    components = components_of(game_of(MARKET))
    assert faces(components, components.kinds["Card"]) is faces(components, components.kinds["Card"])


def test_a_field_that_is_shown_nowhere_marks_no_row():
    def marks(*lines):
        game = game_of("kind City:\n    | name | toll |\n    | ur | 1 |\nstate caravan: City = ur", *lines)
        return [row.marks for table in render.scene(game.start(), "p1").tables for row in table.rows]

    assert marks() == [("caravan",)] and not any(marks("show caravan nowhere"))
