"""The tutorial's files and commands are run with all the other pages; these are its steps that are not commands."""

import re

import pytest

import rulewright
from support import ROOT

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
SMALLEST, MARKET = re.findall(r'(?ms)^```rules title="market.rules"\n(.*?)^```', PAGE)


@pytest.fixture
def market(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "market.rules"


def test_the_move_that_it_suggests_is_legal(market):
    market.write_text(SMALLEST, encoding="utf-8")
    assert re.search("such as `(.*?)`", PAGE)[1] in rulewright.load(market).start().moves()


def test_the_mistake_that_it_suggests_gives_the_message_that_it_shows(market):
    market.write_text(MARKET.replace("me.points", "me.point"), encoding="utf-8")
    with pytest.raises(rulewright.RulesError) as raised:
        rulewright.load(market)
    assert f"```text\n{raised.value}\n```" in PAGE
