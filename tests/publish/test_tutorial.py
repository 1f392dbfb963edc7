"""The tutorial's files and commands are run with all the other pages; these are its steps that are not commands."""

import re
from functools import cache
from itertools import permutations, product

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


def test_the_figures_of_perfect_play():
    points = (1, 2, 4)

    @cache
    def share(cart, lead, days, is_fair):
        """The first player's, by backward induction."""
        if not days:
            return (lead > 0) + (lead == 0) / 2
        sign, total = -1 if is_fair and lead > 0 else 1, 0
        for stall in product(range(3), repeat=3):
            left, odds = list(cart), 1
            for good in stall:
                odds *= left[good] / sum(left)
                left[good] -= 1
            if odds:
                replies = [[], [], []]
                for own, other in permutations(range(3), 2):
                    gain = sign * (points[stall[own]] - points[stall[other]])
                    replies[own].append(sign * share(tuple(left), lead + gain, days - 1, is_fair))
                total += odds * sign * max(map(min, replies))
        return total

    before, after = (share((12, 8, 6), 0, 4, is_fair) for is_fair in (False, True))
    assert f"falls from {before:.0%} to {after:.0%}," in PAGE
