"""The main commands, typed at cmd.exe. `wine` beside this file runs them; OTHER_DRIVE is a folder on a second drive."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from rulewright.diagnostics import command_line
from rulewright.session.files import bundled

TRIP = """game "Podróż" for 2 players
kind City: łódź, köln
phase main:
    for me in Player:
        ask me:
            action go(to: City): say "{me} is in {to}"
"""
CARDS = [("Name", "Cost", "Points"), ("Łoś", 1, 2), ("Żubr", 2, 3), ("Ryś", 3, 5), ("Wilk", 1, 1)]

# It wipes a console of its own, which obeys no escape codes, while Enter is waiting to be read.
HAND_OVER = """
import ctypes, msvcrt, pathlib, sys
from rulewright.repl import terminal
kernel = ctypes.windll.kernel32
def screen():
    text, count = ctypes.create_unicode_buffer(2000), ctypes.c_ulong()
    kernel.ReadConsoleOutputCharacterW(ctypes.c_void_p(msvcrt.get_osfhandle(1)), text, 1999, 0, ctypes.byref(count))
    return text.value
console = terminal.Terminal()
console.say("the ace of spades")
before = screen()
console.clear()
msvcrt.ungetwch("\\r")
terminal._discard_keys()
pathlib.Path("seen").write_text(repr([console.live, "ace" in before, screen().strip(), bool(msvcrt.kbhit())]))
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, tmp_path_factory, monkeypatch):
    (folder := tmp_path / "Moje gry & łódź").mkdir()
    (folder / "trip.rules").write_text(TRIP, encoding="utf-8")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RULEWRIGHT_STATE_DIR", str(folder / "state"))
    monkeypatch.setenv("RULEWRIGHT_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


def typed(line, lines="", status=0):
    """All that a command line prints."""
    done = subprocess.run(line, shell=True, input=lines.encode(), capture_output=True, timeout=600)
    output = (done.stdout + done.stderr).decode().replace("\r\n", "\n")
    assert done.returncode == status and "Traceback" not in output and "\r" not in output, output
    return output


def offered(lead, output):
    return re.search(rf"{lead}\s*(rulewright .*)", output)[1]


def test_a_piped_game_is_saved_and_resumed_by_the_command_that_it_prints():
    output = typed("rulewright play trip", "go łódź\r\n:save my $5 game.json\r\n")
    assert "p1 is in łódź" in output
    assert "p2 is in köln" in typed(offered("To resume it:", output), "go köln\r\n")


def test_a_scenario_goes_to_another_drive():
    with tempfile.TemporaryDirectory(dir=os.environ["OTHER_DRIVE"]) as other:
        assert Path(other).resolve().drive != Path.cwd().drive
        output = typed("rulewright play trip", f"go łódź\n:scenario {other}\\trip test\n")
        assert "1 scenario passed" in typed(offered("To run it:", output) + " --playouts 0")


def test_the_hand_over_wipes_the_console():
    subprocess.run([sys.executable, "-c", HAND_OVER], creationflags=subprocess.CREATE_NO_WINDOW, timeout=300)
    assert Path("seen").read_text() == repr([True, True, "", False])


def test_new_fmt_check_and_rulebook():
    typed('rulewright new "my variant" --from trip')
    Path("trip.rules").write_text(TRIP + "\nrule spare = 1\n", encoding="utf-8")
    assert "2 already tidy" in typed("rulewright fmt --check *.rules")
    log = json.loads(typed("rulewright check *.rules --format sarif --playouts 20"))
    assert [each["ruleId"] for each in log["runs"][0]["results"]] == ["unused"]
    assert "Podróż" in typed("rulewright rulebook trip")


def test_a_game_starts_from_a_workbook():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in CARDS)
    spaces = (
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    table = f'<office:spreadsheet><table:table table:name="Cards">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile("cards.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f"<office:body>{table}</office:body>"
        book.writestr("content.xml", f"<office:document-content {' '.join(spaces)}>{body}</office:document-content>")
    typed("rulewright new deck --sheet cards.ods")
    assert "żubr" in typed("rulewright rulebook deck").lower()
    assert "no problems" in typed("rulewright check deck --playouts 20")


def test_workers_play_in_native_code_and_the_run_can_be_repeated():
    call = ["simulate", "amyitis", "--games", 40, "--bots", "random", "--fail-if", "seat>99%", "--jobs", 2]
    output = typed(command_line(*call, "--csv", "first.csv", "--html", "first.html"))
    assert "on native code" in output and "</html>" in Path("first.html").read_text(encoding="utf-8")
    typed(offered("To repeat it:", output) + " --jobs 1 --csv second.csv")
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


def test_the_pool_has_no_more_workers_than_windows_can_wait_on():
    from multiprocessing.connection import Pipe, wait

    from rulewright.lab.executors import _MAX_WINDOWS_WORKERS

    pipes = [Pipe() for _ in range(_MAX_WINDOWS_WORKERS)]
    assert wait([ours for ours, _ in pipes], timeout=0.1) == []


def test_compare_balance_and_tune():
    shutil.copy(bundled()["pig"], "my pig.rules")
    quick = "--bots random --games 200 --jobs 1 --seed 1"
    assert "on native code" in typed(f'rulewright compare "my pig" --set target=20,30 {quick}')
    assert "on native code" in typed(f'rulewright balance "my pig" {quick}')
    tuned = typed(f'rulewright tune "my pig" --vary target=10..30 --goal "decisions = 20" {quick}')
    assert "on native code" in tuned and '--goal "decisions = 20"' in offered("To repeat it:", tuned)


@pytest.mark.parametrize("bot", ["mcts", "learned"])
def test_bots_that_search_and_learn(bot):
    assert "on native code" in typed(f"rulewright simulate tic_tac_toe --bots {bot},random --games 10 --jobs 1")
