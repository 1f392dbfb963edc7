"""How games of several genres look: prices, tracks, tiles, large boards, owned pieces, and what is in question."""

import re

import pytest

import rulewright
from rulewright import render
from rulewright.graph.sight import has_private_knowledge
from rulewright.publish.print.prototype import Size, prototype
from rulewright.render.drawing.markup import to_html
from rulewright.render.drawing.table import TableDrawing
from rulewright.render.look.components import components_of
from rulewright.repl import screen
from rulewright.session.screen import Screen
from support import ROOT, game_of, play_at_random, played, problems_of

CASES = ROOT / "tests" / "render" / "cases"


def case(name, *moves):
    return played(rulewright.load(CASES / f"{name}.rules"), *moves)


def html_of(match, viewer="p1"):
    scene = render.scene(match, viewer)
    drawing = TableDrawing(components_of(match.game), scene)
    mats = (each for player in scene.players for each in drawing.mat(player))
    return "".join(map(to_html, [*drawing.middle(), *mats, *drawing.subjects()]))


def text_of(match, viewer="p1"):
    return "\n".join(line.plain for line in screen.position(render.scene(match, viewer), [""] * match.game.players, 90))


def prices(match, viewer):
    rows = (row for table in render.scene(match, viewer).tables for row in table.rows)
    return {row.token.name: (fact.label, fact.value.text) for row in rows for fact in row.facts}


def test_each_card_shows_the_viewer_s_own_price():
    match = case("show_price", "build office 0", "pass")
    assert [prices(match, viewer)["governor"] for viewer in ("p1", "p2", None)] == [
        ("price", "0"),
        ("price", "4"),
        ("price for p1", "0"),
    ]
    assert re.search(r"governor +4 +earth×2 +0", text_of(match))  # noqa: RUF001
    assert re.search(r'Card:governor".*?<dt>price</dt><dd><b class="number">0<', html_of(match))


def test_a_price_tells_no_secret():
    game = game_of("""
        kind Card:
            | name | cost |
            | hut  | 9    |
        state row: set of Card = {hut}
        state tax: count = 3 seen by nobody
        each Player has favour: count = self.index seen by self
        rule price(c: Card, p: Player) = c.cost - p.favour
        rule dues(p: Player, c: Card) = tax + p.next.favour
        phase main:
            ask p1:
                action buy(card in row)
        show price, dues
    """)
    rows = {viewer: render.scene(game.start(), viewer).tables[0].rows[0] for viewer in ("p1", "p2", None)}
    assert {viewer: [fact.value.text for fact in row.facts] for viewer, row in rows.items()} == {
        "p1": ["8", "?"],
        "p2": ["7", "?"],
        None: ["?", "?"],
    }


def test_a_rule_that_fails_on_an_empty_lane_shows_nothing():
    match = case("shown_rule_on_empty")
    assert html_of(match).count(">power<") == 1 and "?" not in html_of(match) + text_of(match)


def test_a_player_s_own_board_stays_compact():
    lines = text_of(case("own_board_terminal", "fill a1")).splitlines()
    assert any(line.startswith("1  ● · · · · · · · ·") for line in lines) and len(lines) < 18


def test_a_tile_lies_as_it_was_turned():
    match = case("turned_tile", "lay bend a1 1", "lay fork b1 2")
    assert re.search(r"1 +┌ +┤", text_of(match)) and "turn:" not in text_of(match)
    assert re.findall(r"<foreignObject[^>]*rotate\((\d+)\)", html_of(match)) == ["90", "180"]
    assert [each.turns for each in render.scene(match, "p1").offers[0].parameters] == [0, 0, 90]


TILES = """
kind Land: meadow, road, town
kind Tile:
    | name | edges                          | copies |
    | gate | [town, road, meadow, meadow]   | 72     |
board Square: grid 25 by 25
state pile: set of Tile = Tile seen by nobody
each Square has
    tile: Tile?
    turn: 0..3
    follower: Player?
phase main:
    m13.tile = gate_1
    m13.turn = 1
    m13.follower = p2
    repeat 9:
        for me in Player:
            let drawn = draw(pile)
            ask me:
                action lay(at in {n for s in Square if s.tile for n in s.neighbours if not n.tile}, turns: 0..3):
                    at.tile = drawn
                    at.turn = turns
"""


@pytest.fixture(scope="module")
def tiles():
    return game_of(TILES + "show Square.tile turned by turn\nshow Tile edged by edges")


