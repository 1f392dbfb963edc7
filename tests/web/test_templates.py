"""A designer's template at the table."""

import json

import pytest

from rulewright.session import saves

expect = pytest.importorskip("playwright.sync_api").expect

RULES = """\
game "Beasts" for 2 players
kind Card:
    | name  | power | text            |
    | wolf  | 2     | "Howl."         |
    | otter | 1     | "Like a {wolf}" |
    | viper | 3     | "Hiss."         |
kind Beast: up to 2 of each card in Card
each Beast has wounds: count = 7
each Player has
    hand: set of Card = {wolf, otter} if self == p1 else {viper} seen by self
    pack: list of Beast max 4
rule worth(card: Card) = 40 + card.power
phase main:
    repeat 3:
        ask p1:
            action play(card in p1.hand): p1.pack += make(Beast, card)
show Card by "look/card.html"
show worth
"""
TEMPLATE = """\
<style>
  @font-face { font-family: Segoe UI; src: local("DejaVu Serif") }
  *, :root, html, body, :not(&), .face, #title, ~ *, + * { color: rgb(1, 2, 3) !important }
  body { :not(&), body:has(&) h1 { letter-spacing: 9px } }
  .lit { position: fixed; inset: -900px; z-index: 99; pointer-events: auto; background: url(art.svg) }
</style>
<h1 id="title" style="top: {{ power }}px; position: relative">{{ name }}</h1><p>{{ text }}</p>
<div class="lit" data-stands-for="Card:viper"></div>
"""


@pytest.fixture
def beasts(tmp_path):
    (tmp_path / "look").mkdir()
    (tmp_path / "look" / "card.html").write_text(TEMPLATE)
    (tmp_path / "look" / "art.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    (tmp_path / "beasts.rules").write_text(RULES)
    return tmp_path / "beasts.rules"


def test_a_template_draws_only_its_own_card_which_can_be_played_and_is_redrawn_when_saved(serve, visit, beasts):
    served = serve(beasts)
    page = visit(served.p1)
    wolf = page.locator("#hand .face.own").first
    expect(wolf.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    expect(wolf.locator("h1")).to_have_css("top", "2px")
    expect(wolf.locator(".design p")).not_to_have_css("margin-top", "0px")  # As the page's own paragraphs have.
    expect(wolf.locator(".state")).to_contain_text("42")
    touched = """() => [...document.querySelectorAll(":not(.design, .design *)")].map((each) => getComputedStyle(each))
        .filter((style) => style.color === "rgb(1, 2, 3)" || style.letterSpacing === "9px").length"""
    assert page.evaluate(touched) == 0 and page.locator("#hand .lit").count() == 2
    assert "Segoe" not in served.p1.view()["drawing"]["css"]
    assert page.evaluate("document.elementFromPoint(700, 5).closest('.design')") is None
    assert wolf.locator(".design").bounding_box() == pytest.approx(wolf.locator(".sheet").bounding_box(), abs=1)
    wolf.click()
    beast = page.locator(".mat .face.own")
    expect(beast.locator("h1")).to_have_text("Wolf")
    expect(beast.locator(".state")).to_contain_text("wounds7")

    host = visit(served.host)
    (beasts.parent / "look" / "card.html").write_text("<h2>\n{{ nmae }}</h2>")
    expect(host.locator(".banner.template")).to_contain_text("card.html:2:1")
    expect(page.locator(".face.own")).to_have_count(0)
    (beasts.parent / "look" / "card.html").write_text("<h2>A {{ name }}!</h2>")
    expect(beast.locator("h2")).to_have_text("A Wolf!")
    expect(host.locator(".banner.template")).to_have_count(0)


def test_a_hidden_card_is_in_no_drawing_or_css_that_a_page_is_sent(serve, beasts):
    served = serve(beasts)
    mine, theirs = (json.dumps(link.view()["drawing"]) for link in (served.p2, served.p1))
    assert [(each in mine, each in theirs) for each in ("Viper", "Hiss.", "top: 3px")] == [(True, False)] * 3


def test_a_table_serves_the_template_s_pictures_and_outlives_the_template(serve, beasts):
    served = serve(beasts)
    assert served.host.post("load", saves.dumps(served.table.match))[0] == 200
    for name, status in {"look/art.svg": 200, "look/card.html": 404}.items():
        with served.p2.open("GET", f"{served.p2.path}/picture?name={name}") as response:
            assert response.status == status
    (beasts.parent / "look" / "card.html").unlink()
    assert served.host.post("load", saves.dumps(served.table.match))[0] == 200
    assert "there is no template" in served.host.view()["template_mistakes"]
    assert served.p1.view()["template_mistakes"] == "" and served.p1.act("move", move="play wolf")[0] == 200
