"""A prototype as Chromium prints it."""

import re

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.publish.rulebook.aid import player_aid
from rulewright.publish.rulebook.html import aid_to_html
from support import game_of

TEXTS = ["Short.", "Draw a card, then discard two. " * 12, "WOMBAT MAW " * 90, "x" * 400, "\u6f22\u5b57" * 120]
RULES = (
    'game "Paper" for 2 players\nkind Good: wood, exceedingly_rare_and_precious_spice\nboard Plot: grid 12 by 4\n'
    "kind Card:\n    | name | cost | needs | text | copies |\n"
    + "".join(
        f"    | {'_'.join(['mammoth'] * (1 + 3 * at))} | {10**at} | {{wood, exceedingly_rare_and_precious_spice}} "
        f'| "{text}" | 2 |\n'
        for at, text in enumerate(TEXTS)
    )
    + "state deck: set of Card = Card\nphase main:\n    ask p1:\n        action wait\n"
)
MEASURE = """() => [...document.querySelectorAll('.page')].map(page => [...page.querySelectorAll('.cut')].map(cut => {
    const box = cut.getBoundingClientRect(), sheet = page.getBoundingClientRect();
    return [box.x - sheet.x, box.y - sheet.y, box.width, box.height].map(pixels => pixels * 25.4 / 96);
}))"""
OVERFLOWING = """() => [...document.querySelectorAll('.fitted > .face')]
    .filter(face => face.scrollHeight > face.clientHeight + 1 || face.scrollWidth > face.clientWidth + 1)
    .map(face => face.title.slice(0, 60))"""


@pytest.mark.parametrize(
    ("options", "paper", "card"),
    [([], (210, 297), (63, 88)), (["--paper", "letter", "--card", "mini"], (215.9, 279.4), (44, 63))],
)
def test_pages_and_cards_have_their_true_size_and_backs_lie_behind_fronts(context, tmp_path, options, paper, card):
    (tmp_path / "paper.rules").write_text(RULES, encoding="utf-8")
    arguments = ["print", str(tmp_path / "paper.rules"), "--backs", "-o", str(tmp_path / "paper.html"), *options]
    assert CliRunner().invoke(command_line, arguments).exit_code == 0
    with context.new_page() as page:
        page.emulate_media(media="print")
        page.goto((tmp_path / "paper.html").as_uri())
        sides, overflowing = page.evaluate(MEASURE), page.evaluate(OVERFLOWING)
        pdf = page.pdf(prefer_css_page_size=True)
    boxes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert len(boxes) == len(sides) + 1 and not overflowing
    assert all([float(points) * 25.4 / 72 for points in box] == pytest.approx(paper, abs=0.3) for box in boxes)
    pairs = [pair for sheet in zip(sides[::2], sides[1::2], strict=True) for pair in zip(*sheet, strict=True)]
    assert len(pairs) == 10
    for (x, y, *size), back in pairs:
        assert size == pytest.approx(card, abs=0.05)
        assert back == pytest.approx([paper[0] - x - card[0], y, *card], abs=0.05)


def crowded(phases, actions, doc):
    asks = "".join(f"        ## {doc}\n        action take_{at}\n" for at in range(actions))
    steps = "".join(f"## {doc}\nphase step_{at}:\n    ask p1:\n{asks}" for at in range(phases))
    return f'game "Large" for 2 players\n{steps}phase main:\n' + "".join(f"    step_{at}()\n" for at in range(phases))


def test_a_player_aid_is_one_page_however_large_the_game(context):
    games = [rulewright.load("amyitis"), game_of(RULES)]
    games += [
        game_of(crowded(*sizes)) for sizes in ((5, 4, TEXTS[1]), (9, 2, TEXTS[2]), (3, 3, TEXTS[4]), (70, 3, "Go."))
    ]
    with context.new_page() as page:
        for game in games:
            page.set_content(aid_to_html(player_aid(game)))
            assert "Who wins" in page.inner_text("main")
            assert [page.pdf(format=paper).count(b"/MediaBox") for paper in ("A4", "Letter")] == [1, 1]
        assert "The rest of the course of play is in the rulebook." in page.inner_text("main")
