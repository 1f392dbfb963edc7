import csv
import shlex
import shutil

import pytest

from lab.helpers import FAULTY, PRIZES, call, report, results_of, validator, version_of
from rulewright.lab import intervals
from rulewright.lab.comparison import differences
from rulewright.lab.reports.findings import uneven_seats

QUICK = ("--bots", "random", "--seed", 1, "--sample", 100)


def significant(data):
    assert not any(each["sure"] for each in data["differences"])  # The bots are random.
    return {each["statistic"]: each for each in data["differences"] if each["significant"]}


def test_fair_seats_are_called_uneven_at_about_the_stated_rate():
    runs = [results_of(version_of(PRIZES, 3), 2000, seed=seed, sample=0) for seed in range(600)]
    assert 0.02 < sum(bool(uneven_seats(each)) for each in runs) / len(runs) < 0.07


def test_a_game_compared_with_itself_differs_at_no_more_than_the_stated_rate():
    version, trials = version_of(PRIZES, 3), 200
    runs = [results_of(version, 500, seed=seed, sample=40) for seed in range(2 * trials)]
    found = [differences(pair) for pair in zip(runs[::2], runs[1::2], strict=True)]
    assert sum(any(each.sure for each in one) for one in found) <= 0.05 * trials
    # The same games would raise many alarms without the correction, so the test can fail.
    uncorrected = [[is_sure_alone(each) for each in one] for one in found]
    assert sum(map(any, uncorrected)) > 0.15 * trials


def is_sure_alone(difference):
    return intervals.difference(difference.before, difference.after).excludes(0)


def test_a_planted_advantage_is_found_with_its_size():
    data = report("compare", PRIZES, "--set", "head_start=0,1", "--games", 2000, *QUICK)
    found = significant(data)
    # With a point in hand, p1 wins 98 of the 144 pairs of turns outright and ties 15.
    assert found["seat.p1"]["low"] < 105.5 / 144 - 1 / 2 < found["seat.p1"]["high"]
    assert found["points.main"]["change"] == 0.5
    assert not {"decisions", "taken.turn.gamble", "measure.chosen.gold"} & set(found)
    assert data["summary"][1].startswith("head_start=1 differs from head_start=0 in ")
    assert " share of wins " in data["summary"][2]
    assert any(text.startswith("No change could be told in the number of decisions") for text in data["summary"])


def test_a_self_comparison_plays_the_same_games_and_says_what_it_could_have_missed():
    data = report("compare", PRIZES, PRIZES, "--games", 1000, *QUICK)
    first, second = data["versions"]
    assert first["seats"] == second["seats"] and not significant(data)
    assert data["summary"][1].startswith("These games cannot tell Prizes #2 from Prizes #1")
    assert "could have been missed" in data["summary"][2]
    alone = report("simulate", PRIZES, "--games", 1000, *QUICK, "--seed", second["seed"])
    assert alone["statistics"] == second["statistics"]


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        ("--set gold.points=2,3,4", ["gold.points=2", "gold.points=3", "gold.points=4"]),
        ("--set gold.points=2 --set head_start=0,1", ["head_start=0", "head_start=1"]),
        ("--set head_start=2", ["Prizes", "Prizes with head_start=2"]),
        ("--with rests", ["Prizes", "Prizes (Rests)"]),
        ("rests", ["Prizes", "Prizes (Rests)"]),
        ("copy", ["prizes", "copy"]),
    ],
)
def test_versions_come_from_games_variants_and_values(arguments, labels, variants):
    data = report("compare", "prizes", *shlex.split(arguments), "--games", 10, "--engine", "interpreter", *QUICK)
    assert [version["game"] for version in data["versions"]] == labels


@pytest.fixture
def variants(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("prizes", "copy"):
        shutil.copy(PRIZES, f"{name}.rules")
    rests = 'variant "Rests" of "prizes"\naction rest beside turn.gamble: me.points += 2\n'
    (tmp_path / "rests.rules").write_text(rests)


def test_an_action_that_one_version_lacks_is_compared_with_none_of_it(variants):
    found = significant(report("compare", "prizes", "rests", "--games", 100, "--engine", "interpreter", *QUICK))
    assert found["taken.turn.rest"]["before"] == 0
    assert found["taken.turn.rest"]["low"] < 2 / 4 < found["taken.turn.rest"]["high"]


def test_unlike_games_share_a_table_a_page_and_a_spreadsheet(tmp_path):
    outputs = ("--csv", tmp_path / "rows.csv", "--html", tmp_path / "page.html")
    text = call("compare", PRIZES, FAULTY, "--games", 100, "--max-decisions", 9, *QUICK, *outputs, status=1).stdout
    assert "The share of games in which the rules fail rises from 0.0% to " in text
    assert f"To save it: rulewright simulate {FAULTY} --save " in text
    rows = list(csv.DictReader((tmp_path / "rows.csv").open()))
    for label in ("Prizes", "Faulty"):
        own = [row for row in rows if row["version"] == label]
        assert [int(row["game"]) for row in own] == list(range(1, 101))
        assert {bool(row["measure.total"]) for row in own} == {label == "Prizes"}


@pytest.mark.parametrize(
    ("threshold", "status"), [("change in seat > 10%", 1), ("change in seat > 30%", 0), ("seat > 60%", 1)]
)
def test_a_threshold_on_a_change_or_on_any_version(threshold, status):
    run = ("compare", PRIZES, "--set", "head_start=0,1", "--games", 2000, *QUICK, "--fail-if", threshold)
    [verdict] = report(*run, status=status)["thresholds"]
    assert {breach["version"] for breach in verdict["breaches"]} == ({1} if status else set())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "nothing to compare"),
        ("--set head_start=1,,2", "empty"),
        ("--set head_start=1,99", "99"),
        ("--set head_start=1,2,3,4,5,6 --set gold.points=1,2,3,4,5,6", "36 versions"),
    ],
)
def test_a_wrong_comparison_is_explained(arguments, words):
    assert words in call("compare", PRIZES, *shlex.split(arguments), status=2).stderr


def compared(folder, ending, values, status=0):
    path = folder / "small.rules"
    path.write_text(f'game "Small" for 2 players\noption need: 0..7 = 1\nphase main:\n    {ending}\n')
    return report("compare", path, "--set", f"need={values}", "--games", 60, *QUICK, status=status)["summary"]


def test_a_team_is_told_of_its_losses_and_not_of_one_seat(tmp_path):
    summary = compared(tmp_path, "if need < 7: win Player", "1,7")
    assert summary[0].startswith("The players all win together in 100.0% (94.0 to 100.0) of games of need=1 and 0.0%")
    assert summary[2].startswith("The share of games that nobody wins rises from 0.0% to 100.0%")
    assert not any("p1" in line or "several winners" in line for line in summary)


def test_seats_are_called_even_only_in_versions_that_finished(tmp_path):
    summary = compared(tmp_path, "let seat = random(1..2)\n    win Player[seat // need]", "1,0", status=1)
    assert "No seat is surely ahead or behind in need=1." in summary


def test_the_schema_stands_alone_with_the_definitions_of_a_simulation():
    assert validator("comparison").schema["$defs"] == validator("simulation").schema["$defs"]
