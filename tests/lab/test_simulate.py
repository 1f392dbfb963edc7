import csv
import io
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

import rulewright
from lab.helpers import AT_RANDOM, FAULTY, OWN_BOTS, PRIZES, call, report, timeless
from rulewright.bots.registry import default_iterations
from rulewright.interpreter import Machine, closures
from rulewright.runtime.simulator import simulator

FAULTY_RUN = ("simulate", FAULTY, "--games", 200, "--seed", 3, "--max-decisions", 20)


def rows_of(*arguments, status=0):
    return list(csv.DictReader(io.StringIO(call(*arguments, "--csv", status=status).stdout)))


def test_random_tic_tac_toe_has_its_known_odds():
    data = report("simulate", "tic_tac_toe", "--games", 100_000, "--seed", 1, "--sample", 50)
    assert (data["engine"], data["seed"], data["games"], data["unfinished"], data["errors"]) == (
        "native",
        1,
        100_000,
        0,
        0,
    )
    for seat, truth in zip(data["seats"], (737 / 1260, 363 / 1260), strict=True):
        assert seat["win_share"] == pytest.approx(truth, abs=0.005)
        assert seat["high"] - seat["low"] == pytest.approx(2 * 1.96 * (truth * (1 - truth) / 100_000) ** 0.5, rel=0.02)
    assert data["mean_decisions"] == pytest.approx(3203 / 420, abs=0.02)
    assert sum(data["histograms"]["decisions"]["counts"]) == 100_000
    assert data["summary"][1].startswith("The seats do not have equal chances: p1 (58.")


def test_the_table_leads_with_sentences():
    lines = call("simulate", PRIZES, "--games", 300, "--seed", 2).stdout.splitlines()
    assert lines[0] == "Prizes: 300 games for 2 players, played by random bots"
    assert lines[2] == AT_RANDOM
    assert lines[3].startswith("No seat is surely ahead or behind: each wins ")
    assert "In 300 games, `turn.retire` was never on offer." in lines
    assert any("correlation" in line for line in lines)
    assert any("Never on offer: `turn.take relic`" in line for line in lines)


def test_a_run_left_to_chance_and_to_defaults_can_be_repeated():
    first = call("simulate", PRIZES, "--set", "head_start=1", "--players", 3, "--sample", 20).stdout.splitlines()
    again = call(*shlex.split(first[-1].removeprefix("To repeat it: rulewright"))).stdout.splitlines()
    assert first[0].startswith("Prizes with head_start=1: 10,000 games for 3 players")
    assert first[:-2] == again[:-2]


def test_bots_take_turns_in_each_seat_and_the_better_one_is_named():
    run = ("simulate", PRIZES, "--players", 3, "--bots", f"{OWN_BOTS}:Golden,random,random", "--games", 90, "--seed", 1)
    seats = Counter(seat for row in rows_of(*run) for seat in ("p1", "p2", "p3") if row[f"bot.{seat}"] != "random")
    assert seats == {"p1": 30, "p2": 30, "p3": 30}
    data = report(*run)
    assert [bot["seats"] for bot in data["bots"]] == [1, 2]
    assert sum(bot["win_share"] for bot in data["bots"]) == pytest.approx(1)
    assert data["summary"][2].startswith(f"The bots are not equal: {OWN_BOTS}:Golden (")


@pytest.mark.parametrize("more", [(), ("--bots", "greedy"), ("--engine", "interpreter")])
def test_errors_and_unfinished_games_are_counted_and_shown(more):
    data, rows = report(*FAULTY_RUN, *more, status=1), rows_of(*FAULTY_RUN, *more, status=1)
    statuses = Counter(row["status"] for row in rows)
    assert (data["games"], data["errors"], data["unfinished"]) == (200, statuses["error"], statuses["unfinished"])
    assert min(statuses.values()) > 25 and len(statuses) == 3
    assert data["seats"][0]["win_share"] == sum(row["winners"] == "p1" for row in rows) / statuses["finished"]
    assert [each["game"] for each in data["first_errors"]] == [int(r["game"]) for r in rows if r["status"] == "error"][
        :5
    ]
    assert all(row["score.p1"] == "" for row in rows if row["status"] != "finished")
    assert "faulty.rules:10" in data["first_errors"][0]["message"]
    assert data["summary"][0] == f"The rules failed in {data['errors']} of 200 games; the errors are below."


@pytest.mark.parametrize("bots", ["random", "greedy"])
def test_errors_are_told_once_for_each_place_whatever_their_words(tmp_path, bots):
    (tmp_path / "twice.rules").write_text(
        'game "Twice" for 2 players\n'
        "state purse: 0..1\n"
        "phase main:\n"
        "    let fate = random(2..999)\n"
        "    ask p1: action begin\n"
        "    if fate % 2 == 0: purse = fate\n"
        "    purse = -fate\n"
    )
    run = ("simulate", tmp_path / "twice.rules", "--games", 5, "--seed", 1, "--bots", bots, "--engine", "interpreter")
    assert len({each["message"] for each in report(*run, status=1)["first_errors"]}) == 5
    assert sorted(re.findall(r"--> .*twice.rules:(\d+)", call(*run, status=1).stdout)) == ["6", "7"]


