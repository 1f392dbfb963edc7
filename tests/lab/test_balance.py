import csv
import re
from pathlib import Path

import pytest

from lab.helpers import GAMES, OWN_BOTS, PRIZES, call, experiment_of, report, timeless, version_of
from rulewright.lab.selection import Request
from rulewright.lab.strength import effects_in, measure_balance

PLANTED = str(GAMES / "planted.rules")
GREEDY = ("--bots", "greedy", "--seed", 1)
HIDDEN_HANDS = (GAMES / "hands.rules").read_text()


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
    assert data["summary"][0].startswith("`idol` is surely too strong: choosing it in `turn.buy`")
    assert data["summary"][1].startswith("`anvil` is surely a dud") and len(data["findings"]) == 2
    # Only the leader may take the ribbon, so its takers win; but it does nothing.
    ribbon = data["statistics"]["strength.turn.buy.Card.ribbon"]
    assert ribbon["low"] < 0 < ribbon["high"] and data["statistics"]["takers_win.turn.buy.Card.ribbon"]["value"] > 0.55
    assert "Effect against cost" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    "step", ["me.cards += draw(deck)", "ask me:\n                action take(card: Card): me.cards += card"]
)
def test_fair_cards_are_blamed_at_no_more_than_the_stated_rate(step, tmp_path):
    rules = f"""game "Fair" for 2 players
kind Card: every (n: 1..4)
each Player has
    cards: bag of Card
    luck: count
rank p by p.luck
phase main:
    for me in Player:
        let deck = bag(Card) * 2
        me.luck += random(1..100)
        repeat 3:
            {step}
"""
    version = version_of(str(write(tmp_path, rules)))
    request = Request.read([], version.catalogue)
    runs = [measure_balance(experiment_of(version, "random", seed, 60), 0, request) for seed in range(60)]
    effects = [each for run in runs for each in effects_in(run.panel[0], run.shown).values()]
    assert len(effects) == 240 and sum(each.excludes(0) for each in effects) <= 21  # As 5% gives, 99 times in 100.
    assert sum(bool(each.findings) for each in runs) <= 7
    # The intervals are not far wider than they need be: a third of their width would often miss.
    assert sum(abs(each.value) > (each.high - each.low) / 6 for each in effects) > 60


def test_the_effect_of_a_draw_is_the_one_that_can_be_worked_out(tmp_path):
    rules = """game "Omens" for 1 player
kind Omen:
    | name  | odds |
    | comet | 9    |
    | crow  | 1    |
    | cloud | 4    |
phase main:
    let omen = random({comet: 1, crow: 1, cloud: 2})
    let luck = random(1..10)
    win p1 if luck <= omen.odds else none
"""
    data = report("balance", write(tmp_path, rules), "--games", 3000, "--bots", "random", "--seed", 1)
    for name, exact in (("comet", 0.9 - 0.3), ("crow", 0.1 - 1.7 / 3), ("cloud", 0.4 - 0.5)):
        effect = data["statistics"][f"offer_strength.drawn.Omen.{name}"]
        assert effect["low"] < exact < effect["high"] < effect["low"] + 0.1
    # With no choice to make, no skill is needed.
    assert data["summary"][0].startswith("The player wins") and "is surely too strong" in data["summary"][1]


def test_a_card_is_judged_by_its_slot():
    data = report("balance", GAMES / "market_slot.rules", "--games", 600, *GREEDY)
    assert [(each["statistic"], each["sure"]) for each in data["findings"]] == [("strength.main.take.Card.op", True)]


@pytest.mark.parametrize(("price", "is_judged"), [("{gardener: n}", True), ("{card: n}", False)])
def test_cards_without_figures_are_judged_unless_they_are_spent_like_goods(price, is_judged, tmp_path):
    rules = f"""game "Court" for 2 players
kind Card: banker, palace, gardener
each Player has cards: bag of Card
rank p by p.cards[palace]
phase main:
    repeat 3:
        for me in Player:
            ask me:
                action take(card: Card): me.cards += card
                action spend(card: Card, n: 1..2): pay {price} from me.cards
"""
    names = report("balance", write(tmp_path, rules), "--games", 60, *GREEDY)["statistics"]
    assert ("strength.main.take.Card.palace" in names) == is_judged


