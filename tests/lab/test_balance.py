import re
from pathlib import Path

import pytest

from lab.helpers import GAMES, OWN_BOTS, PRIZES, call, experiment_of, report, timeless, version_of
from rulewright.lab.strength import measure_balance

PLANTED, FACTIONS = (str(GAMES / f"{name}.rules") for name in ("planted", "factions"))
GREEDY = ("--bots", "greedy", "--seed", 1)
HIDDEN_HANDS = """game "Hands" for 2 players
kind Card:
    | name   | points |
    | pebble | 1      |
    | shell  | 1      |
    | bead   | 1      |
    | pearl  | 5      |
each Player has
    hand: bag of Card seen by self
    points: count
rank p by p.points
phase main:
    for p in Player:
        repeat 3: p.hand += random(Card)
    for me in Player:
        me.points += random(1..6)
        ask me:
            action play(card in me.hand):
                me.hand -= card
                me.points += card.points
"""


def write(folder, text):
    (folder / "game.rules").write_text(text)
    return folder / "game.rules"


def ranking(data):
    """The members, the strongest first."""
    found = {name: each["value"] for name, each in data["statistics"].items() if re.match(r"strength.*\.Card\.", name)}
    return [name.rpartition(".")[2] for name in sorted(found, key=found.get, reverse=True)]


def test_planted_faults_are_found(tmp_path):
    data = report("balance", PLANTED, "--games", 1500, *GREEDY, "--html", tmp_path / "page.html")
    assert (ranking(data)[0], ranking(data)[-1]) == ("idol", "anvil")
    assert data["summary"][0].startswith("`turn.buy idol` is surely too strong")
    assert any(text.startswith("`turn.buy anvil` is surely a dud") for text in data["summary"])
    # Only the leader may take the ribbon, so its takers win; but it does nothing.
    ribbon = data["statistics"]["strength.turn.buy.Card.ribbon"]
    assert ribbon["low"] < 0 < ribbon["high"] and data["statistics"]["takers_win.turn.buy.Card.ribbon"]["value"] > 0.55
    assert "turn.buy: strength against cost" in (tmp_path / "page.html").read_text()


def test_an_idle_cards_interval_holds_zero_at_the_stated_rate():
    runs = [measure_balance(experiment_of(version_of(FACTIONS), "random", seed, 120), 0) for seed in range(100)]
    crowns = [each.panel[0]["strength.main.take.Card.crown"] for each in runs]
    assert sum(each.excludes(0) for each in crowns) <= 11  # As 5% gives, 99 times in 100.
    assert sum(bool(each.findings) for each in runs) <= 11
    # The intervals are not far wider than they need be: a third of their width would often miss.
    assert sum(abs(each.value) > (each.high - each.low) / 6 for each in crowns) > 25


def test_a_strength_is_the_effect_that_can_be_worked_out(tmp_path):
    rules = """game "Bet" for 1 player
phase main:
    let offered = random(1..2)
    let luck = random(1..10)
    ask p1:
        action charm:
            require offered == 1
            if luck <= 8: win p1
        action pass:
            if luck <= 2: win p1
    win {}
"""
    statistics = report("balance", write(tmp_path, rules), "--games", 4000, "--bots", "random", "--seed", 1)[
        "statistics"
    ]
    for family, exact in (("offer_strength", 0.6), ("reach", 0.5), ("strength", 0.3)):
        assert statistics[f"{family}.main.charm"]["low"] < exact < statistics[f"{family}.main.charm"]["high"]


def test_hidden_hands_and_a_second_bot(tmp_path):
    run = ("balance", write(tmp_path, HIDDEN_HANDS), "--games", 600, *GREEDY, "--confirm-with", "mcts:10")
    data = report(*run)
    assert ranking(data)[0] == "pearl" and "Both bots agree." in data["summary"][0]
    assert list(data["findings"][0]["by_bot"]) == ["greedy", "mcts:10"]
    assert timeless(report(*run, "--jobs", 2)) == timeless(data)


