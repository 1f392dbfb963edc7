import random
import re

import pytest
from rich.text import Text

import rulewright
from rulewright import render
from rulewright.repl import boards, help, menus, output, screen
from rulewright.repl.session import TerminalSession
from rulewright.repl.terminal import Terminal
from rulewright.session.reloading import Origin
from support import BUNDLED, ROOT, game_of

PLACINGS = ROOT / "tests" / "render" / "every_placing.rules"


def drawn(text, width=80):
    (board,) = render.scene(game_of(text).start(), None).boards
    return "\n" + "".join(f"{line.plain.rstrip()}\n" for line in boards.draw(board, width))


@pytest.mark.parametrize("name", [*BUNDLED, PLACINGS], ids=lambda name: getattr(name, "stem", name))
def test_every_game_fits_the_terminal(name):
    match, choose = rulewright.load(name).start(seed=1), random.Random(1).choice
    while len(match.entries) < 25 and not match.over:
        match.play(choose(match.moves()))
    if match.over:
        match.undo()
    scene, sight = render.scene(match, match.asked), render.PlayerView(match.game, match.position, match.asked)
    event_log, players = render.event_log(match, match.asked), [player.token for player in scene.players]
    for width in (40, 80):
        lines = screen.position(scene, [""] * len(players), width) + screen.log_lines(event_log[-3:], players, width)
        lines += menus.decision(match, scene, width, ()) + help.overview(sight, width)
        assert [line.plain for line in lines if line.cell_len > width] == []
    assert {offer.action for offer in scene.offers} <= set(Text(" ").join(lines).plain.replace(",", " ").split())


def test_a_map_has_holes_and_things_on_its_borders_and_corners():
    assert (
        drawn("""
        kind Ground: sea, land
        board Cell: map of ground: Ground
            | sea  .    |
            | land land |
        board Wall: borders of Cell
        board Post: corners of Cell
        each Wall has guards: list of Player? max 2 = [p1, none] if self == a1_a2 else [p2]
        each Post has flag: Player? = p1 if self == b1_se else none
        state robber: Cell = b1
    """)
        == """
Cell · robber, wall guards, post
       flag
  ┌─────────┐
2 │   sea   │
  ├────●▪───┼─────────┐
1 │   land  ○·  land  │
  │         │  robber │
  └─────────┴─────────●
       a         b
● p1  ○ p2  ▪ nobody
"""
    )


def test_a_hex_board_leans_so_that_northeast_is_a_neighbour():
    assert (
        drawn("""
        board Cell: hex grid 3 by 3
        each Cell has stone: Player? = p1 if self in {a1, b2, c3} else p2 if self == a3 else none
    """)
        == """
Cell · stone
3  ○ · ●
 2  · ● ·
  1  ● · ·
      a b c
● p1  ○ p2
"""
    )


def test_a_board_too_wide_to_draw_is_listed():
    assert "too narrow" in (text := drawn("board Cell: grid 50 by 1\nstate pawn: Cell = c1", 40))
    assert "c1 pawn" in text


def test_links_and_tracks_run_from_cell_to_cell():
    assert "1  +───+───+" in drawn("""
        kind Mark: spot
        board Point: map of mark: Mark
            | .    spot .    |
            | spot spot spot |
        rule beside(a: Point) = a.neighbours
        show Point linked by beside
    """)
    track = drawn("""
        board Town: grid 2 by 1
        board Line: borders of Town
        each Line has track: Player? = p1
        show Line linking sides
    """)
    assert re.search(r"1 +\+─+●─+\+", track)


def test_labels_round_a_hexagon_cover_nothing():
    picture = drawn("""
        kind Harbour: lumber_port
        kind Terrain: mountains
        board Hex: hex grid 2 by 2
        board Corner: corners of Hex
        each Hex has
            terrain: Terrain? = mountains
            number: 0..12 = 11
        each Corner has harbour: Harbour? = lumber_port if self in {a1_ne, a1_se} else none
    """)
    assert (picture.count("mountains"), picture.count(" 11 "), picture.count(" A ")) == (4, 4, 2)
    assert "A lumber port" in picture


def test_both_dice_of_a_roll_are_told():
    match = game_of("""
        state coins: count = 1
        phase main:
            ask p1:
                action roll:
                    let a = random({1})
                    let b = random({1})
                    coins += 1
    """).start()
    match.play("roll")
    assert (
        screen.log_lines(render.event_log(match, None, 1), [], 80)[-1].plain
        == "The dice show 1 and 1. The coins are now 2 (was 1)."
    )


class Screen(Terminal):
    width = 100

    def show(self, lines):
        self.shown = [line.plain for line in lines]


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("name", ["amyitis", "pangea"])
def test_a_turn_fits_a_screen_and_show_has_the_tables_that_never_change(name, players):
    match, choose, terminal = rulewright.load(name, players).start(seed=1), random.Random(1).choice, Screen()
    session = TerminalSession(terminal, match, ["human", *["random"] * (players - 1)], Origin(name))
    for _ in range(130):
        if match.asked == "p1":
            output.situation(session)
            assert len(terminal.shown) < 40, "\n".join(terminal.shown)
            assert not any("eshnunna  barley" in line for line in terminal.shown)
        match.play(choose(match.moves()))
    output.situation(session, whole=True)
    assert any("eshnunna " in line for line in terminal.shown) == (name == "amyitis")
