"""What each link may see and do."""

import json
import re

import rulewright
from rulewright.session import saves

CARDS = {"ant", "bee", "cat", "dog", "elk", "fox"}


def cards_in(sent):
    return CARDS & set(re.findall(r"\w+", json.dumps(sent)))


def hand(served, player):
    return served.table.match.value(f"{player}.hand")


def test_a_move_reaches_the_others_and_only_one_in_turn_and_fresh_is_taken(serve):
    served = serve("tic_tac_toe")
    watching = served.p2.views()
    first = next(watching)
    assert first["scene"]["offers"] == []
    for link in (served.p2, served.onlooker):
        assert link.act("move", move="mark a1") == (403, "It is not your turn.")
        assert link.act("hint")[0] == 403
    assert served.p1.act("move", move="mark a1")[0] == 200
    told = next(view for view in watching if view["may"]["move"])
    assert told["log"][-1]["steps"] == ["mark a1"]
    assert served.p2.post("move", position=first["position"], move="mark b2")[0] == 409
    assert served.host.act("move", move="mark b2")[0] == 403, "the seat is played by its link"
    assert served.p1.act("undo")[0] == served.p1.act("move", move="mark c3")[0] == 200
    assert served.p2.post("move", position=told["position"], move="mark b2")[0] == 409, "as many moves, but others"
    assert served.table.match.steps == ["mark c3"]


def test_each_link_is_sent_only_its_own_view(serve, duel):
    served = serve(duel)
    dealt, played = {player: set(hand(served, player)) for player in ("p1", "p2")}, set()
    keys = [link.path for link in (served.host, served.p1, served.p2)]
    while asked := served.table.match.asked:
        for player in dealt:
            view = getattr(served, player).view(query="whole_log=yes")
            assert cards_in(view) == dealt[player] | played
            assert not any(key in json.dumps(view) for key in keys)
        for link in (served.host, served.onlooker):
            assert cards_in(link.view()) == played
        played.add(card := hand(served, asked)[0])
        assert getattr(served, asked).act("move", move=f"play {card}")[0] == 200
    assert len(played) == 4


def test_a_refusal_does_not_tell_where_a_card_is(serve, duel):
    served = serve(duel)
    others = CARDS - set(hand(served, "p1"))
    answers = [(card, *served.p1.act("move", move=f"play {card}")) for card in others]
    assert {status for _, status, _ in answers} == {422}
    assert len({reason.replace(card, "") for card, _, reason in answers}) == 1


def test_one_screen_shows_a_hand_only_to_who_asks_for_it_in_turn(serve, duel):
    served = serve(duel)
    host, move = served.host, f"play {hand(served, 'p1')[0]}"
    assert [host.act("take", "page=a", player=player)[0] for player in ("p2", "all")] == [409, 409]
    assert served.onlooker.act("take", player="p1")[0] == host.act("move", "page=a", move=move)[0] == 403
    assert host.act("take", "page=a", player="p1")[0] == 200
    assert cards_in(host.view(query="page=a")) == set(hand(served, "p1"))
    for query in ("", "page=b"):
        view = host.view(query=query)
        assert (view["awaited"], cards_in(view), host.act("move", query, move=move)[0]) == ("p1", set(), 403)
    assert host.act("move", "page=a", move=move)[0] == 200
    view = host.view(query="page=a")
    assert (view["awaited"], cards_in(view)) == ("p2", cards_in(move))


def test_with_secrets_only_the_host_may_undo_or_save_and_all_are_told(serve, duel):
    served = serve(duel)
    served.p1.act("move", move=f"play {hand(served, 'p1')[0]}")
    assert [link.act("undo")[0] for link in (served.p1, served.p2, served.onlooker)] == [403] * 3
    status, save = served.host.post("save")
    assert status == 200 and "saved the game" in served.p2.view()["notice"]["text"]
    for command in ("save", "restart", "replay"):
        assert served.p1.post(command)[0] == 403
    assert served.p1.post("load", json.loads(save)["save"])[0] == 403
    assert served.host.act("undo")[0] == 200
    assert served.p2.view()["notice"]["text"] == "The host took back the last move of p1."
    assert served.host.act("undo") == (403, "There is no move to take back.")
    while asked := served.table.match.asked:
        getattr(served, asked).act("move", move=f"play {hand(served, asked)[0]}")
    assert (served.p1.post("save")[0], served.onlooker.post("save")[0]) == (200, 403)


def test_a_player_undoes_only_their_own_move_with_the_bots_after_it(serve):
    served = serve("tic_tac_toe", moves=["mark a1", "mark b2"])
    assert served.p1.act("undo")[0] == 403
    assert served.p2.post("seat", player="p2", sitter="random")[0] == 200
    served.p1.act("move", move="mark c3")
    served.p1.view(lambda view: view["may"]["move"])
    assert len(served.table.match.steps) == 4
    assert served.p1.act("undo")[0] == 200
    assert served.table.match.steps == ["mark a1", "mark b2"]


def test_who_may_fill_a_seat_and_with_what(serve, tmp_path):
    served = serve("tic_tac_toe")
    planted = tmp_path / "planted.py"
    planted.write_text("raise SystemExit")
    assert served.p2.post("seat", player="p1", sitter="random")[0] == 403
    assert served.onlooker.post("seat", player="p1", sitter="random")[0] == 403
    assert served.host.post("seat", player="p1", sitter=f"{planted}:Bot")[0] == 400
    assert served.host.post("seat", player="p9", sitter="random")[0] == 400
    for player in ("p2", "p1"):
        served.host.post("seat", player=player, sitter="random")
    served.onlooker.view(lambda view: view["scene"]["asked"] is None)
    assert served.table.match.over


