"""Verdicts hold for sides of any size, for the bots that agree, and whatever the unfinished games would have been."""

import pytest
from attrs import evolve

from lab.helpers import GAMES, PRIZES, call, plan_of, report, version_of
from rulewright.lab.batches import Batch, play_batch
from rulewright.lab.comparison import differences
from rulewright.lab.statistics import Results

RANDOM = ("--bots", "random", "--seed", 1)
COIN = GAMES / "few_finished.rules"


def test_wins_by_faction():
    data = report("simulate", GAMES / "factions.rules", "--games", 4000, *RANDOM)
    # With two coins more, an elf is ahead or level after 30 of the 36 rolls; the others after 10, or 21 of them.
    for side, exact in (("elf", 30 / 36), ("orc", 31 / 72), ("imp", 31 / 72)):
        assert data["statistics"][f"wins.side.{side}"]["low"] < exact < data["statistics"][f"wins.side.{side}"]["high"]
    assert any(text.startswith("Players' chances differ by `side`") for text in data["summary"])
    # An elf is ahead after 26 of the 36 rolls, and level after 4.
    matchups = {(each["member"], each["against"]): each for each in data["matchups"]["side"]}
    for pair, exact in ((("elf", "orc"), 28 / 36), (("imp", "elf"), 8 / 36), (("orc", "imp"), 1 / 2)):
        assert matchups[pair]["low"] < exact < matchups[pair]["high"]


def test_sides_of_different_sizes_that_win_equally_often_are_even():
    summary = report("simulate", GAMES / "one_against_three.rules", "--games", 4000, *RANDOM)["summary"]
    assert summary[0] == "The partners are p2, p3 and p4."
    assert summary[1].startswith("No seat is surely ahead or behind: each is among the winners in ")


def test_unfinished_games_could_overturn_a_verdict():
    run = ("--max-decisions", 50, "--games", 1000, *RANDOM, "--set", "stall=100")
    assert any(
        "no verdict on the seats" in text for text in report("simulate", COIN, *run, "--set", "edge=2")["summary"]
    )
    data = report("compare", COIN, *run, "--set", "edge=2,20")
    assert [each["statistic"] for each in data["differences"] if each["significant"]] == ["unfinished"]


def test_the_most_striking_rows_come_first():
    text = call("simulate", GAMES / "striking_first.rules", "--games", 1000, *RANDOM, "--all").stdout
    assert text[text.index("main.take card_") :].startswith("main.take card_9 ")


@pytest.fixture
def few_blocks(monkeypatch):
    monkeypatch.setattr("rulewright.lab.plan._BLOCKS", 20)


def paired(versions, seed, games=320):
    plans = [evolve(plan_of(each, games, seed, sample=0), paired=True) for each in versions]
    return differences([Results(plan, play_batch([plan], Batch(0, range(1, games + 1))).tally) for plan in plans])


def test_paired_intervals_hold_the_true_change_and_are_narrower(few_blocks):
    versions = [version_of(str(COIN), edge=edge) for edge in (50, 55)]
    seats = [next(each for each in paired(versions, seed) if each.statistic.name == "seat.p1") for seed in range(30)]
    assert sum(not each.alone.low < 0.05 < each.alone.high for each in seats) <= 4
    assert all(each.alone.high - each.alone.low < 0.8 * (each.before.high - each.before.low) for each in seats)


def test_the_same_game_with_other_dice_differs_at_no_more_than_the_stated_rate(tmp_path, few_blocks):
    # A roll that decides nothing spoils the pairing, and changes no statistic.
    text = (GAMES / "prizes.rules").read_text().replace("phase main:", "phase main:\n    let idle = random(1..6)")
    (tmp_path / "other.rules").write_text(text)
    versions = [version_of(PRIZES), version_of(str(tmp_path / "other.rules"))]
    found = [paired(versions, seed) for seed in range(30)]
    assert sum(any(each.sure for each in one) for one in found) <= 2
    assert sum(any(each.alone.excludes(0) for each in one) for one in found) > 3


@pytest.mark.parametrize(("second", "words"), [("mcts:10", "Both bots agree."), ("random", "The bots do not agree on")])
def test_a_change_is_sure_only_if_the_bots_agree(second, words, tmp_path):
    (tmp_path / "bonus.rules").write_text("""game "Bonus" for 2 players
option bonus: 0..9 = 0
each Player has points: count
rank p by p.points
phase main:
    for p in Player: p.points += random(11..16)
    ask p1:
        action gain: p1.points += bonus
        action lose: p1.points -= bonus
""")
    run = ("--set", "bonus=0,3", "--games", 200, "--seed", 1)
    data = report("compare", tmp_path / "bonus.rules", *run, "--bots", "greedy", "--confirm-with", second)
    [seat] = [each for each in data["differences"] if each["statistic"] == "seat.p1"]
    assert (seat["sure"], seat["disputed"]) == (second != "random", second == "random")
    assert any(words in text and "share of wins" in text for text in data["summary"])
    # The tables are the first bot's, and random play shows no change.
    text = call("compare", tmp_path / "bonus.rules", *run, "--bots", second, "--confirm-with", "greedy").stdout
    assert ("another bot that shows the change" in text) == (second == "random")


def test_bots_are_said_to_agree_only_on_the_seats_that_both_show(tmp_path):
    (tmp_path / "seats.rules").write_text("""game "Seats" for 3 players
option luck: 0..1 = 0
each Player has points: count
rank p by p.points
phase main:
    p3.points = luck
    ask p1:
        action work: p1.points = 9
        action idle(n: 1..9): p2.points = 9
""")
    run = ("--set", "luck=0,1", "--games", 200, "--bots", "greedy", "--confirm-with", "random", "--seed", 1)
    summary = report("compare", tmp_path / "seats.rules", *run)["summary"]
    agreed = [text for text in summary if text.startswith("In ")]
    assert len(agreed) == 2 and all("p3 (0.0%) wins less" in text and "p1" not in text for text in agreed)
    assert sum("do not agree on all the seats" in text for text in summary) == 2


def test_a_bot_does_not_confirm_itself():
    run = ("--set", "target=10,30", "--games", 40, "--bots", "random", "--confirm-with", "random", "--seed", 1)
    summary = " ".join(report("compare", "pig", *run)["summary"])
    assert "decisions" in summary and "agree" not in summary


def test_advice_never_names_the_setting_in_use():
    text = " ".join(call("simulate", PRIZES, "--games", 9, "--bots", "random").stdout.split())
    assert "add --bots greedy or --bots auto" in text
    assert "add --bots" not in call("simulate", PRIZES, "--games", 9, "--bots", "greedy").stdout


@pytest.mark.parametrize("flag", ["--csv", "--html"])
def test_a_report_that_cannot_be_written_leaves_the_last_one(flag, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    version_of(PRIZES)
    (tmp_path / "report").write_text("the last good one")
    monkeypatch.setattr("os.fsync", full)
    assert "No space left" in call("simulate", PRIZES, "--games", 9, flag, tmp_path / "report", status=1).stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["the last good one"]