def test_an_edged_tile_has_its_sides_where_they_were_turned_to(tiles):
    match = tiles.start(seed=1)
    tile, follower = next(cell.things for cell in render.scene(match, "p1").boards[0].cells if cell.things)
    assert [side.name for side in tile.sides] == ["meadow", "town", "road", "meadow"] and follower.token.name == "p2"
    assert re.search(r"\n +m *.*\n13 .* m○t .*\n +r", text_of(match))
    assert html_of(match).count('class="side"') == 8 and ">edges<" not in html_of(match)


def test_a_hexagon_turns_in_sixths_and_a_secret_turn_is_not_drawn():
    rules = """
        kind Ship: sloop
        board Sea: hex grid 2 by 2
        each Sea has
            ship: Ship? = sloop
            heading: 0..5 = 2 {}
        show ship turned by heading
    """
    for secret, turn in (("", 120), ("seen by p2", None)):
        (board,) = render.scene(game_of(rules.format(secret)).start(), "p1").boards
        assert board.cells[0].things[0].token.turn == turn


def test_a_large_board_shows_the_part_in_use_with_every_legal_target(tiles):
    match = tiles.start(seed=1)
    play_at_random(match, 8)
    shown = [{cell.name for cell in render.scene(match, viewer).boards[0].cells} for viewer in ("p1", "p2")]
    assert shown[0] == shown[1] >= {move.split()[1] for move in match.moves()} and len(shown[0]) < 100


def test_a_large_board_on_which_any_cell_may_be_chosen_stays_whole():
    match = game_of("""
        board Point: grid 13 by 13
        each Point has stone: Player?
        phase main:
            repeat 9:
                for me in Player:
                    ask me:
                        action put(at: Point): at.stone = me
    """).start()
    match.play("put g7")
    assert [len(render.scene(match, viewer).boards[0].cells) for viewer in ("p1", "p2")] == [169, 169]


def test_a_large_board_is_cropped_by_the_moves_that_were_lately_legal():
    match = game_of("""
        board Point: grid 13 by 13
        each Point has stone: Player?
        phase main:
            Point.g7.stone = p1
            for far in [false, true, false, false, false]:
                ask p1:
                    action put(at: Point):
                        require far or any(each.stone for each in at.neighbours)
                        at.stone = p1
                ask p2:
                    action nod
    """).start()
    is_part = []
    while not match.over:
        is_part.append(render.scene(match, "p2").boards[0].part)
        match.play("put g8" if match.asked == "p1" else "nod")
    assert is_part == [True] * 2 + [False] * 6 + [True] * 2


def test_what_was_proposed_is_in_sight_of_whoever_may_accept_it():
    game = game_of("""
        kind Good: raw_silk, tea
        each Player has
            coins: int
            goods: bag of Good
        phase main:
            ask p1:
                action offer(good: Good, price: 1..3):
                    ask p2:
                        action accept:
                            p2.goods += good
                            p2.coins -= price
                        action decline
    """)
    assert re.search(r"good +raw silk\n.*price +2", text_of(played(game, "offer raw_silk 2"), "p2"))


def test_the_texts_of_a_crowded_table_stand_beneath_it():
    text = text_of(rulewright.load("ember").start(seed=1))
    assert "warlord 1 and warlord 2: type creature, health 20, Each draw from" in text and "exhausted" in text


def test_all_see_the_tile_that_was_drawn_in_the_open(tiles):
    match = tiles.start(seed=1)
    for viewer in ("p1", "p2", None):
        assert [(each.name, each.value.text) for each in render.scene(match, viewer).subjects] == [
            ("drawn", match.steps[0])
        ]
    assert re.search(r"drawn +gate", text_of(match))


def test_a_local_that_holds_a_secret_is_not_in_sight():
    match = game_of("""
        kind Card: ant, bee, cat
        state deck: set of Card = Card seen by nobody
        state top: Card? seen by nobody
        each Player has held: Card? seen by self
        phase main:
            top = draw(deck)
            p1.held = draw(deck)
            let hidden = top
            let mine = p1.held
            ask p1:
                action guess: say "{hidden} {mine}"
    """).start()
    seen = [[each.name for each in render.scene(match, viewer).subjects] for viewer in ("p1", "p2", None)]
    assert seen == [["mine"], [], []]