def test_the_host_takes_a_seat_back_until_its_link_is_opened_anew(serve):
    served = serve("tic_tac_toe")
    served.p2.view()
    assert served.host.view()["plays"] == ["p1"]
    served.host.post("seat", player="p2", sitter="here")
    assert served.p2.view(query="again=yes")["notice"]["text"] == "The host gave seat p2 to the host's screen."
    assert served.host.view()["plays"] == ["p1", "p2"]
    served.p2.view()
    assert served.host.view()["plays"] == ["p1"]


def test_loading_keeps_the_game_that_it_replaces(serve):
    served = serve("tic_tac_toe", moves=["mark a1"])
    other = rulewright.load("tic_tac_toe").start()
    other.play("mark b2")
    save = saves.dumps(other)
    status, reason = served.host.post("load", saves.dumps(rulewright.load("pig").start()))
    assert (status, reason) == (422, "That is a game of Pig, and this table is for Tic-tac-toe.")
    assert "checksum" in served.host.post("load", save.replace("mark b2", "mark b3"))[1]
    assert served.table.match.steps == ["mark a1"]
    assert served.host.post("load", save)[0] == 200
    assert served.table.match.steps == ["mark b2"]
    assert rulewright.resume(served.table.storage.folder / "earlier.1.json").steps == ["mark a1"]


def test_rules_that_fail_tell_a_seat_no_secret(serve, duel):
    duel.write_text(duel.read_text().replace("trick += card", "trick += card\n            me.tricks -= 1"))
    served = serve(duel)
    status, reason = served.p1.act("move", move=f"play {hand(served, 'p1')[0]}")
    assert status == 422 and "duel.rules:29" in reason and not cards_in(reason)
    assert cards_in(served.warnings) >= set(hand(served, "p2"))
    served.host.post("seat", player="p1", sitter="random")
    trouble = served.p2.view(lambda view: view["trouble"])["trouble"]
    assert trouble.startswith("The bot in seat p1 cannot move.") and not cards_in(trouble)


def test_an_error_that_a_bot_only_thinks_of_is_told_without_its_secret_and_the_game_goes_on(serve, duel):
    slip = "action slip: me.tricks -= 1\n        action play("
    duel.write_text(duel.read_text().replace("action play(", slip))
    served = serve(duel, ["greedy", "human"])
    told = served.p2.view(lambda view: view["trouble"] and served.table.match.asked == "p2")["trouble"]
    assert "a line of play that a bot tried out" in told and not cards_in(told) and "duel.rules" not in told
    assert "me.tricks -= 1" in str(served.warnings) and served.table.match.steps[-1].startswith("play")


def test_edited_rules_are_offered_and_a_replay_that_stops_loses_nothing(serve, duel):
    served, rules = serve(duel), duel.read_text()
    served.p1.act("move", move=f"play {hand(served, 'p1')[0]}")
    steps = served.table.match.steps
    assert served.host.post("replay")[0] == 409
    duel.write_text(rules.replace("taker.tricks", "taker.trcks"))
    assert "trcks" in served.host.view(lambda view: view["revision"])["revision"]["mistakes"]
    assert served.p1.view()["revision"] is None
    assert served.host.post("replay")[0] == 409
    duel.write_text(rules)
    served.host.view(lambda view: not view["revision"])
    duel.write_text(rules.replace("action play", "action lead"))
    served.host.view(lambda view: view["revision"])
    assert served.host.post("replay")[0] == 200
    assert served.host.view()["report"].startswith("The replay stops before step 1")
    assert served.p1.view(lambda view: not view["revision"])["scene"]["offers"][0]["action"] == "lead"
    assert rulewright.resume(served.table.storage.folder / "earlier.1.json").steps == steps


def test_an_included_file_is_watched_too(serve, duel):
    cards, kind = duel.with_name("cards.rules"), "kind Card: ant, bee, cat, dog, elk, fox\n"
    cards.write_text(kind)
    duel.write_text(duel.read_text().replace(kind, 'include "cards.rules"\n'))
    served = serve(duel)
    assert served.host.view()["revision"] is None
    cards.write_text(kind.replace("fox", "fox, gnu"))
    assert served.host.view(lambda view: view["revision"])["revision"]["mistakes"] is None
    assert served.host.post("restart")[0] == 200
    assert served.table.match.value("count(Card)") == 7


def test_a_game_that_cannot_be_written_goes_on_and_says_so(serve):
    served = serve("tic_tac_toe")
    served.table.storage.game.write_text("a shopping list")
    for move in ("mark a1", "mark b2"):
        assert served.host.act("move", move=move)[0] == 200
    assert served.host.view()["unsaved"] and len(served.warnings) == 1
    assert served.table.storage.game.read_text() == "a shopping list"


def test_a_hint_names_its_bot_and_a_seat_can_be_given_to_the_strongest(serve, duel):
    served = serve(duel)
    status, hint = served.p1.act("hint")
    assert status == 200 and '"mcts"' in hint and "For a stronger bot, name learned" in hint
    assert served.host.act("seat", player="p2", sitter="strongest")[0] == 200
    assert served.table.seats["p2"] == "mcts"
