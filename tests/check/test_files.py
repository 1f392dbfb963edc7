import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulewright.check.checker import CheckConfig
from rulewright.check.formats import FORMATS
from rulewright.check.report import check_paths
from rulewright.session.files import bundled
from support import HEADER, IDLE

FAILING = 'scenario "S":\n    expect false\n'
KEYWORDS = {"action", "ask", "else", "expect", "for", "game", "if", "in", "phase", "play", "players", "scenario"}


def test_a_base_s_mistake_is_reported_once_for_a_folder(desk):
    desk.write_game("state n: int = nope", "z/game.rules")
    desk.write("a.rules", 'variant "A" of "z/game"\nstate a: int\n')
    desk.write("t.rules", 'tests of "a"\n' + FAILING)
    assert desk.found(".") == desk.found(".", "a.rules", "z") == [("unknown-name", "z/game.rules")]


def test_a_mistake_that_variants_cause_in_their_base_shows_each_of_them(desk):
    desk.write_game("rule goal = 1\nrank p by goal + 1")
    for name in "ab":
        desk.write(f"{name}.rules", 'variant "V" of "game"\nreplace rule goal = true\n')
    (problem,) = desk.report(".")["problems"]
    assert [problem["file"], *(each["file"] for each in problem["related"])] == ["game.rules", "a.rules", "b.rules"]


@pytest.mark.parametrize("path", [".", "parts", "parts/inner.rules"])
def test_a_file_with_no_header_is_checked_through_those_that_include_it(desk, path):
    desk.write_game('include "../parts/outer"\nrule base = 1', "games/game.rules")
    desk.write("parts/outer.rules", 'include "inner"\n')
    desk.write("parts/inner.rules", "rank p by base + nope\n")
    assert desk.found(path) == [("unknown-name", "parts/inner.rules")]


def test_a_table_is_checked_through_the_file_that_reads_it(desk):
    desk.write_game('kind Card from "cards.csv"\nrank p by hut.cost + 1')
    desk.write("cards.csv", "name,cost\nhut,1\ntower,a lot\n")
    desk.write("other.csv", "name\n")
    (problem,) = desk.report("cards.csv")["problems"]
    assert (problem["code"], problem["file"], problem["line"]) == ("bad-cell", "cards.csv", 3)
    assert "row 3" in problem["message"]
    assert desk.found("other.csv") == [("unreadable-file", "other.csv")]


def test_a_part_is_used_if_any_game_that_includes_it_uses_it(desk):
    desk.write("part.rules", "rule one = 1\nrule two = 2\nrule three = 3\n")
    for name in ("one", "two"):
        desk.write_game(f'include "part"\nrank p by {name}', f"{name}.rules")
    assert [each["line"] for each in desk.report(".")["problems"]] == [3]


def test_a_file_that_nothing_includes(desk):
    desk.write("part.rules", "rule one = 1\n")
    desk.write("forgot.rules", IDLE)
    assert desk.found(".") == [("bad-header", "forgot.rules"), ("unused", "part.rules")]
    assert desk.found("part.rules") == [("bad-header", "part.rules")]


def test_a_game_takes_along_only_the_tests_that_are_named_after_it(desk):
    desk.write_game("")
    desk.write("game_tests.rules", 'tests of "game"\n' + FAILING)
    desk.write("more.rules", 'tests of "game"\n' + FAILING)
    failed = [desk.report(*paths)["scenarios"]["failed"] for paths in (["game"], ["."], ["game_tests.rules", "game"])]
    assert failed == [1, 2, 1]
    desk.write("game_tests.rules", 'tests of "pig"\n' + FAILING)
    assert desk.found("game.rules") == []


def test_a_mistake_in_the_tests_stops_neither_the_game_nor_the_other_scenarios(desk):
    desk.write_game("phase main:\n    win p3")
    desk.write(
        "game_tests.rules",
        'tests of "game"\nscenario "A":\n    expect 1 +\nscenario "B":\n    with players = 3\n    expect over\n',
    )
    report = desk.report("game.rules")
    assert [each["code"] for each in report["problems"]] == ["no-such-seat", "syntax"]
    assert report["scenarios"] == {"passed": 1, "failed": 1}