def test_targets_are_judged_only_on_request():
    run = ("balance", GAMES / "targets.rules", "--games", 400, *GREEDY)
    data = report(*run)
    assert data["findings"] == [] and "`--only Target`" in data["summary"][0] and data["trial_games"] == 0
    for name in ("Target", "attack", "main.attack", "hero"):
        assert report(*run, "--only", name)["findings"][0]["statistic"] == "strength.main.attack.Target.hero"
    assert "did you mean `Target`" in call(*run, "--only", "Targets", status=2).stderr


def test_only_the_members_that_are_asked_about_are_shown():
    text = call("balance", PLANTED, "--games", 600, *GREEDY, "--only", "anvil,rug").stdout
    assert "`anvil` is surely a dud" in text and "\nrug " in text and "idol" not in text
    assert "Nothing is surely too strong. Against the median of its like, `rug` is at" in text


def test_a_card_can_be_asked_about_by_a_name_with_a_comma(tmp_path):
    (tmp_path / "cards.csv").write_text('Name,points\n"Ada, the Wise",2\nHut,1\nRug,1\n')
    rules = """game "Hall" for 2 players
kind Card from "cards.csv"
each Player has points: count
rank p by p.points
phase main:
    repeat 3:
        for me in Player:
            ask me:
                action take(card: Card): me.points += card.points
"""
    text = call("balance", write(tmp_path, rules), "--games", 100, *GREEDY, "--only", "Ada, the Wise").stdout
    assert "\nada_the_wise " in text and "\nhut " not in text


def test_no_effect_is_said_to_pass_a_hundred_points(tmp_path):
    run = ("balance", PLANTED, "--games", 20, *GREEDY)
    effects = [each for name, each in report(*run)["statistics"].items() if "strength." in name]
    assert max(abs(bound) for each in effects for bound in each.values()) == 1
    text = call(*run, "--csv", tmp_path / "cards.csv").stdout
    assert max(map(float, re.findall(r"[-+](\d+\.\d)", text))) == 100
    rows = csv.DictReader((tmp_path / "cards.csv").read_text("utf-8-sig").splitlines())
    assert max(abs(float(row[end] or 0)) for row in rows for end in ("low", "high")) == 100


def test_an_action_that_is_asked_about_is_not_blamed_for_what_it_brings(tmp_path):
    rules = Path(PLANTED).read_text().replace("    repeat:\n", "    repeat 1:\n").replace("random(1..6)", "9")
    data = report("balance", write(tmp_path, rules), "--games", 400, *GREEDY, "--only", "turn.buy")
    assert data["statistics"]["offer_strength.turn.buy"]["low"] > 0.3
    assert {each["statistic"].rpartition(".")[0] for each in data["findings"]} == {"strength.turn.buy.Card"}


def test_copies_and_pieces_count_as_their_card(tmp_path):
    rules = """game "Tavern" for 2 players
kind Card:
    | name  | might | copies |
    | page  | 1     | 2      |
    | groom | 1     | 2      |
    | cook  | 1     | 1      |
    | giant | 9     | 2      |
kind Unit: up to 1 of each card in Card
state tavern: set of Unit
each Player has
    army: set of Unit
    luck: count
rank p by p.luck + sum(u.might for u in p.army)
phase main:
    for card in Card: tavern += make(Unit, card)
    repeat 2:
        for me in Player:
            ask me:
                action hire(unit in tavern):
                    tavern -= unit
                    me.army += unit
            me.luck += random(1..9)
"""
    data = report("balance", write(tmp_path, rules), "--games", 400, *GREEDY)
    names = [name.rpartition(".")[2] for name in data["statistics"] if name.startswith("strength.")]
    assert names == ["page", "groom", "cook", "giant"]
    assert data["findings"][0]["statistic"] == "strength.main.hire.Unit.giant"


def test_what_cannot_be_judged_is_said(tmp_path):
    rules = """game "Auction" for 2 players
kind Lot: every (worth: 1..3)
each Player has lots: bag of Lot
state lot: Lot?
rank p by sum(each.worth for each in p.lots)
phase main:
    repeat 3:
        lot = random(Lot)
        let winner = p1
        ask p2:
            action outbid: winner = p2
            action pass
        award(winner)
effect award(winner: Player): winner.lots += lot
"""
    summary = report("balance", write(tmp_path, rules), "--games", 80, *GREEDY)["summary"]
    assert "Not judged (no move names it or its slot, and no draw goes straight to one player): any `Lot`." in summary


