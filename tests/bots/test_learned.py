"""The bot that teaches itself: what it learns of some tiny games, and how that is kept and sent."""

import math
import pickle
import signal

import pytest

import rulewright
from rulewright import bots
from rulewright.bots import numbers
from rulewright.bots.arena import play
from rulewright.bots.learning import training
from rulewright.bots.learning.selfplay import SelfPlay
from rulewright.bots.registry import parse_bot
from rulewright.bots.seats import Seat
from rulewright.lab.budget import Cost
from rulewright.lab.plan import Plan, Version
from rulewright.lab.tournament import tournament
from rulewright.runtime.simulator import Status, simulator
from rulewright.runtime.work import SECOND
from support import game_of

# A mill pays only later, so `greedy` never builds one.
MILLS = """
game "Mills" for 1..3 players
state day: count
each Player has coins: count
each Player has mills: count
rank p by p.coins
phase main:
    repeat 8:
        day += 1
        for me in Player:
            me.coins += 2 * me.mills
            ask me:
                action beg: me.coins += 3
                action build: me.mills += 1
"""

# Whoever could see the other's coin would always win.
GUESS = """
game "Guess" for 2 players
kind Side: heads, tails
state coin: Side? seen by p1
phase main:
    coin = random(Side)
    ask p2:
        action call(side: Side): win p2 if side == coin else p1
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Where this test's weights are kept. Compiled code stays in the shared cache."""
    monkeypatch.setattr(training, "_CACHE", training._CACHE._replace(folder=str(tmp_path / "weights")))
    return tmp_path / "weights"


@pytest.fixture
def trainings(monkeypatch):
    runs, train = [], training.train
    monkeypatch.setattr(training, "train", lambda *given, **named: runs.append(1) or train(*given, **named))
    return runs


def numbers_of(trained):
    inputs, outputs, scales, *scores = trained.weights
    return [*inputs, *outputs, *scales, *scores]


def mills(folder, players):
    (path := folder / "mills.rules").write_text(MILLS)
    return rulewright.load(path, players=players)


@pytest.mark.parametrize("players", [1, 3])
def test_it_learns_what_pays_later(tmp_path, players):
    graph = mills(tmp_path, players).graph
    for engine in ("native", "interpreter"):
        for bot in ("learned", "learned:20"):
            lineup = [parse_bot(bot), *[parse_bot("greedy")] * (players - 1)]
            scores = [result.score for result in play(simulator(graph, engine), lineup, 1).results]
            # At best six mills make 54 coins, and begging 6 more. `greedy` begs for 24.
            assert scores[0] >= 57 and set(scores[1:]) <= {24}


def test_it_cannot_see_what_its_seat_cannot():
    game = game_of(GUESS)
    for bot in ("learned", "learned:20"):
        for seed in range(8):
            matches = [game.start(chance="manual") for _ in range(2)]
            for match, coin in zip(matches, ("heads", "tails"), strict=True):
                match.play(coin)
            assert len({bots.choose(match, bot, seed) for match in matches}) == 1


def test_training_is_seeded_and_keeps_to_its_work(tmp_path):
    game = simulator(mills(tmp_path, 2).graph)
    first, again, other = (numbers_of(training.train(game, 0.02, seed)) for seed in (1, 1, 2))
    assert first == again and first != other
    assert 0.06 <= game.work.spent / SECOND < 0.07


def test_the_interpreter_trains_too(tmp_path):
    trained = training.train(simulator(mills(tmp_path, 1).graph, "interpreter"), 0.2)
    *weights, usual_score, _ = numbers_of(trained)
    assert 24 <= usual_score <= 60 and all(map(math.isfinite, weights))


def test_a_learner_that_loses_is_not_promoted(tmp_path, monkeypatch):
    calls, promote = [], SelfPlay.promote
    monkeypatch.setattr(SelfPlay, "challenge", lambda self, seed: -1.0)
    monkeypatch.setattr(SelfPlay, "promote", lambda self: calls.append(1) or promote(self))
    training.train(simulator(mills(tmp_path, 1).graph, "interpreter"), 0.2)
    assert len(calls) == 1


def test_weights_are_kept_and_a_bad_cache_only_costs_time(tmp_path, cache, trainings):
    first = numbers_of(training.model_of(mills(tmp_path, 1).graph))
    assert (numbers_of(training.model_of(mills(tmp_path, 1).graph)), len(trainings)) == (first, 1)
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert (numbers_of(training.model_of(mills(tmp_path, 1).graph)), len(trainings)) == (first, 2)
    entry.unlink()
    cache.rmdir()
    cache.write_text("a file where the folder should be")
    assert (numbers_of(training.model_of(mills(tmp_path, 1).graph)), len(trainings)) == (first, 3)


def test_weights_travel_with_a_plan(tmp_path, cache, trainings):
    plan = Plan(Version.of("Mills", mills(tmp_path, 2), "native"), (parse_bot("learned"),) * 2, 1, 5, 0, 100)
    next(cache.iterdir()).unlink()
    assert pickle.loads(pickle.dumps(plan)).record(3) == plan.record(3)
    assert len(trainings) == 1


def test_a_long_training_tells_its_progress_and_answers_ctrl_c(cache, monkeypatch):
    monkeypatch.setattr(training, "SECONDS", 1.5)
    said = []

    def interrupt(sentence):
        said.append(sentence)
        if "practising" in sentence:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        Seat("learned", interrupt).advise(rulewright.load("connect_four").start().history, 1)
    assert "The bot `learned` is practising Connect Four: 0%." in said[-1] and not cache.exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("    repeat:\n        ask p1:\n            action left\n            action right", Status.UNFINISHED),
        ("    ask p1:\n        action left: n += players\n        action right: n -= players", Status.ERROR),
        ("    n += players", Status.ERROR),
        ("    n = 0", Status.FINISHED),
    ],
)
def test_it_survives_a_game_with_nothing_to_learn(body, status):
    game = simulator(game_of(f'game "Odd" for 2 players\nstate n: 0..2 = 1\nphase main:\n{body}\n').graph)
    assert play(game, [parse_bot("learned")] * 2, 1, 50).status == status


def test_auto_can_choose_it(tmp_path):
    standings = tournament([Cost(simulator(mills(tmp_path, 2).graph))], 0.0006, learns=True)
    assert standings.winner.name == "learned"


def test_exp_is_accurate():
    assert all(numbers.exp(power / 3) == pytest.approx(math.exp(power / 3), rel=1e-9) for power in range(-120, 121))
