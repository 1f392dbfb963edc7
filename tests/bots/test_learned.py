"""The bot that teaches itself: what it learns of some tiny games, and how that is kept and sent."""

import math
import pickle
import signal

import numpy as np
import pytest
from attrs import evolve

import rulewright
from rulewright import bots
from rulewright.bots import numbers
from rulewright.bots.arena import play
from rulewright.bots.learning import training
from rulewright.bots.registry import parse_bot
from rulewright.bots.seats import Seat
from rulewright.lab.budget import Cost
from rulewright.lab.plan import Plan, Version
from rulewright.lab.tournament import tournament
from rulewright.native import jit
from rulewright.runtime.simulator import Status, simulator
from rulewright.runtime.work import SECOND
from support import game_of, played

# A mill pays only later, so `greedy` never builds one.
MILLS = """
game "Mills" for 1..3 players
option alms: 1..20 = 3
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
                action beg: me.coins += alms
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
    monkeypatch.setattr(training, "train", lambda *given, **named: runs.append(given[1]) or train(*given, **named))
    return runs


def numbers_of(trained):
    return b"".join(layer.weights.numbers.tobytes() for layer in trained.layers)


def mills(folder, players, text=MILLS, **options):
    (path := folder / "mills.rules").write_text(text)
    return rulewright.load(path, players=players, options=options)


@pytest.mark.parametrize("players", [1, 3])
def test_it_learns_what_pays_later(tmp_path, players, monkeypatch):
    monkeypatch.setattr(training, "SECONDS", 0.3 * players)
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


def test_it_remembers_what_it_was_told():
    game = game_of("""
        game "Whisper" for 2 players
        kind Side: heads, tails, edge
        state coin: Side? seen by nobody
        phase main:
            coin = random(Side)
            say "It fell {coin}" to p1
            repeat 2:
                for me in Player:
                    ask me:
                        action hum
                        action whistle
            ask p1:
                action call(side: Side): win p1 if side == coin else p2
    """)
    runner = simulator(game.graph)
    assert sum(play(runner, [parse_bot("learned")] * 2, seed).results[0].won for seed in range(30)) >= 28


def test_it_bluffs(monkeypatch):
    monkeypatch.setattr(training, "SECONDS", 0.6)
    game = rulewright.load("kuhn_poker")
    bets = [bots.choose(played(game, "queen", "jack", "check"), "learned", seed) == "bet" for seed in range(100)]
    assert 15 <= sum(bets) <= 55  # The best is a third.


def test_it_learns_at_an_ask_each_of_many_players():
    game = game_of("""
        game "Sealed" for 17 players
        each Player has points: int
        rank p by p.points
        phase main:
            ask each me in Player:
                action name(a: 1..3, b: 1..3): me.points += a - b
                action pass
    """)
    record = play(simulator(game.graph), [parse_bot("learned")] * 17, 1)
    assert sum(result.score for result in record.results) >= 17  # At best 34, and 0 at random.


@pytest.mark.parametrize("players", [1, 2])
def test_an_end_that_counts_as_a_win_does_not_make_it_careless_of_its_score(players):
    rules = """
        game "Harvest" for 1..2 players
        each Player has points: count
        rank p by p.points
        phase main:
            repeat 3:
                ask p1:
                    action quit:
                        if players == 1: end
                    action reap: p1.points += 2
    """
    runner = simulator(game_of(rules, players=players).graph)
    assert sum(play(runner, [parse_bot("learned")] * players, seed).results[0].score for seed in range(10)) >= 54


def test_it_finds_a_win_among_thousands_of_moves():
    game = game_of("""
        game "Safe" for 2 players
        phase main:
            for me in Player:
                ask me:
                    action dial(a: 1..15, b: 1..15, c: 1..15):
                        if a == 4 and b == 11 and c == 7: win me
                    action pass
    """)
    assert bots.choose(game.start(), "learned") == "dial 4 11 7"


def test_its_search_mends_a_policy_that_knows_little(monkeypatch):
    monkeypatch.setattr(training, "SECONDS", 0.05)
    runner, search, policy = (
        simulator(rulewright.load("tic_tac_toe").graph),
        parse_bot("learned:200"),
        parse_bot("learned"),
    )
    results = [play(runner, [search, policy][:: 1 - seed % 2 * 2], seed).results for seed in range(20)]
    wins, losses = (sum(each[(seed + other) % 2].won for seed, each in enumerate(results)) for other in range(2))
    assert wins >= 15 and losses <= 2


def test_training_is_seeded_and_keeps_to_its_work(tmp_path):
    game = simulator(mills(tmp_path, 2).graph)
    first, again, other = (numbers_of(training.train(game, 0.1, seed)) for seed in (1, 1, 2))
    assert first == again and first != other
    assert 0.3 <= game.work.spent / SECOND < 0.33


@pytest.mark.parametrize("name", ["leduc_poker", "connect_four"])
def test_the_weights_are_the_same_on_any_number_of_threads(name, monkeypatch):
    game, found = simulator(rulewright.load(name).graph), set()
    for threads in (1, 3, 16):
        monkeypatch.setattr(training, "threads", threads)
        found.add(numbers_of(training.train(game, 0.15)))
    assert len(found) == 1


def test_the_weights_are_the_same_with_a_game_compiled_for_another_processor(monkeypatch):
    graph, host = rulewright.load("connect_four").graph, jit.host()
    own = simulator(graph)
    with monkeypatch.context() as patch:
        patch.setattr(jit, "host", lambda: evolve(host, processor="", features=""))
        other = simulator(graph)
    assert other._executable.compiled != own._executable.compiled
    assert numbers_of(training.train(own, 0.15)) == numbers_of(training.train(other, 0.15))


def test_the_interpreter_trains_too(tmp_path):
    trained = training.train(simulator(mills(tmp_path, 1).graph, "interpreter"), 0.3)
    numbers = np.frombuffer(numbers_of(trained), np.float32)
    assert trained.length == 8 and np.isfinite(numbers).all() and numbers.any()


def test_a_setting_starts_from_its_base_whatever_is_in_the_cache(tmp_path, cache, trainings, monkeypatch):
    monkeypatch.setattr(training, "SECONDS", 0.6)
    cold = numbers_of(training.model_of(game := mills(tmp_path, 1, alms=4).graph))
    assert trainings[0] == 0.6 and trainings[1] < 0.06 and len(trainings) == 2
    assert play(simulator(game), [parse_bot("learned")], 1).results[0].score >= 60  # At best 62, and 32 by begging.
    for entry in cache.iterdir():
        entry.unlink()
    training.model_of(mills(tmp_path, 1).graph)
    training.model_of(mills(tmp_path, 1, alms=9).graph)
    assert numbers_of(training.model_of(mills(tmp_path, 1, alms=4).graph)) == cold and len(trainings) == 5


def test_a_variant_takes_over_the_rows_that_it_shares_with_its_base():
    variant = game_of(MILLS, "state weather: 0..3 = 1\nbefore main: weather = 2", players=2).graph
    base = training.model_of(training.bases[variant]())
    warm = training.train(simulator(variant), 0.001, base=base)
    rows = [each.features.names.index("Player.mills [+0] 0 amount") for each in (base, warm)]
    old, new = (
        each.policy[0].weights.numbers.reshape(-1, 64)[row] for each, row in zip((base, warm), rows, strict=True)
    )
    assert rows[0] != rows[1] and old.any() and (old == new).all()


def test_a_setting_that_mends_its_base_trains_from_nothing(tmp_path, trainings):
    text = MILLS.replace("me.coins += alms", "me.coins += 12 // (alms - 3)")
    assert training.model_of(mills(tmp_path, 1, text, alms=7).graph) and trainings == [training.SECONDS] * 2


def test_what_cannot_affect_play_trains_nothing(tmp_path, trainings):
    training.model_of(mills(tmp_path, 1).graph)
    training.model_of(mills(tmp_path, 1, MILLS.replace("Mills", "Windmills") + "measure days = day\n", alms=3).graph)
    assert len(trainings) == 1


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
    monkeypatch.setattr(training, "SECONDS", 3.0)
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
