"""Real Chromium at the table."""

import pytest

import rulewright

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect

PHONE = {"width": 360, "height": 700}


def lit(page, within=""):
    return set(page.locator(f"{within} .lit").evaluate_all("all => all.map(each => each.dataset.word)"))


def click(page, word, within=""):
    page.locator(f'{within} .lit[data-word="{word}"]').first.click()


def logged(page, move):
    expect(page.locator("#log .move").first).to_have_attribute("data-step", move)


def test_a_whole_game_with_undo_a_hint_a_reload_save_and_load(serve, visit, tmp_path):
    served = serve("tic_tac_toe")
    page = visit(served.host)

    def mark(*cells):
        for cell in cells:
            click(page, cell, "svg")
            logged(page, f"mark {cell}")

    assert len(lit(page, "svg")) == 9
    mark("a1", "a2", "b1", "c3")
    page.get_by_role("button", name="Undo").click()
    logged(page, "mark b1")
    mark("b2")
    page.reload()
    expect(page.locator("svg .stone")).to_have_count(4)
    page.get_by_role("button", name="Table").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    download.value.save_as(save := tmp_path / "save.json")
    assert rulewright.resume(save).steps == ["mark a1", "mark a2", "mark b1", "mark b2"]
    page.get_by_role("button", name="Hint").click()
    page.locator('.advised[data-word="c1"]').click()
    expect(page.locator("#status")).to_have_text("Game over: p1 wins")
    assert served.table.match.winners == ["p1"] and not lit(page)
    page.locator("#file").set_input_files(save)
    expect(page.locator("#status")).to_contain_text("p1 to move")
    assert lit(page) == {"c1", "c2", "a3", "b3", "c3"}


