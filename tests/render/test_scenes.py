import json
from pathlib import Path

import pytest

import rulewright
from rulewright import render
from rulewright.render.model import Consequence
from support import game_of, played, replayed_under


@pytest.fixture(scope="module")
def placings():
    return rulewright.load(Path(__file__).with_name("every_placing.rules")).start()


def texts(scene, kind, owner=None):
    boards = [board for board in scene.boards if board.owner == owner]
    spots = [spot for board in boards for spot in board.cells + board.borders + board.corners if spot.kind == kind]
    return {spot.name: [thing.text for thing in spot.things] for spot in spots if spot.things}


def test_a_cell_holds_its_own_fields_and_whatever_names_it(placings):
    scene = render.scene(placings, "p1")
    assert texts(scene, "Room") == {
        "a1": ["robber", "wood×2", "石×5", "level:2"],  # noqa: RUF001
        "c1": ["fog"],
        "a2": ["○"],
        "b2": ["archer_1", "knight_1+hurt"],
    }
    assert (texts(scene, "Door"), texts(scene, "Post")) == ({"a1_a2": ["■"]}, {"a1_ne": ["○"]})
    assert texts(scene, "Hex") == {"a1": ["●2", "○1"]}
    assert json.loads(json.dumps(render.as_json(scene))) == render.as_json(scene)


def test_each_player_has_a_board_of_their_own_fields(placings):
    scene = render.scene(placings, "p1")
    assert texts(scene, "Sea", "p1") == {"a1": ["ships"], "b2": ["shots"]}
    assert list(texts(scene, "Sea", "p2").values()) == [["ships:?"]] * 9


def test_borders_and_corners_lie_on_the_outlines_of_their_cells(placings):
    for board in render.scene(placings, None).boards:
        outlines = {cell.name: set(cell.outline) for cell in board.cells}
        for border in board.borders:
            first, second = border.name.split("_")
            assert set(border.outline) == outlines[first] & outlines[second] and len(border.outline) == 2
        if board.corners:
            assert sorted(corner.centre for corner in board.corners) == sorted(set.union(*outlines.values()))


TILES = """
kind Land:
    | name | symbol | colour       |
    | wood | "W"    | "Forest Green" |
    | bogs | "S"    | "url(x)"     |
kind Tile: every (land: Land, size: 1..2)
kind Card:
    | name | cost | copies |
    | hut  | 1    | 2      |
    | keep | 5    | 3      |
    | wall | 2    | 3      |
state tile: Tile = wood_2
state lone: Tile = bogs_1
state market: set of Card = {hut_1, hut_2}
state deck: set of Card = {keep_1} seen by nobody
"""


def test_hints_reach_the_members_that_are_made_of_them_and_only_a_colour_is_taken_for_one():
    tile, lone = (fact.value.tokens[0] for fact in render.scene(game_of(TILES).start(), "p1").facts[:2])
    assert (tile.symbol, tile.colour, lone.symbol, lone.colour) == ("W2", "forestgreen", "S1", None)


def test_only_the_rows_in_sight_are_at_hand_and_copies_share_one():
    match = game_of(TILES).start()
    (cards,) = render.scene(match, "p1").tables
    assert [(row.token.label, row.members, row.values[0].text) for row in cards.rows] == [
        ("hut", ("hut_1", "hut_2"), "1")
    ]
    assert [row.token.label for row in render.scene(match, render.ALL).tables[0].rows] == ["hut", "keep"]


STEPS = """
kind Good: salt, wine
state queue: list of Good max 3
state die: 0..6
each Player has
    coins: count = 7
    goods: bag of Good = {wine}
phase main:
    ask p1:
        action trade:
            p1.goods = {salt: 2}
            queue += wine
            payday()
            die = random(1..6)
            say "a {die}"
    ask p2:
        action wait
phase payday:
    for p in Player: p.coins += 5
"""


def test_a_move_and_the_chance_after_it_are_told_apart():
    match = game_of(STEPS).start(seed=1)
    assert render.preview(match, "trade", players_only=True).endswith("; p2 gains 5 coins (now 12)")
    match.play("trade")
    move, chance = render.event_log(match, "p2", 1)
    assert (move.player, move.steps) == ("p1", ("trade",))
    assert move.summary == "Wine goes from p1\u2019s goods to the queue. p1 gains 2 salt."
    assert move.later == (Consequence("payday", "p1 and p2 each gain 5 coins (now 12)."),)
    die = match.value("die")
    assert (chance.steps, chance.summary, chance.said) == ((str(die),), f"The die is now {die}.", (f"a {die}",))


@pytest.mark.parametrize(
    ("variant", "difference", "stop"),
    [
        ("state unused: count", None, None),
        ("after payday: p2.coins += 1", "after step 1 (p1 `trade`): p2 coins is 13, not 12", None),
        ("action rest beside main.wait", "after step 2 (chance `4`): `rest` is now legal", None),
        (
            "action rest beside main.trade\nbefore main.trade: require false else 'no'",
            "at the start",
            "(p1 `trade`): no",
        ),
        ("after payday: p2.coins -= 99", None, "stops before step 1 (p1 `trade`): the rules fail"),
    ],
)
def test_a_replay_under_other_rules_says_where_it_first_differs(variant, difference, stop):
    old = played(game_of(STEPS), "trade", "4", "wait")
    replayed = replayed_under(old, game_of(STEPS, variant.replace("'", '"')), render.ALL)
    for expected, sentence in ((difference, replayed.difference), (stop, replayed.stop)):
        assert sentence is None if expected is None else expected in sentence
    assert replayed.match.steps == ([] if stop else old.steps)


def test_a_replay_draws_again_where_an_outcome_is_no_longer_possible():
    old = game_of(STEPS).start(seed=1)
    old.play("trade")
    replayed = replayed_under(old, game_of(STEPS.replace("random(1..6)", "random({0})")), render.ALL)
    assert (replayed.match.steps, len(replayed.match.entries)) == (["trade", "0"], 2)
    assert "die is 0" in replayed.difference
