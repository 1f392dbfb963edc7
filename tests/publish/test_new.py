import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import rulewright
from rulewright.cli import rulewright as command_line
from support import BUNDLED, EXAMPLES, HEADER, IDLE


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, status=0):
    result = CliRunner().invoke(command_line, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_a_new_game_passes_every_check():
    run("new", "gem-trade")
    assert rulewright.load("gem-trade").title == "Gem trade"
    assert "1 scenario passed" in run("check", "--strict", "--playouts", 20, ".")
    run("fmt", "--check", ".")


@pytest.mark.parametrize("base", ["amyitis", "kuhn_poker"])
def test_a_new_variant_passes_every_check(base):
    run("new", "mine", "--from", base)
    run("check", "--strict", "--playouts", 2, "mine.rules")


@pytest.mark.parametrize("base", [*BUNDLED, EXAMPLES / "tour_variant.rules"], ids=str)
def test_a_new_variant_is_tidy_and_loads_with_every_suggestion_uncommented(base):
    run("new", "variants/mine.rules", "--from", base)
    run("fmt", "--check", ".")
    path = Path("variants/mine.rules")
    text, count = re.subn(r"(?m)^# (?=set |replace |after |action |scenario |    expect)", "", path.read_text("utf-8"))
    path.write_text(text, "utf-8")
    assert count >= 4 and rulewright.load(path).options == rulewright.load(base).options


def test_a_rule_that_is_left_for_variants_to_fill_is_suggested_as_it_stands():
    Path("base.rules").write_text(f"{HEADER}rule bonus = {{}}{IDLE}")
    run("new", "mine", "--from", "base")
    assert "# replace rule bonus = {}\n" in Path("mine.rules").read_text()


def test_a_variant_finds_its_base_from_its_own_folder():
    run("new", "pig")
    run("new", "a/mine", "--from", "pig")
    run("new", "b/hex", "--from", "hex")
    run("new", "b/mine", "--from", "hex")
    assert rulewright.load("a/mine").options == {"rounds": 6}
    assert rulewright.load("b/mine").title == "Hex (Mine)"


def test_a_name_that_means_something_in_rules_stays_a_title():
    run("new", "{würfel} #1")
    assert rulewright.load("{würfel} #1").title == "{würfel} #1"


@pytest.mark.parametrize("more", [(), ("--from", "pig")])
def test_no_file_is_overwritten(more):
    Path("mine.rules").write_text("precious")
    assert "already exists" in run("new", "mine", *more, status=2)
    assert Path("mine.rules").read_text() == "precious"


@pytest.mark.parametrize("call", [[""], ["."], ["a/"], ["a/b", "--from", "nothing"], ["a", "--from", "amyitis_tests"]])
def test_a_wrong_call_writes_nothing(call):
    run("new", *call, status=2)
    assert list(Path().iterdir()) == []


def test_a_file_in_place_of_the_folder_is_named():
    Path("mine").write_text("precious")
    assert "mine is a file, not a folder" in run("new", "mine/game", status=2)


def test_a_base_whose_name_no_rules_file_can_hold_is_refused():
    Path("a\x7f.rules").write_text(HEADER + IDLE)
    assert "rename it" in run("new", "mine", "--from", "a\x7f.rules", status=2)
    assert not Path("mine.rules").exists()
