"""docs/codes.md has every code, and each of its examples gives its code."""

import ast
import re

import pytest

from rulewright.check.warnings import WARNINGS
from support import ROOT

PAGE = (ROOT / "docs" / "codes.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^### `(.+)`\n((?:(?!^##).*\n)*)", PAGE, re.MULTILINE))
EXAMPLES = {code: found[1] for code, text in SECTIONS.items() if (found := re.search(r"```text\n([^`]*)```", text))}
MAKERS = re.compile(r"Problem|OperationError|Failure|_?(error|fault|warning|problem|refuse|refusal)")


def codes_in_the_source():
    for path in (ROOT / "interpreter").rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text if MAKERS.search(text) else "")):
            match node:
                case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.Constant(str(code)), _, *_]):
                    if MAKERS.fullmatch(name) and re.fullmatch("[a-z-]+", code):
                        yield code


def test_the_page_has_every_code_and_no_other():
    assert set(codes_in_the_source()) - {"hidden"} == set(SECTIONS)  # That one is caught, and never shown.


def test_the_page_lists_the_warnings_that_can_be_allowed():
    assert re.findall("### `(.+)`", PAGE.partition("## Warnings")[2]) == [*WARNINGS, "bad-allow"]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_gives_its_code(desk, short_games, code):
    desk.write_game(EXAMPLES[code], header='game "Test" for 2 players\n')
    problems = desk.report("game.rules", "--playouts", "1")["problems"]
    errors = {each["code"] for each in problems if each["severity"] == "error"}
    assert (errors or {each["code"] for each in problems}) == {code}


def test_the_examples_that_are_told_in_words(desk):
    # test_playouts.py has `bad-state`.
    # tests/sheets has the warning about spreadsheets.
    sheets = {"repeated-name"}
    assert SECTIONS.keys() - EXAMPLES.keys() - sheets == {"bad-encoding", "too-deep", "bad-setting", "bad-state"}
    (desk.folder / "cards.csv").write_bytes(b"PK\x03\x04\x14\x00\x00\x00")
    assert desk.codes('kind Card from "cards.csv"') == ["bad-encoding"]
    assert desk.codes("rule total = " + " + ".join("1" * 100)) == ["too-deep"]
    result = desk.run("pig", "--players", "9")
    assert (result.exit_code, result.stderr.split(":")[0]) == (2, "error[bad-setting]")