def test_a_failed_or_unfinished_game_is_saved_by_the_command_that_the_report_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = call(*FAULTY_RUN, status=1).stdout.splitlines()
    commands = [shlex.split(line)[4:] for line in lines if line.startswith("To save it: rulewright")]
    assert [call(*command).stdout for command in commands] == ["", ""]
    failed, unfinished = (rulewright.resume(command[command.index("--save") + 2]) for command in commands)
    with pytest.raises(rulewright.PlayError):
        failed.play("begin")
    assert unfinished.steps == ["2", "begin", *["dither"] * 19]


@pytest.mark.parametrize("bots", ["random", "greedy,random"])
def test_a_saved_game_is_the_one_in_its_row(tmp_path, bots):
    saves = [word for number in (2, 7, 12) for word in ("--save", number, tmp_path / f"{number}.json")]
    rows = rows_of("simulate", PRIZES, "--games", 12, "--seed", 5, "--bots", bots, *saves)
    for number in (2, 7, 12):
        match, row = rulewright.resume(tmp_path / f"{number}.json"), rows[number - 1]
        assert match.scores == {seat: int(row[f"score.{seat}"]) for seat in ("p1", "p2")}
        assert match.winners == row["winners"].split()
        assert (match.value("p2.prize") or "") == row["measure.chosen.p2"]


def test_with_no_finished_game_shares_are_null(tmp_path):
    run = ("simulate", PRIZES, "--games", 5, "--max-decisions", 1)
    data = report(*run, "--html", tmp_path / "page.html")
    assert (data["unfinished"], data["mean_decisions"], data["bots"][0]["win_share"]) == (5, None, None)
    assert data["seats"][0] == {"seat": "p1", "win_share": None, "low": None, "high": None, "mean_score": None}
    assert "No game finished" in call(*run).stdout


def test_one_game_gives_no_interval_for_a_mean(tmp_path):
    data = report("simulate", PRIZES, "--games", 1, "--html", tmp_path / "page.html")
    assert data["statistics"]["decisions"] == {"value": 2, "low": None, "high": None}


def test_the_interpreter_stands_in_and_says_so(monkeypatch):
    from rulewright.native import Unavailable
    from rulewright.runtime import compiled

    def refuse(*arguments):
        raise Unavailable("llvmlite is missing")

    run = ("simulate", PRIZES, "--games", 20, "--seed", 1)
    asked_for = report(*run, "--engine", "interpreter")
    monkeypatch.setattr(compiled, "NativeSimulator", refuse)
    assert "Using the interpreter" in call(*run).stderr
    assert call("compare", PRIZES, PRIZES, "--games", 2, "--bots", "random").stderr.count("Using the interpreter") == 1
    assert timeless(report(*run)) == timeless(asked_for)
    assert asked_for["engine"] == "interpreter"