def test_a_change_marks_no_cell_that_only_shares_a_player_s_name():
    match = game_of("""
        board Square: grid 16 by 2
        each Square has coins: count
        each Player has coins: count
        state lead: Player?
        phase main:
            ask Player.p1:
                action go:
                    Player.p2.coins += 1
                    lead = Player.p1
                    a1.coins += 1
    """).start()
    match.play("go")
    marks = {mark for change in render.event_log(match, None)[-1].changes for mark in change.marks}
    assert marks == {"Player.coins p2", "lead", "Square.coins a1", "Square:a1"}


CLIMB = """
state runner[2..12]: count
each Player has camp[2..12]: count
rule height(c: 2..12) = 13 - 2 * abs(7 - c)
phase main:
    runner[7] = 4
    p1.camp[7] = 3
    p2.camp[2] = 1
    ask p1:
        action climb(column: 2..12): runner[column] += 1
"""


def test_a_number_for_each_key_is_a_grid():
    match = game_of(CLIMB).start()
    assert re.search(
        r" +2  3  4  5  6  7  8  9  10  11  12.*\nrunner +(0  ){5}4 .*\ncamp p1 +(0  ){5}3 ", text_of(match)
    )
    assert html_of(match).count("keyed") == 3 and 'data-zone="Player.camp p2 12"' in html_of(match)


def test_tracks_have_their_heights_and_their_markers():
    match = game_of(CLIMB + "show camp, runner as tracks up to height").start()
    scene = render.scene(match, "p1")
    ((tracks,), (column,)) = scene.tracks, scene.offers[0].parameters
    assert [each.high for each in tracks.tracks] == [3, 5, 7, 9, 11, 13, 11, 9, 7, 5, 3]
    assert not scene.facts and not scene.players[0].facts
    html = html_of(match)
    assert re.findall(r'data-mark="(.*?)"', html) == ["Player.camp p2 2", "Player.camp p1 7", "runner 7"]
    assert f'data-zone="{column.slots[-1].field} 7"' in html
    assert re.search(r"\n7 +· +· +· +● +R +· ", text_of(match))


@pytest.mark.parametrize(
    ("lines", "highs", "markers"),
    [
        ("each Player has points: count = 25\nshow points as tracks", [40], [25, 25]),
        ("option goal: 1..99 = 30\nstate doom: count\nshow doom as tracks up to goal", [30], [0]),
        ("state flags: set of 1..9 = {2, 5}\nshow flags as tracks", [9], [2, 5]),
        ("state stock: bag of Art = {song: 2}\nshow stock as tracks up to top", [4, 6], [2, 0]),
        ("each Art has fame: count = 1\nshow fame as tracks up to 5", [5, 5], [1, 1]),
        ("rule lead(p: Player) = p.index\nshow lead as tracks up to 3", [3], [1, 2]),
        ("each Player has plot: count = 2 seen by self\nshow plot as tracks up to 3", [3], [2]),
    ],
)
def test_other_numbers_go_on_tracks(lines, highs, markers):
    match = game_of("kind Art:\n    | name | top |\n    | song | 4 |\n    | dance | 6 |\n" + lines).start()
    (tracks,) = render.scene(match, "p1").tracks
    assert [each.high for each in tracks.tracks] == highs
    assert [marker.at for each in tracks.tracks for marker in each.markers] == markers
    assert html_of(match).count("board tracks") == 1 and text_of(match)


@pytest.mark.parametrize(("names", "drawn"), [("knight, rook, queen", "♞"), ("scout, spy", ">scout<")])
def test_an_owner_and_a_piece_are_one_figure_in_the_owner_s_colour(names, drawn):
    match = game_of(f"""
        kind Piece: {names}
        board Square: grid 1 by 1
        each Square has
            piece: Piece? = Piece[1]
            owner: Player? = p2
    """).start()
    html = html_of(match).partition("</svg>")[0]
    assert html.count('class="thing') == 1 and drawn in html and "--fill:tomato" in html


def test_a_piece_that_only_its_owner_sees_is_a_question_mark_only_where_it_stands():
    match = game_of("""
        kind Rank: spy, bomb
        board Square: grid 2 by 1
        each Square has
            owner: Player? = p2 if self == a1 else none
            rank: Rank? = spy if self == a1 else none seen by self.owner
    """).start()
    for viewer, texts in (("p1", [["○?"], []]), ("p2", [["○spy"], []])):
        assert [[each.text for each in cell.things] for cell in render.scene(match, viewer).boards[0].cells] == texts