def test_a_whole_game_against_a_bot_by_keyboard(serve, visit):
    served = serve("tic_tac_toe")
    page = visit(served.host)
    page.locator("#open-menu").press("Enter")
    page.get_by_label("Who plays p2").press("r")
    expect(page.locator('[data-player="p2"] .sitter')).to_have_text("random bot")
    page.keyboard.press("Escape")
    page.locator('.lit[data-word="a1"]').focus()
    for key in ("ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("svg .stone")).to_have_count(2)
    assert served.table.match.steps[0] == "mark b2"
    page.keyboard.press("u")
    expect(page.locator("svg .stone")).to_have_count(0)
    while not served.table.match.over:
        before = page.locator("body").get_attribute("data-position")
        expect(page.locator(".lit:focus")).to_have_count(1)
        page.keyboard.press("Enter")
        page.wait_for_selector(f'body:not([data-position="{before}"]) :is(.lit, .result)')
    expect(page.locator("#status")).to_contain_text("Game over")


def test_two_seats_with_hidden_hands(serve, visit, duel):
    served = serve(duel)
    match = served.table.match
    pages = {"p1": visit(served.p1), "p2": visit(served.p2, PHONE)}
    while asked := match.asked:
        mover, other, hand = pages[asked], pages["p2" if asked == "p1" else "p1"], match.value(f"{asked}.hand")
        expect(mover.locator("#hand .lit")).to_have_text(hand)
        expect(other.locator("#status")).to_contain_text(f"Waiting for {asked}")
        expect(other.locator(f'[data-player="{asked}"] .back')).to_have_count(len(hand))
        assert not lit(other) and not any(f":{card}" in other.content() for card in hand)
        assert not set(hand) & set(other.locator("body").inner_text().split())
        click(mover, hand[0], "#hand")
        logged(other, f"play {hand[0]}")
    for page in pages.values():
        expect(page.locator("#status")).to_contain_text("Game over")


def test_hidden_hands_at_one_screen(serve, visit, duel):
    served = serve(duel)
    page = visit(served.host)
    for player in ("p1", "p2"):
        expect(page.locator("#status")).to_contain_text(f"Pass the screen to {player}")
        expect(page.locator("#hand .card")).to_have_count(0)
        page.get_by_role("button", name=f"I am {player}").click()
        expect(page.locator("#hand .card")).to_have_text(served.table.match.value(f"{player}.hand"))
        page.locator("#hand .lit").first.click()


def test_a_piece_and_then_a_cell_are_lit_on_a_phone(serve, visit):
    match = rulewright.load("pangea").start(seed=1)
    moves = []
    while not (walks := [move.split()[1:] for move in match.moves() if move.startswith("walk ")]):
        moves.append(match.moves()[0])
        match.play(moves[-1])
    page = visit(serve("pangea", moves=moves).host, PHONE)
    piece, cell = walks[0]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert lit(page, "svg") == {each for each, _ in walks}
    click(page, piece, "svg")
    assert lit(page) == {to for each, to in walks if each == piece}
    page.keyboard.press("Escape")
    click(page, piece, "svg")
    click(page, cell, "svg")
    logged(page, f"walk {piece} {cell}")


def test_a_column_is_chosen_where_the_disc_would_land(serve, visit):
    page = visit(serve("connect_four", moves=["drop 4"]).host)
    assert lit(page, "svg") == set("1234567")
    page.locator('.lit[data-stands-for$=":d2"]').click()
    logged(page, "drop 4")
    page.locator('.lit[data-stands-for$=":a1"]').click()
    expect(page.locator("#log .move b")).to_have_text(
        [f"p{seat} drops a disc in column {at}." for seat, at in ("11", "24", "14")]
    )


MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
WORKSHOP = f"""\
## {MARKUP}
game "{MARKUP}" for 1 players

kind Gem:
    | name | symbol    | colour       | motto      |
    | ruby | "<b>"     | "url(/x)"    | "{MARKUP}" |
    | jade | "</text>" | "nosuchtint" | ""         |

board Cell: grid 2 by 1
board Gap: borders of Cell
board Nook: corners of Cell
each Cell has gem: Gem? = ruby
each Gap has bridge: Player?
each Nook has post: Player?
state purse: bag of Gem = {{ruby: 2, jade: 1}}
state spent: count

## {MARKUP}
phase main:
    repeat 3:
        ask Player.p1:
            ## {MARKUP}
            action spend(gems in picks(purse, 2)):
                purse -= gems
                spent += 2
                say "{MARKUP}"
            action span(gap: Gap): gap.bridge = Player.p1
            action fence(nook: Nook): nook.post = Player.p1
"""


def test_picks_borders_and_corners_in_a_game_whose_texts_are_markup_and_whose_rules_change(serve, visit, tmp_path):
    (rules := tmp_path / "workshop.rules").write_text(WORKSHOP)
    page = visit(serve(rules).host)
    click(page, "ruby", "#facts")
    expect(page.get_by_role("button", name="Confirm")).to_be_disabled()
    click(page, "ruby", "#facts")
    page.get_by_role("button", name="Confirm ruby, ruby").click()
    logged(page, "spend ruby+ruby")
    for selector in ("h1", "#phase summary", "#log q", "#log .about", ".face p"):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
    assert page.locator("body img, body script").count() == 0
    click(page, "a1_b1", "svg")
    logged(page, "span a1_b1")
    rules.write_text(WORKSHOP.replace("spent += 2", "spent += 7"))
    page.get_by_role("button", name="Replay under the new rules").click()
    expect(page.locator('[data-fact="spent"] dd')).to_have_text("7")
    expect(page.locator("#banners")).to_contain_text("spent is 7, not 2")
    expect(page.locator(".banner.revised")).to_have_count(0)
    page.locator(".corner.lit").first.click()
    expect(page.locator(".border .thing, .corner .thing")).to_have_count(2)


def test_the_whole_log_stays_whole_as_play_goes_on_and_back(serve, visit):
    served = serve("pig", moves=["stop"] * 40)
    page = visit(served.host)
    lines = page.locator("#log ol > li")
    page.get_by_role("button", name="Show all").click()
    expect(lines).to_have_count(40)
    for command, words, count in (("move", {"move": "stop"}, 41), ("move", {"move": "stop"}, 42), ("undo", {}, 41)):
        assert served.host.act(command, **words)[0] == 200
        expect(lines).to_have_count(count)
        expect(page.get_by_role("button", name="Show all")).to_have_count(0)
