import shlex

import pytest

import rulewright
from lab.helpers import GAMES, call, report
from rulewright.bots.learning import training

RACE = """game "Race" for 2 players
option handicap: 0..20 = 0
option laps: 1..30 = 2
option paint: 0..9 = 4
each Player has points: count
rank p by p.points
phase main:
    p1.points += 7
    p2.points += handicap
    for p in Player: p.points += random(1..12)
    repeat laps:
        for me in Player:
            ask me:
                action run
                action walk
"""
QUICK = ("--bots", "random", "--seed", 1, "--games", 1500)


@pytest.fixture
def race(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "race.rules").write_text(RACE)
    return tmp_path


@pytest.mark.parametrize(
    ("seed", "goal"),
    [(1, None), (2, "idol = even"), (3, "strength.turn.buy.Card.idol = even"), (4, "strength.turn.buy.* = even")],
)
def test_the_idol_is_priced_alike_however_that_is_asked(seed, goal):
    """The anvil is a dud at any price of the idol, so it must have no say."""
    run = ("--vary", "idol.cost=3,7,8,12", *["--goal", goal] * bool(goal), "--bots", "greedy", "--games", 250)
    data = report("tune", GAMES / "planted.rules", *run, "--seed", seed)
    assert data["changes"]["idol.cost"] in "78"
    [(name, before)] = data["goals"][0]["before"].items()
    assert name == "lead.turn.buy.Card.idol" and before["low"] > 0.2 > abs(data["goals"][0]["after"][name]["value"])


def test_a_card_that_is_drawn_is_tuned_by_a_bot_that_carries_on_what_it_has_learned(race, monkeypatch):
    starts, train = [], training.train

    def noting(simulator, seconds, seed=0, notify=None, base=None):
        starts.append((base, made := train(simulator, seconds, seed, notify, base)))
        return made

    monkeypatch.setattr(training, "train", noting)
    data = report("tune", GAMES / "hands.rules", "--vary", "pearl.points=1,3", "--bots", "learned", "--games", 150)
    assert data["changes"] == {"pearl.points": "1"}
    (_, three), (start, _) = starts[-2:]
    assert start is three


def test_what_no_player_gets_cannot_be_made_ordinary(race):
    (race / "race.rules").write_text(RACE + "kind Lap:\n    | name | metres |\n    | long | 9 |\n    | short | 1 |\n")
    assert "comes to no player" in call("tune", "race", "--vary", "long.metres=1..3", *QUICK, status=2).stderr


def test_two_goals_are_met_and_an_idle_number_is_left_alone(race):
    knobs = ("--vary", "handicap=0..20", "--vary", "laps=1..30", "--vary", "paint=0..9")
    goals = ("--goal", "seat = even", "--goal", "decisions = 14")
    (race / "out").mkdir()
    data = report("tune", "race", *knobs, *goals, *QUICK, "-o", "out/tuned.rules")
    assert data["changes"] == {"handicap": "7", "laps": "7"}
    assert [each["outcome"] for each in data["goals"]] == ["met", "met"] and data["tried"] < 60
    options = {each.name: each.value for each in rulewright.load("out/tuned.rules").graph.options}
    assert options == {"handicap": 7, "laps": 7, "paint": 4}


def test_a_goal_out_of_reach_is_called_so(race):
    data = report("tune", "race", "--vary", "handicap=0..2", "--goal", "seat = even", *QUICK)
    assert (data["changes"], data["goals"][0]["outcome"]) == ({"handicap": "2"}, "missed")
    assert "`seat = even` is out of reach of `handicap`" in data["summary"][2]


def test_a_goal_that_is_met_changes_nothing(race):
    data = report("tune", "race", "--vary", "paint=3..5", "--goal", "decisions = 4", *QUICK)
    assert data["summary"][1] == "Change nothing: the game meets its goals as it is."


def test_no_file_is_replaced_unasked(race):
    run = ("tune", "race", "--vary", "laps=2,3", "--goal", "decisions = 6", *QUICK, "-o")
    (race / "mine.rules").write_text("mine")
    assert "--force" in call(*run, "mine.rules", status=2).stderr and (race / "mine.rules").read_text() == "mine"
    call(*run, "race.rules", "--force", status=2)
    call(*run, "mine.rules", "--force")
    assert (race / "race.rules").read_text() == RACE and "set laps = 3  # was 2" in (race / "mine.rules").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--vary lap=1..3 --goal 'seat = even'", "`laps`"),
        ("--vary laps=3..1 --goal 'seat = even'", "no value or range"),
        ("--vary laps=1..3", "add a --goal"),
        ("--vary laps=3 --goal 'seat = even'", "only one value"),
        ("--vary laps=40..50 --goal 'seat = even'", "50"),
        ("--vary laps=1..3 --goal 'seat > 50%'", "is not a goal"),
        ("--vary laps=1..3 --goal 'decision = 9'", "`decisions`"),
        ("--vary laps=1..3 --goal 'decisions = even'", "cannot be even"),
        ("--vary laps=1..3 --goal 'draws = 30'", "is a share"),
    ],
)
def test_a_wrong_search_is_explained(arguments, words, race):
    assert words in call("tune", "race", *shlex.split(arguments), *QUICK, status=2).stderr


def test_ctrl_c_before_any_game_writes_nothing(race, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("rulewright.cli.experiment._play", interrupt)
    call("tune", "race", "--vary", "laps=1..3", "--goal", "decisions = 6", *QUICK, "-o", "tuned.rules", status=130)
    assert not (race / "tuned.rules").exists()


LEAVE = """game "Take it or leave it" for 2 players
kind Card:
    | name  | cost | points | copies |
    | ash   | 2    | 2      | 4      |
    | birch | 3    | 3      | 4      |
    | elm   | 4    | 4      | 4      |
    | idol  | 3    | 9      | 2      |
each Player has
    coins: count = 3
    points: count
rank p by p.points
phase main:
    repeat 6:
        for me in Player:
            me.coins += random(1..3)
            let wares: set of Card = {}
            wares += random(Card)
            ask me:
                action take(card in wares):
                    pay card.cost from me.coins
                    me.points += card.points
                action leave
"""


def test_a_card_that_is_good_whenever_it_can_be_paid_for_is_still_priced(tmp_path):
    (game := tmp_path / "leave.rules").write_text(LEAVE)
    run = ("tune", game, "--bots", "greedy", "--games", 200, "--seed", 1)
    data = report(*run, "--vary", "idol.cost=1..14")
    assert 6 <= int(data["changes"]["idol.cost"]) <= 9 and "`balance` may still name it" in data["summary"][1]
    assert "may still name it" not in report(*run, "--vary", "idol.points=3,9")["summary"][1]
    assert "could not be confirmed" in call(*run, "--vary", "idol.points=3,9", "--max-decisions", 9).stdout
    assert "vary them all, as `idol.cost`" in call(*run, "--vary", "idol_2.cost=1..14", status=2).stderr
