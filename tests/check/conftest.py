import json
import textwrap

import pytest
from click.testing import CliRunner

from rulewright.cli import rulewright
from support import HEADER, IDLE


class Desk:
    """A folder of rules files, and `rulewright check` run in it."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")

    def write_game(self, text, name="game.rules", header=HEADER):
        """Adds a header and a `main`, unless it has them."""
        text = textwrap.dedent(text).strip("\n") + "\n"
        if not text.startswith(("game ", "variant ")):
            text = header + text
        self.write(name, text + (IDLE if text.startswith("game ") and "phase main" not in text else ""))

    def run(self, *arguments):
        return CliRunner().invoke(rulewright, ["check", *arguments], catch_exceptions=False)

    def report(self, *arguments):
        result = self.run(*arguments, "--format", "json")
        report = json.loads(result.stdout)
        assert result.exit_code == any(problem["severity"] == "error" for problem in report["problems"])
        return report

    def found(self, *arguments):
        return [(problem["code"], problem["file"]) for problem in self.report(*arguments)["problems"]]

    def problems(self, text, *arguments, playouts=4):
        self.write_game(text)
        return self.report("game.rules", "--playouts", str(playouts), *arguments)["problems"]

    def codes(self, text, *arguments, **options):
        return [problem["code"] for problem in self.problems(text, *arguments, **options)]


@pytest.fixture
def desk(tmp_path, monkeypatch, request):
    if "native_games" not in request.fixturenames:
        monkeypatch.setattr("rulewright.check.playouts._MAX_COMPILING_WORK", 0)
    folder = tmp_path / "desk" / "top"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return Desk(folder)


@pytest.fixture
def native_games(short_games):
    """Lets a desk compile games, which most tests have no need to wait for."""


@pytest.fixture
def short_games(monkeypatch):
    """Lower limits, so that a test reaches them sooner."""
    monkeypatch.setattr("rulewright.check.playouts.MAX_DECISIONS", 300)
    monkeypatch.setattr("rulewright.check.playouts._MAX_SEARCH_GAMES", 100)
