"""What the commands print for some small games, pinned. After a change that is meant, run with --snapshot-update."""

import re

import pytest
from click.testing import CliRunner
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

import rulewright
from native.generated import functions_for
from rulewright.cli import rulewright as command_line
from rulewright.graph.printer import graph_to_text
from rulewright.native import Unavailable, jit
from rulewright.native.codes import Codebook
from rulewright.native.layout import Layout
from rulewright.native.lower.exports.writer import write_program
from support import ROOT, game_of

COMMANDS = {
    "rulebook": ("rulebook kuhn_poker", ""),
    "flow_chart": ("graph pig --format mermaid", ""),
    "check": ("check kuhn_poker --playouts 5 --coverage", ""),
    "play_open": ("play tic_tac_toe", "mark b2\nmark a1\n:why mark b2\n:undo\n:redo\n:scenario\n:log\n"),
    "play_hidden": ("play kuhn_poker --seed 1", "bet\n:view p2\n:view all\n:log\ncall\n"),
    "simulate": ("simulate pig --games 500 --seed 1 --jobs 1", ""),
    "compare": ("compare pig --set target=20,40 --games 500 --seed 1 --jobs 1 --bots random", ""),
}
CAPTURE = """\
board Cell: grid 4 by 4
each Cell has owner: Player?
each Player has score: 0..99
effect capture(me: Player):
    me.score += count(c for c in Cell if c.owner == me and c.north and not c.north.owner)
"""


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


@pytest.mark.parametrize("name", ["tic_tac_toe", "kuhn_poker"])
def test_graph(name, pinned):
    assert printed(f"graph {name} --format text") == pinned


def test_generated_code(pinned):
    graph = game_of(CAPTURE).graph
    (routine,) = (part for part in graph_to_text(graph).split("\n\n") if part.startswith("effect capture"))
    (function,) = functions_for(graph, "capture", has_bmi2=False)
    assert f"{CAPTURE}---\n{routine}\n---\n{function}\n" == pinned


def test_the_command_prints_the_whole_program_for_this_processor():
    layout = Layout(Codebook(rulewright.load("tic_tac_toe").graph))
    assert printed("graph tic_tac_toe --format llvm") == write_program(layout, jit.host().has_bmi2).text + "\n"


def test_the_command_says_why_there_is_no_generated_code(monkeypatch):
    def refuse():
        raise Unavailable("llvmlite cannot run here")

    monkeypatch.setattr(jit, "host", refuse)
    result = CliRunner().invoke(command_line, ["graph", "pig", "--format", "llvm"], catch_exceptions=False)
    assert (result.exit_code, result.stderr) == (1, "error: there is no generated code: llvmlite cannot run here\n")
