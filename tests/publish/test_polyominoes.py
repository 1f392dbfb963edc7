"""Shapes on paper, in the rulebook and in the files that `new` writes. Chromium measures the paper in tests/web."""

from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.publish.print.imposition import PAPERS, impose
from rulewright.publish.print.prototype import CARD_SIZES, MARGIN, prototype
from support import game_of

A4, POKER = PAPERS["a4"], CARD_SIZES["poker"]
HANDS = """
    board Cell: grid 5 by 5
    kind Piece:
        | name | outline: shape |
        | tee  | "XXX/.X."      |
        | pin  | "X"            |
    each Player has hand: set of Piece = Piece
    each Cell has piece: Piece?
"""


def run(*words):
    done = CliRunner().invoke(command_line, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def counts(made):
    return {each.title: len(each.fronts) for each in made.decks} | {
        each.title: len(each.pieces) for each in made.cutouts
    }


def test_shapes_are_cards_too_only_if_they_say_more_or_are_secret():
    assert counts(prototype(game_of(HANDS), A4, POKER)) == {"Piece shapes": 4}
    secret = game_of(HANDS.replace("= Piece", "= Piece seen by self"))
    assert counts(prototype(secret, A4, POKER)) == {"Pieces": 4, "Piece shapes": 4}
    assert counts(prototype(rulewright.load("quilt"), A4, POKER)) == {
        "Patches": 27,
        "Patch shapes": 27,
        "Plain shapes": 6,
    }


def test_a_changed_shape_is_printed_again_and_one_larger_than_a_page_is_named():
    assert counts(prototype(game_of(HANDS, 'set pin.outline = "XX"'), A4, POKER, changes=True)) == {"Piece shapes": 2}
    made = prototype(game_of(HANDS, f'set pin.outline = "{"X" * 12}"'), A4, POKER)
    assert counts(made)["Piece shapes"] == 2 and "larger than a page, so give a smaller --cell: pin" in made.notes[0]


def test_pieces_lie_apart_and_within_the_margins():
    made = prototype(rulewright.load("quilt"), A4, POKER)
    sizes = {id(piece.front): (piece.width, piece.height) for piece in made.cutouts[0].pieces}
    pages = [page for page in impose(made, A4, backs=False) if page.caption == "Patch shapes"]
    assert sum(len(page.pieces) for page in pages) == 27 and len(pages) <= 3
    for page in pages:
        boxes = [(x, y, x + sizes[id(front)][0], y + sizes[id(front)][1]) for x, y, front in page.pieces]
        for at, (left, top, right, bottom) in enumerate(boxes):
            assert min(left, top, A4.width - right, A4.height - bottom) >= MARGIN
            assert all(right < a or c < left or bottom < b or d < top for a, b, c, d in boxes[:at])


def test_the_rulebook_explains_and_draws_shapes(tmp_path):
    text = run("rulebook", "quilt")
    assert "XXX/.X." in text and "with X for a square" in text
    assert "`placements(flipped(patch.outline), gaps(me))`" in text and "the squares on which to lay" in text
    run("rulebook", "quilt", "-o", tmp_path / "quilt.html")
    assert 'aria-label="the shape XXX/.X."' in (tmp_path / "quilt.html").read_text(encoding="utf-8")


def test_a_new_game_takes_a_column_of_drawings_for_shapes_and_one_of_ticks_for_a_bool(tmp_path):
    (tmp_path / "p.csv").write_text('Name,Cost,Form,Rare\nDot,1,x,x\nTee,2,"XXX\n.X.",\nBar,3, XX ,x\nCoin,1,,\n')
    run("new", tmp_path / "p", "--sheet", tmp_path / "p.csv")
    match = rulewright.load(tmp_path / "p.rules").start()
    assert match.value("[c.form for c in Card]") == ["X", "XXX/.X.", "XX", None] and match.value("bar.rare") is True
