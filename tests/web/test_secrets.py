"""At the host's screen, nothing private shows until its owner has said who they are."""

import json
import random
import re
from contextlib import suppress

import pytest

import rulewright
from rulewright.session.reloading import Origin

pytest.importorskip("starlette")
expect = pytest.importorskip("playwright.sync_api").expect

from rulewright.web import review  # noqa: E402
from rulewright.web.store import Store  # noqa: E402
from rulewright.web.table import HostedTable, Refused  # noqa: E402
from rulewright.web.views import view  # noqa: E402
from rulewright.web.visitors import Visitor  # noqa: E402

# Each player has cards of their own, and none is ever shown, so a card's name tells whose secret it is.
# No name can be spelt in hexadecimal, as the ids in a view are.
VAULT = """\
game "Vault" for 3 players
kind Card: ant1, ant2, ant3, ant4, owl1, owl2, owl3, owl4, cat1, cat2, cat3, cat4
each Player has
    deck: set of Card seen by nobody
    hand: set of Card seen by self
    kept: Card? seen by self
phase main:
    for p in Player:
        p.deck = {card for card in Card if (card.index + 3) // 4 == p.index}
        p.hand += draw(p.deck)
        # more
    repeat 2:
        for me in Player:
            ask me:
                action take: me.hand += draw(me.deck)
                action muse: say "you hold {me.hand}" to me
                action wait: me.kept = none
        ask each me in Player:
            secret action keep(card in me.hand): me.kept = card
"""
EDITED = VAULT.replace("# more", "p.hand += draw(p.deck)")
OWNERS = {"ant": "p1", "owl": "p2", "cat": "p3"}
PLAYERS = list(OWNERS.values())


def owners(sent):
    return {OWNERS[animal] for animal in re.findall(r"(ant|owl|cat)[1-4]", json.dumps(sent))}


DEEDS = (
    ["move", "take"] * 9 + ["leave", "elsewhere"] * 3 + ["undo", "redo", "restart", "load", "replay", "note", "reopen"]
)
DEEDS += ["claim", "here", "here", "bot"]


def test_no_order_of_deeds_shows_a_secret_to_anyone_but_who_last_took_the_screen(tmp_path):
    (rules := tmp_path / "vault.rules").write_text(EDITED)
    games = [rulewright.load(rules)]
    rules.write_text(VAULT)
    games.append(rulewright.load(rules))
    shown = set()

    def check(seed):
        dice = random.Random(seed)
        deeds = [(dice.choice(DEEDS), dice.randrange(3)) for _ in range(60)]
        store = Store(tmp_path, "table", seed)
        store.write = lambda match, notes: None
        table = HostedTable(games[1].start(1), ["human"] * 3, Origin(str(rules)), store, pytest.fail)
        table.restart = lambda: table.replace(games[1].start(2))
        host, entitled, save = Visitor(table, "host", "0"), None, Visitor(table, "host").save()
        for turn, (deed, number) in enumerate(deeds, 1):
            player, before = PLAYERS[number], view(host, None, None)
            with suppress(Refused):
                match deed:
                    case "take":
                        player = before["takers"][number % len(before["takers"])] if before["takers"] else player
                        host.take_screen(player)
                        entitled = player
                    case "move" | "elsewhere":
                        visitor = host if deed == "move" else Visitor(table, table.match.asked or "onlooker")
                        if deed == "elsewhere" and table.bot_to_move:
                            table.play(table.match.moves()[0])
                        elif deed == "move" or visitor.role in table.links.away:
                            moves = table.turned_to(visitor.require_turn()).moves()
                            visitor.move(moves[number % len(moves)])
                    case "leave":
                        host.leave_screen()
                        entitled = None
                    case "undo" | "redo":
                        getattr(host, deed)()
                    case "restart" | "load":
                        earlier, save = save, host.save()
                        host.restart() if deed == "restart" else host.load(earlier.encode(), None)
                        entitled = entitled if len(before["plays"]) == 1 else None
                    case "replay":
                        host.replay(games[number % 2])
                    case "note" if before["viewer"]:
                        host.note(f"I have {table.match.value(before['viewer'] + '.hand')}", "")
                    case "reopen":
                        host, entitled = Visitor(table, "host", str(turn)), None
                    case "claim":
                        Visitor(table, player).arrive()
                    case "here" | "bot":
                        host.seat(player, "here" if deed == "here" else "random")
            now, game = view(host, None, None), table.summary
            if now["awaited"] or entitled not in now["plays"]:
                entitled = None
            looked_back = review.moment(host, {"game": game.id, "rules": game.rules}, None)
            if not now["plays"]:
                del looked_back["review"]["notes"]  # A host who does not play is the designer, and reads them.
            assert owners([now, not table.match.over and looked_back]) <= {entitled}
            others = set(table.choosing) & set(now["plays"]) - {entitled}
            assert not others or now["awaited"] or now["lingers"] or now["may"]["move"], "nobody can go on"
            shown.update(owners(now), ["report"] * bool(owners(now["report"])))
        store.close()

    for seed in range(14):
        check(seed)
    assert shown >= {*PLAYERS, "report"}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def is_covered_for(page, player):
    expect(page.locator("#status")).to_contain_text(f"Pass the screen to {player}")
    assert owners(page.content()) == set()