def test_decks_get_a_table_of_matchups(tmp_path):
    rules = """game "Decks" for 2 players
kind Deck: rock, scissors, paper
each Player has
    deck: Deck?
    points: count
rank p by p.points
phase main:
    for me in Player:
        ask me:
            action pick(deck: Deck): me.deck = deck
    for me in Player:
        me.points += random(1..6)
        if me.deck.next == me.next.deck: me.points += 2
"""
    run = ("balance", write(tmp_path, rules), "--games", 1200, *GREEDY)
    data = report(*run, "--confirm-with", "mcts:5")
    table = {(each["member"], each["against"]): each for each in data["matchups"]["Deck"]}
    assert {pair for pair, each in table.items() if each["sure"]} == {
        ("rock", "scissors"),
        ("scissors", "paper"),
        ("paper", "rock"),
    }
    assert table["paper", "rock"]["low"] < 28 / 36 < table["paper", "rock"]["high"] and data["findings"] == []
    assert "Matchups of Deck" in call(*run).stdout


def test_a_fair_card_is_not_blamed_for_the_rest_of_its_deck(tmp_path):
    rules = """game "Decks" for 2 players
kind Card: every (n: 1..7)
each Player has points: count
each Player has cards: bag of Card
rank p by p.points + 9 * p.cards[card_1]
phase main:
    for me in Player:
        me.points += random(1..12)
        repeat 2: me.cards += random({card for card in Card if (card.n <= 3) == (me == p1)})
"""
    data = report("balance", write(tmp_path, rules), "--games", 1500, "--bots", "random", "--seed", 1)
    assert data["statistics"]["offer_strength.drawn.Card.card_2"]["high"] < -0.1
    assert [each["statistic"] for each in data["findings"]] == ["strength.drawn.Card.card_1"]


def test_a_drawn_card_that_nobody_can_pay_for_or_wants_is_named(tmp_path):
    rules = """game "Hands" for 2 players
kind Card:
    | name  | cost | points |
    | cup   | 1    | 1      |
    | plate | 1    | 1      |
    | folly | 50   | 9      |
    | curse | 0    | -1     |
each Player has
    hand: bag of Card
    coins: count = 2
    points: int
rank p by p.points
phase main:
    repeat 4:
        for me in Player:
            me.hand += random(Card)
            me.points += random(1..20)
            ask me:
                action play(card in me.hand):
                    pay card.cost from me.coins
                    me.hand -= card
                    me.points += card.points
                action wait
"""
    data = report("balance", write(tmp_path, rules), "--games", 1600, *GREEDY)
    assert [(each["statistic"], each["verdict"]) for each in data["findings"]] == [("strength.drawn.Card.folly", "dud")]
    assert any("a player can hardly ever afford to play it" in text for text in data["summary"])
    assert data["never_chosen"] == ["main.play.Card.curse"]