@pytest.mark.parametrize("placing", ["u.at = a1", "a1.unit = u"])
def test_a_piece_on_a_cell_is_drawn_once_with_its_fields(placing):
    match = game_of(f"""
        kind Card:
            | name | attack |
            | ogre | 3      |
        board Square: grid 2 by 2
        kind Unit: up to 2 of each card in Card
        each {"Unit has at: Square?" if "at" in placing else "Square has unit: Unit?"}
        each Unit has damage: count = 2
        phase main:
            let u = make(Unit, ogre)
            {placing}
            ask p1:
                action wait
    """).start()
    assert html_of(match).count("<dt>damage</dt>") == html_of(match).count("<dt>attack</dt>") == 1


def test_pangea_has_no_score_of_nought_and_no_badge_covers_another():
    match = rulewright.load("pangea").start(seed=1)
    play_at_random(match, 2)
    match.edit("p1.amulets = Terrain - moor")
    match.edit("for m in Minion if m.at: m.carries = moor")
    assert render.scene(match, "p1").players[0].score is None
    pattern = r'translate\((\S+),(\S+)\)" class="badge[^>]*><circle r="(\S+)"'
    for ring, badges in re.findall(r'<circle r="([\d.]+)" class="glow"></circle>(.*?)</g></g>', html_of(match)):
        half = (float(ring) - 1) / 0.88 / 0.46 / 2
        assert all(max(abs(float(x)), abs(float(y))) + float(r) <= half for x, y, r in re.findall(pattern, badges))
    assert re.search(pattern, html_of(match))
    match.edit("p1.goods = 10")
    scene = render.scene(match, "p1")
    assert (scene.score_name, scene.players[0].score) == ("standing", 2)


def test_a_phase_s_text_and_a_table_of_figures_can_lie_on_the_table():
    rules = """
kind Level:
    | name | income |
    | low  | 7      |
## Most <coins> wins.
phase main: bare()
phase bare:
    ask p1:
        action wait
"""
    html = html_of(game_of(rules + 'show main as "The end" in the east\nshow Level in the west').start())
    assert '<h3>The end</h3><p class="note">Most &lt;coins&gt; wins.</p>' in html
    assert re.search(r'class="reference".*<th>income</th>.*>7<', html)
    for line in ("show bare in the east", "show main as dice in the east"):
        assert [problem.code for problem in problems_of(rules + line)] == ["bad-show"]


@pytest.mark.parametrize(
    ("declared", "action", "is_private"),
    [
        ("", "action go", False),
        ("state open: bool\nstate pot: count seen by (Player if open else nobody)", "action go", False),
        ("each Player has hand: count seen by self", "action go", True),
        ("state peek: count seen by p2", "action go", True),
        ("", "secret action go(n: 1..2)", True),
        ("", 'action go: say "{code}" to p1', True),
        ("", "action go(n: 1..6): require n != code", True),
    ],
)
def test_the_screen_is_passed_only_if_a_player_can_know_more_than_another(declared, action, is_private):
    game = game_of(
        f"state code: 1..6 seen by nobody\n{declared}\nphase main:\n code = random(1..6)\n ask p2:\n  {action}"
    )
    (shared := Screen(set())).follow(game.start(), ["p1", "p2"], ["p2"])
    assert has_private_knowledge(game.graph) == is_private
    assert (shared.awaited, shared.holder) == ((["p2"], None) if is_private else ([], "p2"))


def printed(game):
    """The text of each face and board that is printed, by the title of its part."""
    made = prototype(game, Size(210, 297))
    parts = {deck.title: deck.faces for deck in made.decks} | {each.title: [each.drawing] for each in made.boards}
    return made, {title: " ".join(map(to_html, drawn)) for title, drawn in parts.items()}


def test_tracks_and_the_sides_of_tiles_are_printed():
    _, parts = printed(game_of(CLIMB + "show camp, runner as tracks up to height"))
    assert parts["Tracks for camp and runner"].count('class="space') == 83
    _, parts = printed(game_of(TILES.replace("25 by 25", "13 by 13") + "show Tile edged by edges"))
    assert parts["Tiles"].count('class="side"') == 4 and parts["Tiles"].count('class="way"') == 1


def test_the_printed_amyitis_says_what_its_parts_do_and_what_to_bring():
    made, parts = printed(rulewright.load("amyitis"))
    assert not any("bare" in parts[title] for title in ("Crafts", "Cards", "Temples", "The caravan's route"))
    assert [parts["The gardens"].count(f">quality needed {n}<") for n in (1, 2, 3)] == [7, 5, 4]
    assert "Level 2: talents 2, free steps 3" in parts["References"] and "Travel: Move" in parts["References"]
    assert made.supplies[0].startswith("at most 54 cubes in each player") and not made.notes