def test_settings_leave_a_game_s_own_scenarios_as_written(desk):
    scenario = 'scenario "S":\n    expect n == 2\n'
    desk.write_game("option n: 1..3 = 2\n" + scenario)
    desk.write("t.rules", 'tests of "game"\n' + scenario)
    assert desk.found("game.rules", "--set", "n=3") == []
    assert desk.found("t.rules", "--set", "n=3") == [("scenario-failed", "t.rules")]


def test_a_file_that_is_not_text_does_not_stop_the_others(desk):
    (desk.folder / "a.rules").write_bytes(b"\0\0\0\1\2")
    desk.write_game("rank p by nope")
    assert desk.found(".") == [("bad-encoding", "a.rules"), ("unknown-name", "game.rules")]


def test_hidden_folders_environments_and_links_are_passed_over(desk):
    desk.write_game("")
    for name in (".git/x.rules", "env/x.rules", "env/pyvenv.cfg", "../private.txt"):
        desk.write(name, "private words\n")
    (desk.folder / "link.rules").symlink_to(desk.folder.parent / "private.txt")
    assert desk.found(".") == []
    for path in ("link.rules", "link"):
        result = desk.run(path)
        assert result.exit_code == 2 and "private words" not in result.output


@pytest.mark.parametrize(
    "call",
    ["missing.rules", "empty", "pig --set goal=3", "pig --set target=3", "pig --with hex", "pig --playouts -1", ""],
)
def test_a_wrong_call_has_status_2(desk, call):
    (desk.folder / "empty").mkdir()
    result = desk.run(*call.split())
    assert (result.exit_code, result.stdout) == (2, "") and result.stderr


HEAVY = "rule heavy(k: int) = sum((a + k) % 2 for a in 1..9000)\n"


@pytest.mark.parametrize(
    "text",
    [
        'game "G" for 1..100 players\n' + HEAVY + "state n: int = heavy(players)",
        "".join(f"option o{n}: 0..9 = 5\n" for n in range(300)),
        HEAVY + "state n: int\n" + 'scenario "S":\n    expect heavy(n) > 0\n' * 100,
        HEAVY + 'state n: int\nscenario "S":\n    given:\n        repeat: n = random({heavy(n)})\n    expect true',
    ],
    ids=["counts", "options", "scenarios", "chance"],
)
def test_the_work_on_one_file_is_bounded(desk, monkeypatch, text):
    monkeypatch.setattr("rulewright.check.checker.MAX_WORK", 500_000)
    assert desk.codes(text, playouts=0) == ["too-much-work"]


def test_games_that_take_too_much_work_are_cut_short_and_the_summary_says_so(desk, monkeypatch):
    monkeypatch.setattr("rulewright.check.playouts.MAX_WORK_IN_A_GAME", 300_000)
    monkeypatch.setattr("rulewright.check.playouts.DEFAULT_WORK", 100_000)
    main = "phase main:\n    repeat 5000:\n        ask p1:\n            action go: n = heavy(n)\n    if n < 0: end\n"
    desk.write("game.rules", HEADER + HEAVY + "state n: int\n" + main)
    assert desk.found("game.rules") == [("unfinished", "game.rules")]
    assert "2 random games (cut short" in desk.run("game.rules").stdout


@settings(max_examples=20)
@given(st.sampled_from(["kuhn_poker", "liars_dice", "tic_tac_toe"]), st.randoms(use_true_random=False))
def test_a_game_with_words_swapped_gets_a_report_in_every_format(tmp_path_factory, name, random):
    parts = re.split(r"(\w+)", re.sub("#.*", "", bundled()[name].read_text(encoding="utf-8")))
    names = [at for at in range(1, len(parts), 2) if parts[at] not in KEYWORDS]
    parts[random.choice(names)] = parts[random.choice(names)]
    path = tmp_path_factory.mktemp("swapped") / "game.rules"
    path.write_text("".join(parts), encoding="utf-8")
    report = check_paths([str(path)], CheckConfig(playouts=1, coverage=True))
    assert report.failed or report.games > 0
    assert all(write(report) for write in FORMATS.values())