@pytest.mark.parametrize(
    ("threshold", "games", "outcome"),
    [
        ("seat > 55%", 5000, "failed"),
        ("seat > 55%", 20, "passed"),
        ("seat.p2 > 0.55", 5000, "passed"),
        ("seat < 30 %", 50_000, "failed"),
        ("seat.* > 60%", 5000, "passed"),
        ("decisions < 8", 500, "failed"),
        ("errors > 0", 500, "passed"),
        ("takers_win.main.mark > 50%", 500, "unjudged"),
    ],
)
def test_a_threshold_fails_the_run_only_when_it_is_surely_met(threshold, games, outcome):
    run = ("simulate", "tic_tac_toe", "--games", games, "--seed", 1, "--sample", 0, "--fail-if", threshold)
    [verdict] = report(*run, status=int(outcome != "passed"))["thresholds"]
    assert (verdict["outcome"], bool(verdict["breaches"])) == (outcome, outcome == "failed")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--games 0", "--games"),
        ("--jobs 0", "--jobs"),
        ("--bots gredy", "did you mean `greedy`"),
        ("--bots human,random", "only bots"),
        ("--bots auto,random", "stands alone"),
        ("--bots random,random,random", "names 3 bots"),
        ("--json --csv", "both"),
        ("--cluster ''", "address"),
        ("--games 5 --save 6 a.json", "no game 6"),
        ("--html missing/page.html", "no folder"),
        ("--html .", "folder"),
        ("--html out --csv out", "two outputs"),
        ("--csv other.rules", "is a rules file"),
        ("--fail-if seat", "not a threshold"),
        ("--fail-if seats>55%", "did you mean `seat`"),
        ("--fail-if total>5", "did you mean `measure.total`"),
        ("--fail-if seat>55", "is a share"),
        ("--fail-if decisions>5%", "not a share"),
        ("--fail-if 'change in seat > 5%'", "compare"),
    ],
)
def test_a_wrong_call_is_explained_before_anything_is_played(arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call("simulate", PRIZES, *shlex.split(arguments), status=2)
    assert words in result.stderr and "Playing" not in result.stderr
    assert not list(Path().iterdir())


def test_a_games_own_table_is_not_overwritten(tmp_path):
    (table := tmp_path / "cards.csv").write_text("name,points\nace,1\n")
    (game := tmp_path / "game.rules").write_text('game "G" for 1 player\nkind Card from "cards.csv"\nphase main: end\n')
    assert "one of its tables" in call("simulate", game, "--csv", table, status=2).stderr
    assert table.read_text() == "name,points\nace,1\n"
    assert report("simulate", game, "--games", 3, "--engine", "interpreter")["mean_decisions"] == 0


@pytest.mark.parametrize(("players", "words"), [(1, "The player wins {}"), (3, "The players all win together in {}")])
def test_a_solo_or_cooperative_game_is_told_by_how_often_it_is_won(players, words, tmp_path):
    rules = "phase main:\n    ask p1:\n        action good: win Player\n        action bad: win nobody\n"
    (game := tmp_path / "game.rules").write_text(f'game "G" for 1..3 players\n{rules}')
    data = report("simulate", game, "--players", players, "--games", 100, "--engine", "interpreter", "--seed", 1)
    won = words.format(f"{sum(seat['win_share'] for seat in data['seats']):.1%}")
    assert data["summary"][0].startswith(f"{AT_RANDOM} {won}")
    assert data["summary"][1] == "Every game took 1 decision."


def test_a_game_that_fails_before_its_first_step_is_reported_but_has_no_save(tmp_path):
    (game := tmp_path / "game.rules").write_text(
        'game "G" for 2 players\nstate n: 0..2 = 1\nphase main: n += players\n'
    )
    assert report("simulate", game, "--games", 3, "--bots", "auto", status=1)["errors"] == 3
    assert "before its first step" in call("simulate", game, "--save", 1, tmp_path / "a.json", status=1).stderr


def written(folder, body):
    path = folder / "small.rules"
    path.write_text(f'game "Small" for 2 players\nstate die: int\nphase main:\n{body}\n')
    return path


@pytest.mark.parametrize("more", [(), ("--bots", "greedy"), ("--engine", "interpreter")])
def test_chance_steps_do_not_count_as_decisions(tmp_path, more):
    game = written(tmp_path, "    repeat 9: die = random(1..6)\n    ask p1:\n        action stop: win p1")
    save = tmp_path / "game.json"
    data = report("simulate", game, "--games", 3, "--max-decisions", 2, "--save", 1, save, *more)
    assert (data["unfinished"], data["mean_decisions"], data["statistics"]["taken.main.stop"]["value"]) == (0, 1, 1)
    assert rulewright.resume(save).winners == ["p1"]


@pytest.mark.parametrize("bots", ["random", "greedy"])
def test_endless_chance_is_not_put_down_to_decisions(tmp_path, bots):
    data = report("simulate", written(tmp_path, "    repeat: die = random(1..6)"), "--games", 2, "--bots", bots)
    assert data["unfinished"] == 2
    assert data["summary"][0] == "2 of 2 games had not finished after at least 100,000 chance steps."


@pytest.mark.parametrize("engine", ["native", "interpreter"])
@pytest.mark.parametrize("first", ["", "    ask p1:\n        action left\n        action right\n"])
def test_few_games_are_played_by_default_when_a_loop_never_ends(tmp_path, monkeypatch, engine, first):
    starts, start = [], Machine.start
    monkeypatch.setattr(Machine, "start", lambda *given: starts.append(1) or start(*given))
    monkeypatch.setattr(closures, "MAX_PASSES", 100)
    game = written(tmp_path, f"{first}    repeat: die = 1 - die")
    data = report("simulate", game, "--bots", "auto", "--engine", engine, status=1)
    assert (data["games"], data["errors"], data["bots"][0]["bot"], len(starts)) == (20, 20, "random", 1)
    assert "endless-loop" in data["first_errors"][0]["message"]
    assert "Some games of Small have a very long step." in call("simulate", game, "--engine", engine, status=1).stderr
    assert default_iterations(simulator(rulewright.load(game).graph, engine)) == 100


def test_several_values_for_one_option_point_to_compare():
    assert "`rulewright compare`" in call("simulate", PRIZES, "--set", "head_start=1,2", status=2).stderr


def test_claims_about_every_game_are_kept_to_those_that_finished(tmp_path):
    game = written(tmp_path, "    die = random(1..2)\n    while die == 1:\n        ask p1:\n            action wait")
    data = report("simulate", game, "--games", 40, "--seed", 1, "--max-decisions", 3)
    assert "Every finished game took 0 decisions." in data["summary"]
    assert f"In {40 - data['unfinished']} finished games, `main.wait` was never on offer." in data["summary"]
