"""What a table keeps: its seats and settings, every game, and what changes in the rules."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as cli
from rulewright.session import saves

pytest.importorskip("starlette")
expect = pytest.importorskip("playwright.sync_api").expect

RELEASE_TABLE = Path(__file__).parent / "release_table"

SHOP = """\
game "Shop" for 2..3 players
option purse: 1..9 = 5
kind Card from "cards.csv"
state deck: set of Card = Card
state market: set of Card
each Player has coins: int = purse
rank p by p.coins
phase main:
    repeat 4: market += draw(deck)
    repeat 2:
        for me in Player:
            ask me:
                action work: me.coins += me.index
                action buy(card in market): me.coins += card.points - card.cost
"""
CARDS = "name,cost,points\nfarm,2,1\nmill,3,2\nmine,4,3\nport,5,4\n"


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "cards.csv").write_text(CARDS)
    (path := tmp_path / "shop.rules").write_text(SHOP)
    return path


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def asked(link, command, **words):
    status, answer = link.post(command, **words)
    assert status == 200, answer
    return json.loads(answer)


def sitters(served):
    return [seat["sitter"] for seat in served.host.view()["seats"].values()]


def test_seats_and_settings_change_only_when_asked(command, visit, shop):
    words = [shop, "--port", 0, "--players", 3, "--bots"]
    with command(*words, "human,random,random") as served:
        page = visit(served.host)
        press(page, "Table")
        for player in ("p2", "p3"):
            page.get_by_label(f"Who plays {player}").select_option("away")
            expect(page.locator("#toast")).to_contain_text(f"gave seat {player}")
        page.close()
    assert f"kept in {served.table.storage.folder}" in served.told
    with command(*words, "human,random,random") as served:
        assert sitters(served) == ["here", "away", "away"]
        other = rulewright.load(shop, options={"purse": 9}).start()
        asked(served.host, "load", body=saves.dumps(other, {"seats": ["random", "random"]}))
        assert sitters(served) == ["here", "away"]
    with command(*words, "human,random,random") as served:
        asked(served.host, "restart")
        assert (sitters(served), served.table.match.game.options) == (["here", "away", "away"], {"purse": 5})
    with command(*words, "human,random,greedy") as served:
        assert sitters(served) == ["here", "away", "greedy"]


def test_a_save_fills_only_seats_that_the_table_lacks_and_never_with_a_users_bot(serve, shop):
    served = serve(shop)
    save = saves.dumps(rulewright.load(shop, players=3).start(), {"seats": ["random", "random", "planted.py:Bot"]})
    asked(served.host, "load", body=save)
    assert sitters(served) == ["here", "here", "mcts"]


def test_undo_loses_nothing_and_past_games_are_reviewed_with_their_notes(serve, visit, shop):
    served = serve(shop, moves=["work"] * 4)
    table, page = served.table, visit(served.host)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#undo").dblclick(delay=150)
    expect(page.locator("#status")).to_contain_text("p2 to move")
    page.keyboard.press("n")
    page.keyboard.type("this felt unfair\n")
    expect(page.locator("#toast")).to_have_text("Noted at step 3.")
    assert table.match.latest.number == 3
    press(page, "Redo")
    expect(page.locator("#status")).to_contain_text("p2 wins")
    for _ in range(3):
        served.host.act("undo")
    served.host.act("move", move="buy farm")
    press(page, "Table")
    press(page, "New game")
    expect(page.locator("#toast")).to_contain_text("new game")
    kept = (earlier := table.storage.folder / "earlier.1.json").read_bytes()

    press(page, "Table")
    expect(page.locator("#games li b")).to_have_text(["In play", "Unfinished"])
    page.get_by_role("button", name="Review").last.click()
    expect(page.locator("#review-count")).to_have_text("Step 2 of 2")
    page.get_by_label("Line of play").select_option(label="Taken back: steps 2 to 4, the end")
    expect(page.locator("#status")).to_contain_text("p2 wins")
    press(page, "A step back")
    expect(page.locator("#review .now")).to_have_text("host, step 3: this felt unfair")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#log .move")).to_have_count(2)
    assert (earlier.read_bytes(), table.match.latest.number) == (kept, 0)
    shop.write_text(SHOP.replace('"Shop"', '"Store"'))
    asked(served.host, "restart")
    asked(served.host, "load", body=kept)
    assert [len(versions) for versions in asked(served.host, "games")["games"]] == [1]

    def replayed(*words):
        return " ".join(CliRunner().invoke(cli, ["replay", str(earlier), *words]).output.split())

    assert "Taken back from step 2 on: 3 steps with 1 note. To see that line, add --line 1." in replayed()
    assert "p1 gains 1 coin (now 7). note by host: this felt unfair 4 p2" in replayed("--line", "1")
    assert "has 1 line taken back" in replayed("--line", "2")


def test_a_review_shows_everything_only_once_the_game_is_over(serve, duel):
    served = serve(duel)
    game, hands = served.table.summary, served.table.match.value("p1.hand")
    asked(served.p1, "note", text=f"I hold {hands}", step="0")
    assert [served.onlooker.post("note", text="x", step="0")[0], served.p1.post("note", text=" ", step="0")[0]] == [
        403,
        422,
    ]

    def shown(link, **words):
        sent = json.dumps(asked(link, "review", game=game.id, rules=game.rules, step="0", **words))
        return all(card in sent for card in hands)

    assert [shown(link) for link in (served.p1, served.p2, served.host, served.onlooker)] == [True, False, False, False]
    while player := served.table.match.asked:
        getattr(served, player).act("move", move=served.table.match.moves()[0])
    assert shown(served.onlooker)
    served.host.act("undo")
    assert not shown(served.p2) and not shown(served.p2, line="1")
    assert served.p2.post("resume", game=game.id, rules=game.rules)[0] == 403
    assert served.p2.post("review", game="none", rules="such")[0] == 404
    assert served.p2.post("review", game=game.id, rules=game.rules, step="-1")[0] == 400


def test_a_table_of_the_last_release_opens_whole_with_its_links(command):
    words = ["liars_dice", "--bots", "human,random", "--port", 0]
    with command(*words) as served:
        folder = served.table.storage.folder
    shutil.rmtree(folder)
    shutil.copytree(RELEASE_TABLE, folder)
    (folder / "earlier.7.json").write_text("a shopping list")
    keys = json.loads((RELEASE_TABLE / "links.json").read_text())["keys"]
    with command(*words) as served:
        assert served.table.paths() == {role: f"/t/{key}" for role, key in keys.items()}
        assert (sitters(served), served.table.match.steps) == (["here", "away"], ["4", "1", "bid 1 5"])
        listed = asked(served.host, "games")
        (playing,), (past,) = listed["games"]
        assert (playing["in_play"], past["winners"], listed["damaged"]) == (True, ["p1"], ["earlier.7.json"])
        looked = asked(served.p2, "review", game=past["id"], rules=past["rules"], line="1")
        assert [each["steps"] for each in looked["log"]] == [["1", "3"], ["bid 1 3"], ["liar"]]
        asked(served.host, "resume", game=past["id"], rules=past["rules"])
        assert served.table.match.steps[2:] == ["bid 1 3", "bid 2 2", "liar"]
        assert len(asked(served.host, "games")["games"]) == 2


def test_changed_rules_are_told_as_their_difference_and_banners_end_with_their_event(serve, visit, shop):
    served, cards = serve(shop, moves=["buy mill"]), shop.with_name("cards.csv")
    page = visit(served.host)
    cards.write_text(CARDS.replace("farm,2,1", "farm,3,6"))
    press(page, "Not now")
    expect(page.locator(".banner")).to_have_count(0)
    press(page, "Table")
    press(page, "Replay under the edited rules")
    expect(page.locator(".banner")).to_contain_text("In the rules, farm cost is 3, not 2; farm points is 6, not 1.")
    cards.write_text(cards.read_text() + "yard,{,\n")
    expect(page.locator(".banner")).to_have_class(["banner mistaken"])
    assert served.onlooker.view()["revision"] is None
    cards.write_text(CARDS.replace("farm,2,1", "farm,3,6").replace("mill", "forge"))
    press(page, "Replay under the new rules")
    expect(page.locator(".banner.report")).to_contain_text("mill is now called forge")
    expect(page.locator(".banner.report")).to_contain_text("market has forge in place of mill")
    assert served.table.match.steps[-1] == "buy forge"
    press(page, "work")
    expect(page.locator(".banner")).to_have_count(0)
    assert [[each["edition"] for each in game] for game in asked(served.host, "games")["games"]] == [[3, 2, 1]]
