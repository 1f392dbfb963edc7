"""The page shows the game, does what a click meant, and explains."""

import json

import pytest

from rulewright.session import save_format, saves

expect = pytest.importorskip("playwright.sync_api").expect

from web.test_browser import PHONE, lit, logged  # noqa: E402

STALL = """\
game "Spice stall" for 2 players
kind Spice: red, yellow, green, black
kind Recipe:
    | name   | needs: bag of Spice | points | image        |
    | curry  | {red: 1}            | 3      | "curry.svg"  |
    | pickle | {green: 2}          | 2      | "missing.png" |
    | stew   | {black: 2}          | 1      | "../out.svg" |
state stock: bag of Spice = {s: 6 for s in Spice}
state menu: set of Recipe = Recipe
each Player has
    jars: bag of Spice = {red}
    cooked: set of Recipe
## Most points wins.
rank p by sum(r.points for r in p.cooked)
phase main:
    for me in Player:
        ask me:
            action mix(spices in picks(stock, 3)):
                stock -= spices
                me.jars += spices
            action pair(spice in stock):
                pay {spice: 2} from stock
                me.jars += {spice: 2}
            action cook(recipe in menu):
                pay recipe.needs from me.jars else "{recipe} needs {recipe.needs}"
                menu -= recipe
                me.cooked += recipe
show main as "{me}, what will you cook with {me.jars}?"
"""
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>'


@pytest.fixture
def stall(tmp_path):
    (folder := tmp_path / "game").mkdir()
    for path in (folder / "curry.svg", folder / "other.svg", tmp_path / "out.svg"):
        path.write_text(PICTURE)
    (folder / "stall.rules").write_text(STALL)
    return folder / "stall.rules"


def test_a_click_asks_which_move_and_what_is_not_lit_says_why(serve, visit, stall):
    page = visit(serve(stall).host)
    assert (lit(page, "#players"), lit(page, '[data-fact="menu"]')) == (set(), {"curry"})
    expect(page.locator(".face")).to_have_count(3)
    page.wait_for_function("() => document.querySelector('.face img').naturalWidth === 9")
    page.locator(".face", has_text="pickle").hover()
    expect(page.locator("#preview")).to_contain_text("pickle needs")
    red = page.locator('[data-fact="stock"] .lit[data-word="red"]')
    red.click()
    expect(page.locator(".forks p")).to_have_text("mix or pair?")
    page.locator('.forks [data-action="mix"]').click()
    expect(page.locator(".needed")).to_have_text("pick 3, 1 so far")
    expect(page.locator(".chosen")).to_have_attribute("data-taken", "1")
    red.click()
    red.click()
    page.get_by_role("button", name="Confirm").click()
    logged(page, "mix red+red+red")
    expect(page.locator('[data-fact="stock"] .recent')).to_have_count(1)


def test_a_phone_shows_the_cost_first_and_the_end_shows_why(serve, visit, stall):
    served = serve(stall, moves=["pair black"])
    page = visit(served.host, PHONE)
    expect(page.locator("#recent")).to_contain_text("p1 chooses “pair” (black).")
    page.mouse.wheel(0, 2000)
    expect(page.locator("#totals")).to_have_text("score 0jars 1 red")
    expect(page.locator("#totals")).to_be_in_viewport()
    expect(page.locator("#question")).to_have_text("p2, what will you cook with red?")
    page.locator('.face.lit[data-word="curry"]').click()
    expect(page.locator(".confirming")).to_contain_text("cook curry costs red")
    assert served.table.match.steps == ["pair black"]
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".result")).to_contain_text("Most points wins.")
    expect(page.locator(".result .won .deciding")).to_have_text("3")


def test_only_a_face_s_own_picture_within_the_folder_is_served_and_it_cannot_run(serve, stall):
    link = serve(stall).onlooker
    with link.open("GET", f"{link.path}/picture?name=curry.svg") as response:
        assert (response.status, response.headers["content-type"]) == (200, "image/svg+xml")
        assert "sandbox" in response.headers["content-security-policy"]
    for name in ("missing.png", "../out.svg", "other.svg", "stall.rules"):
        with link.open("GET", f"{link.path}/picture?name={name}") as response:
            assert response.status == 404


def test_a_loaded_save_keeps_the_pictures_beside_the_table_s_rules(serve, stall):
    served = serve(stall)
    assert served.host.post("load", saves.dumps(served.table.match))[0] == 200
    assert served.table.match.game.recipe.game == "stall.rules"
    with served.p2.open("GET", f"{served.p2.path}/picture?name=curry.svg") as response:
        assert response.status == 200


def test_a_loaded_save_cannot_lead_to_the_pictures_of_another_folder(serve, stall, tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    (stall.parent / "curry.svg").rename(private / "curry.svg")
    served, name = serve(stall), str(private / "stall.rules")
    save = json.loads(saves.dumps(served.table.match)) | {"game": name, "files": {name: STALL}}
    forged = save_format.seal({key: value for key, value in save.items() if key != "checksum"})
    assert served.host.post("load", forged)[0] == 200
    with served.p2.open("GET", f"{served.p2.path}/picture?name=curry.svg") as response:
        assert response.status == 404


def test_only_the_player_who_is_asked_gets_an_explanation(serve, duel):
    served = serve(duel)
    assert served.p1.act("explain", move="play")[0] == 200
    assert served.p2.act("explain", move="play ant")[0] == 403


ROADS = """\
game "Roads" for 2 players
kind Land: meadow, road
kind Tile:
    | name | edges                        | copies |
    | bend | [road, road, meadow, meadow] | 9      |
board Square: grid 25 by 25
state pile: set of Tile = Tile seen by nobody
each Square has
    tile: Tile?
    turn: 0..3
each Player has camp[1..9]: count
phase main:
    Square.p2.tile = bend_1
    repeat 3:
        for me in Player:
            let drawn = draw(pile)
            ask me:
                action lay(at in {n for s in Square if s.tile for n in s.neighbours if not n.tile}, turns: 0..3):
                    at.tile = drawn
                    at.turn = turns
                action climb(column: 1..9): me.camp[column] += drawn.index
show Square.tile turned by turn
show Tile edged by edges
show camp as tracks up to 9
"""


def test_on_a_phone_the_drawn_tile_is_in_sight_and_nobody_passes_the_screen(serve, visit, tmp_path):
    (rules := tmp_path / "roads.rules").write_text(ROADS)
    page = visit(serve(rules).host, PHONE)
    expect(page.locator("#subjects .art")).to_be_in_viewport()
    page.locator('.cell.lit[data-spot="p3"]').click()
    page.locator('button[data-word="1"]:has(.turned .art)').click()
    expect(page.locator('[data-spot="p3"].recent foreignObject')).to_have_attribute("transform", "rotate(90)")
    page.locator('.track.lit[data-word="4"]').click()
    expect(page.locator('.recent[data-mark="Player.camp p2 4"]')).to_be_visible()
    expect(page.locator('[data-spot="p2"]:not(.recent)')).to_be_visible()
