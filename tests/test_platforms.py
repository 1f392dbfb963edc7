"""What differs between systems, as far as any one of them can show it. `.ci/wine` tries the rest."""

import itertools
import os
import shlex
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

from rulewright import cli, storage
from rulewright.cli import check
from rulewright.diagnostics import Source, command_line
from rulewright.session import files
from support import ROOT

WRITER = """
import sys, pathlib
from rulewright import storage
with storage.replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"theirs")
    print(flush=True)
    sys.stdin.readline()
"""


@pytest.mark.parametrize(
    ("word", "on_windows"),
    [
        ("games/łódź.rules", "games/łódź.rules"),
        (r"C:\My games\it's.json", r'''"C:\My games\it's.json"'''),
        ("seat>55%", '"seat>55%"'),
        ("*.cost=2", '"*.cost=2"'),
        ("greedy,random", '"greedy,random"'),
        ("folder\\", r'"folder\\"'),
        ("", '""'),
        ("$5.json", '--% "$5.json"'),
        ('name="a&b"', '--% "name=""a&b"""'),
    ],
)
def test_a_command_is_worded_for_its_shell(word, on_windows):
    assert command_line(word, windows=True) == f"rulewright {on_windows}"
    assert shlex.split(command_line(word, windows=False)) == ["rulewright", word]


def test_wildcards_are_expanded_in_paths_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.rules", "[a].rules"):
        (tmp_path / name).touch()
    words = ["--set", "*", "--strict", "*.rules", "[a]*", "none*", "%PATH%"]
    expanded = ["--set", "*", "--strict", "[a].rules", "b.rules", "[a].rules", "none*", "%PATH%"]
    assert cli._expanded(check.command, words) == expanded


def test_pipes_are_utf_8_whatever_the_locale(tmp_path):
    rules = (
        'game "Go" for 1 player\nkind City: łódź, köln\nphase main:\n    ask p1: action go(to: City): say "in {to}"\n'
    )
    (tmp_path / "go.rules").write_text(rules, encoding="utf-8")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-m", "rulewright", "--%", "play", "go"]
    done = subprocess.run(command, input="go łódź\n".encode(), cwd=tmp_path, env=plain, capture_output=True)
    assert done.returncode == 0 and "in łódź" in done.stdout.decode(), done


def test_a_file_on_another_drive_is_named_in_full(tmp_path, monkeypatch):
    def no_way(path, start):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    monkeypatch.setattr(os.path, "relpath", no_way)
    assert files.reference(Source(str(tmp_path / "go.rules"), ""), tmp_path) == (tmp_path / "go").as_posix()


@pytest.mark.parametrize("killed", [True, False])
def test_a_write_is_whole_beside_another_writer_live_or_killed(tmp_path, killed):
    target, command = tmp_path / "game.json", [sys.executable, "-c", WRITER]
    with subprocess.Popen([*command, target], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        assert not target.exists()
        if killed:
            writer.kill()
            writer.wait()
        storage.replace_file(target, b"ours")
    assert target.read_bytes() == (b"ours" if killed else b"theirs")
    assert len(list(tmp_path.iterdir())) == 1 + killed


def test_a_workbook_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    (tmp_path / "cards.xlsx").write_bytes(b"PK")
    result = CliRunner().invoke(cli.rulewright, ["new", "mine", "--sheet", "cards.xlsx"])
    assert result.exit_code == 1 and "save it as .csv, or run: pip install python-calamine" in result.stderr


@pytest.mark.parametrize(
    ("platform", "newest"),
    [
        ("linux x86_64 3.11", "0.50.0"),
        ("linux aarch64 3.14", "0.50.0"),
        ("linux armv7l 3.11", None),
        ("darwin arm64 3.14", "0.50.0"),
        ("darwin x86_64 3.13", "0.45.1"),
        ("darwin x86_64 3.14", None),
        ("win32 AMD64 3.12", "0.50.0"),
        ("win32 ARM64 3.11", None),
        ("win32 ARM64 3.13", "0.50.0"),
        ("freebsd14 amd64 3.11", None),
    ],
)
def test_llvmlite_is_asked_for_only_where_it_has_a_wheel(platform, newest):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    environment = dict(zip(("sys_platform", "platform_machine", "python_version"), platform.split(), strict=True))
    needs = [each for each in map(Requirement, project["dependencies"]) if each.name == "llvmlite"]
    allowed = (each.specifier.filter(["0.50.0", "0.45.1"]) for each in needs if each.marker.evaluate(environment))
    assert next(itertools.chain(*allowed), None) == newest