@pytest.fixture
def vault(tmp_path):
    (path := tmp_path / "vault.rules").write_text(VAULT)
    return path


def test_the_ways_round_straight_play_lead_to_the_hand_over(serve, visit, vault):
    served = serve(vault)
    page = visit(served.host)
    page.on("dialog", lambda dialog: dialog.accept())

    def take(player):
        is_covered_for(page, player)
        press(page, f"I am {player}")
        expect(page.locator("#status")).to_contain_text(f"{player} to move" if player != "p3" else "Your turn")
        assert owners(page.content()) == {player}

    take("p1")
    press(page, "Table")
    press(page, "New game")
    take("p1")

    page.get_by_role("button", name="wait", exact=True).focus()
    page.keyboard.down("Enter")
    expect(page.get_by_role("button", name="I am p2")).to_be_focused()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.press("u")
    take("p1")
    assert served.table.match.latest.number == 0

    vault.write_text(EDITED)
    press(page, "Replay under the new rules")
    expect(page.locator(".banner.report")).to_contain_text("p1 hand also has ant")
    press(page, "muse")
    expect(page.locator(".lingering")).to_contain_text("you hold ant")
    press(page, "Hide it and pass on")
    take("p2")
    expect(page.locator(".banner")).to_have_count(0)

    served.p1.view(), served.p2.view()
    is_covered_for(page, "p3")
    served.p2.act("move", move="wait")
    page.wait_for_selector(f'body[data-position="{served.table.stamp}"]')
    take("p3")


def test_a_seat_that_has_seen_its_roll_needs_the_host_to_undo(serve, visit):
    served = serve("pig")
    page = visit(served.p1)
    page.get_by_role("button", name="roll", exact=True).click()
    expect(page.locator("#log .move").first).to_contain_text("roll")
    expect(page.locator("#undo")).to_be_disabled()
    assert (served.p1.act("undo")[0], served.host.act("undo")[0]) == (403, 200)


def test_seats_choose_in_any_order_and_an_early_choice_is_secret_and_outlives_the_server(command, visit, vault):
    with command(vault, "--port", 0) as served:
        for player in PLAYERS:
            getattr(served, player).act("move", move="wait")
        moves = {player: served.table.turned_to(player).moves()[0] for player in PLAYERS}
        assert "reason" in served.p3.act("explain", move=moves["p1"])[1], "it is asked about its own moves"
        page, stale = visit(served.p3), served.p2.view()["position"]
        expect(page.locator(".choosing")).to_have_text("Yet to choose: p1, p2, and p3.")
        for _ in range(2):
            page.locator(f'#choices [data-word="{moves["p3"].split()[1]}"]').click()
            expect(page.locator(".choosing")).to_have_text(f"You chose {moves['p3']}. Yet to choose: p1 and p2.")
            if not _:
                press(page, "Undo")
        page.close()
        assert served.p3.act("move", move=moves["p3"])[0] == 403
        assert served.p1.act("move", move=moves["p1"])[0] == 200
        assert [owners(link.view()) for link in (served.p2, served.host, served.onlooker)] == [{"p2"}, set(), set()]
        assert served.p2.post("move", position=stale, move="keep ant1")[0] == 422, "not stale, only illegal"
    with command(vault, "--port", 0) as served:
        assert (served.onlooker.view()["choosing"], served.p3.view()["chosen"]) == (["p2"], moves["p3"])
        assert served.p2.act("move", move=moves["p2"])[0] == 200
        assert served.table.match.steps[-3:] == list(moves.values())
        assert served.onlooker.view()["choosing"] == []
