"""People get the strongest bot that is ready, and are told of a stronger one."""

import re

import pytest

import rulewright
from rulewright.bots.learning import training


@pytest.fixture
def train(monkeypatch, folder):
    """Trains briefly. The time is part of the key, so no other test finds these weights."""
    rules = folder / "market.rules"
    rules.write_text(rules.read_text().replace("action waste: me.coins -= 99", ""))
    monkeypatch.setattr(training, "SECONDS", 0.0501)
    return lambda: training.model_of(rulewright.load("market").graph)


def words(text):
    return " ".join(text.split())


def test_mcts_plays_and_advises_until_learned_is_trained(typed, train, folder):
    rules = folder / "market.rules"
    rules.write_text(rules.read_text() + "\nstate apart: bool\n")
    before = words(typed("play market", ":hint"))
    assert "against mcts." in before and "type :bot p2 learned" in before
    assert "That is from mcts. For a stronger bot, type :hint learned" in before
    train()
    rules.write_text("# A comment.\n" + rules.read_text())
    after = words(typed("play market", ":hint", "save", ":set p1.coins = 3", "save"))
    budget = re.search(r"against learned:(\d+)\.", after)[1]
    assert f"That is from learned:{budget}." in after and f"type :bot p2 learned:{budget}0." in after


def test_new_rules_do_not_make_a_player_wait_for_training(typed, train, folder, monkeypatch):
    rules = folder / "market.rules"
    train()
    monkeypatch.setattr(training, "train", None)

    def change():
        rules.write_text(rules.read_text().replace("me.coins += 1", "me.coins += 4"))

    output = typed("play market", change, ":reload", "save")
    assert "against learned:" in words(output) and "p2 mcts" in output.rpartition(":reload")[2]
