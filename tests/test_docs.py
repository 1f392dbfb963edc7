"""Runs the examples in the README and in docs/.

A `rules` block with a header is checked, a `python` block is run, and so is each `$ ...` line of a `console` block. The
lines under a command are compared with its output: `...` on a line of its own stands for any lines, and within a line
for any text, such as a timing. The status must be 1 if they show an `error[...]`, and otherwise 0. A `console slow`
block runs only with `--slow`. A block with a `title="name"` is first written to that file, in a folder that the page's
examples share.
"""

import os
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from rulewright.analysis.builtins import BUILTINS
from rulewright.cli import rulewright as command_line
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+(?: slow)?)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
HEADER = re.compile(r'^(game "|variant "|tests of ")', re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NEEDS = {"game-ai.md": "pettingzoo"}


def is_quoted(output, quote):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r" *\n"
        for line in quote.splitlines()
    )
    return re.fullmatch(pattern, output) is not None


def run_console(block):
    for command, quote in COMMAND.findall(block):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, shell=True, encoding="utf-8", **streams)
        assert done.returncode == int("error[" in quote), f"{command}\n{done.stdout}"
        assert not quote or is_quoted(done.stdout, quote), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@patch.dict(BUILTINS)  # One page adds a function.
def test_the_examples_run(page, tmp_path, monkeypatch, pytestconfig):
    if page.name in NEEDS:
        pytest.importorskip(NEEDS[page.name])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "example"}
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        path = tmp_path / (title or "example.rules")
        if title or language == "rules":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if language == "rules" and HEADER.search(text):
            result = CliRunner().invoke(command_line, ["check", str(path), "--playouts", "2"], catch_exceptions=False)
            assert result.exit_code == 0, result.output
        elif language == "python" and not title:
            exec(compile(text, str(page), "exec"), names)
        elif language == "console" or (language == "console slow" and pytestconfig.getoption("slow")):
            run_console(text)


@pytest.mark.parametrize(
    ("quote", "right"),
    [
        ("", True),
        ("one (1)\ntook 0.3 s\nthree\n", True),
        ("...\ntook ... s\n...\nthree\n", True),
        ("one (1)\n", False),
        ("one ...\nthree\n", False),
        ("...\ntook 0.4 s\n...\n", False),
        ("...\nthree\n...\none (1)\n", False),
    ],
)
def test_quoted_output_is_compared(quote, right):
    with nullcontext() if right else pytest.raises(AssertionError):
        run_console(f"$ printf 'one (1)\\ntook 0.3 s\\nthree\\n'\n{quote}$ true\n")


@pytest.mark.parametrize("block", ["$ false\n", "$ echo 'error[syntax]'\nerror[syntax]\n"])
def test_the_status_must_suit_the_quoted_output(block):
    with pytest.raises(AssertionError):
        run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readme_counts_the_bundled_games():
    games = [path for path in (ROOT / "games").rglob("*.rules") if re.search('(?m)^game "', path.read_text("utf-8"))]
    assert f"with {len(games)} games" in PAGES[0].read_text(encoding="utf-8")
