"""Every report says how good its bots were, and no verdict rests on play that is not competent."""

import pytest

from lab.helpers import AT_RANDOM, GAMES, call, report
from rulewright.lab.tournament import Rounds

PLANTED = GAMES / "planted.rules"
GREEDY = ("--bots", "greedy", "--seed", 1)
# The points are counted only at the end, so looking one move ahead tells nothing.
BLIND = """game "Blind" for 2 players
option bonus: 0..9 = 0
kind Card: every (worth: 1..4)
each Player has
    cards: bag of Card
    points: count
rank p by p.points
phase main:
    repeat 3:
        for me in Player:
            ask me:
                action take(card: Card): me.cards += card
    ask p1:
        action reveal
    ask p2:
        action agree
    p1.points += bonus
    for p in Player: p.points += sum(card.worth for card in p.cards)
    for p in Player: p.points += random(1..3)
"""
# A mill would pay best, but it costs now. To work is still better than to rest.
SHORT_SIGHTED = """game "Mills" for 2 players
kind Card: every (grain: 1..3)
each Player has
    coins: count = 3
    mills: bag of Card
rank p by p.coins
phase main:
    repeat 4:
        for me in Player:
            me.coins += random(0..1)
            ask me:
                action work: me.coins += 2
                action build(card: Card): me.mills += card
                action rest
    ask p1:
        action harvest
    ask p2:
        action agree
    for p in Player:
        if count(p.mills) == 4: p.coins += sum(card.grain for card in p.mills)
"""


@pytest.mark.parametrize(
    "words", ["simulate", "compare --set idol.cost=3,8", "balance", "tune --vary idol.cost=3,8"], ids=lambda w: w[:4]
)
def test_every_report_tells_how_good_its_bots_are(words):
    command, *options = words.split()
    data = report(command, PLANTED, *options, "--games", 100, *GREEDY)
    [bot] = data["competence"]["bots"]
    against_random, against_more = bot["results"]
    assert data["competence"]["shown"] and against_random["opponent"] == "random" and against_random["share"] > 0.7
    assert against_more["opponent"].startswith("mcts:") and against_more["games"] > 0
    assert f"`greedy` wins {against_random['share']:.0%} of {against_random['games']} games" in data["summary"][-1]
    assert f"against `{against_more['opponent']}`" in data["summary"][-1]


@pytest.mark.parametrize("bot", ["greedy", "random"])
@pytest.mark.parametrize("words", ["balance", "compare --set bonus=0,5"])
def test_nothing_is_sure_with_bots_that_are_no_better_than_random(words, bot, tmp_path):
    (game := tmp_path / "blind.rules").write_text(BLIND)
    command, *options = words.split()
    run = (game, *options, "--games", 400, "--bots", bot, "--seed", 1)
    data = report(command, *run)
    doubt = "Nothing below is sure of skilled play: `greedy` did not prove better than `random`."
    assert data["summary"][0] == (AT_RANDOM if bot == "random" else doubt)
    found = data.get("findings") or [each for each in data["differences"] if each["significant"]]
    assert found and not any(each["sure"] for each in found)
    text = call(command, *run).stdout
    assert "?" in text and "*" not in text and " is surely too" not in text and "surely differ" not in text


def test_nothing_is_sure_with_bots_that_leave_most_of_the_game_unused(tmp_path):
    (game := tmp_path / "mills.rules").write_text(SHORT_SIGHTED)
    data = report("balance", game, "--games", 200, *GREEDY)
    assert data["competence"]["bots"][0]["results"][0]["share"] > 0.7 and not data["competence"]["shown"]
    assert data["summary"][0].endswith("as they hardly ever take `main.build` or `main.rest`.")


@pytest.mark.parametrize(
    "words", ["simulate", "compare --set edge=1,2", "balance", "tune --vary edge=1,2 --goal draws=50%"]
)
def test_a_cooperative_game_leads_with_how_often_it_is_won(words, tmp_path):
    (game := tmp_path / "together.rules").write_text(
        'game "Together" for 2 players\noption edge: 1..3 = 1\nphase main:\n    let luck = random(1..4)\n'
        "    ask p1:\n        action try: win Player if luck <= 2 + edge else nobody\n        action quit: win nobody\n"
    )
    command, *options = words.split()
    lead = report(command, game, *options, "--games", 200, *GREEDY)["summary"][0]
    assert lead.startswith("The players all win together in ")


def test_ctrl_c_while_the_bots_are_measured_keeps_the_report(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Rounds, "play", interrupt)
    data = report("simulate", PLANTED, "--games", 30, *GREEDY, status=130)
    assert data["games"] == 30 and not data["competence"]["shown"]
    assert "Nothing below is sure of skilled play: `greedy` could not be tried against `random`." in data["summary"]


def test_long_tables_are_cut(tmp_path):
    cards = "".join(f"Card c{at}: played: me.points += {at}\n" for at in range(40))
    names = ", ".join(f"c{at}" for at in range(40))
    (game := tmp_path / "many.rules").write_text(
        f'game "Many" for 2 players\nkind Card: {names}\neffect Card.played(me: Player)\n'
        f"{cards}each Player has points: count\nrank p by p.points\nphase main:\n    for me in Player:\n"
        "        let card = random(Card)\n        card.played(me)\n"
    )
    run = ("simulate", game, "--games", 300, "--seed", 1, "--engine", "interpreter")
    brief, whole = (call(*run, *more).stdout for more in ((), ("--all",)))
    assert brief.count(".played") == 16 and "--all shows 24 more rows." in brief and whole.count(".played") == 40
