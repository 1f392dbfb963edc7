"""No note, choice or result is lost or shown to the wrong person, whatever else happens at the table."""

import json

import pytest

import rulewright
from render.test_places import TRAP
from rulewright.session import saves

expect = pytest.importorskip("playwright.sync_api").expect

WON = ["mark a1", "mark a2", "mark b1", "mark b2", "mark c1"]
DECK = """\
game "Deck" for 2 players
kind Card from "cards.csv"
effect Card.played(me: Player)
each Player has coins: count seen by self
phase main:
    ask p1:
        action wait
    ask p1:
        action play(card: Card): card.played(p1)
"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def caught_up(page, served):
    page.wait_for_selector(f'body[data-position="{served.table.stamp}"]')


def begin_note(page, text):
    page.keyboard.press("n")
    page.keyboard.type(text)


def looked_at(link, game, **words):
    status, answer = link.post("review", game=game.id, rules=game.rules, **words)
    assert status == 200, answer
    return json.loads(answer)["review"]


def listed(page):
    press(page, "Table")
    return page.locator("#games li b")


def test_a_note_outlasts_another_seats_move_and_stays_its_authors(serve, visit):
    served = serve("goofspiel", players=3)
    served.p2.view()
    page = visit(served.host)
    press(page, "I am p1")
    page.locator('#choices [data-word="5"], .lit[data-word="5"]').first.click()
    expect(page.locator("#status")).to_contain_text("Waiting for p2")
    begin_note(page, "I bid 5, ")
    served.p2.act("move", move="bid 7")
    expect(page.locator("#status")).to_contain_text("Pass the screen to p3")
    page.keyboard.type("unluckily")
    expect(page.locator("#note-text")).to_have_value("I bid 5, unluckily")
    assert served.table.match.latest.number == 2

    page.keyboard.press("Escape")
    press(page, "I am p3")
    expect(page.locator("#status")).to_contain_text("p3 to move")
    page.keyboard.press("n")
    expect(page.locator("#note-text")).to_have_value("")
    press(page, "Cancel")
    page.locator('#choices [data-word="5"], .lit[data-word="5"]').first.click()
    press(page, "I am p1")
    expect(page.locator("#status")).to_contain_text("p1 to move")
    page.keyboard.press("n")
    served.host.act("leave", query=f"page={served.table.page}")
    expect(page.locator("#status")).to_contain_text("Pass the screen")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_have_text("Noted at step 1.")
    assert [(each.entry.number, each.author, each.text) for each in served.table.record.notes] == [
        (1, "p1", "I bid 5, unluckily")
    ]


def test_a_note_that_is_refused_is_still_there_to_shorten(serve, visit):
    page = visit(serve("tic_tac_toe").host)
    page.keyboard.press("n")
    page.keyboard.insert_text("long " * 300)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("1,000 characters")
    visit.faults.clear()
    page.keyboard.press("n")
    expect(page.locator("#note-text")).to_have_value("long " * 300)


@pytest.mark.parametrize(
    ("played", "deeds", "line"),
    [(2, ["restart"], 0), (0, ["restart"], 0), (2, ["undo"], 1), (2, ["undo", "move"], 1), (2, ["load"], 1)],
)
def test_a_note_is_filed_at_the_moment_on_which_it_was_begun(serve, visit, played, deeds, line):
    served = serve("tic_tac_toe", moves=WON[:played])
    table, page = served.table, visit(served.p1)
    game, start = table.summary, saves.dumps(table.match.at(table.match.entries[0]), table.notes())
    begin_note(page, "too quick")
    for deed in deeds:
        if deed == "load":
            assert served.host.post(deed, start)[0] == 200
        else:
            assert served.host.act(deed, move="mark c3")[0] == 200
    caught_up(page, served)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text(f"Noted at step {played}")
    assert looked_at(served.p1, game, line=str(line))["notes"] == [{"step": played, "by": "p1", "text": "too quick"}]
    assert looked_at(served.p1, table.summary)["notes"] == []


def test_the_notes_of_an_unfinished_game_stay_private_after_new_game(serve, visit, duel):
    served = serve(duel)
    page = visit(served.host)
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "I am p1")
    expect(page.locator("#status")).to_contain_text("p1 to move")
    begin_note(page, "my hand is poor\n")
    expect(page.locator("#toast")).to_contain_text("Noted")
    press(page, "Table")
    press(page, "New game")
    expect(page.locator("#toast")).to_contain_text("new game")
    expect(listed(page)).to_have_count(2)
    page.get_by_role("button", name="Review").last.click()
    expect(page.locator("#review .notes")).to_have_text("p1, step 0: shown once the game is over")


def test_the_hosts_undo_takes_back_the_latest_choice_made(command, visit):
    def choose(served, *players):
        for player in players:
            assert getattr(served, player).act("move", move=served.table.turned_to(player).moves()[0])[0] == 200

    def undo(served, page, player, waiting):
        caught_up(page, served)
        press(page, "Undo")
        expect(page.locator(".choosing")).to_contain_text(f"Yet to choose: {waiting}.")
        expect(page.locator("#toast")).to_contain_text(f"of {player}.")

    words = ["banquet", "--players", 3, "--port", 0]
    with command(*words) as served:
        choose(served, "p3", "p2", "p1")
        first_round = served.table.match.steps
        choose(served, "p2", "p1")
    with command(*words) as served:
        page = visit(served.host)
        undo(served, page, "p1", "p1 and p3")
        undo(served, page, "p2", "p1, p2, and p3")
        assert served.table.match.steps == first_round
        undo(served, page, "p1", "p1")
        press(page, "Redo")
        expect(page.locator(".choosing")).to_contain_text("p1, p2, and p3")
        undo(served, page, "p1", "p1")
        undo(served, page, "p2", "p1 and p2")
        choose(served, "p1", "p2")
        assert served.table.match.steps == first_round
        choose(served, "p1", "p2")
        assert served.p1.act("undo")[0] == 200 and served.table.choosing == ["p1", "p3"]
        page.close()


def test_a_result_stays_in_the_list_when_an_earlier_save_is_loaded(serve, visit, tmp_path):
    served = serve("tic_tac_toe", moves=WON[:4])
    (early := tmp_path / "early.json").write_text(json.loads(served.host.post("save")[1])["save"])
    served.host.act("move", move=WON[4])
    page = visit(served.host)
    page.on("dialog", lambda dialog: dialog.accept())

    def load():
        page.locator("#file").set_input_files(early)
        expect(page.locator("#toast")).to_contain_text("loaded")

    def restart():
        press(page, "New game")
        expect(page.locator("#toast")).to_contain_text("new game")

    load()
    expect(listed(page)).to_have_text(["In play; before that, p1 won"])
    restart()
    expect(listed(page)).to_have_text(["In play", "p1 won"])
    load()
    for move in ("mark c3", "mark c2"):
        served.host.act("move", move=move)
    expect(listed(page)).to_have_text(["p2 won; before that, p1 won"])


def test_a_replay_names_an_edited_ability(serve, visit, tmp_path):
    (cards := tmp_path / "cards.csv").write_text("name,played\nmint,me.coins += 1\ndud,\n")
    (rules := tmp_path / "deck.rules").write_text(DECK)
    page = visit(serve(rules, moves=["wait"]).host)
    cards.write_text("name,played\nmint,me.coins += 2\ndud,me.coins = 0\n")
    press(page, "Replay under the new rules")
    report = page.locator(".banner.report")
    expect(report).to_contain_text("Replayed all 1 step")
    assert "mint played is `me.coins += 2`, not `me.coins += 1`; dud played is `me.coins = 0`" in report.inner_text()
    assert "differs" not in report.inner_text()


def test_bids_that_all_have_seen_are_for_nobody_alone(serve, visit):
    served = serve("goofspiel", ["human", "human", "random"], ["bid 1"], players=3)
    page = visit(served.host)
    press(page, "I am p2")
    page.locator('#choices [data-word="5"], .lit[data-word="5"]').first.click()
    expect(page.locator("#log")).to_contain_text("p2 bid 5")
    assert "Pass the screen to p1" in page.locator("#status").inner_text()


def test_the_page_is_the_same_whichever_trap_was_laid(serve, visit, tmp_path):
    (rules := tmp_path / "trap.rules").write_text(TRAP)
    served, game = serve(rules), rulewright.load(rules)
    page, shown = visit(served.p1), []
    for trap in ("bomb", "dud"):
        match = game.start(chance="manual")
        match.extend(trap)
        served.host.post("load", saves.dumps(match))
        caught_up(page, served)
        answers = [served.p1.act("explain", move=move) for move in ("open", "open 2", "open 3", "defuse")]
        shown.append((page.locator("main").inner_html(), served.p1.view()["scene"], answers))
    assert shown[0] == shown[1] and "Walk away." in shown[0][0]