def test_the_csv_stands_beside_the_sheet(tmp_path):
    sheet = [
        "Card name,Points,Qty",
        "Zèbre,1,1",
        ",,",
        '"Ant, red",1,3',
        "Old one,1,0",
        "+1 Pearl,5,1",
        "Bead,1,1",
        "Total,9,6",
    ]
    (tmp_path / "cards.csv").write_text("\n".join(sheet), encoding="utf-8")
    rules = re.sub(r"kind Card:\n( .*\n)+", 'kind Card from "cards.csv":\n    name = "Card name"\n', HIDDEN_HANDS)
    rules = rules.replace('name"\n', 'name"\n    skip rows "Total"\n')
    rules += "extend Card:\n    | name | points |\n    | coral | 1 |\n"
    run = ("balance", write(tmp_path, rules), "--games", 400, *GREEDY, "--csv")
    call(*run, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == (text := call(*run).stdout)
    assert [row[:2] for row in csv.reader(text.splitlines())] == [
        ["Card name", "verdict"],
        ["Zèbre", ""],
        ["", ""],
        ["Ant, red", ""],
        ["Old one", "not judged: no copies"],
        ["'+1 Pearl", "too strong"],
        ["Bead", ""],
        ["", ""],
        ["coral", ""],
    ]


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


def test_hidden_hands_and_a_second_bot():
    run = ("balance", GAMES / "hands.rules", "--games", 600, *GREEDY, "--confirm-with", "mcts:10")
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
    assert data["summary"][0].startswith("The bots do not agree that `key` is too strong")
    assert not data["findings"][0]["sure"]


def test_a_dud_that_is_seldom_affordable_is_a_dud(tmp_path):
    """It can be paid for only in the last turn, when coins are of no use, so its effect is like any other's."""
    rules = """game "Folly" for 2 players
kind Card:
    | name  | cost | points |
    | cup   | 1    | 1      |
    | plate | 1    | 1      |
    | bowl  | 1    | 1      |
    | folly | 50   | 0      |
state shelf[1..4]: Card?
each Player has
    coins: count = 3
    points: count
rank p by p.points
phase main:
    for card in Card: shelf[card.index] = card
    for turn in 1..4:
        for me in Player:
            let luck = random(1..40)
            me.points += luck // 8
            if turn == 4 and luck == 1: me.coins += 50
            ask me:
                action buy(slot: 1..4):
                    require me.coins >= shelf[slot].cost
                    me.coins -= shelf[slot].cost
                    me.points += shelf[slot].points
                action wait
"""
    data = report("balance", write(tmp_path, rules), "--games", 1500, *GREEDY)
    assert [(each["statistic"], each["verdict"]) for each in data["findings"]] == [
        ("strength.main.buy.Card.folly", "dud")
    ]
    assert data["summary"][0].startswith("`folly` is surely a dud: a player can afford it in only 2.")


def test_what_is_never_affordable_or_never_chosen_is_named():
    data = report("balance", PLANTED, "--set", "clock.cost=99", "--games", 100, *GREEDY)
    assert data["never_affordable"] == ["turn.buy.Card.clock"]
    assert "`clock` is a dud, as it is never affordable, or too seldom to be tried." in data["summary"]
    assert "turn.take.Prize.copper" in report("balance", PRIZES, "--games", 400, *GREEDY)["never_chosen"]


@pytest.mark.parametrize(("threshold", "status"), [("strength.turn.buy.* > 20%", 1), ("strength.turn.buy.* > 60%", 0)])
def test_a_threshold_on_strength(threshold, status):
    [verdict] = report("balance", PLANTED, "--games", 500, *GREEDY, "--fail-if", threshold, status=status)["thresholds"]
    assert [each["statistic"] for each in verdict["breaches"]] == ["strength.turn.buy.Card.idol"] * status


def test_what_is_not_judged_for_want_of_games_is_not_said_never_to_come():
    assert set(report("balance", PLANTED, "--games", 1, *GREEDY, "--only", "idol,candle")["not_judged"].values()) == {
        "too seldom a choice"
    }
    data = report("balance", PLANTED, "--games", 60, *GREEDY, "--max-decisions", 2)
    assert set(data["not_judged"].values()) == {"no game finished"} and data["trial_games"] == 0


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
    run = ("balance", write(tmp_path, rules), "--games", 900, *GREEDY)
    assert {name.split(".")[2] for name in report(*run)["statistics"] if name.startswith("strength.")} == {"buy"}
    # A threshold is a request for what it names.
    data = report(*run, "--fail-if", "strength.main.play.* > 10%", status=1)
    assert [each["statistic"] for each in data["thresholds"][0]["breaches"]] == ["strength.main.play.Card.pearl"]


def test_rules_that_always_fail_get_no_strengths(tmp_path):
    (path := tmp_path / "shelf.rules").write_text(
        'game "Shelf" for 2 players\nstate shelf: 0..5\nphase main:\n    ask p1:\n'
        "        action buy(n: 1..9): shelf = n\n"
    )
    data = report("balance", path, "--bots", "greedy", "--games", 100, "--seed", 1, status=1)
    assert data["summary"][1:] == ["No game finished, so there is nothing to measure."]
    assert not any(name.startswith("strength.") for name in data["statistics"] if data["statistics"][name]["value"])
