import random

import pytest
from rich.text import Text

import rulewright
from rulewright import render
from rulewright.repl import boards, help, menus, screen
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
Cell · robber, Wall guards, Post
       flag
  ┌─────────┐
2 │   sea   │
  ├────●▪───┼─────────┐
1 │   land  ○   land  │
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
