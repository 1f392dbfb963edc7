"""What the commands print for some small games, pinned. After a change that is meant, run with --snapshot-update."""

import hashlib
import re

import pytest
from click.testing import CliRunner
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

import rulewright
from rulewright.cli import rulewright as command_line
from rulewright.native.codes import Codebook
from rulewright.native.layout import Layout
from rulewright.native.lower.exports import write_program
from support import BUNDLED, ROOT

COMMANDS = {
    "rulebook": ("rulebook kuhn_poker", ""),
    "flow_chart": ("graph pig --format mermaid", ""),
    "check": ("check kuhn_poker --playouts 5 --coverage", ""),
    "play_open": ("play tic_tac_toe", "mark b2\nmark a1\n:why mark b2\n:undo\n:redo\n:scenario\n:log\n"),
    "play_hidden": ("play kuhn_poker --seed 1", "bet\n:view p2\n:view all\n:log\ncall\n"),
    "simulate": ("simulate pig --games 500 --seed 1 --jobs 1", ""),
    "compare": ("compare pig --set target=20,40 --games 500 --seed 1 --jobs 1 --bots random", ""),
}


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.fixture
def pinned(snapshot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    return snapshot.use_extension(TextFile)


def printed(command, typed=""):
    result = CliRunner().invoke(command_line, command.split(), input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return re.sub(r"in [0-9.]+ s\b", "in ... s", result.stdout.replace(f"{ROOT.as_posix()}/", ""))


@pytest.mark.parametrize("name", COMMANDS)
def test_output(name, pinned):
    command, typed = COMMANDS[name]
    assert f"$ rulewright {command}\n{typed}---\n{printed(command, typed)}" == pinned


def test_graphs_and_generated_code(pinned):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    lines = []
    for name in BUNDLED:
        code = write_program(Layout(Codebook(rulewright.load(name).graph)), True).text
        lines.append(f"{name}: graph {digest(printed(f'graph {name}'))}, code {digest(code)}\n")
    assert "".join(lines) == pinned
