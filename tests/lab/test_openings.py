"""A game without luck gets varied openings, and its report says so."""

import pytest

import rulewright
from lab.helpers import call, report
from rulewright.graph.traits import has_luck
from support import game_of

CLIMB = """game "Climb" for 2 players
option rounds: 1..20 = 10
option windy: bool = false
each Player has points: count
rank p by p.points
phase main:
    repeat rounds:
        for me in Player:
            ask me:
                action look
            ask me:
                action climb(n: 1..4): me.points += n
            if windy: me.points += random(0..0)
"""
RUN = ("--bots", "greedy", "--games", 40, "--seed", 1)


@pytest.fixture
def climb(tmp_path):
    (path := tmp_path / "climb.rules").write_text(CLIMB)
    return path


def scores(data):
    return data["histograms"]["score"]["lowest"], data["histograms"]["score"]["highest"]


def test_each_seat_makes_two_choices_at_random_and_the_rest_are_its_own(climb):
    data = report("simulate", climb, *RUN)
    assert (data["opening"], scores(data)) == (2, (34, 40))
    assert "each bot made its first 2 choices at random" in " ".join(call("simulate", climb, *RUN).stdout.split())


@pytest.mark.parametrize(
    "words", [("--opening", 0), ("--set", "windy=true"), ("--set", "rounds=1")], ids=["asked", "luck", "short"]
)
def test_otherwise_they_choose_from_the_start(climb, words):
    data = report("simulate", climb, *RUN, *words)
    assert data["opening"] == 0 and len(set(scores(data))) == 1 and "opening" not in " ".join(data["summary"])


def test_a_lineup_with_random_has_none(climb):
    assert report("simulate", climb, "--bots", "greedy,random", "--games", 4)["opening"] == 0


def test_all_versions_get_the_same(climb):
    data = report("compare", climb, "--set", "windy=false,true", *RUN)
    assert [scores(each) for each in data["versions"]] == [(34, 40)] * 2


def test_a_saved_game_has_its_opening(climb, tmp_path):
    for number in range(1, 5):
        call("simulate", climb, "--bots", "greedy", "--seed", 1, "--save", number, tmp_path / f"{number}.json")
    games = [rulewright.resume(tmp_path / f"{number}.json").steps for number in range(1, 5)]
    assert len({tuple(each[:8]) for each in games}) > 1 and {step for each in games for step in each[9::2]} == {
        "climb 4"
    }


def test_nobody_resigns_at_random(climb):
    climb.write_text(CLIMB.replace("action look", "action look\n                action resign: win me.next"))
    assert report("simulate", climb, *RUN, "--opening", 3)["mean_decisions"] == 40


def test_chance_that_an_option_turns_off_is_no_luck():
    assert not has_luck(game_of(CLIMB).graph) and has_luck(game_of(CLIMB, "set windy = true").graph)