def test_a_card_that_only_one_bot_can_use_is_not_sure(tmp_path):
    rules = """game "Key" for 2 players
kind Card: key, twig, leaf
each Player has
    points: count
    card: Card?
rank p by p.points
phase main:
    for me in Player:
        me.points += random(1..3)
        ask me:
            action take(card: Card): me.card = card
        if me.card == key:
            ask me:
                action open(door: 1..200):
                    if door == 7: me.points += 5
"""
    data = report("balance", write(tmp_path, rules), "--games", 500, *GREEDY, "--confirm-with", "random")
    assert data["summary"][0].startswith("The bots do not agree that `main.take key` is too strong")
    assert not data["findings"][0]["sure"]


def test_what_is_never_affordable_or_never_chosen_is_named():
    data = report("balance", PLANTED, "--set", "clock.cost=99", "--games", 100, *GREEDY)
    assert data["never_affordable"] == ["turn.buy.Card.clock"]
    assert "Never affordable: `turn.buy clock`." in data["summary"]
    assert "turn.take.Prize.copper" in report("balance", PRIZES, "--games", 400, *GREEDY)["never_chosen"]


@pytest.mark.parametrize(("threshold", "status"), [("strength.turn.buy.* > 20%", 1), ("strength.turn.buy.* > 60%", 0)])
def test_a_threshold_on_strength(threshold, status):
    [verdict] = report("balance", PLANTED, "--games", 500, *GREEDY, "--fail-if", threshold, status=status)["thresholds"]
    assert [each["statistic"] for each in verdict["breaches"]] == ["strength.turn.buy.Card.idol"] * status


def test_unfinished_games_leave_no_verdict(tmp_path):
    stalls = "    let luck = random(1..10)\n    while luck > 1:\n        ask p1:\n            action wait\n"
    data = report("balance", write(tmp_path, HIDDEN_HANDS + stalls), "--games", 600, *GREEDY, "--max-decisions", 5)
    assert data["findings"] == [] and any("had not finished" in text for text in data["summary"])


@pytest.mark.parametrize("bots", [f"{OWN_BOTS}:Clumsy", "greedy,random"])
def test_trials_need_one_built_in_bot(bots):
    assert "one built-in bot" in call("balance", PRIZES, "--bots", bots, status=2).stderr


def test_named_guides_play_a_round_robin(tmp_path):
    guides = (
        "guide shiny p by sum(c.points for c in p.cards)\nguide miser p by p.coins\nguide heap p by count(p.cards)\n"
    )
    game = write(tmp_path, Path(PLANTED).read_text() + guides)
    strategies = report("balance", game, "--games", 1000, *GREEDY)["strategies"]
    shares = {(each["bot"], each["against"]): each["value"] for each in strategies["head_to_head"]}
    assert strategies["champion"] == "greedy@shiny" and shares["greedy@heap", "greedy@miser"] > 0.55
    assert all(share + shares[rival, bot] == pytest.approx(1) for (bot, rival), share in shares.items())
    text = call("simulate", game, "--round-robin", "--games", 100, "--players", 3, "--seed", 1).stdout
    assert "`greedy@shiny` surely beats every other strategy" in text and "Head to head" in text


def test_a_purchase_is_judged_and_not_the_playing_of_what_one_holds(tmp_path):
    shop = "        ask me:\n            action buy(card in {shell, bead, pearl}): me.hand += card\n"
    rules = HIDDEN_HANDS.replace("        ask me:\n", shop + "        ask me:\n").replace(" seen by self", "")
    data = report("balance", write(tmp_path, rules), "--games", 900, *GREEDY)
    assert data["statistics"]["strength.main.play.Card.pearl"]["low"] > 0.1
    assert all(each["statistic"].startswith("strength.main.buy") for each in data["findings"])


def test_rules_that_always_fail_get_no_strengths(tmp_path):
    (path := tmp_path / "shelf.rules").write_text(
        'game "Shelf" for 2 players\nstate shelf: 0..5\nphase main:\n    ask p1:\n'
        "        action buy(n: 1..9): shelf = n\n"
    )
    data = report("balance", path, "--bots", "greedy", "--games", 100, "--seed", 1, status=1)
    assert data["summary"][1:] == ["No game finished, so there is nothing to measure."]
    assert not any(name.startswith("strength.") for name in data["statistics"] if data["statistics"][name]["value"])
